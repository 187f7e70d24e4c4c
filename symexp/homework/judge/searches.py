"""Whether a step may be meant at an optimum, and of what: the page's objective, the model's, or an equation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from symexp.homework.judge import statements
from symexp.homework.judge.assertions import in_named_case, statements_of
from symexp.homework.judge.judge import Judge
from symexp.homework.judge.links import Attempt, Link, read
from symexp.homework.judge.statements import Search, Statement, has_data
from symexp.homework.resolve import arithmetic, objectives
from symexp.homework.resolve.integrals import UNIT
from symexp.homework.resolve.reader import CONSTANT, Reader
from symexp.homework.resolve.readings import Reading
from symexp.homework.scope import symbols
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Objective
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, Unread, letters_in, spelled, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import split_name
from symexp.language.nodes import Node

MOST_AT_AN_OPTIMUM = 4  # Readings.


UNWRITTEN = Objective((), frozenset())  # One that the model implies, and the page need not have written.
Maximised = Callable[[Reader], Node]  # Reads an objective, or the gap between the sides of an equation.


def _is_formula_for_a_derivative(link: Link, reading: Reading) -> bool:
    """Such a formula must hold everywhere, though at the optimum any multiple of it is 0."""
    starts_at_zero = spelled(link.chain.sides[0]) == "0" and link.is_cued
    bodies = [
        x.body
        for side in reading.nodes[:2]
        if build.as_printed(side).has(n.Derivative)
        for x in side.walk()
        if isinstance(x, n.Derivative)
    ]
    is_slope = any(map(has_data, bodies)) or (bool(bodies) and not link.scope.family)
    earlier = link.chain.sides[: link.position]
    if earlier and not link.is_cued and "0" not in map(spelled, link.chain.sides):  # It goes on with such a formula.
        is_slope = is_slope or any(forms.differentiation(x) or x.is_symbol("nabla") for x in earlier[0])
    return is_slope and not (link.has_zero or starts_at_zero or reading.reader.stages)


def may_be_at_optimum(link: Link, reading: Reading) -> bool:
    scope, (left, right), is_estimated = link.scope, reading.nodes[:2], bool(reading.reader.stages)
    if link.sign == "propto" or CONSTANT.text in left.free | right.free or _is_formula_for_a_derivative(link, reading):
        return False
    if _is_said_to_hold_everywhere(link) and not is_estimated:
        return False
    if scope.family:
        return has_data(left) or has_data(right) or bool(scope.objectives and link.has_zero)
    return is_estimated or link.has_zero or _may_solve_an_equation(link, left, right)


def _is_said_to_hold_everywhere(link: Link) -> bool:
    chain = link.chain
    found = Cue.EVERYWHERE.search(f"{'' if chain.sentence.endswith('.') else chain.sentence} {chain.remark}")
    if found and found[0].startswith("is") and link.sign == "=":  # That it is concave says nothing of an equation.
        return False
    return found is not None and (not found[1] or link.scope.is_parameter(found[1]))


def _may_solve_an_equation(link: Link, left: Node, right: Node) -> bool:
    head = forms.head_of(link.chain.sides[0])
    is_a_function = head and head.fence and (has_data(left) or not has_data(right))
    has_goal = link.scope.objectives or link.scope.premise or has_data(left) or has_data(right)
    return link.sign == "=" and not is_a_function and bool(has_goal) and (not link.position or link.is_cued)


def belongs_at_optimum(link: Link, reading: Reading) -> bool:
    """Whether a failure there, and not a failure as an identity, is what would make the step wrong."""
    if _is_formula_for_a_derivative(link, reading):
        return False
    is_solved = isinstance(reading.nodes[0], n.Name | n.Index) and not link.position and has_data(reading.nodes[1])
    is_rewriting = link.position > 0 and not link.has_zero and spelled(link.chain.sides[0]) != "0"
    return bool(reading.reader.stages) or (not is_rewriting and (link.is_cued or (is_solved and not link.scope.family)))


def at_an_optimum(link: Link, judge: Judge, usable: Sequence[Attempt]) -> Iterator[Attempt]:
    first = usable[0].reading
    assert first is not None
    is_refuted, has_own = False, False
    for source, objective in _objectives(link, first):
        if source is None:  # The given model's likelihood, whose bench has data that make its parameter stationary.
            for attempt in usable[:MOST_AT_AN_OPTIMUM] if not has_own else ():
                assert attempt.statement is not None
                bench = judge.test_anywhere(attempt.statement, quick=True)[1]
                for statement in filter(None, [attempt.statement, in_named_case(attempt.statement, link)]):
                    yield Attempt(attempt.reading, statement, judge.test(statement, True, bench))
            continue
        if is_refuted and objective is None:
            return
        for reading, statement in islice(_searches(link, source, objective), MOST_AT_AN_OPTIMUM + 2):
            assert statement.search is not None
            if judge.benches and _is_the_likelihood(statement, judge):
                break
            finding = (attempt := _tested(reading, statement, judge)).finding
            is_refuted |= finding.holds is False and finding.fault is None
            has_own |= finding.holds is not None and bool(reading.nodes[2].free & reading.reader.undeclared.keys())
            yield attempt


def at_a_root(link: Link, judge: Judge) -> Iterator[Attempt]:
    """Where the scope's premise holds, and no objective is sought."""
    assert link.scope.premise is not None
    for reading, statement in _searches(link, partial(_gap, *link.scope.premise), None):
        yield (attempt := _tested(reading, statement, judge))
        if attempt.finding.holds is None and statement.search:  # Newton's method leaps over a pole unless it is fenced.
            yield _tested(reading, statement.with_free(dict.fromkeys(statement.search.unknowns, UNIT)), judge)


def _tested(reading: Reading, statement: Statement, judge: Judge) -> Attempt:
    finding = judge.test(statement)
    if not finding.fits and not judge.benches:
        finding = judge.test(statement := replace(statement, as_numbers=True))
    return Attempt(reading, statement, finding)


def _is_the_likelihood(statement: Statement, judge: Judge) -> bool:
    """Whether an objective of the page's own is stationary wherever the given model's likelihood is."""
    assert statement.search is not None
    formula, unknowns = statement.search[:2]
    slope = n.Derivative(formula, n.Name(unknowns[0]))
    return bool(judge.test(replace(statement, relation=n.Relation(slope, build.ZERO), search=None), True).holds)


def _objectives(link: Link, reading: Reading) -> Iterator[tuple[Maximised | None, Objective | None]]:
    """What "the optimum" may be that of: the page's own objective, the model's, or the equation being solved."""
    scope, own = link.scope, _solved_for(link, reading)
    letters = {*reading.reader.stages, "theta", *(x for side in link.sides for x in scope.letters_through(side))}
    relevant = sorted((x for x in scope.objectives if x.letters & letters), key=lambda x: bool(x.letters & own))
    is_sample = any(map(has_data, reading.nodes[:2]))
    if symbols.MODE in reading.reader.stages.values():
        yield lambda reader: objectives.log_posterior(reader, is_sample), UNWRITTEN
    yield from ((partial(_written, objective), objective) for objective in relevant[:-3:-1])
    yield from _of_the_model(link, reading.reader, is_sample)
    yield from _of_the_result(link, is_sample) if not reading.reader.stages else ()
    gaps = [*filter(None, [scope.premise]), *((x.slope, ()) for x in relevant[-1:] if x.slope)]
    yield from ((partial(_gap, left, right), None) for left, right in gaps if not scope.is_given)


def _of_the_model(link: Link, reader: Reader, is_sample: bool) -> Iterator[tuple[Maximised | None, Objective | None]]:
    scope, stages = link.scope, set(reader.stages.values())
    if symbols.NEW in stages or (not scope.family and any(objectives.is_hidden(reader, x) for x in scope.variables)):
        yield lambda reader: objectives.expected_complete(reader), UNWRITTEN
    elif scope.family:
        yield None, None
    elif symbols.MODE not in stages and not Cue.OTHER_ESTIMATOR.search(link.chain.before):
        form = objectives.TOTAL if is_sample else objectives.ONE_TERM
        yield lambda reader: objectives.quantity(reader, form), UNWRITTEN


def _of_the_result(link: Link, is_sample: bool) -> Iterator[tuple[Maximised, Objective]]:
    """On the way to θ_MAP or θ_new, an equation in a plain θ is about the same optimum."""
    scope = link.scope
    for script, letters in scope.usage.scripts.items():
        stage, sought = symbols.STAGES.get(script), Objective((), frozenset(letters))
        if stage == symbols.MODE and any(law.variables & letters for law in scope.laws):
            yield lambda reader: objectives.log_posterior(reader, is_sample), sought
        elif stage == symbols.NEW and scope.family and scope.family.hidden:
            yield objectives.expected_complete, sought


def _written(objective: Objective, reader: Reader) -> Node:
    return _undifferentiated(arithmetic.expression(reader, objective.written))


def _undifferentiated(node: Node) -> Node:
    """What a gradient is the gradient of. A likelihood is searched by its logarithm, which is far better behaved."""
    slope = (
        next((x for x in node.walk() if isinstance(x, n.Derivative)), None)
        if not isinstance(node, n.Shorthand)
        else None
    )
    body = slope.body if slope else node
    inner = body.body if isinstance(body, n.Shorthand) else body
    is_product = isinstance(inner, n.Product) or (isinstance(inner, n.Call) and inner.function == "exp")
    return (
        build.log(body)
        if is_product or (isinstance(inner, n.Mul) and inner.has(n.Pow) and not inner.has(n.Sum, n.Transpose))
        else body
    )


def _gap(left: Items, right: Items, reader: Reader) -> Node:
    gap = build.subtract(*(arithmetic.expression(reader, side) if side else build.ZERO for side in (left, right)))
    indices = sorted(
        x for x in gap.free if (x in reader.usage.indices and x not in reader.domains) or x in reader.usage.ranges
    )
    return n.Tabulated(tuple(n.Binder(x, n.Abstract(x)) for x in indices), gap) if indices else gap


def is_estimate(link: Link) -> bool:
    """Whether its chain gives a value to a parameter."""
    first = forms.only(link.chain.sides[0])
    return first is not None and link.scope.is_parameter(link.scope.aliases.get(first.text, first.text))


def _solved_for(link: Link, reading: Reading) -> set[str]:
    """The letter that the step's chain gives a value to, or differentiates in."""
    first = link.chain.sides[0]
    if (alone := forms.only(first)) and alone.accent != "bar" and alone.spelling != link.scope.usage.count:
        return {link.scope.aliases.get(alone.text, alone.text)}
    targets = {x for item in walk([y for side in link.chain.sides for y in side]) for x in _targets(item)}
    return targets or set(reading.reader.stages)


def _targets(item: Item) -> set[str]:
    written = forms.differentiation(item)
    parts = written.targets if written else [item.lower] if item.is_symbol("nabla") else []
    return {letter for part in parts for letter in letters_in([forms.bare(x) for x in part])}


def _searches(link: Link, source: Maximised, objective: Objective | None) -> Iterator[tuple[Reading, Statement]]:
    """The statement at the stationary point in its own unknown alone, and then in all the parameters together."""
    also = [objective.written] if objective and objective.written else [x for x in link.scope.premise or () if x]
    for reading in islice(read(link, lambda reader: [source(reader)], also), MOST_AT_AN_OPTIMUM):
        if not isinstance(reading, Reading) or reading.reader.is_unusual:
            continue
        formula = reading.nodes[2]
        multipliers = _multipliers(formula, reading.reader) if objective else set()
        for letters in _letters_to_search(link, reading, objective):
            if unknowns := _unknowns(formula, letters, reading.reader):
                search = Search(formula, tuple(sorted({*unknowns, *multipliers})), bool(objective), bool(multipliers))
                with suppress(Unread):
                    yield reading, replace(next(statements_of(link, reading)), search=search)


def _letters_to_search(link: Link, reading: Reading, objective: Objective | None) -> list[set[str]]:
    latest = next((x.letters for x in (objective, *link.scope.objectives[-1:]) if x and x.letters), frozenset())
    own = _solved_for(link, reading) or set(latest)
    if objective:
        return [own] if own >= link.scope.parameters else [own, own | link.scope.parameters]
    return [own] if _unknowns(reading.nodes[2], own, reading.reader) else _likely_unknowns(reading)


def _likely_unknowns(reading: Reading) -> list[set[str]]:
    """For an equation that is being solved, where nothing says for what."""
    usage, (left, right, formula) = reading.reader.usage, reading.nodes
    names = {x for x in formula.free & (left.free | right.free) if "~" not in x} - usage.indices - {usage.count}
    ranked = sorted(names, key=lambda x: (not reading.reader.scope.is_parameter(split_name(x)[1]), len(x) == 1, x))
    return [{name} for name in ranked[:2]]


def _unknowns(formula: Node, letters: set[str], reader: Reader) -> tuple[str, ...]:
    scope, family = reader.scope, reader.family
    names = formula.free | (scope.model_parameters if formula.has(*statements.MODEL_NODES) else frozenset())
    if family and family.usual:
        names = names - (scope.model_parameters - {x.name for x in family.usual})
    found = {
        x for x in names if x not in reader.like and "~" not in x and (x in letters or split_name(x)[1] in letters)
    }
    if family and family.theta.text in found:
        found -= scope.model_parameters - {family.theta.text}
    return tuple(sorted(found - set(family.constants if family else ())))


def _multipliers(formula: Node, reader: Reader) -> set[str]:
    """In a Lagrangian, each λ of a term λ(1 - Σ πₖ), with the π that it holds."""
    found = set[str]()
    for node in formula.walk():
        if isinstance(node, n.Mul) and len(node.factors) == 2 and isinstance(multiplier := node.factors[0], n.Name):
            terms = [x.operand if isinstance(x, n.Neg) else x for x in build.terms_of(node.factors[1])]
            sums = [x for x in terms if isinstance(x, n.Sum) and isinstance(x.body, n.Index) and not has_data(x.body)]
            if len(terms) == 2 and build.ONE in terms and sums:
                found |= {multiplier.text, *sums[0].body.args[0].free}
    return found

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


Maximised = Callable[[Reader], tuple[Node, bool]]  # A formula, and whether it is an objective or an equation's gap.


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
    return is_slope and not (link.has_zero or starts_at_zero or reading.reader.stages)


def may_be_at_optimum(link: Link, reading: Reading) -> bool:
    scope, reader = link.scope, reading.reader
    if link.sign == "propto" or CONSTANT.text in reading.nodes[0].free | reading.nodes[1].free:
        return False
    if _is_formula_for_a_derivative(link, reading):
        return False
    general = Cue.EVERYWHERE.search(
        f"{'' if link.chain.sentence.endswith('.') else link.chain.sentence} {link.chain.remark}"
    )
    if general and (not general[1] or scope.is_parameter(general[1])) and not reader.stages:
        return False
    if scope.family:
        return any(map(has_data, reading.nodes[:2])) or bool(scope.objectives and link.has_zero)
    head = forms.head_of(link.chain.sides[0])
    is_a_value = head and head.fence and (has_data(reading.nodes[0]) or not has_data(reading.nodes[1]))
    if (is_a_value or link.sign != "=") and not (reader.stages or link.has_zero):
        return False
    is_goal = bool(scope.objectives or scope.premise) or any(map(has_data, reading.nodes[:2]))
    is_solved = not link.position or link.has_zero or link.is_cued
    return bool(reader.stages) or link.has_zero or (is_goal and is_solved)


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
            finding = judge.test(statement)
            if not finding.fits and not judge.benches:
                finding = judge.test(statement := replace(statement, as_numbers=True))
            is_refuted |= finding.holds is False and finding.fault is None
            has_own |= finding.holds is not None and bool(reading.nodes[2].free & reading.reader.undeclared.keys())
            yield Attempt(reading, statement, finding)


def _is_the_likelihood(statement: Statement, judge: Judge) -> bool:
    """Whether an objective of the page's own is stationary wherever the given model's likelihood is."""
    assert statement.search is not None
    formula, unknowns = statement.search[:2]
    slope = n.Derivative(formula, n.Name(unknowns[0]))
    return bool(judge.test(replace(statement, relation=n.Relation(slope, build.ZERO), search=None), True).holds)


def _objectives(link: Link, reading: Reading) -> Iterator[tuple[Maximised | None, Objective | None]]:
    """What "the optimum" may be that of: the page's own objective, the model's, or the equation being solved."""
    scope, stages = link.scope, set(reading.reader.stages.values())
    letters = set(reading.reader.stages) | {
        scope.aliases.get(x, x) for side in link.sides for x in scope.letters_through(side)
    }
    relevant = [x for x in scope.objectives if x.letters & letters or "theta" in x.letters]
    own_letter = _solved_for(link, reading)
    relevant.sort(key=lambda objective: bool(objective.letters & own_letter))
    if symbols.MODE in stages:
        is_sample = any(map(has_data, reading.nodes[:2]))
        yield lambda reader: (objectives.log_posterior(reader, is_sample), True), Objective((), frozenset())
    for objective in relevant[:-3:-1]:
        yield (
            partial(_written, objective),
            objective,
        )
    if symbols.NEW in stages or (
        not scope.family and any(objectives.is_hidden(reading.reader, x) for x in scope.variables)
    ):
        yield lambda reader: (objectives.expected_complete(reader), True), Objective((), frozenset())
    elif scope.family:
        yield None, None
    elif symbols.MODE not in stages and not Cue.OTHER_ESTIMATOR.search(link.chain.before):
        form = objectives.TOTAL if any(map(has_data, reading.nodes[:2])) else objectives.ONE_TERM
        yield lambda reader: (objectives.quantity(reader, form), True), Objective((), frozenset())
    if not scope.is_given:
        gaps = [(x.slope, ()) for x in relevant[-1:] if x.slope] + ([scope.premise] if scope.premise else [])
        for left, right in gaps[::-1]:
            yield partial(_gap, left, right), None


def _written(objective: Objective, reader: Reader) -> tuple[Node, bool]:
    return _undifferentiated(arithmetic.expression(reader, objective.written)), True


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


def _gap(left: Items, right: Items, reader: Reader) -> tuple[Node, bool]:
    gap = build.subtract(*(arithmetic.expression(reader, side) if side else build.ZERO for side in (left, right)))
    indices = sorted(
        x for x in gap.free if (x in reader.usage.indices and x not in reader.domains) or x in reader.usage.ranges
    )
    return n.Tabulated(tuple(n.Binder(x, n.Abstract(x)) for x in indices), gap) if indices else gap, False


def is_estimate(link: Link) -> bool:
    """Whether its chain gives a value to a parameter."""
    first = forms.only(link.chain.sides[0])
    return first is not None and link.scope.is_parameter(link.scope.aliases.get(first.text, first.text))


def _solved_for(link: Link, reading: Reading) -> set[str]:
    """The letter that the step's chain gives a value to, or differentiates in."""
    first = link.chain.sides[0]
    if (alone := forms.only(first)) and (alone.accent != "bar"):
        return {link.scope.aliases.get(alone.text, alone.text)}
    targets = {x for item in walk([y for side in link.chain.sides for y in side]) for x in _targets(item)}
    return targets or set(reading.reader.stages)


def _targets(item: Item) -> set[str]:
    written = forms.differentiation(item)
    parts = written.targets if written else [item.lower] if item.is_symbol("nabla") else []
    return {letter for part in parts for letter in letters_in([forms.bare(x) for x in part])}


def _searches(link: Link, source: Maximised, objective: Objective | None) -> Iterator[tuple[Reading, Statement]]:
    """The statement at the stationary point in its own unknown alone, and then in all the parameters together."""
    scope, kinds = link.scope, list[bool]()

    def more(reader: Reader) -> list[Node]:
        formula, is_objective = source(reader)
        kinds.append(is_objective)
        return [formula]

    also = [objective.written] if objective and objective.written else [x for x in scope.premise or () if x]
    for reading in islice(read(link, more, also), MOST_AT_AN_OPTIMUM):
        if not isinstance(reading, Reading) or reading.reader.is_unusual:
            continue
        formula, reader = reading.nodes[2], reading.reader
        latest = scope.objectives[-1].letters if scope.objectives else frozenset()
        own = _solved_for(link, reading) or set(objective.letters if objective and objective.letters else latest)
        every = own | set(scope.parameters) if kinds[-1] else own
        multipliers = _multipliers(formula, reader) if kinds[-1] else set()
        for letters in (
            [own, every] if own or kinds[-1] else [{x} for x in sorted(formula.free & reading.nodes[0].free)[:3]]
        ):
            if unknowns := _unknowns(formula, letters, reader):
                if multipliers:
                    unknowns = tuple(sorted({*unknowns, *multipliers}))
                search = Search(formula, unknowns, kinds[-1], bool(multipliers))
                with suppress(Unread):
                    yield reading, replace(next(statements_of(link, reading)), search=search)
            if own == every:
                break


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

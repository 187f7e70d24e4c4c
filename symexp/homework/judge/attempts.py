"""Trying each reading of a step: first as an identity, then in the case that the page names, then at an optimum."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from symexp.errors import Meaningless, OutOfReach
from symexp.homework.judge import statements
from symexp.homework.judge.judge import Finding, Judge
from symexp.homework.judge.statements import Search, Statement, has_data
from symexp.homework.resolve import arithmetic, definitions, joint, objectives
from symexp.homework.resolve.expectations import NOTHING_RANDOM
from symexp.homework.resolve.reader import CONSTANT, Local, Reader
from symexp.homework.resolve.readings import Reading, readings
from symexp.homework.resolve.readings import of_sides as of_sides
from symexp.homework.scope import cues, symbols
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Objective, Scope
from symexp.homework.syntax import forms
from symexp.homework.syntax.chains import Chain, last_sentence
from symexp.homework.syntax.items import Item, Items, Unread, letters_in, spelled, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import split_name
from symexp.language.nodes import Node

MOST_READINGS, MOST_AT_AN_OPTIMUM, MOST_SEARCHES = 16, 4, 8
BUDGET, TERMS_A_FACTOR = 500, 5_000  # In factors that are read. Counting work, and never time, keeps results the same.
USUAL_UNKNOWNS = (
    "theta",
    "lambda",
    "mu",
    "w",
    "p",
    "pi",
    "phi",
    "eta",
    "omega",
    "tau",
    "sigma",
    "beta",
    "x",
    "y",
    "z",
    "t",
)
Maximised = Callable[[Reader], tuple[Node, bool]]  # A formula, and whether it is an objective or an equation's gap.


@dataclass(frozen=True)
class Link:
    """One relation of a chain, where it stands."""

    chain: Chain
    position: int
    scope: Scope
    conditions: tuple[Chain, ...] = ()  # The cases that the page names around it.
    is_cued: bool = False  # Whether words, or the line before, place it at the optimum.
    flags: tuple[str, ...] = ()  # To be set among the reader's locals.

    @property
    def sides(self) -> list[Items]:
        return list(self.chain.sides[self.position : self.position + 2])

    @property
    def sign(self) -> str:
        return {":=": "=", "=:": "="}.get(sign := self.chain.signs[self.position].text, sign)

    @property
    def words(self) -> str:
        """What its sentence says before it and after it."""
        chain = self.chain
        return f"{chain.sentence} {last_sentence(chain.leads.get(self.position, ''))} {chain.remark}"

    @property
    def has_zero(self) -> bool:
        return any(spelled(side) == "0" for side in self.sides)


class Attempt(NamedTuple):
    """A reading of a step, and what came of it. With no reading, the fault says why."""

    reading: Reading | None
    statement: Statement | None
    finding: Finding
    fault: Unread | Meaningless | None = None
    is_conditional: bool = False  # Whether it is judged only in a case that the page names.

    @property
    def holds(self) -> bool:
        return bool(self.finding.holds)


def read(
    link: Link, more: Callable[[Reader], Sequence[Node]] = lambda _: (), also: Sequence[Items] = ()
) -> Iterator[Reading | Unread | Meaningless]:
    """Each reading of the link's two sides."""
    is_proportional = link.sign == "propto"
    flags: dict[Local, Node] = {
        (flag, ""): build.ONE for flag in (*link.flags, *[joint.UNNORMALISED] * is_proportional)
    }

    def recipe(reader: Reader) -> list[Node]:
        with reader.within(flags):
            sides = [arithmetic.expression(reader, side) for side in link.sides]
            if reader.stages and link.sign not in ("=", "propto"):  # In L(θ̂) ≥ L(θ), the plain θ is any other value.
                with reader.within(stage="any"):
                    sides = [arithmetic.expression(reader, side) for side in link.sides]
            return [*sides, *more(reader)]

    return readings(recipe, link.scope, [*link.sides, *also])


def best_attempt(link: Link, judge: Judge) -> Attempt:
    """The first that holds, or else the one that a marker would most likely have meant."""
    tried = list[Attempt]()
    for attempt in _attempts(link, judge, tried):
        if attempt.holds and attempt.reading and not attempt.reading.reader.is_unusual and attempt.finding.fits:
            return attempt
        tried.append(attempt)
    likeliest = min(tried, key=lambda attempt: _unlikeliness(attempt, link))
    # A search that was cut short might have found the optimum that is meant.
    cut_short = (x for x in tried if x.finding.at_optimum and _is_too_costly(x))
    return next(cut_short, likeliest) if likeliest.finding.at_optimum else likeliest


def _is_too_costly(attempt: Attempt) -> bool:
    return isinstance(attempt.finding.fault, OutOfReach) and "limit of" in str(attempt.finding.fault)


def _unlikeliness(attempt: Attempt, link: Link) -> tuple[object, ...]:
    if attempt.reading is None:
        return (True, True, not isinstance(attempt.fault, Meaningless))
    finding, reader = attempt.finding, attempt.reading.reader
    is_misplaced = finding.at_optimum != _belongs_at_optimum(link, attempt.reading)
    faults = (
        definitions.EARLIER in reader.guesses and definitions.EARLIER not in link.scope.borne_out,
        not finding.fits,
        reader.is_unusual,
        attempt.is_conditional,
        is_misplaced,
    )
    return (
        not attempt.holds,
        False,
        *faults,
        len(one_sided(attempt.reading)),
        finding.holds is None and not finding.at_optimum,
    )


def one_sided(reading: Reading) -> list[str]:
    """The undeclared names and functions that stand on one side only."""
    left, right = (names_in(side) for side in reading.nodes[:2])
    return sorted(name for name in reading.reader.undeclared if (name in left) != (name in right))


def names_in(node: Node) -> set[str]:
    functions = {x.name + "()" for x in node.walk() if isinstance(x, n.Unknown)} if node.has(n.Unknown) else set()
    return functions | node.free


def letters_of(node: Node) -> set[str]:
    """The letter of the name that a derivative is taken in."""
    return {split_name(next(x.text for x in node.walk() if isinstance(x, n.Name)))[1]}


def _attempts(link: Link, judge: Judge, tried: Sequence[Attempt]) -> Iterator[Attempt]:
    budget = BUDGET * (1 + 3 * link.scope.is_given)
    yield from _generically(link, judge, 0, int(link.position > 0))
    for reading in islice(read(link), MOST_READINGS):
        if tried and (last := tried[-1]).reading:
            budget -= (
                last.reading.reader.steps
                + int(last.finding.work // TERMS_A_FACTOR)
                + BUDGET // 2 * _is_too_costly(last)
            )
        if budget < -BUDGET or (budget < 0 and len(tried) > 3):
            break
        if not isinstance(reading, Reading):
            yield Attempt(None, None, Finding(False if isinstance(reading, Meaningless) else None), reading)
            continue
        try:
            for statement in statements_of(link, reading):
                yield from _as_identity(reading, statement, judge)
        except Unread as fault:
            yield Attempt(None, None, Finding(None), fault)
    yield from _generically(
        link, judge, int(link.position > 0), 4 * (link.position > 0 or all(x.finding.holds is None for x in tried))
    )
    usable = [x for x in tried if x.reading and x.statement and x.finding.fits and not x.reading.reader.is_unusual]
    for attempt in usable[:2] if link.conditions else ():
        assert attempt.reading and attempt.statement
        if narrower := in_named_case(attempt.statement, link):
            yield Attempt(attempt.reading, narrower, judge.decide(narrower)[0], is_conditional=True)
    if usable and usable[0].reading and _may_be_at_optimum(link, usable[0].reading):
        yield from islice(_at_an_optimum(link, judge, usable), MOST_SEARCHES)


def _generically(link: Link, judge: Judge, start: int, end: int) -> Iterator[Attempt]:
    """The readings that hold whatever the page's laws and definitions are. Most rewritings do, and these are cheap."""
    scope = link.scope
    if scope.family or link.flags or not (scope.laws or scope.definitions or scope.domains):
        return
    link = replace(link, scope=scope.generic)
    for reading in islice(read(link), start, end):
        if isinstance(reading, Reading) and not (
            any("range" not in x for x in reading.reader.guesses)
            or reading.reader.stages
            or NOTHING_RANDOM in reading.reader.undeclared
        ):
            with suppress(Unread):
                statement = next(statements_of(replace(link, scope=scope), reading))
                if (finding := judge.decide(statement)[0]).holds and finding.fits:
                    yield Attempt(reading, statement, finding)


def _as_identity(reading: Reading, statement: Statement, judge: Judge) -> Iterator[Attempt]:
    finding = judge.decide(statement)[0]
    yield Attempt(reading, statement, finding)
    if (not finding.fits and reading.reader.undeclared) or not (finding.fits or judge.benches):
        statement = replace(statement, as_numbers=True)
        yield Attempt(reading, statement, judge.decide(statement)[0])


def is_antiderivative(link: Link, reading: Reading) -> bool:
    """Whether it is an integral with no limits, whose variable goes on to the other side."""
    (left, right), first = reading.nodes[:2], link.sides[0][0]
    is_open = first.is_symbol("int") and not first.lower and isinstance(left, n.Sum) and link.sign == "="
    return is_open and len(left.binders) == 1 and left.binders[0].name in right.free


def statements_of(link: Link, reading: Reading) -> Iterator[Statement]:
    """What the step may assert. It is right if any of them holds."""
    (left, right), reader = reading.nodes[:2], reading.reader
    plain = Statement.of(n.Relation(left, right, "=" if link.sign == "propto" else link.sign), reader)
    if is_antiderivative(link, reading):
        slope = n.Derivative(statements.without_constant(right), n.Name(left.binders[0].name))
        yield replace(
            plain.about(n.Relation(left.body, slope)), free={left.binders[0].name: left.binders[0].domain, **plain.free}
        )
    elif link.sign == "propto":
        is_logarithm = any(forms.is_word(x, "log") for x in link.chain.sides[0][:2])
        for varying in varying_names(link, reading):
            yield statements.proportional(plain, varying, reader)
            if is_logarithm or not (reader.family or left.has(n.Probability)):
                yield statements.up_to_a_constant(plain, varying, reader)
    elif CONSTANT.text in plain.relation.free:
        if link.sign != "=" or any(CONSTANT.text in statements.without_constant(x).free for x in (left, right)):
            raise Unread("a constant can only be added to a side of an equation")
        for varying in varying_names(link, reading):
            yield statements.up_to_a_constant(plain, varying, reader)
    else:
        yield plain


def varying_names(link: Link, reading: Reading) -> list[frozenset[str]]:
    """What a ∝ or a constant may be about: what words say, what is left of the bar, or else the parameters."""
    scope, present = link.scope, reading.nodes[0].free | reading.nodes[1].free | link.scope.model_parameters

    def named(letters: set[str]) -> frozenset[str]:
        letters = {scope.aliases.get(x, x) for x in letters}
        own = {
            x
            for x in present
            if x in letters or (split_name(x)[1] in letters and not x.startswith(("data~", "anchor~")))
        }
        return frozenset(own - {x for x in own if x in reading.reader.like and not scope.variable(split_name(x)[1])})

    if said := named(set(cues.varying_in(f"{link.chain.sentence} {link.chain.after} {link.chain.next_sentence}"))):
        return [said]
    head = forms.head_of(link.chain.sides[0])
    written = {x[0].text for x in head.arguments.of if x[0].is_name} if head and head.fence else set()
    values = {x[-1].text for x in head.arguments.of if x[1:] and x[-1].is_name} if head and head.fence else set()
    is_density = head is not None and head.item.text in scope.density_letters | {"q", "Q", "f", "pi", "g"}
    parameters = named(set(scope.parameters))
    if is_density and link.sign == "propto":
        options = [named(written | values), *([parameters] if not scope.family or has_data(reading.nodes[0]) else [])]
    elif is_density:
        options = [parameters, named(written | values)]
    else:
        indices = named({x.text for x in head.item.lower[-1:]}) if head and link.sign == "propto" else frozenset()
        options = [
            named(written) & parameters or indices or parameters,
            named(set(scope.variables)) if not head else frozenset(),
        ]
    if (
        not scope.family and not head
    ):  # Nothing says which symbol is meant, so it is the likeliest that both sides have.
        shared = reading.nodes[0].free & reading.nodes[1].free
        options += [frozenset([x]) for x in USUAL_UNKNOWNS if x in shared][:1]
    if not (options := [x for x in dict.fromkeys(options) if x]):
        raise Unread("it is not clear what may vary. Words such as 'as a function of $\\theta$' would say")
    return options


def in_named_case(statement: Statement, link: Link) -> Statement | None:
    """The statement in the cases that the page names, such as "for y = 1". None if none bears on it."""
    relation, condition, free = statement.relation, statement.condition, dict(statement.free)
    for case in {spelled(case.sides[0]): case for case in link.conditions}.values():
        for position, sign in enumerate(case.signs):
            found = next(read(Link(case, position, link.scope)), None) if sign.text in arithmetic.COMPARISONS else None
            if not isinstance(found, Reading) or not all(case.sides):
                continue
            left, right = found.nodes
            if (left.free | right.free) & (relation.free | link.scope.model_parameters) or (
                has_data(left) and has_data(relation)
            ):
                free = {**Statement.of(relation, found.reader).free, **free}
                if sign.text == "=" and isinstance(left, n.Name) and left.text not in right.free:
                    relation = relation.map(partial(n.Let, (n.Slot(left.text, right),)))
                else:
                    condition = build.both(condition, n.Compare(arithmetic.COMPARISONS[sign.text], left, right))
    is_same = (relation, condition) == (statement.relation, statement.condition)
    return None if is_same else replace(statement, relation=relation, free=free, condition=condition)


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


def _may_be_at_optimum(link: Link, reading: Reading) -> bool:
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


def _belongs_at_optimum(link: Link, reading: Reading) -> bool:
    """Whether a failure there, and not a failure as an identity, is what would make the step wrong."""
    if _is_formula_for_a_derivative(link, reading):
        return False
    is_solved = isinstance(reading.nodes[0], n.Name | n.Index) and not link.position and has_data(reading.nodes[1])
    is_rewriting = link.position > 0 and not link.has_zero and spelled(link.chain.sides[0]) != "0"
    return bool(reading.reader.stages) or (not is_rewriting and (link.is_cued or (is_solved and not link.scope.family)))


def _at_an_optimum(link: Link, judge: Judge, usable: Sequence[Attempt]) -> Iterator[Attempt]:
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

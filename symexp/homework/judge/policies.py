"""The reasons to leave a step unchecked although its numbers came out one way or the other. Each has a name.

A policy gives the reason that a student is told, or nothing. They are tried in the order of the two lists at the end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from symexp.errors import Misshapen
from symexp.homework.diagnose.diagnosis import Diagnosis
from symexp.homework.judge import attempts, points, statements
from symexp.homework.judge.attempts import Link
from symexp.homework.judge.judge import STRICT, Finding, Judge
from symexp.homework.judge.statements import MODEL_NODES, Statement, has_data
from symexp.homework.resolve.defaults import ANY_SIZE, COVARIANCE
from symexp.homework.resolve.expectations import NOTHING_RANDOM
from symexp.homework.resolve.objectives import LETTERS
from symexp.homework.resolve.readings import Reading
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.symbols import NEW, OLD
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Unread, letters_in, spelled
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import GREEK, split_name
from symexp.language.nodes import Node
from symexp.numeric.tensor import scalar

BENEFIT = 3  # A problem starts as if so many steps had been confirmed, since a short one shows little.


class Grasp(NamedTuple):
    """How well a problem was followed."""

    share_right: float  # Of its claims.
    is_firm: bool

    @staticmethod
    def of(claims: Sequence[attempts.Attempt]) -> Grasp:
        lost = sum(
            not x.holds and (not x.reading or x.finding.holds is None or bool(attempts.one_sided(x.reading)))
            for x in claims
        )
        share = (sum(x.holds for x in claims) + BENEFIT) / (len(claims) + BENEFIT)
        return Grasp(share, lost <= max(1, len(claims) // 8) and share >= 0.5)


@dataclass
class Case:
    """A step that has been read and computed, with what the rest of the page showed."""

    link: Link
    reading: Reading
    statement: Statement
    finding: Finding
    judge: Judge
    borne_out: Mapping[str, int]
    has_support: bool  # Whether a step next to it in its chain holds.
    grasp: Grasp
    diagnose: Callable[[], Diagnosis]

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return self.diagnose()

    @property
    def left(self) -> Node:
        return self.reading.nodes[0]

    @property
    def right(self) -> Node:
        return self.reading.nodes[1]

    @property
    def is_given(self) -> bool:
        return self.link.scope.is_given

    @cached_property
    def undeclared(self) -> dict[str, str]:
        """Those of its names and functions that nothing explains, with their letters."""
        present, usage = attempts.names_in(self.statement.relation), self.reading.reader.usage
        return {
            x: letter
            for x, letter in self.reading.reader.undeclared.items()
            if x in present and letter not in usage.indices
        }

    @property
    def has_repair(self) -> bool:
        """Whether a small change mends it, and does not do so by getting rid of a symbol that we may not understand."""
        diagnosis = self.diagnosis
        if not self.is_given and diagnosis.removed and diagnosis.mistake in ("factor", "extra-term"):
            return False
        return diagnosis.is_mended and not diagnosis.removed & set(attempts.one_sided(self.reading))

    def holds(self, **changes: Any) -> bool:
        return bool(
            self.judge.test(
                replace(self.statement, **changes), self.finding.at_optimum and not self.statement.search
            ).holds
        )


LOOSE = ("factor", "symbol", "extra-term", "limits", "captured")  # Repairs that would mend a misreading too.
Policy = Callable[[Case], str | None]


# Against calling a step right


def unusual_reach(case: Case) -> str | None:
    if case.reading.reader.is_unusual:
        return "it holds only if an operator reaches further than is the rule. Brackets would settle it"
    return None


def misfit(case: Case) -> str | None:
    is_declared_array = any(
        x.has(n.Array, n.PosDef)
        for name, x in case.statement.free.items()
        if name in case.statement.relation.free and not x.has(n.Name)
    )
    if not case.finding.fits or (
        case.statement.as_numbers
        and (case.statement.matrices or is_declared_array or case.statement.relation.has(n.Transpose))
    ):
        return "it holds for numbers, but the shapes of its vectors and matrices do not fit"
    return None


@np.errstate(all="ignore")
def hardly_defined(case: Case) -> str | None:
    """As x log p + (1 - x) log(p - 1) is, which has a value only where x = 1."""
    outcome = case.finding.outcome
    if not outcome or not outcome.sides or case.statement.condition or case.statement.search or outcome.defined > 0.9:
        return None
    shares = [np.isfinite(side.primal).mean() for side in outcome.sides]
    poorer = case.statement.relation.args[int(np.argmin(shares))]
    has_logarithm = any(
        isinstance(x, n.Call) and x.function in ("log", "sqrt") for x in poorer.walk()
    ) and not poorer.has(*MODEL_NODES)
    is_declared = not case.undeclared and not case.statement.relation.has(n.Interval, n.Expectation) and has_logarithm
    return (
        "one side is often undefined where the other has a value"
        if is_declared and abs(shares[0] - shares[1]) > 0.1
        else None
    )


def undefined_integrand(case: Case) -> str | None:
    """Quadrature passes over a stretch with no values, as (1 - t)ᵇ has past 1, if the integrand dies out before it."""
    relation = case.statement.relation
    for node in relation.walk() if relation.has(n.Interval) and case.finding.scope else ():
        is_plain = node.free <= (case.finding.scope or {}).keys() and not node.has(n.Compare, n.Unknown, *MODEL_NODES)
        if (
            is_plain
            and isinstance(node, n.Sum)
            and [x.domain for x in node.binders] in ([build.POSITIVE], [build.REAL])
        ):
            value = n.Let((n.Slot(node.binders[0].name, n.Number(Fraction(7, 2))),), node.body)
            outcome = case.judge.retest(case.finding, n.Relation(value, value))
            if outcome and outcome.holds is None:
                return "an integrand is undefined on a part of its range"
    return None


def attained_bound(case: Case) -> str | None:
    """A strict bound that is met at a round value of the parameters, which no random point would hit."""
    relation, family = case.statement.relation, case.judge.family
    names = [x.name for x in family.usual if not x.domain.has(n.Array, n.Simplex, n.PosDef)] or [
        x for x in case.undeclared if "()" not in x
    ]
    for value in (n.Number(Fraction(1, 2)), build.ONE, build.ZERO) if relation.sign in STRICT[:2] and names else ():
        slots = tuple(n.Slot(name, value) for name in names)
        is_inside = all(
            case.judge.points(None, False).plain.evaluator.domains({}).contains(x.domain, scalar(value.value), -1e-9)
            for x in family.usual
            if x.name in names
        )
        if (
            is_inside
            and family.usual
            and case.holds(relation=n.Relation(*(n.Let(slots, side) for side in relation.args)))
        ):
            return "its two sides are equal at some value of the parameter, so the inequality may not be strict"
    return None


def unstated_dependence(case: Case) -> str | None:
    """Where K depends on t only in words, every formula in ∂K/∂t is 0 to us."""
    outcome, sides = case.finding.outcome, (case.left, case.right)
    if (
        outcome
        and outcome.vanishes
        and case.undeclared
        and not case.finding.at_optimum
        and all(x == build.ZERO or (x.free and _has_idle_derivative(x)) for x in sides)
    ):
        return "nothing shows that what is differentiated depends on the variable. A function such as $K(t)$ would"
    return None


def _has_idle_derivative(side: Node) -> bool:
    return any(
        isinstance(x, n.Derivative) and not x.target.free & x.body.free and not x.has(*MODEL_NODES) for x in side.walk()
    )


def only_at_optimum(case: Case) -> str | None:
    """A rewriting must hold everywhere. With no word of an optimum, only a condition or an estimate is judged there."""
    link, outcome = case.link, case.finding.outcome
    if not case.finding.at_optimum or link.has_zero or case.reading.reader.stages or not outcome:
        return None
    is_plan = link.chain.sentence.endswith(".") or link.chain.sentence.startswith(("To ", "In order to "))
    if outcome.vanishes and (is_plan or not link.is_cued) and not link.position:
        return "it holds only at the optimum, where both sides are 0, and is no formula for the gradient"
    parameters = link.scope.parameters
    is_mixed = all(has_data(side) and side.free & parameters for side in (case.left, case.right))
    is_announced = (
        link.is_cued
        or any(x.slope for x in link.scope.objectives)
        or case.statement.relation.has(n.Probability, n.LogPartition)
    )
    is_rewriting = (
        link.position and not case.is_given and spelled(link.chain.sides[0]) != "0" and not attempts.is_estimate(link)
    )
    if (is_mixed and not is_announced) or (is_rewriting and is_mixed):
        return "it holds only at the optimum, and nothing says that it is meant there"
    return None


# Against calling a step wrong


def not_computed(case: Case) -> str | None:
    if case.finding.holds is not None:
        return None
    functions = [x for x in case.undeclared if x.endswith("()")]
    if not (case.finding.fault or case.statement.relation.free or case.statement.relation.has(n.Binder, *MODEL_NODES)):
        return "its numbers could not be computed: they are undefined, or past the limit of floating point"
    return str(
        case.finding.fault
        or (_undefined(case, functions[0]) if functions else "its sides could not be computed accurately")
    ).rstrip(".")


def _undefined(case: Case, name: str) -> str:
    letter = case.reading.reader.undeclared[name]
    typed = "\\" * (letter in GREEK) + letter
    if "~" in name and name.endswith("()"):
        variables = name.partition("~")[0]
        return f"the law of {variables} is not given. A line such as $p({variables}) = …$ would give it"
    return f"{letter} is not defined by a formula. A line such as ${typed} = …$ would define it"


def unknown_range(case: Case) -> str | None:
    name = case.reading.reader.undeclared.get("range")
    return name and f"the density of {name} was not found to sum to 1. A line such as ${name} > 0$ would give its range"


def nothing_random(case: Case) -> str | None:
    if NOTHING_RANDOM in case.reading.reader.undeclared:
        return "it is not clear what is random. A line such as $X \\sim N(\\mu, \\sigma^2)$ would say"
    return None


def misread_shapes(case: Case) -> str | None:
    """A complaint about shapes is first a sign that something was misread."""
    fault = case.finding.fault
    is_sure = (
        case.is_given and not case.undeclared and not (isinstance(fault, Misshapen) and fault.mistake == "product")
    )
    if (not case.finding.fits or (fault and not case.is_given)) and not is_sure:
        return str(fault or "the shapes of its parts do not fit together").rstrip(".").replace("This", "it", 1)
    return None


def mean_over_data(case: Case) -> str | None:
    anchors = case.reading.reader.anchors
    for side in (side for side in (case.left, case.right) if side.free & anchors):
        slots = tuple(n.Slot(name, n.Name(f"{name}_other")) for name in anchors)
        free = {**case.statement.free, **{f"{name}_other": n.Name(name) for name in anchors}}
        if not case.holds(relation=n.Relation(n.Add((side, side)), n.Add((side, n.Let(slots, side)))), free=free):
            return "symexp can take a mean over whole data sets only of sums over the data, and of products of two"
    return None


def iteration(case: Case) -> str | None:
    """A step of gradient descent or of Newton's method is no claim."""
    link, reader = case.link, case.reading.reader
    head = forms.head_of(link.chain.sides[0])
    if NEW in reader.stages.values() and link.sign != "=":
        return "it compares two values of an update, and symexp does not have the rule"
    copies = {name for name, domain in case.statement.free.items() if isinstance(domain, n.ParameterSpace)}
    if (
        copies & case.right.free - case.left.free
        and has_data(case.right)
        and not has_data(case.left)
        and not link.position
    ):
        return "it is an equation for the next value of the parameter, which is no claim"
    if not head or head.fence or (symbol := reader.symbol(head.item)).power:
        return None
    goes_on_from_itself = any(
        reader.symbol(term[0]).letter == symbol.letter
        for term in forms.terms(link.sides[1])
        if len(term) == 1 and term[0].is_name
    )
    is_second = symbol.stage == OLD or (
        symbol.letter in link.scope.parameters
        and symbol.name not in link.scope.model_parameters
        and bool(link.scope.family)
        and not symbol.stage
    )
    is_assigned = (
        link.chain.signs[link.position].text == ":=" and symbol.letter in link.scope.parameters and not symbol.stage
    )
    if (
        goes_on_from_itself
        or is_second
        or is_assigned
        or (symbol.stage == NEW and (case.right.has(n.Derivative) or not case.finding.at_optimum))
    ):
        return "it is an update rule, which is no claim"
    return None


def data_not_given(case: Case) -> str | None:
    """As in x̄ = 3 or λ̂ = 3, and wherever a page puts in the numbers of its exercise."""
    sides = [(case.left, case.right), (case.right, case.left)]
    for formula, number in (
        (a, b)
        for a, b in sides
        if a.free | {x for x in [""] if has_data(a)} and not b.free and not b.has(*MODEL_NODES, n.Binder)
    ):
        is_statistic = has_data(formula) and not formula.free & case.link.scope.parameters
        if (number != build.ZERO or not case.is_given) and (is_statistic or case.reading.reader.stages):
            return "symexp does not have your data"
        if not case.is_given and not (case.link.position and case.has_repair):
            return "it may be a condition, or use the numbers of the exercise"
    return None


def rounding(case: Case) -> str | None:
    """An equation whose right side is a decimal that is its left side to some places."""
    relation, number = case.statement.relation, case.right.operand if isinstance(case.right, n.Neg) else case.right
    if relation.sign != "=":
        return None
    decimals = [x.value for x in relation.walk() if isinstance(x, n.Number) and x.value.denominator > 1]
    places = max((next((k for k in range(7) if 10**k % x.denominator == 0), 0) for x in decimals), default=0)
    gap = n.Call("abs", (build.subtract(relation.lhs, relation.rhs),))
    if isinstance(number, n.Number) and places >= 2 - (not case.is_given):
        is_close = case.holds(
            relation=n.Relation(gap, n.Number(Fraction(1 + (not case.is_given), 2 * 10**places)), "<=")
        )
        return "it holds only after rounding" if is_close else None
    outcome = case.finding.outcome
    return (
        "it holds only after rounding"
        if places >= 2 and outcome and outcome.error < 0.02 and not case.is_given
        else None
    )


def hedged(case: Case) -> str | None:
    """Under a hypothesis that is given in words, or about some other model."""
    link = case.link
    words = f"{link.words} {link.chain.after}"
    if Cue.ASIDE.search(words):
        return "it seems to be an aside"
    if link.chain.implies and link.has_zero and not case.finding.at_optimum:
        return "it is one side of an implication, and no claim by itself"
    if case.finding.at_optimum and any(
        x.equated and link.scope.is_parameter(x.sides[0][0].text) for x in link.conditions
    ):
        return "symexp cannot search for an optimum with a parameter held at a given value"
    has_formula = bool(link.conditions)
    is_supposed = (
        Cue.SUPPOSING.search(f"{link.chain.sentence[-100:]} {link.chain.remark[:30]}")
        and not link.position
        and "sim" not in link.chain.sentence
    )
    is_named = Cue.CASE.search(link.chain.before) and link.chain.inline
    if is_named or (
        is_supposed
        and not Cue.AT_OPTIMUM.search(link.words)
        and (not case.is_given or not has_formula or case.finding.at_optimum)
    ):
        return "it stands under a hypothesis that symexp cannot follow, or is one"
    return None


def undeclared_symbol(case: Case) -> str | None:
    """A symbol that stands on one side only must mean something that we do not know."""
    usage, lone = case.reading.reader.usage, attempts.one_sided(case.reading)
    for name, letter in case.undeclared.items():
        is_described = usage.has(letter, None) and case.is_given
        is_bounded = (
            case.statement.relation.sign != "="
            and not name.endswith("()")
            and not case.statement.relation.has(n.Transpose)
        )
        is_known = case.link.scope.is_parameter(letter) and (
            case.link.scope.laws or case.link.scope.objectives or case.link.scope.definitions
        )
        if usage.has(letter, Cue.ARBITRARY) or (
            (usage.has(letter, Cue.DISTRIBUTION) or name.endswith("~q()")) and case.is_given
        ):
            continue
        is_exchanged = all(attempts.names_in(side) & {*lone} - usage.indices for side in (case.left, case.right))
        is_unwritten = not case.is_given and not any(letter in letters_in(side) for side in case.link.chain.sides)
        if name in lone and is_exchanged and (is_unwritten or not (case.has_repair or case.finding.at_optimum)):
            return _undefined(case, name)
        if is_described or is_bounded or (name in lone and not (is_known and not case.is_given)):
            is_cancelled = (
                name in attempts.names_in(case.left) and not case.is_given and case.link.position and case.has_support
            )
            if (
                case.is_given
                or is_bounded
                or not (
                    (is_cancelled and not name.endswith("()") and not case.left.has(n.Shorthand)) or case.has_repair
                )
            ):
                return _undefined(case, name)
    return None


def _hypotheses(case: Case) -> Iterator[tuple[str, dict[str, Any]]]:
    """What pages often take for granted about a letter that they do not declare."""
    scope, free = case.finding.scope or {}, case.statement.free
    roots = {x: y for x in case.reading.reader.undeclared if x in scope and (y := points.original(x, case.statement))}
    ranks = {root: scope[name].rank - (name != root and name.startswith("data~")) for name, root in roots.items()}
    squares = {
        root: COVARIANCE
        for name, root in roots.items()
        if ranks[root] > 1 and scope[name].shape[-1] == scope[name].shape[-2]
    }
    if squares and not any(case.reading.reader.usage.has(split_name(x)[1], Cue.ARBITRARY) for x in squares):
        yield "the matrices are symmetric", {"free": {**free, **squares}}
        yield from (
            (f"{split_name(x)[1]} is symmetric", {"free": {**free, x: COVARIANCE}})
            for x in list(squares)[: 3 * (len(squares) > 1)]
        )
    for root, rank in ranks.items():
        letter = split_name(root)[1]
        if rank and not case.statement.as_numbers:
            yield f"the entries of {letter} sum to 1", {"free": {**free, root: n.Simplex(ANY_SIZE)}}
        if letter in "xyztvhsXYZ" and case.link.sign != "propto":
            yield f"{letter} is 0 or 1", {"free": {**free, root: build.BINARY}}
            yield f"{letter} is -1 or 1", {"free": {**free, root: n.Finite((build.number(-1), build.ONE))}}
            yield from [(f"{letter} is one-hot", {"free": {**free, root: n.Counts(build.ONE, ANY_SIZE)}})] * bool(rank)
        if not rank and letter in "jkmr":
            yield f"{letter} is a whole number", {"free": {**free, root: n.Range(build.ONE, build.number(6))}}
        if not rank and letter in "npkmKM" and any(value.rank for value in scope.values()):
            yield f"{letter} is the length of the vectors", {"dimensions": (root,)}
    if case.statement.relation.has(n.Derivative) and case.statement.relation.has(n.Transpose):
        yield "derivatives are laid out the other way", {"relation": n.Relation(n.Transpose(case.left), case.right)}


def unstated_hypothesis(case: Case) -> str | None:
    for words, changes in _hypotheses(case) if case.finding.fault is None else ():
        if case.holds(**changes):
            return f"it holds if {words}. Say so in a formula, and it will be checked"
    return None


@np.errstate(all="ignore")
def unstated_range(case: Case) -> str | None:
    """An equation that holds at many of the points wants only a range, unless a slip explains the others."""
    outcome = case.finding.outcome
    if case.is_given or case.link.sign != "=" or not outcome or len({side.shape for side in outcome.sides}) != 1:
        return None
    left, right = (side.primal for side in outcome.sides)
    agreeing = np.mean(np.isclose(left, right, 1e-9, 0) & (left != 0))
    return (
        "it holds for some values only. Their range would settle it" if agreeing > 0.2 and not case.has_repair else None
    )


def dropped_constant(case: Case) -> str | None:
    """Pages drop what is free of the parameters without a word, and go on with = after a ∝."""
    link, reader = case.link, case.reading.reader
    is_after_proportional = any(sign.text == "propto" for sign in link.chain.signs[: link.position])
    # Of a density, what is put in the base measure and what in A is the writer's choice.
    is_said = Cue.DROPPING.search(link.words) or (isinstance(case.left, n.LogPartition) and case.judge.family.density)
    if link.sign == "propto" and not case.is_given:
        plain = Statement.of(n.Relation(case.left, case.right), reader)
        is_likelihood = has_data(case.left) and not link.position and not Cue.VARYING.search(link.words)
        for name in sorted(x for x in case.left.free & case.right.free if is_likelihood or x in link.scope.parameters)[
            :5
        ]:
            if case.judge.test(statements.proportional(plain, [name], reader)).holds:
                return f"it holds as a function of {split_name(name)[1]} alone, and nothing says that this is meant"
    if link.sign != "=" or case.finding.at_optimum or (case.is_given and not (is_said or is_after_proportional)):
        return None
    first = link.chain.sides[0]
    is_objective = (
        any(forms.is_word(x, "log") for x in first[:3])
        or first[0].text in LETTERS.keys() | {"Q"}
        or has_data(case.left)
    )
    if not (is_said or is_after_proportional or is_objective):
        return None
    try:
        options = attempts.varying_names(link, case.reading)[: 2 if is_said or is_after_proportional else 1]
    except Unread:
        return None
    for varying in options:
        if not all(side.free & varying or side.has(*MODEL_NODES) for side in (case.left, case.right)):
            continue
        if case.judge.test(statements.up_to_a_constant(case.statement, varying, reader)).holds and (
            is_said or not _is_miscopied(case)
        ):
            return "its two sides differ by terms that are free of the parameters"
        if (is_said or is_after_proportional) and case.judge.test(
            statements.proportional(case.statement, varying, reader)
        ).holds:
            return "its two sides are only proportional"
    return None


def _is_miscopied(case: Case) -> bool:
    """Whether a term is there and is wrong, as opposed to left out."""
    has_fewer = len(build.terms_of(case.right)) < len(build.terms_of(case.left)) or isinstance(case.left, n.Shorthand)
    return (case.has_repair and case.diagnosis.mistake not in ("extra-term", "dropped-term", "off-by-one")) or (
        not has_fewer and case.link.position > 0
    )


def other_stationary_points(case: Case) -> str | None:
    if case.reading.reader.stages and case.statement.relation.sign != "=" and case.judge.family.hidden:
        return "symexp cannot tell a maximum from other stationary points"
    return None


def smaller_sizes(case: Case) -> str | None:
    benches = case.judge.benches
    if (
        benches
        and benches.main.sizes is not benches.declared
        and any(isinstance(x, n.Number) and x.value > 2 for x in case.statement.relation.walk())
    ):
        return "the model is checked at smaller sizes, which the numbers here may not fit"
    return None


def other_estimator(case: Case) -> str | None:
    """A hat marks many kinds of estimate. It is the optimum only where the page is after one."""
    link = case.link
    if case.is_given or not case.finding.at_optimum:
        return None
    is_said = Cue.MAXIMUM_LIKELIHOOD.search(link.chain.before + link.words)
    is_mode_or_update = set(case.reading.reader.stages.values()) - {"estimate"}
    is_sought = is_said or is_mode_or_update or any(x.slope or not x.letters for x in link.scope.objectives)
    is_own = case.statement.search is not None and case.statement.search.is_objective
    if (
        not is_sought
        or Cue.OTHER_ESTIMATOR.search(link.words)
        or not (
            case.has_repair
            or (is_own and attempts.is_estimate(link) and (not case.left.has(n.Index) or case.grasp.is_firm))
        )
    ):
        return "it is not clear that it is meant to hold at the optimum of the page's objective"
    return None


def no_grounds(case: Case) -> str | None:
    """With no model given, only an evident claim is accused, and on a guess only if the page bears it out."""
    is_arithmetic = not (
        case.statement.relation.free or case.statement.relation.has(n.Unknown, n.Shorthand, *MODEL_NODES)
    )
    if case.is_given or is_arithmetic:
        return None
    link, reader = case.link, case.reading.reader
    guesses = [question for question, option in reader.guesses.items() if case.borne_out.get(question) != option]
    is_to_work_out = build.as_printed(case.left).has(n.Derivative) or (
        case.left in reader.symbols and not isinstance(case.left, n.Name | n.Index)
    )
    is_to_work_out = (
        is_to_work_out
        or isinstance(case.left, n.Expectation | n.Covariance | n.Shorthand)
        or case.left.has(n.Expectation, n.Covariance)
    )
    is_to_work_out = is_to_work_out or (
        isinstance(case.left, n.Call) and case.left.arguments[0] in reader.symbols and bool(case.left.arguments[0].args)
    )
    is_solving = (
        link.scope.objectives or link.scope.premise or link.chain.implied or link.chain.implies or link.has_zero
    )
    is_to_work_out = is_to_work_out or (
        link.sign == "="
        and not is_solving
        and case.left.free == case.right.free
        and bool(case.left.args)
        and not case.left.has(n.Unknown)
    )
    is_claim = (link.position > 0 and not link.has_zero) or is_to_work_out or case.finding.at_optimum
    arbitrary = [
        name
        for name, letter in case.undeclared.items()
        if name.endswith("()") and ("~" in name or letter not in link.scope.letters_of_laws)
    ]
    is_requirement = (
        link.sign not in ("=", "propto")
        and not link.position
        and any(forms.is_number(x) and spelled(x) != "0" for x in link.sides)
    )
    is_reported = not link.position and forms.only(link.sides[0]) and not letters_in(link.sides[1])
    if (
        is_requirement
        or is_reported
        or (
            link.chain.inline
            and not link.position
            and forms.only(link.sides[0])
            and not case.finding.at_optimum
            and not isinstance(case.left, n.Shorthand)
        )
    ):
        return "it may be a condition or an equation to solve, and not a claim"
    is_generic = bool(arbitrary) or (bool(link.scope.family) and not case.borne_out)
    has_repair = case.has_repair and not (guesses and case.diagnosis.mistake in (*LOOSE, "count"))
    if any("~" in name for name in arbitrary) and case.diagnosis.mistake in (*LOOSE, "dropped-term"):
        return "it may rest on an independence or a zero that is stated only in words"
    head = forms.head_of(link.sides[0])
    if link.sign == "propto" and head and not has_repair and any(map(forms.has_dots, head.arguments.of)):
        return "it is not clear in what the two sides are to be proportional"
    if has_repair and (is_claim or not attempts.one_sided(case.reading)) and case.diagnosis.mistake != "carried":
        return None
    if not is_claim:
        return "it may be a condition or an equation to solve, and not a claim"
    if guesses:
        return f"it fails on a guess that nothing on the page bears out: {guesses[0]}"
    if case.diagnosis.mistake == "unbound" and not case.has_repair:
        return "its two sides have different variables, so one of them may stand for all the data"
    if is_generic and not case.has_repair:
        return _undefined(case, arbitrary[0]) if arbitrary else "it fails under a model that was only guessed"
    return None


def idle_derivative(case: Case) -> str | None:
    """As in ∂(1)/∂μ, where (1) is an equation's number."""
    if not case.is_given and any(map(_has_idle_derivative, (case.left, case.right))):
        return "what is differentiated does not show the variable. A formula for it would"
    return None


def poorly_followed(case: Case) -> str | None:
    """Where much of a problem was not understood, a failure is more likely ours than the writer's.

    There a step is accused only if it is plain algebra that rewrites the line before, or a small edit mends it.
    """
    diagnosis, link = case.diagnosis, case.link
    if case.is_given or (case.grasp.is_firm and (diagnosis.mistake != "undone" or diagnosis.is_mended)):
        return None
    is_sure = case.has_repair and diagnosis.mistake in ("sign", "undone")
    is_guessed = case.reading.reader.guesses.keys() - case.borne_out.keys()
    is_plain = not (
        case.statement.relation.has(n.Unknown, n.Expectation, n.Covariance)
        or attempts.one_sided(case.reading)
        or is_guessed
    )
    is_slip = case.has_repair and diagnosis.mistake not in ("carried", "captured")
    if link.position and not link.has_zero and not case.finding.at_optimum:
        has_grounds = is_sure or (is_plain and (is_slip or case.has_support or case.grasp.share_right > 0.5))
    else:
        has_grounds = (is_plain or (is_sure and case.left.has(n.Derivative))) and is_slip and not diagnosis.removed
    return (
        None if has_grounds else "it fails as symexp reads it, but too little of this problem was understood to be sure"
    )


AGAINST_RIGHT: list[Policy] = [
    unusual_reach,
    nothing_random,
    misfit,
    hardly_defined,
    undefined_integrand,
    attained_bound,
    unstated_dependence,
    only_at_optimum,
]
AGAINST_WRONG: list[Policy] = [
    iteration,
    not_computed,
    unknown_range,
    nothing_random,
    misread_shapes,
    mean_over_data,
    data_not_given,
    rounding,
    hedged,
    undeclared_symbol,
    unstated_hypothesis,
    unstated_range,
    dropped_constant,
    other_stationary_points,
    smaller_sizes,
    other_estimator,
    no_grounds,
    idle_derivative,
    poorly_followed,
]


def doubt_about(case: Case) -> tuple[str, str] | None:
    """The name of the first policy that applies, and its reason."""
    for policy in AGAINST_RIGHT if case.finding.holds else AGAINST_WRONG:
        if reason := policy(case):
            return policy.__name__, reason
    return None

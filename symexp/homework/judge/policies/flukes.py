"""Reasons why a step that came out true may not be."""

from __future__ import annotations

from fractions import Fraction
from itertools import permutations

import numpy as np

from symexp.homework.judge import points
from symexp.homework.judge.policies.case import Case
from symexp.homework.judge.searches import is_estimate
from symexp.homework.judge.second_looks import on_bench, with_values
from symexp.homework.judge.statements import MODEL_NODES, has_data, has_idle_derivative
from symexp.homework.scope.cues import Cue
from symexp.homework.syntax.items import spelled
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import split_name
from symexp.language.signs import BOUNDS, ORDERS, STRICT
from symexp.numeric.tensor import scalar


def unusual_reach(case: Case) -> str | None:
    """Unless the step beside it needs the same reach, which shows that its writer means that."""
    needed = {x for other in case.neighbours if other.holds and other.reading for x in other.reading.reader.unusual}
    if case.reading.reader.unusual - (set() if case.is_given else needed):
        return "it holds only if it is read otherwise than is the rule. Brackets or a dot would settle it"
    return None


def misfit(case: Case) -> str | None:
    is_declared_array = any(
        x.has(n.Array, n.PosDef)
        for name, x in case.statement.free.items()
        if name in case.statement.relation.free and not x.has(n.Name)
    )
    functions = {split_name(x.name)[1] for x in case.statement.relation.walk() if isinstance(x, n.Unknown)}
    is_of_matrix_function = any(case.link.scope.usage.has(x, Cue.MATRIX) and x.isupper() for x in functions)
    if is_of_matrix_function and not case.statement.relation.has(n.Transpose):
        return "it holds for numbers, and symexp does not try a matrix that is a function"
    if not case.finding.fits or (case.statement.as_numbers and (case.statement.shows_arrays or is_declared_array)):
        return "it holds for numbers, but the shapes of its vectors and matrices do not fit"
    return None


@np.errstate(all="ignore")
def hardly_defined(case: Case) -> str | None:
    """As x log p + (1 - x) log(p - 1) is, which has a value only where x = 1."""
    outcome = case.finding.outcome
    if not outcome or not outcome.sides or case.statement.condition or case.statement.search or outcome.defined > 0.9:
        return None
    if outcome.defined < 0.03:  # Then they may have met by chance.
        return "its sides have values at too few of the points that were tried"
    shares = [np.isfinite(side.primal).mean() for side in outcome.sides]
    poorer = case.statement.relation.args[int(np.argmin(shares))]
    has_logarithm = any(isinstance(x, n.Call) and x.function in ("log", "sqrt") for x in poorer.walk())
    # As a series that we cannot sum is.
    may_be_ours = poorer.has(*set(MODEL_NODES) - {n.Datum}) or build.INFINITY in poorer.walk()
    is_declared = not case.undeclared and not case.statement.relation.has(n.Interval, n.Expectation)
    if has_logarithm and is_declared and not may_be_ours and abs(shares[0] - shares[1]) > 0.1:
        return "one side is often undefined where the other has a value"
    return None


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
    """A strict bound that is met at a round value of its symbols, which no random point would hit."""
    relation, family = case.statement.relation, case.judge.family
    ranges = {x.name: x.domain for x in family.usual}
    if not case.judge.benches:
        ranges = {name: case.statement.free.get(name, build.REAL) for name in relation.free}
    ranges = {name: x for name, x in ranges.items() if isinstance(x, n.Interval) and not x.free}
    domains = case.judge.points(None, False).plain.evaluator.domains({})
    for value in (
        (n.Number(Fraction(1, 2)), build.ONE, build.ZERO) if relation.sign in STRICT & BOUNDS and ranges else ()
    ):
        slots = tuple(n.Slot(name, value) for name in ranges)
        is_inside = all(domains.contains(x, scalar(value.value), -1e-9) for x in ranges.values())
        if is_inside and case.holds(relation=n.Relation(*(n.Let(slots, side) for side in relation.args))):
            return "its two sides are equal at some value, so the inequality may not be strict"
    return None


def only_if_positive(case: Case) -> str | None:
    """Arbitrary values are drawn positive, to suit logarithms. A bound or a root may need them to be."""
    relation, usage = case.statement.relation, case.link.scope.usage
    calls = {x.function for x in relation.walk() if isinstance(x, n.Call)}
    is_of_any_sign = any(usage.has(letter, Cue.ARBITRARY) for letter in case.undeclared.values())
    trials = [case.statement] if "norm" in calls or ("sqrt" in calls and is_of_any_sign) else []
    is_about_sizes = relation.sign != "=" or "bars" in calls
    if is_about_sizes and relation.has(n.Expectation) and not (case.judge.benches or Cue.SIGNED.search(usage.prose)):
        trials.append(with_values(case.judge, case.statement, n.Finite(tuple(map(build.number, (-9, 1, 2))))))
    if not case.finding.at_optimum and any(case.judge.test(x, span=points.SIGNED).holds is False for x in trials):
        return "it holds for positive values, and not for all. Their range would settle it"
    return None


def only_if_many(case: Case) -> str | None:
    """n² ≤ 2ⁿ holds for as many data as are tried, and not for three."""
    statement = case.statement
    if statement.relation.sign == "=" or case.judge.benches or statement.count not in statement.relation.free:
        return None
    if not statement.search and any(case.judge.test(statement, count=x).holds is False for x in (1, 2, 3)):
        return f"it holds for a large {statement.count}, and not for all. A range would settle it"
    return None


def bound_on_a_chance(case: Case) -> str | None:
    """With no law, a chance is any number to us, so only luck can keep it within a bound."""
    for chance, bound in permutations((case.left, case.right)):
        is_any_number = isinstance(chance, n.Unknown) and "~" in chance.name
        if case.link.sign in ORDERS and is_any_number and bound.free and not bound.has(n.Unknown):
            return "it bounds a chance by symbols that only words tie to its law"
    return None


def unstated_dependence(case: Case) -> str | None:
    """Where K depends on t only in words, every formula in ∂K/∂t is 0 to us."""
    outcome, sides = case.finding.outcome, (case.left, case.right)
    if (
        outcome
        and outcome.vanishes
        and case.undeclared
        and not case.finding.at_optimum
        and all(x == build.ZERO or (x.free and has_idle_derivative(x)) for x in sides)
    ):
        return "nothing shows that what is differentiated depends on the variable. A function such as $K(t)$ would"
    return None


def both_flat(case: Case) -> str | None:
    """Two derivatives that are both 0 on a guess show only that the guess lost the variable."""
    outcome, is_guessed = case.finding.outcome, bool(case.reading.reader.guesses and case.undeclared)
    are_slopes = all(side.has(n.Derivative) for side in (case.left, case.right))
    if outcome and outcome.vanishes and are_slopes and is_guessed and not case.finding.at_optimum:
        return "both sides are 0 as symexp read them, which may not be what is meant"
    return None


def zero_ratio(case: Case) -> str | None:
    return "its left side is 0 as symexp read it" if case.attempt.is_a_zero_ratio else None


def only_at_optimum(case: Case) -> str | None:
    """A rewriting must hold everywhere. With no word of an optimum, only a condition or an estimate is judged there."""
    link, outcome = case.link, case.finding.outcome
    if not case.finding.at_optimum or link.has_zero or case.reading.reader.stages or not outcome:
        return None
    is_plan = link.chain.sentence.endswith(".") or link.chain.sentence.startswith(("To ", "In order to "))
    if outcome.vanishes and (is_plan or not link.is_cued) and not link.position:
        return "it holds only at the optimum, where both sides are 0, and is no formula for the gradient"
    is_mixed = all(has_data(side) and side.free & link.scope.parameters for side in (case.left, case.right))
    return (
        "it holds only at the optimum, and nothing says that it is meant there"
        if is_mixed and not _is_announced(case)
        else None
    )


def at_its_own_estimate(case: Case) -> str | None:
    """At the optimum w - w* is 0, and so is any multiple of it."""
    outcome, reader = case.finding.outcome, case.reading.reader
    plain = {x.text for x in reader.items if x.is_bare} & reader.stages.keys()
    is_zero = outcome and outcome.sides and np.allclose(outcome.sides[0].primal, 0, atol=1e-6)
    if is_zero and plain and not case.link.has_zero:
        return f"both sides are 0 where {min(plain)} is at its optimum, and symexp cannot try it elsewhere"
    return None


def only_for_numbers(case: Case) -> str | None:
    """The covariance of two random vectors need not be symmetric, and ours are single numbers."""
    outcome, spreads = case.finding.outcome, (x for x in case.statement.relation.walk() if isinstance(x, n.Covariance))
    are_numbers = outcome and not any(side.rank for side in outcome.sides)
    if are_numbers and Cue.RANDOM_VECTORS.search(case.link.chain.before) and any(x.left != x.right for x in spreads):
        return "it holds for numbers, and symexp could not try it for vectors"
    return None


def size_of_one(case: Case) -> str | None:
    """With one count, or a mixture of one, b + 1 passes for b + N. So the step must hold at a larger size too."""
    benches, statement = case.judge.benches, case.statement
    if not (benches and benches.is_collapsed and statement.relation.has(*MODEL_NODES)):
        return None
    bench, at_optimum = benches.uncollapsed, case.finding.at_optimum and not statement.search
    if bench and on_bench(case.judge, statement, bench, at_optimum).holds:
        return None
    return "the model is so large that this could be tried only with a size of 1, which may hide a slip"


def _is_announced(case: Case) -> bool:
    """Whether the page is solving a condition here."""
    link = case.link
    if link.position and not case.is_given and spelled(link.chain.sides[0]) != "0" and not is_estimate(link):
        return False
    has_gradient = any(x.slope for x in link.scope.objectives)
    return link.is_cued or has_gradient or case.statement.relation.has(n.Probability, n.LogPartition)

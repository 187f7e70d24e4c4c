"""Reasons why a failure may be ours: something was not declared, or could not be computed."""

from __future__ import annotations

from symexp.errors import Misshapen
from symexp.homework.judge.links import names_in, one_sided
from symexp.homework.judge.policies.case import Case, has_idle_derivative, undefined
from symexp.homework.judge.statements import MODEL_NODES
from symexp.homework.resolve.expectations import NOTHING_RANDOM
from symexp.homework.scope.cues import Cue
from symexp.homework.syntax.items import letters_in
from symexp.language import nodes as n


def not_computed(case: Case) -> str | None:
    if case.finding.holds is not None:
        return None
    functions = [x for x in case.undeclared if x.endswith("()")]
    if not (case.finding.fault or case.statement.relation.free or case.statement.relation.has(n.Binder, *MODEL_NODES)):
        return "its numbers could not be computed: they are undefined, or past the limit of floating point"
    return str(
        case.finding.fault
        or (undefined(case, functions[0]) if functions else "its sides could not be computed accurately")
    ).rstrip(".")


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


def undeclared_symbol(case: Case) -> str | None:
    """A symbol that stands on one side only must mean something that we do not know."""
    usage, lone = case.reading.reader.usage, one_sided(case.reading)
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
        is_exchanged = all(names_in(side) & {*lone} - usage.indices for side in (case.left, case.right))
        is_unwritten = not case.is_given and not any(letter in letters_in(side) for side in case.link.chain.sides)
        if name in lone and is_exchanged and (is_unwritten or not (case.has_repair or case.finding.at_optimum)):
            return undefined(case, name)
        if is_described or is_bounded or (name in lone and not (is_known and not case.is_given)):
            is_cancelled = name in names_in(case.left) and not case.is_given and case.link.position and case.has_support
            if (
                case.is_given
                or is_bounded
                or not (
                    (is_cancelled and not name.endswith("()") and not case.left.has(n.Shorthand)) or case.has_repair
                )
            ):
                return undefined(case, name)
    return None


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


def idle_derivative(case: Case) -> str | None:
    """As in ∂(1)/∂μ, where (1) is an equation's number."""
    if not case.is_given and any(map(has_idle_derivative, (case.left, case.right))):
        return "what is differentiated does not show the variable. A formula for it would"
    return None

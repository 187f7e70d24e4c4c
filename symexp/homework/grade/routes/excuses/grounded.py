"""A step to the result by no route that is known here, after the model's own formulas have been put to work.

A result that is only dressed up, or that goes round in a circle, has none of those formulas before it.
"""

from collections.abc import Sequence

from symexp.homework.declare.standard_form import NATURAL
from symexp.homework.grade.routes.forms import Forms
from symexp.homework.grade.routes.groundwork import Groundwork
from symexp.homework.grade.routes.links import Link, Side, from_chain_starts
from symexp.homework.grade.routes.pending import bends_a_moment, is_moment
from symexp.homework.grade.routes.posteriors import Posterior
from symexp.homework.grade.routes.route import chains_of
from symexp.language import build
from symexp.language import nodes as n

NORMALISERS = ("gamma", "beta")


def rests_on_groundwork(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """It takes one formula of the kind that the goal calls for, and one more sign of work."""
    if link.sign != "=" or bends_a_moment(link.right):
        return False
    before = [x for x in before if not x.names_a_law]  # To name the posterior is not to find it.
    left, posterior = forms.goal.left, Posterior(forms.goal, forms.values)
    groundwork = Groundwork(link, before, forms)
    if posterior.law:
        return posterior.law != left.spelled_out and _has_the_posterior(groundwork, posterior, forms)
    if forms.pending.is_closed and left.sums and not (left.is_derivative or forms.pending.is_of_log_p):
        is_generating = forms.goal.right.node.free - link.page.scope.model_names and _shows_its_parts(link, forms)
        if is_generating and any(x.left.is_of_a(link.page.family) and x.right.node.free for x in before):
            return True  # It is exp(A(θ + t) - A(θ)).
        return groundwork.has_a_recurrence() or _shows_a_normaliser(link, forms)  # A moment takes its own sum.
    if left.operations == {"LogPartition"} and groundwork.has_summed_the_density():
        return True
    formulas = chains_of(x for x in from_chain_starts(before) if _gives_a_formula(x, forms) or _gives_theta(x))
    if left.is_derivative and _has_its_operand(groundwork, forms):
        return True
    is_of_a_moment = link.left.is_derivative and link.left.sums and all(map(is_moment, link.left.sums))
    if is_of_a_moment and not any(map(_differentiates_the_density, before)):
        return False  # The slope of a mean takes that of p, whatever is known of A.
    is_a_second_slope = link.left.order == left.order > 1 and forms.goal.right.sums
    if is_a_second_slope and not any(x.left.order > 1 and not x.step.is_definition for x in before):
        return False  # The first slope is only half the way.
    is_the_covariance = left.order > 1 and link.right.shape == forms.goal.right.shape and link.right.sums
    if is_the_covariance and not any(x.left.order == 1 or x.left.sums for x in before if not x.left.is_information):
        return False  # It comes from a score or a mean.
    worked = chains_of(filter(_works_something_out, before)) - formulas
    is_on_the_way = link.left.node != left.node and link.right.shape != forms.goal.right.shape
    if is_on_the_way and _shows_a_mean(link, before) and forms.is_unworked(link.left):
        return True
    if len(worked) > 1 and any(
        x.left.operations == {"Probability"} and not x.right.operations - {"Pow"} for x in before
    ):
        return True  # The density is written out, and its parts are taken one by one.
    count = len(formulas) or groundwork.has_log_p() or (not left.is_score and any(groundwork.scores()))
    return count > 0 and count + len(worked) + _shows_its_parts(link, forms) > 1


def _has_its_operand(groundwork: Groundwork, forms: Forms) -> bool:
    """What the goal differentiates has a formula with no sum left in it, as a polynomial if it is to go twice."""
    operand = forms.goal.left.spelled_out
    while isinstance(operand, n.Derivative):
        target, operand = operand.target, operand.body
    shape = forms.goal.page.side(operand, forms.goal.left.statement).shape
    found = [x.right for x in from_chain_starts(groundwork.before) if x.left.shape == shape and not x.right.sums]
    if forms.goal.left.order == 1:
        return bool(found and forms.goal.left.sums)
    return any(all(y.kind == "Name" or not y.names & target.free for y in x.outer_atoms) for x in found)


def _differentiates_the_density(link: Link) -> bool:
    slopes = (x for x in link.left.written if isinstance(x, n.Derivative))
    return any(x.body.has(n.Probability, n.Statistic) and not x.body.has(n.Expectation) for x in slopes)


def _has_the_posterior(groundwork: Groundwork, posterior: Posterior, forms: Forms) -> bool:
    """For a moment of it."""
    steps = [x for x in groundwork.before if x.gap and posterior.unknown[0].name in x.right.node.free]
    is_worked = len(steps) > 1 or any(map(_works_something_out, groundwork.before))
    link = groundwork.link
    is_worked = is_worked or _shows_its_parts(link, forms) or _shows_a_normaliser(link, forms)
    is_worked = is_worked or (link.right.node.has(n.Shorthand) and groundwork.has_the_likelihood(posterior))
    return is_worked and (
        groundwork.has_the_kernel(posterior) or (not steps and groundwork.has_the_likelihood(posterior))
    )


def _shows_a_normaliser(link: Link, forms: Forms) -> bool:
    """On the way, E[x²] = Γ(a + 2)/Γ(a) shows what it was integrated by."""
    is_new = link.right.outer_atoms - forms.goal.right.outer_atoms
    return link.left.shape not in forms.starts and any(x.kind in NORMALISERS for x in is_new)


def _shows_a_mean(link: Link, before: Sequence[Link]) -> bool:
    """Under a name that the answer has given it, as in E[log p] = r log π + m log(1 - π)."""
    names = {build.as_printed(x.left.node) for x in before if x.step.is_definition and x.right.sums}
    return any(build.as_printed(x) in names for x in link.right.node.walk() if isinstance(x, n.Shorthand))


def _shows_its_parts(link: Link, forms: Forms) -> bool:
    return link.left.shape in forms.starts and (
        not forms.is_short(link.right) or link.right.operations == {"Probability"}
    )


def _gives_a_formula(link: Link, forms: Forms) -> bool:
    """For log p or its slopes, for a mean of those, or for A and its slopes. On the way to A, for p itself."""

    def is_wanted(side: Side) -> bool:
        if forms.goal.left.operations == {"LogPartition"}:
            return side.operations == {"Probability"}
        has_log = any(x.kind == "log" for x in side.atoms) and not all(map(is_moment, side.sums or [*side.atoms]))
        needs_the_chain_rule = forms.goal.left.is_information and forms.pending.is_closed
        return (has_log and bool(side.probabilities)) or (side.is_of_a(link.page.family) and not needs_the_chain_rule)

    def is_simpler(side: Side, other: Side) -> bool:
        return not side.operations >= other.operations and bool(side.node.free)

    return link.sign == "=" and is_wanted(link.left) and (is_simpler(link.right, link.left) or link.step.is_definition)


def _gives_theta(link: Link) -> bool:
    family = link.page.family
    is_named = link.left.spelled_out in (n.Name(x.name) for x in family.parameters) and bool(family.usual)
    return link.piece == NATURAL or is_named


def _works_something_out(link: Link) -> bool:
    """A sum, a mean or a derivative."""
    left, right = ({x for x in side.atoms if x.kind in ("Sum", "Derivative")} for side in link.sides)
    is_an_expansion = link.left.node.has(n.Covariance) and bool(right)
    return link.sign == "=" and bool(left - right) and not (link.step.is_definition or is_an_expansion)

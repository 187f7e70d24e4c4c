"""A step to the result by no route that is known here, after the model's own formulas have been put to work.

A result that is only dressed up, or that goes round in a circle, has none of those formulas before it.
"""

from collections.abc import Iterator, Sequence

from symexp.family import definitions as define
from symexp.homework.declare.standard_form import NATURAL
from symexp.homework.grade.routes.forms import Forms
from symexp.homework.grade.routes.groundwork import Groundwork
from symexp.homework.grade.routes.links import Link, Side, from_chain_starts
from symexp.homework.grade.routes.pending import bends_a_moment, is_moment
from symexp.homework.grade.routes.posteriors import Posterior
from symexp.homework.grade.routes.route import chains_of
from symexp.language import build
from symexp.language import nodes as n


def rests_on_groundwork(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """It takes one formula of the kind that the goal calls for, and one more sign of work."""
    if link.sign != "=" or bends_a_moment(link.right):
        return False
    formulas = {*_formulas(link, before, forms)}
    worked = chains_of(x for x in before if _works_something_out(x)) - formulas
    shows_its_parts = link.left.shape in forms.starts and (
        not forms.is_short(link.right) or link.right.operations == {"Probability"}
    )
    return bool(formulas) and len(formulas) + len(worked) + shows_its_parts > 1


def _formulas(link: Link, before: Sequence[Link], forms: Forms) -> Iterator[int]:
    """The chains that have them. One that stands in a sentence, or inside another formula, counts as chain -1."""
    before = [x for x in before if x.chain.signs[0].text != "sim"]  # To name the posterior is not to find it.
    left, family, groundwork = forms.goal.left, forms.values.family, Groundwork(link, before, forms)
    posterior = Posterior(forms.goal, forms.values)
    if posterior.law:
        yield from [-1] * (posterior.law != left.spelled_out and groundwork.has_the_kernel(posterior))
        return
    is_for_a = left.operations == {"LogPartition"}
    if forms.pending.is_closed and not (is_for_a or left.is_derivative or forms.pending.is_of_log_p):
        return  # An explicit moment takes its own sum.
    own = {x.step.chain for x in from_chain_starts(before) if _gives_a_formula(x, forms) or _gives_theta(x)}
    density = build.log(define.probability(family, family.modelled, family.conditioned))
    is_loose = not own and (groundwork.has(density) or (not left.is_score and any(groundwork.scores())))
    yield from own or [-1] * is_loose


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
    return (
        link.sign == "=" and bool(left - right) and not link.step.is_definition and not link.left.node.has(n.Covariance)
    )

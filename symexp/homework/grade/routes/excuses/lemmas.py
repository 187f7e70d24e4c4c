"""Steps that put together what earlier lines have worked out."""

import re
from collections.abc import Callable, Sequence

from symexp.family import definitions as define
from symexp.homework.grade.routes.deduction import follows
from symexp.homework.grade.routes.excuses.in_sight import MEANS
from symexp.homework.grade.routes.forms import Forms
from symexp.homework.grade.routes.groundwork import Groundwork
from symexp.homework.grade.routes.links import OPERATIONS, Link, Side, from_chain_starts
from symexp.homework.grade.routes.pending import is_mean_of_a_variable, is_moment
from symexp.homework.grade.routes.written_out import factors_in
from symexp.homework.judge.statements import MODEL_NODES
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import letters_in
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.language.signs import BOUNDS, LESS

ARGUMENTS = (n.Number, n.Name, n.Add, n.Mul, n.Pow, n.Call)
EXPLICIT = {"Pow", "Inverse"}  # Operations that leave nothing to work out.
NO_CONSTANT = re.compile(r"oo\b.{0,200}constant (?:is|must be) \W*(?:zero|0)")


def adds_up_the_cases(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A sum over a few values, once the probability of each has been written out."""
    cases = {x.left.shape for x in before if isinstance(x.left.node, n.Probability) and x.right.operations}
    is_for_a = forms.is_short_sum and forms.goal.left.operations == {"LogPartition"}
    return is_for_a and len(cases) > 1 and link.left.shape not in forms.starts


def follows_from_lemmas(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """It follows from the lines before it, by putting one into another or taking the mean of both sides."""
    equations = [x for x in before if x.sign == "=" and x.gap]
    means = forms.pending.means_of(equations) if equations[1:] or link.right.shape not in forms.ends else []
    return follows(link.gap, [*means, *(x.gap for x in equations)])


def averages_the_score(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The gradient of L follows from that of one datum's term."""
    family, statement = forms.values.family, link.left.statement
    slope = n.Derivative(n.Objective(family.theta), family.theta)
    scores = (build.substitute(x.right.node, define.at_datum(family)) for x in before if x.left.is_score)
    means = (define.as_objective(family, n.Average(n.Binder("#row", n.Rows()), node)) for node in scores)
    gaps = [link.page.side(build.subtract(slope, mean), statement).shape for mean in means]
    others = [x.gap for x in before if x.sign == "=" and x.gap]
    return bool(gaps and others[1:]) and follows(link.gap, [*gaps, *others])


def works_on_a_formula(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """What the goal takes the mean or the slope of has been written out, so that one operation is left.

    If only what comes before that has been, as the score does for the information, the result must show its terms.
    """
    whole = forms.goal.left.unsigned
    if not (
        forms.pending.is_closed and isinstance(whole, n.Expectation | n.Derivative) and whole.body.has(*MODEL_NODES)
    ):
        return False
    groundwork = Groundwork(link, before, forms)
    scores = [x for x in whole.body.walk() if isinstance(x, n.Derivative) and not x.body.has(n.Derivative)]
    curvatures = [n.Derivative(x, x.target) for x in scores if forms.goal.left.is_information]
    if any(map(groundwork.has, {whole.body, *curvatures})):
        return True
    earlier = scores or [build.log(x) for x in whole.body.walk() if isinstance(x, n.Probability | n.Let)]
    is_short_of_it = isinstance(whole, n.Expectation) and not forms.is_bare_result(link.right, link)
    return is_short_of_it and any(map(groundwork.has, earlier))


def joins_the_cases(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The goal's derivative has been worked out at y = 0 and at y = 1."""
    groundwork, asked, family = (
        Groundwork(link, [x for x in before if x.gap], forms),
        forms.goal.left,
        forms.values.family,
    )
    wanted = [asked.node]
    if asked.order == 1 and asked.is_about_data and isinstance(slope := asked.spelled_out, n.Derivative):
        score = n.Derivative(build.log(define.probability(family, family.modelled, family.conditioned)), slope.target)
        rows = map(n.Name, link.page.scope.usage.rows)
        wanted = [n.Let(tuple(n.Slot(x.name, n.Datum(x.name, row)) for x in family.conditioned), score) for row in rows]
    return link.left.is_derivative and any(map(groundwork.has_each_case, wanted))


def averages_a_ratio(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The ratio of two densities has mean 1, and has been found to be a multiple of what the goal takes the mean of."""
    mean = next((x for x in forms.goal.left.written if isinstance(x, n.Expectation)), None)
    ratios = [x.right for x in before if isinstance(x.left.node, n.Div) and len(x.left.probabilities) == 2 and x.gap]
    if mean is None or link.left.shape in forms.starts:
        return False
    return any(forms.values.varies(n.Div(x.node, mean.body), mean.bound, x.statement) is False for x in ratios)


def differentiates_the_normaliser(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The score is given once the slope of A has been worked out in steps. The rest of log p is linear."""
    slopes = (x for x in from_chain_starts(before) if x.left.operations == {"Derivative", "LogPartition"})
    is_worked_out = any(x not in before and x.right.sums and not x.right.is_derivative for x in slopes)
    return link.left.is_score and is_worked_out and not forms.values.family.hidden


def restates_a_bound(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """It is an earlier bound between two sums, with terms moved across or logarithms taken."""

    def is_a_sum(side: Side) -> bool:
        return any(isinstance(x, (*MEANS, n.Product)) and not isinstance(x.body, n.Probability) for x in side.written)

    def gap(step: Link, change: Callable[[Node], Node] = lambda x: x) -> Node:
        return build.subtract(*(change(x.node) for x in (step.sides[::-1] if step.sign in LESS else step.sides)))

    bounds = (x for x in before if {x.sign, link.sign} <= BOUNDS and all(map(is_a_sum, x.sides)))
    lines = (forms.values.line(y, gap(link), x.left.statement) for x in bounds for y in (gap(x), gap(x, build.log)))
    return any(line and line.is_exact and line.scale > 0 for line in lines)


def puts_in_a_lemma(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A sum has been worked out on the side, and its value is to be seen: as it stands, or with a letter set."""
    lemmas = (x for x in from_chain_starts(before) if x.gap and x.step.chain != link.step.chain)
    found = [x.right for x in lemmas if "Sum" in x.left.operations and not is_mean_of_a_variable(x.left.spelled_out)]
    if not forms.pending.is_closed:
        return False
    parts = {x for side in found for term in build.terms_of(side.written[0]) for x in (term, *build.factors_of(term))}
    is_seen = any(part.args and part.free and part in link.right.written for part in parts)
    if is_seen and link.left.shape in forms.starts and not forms.is_short(link.right):
        return True
    return any(
        _is_an_instance(link, x, forms) for x in found if x.operations <= {"Product", "Pow", *link.right.operations}
    )


def _is_an_instance(link: Link, formula: Side, forms: Forms) -> bool:
    """As E[X²] is of E[Xᵏ], and A of the normaliser's sum, or of ∑ rᵏ = 1/(1 - r)."""
    spare = formula.node.free - link.page.scope.model_names
    parts = {x for side in link.sides for x in side.written if x.free <= link.right.node.free and len(spare) == 1}
    instances = [build.substitute(formula.node, dict.fromkeys(spare, x)) for x in parts if isinstance(x, ARGUMENTS)]
    values = (*instances, *map(build.log, instances or [formula.node]))
    return any(forms.values.are_equal(link.page.side(x, link.right.statement), link.right) for x in values)


def reads_off_a_moment(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A moment is given its value once its sum has been worked out: as it is but for a factor, or for every power."""
    asked = link.left.spelled_out
    if not (forms.pending.is_closed and isinstance(asked, n.Expectation | n.Covariance) and not link.right.operations):
        return False
    if not all(map(is_moment, link.left.sums)):
        return False
    groundwork = Groundwork(link, before, forms)
    is_bare = link.left.shape in forms.starts and forms.is_short(link.right)
    return groundwork.has_summed(asked) or (not is_bare and groundwork.has_summed_every_moment())


def reads_off_a_slope(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A′ has been worked out for a mean, or A″ for a variance. For the information, a change of parameter is left."""
    left = forms.goal.left
    if not (forms.pending.is_closed and link.left.shape in forms.starts) or link.right.operations - EXPLICIT:
        return False
    order = 2 if left.is_information or isinstance(left.spelled_out, n.Covariance) else 1
    worked = (x for x in from_chain_starts(before) if x.left.order == order and x.right.operations <= EXPLICIT)
    slopes = [x.right for x in worked if x.left.is_of_a(forms.values.family)]
    if left.is_information and not forms.is_short(link.right):
        return bool(slopes)
    is_a_moment = isinstance(left.spelled_out, n.Expectation | n.Covariance) and all(map(is_moment, left.sums))
    return is_a_moment and any(forms.values.are_equal(x, link.right) for x in slopes)


def integrates_the_slope(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The slope of what is asked for, or of its logarithm, has been worked out, and so has its value at one point.

    The constant of integration may be settled after the step that brings it in.
    """
    asked = forms.goal.left
    subjects = {
        link.page.side(x, asked.statement).shape for x in (asked.node, *(f(asked.node) for f in (build.log, build.exp)))
    }
    slopes = [x for x in from_chain_starts(before) if x.left.order == 1 and _operand(x.left, link).shape in subjects]
    explicit = (x for x in slopes if not any(y.kind in OPERATIONS for y in {*x.right.atoms} - {*asked.atoms}))
    is_found = any(x.right.sums for x in slopes) and any(explicit)
    return forms.pending.is_closed and is_found and settles_the_constant(link)


def settles_the_constant(link: Link) -> bool:
    return any(map(_is_at_a_point, link.page.chains_beside(link))) or bool(NO_CONSTANT.search(link.chain.before))


def _operand(slope: Side, link: Link) -> Side:
    return link.page.side(next(x.body for x in slope.written if isinstance(x, n.Derivative)), slope.statement)


def _is_at_a_point(chain: Chain) -> bool:
    """As A(0) = … and M(0) = 1 are."""
    head = chain.equated
    return bool(head and head.fence and not head.item.primes and not letters_in(head.fence.inside))


def differentiates_a_sum(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The slope of p has been worked out, and stands in a sum, as when ∑ (x - λ) p = 0 is differentiated."""
    slopes = (x for x in before if x.left.order == 1 and x.left.operations == {"Derivative", "Probability"} and x.gap)
    sums = (x for side in link.sides for x in side.written if isinstance(x, n.Sum) and x.has(n.Probability))
    has_a_product = any(len(factors_in(x.body)) > 2 for x in sums)
    return forms.pending.is_closed and has_a_product and any(not x.right.is_derivative for x in slopes)

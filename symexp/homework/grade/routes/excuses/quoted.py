"""Steps that quote a standard result or argument, other than the goal."""

import re
from collections.abc import Sequence

from symexp.homework.grade.routes.forms import Forms
from symexp.homework.grade.routes.generators import generates
from symexp.homework.grade.routes.groundwork import Groundwork
from symexp.homework.grade.routes.links import SYMBOLS, Link
from symexp.homework.grade.routes.pending import bends_a_moment, is_mean_of_a_variable, is_moment
from symexp.homework.grade.routes.route import chains_of
from symexp.language import nodes as n

NAMING_THE_FORM = re.compile(
    r"natural parameter|exponential famil|canonical|(?:the|its) (?:sufficient )?statistic", re.IGNORECASE
)
FIRST_TRIAL = re.compile(r"first.(?:trial|step|toss|flip)|condition\w* on the first|memoryless", re.IGNORECASE)


def quotes_the_variance(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """Var(X) is a standard result, on the way to a goal that has another value and is not the mean."""
    asked = forms.goal.left.spelled_out
    if not forms.pending.is_closed or asked.has(n.Covariance) or is_mean_of_a_variable(asked):
        return False
    is_of_a_slope = "Derivative" in forms.goal.left.operations and link.left.shape in forms.starts
    slopes = {x.target for x in forms.goal.left.written if isinstance(x, n.Derivative)}
    if is_of_a_slope and slopes == {forms.values.family.theta} and isinstance(link.right.spelled_out, n.Covariance):
        return forms.goal.left.is_information  # In the natural parameter it is the variance of the statistic.
    if is_of_a_slope or bends_a_moment(link.right):
        return False  # That the information is 1/Var(X), or a multiple of Var(X), needs a reason.
    spreads = (x for side in link.sides for x in side.written if isinstance(x, n.Covariance))
    plain = [link.page.side(x, link.left.statement) for x in spreads if isinstance(x.left, n.Name)]
    hardest = forms.pending.hardest
    useful = (side for side in plain if hardest is None or not is_moment(hardest) or hardest in side.atoms)
    return any(not forms.values.are_equal(side, forms.goal.left) for side in useful)


def quotes_a(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A general result in terms of A may be applied to an explicit one: E[exp(tX)] = exp(A(θ + t) - A(θ))."""
    is_applied = any(side.has_own(forms.values.family.notation.log_partition) for side in link.sides)
    return is_applied and forms.pending.is_closed and "Sum" in forms.goal.left.operations


def quotes_a_general_result(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """What holds in every exponential family is applied to this one, whose statistic or parameter has been named.

    So a slope of log p is given by the moments of T, and a divergence by the slope of the log-normaliser.
    """
    left, right, words = forms.goal.left, link.right, link.page.problem.usage.prose
    if not (forms.values.family.parameters and link.left.shape in forms.starts and NAMING_THE_FORM.search(words)):
        return False
    if left.is_derivative and left.probabilities:
        moments = (x for x in right.written if isinstance(x, n.Expectation | n.Covariance))
        return right.shape != forms.goal.right.shape and any(moments)
    functions = (x for x in right.node.walk() if isinstance(x, n.Derivative) and x.body.has(n.Shorthand))
    return forms.pending.is_of_log_p and len(left.probabilities) > 1 and any(functions)


def quotes_a_generator(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A moment is a slope of a function that has been found to generate them: Var(X) = K″(0)."""
    moment = link.left.spelled_out
    return isinstance(moment, n.Expectation | n.Covariance) and bool(generates(link.right, moment, forms.values))


def quotes_the_score(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The score has mean 0, which gives the mean of what stands in its formula: E[X] from 1/λ - X."""
    bodies = {x.body for side in link.sides for x in side.written if isinstance(x, n.Expectation)}
    if not (bodies and forms.pending.is_closed and forms.goal.right.shape) or forms.pending.is_of_log_p:
        return False
    return any(bodies <= {*x.written} for x in Groundwork(link, before, forms).scores())


def recalls_a_sum(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The goal's sum is written out and given its value, after a chain of pure algebra that works out such a sum."""
    of_the_model = chains_of(x for x in (*before, link) if x.operations & SYMBOLS)
    recalled = (x for x in before if x.step.chain not in of_the_model and all(side.node.free for side in x.sides))
    is_written_out = any(x.sums and not x.operations & SYMBOLS for x in link.sides)
    return is_written_out and any(
        bool(x.left.sums) != bool(x.right.sums) or "Product" in x.operations for x in recalled
    )


def conditions_on_the_first_trial(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A waiting time's moment is given in terms of itself, as in E[X] = q (1 + E[X]), or is solved for from that."""
    recursions = (x for x in (*before, link) if x.left.sums and x.left.outer_atoms <= x.right.outer_atoms and x.gap)
    return forms.pending.is_closed and any(FIRST_TRIAL.search(x.chain.before) for x in recursions)

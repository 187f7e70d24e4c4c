"""Steps that are true and yet show nothing, because they are the goal in disguise or assume it.

A leap gets rid of what is pending in one step, straight from the goal's left side or from its definition, with no
working to be seen. Each rule is given the step, and the right steps before it that are no leaps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symexp.family import definitions as define
from symexp.homework.grade.routes import shapes as s
from symexp.homework.grade.routes.excuses import EXCUSES
from symexp.homework.grade.routes.excuses.grounded import rests_on_groundwork
from symexp.homework.grade.routes.excuses.in_sight import changes_the_terms
from symexp.homework.grade.routes.excuses.lemmas import joins_the_cases
from symexp.homework.grade.routes.excuses.quoted import NAMING_THE_FORM
from symexp.homework.grade.routes.forms import Forms
from symexp.homework.grade.routes.links import OPERATIONS, SYMBOLS, Link, Side, from_chain_starts
from symexp.homework.grade.routes.pending import OF_THE_MODEL, bends_a_moment, is_moment, kinds_in, through_logarithm
from symexp.homework.grade.routes.written_out import AT_SIGHT, has_few_values, has_the_terms
from symexp.homework.judge.statements import MODEL_NODES
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.language.signs import BOUNDS

TO_WORK_OUT = (n.Expectation, n.Covariance, n.Derivative, n.Sum, n.Probability, n.LogPartition, n.Statistic)


def leaps_among(links: Sequence[Link], forms: Forms) -> list[Link]:
    leaps, work = list[Link](), list[Link]()
    for link in (link for link in links if link.is_right):
        is_clean = not leaps and not any(x.is_wrong and x.number < link.number for x in links)
        is_leap = link.gap and is_disguise(link, work, forms) and not _is_excused(link, work, forms, is_clean)
        (leaps if is_leap else work).append(link)
    return leaps


def _is_excused(link: Link, before: Sequence[Link], forms: Forms, is_clean: bool) -> bool:
    """What holds only in a special case excuses nothing, unless every case has been gone through."""
    if has_no_score(link, before, forms):
        return False
    general = [x for x in before if not forms.values.fails_somewhere(x)]
    excuses = [*EXCUSES, _resumes_a_chain] + [rests_on_groundwork] * is_clean  # With no leap or slip before it.
    return joins_the_cases(link, before, forms) or any(x(link, general, forms) for x in excuses)


def _resumes_a_chain(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """After a = b, a new line a = c says no more than going on with b = c would have."""
    begun = [x for x in from_chain_starts(before) if x.left.shape == link.left.shape and x.sign in ("=", link.sign)]
    ends = (x for x in begun if x.gap and x.step.chain != link.step.chain and not forms.is_unworked(x.right))
    last = max(ends, key=lambda x: x.number, default=None)
    return last is not None and not is_disguise(replace(link, left=last.right), before, forms)


def is_disguise(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    rules = [jumps_to_the_end, assumes_the_goal, leaves_out_the_model, differentiates_unseen]
    rules += [
        follows_a_rule_of_thumb,
        averages_something_else,
        opens_with_the_means,
        opens_with_the_moments,
        says_it_of_the_density,
        loses_the_density,
        is_the_same_bound,
        has_no_score,
    ]
    rules += [is_scaled, is_rearranged] * (not forms.is_short_sum)  # There, any moment may be written out.
    rules += [skips_the_working] * (not (forms.is_short_sum and has_few_values(forms.values.family, AT_SIGHT)))
    return any(rule(link, before, forms) for rule in rules)


def jumps_to_the_end(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """From the goal's left side to its right, however that is dressed up: E[X] = 2λ - λ."""
    return any(forms.is_the_left(a) and forms.is_finished(b, link) for a, b in link.both_ways)


def assumes_the_goal(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """It puts in the goal's right side for its left, inside a larger formula: Var(X) + E[X]² = λ + λ²."""
    sides = (a for a, b in link.both_ways if b.shape and not b.operations & OPERATIONS)
    if not (forms.pending.is_closed and any(a.shape not in forms.starts and forms.holds_the_left(a) for a in sides)):
        return False
    if forms.goal.left.operations == {"Probability"} and link.probabilities > forms.goal.probabilities:
        return False  # As the odds are worked out.
    if {"Sum", "Derivative"} & link.operations and forms.goal.left.operations == {"LogPartition"}:
        return False  # As in 1 = ∑ exp(θx - A), where there is a sum to work out.
    if any(isinstance(side.node, n.Div) and side.node.denominator.has(n.Derivative) for side in link.sides):
        return False  # One link of the chain rule, which the checker reads as a ratio of two derivatives.
    is_for_a = forms.is_short_sum and forms.goal.left.operations == {"LogPartition"}  # Z may be written out.
    return not (is_for_a and any(has_the_terms(side, forms.goal, forms.values) for side in link.sides))


def leaves_out_the_model(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The goal's left side is given a formula that is all but finished, with nothing of the density in it.

    So are I = 1/Var(x), H = -log p(E[x]), ∇ log p = (y - E[y | x]) x, and E[log x] = Γ′(a)/Γ(a) - log b.
    """
    left, right = forms.goal.left, link.right
    is_asked = link.left.shape in forms.starts or (left.is_information and link.left.is_information)
    left_to_do = [x for x in right.written if isinstance(x, TO_WORK_OUT)]
    if not (is_asked and forms.pending.is_closed and left_to_do) or not all(_is_routine(x, forms) for x in left_to_do):
        return False
    if any(isinstance(x, n.Derivative) for x in left_to_do):
        return not any(_worked_out(before)) and not _differentiates_a(right, forms)
    if left.is_score:  # Its statistic less its mean is a standard result, once that mean has been found.
        is_quoted = right.node.has(n.Expectation) and NAMING_THE_FORM.search(link.page.problem.usage.prose)
        return not (is_quoted and any(_worked_out(before)))
    if isinstance(left.spelled_out, n.Covariance) and right.operations == {"Probability"}:
        return len(right.shape) == 1 and not any(x.gap for x in before)  # Var = p(0) p(1) is no sum written out.
    is_written_out = forms.is_short_sum and "Sum" not in right.operations and len(right.shape) > 1
    return (forms.pending.is_of_log_p or left.operations == {"LogPartition"}) and not is_written_out


def _differentiates_a(side: Side, forms: Forms) -> bool:
    """Or, on the way to a variance, the mean."""
    family = forms.values.family
    normaliser = define.log_partition(family, family.conditioned)
    is_a_variance = isinstance(forms.goal.left.spelled_out, n.Covariance)
    wanted = [normaliser] + [n.Derivative(normaliser, family.theta)] * is_a_variance
    bodies = (x.body for x in side.written if isinstance(x, n.Derivative))
    return any(forms.values.line(x, y, side.statement) for x in bodies for y in wanted)


def follows_a_rule_of_thumb(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A mean of log p or of its slopes is given as a function of a variance: I = 1/Var(x/N), or H = log Var(x) + c."""
    return link.left.shape in forms.starts and forms.pending.is_of_log_p and bends_a_moment(link.right)


def averages_something_else(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The goal's result is put under a mean, where the log-density should stand: H = E[log(eσ²/x)]."""
    is_first = link.left.shape in forms.starts and not any(x.gap for x in before)
    return is_first and forms.pending.is_of_log_p and changes_the_terms(link, forms)


def opens_with_the_moments(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The first step is the goal, with E[T] for each ∇A."""
    is_first = link.left.shape in forms.starts and link.left.is_derivative and not any(x.gap for x in before)
    is_in_slopes = forms.goal.right.operations == {"Derivative", "LogPartition"} and bool(link.left.sums)
    has_only_moments = bool(link.right.sums) and all(map(is_moment, link.right.outer_atoms))
    return is_first and is_in_slopes and has_only_moments and len(link.right.shape) == len(forms.goal.right.shape)


def _is_routine(node: Node, forms: Forms) -> bool:
    """A plain moment, a probability, or the derivative of a formula that has no variable and no name."""
    variables = {x.name for x in forms.values.family.modelled}
    match node:
        case n.Expectation(_, _, body) | n.Covariance(_, _, body):
            return body.free.isdisjoint(node.bound) or (
                isinstance(body, n.Name | n.Pow) and not body.has(n.Add, n.Div, *MODEL_NODES)
            )
        case n.Derivative(body):
            return not (body.free & variables or body.has(*MODEL_NODES, n.Sum))
    return isinstance(node, n.Probability)


def differentiates_unseen(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A derivative is given the goal's value, with no earlier formula for what is differentiated: A for A′, A′ for A″.

    On the way to a moment, an A as plain as exp θ may be differentiated twice at sight.
    """
    slope = next((a for a, b in link.both_ways if a.order and b.shape in forms.ends), None)
    if slope is None or not forms.pending.is_closed:
        return False
    if _is_a_slope_of_a(slope) and not any("LogPartition" in side.operations for side in _worked_out(before)):
        return True
    is_plain = not forms.goal.left.order and not any(x.parts for x in forms.goal.right.atoms if x.kind != "exp")
    is_of_a = (
        forms.goal.left.order or _is_a_slope_of_a(slope) or slope.has_own(forms.values.family.notation.log_partition)
    )
    return slope.order > 1 and bool(is_of_a) and not is_plain and not any(y.order == 1 for x in before for y in x.sides)


def opens_with_the_means(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The first step has the finished means, with ∇A for E[T]: ∇²A = E[TTᵀ] - ∇A ∇Aᵀ."""
    work = [x for x in before if x.gap]
    if link.left.is_score:  # Neither ∇A = E[T] nor a rule of probability begins to differentiate p.
        work = [x for x in work if not any(map(_is_a_slope_of_a, x.sides)) and x.operations - {"Probability", "Sum"}]
    is_first = link.left.shape in forms.starts and link.left.is_derivative and not any(work)
    slopes = (kinds_in(x) & OPERATIONS for x in link.right.atoms if x.kind == "Derivative")
    has_means = {"Sum", "Probability"} <= link.right.operations & forms.goal.right.operations
    return (
        is_first
        and has_means
        and not _sums_the_score(link.right)
        and all(kinds == {"LogPartition"} for kinds in slopes)
    )


def _sums_the_score(side: Side) -> bool:
    """Whether ∇p = p (T - ∇A) is to be seen in it."""
    parts = (y for x in side.written if isinstance(x, n.Sum) for y in x.body.walk() if y != x.body)
    return any(isinstance(x, n.Add) and x.has(n.Derivative) for x in parts)


def says_it_of_the_density(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A goal about a slope of A, asserted of log p before any mean is worked out: ∇² log p = -Cov[T]."""
    if forms.pending.is_closed or not _is_a_slope_of_a(forms.goal.left) or any("Sum" in x.operations for x in before):
        return False
    slopes = (b for a, b in link.both_ways if a.operations == {"Derivative", "Probability"})
    return any(s.is_multiple(side.shape, forms.goal.right.shape) for side in slopes)


def loses_the_density(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A chain opens with the mean of log p already taken, and E[T] left where the goal has ∇A, or the reverse."""
    left, atoms = forms.goal.left, {x for term, _ in link.gap for x, _ in term}
    if not left.outer_atoms <= atoms or (before and link.goes_on_from(before[-1])):
        return False
    is_of_log_p = "Derivative" not in left.operations and not all(map(is_moment, left.sums))
    has_a = "LogPartition" in link.operations & forms.goal.right.operations
    return is_of_log_p and has_a and all(is_moment(x) for x in atoms - left.outer_atoms if x.kind == "Sum")


def is_the_same_bound(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The goal's inequality between the same probabilities, and not Jensen's: E[log p] ≥ E[log q]."""
    if not {link.sign, forms.goal.sign} <= BOUNDS or not link.probabilities == forms.goal.probabilities != set():
        return False
    if any(isinstance(x, n.Call) and x.has(n.Sum, n.Expectation) for side in link.sides for x in side.written):
        return False
    gaps = (build.subtract(x.left.node, x.right.node) for x in (link, forms.goal))
    return bool(forms.values.line(next(gaps), next(gaps), link.left.statement))


def has_no_score(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The information is given a formula, and neither log p nor its slope has come up: I = Cov[T]."""
    if not (forms.goal.left.is_information and link.left.shape in forms.starts):
        return False
    has_log_p = any(x.kind == "log" for side in (link.right, *(y for x in before for y in x.sides)) for x in side.atoms)
    return not (has_log_p or forms.pending.is_closed or "score" in link.page.problem.usage.prose.lower())


def is_scaled(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The goal times something, or with terms moved across: λ E[X] - 1 = 0."""
    puts_in_a_lemma = any(x.gap for x in before) and link.goes_on_from(before[-1])
    return not puts_in_a_lemma and s.is_multiple(link.gap, forms.goal.gap, by_anything=True)


def is_rearranged(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """It gives what is asked for in the goal's own terms, as ∇Z = Z E[T] and E[X²] = λ² + λ do."""
    own, hardest = forms.pending.within(link.gap), forms.pending.hardest
    left, right = (side.operations for side in forms.goal.sides)
    if hardest is None:
        return False
    if is_moment(hardest):
        has_others = (link.operations - left - right) & {"Derivative", "LogPartition", "Statistic"}
        return hardest in own and all(map(is_moment, own)) and not has_others
    if "Probability" in right and any(x.operations - {"Pow"} == {"Sum"} for x in link.sides):
        return False  # The chain rule is to be seen in sums that are not yet means.
    if forms.pending.is_of_log_p and forms.pending.is_closed and own < forms.pending.asked:
        return False  # It is one part of a divergence: the entropy, or the cross-entropy.
    means = {"Sum", "Probability"} if "Derivative" in right else set()  # E[T] is as finished as ∇A.
    if len(own) != 1 or not link.operations <= left | right | means | {"Inverse", "Pow"}:
        return False
    is_outermost = own <= link.left.outer_atoms | link.right.outer_atoms
    return own <= {hardest, *through_logarithm(hardest)} or (is_outermost and _is_the_score_of(hardest, *own))


def skips_the_working(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """From the definition to the bare result. A sum that has been turned into another may be evaluated at once."""
    if before and link.goes_on_from(last := before[-1]) and forms.is_the_sum(last.left):
        return False
    return any(forms.is_unworked(a) and forms.is_bare_result(b, link) for a, b in link.both_ways)


def _is_a_slope_of_a(side: Side) -> bool:
    return side.operations == {"Derivative", "LogPartition"} and len(side.shape) == 1


def _worked_out(links: Sequence[Link]) -> Iterator[Side]:
    """Those of the model's quantities that they give a formula for."""
    return (a for link in links for a, b in link.both_ways if a.operations & SYMBOLS and not b.operations & SYMBOLS)


def _is_the_score_of(asked: s.Atom, other: s.Atom) -> bool:
    """Whether they are ∇A, and ∇p or ∇ log p. A finished formula for one is a formula for the other."""
    kinds = [kinds_in(x) & {*OF_THE_MODEL, "Derivative"} for x in (asked, other) if x.kind == "Derivative"]
    return kinds == [{"LogPartition"}, {"Probability"}]

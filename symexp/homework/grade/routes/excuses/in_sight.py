"""Steps whose working is in the step itself, though its shapes do not show it."""

from collections.abc import Sequence

from symexp.homework.grade.routes.forms import Forms
from symexp.homework.grade.routes.links import Link
from symexp.homework.grade.routes.written_out import has_the_terms, values_in
from symexp.language import build
from symexp.language import nodes as n

MEANS = (n.Sum, n.Expectation)


def is_about_to_cancel(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A side has a sum that only its shape has worked out, as E[q/p] has. A bare ∑ p is only padding."""
    sides = [side for side in link.sides if "Sum" in forms.pending.kinds and "Sum" not in side.operations]
    sums = (x for side in sides for x in side.node.walk() if isinstance(x, MEANS))
    sums = (x for x in sums if not any(binder.has(n.Rows) for binder in x.binders))
    is_bound = link.sign != "="  # Jensen's inequality leaves log ∑ p.
    return any(x.body.has(n.Probability) and (is_bound or not isinstance(x.body, n.Probability)) for x in sums)


def puts_in_the_density(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """Inside the goal's mean, which is still to be taken: E[log p] = E[log h + θᵀT - A]."""
    means = [x for side in link.sides if isinstance(x := side.unsigned, MEANS)]
    if len(means) < 2 or isinstance(forms.goal.right.unsigned, MEANS) or "Derivative" in link.operations:
        return False
    first, second = (sum(isinstance(x, n.Probability) for x in mean.walk()) for mean in means)
    return link.left.shape in forms.starts and first > second == 1 and not changes_the_terms(link, forms)


def changes_the_terms(link: Link, forms: Forms) -> bool:
    """Whether its right side is the mean of an explicit formula that is not what its left side averages."""
    left, right = (side.unsigned for side in link.sides)
    if not (isinstance(left, n.Expectation) and isinstance(right, n.Expectation) and left.binders == right.binders):
        return False
    if right.body.has(n.Probability, n.Derivative):  # It may quote a result, such as the information equality.
        return False
    context = link.left.statement.with_free({x.name: x.domain for x in left.binders})
    found = [forms.values.holds(n.Relation(left.body, x), context) for x in (right.body, n.Neg(right.body))]
    return left.distribution == right.distribution and found == [False, False]


def puts_in_the_joint(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """Probabilities are written out in a ratio, where the joint's normaliser or h is about to cancel."""
    own, asked = (
        {x for x in y.right.written if isinstance(x, n.LogPartition | n.BaseMeasure)} for y in (link, forms.goal)
    )
    return link.left.operations == {"Probability"} and bool(asked) and own > asked


def has_yet_to_split(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The goal's terms partly cancel, as log q does in ELBO + KL, and a step's side is what is left of them."""
    right = forms.goal.right
    terms = [link.page.side(x, right.statement) for x in build.terms_of(right.node)]
    lost = {x for term in terms for x in term.outer_atoms} - right.outer_atoms
    return bool(lost) and any(x.shape in forms.ends and len(build.terms_of(x.node)) == 1 for x in link.sides)


def writes_out_the_terms(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A sum over a few values is followed by its terms, and the goal asks for no more than those."""
    is_a_sum = isinstance(link.left.unsigned, n.Sum) and link.right.shape == forms.goal.right.shape
    return is_a_sum and forms.is_short_sum and has_the_terms(link.right, forms.goal, forms.values)


def splits_by_the_hidden_value(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A mixture's moment has a term for each component, whose own moment is a standard result."""
    mean, terms = link.left.spelled_out, build.terms_of(link.right.node)
    law = mean.distribution if isinstance(mean, n.Expectation) else None
    hidden = [x for x in forms.values.family.modelled if x.name not in mean.bound]
    if not (isinstance(mean, n.Expectation) and isinstance(law, n.Probability) and len(hidden) == 1):
        return False
    slots = [n.Slot(hidden[0].name, value) for value in values_in(hidden[0].domain)]
    parts = [
        n.Expectation(mean.binders, n.Probability((*law.of, x), law.given, law.parameter), mean.body) for x in slots
    ]
    return len(terms) == len(parts) > 1 and all(
        any(forms.values.holds(n.Relation(term, part), link.right.statement) for part in parts) for term in terms
    )


def holds_term_by_term(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """Two sums are compared by a rule for each term, such as log t ≤ t - 1 or p(x, u) = p(u | x) p(x)."""
    left, right = (side.spelled_out for side in link.sides)
    if link.sign == "propto" or not isinstance(left, MEANS) or not isinstance(right, MEANS):
        return False
    context = link.left.statement.with_free({x.name: x.domain for x in left.binders})
    ours, theirs = (n.Mul((x.distribution, x.body)) if isinstance(x, n.Expectation) else x.body for x in (left, right))
    return left.binders == right.binders and bool(forms.values.holds(n.Relation(ours, theirs, link.sign), context))

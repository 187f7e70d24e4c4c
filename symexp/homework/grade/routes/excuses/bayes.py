"""Steps to a posterior, or to a moment of it."""

from collections.abc import Sequence

from symexp.family.family import Variables
from symexp.homework.grade.routes.forms import Forms
from symexp.homework.grade.routes.groundwork import Groundwork
from symexp.homework.grade.routes.links import Link, from_chain_starts
from symexp.homework.grade.routes.posteriors import Posterior
from symexp.homework.grade.routes.written_out import factors_in, values_in
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import is_finite


def puts_in_the_laws(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """Bayes' rule stands with its prior and its likelihood apart, and the model's laws are put in for those."""
    factors = {x for x in link.left.outer_atoms if x.kind == "Probability"} - forms.goal.probabilities
    is_bayes = "Sum" in link.left.operations and len(factors) > 1
    return is_bayes and bool(forms.values.family.usual) and isinstance(forms.goal.left.spelled_out, n.Probability)


def weighs_each_case(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """Bayes' rule is written out in full, with a term below the line that is the joint at each hidden value."""
    posterior, ratio = Posterior(forms.goal, forms.values), link.right.spelled_out
    if posterior.law != forms.goal.left.spelled_out or not isinstance(ratio, n.Div) or posterior.unknown[1:]:
        return False
    terms, cases = build.terms_of(ratio.denominator), values_in(posterior.unknown[0].domain)
    data = {x.name for x in posterior.data}
    is_apart = all(x.free & data and len(factors_in(x)) > 1 for x in terms)  # A prior times a likelihood.
    is_the_goal = forms.is_bare_result(link.right, link)
    return len(terms) == len(cases) and ratio.numerator in terms and is_apart and not is_the_goal


def applies_bayes_rule(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """A posterior is given once the data's part in it is to be seen. If it is normalised, that must be seen too."""
    posterior = Posterior(forms.goal, forms.values)
    if posterior.law != forms.goal.left.spelled_out or not posterior.data:
        return False
    groundwork, has_the_odds = (
        Groundwork(link, before, forms),
        any(len(x.probabilities - forms.goal.probabilities) > 1 for x in before),
    )
    is_begun = link.sign == "propto" or len(before) > 1 or has_the_odds or not forms.is_bare_result(link.right, link)
    if not all(is_finite(x.domain) for x in posterior.unknown):
        return is_begun and _shows_the_data(groundwork, posterior)
    if groundwork.has(n.Probability((*posterior.law.given, *posterior.law.of), (), posterior.law.parameter)):
        return True
    weighed = any(x.sign == "propto" or len(x.probabilities) > 1 for x in _written_out(before, forms.goal))
    return is_begun and (weighed or _gives_a_law_of(posterior.data, before) or posterior.has_the_likelihood_apart(link))


def averages_the_posterior(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """Its moment is read off once it has been found or named. A Gaussian's mean is its mode, or a ratio of moments."""
    posterior = Posterior(forms.goal, forms.values)
    if posterior.law in (None, forms.goal.left.spelled_out) or not posterior.data:
        return False
    if any(isinstance(x, n.Covariance) and x.left != x.right for x in link.right.written):
        return True
    groundwork = Groundwork(link, before, forms)
    is_named = any(posterior.law_named_by(x, link.page.written_scope) for x in link.page.remarks_beside([link]))
    if not (is_named or any(posterior.law in x.left.written for x in before) or groundwork.has_the_kernel(posterior)):
        return False
    slope = n.Derivative(build.log(posterior.joint), n.Name(posterior.unknown[0].name))
    return _shows_the_data(groundwork, posterior) or groundwork.has(slope)


def _shows_the_data(groundwork: Groundwork, posterior: Posterior) -> bool:
    return _gives_a_law_of(posterior.data, groundwork.before) or groundwork.has_the_likelihood(posterior)


def _gives_a_law_of(data: Variables, links: Sequence[Link]) -> bool:
    """The likelihood, the joint or p(x)."""
    laws = (y for x in _written_out(links) for y in x.left.written if isinstance(y, n.Probability))
    return any(slot.variable in {x.name for x in data} for law in laws for slot in law.of)


def _written_out(links: Sequence[Link], goal: Link | None = None) -> list[Link]:
    """They may keep the kinds of sum that the goal's result has."""
    unworked = {"Probability", "Sum"} - (goal.right.operations if goal else set())
    return [x for x in from_chain_starts(links) if x.gap and not x.right.operations & unworked]

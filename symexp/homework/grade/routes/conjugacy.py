"""Goals that ask for a parameter's posterior under the question's prior, or for a moment of it.

The work must show the likelihood, come to the posterior's kernel, and say what law or value that gives.
"""

from collections.abc import Sequence
from itertools import combinations

from symexp.homework.grade.routes.groundwork import MOST_FACTORS, factors_of
from symexp.homework.grade.routes.links import SYMBOLS, Link, Side
from symexp.homework.grade.routes.posteriors import Posterior, with_a_prior
from symexp.homework.grade.routes.route import Route, chains_of, sound_steps
from symexp.homework.grade.routes.values import Values
from symexp.homework.resolve.laws import named_in
from symexp.language import build
from symexp.language import nodes as n


def conjugate_route(goal: Link, links: Sequence[Link], values: Values) -> Route | None:
    """None unless right steps lead all the way."""
    if not (with_a_prior(goal) and all(x.is_right for x in links)):
        return None
    posterior = Posterior(goal, values)
    formulas = [x for x in _formulas(links) if posterior.unknown[0].name in x.node.free and x.is_about_data]
    has_the_likelihood = any(_has_the_likelihood(x, posterior, goal) for x in formulas)
    has_the_kernel = any(_is_like(factors_of(x), posterior.joint, x, posterior, goal) for x in formulas)
    if not (has_the_likelihood and has_the_kernel and _has_the_result(goal, links, posterior)):
        return None
    return Route(chains_of(links), sound_steps(links), reached=True, ended=True)


def _formulas(links: Sequence[Link]) -> list[Side]:
    """The explicit ones, in steps or in words. To name the posterior is not to find it."""
    page = links[0].page
    sides = [x.left for x in links] + [x.right for x in links if not _ends_in_a_law(x, links)]
    loose = (x.sides[0] for x in page.loose_beside(links) if not named_in(x.sides[0][:2]))
    sides += [side for formula in loose for side in page.readings(formula)[:1]]
    return [x for x in sides if not x.operations & {*SYMBOLS, "Objective"}]


def _ends_in_a_law(link: Link, links: Sequence[Link]) -> bool:
    return bool(named_in(link.chain.sides[-1][:2])) and not any(x.goes_on_from(link) for x in links)


def _has_the_likelihood(side: Side, posterior: Posterior, goal: Link) -> bool:
    """Alone, or as some of its factors."""
    factors = [x for x in factors_of(side) if posterior.unknown[0].name in x.free][:MOST_FACTORS]
    parts = (x for size in range(len(factors), 0, -1) for x in combinations(factors, size))
    return any(_is_like(x, posterior.likelihood, side, posterior, goal) for x in parts)


def _is_like(factors: Sequence[n.Node], density: n.Node, side: Side, posterior: Posterior, goal: Link) -> bool:
    context = side.statement.with_free(goal.left.statement.free)
    return posterior.are_alike(goal.page.side(build.multiply(build.ONE, *factors), context), density)


def _has_the_result(goal: Link, links: Sequence[Link], posterior: Posterior) -> bool:
    page, last = links[0].page, links[-1].right
    if isinstance(goal.left.spelled_out, n.Expectation | n.Covariance):
        return not last.operations & SYMBOLS and posterior.values.are_equal(last, goal.right)
    said = filter(None, map(posterior.law_named_by, page.remarks_beside(links)))
    stated = (x.right for x in links if _ends_in_a_law(x, links))
    return any(posterior.are_alike(x, posterior.joint) for x in stated) or any(
        posterior.has_the_law(x, page) for x in said
    )

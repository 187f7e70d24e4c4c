"""Goals that ask for a parameter's posterior under the question's prior, or for a moment of it.

The work must show the likelihood, come to the posterior's kernel, and say what law or value that gives.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeGuard

from symexp.homework.grade.routes.groundwork import MOST_FACTORS, factors_of
from symexp.homework.grade.routes.links import SYMBOLS, Link, Page, Side
from symexp.homework.grade.routes.posteriors import Posterior, with_a_prior
from symexp.homework.grade.routes.route import COPIED, Doubt, Route, chains_of, sound_steps
from symexp.homework.grade.routes.values import Values
from symexp.homework.resolve.laws import named_in
from symexp.homework.scope import cues
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.items import Items, split
from symexp.language import build
from symexp.language import nodes as n

LAW_IN_WORDS = re.compile(r"(?i)(?<!inverse )\b(gamma|beta|normal|gaussian)(?: \w+){0,2} (with (?:\$[^$]*\$|[^.$])*)")


def conjugate_route(goal: Link, links: Sequence[Link], values: Values) -> Route | None:
    """None if a step is not right, or the work stops short."""
    if not (with_a_prior(goal) and all(x.is_right for x in links)):
        return None
    posterior = Posterior(goal, values)
    formulas = [x for x in _formulas(links) if posterior.unknown[0].name in x.node.free and x.is_about_data]
    has_the_likelihood = any(_has_the_likelihood(x, posterior, goal) for x in formulas)
    has_the_kernel = any(_is_like(factors_of(x), posterior.joint, x, posterior, goal) for x in formulas)
    if not _has_the_result(goal, links, posterior):
        return None
    if not (has_the_kernel and (has_the_likelihood or _is_a_moment(goal))):  # A moment does not give the kernel away.
        return Route(chains_of(links), doubts=[Doubt(COPIED, links[-1].step)])
    return Route(chains_of(links), sound_steps(links), reached=True, ended=True)


def _formulas(links: Sequence[Link]) -> list[Side]:
    """The explicit ones, in steps or in words. To name the posterior is not to find it."""
    page = links[0].page
    sides = [x.left for x in links] + [x.right for x in links if not _ends_in_a_law(x, links)]
    loose = (x.sides[0] for x in page.loose_beside(links) if not named_in(x.sides[0][:2]))
    sides += [side for formula in loose for side in page.readings(formula)[:1]]
    sides += [
        page.side(x.body, side.statement)
        for side in sides
        if not side.probabilities
        for x in side.written
        if _is_an_integral(x)
    ]
    return [x for x in sides if not x.operations & {*SYMBOLS, "Objective"}]


def _is_an_integral(node: n.Node) -> TypeGuard[n.Sum]:
    return isinstance(node, n.Sum) and isinstance(node.binders[0].domain, n.Interval)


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


def _is_a_moment(goal: Link) -> bool:
    return isinstance(goal.left.spelled_out, n.Expectation | n.Covariance)


def _has_the_result(goal: Link, links: Sequence[Link], posterior: Posterior) -> bool:
    page, last = links[0].page, links[-1].right
    if _is_a_moment(goal):
        return not last.operations & SYMBOLS and posterior.values.are_equal(last, goal.right)
    said = filter(None, [*map(posterior.law_named_by, page.remarks_beside(links)), *_laws_in_words(page)])
    stated = (x.right for x in links if _ends_in_a_law(x, links))
    return any(posterior.are_alike(x, posterior.joint) for x in stated) or any(
        posterior.has_the_law(x, page) for x in said
    )


def _laws_in_words(page: Page) -> Iterator[Items]:
    """As in "a gamma density with shape $a + S$ and rate $b + n$"."""
    usage = page.problem.usage
    for found in LAW_IN_WORDS.finditer(usage.prose):
        arguments = [split(usage.formulas.get(x, []), "=")[-1] for _, x in cues.arguments_in(found[2])]
        if arguments and all(arguments):
            yield [forms.made("word", v.LAWS[found[1].lower()], arguments[0][0]), forms.bracketed(*arguments)]

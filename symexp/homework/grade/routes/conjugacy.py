"""Goals that ask for a parameter's posterior under the question's prior, or for a moment of it.

The work must show the likelihood, come to the posterior's kernel, and say what law or value that gives.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeGuard

from symexp.family import definitions as define
from symexp.homework.grade.routes.groundwork import MOST_FACTORS, factors_of
from symexp.homework.grade.routes.links import SYMBOLS, Link, Page, Side
from symexp.homework.grade.routes.posteriors import Posterior, with_a_prior
from symexp.homework.grade.routes.route import COPIED, Doubt, Route, chains_of, sound_steps
from symexp.homework.grade.routes.said import with_what_is_said
from symexp.homework.grade.routes.values import Values
from symexp.homework.resolve.laws import named_in
from symexp.homework.scope import cues
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.items import Items, split
from symexp.language import build
from symexp.language import nodes as n

INDUCTION = re.compile(r"(?i)induction|at a time|recursive|sequential|prior for the next")
LAW_IN_WORDS = re.compile(r"(?i)(?<!inverse )\b(gamma|beta|normal|gaussian)(?: \w+){0,2} (with (?:\$[^$]*\$|[^.$])*)")


def conjugate_route(goal: Link, links: Sequence[Link], values: Values) -> Route | None:
    """None if a step is not right, or the work stops short."""
    if not (with_a_prior(goal) and all(x.is_right for x in links)):
        return None
    posterior = Posterior(goal, values)
    formulas = _formulas(links, posterior.unknown[0].name)
    has_the_likelihood = any(_has_among_its_factors(posterior.likelihood, x, posterior) for x in formulas)
    has_the_kernel = any(posterior.is_the_product(posterior.joint, factors_of(x), x) for x in formulas)
    if not _has_the_result(goal, links, posterior):
        return None
    # The kernel alone may have been copied from a goal that is a law, but not from one that is a number.
    is_found = has_the_kernel and (
        has_the_likelihood or _is_a_number(goal) or any(_is_the_evidence(x, posterior) for x in links)
    )
    if not (is_found or updates_by_one(links, posterior)):
        return Route(chains_of(links), doubts=[Doubt(COPIED, links[-1].step)])
    return Route(chains_of(links), sound_steps(links), reached=True, ended=True)


def updates_by_one(links: Sequence[Link], posterior: Posterior) -> list[Link]:
    """The steps that take one datum's likelihood into a kernel, in an answer that goes on by induction."""
    page, family = links[0].page, posterior.values.family
    if not (posterior.unknown and not posterior.law and INDUCTION.search(page.problem.usage.prose)):
        return []
    one = define.probability(family, family.modelled, family.conditioned)

    def has_one_datum(side: Side) -> bool:
        any_one = build.transform(side.node, lambda x: n.Name(x.variable) if isinstance(x, n.Datum) else None)
        return not side.node.has(n.Rows) and _has_among_its_factors(one, page.side(any_one, side.statement), posterior)

    return [x for x in links if x.is_right and x.gap and has_one_datum(x.left)]


def _formulas(links: Sequence[Link], unknown: str) -> list[Side]:
    """The explicit ones, in steps or in words. To name the posterior is not to find it."""
    page = links[0].page
    sides = [x.left for x in links] + [x.right for x in links if not _ends_in_a_law(x, links)]
    loose = (x.sides[0] for x in page.loose_beside(links) if not named_in(x.sides[0][:2]))
    sides += [side for formula in loose for side in page.readings(formula)[:1]]
    integrals = ((x, side) for side in sides if not side.probabilities for x in side.written if _is_an_integral(x))
    sides += [
        page.side(build.substitute(x.body, {x.binders[0].name: n.Name(unknown)}), side.statement)
        for x, side in integrals
    ]
    return [
        x for x in sides if unknown in x.node.free and x.is_about_data and not x.operations & {*SYMBOLS, "Objective"}
    ]


def _is_an_integral(node: n.Node) -> TypeGuard[n.Sum]:
    return isinstance(node, n.Sum) and isinstance(node.binders[0].domain, n.Interval)


def _ends_in_a_law(link: Link, links: Sequence[Link]) -> bool:
    return bool(named_in(link.chain.sides[-1][:2])) and not any(x.goes_on_from(link) for x in links)


def _has_among_its_factors(density: n.Node, side: Side, posterior: Posterior) -> bool:
    factors = [x for x in factors_of(side) if posterior.unknown[0].name in x.free][:MOST_FACTORS]
    parts = (x for size in range(len(factors), 0, -1) for x in combinations(factors, size))
    return any(posterior.is_the_product(density, x, side) for x in parts)


def _is_the_evidence(link: Link, posterior: Posterior) -> bool:
    """Whether it works out an integral over the unknown, such as p(x₁, …, xₙ)."""
    is_worked_out = not link.right.sums and posterior.unknown[0].name not in link.right.node.free
    return is_worked_out and link.right.is_about_data and any(map(_is_an_integral, link.left.written))


def _is_a_number(goal: Link) -> bool:
    """A moment or the mode."""
    return isinstance(goal.left.spelled_out, n.Expectation | n.Covariance) or goal.step.kind == "optimum"


def _has_the_result(goal: Link, links: Sequence[Link], posterior: Posterior) -> bool:
    page = links[0].page
    if _is_a_number(goal):
        ends = (x.right for x in with_what_is_said(goal, links, posterior.values)[-2:])
        return any(not x.operations & SYMBOLS and posterior.values.are_equal(x, goal.right) for x in ends)
    said = filter(
        None,
        [*(posterior.law_named_by(x, page.written_scope) for x in page.remarks_beside(links)), *_laws_in_words(page)],
    )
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

"""Which of the model's own formulas an answer has on the page. They are told by value, in any form, in steps or words.

A result that is only dressed up has none of them, so they are the evidence that a short step rests on something.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations

from symexp.family import definitions as define
from symexp.homework.grade.routes.forms import Forms
from symexp.homework.grade.routes.links import OPERATIONS, SYMBOLS, Link, Side, from_chain_starts
from symexp.homework.grade.routes.pending import kinds_in
from symexp.homework.grade.routes.posteriors import Posterior
from symexp.homework.grade.routes.route import chains_of
from symexp.homework.grade.routes.written_out import factors_in, values_in
from symexp.homework.judge.statements import without_constant
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

MOST_FORMULAS, MOST_FACTORS = 24, 6


class Groundwork:
    def __init__(self, link: Link, before: Sequence[Link], forms: Forms) -> None:
        """That of the steps before the link, of the sentences up to it, and of what is left to do in it."""
        self.page, self.values, self.family, self.link = link.page, forms.values, forms.values.family, link
        self.before, self.goal = before, forms.goal

    @cached_property
    def formulas(self) -> list[Side]:
        """The explicit ones. A part of the goal's result, and algebra on it, do not count."""
        link, page = self.link, self.page
        remarks = (x for x in page.loose_beside([link]) if x.number < link.chain.number)
        parts = self.goal.right.written
        loose = [side for x in remarks for side in page.readings(x.sides[0]) if side.node not in parts]
        of_the_model = chains_of(x for x in self.before if x.operations & OPERATIONS)
        idle = chains_of(x for x in self.before if any(side.node in parts for side in x.sides)) - of_the_model
        written = [side for x in self.before if x.step.chain not in idle for side in x.sides]
        inside = (page.side(x, side.statement) for side in (*written, link.right) for x in _operands(side.node))
        return [*{x.node: x for x in filter(_is_explicit, (*loose, *written, *inside))}.values()][-MOST_FORMULAS:]

    @cached_property
    def _sums(self) -> list[tuple[n.Sum, Side]]:
        """Those that have the density written out in them, and that have been given a value."""
        equations = [x for x in self.before if x.sign == "="]
        valued = chains_of(x for x in equations if not all(side.operations & OPERATIONS for side in x.sides))
        sides = {
            side.node: side for x in equations if x.step.chain in valued for side in x.sides if not side.probabilities
        }.values()
        return [(x, side) for side in sides for x in side.written if isinstance(x, n.Sum) and not x.binders[1:]]

    def has(self, wanted: Node) -> bool:
        """Whether a formula for it is there, with either sign."""
        sides = (self.page.side(x, self.link.left.statement) for x in (wanted, n.Neg(wanted)))
        return any(self.values.are_equal(formula, side) for side in sides for formula in self.formulas)

    def has_log_p(self) -> bool:
        return self.has(build.log(self._density))

    @cached_property
    def _density(self) -> Node:
        return define.probability(self.family, self.family.modelled, self.family.conditioned)

    def has_each_case(self, wanted: Node) -> bool:
        """At y = 0 and at y = 1, say."""
        variable = self.family.modelled[0]
        points = values_in(variable.domain) if variable.name in wanted.free else ()
        named = self.page.problem.usage.formulas.keys() & {
            f"{variable.name}={x.value}" for x in points if isinstance(x, n.Number)
        }
        is_cut_short = len(named) == 1 and "otherwise" not in self.page.problem.usage.prose.lower()
        if not points or is_cut_short or not all(self.has(n.Let((n.Slot(variable.name, x),), wanted)) for x in points):
            return False
        return bool(named) or self.values.varies(wanted, [variable.name], self.link.left.statement) is not False

    def has_summed(self, moment: n.Expectation | n.Covariance) -> bool:
        """Whether one of the sums has its terms, but for a factor."""
        if not isinstance(moment, n.Expectation) or moment.binders[1:]:
            return False
        wanted = n.Mul((moment.distribution, moment.body))
        # The goal's own sum, given a value and no more, is only the goal.
        is_worked = len(self._sums) > 1 or moment != self.goal.left.spelled_out
        return is_worked and any(self._has_the_terms(x, side, wanted) for x, side in self._sums)

    def has_summed_the_density(self) -> bool:
        """Whether a step gives its sum a formula, which is more than 1 or Z."""
        valued = (
            x
            for x in from_chain_starts(self.before)
            if any("LogPartition" not in kinds_in(y) | {y.kind} for y in x.right.outer_atoms)
        )
        sums = ((y, x.left) for x in valued if not x.right.sums for y in x.left.written if isinstance(y, n.Sum))
        return any(self._has_the_terms(x, side, self._density) for x, side in sums)

    def has_a_recurrence(self) -> bool:
        """Whether a step takes the sum of every moment to another sum, as integration by parts does."""
        sides = (x.left for x in self.before if x.gap and all(y.sums and not y.probabilities for y in x.sides))
        return self.has_summed_every_moment([(x, y) for y in sides for x in y.written if isinstance(x, n.Sum)])

    def has_summed_every_moment(self, sums: Sequence[tuple[n.Sum, Side]] | None = None) -> bool:
        """Whether one of the sums is that of E[xᵏ], E[exp(tx)] or E[sˣ], for a letter that is not the model's."""
        density, variable = self._density, self.family.modelled[0].name
        for total, side in self._sums if sums is None else sums:
            for letter in map(n.Name, sorted(total.free - self.page.scope.model_names)[:2]):
                x = n.Name(variable)
                weights = (
                    n.Pow(x, letter),
                    n.Pow(x, n.Add((letter, build.ONE))),
                    build.exp(n.Mul((letter, x))),
                    n.Pow(letter, x),
                )
                if any(self._has_the_terms(total, side, n.Mul((density, weight))) for weight in weights):
                    return True
        return False

    def _has_the_terms(self, total: n.Sum, side: Side, wanted: Node) -> bool:
        name = self.family.modelled[0].name
        terms = build.substitute(total.body, {total.binders[0].name: n.Name(name)})
        return (
            not self.family.modelled[1:] and self.values.varies(n.Div(wanted, terms), [name], side.statement) is False
        )

    def scores(self) -> Iterator[Side]:
        """The formulas for the slope of log p, in any parameter."""
        family, context = self.family, self.link.left.statement
        density = build.log(self._density)
        slopes = [
            self.page.side(n.Derivative(density, n.Name(x.name)), context) for x in family.usual or family.parameters
        ]
        return (x for x in self.formulas if any(self.values.are_equal(x, slope) for slope in slopes))

    def has_the_likelihood(self, posterior: Posterior) -> bool:
        """As one formula, or one for each value of the datum."""
        cases = posterior.cases
        return self._has_it_at((), posterior) or (bool(cases) and all(self._has_it_at(x, posterior) for x in cases))

    def has_the_kernel(self, posterior: Posterior) -> bool:
        formulas = (x for x in self.formulas if posterior.unknown[0].name in x.node.free)
        return any(posterior.is_the_product(posterior.joint, factors_of(x), x) for x in formulas)

    def _has_it_at(self, case: tuple[n.Slot, ...], posterior: Posterior) -> bool:
        """Alone, or as some of the factors of the joint, or of the terms of its logarithm."""

        def is_like(factors: Sequence[Node], density: Node, side: Side) -> bool:
            return posterior.is_the_product(n.Let(case, density) if case else density, factors, side)

        for side in (x for x in (*self.formulas, self.link.right) if not x.operations & SYMBOLS):
            factors = [x for x in factors_of(side) if posterior.unknown[0].name in x.free][:MOST_FACTORS]
            parts = (x for size in range(1, len(factors)) for x in combinations(factors, size))
            options = parts if is_like(factors, posterior.joint, side) else [factors]
            if any(is_like(x, posterior.likelihood, side) for x in options):
                return True
        return False


def _is_explicit(side: Side) -> bool:
    return bool(side.node.free) and not side.operations & {*SYMBOLS, "Derivative", "Objective"}


def _operands(node: Node) -> Iterator[Node]:
    """What its means and derivatives are of. A mean may have been taken inside already, as in log λ - λ E[x]."""
    yield from (x.body for x in node.walk() if isinstance(x, n.Expectation | n.Derivative))
    if node.has(n.Expectation):
        yield build.transform(node, lambda x: x.body if isinstance(x, n.Expectation) else None)


def factors_of(side: Side) -> list[Node]:
    """A sum is taken for a logarithm."""
    node = without_constant(side.spelled_out)
    return [x for factor in factors_in(build.exp(node) if isinstance(node, n.Add) else node) for x in _split(factor)]


def _split(factor: Node) -> list[Node]:
    match factor:
        case n.Call("exp", (exponent,)) | n.Pow(n.Constant("e"), exponent):
            return [build.exp(term) for term in build.terms_of(exponent)]
        case n.Div(numerator, denominator):
            return [*(x for part in factors_in(numerator) for x in _split(part)), n.Div(build.ONE, denominator)]
    return [factor]

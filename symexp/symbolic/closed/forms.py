"""A model's closed forms and its parameter space. None is believed until numbers have confirmed it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from symexp.errors import Meaningless, OutOfReach, SymexpError
from symexp.family import definitions as define
from symexp.family.family import Parameter, Variables
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.from_sympy import from_sympy
from symexp.language.latex import condition_latex
from symexp.language.nodes import Node
from symexp.language.sympy_nodes import Indicator, Table
from symexp.numeric.algebra import Algebra, Scope
from symexp.numeric.bench import Bench
from symexp.numeric.compare import Outcome
from symexp.numeric.matrices import least_eigenvalue
from symexp.numeric.tensor import depth_of
from symexp.render.unicode_math import unicode_math
from symexp.symbolic.closed.context import Context, Expr
from symexp.symbolic.closed.eliminate import Elimination, eliminate, log_weight, without_positive_factors
from symexp.symbolic.closed.mass import Need, is_nothing
from symexp.symbolic.closed.sums import free_letter, in_range, partial, with_inverses_merged
from symexp.symbolic.closed.textbook import simplest, textbook, tidied


class Constraint(NamedTuple):
    """One inequality of the parameter space, which holds at every value of the binders."""

    inequality: n.Compare
    binders: tuple[n.Binder, ...] = ()

    @property
    def indicator(self) -> Node:
        return n.Product(self.binders, self.inequality) if self.binders else self.inequality

    def margins(self, algebra: Algebra, scope: Scope) -> Any:
        """How far inside it is at its tightest, for each member of a batch: 0 on the edge, and negative outside."""
        inner = algebra.spread(self.binders, build.ONE, scope)[0]
        gap = algebra.value(build.subtract(*self.inequality.args), inner)
        gaps = least_eigenvalue(gap).data if "<" not in self.inequality.operator else -gap.data
        return np.fmin.reduce(gaps, tuple(range(np.ndim(gaps) - depth_of(scope))))


class ClosedForm(NamedTuple):
    expr: Expr
    node: Node
    left: Variables  # What is still under a sum or an integral.
    space: tuple[Constraint, ...] | None  # Where it is finite, apart perhaps from the edge. None if unknown.
    valid: Node | None = None  # A narrower condition, if the formula is real only there.
    necessary: tuple[Constraint, ...] = ()  # If the space is unknown: where one of these fails, it is infinite.

    @property
    def may_be_indeterminate(self) -> bool:
        """Whether a logarithm holds a quotient whose denominator can vanish, as in log((e^θ - 1)/θ)."""
        bounded = {name for constraint in self.space or () for name in constraint.inequality.free}
        powers = (power for log in self.expr.atoms(sp.log) for power in log.atoms(sp.Pow) if power.exp.is_negative)
        denominators = (power.base for power in powers if not power.base.is_nonzero)
        if any(not bessel.order.is_number and bessel.argument.has(sp.Sum) for bessel in self.expr.atoms(sp.besseli)):
            return True  # On a sphere, with no pull.
        return any(bounded.isdisjoint(map(str, below.free_symbols)) for below in denominators)


SecondOpinion = Callable[["ClosedForms", Variables, ClosedForm], bool]


class ClosedForms:
    def __init__(self, bench: Bench, second_opinion: SecondOpinion | None = None) -> None:
        self.bench, self.family, self.second_opinion = bench, bench.declared.family, second_opinion
        self.withheld: set[Variables] = set()  # What was held, wherever a formula was found and not confirmed.
        self._found: dict[Variables, ClosedForm] = {}

    @cached_property
    def context(self) -> Context:
        return Context(self.family)

    @cached_property
    def log_weight(self) -> Expr:
        if is_nothing(weight := log_weight(self.context)):
            raise SymexpError("The model cannot be normalised: the base measure is 0 everywhere.")
        return weight

    def log_partition(self, held: Variables) -> ClosedForm:
        """Raises SymexpError if it is infinite for every parameter."""
        if held not in self._found:
            summed = define.others(self.family, define.slots(held))
            self._found[held] = self._believed(held, summed) or self._written(
                eliminate(self.log_weight, summed, self.context, honestly=True)
            )
        return self._found[held]

    def _believed(self, held: Variables, summed: Variables) -> ClosedForm | None:
        try:
            form = self._written(eliminate(self.log_weight, summed, self.context))
        except OutOfReach:  # The algebra has left the real numbers, or grown too large.
            return None
        if form.left == summed or self._is_confirmed(held, form):
            return form
        self.withheld.add(held)
        return None

    def _is_confirmed(self, held: Variables, form: ClosedForm) -> bool:
        """Brute force finds it equal to the sum, and defined wherever that is. If it cannot tell, another is asked."""
        relation = n.Relation(define.log_partition(self.family, held), form.node)
        try:
            outcome = self.bench.compare(relation, condition=form.valid)
        except Meaningless:
            return False
        except OutOfReach:
            outcome = Outcome(None)
        if outcome.holds is None:
            return self.second_opinion is not None and self.second_opinion(self, held, form)
        if not outcome.holds:
            return False
        summed, closed = (side.data for side in outcome.sides)
        # A formula that is -∞ has only underflowed, as log erfc does.
        return form.valid is not None or not np.any(np.isfinite(summed) & ~(closed < np.inf))

    def write(self, expr: Expr, indices: Iterable[n.Binder] = ()) -> Node:
        return textbook(expr, self.context, [index.name for index in indices])

    def indices(self, parameter: Parameter, mark: str = "") -> dict[str, Expr]:
        return {index.name: sp.Symbol(index.name + mark, integer=True) for index in parameter.indices}

    def slope(self, expr: Expr, parameter: Parameter, mark: str = "") -> Expr | None:
        """The derivative with respect to a typical entry of a parameter, if it has a closed form."""
        indices = self.indices(parameter, mark)
        spans = {indices[i.name]: [self.context.convert(end) for end in i.domain.args] for i in parameter.indices}

        def within(value: Expr, low: Expr, high: Expr) -> Expr:
            first, *_, last = spans.get(value, (-sp.oo, sp.oo)) * 2
            return in_range(value, low, high, first, last)

        result = partial(expr, self.context.convert(parameter.entry, indices), within)
        if result.has(sp.Derivative, sp.Subs, sp.meijerg, sp.DiracDelta):
            return None
        # Drop each indicator that is 1 at every entry that the parameter has.
        entries = self.bench.declared.layout.blocks[parameter.name].indices()
        points = [
            {indices[name]: sp.S(int(values[place])) for name, values in entries.items()} | self.context.values
            for place in _some(entries)
        ]
        always = [
            part for part in result.atoms(Indicator) if points and all(part.xreplace(point) == 1 for point in points)
        ]
        return simplest(with_inverses_merged(result.xreplace(dict.fromkeys(always, sp.S.One)), self.context.symmetric))

    def _written(self, found: Elimination) -> ClosedForm:
        needs = [
            replace(need, positive=without_positive_factors(need.positive, self.context)) for need in found.needs or ()
        ]
        needs = [need for need in dict.fromkeys(needs) if not self.context.number(need.positive) > 0]
        firm = [need for need in needs if not need.only_for_formula]
        if reason := next(self._why_empty(found.log, firm), ""):
            raise SymexpError(f"The model cannot be normalised for any range of its parameters: {reason}.")
        space = tuple(dict.fromkeys(self._constraint(x) for x in firm if not any(y.implies(x) for y in firm)))
        valid = None
        for need in (need for need in needs if need.only_for_formula):
            valid = build.both(valid, self._constraint(need).indicator)
        positive = [need.positive for need in needs if not isinstance(need.positive, Table)]
        plain = {sp.Abs(part): part for part in positive} if found.log.has(sp.Abs) else {}
        expr = tidied(found.log.xreplace(plain))
        necessary = tuple(map(self._constraint, dict.fromkeys(found.necessary)))
        return ClosedForm(expr, self.write(expr), found.left, None if found.needs is None else space, valid, necessary)

    def _constraint(self, need: Need) -> Constraint:
        positive, binders = need.positive, list(need.variables)
        for index, low, high in (limit for limit in need.limits if need.positive.has(limit[0])):
            letter = free_letter(index.name, frozenset([*self.context.symbols, *(binder.name for binder in binders)]))
            positive = positive.xreplace({index: sp.Symbol(letter, integer=True)})
            binders.append(n.Binder(letter, n.Range(from_sympy(low), from_sympy(high))))
        if isinstance(positive, Table):
            return Constraint(n.Compare("succ", self.write(positive, binders), build.ZERO), tuple(binders))
        bound, moving = positive.as_independent(
            *(self.context.symbols[p.name] for p in self.family.parameters), as_Add=True
        )
        sign = -1 if all(term.could_extract_minus_sign() for term in sp.Add.make_args(moving)) else 1
        scale = (sign * moving).as_content_primitive()[0]
        sides = (self.write(side / scale, binders) for side in (sign * moving, -sign * bound))
        return Constraint(n.Compare((">" if sign > 0 else "<") + "=" * need.or_zero, *sides), tuple(binders))

    def _why_empty(self, log: Expr, needs: list[Need]) -> Iterator[str]:
        """Reasons why no parameter makes the sum converge."""

        def said(need: Need) -> str:
            return unicode_math(condition_latex(self._constraint(need).inequality, self.family.notation))

        if any(self.context.number(need.positive) <= 0 for need in needs):
            yield "the weight h(x) exp(θᵀT(x)) never falls fast enough at an end of the domain"
        if log is -sp.oo:
            yield "the base measure is 0 everywhere"
        for need, other in combinations([need for need in needs if not isinstance(need.positive, Table)], 2):
            room = need.positive + other.positive
            if self.context.number(room) <= 0 and not (need.or_zero and other.or_zero):
                edge = ". At best it is finite on the edge between them, which leaves no room for a family"
                clash = f"one end of the domain needs {said(need)}, and the other needs {said(other)}"
                yield clash + edge if room == 0 else clash


def _some(entries: dict[str, Expr]) -> list[int]:
    count = len(next(iter(entries.values()), ()))
    return list(range(count)) if count <= 60 else [*range(30), *range(count - 30, count)]

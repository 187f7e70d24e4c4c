"""A term of a log density in which variables and parameters are tangled, taken apart into cases.

Any function of a variable with finitely many values, or of a comparison, is a sum over indicators.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import sympy as sp

from symexp.family.family import Variables
from symexp.language import nodes as n
from symexp.language.domains import element_of, is_finite
from symexp.language.nodes import Node
from symexp.language.sympy_nodes import Indicator
from symexp.symbolic.closed.context import Context, Expr
from symexp.symbolic.closed.mass import is_nothing
from symexp.symbolic.closed.pieces import cuts, integer_runs, settled
from symexp.symbolic.closed.splitting import Term, log_of
from symexp.symbolic.closed.sums import by_indicators, entries_of, in_range, subscripts_in

SWITCHES = (Indicator, sp.KroneckerDelta)
Case = tuple[Expr, Expr]  # An indicator, and the term where that holds.
Entries = list[tuple[Expr, Node]]  # Single numbers among the variables, each with its domain.


def by_cases(term: Term, variables: Variables, usual: Sequence[Expr], context: Context) -> Expr | None:
    """With one entry or comparison fewer among its tangled factors. None if it has no cases."""
    rest, tangled = term.feature.as_independent(*usual, as_Add=False)
    # What an inner sum runs over is really many entries, or many comparisons.
    free = [x for x in tangled.atoms(*SWITCHES) if x.free_symbols <= tangled.free_symbols and not x.has(*usual)]
    switches = sorted(free, key=sp.default_sort_key)
    entries = [
        (x, element_of(variable.domain))
        for variable in variables
        for x in entries_of(context.symbols[variable.name], tangled)
        if x.free_symbols <= tangled.free_symbols
    ]
    switches = [switch for switch in switches if switch.has(*(x for x, _ in entries))]
    ways = chain(
        _by_subscript(tangled, entries, context),
        (_joined(_listed(tangled, x, domain, context), x) for x, domain in entries if isinstance(domain, n.Finite)),
        _by_range(tangled, entries, switches, context),
        (_by_switch(tangled, switch, entries) for switch in switches),
    )
    if (result := next(ways, None)) is None:
        return None
    result = term.coefficient * rest * result.replace(sp.log, lambda argument: log_of(argument, context))
    return sp.Sum(result, *term.limits) if term.limits else result


def _joined(cases: Sequence[Case], x: Expr) -> Expr:
    """The first case, plus what changes in each other. One indicator fewer keeps the statistics independent."""
    impossible = sp.Add(*(sp.log(1 - indicator) for indicator, value in cases if is_nothing(value)))
    (_, first), *others = [case for case in cases if not is_nothing(case[1])] or [(None, sp.S.Zero)]
    return impossible + first + sp.Add(*(_where(indicator, value - first, x) for indicator, value in others))


def _where(indicator: Expr, value: Expr, x: Expr) -> Expr:
    """The product of the two. An indicator of one point puts that in for x."""
    is_point = isinstance(indicator, sp.KroneckerDelta) and x in indicator.args
    return indicator * (value.xreplace({x: sum(indicator.args) - x}) if is_point else value)


def _by_subscript(tangled: Expr, entries: Entries, context: Context) -> Iterator[Expr]:
    """A lookup such as mu[z] is a sum over the values of z."""
    subscripts = subscripts_in(tangled)
    for x, domain in entries:
        if isinstance(domain, n.Range) and is_finite(domain) and subscripts.has(x):
            yield by_indicators(tangled, x, domain, context)


def _by_range(tangled: Expr, entries: Entries, switches: Sequence[Expr], context: Context) -> Iterator[Expr]:
    """Several comparisons of one number cannot be switched one at a time, so its domain is cut where they turn."""
    for x, domain in entries:
        own = [switch for switch in switches if switch.has(x)]
        if len(own) < 2 or not isinstance(domain, n.Range | n.Interval):
            continue
        low, high = map(context.convert, domain.args)
        spans = (
            integer_runs(tangled, x, low, high, context)
            if isinstance(domain, n.Range)
            else pairwise([low, *(cuts(tangled, x, low, high, context) or ()), high])
        )
        cases = [
            (sp.KroneckerDelta(x, first), tangled.xreplace({x: first}))
            if first == last
            else (in_range(x, first, last, low, high), settled(tangled, x, first, last, context))
            for first, last in sorted(spans, key=lambda span: span[0] == span[1])
        ]
        if len(cases) > 1 and not any(value.has(*own) for _, value in cases):
            yield _joined(cases, x)


def _by_switch(tangled: Expr, switch: Expr, entries: Entries) -> Expr:
    """Its opposite, as x >= c is that of x < c, is switched along with it."""
    opposite = Indicator(~switch.args[0] if isinstance(switch, Indicator) else sp.Ne(*switch.args))
    off, on = (tangled.xreplace({switch: sp.S(value), opposite: sp.S(1 - value)}) for value in (0, 1))
    return _joined([(1 - switch, off), (switch, on)], next(x for x, _ in entries if switch.has(x)))


def _listed(tangled: Expr, x: Expr, domain: n.Finite, context: Context) -> list[Case]:
    """Between two numbers, the variable itself is the indicator."""
    values = [context.convert(value) for value in domain.values]
    is_linear = len(values) == 2 and not domain.has(n.Label)
    return [
        (
            (x - other) / (value - other) if is_linear else sp.KroneckerDelta(x, value),
            tangled.xreplace({x: value}),
        )
        for value, other in zip(values, values[::-1], strict=True)
    ]

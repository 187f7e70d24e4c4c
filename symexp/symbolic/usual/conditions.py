"""The equation that each usual parameter meets at the optimum, and its solution where there is one."""

from collections.abc import Iterator
from functools import cache, partial

import sympy as sp

from symexp.family import definitions as define
from symexp.family.family import Family, Wall
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import sizes_of, unit_of
from symexp.language.from_sympy import from_sympy
from symexp.language.functions import sigmoid
from symexp.language.to_sympy import to_sympy
from symexp.symbolic.closed.context import Context, Expr
from symexp.symbolic.closed.eliminate import picked_out
from symexp.symbolic.closed.moments import Moments, is_readable
from symexp.symbolic.closed.solving import roots, solve
from symexp.symbolic.closed.sums import canonical, in_own_letters, opaquely
from symexp.symbolic.closed.textbook import simplest, textbook
from symexp.symbolic.derivation import Claim
from symexp.symbolic.figure import Figure
from symexp.symbolic.mnemonic import mnemonic
from symexp.symbolic.parts import Part, aside
from symexp.symbolic.usual.slopes import Typical, log_density, over_one_denominator

LONGEST = 120  # Nodes in one parameter's condition.


def curved_conditions(figure: Figure) -> Iterator[Part]:
    """The general condition along each parameter. With the normaliser put in, the model's side of it is 0."""
    family, context = figure.family, figure.moments.forms.context
    assert family.density is not None
    whole = define.usual_whole(family)
    if whole and whole != n.Name(family.usual[0].name):
        parts = [part for binder in family.usual for part in (", ", n.Name(binder.name))][1:]
        yield aside(whole, " stands for ", *parts, ", and a derivative in it keeps to their domains.")
    left_out: list[str | n.Node] = []
    logarithm_of = cache(partial(log_density, context=context))  # Several parameters may share their factors.
    for binder in family.usual:
        typical, factors = Typical.of(binder, context), build.factors_of(family.density.formula)
        axes = typical.axes
        logarithm = logarithm_of(build.multiply(*(x for x in factors if binder.name in x.free)))
        node = textbook(_score(logarithm, typical, context), context, [axis.name for axis in axes])
        relation = mnemonic(family, node).after
        relation = n.Relation(relation.lhs, build.ZERO) if family.density.normalised else relation
        if is_readable(node, LONGEST) and not figure.bench.refutes(relation, axes, at_optimum=True):
            yield Claim(relation, True, axes)
        else:
            left_out += [", ", n.Name(binder.name)]
    if left_out:
        yield aside("It is too long to write out for ", *left_out[1:], ".")


def _score(logarithm: Expr, typical: Typical, context: Context) -> Expr:
    """The derivative in a typical entry, less what points out of the parameter's domain."""
    slope, unit = typical.slope(logarithm), unit_of(typical.binder.domain)
    if isinstance(unit, n.PosDef):
        slope += typical.mirrored(slope)
    elif isinstance(unit, n.Simplex | n.Sphere):
        weighted = opaquely(sp.expand_mul, typical.entry * slope)
        outwards = picked_out(typical.summed(weighted), context)
        slope = (weighted if isinstance(unit, n.Simplex) else slope) - typical.entry * outwards
    return in_own_letters(over_one_denominator(canonical(slope, context.symmetric)), context)


def estimates(figure: Figure) -> list[Claim]:
    """Scalar parameters from the data's moments, where nothing is hidden. Each is confirmed at the optimum."""
    family, moments = figure.family, figure.moments
    if family.conditioned or any(p.indices for p in family.parameters) or any(sizes_of(b.domain) for b in family.usual):
        return []
    claims: dict[str, Claim] = {}
    for name, expr in _from_score(moments) if family.is_curved else _from_moments(moments):
        walls = _stops(expr, family, moments)
        formula = moments.with_means(from_sympy(expr), lambda body: mnemonic(family, body).after.lhs)
        for wall in walls:
            formula = build.call("min" if wall.is_upper else "max", formula, wall.end)
        relation = n.Relation(n.Name(name), formula)
        if name not in claims and figure.bench.confirms(relation, at_optimum=True):
            claims[name] = Claim(relation, True, on_edge=bool(walls))
    return list(claims.values()) if len(claims) == len(family.usual) or not family.is_curved else []


def _from_moments(moments: Moments) -> Iterator[tuple[str, Expr]]:
    family = moments.family
    assert family.density is not None
    if len(moments.inverse) < len(family.parameters):
        return
    means = {str(symbol): symbol for symbol in map(moments.mean_symbol, family.parameters)}  # They know their signs.
    natural = {parameter.name: to_sympy(node, means) for parameter, node in moments.inverse.items()}
    for name, formula in family.density.usual.items():
        expr = to_sympy(formula, natural).replace(sigmoid, lambda x: sigmoid(x).spelled_out())
        expr = sp.powdenest(expr, force=True) if expr.is_Pow and not expr.exp.is_number else expr
        has_root = any(power.exp.q == 2 for power in expr.atoms(sp.Pow) if power.exp.is_Rational)
        yield name, sp.sqrt(simplest(expr**2)) if has_root else simplest(expr)  # A quotient of roots is one root.


def _from_score(moments: Moments) -> Iterator[tuple[str, Expr]]:
    """Candidates, since an equation may have two roots."""
    family, context = moments.family, moments.forms.context
    assert family.density is not None
    if not family.density.normalised or family.density.standard is None:
        return
    natural = {p: context.convert(family.density.natural[p.name]) for p in family.parameters}
    logarithm = log_density(family.density.standard, context)
    unknowns = [context.symbols[binder.name] for binder in family.usual]
    variables = [context.symbols[variable.name] for variable in family.variables]
    normaliser = sp.expand_mul(logarithm - sum(x * context.convert(p.statistic) for p, x in natural.items()))
    normaliser = sp.Add(*(term for term in sp.Add.make_args(normaliser) if not term.has(*variables)))
    objective = normaliser + sum(x * moments.mean_symbol(p) for p, x in natural.items())
    slopes = [objective.diff(unknown) for unknown in unknowns]
    found = solve([(slope, sp.S.Zero) for slope in slopes], unknowns)
    yield from ((str(x), value) for x, value in found.items() if not value.has(*unknowns))
    if len(unknowns) == 1:
        yield from ((str(unknowns[0]), root) for root in roots(slopes[0], unknowns[0]))


def _stops(estimate: Expr, family: Family, moments: Moments) -> list[Wall]:
    """A lone parameter stops at the end of its range, if its estimate rises or falls steadily with the one mean."""
    assert family.density is not None
    walls = [wall for wall in family.density.walls if build.INFINITY not in wall.end.walk()]
    if not walls or family.is_curved or len(family.usual) > 1 or len(family.parameters) > 1:
        return []
    constants = moments.forms.context.symbols
    signed = estimate.xreplace({x: constants[x.name] for x in estimate.free_symbols if x.name in constants})
    return walls if signed.diff(moments.mean_symbol(family.parameters[0])).is_nonzero and signed.is_real else []

"""From a sum or an integral over one number to a standard one, with its name. The value comes from closed/."""

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp
from sympy import oo

from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.symbolic.closed.context import Context, Expr
from symexp.symbolic.closed.splitting import features, log_of
from symexp.symbolic.closed.sums import subscripts_in

Terms = dict[Expr, Expr]  # The coefficient of each function of the variable, in the logarithm of the integrand.

# What a special function in the answer says of the sum or integral that led to it.
DEFINED_BY_IT = {
    sp.besseli: "the modified Bessel function I",
    sp.besselk: "the modified Bessel function K",
    sp.erf: "the error function",
    sp.erfc: "the error function",
    sp.uppergamma: "the incomplete gamma function",
    sp.zeta: "the zeta function",
    sp.polylog: "the polylogarithm",
    sp.lerchphi: "Lerch's function",
    sp.hyper: "a hypergeometric function",
}
JOINT = {
    n.Simplex: "Dirichlet's integral.",
    n.Counts: "The multinomial theorem.",
    n.Sphere: "An integral over the sphere, which the modified Bessel function I gives.",
    n.PosDef: "The multivariate gamma integral.",
    n.Interval: "Complete the square, for the Gaussian integral in several dimensions.",
}


class Integral(NamedTuple):
    """Its logarithm is `outside` plus that of the integral of exp(exponent)."""

    outside: Expr
    exponent: Expr
    x: Expr
    low: Expr
    high: Expr
    reason: str = ""
    meaning: Expr = None  # Of x, in the variable that it has replaced.


def rewritings(integral: Integral, context: Context) -> Iterator[Integral]:
    """Each line on the way to a standard integral. There is none if it is one already, or if no way is known."""
    x, ends = integral.x, (integral.low, integral.high)
    terms = _moving(integral.exponent, x, context)
    powers = [feature for feature in terms if feature != sp.log(x)]
    new, rate = context.variable(sp.S.Zero, oo), sp.Dummy(positive=True)
    if ends == (-oo, oo) and x**2 in terms and terms.keys() <= {x, x**2}:
        yield from _gaussian(integral, terms.get(x, sp.S.Zero), -terms[x**2], context)
    elif ends == (-oo, oo) and len(terms) == 1 and isinstance(size := powers[0], sp.Abs):
        reason = "The two halves are equal. Substitute"
        yield (half := Integral(integral.outside + sp.log(2), terms[size] * new, new, sp.S.Zero, oo, reason, size))
        yield from rewritings(half, context)
    elif ends == (0, oo) and powers == [sp.log(x) ** 2]:
        new = context.variable(-oo, oo)
        yield (line := _substituted(integral, terms, sp.exp(new), new, context)._replace(low=-oo, meaning=sp.log(x)))
        yield from rewritings(line, context)
    elif ends == (0, oo) and len(powers) == 1 and powers[0].as_base_exp()[0] == x:
        (feature,), scale = powers, -terms[powers[0]]
        if scale * feature != x:
            old = (new / rate) ** (1 / feature.as_base_exp()[1])
            line = _substituted(integral, terms | {feature: -rate}, old, new, context)
            yield line._replace(outside=line.outside.xreplace({rate: scale}), meaning=scale * feature)


def _gaussian(integral: Integral, linear: Expr, rate: Expr, context: Context) -> Iterator[Integral]:
    gap, outside = integral.x - linear / (2 * rate), integral.outside + linear**2 / (4 * rate)
    if linear != 0:
        yield integral._replace(outside=outside, exponent=-rate * gap**2, reason="Complete the square.", meaning=None)
    if (meaning := sp.sqrt(rate) * gap) != integral.x:
        new = context.variable(-oo, oo)
        yield Integral(outside - sp.log(rate) / 2, -(new**2), new, -oo, oo, "Substitute", meaning)


def _substituted(integral: Integral, terms: Terms, old: Expr, new: Expr, context: Context) -> Integral:
    slope = sp.powsimp(sp.expand_power_base(old.diff(new)))
    exponent = sp.Add(*(scale * feature.xreplace({integral.x: old}) for feature, scale in terms.items()))
    found = features(sp.expand_log(exponent) + log_of(context.sign(slope) * slope or abs(slope), context), new, context)
    outside = integral.outside + found.pop(sp.S.One, 0)
    inside = sp.Add(*(sp.factor_terms(scale) * feature for feature, scale in found.items()))
    return integral._replace(outside=outside, exponent=inside, x=new, reason="Substitute")


def integral_name(integral: Integral, answer: Expr, context: Context) -> str:
    x, ends = integral.x, (integral.low, integral.high)
    terms = _moving(integral.exponent, x, context).keys()
    if terms <= {x}:
        return "The integral of an exponential."
    if terms == {sp.log(x)}:
        return "The integral of a power."
    if terms == {x**2} and ends == (-oo, oo):
        return "The Gaussian integral."
    if terms == {sp.log(x), x} and ends == (0, oo):
        return "Euler's integral for the gamma function."
    if terms <= {sp.log(x), sp.log(1 - x)} and ends == (0, 1):
        return "Euler's integral for the beta function."
    return _by_function(answer, "integral")


def series_name(exponent: Expr, x: Expr, domain: Node, answer: Expr, context: Context) -> str:
    if isinstance(domain, n.Finite):
        return "Write out the terms."
    if subscripts_in(exponent).has(x) or any(delta.has(x) for delta in exponent.atoms(sp.KroneckerDelta)):
        return "Each value picks out its own term."
    terms, low = _moving(exponent, x, context), context.convert(domain.args[0])
    terms.pop(x, None)
    if not terms:
        return "The geometric series."
    if terms == {sp.log(x): -1}:
        return "The series for the logarithm."
    factorials = {feature.args[0]: power for feature, power in terms.items() if isinstance(feature, sp.loggamma)}
    if len(factorials) == len(terms) and factorials.pop(x + 1, None) == -1:
        names = {(): "The exponential series", ((-1, -1),): "The binomial theorem", ((1, 1),): "The binomial series"}
        if name := names.get(tuple((argument.diff(x), power) for argument, power in factorials.items())):
            return name + ("." if low == 0 else ", less the terms below the range.")
    return _by_function(answer, "series")


def _by_function(answer: Expr, kind: str) -> str:
    name = next((name for function, name in DEFINED_BY_IT.items() if answer.has(function)), None)
    return f"This {kind} is given by {name}." if name else f"This {kind} has a closed form."


def _moving(exponent: Expr, x: Expr, context: Context) -> Terms:
    return {feature: scale for feature, scale in features(exponent, x, context).items() if feature != 1}

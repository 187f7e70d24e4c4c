"""The table of integrals. It holds integrals, not distributions, so a model that is new to it still works.

A kernel gives the integral from `low` to `high` of exp(a·f(u) + b·g(u) + ...), for the features listed above
it. Features that are absent have the coefficient 0. The first kernel that fits is used.
"""

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp
from sympy import exp, log, oo, pi, sqrt

from symexp.language.sympy_nodes import loggamma
from symexp.symbolic.closed.context import Context, Expr
from symexp.symbolic.closed.mass import Mass, Need, converging
from symexp.symbolic.closed.splitting import log_of

u = sp.Dummy("u")
around = sp.Function("around")  # c·around(g) stands for log I₀(√(cg)), which an integral round a circle gives.


class Span(NamedTuple):
    low: Expr
    high: Expr
    context: Context

    @property
    def ends(self) -> tuple[Expr, Expr]:
        return self.low, self.high

    @property
    def bounded(self) -> bool:
        return self.low is not -oo and self.high is not oo

    def log(self, positive: Expr) -> Expr:
        return log_of(positive, self.context)


Kernel = Callable[..., Mass | None]
KERNELS: list[tuple[tuple[Expr, ...], Kernel]] = []


def kernel(*features: Expr) -> Callable[[Kernel], Kernel]:
    def register(function: Kernel) -> Kernel:
        KERNELS.append((features, function))
        return function

    return register


@kernel(u)
def exponential(span: Span, a: Expr) -> Mass | None:
    low, high = span.ends
    if span.bounded:
        return Mass(span.log(high - low) if a == 0 else log((exp(a * high) - exp(a * low)) / a, evaluate=a.is_number))
    if low is -oo:
        return converging(a * high - span.log(a), a) if high is not oo else converging(oo, a, -a)
    return converging(a * low - span.log(-a), -a)


@kernel(log(u))
def power(span: Span, a: Expr) -> Mass | None:
    low, high = span.ends
    if low == 0:
        return (
            converging((a + 1) * span.log(high) - span.log(a + 1), a + 1)
            if span.bounded
            else converging(oo, a + 1, -a - 1)
        )
    if high is oo:
        return converging((a + 1) * span.log(low) - span.log(-a - 1), -a - 1)
    return None if a == -1 else Mass(log((high ** (a + 1) - low ** (a + 1)) / (a + 1)))


@kernel(log(u), u)
def gamma(span: Span, a: Expr, b: Expr) -> Mass | None:
    scale = -(a + 1) * span.log(-b)
    if span.ends == (0, oo):
        return converging(loggamma(a + 1) + scale, a + 1, -b)
    if span.high is oo:
        return converging(log(sp.uppergamma(a + 1, -b * span.low, evaluate=False)) + scale, -b)
    if span.low == 0:
        return None  # Kummer's integral does it, for either sign of b.
    difference = sp.uppergamma(a + 1, -b * span.low) - sp.uppergamma(a + 1, -b * span.high)
    return Mass(log(difference / (-b) ** (a + 1)), (Need(-b, only_for_formula=True),))


@kernel(u, u**2)
def gaussian(span: Span, a: Expr, b: Expr) -> Mass | None:
    def error(end: Expr) -> Expr:
        is_peak = sp.expand_mul(2 * b * end + a) == 0
        return sp.S.Zero if is_peak else sqrt(-b) * end - a / (2 * sqrt(-b))

    peak = -(a**2) / (4 * b) + log(pi) / 2
    if span.bounded:
        if b.is_positive:
            return None
        area = (sp.erf(error(span.high)) - sp.erf(error(span.low))) / (2 * sqrt(-b))
        return Mass(peak + log(area), (Need(-b, only_for_formula=True),))
    tail = error(span.low) if span.low is not -oo else -error(span.high) if span.high is not oo else None
    share = 0 if tail is None else log(sp.erfc(tail)) - log(2)
    return converging(peak - span.log(-b) / 2 + share, -b)


@kernel(log(u), u, 1 / u)
def bessel(span: Span, a: Expr, b: Expr, c: Expr) -> Mass | None:
    if span.ends != (0, oo) or b == 0:
        return None
    argument = 2 * sqrt(b * c)
    if abs(a + 1) == sp.S.Half:
        firm, loose = (b, c) if a + 1 > 0 else (c, b)
        return Mass((log(pi) - span.log(-firm)) / 2 - argument, (Need(-loose, or_zero=True), Need(-firm)))
    return converging(log(2 * sp.besselk(a + 1, argument)) + (a + 1) / 2 * log(c / b), -b, -c)


@kernel(log(u), log(1 - u), u)
def beta(span: Span, a: Expr, b: Expr, c: Expr) -> Mass | None:
    if span.ends != (0, 1):
        return None
    kummer = 0 if c == 0 else log(sp.hyper([a + 1], [a + b + 2], c))
    return converging(_log_beta(a + 1, b + 1) + kummer, a + 1, b + 1)


@kernel(log(u), log(1 + u))
def beta_prime(span: Span, a: Expr, b: Expr) -> Mass | None:
    if span.ends != (0, oo):
        return None
    return converging(_log_beta(a + 1, -a - b - 1), a + 1, -a - b - 1)


@kernel(log(u), log(1 - u), log(1 + u))
def gauss_hypergeometric(span: Span, a: Expr, b: Expr, c: Expr) -> Mass | None:
    if span.ends != (0, 1) or a == b == 0:
        return None
    if b == c:  # A beta integral in u².
        return converging(_log_beta((a + 1) / 2, b + 1) - log(2), a + 1, b + 1)
    return converging(_log_beta(a + 1, b + 1) + log(sp.hyper([-c, a + 1], [a + b + 2], -1)), a + 1, b + 1)


@kernel(u, sqrt(1 + u**2), log(1 + u**2))
def hyperbolic(span: Span, a: Expr, b: Expr, c: Expr) -> Mass | None:
    if span.ends != (-oo, oo) or b == 0 or c not in (0, -sp.S.Half):
        return None
    length = sqrt(b**2 - a**2) if a != 0 else -b
    mass = log(sp.besselk(0, length)) if c else log(sp.besselk(1, length)) + span.log(-b) - span.log(length)
    return converging(log(2) + mass, -a - b, a - b)


@kernel(sp.cos(u), sp.sin(u))
def von_mises(span: Span, a: Expr, b: Expr) -> Mass | None:
    turns = (span.high - span.low) / (2 * pi)
    half_turns = b == 0 and (2 * turns).is_Integer and (span.low / pi).is_Integer
    if not (turns.is_Integer or half_turns):
        return None
    # A radius is taken out of the root, whose derivatives would overflow where it is near 0.
    square = sp.factor_terms(sp.trigsimp(a**2 + b**2) if (a + b).has(sp.cos) else a**2 + b**2)
    length = a + b if 0 in (a, b) else sqrt(square)
    return Mass(span.log(span.high - span.low) + log(sp.besseli(0, length.replace(sp.Abs, lambda x: x))))


@kernel(sp.cos(u), log(sp.sin(u)), around(sp.sin(u) ** 2))
def sphere(span: Span, a: Expr, b: Expr, c: Expr) -> Mass | None:
    if span.ends != (0, pi) or b != 1 or c == 0:
        return None
    length = sqrt(a**2 + c)
    return Mass(log(2 * sp.sinh(length) / length))


@kernel(log(u), u**2, around(u**2))
def weber(span: Span, a: Expr, b: Expr, c: Expr) -> Mass | None:
    if span.ends != (0, oo) or a != 1 or c == 0:
        return None
    return converging(-c / (4 * b) - span.log(-2 * b), -b)


@kernel(log(u), u, around(u**2))
def lipschitz(span: Span, a: Expr, b: Expr, c: Expr) -> Mass | None:
    if span.ends != (0, oo) or a not in (0, 1) or c == 0:
        return None
    return converging(a * span.log(-b) - (a + sp.S.Half) * log(b**2 - c), -b - sqrt(c))


def _log_beta(a: Expr, b: Expr) -> Expr:
    return -log(a * b) if 1 in (a, b) else loggamma(a) + loggamma(b) - loggamma(a + b)

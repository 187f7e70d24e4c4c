"""Entropy, KL divergence and Fisher information, each as the mean of something in the log density."""

from collections.abc import Callable
from contextlib import suppress
from itertools import combinations, permutations

import sympy as sp

from symexp.errors import OutOfReach
from symexp.family import definitions as define
from symexp.family.family import Family
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import sizes_of
from symexp.language.nodes import Node
from symexp.language.sympy_nodes import LogDet
from symexp.symbolic.closed.context import Context, Expr
from symexp.symbolic.closed.moments import is_readable
from symexp.symbolic.closed.sums import canonical, in_range, opaquely, partial, size_of, total
from symexp.symbolic.closed.textbook import in_one_piece, plain_brackets, simplest, terms_apart, textbook, tidied
from symexp.symbolic.derivation import Claim
from symexp.symbolic.figure import Figure
from symexp.symbolic.results.expecting import Expecter
from symexp.symbolic.usual.slopes import plain_log

LONGEST = 160
Derive = Callable[[Figure, Expecter], Claim | None]


def in_usual_parameters(figure: Figure, derive: Derive) -> list[Claim]:
    """Nothing if the model has no density of all its variables, or if the result is not found, short and true."""
    family, context = figure.family, figure.moments.forms.context
    if family.density and family.density.normalised and not family.hidden:
        with suppress(OutOfReach):
            claim = derive(figure, Expecter(context.convert(family.density.formula), context))
            if (
                claim
                and is_readable(claim.relation.rhs, LONGEST)
                and not figure.bench.refutes(claim.relation, claim.indices)
            ):
                return [claim]
    return []


def entropy(figure: Figure, mean: Expecter) -> Claim:
    family = figure.family
    symbol = n.Shorthand(n.Name(family.spare("H")), _mean(family, n.Neg(build.log(figure.definition.lhs))))
    return Claim(n.Relation(symbol, written(mean(-mean.logarithm), mean.context)), name="entropy")


def divergence(figure: Figure, mean: Expecter) -> Claim:
    """A prime marks the second member's parameters."""
    family = figure.family
    assert family.density is not None
    second = tuple(n.Binder(binder.name + "'", binder.domain) for binder in family.usual)
    primed = {old.name: n.Name(new.name) for old, new in zip(family.usual, second, strict=True)}
    context = Context(family.with_usual(second))
    other = plain_log(context.convert(build.substitute(family.density.formula, primed)), context)
    there = n.Let(tuple(n.Slot(*pair) for pair in primed.items()), figure.definition.lhs)
    symbol = n.Shorthand(
        n.Name("KL"), _mean(family, build.subtract(build.log(figure.definition.lhs), build.log(there)))
    )
    gap = canonical(mean.logarithm, context.symmetric) - canonical(other, context.symmetric)
    mean = Expecter(mean.density, context)
    return Claim(n.Relation(symbol, written(mean(gap), context)), indices=second, name="kl")


def fisher(figure: Figure, mean: Expecter) -> Claim | None:
    """For scalar parameters, in the order that they were declared."""
    family, context = figure.family, mean.context
    if any(sizes_of(binder.domain) for binder in family.usual):
        return None
    symbols, entries = [context.symbols[binder.name] for binder in family.usual], dict[tuple[Expr, Expr], Node]()
    for first in symbols:
        for second in symbols:
            bend = partial(partial(mean.logarithm, first, in_range), second, in_range)
            entries[first, second] = entries.get((second, first)) or textbook(
                in_one_piece(opaquely(sp.expand_mul, mean(-bend)), context), context
            )
    matrix = n.Vector(tuple(n.Vector(tuple(entries[first, second] for second in symbols)) for first in symbols))
    score = n.Derivative(build.log(figure.definition.lhs), define.usual_whole(family) or family.theta)
    square = build.call("outer", score, score) if symbols[1:] else n.Pow(score, build.TWO)
    symbol = n.Shorthand(n.Name(family.spare("I", "F")), _mean(family, square))
    return Claim(n.Relation(symbol, matrix if symbols[1:] else entries[symbols[0], symbols[0]]), name="fisher")


def _mean(family: Family, body: Node) -> Node:
    return define.model_expectation(family, family.modelled, family.conditioned, body)


def written(expr: Expr, context: Context) -> Node:
    if size_of(expr) > 5 * LONGEST:
        raise OutOfReach("It is too long to tidy.")
    euler = {sp.EulerGamma: -sp.polygamma(0, 1, evaluate=False)}
    return _with_beta(textbook(_gathered(canonical(expr, context.symmetric).xreplace(euler), context), context))


def _gathered(expr: Expr, context: Context) -> Expr:
    """Each logarithm or special function once, with c log a - c log b as c log(a/b)."""
    expr = _sums_joined(tidied(expr)).replace(
        sp.Sum,
        lambda body, *limits: total(
            _gathered(body, context) if body.has(sp.log) else plain_brackets(body, context), limits
        ),
    )
    special = (sp.log, sp.loggamma, sp.polygamma, LogDet)
    groups: dict[Expr, Expr] = {}
    for term in sp.Add.make_args(opaquely(lambda x: sp.Add(*terms_apart(x, *special)), expr)):
        scale, function = term.as_independent(*special, as_Add=False)
        groups[function] = groups.get(function, 0) + scale
    rest = sp.S(groups.pop(sp.S.One, 0))
    groups = {function: simplest(scale) for function, scale in groups.items()}
    for above, below in permutations([x for x in groups if isinstance(x, sp.log)], 2):
        are_opposed = above in groups and below in groups and sp.expand_mul(groups[above] + groups[below]) == 0
        if are_opposed and not _leads_with_minus(groups[above]):
            groups[sp.log(above.args[0] / below.args[0], evaluate=False)] = groups.pop(above)
            del groups[below]
    return _by_denominator(plain_brackets(rest, context) if rest.has(sp.Sum) else rest) + sp.Add(
        *(plain_brackets(_times(scale, function), context) for function, scale in groups.items())
    )


def _leads_with_minus(scale: Expr) -> bool:
    """1 - p does not, and p - 1 does."""
    number = scale.as_coeff_Add()[0]
    return bool(number < 0) if number else scale.could_extract_minus_sign()


def _times(scale: Expr, function: Expr) -> Expr:
    return sp.Mul(-1, -scale, function) if _leads_with_minus(scale) else scale * function


def _sums_joined(expr: Expr) -> Expr:
    """Sums of logarithms over one range, with one factor in front, are one sum."""
    groups: dict[tuple[Expr, ...], Expr] = {}
    for term in sp.Add.make_args(expr):
        sums = [x for x in sp.Mul.make_args(term) if isinstance(x, sp.Sum) and x.has(sp.log, sp.loggamma)]
        limits, body = (sums[0].limits, term / sums[0] * sums[0].function) if len(sums) == 1 else ((), term)
        groups[limits] = groups.get(limits, 0) + body
    return sp.Add(*(sp.Sum(body, *limits) if limits else body for limits, body in groups.items()))


def _by_denominator(expr: Expr) -> Expr:
    groups: dict[Expr, Expr] = {}
    for term in sp.Add.make_args(expr):
        above, below = sp.fraction(term)
        groups[below] = groups.get(below, 0) + above
    joined = sp.Add(*(above / below for below, above in groups.items()))
    return expr if expr.has(sp.Sum) else min(joined, simplest(expr), key=sp.count_ops)


def _with_beta(node: Node) -> Node:
    """log Γ(a) + log Γ(b) - log Γ(a + b) is log B(a, b)."""
    terms = list(build.terms_of(node))
    for sign in (build.add, build.negate):
        logs = [x for x in map(sign, terms) if isinstance(x, n.Call) and x.function == "loggamma"]
        for first, second in combinations(logs, 2):
            a, b = first.args[0], second.args[0]
            three = [sign(first), sign(second), build.negate(sign(build.call("loggamma", n.Add((a, b)))))]
            if all(term in terms for term in three):
                terms = [sign(build.log(build.call("beta", a, b))), *(term for term in terms if term not in three)]
    return build.add(*terms)

"""The marginal likelihood and the posterior predictive, under a conjugate prior.

Each is worth prior times likelihood over posterior, which is the same at every parameter. So a formula that is free
of the parameter, and agrees with that at random ones, is the integral.
"""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from symexp.errors import OutOfReach
from symexp.family import definitions as define
from symexp.family.family import Family
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import element_of
from symexp.symbolic.closed.context import Context, Expr
from symexp.symbolic.closed.eliminate import picked_out
from symexp.symbolic.closed.moments import is_readable
from symexp.symbolic.closed.splitting import log_of
from symexp.symbolic.closed.sums import canonical, entries_of, factored, opaquely, size_of, total
from symexp.symbolic.closed.textbook import plain_brackets, textbook, tidied
from symexp.symbolic.derivation import Claim
from symexp.symbolic.figure import Figure
from symexp.symbolic.parts import Note, Part
from symexp.symbolic.results.conjugacy import Conjugate
from symexp.symbolic.results.information import written
from symexp.symbolic.usual.standard_form import exponential

DATA = n.Abstract("D")


def closed_forms(figure: Figure, found: Conjugate) -> Iterator[Part]:
    for name, derive in (("marginal likelihood of the data", _marginal), ("posterior predictive", _predictive)):
        claim = None
        with suppress(OutOfReach):
            claim = derive(figure.family, found)
        if claim and is_readable(claim.relation.rhs) and figure.bench.confirms(claim.relation, claim.indices):
            yield from (Note((f"The {name}:",)), claim)
        else:
            yield Note((f"The {name} has no short closed form.",), aside=True)


def _marginal(family: Family, found: Conjugate) -> Claim:
    context, count = found.context, n.Name(family.notation.count)
    each = tidied(picked_out(found.each, context))
    fixed, moving = each.as_independent(*(context.symbols[v.name] for v in family.variables), as_Add=True)
    formula = written(found.carried + sp.Symbol(count.text, positive=True) * fixed, context)
    formula = build.positive_first(formula)
    if moving != 0:
        sign = build.negate if moving.could_extract_minus_sign() else build.add
        body = sign(textbook(moving, context, [family.notation.row]))
        rows = (n.Binder(family.notation.row, n.Rows()),)
        formula = build.add(formula, sign(n.Sum(rows, build.substitute(body, define.at_datum(family)))))
    prior, posterior = (build.log(found.density(is_after)) for is_after in (False, True))
    worth = build.subtract(build.add(prior, n.Mul((count, define.mean_log_likelihood(family)))), posterior)
    subject = n.Shorthand(build.log(n.Probability((), (), DATA)), found.with_updates(worth))
    return Claim(n.Relation(subject, found.with_updates(formula)), indices=found.hyperparameters(is_after=False))


def _predictive(family: Family, found: Conjugate) -> Claim:
    """The marginal likelihood of one more datum, with the posterior for its prior."""
    context, before, after = found.context, found.hyperparameters(False), found.hyperparameters(True)
    later = {context.symbols[old.name]: context.symbols[new.name] for old, new in zip(before, after, strict=True)}
    logarithm, posterior, further = found.carried + found.each, found.density(is_after=True), {}
    values: list[tuple[Expr, list[Expr], Expr]] = []
    for update in found.updates:
        for typical, value in update.values:
            sums = {x: update.totals.body(x) for symbol in update.totals.bodies for x in entries_of(symbol, value)}
            value = _put_in(value.xreplace(sums | {update.totals.count: sp.S.One}), values)
            if size_of(value) > 150:
                raise OutOfReach("The update is too long to tidy.")
            symbol = context.symbols[typical.binder.name]
            values.append((symbol, typical.indices, _as_a_step(value, typical.entry, later)))
            entry = textbook(values[-1][2].xreplace(later), context, [axis.name for axis in typical.axes])
            further[typical.binder.name] = n.Tabulated(typical.axes, entry) if typical.axes else entry
    logarithm = _plainly(_put_in(logarithm, values).xreplace(later), context)
    likelihood = define.probability(family, family.observed, family.conditioned)
    worth = n.Div(n.Mul((likelihood, posterior)), build.substitute(posterior, further))
    subject = n.Shorthand(n.Probability(likelihood.of, likelihood.given, DATA), worth)
    hyper = list(later.values())
    formula = exponential(logarithm).replace(
        sp.factorial, lambda x: sp.gamma(x + 1) if x.has(*hyper) else sp.factorial(x)
    )
    return Claim(n.Relation(subject, textbook(formula, context)), indices=after)


def _put_in(expr: Expr, values: list[tuple[Expr, list[Expr], Expr]]) -> Expr:
    """Each symbol comes with the indices and the value of its typical entry."""
    known = {
        x: value.xreplace(dict(zip(indices, x.args[1:], strict=True)))
        for symbol, indices, value in values
        for x in entries_of(symbol, expr)
    }
    return expr.xreplace(known)


def _as_a_step(value: Expr, entry: Expr, later: dict[Expr, Expr]) -> Expr:
    """The old value plus a change in one piece, or else one fraction, whichever is shorter."""
    old = entry.xreplace({new: old for old, new in later.items()})
    return min(old + factored(opaquely(sp.expand_mul, value - old)), factored(value), key=sp.count_ops)


def _plainly(logarithm: Expr, context: Context) -> Expr:
    """With Γ(a + s) as Γ(a) times a to the power s, where s is 0 or 1, and with one square in the exponent."""
    binary = [context.symbols[v.name] for v in context.family.variables if element_of(v.domain) == build.BINARY]

    def lowered(part: Expr) -> Expr:
        step, start = sp.expand_mul(part.args[0]).as_independent(
            *(context.symbols[x.name] for x in context.family.usual)
        )
        is_switch = step == 1 or isinstance(step, sp.KroneckerDelta) or step in binary or 1 - step in binary
        return part.func(start) + step * sp.log(start) if is_switch and part.args[0].is_Add and start != 0 else part

    def apart(body: Expr, *limits: Expr) -> Expr:
        return sp.Add(*(total(term, limits) for term in sp.Add.make_args(body)))

    logarithm = picked_out(logarithm.replace(sp.Sum, apart), context)
    logarithm = logarithm.replace(lambda part: isinstance(part, sp.loggamma), lowered).replace(sp.Sum, apart)
    logarithm = logarithm.replace(sp.log, lambda x: sp.log(x) if x.is_Add else log_of(x, context))
    logarithm = tidied(canonical(picked_out(logarithm, context), context.symmetric))
    square, logs = logarithm.as_independent(sp.log, sp.loggamma, as_Add=True)
    return logs + plain_brackets(factored(square), context)

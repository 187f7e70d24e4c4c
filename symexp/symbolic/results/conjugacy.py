"""The conjugate prior by name: the law whose log density has the same functions of the parameter as the likelihood."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from symexp.errors import OutOfReach
from symexp.family import catalog
from symexp.family import definitions as define
from symexp.family.family import Family
from symexp.family.laws.forms import VALUE, Form, forms_of
from symexp.family.laws.product import with_free_indices
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import sizes_of, unit_of
from symexp.language.nodes import Node
from symexp.symbolic.closed.context import Context, Expr, Limit
from symexp.symbolic.closed.eliminate import picked_out
from symexp.symbolic.closed.splitting import log_of, split
from symexp.symbolic.closed.sums import by_indicators, entries_of
from symexp.symbolic.derivation import Claim
from symexp.symbolic.figure import Figure
from symexp.symbolic.parts import Note, Part
from symexp.symbolic.results.writing import Writer
from symexp.symbolic.usual.collecting import merged
from symexp.symbolic.usual.inverting import solved_entries
from symexp.symbolic.usual.maximising import Totals
from symexp.symbolic.usual.slopes import Typical

Features = dict[tuple[Expr, frozenset[Limit]], Expr]  # The coefficient of each function of the parameter.


def named_prior(figure: Figure) -> list[Part]:
    """For a model with one parameter, which may be an array, and with nothing hidden."""
    family = figure.family
    if not family.density or not family.density.normalised or family.hidden or len(family.usual) != 1:
        return []
    for form in (form for name in catalog.law_names() for form in forms_of(name)):
        shape = sizes_of(family.usual[0].domain)
        if len(sizes_of(form.support)) == len(shape):
            sizes = {
                str(getattr(own, "text", "")): size for own, size in zip(sizes_of(form.support), shape, strict=True)
            }
            if build.substitute(form.support, sizes) == family.usual[0].domain:
                with suppress(OutOfReach):
                    return list(_update(figure, form, sizes))
    return []


def _letters(family: Family, form: Form) -> Iterator[str]:
    has_centre, plain = build.REAL in map(unit_of, form.arguments.values()), iter(["alpha", "beta"])
    for key, domain in form.arguments.items():
        if unit_of(domain) == build.REAL or domain.has(n.PosDef):
            yield "V" if domain.has(n.PosDef) else "m"
        else:
            yield "v" if has_centre else "nu" if key == "nu" else next(plain)


def _update(figure: Figure, form: Form, sizes: dict[str, Node]) -> Iterator[Part]:
    family, (parameter,) = figure.family, figure.family.usual
    assert family.density is not None
    domains = [build.substitute(domain, sizes) for domain in form.arguments.values()]
    prior, posterior = (
        [
            n.Binder(build.unused(f"{letter}_{mark}", family.arrays.shapes), x)
            for letter, x in zip(_letters(family, form), domains, strict=True)
        ]
        for mark in ("0", family.notation.count)
    )
    context = Context(family.with_usual([*prior, *posterior]))

    def arguments(binders: list[n.Binder]) -> dict[str, Node]:
        return {key: n.Name(binder.name) for key, binder in zip(form.arguments, binders, strict=True)}

    def density(binders: list[n.Binder]) -> Node:
        own = with_free_indices(form.density, set(context.symbols))
        return build.substitute(own, sizes | arguments(binders) | {VALUE: n.Name(parameter.name)})

    before, after, data = (_features(x, context) for x in (density(prior), density(posterior), family.density.formula))
    if before.keys() != data.keys() or len(before) != len(prior):
        raise OutOfReach("This law has other functions of the parameter.")
    totals = Totals(context, sp.Symbol(family.notation.count, positive=True))
    equations = [(after[key], before[key] + totals.of(data[key])) for key in before]
    writer, updates = Writer(totals), list[Claim]()
    for binder, entry, value in solved_entries(equations, posterior, context):
        typical = Typical.of(binder, context)
        value = value.xreplace(dict(zip(entry.args[1:], typical.indices, strict=True)))
        left, right, axes = writer.equation(typical, value, n.Name(binder.name), is_estimate=False)
        updates.append(Claim(n.Relation(left, right, ":="), indices=axes))
    _test(figure, density(prior), density(posterior), updates, prior)

    def law(binders: list[n.Binder]) -> Node:
        return n.Law(n.Name(parameter.name), form.law, tuple(n.Slot(*pair) for pair in arguments(binders).items()))

    yield Note((f"The conjugate prior is {form.law}: ", law(prior), "."))
    yield Note(("Given the data, ", law(posterior), ", with:"))
    yield from (*writer.names.definitions([claim.relation for claim in updates]), *updates)


def _features(density: Node, context: Context) -> Features:
    logarithm, parameter = log_of(context.convert(density), context), context.symbols[context.family.usual[0].name]
    for variable in (v for v in context.family.variables if isinstance(v.domain, n.Range)):
        x = context.symbols[variable.name]
        if any(entry.has(x) for entry in entries_of(parameter, logarithm)):  # A lookup is a sum over indicators.
            logarithm = by_indicators(logarithm, x, variable.domain, context)
    terms = merged((term for term in split(logarithm, [parameter], context) if term.feature != 1), context)
    return {(term.feature, frozenset(term.limits)): picked_out(term.coefficient, context) for term in terms}


def _test(figure: Figure, prior: Node, posterior: Node, updates: list[Claim], free: list[n.Binder]) -> None:
    """The posterior and the prior times the likelihood must have logarithms with the same slope."""
    family, after = figure.family, build.log(posterior)
    for claim in updates[::-1]:
        name = next(part.text for part in claim.relation.lhs.walk() if isinstance(part, n.Name))
        value = n.Tabulated(claim.indices, claim.relation.rhs) if claim.indices else claim.relation.rhs
        after = n.Let((n.Slot(name, value),), after)
    likelihood = build.multiply(n.Name(family.notation.count), define.mean_log_likelihood(family))
    sides = (n.Derivative(x, define.usual_whole(family)) for x in (after, build.add(build.log(prior), likelihood)))
    if len(updates) < len(free) or not figure.bench.confirms(n.Relation(*sides), free):
        raise OutOfReach("The update was not confirmed.")

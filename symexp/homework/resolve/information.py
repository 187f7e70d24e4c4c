"""Entropies and divergences."""

from __future__ import annotations

from symexp.homework.resolve import expectations, laws, objectives, references, variables
from symexp.homework.resolve.joint import Values
from symexp.homework.resolve.reader import Reader
from symexp.homework.resolve.references import Reference
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Items, Unread, spelled
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node


def entropy(reader: Reader, arguments: forms.Arguments) -> Node:
    """H(X, Y), H(q) or H(Y | X = x). H(Y | X) is averaged over X too, and H[y | x] may be."""
    variables = (x for x in arguments.given if forms.only(x) and reader.scope.variable(x[0].text))
    averaged = [x for x in variables if x[0].text.isupper() or reader.either("an entropy's condition is averaged")]
    if averaged:
        fixed = [x for x in arguments.given if x not in averaged]
        parts = (forms.Arguments(of, fixed) for of in ([*arguments.of, *averaged], averaged))
        return build.subtract(*(entropy(reader, part) for part in parts))
    law = references.reference(reader, forms.joined([forms.joined(part) for part in arguments if part], "|"))
    bound = _bound(reader, law, law)
    weight = law.at(bound, Values({}))
    return in_units(reader, n.Neg(n.Expectation(expectations.binders_of(reader, bound), weight, build.log(weight))))


def divergence(reader: Reader, first: Items, second: Items) -> Node:
    """KL(first ‖ second). Against a bare p, an approximation is compared with the posterior, or else the prior."""
    if (mine := laws.named_in(first)) and (theirs := laws.named_in(second)):
        value = n.Name(reader.fresh("own~x"))
        top, bottom = (laws.named_density(reader, law, value) for law, _ in (mine, theirs))
        return n.Expectation((n.Binder(value.text, top.support),), top.value, build.log(n.Div(top.value, bottom.value)))
    own, other = references.reference(reader, first), references.reference(reader, second)
    if not reader.scope.variables and not reader.family:
        raise Unread("it is not clear which variable the two distributions are of")
    bound, seen = _bound(reader, own, other), dict[str, Node]()
    if own.is_approximation and len(second) == 1 and not reader.either("KL to the prior"):
        seen = {x: variables.one(reader, x, x) for x in objectives.observed(reader) if x not in bound}
    weight = own.at(bound, Values({}))
    ratio = n.Div(weight, other.at(bound, Values(seen)))
    if ratio.denominator == weight and spelled(first) != spelled(second) and not reader.scope.wider:
        raise Unread("it is not clear how its two distributions differ")
    return in_units(reader, n.Expectation(expectations.binders_of(reader, bound), weight, build.log(ratio)))


def _bound(reader: Reader, own: Reference, other: Reference) -> dict[str, n.Name]:
    """A name for each variable that the distributions are of."""
    names = expectations.averaged_over(reader, other if other.of.single and not own.of.single else own)
    if reader.family and not (own.of.single or other.of.single or own.is_approximation):
        names = [x for x in names if x in reader.family.by_name]  # The page's helper variables are no part of p.
    if any(map(reader.scope.is_squared, names)):
        raise Unread("symexp does not work out the entropy of a square such as σ²")
    return {
        name: n.Name(reader.fresh(name, *own.given.single.values(), *other.given.single.values())) for name in names
    }


def in_units(reader: Reader, information: Node) -> Node:
    """In bits, where the step's logarithms are to the base 2."""
    in_bits = any(forms.is_word(x, "log") and spelled(x.lower) == "2" for x in reader.items)
    return n.Div(information, build.log(build.TWO)) if in_bits else information

"""A formula at a value or on the way to one: f|ₓ₌ₐ, [F]₀¹, and limits."""

from __future__ import annotations

from dataclasses import replace

from symexp.homework.resolve import arithmetic
from symexp.homework.resolve.reader import Reader, local_key
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, Unread, find, split
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node


def evaluated_at(reader: Reader, items: Items) -> Items:
    """With f|_{x=a} and [F]_a^b made items of their own kind, which hold what they are about."""
    for place, item in enumerate(items):
        is_bar = item.is_symbol("|") and item.lower and place
        if is_bar or (
            item.is_fence("[(") and item.lower and ((item.upper and not _is_power(item)) or _has_equals(item))
        ):
            start = sum(map(len, forms.terms(items[:place])[:-1])) if is_bar else place
            start += bool(is_bar and items[start].is_symbol("+"))
            body = items[start:place] if is_bar else item.inside
            at = replace(forms.made("word", "at", item, body, item.lower, item.upper), first=items[start].first)
            return [*items[:start], at, *evaluated_at(reader, items[place + 1 :])]
    return items


def _is_power(item: Item) -> bool:
    return all(x.kind == "letter" and x.text in "ijkl" for x in item.lower)


def _has_equals(item: Item) -> bool:
    return find(item.lower, "=") is not None


def at_values(reader: Reader, item: Item) -> Node:
    """The value of an item that `evaluated_at` made."""
    body, lower, upper = item.parts
    name, *value = split(lower, "=")
    if not value:
        variables = [x for x in ("x", "y", "t", "u", "z", "theta") if x in reader.scope.letters_through(body)]
        if not upper or not variables:
            raise Unread("it is not clear which symbol takes the value after the bar")
        name, value = [forms.made("letter", variables[0], item)], [name]
    if not forms.only(name):
        raise Unread("symexp can put a value in for one symbol only")

    def at(end: Items) -> Node:
        symbol, value = reader.symbol(name[0]), arithmetic.expression(reader, end)
        # In ∇Q(θ, θ′) at θ′ = θ, the second θ is put in only after differentiating.
        late = n.Name(reader.fresh(f"at~{symbol.letter}")) if upper or symbol.key[0] != symbol.letter else None
        with reader.within({local_key(symbol): late or value}):
            node = arithmetic.expression(reader, body)
        if not late:
            return node
        put_in = n.Let((n.Slot(late.text, value),), node)
        return n.Shorthand(put_in, _approached(node, late, value)) if build.INFINITY in value.walk() else put_in

    return build.subtract(at(split(upper, "=")[-1]), at(value[0])) if upper else at(value[0])


def limit(reader: Reader, items: Items) -> arithmetic.Taken:
    """It reaches to the last term that has its variable."""
    name, *ends = split(items[0].lower, "to")
    if not (forms.only(name) and len(ends) == 1 and ends[0] and items[1:]):
        raise Unread("it is not clear what tends to what in a limit")
    terms = forms.terms(items[1:])
    last = max((k for k, x in enumerate(terms) if name[0].text in reader.scope.letters_through(x)), default=0)
    cut = 1 + sum(map(len, terms[: last + 1]))
    moving, end = n.Name(reader.fresh(f"at~{name[0].text}")), arithmetic.expression(reader, ends[0])
    with reader.within({local_key(reader.symbol(name[0])): moving}):
        body = arithmetic.expression(reader, items[1:cut])
    if moving.text not in body.free:
        raise Unread(f"what follows the limit does not show {name[0].shown}")
    reader.doubts.append("symexp can confirm a limit, but cannot refute one")
    node = n.Shorthand(n.Name("lim"), _approached(body, moving, end))
    return reader.noted(node, items[:cut], is_symbol=True), items[cut:]


def _approached(body: Node, moving: n.Name, end: Node) -> Node:
    return n.Let((n.Slot(moving.text, end),), build.call("limit", body, moving))

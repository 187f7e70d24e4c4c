"""Integrals: their differentials, and what they run over."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise, takewhile

from symexp.homework.resolve import arithmetic, binders
from symexp.homework.resolve.reader import Reader, place_of
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, Unread, split, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import is_abstract, is_finite
from symexp.language.nodes import Node

UNIT = n.Interval(build.ZERO, build.ONE)


def integral(reader: Reader, items: Items) -> arithmetic.Taken:
    """It reaches to its differential, or with none, as far as a sum would."""
    count = next((place for place, item in enumerate(items) if not item.is_symbol("int", "iint")), len(items))
    signs, rest = items[:count], _with_differential_last(items[count:])
    body, letters, rest = _split_at_differential(reader, rest, count + (signs[0].text == "iint"))
    binding = binders.Binding()
    for sign, variable in zip([*signs, *[signs[-1]] * len(letters)], letters[::-1], strict=False):
        binding.symbols.append((variable, _interval(reader, sign, variable)))
    return binders.bound_over(
        reader, n.Sum, binding, lambda: arithmetic.expression(reader, body) if body else build.ONE
    ), rest


def _with_differential_last(items: Items) -> Items:
    """With g(x) dx / f(x) written as g(x) / f(x) dx."""
    for place, item in enumerate(takewhile(lambda x: x.spelling != "d" and not x.is_symbol("int", "+"), items)):
        top = item.inside if item.kind == "frac" and not forms.differentiation(item) else []
        if top[1:] and top[-2].text == "d" and forms.differential_at(top, len(top) - 2):
            fraction = replace(item, parts=[top[:-2] or [forms.made("number", "1", top[0])], item.parts[1]])
            return [*items[:place], fraction, *top[-2:], *items[place + 1 :]]
    return items


def _split_at_differential(reader: Reader, items: Items, count: int) -> tuple[Items, list[Item], Items]:
    """The integrand, its variables, and what comes after the integral."""
    depth = 0
    for place, (item, following) in enumerate(pairwise(items)):
        if item.is_name and following.is_fence("(") and [x.spelling for x in following.inside[:-1]] == ["d"]:
            return items[:place], following.inside[1:], items[place + 2 :]  # A measure, as in μ(dx).
        is_differential = item.spelling == "d" and following.is_name
        if is_differential and not depth:
            found, rest = _differentials(items[place:])
            body = items[:place] or forms.terms(rest)[0]
            return body, found, rest if place else rest[len(body) :]
        depth += item.is_symbol("int") - is_differential
    return _with_no_differential(reader, items, count)


def _differentials(items: Items) -> tuple[list[Item], Items]:
    """The variables of dx dy or of dμ(x), and the items after them."""
    found = list[Item]()
    while items[1:] and items[0].text == "d":
        found, items = [*found, items[1]], items[2:]
    if items and items[0].is_fence("(") and forms.only(items[0].inside) and found[-1].text in ("mu", "nu"):
        return items[0].inside, items[1:]
    return found, items


def _with_no_differential(reader: Reader, items: Items, count: int) -> tuple[Items, list[Item], Items]:
    body = forms.terms(items)[0] if items else []
    random = {x.text: x for x in walk(body) if x.kind == "letter" and x.is_bare and reader.scope.variable(x.text)}
    if not random or count > 1:
        raise Unread("an integral has no differential, such as dx")
    reader.guess("an integral's variable", [0])
    return body, [reader.choose(f"integral {place_of(items[0])}", list(random.values()))], items[len(body) :]


def _may_be_all(reader: Reader, variable: Item, stated: Node) -> bool:
    """Whether an integral's limits may be those of the variable, as they are where Bayes' rule has ∫₀¹."""
    page = reader.scope.wider
    if stated == build.REAL or not (page and reader.purpose.has_any_joint and stated in (UNIT, build.POSITIVE)):
        return stated == build.REAL
    has_law = any(variable.text in law.variables and not law.is_earlier for law in page.laws)
    return page.domains.get(variable.text) == stated or not (has_law or variable.text in page.stated)


def _interval(reader: Reader, sign: Item, variable: Item) -> Node:
    known = binders.usual_domain(reader, variable)
    if sign.upper and sign.lower:
        low, high = (arithmetic.expression(reader, split(end, "=")[-1]) for end in (sign.lower, sign.upper))
        stated = n.Interval(low, high)
        is_everything = (
            reader.scope.variable(variable.text) and is_abstract(known) and _may_be_all(reader, variable, stated)
        )
        return known if is_everything and reader.guess(f"the range of {variable.text}", [True, False]) else stated
    if reader.scope.variable(variable.text) and (not is_abstract(known) or reader.family or reader.scope.laws):
        return known
    options = [known if is_finite(known) else n.Abstract(variable.text), UNIT, build.POSITIVE, build.REAL]
    return reader.guess(f"the range of {variable.text}", options if is_abstract(known) else [known])

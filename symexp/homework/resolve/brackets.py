"""What stands in brackets of some kind: groups, vectors, fractions, bars, cases, indicators and sets."""

from __future__ import annotations

from symexp.homework.resolve import arithmetic, dots, expectations, names
from symexp.homework.resolve.reader import Reader
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, Unread, find, spelled, split, unexpected
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

NATURALS = n.Range(build.ZERO, build.INFINITY)
NUMBER_SETS = {"N": NATURALS, "Z": n.Range(n.Neg(build.INFINITY), build.INFINITY)}


def enclosed(reader: Reader, item: Item) -> Node:
    """The value of an item that holds others, without its own scripts."""

    def part(number: int) -> Node:
        return arithmetic.expression(reader, item.parts[number])

    match item.kind:
        case "frac":
            return n.Div(part(0), part(1))
        case "binom":
            return build.call("binomial", part(0), part(1))
        case "sqrt":
            return n.Pow(part(0), n.Div(build.ONE, part(1))) if item.parts[1] else build.call("sqrt", part(0))
        case "accent":
            return names.accented(reader, item)
        case "grid":
            return _cases(reader, item) if "cases" in item.text else _matrix(reader, item)
        case "fence" if item.text in ("|", "||"):
            return build.call("bars" if item.text == "|" else "norm", part(0))
        case "fence" if item.text == "<" and find(item.inside, ",") is not None:
            left, *others = (arithmetic.expression(reader, x) for x in split(item.inside, ","))
            return n.Dot(left, others[0])
        case "fence" if item.text == "<":
            return expectations.in_angles(reader, item)
        case "fence" | "group" if item.text != "(]":
            return _vector(reader, item.inside) if find(item.inside, ",", ";") is not None else part(0)
    raise unexpected(item)


def _vector(reader: Reader, inside: Items) -> Node:
    entries = [x for x in split(inside, ",", ";") if x]
    if any(map(forms.has_dots, entries)):
        return dots.tabulated(reader, entries)
    return n.Vector(tuple(arithmetic.expression(reader, entry) for entry in entries))


def _matrix(reader: Reader, grid: Item) -> Node:
    rows = [[cell.inside for cell in row if cell.inside] for row in grid.parts]
    rows = [row for row in rows if row]
    if len(rows) == 1 or all(len(row) == 1 for row in rows):
        cells = [cell for row in rows for cell in row]
        if any(forms.has_dots(cell) and len(cell) == 1 for cell in cells):
            column = dots.tabulated(reader, cells)
        else:
            column = n.Vector(tuple(arithmetic.expression(reader, cell) for cell in cells))
        return n.Transpose(column) if len(rows) == 1 else column
    matrix = n.Vector(tuple(n.Vector(tuple(arithmetic.expression(reader, cell) for cell in row)) for row in rows))
    return build.call("det", matrix) if grid.text == "vmatrix" else matrix


def _cases(reader: Reader, grid: Item) -> Node:
    values, conditions = [], []
    for row in grid.parts:
        items = [item for cell in row for item in (*cell.inside, forms.made("symbol", "&", cell))]
        cut = next(k for k, x in enumerate(items) if x.is_symbol("&", ",", ";") or x.kind == "text")
        rest = [x for x in items[cut:] if not x.is_symbol("&", ".", ";")]
        rest = [x for k, x in enumerate(rest) if not (x.is_symbol(",") and k in (0, len(rest) - 1))]
        values.append(arithmetic.expression(reader, items[:cut]))
        is_otherwise = not any(x.kind == "relation" for x in rest) and row is grid.parts[-1]
        conditions.append(build.ONE if is_otherwise else arithmetic.condition(reader, rest))
    return n.Cases(tuple(values), tuple(conditions))


def indicator(reader: Reader, items: Items) -> arithmetic.Taken | None:
    """[y = k], 1{y = k}, I(x > 0), 1_{y = k} or I_{(0, 1)}(x), if the items start with one."""
    item, following = items[0], items[1] if items[1:] else None

    if item.is_fence() and forms.has_relation(item.inside):
        return arithmetic.with_scripts(reader, arithmetic.condition(reader, item.inside), item), items[1:]
    if not (item.text in ("1", "I", "delta", "chi") or forms.is_word(item, "indicator")):
        return None
    if forms.has_relation(
        inner := item.lower[0].inside if len(item.lower) == 1 and item.lower[0].parts else item.lower
    ):
        return arithmetic.condition(reader, inner), items[1:]
    if following and following.is_fence() and forms.has_relation(following.inside):
        return arithmetic.with_scripts(reader, arithmetic.condition(reader, following.inside), following), items[2:]
    if following and following.is_fence() and len(item.lower) == 1 and item.lower[0].kind == "fence":
        return membership(arithmetic.expression(reader, following.inside), set_of(reader, item.lower)), items[2:]
    return None


def set_of(reader: Reader, items: Items) -> Node:
    """A set of numbers, vectors or matrices, as a domain."""
    if len(items) != 1:
        raise Unread("a set was not understood")
    item = items[0]
    is_signed = item.kind == "letter" and spelled(item.upper) in ("+", "++")
    sizes = [arithmetic.expression(reader, x) for x in split(item.upper, "*") if item.upper and not is_signed]
    unit, sizes = _set_of_numbers(reader, item, is_signed), [size for size in sizes if size != build.ONE]
    return n.Array(unit, tuple(sizes)) if sizes else unit


def _set_of_numbers(reader: Reader, item: Item, is_signed: bool) -> Node:
    if item.kind == "letter" and item.text == "R":
        return build.POSITIVE if item.lower or is_signed else build.REAL
    if item.kind == "letter" and item.text in NUMBER_SETS and item.font:
        return NUMBER_SETS[item.text]
    if item.is_fence("{") and item.inside:
        return listed_values(reader, item.inside)
    if item.kind == "fence" and item.text in ("(", "[", "(]") and len(ends := split(item.inside, ",")) == 2:
        return n.Interval(*(arithmetic.expression(reader, end) for end in ends))
    if item.is_fence("[") and forms.only(item.inside):
        return n.Range(build.ONE, arithmetic.expression(reader, item.inside))
    raise Unread(f"the set '{item.shown}' was not understood")


def listed_values(reader: Reader, items: Items) -> Node:
    """0, 1 or 1, 2, …, K or 0, 1, 2, …"""
    parts = [part for part in split(items, ",", "dots") if part]
    if spelled(items) == "pm1":
        return n.Finite((build.number(-1), build.ONE))
    if not parts:
        raise Unread("a set was not understood")
    if not forms.has_dots(items):
        return n.Finite(tuple(arithmetic.expression(reader, part) for part in parts))
    high = build.INFINITY if items[-1].is_symbol("dots") else arithmetic.expression(reader, parts[-1])
    return n.Range(arithmetic.expression(reader, parts[0]), high)


def membership(value: Node, domain: Node) -> Node:
    if isinstance(domain, n.Interval | n.Range):
        return n.Compare("and", n.Compare("<=", domain.low, value), n.Compare("<=", value, domain.high))
    if not isinstance(domain, n.Finite):
        raise Unread("a set was not understood")
    return n.Compare(">", n.Add(tuple(n.Compare("==", value, x) for x in domain.values)), build.ZERO)

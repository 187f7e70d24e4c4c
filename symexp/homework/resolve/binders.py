"""Sums and products: what they run over, and how far they reach."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from symexp.homework.resolve import arithmetic, brackets, defaults, variables
from symexp.homework.resolve.reader import Local, Reader, local_key, place_of
from symexp.homework.scope.usage import USUAL_INDICES
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, Unread, find, letters_in, spelled, split, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import element_of, is_abstract
from symexp.language.nodes import Node


@dataclass
class Binding:
    """What stands under and over a big operator."""

    symbols: list[tuple[Item, Node | None]] = field(default_factory=list)  # Each with its domain, if that is given.
    conditions: list[Items] = field(default_factory=list)
    is_index_unused: bool = False  # As in Σᵢ x, where each variable is meant at datum i.


def big_operator(reader: Reader, items: Items) -> arithmetic.Taken:
    operator, rest = items[0], items[1:]
    while rest[1:] and rest[0].is_symbol("dots") and rest[1].text == operator.text and operator.lower:
        if operator.upper:
            raise Unread("symexp follows a row of sums with dots only if they have no limits")
        operator, rest = replace(operator, lower=[forms.bare(operator.lower[0])]), rest[2:]  # Σ_{u₁} … Σ_{u_M}
    is_in_a_row = len(rest) > 2 and rest[0].text == operator.text and rest[1].is_symbol("dots")
    if is_in_a_row and [x.text for x in rest[0].lower[:1]] == [x.text for x in operator.lower[:1]]:
        return big_operator(reader, [operator, *rest[1:]])
    binding = _binding(reader, operator, rest)
    letters = {_primed(item) for item, _ in binding.symbols}
    end = _reach(reader, operator, rest, letters)
    kind = n.Sum if operator.text == "sum" else n.Product
    binding.is_index_unused = not letters & free_letters(rest[:end])
    return bound_over(reader, kind, binding, lambda: arithmetic.expression(reader, rest[:end])), rest[end:]


def extreme(reader: Reader, name: str, items: Items) -> arithmetic.Taken:
    """maxᵢ xᵢ, the largest of finitely many."""
    index = next((x for x in items[0].lower if x.is_name), None)
    if index and index.text in reader.usage.indices:
        whole, rest = big_operator(reader, [replace(items[0], kind="symbol", text="sum"), *forms.terms(items)[0][1:]])
        is_listed = isinstance(whole, n.Sum) and not (whole.condition or whole.binders[1:] or rest)
        if is_listed and index.text not in reader.scope.variables and whole.body.has(n.Index, n.Datum):
            return build.call(name, n.Tabulated(whole.binders, whole.body)), items[len(forms.terms(items)[0]) :]
    raise Unread(f"symexp does not work out a {name} over a set")


def _binding(reader: Reader, operator: Item, body: Items) -> Binding:
    binding = Binding()
    lower = forms.unwrapped(operator.lower)
    if not lower:
        binding.symbols.append((forms.made("letter", _unwritten_index(reader, body), operator), None))
    elif forms.is_number(lower):
        index = forms.made("letter", _unwritten_index(reader, body), operator)
        lower = [index, forms.made("relation", "=", operator), *lower]
    lower = _bind_between(reader, binding, lower)
    if find(lower, "in") == 1 and all(map(forms.is_number, split(lower[2:], ","))) and find(lower, ","):
        lower = [*lower[:2], forms.made("fence", "{", lower[2], lower[2:])]  # The braces of x \in {0, 1} do not show.
    parts = split(lower, ",", ":", ";", "|", "and") if not forms.has_dots(lower) else [list(lower)]
    for part in filter(None, parts):
        _bind_part(reader, binding, part, operator)
    given = next((domain for _, domain in binding.symbols if domain), None)
    if given is None and operator.upper:
        given = n.Range(build.ONE, arithmetic.expression(reader, operator.upper))
    if isinstance(given, n.Range) and operator.upper:  # In Σ_{i,j=1}^n, both run to n.
        binding.symbols = [(item, domain or given) for item, domain in binding.symbols]
    if not binding.symbols:
        raise Unread(f"it is not clear what '{operator.shown}' runs over")
    return binding


def _bind_between(reader: Reader, binding: Binding, lower: Items) -> Items:
    """Binds the indices of 1 ≤ k, l ≤ n or 1 ≤ i < j ≤ n, and gives what else is said."""
    found = re.match(r"0≤(x(?:[,<≠]x)+)≤[0x](?=,|$)", "".join(map(_sketch, lower)))
    if not found:
        return lower
    inner, ends = lower[slice(*found.span(1))], (lower[0], lower[found.end() - 1])
    domain = n.Range(*(arithmetic.expression(reader, [end]) for end in ends))
    binding.symbols += [(index, domain) for index in inner[::2]]
    binding.conditions += filter(forms.has_relation, split(inner, ","))
    return lower[found.end() :]


def _sketch(item: Item) -> str:
    signs = {"<=": "≤", "<": "<", "!=": "≠", ",": ",", "and": ","}
    return "x" if item.is_name else "0" if item.kind == "number" else signs.get(item.text, "?")


def _bind_part(reader: Reader, binding: Binding, part: Items, operator: Item) -> None:
    first, bound = part[0], {item.spelling for item, _ in binding.symbols}
    gives_range = part[2:] and part[1].kind == "relation" and first.is_name and first.spelling not in bound
    if not forms.has_relation(part):
        binding.symbols += [(symbol, None) for symbol in _listed_symbols(part, operator)]
    elif gives_range and (domain := _domain(reader, part, operator)):
        binding.symbols.append((first, None if domain == n.Abstract("") else domain))
    else:
        binding.symbols += [(index, None) for index in _bound_by_condition(reader, part, operator, bound)]
        binding.conditions.append(part)


def _listed_symbols(part: Items, operator: Item) -> Items:
    """Those of ij, of x₁ … xₙ, or of x_{1:n}."""
    symbols = part[:1] if forms.has_dots(part) else part
    if not all(item.is_name for item in symbols):
        raise Unread(f"it is not clear what '{operator.shown}' runs over")
    is_whole = forms.has_dots(part) or find(part[0].lower, ":") is not None
    return [*map(forms.bare, symbols)] if is_whole else symbols


def _bound_by_condition(reader: Reader, part: Items, operator: Item, bound: set[str]) -> Items:
    """A condition binds its index if nothing else does, and i < j binds both."""
    sign = next(item.text for item in part if item.kind == "relation")
    indices = [x for x in walk(part) if x.kind == "letter" and x.is_bare and x.text in reader.usage.indices]
    new = [x for x in indices if x.text not in bound and (x.text, "") not in reader.context.locals]
    if len(new) == 2 and sign == "!=":
        is_pair = not reader.either(f"second index {place_of(operator)}") and not _is_used_outside(
            reader, new[1], operator
        )
    else:
        is_pair = len(new) == 2 and sign in ("<", "<=")
    return new if is_pair else [] if bound else (new or indices)[:1]


def _is_used_outside(reader: Reader, letter: Item, operator: Item) -> bool:
    others = (side for side in reader.sides if not any(item is operator for item in walk(side)))
    return any(letter.text in free_letters(side) for side in others)


def _domain(reader: Reader, part: Items, operator: Item) -> Node | None:
    """Of `i = 1` under an upper limit, `x ∈ S` or `x ≥ 0`. None if it is only a condition."""
    first, sign, value = part[0], part[1].text, part[2:]
    if sign == "in":
        try:
            return brackets.set_of(reader, value)
        except Unread:
            return n.Abstract("") if forms.only(value) and not value[0].lower else _unknown_set(reader, value)
    if sign == "=" and value[0].is_symbol("pm") and value[1:]:
        size = arithmetic.expression(reader, value[1:])
        return n.Finite((build.number(-size.value) if isinstance(size, n.Number) else n.Neg(size), size))
    if sign == "=" and forms.has_dots(value):
        return brackets.listed_values(reader, value)
    if sign == "=" and operator.upper and not first.lower:
        high = split(operator.upper, "=")[-1]
        return n.Range(arithmetic.expression(reader, value), arithmetic.expression(reader, high))
    if sign == "=" and forms.is_number(value) and not (first.lower or first.upper):
        return (
            n.Abstract("") if spelled(value) == "1" else n.Range(arithmetic.expression(reader, value), build.INFINITY)
        )
    if sign == ">=" and forms.is_number(value):
        return n.Range(arithmetic.expression(reader, value), build.INFINITY)
    return None


def _unknown_set(reader: Reader, value: Items) -> Node:
    reader.undeclared[f"set~{spelled(value)}"] = value[0].text
    return n.Abstract(f"set~{spelled(value)}")


def _unwritten_index(reader: Reader, body: Items) -> str:
    """For a sum with nothing under it: an index that its term has and nothing binds, or else a datum's."""
    free = free_letters(forms.terms(body)[0]) if body else set()
    letters = sorted(x for x in free & (reader.usage.indices | {"n"} - {reader.usage.count}))
    letters = [x for x in letters if (x, "") not in reader.context.locals] or letters
    return next(iter(sorted(letters, key=lambda x: x not in reader.usage.rows)), min(reader.usage.rows, default="i"))


def _primed(item: Item) -> str:
    return item.text + "'" * item.primes


def free_letters(items: Items) -> set[str]:
    """The letters that no sum among the items binds."""
    free = set[str]()
    for term in forms.terms(items) if items else ():
        bound = set[str]()
        for before, item in pairwise([term[0], *term]):
            if item.is_fence() and defaults.is_divergence(before, item.inside):  # It binds its own variables.
                free |= {x for x in free_letters(item.inside) if x in USUAL_INDICES | {"n"}} - bound
                continue
            if item.is_symbol("sum", "prod"):
                own = {_primed(x) for part in split(item.lower, ",") for x in part[:1]}
                bound |= own or {"i"}
            elif item.text == "E" and item.lower:  # A mean binds the variables of its distribution.
                head = forms.head_of(item.lower)
                bound |= {
                    _primed(x[0]) for x in (head.arguments if head and head.fence else forms.arguments(item.lower)).of
                }
            inner = (*item.parts, item.lower, item.upper)
            free |= {_primed(item), *(x for part in inner for x in free_letters(part))} - bound
    return free


def _reach(reader: Reader, operator: Item, items: Items, letters: set[str]) -> int:
    """A sum ends at the next + or -, unless a later term uses its index. A product may stop sooner."""
    if not items:
        raise Unread(f"nothing follows '{operator.shown}'")
    terms, ends = forms.terms(items), list[int]()
    for term in terms:
        ends.append(len(term) + (ends[-1] if ends else 0))
    if operator.text == "prod":
        end = reader.choose(question := f"product {place_of(operator)}", _product_ends(terms[0], letters))
        if _belongs_inside(terms[0][:end], terms[0][end:]):
            reader.unusual.add(question)
        return end
    has_sum = next(
        (k for k, x in enumerate(terms) if k and _binds(x, letters) and not letters & free_letters(x)), len(terms)
    )
    last = max((k for k, term in enumerate(terms[:has_sum]) if letters & free_letters(term)), default=0)
    is_averaged = last and terms[last][1:2] and terms[last][1].text == "E" and any(map(reader.scope.variable, letters))
    if is_averaged and not reader.either(f"mean after {place_of(operator)}"):  # That mean may bind the letter itself.
        last -= 1
    elif last + 1 < has_sum and reader.unusually(f"sum {place_of(operator)}"):
        last = has_sum - 1
    return ends[last]


def _belongs_inside(body: Items, tail: Items) -> bool:
    """A factor like c would have gone in front, and the e^(-λ) of ∏ λ^xᵢ e^(-λ) brings nothing new."""
    is_call = any(x.is_name and y.is_fence("([") and not x.upper and x.kind == "letter" for x, y in pairwise(tail))
    is_set_apart = bool(tail) and (tail[0].is_symbol("*", "cdot") or body[-1].is_fence("["))
    has_nothing_new = letters_in(tail) - {"e", "exp"} <= letters_in(body) and not (is_call or is_set_apart)
    return bool(tail) and (all(map(forms.is_plain, tail)) or has_nothing_new)


def _binds(term: Items, letters: set[str]) -> bool:
    return any(x.is_symbol("sum") and (not x.lower or _primed(x.lower[0]) in letters) for x in term[:3])


def _product_ends(term: Items, letters: set[str]) -> list[int]:
    again = next(
        (k for k, x in enumerate(term) if k and x.is_symbol("prod") and letters & letters_in(x.lower)), len(term)
    )
    term = term[: again - (again < len(term) and term[again - 1].is_symbol("*", "cdot"))]
    used = max(
        (k for k in range(len(term)) if letters & free_letters(term[: k + 1]) and letters & free_letters(term[k:])),
        default=len(term) - 1,
    )
    used += 1 + (term[used + 1 :] != [] and term[used + 1].kind in ("fence", "symbol") and term[used + 1].text in "(!")
    is_set_apart = (
        term[used + 1 :] and term[used].is_symbol("*", "cdot") and not all(map(forms.is_plain, term[used + 1 :]))
    )
    return list(dict.fromkeys([used, len(term)] if is_set_apart else [len(term), min(used, len(term))]))


def bound_over(reader: Reader, kind: type[n.Sum | n.Product], binding: Binding, read: Callable[[], Node]) -> Node:
    """The sum or the product of what `read` gives, with the binding's names bound."""
    values, ranges, row = dict[Local, Node](), dict[str, Node](), reader.context.row
    for item, given in binding.symbols:
        symbol = reader.symbol(item)
        whole = symbol.name + "".join(f"_{spelled(index)}" for index in symbol.all_indices[:1])
        name = reader.fresh(whole, *values.values())
        is_square = spelled(symbol.power) == "2"  # As in dσ².
        values[local_key(symbol)] = build.call("sqrt", n.Name(name)) if is_square else n.Name(name)
        ranges[name] = given or usual_domain(reader, item)
        if variables.numbers_the_data(reader, symbol.name, ranges[name]):
            row = n.Name(name)
    datum = row if binding.is_index_unused and row != reader.context.row else reader.context.datum
    with reader.within(values, ranges={**reader.context.ranges, **ranges}, row=row, datum=datum):
        body, condition = read(), None
        for part in binding.conditions:
            condition = build.both(condition, arithmetic.condition(reader, part))
    whole_body = n.Mul((body, condition or build.ONE))
    bound = (n.Binder(name, _settled(reader, name, domain, whole_body)) for name, domain in ranges.items())
    return kind(tuple(bound), body, condition)


def usual_domain(reader: Reader, item: Item) -> Node:
    """What a symbol runs over when its sum does not say."""
    symbol, scope = reader.symbol(item), reader.scope
    if variable := scope.variable(symbol.letter):
        is_entry = variable.has_entries and symbol.indices and find(item.lower, ":") is None
        return element_of(variable.domain) if is_entry else variable.domain
    if symbol.letter in scope.domains and symbol.letter not in reader.usage.ranges:
        return scope.domains[symbol.letter]
    limits = reader.usage.ranges.get(symbol.letter)
    if limits and forms.is_number(limits[0]) and (forms.only(limits[1]) or spelled(limits[1]) == "oo"):
        with reader.within(locals={}):
            return n.Range(*(arithmetic.expression(reader, end) for end in limits))
    return reader.rows if symbol.letter in reader.usage.rows and not reader.family else n.Abstract(symbol.letter)


def _is_a_series(name: str, body: Node) -> bool:
    """Whether the index is under a factorial, or is a power and picks no entry."""
    is_a_power = any(isinstance(x, n.Pow) and name in x.exponent.free for x in body.walk())
    picks = any(isinstance(x, (n.Index, n.Unknown, n.Datum, n.Probability)) and name in x.free for x in body.walk())
    return build.call("factorial", n.Name(name)) in body.walk() or (is_a_power and not picks and name in "jkm")


def _settled(reader: Reader, name: str, domain: Node, body: Node) -> Node:
    """The given model's data have a domain of their own, since at the optimum they are weighted."""
    if reader.family and domain == n.Abstract(name) and name not in reader.family.by_name:
        # In Σᵥ h(x, v), a letter runs over the variable whose place it takes.
        slots = (x.variable for x in body.walk() if isinstance(x, n.Slot) and x.value == n.Name(name) and not x.indices)
        if variable := next(filter(None, map(reader.family.by_name.get, slots)), None):
            return variable.domain
    if is_abstract(domain) and _is_a_series(name, body) and not reader.either(f"{name} is not a count"):
        return brackets.NATURALS
    is_counted = domain == n.Range(build.ONE, reader.count)
    if reader.family and (is_counted or (is_abstract(domain) and _is_row(name, body))):
        return n.Rows()
    is_unused = is_abstract(domain) and name not in body.free and name in reader.usage.rows
    return n.Rows() if reader.family and is_unused else domain


def _is_row(name: str, body: Node) -> bool:
    return any(
        (isinstance(node, n.Datum) and name in node.free)
        or (isinstance(node, n.Index) and node.indices[0] == n.Name(name) and node.array.has(n.Rows))
        for node in body.walk()
    )

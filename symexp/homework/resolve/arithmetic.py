"""Terms, factors and standard functions."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce

from symexp import limits
from symexp.homework.resolve import (
    binders,
    brackets,
    derivatives,
    dots,
    endpoints,
    expectations,
    integrals,
    names,
    opaque,
)
from symexp.homework.resolve.reader import CONSTANT, Reader, place_of
from symexp.homework.scope.symbols import is_power_of_a_size
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.items import Item, Items, Unread, find, spelled, split, unexpected
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.functions import FUNCTIONS
from symexp.language.nodes import Node

Taken = tuple[Node, Items]  # What the first items mean, and the items that are left.
TRIGONOMETRIC = ("sin", "cos", "tan")
COMPARISONS = {"=": "==", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}


def expression(reader: Reader, items: Items) -> Node:
    if not items:
        raise Unread("something is missing where a formula should stand")
    items = endpoints.evaluated_at(reader, forms.paired_bars(items))
    if forms.has_dots(items):
        items = dots.without_dots(items)
    if not items[1:] and _is_a_column(items[0]):
        items = [replace(items[0], upper=[])]
    terms, rest = list[Node](), items
    while rest:
        start = rest
        node, rest = signed(reader, rest, term)
        terms.append(reader.noted(node, start[: len(start) - len(rest)]))
    return reader.noted(n.Add(tuple(terms)) if terms[1:] else terms[0], items)


def _is_a_column(item: Item) -> bool:
    """Standing alone, (a, b)ᵀ is a row that has been turned, and so the plain vector."""
    is_turned = len(item.upper) == 1 and forms.is_transpose_mark(item.upper[0]) and not item.lower
    return is_turned and item.kind == "fence" and item.text in "([" and find(item.inside, ",") is not None


def signed(reader: Reader, items: Items, take: Callable[[Reader, Items], Taken]) -> Taken:
    count = next((place for place, item in enumerate(items) if not item.is_symbol(*forms.SIGNS)), len(items))
    if count == len(items):
        raise Unread("nothing follows an operator")
    node, rest = take(reader, items[count:])
    return n.Neg(node) if sum(item.text == "-" for item in items[:count]) % 2 else node, rest


def term(reader: Reader, items: Items) -> Taken:
    found, rest = factors(reader, items)
    return product([node for node, _ in found]), rest


def product(parts: list[Node]) -> Node:
    return n.Mul(tuple(parts)) if parts[1:] else parts[0]


def factors(reader: Reader, items: Items, stops: Callable[[Item], bool] = lambda _: False) -> tuple[list[Taken], Items]:
    """The factors of one term, each with the items that follow it."""
    found, rest = list[Taken](), items
    while rest and not rest[0].is_symbol(*forms.SIGNS) and not (found and stops(rest[0])):
        joiner = rest[0] if found and rest[0].is_symbol("*", "cdot", "/", "odot", "otimes") else None
        if joiner and rest[1:] and stops(rest[1]):
            break
        node, after = signed(reader, rest[1:], factor) if joiner else factor(reader, rest)
        if joiner and joiner.text == "/":
            node, after = _denominator(reader, node, after)
            found = [(n.Div(product([x for x, _ in found]), node), after)]
        elif joiner and joiner.text != "*" and not isinstance(found[-1][0], n.Number | n.Div):
            function = {"cdot": "times", "odot": "hadamard", "otimes": "outer"}[joiner.text]
            found[-1] = (build.call(function, found[-1][0], node), after)
        else:
            found.append((node, after))
        rest = after
    if not found:
        raise Unread("nothing follows an operator")
    return found, rest


def _denominator(reader: Reader, first: Node, rest: Items) -> Taken:
    """In 1/2σ², the σ² may be above the line or below it, but the same wherever the step has that."""
    if rest and rest[0].kind not in ("symbol", "relation") and reader.either(f"slash {first} {rest[0].spelling}"):
        more, rest = factors(reader, rest, lambda item: item.kind == "symbol" or item.kind == "word")
        return product([first, *(node for node, _ in more)]), rest
    return first, rest


def factor(reader: Reader, items: Items) -> Taken:
    reader.count_step()
    node, rest = _nucleus(reader, items)
    if spelled(rest[:2]) == "!!":
        raise Unread("symexp does not know the double factorial")
    if rest and rest[0].is_symbol("!"):
        node, rest = with_scripts(reader, build.call("factorial", node), rest[0]), rest[1:]
    return reader.noted(node, items[: len(items) - len(rest)]), rest


def _nucleus(reader: Reader, items: Items) -> Taken:
    item, rest = items[0], items[1:]
    if item.kind == "word" and item.parts:
        return reader.noted(endpoints.at_values(reader, item), item.inside), rest
    if item.is_symbol("sum", "prod"):
        return binders.big_operator(reader, items)
    if item.is_symbol("int", "iint"):
        return integrals.integral(reader, items)
    if derivatives.starts_with_one(items):
        return derivatives.derivative(reader, items)
    if indicator := brackets.indicator(reader, items):
        return indicator
    if _is_primed_logarithm(item, rest):
        slope = derivatives.differentiated(
            reader, lambda: expression(reader, [*item.inside, rest[0]]), [rest[0].inside] * item.primes
        )
        return slope, rest[1:]
    if item.is_name or item.kind == "text":
        return _name(reader, items)
    if item.kind == "number":
        return _number(reader, item), rest
    return (build.INFINITY if item.is_symbol("oo") else _bracket(reader, item, rest)), rest


def _is_primed_logarithm(item: Item, rest: Items) -> bool:
    """Whether they are (log L)′(θ), where the prime is no transpose."""
    is_primed = item.is_fence("([") and 0 < item.primes < 4 and not item.upper and len(item.inside) == 2
    is_applied = bool(rest and rest[0].is_fence("(") and forms.only(rest[0].inside))
    return is_primed and is_applied and forms.is_word(item.inside[0], "log", "ln")


def _name(reader: Reader, items: Items) -> Taken:
    item = items[0]
    if expectations.starts_with_one(reader, items):
        return expectations.expectation(reader, items)
    if item.kind == "word" and item.text.lower() in v.FUNCTIONS and not names.is_taken(reader, items):
        return _function(reader, items)
    if forms.is_word(item, "lim"):
        return endpoints.limit(reader, items)
    if forms.is_word(item, "argmax", "argmin"):
        raise Unread(f"symexp does not work out {item.shown}")
    if item.kind == "text" and re.match(r"\W*(?:other )?(?:terms?|const\w*) (?:w|not|free|indep|that)", item.text):
        return CONSTANT, []  # What follows are the symbols that they are free of.
    return (CONSTANT, items[1:]) if forms.is_word(item, "const") else names.named(reader, items)


def _bracket(reader: Reader, item: Item, rest: Items) -> Node:
    is_gradient = item.is_fence() and len(item.inside) == 2 and item.inside[0].is_symbol("nabla")
    if is_gradient and spelled(item.upper) == "-1" and rest and rest[0].is_fence():
        raise Unread(f"symexp does not work out the inverse function '{item.shown}'")
    if item.text == "||" and spelled(item.lower) not in ("", "2", "F"):
        raise Unread("symexp knows only the Euclidean norm")
    if item.text == "||" and spelled(item.lower) == "F":
        reader.matrices |= {n.Name(x.text) for x in item.inside if x.kind == "letter" and x.text.isupper()}
    has_own_subscript = item.kind == "fence" and item.text in ("||", "<")
    return with_scripts(reader, brackets.enclosed(reader, item), replace(item, lower=[]) if has_own_subscript else item)


def _number(reader: Reader, item: Item) -> Node:
    if len(item.text) > limits.NUMBER_DIGITS:
        raise Unread(f"it has a number with more digits than the limit of {limits.NUMBER_DIGITS}")
    if reader.scope.wider and item.is_bare and (size := opaque.size(reader, item)):
        return size
    is_array = item.font == "bold" or item.primes or any(map(forms.is_transpose_mark, item.upper)) or item.lower
    if item.text == "1" and is_array:
        return with_scripts(reader, names.sized("ones", item, reader.count.text), replace(item, lower=[]))
    return with_scripts(reader, n.Number(Fraction(item.text)), replace(item, lower=[]) if item.text == "0" else item)


def with_scripts(reader: Reader, node: Node, item: Item) -> Node:
    """The node with the subscripts, power and transpose of a bracket."""
    if item.lower:
        parts = split(item.lower, ",")
        is_run = len(parts) == 1 and all(x.kind == "letter" for x in item.lower)
        node = names.entry(node, [expression(reader, x) for x in ([[x] for x in item.lower] if is_run else parts)])
    upper = item.upper
    is_turned = upper and forms.is_transpose_mark(upper[-1]) and spelled(upper[:-1]) in ("", "-", "-1")
    if is_turned and not is_power_of_a_size(upper, reader.scope, reader.either):
        return n.Transpose(n.Pow(node, build.number(-1)) if upper[1:] else node)
    if upper:
        node = raised(reader, node, upper)
    if item.primes > 1:
        raise Unread(f"the primes on '{item.shown}' were not understood")
    return n.Transpose(node) if item.primes else node


def raised(reader: Reader, base: Node, power: Items) -> Node:
    exponent = expression(reader, power)
    if base == n.Constant("e"):
        return build.exp(exponent)
    inner = base.body if isinstance(base, n.Shorthand) else base
    if exponent == build.TWO and isinstance(inner, n.Call) and inner.function == "sqrt":
        return inner.arguments[0]
    return n.Pow(base, exponent)


def _function(reader: Reader, items: Items) -> Taken:
    item, rest = items[0], items[1:]
    name = v.FUNCTIONS[item.text.lower()]
    if name == "exp" and item.upper:  # As some write exp^{x}.
        return build.exp(expression(reader, item.upper)), rest
    if name in ("max", "min") and item.lower:
        return binders.extreme(reader, name, items)
    if not rest:
        raise Unread(f"nothing follows {item.shown}")
    if rest[0].is_fence() and find(rest[0].inside, ",") is not None:
        return _of_a_list(reader, name, rest[0]), rest[1:]
    node, rest = _of_one_argument(reader, name, rest)
    if name == "log" and spelled(item.lower) not in ("", "e"):
        node = n.Div(node, build.log(expression(reader, item.lower)))
    elif name != "log" and item.lower:
        node = with_scripts(reader, node, replace(item, upper=[], primes=0))
    return _decorated_function(reader, node, item), rest


def _of_a_list(reader: Reader, name: str, fence: Item) -> Node:
    """max(a, b), or softmax(a, b), where the list is one vector."""
    if FUNCTIONS[name].arguments == 1 or forms.has_dots(fence.inside):
        return with_scripts(reader, build.call(name, brackets.enclosed(reader, fence)), fence)
    return with_scripts(reader, n.Call(name, tuple(expression(reader, x) for x in split(fence.inside, ","))), fence)


def _of_one_argument(reader: Reader, name: str, items: Items) -> Taken:
    if not items[0].is_fence() or _goes_on_after(reader, name, items):
        argument, rest = signed(reader, items, lambda _, unsigned: _bare_argument(reader, name, unsigned))
        return build.call(name, argument), rest
    argument = expression(reader, items[0].inside)
    argument = names.stacked(reader, argument) if name == "diag" else argument
    return with_scripts(reader, build.call(name, argument), items[0]), items[1:]


def _decorated_function(reader: Reader, node: Node, item: Item) -> Node:
    if item.primes and isinstance(node, n.Call):
        return derivatives.primed(reader, lambda x: build.call(node.function, x), node.arguments[0], item.primes)
    if item.primes or spelled(item.upper) == "-1":
        raise Unread(f"symexp does not work out the inverse function or derivative in '{item.shown}'")
    return raised(reader, node, item.upper) if item.upper else node


def _goes_on_after(reader: Reader, name: str, items: Items) -> bool:
    """Whether a function takes more than the bracket after it, as log (1 - p)ⁿ and log (a)(b) may."""
    fence, following = items[0], items[1] if items[1:] else None
    if name not in ("log", "tr", "det"):
        return False
    is_raised = (fence.upper and spelled(fence.upper) != "2") or fence.primes or (following and following.text == "!")
    may_go_on = is_raised or fence.upper or (following and following.kind not in ("symbol", "relation"))
    is_no_power_of_a_log = name == "log" and fence.upper and not spelled(fence.upper).lstrip("-").isdecimal()
    ask = reader.unusually if is_no_power_of_a_log else reader.either
    return bool(may_go_on) and bool(is_raised) != ask(f"bracket {place_of(fence)}")


def _bare_argument(reader: Reader, name: str, items: Items) -> Taken:
    """With no bracket, a function takes the factors after it, through the first call or sum, or else all of them."""

    def stops(item: Item) -> bool:
        return (
            (name == "log" and forms.is_word(item, "log"))
            or (name in TRIGONOMETRIC and forms.is_word(item, *TRIGONOMETRIC, "log", "exp"))
            or item.is_symbol("nabla")
            or bool(forms.differentiation(item))
        )

    is_sliced = any(x.is_symbol("/", "cdot") for x in forms.terms(items)[0])
    stops_at_slash = is_sliced and reader.either(f"slash in {place_of(items[0])}")
    found, _ = factors(reader, items, lambda item: stops(item) or (stops_at_slash and item.is_symbol("/", "cdot")))
    starts = [items, *(rest for _, rest in found)]
    calls = (k for k, (a, b) in enumerate(itertools.pairwise(starts), 1) if a[0].is_name and len(a) - len(b) > 1)
    sums = (k for k, start in enumerate(starts[1:-1], 1) if start[0].is_symbol("sum"))
    usual = min([*calls, *sums, len(found)]) if name != "tr" else len(found)
    count = reader.choose(question := f"reach {place_of(items[0])}", list(dict.fromkeys([usual, len(found), 1])))
    if count < usual and all(forms.is_plain(x) for x in items[:2]):  # Nobody means (log a) b by log ab.
        reader.unusual.add(question)
    return product([node for node, _ in found[:count]]), found[count - 1][1]


def condition(reader: Reader, items: Items) -> Node:
    """Comparisons such as a < x ≤ b, joined by "and" or "or". It is worth 0 or 1."""
    items = [x for x in items if not (x.kind in ("text", "word") and x.text.strip() in ("if", "for", "when"))]
    for word, separators in (("or", ("or",)), ("and", ("and", ","))):
        marked = [forms.made("symbol", word, x) if x.text.strip() == word else x for x in items]
        if len(parts := [x for x in split(marked, *separators) if x]) > 1 and not forms.has_dots(items):
            return reduce(partial(n.Compare, word), (condition(reader, part) for part in parts))
    return _comparisons(reader, items)


def _comparisons(reader: Reader, items: Items) -> Node:
    if not (signs := [item for item in items if item.kind == "relation"]):
        raise Unread("a condition was expected" + (f" at '{items[0].shown}'" if items else ""))
    sides, tests = split(items, *(sign.text for sign in signs)), list[Node]()
    for sign, left, right in zip(signs, sides, sides[1:], strict=False):
        if sign.text == "in":
            tests.append(brackets.membership(expression(reader, left), brackets.set_of(reader, right)))
        elif sign.text in COMPARISONS:
            tests.append(n.Compare(COMPARISONS[sign.text], expression(reader, left), expression(reader, right)))
        else:
            raise unexpected(sign)
    return reduce(partial(n.Compare, "and"), tests)

"""Standard functions, by name or by their customary letter."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from symexp.language import build
from symexp.language import nodes as n
from symexp.language.build import ONE, TWO, call, exp, log
from symexp.language.functions import FUNCTIONS, Function
from symexp.language.nodes import Node
from symexp.reading import ellipses
from symexp.reading import vocabulary as v
from symexp.reading.cursor import Cursor
from symexp.reading.items import Item, Items, Unread, find, spelled, split, walk
from symexp.reading.scripts import compare_hint, indices


def _normal(x: Node, mean: Node, variance: Node) -> Node:
    square = n.Div(n.Pow(build.subtract(x, mean), TWO), n.Mul((TWO, variance)))
    return n.Div(exp(n.Neg(square)), call("sqrt", n.Mul((TWO, n.Constant("pi"), variance))))


def _bernoulli(x: Node, mean: Node) -> Node:
    return n.Mul((n.Pow(mean, x), n.Pow(build.subtract(ONE, mean), build.subtract(ONE, x))))


def _poisson(x: Node, mean: Node) -> Node:
    return n.Div(n.Mul((n.Pow(mean, x), exp(n.Neg(mean)))), call("factorial", x))


# What students write with more arguments than the function of that name has, or that no model can name.
COMPOSED: dict[tuple[str, int], Callable[..., Node]] = {
    ("gamma", 2): lambda a, x: call("uppergamma", a, x),
    ("normal", 3): _normal,
    ("zeta", 2): lambda s, start: call("zeta", s, start),
}
LETTERS = {
    "sigma": "sigmoid",
    "Gamma": "gamma",
    "psi": "digamma",
    "Psi": "digamma",
    "B": "beta",
    "Phi": "Phi",
    "zeta": "zeta",
}
# The probability of a value, as in Ber(y | p).
DISTRIBUTIONS: dict[str, Callable[[Node, Node], Node]] = {
    **dict.fromkeys(("ber", "bern", "bernoulli"), _bernoulli),
    **dict.fromkeys(("poi", "pois", "poisson"), _poisson),
}
ORDERED = {"I": "besseli", "K": "besselk", "Li": "polylog", "psi": "polygamma"}


def stock(cursor: Cursor, item: Item) -> Node | None:
    text, fence = item.text, cursor.fence()
    if (node := indicator(cursor, item)) is not None:
        return node
    if (
        text in ("e", "pi")
        and not (item.lower or item.accent or item.primes or item.font == "bold")
        and not (text == "pi" and fence and len(fence.inside) == 1)
    ):
        node = cursor.scripted(n.Constant(text), item)
        return exp(node.exponent) if isinstance(node, n.Pow) and node.base == n.Constant("e") else node
    if item.kind == "word" and text.lower() in v.FUNCTIONS:
        return _named(cursor, item, v.FUNCTIONS[text.lower()])
    if item.kind == "word" and v.OPERATORS.get(text.lower()) in ("argmax", "argmin", "lim"):
        raise Unread(f"symexp cannot evaluate '{item.shown}'")
    if fence is None or item.accent:
        if text == "sigma":
            cursor.reading.note_use(text, "bare")
        return None
    if text.lower() in DISTRIBUTIONS and (bar := find(fence.inside, "|", ";")) is not None:
        value, mean = cursor.read(fence.inside[:bar]), cursor.read(fence.inside[bar + 1 :])
        return cursor.scripted(DISTRIBUTIONS[text.lower()](value, mean), cursor.take())
    order = item.lower or (item.upper[0].inside if text == "psi" and item.upper and item.upper[0].is_fence("(") else [])
    if text in ORDERED and order:
        return cursor.scripted(call(ORDERED[text], cursor.read(order), cursor.read(cursor.take().inside)), fence)
    name = "sigmoid" if text in cursor.glossary.facts.sigmoids else "normal" if text == "N" else LETTERS.get(text, "")
    if (
        not name
        or item.lower
        or (name == "sigmoid" and item.upper and spelled(item.upper) != "-1" and cursor.reading.is_used(text, "bare"))
    ):
        return None
    if name == "sigmoid" and cursor.reading.is_used(text, "bare"):
        cursor.reading.doubts.append("σ is used both as a function and as a number")
    return _applied(cursor, *_perhaps_inverted(item, name), cursor.take())


def _perhaps_inverted(item: Item, name: str) -> tuple[Item, str]:
    """σ⁻¹ is the logit. log⁻¹ and exp⁻¹ may as well be reciprocals."""
    inverse = FUNCTIONS[name].inverse if name in FUNCTIONS and name not in ("log", "exp") else ""
    return (replace(item, upper=[]), inverse) if inverse and spelled(item.upper) == "-1" else (item, name)


def logged_letters(items: Items) -> set[str]:
    """The letters that come straight after a log, with or without a bracket."""
    shown = (item for item in walk(items) if item.kind != "fence")
    return {after.text for item, after in pairwise(shown) if item.text in ("log", "ln") and after.kind == "letter"}


def indicator(cursor: Cursor, item: Item) -> Node | None:
    """1[…], 𝟙{…}, I(…), δ(a, b) and δᵢⱼ."""
    if item.text not in ("1", "I", "delta", "chi") and v.OPERATORS.get(item.text.lower()) != "indicator":
        return None
    fence = cursor.fence()
    inside = item.lower or (fence.inside if fence else [])
    inside = inside[0].inside if len(inside) == 1 and inside[0].is_fence() else inside
    if any(x.kind == "relation" for x in inside):
        return cursor.scripted(cursor.condition(inside), replace(item, lower=[]) if item.lower else cursor.take())
    if item.text != "delta" or not inside:
        return None
    pair = indices(cursor, inside, 2) if item.lower else [cursor.read(part) for part in split(inside, ",")]
    if len(pair) == 1 and item.lower and fence:
        pair.append(cursor.read(fence.inside))
    if len(pair) != 2:
        return None
    compare_hint(cursor, *pair)
    return cursor.scripted(
        n.Compare("==", *pair), replace(item, lower=[]) if len(indices(cursor, item.lower, 2)) == 2 else cursor.take()
    )


def _function(name: str, arguments: list[Node]) -> Node:
    if (name, len(arguments)) in COMPOSED:
        return COMPOSED[name, len(arguments)](*arguments)
    known = FUNCTIONS.get(name, Function())
    if known.definition and len(arguments) == known.arguments:
        return known.definition(*arguments)
    if name == "logsumexp" and len(arguments) > 1:
        return log(n.Add(tuple(map(exp, arguments))))
    if name in ("beta", "normal") or (len(arguments) > 1) != (name in ("max", "min")):
        raise Unread(f"{name} does not take {len(arguments)} argument(s)")
    return call(name, *arguments)


def _applied(cursor: Cursor, item: Item, name: str, fence: Item) -> Node:
    arguments = [cursor.read(part) for part in split(fence.inside, ",", ";", *"|" * (name == "normal"))]
    if name == "diag":
        arguments = [_diagonal(cursor, arguments)]
    node = _function(name, arguments)
    if item.primes:
        node = primed(item.text, item.primes, lambda t: _function(name, [t]), arguments[0])
    return _with_own_scripts(
        cursor,
        item,
        name,
        cursor.scripted(node, replace(fence, lower=fence.lower or (item.lower if name == "softmax" else []))),
    )


def _diagonal(cursor: Cursor, entries: list[Node]) -> Node:
    """The vector that diag(a, b), diag(μ₁, …, μₙ) or diag(pᵢ(1 - pᵢ)) lists."""
    entry, *others = ellipses.filled(entries, n.Sum, cursor.glossary.notation.count)
    if others:
        return n.Vector((entry, *others))
    if ellipses.DOTS in entries:
        return n.Tabulated(entry.binders, entry.body)
    keys = (cursor.reading.key(name) for name in sorted(entry.free) if cursor.reading.is_used(name, "index"))
    rows = [name for name, binder in keys if binder is None and cursor.reading.ranges.get((name, None)) == n.Rows()]
    return n.Tabulated((n.Binder(rows[0], n.Rows()),), entry) if len(rows) == 1 else entry


def primed(name: str, primes: int, function: Callable[[Node], Node], argument: Node) -> Node:
    """f′(a) or f″(a), for a function of one number."""
    formal = n.Name("#t")
    slope = n.Let((n.Slot(formal.text, argument),), build.derivative(function(formal), formal, primes))
    return n.Shorthand(n.Unknown(name + "'" * primes, (argument,)), slope)


def _with_own_scripts(cursor: Cursor, item: Item, name: str, node: Node) -> Node:
    """log₂ x and log² x."""
    if item.lower and name == "log":
        node = n.Div(node, log(cursor.read(item.lower)))
    elif (item.lower and name != "softmax") or spelled(item.upper) == "-1":
        raise Unread(f"'{item.shown}' was not understood")
    return n.Pow(node, cursor.read(item.upper)) if item.upper else node


def _named(cursor: Cursor, item: Item, name: str) -> Node:
    item, name = _perhaps_inverted(item, name)
    if name in ("max", "min") and item.lower:
        raise Unread(f"symexp cannot evaluate '{item.shown}', which runs over a set")
    fence, after, reading = cursor.fence(), cursor.peek(1), cursor.reading
    if fence and not (after and after.is_symbol("!")) and not any(x.kind == "relation" for x in fence.inside):
        # log(x)² is a square of a logarithm, and log(a) b a product, unless only the other reading holds.
        transposed = bool(fence.upper) and spelled(fence.upper) in ("T", "top") and after is not None
        goes_on = name in ("log", "exp") and (
            fence.upper or (after and (after.is_fence("(") or (after.kind == "letter" and after.upper)))
        )
        if not (transposed and name in ("log", "exp")) and not (
            goes_on and name == "log" and reading.choose(item, fair=not after or bool(fence.upper))
        ):
            return _applied(cursor, item, name, cursor.take())
    factors = [cursor.signed_factor()]
    while cursor.starts_factor() and not _is_call(factors[-1]) and not _is_operator(cursor.peek()):
        if name == "log" and isinstance(factors[-1], n.Name) and _sums_over_data(cursor):
            break  # As in log λ Σxᵢ.
        if len(factors) == 1 and not isinstance(factors[0], n.Transpose) and reading.choose((item, "reach")):
            break
        factors.append(cursor.factor())
    argument = build.multiply(*factors)
    if name == "log" and isinstance(argument, n.Objective):  # Nobody takes the logarithm of a log-likelihood.
        total = cursor.glossary.scaled_objective(argument.parameter, (True, False))
        return _with_own_scripts(cursor, item, name, n.Shorthand(log(argument), total))
    if cursor.at("cdot") and name == "exp" and reading.choose((item, "dot")) == 0 and cursor.take():
        argument = n.Dot(argument, cursor.factor())
    elif cursor.at("/") and reading.choose((item, "slash")) and cursor.take():
        argument = n.Div(argument, cursor.factor())
    return _with_own_scripts(cursor, item, name, _function(name, [argument]))


def _sums_over_data(cursor: Cursor) -> bool:
    item = cursor.items[cursor.position]
    return item.is_symbol("sum") and (not item.lower or item.lower[0].text in ("i", "n"))


def _is_call(node: Node) -> bool:
    """Whether it is written as a function applied, or a sum. Z is, though it stands for an exponential."""
    node = node.head if isinstance(node, n.Shorthand) else node
    if isinstance(node, n.Call):
        return node.function not in ("sqrt", "exp") or isinstance(node.arguments[0], n.LogPartition)
    return isinstance(
        node, n.Probability | n.BaseMeasure | n.Statistic | n.LogPartition | n.Objective | n.Unknown | n.Sum
    )


def _is_operator(item: Item | None) -> bool:
    return item is not None and (
        (item.kind == "word" and item.text != "exp") or item.is_symbol("nabla", "partial") or item.text == "E"
    )

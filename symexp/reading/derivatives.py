"""Derivatives in all their styles: ∇, ∂ and d, as fractions or with a slash, and how far each reaches."""

from collections.abc import Sequence
from dataclasses import replace

from symexp.family.definitions import DIMENSION
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.reading.arguments import arguments
from symexp.reading.cursor import Cursor
from symexp.reading.definitions import shaped
from symexp.reading.items import Item, Unread, spelled, split
from symexp.reading.scripts import indexed, indices


def _is_d(item: Item | None) -> bool:
    return (
        item is not None
        and (item.is_symbol("partial") or (item.kind == "letter" and item.text == "d" and not item.accent))
        and not item.lower
    )


def is_derivative(item: Item | None) -> bool:
    if item is not None and item.is_fence() and item.inside:
        return is_derivative(item.inside[0]) and not any(x.is_symbol("+", "-") for x in item.inside)
    if item is not None and item.kind == "frac":
        above, below = item.parts
        return bool(above) and len(below) > 1 and _is_d(above[0]) and _is_d(below[0])
    return item is not None and item.is_symbol("nabla", "partial")


def slashed(cursor: Cursor) -> Item | None:
    """∂A/∂θ at the cursor, taken and made a fraction."""
    items, start = cursor.items, cursor.position
    slash = (
        next(
            (place for place in range(start, min(len(items), start + 12)) if items[place].is_symbol("/", "+", "-")),
            None,
        )
        if _is_d(items[start])
        else None
    )
    if slash is None or not items[slash].is_symbol("/"):
        return None
    end = slash + 1
    while end + 1 < len(items) and _is_d(items[end]) and (end == slash + 1 or items[start].upper):
        end += 2
    below = items[slash + 1 : end]
    if not below and end < len(items) and items[end].is_fence("(") and _is_d(next(iter(items[end].inside), None)):
        below, end = items[end].inside, end + 1
    if not below:
        return None
    cursor.position = end
    return Item("frac", "", items[start].first, items[end - 1].last, [items[start:slash], below])


def fraction(cursor: Cursor, item: Item) -> Node:
    (sign, *above), below = item.parts
    order = int(spelled(sign.upper)) if spelled(sign.upper) in list("23456789") else 1
    targets = list[Node]()
    starts = [place for place, x in enumerate(below) if _is_d(x) and not (place and _is_d(below[place - 1]))]
    for start, end in zip(starts, [*starts[1:], len(below)], strict=True):
        part, count = below[start + 1 : end], 1
        power = spelled(below[start].upper) or (spelled(part[-1].upper) if part else "")
        if power.isdigit() and order > 1 and len(starts) == 1 and len(power) == 1:
            part = part if below[start].upper else [*part[:-1], replace(part[-1], upper=[])]
            count = int(power)
        targets += [cursor.read(_without_transposing_prime(cursor, part))] * count
    if len(targets) != order or (sign.upper and order == 1):
        raise Unread(f"the order of the derivative '{item.shown}' is not clear")
    if not above:
        return _operator(cursor, item, targets)
    # ∂A/∂θ (θ) says where it is taken.
    fence = cursor.fence("(")
    names_only = fence and fence.is_bare and all(x.kind == "letter" or x.is_symbol(",") for x in fence.inside)
    if fence and names_only and len(above) == 1 and arguments(cursor, fence.inside).parameters:
        above.append(cursor.take())
    return cursor.scripted(_derivative(cursor, cursor.read(above), targets), item)


def _without_transposing_prime(cursor: Cursor, target: list[Item]) -> list[Item]:
    """The prime in ∂θ′ may be a transpose, and no second parameter."""
    glossary, last = cursor.glossary, target[-1] if len(target) == 1 else None
    if last is None or last.primes != 1 or last.lower or not glossary.axes(glossary.names.get(last.text, last.text)):
        return target
    return [replace(last, primes=0)] if cursor.reading.choose((last.text, "prime")) else target


def nabla(cursor: Cursor, item: Item) -> Node:
    order = spelled(item.upper)
    if order not in ("", "2", "T", "top"):
        raise Unread(f"'{item.shown}' was not understood")
    targets: list[Node | None] = []
    for part in filter(None, split(item.lower, ",")):
        singles = [[x] for x in part] if all(x.kind == "letter" for x in part) else [part]
        targets += [_target(cursor, single) for single in singles]
    if item.text == "partial" and not targets:
        raise Unread("a ∂ does not say what it is taken with respect to")
    if len(targets) > 1 and order != "2" and item.text == "nabla":
        raise Unread(f"'{item.shown}' was not understood")
    targets = (targets or [None]) * (2 if order == "2" and len(targets) < 2 else 1)
    node = _operator(cursor, item, targets)
    return n.Transpose(node) if order in ("T", "top") else node


def _target(cursor: Cursor, subscript: list[Item]) -> Node:
    """What ∇ or ∂ is taken in: a name, or for an index, that entry of the parameter."""
    glossary, first = cursor.glossary, subscript[0]
    if first.kind == "number" or (first.is_bare and first.text in "ijklrs" and first.text not in glossary.names):
        return indexed(cursor, cursor.family.theta, indices(cursor, subscript), glossary.axes(glossary.theta))
    return cursor.read(subscript)


def _operator(cursor: Cursor, item: Item, targets: Sequence[Node | None]) -> Node:
    """It reaches the last factor of its term that depends on its variable, and stops at another derivative."""
    factors = [cursor.signed_factor()]
    ends = [cursor.position]
    first = factors[0]
    names = {name for target in targets for name in _roots(target or cursor.family.theta)}

    def depends(factor: Node) -> bool:
        return bool(factor.free & names) or (
            any(map(cursor.glossary.is_parameter, names)) and cursor.glossary.uses_parameter(factor)
        )

    is_function = _is_function(first.operand if isinstance(first, n.Transpose) else first)
    if isinstance(first, n.Transpose) and is_function:  # ∇A(θ)ᵀ is the transpose of the gradient.
        return n.Transpose(_derivative(cursor, first.operand, targets))
    if isinstance(first, n.Pow) and _is_function(first.base) and cursor.reading.choose((item, "power"), fair=False):
        return n.Pow(_derivative(cursor, first.base, targets), first.exponent)
    start = cursor.position
    while (cursor.starts_factor() or (cursor.at("/", "*", "cdot") and not is_function)) and not is_derivative(
        cursor.peek(cursor.at("/", "*", "cdot"))
    ):
        sign = cursor.take().text if cursor.at("/", "*", "cdot") else ""
        factor = cursor.factor()
        factors[-1:] = (
            [n.Dot(factors[-1], factor)]
            if sign == "cdot"
            else [factors[-1], n.Div(build.ONE, factor) if sign == "/" else factor]
        )
        ends[-1:] = [cursor.position] if sign == "cdot" else [ends[-1], cursor.position]
    last = max((place for place, factor in enumerate(factors) if depends(factor)), default=0)
    if isinstance(factors[last], n.Transpose) and factors[last + 1 :]:  # θᵀT(x) is one number, and is not cut in two.
        last += 1
    if (
        cursor.position > start
        and ends[last] > start
        and (is_function or cursor.items[start - 1].is_fence())
        and cursor.reading.choose((item, "reach"), fair=False)
    ):
        factors, ends, last = [first], [start], 0
    cursor.position = ends[last]
    return _derivative(cursor, build.multiply(*factors[: last + 1]), targets)


def _is_function(node: Node) -> bool:
    """Whether it is A, L, log p or the like: a call whose gradient is one thing."""
    if isinstance(node, n.Call) and node.function in ("log", "exp"):
        return _is_function(node.arguments[0])
    return isinstance(node, n.LogPartition | n.Objective | n.Probability | n.Derivative) or (
        isinstance(node, n.Shorthand) and isinstance(node.head, n.Unknown | n.Objective | n.LogPartition)
    )


def _roots(target: Node) -> frozenset[str]:
    while isinstance(target, n.Index | n.Transpose | n.Pow):
        target = target.args[0]
    return target.free


def _at(cursor: Cursor, node: Node, value: Node | None) -> Node:
    return node if value is None else n.Let((n.Slot(cursor.glossary.theta, value),), node)


def _derivative(cursor: Cursor, body: Node, targets: Sequence[Node | None]) -> Node:
    glossary, theta = cursor.glossary, cursor.family.theta
    if not any(targets) and (slope := _in_own_argument(cursor, body, len(targets))) is not None:
        return slope
    # ∇A(θ′) is the gradient of A, taken at θ′.
    values = {x.parameter for x in body.walk() if isinstance(x, n.LogPartition | n.Objective | n.Probability)}
    elsewhere = None
    if len(values) == 1 and _is_function(body) and all(x is None or _roots(x) == {theta.text} for x in targets):
        value = values.pop()
        if (
            value != theta
            and (theta.text not in value.free or targets[0] is None)
            and not (glossary.usual and value.has(n.Shorthand))
        ):
            elsewhere, body = value, build.transform(body, {value: theta}.get)
    for target in reversed(targets):
        body = _once(cursor, body, target or _default_target(cursor, body))
    return _at(cursor, body, elsewhere)


def _in_own_argument(cursor: Cursor, call: Node, order: int) -> Node | None:
    """A bare ∇ on the student's own K(s) is in s, even if K depends on θ too."""
    if not (isinstance(call, n.Shorthand) and isinstance(call.head, n.Unknown)):
        return None
    glossary, definition = cursor.glossary, cursor.glossary.definitions.get(call.head.name)
    if definition is None or definition.body is None or definition.subscripts or len(definition.arguments) != 1:
        return None
    formal, body = n.Name(definition.arguments[0]), definition.body
    if glossary.is_parameter(formal.text) or glossary.variable(formal.text) or formal.text not in body.free:
        return None
    body = build.derivative(body, formal, order)
    head = replace(call.head, name=call.head.name + "'" * order)
    return n.Shorthand(head, n.Let((n.Slot(formal.text, call.head.arguments[0]),), body))


def _default_target(cursor: Cursor, body: Node) -> Node:
    glossary, reading = cursor.glossary, cursor.reading
    others = sorted(
        name for name in body.free if isinstance(reading.domains.get(name), n.ParameterSpace) or name in reading.loose
    )
    if (own := glossary.own_parameter) and getattr(body, "head", None) == n.Name(glossary.notation.log_partition):
        return n.Shorthand(n.Name(own.letter), own.value)
    if not glossary.uses_parameter(body) and len(others) == 1:
        return n.Name(others[0])
    if len(glossary.usual) == 1 and not body.has(n.LogPartition) and not reading.choose("natural gradient"):
        return n.Name(min(glossary.usual))
    if len(glossary.usual) > 1 and not body.has(n.LogPartition):
        reading.doubts.append("∇ was taken in the natural parameters")
    return cursor.family.theta


def _once(cursor: Cursor, body: Node, target: Node) -> Node:
    glossary = cursor.glossary
    target = target.operand if isinstance(target, n.Transpose) else target
    whole = target.array if isinstance(target, n.Index) else target
    if isinstance(whole, n.Shorthand) and isinstance(whole.body, n.Name):  # An estimate.
        return n.Derivative(body, replace(target, array=whole.body) if isinstance(target, n.Index) else whole.body)
    if isinstance(whole, n.Name) or (isinstance(whole, n.Transpose) and isinstance(whole.operand, n.Name)):
        if (name := min(whole.free)) in cursor.reading.loose and name not in body.free:
            cursor.reading.doubts.append(f"{name} is not defined")
        return n.Derivative(body, target)
    if isinstance(target, n.Shorthand | n.Datum) or isinstance(whole, n.Shorthand | n.Datum):
        # With respect to a defined symbol, which must then be the only way in for the parameter.
        def hidden(part: Node) -> Node | None:
            return (
                n.Name("#by")
                if part == whole or (isinstance(part, n.Shorthand) and part.head == getattr(whole, "head", None))
                else None
            )

        inner = build.transform(body, hidden)
        if "#by" in inner.free and not (glossary.uses_parameter(inner) and glossary.uses_parameter(whole)):
            slope = n.Derivative(
                inner, replace(target, array=n.Name("#by")) if isinstance(target, n.Index) else n.Name("#by")
            )
            return n.Shorthand(n.Derivative(body, target), n.Let((n.Slot("#by", whole),), slope))
    if (in_own := _in_own_parameter(cursor, body, target)) is not None:
        return n.Shorthand(n.Derivative(body, target), in_own)
    names = sorted(target.free)
    if len(names) != 1 or (glossary.is_parameter(names[0]) and glossary.axes(names[0])):
        raise Unread("symexp cannot differentiate with respect to that")
    # With respect to a function of one number, such as σ².
    return n.Shorthand(
        n.Derivative(body, target), n.Div(n.Derivative(body, n.Name(names[0])), n.Derivative(target, n.Name(names[0])))
    )


def _in_own_parameter(cursor: Cursor, body: Node, target: Node) -> Node | None:
    """In the student's own natural parameter, or in one entry of it with the others held still."""
    own, by = cursor.glossary.own_parameter, n.Name("#by")
    if own is None or len(cursor.glossary.natural) < 2:
        return None
    head = build.as_printed(target)
    symbol, places = (head.array, head.indices) if isinstance(head, n.Index) else (head, ())
    letter, _, number = symbol.text.partition("_") if isinstance(symbol, n.Name) else ("", "", "")
    if letter != own.letter or number not in "123456":
        return None
    places = (build.number(int(number)),) if number else places
    slope = n.Derivative(own.at(by, body, cursor.family), n.Index(by, places) if places else by)
    return n.Let((n.Slot(by.text, own.value),), slope)


def evaluated_at(cursor: Cursor, node: Node, bar: Item) -> Node:
    """… |_{θ = θ₀}, or an antiderivative between two limits."""
    *subject, start = split(bar.lower, "=")
    names = [cursor.read(part) for part in subject] or [cursor.family.theta]
    if bar.upper and not subject:
        names = [n.Name(x) for x in sorted(node.free) if x in cursor.reading.loose or cursor.glossary.variable(x)]
    if len(names) != 1 or not isinstance(names[0], n.Name):
        raise Unread("the place of evaluation was not understood")
    cursor.reading.loose.discard(names[0].text)
    domain = n.Array(build.REAL, (DIMENSION,)) if cursor.reading.is_used(names[0].text, "vector") else None
    values = (shaped(cursor, cursor.read(end), domain) for end in (split(bar.upper, "=")[-1], start) if end)
    ends = [n.Let((n.Slot(names[0].text, value),), node) for value in values]
    return n.Add((ends[0], n.Neg(ends[1]))) if bar.upper else ends[0]

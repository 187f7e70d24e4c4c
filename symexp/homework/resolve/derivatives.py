"""Derivatives: in what they are taken, and how far they reach."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from symexp import limits
from symexp.homework.resolve import arithmetic, names
from symexp.homework.resolve.reader import CONSTANT, Nudge, Reader, local_key, place_of
from symexp.homework.scope.symbols import Symbol
from symexp.homework.scope.usage import FUNCTION_LETTERS
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, Unread, find, letters_in, spelled, split
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

USUAL_TARGETS = frozenset(["theta", "w", "beta", "x"])
Body = Callable[[], Node]  # Reads what is differentiated, in whatever context the derivative sets up.


def starts_with_one(items: Items) -> bool:
    item = items[0]
    is_word = item.kind == "word" and item.text.lower() in ("hess", "grad")
    return is_word or item.is_symbol("nabla", "partial") or bool(_as_fraction(items) or forms.differentiation(item))


def _as_fraction(items: Items) -> tuple[Item, Items] | None:
    """∂f/∂x on one line as the fraction that it is, and the items after it."""
    if not (items[0].is_symbol("partial") or items[0].text == "d") or items[0].lower:
        return None
    term = forms.terms(items)[0]
    slash = next(
        (k for k in range(1, len(term) - 2) if term[k].is_symbol("/") and term[k + 1].text == term[0].text), None
    )
    if slash is None:
        return None
    end = slash + 1
    while end + 1 < len(term) and term[end].text == term[0].text:
        end += 2
    return replace(
        forms.made("frac", "", term[0], term[:slash], term[slash + 1 : end]), last=term[end - 1].last
    ), items[end:]


def parts_of(reader: Reader, items: Items) -> tuple[list[Items], Items, Items]:
    """A derivative's targets, its body if that stands on the fraction, and the items after its sign."""
    item, rest = _as_fraction(items) or (items[0], items[1:])
    if not (written := forms.differentiation(item)):
        return _targets_of_sign(reader, item, rest), [], rest
    targets = written.targets if written.targets[1:] else _repeated(reader, written)
    is_hessian = len(targets) == 2 and targets[0][0].text == targets[1][0].text
    return [[_untransposed(x[0], is_hessian)] if len(x) == 1 else x for x in targets], written.body, rest


def _targets_of_sign(reader: Reader, sign: Item, body: Items) -> list[Items]:
    """Of ∇_θ, ∇², ∂ⱼ or Hess, one for each order."""
    is_transposed = spelled(sign.upper) in ("T", "top")
    order = 2 if sign.text.lower() == "hess" else 1 if is_transposed else _order(sign.upper)
    indices = reader.usage.indices.union("0123456789", "ab" if reader.family else "") - reader.scope.model_names
    if sign.is_symbol("partial") and spelled(sign.lower) in indices:
        return [[replace(_unwritten_target(reader, sign, body)[0], lower=sign.lower)]] * order
    targets: list[Items] = [*filter(None, split(sign.lower, ","))] or [_unwritten_target(reader, sign, body)]
    return [joined(targets) if targets[1:] else targets[0]] * order


def _repeated(reader: Reader, written: forms.Differentiation) -> list[Items]:
    """The targets of a fraction with one ∂ below the line."""
    order, (target,) = _order(written.order), written.targets
    last = target[-1]
    if order == len(target) == 2 and all(x.is_name for x in target):
        return [[x] for x in target]  # As some write ∂θᵀθ for ∂θᵀ ∂θ.
    if order == 1:
        is_second = spelled(last.upper) == "2" and written.body and reader.either("order")
        return [[replace(last, upper=[])]] * 2 if is_second else [target]
    if not last.upper:
        raise Unread("the order of a derivative differs above and below the line")
    is_own = spelled(last.upper) == spelled(written.order)  # ∂σ⁴ is the second derivative in σ².
    return [[*target[:-1], replace(last, upper=[] if is_own else list(written.order))]] * order


def joined(targets: list[Items]) -> Items:
    return [forms.bracketed(*targets)]


def _untransposed(item: Item, is_hessian: bool) -> Item:
    is_marked = len(item.upper) == 1 and forms.is_transpose_mark(item.upper[0])
    is_primed = is_hessian or item.text in ("theta", "beta")
    return replace(item, upper=[] if is_marked else item.upper, primes=0 if is_primed else item.primes)


def _order(upper: Items) -> int:
    text = spelled(forms.unwrapped(upper)) or "1"
    if not text.isdecimal() or not 0 < int(text[:9]) <= limits.DERIVATIVE_ORDER:
        raise Unread(f"the order of a derivative must be a number up to the limit of {limits.DERIVATIVE_ORDER}")
    return int(text)


def _unwritten_target(reader: Reader, sign: Item, body: Items) -> Items:
    """For a bare ∇: the argument of the function after it, or the model's parameter, or the page's."""
    if argument := _argument_after(reader, sign, body):
        return argument
    if family := reader.family:
        return [forms.made("letter", family.usual[0].name if len(family.usual) == 1 else family.theta.text, sign)]
    present = reader.scope.letters_through(body) - {x.text for x in body[:1] if x.text in FUNCTION_LETTERS}
    options = sorted(present & reader.scope.parameters, key=lambda x: (x not in reader.usage.parameters, x))
    if not (options := options or sorted(present & USUAL_TARGETS)):
        raise Unread("it is not clear in what the gradient is taken")
    return [forms.made("letter", reader.choose(f"gradient {place_of(sign)}", options), sign)]


def _argument_after(reader: Reader, sign: Item, body: Items) -> Items:
    scope, start = reader.scope, [x for x in forms.terms(body)[0] if not forms.is_word(x, "log")]
    is_turned = start[1:] and start[1].is_fence() and start[1].inside and not starts_with_one(start[1].inside)
    call = [start[0], replace(start[1], upper=[])] if is_turned else start[:2]  # As in ∇A(η)ᵀ, but not ∇Z (∇Z)ᵀ.
    if not (head := forms.head_of(call) or forms.head_of(start[:1])):
        return ()
    own = scope.definitions.get(reader.symbol(head.item).key)
    written = (head if head.fence or not own else own.head).arguments.all
    if (
        own
        and len(own.head.arguments.all) == len(written) == 1
        and not (reader.family and scope.variable(written[0][0].text))
    ):
        return [forms.made("word", "argument", sign, written[0])]
    if _is_at_another_point(reader, head):
        return [forms.made("word", "argument", sign, written[-1])]
    return _parameters_among(reader, written, is_first_order=not sign.upper)


def _is_at_another_point(reader: Reader, head: forms.Head) -> bool:
    """As ∇A(η) and ∇A(2θ) are, where the model's parameter is θ."""
    family, last = reader.family, head.arguments.all[-1:]
    if not family or not last or head.item.text not in (family.notation.log_partition, family.notation.partition):
        return False
    letters = reader.scope.letters_through(last[0])
    is_the_models = forms.only(last[0]) and letters & (reader.scope.model_names | reader.scope.model_parameters)
    return not is_the_models and not family.usual


def _parameters_among(reader: Reader, arguments: list[Items], is_first_order: bool) -> Items:
    letters = [x for x in arguments if forms.only(x) and not reader.scope.variable(x[0].text)]
    parameters = [x for x in letters if reader.scope.is_parameter(reader.symbol(x[0]).letter)]
    if not letters or (reader.family and len(parameters) != 1 and not (parameters and reader.family.usual)):
        return ()
    first, *others = chosen = parameters or letters
    if not others or others[0][0].text == first[0].text:
        return first
    return reader.choose("the gradient's parameters", [joined(chosen), *chosen * is_first_order])


def derivative(reader: Reader, items: Items) -> arithmetic.Taken:
    targets, body, rest = parts_of(reader, items)
    stands_alone = not (body or rest) and any(side[0] is items[0] for side in reader.sides)
    if stands_alone and reader.scope.facts:  # "∂/∂θ =" is that of the formula last worked out.
        reader.guess("what is differentiated", [0])
        body = next((x.value for x in reversed([*reader.scope.facts.values()]) if not starts_with_one(x.formula)), body)
    if body:
        node = differentiated(reader, lambda: arithmetic.expression(reader, body), targets)
        return (arithmetic.with_scripts(reader, node, items[0]) if items[0].kind == "frac" else node), rest
    body, rest = operand(reader, items[0], targets, rest)
    last, has_call = body[-1], len(body) > 1 and body[-2].is_name
    is_outside = spelled(last.upper) in ("T", "top") and (has_call or (len(body) == 1 and last.is_name))
    if is_outside:  # In ∇A(θ)ᵀ it is the gradient that is transposed.
        body = [*body[:-1], replace(last, upper=[])]
    node = differentiated(reader, lambda: arithmetic.expression(reader, body), targets)
    return n.Transpose(node) if is_outside or spelled(items[0].upper) in ("T", "top") else node, rest


def operand(reader: Reader, sign: Item, targets: list[Items], items: Items) -> tuple[Items, Items]:
    """A derivative reaches the last factor of its term that depends on its variable, and stops at another one."""
    if not items:
        raise Unread(f"nothing follows '{sign.shown}'")
    items = forms.paired_bars(items)
    slash = find(items[:3], "/")
    inner = [x for x in items[:slash] if not x.is_symbol("partial", "nabla")]
    ask = reader.either if len(inner) == slash else reader.unusually  # Two signs in a row have one operand.
    if slash and forms.head_of(inner) and not ask(f"slash after {place_of(sign)}"):
        return items[:slash], items[slash:]  # As in ∇Z / Z.
    unsigned = items[items[0].is_symbol("-") :]
    found, after = arithmetic.factors(reader, unsigned, lambda item: starts_with_one([item]))
    first, ends = unsigned[0], _ends(unsigned, found, _last_dependent(reader, targets, unsigned, found))
    rest = reader.choose(question := f"derivative {place_of(sign)}", ends)
    if rest is not ends[0] and first.is_fence() and not after and reader.sides and reader.sides[0][0] is sign:
        reader.unusual.add(question)  # A product that is all of the left side is there to be differentiated.
    may_go_on = after and not first.is_fence() and not starts_with_one(after)
    rest = [] if may_go_on and reader.unusually(f"terms {place_of(sign)}") else rest
    return items[: len(items) - len(rest)], rest


def _ends(items: Items, factors: list[arithmetic.Taken], last: int) -> list[Items]:
    """What may be left after the derivative, the likeliest first. `last` is the last factor that has its variable."""
    if any(isinstance(node, n.Transpose) for node, _ in factors[:last]):
        last = len(factors) - 1  # aᵀW is only a part of the number aᵀWb.
    first, (node, short), long = items[0], factors[0], factors[last][1]
    if not last:
        return [long]
    if first.is_fence() or len(items) - len(short) > 1:  # It may end with that first bracket.
        is_turned = isinstance(node, n.Transpose) and not first.is_fence() and first.text != "T"
        return [short, long] if is_turned else [long, short]
    is_another = short[0].is_fence() and starts_with_one(short[0].inside or short)  # As in ∇Z (∇Z)ᵀ.
    return [short, long] if is_another else [long]


def _last_dependent(reader: Reader, targets: list[Items], items: Items, factors: list[arithmetic.Taken]) -> int:
    scope = reader.scope
    letters = {scope.aliases.get(x, x) for target in targets for x in letters_in(target[:1])}
    letters |= scope.model_parameters if letters & scope.model_parameters else set()
    cuts = [0, *(len(items) - len(rest) for _, rest in factors)]
    used = (
        node.free | scope.letters_through(items[a:b]) for (node, _), a, b in zip(factors, cuts, cuts[1:], strict=False)
    )
    return max((place for place, own in enumerate(used) if own & letters), default=len(factors) - 1)


def differentiated(reader: Reader, body: Body, targets: list[Items]) -> Node:
    """The derivative in each target in turn."""
    if not targets:
        return build.substitute(body(), {CONSTANT.text: build.ZERO})
    return _once(reader, lambda: differentiated(reader, body, targets[:-1]), forms.unwrapped(targets[-1]))


def _once(reader: Reader, body: Body, target: Items) -> Node:
    if len(parts := [part for part in split(target, ",") if part]) > 1:
        return n.Vector(tuple(_once(reader, body, part) for part in parts))
    if target[0].kind == "word" and target[0].text == "argument":
        actual = target[0].inside
        if forms.only(actual):
            return _once(reader, body, actual)

        def at(point: Node) -> Node:
            with reader.within({(place_of(actual[0]), ""): point}):
                return body()

        point = reader.context.locals.get((place_of(actual[0]), ""))  # That of the derivative around this one.
        return primed(reader, at, point or arithmetic.expression(reader, actual), 1)
    if not forms.only(target):
        return _in_a_formula(reader, body, target)
    symbol = reader.symbol(target[0])
    if symbol.power:
        return _in_a_power(reader, body, target[0])
    node = arithmetic.expression(reader, target)
    if symbol.stage and isinstance(node, n.Shorthand) and _is_stored(node.body):  # An estimate is its parameter there.
        node = node.body
    if _is_stored(node):
        return n.Derivative(body(), node)
    if isinstance(node, n.Index) and (squares := _under_a_root(node.array)):
        return n.Mul((build.TWO, node, n.Derivative(body(), n.Index(squares, node.indices))))  # The model has σₖ².
    # It is defined by a formula, or it stands for an argument. What mentions it is differentiated, or else the
    # chain rule goes through the parameters that both depend on.
    own = n.Name(reader.fresh(f"at~{symbol.letter}", node))
    if (slope := _in_a_defined_entry(reader, body, symbol, own)) is not None:
        return slope
    with reader.within({local_key(symbol): own}):
        inner = body()
    rebound = {x.name for x in inner.walk() if isinstance(x, n.Binder)} & set(map(spelled, symbol.indices))
    # The ηₖ under ∑ₖ is not the one entry that is meant.
    is_direct = own.text in _undifferentiated(inner).free and not rebound
    shared = node.free & inner.free & reader.scope.parameters
    if is_direct and not (shared and isinstance(node, n.Shorthand) and not reader.either("partial derivative")):
        return n.Let((n.Slot(own.text, of_any_shape(node)),), n.Derivative(inner, own))
    return _through_parameters(reader, body(), node, replace(target[0], lower=[]))


def _undifferentiated(node: Node) -> Node:
    return _undifferentiated(node.body) if isinstance(node, n.Derivative) else node


def _in_a_defined_entry(reader: Reader, body: Body, symbol: Symbol, amount: n.Name) -> Node | None:
    """In one ηᵢ = θᵀxᵢ, of a sum over all the data. None if the body is not written in them."""
    if len(symbol.all_indices) != 1 or spelled(symbol.all_indices[0]) not in reader.usage.rows:
        return None
    nudge = Nudge(amount, [arithmetic.expression(reader, index) for index in symbol.all_indices])
    with reader.within(nudges={**reader.context.nudges, symbol.key: nudge}):
        inner = body()
    return n.Let((n.Slot(amount.text, build.ZERO),), n.Derivative(inner, amount)) if amount.text in inner.free else None


def of_any_shape(point: Node) -> Node:
    """A 0 may be the zero vector."""
    return n.Mul((point, n.Name("any~v"))) if point == build.ZERO else point


def _is_stored(node: Node) -> bool:
    return isinstance(node, n.Name) or (isinstance(node, n.Index) and isinstance(node.array, n.Name))


def _under_a_root(node: Node) -> Node | None:
    is_a_root = isinstance(node, n.Call) and node.function == "sqrt" and _is_stored(node.args[0])
    return node.args[0] if is_a_root else None


def _in_a_power(reader: Reader, body: Body, item: Item) -> Node:
    """In σ² or in Σ⁻¹."""
    symbol, plain = reader.symbol(item), replace(item, upper=item.upper[: -len(reader.symbol(item).power)])
    node, exponent = arithmetic.expression(reader, [plain]), arithmetic.expression(reader, symbol.power)
    if exponent == build.number(-1) and isinstance(node, n.Name | n.Index):
        slope = _once(reader, body, [plain])
        return n.Neg(n.Mul((n.Transpose(node), slope, n.Transpose(node))))
    if isinstance(whole := arithmetic.expression(reader, [item]), n.Name | n.Index):
        return n.Derivative(body(), whole)
    lower = node if exponent == build.TWO else n.Pow(node, build.subtract(exponent, build.ONE))
    return n.Div(_once(reader, body, [plain]), n.Mul((exponent, lower)))


def _in_a_formula(reader: Reader, body: Body, target: Items) -> Node:
    return _through_parameters(reader, body(), arithmetic.expression(reader, target), None)


def _through_parameters(reader: Reader, body: Node, target: Node, whole: Item | None) -> Node:
    """df/dη = (df/dφ) / (dη/dφ), with the inverse of the Jacobian where η has several entries."""
    vector, indices = (target.array, target.indices) if isinstance(target, n.Index) else (target, ())
    inputs = sorted(vector.free & reader.scope.parameters or vector.free)
    if len(inputs) > 1 and whole is not None and not indices and (stacked := names.numbered_entries(reader, whole)):
        vector, indices = stacked, tuple(build.number(k) for k, x in enumerate(stacked.entries, 1) if x == target)
        inputs = sorted(vector.free & reader.scope.parameters)
    slopes = [(n.Derivative(body, n.Name(x)), n.Derivative(vector, n.Name(x))) for x in inputs]
    if len(inputs) == 1 and not indices:
        if reader.scope.is_array(inputs[0]) and (body.has(n.Rows, n.Objective) or target.has(n.Probability)):
            reader.doubts.append("it is not clear what is held fixed in a derivative in a formula of a vector")
        if reader.scope.is_array(inputs[0]) and reader.either("a number made of a vector"):  # Such as σ(wᵀx).
            return n.Div(*(n.Dot(slope, slopes[0][1]) for slope in slopes[0]))
        return n.Div(*slopes[0])
    if inputs and not indices and not vector.has(n.Vector):  # A linear predictor, say. Any one input then tells.
        reader.doubts.append("it is not clear what is held fixed in a derivative in a formula of several parameters")
        top, bottom = reader.choose("the input of a formula", slopes)
        return n.Div(n.Dot(top, bottom), n.Dot(bottom, bottom))
    if not inputs or not vector.has(n.Vector):
        raise Unread("symexp cannot take a derivative in a formula of several parameters")
    gradient, jacobian = (n.Vector(column) for column in zip(*slopes, strict=True))
    return names.entry(n.Mul((n.Pow(jacobian, build.number(-1)), gradient)), list(indices))


def primed(reader: Reader, function: Callable[[Node], Node], argument: Node, order: int) -> Node:
    """f″(a), for a function of one argument."""
    if order > limits.DERIVATIVE_ORDER:
        raise Unread(f"it has a derivative of an order above the limit of {limits.DERIVATIVE_ORDER}")
    own = n.Name(reader.fresh("at~t", argument))
    return n.Let((n.Slot(own.text, of_any_shape(argument)),), build.derivative(function(own), own, order))

"""Symbols that the page has defined. A definition is read afresh at each use, with its arguments bound."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from symexp.homework.resolve import arithmetic, derivatives, laws, names, objectives, variables
from symexp.homework.resolve.reader import CONSTANT, Local, Reader, local_key, place_of
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Definition
from symexp.homework.scope.symbols import OLD, Symbol, symbol_of
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, Unread, find, letters_in, spelled
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

EARLIER, LATER = "what an earlier problem declared", "what is defined further on"
STILL = "is still as an earlier part defined it"
DISAGREES = "it does not agree with line {}, and symexp cannot tell which is at fault"
HELD_FIXED = "the E step's weights are held fixed"
UNDONE: dict[str, Callable[[Node], Node]] = {
    "log": build.exp,
    "logit": lambda node: build.call("sigmoid", node),
    "": lambda node: node,
}


def definition_of(reader: Reader, symbol: Symbol, indices: int | None = None) -> Definition | None:
    """By its name and its number of indices: the one in force, or else one from further on."""
    scope, count = reader.scope, symbol.key[1] if indices is None else indices
    for table in (scope.definitions, scope.later):
        for found in filter(None, (table.get((name, count)) for name in _spellings(reader, symbol))):
            if found in reader.context.expanding:
                continue
            if not (found.bodies or found.quantity or found.normalises):
                reader.guess(f"the unread definition of {symbol.name} does not matter", [0])
                return None
            if table is scope.definitions and _is_outdated(reader, symbol, found):
                return None
            if reader.supposing(LATER) if table is scope.later else not found.is_earlier or reader.supposing(EARLIER):
                if found.is_result:
                    reader.doubts.append(DISAGREES.format(found.head.item.line))
                return found
    return None


def _spellings(reader: Reader, symbol: Symbol) -> list[str]:
    """A parameter as a function's label, as in h_θ(x), may come and go."""
    scope, name = reader.scope, symbol.key[0]
    if symbol.letter not in scope.function_letters or "~" in name or "'" in name:
        return [name]
    if symbol.label in scope.parameters | {"theta", scope.usage.count}:
        return [name, symbol.letter]
    return [name] if symbol.label else [name, f"{name}_theta", f"{name}_w"]


def _is_outdated(reader: Reader, symbol: Symbol, found: Definition) -> bool:
    is_of_another_part = found.section != reader.scope.section and found.bodies and not found.is_earlier
    question = f"{symbol.name} {STILL}"
    return bool(is_of_another_part and not reader.family and not reader.guess(question, [True, False]))


def value(reader: Reader, item: Item, symbol: Symbol) -> Node | None:
    """A defined symbol without brackets. It may have more indices than its definition, or fewer."""
    count = len(symbol.all_indices)
    if definition := definition_of(reader, symbol):
        return _worth(reader, definition, symbol, [])
    if count and (definition := definition_of(reader, symbol, count - 1) or definition_of(reader, symbol, 0)):
        return _with_more_indices(reader, definition, item, symbol)
    # N is the total of the Nₖ, and ℓ that of the ℓᵢ.
    is_a_total = symbol.letter in {*reader.usage.ends, reader.count.text, *["ell"] * bool(reader.family)}
    if symbol.name == symbol.letter and symbol.letter not in reader.scope.model_names and not is_a_total:
        if definition := definition_of(reader, symbol, count + 1):
            return _stacked(reader, definition, item, symbol)
        if not count and (vector := names.numbered_entries(reader, item)):
            return n.Shorthand(n.Name(symbol.name), vector)
    return None


def applied(reader: Reader, item: Item, symbol: Symbol, arguments: forms.Arguments) -> Node | None:
    """A defined function. One that was defined with no arguments may be written with the symbols that it has."""
    count = len(symbol.all_indices)
    definition = definition_of(reader, symbol) or (definition_of(reader, symbol, 0) if count else None)
    if definition is None:
        return None
    formals = [x[0].text for x in definition.head.arguments.all]
    if len(arguments.all) < len(formals) and formals.count(arguments.all[0][0].text) > 1:
        return None  # H(p₁) is not the H(p₁, p₂) that was defined.
    given = {reader.symbol(x[0]).letter for x in arguments.all if forms.only(x)} - {*formals}
    is_squared = [bool(x[0].upper) for x in arguments.all] != [bool(x[0].upper) for x in definition.head.arguments.all]
    is_another = is_squared or given & reader.scope.model_parameters
    if symbol.letter in objectives.INFORMATION_LETTERS and reader.family and is_another:
        return None  # The information in θ is not that in μ, with θ put in.
    if symbol.letter == "H" and _is_another_entropy(reader, formals, arguments):
        return None
    is_constant = definition.bodies and formals and letters_in(definition.bodies[0]).isdisjoint(formals)
    if is_constant and formals[0].isupper() and letters_in(arguments.all[0]) != {formals[0]}:
        reader.doubts.append(f"{item.shown} was given a value only for {formals[0]}")
    if _may_be_reparametrised(reader, definition.head.arguments.all, arguments.all):
        reader.doubts.append(f"{item.shown} may be a function of the other parameter here, and not the one defined")
    if not definition.head.fence:
        inside = {x for body in definition.bodies for x in reader.scope.letters_through(body)} | {"theta"}
        letters = [x and reader.symbol(x).letter for x in map(forms.only, arguments.all)]
        if not all(letters) or (definition.bodies and not inside.issuperset(letters) and not letters[1:]):
            return None
    if len(symbol_of(definition.head.item, reader.scope).all_indices) == count:
        return _worth(reader, definition, symbol, arguments.all)
    whole = _worth(reader, definition, symbol._replace(indices=(), row=()), arguments.all)
    return names.entry(whole, [arithmetic.expression(reader, index) for index in symbol.all_indices])


def _is_another_entropy(reader: Reader, formals: list[str], arguments: forms.Arguments) -> bool:
    """H(p) is not the H(y) of one variable, nor the cross-entropy H(p, q). Nor is H(X) the H(Z) that was worked out."""
    first = spelled(arguments.all[0])
    is_of_the_model = first in reader.scope.density_letters or (first.isupper() and reader.scope.variable(first))
    return len(arguments.all) < len(formals) or (bool(is_of_the_model) and first not in formals)


def _may_be_reparametrised(reader: Reader, formals: list[Items], arguments: list[Items]) -> bool:
    """As I(q) may be, after I(η) was defined for an η that is a formula in q."""
    pairs = ((forms.only(x), forms.only(y)) for x, y in zip(formals, arguments, strict=False))
    letters = ([reader.scope.letters_through([item]) for item in pair if item] for pair in pairs if all(pair))
    return any(formal < actual or actual < formal for formal, actual in letters)


def _worth(reader: Reader, definition: Definition, symbol: Symbol, arguments: list[Items]) -> Node:
    own = symbol_of(definition.head.item, reader.scope)
    values, formals = dict[Local, Node](), definition.head.arguments.all
    for formal, actual in zip(own.all_indices, symbol.all_indices, strict=False):
        values |= bound_to(reader, formal, actual)
    passed, stage = passed_to(reader, formals, arguments)
    stage = stage or (OLD if _is_held_fixed(reader, definition) else reader.context.stage)
    with reader.expanding(definition, values | passed, stage=stage):
        body = _body(reader, definition, symbol, arguments)
    indices = [arithmetic.expression(reader, index) for index in symbol.all_indices]
    if nudge := reader.context.nudges.get(symbol.key):
        is_it = (n.Compare("==", *pair) for pair in zip(indices, nudge.indices, strict=True))
        body = n.Add((body, build.multiply(nudge.amount, *is_it)))
    head = n.Unknown(symbol.name, tuple(passed.values())) if passed else names.entry(n.Name(symbol.name), indices)
    return n.Shorthand(head, build.call("sqrt", body) if spelled(own.power) == "2" else body)


def _body(reader: Reader, definition: Definition, symbol: Symbol, arguments: list[Items]) -> Node:
    if definition.normalises:
        return laws.normaliser(reader, definition.normalises, symbol)
    if not definition.bodies:
        if len(arguments) > len(definition.head.arguments.all) > 0:
            return objectives.by_letter(reader, symbol, arguments)
        return objectives.quantity(reader, definition.quantity)
    is_objective = definition.head.item.text in objectives.LETTERS and objectives.has_likelihood(reader)
    options: list[Items] = [*definition.bodies, *[()] * (is_objective and definition.quantity == objectives.MISNAMED)]
    if is_objective and len(arguments) > len(definition.head.arguments.all) > 0:
        options.append(())
    if not (body := reader.choose(f"the meaning of {symbol.name}", options)):
        return objectives.by_letter(reader, symbol, arguments)
    node = arithmetic.expression(reader, body)
    return UNDONE[definition.head.under](
        build.substitute(node, {CONSTANT.text: build.ZERO}) if CONSTANT.text in node.free else node
    )


def _is_held_fixed(reader: Reader, definition: Definition) -> bool:
    """EM's responsibilities are often defined at θ, and then meant at its old value."""
    head, body = definition.head, definition.bodies[0] if definition.bodies else []
    is_ratio = bool(body) and (
        body[0].kind == "frac" or (body[0].text in "pP" and find(body[-1].parts[0] if body[-1].parts else [], "|"))
    )
    is_total = bool(body) and body[0].is_symbol("sum") and not letters_in(body) & reader.scope.parameters
    is_ratio = is_ratio or (is_total and any(x.parts and find(x.parts[0], "|") for x in body))  # Nₖ = ∑ p(z = k | xᵢ).
    has_hidden = "z" in reader.usage.letters or any(Cue.HIDDEN in roles for roles in reader.usage.roles.values())
    has_hidden = has_hidden or bool(reader.family and reader.family.hidden) or head.item.text in ("gamma", "r", "tau")
    return bool(is_ratio and has_hidden and (head.item.lower or head.item.upper or head.fence)) and reader.supposing(
        HELD_FIXED
    )


def _with_more_indices(reader: Reader, definition: Definition, item: Item, symbol: Symbol) -> Node:
    """An entry of it, or what it is at one datum."""
    count = len(symbol_of(definition.head.item, reader.scope).all_indices)
    indices, place = list(symbol.all_indices), variables.row_among(reader, item, symbol)
    if place is not None and not count + 1 < len(indices):
        shorter = symbol._replace(row=(), indices=tuple(x for k, x in enumerate(indices) if k != place))
        plain = _worth(reader, definition, shorter, [])
        is_stacked = plain.has(n.Tabulated) or any(name.startswith("data~") for name in plain.free)
        if is_stacked == reader.either(f"{symbol.name} at a datum"):
            with reader.within(datum=arithmetic.expression(reader, indices[place])):
                at_datum = _worth(reader, definition, shorter, [])
            if at_datum != plain:
                return at_datum
    whole = _worth(reader, definition, symbol._replace(row=(), indices=tuple(indices[:count])), [])
    return names.entry(whole, [arithmetic.expression(reader, index) for index in indices[count:]])


def _stacked(reader: Reader, definition: Definition, item: Item, symbol: Symbol) -> Node | None:
    """The vector of μᵢ for all i. Where a sum over the data is around, it may be that datum's."""
    own = symbol_of(definition.head.item, reader.scope).all_indices
    index = own[0] if own[0][0].text in reader.usage.rows and not symbol.row else own[-1]
    if not forms.only(index) or (symbol.letter in reader.usage.alone and reader.either(f"{symbol.name} is apart")):
        return None
    is_row, name = index[0].text in reader.usage.rows, reader.fresh(f"each~{index[0].text}")
    marker = [forms.made("letter", name, item)]
    indices = (marker, *symbol.all_indices) if index is own[0] else (*symbol.all_indices, marker)
    at_hand = reader.context.datum if is_row else None
    domain = reader.rows if is_row else n.Abstract(index[0].text)
    with reader.within({(name, ""): at_hand or n.Name(name)}, ranges={**reader.context.ranges, name: domain}):
        body = _worth(reader, definition, symbol._replace(row=(), indices=indices), [])
    return (at_hand and body) or n.Shorthand(n.Name(symbol.name), n.Tabulated((n.Binder(name, domain),), body))


def bound_to(reader: Reader, formal: Items, actual: Items) -> dict[Local, Node]:
    """What one argument binds. A definition is read where it is used, so an argument as declared binds nothing."""
    if spelled(formal) == spelled(actual):
        return {}
    if (cut := find(formal, "=")) is not None:
        return bound_to(reader, formal[cut + 1 :], actual[(find(actual, "=") or -1) + 1 :])
    if not forms.only(formal):
        if forms.has_dots(formal) and (forms.only(actual) or forms.has_dots(actual)):
            return {}
        raise Unread(f"'{actual[0].shown}' does not fit the argument of its definition")
    own, values = symbol_of(formal[0], reader.scope), dict[Local, Node]()
    if (item := forms.only(actual)) and own.all_indices:
        other = reader.symbol(item)
        for first, second in zip(own.all_indices, other.all_indices, strict=False):
            values |= bound_to(reader, first, second) if forms.only(first) else {}
        if other.key == own.key:
            return values
    node = reader.context.locals.get((place_of(actual[0]), "")) or variables.argument_value(reader, actual)
    if node == build.ZERO and own.letter in reader.usage.transposed:
        node = derivatives.of_any_shape(node)
    if spelled(own.power) == "2":
        is_square = isinstance(node, n.Pow) and node.exponent == build.TWO
        return values | {local_key(own): node.args[0] if is_square else build.call("sqrt", node)}
    return values | {local_key(own): node}


def passed_to(reader: Reader, formals: list[Items], arguments: list[Items]) -> tuple[dict[Local, Node], str]:
    """What a list of arguments binds, by position or else by letter, and the stage that it puts the parameters at."""
    values, stage = dict[Local, Node](), ""
    by_letter = {reader.scope.aliases.get(x[0].text, x[0].text): x for x in formals[::-1] if forms.only(x)}
    for place, actual in enumerate(arguments):
        symbol = reader.symbol(actual[0]) if forms.only(actual) else None
        formal = (
            formals[place] if len(formals) == len(arguments) else by_letter.get(symbol.letter if symbol else "", ())
        )
        if spelled(formal) == spelled(actual):
            continue
        is_stage = symbol and is_collection(reader, symbol.letter) and local_key(symbol) not in reader.context.locals
        if symbol and is_stage and (not formal or formal[0].text == symbol.letter):
            stage = "" if formal and symbol_of(formal[0], reader.scope).stage else stage_of(reader, symbol)
        elif formal := formal or _implied_formal(reader, actual, formals[place : place + 1]):
            values |= bound_to(reader, formal, actual)
    return values, stage


def _implied_formal(reader: Reader, actual: Items, at_its_place: list[Items]) -> Items:
    """What an argument is a value of, where no signature says: θ for θ′ or θ₀, and x for xᵢ."""
    if item := forms.only(actual):
        symbol = reader.symbol(item)
        is_marked = (symbol.name, symbol.stage, symbol.all_indices) != (symbol.letter, "", ())
        is_whole = not symbol.all_indices or variables.has_row(reader, item, symbol)
        return [replace(forms.bare(item), accent="", upper=list(symbol.power))] if is_marked and is_whole else ()
    if forms.has_dots(actual) or actual[0].is_fence("{"):
        return ()
    if not at_its_place:
        raise Unread(f"it is not clear which symbol '{actual[0].shown}' is a value of")
    return at_its_place[0]


def is_collection(reader: Reader, letter: str) -> bool:
    """Whether θ only names all the other parameters together."""
    if letter not in ("theta", "Theta") or (reader.family and not reader.family.density):
        return False
    laws_have_it = any(letter in reader.scope.letters_through(law.parts) for law in reader.scope.laws)
    has_others = bool(reader.scope.parameters - {letter})
    return (
        has_others
        and not laws_have_it
        and (bool(reader.scope.laws or reader.family) or letter not in reader.usage.transposed)
    )


def stage_of(reader: Reader, symbol: Symbol) -> str:
    if symbol.stage and symbol.stage != OLD:
        reader.stages[symbol.letter] = symbol.stage
        return ""
    return symbol.stage or symbol.name.removeprefix(symbol.letter).lstrip("_") if "~" not in symbol.name else "other"


def _has_it_too(reader: Reader, function: Symbol, point: Item) -> bool:
    """As f(t) = a log t has the a of f′(a), which must stay fixed while t moves."""
    own = reader.scope.definitions.get(function.key)
    formals = {x for part in own.head.arguments.all for x in letters_in(part)} if own else set()
    return bool(own and formals and own.bodies and point.text in letters_in(own.bodies[0]) - formals)


def derivative_of(
    reader: Reader, item: Item, fence: Item, apply: Callable[[Reader, Item, Symbol, Item], Node | None]
) -> Node | None:
    """f′(a), or Ȧ(θ). None if f′ has a definition of its own, or f is no function."""
    order = item.primes or len(item.accent) - 2
    plain = replace(item, primes=0, accent="" if item.accent in ("dot", "ddot") else item.accent, upper=[])
    if (
        order > 1
        and not definition_of(reader, reader.symbol(plain))
        and reader.symbol(first := replace(plain, primes=1)).key in reader.scope.definitions
    ):
        plain, order = first, order - 1  # Only f′ was given a formula.
    own, arguments = reader.symbol(plain), forms.arguments(fence.inside).all
    letters = reader.scope.function_letters | reader.scope.model_letters | {"sigma", "psi", "Gamma", "Phi"}
    if definition_of(reader, reader.symbol(item)) or (own.letter not in letters and not definition_of(reader, own)):
        return None
    chosen = next((x for x in arguments[::-1] if forms.only(x) and reader.scope.is_parameter(x[0].text)), arguments[0])
    if forms.only(chosen) and not reader.symbol(chosen[0]).stage and not _has_it_too(reader, own, chosen[0]):

        def whole() -> Node:
            if (node := apply(reader, plain, own, fence)) is None:
                raise Unread(f"it is not clear what '{item.shown}' is the derivative of")
            return node

        return derivatives.differentiated(reader, whole, [chosen] * min(order, 9))

    def at(point: Node) -> Node:
        marker = forms.made("letter", "#point", item, chosen)  # Its letters say which parameter it is a value of.
        inside = [
            x for part in arguments for x in (*([marker] if part is chosen else part), forms.made("symbol", ",", item))
        ]
        with reader.within({("#point", ""): point}):
            node = apply(reader, plain, own, replace(fence, parts=[inside[:-1]]))
        if node is None:
            raise Unread(f"it is not clear what '{item.shown}' is the derivative of")
        return node

    return derivatives.primed(reader, at, arithmetic.expression(reader, chosen), order)

"""What a symbol is worth: something bound, defined, random, the model's, standard, or else arbitrary."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from symexp.homework.resolve import (
    any_joint,
    arithmetic,
    defaults,
    definitions,
    laws,
    model,
    objectives,
    opaque,
    probabilities,
    variables,
)
from symexp.homework.resolve.reader import OF_LENGTH, Reader, local_key
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.symbols import OLD, Symbol
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, Unread, spelled
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import GREEK
from symexp.language.nodes import Node

SURELY_FUNCTIONS = frozenset("fghFG")  # Even before a bracket with a sum in it.


def named(reader: Reader, items: Items) -> arithmetic.Taken:
    """A symbol, with the bracket after it if that holds its arguments."""
    item, rest = items[0], items[1:]
    if item.kind == "text":
        item = replace(item, kind="word")
    if item.primes == 1 and _is_transpose(reader, item, rest):
        item = replace(item, primes=0, upper=[*item.upper, forms.made("symbol", "top", item)])
    fence = rest[0] if rest and rest[0].is_fence() else None
    if item.text == "p" and "p" in reader.scope.aliases and fence and _holds_a_variable(reader, fence):
        item = replace(item, text="P")  # The page has p for a chance too, as in p(x) = pˣ(1 - p)¹⁻ˣ.
    symbol = reader.symbol(item)
    if fence and spelled(fence.inside) == "cdot" and fence.is_bare:  # As in ℓ(·).
        fence, rest = None, rest[1:]
    if fence and (call := _call(reader, item, symbol, fence)) is not None:
        return arithmetic.with_scripts(reader, call, fence), rest[1:]
    if symbol.power and (square := reader.context.locals.get((f"{local_key(symbol)[0]}^{spelled(symbol.power)}", ""))):
        return square, rest
    node = reader.noted(value(reader, item, symbol), [_unraised(item, symbol)], is_symbol=True)
    return _raised(reader, node, symbol), rest


def _holds_a_variable(reader: Reader, fence: Item) -> bool:
    first = next(iter(forms.arguments(fence.inside).of), ())
    return bool(
        first and (reader.scope.variable(first[0].text) or forms.is_number(first)) and not forms.terms(first)[1:]
    )


def _call(reader: Reader, item: Item, symbol: Symbol, fence: Item) -> Node | None:
    if reader.purpose.has_any_joint and any_joint.is_probability(item, fence):
        chance = any_joint.probability(reader, forms.arguments(fence.inside))
        return reader.noted(n.Shorthand(n.Name(f"p~{item.first.start}"), chance), [item, forms.bare(fence)], True)
    if reader.scope.wider and opaque.is_arbitrary(reader, item, symbol, fence):
        return reader.noted(opaque.function(reader, item, symbol, fence), [item, forms.bare(fence)], is_symbol=True)
    if (node := _applied(reader, item, symbol, fence)) is None:
        return None
    if spelled(symbol.power) == "-1" and not _may_be_reciprocal(reader, symbol):
        raise Unread(f"symexp does not work out the inverse function '{item.shown}'")
    return _raised(reader, reader.noted(node, [_unraised(item, symbol), forms.bare(fence)], is_symbol=True), symbol)


def _unraised(item: Item, symbol: Symbol) -> Item:
    count = len(symbol.power) + symbol.is_transposed
    return replace(item, upper=item.upper[:-count]) if count else item


def _is_transpose(reader: Reader, item: Item, rest: Items) -> bool:
    """Statisticians write X′y. A prime is taken so where a factor follows, and is tried as a name's too."""
    if item.text in reader.usage.turned_by_prime:
        return True
    if not rest or rest[0].kind in ("symbol", "relation") or (item.text + "'", "") in reader.context.locals:
        return item.font == "bold" and reader.either("primes transpose")
    if rest[0].kind == "fence" and item.text in reader.scope.function_letters | reader.scope.model_letters:
        return False
    is_likely = (
        item.font == "bold" or item.text == "X" or (rest[0].is_name and item.text not in reader.scope.model_names)
    )
    return is_likely != reader.either("primes transpose")


def _may_be_reciprocal(reader: Reader, symbol: Symbol) -> bool:
    return symbol.letter in ("Z", "I", "H", "J", "F", "C", "B", "Gamma", "S", "V", "Sigma", "W")


def _raised(reader: Reader, node: Node, symbol: Symbol) -> Node:
    node = arithmetic.raised(reader, node, symbol.power) if symbol.power else node
    return n.Transpose(node) if symbol.is_transposed else node


def is_taken(reader: Reader, items: Items) -> bool:
    """Whether a standard function's name means something else here: a law, or what the page has defined."""
    is_law = items[0].text[0].isupper() and bool(laws.law_named(items)) and len(items) > 1 and items[1].is_fence()
    is_law = is_law and bool(forms.arguments(items[1].inside).given or items[0].text != "Exp")
    return is_law or (items[0].text, 0) in reader.scope.definitions


def _applied(reader: Reader, item: Item, symbol: Symbol, fence: Item) -> Node | None:
    """The symbol as a function of what is in the bracket. None if the bracket is only a factor."""
    arguments = forms.arguments(fence.inside)
    if (stand_in := reader.context.locals.get((symbol.name, "()"))) is not None:
        return stand_in
    if not arguments.all:
        raise Unread(f"'{item.shown}' has nothing in its brackets")
    if defaults.is_divergence(item, fence.inside):
        return defaults.divergence(reader, item, fence.inside)
    is_primed = item.primes or item.accent in ("dot", "ddot")
    if is_primed and (slope := definitions.derivative_of(reader, item, fence, _applied)) is not None:
        return slope
    is_a_member = item.text == "g" and probabilities.as_a_member(reader, item) is not item
    if is_a_member or probabilities.is_probability(reader, symbol, arguments):
        return probabilities.probability(reader, item, arguments)
    if local_key(symbol) in reader.context.locals and not arguments.all[1:]:
        return None
    for meaning in (objectives.as_called, definitions.applied, model.applied, defaults.applied):
        if (node := meaning(reader, item, symbol, arguments)) is not None:
            return node
    return arbitrary_function(reader, symbol, arguments.all) if _is_a_function(reader, item, symbol, fence) else None


def _is_a_function(reader: Reader, item: Item, symbol: Symbol, fence: Item) -> bool:
    """For a letter that nothing explains: as in f(x) or g(a, b), and not as in a(1 - b)."""
    scope = reader.scope
    is_known = symbol.letter in scope.model_names or symbol.name in scope.model_letters | {"e"}
    if definitions.definition_of(reader, symbol) or is_known:
        return False
    if forms.arguments(fence.inside).all[1:]:
        return True
    is_simple = len(forms.terms(fence.inside)) == 1 and not any(x.kind == "frac" for x in fence.inside)
    is_usual = is_simple or symbol.letter in SURELY_FUNCTIONS or item.kind == "word"
    is_likely = symbol.letter in scope.function_letters and is_usual
    is_doubtful = (is_likely or is_simple) and not scope.variable(symbol.letter)
    is_other = is_doubtful and reader.either(question := f"function {symbol.letter}")
    if is_other and is_likely and item.text not in reader.usage.alone:  # As a factor, any function would be linear.
        reader.unusual.add(question)
    return is_likely != is_other


def arbitrary_function(reader: Reader, symbol: Symbol, arguments: list[Items]) -> Node:
    if (
        (label := forms.only(arguments[0]))
        and len(arguments) == 1
        and len(indices := reader.symbol(label).all_indices) == 2
    ) and label.text == "z":  # γ(zₙₖ) is an array.
        return arbitrary(reader, label, symbol._replace(indices=indices))
    name = f"{symbol.letter if symbol.label in reader.scope.parameters else symbol.name}"
    reader.undeclared[name + "()"] = symbol.letter
    values = [variables.argument_value(reader, forms.value_in(argument)) for argument in arguments]
    if symbol.label in reader.scope.parameters or symbol.label == "theta":  # As in h_θ(x).
        values.append(arithmetic.expression(reader, [forms.made("letter", symbol.label, arguments[0][0])]))
    return entry(n.Unknown(name, tuple(values)), [arithmetic.expression(reader, x) for x in symbol.all_indices])


def value(reader: Reader, item: Item, symbol: Symbol) -> Node:
    """The symbol with its indices, but without its power."""
    if (node := _bound(reader, item, symbol)) is not None:
        return node
    if reader.scope.wider and (symbol.stage or (item.text in reader.scope.wider.defined_letters and not item.lower)):
        return arbitrary(reader, item, symbol._replace(name=symbol.key[0], stage=""))
    if symbol.stage:
        return _at_stage(reader, item, symbol)
    for meaning in (definitions.value, model.value, variables.value, defaults.value):
        if (node := meaning(reader, item, symbol)) is not None:
            return node
    return arbitrary(reader, item, symbol)


def _bound(reader: Reader, item: Item, symbol: Symbol) -> Node | None:
    known, name, indices = reader.context.locals, symbol.key[0], symbol.all_indices
    if not known:
        return None
    for count in range(len(indices), -1, -1):
        written = ",".join(map(spelled, indices[:count]))
        node = known.get((name.replace(symbol.letter, item.text, 1), written)) or known.get((name, written))
        is_apart = (
            not count
            and indices
            and (variables.has_row(reader, item, symbol) or model.second_parameter(reader, item, symbol))
        )
        if node is not None and not is_apart:
            return variables.entry_of(reader, symbol, node, indices[count:])
    return None


def _at_stage(reader: Reader, item: Item, symbol: Symbol) -> Node:
    """θ at its old value, or at its estimate."""
    plain, formula = symbol._replace(stage=""), definitions.definition_of(reader, symbol)
    if (formula and not formula.quantity) or (formula and reader.context.is_averaged != reader.either("estimates")):
        node = definitions.value(reader, item, symbol)
        assert node is not None
        return node
    if symbol.stage != OLD:
        if reader.context.is_averaged and symbol.stage != "new":
            raise Unread(f"a mean over the sample needs a formula for the estimate {item.shown} before it")
        reader.stages[symbol.letter] = symbol.stage
    with reader.within(stage=OLD if symbol.stage == OLD else ""):
        node = value(reader, item, plain)
    return node if symbol.stage == OLD else n.Shorthand(build.entry(f"hat~{symbol.name}", ()), node)


def arbitrary(reader: Reader, item: Item, symbol: Symbol) -> Node:
    """A name that may be worth anything in its domain."""
    is_prose = item.kind == "word" and len(item.text) > 5 and item.text not in {*GREEK, *reader.usage.functions}
    if is_prose:
        raise Unread(f"the word '{item.shown}' was not understood")
    name = _noted_as_free(reader, symbol)
    if reader.context.stage and reader.scope.is_parameter(symbol.letter):
        name = copy_of(reader, name, reader.context.stage)
    elif item.primes and not symbol.label:
        reader.like[name] = (symbol.letter, 0)
    node = indexed(reader, n.Name(name), symbol.all_indices)
    is_matrix = (item.font == "bold" and item.text not in "YZ") or reader.usage.has(item.text, Cue.MATRIX)
    if is_matrix and item.text[0].isupper() and len(symbol.all_indices) < 2:
        reader.matrices.add(node)
    return node


def _noted_as_free(reader: Reader, symbol: Symbol) -> str:
    """Its name, kept apart from the model's. The reader learns its domain, or that the page gives none."""
    scope = reader.scope
    is_the_models = reader.family and symbol.name in scope.model_names | {reader.count.text}
    name = f"own~{symbol.name}" if is_the_models else symbol.name
    declared = scope.domains.get(symbol.name) or scope.domains.get(symbol.letter)
    is_count = name == reader.count.text and (name in ("n", "N") or bool(reader.usage.data))
    if declared is None and not is_count and name not in reader.usage.ends:
        reader.undeclared[name] = symbol.letter
    if domain := declared or defaults.domain(reader, symbol):
        reader.domains.setdefault(name, domain)
    return name


def indexed(reader: Reader, array: Node, indices: Sequence[Items]) -> Node:
    return entry(array, [arithmetic.expression(reader, index) for index in indices])


def copy_of(reader: Reader, name: str, label: str) -> str:
    """A second name with the same domain and shape."""
    copy = name + label if label.startswith("'") else f"{name}_{label}"
    reader.like[copy] = (name, 0)
    return copy


def entry(array: Node, indices: list[Node]) -> Node:
    if isinstance(array, n.Index):
        return n.Index(array.array, (*array.indices, *indices))
    return n.Index(array, tuple(indices)) if indices else array


def sized(function: str, item: Item, usual: str = "") -> Node:
    """An identity matrix or a vector of ones, whose size its surroundings will settle, as the n of Iₙ may."""
    if len(forms.terms(item.lower)) > 1:
        raise Unread("the size of an identity matrix or a vector of ones must be one letter or number")
    letter = item.lower[0].text if item.lower and item.lower[0].is_name else usual
    return build.call(function, n.Name(f"size~{item.first.start}{OF_LENGTH * bool(letter)}{letter}"))


def stacked(reader: Reader, node: Node) -> Node:
    """The vector of the formula's values at each datum, where it has a free index, as in diag(pᵢ(1 - pᵢ))."""
    free = sorted(
        x for x in node.free if x.rpartition("~")[2] in reader.usage.indices and (x, "") not in reader.context.locals
    )
    if len(free) != 1:
        return node
    return n.Tabulated((n.Binder(free[0], reader.rows if free[0] in reader.usage.rows else n.Abstract(free[0])),), node)


def accented(reader: Reader, item: Item) -> Node:
    """A bar or a hat over more than a letter."""
    inside = item.inside
    if item.text == "bar":
        return variables.sample_mean(reader, lambda: arithmetic.expression(reader, inside))
    if item.text == "hat" and (letter := forms.only(inside)):
        return arithmetic.expression(reader, [replace(letter, accent="hat")])
    raise Unread(f"'{item.shown}' was not understood (an accent over a formula)")


def numbered_entries(reader: Reader, item: Item) -> n.Vector | None:
    """(η₁, η₂), where the page has defined each of them and not η."""
    entries = list[Node]()
    while (f"{reader.symbol(item).name}_{len(entries) + 1}", 0) in reader.scope.definitions:
        number = forms.made("number", str(len(entries) + 1), item)
        entries.append(arithmetic.expression(reader, [replace(item, lower=[number], upper=[])]))
    return n.Vector(tuple(entries)) if entries[1:] else None

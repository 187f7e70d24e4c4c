"""The names that people give to whole distributions, such as q or p_θ(· | x), under a mean or in a divergence."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from symexp.homework.resolve import (
    joint,
    laws,
)
from symexp.homework.resolve.joint import Values
from symexp.homework.resolve.probabilities import (
    Side,
    approximation,
    as_a_member,
    is_approximation,
    member,
    member_labels,
    settings,
    sort_out,
)
from symexp.homework.resolve.reader import Reader
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.symbols import Symbol
from symexp.homework.scope.usage import APPROXIMATIONS
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, Unread, find, letters_in, spelled
from symexp.language.nodes import Node


@dataclass
class Reference:
    """A whole distribution."""

    of: Side
    given: Side
    at: Callable[[Mapping[str, Node], Values], Node]  # Its density at some values, and given some more.
    is_approximation: bool = False


def _member_meant(reader: Reader, items: Items) -> Items:
    """λ₁, for E₁ or for a bare E, on a page that compares the members λ₁ and λ₂ of the given family."""
    if not (reader.family and reader.family.usual and reader.sides):
        return []
    label = spelled(items).removeprefix(f"{reader.family.usual[0].name}_")
    numbers = [x for x in member_labels(reader) if x in "012" and label in ("", x)]
    if not numbers or not (items or reader.supposing("a mean is under the first member")):
        return []
    return member(reader, numbers[0], reader.sides[0][0])


def _names_a_distribution(reader: Reader, symbol: Symbol) -> bool:
    """As the q of E_q does, and not its x or θ. Where p is a parameter, p′ is another value of it."""
    scope, below = reader.scope, symbol.label.rstrip("0123456789'")
    is_usual = symbol.letter in ("p", "q") and (
        symbol.name == symbol.letter or below == "theta" or scope.is_parameter(below)
    )
    is_value = scope.is_parameter(symbol.letter) and not is_usual and (scope.family or symbol.letter not in "pq")
    own = scope.definitions.get(symbol.key) if scope.family and symbol.letter not in "pqPQ" else None
    is_renamed = own and own.bodies and not own.head.fence and letters_in(own.bodies[0]) <= scope.model_parameters
    return not (scope.variable(symbol.letter) or is_value or is_renamed)


def reference(reader: Reader, items: Items) -> Reference:
    """q, Qᵢ, p_θ, p(u | x), p(·; θ), u | x, z ~ q, or a law by its name."""
    if (cut := find(items, "sim")) is not None:
        subject = sort_out(reader, list(forms.arguments(forms.unwrapped(items[:cut])).of))
        found = reference(reader, items[cut + 1 :])
        found.of.patterns, found.of.single = found.of.patterns | subject.patterns, found.of.single or subject.single
        found.of.row = found.of.row or subject.row
        return found
    if named := laws.named_in(items):
        own, law = sort_out(reader, [named[1]] if named[1] else []), named[0]
        return Reference(own, Side(), lambda x, _: laws.named_density(reader, law, next(iter(x.values()))).value, True)
    if meant := _member_meant(reader, items):
        return _by_arguments(reader, None, forms.arguments(meant))
    head = forms.head_of(items)
    if head and _names_a_distribution(reader, reader.symbol(head.item)):
        return _by_arguments(reader, head.item, head.arguments)
    return _by_arguments(reader, None, forms.arguments(items))


def _by_arguments(reader: Reader, item: Item | None, arguments: forms.Arguments) -> Reference:
    item = item and as_a_member(reader, item)
    of = sort_out(reader, [x for x in arguments.of if spelled(x) not in ("cdot", ".")])
    given = sort_out(reader, [*arguments.given, *of.others])
    letter = reader.symbol(item).letter if item else "p"
    if item and is_approximation(reader, reader.symbol(item)):
        has_entries = (letter, 1) in reader.scope.definitions  # As after qₖ = Nₖ/N.
        if has_entries or (letter not in APPROXIMATIONS and not reader.usage.has(letter, Cue.DISTRIBUTION)):
            raise Unread(f"it is not clear which distribution '{item.shown}' is")
        return Reference(of, given, lambda x, _: approximation(reader, item, x, of.row or given.row, []), True)

    def at(values: Mapping[str, Node], more: Values) -> Node:
        known = Values({**more.single, **given.single}, more.sample | given.sample)
        with reader.within(**settings(reader, item, replace(of, single=dict(values)), given)):
            return joint.density(reader, Values(values), known, letter)

    return Reference(of, given, at)

"""p(… | …) as people write it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from string import ascii_lowercase
from typing import Any

from symexp.homework.resolve import arithmetic, brackets, expectations, joint, laws, model, objectives, variables
from symexp.homework.resolve.joint import Values
from symexp.homework.resolve.reader import Local, Reader, local_key
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import SAMPLES
from symexp.homework.scope.symbols import Symbol
from symexp.homework.scope.usage import APPROXIMATIONS
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, Unread, find, letters_in, spelled, split, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import element_of, sizes_of
from symexp.language.names import GREEK, root_name
from symexp.language.nodes import Node


@dataclass
class Side:
    """What stands on one side of the bar, sorted by kind."""

    single: dict[str, Node] = field(default_factory=dict)
    sample: set[str] = field(default_factory=set)
    entries: list[n.Slot] = field(default_factory=list)  # Such as hⱼ = 1.
    rests: list[n.Slot] = field(default_factory=list)  # All entries but one, as in s₋ᵢ.
    events: list[Items] = field(default_factory=list)  # Such as X > t.
    others: list[Items] = field(default_factory=list)  # Parameters, inputs, and values with no variable named.
    patterns: dict[Local, str] = field(default_factory=dict)  # How each variable was written.
    row: Node | None = None

    @property
    def values(self) -> Values:
        return Values(self.single, frozenset(self.sample))

    def note(self, name: str, value: Node) -> None:
        if name in self.single:
            raise Unread(f"it gives {name} two values")
        if isinstance(value, n.Tabulated) or value == n.Name(variables.data_name(name)):
            self.sample.add(name)
        else:
            self.single[name] = value


def is_probability(reader: Reader, symbol: Symbol, arguments: forms.Arguments) -> bool:
    """Whether the letter and its bracket are a probability, and not p(1 - p) or a function such as Q(θ, θ′)."""
    scope, letter, first = reader.scope, symbol.letter, arguments.all[0]
    if _has_another_meaning(reader, symbol, arguments):
        return False
    is_random = bool(first[0].is_name and scope.variable(first[0].text)) or variables.is_sample(reader, first)
    is_value = is_random and (len(forms.terms(first)) == 1 or forms.has_relation(first))
    if letter in APPROXIMATIONS or (reader.usage.has(letter, Cue.DISTRIBUTION) and is_approximation(reader, symbol)):
        return is_value and not (letter == "Q" and scope.is_global(first[0].text) and arguments.all[1:])
    if letter in scope.density_letters:
        return is_value or bool(arguments.given) or forms.is_number(first) or not _may_be_a_number(reader, letter)
    return is_random and _is_spare_density(reader, letter, arguments)


def _has_another_meaning(reader: Reader, symbol: Symbol, arguments: forms.Arguments) -> bool:
    letter, own = symbol.letter, reader.scope.definitions.get(symbol.key)
    if letter in reader.scope.model_letters - reader.scope.density_letters:
        return True
    if letter in ("p", "P") and reader.family and spelled(symbol.indices[0] if symbol.indices else []) in ("j", "k"):
        return True  # It is one of several, such as a component.
    if own and (letter not in ("p", "P") or (own.head.fence and not arguments.given and reader.family)):
        return True
    return symbol.name.partition("~")[0] in ("hat", "tilde", "bar") or reader.usage.has(letter, Cue.MATRIX)


def _may_be_a_number(reader: Reader, letter: str) -> bool:
    own = reader.scope.definitions.get((letter, 0))
    is_defined = own is not None and not own.head.fence
    is_declared = reader.scope.is_parameter(letter) or bool(reader.scope.variable(letter))
    return is_declared or is_defined or (letter in reader.usage.alone and letter.islower())


def _is_spare_density(reader: Reader, letter: str, arguments: forms.Arguments) -> bool:
    """π of a parameter is its prior, and f of a variable that has a law is its density."""
    scope, first = reader.scope, arguments.all[0][0]
    if letter == "pi":
        return scope.is_global(reader.symbol(first).letter)
    is_modelled = not (variable := scope.variable(first.text)) or variable.is_modelled
    has_law = bool(scope.laws or reader.family or arguments.given)
    if letter != "f" or letter in scope.model_letters or not (is_modelled and has_law):
        return False
    # Beside a density p, it is more likely to be any function, as in E[f(x)].
    has_p = "p" in reader.usage.before_brackets - scope.model_parameters
    return not scope.is_given or reader.choose("f is the density", [not has_p, has_p])


def sort_out(reader: Reader, arguments: list[Items]) -> Side:
    side = Side()
    for argument in arguments:
        if argument[2:] and argument[1].kind == "relation":
            for term in forms.terms(argument[2:]):
                _note_whole_numbers(reader, argument[0].text, term[-1])
        if variables.is_sample(reader, argument):
            _note_sample(reader, side, argument)
        elif not _note_variable(reader, side, argument):
            has_relation = any(item.kind == "relation" for item in argument)
            is_random = any(reader.scope.variable(x) for x in reader.scope.letters_through(argument))
            (side.events if has_relation and is_random else side.others).append(argument)
    if any(forms.has_dots(x) and len({item.text for item in x if item.is_name}) > 1 for x in arguments):
        # In x₁, y₁, …, xₙ, yₙ the last one only ends the list.
        side.single, side.row = {name: x for name, x in side.single.items() if name not in side.sample}, None
    return side


def _note_whole_numbers(reader: Reader, letter: str, value: Item) -> None:
    """The k of X = k + 1, X ≥ k or p(k) is a value of X, if that is a count."""
    scope, variable = reader.scope, reader.scope.variable(letter)
    if variable and variable.domain == brackets.NATURALS and forms.is_plain(value) and value.text in ascii_lowercase:
        is_spare = not (scope.variable(value.text) or scope.is_parameter(value.text) or value.text in scope.model_names)
        if is_spare and value.text != reader.count.text:
            is_whole = isinstance(stated := reader.domains.get(value.text), n.Range | n.Finite)
            reader.domains[value.text] = stated if stated and is_whole else variable.domain


def _note_sample(reader: Reader, side: Side, argument: Items) -> None:
    letters = {reader.symbol(item).letter for item in walk(argument) if item.is_name}
    if argument[0].text in SAMPLES:
        letters = set(objectives.observed(reader)) or set(filter(reader.scope.is_data, reader.scope.variables))
    side.sample |= {x for x in letters if reader.scope.variable(x) and not reader.scope.is_global(x)}
    if argument[0].text in SAMPLES and not side.sample:
        raise Unread("no formula gives the law of the data")


def _note_variable(reader: Reader, side: Side, argument: Items) -> bool:
    """Take up x, x′, xᵢ, X = 3 or hⱼ = 1, and say whether it was one of them."""
    item, written = argument[0], argument[2:] if find(argument, "=") == 1 else []
    if not item.is_name or (argument[1:] and not written and not forms.has_dots(argument)) or item.accent == "bar":
        return False
    if _is_another_variable(reader, item, written):
        return False
    symbol = reader.symbol(replace(item, lower=item.lower[1:]) if _is_all_but_one(item) else item)
    is_formula = symbol.power or symbol.key in reader.scope.definitions
    if not (variable := reader.scope.variable(symbol.letter)) or (
        is_formula and not reader.scope.is_global(symbol.letter)
    ):
        return False
    if forms.has_dots(argument) or find(item.lower, ":") is not None:
        if _is_a_stretch(reader, item, variable.domain):
            raise Unread(f"symexp cannot take a probability of a stretch such as {item.shown}")
        side.single[variable.name] = variables.unindexed(reader, forms.bare(item), variable.name)
    else:
        side.patterns[local_key(symbol)] = variable.name
        _note_value(reader, side, item, symbol, written)
    return True


def _is_a_stretch(reader: Reader, item: Item, domain: Node) -> bool:
    """Whether it is x_{1:t}, where the given model's x goes on to some other end."""
    ends, sizes = [*map(spelled, split(item.lower, ":"))], sizes_of(domain)
    return bool(reader.family and sizes and ends[1:]) and (ends[0] != "1" or ends[1] in {"t", "t-1", "t+1", "s"})


def _is_another_variable(reader: Reader, item: Item, written: Items) -> bool:
    """In x₁ = x₂ or X = Y, what follows the = is random too, and no value."""
    if not (other := forms.only(written)) or other.primes or other.accent:
        return False
    is_capital = other.text.isupper() and other.text != item.text and reader.scope.variable(other.text)
    return bool(is_capital or (other.text == item.text and other.lower and item.lower))


def _is_all_but_one(item: Item) -> bool:
    """As s₋ᵢ is."""
    return bool(item.lower[1:]) and item.lower[0].is_symbol("-", "setminus")


def _note_value(reader: Reader, side: Side, item: Item, symbol: Symbol, written: Items) -> None:
    name, indices = reader.scope.aliases.get(symbol.letter, symbol.letter), list(symbol.all_indices)
    is_outcome = not reader.scope.is_global(name)
    if is_outcome and (place := variables.row_among(reader, item, symbol)) is not None:
        side.row = arithmetic.expression(reader, indices.pop(place))
    if indices and is_outcome and reader.scope.variables[name].has_entries:
        entry = tuple(arithmetic.expression(reader, index) for index in indices)
        if _is_all_but_one(item):
            side.rests.append(n.Slot(name, variables.unindexed(reader, forms.bare(item), name), entry))
        else:
            side.entries.append(n.Slot(name, arithmetic.expression(reader, written or [item]), entry))
    elif indices and spelled(written) == "1":  # zₙₖ = 1 says that the label is k.
        side.single[name] = arithmetic.expression(reader, indices[0])
    else:
        side.note(name, arithmetic.expression(reader, written or [replace(item, upper=[]) if symbol.power else item]))


def doubt_a_shared_unknown(reader: Reader, asked: Iterable[str], given: Side) -> None:
    if given.sample and (hidden := sorted(reader.scope.unknowns.intersection(asked))):
        reader.doubts.append(f"in the model each datum has its own {hidden[0]}, and here one seems to serve them all")


def _take_totals_for_the_sample(reader: Reader, given: Side) -> None:
    """In p(λ | t), where t = ∑ xᵢ. Whoever conditions on it has found it sufficient."""
    scope = reader.scope
    totals = [
        x for x in given.others if x[0].text in scope.defined_letters and scope.letters_through(x) & scope.usage.data
    ]
    if totals and reader.family:
        given.others = [x for x in given.others if x not in totals]
        given.sample |= set(objectives.observed(reader))


def probability(reader: Reader, item: Item, arguments: forms.Arguments) -> Node:
    symbol = reader.symbol(item := as_a_member(reader, item))
    of, given = sort_out(reader, arguments.of), sort_out(reader, arguments.given)
    _place_values(reader, symbol, of, given)
    if is_approximation(reader, symbol):
        return approximation(reader, item, of.single, of.row or given.row, of.entries)
    doubt_a_shared_unknown(reader, of.single, given)
    if any(map(reader.scope.is_global, of.single)):
        _take_totals_for_the_sample(reader, given)
    with reader.within(**settings(reader, item, of, given)):
        if of.entries or given.entries or of.events or given.events or given.rests:
            return _of_events(reader, of, given)
        return joint.density(reader, of.values, given.values, symbol.letter)


def as_a_member(reader: Reader, item: Item) -> Item:
    """p and q, or p₁ and p₂, on a page that compares the members λ₁ and λ₂ of the given family."""
    labels, own = member_labels(reader), spelled(item.lower)
    if len(labels) != 2 or item.text not in "pPqQfg" or any(law.is_approximation for law in reader.scope.laws):
        return item
    has_a_pair = (
        bool({"q", "Q"} & reader.usage.letters)
        or {"f", "g"} <= reader.usage.before_brackets - reader.scope.defined_letters
    )
    if item.text == "g" and not has_a_pair:
        return item
    if own not in labels and (own or has_a_pair == reader.either("members")):
        return item
    return replace(item, text="p", lower=member(reader, own or labels[item.text in "qQg"], item))


def member_labels(reader: Reader) -> list[str]:
    """The numbers that the page puts on each of the given family's parameters."""
    letters = [root_name(x.name) for x in reader.family.usual] if reader.family else []
    if not letters or any(map(reader.scope.is_array, letters)):
        return []
    return sorted(set.intersection(*(reader.usage.numbered.get(x, set()) for x in letters)))


def member(reader: Reader, label: str, at: Item) -> list[Item]:
    """λ₁, or μ₁, σ₁."""
    assert reader.family is not None
    letters = (forms.made("letter", root_name(x.name), at) for x in reader.family.usual)
    return forms.joined([[replace(x, lower=[forms.made("number", label, at)])] for x in letters])


def is_approximation(reader: Reader, symbol: Symbol) -> bool:
    return symbol.letter not in reader.scope.density_letters | {"f", "pi"}


def _place_values(reader: Reader, symbol: Symbol, of: Side, given: Side) -> None:
    """In p(k) or p(0 | x), the value is that of the variable which is named below the letter, or is left over."""
    if of.single or of.sample or of.entries or of.events:
        given.others += of.others  # As in p(x, θ), with a comma for the bar.
        return
    named = [x for x in (reader.scope.aliases.get(symbol.label, symbol.label),) if x in reader.scope.variables]
    own = [x.variable for law in reader.scope.laws if law.letter == symbol.letter for x in law.of]
    spare = [
        x for x in dict.fromkeys(named or own or objectives.observed(reader, with_hidden=True)) if x not in given.single
    ]
    if len(spare) < len(of.others) or not of.others:
        raise Unread("it is not clear what this is the probability of")
    for name, value in zip(spare, of.others, strict=False):
        _note_whole_numbers(reader, name, value[0])
        of.single[name] = arithmetic.expression(reader, value)


def settings(reader: Reader, item: Item | None, of: Side, given: Side) -> dict[str, Any]:
    """The parameters, inputs and datum that a probability's subscript and other arguments set."""
    others = [*given.others, *(split(item.lower, ",") if item and _has_parameter_below(reader, item) else ())]
    inputs = [x for x in others if _is_input(reader, x)]
    parameters = [x for x in others if x not in inputs and not (reader.family and find(x, "="))]
    values, stage = joint.parameters_passed(reader, [x for x in parameters if find(x, "=") is None], of.single)
    row = of.row or given.row or reader.context.datum
    for argument in (x for x in [*inputs, *parameters] if x[0].is_name):
        symbol = reader.symbol(argument[0])
        if find(argument, "=") is not None:
            values[local_key(symbol)] = arithmetic.expression(reader, forms.value_in(argument))
        elif not argument[1:] and argument in inputs and variables.has_row(reader, argument[0], symbol):
            row = row or arithmetic.expression(reader, symbol.all_indices[0])
            values[symbol.letter, ""] = arithmetic.expression(reader, argument)
    return {"values": values, "stage": stage or reader.context.stage, "datum": row}


def _has_parameter_below(reader: Reader, item: Item) -> bool:
    """As p_θ has, and p_{θ+s}."""
    scope, is_condition = reader.scope, forms.has_relation(item.lower) or find(item.lower, "|") is not None
    below = {scope.aliases.get(x, x) for x in letters_in(item.lower)} if not is_condition else set()
    return any(scope.is_parameter(x) or (x in GREEK and scope.family and not scope.variable(x)) for x in below)


def _is_input(reader: Reader, argument: Items) -> bool:
    first = argument[0]
    return first.is_name and (
        reader.scope.is_data(reader.symbol(first).letter) or first.text in SAMPLES or forms.has_dots(argument)
    )


def _of_events(reader: Reader, of: Side, given: Side) -> Node:
    """The probability of an event is the mean of its indicator."""
    if reader.family and not (of.events or given.events or given.rests or of.sample or given.sample):
        return model.probability(reader, of.single, given.single, tuple(of.entries), tuple(given.entries))

    def chance(sides: list[Side], known: Values) -> Node:
        def indicator(bound: Mapping[str, Node]) -> Node:
            tests = [arithmetic.condition(reader, event) for side in sides for event in side.events]
            if not apart <= bound.keys():
                raise Unread("it gives a value to a variable and also to one of its entries")
            tests += [
                n.Compare("==", n.Index(bound[x.variable], x.indices), x.value) for side in sides for x in side.entries
            ]
            return build.multiply(
                *tests, *(_agrees_elsewhere(bound[x.variable], x) for side in sides for x in side.rests)
            )

        events = [item for side in sides for event in side.events for item in event]
        apart = {x.variable for side in sides for x in (*side.entries, *side.rests)}
        return expectations.mean(reader, indicator, known, events, apart)

    both = Values({**given.single, **of.single}, frozenset(of.sample | given.sample))
    top = chance([of, given], both)
    if of.single or of.sample:
        top = n.Mul((top, joint.density(reader, of.values, given.values)))
    return n.Div(top, chance([given], given.values)) if given.entries or given.events or given.rests else top


def _agrees_elsewhere(bound: Node, rest: n.Slot) -> Node:
    index = n.Name("each~k")
    agrees = n.Compare(
        "or",
        n.Compare("==", index, rest.indices[0]),
        n.Compare("==", *(n.Index(x, (index,)) for x in (bound, rest.value))),
    )
    return n.Product((n.Binder(index.text, n.Abstract(index.text)),), agrees)


def approximation(
    reader: Reader, item: Item, values: Mapping[str, Node], row: Node | None, entries: list[n.Slot]
) -> Node:
    """q at some values: by its law if it has one, and otherwise an arbitrary distribution for each datum."""
    symbol = reader.symbol(item)
    indices = [arithmetic.expression(reader, index) for index in symbol.all_indices]
    if (passed := reader.context.locals.get((symbol.name, ""))) is not None and values.keys() <= passed.free:
        return build.substitute(passed, dict(values))  # A function of q was given a distribution for it.
    for law in reversed(reader.scope.laws):
        is_its = law.letter == symbol.letter and law.variables == values.keys() and law not in reader.context.expanding
        if is_its and reader.choose(f"{symbol.letter} as declared", [True, False]):
            with reader.within(datum=next(iter(indices), row)):
                return joint.normalised(reader, laws.density_at(reader, [law], values), [law])
    if len(entries) == 1 and not values:  # A factor of a mean field.
        (slot,) = entries
        reader.undeclared[f"{symbol.letter}()"] = symbol.letter
        domain = element_of(reader.scope.variables[slot.variable].domain)
        return n.Unknown(symbol.letter, (slot.value, *slot.indices), (domain,))
    if not values:
        raise Unread(f"it is not clear what {item.shown} is a distribution of")
    label = [arithmetic.expression(reader, item.lower)] if symbol.label in reader.usage.parameters else []
    letter = symbol.name if not label and symbol.label not in ("phi", "theta", "lambda") else symbol.letter
    return joint.arbitrary_law(
        reader, letter, dict(sorted(values.items())), [*(indices or filter(None, [row])), *label]
    )

"""The symbols of the model that was given: its parameters, constants, h, T, A and Z."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from symexp.errors import Meaningless
from symexp.family import definitions as define
from symexp.family.family import Family
from symexp.homework.resolve import arithmetic, definitions, derivatives, names, objectives, variables
from symexp.homework.resolve.reader import Local, Reader
from symexp.homework.scope.symbols import Symbol
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, letters_in, spelled
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import root_name
from symexp.language.nodes import Node


def value(reader: Reader, item: Item, symbol: Symbol) -> Node | None:
    """A symbol of the model's with no brackets after it."""
    if not (family := reader.family):
        return None
    if _names_a_constant(reader, item, symbol):
        return n.Name(spelled(item.lower))
    name = _own_name(reader, symbol)
    if name == "pi" and item in reader.usage.doubled and not symbol.all_indices and reader.scope.is_array(name):
        return None  # In 2π it is the number, though the model's weights have that letter.
    if (node := _as_parameter(reader, item, symbol, name)) is not None:
        return node
    if name in family.constants or name in family.labels:
        return names.indexed(reader, family.labels.get(name) or n.Name(name), symbol.all_indices)
    if (picked := _by_class(reader, item)) is not None:
        return picked
    if _is_count(reader, symbol):
        return reader.count
    if item.primes and symbol.letter in {*reader.scope.model_letters, "ell"} and not symbol.label:
        plain, target = forms.made("letter", symbol.letter, item), forms.made("letter", _lone_parameter(family), item)
        targets: list[Items] = [[target]] * min(9, item.primes)
        return derivatives.differentiated(reader, lambda: arithmetic.expression(reader, [plain]), targets)
    return applied(reader, item, symbol, None)


def _names_a_constant(reader: Reader, item: Item, symbol: Symbol) -> bool:
    """As Pareto's xₘ does, where the model has a constant m, and the page no datum with that number."""
    assert reader.family is not None
    label, usage = spelled(item.lower), reader.usage
    is_a_number = label in {*usage.ends, *usage.indices, *usage.listed.values()}
    is_one_number = symbol.letter in reader.family.by_name and not reader.scope.variables[symbol.letter].has_entries
    return label in reader.family.constants and is_one_number and not is_a_number


def _as_parameter(reader: Reader, item: Item, symbol: Symbol, name: str) -> Node | None:
    """A parameter at the value that holds here, or at a second one such as θ′."""
    assert reader.family is not None
    label = second_parameter(reader, item, symbol)
    is_second = label and (symbol.name == symbol.letter or _is_a_member(reader, symbol))
    if name in reader.scope.model_parameters and not is_second:
        node, is_root = (
            _parameter(reader, name, symbol),
            name in reader.family.notation.squares and symbol.letter != name,
        )
        return names.indexed(reader, build.call("sqrt", node) if is_root else node, symbol.all_indices)
    if not label:
        return None
    if item.accent == "bar":
        reader.doubts.append(f"{symbol.letter} is a parameter of the model, and has no mean over the data")
    others = {key: x for key, x in reader.context.locals.items() if key != (symbol.letter, "")}
    with reader.within(locals=others, stage=label):
        node = _parameter(reader, symbol.letter, symbol)
    return names.indexed(reader, node, symbol.all_indices if label.startswith("'") or symbol.label else ())


def _own_name(reader: Reader, symbol: Symbol) -> str:
    """The model's name for it: sigma2 for σ, W for a W with a word above it, and θ₁ for the θ of a lone parameter."""
    assert reader.family is not None
    squares = {root_name(name): name for name in reader.family.notation.squares if "~" not in name}
    is_worded = len(symbol.label) > 2 or reader.scope.variable(symbol.label)  # θ_u, for the part of θ that is u's.
    is_plain = symbol.name == f"{symbol.letter}_{symbol.label}" and symbol.name not in reader.scope.model_names
    name = symbol.letter if is_worded and is_plain and symbol.letter in reader.scope.model_parameters else symbol.name
    return squares.get(name, name)


def _by_class(reader: Reader, item: Item) -> Node | None:
    """r_y, where the model has an r₀ and an r₁."""
    numbered = {
        name.rpartition("_")[2]: name
        for name in sorted(reader.scope.model_parameters)
        if name.rpartition("_")[0] == item.text
    }
    if len(numbered) < 2 or not all(map(str.isdecimal, numbered)) or not forms.only(item.lower):
        return None
    index = arithmetic.expression(reader, item.lower)
    values = tuple(_parameter(reader, name, Symbol(name, name)) for name in numbered.values())
    return n.Cases(values, tuple(n.Compare("==", index, build.number(int(number))) for number in numbered))


def _is_count(reader: Reader, symbol: Symbol) -> bool:
    usage = reader.usage
    if symbol.all_indices or symbol.name not in (usage.count, reader.count.text):
        return False
    if symbol.name == reader.count.text:
        return symbol.name == usage.count or symbol.name not in usage.indices | usage.rows
    return not reader.either(f"{symbol.name} is no count")


def second_parameter(reader: Reader, item: Item, symbol: Symbol) -> str:
    """The label of θ′, of θ̃, or of a θ₀ that is passed where the parameter goes."""
    if symbol.letter not in reader.scope.model_parameters or not reader.family:
        return ""
    if symbol.name == symbol.letter:
        is_passed = symbol.indices and not symbol.power and f"{item.text}_{spelled(item.lower)}" in reader.usage.passed
        return spelled(item.lower) if is_passed and not _is_entry(reader, symbol) and not reader.family.usual else ""
    return "'" * item.primes or symbol.label or item.accent


def _is_a_member(reader: Reader, symbol: Symbol) -> bool:
    """Whether it is the θ₁ beside a θ₂, where the model's θ has only one entry."""
    family, aliases = reader.family, reader.scope.aliases
    numbers = {
        x for letter, own in reader.usage.numbered.items() if aliases.get(letter, letter) == symbol.letter for x in own
    }
    is_lone = family and family.usual and symbol.letter == family.theta.text and len(family.parameters) == 1
    return bool(is_lone) and len(numbers) > 1 and symbol.label in numbers


def _is_entry(reader: Reader, symbol: Symbol) -> bool:
    assert reader.family is not None
    parameters = reader.family.parameters
    has_entries = len(parameters) > 1 or any(parameter.indices for parameter in parameters)
    return has_entries or spelled(symbol.indices[0]) in reader.usage.indices


def _lone_parameter(family: Family) -> str:
    return family.usual[0].name if len(family.usual) == 1 else family.theta.text


def _parameter(reader: Reader, name: str, symbol: Symbol) -> Node:
    assert reader.family is not None
    changed = changed_parameters(reader)
    if name in changed:
        return changed[name]
    is_derived = name == reader.family.theta.text or reader.family.theta.text in changed
    is_derived = is_derived or (bool(reader.family.usual) and name not in {x.name for x in reader.family.usual})
    return _with_values(changed, n.Name(name)) if is_derived else n.Name(name)


def changed_parameters(reader: Reader) -> dict[str, Node]:
    """The parameters that have another value here: as an argument, at another stage, or through a link."""
    family, changed = reader.family, dict[str, Node]()
    assert family is not None
    free = [binder.name for binder in family.usual] or [family.theta.text]
    for name in sorted(reader.scope.model_parameters):
        letter = root_name(name) if name in family.notation.squares else name
        own, symbol = reader.context.locals.get((letter, "")), Symbol(letter, letter)
        if own is None and name in free and reader.context.stage:
            own = n.Name(names.copy_of(reader, name, reader.context.stage))
            reader.domains[own.text] = next((x.domain for x in family.usual if x.name == name), n.ParameterSpace())
            letter = name
        elif own is None and (name in free or not family.usual) and (letter, 0) in reader.scope.definitions:
            own = definitions.value(reader, reader.scope.definitions[letter, 0].head.item, symbol)
        if own is not None and own != n.Name(name):
            changed[name] = own if letter == name else n.Pow(own, build.TWO)
    return changed


def _with_values(values: Mapping[str, Node], node: Node) -> Node:
    return n.Let(tuple(n.Slot(name, value) for name, value in values.items()), node) if values else node


def at_parameters(reader: Reader, make: type[n.LogPartition | n.Probability | n.Objective], *fields: object) -> Node:
    """One of the model's functions, at the parameter that holds here."""
    assert reader.family is not None
    changed = changed_parameters(reader)
    theta = changed.pop(reader.family.theta.text, reader.family.theta)
    return _with_values(changed, make(*fields, theta))


def parameters_passed(reader: Reader, arguments: list[Items], in_theta: bool = False) -> tuple[dict[Local, Node], str]:
    """What the arguments that are no variables say the parameters are. With `in_theta`, a number is a value of θ."""
    family = reader.family
    assert family is not None
    kept = [argument for argument in arguments if not _says_nothing(reader, argument)]
    symbols = [reader.symbol(x[0]) for x in kept if forms.only(x)]
    if sum(not reader.scope.model_parameters.isdisjoint({x.letter, _own_name(reader, x)}) for x in symbols) == len(
        kept
    ):
        kept = [x for x in kept if not _is_part(reader, x[0])]
        formals = [reader.symbol(x[0]).letter for x in kept]
    else:
        choices = ([x.name for x in family.usual], [family.theta.text], [x.name for x in family.parameters])
        is_natural = any(family.theta.text in letters_in(x) for x in kept)  # As in A(θ + t).
        is_natural = is_natural or (in_theta and not letters_in(forms.joined(kept)))
        if family.usual and any(_is_reparametrised(reader, x) for x in kept):
            reader.doubts.append("it is not clear which parameter its argument is a value of")
            is_natural = is_natural or not reader.either("a new parameter is a usual one")
        formals = next((x for x in choices[is_natural:] if len(x) == len(kept)), [])
    written: list[Items] = [[_formal(reader, name, x, family)] for name, x in zip(formals, kept, strict=False)]
    return definitions.passed_to(reader, written, kept)


def _is_reparametrised(reader: Reader, argument: Items) -> bool:
    """As the η of A″(η) is, where η is a formula in the model's parameters."""
    scope, item = reader.scope, forms.only(argument)
    is_new = item is not None and item.text in scope.defined_letters - scope.model_parameters
    return is_new and not scope.letters_through(argument).isdisjoint(map(root_name, scope.model_parameters))


def _says_nothing(reader: Reader, argument: Items) -> bool:
    """Whether it is a constant, or the same member of the family by another name, as λ = e^θ is."""
    family, scope = reader.family, reader.scope
    assert family is not None
    if not forms.only(argument):
        return False
    name = _own_name(reader, symbol := reader.symbol(argument[0]))
    if name in family.constants or symbol.name == reader.usage.count:
        return True
    if symbol.letter in scope.model_parameters or name != symbol.name:
        return False
    node = arithmetic.expression(reader, argument)
    is_derived = isinstance(node, n.Shorthand) and node.free & scope.model_parameters
    is_varied = (name, "") in reader.context.locals and _is_reparametrised(reader, argument)  # As under ∂/∂τ.
    is_varied = is_varied and len(family.usual) > 1
    if (is_derived or is_varied) and not reader.either(f"passing {name}"):
        return True
    own = {family.theta.text, *(x.name for x in family.usual)}
    members = reader.usage.subscripts.get("p", set()) - scope.variables.keys()  # As in p_α and p_β.
    return name in reader.undeclared and not letters_in(reader.items) & own and len(members) < 2


def _formal(reader: Reader, name: str, argument: Items, family: Family) -> Item:
    """The parameter as a page would write it, which is σ² for a variance."""
    at = argument[0]
    is_squared = name in family.notation.squares or (len(argument) == 1 and spelled(reader.symbol(at).power) == "2")
    return replace(forms.made("letter", root_name(name), at), upper=[forms.made("number", "2", at)] * is_squared)


def _is_part(reader: Reader, item: Item) -> bool:
    """As μₖ is in p(x | μₖ), where it only shows what matters."""
    symbol = reader.symbol(item)
    return not _is_a_member(reader, symbol) and (
        bool(symbol.indices and not second_parameter(reader, item, symbol))
        or symbol.name != _own_name(reader, symbol)
        or symbol.name in {p.name for p in (reader.family.parameters if reader.family else ())}
    )


def applied(reader: Reader, item: Item, symbol: Symbol, arguments: forms.Arguments | None) -> Node | None:
    """h, T, A, Z or L, with the arguments that it has, or else those that are at hand."""
    if not reader.family or item.accent or symbol.label not in {"", *reader.scope.model_parameters, reader.usage.count}:
        return None
    notation, written = reader.family.notation, arguments.all if arguments else []
    if not arguments and symbol.letter == notation.log_partition and _is_a_matrix(reader, item):
        return None
    if (
        not arguments
        and symbol.letter == notation.base
        and reader.family.usual
        and item.text not in reader.usage.before_brackets
    ):
        reader.doubts.append(f"symexp takes {item.shown} for the base measure")
        if reader.either("the base measure's letter is spare"):
            return None
    if symbol.letter == notation.objective:
        return objectives.by_letter(reader, symbol, written)
    if symbol.letter in (notation.base, notation.statistic):
        slots = _slots(reader, written, by_position=True)[0]
        node = _function(reader, symbol.letter == notation.base, slots, is_bare=arguments is None)
        return names.indexed(reader, node, symbol.all_indices)
    is_shifted = any(not x[0].is_name or x[1:] for x in written) and letters_in(forms.joined(written)).isdisjoint(
        x.name for x in reader.family.usual
    )
    if is_shifted and reader.family.usual and symbol.letter in (notation.log_partition, notation.partition):
        reader.doubts.append(f"it is not clear of which parameters {item.shown} is a function here")
    if symbol.letter == notation.log_partition:
        return _log_partition(reader, symbol, arguments)
    if symbol.letter != notation.partition or _is_a_factor(reader, symbol, written):
        return None
    return (logarithm := _log_partition(reader, symbol, arguments)) and build.exp(logarithm)


def _is_a_matrix(reader: Reader, item: Item) -> bool:
    """As the A of xᵀAx and of tr(A) is, which is not the log-partition function."""
    pairs = (pair for side in reader.sides for pair in forms.successive(side))
    before = (x for x, y in pairs if spelled(y.inside[:1] if y.is_fence() else [y]) == item.text)
    return any(forms.is_word(x, "tr", "det") or (x.upper and forms.is_transpose_mark(x.upper[-1])) for x in before)


def _is_a_factor(reader: Reader, symbol: Symbol, bracket: list[Items]) -> bool:
    """As Z is in Z⁻¹(a + b) and in Z (∇Z)ᵀ, and may be in Z (1 - q)."""
    if len(bracket) != 1 or not bracket[0][1:]:
        return False
    is_a_sum = len(forms.terms(bracket[0])) > 1
    return (
        bool(symbol.power) or derivatives.starts_with_one(bracket[0]) or (is_a_sum and reader.either("Z is a factor"))
    )


def _log_partition(reader: Reader, symbol: Symbol, arguments: forms.Arguments | None) -> Node | None:
    family = reader.family
    assert family is not None
    slots, others = _slots(reader, arguments.all if arguments else [], by_position=False)
    if symbol.all_indices:  # Z_x holds x, as Z(x, θ) does.
        below, rest = _slots(reader, list(symbol.all_indices), by_position=False)
        if rest:
            return None
        slots |= below
    elif arguments is None or (not slots and symbol.label):
        slots = {variable.name: at_hand(reader, variable.name) for variable in family.conditioned}
    values, stage = parameters_passed(reader, others, family.theta.text in reader.usage.passed)
    held = tuple(n.Slot(x.name, slots[x.name]) for x in family.variables if x.name in slots)
    with reader.within(values, stage=stage or reader.context.stage):
        return at_parameters(reader, n.LogPartition, held)


def _slots(reader: Reader, arguments: list[Items], by_position: bool) -> tuple[dict[str, Node], list[Items]]:
    """The value of each variable among the arguments, and the other arguments."""
    assert reader.family is not None
    slots, others = dict[str, Node](), list[Items]()
    for argument in arguments:
        letter = reader.symbol(argument[0]).letter if argument[0].is_name else ""
        if letter in reader.family.by_name and (len(argument) == 1 or forms.has_dots(argument)):
            slots[letter] = variables.argument_value(reader, argument)
        elif len(argument) > 2 and letter in reader.family.by_name and argument[1].text == "=":
            slots[letter] = arithmetic.expression(reader, argument[2:])
        else:
            others.append(argument)
    missing = [variable.name for variable in reader.family.variables if variable.name not in slots]
    if by_position:
        return slots | {
            name: arithmetic.expression(reader, x) for name, x in zip(missing[-len(others) :], others, strict=False)
        }, []
    return slots, others


def at_hand(reader: Reader, name: str) -> Node:
    """A variable that goes without saying."""
    if (bound := reader.context.locals.get((name, ""))) is not None:
        return bound
    row, variable = reader.context.datum, reader.scope.variables[name]
    if not variable.is_modelled:
        row = row or reader.context.row
    return variables.one(reader, name, name) if row is None else variables.datum(reader, name, name, row)


def _function(reader: Reader, is_base: bool, slots: dict[str, Node], is_bare: bool) -> Node:
    family = reader.family
    assert family is not None
    formulas: list[Node | None] = [family.base] if is_base else [*(x.statistic for x in family.parameters)] or [None]
    for variable in family.variables:
        is_needed = any(formula is None or variable.name in formula.free for formula in formulas)
        is_needed = is_needed and not (
            is_base and family.base is None and define.is_linear_model(family) and variable.role == "conditioned"
        )
        if variable.name not in slots and is_needed and not is_bare:
            letter = family.notation.base if is_base else family.notation.statistic
            wanted = ", ".join(x.name for x in family.variables)
            raise Meaningless(f"{letter} is a function of {wanted}, and is given no {variable.name}.", "arguments")
    own = tuple(n.Slot(x.name, slots.get(x.name) or at_hand(reader, x.name)) for x in family.variables)
    return n.BaseMeasure(own) if is_base else n.Statistic(own)


def probability(
    reader: Reader,
    of: Mapping[str, Node],
    given: Mapping[str, Node],
    entries: tuple[n.Slot, ...] = (),
    given_entries: tuple[n.Slot, ...] = (),
) -> Node:
    """The model's probability. What it is conditional on may go without saying."""
    family = reader.family
    assert family is not None
    unsaid = {x.name: at_hand(reader, x.name) for x in family.conditioned if x.name not in {*of, *given}}
    first, second = (
        tuple(n.Slot(x.name, values[x.name]) for x in family.variables if x.name in values)
        for values in (of, {**given, **unsaid})
    )
    return at_parameters(reader, n.Probability, first + entries, second + given_entries)

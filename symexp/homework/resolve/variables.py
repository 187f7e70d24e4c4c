"""Random variables and data: one value, the value at a datum, or the whole sample."""

from __future__ import annotations

from collections.abc import Callable

from symexp.homework.resolve import arithmetic, names, objectives
from symexp.homework.resolve.reader import Reader
from symexp.homework.scope.scope import SAMPLES
from symexp.homework.scope.symbols import Symbol
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, find, letters_in, spelled, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import is_abstract, sizes_of
from symexp.language.names import GREEK
from symexp.language.nodes import Node

ONE, WHOLE, AT_ROW = "one value", "the whole sample", "the datum at hand"


def value(reader: Reader, item: Item, symbol: Symbol) -> Node | None:
    """None unless the symbol is a variable, or has a value for each datum."""
    scope, letter = reader.scope, symbol.letter
    variable = scope.variable(letter)
    if not (variable or scope.is_data(letter)) or item.accent == "bar":
        return None
    if variable and scope.is_global(letter):
        reader.domains.setdefault(symbol.name, variable.domain)
        return None
    indices = list(symbol.all_indices)
    if (place := row_among(reader, item, symbol)) is not None:
        whole = datum(reader, symbol.name, letter, arithmetic.expression(reader, indices.pop(place)))
    elif find(item.lower, ":") is not None:
        return sample(reader, symbol.name, letter) if is_sample(reader, [item]) else one(reader, symbol.name, letter)
    elif symbol.name != letter:
        whole = one(reader, symbol.name, letter)
    else:
        whole = unindexed(reader, item, letter)
    if is_design_matrix(reader, item) and whole == n.Name(data_name(letter)):
        reader.matrices.add(whole)
    return entry_of(reader, symbol, whole, indices)


def entry_of(reader: Reader, symbol: Symbol, whole: Node, indices: list[Items] | tuple[Items, ...]) -> Node:
    """An entry of a value. That of a class label is its one-hot code."""
    nodes, variable = [arithmetic.expression(reader, index) for index in indices], reader.scope.variable(symbol.letter)
    if variable and len(nodes) == 1 and not variable.has_entries and reader.scope.is_discrete(symbol.letter):
        return n.Compare("==", whole, nodes[0])
    return names.entry(whole, nodes)


def has_row(reader: Reader, item: Item, symbol: Symbol) -> bool:
    """Whether it is a datum, though its letter alone is bound, as in Σₓ p(x) T(xᵢ)."""
    is_random = reader.scope.variable(symbol.letter) or reader.scope.is_data(symbol.letter)
    return bool(is_random) and not reader.scope.is_global(symbol.letter) and row_among(reader, item, symbol) is not None


def row_among(reader: Reader, item: Item, symbol: Symbol) -> int | None:
    """Which of a symbol's indices numbers the datum, if any does."""
    indices, usage, variable = symbol.all_indices, reader.usage, reader.scope.variable(symbol.letter)
    if symbol.row or not indices or find(item.lower, ":") is not None:
        return 0 if symbol.row else None
    row = next((place for place, index in enumerate(indices) if _is_row(reader, index)), None)
    is_one_number = variable is not None and not variable.has_entries
    if usage.is_raised(item.text) and not (is_one_number and reader.family):
        return None
    if is_one_number:
        return None if row is None and _is_one_hot(reader, symbol) else row or 0
    if not variable:
        return 0 if row is None and _is_listed_datum(reader, item, indices[0]) else row
    if len(indices) > (len(sizes_of(variable.domain)) or 1):
        return row or 0
    return 0 if _is_datum_not_entry(reader, item, symbol, row is not None) else None


def _is_one_hot(reader: Reader, symbol: Symbol) -> bool:
    """As zₖ is, where z is a class."""
    index, *others = symbol.all_indices
    is_class = forms.only(index) is not None and spelled(index) not in ("i", "n")
    return is_class and not others and reader.scope.is_discrete_label(symbol.letter)


def _is_datum_not_entry(reader: Reader, item: Item, symbol: Symbol, has_row: bool) -> bool:
    """For the xᵢ of a vector x."""
    index = symbol.all_indices[0]
    bound = reader.context.ranges.get(getattr(arithmetic.expression(reader, index), "text", ""))
    if bound is not None and not is_abstract(bound) and (reader.family or not has_row):
        return has_row
    is_likely = item.font == "bold" or (has_row and _indexes_other_data(reader, item.text, spelled(index)))
    return is_likely != reader.either(f"{symbol.letter}_{spelled(index)} is a datum")


def _indexes_other_data(reader: Reader, letter: str, index: str) -> bool:
    usage = reader.usage
    scalars = (x for x, own in usage.subscripts.items() if index in own and x != letter)
    is_shared = any((variable := reader.scope.variable(x)) and not variable.has_entries for x in scalars)
    return is_shared or (not reader.family and bool(usage.subscripts[letter] & usage.indices - usage.rows))


def _is_row(reader: Reader, index: Items) -> bool:
    if not (letter := forms.only(index)):
        return False
    bound = reader.context.locals.get((letter.text, ""))
    domain = reader.context.ranges.get(bound.text) if isinstance(bound, n.Name) else None
    if domain is None or is_abstract(domain):
        return letter.text in reader.usage.rows
    return domain == reader.rows or reader.count.text in domain.free


def numbers_the_data(reader: Reader, letter: str, domain: Node) -> bool:
    return domain in (reader.rows, n.Range(build.ONE, reader.count)) or (
        is_abstract(domain) and letter in reader.usage.rows
    )


def one(reader: Reader, name: str, letter: str) -> n.Name:
    """A value of the variable, which stands for any."""
    variable = reader.scope.variable(letter)
    if domain := variable.domain if variable else reader.scope.domains.get(letter):
        reader.domains.setdefault(name, domain)
    if not variable and letter not in reader.scope.domains:
        reader.undeclared[name] = letter
    if name != letter:
        reader.like[name] = (letter, 0)
    return n.Name(name)


def data_name(name: str) -> str:
    return f"data~{name}"


def _array(reader: Reader, name: str, letter: str) -> n.Name:
    one(reader, name, letter)
    reader.like[data_name(name)] = (name, 1)
    if reader.undeclared.get(name):
        reader.undeclared[data_name(name)] = letter
    return n.Name(data_name(name))


def datum(reader: Reader, name: str, letter: str, row: Node) -> Node:
    """The given model has data of its own. Hidden variables have none, so any values will do."""
    if reader.family and name in {variable.name for variable in reader.family.recorded}:
        return n.Datum(name, row)
    return n.Index(_array(reader, name, letter), (row,))


def sample(reader: Reader, name: str, letter: str) -> Node:
    """All the data stacked: a vector, or a design matrix."""
    if reader.family:
        return n.Tabulated((n.Binder("row~i", n.Rows()),), datum(reader, name, letter, n.Name("row~i")))
    return _array(reader, name, letter)


def _is_listed_datum(reader: Reader, item: Item, index: Items) -> bool:
    """As x₁ and xₙ are, after x₁, …, xₙ."""
    return item.text in reader.usage.listed and (forms.is_number(index) or spelled(index) == reader.usage.count)


def _one_or_all(reader: Reader, item: Item, letter: str) -> list[str]:
    """The likelier first."""
    is_whole = is_whole_likely(reader, item, letter)
    if _has_design_matrix(reader) or (reader.scope.is_data(letter) and (is_whole or not reader.family)):
        return [WHOLE, ONE] if is_whole else [ONE, WHOLE]
    return [ONE, WHOLE] if reader.family and _stands_beside_its_data(reader, item) else [ONE]


def unindexed(reader: Reader, item: Item, letter: str) -> Node:
    """A variable with no datum's number may be one value, all of the data, or the datum that a sum is about."""
    if (bound := reader.context.locals.get((letter, ""))) is not None:
        return bound
    row = reader.context.datum
    if row is not None and not (reader.family and objectives.is_hidden(reader, letter)):
        return datum(reader, letter, letter, row)
    options, row = _one_or_all(reader, item, letter), reader.context.row or free_row(reader)
    if (
        row is not None
        and reader.scope.is_data(letter)
        and letter not in GREEK
        and (not reader.family or reader.context.expanding)
    ):
        options.insert(1, AT_ROW)
    chosen = reader.choose(f"{item.text} alone", options)
    if chosen == AT_ROW and row is not None:
        if _is_indexed_beside(reader, item):
            reader.unusual.add(f"{item.text} alone")
        return datum(reader, letter, letter, row)
    return sample(reader, letter, letter) if chosen == WHOLE else one(reader, letter, letter)


def _is_indexed_beside(reader: Reader, item: Item) -> bool:
    """Whoever writes (x - μ)(xₖ - μ) has lost an index, and does not leave them off."""
    side = next((walk(side) for side in reader.sides if item in walk(side)), [])
    return any(x.text == item.text and spelled(x.lower) in reader.usage.rows for x in side)


def _stands_beside_its_data(reader: Reader, item: Item) -> bool:
    """As the x of p(x) = ∏ p(xᵢ) does, and that of p(θ | x) ∝ L(θ) p(θ)."""
    variable = reader.scope.variable(item.text)
    is_number = variable is not None and not variable.has_entries and reader.context.row is None
    items = (x for side in reader.sides for x in reader.scope.items_through(side))
    is_data = reader.scope.is_data(item.text)
    return is_number and any(
        (x.text == item.text and (x.lower or x.accent == "bar")) or (x.text == "L" and is_data) for x in items
    )


def free_row(reader: Reader) -> Node | None:
    """The datum that the step is about, if it has one whose number nothing binds."""
    written = reader.usage.rows & {x for side in reader.sides for x in letters_in(side)}
    rows = sorted(x for x in written if not reader.scope.variable(x))  # In a sum over x up to m, x numbers no datum.
    return arithmetic.expression(reader, [forms.made("letter", rows[0], reader.sides[0][0])]) if rows else None


def _has_design_matrix(reader: Reader) -> bool:
    """Whether the step has an X that stands for the inputs as rows."""
    items = (item for side in reader.sides for item in reader.scope.items_through(side))
    return any(is_design_matrix(reader, item) for item in items)


def is_design_matrix(reader: Reader, item: Item) -> bool:
    letter = reader.scope.aliases.get(item.text)
    if not letter or not item.text.isupper() or item.lower or item.accent:
        return False
    variable = reader.scope.variable(letter)
    return not (variable and variable.is_modelled) and (not variable or variable.has_entries)


def is_whole_likely(reader: Reader, item: Item, letter: str) -> bool:
    variable = reader.scope.variable(letter)
    if is_design_matrix(reader, item):
        return True
    if variable and variable.has_entries:
        return False
    is_turned = item.text in reader.usage.transposed and not variable
    is_parameter = letter in reader.usage.parameters and letter not in reader.scope.variables
    return (
        (_has_design_matrix(reader) and item.text not in "x")
        or is_parameter
        or (item.font == "bold" and not is_turned and bool(variable))
    )


def is_sample(reader: Reader, argument: Items) -> bool:
    """Whether it is x₁, …, xₙ or x_{1:n} or {xᵢ} or 𝒟."""
    first = argument[0]
    if first.is_fence("{") and first.inside:
        return True
    if not first.is_name:
        return False
    variable = reader.scope.variable(first.text)
    if not variable:
        return (len(argument) == 1 and first.text in SAMPLES) or (
            forms.has_dots(argument) and argument[-1].text == first.text
        )
    if not (forms.has_dots(argument) or (len(argument) == 1 and find(first.lower, ":") is not None)):
        return False
    end = spelled(argument[-1].lower[-1:] or forms.unwrapped(argument[-1].upper))
    return (
        not variable.has_entries
        or bool(argument[-1].upper)
        or (end == reader.usage.count and end not in reader.scope.model_names)
    )


def argument_value(reader: Reader, argument: Items) -> Node:
    """What is passed to a function, which may be a whole list such as x₁, …, xₙ."""
    if forms.has_dots(argument) and argument[0].is_name:
        letter = reader.symbol(argument[0]).letter
        return sample(reader, letter, letter) if is_sample(reader, argument) else one(reader, letter, letter)
    return arithmetic.expression(reader, argument)


def sample_mean(reader: Reader, read: Callable[[], Node]) -> Node:
    row = n.Name(reader.fresh("row~i"))
    with reader.at_datum(row):
        body = read()
    binder = n.Binder(row.text, reader.rows)
    return n.Average(binder, body) if reader.family else n.Div(n.Sum((binder,), body), reader.count)


def _mean_of_entries(reader: Reader, symbol: Symbol) -> Node | None:
    """x̄, where the model's x is the whole sample, of a size that the step mentions."""
    own = reader.family.by_name.get(symbol.letter) if reader.family else None
    sizes = sizes_of(own.domain) if own and not symbol.indices else ()
    if len(sizes) != 1 or not sizes[0].free & reader.usage.letters & {"N", "n"}:
        return None
    index = n.Binder(reader.fresh("each~i"), n.Range(build.ONE, sizes[0]))
    total = n.Sum((index,), n.Index(one(reader, symbol.letter, symbol.letter), (n.Name(index.name),)))
    return n.Shorthand(n.Name(symbol.name), n.Div(total, sizes[0]))


def mean_of_data(reader: Reader, item: Item, symbol: Symbol) -> Node:
    """x̄, also with an index on it, as some write x̄ᵢ or x̄ₙ."""
    if (own := _mean_of_entries(reader, symbol)) is not None:
        return own
    whole = sample_mean(reader, lambda: datum(reader, symbol.letter, symbol.letter, reader.context.datum or build.ONE))
    variable = reader.scope.variable(symbol.letter)
    is_vector = bool(reader.family and variable and variable.has_entries)
    entries = [x for x in symbol.indices if (is_vector or not _is_row(reader, x)) and spelled(x) != reader.usage.count]
    return names.entry(whole, [arithmetic.expression(reader, index) for index in entries])

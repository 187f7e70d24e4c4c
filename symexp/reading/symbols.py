"""What a letter means: something bound, the student's own, the model's, a stock meaning, or nothing yet."""

from dataclasses import replace

from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.reading import expectations, functions, model_functions, probabilities, unknowns
from symexp.reading import vocabulary as v
from symexp.reading.cursor import Cursor
from symexp.reading.definitions import use_definition
from symexp.reading.design import WHOLE_DATA
from symexp.reading.glossary import ESTIMATED
from symexp.reading.items import Item, Unread, spelled, split
from symexp.reading.scripts import index_items, indexed, indices, label_of, name_of, split_upper, variable_entry


def letter(cursor: Cursor, item: Item) -> Node:
    for meaning in (
        _bound,
        use_definition,
        expectations.operator,
        probabilities.probability,
        _parameter,
        _variable,
        model_functions.model_function,
        _constant,
        functions.stock,
    ):
        if (node := meaning(cursor, item)) is not None:
            return node
    return unknowns.undefined(cursor, item)


def _bound(cursor: Cursor, item: Item) -> Node | None:
    bound = cursor.reading.bound
    row, rest = split_upper(item)
    whole = spelled([replace(item, upper=item.upper[:1] if row else [])])
    if whole in bound and (item.lower or row):  # An entry or a datum's hidden value, which a sum runs over.
        return cursor.scripted(n.Name(bound[whole][0]), replace(rest, lower=[], primes=0))
    if (
        (name := name_of(item)) in bound
        and not cursor.glossary.variable(bound[name][0])
        and not (item.lower and not cursor.reading.is_used(name, "vector"))
    ):
        return cursor.scripted(n.Name(bound[name][0]), replace(item, primes=0))
    return None


def _model_name(cursor: Cursor, item: Item) -> tuple[str, Item] | None:
    """The model's name that this is, whose subscript may be part of it, and the scripts that are left."""
    names, (first, *rest) = cursor.glossary.names, split(item.lower, ",")
    if item.lower and (name := names.get(f"{item.text}_{spelled(first)}") or names.get(item.text + spelled(first))):
        return name, replace(item, lower=item.lower[len(first) + 1 :] if rest else [])
    if item.text in cursor.glossary.theta_letters:
        return cursor.glossary.theta, item
    if item.text in names:
        return names[item.text], item
    capital = item.text.upper()  # wᵢⱼ is an entry of W.
    is_entry = item.lower and capital in cursor.glossary.natural and len(cursor.glossary.axes(capital)) == 2
    return (capital, item) if is_entry and len(index_items(item.lower)) == 2 else None


def _parameter(cursor: Cursor, item: Item) -> Node | None:
    glossary, reading = cursor.glossary, cursor.reading
    is_root = f"{item.text}2" in glossary.notation.squares  # The model's sigma2 is written σ².
    found = (f"{item.text}2", item) if is_root else _model_name(cursor, item)
    if not found or not glossary.is_parameter(found[0]):
        return None
    name, item = found
    if is_root and spelled(item.upper) == "2":
        is_root, item = False, replace(item, upper=[])
    axes, marks = glossary.axes(name), [item.accent] if item.accent else []
    count = glossary.notation.count
    if item.accent == "hat" and spelled(item.lower) == count and count not in reading.bound:
        item = replace(item, lower=[])  # θ̂ₙ is the estimate from n data.
    parts = split(item.lower, ",")
    if labels := [label_of(part) for part in parts if label_of(part)]:
        kept = [part for part in parts if not label_of(part)]
        marks, item = marks + labels, replace(item, lower=kept[0] if kept else [])
    if item.upper and (
        item.upper[0].is_symbol("*")
        or (item.upper[0].is_fence("(") and "t" in spelled(item.upper[:1]) + "t" * (len(item.upper[0].inside) == 1))
    ):
        first, *rest = item.upper
        marks = [*marks, label_of([first]) or spelled(first.inside if first.parts else [first])]
        item = replace(item, upper=[*first.upper, *rest])
    elif label_of(item.upper) or (
        spelled(item.upper) in ("t+1", "t-1", "k+1") and item.upper[0].text not in glossary.names
    ):
        marks, item = [*marks, label_of(item.upper) or spelled(item.upper)], replace(item, upper=[])
    # θ₀ is another parameter, and so is θ₁ if θ has no entries or if it is used whole.
    if item.lower and (
        not axes
        or (spelled(item.lower) == "0" and axes[0].args[0] == build.ONE)
        or (spelled(item.lower).isdigit() and reading.is_used(name, "numbered"))
    ):
        if not axes and name == glossary.theta and spelled(item.lower) == "1" and not reading.is_used(name, "numbered"):
            item = replace(item, lower=[])
        elif not axes and not spelled(item.lower).isdigit() and spelled(item.lower) not in ("t", "t+1"):
            reading.doubts.append(f"'{item.shown}' has an index, and {name} is one number")
            if name != glossary.theta or glossary.family.density:
                return None
            reading.hint(indices(cursor, item.lower)[0], n.Range(build.ONE, build.ONE))
            item = replace(item, lower=[])
        else:
            marks, item = [*marks, spelled(item.lower)], replace(item, lower=[])
    if item.primes and not (axes and cursor.starts_factor() and reading.choose((name, "prime"))):
        marks, item = [*marks, "'" * item.primes], replace(item, primes=0)
    is_counted = spelled(item.lower) in ("t", "t+1") and "t" not in reading.bound
    if is_counted or {"new", "t+1", "k+1"} & set(marks):
        reading.doubts.append(f"'{item.shown}' may be the result of an update, which symexp does not follow")
    node = _marked(cursor, name, marks)
    if (
        axes
        and not item.lower
        and (square := cursor.fence("["))
        and all(x.kind in ("letter", "number") or x.is_symbol(",") for x in square.inside)
    ):
        item = replace(cursor.take(), lower=square.inside)
    found_indices = indices(cursor, item.lower, len(axes)) if item.lower else []
    node = indexed(cursor, node, found_indices, axes)
    return cursor.scripted(build.call("sqrt", node) if is_root else node, replace(item, lower=[]))


def _marked(cursor: Cursor, name: str, marks: list[str]) -> Node:
    """The parameter itself, its estimate, or the same part of a second parameter."""
    glossary, reading = cursor.glossary, cursor.reading
    if not marks:
        return n.Name(name)
    if all(mark == "hat" or mark.lower() in v.ESTIMATES for mark in marks):
        return n.Shorthand(n.Name(ESTIMATED + name), n.Name(name))

    def decorated(stem: str) -> str:
        accent = next((f"{mark}~" for mark in marks if mark in v.ACCENTS.values()), "")
        words = "".join(
            mark.replace("+", "p").replace("-", "m")
            for mark in marks
            if mark not in v.ACCENTS.values() and mark[0] != "'"
        )
        return accent + stem + (f"_{words}" if words else "") + "".join(mark for mark in marks if mark[0] == "'")

    if name in glossary.usual:
        reading.domains[decorated(name)] = glossary.usual[name].domain
        return n.Name(decorated(name))
    second = n.Name(decorated(glossary.theta))
    reading.domains[second.text] = n.ParameterSpace()
    if name == glossary.theta or len(glossary.natural) == 1:
        return second
    return n.Shorthand(n.Name(decorated(name)), n.Let((n.Slot(glossary.theta, second),), n.Name(name)))


def _variable(cursor: Cursor, item: Item) -> Node | None:
    glossary, reading = cursor.glossary, cursor.reading
    text, item = found if (found := _model_name(cursor, item)) else (item.text, item)
    if (variable := glossary.variable(text)) is None or item.font in ("script", "board") or label_of(item.lower):
        return None
    copy = name_of(replace(item, text=text))
    if item.accent in ("bar", "hat") and copy not in reading.bound:
        if item.accent == "hat" or variable.role == "hidden":
            return None
        mean = n.DataExpectation((variable.slot,), n.Name(variable.name))
        return cursor.scripted(
            n.Shorthand(n.Name(f"bar~{text}"), mean),
            replace(item, lower=[] if spelled(item.lower) == glossary.notation.count else item.lower),
        )
    is_array = bool(variable.domain.has(n.Array, n.Simplex, n.Counts))
    if item.font == "bold" and not is_array and not variable.domain.has(n.Abstract):
        reading.doubts.append(f"'{item.shown}' {WHOLE_DATA}")
    # A prime makes another value of the variable, or else a transpose, as in x′β and xx′.
    is_outer = cursor.position > 1 and cursor.items[cursor.position - 2].text == item.text
    transposed = (
        item.primes == 1
        and is_array
        and copy not in reading.bound
        and (cursor.starts_factor() or is_outer)
        and reading.choose((text, "prime"))
    )
    if (
        is_array
        and not item.lower
        and (square := cursor.fence("["))
        and all(x.kind in ("letter", "number") or x.is_symbol(",", "+", "-") for x in square.inside)
    ):
        item = replace(cursor.take(), lower=square.inside, primes=item.primes, accent=item.accent)
    node, rest = variable_entry(cursor, item, variable, copy[:-1] if transposed else copy)
    if node.has(n.Datum) and (item.primes or item.accent):
        if not is_array or item.accent:
            raise Unread(f"'{item.shown}' was not understood")
        transposed = True
    return cursor.scripted(node, replace(rest, primes=int(transposed)))


def _constant(cursor: Cursor, item: Item) -> Node | None:
    glossary, family = cursor.glossary, cursor.family
    if item.text in family.labels:
        return cursor.scripted(family.labels[item.text], item)
    if (found := _model_name(cursor, item)) and found[0] in family.constants and not item.accent:
        name, item = found
        if (axes := glossary.axes(name)) or not item.lower:
            return cursor.scripted(
                indexed(cursor, n.Name(name), indices(cursor, item.lower, len(axes)), axes), replace(item, lower=[])
            )
    if item.lower or item.accent or item.primes or item.font == "script":
        return None
    if item.text == glossary.notation.count:
        return cursor.scripted(n.Name(item.text), item)
    if item.text in glossary.sizes:
        return cursor.scripted(n.Shorthand(n.Name(item.text), glossary.sizes[item.text]), item)
    return None

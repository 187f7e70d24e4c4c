"""A decorated letter taken apart: what in its scripts is a name, an index, a stage of a search, or a power."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.items import Item, Items, spelled, split, walk

if TYPE_CHECKING:
    from symexp.homework.scope.scope import Scope

ESTIMATE, MODE, OLD, NEW = "estimate", "mode", "old", "new"
OPTIMA = (ESTIMATE, MODE, NEW)
STAGES = {
    **dict.fromkeys(v.ESTIMATES, ESTIMATE),
    **dict.fromkeys(v.OLD_WORDS, OLD),
    **dict.fromkeys(v.NEW_WORDS, NEW),
    "map": MODE,
}
SPARE_INDICES = frozenset("abcdfmnrst")
Either = Callable[[str], bool]  # Asks whether to take the second of two ways to read something.


class Symbol(NamedTuple):
    letter: str
    name: str  # With its accent, label and primes: tilde~x, mu_0, x'.
    indices: tuple[Items, ...] = ()
    row: Items = ()  # The i of x⁽ⁱ⁾.
    stage: str = ""  # For a parameter: its estimate, or its old or new value.
    power: Items = ()
    is_transposed: bool = False
    label: str = ""

    @property
    def all_indices(self) -> tuple[Items, ...]:
        return (self.row, *self.indices) if self.row else self.indices

    @property
    def key(self) -> tuple[str, int]:
        """What a definition of it is filed under."""
        return f"{self.stage}~{self.name}" if self.stage else self.name, len(self.all_indices)


def symbol_of(item: Item, scope: Scope, either: Either = lambda _: False) -> Symbol:
    letter = scope.aliases.get(item.text, item.text)
    if item.is_bare and item.font != "script":
        return Symbol(letter, letter)
    row, upper_label, power, is_transposed = _superscript(item, scope, either)
    indices, labels = _subscript(item, scope, either)
    if row and spelled(row) not in scope.usage.rows and any(spelled(x) in scope.usage.rows for x in indices):
        row, indices = (), (*indices, row)  # In zᵢᵏ it is i that numbers the datum.
    labels = [*labels, *filter(None, [upper_label])]
    stage = _stage(item, (letter, len(indices)), labels, scope)
    if stage or item.accent in ("hat", "bar"):
        labels = [x for x in labels if x.lower() not in STAGES and x != scope.usage.count]
    label = ",".join(labels)
    is_script = item.font == "script" and letter.isupper() and letter not in scope.model_letters
    accent = "" if stage else item.accent or "mathcal" * is_script
    name = f"{accent}~" * bool(accent) + letter + f"_{label}" * bool(label) + "'" * item.primes
    return Symbol(letter, name, indices, row, stage, power, is_transposed, label)


def _has_stages(letter: str, scope: Scope) -> bool:
    """x_new is only another datum, and A* another function."""
    if scope.family and letter == scope.family.notation.log_partition:
        return False
    return not scope.variable(letter) or scope.is_parameter(letter) or scope.is_global(letter)


def _stage(item: Item, key: tuple[str, int], labels: list[str], scope: Scope) -> str:
    """Whether a label or a hat makes it an old value, a new one or an estimate."""
    letter, stages = key[0], [STAGES[label.lower()] for label in labels if label.lower() in STAGES]
    if stages and _has_stages(letter, scope):
        return stages[0]
    is_parameter = scope.is_parameter(letter) or f"{letter}_{spelled(item.lower)}" in scope.model_parameters
    return ESTIMATE * (item.accent == "hat" and (is_parameter or key in scope.definitions))


def _superscript(item: Item, scope: Scope, either: Either) -> tuple[Items, str, Items, bool]:
    """The datum's number, a label, a power, and whether it is transposed."""
    row, label, rest = _marks(item, scope, either) if item.upper else ((), "", ())
    is_transposed = bool(rest) and forms.is_transpose_mark(rest[-1]) and spelled(rest[:-1]) in ("", "-", "-1")
    is_transposed = is_transposed and not is_power_of_a_size(rest, scope, either)
    if is_transposed:
        rest = [*rest[:-1], *[forms.made("number", "1", item)] * (spelled(rest[:-1]) == "-")]
    return row, label, rest, is_transposed


def is_power_of_a_size(upper: Items, scope: Scope, either: Either) -> bool:
    """Whether this reading takes the T of qᵀ for the T that some index runs to."""
    return upper[-1].text == "T" and "T" in scope.usage.ends and either("T is a power")


def _marks(item: Item, scope: Scope, either: Either) -> tuple[Items, str, Items]:
    """The datum's number or the label that a superscript starts with, and what is left of it."""
    upper, first, usage = item.upper, item.upper[0], scope.usage
    if forms.starts_with_a_mark(upper) and first.inside and not first.lower:
        return _bracketed_mark(item, scope)
    if first.is_symbol("setminus") and len(upper) == 2:  # All but one, as in a cavity distribution.
        return (), f"not{upper[1].text}", ()
    is_numbered = "1" in usage.raised.get(item.text, ()) and item.text in v.GREEK  # Nobody writes θ¹ for a power.
    if first.is_symbol("*") or _is_label(first) or (is_numbered and spelled(upper) in ("0", "1", "2")):
        return (), first.text, upper[1:]
    if label := spelled(upper) if spelled(upper).lower() in v.LABELS else _stage_in(upper, item, scope, False):
        return (), label, ()
    if forms.only(upper) and item.lower and first.text in usage.tags:
        return (), first.text, ()
    if forms.only(upper) and first.text in usage.summed and _is_raised_index(item, scope, either):
        return upper, "", ()
    return (), "", upper


def _bracketed_mark(item: Item, scope: Scope) -> tuple[Items, str, Items]:
    """The (t) of θ⁽ᵗ⁾ or the (i) of x⁽ⁱ⁾. Any other bracket is a power."""
    first, usage = item.upper[0], scope.usage
    inner, rest = first.inside, [*first.upper, *item.upper[1:]]
    if label := _stage_in(inner, item, scope):
        return (), label, rest
    is_row = len(inner) == 1 and (inner[0].kind == "number" or inner[0].text in usage.indices | {usage.count, "n", "t"})
    return (inner, "", rest) if is_row else ((), "", item.upper)


def _is_label(item: Item) -> bool:
    return item.kind in ("word", "text") and (item.text.lower() in v.LABELS or not v.is_known_word(item.text))


def _stage_in(inner: Items, item: Item, scope: Scope, has_brackets: bool = True) -> str:
    """old for the (t) of θ⁽ᵗ⁾, and new for (t + 1)."""
    usage, text = scope.usage, spelled(inner)
    if text.lower() in STAGES:
        return text
    counter, step = inner[0].text, spelled(inner[1:])
    is_iterated = counter in usage.iterations or (counter == "t" and counter not in usage.summed)
    if not is_iterated or step not in ("", "+1", "-1") or not inner[0].is_bare:
        return ""
    if counter in usage.summed and not scope.is_parameter(item.text) and item.text != "theta":
        return ""
    is_marked_elsewhere = any(f"{counter}+1" in marks for marks in usage.raised.values())
    if not has_brackets and not (is_marked_elsewhere and counter == "t"):
        return ""
    counts_back = any(f"({counter}-1)" in marks for marks in usage.raised.values()) and counter not in usage.iterations
    return NEW if step == "+1" or (counts_back and not step) else OLD


def _is_raised_index(item: Item, scope: Scope, either: Either) -> bool:
    """Whether the k of zᵏ numbers something, and is no power. It is likely where the letter seldom goes without."""
    usage, index = scope.usage, item.upper[0].text
    end = usage.ranges.get(index, ((), ()))[1]
    if item.text == "e" or item.text in usage.indices - usage.random.keys() or spelled(end) == "oo":
        return False
    if index not in "ijklmnt" or index in usage.random:
        return False
    is_likely = 2 * usage.raised[item.text][index] > usage.occurrences[item.text] and item.text.isascii()
    return (is_likely and len(item.text) == 1 and not scope.is_parameter(item.text)) != either(f"raised {item.text}")


def _subscript(item: Item, scope: Scope, either: Either) -> tuple[tuple[Items, ...], list[str]]:
    """Its indices, and its labels."""
    indices, labels, whole = list[Items](), list[str](), spelled(item.lower)
    if f"{item.text}_{whole}" in scope.model_names and (item.text, 0) not in scope.definitions:
        return (), [whole]
    counter = scope.usage.stepped.get(item.text)
    if counter and counter not in scope.usage.summed and whole in (counter, f"{counter}+1"):
        return (), [NEW if item.lower[1:] else OLD]
    for written in filter(None, split(forms.unwrapped(item.lower) if item.lower[1:] else item.lower, ",", "|", ";")):
        part = forms.value_in(written)  # The k of φ_{j|y=k}.
        if own := _indices_in(part, item, scope, either):
            indices += own
        else:
            labels.append("".join(x.text for x in walk(part) if x.kind != "fence"))
    return tuple(indices), labels


def _indices_in(part: Items, item: Item, scope: Scope, either: Either) -> list[Items]:
    """Each of ij, or one such as i + 1. There are none in a label."""
    if len(part) == 1 and part[0].text in scope.usage.rows and spelled(part[0].lower) in scope.usage.indices:
        part = [forms.bare(part[0]), *part[0].lower]  # As some write x_{i_j} for xᵢⱼ.
    is_run = all(x.kind in ("letter", "number") for x in part) and spelled(part).lower() not in v.LABELS
    pieces: list[Items] = [[x] for x in part] if is_run else [part]
    kinds = [_is_index(piece, item, scope, either) for piece in pieces]
    if any(kinds) and all(kind or piece[0].kind == "number" for kind, piece in zip(kinds, pieces, strict=True)):
        return [x for piece in pieces for x in _digits_apart(piece, item, scope)]
    return []


def _digits_apart(piece: Items, item: Item, scope: Scope) -> list[Items]:
    """W₁₂ has two indices, and so has any matrix of the model's."""
    shape = scope.family.arrays.shapes.get(item.text) if scope.family else None
    is_matrix = item.text[0].isupper() or len(shape or ()) > 1
    if len(piece) == 1 and piece[0].kind == "number" and len(piece[0].text) == 2 and is_matrix:
        return [[forms.made("number", digit, piece[0])] for digit in piece[0].text]
    return [piece]


def _is_index(piece: Items, item: Item, scope: Scope, either: Either) -> bool:
    usage, first, letter = scope.usage, piece[0], scope.aliases.get(item.text, item.text)
    if _names_a_member(piece, letter, scope):
        return False
    if forms.is_number(piece):
        return _is_numbered_entry(spelled(piece), item, scope)
    if piece[1:]:
        return any(x.text in usage.indices for x in piece) and all(x.kind != "word" for x in piece)
    if first.kind != "letter" or (item.accent == "bar" and first.text == usage.count):
        return False
    if _picks_a_class(first.text, scope):  # As the y of μ_y does. That of φ_y may be only a label.
        is_parameter = scope.variable(letter) is None and letter not in scope.function_letters
        return is_parameter and not (first.is_bare and either(f"label {item.text}"))
    if _is_given_numbers(first.text, item, scope):
        return True
    if first.text in usage.indices:
        return first.text not in usage.random or first.text in "ijkln"
    return _is_last_entry(first.text, item, scope) or _is_spare_index(first.text, item, scope)


def _names_a_member(piece: Items, letter: str, scope: Scope) -> bool:
    """Under a model with one number for its parameter, θ₁, θ₂ and θⱼ are members of the family, and no entries."""
    family, usage = scope.family, scope.usage
    if not family or len(family.usual) != 1 or scope.is_array(own := family.usual[0].name):
        return False
    if forms.is_number(piece) and letter == family.theta.text:
        return True
    has_two = any(len(usage.numbered.get(x, ())) > 1 for x in (own, family.theta.text))
    return has_two and letter in (own, family.theta.text) and usage.summed.isdisjoint(usage.subscripts.get(letter, ()))


def _is_given_numbers(index: str, item: Item, scope: Scope) -> bool:
    """As the r of Jᵣ is, where Jᵣ has a formula in r, and J₁ and J₂ stand on the page."""
    return (item.text, index) in scope.usage.sequences and len(scope.usage.numbered.get(item.text, ())) > 1


def _is_numbered_entry(number: str, item: Item, scope: Scope) -> bool:
    """As x₁ is beside xᵢ, and μ₀ beside μ_y. A prior's μ₀ is a symbol of its own."""
    if any(_is_given_numbers(x, item, scope) for x in scope.usage.subscripts.get(item.text, ())):
        return True
    usage, others = scope.usage, scope.usage.subscripts.get(item.text, set())
    is_class = any(scope.is_discrete(x) or any(x in values for values in usage.random.values()) for x in others)
    is_counted = (
        others & usage.indices or item.text in usage.listed or scope.is_array(scope.aliases.get(item.text, item.text))
    )
    return is_class or (bool(is_counted) and number not in ("0", "-1"))


def _picks_a_class(index: str, scope: Scope) -> bool:
    is_counter = index in "ijk" or (index in scope.usage.ranges and index not in scope.usage.random)
    return scope.is_discrete(index) and not is_counter


def _is_last_entry(index: str, item: Item, scope: Scope) -> bool:
    """As in μ_K or xₙ."""
    usage, letter = scope.usage, scope.aliases.get(item.text, item.text)
    ends = {spelled(high) for x, (_, high) in usage.ranges.items() if x in usage.subscripts.get(item.text, ())}
    family = scope.family
    has_entries = scope.is_array(letter) or (scope.is_parameter(letter) and letter not in scope.model_names)
    is_size = family and index in family.constants and has_entries
    return bool(is_size) or index in ends or index == usage.listed.get(item.text)


def _is_spare_index(index: str, item: Item, scope: Scope) -> bool:
    """One that no sum binds, on a letter that has entries."""
    usage, letter = scope.usage, scope.aliases.get(item.text, item.text)
    has_entries = (
        scope.is_array(letter) or usage.subscripts.get(item.text, set()) & usage.indices or letter in scope.variables
    )
    is_of_a_size = index.islower() and index.upper() in usage.ends | scope.model_names and not scope.variable(index)
    vectors = (x for x in scope.variables.values() if x.has_entries and scope.family)
    if index not in scope.model_names | scope.model_letters - {"p"} and not scope.variable(index):
        is_of_a_size |= any(index in usage.subscripts.get(x.name, ()) for x in vectors)
    return (index in SPARE_INDICES or is_of_a_size) and index != usage.count and bool(has_entries)

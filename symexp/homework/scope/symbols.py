"""A decorated letter taken apart: what in its scripts is a name, an index, a stage of a search, or a power."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.items import Item, Items, find, spelled, split, walk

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
    stages = [STAGES[label.lower()] for label in labels if label.lower() in STAGES]
    is_estimated = scope.is_parameter(letter) or (letter, len(indices)) in scope.definitions
    stage = next(iter(stages), ESTIMATE * (item.accent == "hat" and is_estimated))
    if stage or item.accent in ("hat", "bar"):
        labels = [x for x in labels if x.lower() not in STAGES and x != scope.usage.count]
    label = ",".join(labels)
    is_script = item.font == "script" and letter.isupper() and letter not in scope.model_letters
    accent = "" if stage else item.accent or "mathcal" * is_script
    name = f"{accent}~" * bool(accent) + letter + f"_{label}" * bool(label) + "'" * item.primes
    return Symbol(letter, name, indices, row, stage, power, is_transposed, label)


def _superscript(item: Item, scope: Scope, either: Either) -> tuple[Items, str, Items, bool]:
    """The datum's number, a label, a power, and whether it is transposed."""
    rest, usage = item.upper, scope.usage
    row: Items = ()
    label = ""
    if rest and (first := rest[0]).is_fence("(") and first.inside and not first.lower:
        inner, rest_after = first.inside, [*first.upper, *rest[1:]]
        if label := _stage_in(inner, item, scope):
            rest = rest_after
        elif len(inner) == 1 and (
            inner[0].kind == "number" or inner[0].text in usage.indices | {usage.count, "n", "t"}
        ):
            row, rest = inner, rest_after
    elif rest and (rest[0].is_symbol("*") or _is_label(rest[0])):
        label, rest = rest[0].text, rest[1:]
    elif rest and (
        label := spelled(rest) if spelled(rest).lower() in v.LABELS else _stage_in(rest, item, scope, False)
    ):
        rest = []
    elif forms.only(rest) and item.lower and rest[0].text in usage.tags:
        label, rest = rest[0].text, []
    elif forms.only(rest) and rest[0].text in usage.summed and _is_raised_index(item, scope, either):
        row, rest = rest, []
    is_transposed = bool(rest) and forms.is_transpose_mark(rest[-1]) and (len(rest) == 1 or spelled(rest[:-1]) in "-1")
    if is_transposed:
        rest = [*rest[:-1], *[forms.made("number", "1", item)] * (spelled(rest[:-1]) == "-")]
    return row, label, rest, is_transposed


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
    indices, labels = list[Items](), list[str]()
    if f"{item.text}_{spelled(item.lower)}" in scope.model_names and (item.text, 0) not in scope.definitions:
        return (), [spelled(item.lower)]
    counter = scope.usage.stepped.get(item.text)
    if counter and counter not in scope.usage.summed and spelled(item.lower) in (counter, f"{counter}+1"):
        return (), [NEW if item.lower[1:] else OLD]
    for part in filter(None, split(forms.unwrapped(item.lower) if item.lower[1:] else item.lower, ",", "|", ";")):
        if (cut := find(part, "=")) is not None:  # The k of φ_{j|y=k}.
            part = part[cut + 1 :]
        if len(part) == 1 and part[0].text in scope.usage.rows and spelled(part[0].lower) in scope.usage.indices:
            part = [forms.bare(part[0]), *part[0].lower]  # As some write x_{i_j} for xᵢⱼ.
        is_run = all(x.kind in ("letter", "number") for x in part) and spelled(part).lower() not in v.LABELS
        pieces: list[Items] = [[x] for x in part] if is_run else [part]
        kinds = [_is_index(piece, item, scope, either) for piece in pieces]
        if any(kinds) and all(kind or piece[0].kind == "number" for kind, piece in zip(kinds, pieces, strict=True)):
            indices += [x for piece in pieces for x in _digits_apart(piece, item, scope)]
        else:
            labels.append("".join(x.text for x in walk(part) if x.kind != "fence"))
    return tuple(indices), labels


def _digits_apart(piece: Items, item: Item, scope: Scope) -> list[Items]:
    """W₁₂ has two indices."""
    if len(piece) == 1 and piece[0].kind == "number" and len(piece[0].text) == 2 and item.text.isupper():
        return [[forms.made("number", digit, piece[0])] for digit in piece[0].text]
    return [piece]


def _is_index(piece: Items, item: Item, scope: Scope, either: Either) -> bool:
    usage, first = scope.usage, piece[0] if piece else item
    letter = scope.aliases.get(item.text, item.text)
    others = usage.subscripts.get(item.text, set())
    is_selected = any(scope.is_discrete(other) for other in others)
    if forms.is_number(piece):
        is_counted = others & usage.indices or item.text in usage.listed or scope.is_array(letter)
        is_class = is_selected or any(x in values for values in usage.random.values() for x in others)
        return bool(is_class or (is_counted and spelled(piece) not in ("0", "-1")))
    if len(piece) > 1:
        return any(x.text in usage.indices for x in piece) and all(x.kind != "word" for x in piece)
    if first.kind != "letter" or (item.accent == "bar" and first.text == usage.count):
        return False
    if (
        scope.is_discrete(first.text)
        and (first.text not in usage.ranges or first.text in usage.random)
        and first.text not in "ijk"
    ):
        return (
            scope.variable(letter) is None
            and letter not in scope.function_letters
            and (not first.is_bare or not either(f"label {item.text}"))
        )
    if first.text in usage.indices:
        return first.text not in usage.random or first.text in "ijkln"
    ends = {spelled(high) for index, (_, high) in usage.ranges.items() if index in others}
    is_size = bool(
        scope.family and first.text in scope.family.constants and (scope.is_array(letter) or scope.is_parameter(letter))
    )
    is_last = is_size or first.text in ends or first.text == usage.listed.get(item.text)
    is_spare = first.text in "abcfmnrst" and first.text != usage.count and first.text not in usage.alone - {first.text}
    return is_last or (
        is_spare and (scope.is_array(letter) or bool(others & usage.indices) or letter in scope.variables)
    )

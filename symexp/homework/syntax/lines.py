"""One line of mathematics as the statements on it, without its remarks, tags and alignment marks."""

import re
from dataclasses import dataclass

from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.forms import JOINING, has_dots, is_number
from symexp.homework.syntax.items import Item, find

GAPS = ("&", "quad")
ARITHMETIC = re.compile(r"\s*(?:plus|minus|times|divided by)\b")  # Such words are part of the formula.


def statements_in(row: list[Item]) -> list[tuple[str, list[Item]]]:
    """Each with the words or the mark before it."""
    return _with_lists(_pieces(row))


def _is_remark(item: Item) -> bool:
    """Words, or a bracket that starts with them."""
    if item.is_fence("([") and item.inside:
        first = item.inside[0]
        return (
            first.kind == "text"
            or first.is_symbol("implies")
            or (
                first.kind == "word"
                and not v.is_known_word(first.text)
                and not any(x.kind in ("fence", "symbol") for x in item.inside[1:2])
            )
        )
    return item.kind == "text" and not ARITHMETIC.match(item.text)


def _pieces(row: list[Item]) -> list[tuple[str, list[Item]]]:
    pieces: list[tuple[str, list[Item]]] = [("", [])]
    for place, item in enumerate(row):
        if item.is_symbol(*GAPS):
            continue
        spot = _Spot(
            item, pieces[-1][1], row[max(0, place - 200) : place], row[place + 1 : place + 200], not pieces[1:]
        )
        if spot.is_operation:
            break
        if (separator := spot.punctuation) is not None or (separator := spot.remark) is not None:
            pieces.append((separator, []))
        elif spot.starts_a_statement:
            pieces.append(("", [item]))
        elif not spot.is_tag:
            spot.piece.append(item)
    return pieces


@dataclass(frozen=True)
class _Spot:
    """An item of a line, with the statement that it would join and what stands around it."""

    item: Item
    piece: list[Item]
    before: list[Item]
    rest: list[Item]
    is_in_first_piece: bool

    @property
    def following(self) -> Item | None:
        return next((x for x in self.rest if not x.is_symbol(*GAPS)), None)

    @property
    def has_gap(self) -> bool:
        return bool(self.before) and self.before[-1].is_symbol(*GAPS)

    @property
    def is_complete(self) -> bool:
        """Whether the statement could end here."""
        return bool(self.piece) and self.piece[-1].kind != "relation" and not self.piece[-1].is_symbol(*JOINING)

    @property
    def is_apart(self) -> bool:
        """Whether a gap sets it off from a whole relation."""
        return self.has_gap and self.is_complete and forms.has_relation(self.piece)

    @property
    def is_operation(self) -> bool:
        """What is done to both sides, as in | ÷ n."""
        return self.item.is_symbol("|") and self.is_apart and find(self.rest, "|") is None

    @property
    def is_between_statements(self) -> bool:
        """As an arrow for "so" is, and not that of xₙ → 0."""
        return not (self.piece and self.following) or find(self.rest, "=", "propto") is not None

    @property
    def punctuation(self) -> str | None:
        """The separator that it is. A comma with no space after it may be that of a list."""
        item = self.item
        if item.is_symbol(",", ";", "."):
            return "," if item.text == "," and not (self.rest and self.rest[0].is_symbol(*GAPS)) else ", "
        if item.is_symbol("implies", "forall") or (item.is_symbol("to") and self.is_between_statements):
            return "for all" if item.text == "forall" else "implies"
        return "" if item.is_symbol(":") and self.following is None else None

    @property
    def remark(self) -> str | None:
        """Its words, if it is prose between two statements."""
        item, following = self.item, self.following
        is_stray = item.kind == "word" and (self.has_gap or not self.piece) and not self.is_name
        if not (_is_remark(item) or is_stray) or (self.piece and not self.is_complete):
            return None
        if item.kind == "fence" and self.piece and self.piece[-1].text in ("P", "p", "Pr", "E") and not self.has_gap:
            return None  # An event in words.
        starts_line = self.is_in_first_piece and not (self.piece or self.has_gap)
        if item.kind == "text" and starts_line and following and following.kind == "relation":
            return None  # Words stand for the left side.
        return item.text if item.kind != "fence" else " ".join(x.text for x in item.inside)

    @property
    def is_name(self) -> bool:
        """For a word. An upright one that touches a formula is an operator on it, unless it starts sentences."""
        item, following = self.item, self.following
        if v.is_known_word(item.text) or following is None:
            return v.is_known_word(item.text)
        touches = not self.piece and self.rest[0] is following and not following.is_symbol(":", ",", ".")
        is_operator = item.font == "upright" and touches and item.text.lower() not in v.CONNECTIVES | v.SHORT_WORDS
        return is_operator or following.kind == "relation" or (following.is_fence() and not self.has_gap)

    @property
    def is_tag(self) -> bool:
        return self.has_gap and self.is_complete and self.item.is_fence("([") and _is_tag(self.item, self.following)

    @property
    def starts_a_statement(self) -> bool:
        item = self.item
        if not self.is_apart or self.is_tag or item.is_symbol("+", "*", "/", "cdot"):
            return False
        if item.kind == "relation":  # After an empty cell, it may go on with the chain above it.
            return all(x.is_symbol("&") for x in self.before[-2:])
        return _starts_statement(item, self.rest, self.before[-2:]) or _is_in_margin(item, self.before)


def _with_lists(pieces: list[tuple[str, list[Item]]]) -> list[tuple[str, list[Item]]]:
    """With the commas of `a, b > 0`, `x | y, z ~ P` and `k = 1, …, K` put back."""
    result = list[tuple[str, list[Item]]]()
    for number, (separator, piece) in enumerate(pieces):
        last = result[-1][1] if result else []
        if last and piece and separator.startswith(",") and _is_one_list(last, piece, separator, pieces[number + 1 :]):
            last += [Item("symbol", ",", piece[0].first, piece[0].first), *piece]
        else:
            result.append((separator, piece))
    return result


def _is_one_list(last: list[Item], piece: list[Item], separator: str, rest: list[tuple[str, list[Item]]]) -> bool:
    if not forms.has_relation(last):
        return piece[0].kind != "relation" and (separator == "," or has_dots([*last, *piece]))
    if forms.has_relation(piece):
        return False
    starts_the_next = bool(rest) and rest[0][0] == "," and forms.has_relation(rest[0][1]) and len(piece) == 1
    is_counting = is_number(piece) or has_dots(piece) or last[-1].is_symbol("dots")
    return is_counting or (separator == "," and not starts_the_next)


def _is_tag(item: Item, following: Item | None) -> bool:
    """An equation's number, a star, or a condition in brackets, at the end of a line."""
    numbered = all(x.kind == "number" or x.is_symbol("*", ".") for x in item.inside)
    return (following is None or following.is_symbol(".", ",")) and (
        numbered or any(x.kind == "relation" for x in item.inside)
    )


def _is_in_margin(item: Item, before: list[Item]) -> bool:
    """Whether it opens a further column of the line, where people put their reasons."""
    return before[-1].is_symbol("&") and not item.is_symbol("-") and any(x.is_symbol("&") for x in before[:-2])


def _starts_statement(item: Item, rest: list[Item], before: list[Item]) -> bool:
    if (
        item.is_symbol("-")
        and not any(x.is_symbol("&") for x in before)
        and not any(x.first.text == r"\qquad" for x in before)
    ):
        return False
    return any(x.kind == "relation" for x in rest)

"""From mathematics and the prose around it to chains: sides with a relation between each and the next."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

from symexp.homework.document.segments import Math
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.forms import JOINING, Head, has_dots, head_of, is_number
from symexp.homework.syntax.items import Item, find, spelled, split
from symexp.homework.syntax.parser import parse

ARITHMETIC = re.compile(r"\s*(?:plus|minus|times|divided by)\b")  # Such words are part of the formula.


@dataclass(eq=False)
class Chain:
    sides: list[list[Item]]
    signs: list[Item] = field(default_factory=list)
    inline: bool = False
    trailing: bool = False  # Whether it follows another relation on its line, as a condition might.
    implied: bool = False  # Whether an arrow leads to it.
    before: str = ""  # The prose since the last display, with each formula as $...$.
    after: str = ""  # The rest of its sentence.
    next_sentence: str = ""
    paragraph: int = 0
    section: int = 0  # The place of its heading among the segments.
    implies: bool = False  # Whether an arrow leads on from it.
    leads: dict[int, str] = field(
        default_factory=dict
    )  # The prose before each step that goes on from an earlier display.

    @cached_property
    def head(self) -> Head | None:
        """The symbol that stands before its first sign. Ask only once the chain is complete."""
        return head_of(self.sides[0]) if self.signs else None

    @property
    def equated(self) -> Head | None:
        """The symbol that its first step gives a value to."""
        return self.head if self.head and self.signs[0].text in ("=", ":=") else None

    @property
    def is_open(self) -> bool:
        """Whether it ends where an operand must follow."""
        return not self.sides[-1] or self.sides[-1][-1].is_symbol(*JOINING)

    @property
    def sentence(self) -> str:
        """The sentence that leads up to it."""
        return last_sentence(self.before)

    @property
    def remark(self) -> str:
        """What the rest of its sentence says about it. A new sentence or clause leads up to the next formula."""
        clause = re.split(r"\b(?:and|so|then|which|whence|hence|thus|therefore|now|while|but)\b|;", self.after)[0]
        return "" if re.match(r"\W*(?:[A-Z]|(?:by )?(?:set|equat|put)t?ing\b)", clause) else clause


def last_sentence(prose: str) -> str:
    return re.split(r"(?<=[.?!])\s+(?=\S)", prose.strip())[-1]


class ChainBuilder:
    def __init__(self) -> None:
        self.chains: list[Chain] = []
        self.prose: list[str] = []  # All of it, for what it says about symbols.
        self.section = self.paragraph = 0
        self.formulas: dict[str, list[Item]] = {}  # The inline ones, by how the prose spells them.
        self._since = ""
        self._display: Chain | None = None  # What a line that starts with a relation goes on from.
        self._awaiting: list[Chain] = []

    def add_prose(self, text: str) -> None:
        self.prose.append(text)
        self.paragraph += text == "\n\n"
        self._since = (self._since + text)[-600:]
        last = next((chain for chain in self.chains[:-8:-1] if chain.signs), None)
        if last and len(self._since) < 200 and "." not in last.next_sentence[3:]:
            last.next_sentence += text
        for chain in self._awaiting:
            chain.after += re.split(r"(?<=\.)\s|\n\n", text)[0]
        if re.search(r"\.(\s|$)|\n\n", text) or (self._awaiting and len(self._awaiting[0].after) > 300):
            self._awaiting = []

    def add_math(self, math: Math, names: Collection[str]) -> None:
        items = parse(math.tokens, names, math.plain)
        count, adjacent = len(self.chains), not re.search(r"\w", self._since)
        rows = [row for row in split(items, "break") if row]
        for number, row in enumerate(rows):
            self._add_row(row, math, follows=number > 0 or (adjacent and not math.inline))
        if math.inline:
            self.formulas[spelled(items[:40])] = items
            self.add_prose(f"${spelled(items[:40])}$" + ("." if items and items[-1].is_symbol(".") else ""))
        else:
            self.prose.append(" $$ ")
            self._since = ""
        self._awaiting = (
            [*self._awaiting[-4:], *self.chains[max(count, len(self.chains) - 4) :]]
            if math.inline
            else self.chains[max(count, len(self.chains) - 4) :]
        )
        if items and items[-1].is_symbol("."):
            self._awaiting = []

    def _add_row(self, row: list[Item], math: Math, follows: bool) -> None:
        has_relation = implied = False
        for place, (separator, piece) in enumerate(_with_lists(_pieces(row))):
            implied = implied or separator == "implies"
            if separator == "implies" and has_relation:
                self.chains[-1].implies = True
            if separator not in ("", ",", ", ", "implies"):
                self.prose.append(f" {separator} ")
                self._since += f" {separator} "
            if not piece:
                continue
            last = self.chains[-1] if self.chains else None
            relations = [item for item in piece if item.kind == "relation"]
            if piece[0].kind == "relation":
                recent = last is not None and last.signs and not re.search(r"\w", self._since.rpartition("$")[2])
                recent = (
                    recent and last is not None and not (last.trailing and _is_case(last) and last.signs[0].text != "=")
                )
                chain = (
                    last if last and (recent or self._display is None or (place and has_relation)) else self._display
                )
            elif not has_relation and not implied and last and (follows or place) and _goes_on(last, row, piece, math):
                chain = last
            elif has_relation and not relations:
                if separator == "for all" and last:
                    last.after += f" for all ${spelled(piece)}$"
                continue
            else:
                chain = None
            if chain is None:
                chain = Chain(
                    [[]], [], math.inline, has_relation, implied, self._since, "", "", self.paragraph, self.section
                )
                self.chains.append(chain)
            elif re.search(r"\w", self._since) and self._since != chain.before:
                chain.leads[len(chain.signs)] = self._since
            _extend(chain, piece)
            has_relation, implied = has_relation or bool(relations), False
            if not math.inline and not (chain.trailing and _is_case(chain)):
                self._display = chain


def _is_case(chain: Chain) -> bool:
    """Whether it looks like `i = 1` or `x ∈ X`, which a list may follow."""
    return (len(chain.sides[0]) == 1 and chain.trailing) or any(
        sign.text in v.DESCRIPTIONS.values() for sign in chain.signs
    )


def _goes_on(last: Chain, row: list[Item], piece: list[Item], math: Math) -> bool:
    """Whether a line that does not start with a relation is the rest of the line above."""
    if last.inline or last.is_open:
        return not last.inline
    has_relation = any(item.kind == "relation" for item in piece)
    indented = any(item.is_symbol("quad") for item in row[:3])
    if piece[0].is_symbol("+", "*", "/", "cdot"):
        return True
    if piece[0].is_symbol("-"):
        return (
            not has_relation
            or math.one_formula
            or (indented and not last.signs)
            or (indented and row[0].is_symbol("&"))
        )
    return not has_relation and (
        math.one_formula
        or (
            row[0].is_symbol("&", "quad")
            and bool(last.signs)
            and last.sides[-1][-1].last.start < piece[0].first.start
            and (indented or not math.plain)
        )
    )


def _extend(chain: Chain, piece: list[Item]) -> None:
    # In x | y = k ~ P, the = is part of the left side.
    given = range(find(piece, "|") or len(piece), find(piece, "sim") or 0)
    for place, item in enumerate(piece):
        side = chain.sides[-1]
        if not place and (
            (item.kind == "relation" and not side and chain.signs)
            or (side and item.is_symbol("+", "*", "cdot") and side[-1].text == item.text)
        ):
            continue  # The sign is written at the end of one line and again at the start of the next.
        if not place and side and item.is_symbol("-") and side[-1].is_symbol("-"):
            item = replace(item, kind="bad", text="a minus sign stands on both sides of a line break")
        if item.kind == "relation" and place not in given:
            chain.signs.append(item)
            chain.sides.append([])
        else:
            side.append(item)


def _is_remark(item: Item) -> bool:
    """Words, or a bracket that starts with them."""
    if item.is_fence("([") and item.inside:
        first = item.inside[0]
        return first.kind == "text" or (
            first.kind == "word"
            and not v.is_known_word(first.text)
            and not any(x.kind in ("fence", "symbol") for x in item.inside[1:2])
        )
    return item.kind == "text" and not ARITHMETIC.match(item.text)


def _pieces(row: list[Item]) -> list[tuple[str, list[Item]]]:
    """The statements on one line, each with the words or the mark before it."""
    pieces: list[tuple[str, list[Item]]] = [("", [])]
    gap = False
    for place, item in enumerate(row):
        piece, rest = pieces[-1][1], row[place + 1 : place + 200]
        complete = bool(piece) and piece[-1].kind != "relation" and not piece[-1].is_symbol(*JOINING)
        following = next((x for x in rest if not x.is_symbol("&", "quad")), None)
        unknown_word = item.kind == "word" and not v.is_known_word(item.text)
        is_name = following is not None and (following.kind == "relation" or (following.is_fence() and not gap))
        # An upright word that touches a formula is an operator on it, unless it is one that starts sentences.
        is_name = is_name or (
            item.font == "upright"
            and not piece
            and bool(rest)
            and rest[0] is following
            and not following.is_symbol(":", ",", ".")
            and item.text.lower() not in v.CONNECTIVES | v.SHORT_WORDS
        )
        if item.is_symbol("&", "quad"):
            gap = True
            continue
        if item.is_symbol(",", ";", ".", "implies", "forall") or (item.is_symbol(":") and following is None):
            spaced = bool(rest) and rest[0].is_symbol("quad", "&")
            comma = "" if item.text == ":" else ", " if spaced or item.text != "," else ","
            pieces.append(({"implies": "implies", "forall": "for all"}.get(item.text, comma), []))
        elif (
            (_is_remark(item) or (unknown_word and not is_name and (gap or not piece)))
            and (complete or not piece)
            and not (
                item.kind == "text"
                and not piece
                and following
                and following.kind == "relation"
                and not pieces[1:]
                and not gap
            )
        ):
            pieces.append((item.text if item.kind != "fence" else " ".join(x.text for x in item.inside), []))
        elif gap and complete and item.is_fence("([") and _is_tag(item, following):
            pass
        elif (
            gap
            and complete
            and item.kind != "relation"
            and not item.is_symbol(*JOINING[:1], *JOINING[2:])
            and any(x.kind == "relation" for x in piece)
            and (_starts_statement(item, rest, row[place - 2 : place]) or _is_in_margin(item, row[:place]))
        ):
            pieces.append(("", [item]))
        else:
            piece.append(item)
        gap = False
    return pieces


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

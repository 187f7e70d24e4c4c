"""From mathematics and the prose around it to chains: sides with a relation between each and the next."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

from symexp.homework.document.segments import Math
from symexp.homework.syntax import forms, lines, mending
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.forms import JOINING, Head, head_of
from symexp.homework.syntax.items import Item, find, letters_in, spelled, split
from symexp.homework.syntax.parser import Brace, parse

# Words that are the left side of the formula after them, as in "so the posterior $∝ …$".
A_SUBJECT = re.compile(
    r"(?i)\b(?:(KL)|likelihood|prior|posterior|entropy|mean|variance|score|gradient|hessian)[\s:*]*$"
)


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
    leads: dict[int, str] = field(default_factory=dict)  # The prose before each step that resumes it.
    mended: set[int] = field(default_factory=set)  # The sides whose brackets we had to pair up.
    braces: list[Brace] = field(default_factory=list)  # Those of its display, if it is the last chain there.
    number: int = 0  # Its place in the problem. A chain that is made from it keeps that.

    def mend_brackets(self) -> None:
        self.mended = {number for number, side in enumerate(self.sides) if mending.has_lone_bracket(side)}
        self.sides = [mending.balanced(side) if k in self.mended else side for k, side in enumerate(self.sides)]

    @cached_property
    def head(self) -> Head | None:
        """The symbol that stands before its first sign. Ask only once the chain is complete."""
        return head_of(self.sides[0]) if self.signs else None

    @property
    def equated(self) -> Head | None:
        """The symbol that its first step gives a value to."""
        return self.head if self.head and self.signs[0].text in ("=", ":=") else None

    @property
    def is_between_functions(self) -> bool:
        """As σ′ = σ(1 - σ) and Φ′ = φ are."""
        first, letters = forms.only(self.sides[0]), letters_in(self.sides[-1])
        is_own = first is not None and (letters == {first.text} or (first.text, *letters) == ("Phi", "phi"))
        return bool(first and first.primes and first.text in ("sigma", "Phi") and is_own and len(self.signs) == 1)

    @property
    def is_aside(self) -> bool:
        """Whether it stands in the prose, or after another relation."""
        return self.inline or self.trailing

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
        self._columns: dict[int, Chain] = {}  # By the number of & before a sign: the last chain with one there.

    def add_prose(self, text: str) -> None:
        self.prose.append(text)
        self.paragraph += text == "\n\n"
        self._since = (self._since + text)[-600:]
        last = next((chain for chain in self.chains[:-8:-1] if chain.signs), None)
        if last and len(last.next_sentence) < 200 and "." not in last.next_sentence[3:]:
            last.next_sentence += text
        for chain in self._awaiting:
            chain.after += re.split(r"(?<=\.)\s|\n\n", text)[0]
        if re.search(r"\.(\s|$)|\n\n", text) or (self._awaiting and len(self._awaiting[0].after) > 300):
            self._awaiting = []

    def add_math(self, math: Math, names: Collection[str]) -> None:
        items, braces = parse(math.tokens, names, math.plain)
        count, adjacent = len(self.chains), not re.search(r"\w", self._since)
        rows, self._columns = [row for row in split(items, "break") if row], {}
        fresh = (row for row in rows if row[0].kind != "relation" and not row[0].is_symbol(*JOINING))
        if sum(map(forms.has_relation, fresh)) > 2:
            math = replace(math, one_formula=False)  # Some use multline for a list of equations.
        for number, row in enumerate(rows):
            self._add_row(row, math, follows=number > 0 or (adjacent and not math.inline), is_first=not number)
        if braces and self.chains:
            self.chains[-1].braces += braces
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

    def _add_row(self, row: list[Item], math: Math, follows: bool, is_first: bool) -> None:
        has_relation = implied = False
        count = len(self.chains)
        columns = dict(zip(map(id, row), accumulate(item.is_symbol("&") for item in row), strict=True))
        for place, (separator, piece) in enumerate(lines.statements_in(row)):
            implied = implied or separator == "implies"
            self._add_separator(separator, has_relation)
            if not piece or (has_relation and not forms.has_relation(piece)):
                if piece and separator == "for all":
                    self.chains[-1].after += f" for all ${spelled(piece)}$"
                continue
            if piece[0].kind == "relation":
                column = columns.get(id(piece[0]), 0) * (len(self.chains) == count)  # 0 once its row has a chain.
                chain = self._resumed(column, math, is_on_its_line=has_relation or (math.inline and not is_first))
                if chain is None and (subject := A_SUBJECT.search(self._since)) and subject[1]:
                    piece = [forms.made("word", "KL", piece[0]), *piece]
            else:
                chain = None if has_relation or implied else self._continued(row, piece, math, follows or place > 0)
            if chain is None and not has_relation:  # A fresh start ends the columns above it.
                self._columns = {}
            self._add_piece(piece, chain := chain or self._new_chain(math, has_relation, implied), math)
            self._columns |= {columns.get(id(item), 0): chain for item in piece if item.kind == "relation"}
            has_relation, implied = has_relation or forms.has_relation(piece), False

    def _continued(self, row: list[Item], piece: list[Item], math: Math, follows: bool) -> Chain | None:
        """The chain whose last side goes on in a statement that starts with no relation."""
        if not self.chains:
            return None
        last = self.chains[-1]
        is_awaited = last.inline and last.signs and not last.sides[-1] and (follows or self._is_right_after_a_formula)
        return last if is_awaited or (follows and _goes_on(last, row, piece, math)) else None

    @property
    def _is_right_after_a_formula(self) -> bool:
        """With at most a reason in brackets between."""
        return not re.search(r"\w", re.sub(r"\([^()]*\)", "", self._since).rpartition("$")[2])

    def _add_separator(self, separator: str, has_relation: bool) -> None:
        if separator == "implies" and has_relation:
            self.chains[-1].implies = True
        if separator not in ("", ",", ", ", "implies"):
            self.prose.append(f" {separator} ")
            self._since += f" {separator} "

    def _above(self, column: int) -> Chain | None:
        """Where chains stand side by side, each goes on in its own column."""
        chain = self._columns.get(column)
        is_beside_another = any(x is not chain for x in self._columns.values())
        return chain if column and chain and is_beside_another and not _is_a_reason(chain) else None

    def _resumed(self, column: int, math: Math, is_on_its_line: bool) -> Chain | None:
        """The chain that a statement which starts with a relation goes on from."""
        if not self.chains or self.chains[-1].section != self.section:
            return None
        if above := self._above(column):
            return above
        if math.inline and not is_on_its_line and A_SUBJECT.search(self._since):
            return None
        last = self.chains[-1]
        is_recent = (last.signs or (last.inline and math.inline)) and self._is_right_after_a_formula
        is_a_range = last.trailing and last.signs and _is_case(last) and last.signs[0].text != "="
        is_recent = is_recent and not (_is_a_reason(last) or is_a_range)
        if is_recent or is_on_its_line:
            return last
        above = self._display or last
        return None if math.inline and above.paragraph != self.paragraph else above  # Words may be its left side.

    def _new_chain(self, math: Math, trailing: bool, implied: bool) -> Chain:
        self.chains.append(
            Chain([[]], [], math.inline, trailing, implied, self._since, "", "", self.paragraph, self.section)
        )
        return self.chains[-1]

    def _add_piece(self, piece: list[Item], chain: Chain, math: Math) -> None:
        if re.search(r"\w", self._since) and self._since != chain.before:
            chain.leads[len(chain.signs)] = self._since
        _extend(chain, piece)
        if not math.inline and not (chain.trailing and _is_case(chain)) and not _is_a_reason(chain):
            self._display = chain


def _is_a_reason(chain: Chain) -> bool:
    """Whether it stands beside a line to justify it, so that the next line goes on from that one."""
    return chain.trailing and bool(re.search(r"\b(?:since|because|using|as|by|recall\w*)\W*$", chain.before))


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

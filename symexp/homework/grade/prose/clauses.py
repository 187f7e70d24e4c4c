"""An answer's prose, cut into clauses. In these, $3$ stands for a formula, with § after it if it has a step."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from textwrap import shorten
from typing import NamedTuple

from symexp.homework.document.segments import Math, Prose, Segment
from symexp.homework.grade.routes.links import Link, Page
from symexp.homework.syntax.items import Items, spelled, walk
from symexp.homework.syntax.parser import parse

STEP = "§"
LONGEST_SHOWN = 120
FORMULA = r"\$(\d+)\$"
# Symbols that sentences are about, as in "so A is convex".
NOUNS = {
    r"(?:ell|l|L|logL|Q)(?:\(.*\))?": "likelihood",
    r"(?:ell|l|L)''(?:\(.*\))?": "second derivative",
    r"(?:A|Z|logZ)(?:\(.*\))?": "normaliser",
    r"J(?:\(.*\))?|-(?:ell|L|logL)(?:\(.*\))?": "loss",
    r"log|ln": "logarithm",
    r"-log|-ln": "negative logarithm",
    r"exp": "exponential",
    r"q(?:\(\w\))?=p(?:_theta)?\(\w\|\w\)": "it is the posterior",
    r"(?:KL|D|D_KL)\(q(?:\(\w\))?\|\|p(?:_theta)?\(\w+\|\w\)\)": "the divergence to the posterior",
}
LAW_IN_TEXT = r"(?<=[a-z]) ?\( (\$\d+\$) ?, (\$\d+\$) \)"  # As in Gamma($a$, $b$).
SENTENCE_END = r"(?<!\bi\.e)(?<!\be\.g)(?<!i\.i\.d)[.!?](?:\s+|$)|\n\n|\n\s*[-*] |(?<=§)\s+(?=[A-Z][a-z]* )"
REASON = (
    r"(?:since|because|using|where|provided|assuming|(?<!ed )by|from(?! (?:positive|plus|\$))"
    r"|(?<!ses )(?<!ws )(?<!des )with(?! (?:shape|parameters|mean)\b)"
    r"|as(?! (?:for|in|with|it|is|always|.{1,24} (?:grows|increases))\b| \$\d+\$ ?$))\b"
)
# "For $1$, it is $2$" and "at $1$ and $2$" are one clause each.
COMMA = r"(?<!\$ ),|,(?! (?:it|this) (?:is|gives|equals|vanishes|reduces|becomes)\b)"
AND = r"(?:(?<!\$ )and|and(?! (?:at |rate |variance )?\$\d+\$(?!§| is)))(?! [a-z ]{1,24} are\b| its tangent| bottom)"
CLAUSE_END = rf"{COMMA}|[;:()]|(?<=§)|\b(?=(?:so|hence|thus|(?<!is )therefore|which|{AND}|but|{REASON})\b)"


class Clause(NamedTuple):
    text: str
    sentence: str
    before: str  # All the prose that leads up to it.
    is_afterthought: bool  # Whether it follows the result, and is not the reason for a step.
    is_a_reason: bool


@dataclass
class Words:
    text: str = ""
    formulas: list[Items] = field(default_factory=list)
    steps_to_the_result: int = 0

    @staticmethod
    def of(parts: Sequence[Segment], page: Page, result: Link) -> "Words":
        words, signs = Words(), {sign.first for x in page.steps for sign in page.problem.chains[x.chain].signs}
        last = (result.chain.signs or result.chain.sides[0])[-1].first  # A result that is said in words has no sign.
        for part in parts:
            if not isinstance(part, Math):
                words.text += part.text if isinstance(part, Prose) else "\n\n"
                continue
            words._add(parse(part.tokens, (), part.plain)[0], not (signs | {last}).isdisjoint(part.tokens))
            if last in part.tokens:
                words.steps_to_the_result = words.text.count(STEP)
        return words

    def _add(self, items: Items, is_step: bool) -> None:
        stop = items[-1].text if items and items[-1].is_symbol(".", ",") else ""
        items = items[: len(items) - len(stop)]
        spelling = spelled(items).replace("((", "(")
        noun = next((x for symbol, x in NOUNS.items() if re.fullmatch(symbol, spelling)), "")
        labels = [x.text for x in walk(items) if x.kind == "text"] * is_step
        self.text += " ".join(["", *labels, noun or f"${len(self.formulas)}$"]) + STEP * is_step + f"{stop} "
        self.formulas.append(items)

    def shown(self, sentence: str) -> str:
        """For a person to find it by."""
        return shorten(re.sub(FORMULA, "…", sentence).replace(STEP, ""), LONGEST_SHOWN, placeholder=" …")

    def clauses(self) -> Iterator[Clause]:
        before, steps_left = "", self.steps_to_the_result or self.text.count(STEP)
        for sentence in re.split(SENTENCE_END, self.text):
            sentence = re.sub(LAW_IN_TEXT, r" with parameters \1 and \2", " ".join(sentence.lower().split()))
            sentence = re.sub(r"\b(does|is)n.t\b", r"\1 not", sentence)
            is_reason = False
            for text in filter(None, map(str.strip, re.split(CLAUSE_END, sentence))):
                goes_on = is_reason and text.startswith(("and", "so ", "which ", "for"))
                is_reason = goes_on or bool(re.match(REASON, text))
                yield Clause(
                    text, sentence, before, steps_left <= 0 and not (is_reason and STEP in sentence), is_reason
                )
                before, steps_left = f"{before[-2000:]} {text}", steps_left - text.count(STEP)

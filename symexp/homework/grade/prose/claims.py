"""Clauses that assert more than the steps show.

Among the steps, prose is narration unless it names a property. After the result there is nothing left to narrate, and
prose may only say the result again: with no word, topic or formula that the goal does not call for.
"""

import re
from collections.abc import Iterator, Sequence

from symexp import limits
from symexp.homework.document.segments import Segment
from symexp.homework.grade.prose import topics
from symexp.homework.grade.prose import wording as w
from symexp.homework.grade.prose.behaviour import Behaviour
from symexp.homework.grade.prose.clauses import FORMULA, STEP, Clause, Words
from symexp.homework.grade.prose.facts import Facts
from symexp.homework.grade.routes.links import Link
from symexp.homework.grade.routes.said import with_what_is_said
from symexp.homework.grade.routes.values import Values
from symexp.homework.scope.cues import Cue
from symexp.homework.syntax.items import Items

CLAIMED = 'its words make a claim that was not found true: "{}"'
ENTRY = (
    rf"(?:{FORMULA} is the )?{FORMULA} ?(?:-?th )?(?:entry|element|component|coordinate|row|column)(?: of {FORMULA})?"
    rf"|entr(?:y {FORMULA}|ies) of {FORMULA}"
)


class Claims:
    def __init__(self, parts: Sequence[Segment], goal: Link, links: Sequence[Link], values: Values) -> None:
        found = not goal.piece and (_result(goal, links) or _result(goal, with_what_is_said(goal, links, values)))
        result = found or links[-1]  # The pieces of a standard form come in any order.
        self._words = words = Words.of(parts, links[0].page, result)
        self._facts = facts = Facts(goal, links, words, values)
        self._behaviour = Behaviour(goal, result.page, words, values, facts.quantities)
        self._borne_out = ""  # The last sentence in which something was found true of the result.
        self.cases = list[Items]()  # The formulas in what was found true of the result, such as "for λ > e".

    def first_doubt(self) -> str:
        """Empty if there is none. `cases` is then complete."""
        if len(self._words.text) > limits.ANSWER_PROSE:
            return "it has too many words to look through for claims"
        doubted = next(filter(self._is_a_claim, self._words.clauses()), None)
        return CLAIMED.format(self._words.shown(doubted.sentence)) if doubted else ""

    def _is_a_claim(self, clause: Clause) -> bool:
        """That was not found true."""
        text = w.TRUISMS.sub("", clause.text)
        if w.A_FALLING_SLOPE.search(clause.sentence) and not clause.is_afterthought:
            text = re.sub(r"decreas\w+", "", text)
        if tested := clause.is_afterthought and self._behaviour.tested(text):
            phrase, is_true = tested
            if not is_true:
                return True
            self.cases += [self._words.formulas[int(x)] for x in re.findall(FORMULA, phrase[0])]
            text, self._borne_out = text.replace(phrase[0], ""), clause.sentence
        rest = self._facts.without_the_true(topics.without_stock_remarks(self._facts.goal, text), clause.before)
        if rest is None or w.PROPERTIES.search(
            w.SUPPOSED.sub("", rest) if Cue.DEFINING.search(clause.sentence) else rest
        ):
            return True
        explains_a_fact = clause.is_a_reason and clause.sentence == self._borne_out and not w.UNIVERSAL.search(rest)
        if not clause.is_afterthought or explains_a_fact:
            return False
        if w.EXPLAINING.search(clause.sentence):
            return bool(topics.foreign_to(self._facts.goal, w.WORKING.sub("", rest)))
        return any(self._additions(rest))

    def _additions(self, text: str) -> Iterator[object]:
        """To the result."""
        yield from topics.foreign_to(self._facts.goal, text)
        yield w.EQUATING.search(text)
        yield from map(self._facts.is_new, re.finditer(rf"{FORMULA}(?!{STEP})", re.sub(ENTRY, "", text)))


def _result(goal: Link, links: Sequence[Link]) -> Link | None:
    """The last step that ends as the goal does. An opening step may be only the question, written out."""
    ends = [x for x in links if x.right.shape == goal.right.shape and (x is not links[0] or not links[1:])]
    return ends[-1] if ends else None

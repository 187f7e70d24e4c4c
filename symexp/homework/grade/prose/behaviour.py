"""What closing words often say of an explicit result: its sign, its value in a case, where it is largest."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from symexp.errors import OutOfReach
from symexp.homework.grade.prose.clauses import Words
from symexp.homework.grade.prose.graph import Graph, Points
from symexp.homework.grade.prose.quantities import Quantities
from symexp.homework.grade.routes.links import Link, Page
from symexp.homework.grade.routes.names import names_of
from symexp.homework.grade.routes.values import Values
from symexp.homework.syntax.items import Items, split
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.language.signs import BOUNDS, GREATER

Phrase = re.Match[str]
CLOSE = 1e-9
NEAR = (1e-4, 1e-12)
F = r"\$\d+\$"
WHEN = r"(?P<only>exactly |only |precisely )?(?:when|whenever|if and only if|iff|if|for|at)"
CASE = rf"{WHEN} (?P<cases>{F}(?: (?:and|or) (?:at )?{F})?)"
OPENING_CASE = rf"(?:for|when|if|at|with) (?P<cases>{F})(?: ?,)?(?P<only>)"
ADVERBS = r"(?:(?:always|strictly|indeed|clearly|therefore|also|just|simply|here|happens to) )*"
SIGN = r"(?P<sign>positive|negative|non-?negative|never negative)"
VALUE = rf"(?:vanishes|(?:is|gives|equals|reduces to|becomes) (?:zero|(?P<value>{F})))"
EXTREME = r"(?:(?P<up>largest|greatest|highest|maxim\w+)|smallest|least|lowest|minim\w+)"
LETTER = rf"(?:{F}|the (?:mean|variance|standard deviation))"
WITH = rf"(?:(?:with|in) (?P<letter>{LETTER})|as (?P<moved>{LETTER}) (?:grows|increases))"
LIMIT = rf"(?:blows up|diverges|(?:tends|goes) to (?P<value>zero|infinity|{F})) as (?P<cases>{F})"
MOVING = r"(?:(?P<up>increas|grow|ris)|decreas|shrink|fall)\w+"


class Behaviour:
    """Each test is given a phrase, and raises `OutOfReach` if it cannot tell."""

    def __init__(self, goal: Link, page: Page, words: Words, values: Values, named: Quantities) -> None:
        self.quantities = named
        self.goal, self.page, self.words, self.values = goal, page, words, values
        self.subject = rf"(?:it|this|which|the (?:result|answer|formula|{names_of(goal)})|(?P<subject>{F}))"
        said = rf"(?:(?:^|\b|(?<= )){self.subject}|^and) {ADVERBS}"
        being = rf"{said}(?:is|be) {ADVERBS}"
        self.tests: dict[str, Callable[[Phrase], Any]] = {
            rf"{being}{SIGN}(?: {CASE})?$": self._has_that_sign,
            rf"{said}(?:can|may) be {SIGN}(?: for (?P<size>small|large) (?P<letter>{F}))?$": self._can_have_that_sign,
            rf"{said}{VALUE} {CASE}$": self._has_that_value,
            rf"\b{OPENING_CASE} {self.subject} {VALUE}$": self._has_that_value,
            rf"{being}{EXTREME} {CASE}$": self._peaks,
            rf"{being}at (?:(?P<up>most)|least) (?P<value>{F})$": self._has_that_bound,
            rf"{said}(?:is )?{MOVING} {WITH}$": self._moves,
            rf"{said}(?:does not depend on|is independent of|not on) (?P<letter>{LETTER})$": self._is_free_of,
            rf"{said}depends only on (?P<letter>{LETTER})$": self._depends_only_on,
            rf"{said}{LIMIT}$": self._has_that_limit,
            rf"{being}(?P<denied>not |a)?symmetric(?: in (?:{F} and {F}|its arguments))?$": self._is_symmetric,
        }

    def tested(self, clause: str) -> tuple[Phrase, bool] | None:
        """The phrase in it that is about the result, and whether that is true."""
        for pattern, test in self.tests.items():
            if (phrase := re.search(pattern, clause)) and self._is_about_the_result(phrase):
                try:
                    return phrase, bool(test(phrase))
                except OutOfReach:
                    continue
        return None

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.goal.right, self.values)

    def _is_about_the_result(self, phrase: Phrase) -> bool:
        readings = self.page.readings(self._items(phrase["subject"])) if phrase["subject"] else None
        return readings is None or any(self.values.are_equal(x, self.goal.right) for x in readings)

    def _has_that_sign(self, phrase: Phrase) -> bool:
        return self._holds_in_its_cases(phrase, lambda values: _signed(values, phrase["sign"]))

    def _can_have_that_sign(self, phrase: Phrase) -> Any:
        signed = _signed(self.graph.values(), phrase["sign"])
        if phrase["size"]:
            return np.take(signed, 0 if phrase["size"] == "small" else -1, self._axis(phrase["letter"])).all()
        return signed.any()

    def _has_that_value(self, phrase: Phrase) -> bool:
        value = self._node(self._items(phrase["value"])) if phrase["value"] else None

        def is_close(values: Any, points: Points | None = None) -> Any:
            return abs(values - (0 if value is None else self.graph.values(value, points))) <= CLOSE

        if value is not None and value.free:  # It must be taken at the same points as the result.
            return not phrase["only"] and all(
                is_close(self.graph.values(None, x), x)[inside].all() for x, inside in self._cases(phrase)
            )
        return self._holds_in_its_cases(phrase, is_close)

    def _peaks(self, phrase: Phrase) -> bool:
        sign, values = 1 if phrase["up"] else -1, self.graph.values()
        return all((sign * (self.graph.values(None, x) - values) >= -CLOSE).all() for x, _ in self._cases(phrase, "="))

    def _has_that_bound(self, phrase: Phrase) -> Any:
        gap = self.graph.values(self._node(self._items(phrase["value"]))) - self.graph.values()
        return ((gap if phrase["up"] else -gap) >= -CLOSE).all()

    def _moves(self, phrase: Phrase) -> Any:
        rises = np.diff(self.graph.values(), axis=self._axis(phrase["letter"] or phrase["moved"]))
        return ((rises if phrase["up"] else -rises) > 0).all()

    def _is_free_of(self, phrase: Phrase) -> Any:
        return np.ptp(self.graph.values(), axis=self._axis(phrase["letter"])).max() <= CLOSE

    def _depends_only_on(self, phrase: Phrase) -> bool:
        return self.graph.node.free - {*self.values.family.constants} == {
            self.graph.letters[self._axis(phrase["letter"])]
        }

    def _has_that_limit(self, phrase: Phrase) -> Any:
        """As a letter goes to a number or to ±∞."""
        graph, (letter, *ends) = self.graph, split(self._items(phrase["cases"]), "to")
        if len(ends) != 1:
            raise OutOfReach("It is no limit.")
        near, nearer = (graph.values(None, graph.near(self._node(letter), self._node(ends[0]), x)) for x in NEAR)
        wanted = phrase["value"] or "infinity"
        limit = {"zero": build.ZERO, "infinity": build.INFINITY}.get(wanted) or self._node(self._items(wanted))
        if build.INFINITY in limit.walk():
            return ((nearer - near if limit == build.INFINITY else near - nearer) > 1).all()
        return (abs(nearer - graph.values(limit)) < NEAR[0]).all()

    def _is_symmetric(self, phrase: Phrase) -> bool:
        if len(letters := sorted(self.graph.node.free.intersection(self.graph.letters))) != 2:
            raise OutOfReach("It is not clear what is to change places.")
        swapped = {**self.graph.points, **{a: self.graph.points[b] for a, b in (letters, letters[::-1])}}
        return np.allclose(self.graph.values(), self.graph.values(None, swapped)) != bool(phrase["denied"])

    def _holds_in_its_cases(self, phrase: Phrase, holds: Callable[[Any], Any]) -> bool:
        """And nowhere else, if the words say "only"."""
        graph = self.graph
        if not phrase["cases"]:
            return bool(holds(graph.values()).all())
        cases = self._cases(phrase)
        if not all(inside.any() and holds(graph.values(None, points))[inside].all() for points, inside in cases):
            return False
        covered = [inside & np.all([points[x] == graph.points[x] for x in points], 0) for points, inside in cases]
        is_converse_meant = phrase["only"] or re.search(r"\biff|only if", phrase[0])
        return not is_converse_meant or not (holds(graph.values()) & ~np.any(covered, 0)).any()

    def _cases(self, phrase: Phrase, *signs: str) -> list[tuple[Points, Any]]:
        """For each, some points and which of them lie in it."""
        graph, cases = self.graph, []
        for formula in map(self._items, re.findall(F, phrase["cases"])):
            found = [x.text for x in formula if x.kind == "relation"]
            if len(found) != 1 or found[0] not in (signs or ("=", *BOUNDS)):
                raise OutOfReach("It is not one condition.")
            left, right = map(self._node, split(formula, *found))
            gap = graph.values(left) - graph.values(right)
            inside = np.full(gap.shape, True) if found == ["="] else gap > 0 if found[0] in GREATER else gap < 0
            cases.append((graph.moved(left, right) if found == ["="] else graph.points, inside))
        return cases

    def _axis(self, name: str) -> int:
        """Of a letter, or of a quantity that is the letter or its square."""
        if re.fullmatch(F, name):
            letter = self._node(self._items(name))
            is_a_square = isinstance(letter, n.Pow) and letter.exponent == build.TWO
            return self.graph.letters.index(self.graph.name_of(letter.args[0] if is_a_square else letter))
        for side in self.quantities.meant_by(name):
            for axis, letter in enumerate(map(n.Name, self.graph.letters)):
                forms = (self.page.side(x, side.statement) for x in (letter, n.Pow(letter, build.TWO)))
                if any(self.values.are_equal(side, form) for form in forms):
                    return axis
        raise OutOfReach("It is none of the letters.")

    def _items(self, formula: str) -> Items:
        return self.words.formulas[int(formula.strip("$"))]

    def _node(self, formula: Items) -> Node:
        """As the goal would read it, which knows what λ₁ and λ₂ are."""
        if not (readings := self.goal.page.readings(formula)):
            raise OutOfReach("It was not understood.")
        return readings[0].spelled_out


def _signed(values: Any, sign: str) -> Any:
    return values > 0 if sign == "positive" else values < 0 if sign == "negative" else values >= -CLOSE

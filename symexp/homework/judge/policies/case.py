"""What a policy is shown of a step and its problem."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from symexp.homework.diagnose.diagnosis import Diagnosis, Slip, diagnose
from symexp.homework.judge.judge import Finding, Judge
from symexp.homework.judge.links import Attempt, Link, names_in, one_sided
from symexp.homework.scope.cues import Cue
from symexp.homework.step import Step
from symexp.language.names import GREEK, split_name
from symexp.language.nodes import Node
from symexp.language.signs import ORDERS

BENEFIT = 3  # A problem starts as if so many steps had been confirmed, since a short one shows little.
SHORT = 12  # Claims. A problem with fewer may have one that was lost, and still be wholly followed.


class Grasp(NamedTuple):
    """How well a problem was followed."""

    share_right: float  # Of its claims.
    is_firm: bool
    is_whole: bool  # Whether every claim was read and computed.

    @staticmethod
    def of(claims: Sequence[Attempt]) -> Grasp:
        lost = sum(
            not x.holds and (not x.reading or x.finding.holds is None or bool(one_sided(x.reading))) for x in claims
        )
        share = (sum(x.holds for x in claims) + BENEFIT) / (len(claims) + BENEFIT)
        return Grasp(share, lost <= max(1, len(claims) // 8) and share >= 0.5, lost <= (len(claims) < SHORT))


@dataclass
class Case:
    """A step that has been read and computed, with what the rest of the page showed."""

    link: Link
    attempt: Attempt
    judge: Judge
    borne_out: Mapping[str, int]
    neighbours: Sequence[Attempt]  # The claims next to it in its chain.
    grasp: Grasp
    slips: Sequence[Slip]  # The problem's wrong chains so far.
    before: Sequence[Step]  # The earlier steps of its own chain.
    doubted: Collection[int]  # The earlier lines whose formulas were not confirmed.
    unchecked: Collection[int]  # Those of them that have a step with no verdict.
    contested: Collection[str]  # The letters that an earlier line may have given a second meaning.

    def __post_init__(self) -> None:
        reading, statement = self.attempt.reading, self.attempt.statement
        assert reading is not None and statement is not None
        self.reading, self.statement, self.finding = reading, statement, self.attempt.finding

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """It is costly, so a policy asks for it last."""
        return diagnose(self.judge, self.reading, self.statement, self.finding, self.slips, self.before, self.link.sign)

    @property
    def left(self) -> Node:
        return self.reading.nodes[0]

    @property
    def right(self) -> Node:
        return self.reading.nodes[1]

    @property
    def has_support(self) -> bool:
        return any(other.holds for other in self.neighbours)

    @property
    def is_general(self) -> bool:
        """Whether words say that it is meant for any value of each of its letters, as "for positive x" does."""
        usage, letters = self.link.scope.usage, self.statement.relation.free
        return bool(letters) and all(usage.has(split_name(x)[1], Cue.ARBITRARY) for x in letters)

    @property
    def is_given(self) -> bool:
        return self.link.scope.is_given

    @cached_property
    def undeclared(self) -> dict[str, str]:
        """Those of its names and functions that nothing explains, with their letters. An index needs no explaining."""
        present, usage = names_in(self.statement.relation), self.reading.reader.usage
        counters = usage.summed.union("ij", usage.ranges, *usage.subscripts.values(), *usage.random.values())
        undeclared = self.reading.reader.undeclared.items()
        return {x: letter for x, letter in undeclared if x in present and letter not in usage.indices & counters}

    @property
    def has_repair(self) -> bool:
        """Whether a small change mends it, and does not do so by getting rid of a symbol that we may not understand."""
        diagnosis = self.diagnosis
        if not self.is_given and diagnosis.removed and diagnosis.mistake in ("factor", "extra-term"):
            return False
        is_uneven_bound = self.link.sign in ORDERS and self.left.free != self.right.free
        if not self.is_given and is_uneven_bound and diagnosis.mistake != "reversed-inequality":
            return False  # Almost any change mends such a bound.
        return diagnosis.is_mended and not diagnosis.removed & set(one_sided(self.reading))

    def tested(self, **changes: Any) -> Finding:
        """The step with some changes to its statement, where it was judged."""
        return self.judge.test(
            replace(self.statement, **changes), self.finding.at_optimum and not self.statement.search
        )

    def holds(self, **changes: Any) -> bool:
        return bool(self.tested(**changes).holds)

    @property
    def open_guesses(self) -> list[str]:
        """Those of its guesses that no other step has borne out."""
        return [x for x, option in self.reading.reader.guesses.items() if self.borne_out.get(x) != option]


def undefined(case: Case, name: str) -> str:
    letter = case.reading.reader.undeclared[name]
    typed = "\\" * (letter in GREEK) + letter
    if "~" in name and name.endswith("()"):
        variables = name.partition("~")[0]
        return f"the law of {variables} is not given. A line such as $p({variables}) = …$ would give it"
    return f"{letter} is not defined by a formula. A line such as ${typed} = …$ would define it"

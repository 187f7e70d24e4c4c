"""The assistant's own marks and comments. The file is made once, and after that it is only read."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from symexp.errors import SymexpError, did_you_mean, require_known
from symexp.family.formulas import located
from symexp.files import read_toml
from symexp.homework.grade.assignment import Assignment
from symexp.homework.grade.paper import Answer, Paper, figure
from symexp.homework.grade.stored import NAME, NUMBER, TABLES, TEXT, checked

FILE = "overrides.toml"
KEYS = {"student": NAME, "question": NAME, "marks": NUMBER, "comment": TEXT}
ESCAPES = {"\t": r"\t", "\f": r"\f", "\b": r"\b", "\r": r"\r"}
TEMPLATE = """\
# Your own marks and comments. `symexp grade` applies them at every run, and never writes to this file.
# A mark takes its question out of the review queue. With no question, a comment is about the whole submission.
#
# [[override]]
# student = "a name as it stands in summary.html"
# question = "1"
# marks = 2.5
# comment = 'Say why the sum converges.'
"""


@dataclass(frozen=True)
class Override:
    student: str
    question: str | None
    marks: float | None
    comment: str


def read_overrides(path: Path, assignment: Assignment, students: Sequence[str]) -> dict[str, list[Override]]:
    """By student. One that fits nobody is refused, since ignoring it would lose a mark in silence."""
    found: dict[str, list[Override]] = {}
    keys = read_toml(path) if path.exists() else {}
    with located(path):
        for number, table in enumerate(checked(keys, {"override": TABLES}).get("override", []), 1):
            with located(f"override {number}"):
                override = _override(checked(table, KEYS, ("student",)), assignment, students)
                if any(other.question == override.question for other in found.setdefault(override.student, [])):
                    raise SymexpError(f"An earlier one is for {override.student} and the same question.")
                found[override.student].append(override)
    return found


def _override(keys: dict[str, Any], assignment: Assignment, students: Sequence[str]) -> Override:
    points = {question.name: question.points for question in assignment.questions}
    student, marks = unicodedata.normalize("NFC", str(keys["student"])), keys.get("marks")
    question = str(keys["question"]) if "question" in keys else None
    if student not in students:
        raise SymexpError(f"There is no student '{student}'.{did_you_mean(student, students)}")
    if question is not None:
        require_known("question", question, points)
    if marks is None and "comment" not in keys:
        raise SymexpError("It gives neither 'marks' nor a 'comment'.")
    if marks is not None and question is None:
        raise SymexpError("'marks' needs a 'question'.")
    if marks is not None and question is not None and not 0 <= marks <= points[question]:
        raise SymexpError(f"'marks' must be from 0 to {figure(points[question])}.")
    return Override(student, question, marks, _as_typed(keys.get("comment", "")))


def _as_typed(comment: str) -> str:
    r"""In double quotes, TOML makes a tab of the \t in \theta, and likewise for \frac, \beta and \rho."""
    return re.sub(r"[\t\f\b\r](?=[a-z])", lambda found: ESCAPES[found[0]], comment)


def overridden(paper: Paper, overrides: Sequence[Override]) -> Paper:
    """Doubts about the whole submission are settled once every question has a mark of the assistant's."""
    by_question = {override.question: override for override in overrides}

    def changed(answer: Answer) -> Answer:
        if (own := by_question.get(answer.question)) is None:
            return answer
        answer = replace(answer, comment=own.comment)
        return (
            answer if own.marks is None else replace(answer, marks=own.marks, account="Set by the marker.", queries=())
        )

    is_settled = sum(override.marks is not None for override in overrides) == len(paper.answers)
    return replace(
        paper,
        answers=tuple(map(changed, paper.answers)),
        queries=() if is_settled else paper.queries,
        comment=by_question[None].comment if None in by_question else "",
    )

"""An assignment, checked before any student is: its keys are known, and its models and goals load."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from symexp.errors import SymexpError
from symexp.family import catalog
from symexp.family.formulas import located
from symexp.files import read_toml
from symexp.homework.check import Subject
from symexp.homework.document.macros import Macro, macros_of
from symexp.homework.document.source import files_of, read_sources
from symexp.homework.grade.asked import Asked, Given
from symexp.homework.grade.intake.matching import label_of
from symexp.homework.grade.routes.links import Link
from symexp.homework.grade.routes.pieces import asks_for_pieces
from symexp.homework.grade.stored import NAME, NUMBER, TABLES, TEXT, TEXTS, WHOLE, checked

KEYS = {"title": TEXT, "macros": TEXT, "partial": NUMBER, "nbgrader": TEXT, "question": TABLES}
QUESTION_KEYS = {
    "name": NAME,
    "model": TEXT,
    "given": TEXT,
    "goal": TEXTS,
    "points": NUMBER,
    "steps": WHOLE,
    "partial": NUMBER,
}
COLUMNS = ("student", "total", "review")
PARTIAL = 0.75

Loader = Callable[[str | Path], Subject]


@dataclass(frozen=True)
class Question:
    name: str
    subject: Subject
    given: Given
    goals: list[Link]
    points: float
    steps: int | None  # Fewer than this go to review.
    partial: float  # The largest share of the points for an answer that is wrong or unfinished.
    in_usual_letters: "Question | None" = None  # For an answer that comes to a goal in θ by way of λ.

    @cached_property
    def asks_for_pieces(self) -> bool:
        return asks_for_pieces(self.goals)


@dataclass(frozen=True)
class Assignment:
    title: str
    questions: list[Question]
    macros: dict[str, Macro] | None
    macro_file: Path | None
    files: list[Path]  # All that it is made of, with its own file first.
    nbgrader: str = ""  # Its folder among each student's.
    is_pinned: bool = False  # Whether it names a file by its full path, and so cannot be moved.

    @property
    def points(self) -> float:
        return sum(question.points for question in self.questions)


def read_assignment(path: Path, load: Loader) -> Assignment:
    """`load` gives the model with a built-in's name, or at a path."""
    keys, load, questions = read_toml(path), cache(load), list[Question]()
    with located(path):
        if not checked(keys, KEYS).get("question"):
            raise SymexpError("It has no [[question]].")
        macro_file = path.parent / keys["macros"] if "macros" in keys else None
        course = read_sources(macro_file, macro_file.parent) if macro_file else []
        macros = macros_of(course) if macro_file else None
        for number, table in enumerate(keys["question"], 1):
            with located(f"question {table.get('name', number) if isinstance(table, dict) else number}"):
                own = {
                    "partial": keys.get("partial", PARTIAL),
                    **checked(table, QUESTION_KEYS, ("name", "model", "goal", "points")),
                }
                questions.append(_question(own, path.parent, load, macros))
                _check_name(questions[-1].name, questions[:-1])
    models = [table["model"] for table in keys["question"] if _is_file(table["model"], path.parent)]
    files = [path, *filter(None, [macro_file]), *files_of(course), *(path.parent / model for model in models)]
    is_pinned = any(Path(name).is_absolute() for name in (*models, keys.get("macros", "")))
    title = keys.get("title", "").strip() or path.stem
    return Assignment(title, questions, macros, macro_file, files, keys.get("nbgrader", ""), is_pinned)


def _is_file(model: str, folder: Path) -> bool:
    if model in catalog.names():
        return False
    return os.path.isfile(folder / model) or (catalog.is_path(model) and not catalog.is_laws(model))


def _question(keys: dict[str, Any], folder: Path, load: Loader, macros: dict[str, Macro] | None) -> Question:
    if not 0 < keys["points"] <= 1e6:
        raise SymexpError("'points' must be more than 0, and at most a million.")
    if keys.get("steps", 1) < 1:
        raise SymexpError("'steps' must be at least 1.")
    if not 0 <= keys["partial"] < 1:
        raise SymexpError("'partial' is a share of the points: at least 0, and less than 1.")
    model = keys["model"]
    if not (is_file := _is_file(model, folder)) and not catalog.is_laws(model):
        catalog.text(model)  # Refuses an unknown name, even if the working folder has a file of that name.
    asked = Asked(keys["goal"], keys.get("given", ""), macros)
    subject, goals = asked.in_either_parameters(load(folder / model if is_file else model))
    name = str(keys["name"]).strip()
    question = Question(name, subject, asked.given, goals, keys["points"], keys.get("steps"), keys["partial"])
    usual = asked.in_the_usual_parameters(subject)
    return replace(question, in_usual_letters=usual and replace(question, subject=usual[0], goals=usual[1]))


def _check_name(name: str, earlier: Sequence[Question]) -> None:
    label = label_of(name)
    if not label or name.lower() in COLUMNS:
        raise SymexpError(f"A name needs a letter or a digit, and cannot be {', '.join(COLUMNS)}.")
    for other in earlier:
        if all(a == b for a, b in zip(label, label_of(other.name), strict=False)):
            raise SymexpError(f"A heading could not tell it from question {other.name}.")

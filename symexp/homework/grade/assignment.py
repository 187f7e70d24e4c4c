"""An assignment, checked before any student is: its models load, and its goals are readable and true."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from symexp.errors import SymexpError
from symexp.family import catalog
from symexp.family.formulas import located
from symexp.files import read_toml
from symexp.homework.check import Subject
from symexp.homework.document import read_document
from symexp.homework.document.macros import Macro, macros_of
from symexp.homework.document.source import Source, files_of, read_sources
from symexp.homework.grade.intake.matching import label_of
from symexp.homework.grade.routes.as_asked import as_a_definition
from symexp.homework.grade.routes.links import Link, Page
from symexp.homework.grade.routes.pieces import asks_for_pieces
from symexp.homework.grade.stored import NAME, NUMBER, TABLES, TEXT, TEXTS, WHOLE, checked
from symexp.homework.marking import UNUSED

KEYS = {"title": TEXT, "macros": TEXT, "partial": NUMBER, "nbgrader": TEXT, "question": TABLES}
QUESTION_KEYS = {"name": NAME, "model": TEXT, "goal": TEXTS, "points": NUMBER, "steps": WHOLE, "partial": NUMBER}
COLUMNS = ("student", "total", "review")
PARTIAL = 0.75

Loader = Callable[[str | Path], Subject]


@dataclass(frozen=True)
class Question:
    name: str
    subject: Subject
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
    subject, texts = load(folder / model if is_file else model), keys["goal"]
    subject, goals = _in_either_parameters(texts := [texts] if isinstance(texts, str) else texts, subject, macros)
    question = Question(str(keys["name"]).strip(), subject, goals, keys["points"], keys.get("steps"), keys["partial"])
    usual = _in_the_usual_parameters(texts, subject, macros)
    return replace(question, in_usual_letters=usual and replace(question, subject=usual[0], goals=usual[1]))


def _check_name(name: str, earlier: Sequence[Question]) -> None:
    label = label_of(name)
    if not label or name.lower() in COLUMNS:
        raise SymexpError(f"A name needs a letter or a digit, and cannot be {', '.join(COLUMNS)}.")
    for other in earlier:
        if all(a == b for a, b in zip(label, label_of(other.name), strict=False)):
            raise SymexpError(f"A heading could not tell it from question {other.name}.")


def _in_either_parameters(
    texts: list[Any], subject: Subject, macros: dict[str, Macro] | None
) -> tuple[Subject, list[Link]]:
    """A built-in is taken in its natural parameters, unless the goal makes sense only in its usual ones."""
    try:
        goals = _goals(texts, subject, macros)
    except SymexpError:
        if usual := _in_the_usual_parameters(texts, subject, macros):
            return usual
        raise
    # The checker takes θ = log(μ/(1 - μ)) on trust where the model has no μ.
    trusted = (x for x in goals if x.step.is_definition and x.right.node.free - x.page.scope.model_names)
    return (any(trusted) and _in_the_usual_parameters(texts, subject, macros)) or (subject, goals)


def _in_the_usual_parameters(
    texts: list[Any], subject: Subject, macros: dict[str, Macro] | None
) -> tuple[Subject, list[Link]] | None:
    with suppress(SymexpError):
        if subject.usual:
            return (usual := Subject(subject.name, subject.usual)), _goals(texts, usual, macros)
    return None


def _goals(texts: list[Any], subject: Subject, macros: dict[str, Macro] | None) -> list[Link]:
    if not texts or not all(isinstance(text, str) for text in texts):
        raise SymexpError("'goal' must be a relation in quotes, or a list of them.")
    if any(re.search(r"[\b\f]|\t[a-z]|\r[a-z]", text) for text in texts):
        raise SymexpError("Put the goal in 'single quotes'. In double ones, TOML takes the backslashes for its own.")
    texts = [" ".join(text.split()).strip("$ ") for text in texts]
    links = _true_steps(texts, subject, macros)
    goals = [_end_to_end(list(chain)) for _, chain in groupby(links, lambda link: link.step.chain)]
    if any(goal.left.node == goal.right.node for goal in goals):
        raise SymexpError("A goal has the same formula on both sides.")
    if all(goal.step.kind == "definition" for goal in goals) and not asks_for_pieces(goals):
        raise SymexpError(
            f"The goal {texts[0]} only defines a symbol that the model {subject.name} does not have. "
            "For a goal in a distribution's usual parameters, use a model that is given by its density."
        )
    return goals


def _true_steps(texts: Sequence[str], subject: Subject, macros: dict[str, Macro] | None) -> Iterator[Link]:
    parts, _ = read_document([Source("\n".join(f"$${text}$$" for text in texts))], macros)
    page = Page(parts, subject)
    for line, text in enumerate(texts, 1):
        if not (own := [step for step in page.steps if step.line == line]):
            raise SymexpError(f"The goal {text} is not a relation such as a = b.")
        for step in (as_a_definition(x) if x.policy == UNUSED else x for x in own):
            if step.verdict != "right" or not (link := page.link(step)):
                fault = "is not true" if step.verdict == "wrong" else "cannot be checked"
                raise SymexpError(f"The goal {text} {fault}. {step.cause} {step.counterexample or ''}".strip())
            yield link


def _end_to_end(chain: Sequence[Link]) -> Link:
    """What a chain of the author's says as a whole. It is at the optimum if any step is."""
    sign = next((link.sign for link in chain if link.sign != "="), "=")
    step = next((link.step for link in chain if link.step.kind == "optimum"), chain[0].step)
    step = replace(step, reading=r",\quad ".join(link.step.reading for link in chain))
    return replace(chain[0], step=step, right=chain[-1].right, sign=sign)

"""What a question gives and what it asks for. Both must be readable and true."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from symexp.errors import SymexpError
from symexp.homework.check import Subject
from symexp.homework.document import read_document
from symexp.homework.document.macros import Macro
from symexp.homework.document.segments import Heading, Math, Segment
from symexp.homework.document.source import Source
from symexp.homework.grade.routes.as_asked import as_a_definition
from symexp.homework.grade.routes.links import Link, Page
from symexp.homework.grade.routes.pieces import asks_for_pieces
from symexp.homework.marking import UNUSED
from symexp.homework.step import Step

GIVEN = "the question"  # The name of its text, where a file's would stand.
EATEN_BACKSLASH = re.compile(r"[\b\f]|\t[a-z]|\r[a-z]")


@dataclass(frozen=True)
class Given:
    """The question's own notation or prior. It is read before the goal and each answer, and earns nothing."""

    text: str = ""
    parts: Sequence[Segment] = field(default=(), compare=False)


class Asked:
    def __init__(self, goal: str | list[Any], given: str, macros: dict[str, Macro] | None) -> None:
        texts = [goal] if isinstance(goal, str) else goal
        if not texts or not all(isinstance(text, str) for text in texts):
            raise SymexpError("'goal' must be a relation in quotes, or a list of them.")
        if any(map(EATEN_BACKSLASH.search, [*texts, given])):
            raise SymexpError("Put LaTeX in 'single quotes'. In double ones, TOML takes the backslashes for its own.")
        self.texts = [" ".join(text.split()).strip("$ ") for text in texts]
        self.given = _given(given.strip(), macros)
        self._parts, _ = read_document([Source("\n".join(f"$${text}$$" for text in self.texts))], macros)

    def in_either_parameters(self, subject: Subject) -> tuple[Subject, list[Link]]:
        """A built-in is taken in its natural parameters, unless the goal makes sense only in its usual ones."""
        try:
            goals = self._goals(subject)
        except SymexpError:
            if usual := self.in_the_usual_parameters(subject):
                return usual
            raise
        # The checker takes θ = log(μ/(1 - μ)) on trust where the model has no μ.
        trusted = (x for x in goals if x.step.is_definition and x.right.node.free - x.page.scope.model_names)
        return (any(trusted) and self.in_the_usual_parameters(subject)) or (subject, goals)

    def in_the_usual_parameters(self, subject: Subject) -> tuple[Subject, list[Link]] | None:
        with suppress(SymexpError):
            if subject.usual:
                return (usual := Subject(subject.name, subject.usual)), self._goals(usual)
        return None

    def _goals(self, subject: Subject) -> list[Link]:
        chains = groupby(self._true_steps(subject), lambda link: link.step.chain)
        goals = [_end_to_end(list(chain)) for _, chain in chains]
        if all(goal.step.kind == "definition" for goal in goals) and not asks_for_pieces(goals):
            raise SymexpError(
                f"The goal {self.texts[0]} only defines a symbol, under the model {subject.name}. {_advice(subject)}"
            )
        if any(goal.left.node == goal.right.node for goal in goals):
            raise SymexpError("A goal has the same formula on both sides.")
        return goals

    def _true_steps(self, subject: Subject) -> Iterator[Link]:
        page = Page([*self.given.parts, *self._parts], subject)
        steps = [as_a_definition(x) if x.policy == UNUSED else x for x in page.steps]
        for step in (x for x in steps if x.file == GIVEN and x.verdict != "right"):
            raise _refusal(f"Line {step.line} of 'given'", step, subject)
        for line, text in enumerate(self.texts, 1):
            if not (own := [step for step in steps if step.line == line and step.file != GIVEN]):
                raise SymexpError(f"The goal {text} is not a relation such as a = b. {_advice(subject)}")
            for step in own:
                if step.verdict != "right" or not (link := page.link(step)):
                    raise _refusal(f"The goal {text}", step, subject)
                yield link


def _given(text: str, macros: dict[str, Macro] | None) -> Given:
    if not text:
        return Given()
    parts, _ = read_document([Source(text, GIVEN)], macros)
    if not any(isinstance(part, Math) for part in parts):
        raise SymexpError("'given' has no formula. Write it as a sentence, with each formula between dollar signs.")
    return Given(text, [*parts, Heading("…", "section")])  # Its last sentence leads up to nothing that follows.


def _refusal(what: str, step: Step, subject: Subject) -> SymexpError:
    if step.verdict == "wrong":
        return SymexpError(f"{what} is not true. {step.cause} {step.counterexample or ''}".strip())
    return SymexpError(f"{what} cannot be checked. {step.cause} {_advice(subject)}")


def _advice(subject: Subject) -> str:
    family = (subject.usual or subject.benches).declared.family
    names = [
        *family.by_name,
        *([x.name for x in family.usual] or [x.name for x in family.parameters]),
        *family.constants,
    ]
    return f"The model's letters are {', '.join(names)}. Define any others, or a prior, in 'given'."


def _end_to_end(chain: Sequence[Link]) -> Link:
    """What a chain of the author's says as a whole. It is at the optimum if any step is."""
    sign = next((link.sign for link in chain if link.sign != "="), "=")
    step = next((link.step for link in chain if link.step.kind == "optimum"), chain[0].step)
    step = replace(step, reading=r",\quad ".join(link.step.reading for link in chain))
    return replace(chain[0], step=step, right=chain[-1].right, sign=sign)

"""Marking one student's documents against an assignment."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from symexp import limits
from symexp.errors import SymexpError
from symexp.homework.document import read_document
from symexp.homework.document.segments import Heading, Segment
from symexp.homework.document.source import Source
from symexp.homework.grade.assignment import Assignment, Question
from symexp.homework.grade.intake.matching import answers, question_of_file
from symexp.homework.grade.prose.claims import Claims
from symexp.homework.grade.prose.remarks import false_remarks
from symexp.homework.grade.results.groups import group_of, words_of
from symexp.homework.grade.results.paper import Answer, Paper, Query
from symexp.homework.grade.routes.as_asked import as_asked
from symexp.homework.grade.routes.credit import credit
from symexp.homework.grade.routes.links import Link, Page
from symexp.homework.grade.routes.route import Doubt
from symexp.homework.grade.routes.values import Values
from symexp.homework.report import steps_table
from symexp.homework.step import Step
from symexp.language.names import root_name
from symexp.render.terminal import printable

MOST_QUERIES = 5  # That are kept for one answer.
PICTURE = re.compile(r"^[^%\n]*?(?:\\includegraphics|\\includepdf|!\[[^]\n]{0,200}\]\(|<img\b)", re.MULTILINE)
# Words that change what the formulas beside them mean, and are not read.
WORDS = {
    r"(?:MLE|estimat\w+|answer) (?:of \S+ )?is \$[^$=]{1,200}\$": "a result may be given in words",
    r"tempting|(?:this|that|which) is (?:false|wrong|incorrect|not true)": "its words may reject a wrong step",
}
Cell = tuple[str, int | None]  # A notebook's name, and the number of a cell in it.
Placed = list[tuple[str | None, Segment]]  # Each segment, after the name of the question that it answers.


class _Marked(NamedTuple):
    answer: Answer
    steps: list[Step]
    page: Page

    @property
    def is_settled(self) -> bool:
        return self.answer.marks == self.answer.points and not self.answer.queries


def mark_paper(
    assignment: Assignment, student: str, documents: Sequence[Sequence[Source]], given: Collection[Cell] = ()
) -> tuple[Paper, list[Step]]:
    """The marks, and the steps that they rest on. The `given` cells, the lecturer's, are read and earn nothing."""
    placed, notes = _placed(assignment, documents)
    marked = _marked(assignment.questions, placed, given)
    others = [x.in_usual_letters for x in assignment.questions if _may_be_in_usual_letters(x, marked[x.name])]
    marked |= {name: x for name, x in _marked([*filter(None, others)], placed, given).items() if x.is_settled}
    steps = {name: x.steps for name, x in marked.items()}
    documents = [[x for x in document if (x.name, x.cell) not in given] for document in documents]
    paper = Paper(
        student, assignment.title, tuple(x.answer for x in marked.values()), tuple(_versions(steps, documents))
    )
    if paper.total < paper.points:  # Only then does it matter what was not seen.
        paper = replace(paper, queries=(*paper.queries, *islice(_unseen(assignment, documents, notes), MOST_QUERIES)))
    return paper, [step for own in steps.values() for step in own]


def _marked(questions: Sequence[Question], placed: Placed, given: Collection[Cell]) -> dict[str, _Marked]:
    steps, pages = _steps(questions, placed, given)
    answers = (
        _answer(x, steps[x.name], pages[x.name], [y for owner, y in placed if owner == x.name]) for x in questions
    )
    return {x.question: _Marked(x, steps[x.question], pages[x.question]) for x in answers}


def _may_be_in_usual_letters(question: Question, marked: _Marked) -> bool:
    usual = question.in_usual_letters.subject.benches.declared.family.usual if question.in_usual_letters else ()
    return not marked.is_settled and any(root_name(x.name) in marked.page.problem.usage.letters for x in usual)


def unmarked(assignment: Assignment, student: str, reasons: Sequence[str]) -> Paper:
    blank = tuple(Answer(question.name, question.points, account="Not marked.") for question in assignment.questions)
    return Paper(
        student, assignment.title, blank, tuple(Query(printable(x).rstrip(".")) for x in reasons[:MOST_QUERIES])
    )


def _placed(assignment: Assignment, documents: Sequence[Sequence[Source]]) -> tuple[Placed, list[str]]:
    """Each segment with its question, and notes of what could not be read."""
    texts = [source.text for document in documents for source in document]
    if sum(map(len, texts)) > limits.SUBMISSION_CHARACTERS:
        raise SymexpError(f"It is longer than the limit of {limits.SUBMISSION_CHARACTERS:,} characters.")
    if not any(map(str.strip, texts)):
        raise SymexpError("What was handed in has no text.")
    names, placed, notes = [question.name for question in assignment.questions], Placed(), list[str]()
    for document in filter(None, documents):
        parts, omissions = read_document(document, assignment.macros)
        owners = answers(parts, names)
        if name := not any(owners) and question_of_file(PurePath(document[0].name).stem, names):
            owners = [name] * len(parts)
        placed += [("", Heading("", "section")), *zip(owners, parts, strict=True)]
        notes += [omission.note for omission in omissions]
    if not any(owner for owner, _ in placed):
        why = "No heading, item or file name says which question is answered, as 'Question 1' would."
        raise SymexpError(" ".join([why, *notes]))
    return placed, notes


def _steps(
    questions: Sequence[Question], placed: Placed, given: Collection[Cell]
) -> tuple[dict[str, list[Step]], dict[str, Page]]:
    """Questions in one setting are checked together, so that a symbol defined in one is known in the next."""
    steps: dict[str, list[Step]] = {question.name: [] for question in questions}
    pages = dict[str, Page]()
    for subject, preamble in dict.fromkeys((x.subject, x.given) for x in questions):
        names = {"", *(x.name for x in questions if (x.subject, x.given) == (subject, preamble))}
        own: Placed = [("", part) for part in preamble.parts]
        for owner, part in placed:
            if owner in names:
                own += [(owner, Heading("", "section"))] * (not own or own[-1][0] != owner) + [(owner, part)]
        pages |= dict.fromkeys(names, page := Page([part for _, part in own], subject))
        if len(page.steps) > limits.SUBMISSION_STEPS:
            raise SymexpError(f"It has more than the limit of {limits.SUBMISSION_STEPS} steps.")
        for step in page.steps:
            if (name := own[step.section][0]) and (step.file, step.cell) not in given:
                steps[name].append(step)
    for x in questions:
        steps[x.name] = as_asked(x.goals, steps[x.name], pages[x.name], Values(x.subject.benches))
    return steps, pages


def _answer(question: Question, steps: list[Step], page: Page, parts: Sequence[Segment]) -> Answer:
    if not steps:
        reason = "the answer has no steps that symexp can find" if parts else "no answer was found"
        return Answer(question.name, question.points, 0, "Not marked.", (Query(reason),))
    values = Values(question.subject.benches)
    links = [link for number, step in enumerate(steps) if (link := page.link(step, number))]
    earned = credit(question, steps, links, page, values)
    # Rounded down, so that a flawed answer to a small question is never rounded up to full marks.
    marks = question.points if earned.share == 1 else math.floor(100 * earned.share * question.points + 1e-9) / 100
    queries = tuple(dict.fromkeys(map(_query, earned.doubts)))[:MOST_QUERIES]
    if earned.share == 1 and not queries:
        queries = _about_its_words(parts, question.goals[-1], links, values)
    mistakes = tuple({step.mistake: step.cause for step in earned.slips}.items())
    answer = Answer(question.name, question.points, marks, earned.account, queries, mistakes, steps=steps_table(steps))
    if not queries:
        return answer
    outcome = (marks, [query.reason for query in queries])
    return replace(answer, group=group_of(question.name, outcome, steps, parts, page), words=words_of(parts))


def _about_its_words(parts: Sequence[Segment], goal: Link, links: Sequence[Link], values: Values) -> tuple[Query, ...]:
    claims = Claims(parts, goal, links, values)
    if doubt := claims.first_doubt():
        return (Query(printable(doubt)),)
    return tuple(map(_query, islice(false_remarks(goal, links, values, claims.cases), 1)))


def _query(doubt: Doubt) -> Query:
    step = doubt.step
    place = ", ".join(filter(None, [PurePath(step.file).name, step.place]))
    return Query(
        doubt.reason, printable(place), printable(step.excerpt.text.strip() if step.excerpt else ""), step.cause
    )


def _unseen(assignment: Assignment, documents: Sequence[Sequence[Source]], notes: Sequence[str]) -> Iterator[Query]:
    course = assignment.macro_file and assignment.macro_file.stem  # Its macros are there without being included.
    yield from (Query(printable(note).rstrip(".")) for note in notes if PurePath(note.split()[0]).stem != course)
    if any(PICTURE.search(source.text) for document in documents for source in document):
        yield Query("it has a picture, which may hold more of the work")
    for pattern, reason in WORDS.items():
        if any(re.search(pattern, source.text, re.IGNORECASE) for document in documents for source in document):
            yield Query(reason)
    if any(source.is_output for document in documents for source in document):
        yield Query("a cell's output is not read, and may hold more of the work")


def _versions(steps: dict[str, list[Step]], documents: Sequence[Sequence[Source]]) -> Iterator[Query]:
    files = {document[0].name for document in documents if document}
    for name, own in steps.items():
        if len(used := files & {step.file for step in own}) > 1:
            yield Query(printable(f"question {name} is answered in more than one file: {', '.join(sorted(used))}"))

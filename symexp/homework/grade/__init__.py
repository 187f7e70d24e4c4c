"""Marking a whole class.

assignment.py checks the questions, asked.py what each gives and asks, and stored.py the tables of a file.
Then marking.py takes each student through:
    intake/   finds the student's text, and divides it among the questions
    routes/   finds how the checked steps lead to a goal, and what that earns
    results/  writes the marks, the feedback and the queue for review
workers.py spreads the students over all cores.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, gettempdir

from symexp.errors import SymexpError
from symexp.homework.document.source import ENDINGS
from symexp.homework.grade.assignment import Assignment
from symexp.homework.grade.intake.download import Download, Entry
from symexp.homework.grade.intake.layouts import Submission, submissions
from symexp.homework.grade.intake.unpacking import Unpacked
from symexp.homework.grade.marking import mark_paper, unmarked
from symexp.homework.grade.results.gradebook import Gradebook, Marked
from symexp.homework.grade.results.paper import Paper, Query
from symexp.homework.grade.workers import on_all_cores
from symexp.render.progress import progress

FAULT = "symexp failed on it ({})"
A_GROUP = "it seems to be a group's, and has one row for all its members"


def grade(assignment: Assignment, path: Path) -> Gradebook:
    with closing(Download(path)) as download, TemporaryDirectory(prefix="symexp-") as scratch:
        own_files = {Path(os.path.relpath(file, path)).as_posix() for file in assignment.files}
        found = submissions(download, assignment, own_files)
        download.close()  # Each worker must open a zip for itself, or they would share their place in it.
        died = partial(_failed, assignment, "marking it ended the process, perhaps for lack of memory")
        results = on_all_cores(partial(_marked, assignment, download, scratch), found, died)
        try:
            return Gradebook(assignment, _counted(results, len(found)), path)
        except OSError as error:
            raise SymexpError(f"Cannot keep the feedback in {gettempdir()}: {error.strerror}.") from None


def grade_one(assignment: Assignment, path: Path) -> Paper:
    """Mark one student's work: a folder of files, or one file."""
    with closing(Download(path.parent if path.is_file() else path)) as download, TemporaryDirectory() as scratch:
        entries = [Entry(PurePosixPath(path.name), path.name)] if path.is_file() else download.entries()
        return _contained(assignment, download, scratch, Submission("", [entry for entry in entries if entry.key]))


def _counted(results: Iterator[Marked], total: int) -> Iterator[Marked]:
    with progress() as show:
        for count, result in enumerate(results, 1):
            show(f"Marked {count} of {total}")
            yield result


def _marked(assignment: Assignment, download: Download, scratch: str, submission: Submission) -> Marked:
    paper = _contained(assignment, download, scratch, submission)
    try:
        return Marked.of(_handed_in(paper, submission))
    except Exception as error:
        return _failed(assignment, FAULT.format(type(error).__name__), submission)


def _contained(assignment: Assignment, download: Download, scratch: str, submission: Submission) -> Paper:
    try:
        with TemporaryDirectory(dir=scratch) as folder:
            return _paper(assignment, submission.student, Unpacked(download, submission.entries, Path(folder)))
    except Exception as error:  # Even a fault of ours must not cost the rest of the class its marks.
        return unmarked(assignment, submission.student, [FAULT.format(type(error).__name__)])


def _failed(assignment: Assignment, reason: str, submission: Submission) -> Marked:
    return Marked.of(_handed_in(unmarked(assignment, submission.student, [reason]), submission))


def _handed_in(paper: Paper, submission: Submission) -> Paper:
    queries = (*paper.queries, *[Query(A_GROUP)] * submission.account.is_group)
    return replace(paper, queries=queries, late=submission.late, account=submission.account)


def _paper(assignment: Assignment, student: str, files: Unpacked) -> Paper:
    if not (documents := files.documents()):
        return unmarked(assignment, student, files.troubles or [_nothing_in(files.others)])
    try:
        paper, _ = mark_paper(assignment, student, documents, files.given_cells())
    except SymexpError as error:
        return unmarked(assignment, student, [*files.troubles, str(error)])
    return replace(paper, queries=(*unmarked(assignment, student, files.troubles).queries, *paper.queries))


def _nothing_in(names: Sequence[str]) -> str:
    only = f"there is only {', '.join(names[:3])}, and symexp reads {', '.join(ENDINGS)} files"
    return only if names else "no file was handed in"

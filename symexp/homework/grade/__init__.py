"""Marking a whole class.

assignment.py checks the questions. download.py, layouts.py and unpacking.py find each student's text, and
matching.py divides it among the questions. The checker marks the steps. identities.py, estimates.py and pieces.py
find how they lead to a goal, and credit.py what that earns. gradebook.py saves the results.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from symexp.errors import SymexpError
from symexp.homework.document.source import ENDINGS
from symexp.homework.grade.assignment import Assignment
from symexp.homework.grade.download import Download
from symexp.homework.grade.gradebook import Gradebook, Marked
from symexp.homework.grade.layouts import Submission, submissions
from symexp.homework.grade.marking import mark_paper, unmarked
from symexp.homework.grade.paper import Paper
from symexp.homework.grade.unpacking import Unpacked
from symexp.homework.grade.workers import on_all_cores
from symexp.render.progress import progress


def grade(assignment: Assignment, path: Path) -> Gradebook:
    with closing(Download(path)) as download, TemporaryDirectory(prefix="symexp-") as scratch:
        own_files = {Path(os.path.relpath(file, path)).as_posix() for file in assignment.files}
        found = submissions(download, own_files)
        download.close()  # Each worker must open a zip for itself, or they would share their place in it.
        died = partial(_failed, assignment, "marking it ended the process, perhaps for lack of memory")
        results = on_all_cores(partial(_marked, assignment, download, scratch), found, died)
        try:
            return Gradebook(assignment, _counted(results, len(found)), path)
        except OSError as error:
            raise SymexpError(f"Cannot keep the feedback in {gettempdir()}: {error.strerror}.") from None


def _counted(results: Iterator[Marked], total: int) -> Iterator[Marked]:
    with progress() as show:
        for count, result in enumerate(results, 1):
            show(f"Marked {count} of {total}")
            yield result


def _marked(assignment: Assignment, download: Download, scratch: str, submission: Submission) -> Marked:
    try:
        with TemporaryDirectory(dir=scratch) as folder:
            files = Unpacked(download, submission.entries, Path(folder))
            return Marked.of(replace(_paper(assignment, submission.student, files), late=submission.late))
    except Exception as error:  # Even a fault of ours must not cost the rest of the class its marks.
        return _failed(assignment, f"symexp failed on it ({type(error).__name__})", submission)


def _failed(assignment: Assignment, reason: str, submission: Submission) -> Marked:
    return Marked.of(replace(unmarked(assignment, submission.student, [reason]), late=submission.late))


def _paper(assignment: Assignment, student: str, files: Unpacked) -> Paper:
    if not (documents := files.documents()):
        return unmarked(assignment, student, files.troubles or [_nothing_in(files.others)])
    try:
        paper, _ = mark_paper(assignment, student, documents)
    except SymexpError as error:
        return unmarked(assignment, student, [*files.troubles, str(error)])
    return replace(paper, queries=(*unmarked(assignment, student, files.troubles).queries, *paper.queries))


def _nothing_in(names: Sequence[str]) -> str:
    only = f"there is only {', '.join(names[:3])}, and symexp reads {', '.join(ENDINGS)} files"
    return only if names else "no file was handed in"

"""A marked class, and the files that it is saved as."""

import csv
import io
import os
import pickle
import re
import threading
import unicodedata
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from symexp.errors import SymexpError
from symexp.files import refuse_to_overwrite, write_files
from symexp.homework.grade import overrides
from symexp.homework.grade.assignment import Assignment
from symexp.homework.grade.paper import Paper, figure
from symexp.homework.grade.summary import headline, summary
from symexp.render.document import Document
from symexp.render.formats import Shown, render

NAME_BYTES = 120
DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # No file on Windows may be called so.


@dataclass(frozen=True)
class Marked:
    """What a worker hands back: the marks, and packed, the bulk that is only needed for saving."""

    paper: Paper
    packed: bytes

    @staticmethod
    def of(paper: Paper) -> "Marked":
        brief = replace(paper, answers=tuple(replace(answer, steps=None) for answer in paper.answers))
        return Marked(brief, zlib.compress(pickle.dumps((_page(paper), pickle.dumps(paper))), 1))


class Gradebook(Shown):
    """The marks of a class. Feedback waits in a temporary file, so that a large class needs no more memory."""

    def __init__(self, assignment: Assignment, results: Iterable[Marked], submissions: Path) -> None:
        self._submissions = submissions
        self.papers: dict[str, Paper] = {}
        self._assignment = assignment
        self._places = dict[str, tuple[int, int]]()
        self._lock = threading.Lock()
        self._spool = TemporaryFile()  # noqa: SIM115  It lives as long as the gradebook.
        weakref.finalize(self, _discard, self._spool)
        for result in results:
            self.papers[result.paper.student] = result.paper
            self._places[result.paper.student] = self._spool.tell(), self._spool.write(result.packed)
        self._automatic = dict(self.papers)

    @property
    def headline(self) -> str:
        return headline(list(self.papers.values()))

    def document(self) -> Document:
        return summary(self._assignment, list(self.papers.values()))

    def save(self, folder: str | os.PathLike[str]) -> None:  # type: ignore[override]
        """Write grades.csv, summary.html and feedback/, after applying the folder's overrides.toml to `papers`."""
        refuse_to_overwrite(folder := Path(folder), [self._submissions])
        changes = overrides.read_overrides(folder / overrides.FILE, self._assignment, list(self.papers))
        self.papers = {name: overrides.overridden(x, changes.get(name, ())) for name, x in self._automatic.items()}
        makers: dict[Path, Callable[[], bytes]] = {
            folder / "feedback" / f"{file}.html": partial(self._feedback, student, changes.get(student, ()))
            for student, file in zip(self.papers, file_names(self.papers), strict=True)
        }
        makers[folder / "summary.html"] = lambda: render(self.document(), "html")
        makers[folder / "grades.csv"] = self._grades
        write_files(_OnDemand(makers))
        try:
            with suppress(FileExistsError), open(folder / overrides.FILE, "x", encoding="utf-8") as file:
                file.write(overrides.TEMPLATE)
        except OSError as error:
            raise SymexpError(f"Cannot write {folder / overrides.FILE}: {error.strerror}.") from None

    def _feedback(self, student: str, changes: Sequence[overrides.Override]) -> bytes:
        start, length = self._places[student]
        with self._lock:
            self._spool.seek(start)
            page, paper = pickle.loads(zlib.decompress(self._spool.read(length)))
        return _page(overrides.overridden(pickle.loads(paper), changes)) if changes else page

    def _grades(self) -> bytes:
        """With the mark by which Excel knows UTF-8."""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["student", *(_as_text(x.name) for x in self._assignment.questions), "total", "review"])
        for paper in self.papers.values():
            marks = map(figure, [*paper.marks.values(), paper.total])
            writer.writerow([_as_text(paper.student), *marks, _as_text(paper.review)])
        return text.getvalue().encode("utf-8-sig")


def _discard(spool: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk it cannot be flushed, and nobody needs it to be.
        spool.close()


class _OnDemand(Mapping[Path, bytes]):
    """Files whose contents are made one at a time."""

    def __init__(self, makers: Mapping[Path, Callable[[], bytes]]) -> None:
        self._makers = makers

    def __getitem__(self, path: Path) -> bytes:
        return self._makers[path]()

    def __iter__(self) -> Iterator[Path]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


def file_names(students: Iterable[str]) -> Iterator[str]:
    """Names that are safe on any system, and that differ even where case and accents' encodings do not count."""
    taken = set[str]()
    for student in students:
        stem = re.sub(r'[<>:"/\\|?*]|^[.\s-]|[.\s]$', "_", student).encode()[:NAME_BYTES].decode(errors="ignore")
        name = stem = f"_{stem}" if DEVICES.fullmatch(stem) else stem
        count = 1
        while (key := unicodedata.normalize("NFKC", name).casefold()) in taken:
            name = f"{stem} ({(count := count + 1)})"
        taken.add(key)
        yield name


def _page(paper: Paper) -> bytes:
    return render(paper.document(), "html")


def _as_text(cell: str) -> str:
    """A spreadsheet would run what starts like a formula. Where it splits at semicolons, a cell starts there too."""
    return re.sub(r"(^|;)(?=\s*[=+\-@＝＋－＠])", r"\1'", cell)

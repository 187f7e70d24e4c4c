"""Whose work each file is: in a plain folder, or as Canvas, Moodle, Gradescope or nbgrader lay it out."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from symexp import limits
from symexp.errors import SymexpError
from symexp.files import decode
from symexp.homework.grade.download import Download, Entry
from symexp.render.terminal import printable

CANVAS = re.compile(r"(?P<name>.+?)(?P<late>_LATE|_late)?_(?P<id>\d{3,})_(?:\d{3,}_(?P<file>.+)|text\.html|link\.html)")
MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)(?:_(?P<file>.*))?")
GRADESCOPE_INDEX = "submission_metadata.yml"
NBGRADER = "submitted"


@dataclass(frozen=True)
class Submission:
    student: str
    entries: list[Entry] = field(default_factory=list)  # With the paths that the student gave them.
    late: bool = False


def submissions(download: Download, own_files: Collection[str]) -> list[Submission]:
    """In order of name. `own_files` are the keys of the assignment's files, where they lie among the work."""
    entries = _unwrapped([entry for entry in download.entries() if entry.key not in own_files], download)
    index = next((entry for entry in entries if str(entry.path) == GRADESCOPE_INDEX and not entry.fault), None)
    submitters = _submitters(decode(download.read(index, limits.FILE_BYTES))) if index else {}
    found = {(name, key): Submission(name) for key, names in submitters.items() for name in names}
    for entry in entries:
        if entry is not index:
            for name, number, late, path in _owners(entry, submitters):
                known = found.get((name, number), Submission(name))
                known.entries.extend([entry._replace(path=path)] if entry.key else [])
                found[name, number] = replace(known, late=known.late or late)
    if not found:
        raise SymexpError(f"{download.path} has no submissions.")
    namesakes = Counter(name for name, _ in found)
    named = (
        replace(work, student=f"{name} ({number})" if namesakes[name] > 1 and number else name)
        for (name, number), work in found.items()
    )
    return sorted(named, key=lambda work: (work.student.casefold(), work.student))


def _owners(entry: Entry, submitters: dict[str, list[str]]) -> Iterator[tuple[str, str, bool, PurePosixPath]]:
    """Each student that it belongs to: the name, the course system's number, whether it is late, and its own path."""
    top, *rest = entry.path.parts
    is_file = bool(entry.key) and not rest
    stem, path = PurePosixPath(top).stem if is_file else top, PurePosixPath(*rest or [top])
    if found := MOODLE.fullmatch(top) or CANVAS.fullmatch(top):
        own = PurePosixPath(found["file"].lstrip(".") or top) if is_file and found["file"] else path
        yield _legible(found["name"]), found["id"], bool(found.groupdict().get("late")), own
    elif submitters.get(stem):
        yield from ((name, stem, False, path) for name in submitters[stem])
    else:
        yield _legible(stem), "", False, path


def _unwrapped(entries: list[Entry], download: Download) -> list[Entry]:
    """Without the folders that only hold the class."""
    while True:
        tops = {entry.path.parts[0] for entry in entries}
        top = NBGRADER if NBGRADER in tops else min(tops, default="")
        below = [
            x._replace(path=x.path.relative_to(top)) for x in entries if x.path.parts[0] == top and x.path.parts[1:]
        ]
        names = {entry.path.parts[0] for entry in below}
        has_layout = any(
            MOODLE.fullmatch(name) or CANVAS.fullmatch(name) or name in (GRADESCOPE_INDEX, NBGRADER) for name in names
        )
        is_wrapper = (
            has_layout
            or top.lower() == "submissions"
            or (download.is_zip and (len(names) > 1 or top == download.path.stem))
        )
        if (
            top == NBGRADER
            and below
            and (len(tops) == 1 or tops & {"source", "release", "nbgrader_config.py", "gradebook.db"})
        ):
            return [entry for entry in below if entry.path.name != "timestamp.txt"]
        if len(tops) != 1 or not below or not is_wrapper or MOODLE.fullmatch(top):
            return entries
        entries = below


def _submitters(index: str) -> dict[str, list[str]]:
    """The names under each submission in Gradescope's index. The base loader makes only text, whatever the tags."""
    import yaml

    def field(table: Any, key: str) -> Any:
        return table.get(f":{key}") or table.get(key) or ""  # Ruby writes its keys with a colon in front.

    try:
        return {
            PurePosixPath(key).stem: [_legible(field(person, "name")) for person in field(submission, "submitters")]
            for key, submission in (yaml.load(index, yaml.BaseLoader) or {}).items()
        }
    except (yaml.YAMLError, AttributeError, TypeError, RecursionError):
        raise SymexpError(f"{GRADESCOPE_INDEX} is not an index of submissions as Gradescope writes it.") from None


def _legible(name: str) -> str:
    text = unicodedata.normalize("NFC", name).encode(errors="replace").decode()
    return printable(" ".join(text.split())) or "unnamed"

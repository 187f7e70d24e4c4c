"""A submission's text, in pieces that know where they came from."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from symexp.errors import SymexpError
from symexp.files import FOR_HOMEWORK, read_text

MARKDOWN = (".md", ".rmd", ".qmd", ".markdown", ".ipynb")
ENDINGS = (".tex", *MARKDOWN, ".txt")
TEX = (".tex", ".sty", ".cls")
ONLY_IN_TEX = re.compile(r"\\(?:begin\{document\}|documentclass|(?:sub)*section\b|item\b|verb\b)|``[^`]*''")
CELL_MAGIC = re.compile(r"""%%(?:latex|markdown|symexp_check(?:[ \t]+(?P<model>"[^"\n]*"|'[^'\n]*'|[^-\s]\S*))?).*""")
SHOWN = ("image/png", "image/jpeg", "image/svg+xml", "text/latex", "text/markdown")  # Outputs that may hold work.


@dataclass(frozen=True, eq=False)
class Source:
    text: str
    name: str = ""
    cell: int | None = None  # Counted from 1, in a notebook.
    folder: Path | None = None  # The only place that \input may read from.
    # The files that its document has been read from so far. The parts of one document share the list.
    files: list[Path] = field(default_factory=list)
    model: str = ""  # That a notebook cell names for itself, after %%symexp_check.
    is_output: bool = False  # Whether it stands for what a code cell shows, which is not read.

    @cached_property
    def is_tex(self) -> bool:
        name = self.name.lower()
        return name.endswith(TEX) or (not name.endswith(MARKDOWN) and ONLY_IN_TEX.search(self.text) is not None)

    @cached_property
    def shown(self) -> str:
        """The text, with what Markdown hides blanked out."""
        is_markdown = self.name.lower().endswith(MARKDOWN) or self.cell is not None
        if self.is_tex or not (is_markdown or re.search(r"[`%]|<[A-Za-z/!]|\$\d|^\s*(?:>|~~~|---)", self.text, re.M)):
            return self.text
        from symexp.homework.document.markdown import shown

        return shown(self.text, is_markdown)

    @cached_property
    def doubles_backslashes(self) -> bool:
        r"""Whether it is Markdown that closes a formula with \\) or \\], as Jekyll wants."""
        return not self.is_tex and re.search(r"\\\\[)\]]", self.text) is not None

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def place(self, offset: int) -> tuple[int, int]:
        """The line, from 1, and the column, from 0."""
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1]

    def line(self, number: int, start: int = 0, length: int = 400) -> str:
        first = self._starts[number - 1] + start
        return self.text[first : first + length].partition("\n")[0]

    def included(self, name: str) -> "Source":
        r"""The file of an \input. Links are followed first, so that none can lead out of the folder."""
        if self.folder is None:
            raise SymexpError("this text is not in a folder")
        try:
            path = (self.folder / (name if name.endswith(TEX) else f"{name}.tex")).resolve()
            if not path.is_relative_to(self.folder.resolve()):
                raise SymexpError("it is outside the submission's folder")
            if not path.is_file():
                raise SymexpError("there is no such file")
        except (OSError, ValueError, RuntimeError):
            raise SymexpError("its name cannot be used") from None
        self.files.append(path)
        return Source(
            read_text(path, encodings=FOR_HOMEWORK),
            str(path.relative_to(self.folder.resolve())),
            None,
            self.folder,
            self.files,
        )


def sources(text: str, name: str = "", folder: Path | None = None) -> list[Source]:
    """One for a text, and one for each cell of a notebook that holds prose or mathematics."""
    whole = Source(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), name, folder=folder)
    if not (name.lower().endswith(".ipynb") or re.match(r'\s*\{\s*"(cells|metadata|nbformat)"', whole.text)):
        return [whole]
    try:
        notebook = json.loads(whole.text)
        if "worksheets" in notebook:
            raise SymexpError(f"{name or 'The text'} is a notebook of format 3. Open it in Jupyter, and save it again.")
        return [part for number, cell in enumerate(notebook["cells"], 1) for part in _of_cell(cell, number, whole)]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise SymexpError(f"{name or 'The text'} is not a readable notebook.") from None


def _of_cell(cell: dict[str, Any], number: int, notebook: Source) -> Iterator[Source]:
    """The format allows a source to be one string or a list of lines, and cells of kinds that are yet to come."""
    text = "".join(cell.get("source", ""))
    magic = CELL_MAGIC.match(text) if cell["cell_type"] == "code" else None
    if magic or cell["cell_type"] in ("markdown", "raw"):
        model = magic and (magic["model"] or "").strip("\"'")
        yield replace(notebook, text=text[magic.end() if magic else 0 :], cell=number, model=model or "")
    elif any(kind in SHOWN for output in cell.get("outputs", ()) for kind in output.get("data", ())):
        yield replace(notebook, text="", cell=number, is_output=True)


def read_sources(path: Path, folder: Path | None) -> list[Source]:
    if path.suffix.lower() in (".pdf", ".docx", ".doc", ".odt", ".png", ".jpg", ".jpeg", ".zip"):
        raise SymexpError(f"{path.name} cannot be checked. symexp reads {', '.join(ENDINGS)} files.")
    files = [path]
    return [
        replace(source, files=files) for source in sources(read_text(path, encodings=FOR_HOMEWORK), str(path), folder)
    ]


def files_of(documents: Iterable[Source]) -> list[Path]:
    return list(dict.fromkeys(path for source in documents for path in source.files))

"""The summary sheet: verified columns, laid out as a handout."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from symexp.errors import SymexpError, require_known
from symexp.files import write_files
from symexp.render import document as d
from symexp.render.formats import Shown, answers_beside, ending_of, render
from symexp.render.terminal import as_text, printable
from symexp.symbolic.column import Column
from symexp.symbolic.rows import ROWS
from symexp.tasks.sheet import blocks, layout
from symexp.tasks.verify import Verification

MNEMONIC = (
    "Average the statistic over the data on the left, and over the model on the right. Where one side lacks a "
    "variable, the other lends it: the model supplies what is hidden from the data, and the data supply what the "
    "model only conditions on. At maximum likelihood the two sides agree."
)
FRAGMENT_ROOM = (305.0, 400.0)  # In points: as narrow as a Beamer slide.
CREDIT = (
    "After J. Domke (2020), Moment-Matching Conditions for Exponential Families with Conditioning or Hidden Data, "
    "arXiv:2001.09771."
)


class FailedVerification(SymexpError):
    """A formula did not hold. That is a fault of symexp's, and nothing is written."""

    exit_status = 1


def require_sound(verification: Verification) -> None:
    if verification.having("wrong"):
        raise FailedVerification(f"A formula failed its numerical check, so nothing is shown.\n\n{verification!r}")


@dataclass(frozen=True)
class Options:
    steps: bool = False
    title: str | None = None
    course: str = ""
    paper: str = "a4"
    portrait: bool = False
    graphs: bool = False
    blank: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Sheet(Shown):
    """A summary table, one column a model. Every formula on it has been held to brute force."""

    columns: Sequence[Column]
    verifications: Sequence[Verification]
    options: Options

    def __post_init__(self) -> None:
        require_known("paper size", self.options.paper, d.PAPERS)
        for verification in self.verifications:
            require_sound(verification)

    @property
    def ok(self) -> bool:
        """Whether every formula could be checked."""
        return all(verification.ok for verification in self.verifications)

    @property
    def answer_key(self) -> "Sheet":
        """The same sheet with nothing left blank."""
        return replace(self, options=replace(self.options, blank=(), title=f"{self._title}: answers"))

    def files(self, path: Path, engine: str = "typst", fragment: bool = False) -> dict[Path, bytes]:
        """The sheet, and its answer key beside it if anything is left blank."""
        sheets = {path: self}
        if self.options.blank:
            sheets[answers_beside(path)] = self.answer_key
        pages = {place: sheet.document(FRAGMENT_ROOM if fragment else None) for place, sheet in sheets.items()}
        return {place: render(page, ending_of(path), engine, fragment) for place, page in pages.items()}

    def save(self, path: str | os.PathLike[str], engine: str = "typst", fragment: bool = False) -> None:
        r"""Write a .pdf, .tex, .png, .svg, .html or .md file. A .tex `fragment` is for \input into notes or slides."""
        write_files(self.files(Path(path), engine, fragment))

    def document(self, room: tuple[float, float] | None = None) -> d.Document:
        options = self.options
        page = d.Document(self._title, [], options.course, options.paper, landscape=not options.portrait)
        rows = list(self.columns[0].cells)
        cells = [
            [self._header(column), *(blocks.cell_blocks(column, row, row in options.blank) for row in rows)]
            for column in self.columns
        ]
        body: list[d.Block] = []
        for table in layout.tables([ROWS[row].title for row in rows], cells, room or (page.size[0], page.size[1] - 85)):
            body += [d.PageBreak(), table] if body else [table]
        body += self._footer()
        if options.steps:
            for column in self.columns:
                body += [d.PageBreak(), d.Heading(column.family.title), *blocks.steps(column, options.blank)]
        return replace(page, blocks=body)

    @property
    def _title(self) -> str:
        return "Moment matching in exponential families" if self.options.title is None else self.options.title

    def _header(self, column: Column) -> list[d.Block]:
        graph = [blocks.graph(column.family)] if self.options.graphs else []
        return [d.words(column.family.title, tone="strong"), blocks.declaration(column.family), *graph]

    def _footer(self) -> Iterator[d.Block]:
        if "condition" in self.columns[0].cells and "condition" not in self.options.blank:  # It would be the answer.
            filled = any(column.mnemonic.ill_formed for column in self.columns)
            marking = " The marked expectations are the ones filled in." if filled else ""
            yield d.words(f"The mnemonic. {MNEMONIC}{marking}", tone="filled")
        key = ["In the graphs, what is hidden is unshaded, and what is conditioned on is square."] * self.options.graphs
        yield d.words(" ".join([*key, *self._notes(on_the_check=False), self.summary, CREDIT]), tone="quiet")

    @property
    def notes(self) -> list[str]:
        """What a reader should know about each model and its check."""
        return self._notes(on_the_check=True)

    def _notes(self, on_the_check: bool) -> list[str]:
        """How the check was made is for whoever runs it, and not for the page."""
        pairs = zip(self.columns, self.verifications, strict=True)
        notes = ((c.family.title, [*c.family.notes, *v.notes * on_the_check, *v.unchecked_note]) for c, v in pairs)
        return [f"{title}: {' '.join(sentences)}" for title, sentences in notes if sentences]

    def cells(self) -> list[dict[str, str]]:
        """Each cell as its row and its LaTeX. A note's is text, with its formulas between dollar signs."""
        return [cell for column in self.columns for cell in blocks.as_records(column)]

    @property
    def summary(self) -> str:
        """What was checked, in a sentence."""
        held = [check for v in self.verifications for check in v.having("right") if check.kind in ("cell", "step")]
        if not held:
            return "Derived by symexp. No formula could be checked numerically."
        cells, error = sum(check.kind == "cell" for check in held), max(check.error for check in held)
        counts = {"cell": cells, "step": len(held) - cells}
        checked = " and ".join(f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count)
        checked += f", largest error {error:.0e}"
        return f"Derived by symexp, and checked by brute force on small random instances: {checked}."

    def __repr__(self) -> str:
        pages = []
        for column in self.columns:
            steps = [d.Heading("Derivations"), *blocks.steps(column)] if self.options.steps else []
            pages.append(as_text(d.Document(column.family.title, [*blocks.listing(column), *steps])))
        return printable("\n\n".join([*pages, *self.notes, self.summary]))

    def _repr_markdown_(self) -> None:
        return None

    def _repr_png_(self) -> bytes:
        """Jupyter would hide an SVG in a notebook that somebody else has run."""
        return render(self.document(), "png")

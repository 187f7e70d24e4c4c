"""A page as data. Every result is shown by building one of these, and every format is written from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

PAPERS = {"a4": (595.0, 842.0), "letter": (612.0, 792.0)}  # In points.
MARGIN, PADDING, SMALLEST_TYPE = 26.0, 4.0, 8.0


@dataclass(frozen=True)
class Math:
    """A formula in running text, in the printer's LaTeX. Any plain string beside it is only ever text."""

    latex: str


Text = Sequence[str | Math]


@dataclass(frozen=True)
class Heading:
    kind: ClassVar = "heading"
    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    text: Text
    tone: str = ""  # "strong", "label", "quiet", "code", "filled", or a verdict


@dataclass(frozen=True)
class Formula:
    kind: ClassVar = "formula"
    latex: str


@dataclass(frozen=True)
class Blank:
    """Room for a student to write in."""

    kind: ClassVar = "blank"
    height: float = 2.8  # In ems.


@dataclass(frozen=True)
class Graph:
    """Variables as circles, at places within 0..1 across and down, and the lines between them."""

    kind: ClassVar = "graph"
    nodes: Sequence[tuple[str, str, float, float]]  # LaTeX label, role, across, down
    edges: Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Table:
    kind: ClassVar = "table"
    header: Sequence[Sequence[Block]]
    rows: Sequence[Sequence[Sequence[Block]]]
    shares: Sequence[float]  # Of the width, for each column.
    ruled: bool = True
    size: float = 10.0  # Of the type, in points. A wide formula shrinks, as far as SMALLEST_TYPE.
    air: float = 0.45  # Above and below each row, in ems.
    from_top: bool = False  # Whether the cells of a row start level, and not centred on one another.

    def widths(self, whole: float) -> list[float]:
        """Of what each column can hold."""
        return [whole * share / sum(self.shares) - 2 * PADDING for share in self.shares]


@dataclass(frozen=True)
class Histogram(Table):
    """Counts, which HTML draws as stacked bars. The other formats print them as the table that this also is."""

    bars: Sequence[tuple[str, Sequence[int]]] = ()  # The label of each, and its count in each series.
    series: Sequence[str] = ()
    across: str = ""  # What the labels are.

    @staticmethod
    def of(across: str, series: Sequence[str], bars: Sequence[tuple[str, Sequence[int]]]) -> Histogram:
        rows = [[label, *map(str, counts)] for label, counts in bars]
        table = simple_table([across, *series], rows, [1] * (1 + len(series)))
        return Histogram(table.header, table.rows, table.shares, bars=bars, series=series, across=across)


@dataclass(frozen=True)
class PageBreak:
    kind: ClassVar = "break"


Block = Heading | Paragraph | Formula | Blank | Graph | Table | PageBreak


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block] = field(default_factory=list)
    subtitle: str = ""
    paper: str = "a4"
    landscape: bool = False

    @property
    def size(self) -> tuple[float, float]:
        """The width and height inside the margins."""
        short, long = (side - 2 * MARGIN for side in PAPERS[self.paper])
        return (long, short) if self.landscape else (short, long)


def words(*text: str | Math, tone: str = "") -> Paragraph:
    return Paragraph(text, tone)


def simple_table(header: Sequence[str], rows: Sequence[Sequence[str | Block]], shares: Sequence[float]) -> Table:
    """A table with one thing in each cell."""
    cells = [[[words(cell) if isinstance(cell, str) else cell] for cell in row] for row in rows]
    return Table([[words(title, tone="strong")] for title in header], cells, shares)

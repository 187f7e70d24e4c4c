"""Columns side by side, as in the paper's Figure 1: which go on a page, how wide, and in what size of type."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

from symexp.render import document as d
from symexp.render.breaking import lines, widest_piece, width

Cells = Sequence[Sequence[d.Block]]  # One column: its header, then a cell for each row.

LABEL_WIDTH = 68.0
MOST_COLUMNS = 4
NARROWEST = 15.0  # A column, in ems.
HEIGHTS = {  # Of a line that has one of these, in ems.
    r"\sum": 3.2, r"\prod": 3.2, r"\int": 3.0, r"\frac": 2.7, r"\underset": 2.3,
    r"\substack": 4.4, r"\left(\frac": 3.1, r"\left[\frac": 3.1, r"\frac{\sum": 3.8, r"\frac{\exp\left": 4.4,
}  # fmt: skip
SIZES = (11.0, 10.0, 9.5, 9.0, 8.5, d.SMALLEST_TYPE)


def tables(
    labels: Sequence[str], columns: Sequence[Cells], room: tuple[float, float], are_uneven: bool = False
) -> Iterator[d.Table]:
    """A table for each set of columns that fits across a page. Cells that `are_uneven` start level."""
    across = room[0] - LABEL_WIDTH
    for page in _pages(columns, across):
        wanted = [_wanted_width(column) for column in page]
        widths = _widths(wanted, [_least_width(column) for column in page], across)
        sizes = [size for size in SIZES if sum(wanted) * size / d.SMALLEST_TYPE <= 1.15 * across] or [d.SMALLEST_TYPE]
        bodies = {size: _body(page, widths, size, are_uneven) for size in sizes}
        heights = {size: _height(list(filter(any, body)), widths, size) for size, body in bodies.items()}
        # The largest type that takes no more pages than the smallest does, so that the last page is well filled.
        most = math.ceil(min(heights.values()) / room[1]) * room[1]
        size = next(size for size in sizes if heights[size] <= most)
        header, *cells = bodies[size]
        rows = [[[d.words(label, tone="label")], *row] for label, row in zip(labels, cells, strict=True) if any(row)]
        air = 0.45 + min(0.5, max(-0.12, (most - heights[size]) / (2 * size * (len(rows) + 1))))
        yield d.Table(
            [[], *header], rows, [LABEL_WIDTH, *widths], size=size, air=air, from_top=are_uneven and len(page) > 1
        )


def _body(page: Sequence[Cells], widths: Sequence[float], size: float, side_by_side: bool) -> list[Cells]:
    """The rows, from the header on."""
    ems = [(room - 2 * d.PADDING) / size for room in widths]
    return [list(map(_in_lines, row, ems)) if side_by_side else row for row in zip(*page, strict=True)]


def _in_lines(cell: Sequence[d.Block], room: float) -> list[d.Block]:
    """With formulas side by side as far as they fit. One with a condition has its line to itself."""
    blocks: list[d.Block] = []
    for block in cell:
        if blocks and isinstance(block, d.Formula) and isinstance(last := blocks[-1], d.Formula):
            goes_on = block.latex.startswith(r"\quad")
            joined = last.latex + (block.latex.removeprefix(r"\quad") if goes_on else rf",\quad\quad {block.latex}")
            if width(joined) <= room and r"\text{for" not in joined and not last.latex.startswith(r"\quad"):
                blocks[-1] = d.Formula(joined)
                continue
        blocks.append(block)
    return blocks


def _pages(columns: Sequence[Cells], across: float) -> list[list[Cells]]:
    pages: list[list[Cells]] = [[]]
    for column in columns:
        if pages[-1] and (len(pages[-1]) == MOST_COLUMNS or sum(map(_least_width, [*pages[-1], column])) > across):
            pages.append([])
        pages[-1].append(column)
    return pages


def _widths(wanted: Sequence[float], least: Sequence[float], across: float) -> list[float]:
    """Where there is too little room, each column gives up the same share of what it can do without."""
    if sum(wanted) <= across:
        return [want * across / sum(wanted) for want in wanted]
    kept = max(0.0, across - sum(least)) / max(1.0, sum(wanted) - sum(least))
    return [low + kept * (want - low) for want, low in zip(wanted, least, strict=True)]


def _formulas(column: Cells) -> list[str]:
    return [block.latex for cell in column for block in cell if isinstance(block, d.Formula)]


def _wanted_width(column: Cells) -> float:
    """To hold the wider formulas whole at the smallest size. A very wide one is going to break anyway."""
    widest = max((min(width(latex), 32) for latex in _formulas(column)), default=0)
    return max(widest * d.SMALLEST_TYPE + 2 * d.PADDING, _least_width(column))


def _least_width(column: Cells) -> float:
    """To hold what cannot be broken."""
    return max(map(_widest_piece, _formulas(column)), default=NARROWEST) * d.SMALLEST_TYPE + 2 * d.PADDING


@lru_cache(maxsize=1024)
def _widest_piece(latex: str) -> float:
    return max(NARROWEST, widest_piece(latex, NARROWEST))


def _height(rows: Sequence[Cells], widths: Sequence[float], size: float) -> float:
    def ems(block: d.Block, room: float) -> float:
        if isinstance(block, d.Formula):
            line = max([1.6, *(height for command, height in HEIGHTS.items() if command in block.latex)])
            return line * lines(block.latex, room / d.SMALLEST_TYPE)
        if isinstance(block, d.Paragraph) and block.tone != "strong":
            length = sum(0.45 * len(run) if isinstance(run, str) else width(run.latex) for run in block.text)
            return 0.3 + 1.3 * math.ceil(length * d.SMALLEST_TYPE / room)
        return block.height + 0.6 if isinstance(block, d.Blank) else 6.0 if isinstance(block, d.Graph) else 1.6

    heights = (
        max(sum(ems(block, room) for block in cell) for cell, room in zip(row, widths, strict=True)) for row in rows
    )
    return size * sum(max(height, 2.4) + 0.3 for height in heights)

"""Finding the header of a data file, and matching its columns to a model's variables."""

import csv
import os
import re
from array import array
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from symexp import limits
from symexp.errors import SymexpError, did_you_mean
from symexp.files import read_text
from symexp.tasks.fit.numerals import POINT, DecimalMark, decimal_mark

Subscripts = tuple[int, ...]


@dataclass(frozen=True)
class Table:
    columns: dict[str, dict[Subscripts, tuple[str, Any]]]  # For each name and entry: its heading, and its cells.
    place: Callable[[int], str]  # Where a row is, in words.
    mark: DecimalMark = POINT


def matched(headings: list[str], names: Collection[str]) -> dict[str, dict[Subscripts, int]]:
    """The position of each name, or of its entries: x1, x[1], x_1 or X 1. The exact letter case comes first."""
    found: dict[str, dict[Subscripts, int]] = {}
    tidy = ["_".join(heading.replace("\ufeff", "").strip(" '\"\xa0\t").split()) for heading in headings]
    for name in names:
        # R turns the spaces of a heading into dots, and a model's name may have either, or underscores.
        words = "[._]+".join(map(re.escape, re.split("[. _]+", name)))
        for flags in (0, re.IGNORECASE):
            pattern = re.compile(
                (words if flags or not name.isidentifier() else name)
                + r"(?:[\[(_.]*([0-9]{1,7}(?:[\]\[,_.]+[0-9]{1,7})*)[\])]?)?",
                flags,
            )
            hits = [
                (hit, place)
                for place, text in enumerate(tidy)
                if (hit := pattern.fullmatch(text)) and (text == name or text not in names)
            ]
            if flags and hits and name in found and (() in found[name] or len(hits) == len(found[name])):
                break
            entries = {tuple(map(int, re.findall("[0-9]+", hit[1] or ""))): place for hit, place in hits}
            if len(entries) < len(hits):
                raise SymexpError(
                    f"More than one column is named like {name}: {', '.join(headings[x] for _, x in hits[:6])}."
                )
            found |= {name: entries} if entries else {}
    return found


def _require(found: Mapping[str, Any], names: Collection[str], headings: list[str], source: str) -> None:
    if missing := [name for name in names if name not in found]:
        hint = did_you_mean(missing[0], headings) or f" It has: {', '.join(headings[:12])[:300] or 'nothing'}."
        raise SymexpError(f"{source} has no column for {' or '.join(missing)}.{hint}")


def read_table(data: Any, names: Collection[str]) -> Table:
    """From a path, a data frame or a mapping."""
    if isinstance(data, str | os.PathLike):
        try:
            return _from_file(data, names)
        except csv.Error as error:
            raise SymexpError(f"{data} cannot be read as CSV: {error}.") from None
    if hasattr(type(data), "collect"):  # A lazy frame.
        data = data.collect()
    if not (isinstance(data, Mapping) or hasattr(data, "columns")):
        raise SymexpError("The data must be a CSV path, a data frame, or {variable: array with one row a datum}.")
    keys = list(data if isinstance(data, Mapping) else data.columns)
    found = matched(headings := list(map(str, keys)), names)
    _require(found, names, headings, "The data")
    columns = {
        name: {entry: (headings[x], cells_of(data[keys[x]], name)) for entry, x in entries.items()}
        for name, entries in found.items()
    }
    return Table(columns, lambda row: f"Row {row + 1} of the data")


def cells_of(column: Any, name: str) -> Any:
    """An array with a datum in each row, where what is masked is NaN."""
    if np.ma.isMaskedArray(column):
        return np.where(np.ma.getmaskarray(column), np.nan, column.data.astype(object))
    try:
        cells = np.atleast_1d(np.asarray(column))
        if cells.dtype == object and cells.size and isinstance(cells.flat[0], list | tuple | np.ndarray):
            cells = np.array(column.to_list() if hasattr(column, "to_list") else cells.tolist())
    except ValueError:
        raise SymexpError(f"The rows of {name} have different lengths.") from None
    return cells.astype(str) if cells.dtype.kind in "mM" else cells  # A date is no number until it has a unit.


def _lines(text: str, separator: str) -> Any:
    lines = (line[0].rstrip() if separator == " " else line[0] for line in re.finditer(".*\n|.+", text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _from_file(path: Any, names: Collection[str]) -> Table:
    text = read_text(path, limits.DATA_BYTES)
    if "\0" in text[:1000] or text.startswith("PK\x03"):
        raise SymexpError(f"{path} is not a text file. In a spreadsheet, save it as CSV.")
    # The header is the line, and its separator is the one, that gives the most names and then the most columns.
    tries = [
        (sign, line, row) for sign in ";\t,| " for line, row in enumerate(islice(_lines(text[:2_000_000], sign), 60))
    ]

    def merit(attempt: tuple[str, int, list[str]]) -> tuple[int, bool, int]:
        with suppress(SymexpError):
            return len(matched(attempt[2], names)), attempt[0] != " ", sum(map(bool, attempt[2]))
        return len(names), attempt[0] != " ", 0

    separator, skip, headings = max(tries, key=merit, default=(",", 0, []))
    found = matched(headings, names)
    _require(found, names, headings, str(path))
    reader, numbers = _lines(text, separator), array("q")
    body = _rows(islice(reader, skip + 1, None), len(headings), lambda: f"{path}, line {reader.line_num}")
    rows = ((reader.line_num, row) for row in body)
    parts: dict[int, list[Any]] = {place: [] for entries in found.values() for place in entries.values()}
    while numbered := list(islice(rows, 2_000)):
        lines, chunk = zip(*numbered, strict=True)
        if not numbers:
            mark = decimal_mark(
                (row[place] for row in chunk[:200] for place in parts), separator if headings[1:] else ","
            )
        numbers.extend(lines)
        for place, cells in enumerate(zip(*chunk, strict=True)):
            if place in parts:
                parts[place].append(_compact(cells, mark))
    if not numbers:
        raise SymexpError(f"{path} has a header, but no rows of data.")
    columns = {
        name: {entry: (headings[x], np.concatenate(parts.pop(x))) for entry, x in entries.items()}
        for name, entries in found.items()
    }
    _refuse_gaps(path, numbers, headings)
    _refuse_row_numbers(path, columns, headings)
    return Table(columns, lambda row: f"{path}, line {numbers[row]} (row {row + 1})", mark)


def _refuse_gaps(path: Any, lines: Any, headings: list[str]) -> None:
    """With one column, an empty line among the data is how a missing value looks, unless all are spaced alike."""
    steps = np.diff(lines)
    if len(headings) == 1 and (steps > 1).any() and (len(steps) < 3 or np.ptp(steps)):
        row = int(np.argmax(steps == steps.max()))
        raise SymexpError(
            f"{path}, line {lines[row] + 1} (row {row + 2}), column {headings[0]}: the value is missing. "
            "If the line is only a gap, remove it."
        )


def _refuse_row_numbers(path: Any, columns: Mapping[str, Mapping[Subscripts, Any]], headings: list[str]) -> None:
    """R calls its column of row names X, which must not pass for the variable x."""
    for name, entries in columns.items():
        heading, cells = entries.get((), ("", ()))
        if heading == headings[0] == "X" != name and len(headings) > len(columns) and len(cells) > 1:
            with suppress(ValueError):
                if np.all(np.diff(cells.astype(float)) > 0) and not np.any(cells.astype(float) % 1):
                    raise SymexpError(f"{path}: the column X looks like row numbers. Name the column of data {name}.")


def _rows(reader: Iterator[list[str]], width: int, place: Callable[[], str]) -> Iterator[list[str]]:
    unnamed = None  # R leaves the column of row names out of the header.
    for row in reader:
        if not "".join(row).strip() and (row != [""] or width > 1):
            continue
        if unnamed is None:
            unnamed = int(len(row) == width + 1 and row[0] == "1" and bool(row[-1]))
        if len(row) != width + unnamed and (len(row) < width + unnamed or any(row[width + unnamed :])):
            raise SymexpError(f"{place()}: the row has {len(row)} cell(s), and the header has {width}.")
        if row[0][:5].lower() == "total":
            raise SymexpError(f"{place()}: this looks like a row of totals, which is no datum. Remove or rename it.")
        yield row[unnamed : width + unnamed]


def _compact(cells: tuple[str, ...], mark: DecimalMark) -> Any:
    """Plain numbers take a tenth of the memory of text. Beside decimal commas, a point may group thousands."""
    with suppress(ValueError):
        if mark.sign == ".":
            return np.array(cells, dtype=float)
    return np.array(cells, dtype=object)

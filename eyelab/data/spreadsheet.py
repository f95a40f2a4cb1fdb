"""Reading tables as spreadsheets save them, and writing CSV that they open unchanged."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

from eyelab.data.labels.annotations import LabelError, read_label_file

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # rows
ENCODINGS = ["utf-8", "cp1252"]  # tried in this order, unless a byte-order mark names another

Row = tuple[int, list[str]]  # its number as a spreadsheet shows it, and its cells

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}+"
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NEEDS_ESCAPING = re.compile(
    rf"[=+\-@#'\s].*|true|false|(?=.*\d)(?:[\d\W]|[et]|[ap]m|{_MONTH})++", re.IGNORECASE | re.DOTALL
)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
_PLAIN = re.compile(r"-?\d+(?:\.(?!\d{3}$)\d+)?")  # as nearly every number is written
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d?[.,]\d{3}")  # 1,234 or 1.234
# Certainly thousands: 1 234, 1'234.5, 1,234.5 or 1.234,5
_GROUPED = re.compile(r"[1-9]\d?(?:[ '’]\d{3}(?:[.,]\d+)?|,\d{3}\.\d+|\.\d{3},\d+)")


class Sheet(NamedTuple):
    above: list[Row]  # the rows before the header, such as a title
    header: list[str]
    rows: list[Row]  # without the empty ones


def text_to_cell(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would take it for anything else."""
    return f"'{text}" if _NEEDS_ESCAPING.fullmatch(text) else text


def cell_to_text(cell: str) -> str:
    """The reverse of `text_to_cell`."""
    return cell[1:] if cell.startswith("'") and _NEEDS_ESCAPING.fullmatch(cell[1:]) else cell


def csv_lines(
    rows: Iterable[Iterable[Any]],
    separator: str = ",",
    line_end: str = "\r\n",
    quoting: Any = csv.QUOTE_MINIMAL,
) -> Iterator[str]:
    """Each row as a line of CSV, with its cells as they are. `quoting` is a constant of `csv`."""
    # `writerow` returns what `write` returns: here, the line. With its default line end, it
    # quotes a cell that holds either of the two characters.
    writer = csv.writer(SimpleNamespace(write=str), delimiter=separator, quoting=quoting)
    for row in rows:
        yield writer.writerow(row).removesuffix("\r\n") + line_end


def write_rows(stream: IO[str], rows: Iterable[Iterable[Any]], line_end: str = "\n") -> None:
    """Write CSV in which text stays text, whichever spreadsheet opens it."""
    cells = ([text_to_cell(c) if isinstance(c, str) else c for c in row] for row in rows)
    # In quotes, a name is not split by a spreadsheet that expects another separator.
    for line in csv_lines(cells, line_end=line_end, quoting=csv.QUOTE_NONNUMERIC):
        stream.write(line)


def mark_for_excel(content: Iterable[bytes]) -> bytes:
    """What goes before a UTF-8 table: a byte-order mark, or nothing if its `content` is ASCII.

    Without the mark Excel garbles other letters. With it, `csv.DictReader` garbles the first key.
    """
    return b"" if all(map(bytes.isascii, content)) else codecs.BOM_UTF8


def read_text(path: Path) -> str:
    """The text of a file that Excel saved as "CSV UTF-8", "Unicode Text" or "CSV"."""
    from bs4 import UnicodeDammit  # slow to import

    text = UnicodeDammit(read_label_file(path), user_encodings=ENCODINGS).unicode_markup
    if text is None or "\0" in text:  # such as a workbook
        raise LabelError(f'{path} is not a text file that can be read: save it as "CSV UTF-8"')
    return text


def read_sheet(path: Path, is_header: Callable[[list[str]], bool]) -> Sheet | None:
    """The table at `path`, or None if no row `is_header`, whichever separator is tried."""
    text = read_text(path)
    for separator in SEPARATORS:
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = ((n, [cell.strip() for cell in cells]) for n, cells in enumerate(reader, 1))
        above: list[Row] = []
        try:
            for number, header in islice(rows, HEADER_WITHIN):
                if is_header(header):
                    below = [(n, cells) for n, cells in rows if any(cells) and cells != header]
                    return Sheet(above, header, below)
                above.append((number, header))
        except csv.Error as error:
            raise LabelError(f"{path}, line {reader.line_num}: {error}") from error
    return None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Which of "." and "," the numbers among `cells` certainly use as a decimal mark."""
    certain = [c for c in set(cells) if _NUMBER.fullmatch(c) and not _MAYBE_THOUSANDS.fullmatch(c)]
    if not certain:  # such as 26.431 throughout; among whole numbers it might be thousands
        return {"."}
    return {mark for cell in certain for mark in ".," if mark in cell}


def to_number(cell: str, marks: Collection[str] = ".") -> float:
    """The number in `cell`, from a table whose other numbers have the decimal `marks`."""
    if _PLAIN.fullmatch(cell):
        return float(cell)
    text = re.sub(r"\s", " ", cell.removeprefix("'")).replace("−", "-")
    if _GROUPED.fullmatch(text):
        text = re.sub(r"\D", "", text, count=1)
    elif _MAYBE_THOUSANDS.fullmatch(text) and text[-4] not in marks:
        plain = text[:-4] + text[-3:]
        raise ValueError(f"{cell!r} is ambiguous: write {plain}, or {text}0 for the fraction")
    if not _NUMBER.fullmatch(text):
        raise ValueError(f"{cell!r} is not a number")
    return float(text.replace(",", "."))

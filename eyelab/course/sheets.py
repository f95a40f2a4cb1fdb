"""The sheets of marks that Canvas, Moodle, Blackboard and Brightspace give out and take back."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from eyelab.course import CourseError
from eyelab.data.spreadsheet import HEADER_WITHIN, SEPARATORS, csv_lines, read_text, to_number

Row = list[str]

# The heading of a column that takes marks. Moodle's says nothing: see `_columns`.
HEADINGS = {
    # Homework 1 [Total Pts: 30 Score] |4242. A column that is added up has "up to" its points.
    "Blackboard": r"(?P<title>.*) \[(?!.*up to)\D*(?P<out_of>[\d.,]+).*\] ?\|\d+",
    # Homework 1 Points Grade <Numeric MaxPoints:30 Weight:5>
    "Brightspace": r"(?P<title>.*) Points Grade(?: <Numeric MaxPoints:(?P<out_of>[\d.,]+).*>)?",
    "Canvas": r"(?P<title>.*) \(\d+\)",  # Homework 1 (4242), with its points below
}
PARTICIPANT = re.compile(r"(\D+?)(\d+)")  # "Participant 1815", in any language
# Headings, without their spaces, of the ids that are known outside one system.
PUBLIC_IDS = {"username", "sisuserid", "sisloginid", "integrationid", "orgdefinedid", "studentid"}
PUBLIC_IDS |= {"idnumber", "email", "emailaddress"}


class Column(NamedTuple):
    """A column of the sheet that takes marks."""

    position: int
    heading: str
    title: str
    out_of: str  # as the sheet writes it; "" if it does not say

    @property
    def points(self) -> float | None:
        return as_number(self.out_of)


@dataclass(frozen=True, eq=False)
class Student:
    """A row of the sheet. Changing its `cells` changes the sheet."""

    cells: Row
    name: str
    own_id: str  # the number that only this system knows them by
    public_ids: list[str]

    @property
    def who(self) -> str:
        return self.name or " ".join(self.public_ids[:1]) or self.own_id


@dataclass(frozen=True)
class Sheet:
    """A sheet as it was downloaded, with what it takes to write it in the same way."""

    system: str
    students: list[Student]
    columns: list[Column]
    rows: list[Row]  # all of them
    separator: str
    text: str
    content: bytes

    @property
    def decimal_mark(self) -> str:
        """Moodle reads a number as the instructor's language writes it, which the sheet shows."""
        return "," if any(re.search(r",\d\d?$", c.out_of) for c in self.columns) else "."

    def to_bytes(self) -> bytes:
        """The sheet with its original separator, quoting, line ends and encoding."""
        line_end = re.search(r"\r\n|\r|\n|$", self.text)[0] or "\r\n"  # type: ignore[index]
        # Blackboard quotes every cell, and the others those that need it.
        is_quoted = self.text.startswith(self.separator.join(f'"{cell}"' for cell in self.rows[0]))
        quoting = csv.QUOTE_ALL if is_quoted else csv.QUOTE_MINIMAL
        text = "".join(csv_lines(self.rows, self.separator, line_end, quoting))
        for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
            if self.content.startswith("\ufeff".encode(encoding)):
                return f"\ufeff{text}".encode(encoding)
        return text.encode("utf-8" if self.text.encode() == self.content else "cp1252")


def read_sheet(path: Path) -> Sheet:
    """The sheet at `path`, whichever of the four systems it is from."""
    text = read_text(path)
    for separator in SEPARATORS:
        try:
            rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
        except csv.Error as error:
            raise CourseError(f"{path} is not a readable sheet: {error}") from error
        for number, header in enumerate(rows[:HEADER_WITHIN]):
            below = [row for row in rows[number + 1 :] if "".join(row).strip() and row != header]
            keys = [re.sub(r"[\W_]", "", heading.lower()) for heading in header]
            if system := _system(keys, header, below):
                students, columns = _students(system, keys, below), _columns(system, header, below)
                return Sheet(system, students, columns, rows, separator, text, path.read_bytes())
    raise CourseError(
        f"{path} is not a sheet that takes marks. Download Canvas's gradebook export, Moodle's "
        "grading worksheet for this assignment, Blackboard's Grade Center or Brightspace's grades "
        "(as points), and give that file as it is"
    )


def cell_at(row: Row, index: int) -> str:
    """The text of a cell, or "" if the row is too short to have it."""
    return row[index].strip() if index < len(row) else ""


def as_number(cell: str) -> float | None:
    """The number that `cell` surely holds, or None."""
    try:
        return to_number(cell, marks="")
    except ValueError:
        return None


def _system(keys: list[str], header: Row, rows: list[Row]) -> str:
    """The system whose sheet has this `header` above these `rows`, or ""."""
    if keys[:2] == ["student", "id"] or keys[:3] == ["lastname", "firstname", "id"]:
        return "Canvas"
    if len(header) > 1 and _columns("Blackboard", header, rows):
        return "Blackboard"
    if {"username", "orgdefinedid"} & set(keys) and _columns("Brightspace", header, rows):
        return "Brightspace"
    # Moodle's headings are translated. Its first column is one word, and each student's number.
    words = {(match := PARTICIPANT.fullmatch(cell_at(row, 0))) and match[1] for row in rows}
    is_numbered = len(words) == 1 and all(words) and not PARTICIPANT.fullmatch(cell_at(header, 0))
    return "Moodle" if is_numbered and _columns("Moodle", header, rows) else ""


def _columns(system: str, header: Row, rows: list[Row]) -> list[Column]:
    """The columns that take marks."""
    possible = next((row for row in rows if "points possible" in row[0].lower()), [])
    columns = []
    for index, heading in enumerate(map(str.strip, header)):
        if system == "Moodle":  # the grade stands before its maximum, which is the same for all
            out_of, *others = {cell_at(row, index + 1) for row in rows}
            if index > 1 and heading and not others and as_number(out_of):
                columns.append(Column(index, heading, heading, out_of))
        elif match := re.fullmatch(HEADINGS[system], heading, re.DOTALL | re.IGNORECASE):
            out_of = match.groupdict().get("out_of") or cell_at(possible, index)
            # Blackboard's columns of text are out of 0.
            if "read only" not in out_of.lower() and (system, out_of) != ("Blackboard", "0"):
                columns.append(Column(index, heading, match["title"], out_of))
    return columns


def _students(system: str, keys: list[str], rows: list[Row]) -> list[Student]:
    """The rows that are students'. `keys` are the headings, in lower case and without spaces."""
    if system == "Moodle":
        keys = ["participant", "student", *keys[2:]]
    elif system == "Blackboard" and "username" not in keys:  # they are translated
        keys = ["lastname", "firstname", "username", "studentid"]
    students = []
    for row in rows:
        said = dict(zip(keys, map(str.strip, row), strict=False))
        name = " ".join(said[key] for key in ("student", "firstname", "lastname") if said.get(key))
        own_id = re.sub(r"\D", "", row[0]) if system == "Moodle" else said.get("id", "")
        # Brightspace puts # before an id. An email address is known by itself, under any heading.
        ids = [said[key].lstrip("#") for key in said if key in PUBLIC_IDS]
        ids += [cell.strip() for cell in row if re.fullmatch(r"\s*\S+@\S+\s*", cell)]
        if system != "Canvas" or own_id.isdigit():
            students.append(Student(row, name, own_id, list(filter(None, ids))))
    return students

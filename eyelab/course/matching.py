"""Finding each submission's row in a sheet of marks. A row that is in doubt gets no mark."""

import re
import unicodedata
from collections import Counter
from functools import cache
from typing import NamedTuple

from eyelab.course.receipts import Receipt
from eyelab.course.sheets import Sheet, Student


class Match(NamedTuple):
    """The rows of a sheet that one submission belongs to."""

    rows: list[Student]  # several for a group's work, and none if there is no sure match
    remark: str = ""  # why there is none; or how it was found, if not by an id


def match_rows(receipts: list[Receipt], sheet: Sheet) -> dict[str, Match]:
    """The match for each of the students in `receipts`."""
    matches = {receipt.student: _find(receipt, sheet) for receipt in receipts}
    claims = Counter(row for match in matches.values() for row in match.rows)
    for student, match in matches.items():
        if shared := [row for row in match.rows if claims[row] > 1]:
            matches[student] = Match([], f"another submission fits the row of {shared[0].who} too")
    return matches


def _find(receipt: Receipt, sheet: Sheet) -> Match:
    """Match `receipt` by id if possible, and otherwise by name."""
    numbered = [row for row in sheet.students if row.own_id == receipt.student]
    if receipt.system == sheet.system == "Moodle":
        return _in_moodle(receipt, numbered, sheet)
    if receipt.system == sheet.system == "Canvas":
        if receipt.student.startswith("anon_"):
            return Match([], "it is anonymous, and Canvas imports no marks until they are posted")
        return _single(numbered, "its id")
    *usernames, name = receipt.name.split(" - ")  # some sites put a username before the name
    # A system's own number means nothing in another's sheet, where it may be a classmate's.
    is_numbered = receipt.system in ("Canvas", "Moodle", "Brightspace")
    ids = set(map(_fold, usernames if is_numbered else [receipt.email, receipt.student]))
    rows = [row for row in sheet.students if ids.intersection(map(_fold, row.public_ids))]
    rows += [row for row in numbered if receipt.system == "folders" and row not in rows]
    if rows or not _words(name):
        return _single(rows, "its id")
    if not any(row.name for row in sheet.students):
        return Match([], "the sheet has no names: download it with first and last names")
    rows = [row for row in sheet.students if _words(row.name) == _words(name)]
    if len(rows) != 1:
        return _single(rows, "its id or its name")
    known_as = [*rows[0].public_ids, rows[0].own_id][0]
    return Match(rows, f"matched by name to {rows[0].name} ({known_as})")


def _in_moodle(receipt: Receipt, numbered: list[Student], sheet: Sheet) -> Match:
    """Match by participant number and name, since a group's number may equal someone's."""
    for row in numbered:
        # In blind marking both say "Participant", and the sheet has no names.
        names = _words(row.name), _words(row.cells[0]) - {row.own_id}
        if any(name and name <= _words(receipt.name) for name in names):
            return Match([row])
    members = [
        row for row in sheet.students if plain_name(receipt.name) in map(plain_name, row.cells[2:])
    ]
    if members and plain_name(receipt.name):
        return Match(members, f"a group: {', '.join(row.name for row in members)}")
    return Match([], "no row has both its participant number and its name, or its group")


def _single(rows: list[Student], what: str) -> Match:
    if len(rows) == 1:
        return Match(rows)
    return Match([], f"{what} fits {len(rows)} rows" if rows else f"no row has {what}")


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


@cache
def plain_name(name: str) -> str:
    """`name` without the punctuation and the spaces that systems drop from a file's name."""
    return re.sub(r"[\W_]", "", _fold(name))


@cache
def _words(name: str) -> frozenset[str]:
    """A name's words, which are the same for "Byron, Ada" and "Ada Byron", "O'Neil" and "ONeil"."""
    return frozenset(filter(None, map(plain_name, re.split(r"[\s,_]+", name))))

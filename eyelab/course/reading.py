"""Reading a student's notebook, and taking nothing from it but text and pictures."""

import base64
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

MAX_BYTES, MAX_CELLS = 50_000_000, 1000
MAX_DESCRIPTION = 5000  # characters
PNG = b"\x89PNG\r\n\x1a\n"


class Unreadable(ValueError):
    """The file is not a notebook. The message completes "the file ..."."""


class Figure(NamedTuple):
    """A picture that was drawn in a cell, or pasted into it."""

    png: str  # in base 64
    description: str  # as eyelab's figures give it; "" for any other picture


@dataclass(frozen=True)
class Cell:
    """All that is taken from a cell of a student's."""

    name: str  # nbgrader's id for it, or else Jupyter's
    is_code: bool
    source: str
    figures: list[Figure]
    passed: bool = False  # its saved output has a check's tick


def read_cells(path: Path) -> list[Cell]:
    """The cells of the notebook in `path`, whatever the file is called."""
    if path.stat().st_size > MAX_BYTES:
        raise Unreadable(f"is larger than {MAX_BYTES // 10**6} MB")
    content = path.read_bytes()
    for start, kind in ((b"PK", "a zip archive"), (b"%PDF", "a PDF"), (b"<", "a web page")):
        if content.lstrip().startswith(start):
            raise Unreadable(f"is {kind}, not a notebook")
    if not content.strip():
        raise Unreadable("is empty")
    try:
        listed = json.loads(content)["cells"]
        cells = [_cell(fields) for fields in listed[: MAX_CELLS + 1]]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise Unreadable("is corrupt, or not a notebook") from error
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"has more than {MAX_CELLS} cells")
    return cells


def _cell(fields: dict[str, Any]) -> Cell:
    """Take the name, the source and the pictures from one cell's JSON."""
    name = fields.get("metadata", {}).get("nbgrader", {}).get("grade_id") or fields.get("id")
    outputs = fields.get("outputs", [])
    shown = [output.get("data", {}) for output in outputs]
    shown += (fields.get("attachments") or {}).values()
    source, figures = _text(fields["source"]), list(filter(None, map(figure_in, shown)))
    passed = any("✓" in "".join(output.get("text", "")) for output in outputs)
    return Cell(str(name), fields["cell_type"] == "code", source, figures, passed)


def figure_in(data: dict[str, Any]) -> Figure | None:
    """The PNG in an output's `data`, encoded anew so that it is safe in a page; or None."""
    try:
        content = base64.b64decode("".join(data["image/png"]))
        text = _text(data.get("text/plain", ""))[:MAX_DESCRIPTION]
    except (ValueError, TypeError, KeyError):
        return None
    if not content.startswith(PNG):
        return None
    return Figure(base64.b64encode(content).decode(), text if text.startswith("Figure: ") else "")


def _text(lines: Iterable[str]) -> str:
    # JSON can hold half of a character, which no file could be written with.
    return "".join(lines).encode("utf-8", "replace").decode().replace("\r\n", "\n")


def words(text: str) -> tuple[str, ...]:
    """`text` for comparing, whatever its spacing."""
    return tuple(text.split())

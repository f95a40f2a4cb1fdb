"""What is known of a collected submission, besides its content."""

import json
from dataclasses import asdict, dataclass, field
from enum import IntEnum

from eyelab.course.folder import Course, write_file

RECEIPT = "receipt.json"  # beside each collected notebook


class Worth(IntEnum):
    """How usable a file is. However new, a file never replaces one that is worth more."""

    UNREADABLE, FOREIGN, BLANK, BEGUN = -2, -1, 0, 1


@dataclass
class Receipt:
    """Who handed in a notebook, through which system and when."""

    student: str
    name: str
    file: str
    system: str = "folders"
    email: str = ""
    late: bool = False
    upload: int = 0  # the system's time or number for the hand-in; 0 if it gives none
    modified: float = 0  # the file's own time, which copying can change
    worth: int = Worth.BEGUN
    notes: list[str] = field(default_factory=list)
    # Another of the student's files may be the one that they meant. These say how it differs.
    rivals: list[str] = field(default_factory=list)  # the digests of such files
    doubts: dict[str, str] = field(default_factory=dict)  # an answer's cell, and the other file

    @property
    def who(self) -> str:
        return self.student if self.name in ("", self.student) else f"{self.name} ({self.student})"


def read_receipt(course: Course, assignment: str, student: str) -> Receipt:
    """The receipt beside a collected notebook, or a plain one if there is none."""
    notebook = course.notebook("submitted", assignment, student)
    path = notebook.with_name(RECEIPT)
    if not path.exists():  # the notebook was put there by hand, or by nbgrader's exchange
        return Receipt(student, "", notebook.name)
    fields = json.loads(path.read_bytes())
    if "system" not in fields:  # format version 1 knew these two systems, and did not name them
        moodle = f"_{student}_assignsubmission_" in fields["file"]
        fields["system"] = "Canvas" if fields["upload"] else "Moodle" if moodle else "folders"
    fields.pop("superseded", None)  # format version 2 listed what is in earlier/
    return Receipt(**fields | {"student": student})


def write_receipt(course: Course, assignment: str, receipt: Receipt) -> None:
    """Save `receipt` beside the student's collected notebook."""
    path = course.notebook("submitted", assignment, receipt.student).with_name(RECEIPT)
    write_file(path, json.dumps(asdict(receipt)))

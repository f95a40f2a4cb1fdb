"""A course's folder, in nbgrader's layout."""

import codecs
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from nbgrader.api import Gradebook
from sqlalchemy import URL
from sqlalchemy.exc import DatabaseError

from eyelab.course import CourseError
from eyelab.storage import create

COURSE_ID = "eyelab"
STEPS = ("source", "editions", "release", "submitted", "autograded", "feedback")  # a folder each
SETTINGS = "eyelab.course.formgrader"
CALL_SETTINGS = f"""from pathlib import Path

from {SETTINGS} import configure

configure(get_config(), Path(__file__).resolve().parent)  # noqa: F821
"""


@dataclass(frozen=True)
class Course:
    """The paths in the course folder `root`, and its gradebook."""

    root: Path

    @property
    def bundle(self) -> Path:
        return self.root / "students.zip"

    @property
    def database(self) -> URL:
        return URL.create("sqlite", database=str(self.root.resolve() / "gradebook.db"))

    @contextmanager
    def gradebook(self) -> Iterator[Gradebook]:
        try:
            with Gradebook(self.database, COURSE_ID) as gradebook:
                yield gradebook
        except DatabaseError as error:  # it is locked, read-only or damaged
            raise CourseError(f"cannot use {self.database.database}: {error.orig}") from error

    def notebook(self, step: str, assignment: str, student: str = "") -> Path:
        """Where an assignment is in "source" or "release", or a student's in a later step."""
        return self.root / step / student / assignment / f"{assignment}.ipynb"

    def edition(self, assignment: str, number: int) -> Path:
        return self.root / "editions" / assignment / f"{number}.ipynb"

    def editions(self, assignment: str) -> list[Path]:
        """The sources of all the copies that were released, oldest first."""
        paths = self.edition(assignment, 1).parent.glob("*.ipynb")
        return sorted((p for p in paths if p.stem.isdecimal()), key=lambda path: int(path.stem))

    def feedback(self, assignment: str, student: str) -> Path:
        return self.notebook("feedback", assignment, student).with_suffix(".html")

    def marks(self, assignment: str) -> Path:
        return self.root / "marks" / f"{assignment}.csv"

    def assignments(self) -> list[str]:
        folders = (self.root / "source").glob("*")
        return sorted(each.name for each in folders if self.notebook("source", each.name).exists())

    def students(self, assignment: str = "*") -> list[str]:
        """Those who have handed in `assignment`, or by default anything."""
        paths = self.root.glob(f"submitted/*/{assignment}/{assignment}.ipynb")
        return sorted({path.parents[1].name for path in paths})

    def find_assignment(self, name: str) -> str:
        """The assignment that `name` is, or begins: "a1" for "a1_label_maps"."""
        if not (self.root / "gradebook.db").is_file():
            raise CourseError(
                f"{self.root} is not a course. Name first the folder that `eyelab course init` "
                "made, then the assignment, then the submissions"
            )
        known = self.assignments()
        matches = [each for each in known if f"{each}_".startswith(f"{name.lower()}_")]
        if len(matches) != 1:
            raise CourseError(f"there is no assignment {name!r}: choose from {', '.join(known)}")
        return matches[0]

    def write_config(self) -> None:
        """Make nbgrader_config.py begin with our settings, and keep the instructor's."""
        path = self.root / "nbgrader_config.py"
        theirs = path.read_bytes() if path.exists() else b""
        if SETTINGS.encode() not in theirs:
            write_file(path, CALL_SETTINGS.encode() + b"\n" + theirs.removeprefix(codecs.BOM_UTF8))


def write_file(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, making its folders if need be. Text is written as UTF-8."""
    write_files({path: content.encode("utf-8", "replace") if isinstance(content, str) else content})


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Replace the files in turn, but only once all have been written under temporary names."""
    with ExitStack() as stack:
        for path in reversed(list(contents)):
            try:
                stack.enter_context(create(path)).write(contents[path])
            except OSError as error:
                raise OSError(f"cannot write {path}: {error.strerror or error}") from error

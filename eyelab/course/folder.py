"""A course's folder, in nbgrader's layout, and how a new one is made."""

import os
import secrets
import shutil
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nbgrader.api import Gradebook
from sqlalchemy import URL

from eyelab.course import CourseError
from eyelab.course.notebooks import (
    STUB,
    release_notebook,
    source_notebook,
    write_notebook,
    write_text,
)
from eyelab.course.sources import read_assignments

COURSE_ID = "eyelab"
BUNDLE, SEED_FILE = "students.zip", "secret_seed.txt"
# Listed one by one, so that nothing else that lies in the clone can reach the students.
BUNDLED = (
    *("LICENSE", "Makefile", "README.md", "constraints.txt", "environment.yml", "pyproject.toml"),
    "eyelab/**/*",
    *(f"docs/**/*.{kind}" for kind in ("md", "png")),
    "data_scripts/*.py",
    "notebooks/[0-9][0-9]_*.ipynb",
    "notebooks/assignments/project_briefs.ipynb",
    "notebooks/assignments/worked_project.ipynb",
)
CONFIG = f'''from pathlib import Path

c = get_config()  # noqa: F821
c.CourseDirectory.root = str(Path(__file__).resolve().parent)
c.CourseDirectory.course_id = "{COURSE_ID}"
c.ClearSolutions.code_stub = {{"python": "{STUB}"}}
c.ClearMarkScheme.enforce_metadata = False
# Without the first three, nbgrader's own feedback pages would show the hidden tests and answers.
c.GenerateFeedback.preprocessors = [
    "nbgrader.preprocessors.ClearHiddenTests",
    "nbgrader.preprocessors.ClearOutput",
    "nbgrader.preprocessors.ClearMarkScheme",
    "nbgrader.preprocessors.GetGrades",
    "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
]
'''


@dataclass(frozen=True)
class Course:
    root: Path

    @property
    def database(self) -> URL:
        return URL.create("sqlite", database=str(self.root.resolve() / "gradebook.db"))

    def gradebook(self) -> Gradebook:
        return Gradebook(self.database, COURSE_ID)

    def notebook(self, step: str, assignment: str, student: str = "") -> Path:
        """Where an assignment is in "source" or "release", or a student's in a later step."""
        return self.root / step / student / assignment / f"{assignment}.ipynb"

    def marks(self, assignment: str) -> Path:
        return self.root / "marks" / f"{assignment}.csv"

    def students(self, step: str, assignment: str) -> list[str]:
        paths = (self.root / step).glob(f"*/{assignment}/{assignment}.ipynb")
        return sorted(path.parents[1].name for path in paths)

    def find_assignment(self, name: str) -> str:
        """The assignment that `name` is, or begins: "a1" for "a1_label_maps"."""
        if not (self.root / "gradebook.db").is_file():
            raise CourseError(f"{self.root} is not a course: make one with `eyelab course init`")
        known = sorted(path.parent.name for path in self.root.glob("source/*/*.ipynb"))
        matches = [each for each in known if f"{each}_".startswith(f"{name.lower()}_")]
        if len(matches) != 1:
            raise CourseError(f"the assignments are {', '.join(known)}; not {name!r}")
        return matches[0]


def create_course(folder: Path, clone: Path, secret: str | None = None) -> Course:
    """A course in `folder`, which must be new or empty. Without a `secret`, one is drawn."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CourseError(f"{folder} is in use, and may hold marks: name a new or empty folder")
    secret = (secret or "").strip() or secrets.token_hex(16)
    # Built elsewhere, so that a failure leaves no half of a course.
    with tempfile.TemporaryDirectory() as scratch:
        _build(Course(Path(scratch)), clone, secret)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path in list(Path(scratch).iterdir()):
            shutil.move(path, folder / path.name)
    for name, mode in (("source", 0o700), ("gradebook.db", 0o600), (SEED_FILE, 0o600)):
        (folder / name).chmod(mode)
    return Course(folder)


def _build(course: Course, clone: Path, secret: str) -> None:
    # nbgrader runs `alembic` by name to make a gradebook, and our environment may not be active.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    write_text(course.root / SEED_FILE, f"{secret}\n")
    write_text(course.root / "nbgrader_config.py", CONFIG)
    write_text(course.root / ".gitignore", "# Solutions and students' marks.\n*\n")
    with zipfile.ZipFile(course.root / BUNDLE, "w", zipfile.ZIP_DEFLATED) as bundle:
        for path in _bundled_files(clone):
            bundle.write(path, Path("eyelab-course") / path.relative_to(clone))
        for assignment in read_assignments(clone, secret):
            name, source = assignment.name, source_notebook(assignment)
            with course.gradebook() as gradebook:
                gradebook.add_assignment(name)
            record = {"assignment": name, "notebook": name, "db_url": course.database}
            write_notebook(course.notebook("source", name), source)
            release = course.notebook("release", name)
            write_notebook(release, release_notebook(source, record))
            bundle.write(release, f"eyelab-course/notebooks/assignments/{release.name}")


def _bundled_files(clone: Path) -> Iterator[Path]:
    for pattern in BUNDLED:
        for path in sorted(clone.glob(pattern)):
            parts = path.relative_to(clone).parts
            if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
                yield path

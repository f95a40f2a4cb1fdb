"""Making a new course: the sources, the students' copies, the gradebook and the bundle."""

import os
import secrets
import shutil
import sysconfig
import tempfile
from pathlib import Path

from eyelab.course import CourseError
from eyelab.course.bundle import write_bundle
from eyelab.course.folder import Course, write_file
from eyelab.course.notebooks import release_notebook, source_notebook, write_notebook
from eyelab.course.sources import read_assignments

SEED_FILE = "secret_seed.txt"


def create_course(folder: Path, clone: Path, secret: str | None = None) -> Course:
    """A course in `folder`, which must be new or empty. Without a `secret`, one is drawn."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CourseError(f"{folder} is in use, and may hold marks: name a new or empty folder")
    secret = (secret or "").strip() or secrets.token_hex(16)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Built elsewhere, so that a failure leaves no half of a course. Windows may then hold the
    # gradebook open, and that error must not hide the first.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        _build(Course(Path(scratch)), clone, secret)
        for path in list(Path(scratch).iterdir()):
            shutil.move(path, folder / path.name)
    for path in (folder / name for name in ("source", "editions", "gradebook.db", SEED_FILE)):
        path.chmod(0o700 if path.is_dir() else 0o600)
    return Course(folder)


def _build(course: Course, clone: Path, secret: str) -> None:
    """Write all the files of a new course."""
    # nbgrader runs `alembic` by name to make a gradebook, and our environment may not be active.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    write_file(course.root / SEED_FILE, f"{secret}\n")
    course.write_config()
    write_file(course.root / ".gitignore", "# Solutions and students' marks.\n*\n")
    for assignment in read_assignments(clone, secret):
        name, source = assignment.name, source_notebook(assignment)
        with course.gradebook() as gradebook:
            gradebook.add_assignment(name)
        record = {"assignment": name, "notebook": name, "db_url": course.database}
        write_notebook(course.notebook("source", name), source)
        write_notebook(course.edition(name, 1), source)
        write_notebook(course.notebook("release", name), release_notebook(source, record))
    releases = [course.notebook("release", name) for name in course.assignments()]
    write_bundle(course.bundle, clone, releases)

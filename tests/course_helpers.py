"""Students' notebooks, for the tests of `eyelab course`."""

import base64
import csv
import io
import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import PIL.Image
import pytest
from nbformat import v4
from submissions import filled_in

from eyelab.cli import main
from eyelab.course.folder import Course
from eyelab.course.sources import read_assignments

CLONE = Path(__file__).parents[1]
SECRET = "a secret for the tests"
ASSIGNMENTS = read_assignments(CLONE, SECRET)
A1 = ASSIGNMENTS[0]
LINK = re.compile(r"""(?:\]\(|(?:href|src)=")(?!\w+:)([^)#"]+)""")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")


def cell(notebook, name):
    (found,) = (each for each in notebook.cells if each.get("id", "").endswith(f"-{name}"))
    return found


def solved(assignment=A1, **answers):
    """A student's notebook, saved with a figure and with a written answer of their own."""
    notebook, file = filled_in(assignment, **answers), io.BytesIO()
    PIL.Image.new("L", (2, 2)).save(file, "png")
    figure = {"image/png": base64.b64encode(file.getvalue()).decode()}
    cell(notebook, "figures").outputs = [v4.new_output("display_data", figure)]
    cell(notebook, "written").source = "My own words."
    return notebook


def with_body(name, body):
    return solved(**{name: A1.questions[name].variant(body)})


def eyelab_course(*words):
    return main(["course", *map(str, words)])


def rows(course):
    with course.marks(A1.name).open(encoding="utf-8-sig", newline="") as file:
        return {row["student_id"]: row for row in csv.DictReader(file)}


def prose_of(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".md":
        return text
    cells = json.loads(text)["cells"]
    return "\n".join("".join(each["source"]) for each in cells if each["cell_type"] == "markdown")


def dead_links(folder):
    """The relative links of the pages and notebooks in `folder` that lead to no file."""
    pages = [*folder.rglob("*.md"), *folder.rglob("*.ipynb")]
    links = [(page, target) for page in pages for target in LINK.findall(prose_of(page))]
    assert len(links) > 10, "the search finds links"
    return [(page.name, target) for page, target in links if not (page.parent / target).exists()]


def zipped(files):
    """An archive of `files`, as bytes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return file.getvalue()


def give(course, student, marks, comments=None):
    """Mark by hand, as the formgrader does. A mark of None is its Resolve button."""
    with course.gradebook() as gradebook:
        for name, mark in marks.items():
            grade = gradebook.find_grade(f"a1-{name}", A1.name, A1.name, student)
            grade.manual_score, grade.needs_manual_grade = mark, False
        for name, text in (comments or {}).items():
            gradebook.find_comment(f"a1-{name}", A1.name, A1.name, student).manual_comment = text
        gradebook.db.commit()


def automatic_marks(course, student, assignment=A1):
    with course.gradebook() as gradebook:
        notebook = gradebook.find_submission_notebook(assignment.name, assignment.name, student)
        marks = {entry.name.split("-")[1]: entry.score for entry in notebook.grades}
    return {name: mark for name, mark in marks.items() if name not in ("figures", "written")}


def feedback(course, student):
    return course.feedback(A1.name, student).read_text(encoding="utf-8")


def released_course(folder, version=1):
    """A course as eyelab 0.2.0 (version 1) or 0.3.0 left it, with three students marked in a1."""
    shutil.unpack_archive(CLONE / f"tests/formats/course-{version}.zip", folder)
    return Course(folder)


def hand_in(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return folder

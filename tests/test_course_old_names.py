"""Assignments from eyelab 0.2.0 and 0.3.0 import names that the package no longer has."""

import pkgutil
import re

import nbformat
import pytest
from assignment_helpers import run_cells
from course_helpers import (
    A1,
    CLONE,
    automatic_marks,
    cell,
    eyelab_course,
    feedback,
    hand_in,
    needs_linux,
    released_course,
    rows,
)
from nbformat import v4

from eyelab.course.notebooks import is_answer
from eyelab.course.upgrading import RENAMED
from eyelab.sdae import patches

GUIDE = (CLONE / "instructor" / "correcting.md").read_text(encoding="utf-8")
(STUDENTS_STEP,) = re.findall(r"```python\n(.*?)\n```", GUIDE, re.DOTALL)
each_release = pytest.mark.parametrize("version", [1, 2], ids=["0.2.0", "0.3.0"])


def answered(course):
    """The released copy with the model answers, and with no figures saved."""
    notebook, source = (
        nbformat.read(course.notebook(step, A1.name), 4) for step in ("release", "source")
    )
    for each, model in zip(notebook.cells, source.cells, strict=True):
        each.source = model.source if is_answer(each) else each.source
    return notebook


@pytest.mark.parametrize(("module", "old", "new"), RENAMED)
def test_the_package_has_only_the_new_name(module, old, new):
    names = vars(pkgutil.resolve_name(module))
    assert new in names and old not in names


@needs_linux
@each_release
def test_old_work_keeps_its_marks_and_figures_also_once_the_copy_is_fixed(version, tmp_path):
    course = released_course(tmp_path / "eyes", version)
    before, work = rows(course), answered(course)
    assert "import grid_places" in cell(work, "experiment").source
    # This answer needs an old name, and has the new one as a variable.
    answer = cell(work, "dome_map-code")
    answer.source = answer.source.replace(
        "    ### BEGIN SOLUTION",
        "    import eyelab.sdae.patches as module\n"
        "    grid_positions = module.grid_places((3, 2), 2, 1)",
    )

    def assert_nothing_is_lost():
        for student, row in before.items():
            assert {column: rows(course)[student][column] for column in row} == row
        assert sum(automatic_marks(course, "ada").values()) == 20
        assert rows(course)["ada"]["notes"] == "" and feedback(course, "ada").count("<img") == 2

    late = hand_in(tmp_path / "late", {"ada/a1.ipynb": work})
    assert eyelab_course("grade", course.root, "a1", late, "--force") == 0
    assert_nothing_is_lost()

    source = course.notebook("source", A1.name)
    source.write_bytes(source.read_bytes().replace(b"grid_places", b"grid_positions"))
    assert eyelab_course("correct", course.root, "a1") == 0
    assert b"grid_places" not in course.notebook("release", A1.name).read_bytes()
    assert_nothing_is_lost()


@each_release
def test_a_student_goes_on_with_one_added_cell(version, tmp_path, monkeypatch):
    work = answered(released_course(tmp_path / "eyes", version))
    with pytest.raises(ImportError, match="grid_places"):
        run_cells(work)
    for old in ("grid_places", "random_places"):  # so that they are gone again after this test
        monkeypatch.setattr(patches, old, None, raising=False)
    work.cells.insert(0, v4.new_code_cell(STUDENTS_STEP))
    assert run_cells(work)["experiment"].explorer

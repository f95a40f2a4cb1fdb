"""Correcting an assignment in the middle of term, in a new course and in released formats.

Kernels are slow to start, so most tests run the notebooks' cells in this process.
"""

import ast
import copy
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager, redirect_stdout
from types import SimpleNamespace
from unittest import mock

import nbformat
import pytest
from course_helpers import (
    A1,
    automatic_marks,
    cell,
    eyelab_course,
    feedback,
    give,
    hand_in,
    needs_linux,
    released_course,
    rows,
    solved,
    with_body,
)
from nbformat import v4

from eyelab.course import folder, grading, marking
from eyelab.course.editions import GIVEN
from eyelab.course.exporting import export
from eyelab.course.folder import Course
from eyelab.course.notebooks import END_HIDDEN, is_answer
from eyelab.course.running import Limits, Outcome
from eyelab.sdae import patches

IN_BUNDLE = f"eyelab-course/notebooks/assignments/{A1.name}.ipynb"
WEIGHTS = "weights = (rates + "  # in the solution of place_chances
RUNS = []


def run_here(steps, *_, **__):
    RUNS.append(steps)
    shell = SimpleNamespace(meta={})
    names, outcomes = {"get_ipython": lambda: shell}, []
    for step in steps:
        outcomes.append(outcome := Outcome())
        if step.name in ("a1-experiment", "a1-figures"):
            continue
        try:
            with redirect_stdout(io.StringIO()) as printed:
                *body, last = ast.parse(f"{step.setup or 'pass'}\n{step.code}").body
                is_value = isinstance(last, ast.Expr)
                exec(ast.unparse(ast.Module(body if is_value else [*body, last], [])), names)
                outcome.value = repr(eval(ast.unparse(last), names)) if is_value else ""
        except Exception as error:
            outcome.error = f"{type(error).__name__}: {error}"
        outcome.text = printed.getvalue()
    return outcomes


@contextmanager
def no_kernels():
    # Marking an old course gives old names to the kernel, which is now this process.
    with pytest.MonkeyPatch.context() as patch, mock.patch.dict(vars(patches)):
        patch.setattr(marking, "run_steps", run_here)
        patch.setattr(grading, "run_steps", run_here)
        patch.setattr(grading, "check_sandbox", lambda *_: None)
        yield


@pytest.fixture
def run(capsys):
    """Runs a command on a1, checks its status, and returns what it said."""

    def command(action, course, *words, status=0):
        capsys.readouterr()
        RUNS.clear()
        jobs = ("--jobs", 1) * (action != "export")
        with no_kernels():
            found = eyelab_course(action, course.root, "a1", *words, *jobs)
        said = "".join(capsys.readouterr())
        assert found == status, said
        return said

    return command


@pytest.fixture(scope="module")
def marked_once(new_course, tmp_path_factory):
    """The class that course-2.zip has, but for one student who left the written answer blank."""
    course = new_course()
    quiet = solved()
    cell(quiet, "written").source = cell(released(course), "written").source
    files = {
        "byronada_101_9001_a1.ipynb": solved(),
        "Zoë Ōtani_107_assignsubmission_file_/a1.ipynb": with_body("dome_map", "return 0"),
        "ab12/a1.ipynb": quiet,
    }
    with zipfile.ZipFile(course.bundle, "w") as bundle:  # a small one is quicker to rewrite
        bundle.write(course.notebook("release", A1.name), IN_BUNDLE)
    with no_kernels():
        grading.grade(course, "a1", hand_in(tmp_path_factory.mktemp("a1"), files), jobs=1)
        give(course, "101", {"figures": 3, "written": 4.5}, {"written": "Say *why*."})
        give(course, "107", {"dome_map": 2, "figures": 3, "written": 5.5})
        give(course, "ab12", {"figures": 4})
        grading.grade(course, "a1")
    return course


@pytest.fixture
def course(marked_once, tmp_path):
    return Course(shutil.copytree(marked_once.root, tmp_path / "eyes"))


@pytest.fixture(params=[1, 2, None], ids=["0.2.0", "0.3.0", "new"])
def any_course(request, tmp_path):
    if request.param:
        return released_course(tmp_path / "eyes", request.param)
    return request.getfixturevalue("course")


def released(course):
    return nbformat.read(course.notebook("release", A1.name), 4)


@contextmanager
def editing(course, step="source"):
    path = course.notebook(step, A1.name)
    notebook = nbformat.read(path, 4)
    yield notebook
    path.write_text(json.dumps(notebook), encoding="utf-8")


def change(notebook, old, new):
    changed = [each for each in notebook.cells if old in each.source]
    assert changed
    for each in changed:
        each.source = each.source.replace(old, new)


def reword(course, step="source"):
    with editing(course, step) as notebook:
        change(notebook, "are skin", "are only skin")
        change(notebook, "In at most 200 words", "In 200 words or fewer")


def correct_a_constant(course):
    with editing(course) as source:
        change(source, WEIGHTS, f"{WEIGHTS}0.5 + ")
        change(source, r"\big(r(x, y) + ", r"\big(r(x, y) + 0.5 + ")


def answered(course):
    """Today's copy with today's solutions."""
    notebook, source = released(course), nbformat.read(course.notebook("source", A1.name), 4)
    for each, model in zip(notebook.cells, source.cells, strict=True):
        each.source = model.source if is_answer(each) else each.source
    return notebook


def marks(course):
    """The table of marks, in the columns that every format has."""
    return {student: row | {"comments": ""} for student, row in rows(course).items()}


def listed(course):
    return {student: row["to_mark"] for student, row in rows(course).items() if row["to_mark"]}


def files_in(course):
    return {path: path.read_bytes() for path in course.root.rglob("*") if path.is_file()}


def test_upgrading_alone_changes_nothing(any_course, run):
    before = marks(any_course)
    assert "0 run now" in run("grade", any_course) and marks(any_course) == before
    assert "3 run now" in run("grade", any_course, "--force") and marks(any_course) == before
    assert rows(any_course)["101"]["comments"] == "a1-written: Say *why*."


def test_a_change_of_wording_alters_no_mark_and_blames_nobody(any_course, run):
    course, before = any_course, marks(any_course)
    reword(course)
    said = run("correct", course)
    assert "a1-rubric: changed" in said and said.count(": changed") == 2 and "0 run now" in said
    assert marks(course) == before and "only skin" in str(released(course))
    for command in ((), ("--force",)):
        run("grade", course, *command)
        shown = course.notebook("autograded", A1.name, "101").read_text(encoding="utf-8")
        assert "only skin" in shown and "are skin" not in shown and "MARK SCHEME" in shown
        assert marks(course) == before
    assert len(RUNS) == 4, "the model, and each student once"
    assert "101" not in run("export", course, status=int("ab12" in listed(course)))


def test_a_corrected_constant_is_checked_and_old_work_keeps_its_marks(any_course, run, tmp_path):
    course, before = any_course, marks(any_course)
    old = answered(course)
    correct_a_constant(course)
    said = run("correct", course)
    assert "a1-checks: changed" in said and "moved" not in said
    for student, row in marks(course).items():
        assert row | {"notes": ""} == before[student]
        assert row["notes"].startswith("a1-place_chances: marked as it was set before")
    assert "✓ place_chances" in feedback(course, "101") and "✗" not in feedback(course, "101")

    new = answered(course)
    told, stale, mixed = copy.deepcopy(old), copy.deepcopy(new), copy.deepcopy(old)
    cell(told, "place_chances-code").source = cell(new, "place_chances-code").source
    cell(stale, "place_chances-code").source = cell(old, "place_chances-code").source
    cell(mixed, "checks").source = cell(new, "checks").source
    students = {"new": new, "told": told, "stale": stale, "mixed": mixed}
    files = {f"{student}/a1.ipynb": notebook for student, notebook in students.items()}
    run("grade", course, hand_in(tmp_path / "late", files))
    earned = {student: automatic_marks(course, student)["place_chances"] for student in students}
    assert earned == {"new": 5, "told": 5, "stale": 0, "mixed": 5}
    assert "edited" not in str(rows(course)) and "✗ place_chances" in feedback(course, "stale")


def test_both_copies_are_replaced_and_hold_nothing_hidden(course, run):
    with zipfile.ZipFile(course.bundle, "a") as bundle:
        bundle.writestr("eyelab-course/README.md", "Start")
    correct_a_constant(course)
    run("correct", course)
    with zipfile.ZipFile(course.bundle) as bundle:
        given = bundle.read(IN_BUNDLE)
        assert bundle.read("eyelab-course/README.md") == b"Start"
    assert given == course.notebook("release", A1.name).read_bytes() and b"+ 0.5 +" in given
    assert not [word for word in (b"HIDDEN", b"SOLUTION", b"RECIPE", b"SCHEME") if word in given]
    before = files_in(course)
    assert "No cell has changed" in run("correct", course) and files_in(course) == before


def add_to_hidden_test(course, name, code):
    with editing(course) as source:
        test = cell(source, name)
        test.source = test.source.replace(END_HIDDEN, f"{code}\n{END_HIDDEN}")


def test_a_fixed_hidden_test_lists_the_part_marks_that_it_touches(new_course, run, tmp_path):
    course = new_course()
    course.bundle.unlink()
    add_to_hidden_test(course, "dome_map", "assert 'label map' in dome_map.__doc__")
    run("correct", course)
    assert len(course.editions(A1.name)) == 1, "nobody was marked by the first hidden tests"
    terse = solved()
    change(terse, "The label map", "The map")
    students = {"part": terse, "full": terse, "unseen": terse, "right": solved()}
    run("grade", course, hand_in(tmp_path, {f"{s}/a1.ipynb": n for s, n in students.items()}))
    for student in students:
        give(course, student, {"figures": 4, "written": 6, "merge_tapered": 4})
    run("grade", course)
    assert listed(course) == dict.fromkeys(["full", "part", "unseen"], "a1-dome_map")
    assert "ticks it, yet it fails a hidden case" in rows(course)["part"]["notes"]
    assert "hard-cod" not in feedback(course, "part") and rows(course)["part"]["total"] == "24"

    give(course, "part", {"dome_map": 2})
    give(course, "full", {"dome_map": 5})
    with editing(course) as source:
        change(source, "assert 'label map' in dome_map.__doc__", "")
    assert "unseen, a1-dome_map: from 0 to 5" in run("correct", course)
    for words in ((), ("--force",)):
        run("grade", course, *words)
        assert listed(course) == {"part": "a1-dome_map"}
        assert "you gave 2, and the test's mark went from 0 to 5" in str(rows(course)["part"])
    give(course, "part", {"dome_map": 2})
    run("grade", course, "--force")
    assert listed(course) == {} and rows(course)["part"]["total"] == "26"


def test_a_stricter_hidden_test_takes_no_mark_away_and_only_leaves_a_note(course, run):
    add_to_hidden_test(course, "merge_tapered", "assert np.any(dome_map([[0, 0, 3, 3]], (3, 3)))")
    run("correct", course)
    assert listed(course) == {} and rows(course)["107"]["a1-merge_tapered"] == "5"
    assert "a1-merge_tapered: marked as it was set before" in rows(course)["107"]["notes"]
    assert rows(course)["101"]["notes"] == ""


@pytest.mark.parametrize("version", [2, None], ids=["0.3.0", "new"])
def test_new_points_list_just_the_hand_marks_on_that_question(version, course, run, tmp_path):
    course = released_course(tmp_path / "old", version) if version else course
    give(course, "ab12", {"written": 0})
    with editing(course) as source:
        cell(source, "written").metadata.nbgrader.points = 4
        cell(source, "merge_tapered").metadata.nbgrader.points = 7
    said = run("correct", course)
    assert "a1-written: now out of 4" in said and "a1-merge_tapered: from 5 to 7" in said
    assert listed(course) == {"101": "a1-written", "107": "a1-written"}
    assert "your mark is 5.5 of 4" in rows(course)["107"]["notes"]
    assert (rows(course)["ab12"]["total"], rows(course)["ab12"]["out_of"]) == ("26", "30")

    give(course, "101", {"written": 3})
    give(course, "107", {"written": 5.5})  # Resolve
    said = run("export", course, status=1)
    assert "(107): still to be marked: a1-written" in said and "(101): still" not in said
    with editing(course) as source:
        cell(source, "written").metadata.nbgrader.points = 8
    run("correct", course)
    assert "its points went from 4 to 8" in rows(course)["101"]["notes"]


def set_points(course, **points):
    with editing(course) as source:
        for name, number in points.items():
            cell(source, name).metadata.nbgrader.points = number


def test_points_that_go_down_and_up_again_leave_a_true_note(course, run):
    for points in (5, 6):
        set_points(course, written=points)
        run("correct", course)
    run("grade", course, "--force")
    note = "a1-written: to be looked at, as its points went from 5 to 6"
    assert (rows(course)["101"]["notes"], rows(course)["101"]["a1-written"]) == (note, "4.5")


@pytest.mark.parametrize("mark", [-1, 6.5])
def test_an_impossible_hand_mark_is_not_exported(mark, course):
    give(course, "101", {"written": mark})
    assert export(course, "a1").left_out == ["byronada (101): still to be marked: a1-written"]


def test_a_test_that_works_out_its_score_must_be_changed_with_its_points(course, run):
    add_to_hidden_test(course, "boxes_in_patch", "5 * 1.0")
    run("correct", course)
    set_points(course, boxes_in_patch=8)
    assert "works out its score" in run("correct", course, status=2)
    with editing(course) as source:
        change(source, "5 * 1.0", "unrelated = 1\n5 * 1.0  # out of 8")
        cell(source, "boxes_in_patch").metadata.nbgrader.grade_id = "a1-boxes"
    assert "works out its score" in run("correct", course, status=2)
    with editing(course) as source:
        change(source, "5 * 1.0", "8 * 1.0")
    run("correct", course)
    assert rows(course)["101"]["a1-boxes"] == "8"


def test_added_cells_lose_nothing(any_course, run):
    course, before = any_course, marks(any_course)
    with editing(course) as source:
        source.cells.insert(3, v4.new_markdown_cell("A hint."))
        source.cells.append(v4.new_code_cell(""))
    assert run("correct", course).count(": added") == 1 and "A hint." in str(released(course))
    run("grade", course, "--force")
    assert marks(course) == before


def test_a_new_question_is_listed_for_those_whose_copy_lacks_it(any_course, run, tmp_path):
    course = any_course
    with editing(course) as source:
        source.cells.append(copy.deepcopy(cell(source, "written")))
        source.cells[-1].id = source.cells[-1].metadata.nbgrader.grade_id = "a1-more"
    run("correct", course)
    row = rows(course)["101"]
    assert (row["total"], row["out_of"], row["to_mark"]) == ("27.5", "36", "a1-more")
    assert row["notes"].endswith("as the student's copy does not have this question")
    give(course, "101", {"more": 6}, {"more": "Good."})
    run("grade", course, hand_in(tmp_path / "late", {"new/a1.ipynb": answered(course)}))
    assert (rows(course)["101"]["total"], rows(course)["101"]["notes"]) == ("33.5", "")
    assert "a1-more" in listed(course)["new"] and "a1-more" not in rows(course)["new"]["notes"]


def test_renamed_cells_and_functions_keep_their_marks_and_comments(course, run):
    before = rows(course)
    with editing(course) as source:
        cell(source, "written").metadata.nbgrader.grade_id = "a1-essay"
        cell(source, "dome_map").metadata.nbgrader.grade_id = "a1-dome"
        cell(source, "dome_map-code").metadata.nbgrader.grade_id = "a1-dome-code"
        change(source, "merge_tapered", "merge_patches")
    assert "a1-essay: changed" in run("correct", course)
    assert [row["total"] for row in rows(course).values()] == [r["total"] for r in before.values()]
    assert listed(course) == {} and rows(course)["107"]["a1-dome"] == "2"
    assert rows(course)["101"]["comments"] == "a1-essay: Say *why*."
    assert "My own words." in feedback(course, "101") and "deleted" not in str(rows(course))


def rename(course, **names):
    with editing(course) as source:
        for old, new in names.items():
            cell(source, old).metadata.nbgrader.grade_id = new


def test_an_id_that_another_cell_once_had_is_refused(course, run):
    rename(course, dome_map="q5", written="q6")
    run("correct", course)
    rename(course, dome_map="q6", written="q7")
    before = files_in(course)
    assert "q6 and q7 have had the same id" in run("correct", course, status=2)
    assert files_in(course) == before
    rename(course, dome_map="a1-dome_map", written="q7")
    run("correct", course)
    assert (rows(course)["107"]["a1-dome_map"], rows(course)["107"]["q7"]) == ("2", "5.5")


def test_a_source_without_jupyters_ids_is_released(course, run):
    rename(course, written="q6")
    run("correct", course)
    with editing(course) as source:
        source.nbformat_minor = 4
        source.cells.insert(3, v4.new_markdown_cell("A hint."))
        for each in source.cells:
            del each["id"]
    assert run("correct", course).count(": added") == 1
    nbformat.validate(released(course))
    with editing(course) as source:
        source.nbformat_minor = 5
        for number, each in enumerate(source.cells):
            each.id = each.metadata.get("nbgrader", {}).get("grade_id", f"cell-{number}")
            if each.id == "q6":
                each.metadata.nbgrader.grade_id = "q7"
    run("correct", course)
    assert "not released" not in run("grade", course, "--force")
    assert (rows(course)["101"]["q7"], rows(course)["101"]["notes"]) == ("4.5", "")


def test_a_second_correction_takes_nothing_from_the_first(course, run, tmp_path):
    told = answered(course)
    correct_a_constant(course)
    run("correct", course)
    cell(told, "place_chances-code").source = cell(answered(course), "place_chances-code").source
    run("grade", course, hand_in(tmp_path / "late", {"told/a1.ipynb": told}))
    with editing(course) as source:
        change(source, f"{WEIGHTS}0.5", f"{WEIGHTS}0.25")
    assert "moved" not in run("correct", course)
    assert automatic_marks(course, "told")["place_chances"] == 5


def remove(course, *names):
    with editing(course) as source:
        for name in names:
            source.cells.remove(cell(source, name))


def test_only_a_question_without_hand_work_can_be_removed(course, run):
    give(course, "107", {}, {"merge_tapered-code": "Neat."})
    run("grade", course)
    remove(course, "merge_tapered", "merge_tapered-code")
    before = files_in(course)
    assert "0 points instead" in run("correct", course, status=2) and files_in(course) == before
    give(course, "107", {}, {"merge_tapered-code": ""})
    assert "a1-merge_tapered: removed" in run("correct", course)
    row = rows(course)["101"]
    assert (row["total"], row["out_of"], row["notes"]) == ("22.5", "25", "") and not listed(course)


def test_a_question_of_0_points_counts_for_nothing_and_keeps_its_hand_marks(course, run):
    before = [row["total"] for row in rows(course).values()]
    give(course, "107", {"written": None})
    set_points(course, written=0, dome_map=0)
    run("correct", course)
    found = [(row["total"], row["out_of"], row["notes"]) for row in rows(course).values()]
    assert found == [("18", "19", ""), ("18", "19", ""), ("19", "19", "")] and not listed(course)
    assert "Left out" not in run("export", course)
    set_points(course, written=6, dome_map=5)
    run("correct", course)
    give(course, "107", {"written": 5.5})
    run("grade", course)
    assert [row["total"] for row in rows(course).values()] == before


def test_a_mark_scheme_in_a_cell_of_its_own_stays_in_the_formgrader(course, run):
    with editing(course) as source:
        rubric = cell(source, "rubric")
        rubric.source, begin, rest = rubric.source.partition("*BEGIN MARK SCHEME*")
        source.cells.insert(source.cells.index(rubric) + 1, v4.new_markdown_cell(begin + rest))
    assert "eyelab course correct" not in run("correct", course)
    shown = nbformat.read(course.notebook("autograded", A1.name, "101"), 4)
    assert shown.cells[shown.cells.index(cell(shown, "written")) - 1].source == begin + rest


def test_a_folder_in_doubt_is_left_out_and_the_class_is_marked(course, run, tmp_path):
    names = ["ada/draft/a1.ipynb", "ada/final/a1.ipynb", "bo/a1.ipynb", "cy/a1.ipynb"]
    said = run(
        "grade", course, hand_in(tmp_path / "late", dict.fromkeys(names, solved())), status=1
    )
    assert "Left out: cannot tell whether ada is one student" in said and "names no" not in said
    assert list(rows(course)) == ["101", "107", "ab12", "bo", "cy"]
    assert "<p>bo, from bo/a1.ipynb" in feedback(course, "bo")


def test_an_old_stub_is_no_answer_and_only_what_was_typed_is_shown(course, run, tmp_path):
    blank = released(course)
    question = next(each for each in blank.cells if "are skin" in each.source)
    question.source += "\nMy note."
    reword(course)
    with editing(course) as source:
        change(source, "experiment.keep(views)", "experiment.keep(views)  # run this")
        change(source, '"""The label map', '"""A label map')
    run("correct", course)
    run("grade", course, hand_in(tmp_path / "late", {"blank/a1.ipynb": blank}))
    row = rows(course)["blank"]
    assert (row["a1-figures"], row["to_mark"]) == ("0", "a1-written")
    shown = course.notebook("autograded", A1.name, "blank").read_text(encoding="utf-8")
    assert "My note." in shown and "are skin" not in shown


def test_a_resubmission_on_the_new_copy_reopens_no_unchanged_answer(course, run, tmp_path):
    reword(course)
    run("correct", course)
    again = solved()
    change(again, "are skin", "are only skin")
    change(again, "In at most 200 words", "In 200 words or fewer")
    run("grade", course, hand_in(tmp_path / "late", {"byronada_101_9500_a1.ipynb": again}))
    assert listed(course) == {} and rows(course)["101"]["total"] == "27.5"


def copy_a_cell(source):
    source.cells.append(copy.deepcopy(cell(source, "written")))
    source.cells[-1].id = "copied"


def plain_solution(source):
    source.cells.append(v4.new_code_cell("### BEGIN SOLUTION\nx = 1\n### END SOLUTION"))


def add_a_task(source):
    role = {"grade": False, "solution": False, "task": True, "points": 2, "grade_id": "style"}
    source.cells.append(v4.new_markdown_cell("Tidy code"))
    source.cells[-1].metadata.nbgrader = nbformat.from_dict(GIVEN | role)


FAILURES = {
    "style is a task": add_a_task,
    "removing a1-written would erase": lambda source: source.cells.remove(cell(source, "written")),
    "SyntaxError": lambda source: change(source, WEIGHTS, "weights = ((rates + "),
    "NameError": lambda source: change(source, WEIGHTS, "weights = (rate + "),
    "fails here, in a1-dome_map": lambda source: change(source, END_HIDDEN, f"1 / 0\n{END_HIDDEN}"),
    "Duplicate grade id: a1-written": copy_a_cell,
    "non-solution cell": plain_solution,
    "points": lambda source: cell(source, "written").metadata.nbgrader.pop("points"),
    "not a whole notebook": lambda source: source.pop("cells"),
}


@pytest.mark.parametrize("cause", FAILURES)
def test_a_failed_step_changes_nothing_and_grading_goes_on(cause, course, run):
    with editing(course) as source:
        FAILURES[cause](source)
    before = files_in(course)
    assert cause in run("correct", course, status=2) and files_in(course) == before
    assert "are not released" in run("export", course) and "are not released" in run(
        "grade", course
    )
    assert course.marks(A1.name).read_bytes() == before[course.marks(A1.name)]


@pytest.mark.parametrize("stopped", ["rehearse", "write_files", "show_questions"])
def test_an_interrupted_step_keeps_the_table_and_can_be_finished(stopped, course, run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    before = [row["total"] for row in rows(course).values()]
    correct_a_constant(course)
    with monkeypatch.context() as patch:
        patch.setattr(f"eyelab.course.correcting.{stopped}", interrupt)
        run("correct", course, status=130)
    nbformat.validate(released(course))
    is_released = stopped == "show_questions"
    assert ("not run yet" in run("export", course, status=int(is_released))) == is_released
    assert [row["total"] for row in rows(course).values()] == before
    assert ("out of date" in rows(course)["101"]["to_mark"]) == is_released
    run("correct", course)
    assert "+ 0.5 +" in str(released(course)) and len(course.editions(A1.name)) == 2
    assert [row["total"] for row in rows(course).values()] == before and not listed(course)


def test_a_copy_that_cannot_be_written_stops_the_step_whole(course, run, monkeypatch):
    def create_unless_released(path):  # permissions would not stop a test that runs as root
        if path == release:
            raise PermissionError(13, "Permission denied", ".a.partial")
        return create(path)

    release, create = course.notebook("release", A1.name), folder.create
    correct_a_constant(course)
    before = files_in(course)
    monkeypatch.setattr(folder, "create", create_unless_released)
    assert f"cannot write {release}: Permission denied" in run("correct", course, status=2)
    assert files_in(course) == before


def test_a_released_copy_that_is_behind_is_noticed(course, run):
    release = course.notebook("release", A1.name)
    old = release.read_bytes()
    course.bundle.unlink()
    reword(course)
    assert "students.zip" not in run("correct", course)
    release.write_bytes(old)
    assert "is not the latest edition" in run("grade", course)
    assert "is not the latest edition" not in run("correct", course)


def test_a_mark_that_drops_in_a_new_run_of_the_same_work_is_listed(course, run, monkeypatch):
    monkeypatch.delattr("numpy.outer")  # as an upgrade might; the model is not rehearsed here
    monkeypatch.setattr(grading, "rehearse", lambda *_: None)
    assert "101, a1-merge_tapered: from 5 to 0" in run("grade", course, "--force")
    assert listed(course) == dict.fromkeys(["101", "107", "ab12"], "a1-merge_tapered")


def test_a_damaged_bundle_stops_the_step(course, run):
    reword(course)
    course.bundle.write_bytes(b"cut short")
    before = files_in(course)
    assert "is damaged" in run("correct", course, status=2) and files_in(course) == before


def test_an_edit_counts_only_once_it_is_released(any_course, run):
    course, before = any_course, marks(any_course)
    with editing(course) as source:
        change(source, WEIGHTS, f"{WEIGHTS}0.5 + ")
    for words in ((), ("--force",)):
        assert "eyelab course correct" in run("grade", course, *words)
        assert marks(course) == before


def test_opening_running_and_saving_the_source_is_no_edit(any_course, run):
    course, before = any_course, marks(any_course)
    with editing(course) as source:
        source.metadata.language_info.version = "3.12.1"
        cell(source, "dome_map").outputs = [v4.new_output("stream", name="stdout", text="✓")]
        cell(source, "dome_map").execution_count = 4
        source.cells.append(v4.new_code_cell(""))
    assert "not released" not in run("grade", course) and marks(course) == before
    assert "No cell has changed" in run("correct", course) and marks(course) == before


@pytest.mark.parametrize("release", ["regenerated", "lost"])
def test_what_nbgrader_did_before_the_upgrade_is_mended(release, run, tmp_path):
    course = released_course(tmp_path / "eyes", 2)
    before = marks(course)
    reword(course)
    reword(course, "release")
    if release == "lost":
        course.notebook("release", A1.name).unlink()
    run("grade", course, "--force")
    assert marks(course) == before
    run("correct", course)
    assert marks(course) == before and "only skin" in str(released(course))


def as_marked_by_0_3_0(course, student, **fields):
    """Make a student's report the one that 0.3.0 would write for today's source."""
    path = course.notebook("autograded", A1.name, student).with_name("report.json")
    source, work = (
        course.notebook("source", A1.name),
        course.notebook("submitted", A1.name, student),
    )
    hashed = source.read_bytes() + repr((Limits().seconds, Limits().megabytes)).encode()
    fields["fingerprint"] = hashlib.sha256(hashed + work.read_bytes()).hexdigest()
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields), encoding="utf-8")


def test_a_hidden_test_that_0_3_0_marked_by_is_kept(run, tmp_path):
    course = released_course(tmp_path / "eyes", 2)
    before = marks(course)
    with course.gradebook() as gradebook:
        saved = gradebook.find_source_cell("a1-dome_map", A1.name, A1.name)
        saved.source = saved.source.replace(END_HIDDEN, f"assert not dome_map\n{END_HIDDEN}")
        gradebook.db.commit()
    assert "0 run now" in run("grade", course)
    assert "not released" not in run("grade", course, "--force") and marks(course) == before
    assert os.name == "nt" or (course.root / "editions").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("is_code_changed", [False, True])
def test_marks_from_before_0_3_0_regenerated_hold_if_only_words_changed(
    is_code_changed, run, tmp_path
):
    course = released_course(tmp_path / "eyes", 2)
    for step in ("source", "release"):
        reword(course, step)
        with editing(course, step) as notebook:
            cell(notebook, "dome_map").source += "\nimport math" * is_code_changed
    run("export", course, status=int(is_code_changed or "ab12" in listed(course)))
    assert ("101" in listed(course)) == is_code_changed


def test_what_0_3_0_reopened_has_a_reason_and_no_false_doubt(run, tmp_path):
    course = released_course(tmp_path / "eyes", 2)
    reword(course)
    reword(course, "release")
    as_marked_by_0_3_0(course, "101", doubts={"a1-written": "there is text outside its cell"})
    with course.gradebook() as gradebook:
        gradebook.find_grade("a1-written", A1.name, A1.name, "101").needs_manual_grade = True
        gradebook.db.commit()
    run("grade", course)
    row = rows(course)["101"]
    assert "outside" not in row["notes"] and "Resolve keeps your mark" in row["notes"]
    give(course, "101", {"written": 4.5})
    run("grade", course, "--force")
    assert "101" not in listed(course) and rows(course)["101"]["total"] == "27.5"


@needs_linux
def test_nbgraders_generate_takes_the_same_step_with_real_kernels(tmp_path):
    def generate():
        command = [sys.executable, "-m", "nbgrader", "generate_assignment", A1.name, "--force"]
        return subprocess.run(command, cwd=course.root, capture_output=True, text=True)

    course = released_course(tmp_path / "eyes", 2)
    shutil.rmtree(course.root / "submitted" / "ab12")
    old, before = released(course), rows(course)
    with editing(course) as source:
        change(source, WEIGHTS, f"{WEIGHTS}(")
    failed = generate()
    assert failed.returncode != 0 and "SyntaxError" in failed.stderr and released(course) == old
    with editing(course) as source:
        change(source, f"{WEIGHTS}(", f"{WEIGHTS}0.5 + ")
    assert generate().returncode == 0
    assert cell(released(course), "checks") != cell(old, "checks")
    assert eyelab_course("grade", course.root, "a1") == 0
    assert {s: row["total"] for s, row in rows(course).items()} == {"101": "27.5", "107": "25.5"}
    assert not listed(course) and rows(course)["107"]["comments"] == before["107"]["comments"]

"""The assignments themselves: their variants, checks and experiments, and the public copies."""

import re
import runpy
import shutil

import matplotlib
import nbformat
import numpy as np
import pytest
from assignment_helpers import assignments_of, questions_of, run_cells
from course_helpers import CLONE
from lesson_helpers import LESSONS
from nbclient import NotebookClient
from submissions import filled_in

from eyelab.checks.attempts import attempt
from eyelab.checks.solutions import load_solutions
from eyelab.checks.stored import from_json, to_json
from eyelab.course import CourseError
from eyelab.course.notebooks import source_notebook
from eyelab.course.sources import Assignment, read_assignments
from eyelab.plots.captions import encode
from eyelab.widgets import experiment as experiment_module

COPIES = CLONE / "notebooks" / "assignments"
PUBLIC = read_assignments(CLONE)
COURSES = [assignments_of(f"course {number}") for number in range(8)]

each_assignment = pytest.mark.parametrize("index", range(6), ids=[a.prefix for a in PUBLIC])


def test_the_guides_scripts_make_the_public_copies_and_the_pictures(tmp_path):
    shutil.copytree(
        CLONE / "instructor", tmp_path / "instructor", ignore=shutil.ignore_patterns("*.png")
    )
    guide = (CLONE / "instructor" / "README.md").read_text(encoding="utf-8")
    with matplotlib.rc_context():
        for script in re.findall(r"`python (instructor/\S+)`", guide):
            runpy.run_path(str(tmp_path / script), run_name="__main__")
    for assignment in PUBLIC:
        saved = nbformat.read(COPIES / f"{assignment.name}.ipynb", 4)
        nbformat.validate(saved)
        made = nbformat.read(tmp_path / "notebooks/assignments" / f"{assignment.name}.ipynb", 4)
        assert saved == made, "run instructor/update_copies.py"
    drawn = {f"pictures/{path.name}" for path in (tmp_path / "instructor/pictures").iterdir()}
    assert drawn == set(re.findall(r"pictures/\w+\.png", guide))


def test_a_mistyped_heading_is_not_taken_for_text(tmp_path):
    source = tmp_path / "a7.jinja"
    source.write_text("%% text \nHello\n%% answer f1_score 5\ndef f1_score(): ...", "utf-8")
    assert [part[:3] for part in Assignment(source).parts] == [
        ("text", "", 0),
        ("answer", "f1_score", 5),
    ]
    source.write_text("%% text\nHello\n%% answer 5 f\ndef f(): ...", "utf-8")
    with pytest.raises(CourseError, match="`%% answer 5 f` is not"):
        Assignment(source)


@each_assignment
def test_each_has_code_an_experiment_and_a_rubric_that_adds_up(index):
    parts = PUBLIC[index].parts
    assert sum(part.points for part in parts) == 30
    assert {"answer", "experiment", "figures", "written"} <= {part.kind for part in parts}
    (written,) = (part for part in parts if part.kind == "written")
    assert sum(map(int, re.findall(r"\| (\d) \|$", written.text, re.M))) == written.points


@each_assignment
def test_calling_eyelabs_nearest_helper_earns_nothing(index):
    for secret in (None, "course 0"):
        for question, visible, _ in questions_of(secret, index).values():
            shortcut = question.function(question.shortcut)
            assert not visible.passes(shortcut)
            assert not attempt(shortcut, visible.cases[0].inputs).error, "it must be called rightly"


@each_assignment
def test_a_seed_varies_the_problems_and_the_inputs(index):
    source = source_notebook(COURSES[0][index])
    assert source == source_notebook(read_assignments(CLONE, "course 0")[index])
    assert len(nbformat.writes(source)) < 250_000
    assert len({str(course[index].parts) for course in COURSES}) > 2
    for name in PUBLIC[index].checked:
        checks = [check for n in (0, 1) for check in questions_of(f"course {n}", index)[name][1:]]
        assert len({to_json(check.cases[-1].inputs) for check in checks}) == 4


@each_assignment
def test_an_unsolved_copy_says_not_yet_and_nothing_else(index, capsys):
    names = run_cells(nbformat.read(COPIES / f"{PUBLIC[index].name}.ipynb", 4))
    names["experiment"]._ipython_display_()
    printed = capsys.readouterr()
    assert printed.err == ""
    assert len(printed.out.splitlines()) >= 5
    assert all("not yet" in line for line in printed.out.splitlines())


@each_assignment
def test_the_experiment_responds_and_keeps_static_figures(index, monkeypatch, capsys):
    shown = []
    monkeypatch.setattr(
        experiment_module, "display", lambda p: shown.append(encode(p.pixels(), "jpeg"))
    )
    names = run_cells(filled_in(COURSES[0][index]))
    experiment = names["experiment"]
    assert len(set(shown)) == len(names["views"]) >= 2
    assert "✗" not in capsys.readouterr().out

    start = experiment.settings
    for control in experiment.controls.values():
        has_options = hasattr(control, "options")
        ends = (
            (control.options[0], control.options[-1]) if has_options else (control.min, control.max)
        )
        pictures = set()
        for control.value in ends:
            pictures.add((experiment.explorer.view.jpeg, experiment.explorer.view.description))
        assert [len(set(each)) for each in zip(*pictures, strict=True)] == [2, 2], (
            control.description
        )

    # The line under the widget, pasted as it is, gives the widget's picture.
    line = re.search(r">(\{.*\},)<", experiment.caption.value)[1].replace("&#x27;", "'")
    experiment.plot.update(**start)
    experiment.keep(eval(f"[{line}]"))
    assert shown[-1] == experiment.explorer.view.jpeg
    count = len(shown)
    experiment.keep([{"nonsense": 1}, experiment.settings | {next(iter(experiment.settings)): -7}])
    assert len(shown) == count and capsys.readouterr().out.count("cannot show") == 2


def feedback(secret, index, name, change):
    question, visible, _ = questions_of(secret, index)[name]
    return visible.judge(question.function(question.variant(change))).message


def test_a_limit_that_is_a_little_off_gets_a_hint_that_is_true_of_it():
    message = feedback(None, 0, "boxes_in_patch", "0.5 * whole ==> 0.501 * whole")
    assert "Hint: it drops a box that has exactly that fraction inside." in message


@pytest.mark.parametrize(
    "change",
    [
        "    fired = ==>     sum(1 for _ in votes); fired =",
        "(np.array(column) for column in zip(*fired)) ==> "
        "np.array(fired, object)[:, 0].astype(int), np.array([p for p, _ in votes if p])",
        "enumerate(votes, start=1) ==> zip(range(1, len(votes) + 1), votes)",
    ],
)
def test_using_the_votes_as_a_list_is_named_whatever_comes_of_it(change):
    message = feedback(None, 4, "medoid_fusion", change)
    assert message.count("Hint") == 1 and "`votes = list(votes)`" in message


def test_a_missing_return_is_not_blamed_on_the_votes():
    message = feedback(None, 4, "medoid_fusion", "return np.average ==> np.average")
    assert "always returns None" in message and "list(votes)" not in message


def test_a_wrong_exponent_is_shown_on_two_cascades():
    for secret in [None, *(f"course {number}" for number in range(8))]:
        solution = questions_of(secret, 4)["cascade_order"].question.solution
        right = re.search(r"costs\*\*([\d.]+)", solution)[1]
        for wrong in {0.5, 0.75, 1, 1.5, 2, float(right) + 0.05} - {float(right)}:
            message = feedback(secret, 4, "cascade_order", f"**{right} ==> **{wrong}")
            assert re.search(r"with costs = \[1, [\d.]+\]", message), message


def test_stored_inputs_come_back_as_they_were():
    value = {
        "a": (np.empty((0, 4)), [np.uint8(3), None]),
        "b": iter([(1.5, 2)]),
        "c": np.eye(2) > 0,
    }
    back = from_json(to_json(value))
    assert back["a"][0].shape == (0, 4) and back["a"][1] == [3, None]
    assert back["c"].dtype == bool and back["c"].tolist() == [[True, False], [False, True]]
    assert list(back["b"]) == [(1.5, 2)] and list(back["b"]) == []


def test_the_worked_project_runs_and_is_saved_with_its_figures():
    saved = nbformat.read(COPIES / "worked_project.ipynb", 4)
    shown = [output.get("data", {}) for cell in saved.cells for output in cell.get("outputs", [])]
    assert sum(data.get("text/plain", "").startswith("Figure: ") for data in shown) == 2
    outputs = [o for cell in NotebookClient(saved).execute().cells for o in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert printed.count("✓ Confirmed") == 3 and "✗" not in printed
    assert all(output.get("name") != "stderr" for output in outputs)


def test_there_are_five_briefs():
    briefs = nbformat.read(COPIES / "project_briefs.ipynb", 4).cells[1:]
    assert [brief.source[:5] for brief in briefs] == [f"## {number}." for number in range(1, 6)]


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_no_solution_of_a_lesson_answers_a_graded_question(path):
    lesson = path.name.partition("_")[0]
    solutions = load_solutions(lesson)
    own = [f for f in solutions.values() if getattr(f, "__module__", "") == f"solutions_{lesson}"]
    assert own
    for index in range(len(PUBLIC)):
        for question, visible, _ in questions_of(None, index).values():
            assert visible.passes(question.function(question.other))
            assert not list(filter(visible.passes, own))

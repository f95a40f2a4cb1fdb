"""`eyelab course`, from init to feedback. Marks are read from nbgrader's gradebook."""

import copy
import json
import subprocess
import sys
import zipfile

import grading_time
import nbformat
import psutil
import pytest
from assignment_helpers import questions_of
from course_helpers import (
    A1,
    ASSIGNMENTS,
    CLONE,
    SECRET,
    automatic_marks,
    cell,
    eyelab_course,
    feedback,
    hand_in,
    needs_linux,
    rows,
    solved,
    with_body,
)
from nbformat import v4

from eyelab.course import CourseError
from eyelab.course.grading import grade
from eyelab.course.notebooks import hidden_tests, source_notebook
from eyelab.course.sources import read_assignments

CHANCES = questions_of(SECRET, 0)["place_chances"]
# A check stops an endless loop of Python's by itself, but not one inside a built-in function.
ENDLESS = "import itertools\nany(map(print, itertools.count()))"
A1_MARKS = dict.fromkeys(["dome_map", "boxes_in_patch", "place_chances", "merge_tapered"], 5)


def release(course, assignment=A1):
    return nbformat.read(course.notebook("release", assignment.name), 4)


@pytest.fixture
def course(new_course):
    return new_course()


@needs_linux
@pytest.mark.parametrize("assignment", ASSIGNMENTS, ids=lambda each: each.prefix)
def test_the_gradebook_gives_all_to_the_model_none_to_a_blank_and_less_to_mistakes(
    assignment, course, tmp_path
):
    full = {p.name: p.points for p in assignment.parts if p.kind in ("answer", "test") and p.points}
    questions = list(assignment.questions.values())
    files = {
        "model/work.ipynb": solved(assignment),
        "blank/work.ipynb": release(course, assignment),
    }
    expected = {"model": full, "blank": dict.fromkeys(full, 0)}
    # A mistake in each question; and for the open one, which has no cases, all of them.
    mistakes = [(q, m) for q in questions for m in q.mistakes[: 1 if q.recipe else None]]
    assert len(mistakes) >= 3
    for number, (question, mistake) in enumerate(mistakes):
        files[f"wrong{number}/work.ipynb"] = solved(assignment, **{question.name: mistake.code})
        lost = ["accuracy", "speed"] if mistake.costs == "accuracy" else [mistake.costs]
        expected[f"wrong{number}"] = full | dict.fromkeys(lost, 0)

    summary = grade(course, assignment.prefix, hand_in(tmp_path, files), jobs=2)
    assert {name: automatic_marks(course, name, assignment) for name in expected} == expected
    assert sum(full.values()) == 20
    assert not summary.failures and not any(result.notes for result in summary.results)
    with course.gradebook() as gradebook:
        blank = gradebook.find_submission(assignment.name, "blank")
        assert blank.score == 0 and not blank.needs_manual_grade


@needs_linux
def test_a_different_right_solution_passes_however_untidy(course, tmp_path):
    answers = {name: question.other for name, question in A1.questions.items()}
    warning = "    i = np.arange ==>     print('a warning', file=sys.stderr); i = np.arange"
    own = solved(**answers | {"merge_tapered": A1.questions["merge_tapered"].variant(warning)})
    moved = cell(own, "dome_map-code")
    own.cells[own.cells.index(moved)] = v4.new_code_cell(moved.source)
    pasted = copy.deepcopy(cell(own, "place_chances-code"))
    pasted.source = "%time pass"
    own.cells.insert(own.cells.index(cell(own, "place_chances")), pasted)
    own.cells.insert(0, v4.new_code_cell("import sys\ninput('name?')"))
    own.cells.insert(1, v4.new_code_cell("exit()"))
    own.cells.append(v4.new_code_cell("np = 'a name that is reused further down'"))
    cell(own, "figures").outputs = []

    grade(course, "a1", hand_in(tmp_path, {"ada/work.ipynb": own}))
    assert automatic_marks(course, "ada") == A1_MARKS
    assert feedback(course, "ada").count("<img") == 2, "figures that were not saved are redrawn"


@needs_linux
class TestAMixedClass:
    """One export, marked once."""

    @pytest.fixture(scope="class")
    @classmethod
    def marked(cls, new_course, tmp_path_factory):
        course = new_course()
        edited = with_body("dome_map", "return 0")
        cell(edited, "dome_map").source = "print('all is well')"
        cell(edited, "dome_map").metadata.nbgrader.points = 500
        cell(edited, "checks").source = ""
        edited.cells.remove(cell(edited, "merge_tapered"))
        edited.cells.remove(cell(edited, "place_chances-code"))

        markup = solved()
        cell(markup, "written").source = "<script>alert(1)</script> and $a<b$ ![x](y)"

        # Right on the visible cases only, and it prints and keeps every input that it is given.
        table = {c.inputs["labels"].tobytes(): c.expected.tolist() for c in CHANCES.visible.cases}
        spy = with_body(
            "place_chances",
            "seen.append(labels.tolist())\nprint('SPY', seen[-1][0][-1])\n"
            "return TABLE.get(labels.tobytes()) or int(f'x{labels.max()}')",
        )
        spy.cells.insert(0, v4.new_code_cell(f"TABLE = {table}"))
        spy.cells.insert(0, v4.new_code_cell("seen = []"))
        spy.cells.append(v4.new_code_cell("print(seen)"))

        files = {
            "byronada_101_9001_a1_label_maps.ipynb": release(course),
            "byronada_LATE_101_9007_my final 2_3-1.IPYNB": solved(),
            "loop_102_9002_a1.ipynb": with_body("boxes_in_patch", ENDLESS),
            "hog_103_9003_a1.ipynb": with_body(
                "dome_map", "hoard = []\nwhile True:\n    hoard.append(np.ones(2 * 10**6))"
            ),
            "cut_104_9004_a1.ipynb": json.dumps(solved()).encode()[:5000],
            "edit_105_9005_a1.ipynb": edited,
            "muddle_106_9006_a2.ipynb": release(course, ASSIGNMENTS[1]),
            "Zoë Ōtani_107_assignsubmission_file_/Untitled.ipynb": markup,
            "=1+1_108_assignsubmission_file_work.ipynb": spy,
            "007/work.ipynb": with_body("merge_tapered", "import os\nos._exit(1)"),
            "nobody.ipynb": solved(),
        }
        folder = hand_in(tmp_path_factory.mktemp("export"), files)
        options = "--seconds", 4, "--megabytes", 700, "--jobs", 2
        assert eyelab_course("grade", course.root, "a1", folder, *options) == 1, "for nobody's file"
        return course

    def test_the_newest_of_a_students_files_counts_whatever_its_name(self, marked):
        row = rows(marked)["101"]
        assert (row["name"], row["total"], row["out_of"]) == ("byronada", "20", "30")
        assert (row["late"], row["a1-written"]) == ("late", "")
        assert row["to_mark"] == "a1-figures a1-written"
        assert row["notes"] == "not marked: byronada_101_9001_a1_label_maps.ipynb"
        assert len(rows(marked)) == 9

    @pytest.mark.parametrize(
        ("student", "question", "cause"),
        [
            ("102", "boxes_in_patch", "out of time"),
            ("103", "dome_map", "out of memory"),
            ("007", "merge_tapered", "ended Python"),
        ],
    )
    def test_a_runaway_costs_one_question_and_is_named(self, marked, student, question, cause):
        assert automatic_marks(marked, student) == A1_MARKS | {question: 0}
        row = rows(marked).get(student) or rows(marked)[f"'{student}"]
        assert row["notes"].startswith(f"a1-{question}: {cause}") and row["notes"].count("a1-") == 1
        assert cause in feedback(marked, student)
        assert len(feedback(marked, student)) < 20_000

    @pytest.mark.parametrize(
        ("student", "cause"), [("104", "is corrupt"), ("106", "but not this assignment")]
    )
    def test_an_unusable_file_gets_nothing_and_a_reason(self, marked, student, cause):
        assert rows(marked)[student]["total"] == "0"
        assert len(rows(marked)[student]["to_mark"].split()) == 6, "so that the 0 is not final"
        assert cause in rows(marked)[student]["notes"] and cause in feedback(marked, student)

    def test_edited_and_deleted_cells_are_put_back_and_reported(self, marked):
        assert automatic_marks(marked, "105") == A1_MARKS | {"dome_map": 0, "place_chances": 0}
        notes = rows(marked)["105"]["notes"]
        assert "deleted cells: a1-place_chances-code, a1-merge_tapered;" in notes
        assert "as they were given: a1-checks, a1-dome_map;" in notes

    def test_no_file_is_left_open_which_windows_could_not_move(self, marked):
        held = [file.path for file in psutil.Process().open_files()]
        assert not [path for path in held if path.endswith(("gradebook.db", "students.zip"))]

    def test_the_figure_that_was_handed_in_is_the_one_shown(self, marked):
        saved = cell(solved(), "figures").outputs
        shown = nbformat.read(marked.notebook("autograded", A1.name, "101"), 4)
        assert cell(shown, "figures").outputs == saved
        assert saved[0].data["image/png"] in feedback(marked, "101")

    def test_names_and_answers_stay_text(self, marked):
        assert rows(marked)["107"]["name"] == "Zoë Ōtani"
        assert rows(marked)["108"]["name"] == "'=1+1"
        assert "'007" in rows(marked)
        assert "&lt;script&gt;alert(1)" in feedback(marked, "107")
        shown = nbformat.read(marked.notebook("autograded", A1.name, "107"), 4)
        assert cell(shown, "written").source == "< script>alert(1)< /script> and $a< b$ ![x] (y)"

    def test_the_marker_sees_the_rubric_and_model_answer_above_the_answer(self, marked):
        shown = nbformat.read(marked.notebook("autograded", A1.name, "101"), 4)
        nbformat.validate(shown)
        above = shown.cells[shown.cells.index(cell(shown, "written")) - 1].source
        assert "| Rubric |" in above and cell(source_notebook(A1), "written").source in above

    def test_no_feedback_shows_what_is_hidden(self, marked):
        assert automatic_marks(marked, "108") == A1_MARKS | {"place_chances": 0}
        first = CHANCES.hidden.cases[len(CHANCES.visible.cases)].inputs["labels"]
        shown = marked.notebook("autograded", A1.name, "108").read_text(encoding="utf-8")
        assert str(first.max()) in shown, "the spy did see the hidden inputs"
        page = feedback(marked, "108")
        assert "SPY" in page and "not right on every hidden case" in page

        assert str(first.max()) not in page and "HIDDEN" not in page
        assert "I would keep the paper" not in page
        assert "hard-cod" in rows(marked)["108"]["notes"] and "hard-cod" not in page

    def test_feedback_has_no_note_that_is_meant_for_the_instructor(self, marked):
        for student, note in (("101", "not marked: "), ("104", "to be looked at")):
            assert note in rows(marked)[student]["notes"] and note not in feedback(marked, student)

    def test_regrading_keeps_the_marks_given_by_hand(self, marked, tmp_path):
        with marked.gradebook() as gradebook:
            where = "a1-written", A1.name, A1.name, "101"
            written = gradebook.find_grade(*where)
            written.manual_score, written.needs_manual_grade = 4.5, False
            gradebook.find_comment(*where).manual_comment = "Say why <b>."
            gradebook.db.commit()
        assert grade(marked, "a1").marked == 0, "nothing changed, and the limits are remembered"
        row = rows(marked)["101"]
        assert (row["total"], row["to_mark"]) == ("24.5", "a1-figures")
        assert "Say why &lt;b&gt;." in feedback(marked, "101")

        again = with_body("dome_map", "return 0")
        assert (
            grade(marked, "a1", hand_in(tmp_path / "a", {"byronada_101_9100_x": again})).marked == 1
        )
        row = rows(marked)["101"]
        assert (row["total"], row["to_mark"]) == ("19.5", "a1-figures")

        cell(again, "written").source = "Second thoughts."
        grade(marked, "a1", hand_in(tmp_path / "b", {"byronada_101_9200_x": again}))
        row = rows(marked)["101"]
        assert (row["a1-written"], row["to_mark"]) == ("4.5", "a1-figures a1-written")


def secrets_of(assignment):
    """Stretches of the solutions, hidden tests and model answer that a copy would show."""
    source = source_notebook(assignment)
    for question in assignment.questions.values():
        body = question.solution.split("### BEGIN SOLUTION\n")[1]
        yield from sorted(map(str.strip, body.splitlines()), key=len)[-2:]
    yield from (hidden_tests(each)[-150:] for each in source.cells if hidden_tests(each))
    yield max(cell(source, "written").source.splitlines(), key=len)


def texts_in(archive):
    with zipfile.ZipFile(archive) as files:
        for name in files.namelist():
            if name.endswith(".ipynb"):
                cells = json.loads(files.read(name))["cells"]
                yield name, "\n".join("".join(each["source"]) for each in cells)
            else:
                yield name, files.read(name).decode("utf-8", "ignore")


def test_solutions_and_hidden_tests_reach_no_wheel_and_no_students_copy(course, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CLONE, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(tmp_path / "sources.zip", "w") as sources:
        for assignment in ASSIGNMENTS:
            sources.write(course.notebook("source", assignment.name), f"{assignment.name}.ipynb")
    hidden = [text for assignment in ASSIGNMENTS for text in secrets_of(assignment)]
    everything = "\n".join(text for _, text in texts_in(tmp_path / "sources.zip"))
    assert all(text in everything for text in hidden), "the search can find them"

    hidden += [SECRET, *(text for each in read_assignments(CLONE) for text in secrets_of(each))]
    for archive in (wheel, course.root / "students.zip"):
        files = dict(texts_in(archive))
        assert sum(name.endswith("a1_label_maps.ipynb") for name in files) == 1
        assert not [name for name in files if "instructor" in name or name.endswith(".jinja")]
        assert not [(name, secret) for name in files for secret in hidden if secret in files[name]]
    with zipfile.ZipFile(course.root / "students.zip") as bundle, zipfile.ZipFile(wheel) as built:
        package = {f"eyelab-course/{n}" for n in built.namelist() if n.startswith("eyelab/")}
        assert {name for name in package if "/notebooks/" not in name} <= set(bundle.namelist())
        for assignment in ASSIGNMENTS:
            given = bundle.read(f"eyelab-course/notebooks/assignments/{assignment.name}.ipynb")
            assert given == course.notebook("release", assignment.name).read_bytes()


def test_students_need_no_nbgrader_and_instructors_are_told_how_to_get_it():
    code = (
        "import sys; sys.modules['nbgrader'] = None\n"
        "import eyelab.checks.stored, eyelab.checks.challenge, eyelab.widgets.experiment\n"
        "from eyelab.cli import main\n"
        "sys.exit(main(['course', 'grade', 'eyes', 'a1']))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 2 and '".[lab,course]"' in result.stderr


@needs_linux
def test_a_numpy_number_on_a_tests_last_line_is_its_score(course, tmp_path):
    path = course.notebook("source", A1.name)
    source = nbformat.read(path, 4)
    cell(source, "dome_map").source = "np.mean([1, 2])"
    nbformat.write(source, course.edition(A1.name, 1))
    grade(course, "a1", hand_in(tmp_path, {"ada/work.ipynb": solved()}))
    assert automatic_marks(course, "ada") == A1_MARKS | {"dome_map": 1.5}


@needs_linux
def test_nobody_is_marked_where_the_model_solution_fails(course, tmp_path):
    path = course.notebook("source", A1.name)
    source = nbformat.read(path, 4)
    cell(source, "checks").source += "\nimport a_missing_package"
    nbformat.write(source, course.edition(A1.name, 1))
    with pytest.raises(CourseError, match="in a1-checks: ModuleNotFoundError"):
        grade(course, "a1", hand_in(tmp_path, {"ada/work.ipynb": solved()}))
    assert not course.marks(A1.name).exists()


@needs_linux
def test_mistaken_commands_are_told_why_and_change_nothing(course, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    photos = hand_in(tmp_path / "photos", {"2024/beach.jpg": b"JFIF", "work/plan.pdf": b"%PDF"})
    before = sorted(course.root.rglob("*"))
    for words, cause in [
        (("a1", course.root, photos), "Name first the folder that `eyelab course init` made"),
        ((course.root, "a9", photos), "choose from a1_label_maps, "),
        ((course.root, "a1", course.bundle), "the course's own files"),
        ((course.root, "a1", photos / "work/plan.pdf"), "no usable zip archive"),
        ((course.root, "a1", tmp_path / "gone"), "there is no folder"),
        ((course.root, "a1", tmp_path / "empty"), "holds no files"),
        ((course.root, "a1", photos), "holds no notebooks"),
        ((course.root, "a1", course.root), "the course's own files"),
        ((course.root, "a1", course.root.parent), "the course's own files"),
        ((course.root, "a1", course.root / "release"), "the course's own files"),
        ((course.root, "a1"), "no submissions yet"),
    ]:
        assert eyelab_course("grade", *words, "--seconds", 1) == 2
        assert cause in capsys.readouterr().err
    assert eyelab_course("init", course.root) == 2 and "is in use" in capsys.readouterr().err
    assert sorted(course.root.rglob("*")) == before

    (course.root / "gradebook.db").write_bytes(b"no database")
    assert eyelab_course("grade", course.root, "a1") == 2
    assert "gradebook.db: file is not a database" in capsys.readouterr().err


@needs_linux
def test_the_benchmark_marks_a_small_class(course, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(grading_time, "SECRET", SECRET)
    monkeypatch.setattr(grading_time, "KINDS", {"wrong": 1})
    grading_time.measure(course, tmp_path, count=1, jobs=1)
    assert "1 of 1 submissions marked" in capsys.readouterr().out
    assert rows(course)["1000"]["total"] == "15"

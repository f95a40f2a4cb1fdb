"""Marks that a person must look at, what the feedback says, and the formgrader's buttons."""

import copy
import os
import re
import subprocess
import sys

import nbformat
import pytest
from course_helpers import (
    A1,
    automatic_marks,
    cell,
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

from eyelab.course.editions import editions_of, points_of
from eyelab.course.grading import grade
from eyelab.course.marking import mark
from eyelab.course.notebooks import source_notebook
from eyelab.course.publishing import Result, feedback_page
from eyelab.course.receipts import Receipt
from eyelab.course.rendering import render
from eyelab.course.running import Outcome

EDITIONS = editions_of([source_notebook(A1)])
RELEASE = EDITIONS[0].release
RIGHT = A1.questions["dome_map"].solution
(FIGURE,) = cell(solved(), "figures").outputs
PROSE = "The dome is better, since it tells the network where the middle of the eye is."
FUNCTIONS = list(A1.questions)


def added(new):
    return lambda notebook: notebook.cells.append(new)


def typed(name, text):
    def change(notebook):
        cell(notebook, name).source += f"\n{text}"

    return change


def pasted_over(name, text):
    def change(notebook):
        notebook.cells.append(copy.deepcopy(cell(notebook, name)))
        notebook.cells[-1].source = text

    return change


SCREENSHOT = v4.new_markdown_cell("![](attachment:a.png)", attachments={"a.png": FIGURE.data})
MISPLACED = {
    "nothing": (lambda _: None, []),
    "scratch work": (added(v4.new_code_cell("print(dome_map(1, 2))  # try it")), []),
    "an empty cell": (added(v4.new_markdown_cell(" ")), []),
    "text in a new cell": (added(v4.new_markdown_cell("答案")), ["written"]),
    "text in a raw cell": (added(v4.new_raw_cell(PROSE)), ["written"]),
    "text as a comment": (added(v4.new_code_cell(f"# {PROSE}")), ["written"]),
    "text in a function": (typed("dome_map-code", f"# {PROSE}"), ["written"]),
    "a remark in a function": (typed("dome_map-code", "# the distance first"), []),
    "text in the question": (typed("rubric", PROSE), ["written"]),
    "text under the views": (typed("figures", f"# {PROSE}"), ["written"]),
    "a saved figure": (added(v4.new_code_cell("show()", outputs=[FIGURE])), ["figures"]),
    "code for figures": (added(v4.new_code_cell("experiment.keep(mine)")), ["figures"]),
    "a screenshot": (added(SCREENSHOT), ["figures", "written"]),
    "a fixed function": (added(v4.new_code_cell("def dome_map(a): return a")), FUNCTIONS),
    "one under a new name": (added(v4.new_code_cell("def second_try(a): return a")), FUNCTIONS),
    "one in its check": (typed("dome_map", "def dome_map(a): return a"), FUNCTIONS),
    "one in a copied cell": (pasted_over("place_chances", "dome_map = abs"), ["dome_map"]),
    "one in the next answer": (typed("boxes_in_patch-code", "def dome_map(): 0"), ["dome_map"]),
    "two in its own cell": (typed("dome_map-code", "def dome_map(): 0"), ["dome_map"]),
}


@pytest.mark.parametrize("case", MISPLACED)
def test_a_zero_is_final_only_without_work_that_might_earn_the_mark(case, tmp_path):
    change, expected = MISPLACED[case]
    notebook = copy.deepcopy(RELEASE)
    change(notebook)
    path = hand_in(tmp_path, {"a1.ipynb": notebook}) / "a1.ipynb"
    shown, report = mark(path, EDITIONS, {}, lambda steps: [Outcome(error="x")] * len(steps))
    assert [name.removeprefix("a1-") for name in report.doubts] == expected
    assert ("a1-written" in report.doubts) == (report.scores["a1-written"] is None)
    # The marker must be able to see what the doubt is about.
    assert (PROSE in str(notebook)) == (PROSE in str(shown))
    assert (FIGURE.data["image/png"] in str(notebook)) == (FIGURE.data["image/png"] in str(shown))


def test_feedback_gives_each_figure_its_description_and_each_mark_in_words(tmp_path):
    notebook = solved()
    described = FIGURE.data | {"text/plain": ['Figure: It peaks at "0.4".\n', "<b>"]}
    unnamed = FIGURE.data | {"text/plain": "<IPython.core.display.Image object>"}
    cell(notebook, "figures").outputs = [{"data": described}, {"data": unnamed}]
    path = hand_in(tmp_path, {"a1.ipynb": notebook}) / "a1.ipynb"
    _, report = mark(path, EDITIONS, {}, lambda steps: [Outcome()] * len(steps))
    result = Result(Receipt("ada", "", path.name), report.scores, ["a1-figures"], [], {})
    page = feedback_page(A1.name, result, points_of(RELEASE), report)
    assert re.findall(r'<img alt="(.*?)"', page, re.DOTALL) == [
        "Figure: It peaks at &#34;0.4&#34;.\n&lt;b&gt;",
        "Your figure 2, which has no description",
    ]
    assert "a1-dome_map: 5 of 5<" in page and "a1-figures: not marked yet, out of 4<" in page


@pytest.fixture(scope="module")
def marked(new_course, tmp_path_factory):
    """A class of four: work in new cells, two files, broken figures, and a right notebook."""
    course = new_course()
    astray = with_body("dome_map", "return 0")
    cell(astray, "written").source = cell(RELEASE, "written").source
    astray.cells += [v4.new_code_cell(RIGHT), v4.new_markdown_cell(PROSE)]
    broken = with_body("dome_map", "return 0")
    cell(broken, "figures").outputs = []
    right = solved()
    cell(right, "written").source = "It is **lower**: $e^{-yF}$ <img src=x onerror=alert(1)>"
    ticked = with_body("dome_map", "return 0")
    cell(ticked, "merge_tapered").outputs = [v4.new_output("stream", text="✓ merge_tapered")]
    files = {
        "astray/a1.ipynb": astray,
        "two/a1.ipynb": ticked,
        "two/a1 (1).ipynb": with_body("merge_tapered", "return 0"),
        "broken/a1.ipynb": broken,
        "right/a1.ipynb": right,
    }
    grade(course, "a1", hand_in(tmp_path_factory.mktemp("export"), files))
    return course


@needs_linux
def test_work_in_new_cells_is_listed_until_it_is_resolved(marked):
    row = rows(marked)["astray"]
    assert row["to_mark"] == "a1-dome_map a1-figures a1-written"
    assert row["a1-written"] == "" and "dome_map is written in more than one place" in row["notes"]
    give(marked, "astray", {"dome_map": None, "figures": 4, "written": 6})
    grade(marked, "a1", force=True)
    row = rows(marked)["astray"]
    assert (row["total"], row["to_mark"], row["notes"]) == ("25", "", "")
    assert "a1-dome_map" in rows(marked)["two"]["to_mark"], "a doubt outlasts a new run"


@needs_linux
def test_another_file_puts_in_doubt_only_the_marks_that_it_might_earn(marked):
    row = rows(marked)["two"]
    assert row["to_mark"] == "a1-dome_map a1-figures a1-written" and "a1 (1).ipynb" in row["notes"]


@needs_linux
def test_figures_are_listed_again_when_their_code_is_fixed(marked, tmp_path):
    give(marked, "broken", {"figures": 0, "written": 5})
    fixed = solved()
    cell(fixed, "figures").outputs = []
    grade(marked, "a1", hand_in(tmp_path / "fixed", {"broken/a1.ipynb": fixed}))
    row = rows(marked)["broken"]
    assert (row["total"], row["to_mark"]) == ("25", "a1-figures")

    give(marked, "broken", {"figures": 4})
    worse = with_body("place_chances", "return 0")
    grade(marked, "a1", hand_in(tmp_path / "worse", {"broken/a1.ipynb": worse}))
    row = rows(marked)["broken"]
    assert "a1-place_chances" in row["to_mark"] and "replaced earned 5" in row["notes"]


@needs_linux
def test_a_mark_lowered_by_hand_has_its_comment_and_no_false_claim(marked):
    comments = {"dome_map-code": "=Copied?", "written": "Say *why* $x^2$.\nSee me."}
    give(marked, "right", {"dome_map": 2}, comments)
    grade(marked, "a1")
    page = feedback(marked, "right")
    assert "a1-dome_map: 2 of 5" in page and "hidden case" not in page
    assert "<em>why</em>" in page and "<strong>lower</strong>" in page and page.count("<msup>") == 2
    assert "&lt;img src=x" in page and "<img src=x" not in page
    assert rows(marked)["right"]["comments"] == (
        "a1-dome_map: =Copied?\na1-written: Say *why* $x^2$.\nSee me."
    )


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "[a](javascript:alert(1))",
        "![a](http://example.org/seen.png)",
        r"$\text{<script>alert(1)</script>}$",
        r"$\text{&lt;script&gt;}$ $<script>$",
        r"$\href{javascript:alert(1)}{x}$ $\style{background:url(a)}{x}$",
        r"$$\def\a{\a\a}\a <script>$$",
        r"$\frac{$ $x^^2<script>$",
        "<script>" * 5000,
    ],
    ids=range(9),
)
def test_what_users_type_stays_text(text):
    page = render(text)
    assert page.strip()
    assert not [bad for bad in ("<script", "<img", '="javascript', 'style="b') if bad in page]


def nbgrader(course, *words):
    command = [sys.executable, "-m", "nbgrader", *words, A1.name, "--force"]
    return subprocess.run(command, cwd=course.root, capture_output=True, text=True)


@needs_linux
def test_a_released_course_opens_whole_and_its_buttons_are_harmless(tmp_path):
    course = released_course(tmp_path / "eyes")
    settings = course.root / "nbgrader_config.py"
    settings.write_text(settings.read_text("utf-8") + "# The instructor's own line\n", "utf-8")
    before = rows(course)
    assert grade(course, "a1").marked == 0
    for student, row in rows(course).items():
        assert {column: row[column] for column in before[student]} == before[student]
    assert [row["total"] for row in rows(course).values()] == ["27.5", "22.5", "20"]
    assert rows(course)["101"]["comments"] == "a1-written: Say *why*."
    assert "own line" in settings.read_text("utf-8")

    page, work = feedback(course, "101"), course.notebook("autograded", A1.name, "101").read_bytes()
    assert nbgrader(course, "generate_feedback").returncode == 0
    assert feedback(course, "101") == page and "<img" in page
    assert os.listdir(course.feedback(A1.name, "101").parent) == [f"{A1.name}.html"]  # noqa: PTH208
    refused = nbgrader(course, "autograde")
    assert refused.returncode != 0 and "eyelab course grade" in refused.stderr
    assert course.notebook("autograded", A1.name, "101").read_bytes() == work

    marks = rows(course)
    assert grade(course, "a1", force=True).marked == 3
    assert rows(course) == marks, "a new run changes no mark, and lists none again"
    late = {"Zoë Ōtani_107_assignsubmission_file_/new.ipynb": solved()}
    grade(course, "a1", hand_in(tmp_path / "late", late))
    assert sum(automatic_marks(course, "107").values()) == 20
    nbformat.validate(nbformat.read(course.notebook("autograded", A1.name, "107"), 4))

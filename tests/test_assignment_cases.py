"""The cases in a source notebook follow its solutions, and its recipes reach no student."""

import copy
import re
import zipfile

import nbformat
import numpy as np
import pytest
from assignment_helpers import assignments_of, checks_in
from course_helpers import CLONE
from nbformat import v4

from eyelab.course import CourseError
from eyelab.course.cases import RECIPE, with_checks
from eyelab.course.notebooks import hidden_tests, release_notebook, source_notebook

NAME, SOLUTION, TEST = "place_chances", "a1-place_chances-code", "a1-place_chances"


def released_sources():
    for path in sorted(CLONE.glob("tests/formats/course-*.zip")):
        with zipfile.ZipFile(path) as course:
            for name in course.namelist():
                if re.fullmatch(r"source/.*\.ipynb", name):
                    yield f"{path.stem}-{name[7:9]}", nbformat.reads(course.read(name).decode(), 4)


NEW = source_notebook(assignments_of("course 0")[0])
SOURCES = {"new-a1": NEW, **dict(released_sources())}
each_a1 = pytest.mark.parametrize("label", [label for label in SOURCES if label.endswith("a1")])


def cell(notebook, name):
    return next(each for each in notebook.cells if each.get("id") == name)


def edited(source, name, pattern, new):
    notebook = copy.deepcopy(source)
    cell(notebook, name).source, count = re.subn(pattern, new, cell(notebook, name).source, count=1)
    assert count == 1
    return notebook


def solution_in(notebook):
    names = {"np": np}
    exec(cell(notebook, SOLUTION).source, names)
    return names[NAME]


def changed_cells(one, other):
    return [a.id for a, b in zip(one.cells, other.cells, strict=True) if a != b]


def hints_in(notebook):
    return {hint for case in checks_in(notebook)[NAME][0].cases for hint in case.wrong_answers}


@pytest.mark.parametrize("label", SOURCES)
def test_an_unchanged_source_comes_back_as_it_was(label):
    assert with_checks(SOURCES[label]) == SOURCES[label]


@pytest.mark.parametrize("index", range(6))
def test_a_saved_source_comes_back_as_it_was_and_its_recipes_stay_in_it(index):
    source = nbformat.reads(nbformat.writes(source_notebook(assignments_of("course 0")[index])), 4)
    assert with_checks(source) == source
    run = "\n".join(map(hidden_tests, source.cells))
    for text in (run, nbformat.writes(release_notebook(source))):
        assert not re.search(r"RECIPE|def draw\(|==>|_seed", text)
    seeds = re.findall(r"\d{20,}", "".join(RECIPE.findall(nbformat.writes(source))))
    assert len(set(seeds)) == 2 * len(checks_in(source))


@each_a1
def test_the_checks_follow_a_corrected_constant(label):
    source = edited(SOURCES[label], SOLUTION, r"rates \+ [\d.]+", "rates + 0.3")
    untouched = copy.deepcopy(source)
    corrected = with_checks(source)
    assert source == untouched and with_checks(corrected) == corrected
    assert changed_cells(source, corrected) == ["a1-checks", TEST]
    for check in checks_in(corrected)[NAME]:
        assert check.passes(solution_in(source)) and not check.passes(solution_in(SOURCES[label]))
    assert hints_in(corrected) == (hints_in(NEW) if label == "new-a1" else set())


def test_the_challenges_tests_follow_its_given_cell():
    source = source_notebook(assignments_of("course 0")[5])
    (given,) = (each.id for each in source.cells if "\nchallenge = " in each.source)
    source = edited(source, given, r"noise=\d+", "noise=3")
    corrected = with_checks(source)
    assert changed_cells(source, corrected) == ["a6-accuracy", "a6-speed"]
    assert "noise=3," in hidden_tests(cell(corrected, "a6-speed"))
    assert with_checks(corrected) == corrected


@each_a1
def test_the_same_answers_in_other_words_and_last_digits_change_no_case(label):
    source = edited(SOURCES[label], SOLUTION, r"weights.sum\(\)", "np.sum(weights) * (1 + 1e-5)")
    assert with_checks(source) == source


def test_a_mistake_that_no_longer_fits_loses_only_its_hint():
    source = edited(NEW, SOLUTION, r"weights.sum\(\)", "np.sum(weights) * 100")
    assert hints_in(NEW) - hints_in(with_checks(source)) == {"the chances must add up to 1"}


def test_the_checks_follow_the_recipe():
    reworded = with_checks(edited(NEW, TEST, "the chances must add up to 1", "they add up to 1"))
    assert hints_in(reworded) ^ hints_in(NEW) == {
        "the chances must add up to 1",
        "they add up to 1",
    }
    removed = with_checks(edited(NEW, TEST, r'"a lost factor.*', ""))
    assert len(hints_in(removed)) == len(hints_in(NEW)) - 1
    added = edited(NEW, TEST, r"examples = \[", "examples = [dict(labels=np.eye(7), side=7),")
    assert [check.cases[0].inputs["side"] for check in checks_in(with_checks(added))[NAME]] == [
        7,
        7,
    ]
    reseeded = edited(NEW, TEST, r"\d+\]\n### END RECIPE", "5]\n### END RECIPE")
    assert changed_cells(reseeded, with_checks(reseeded)) == [TEST]


@each_a1
def test_the_instructors_own_code_is_kept_and_can_be_used(label):
    source = edited(SOURCES[label], TEST, "### END HIDDEN", "assert FLOOR > 0\n### END HIDDEN")
    source = edited(source, SOLUTION, r"rates \+ [\d.]+", "rates + FLOOR")
    source.cells.insert(2, v4.new_code_cell("%matplotlib inline\nFLOOR = 0.3\ndisplay(FLOOR)"))
    corrected = with_checks(source)
    assert changed_cells(source, corrected) == ["a1-checks", TEST]
    assert hidden_tests(cell(corrected, TEST)).endswith("strict=True)\nassert FLOOR > 0")


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (SOLUTION, "rates =", "rates ==", "NameError"),
        (SOLUTION, "rates =", "rates rates", "SyntaxError"),
        (SOLUTION, "return ", "", "no case in which the solution returns"),
        (SOLUTION, "    patches =", "    labels += 1\n    patches =", "changes its input `labels`"),
        (
            SOLUTION,
            "    patches =",
            "    while side:\n        side += 1\n    patches =",
            "EndlessLoop",
        ),
        (SOLUTION, "def place_chances", "def chances", "place_chances"),
        (TEST, "def draw", "def drew", "draw"),
        (TEST, "### END RECIPE", "", "BEGIN and END"),
        (TEST, "### BEGIN HIDDEN TESTS", "", "BEGIN and END"),
        ("a1-checks", '"inputs":', "", "JSONDecodeError"),
    ],
)
def test_a_failure_names_its_cell(name, old, new, message):
    with pytest.raises(CourseError, match=f"cell {name}: .*{message}"):
        with_checks(edited(NEW, name, old, new))

"""The lessons as they are saved: what nbval compares with, and what a reader sees unrun."""

import json
import re
from itertools import pairwise

import pytest
from bs4 import BeautifulSoup
from lesson_helpers import LESSONS, printed, read_notebook, widget_of
from refresh_lessons import folded_solution

pytestmark = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def cells_of(path, kind):
    return [cell for cell in read_notebook(path)["cells"] if cell["cell_type"] == kind]


def source(cell):
    return "".join(cell["source"])


def prose(path):
    return "\n".join(map(source, cells_of(path, "markdown")))


def test_it_is_saved_with_confirmed_results_and_nothing_stale(path):
    cells = cells_of(path, "code")
    outputs = [output for cell in cells for output in cell["outputs"]]
    text = "".join(map(printed, cells))
    assert "✓ Confirmed" in text and "not yet" in text and "✗" not in text
    assert not [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"]
    assert "widgets" not in read_notebook(path)["metadata"]
    assert "widget-view" not in json.dumps(outputs)


def test_nbval_compares_every_verdict(path):
    for cell in cells_of(path, "code"):
        if "confirm(" in source(cell):
            assert "✓ Confirmed" in printed(cell), source(cell)
            assert "nbval-ignore-output" not in cell["metadata"].get("tags", [])


def test_a_figure_stands_before_each_set_of_controls(path):
    """Widgets do not show in a saved notebook."""
    for before, cell in pairwise(cells_of(path, "code")):
        if widget_of(cell) == "controls":
            assert printed({"outputs": before["outputs"][-1:]}).startswith("Figure: ")


def test_every_figure_has_a_description_of_its_own(path):
    outputs = [o.get("data", {}) for cell in cells_of(path, "code") for o in cell["outputs"]]
    assert not [kind for data in outputs for kind in data if kind.startswith("image/")]
    pages = ["".join(data.get("text/html", "")) for data in outputs]
    figures = [BeautifulSoup(page, "html.parser") for page in pages if "<img" in page]
    descriptions = [figure.img["alt"] for figure in figures]
    assert descriptions == [figure.figcaption.text for figure in figures]
    assert len(set(descriptions)) == len(descriptions) > 0
    for text in descriptions:
        assert len(text.split()) >= 8 and not re.search(r"\bnan\b|np\.|[$<>{}] *\w+[$>}]", text), (
            text
        )


def test_it_leads_only_to_other_notebooks(path):
    """Students get copies of the notebooks, without the rest of the repository."""
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose(path))
    assert targets
    notebooks = {file.relative_to(path.parent).as_posix() for file in path.parent.rglob("*.ipynb")}
    assert set(targets) <= notebooks
    assert not re.findall(r"README|\b(?:benchmarks|data_scripts|docs|instructor)/", prose(path))


def test_the_map_and_the_lesson_before_lead_to_it_by_its_title(path):
    link = f"[{prose(path).splitlines()[0].removeprefix('# ')}]({path.name})"
    if number := LESSONS.index(path):
        assert link in prose(LESSONS[0])
        assert link in prose(LESSONS[number - 1]).rpartition("**Next:**")[2]


def test_every_exercise_has_its_solution_folded_below_it(path):
    cells = read_notebook(path)["cells"]
    asked = re.findall(r"^def (\w+)\(.*?\n    return \.\.\.", "\n".join(blanks(cells)), re.M | re.S)
    solved = {cell["metadata"].get("solution"): source(cell) for cell in cells}
    assert asked
    for name in asked:
        assert solved.get(name) == folded_solution(path, name)


def blanks(cells):
    return [source(cell) for cell in cells if "\n    return ..." in source(cell)]

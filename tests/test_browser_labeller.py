"""The labeller in JupyterLab, in Chromium, with a kernel that answers only when it is let.

With EYELAB_SCREENSHOTS set to a folder, it saves the labeller there in both themes.
"""

import os
from contextlib import contextmanager
from pathlib import Path

import nbformat
import numpy as np
import PIL.Image
import pytest
from jupyter_lab import LAPTOP, TROUBLE, Notebook, launch_chromium, serve, verdict, wait_until

from eyelab.data import read_csv

pytestmark = pytest.mark.browser

SETUP = """
import time
from pathlib import Path

from eyelab.widgets.labeller import Labeller


def slow(method):
    def wait_first(*arguments, **keywords):
        while Path("hold").exists():
            time.sleep(0.01)
        method(*arguments, **keywords)

    return wait_first


class SlowLabeller(Labeller):
    __init__, handle = slow(Labeller.__init__), slow(Labeller.handle)
"""
CELLS = [
    nbformat.v4.new_code_cell(SETUP, metadata={"jupyter": {"source_hidden": True}}),
    nbformat.v4.new_markdown_cell("If the photo shows no eyes, press X."),
    nbformat.v4.new_code_cell("SlowLabeller('photos')"),
    nbformat.v4.new_code_cell("kept = 1"),
    nbformat.v4.new_markdown_cell("A long lesson.\n\n" * 40),
    nbformat.v4.new_code_cell("last = 1"),
]
LABELLER, BELOW = 2, 3
NOTEBOOK_KEYS = [*"xab12z", "ArrowUp", "ArrowDown", "Enter", "Delete", *"ddmycvhlo", "Shift+M"]


class Page:
    """The notebook, and its labeller as a user sees it."""

    def __init__(self, notebook, folder):
        self.notebook, self.folder, self.page = notebook, folder, notebook.page
        self.widget = self.page.locator(".eyelab-labeller")
        self.picture = self.widget.locator(".stage img")
        self.name = self.widget.get_by_label("Person")

    def run(self):
        """Run the labeller's cell with Shift+Enter, with the pointer far from it."""
        earlier = self.widget.element_handles()
        self.page.mouse.move(0, 0)
        self.notebook.cells.nth(LABELLER).locator(".cm-content").focus()
        self.page.keyboard.press("Shift+Enter")
        for widget in earlier:
            widget.wait_for_element_state("hidden")
        self.picture.wait_for()
        self.page.locator(".jp-WindowedPanel-outer").evaluate("e => (e.scrollTop = 0)")

    @contextmanager
    def kernel_held(self):
        """The kernel deals with nothing that is sent inside this block until its end."""
        (self.folder / "hold").touch()
        try:
            yield
        finally:
            (self.folder / "hold").unlink()
        self.settle()

    def settle(self):
        wait_until(lambda: "Waiting" not in self.text("[role=status]"), "the kernel has answered")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def do(self, *keys):
        for key in keys:
            self.press(key)
            self.settle()

    def enter(self, key, text):
        self.press(key, *text, "Enter")

    def click(self, point, size):
        """Click the pixel at `point`, in a picture that shows the whole of an image of `size`."""
        box = self.picture.bounding_box()
        x, y = (np.add(point, 0.5) / size) * (box["width"], box["height"])
        self.page.mouse.click(box["x"] + x, box["y"] + y)

    def text(self, selector):
        return self.widget.locator(selector).inner_text()

    def rows(self):
        file = self.folder / "photos" / "labels.csv"
        return read_csv(file) if file.exists() else []

    def names(self):
        return [(row.image, row.person) for row in self.rows()]

    def cells(self):
        return self.page.evaluate(
            """() => jupyterapp.shell.currentWidget.content.model.toJSON().cells
                .map((cell) => [cell.id, cell.cell_type, cell.source])"""
        )


@pytest.fixture(scope="module")
def opened(tmp_path_factory, unseen_faces):
    home = tmp_path_factory.mktemp("jupyter")
    folder, faces = home / "notebooks", unseen_faces.images
    (folder / "photos").mkdir(parents=True)
    photos = {"a": faces[70], "b": faces[71], "c": faces[72], "d": faces[20]}
    for name, photo in (photos | {"pair": np.hstack([faces[70], faces[20]])}).items():
        PIL.Image.fromarray(photo).save(folder / "photos" / f"{name}.png")
    kernel = {"name": "python3", "display_name": "Python 3"}
    content = nbformat.v4.new_notebook(cells=CELLS, metadata={"kernelspec": kernel})
    nbformat.write(content, folder / "label.ipynb")
    with launch_chromium() as browser, serve(folder, home) as server:
        notebook = Notebook(browser.new_page(viewport=LAPTOP), *server, "label.ipynb")
        notebook.run_cell(0)
        yield Page(notebook, folder)
        notebook.shut_down()


@pytest.fixture
def lab(opened):
    """A new labeller on unlabelled photos. No test may leave the notebook's cells changed."""
    for file in (opened.folder / "photos").glob("*labels.csv*"):
        file.unlink()
    cells = opened.cells()
    opened.run()
    yield opened
    opened.settle()
    assert opened.cells() == cells
    assert opened.page.locator(TROUBLE).all_inner_texts() == []


def leave_for_another_cell(lab):
    lab.notebook.cells.nth(BELOW).locator(".jp-InputPrompt").click()


def click_its_text(lab):
    leave_for_another_cell(lab)
    lab.widget.locator(".title").click()


def click_a_button(lab):
    leave_for_another_cell(lab)
    lab.widget.get_by_role("button", name="Zoom").click()


def click_the_instructions(lab):
    leave_for_another_cell(lab)
    lab.page.get_by_text("press X.").last.click()


def point_at_it(lab):
    leave_for_another_cell(lab)
    lab.picture.hover()


def scroll_back_from_the_last_cell(lab):
    lab.notebook.cells.last.locator(".jp-InputPrompt").click()
    lab.page.mouse.move(0, 0)
    lab.page.locator(".jp-WindowedPanel-outer").evaluate("e => (e.scrollTop = 0)")


def only_run_the_cell(lab):
    pass


@pytest.mark.parametrize(
    "approach",
    [
        only_run_the_cell,
        click_its_text,
        click_a_button,
        click_the_instructions,
        point_at_it,
        scroll_back_from_the_last_cell,
    ],
)
def test_no_key_reaches_the_notebook(lab, approach):
    approach(lab)
    lab.do("x", "Delete")
    assert verdict(lab.widget) == "✓ Saved as having no eyes." and lab.names() == [("a.png", "")]
    with lab.kernel_held():
        lab.press(*NOTEBOOK_KEYS)


def test_a_key_that_means_nothing_to_the_labeller_is_kept_from_the_notebook_too(lab):
    lab.press("d", "d", "m", "Escape")
    assert lab.rows() == []


def test_someone_typing_in_a_cell_keeps_every_key(lab):
    editor = lab.notebook.cells.nth(BELOW).locator(".cm-content")
    editor.click()
    lab.press("End")
    lab.picture.hover()
    lab.press(*"xab12")
    assert lab.cells()[BELOW][2] == "kept = 1xab12"
    with lab.kernel_held():  # nor does a labeller that appears while they type take any
        lab.page.evaluate(
            """index => {
                const notebook = jupyterapp.shell.currentWidget;
                const cell = notebook.content.widgets[index];
                cell.constructor.execute(cell, notebook.sessionContext);
            }""",
            LABELLER,
        )
        lab.widget.wait_for(state="detached")
    lab.press("End", *["Backspace"] * 5)
    assert lab.rows() == []


@pytest.mark.parametrize("way_out", ["Escape", "Shift+Enter", "click"])
def test_the_notebook_gets_its_keys_back(lab, way_out):
    lab.picture.hover()
    lab.do("z")
    leave_for_another_cell(lab) if way_out == "click" else lab.press(way_out)
    count = len(lab.cells())
    lab.press("b")
    wait_until(lambda: len(lab.cells()) == count + 1, "B has added a cell")
    lab.notebook.command("notebook:undo-cell-action")
    assert lab.text(".title").startswith("a.png")


def test_tab_leads_into_the_labeller_and_out_of_it(lab):
    lab.press("z", "Escape")
    inside = []
    while inside[-2:] != [True, False]:
        lab.press("Tab")
        inside.append(lab.widget.evaluate("e => e.contains(document.activeElement)"))
        assert len(inside) < 40
    lab.do("x", "Delete")
    assert lab.rows() == []


def test_a_key_does_not_accept_a_guess_that_is_out_of_view(lab):
    lab.do("z")
    lab.page.locator(".jp-WindowedPanel-outer").evaluate("e => (e.scrollTop = 900)")
    lab.do("Enter")
    assert lab.rows() == []
    lab.do("Enter")
    assert lab.names() == [("a.png", "")]


def test_the_box_shows_what_is_saved_however_slow_the_kernel_is(lab):
    with lab.kernel_held():
        lab.enter("p", "Ada")
        lab.press("Enter", "p")
    assert lab.name.input_value() == "Ada" and "Carried on from a.png" in lab.text(".about-name")
    lab.do("Enter")  # leaves the box
    with lab.kernel_held():
        lab.press("Enter", "p", *"Be")
    lab.press("n")  # the reply has not overwritten the half-typed name
    with lab.kernel_held():
        lab.press("Enter", "n", "b")
    assert lab.name.input_value() == "Ben" and lab.text(".title").startswith("c.png")
    lab.do("Enter")
    with lab.kernel_held():
        lab.press("p", *"Cem")
        lab.widget.get_by_role("button", name="Accept").click()  # with no Enter after the name
    assert lab.names() == [("a.png", "Ada"), ("b.png", "Ada"), ("c.png", "Ben"), ("d.png", "Cem")]


def test_keys_and_clicks_sent_ahead_save_only_what_was_seen(lab):
    lab.do("z")
    eyes = [[30, 50], [62, 52]]
    with lab.kernel_held():
        for eye in eyes:
            lab.click(eye, (92, 112))
        lab.press("Enter", "Enter", "x")
        lab.click(eyes[0], (92, 112))
        lab.enter("p", "Ben")
    [row] = lab.rows()
    np.testing.assert_allclose(row.eyes, eyes, atol=0.5)
    assert lab.text(".title").startswith("b.png") and lab.name.input_value() == "Ben"
    assert lab.text(".news").count("was not used") == 3


def test_names_typed_without_p_neither_add_a_label_nor_cost_one(lab):
    lab.enter("g", "pair")
    lab.settle()
    for name in ("stephen", "Paul", "Ada"):
        lab.press(*name)
        lab.do("Enter")
        assert f"would be named “{name}”" in lab.text(".question") and lab.rows() == []
    lab.do("Delete", "Enter")
    lab.enter("p", "Ben")
    lab.do("ArrowUp")
    before = (lab.folder / "photos" / "labels.csv").read_bytes()
    assert lab.names() == [("pair.png", "Ada"), ("pair.png", "Ben")]
    for name in ("Joseph", "felix", "xu"):
        lab.do(*name, "Backspace", "Enter")
        assert (lab.folder / "photos" / "labels.csv").read_bytes() == before
    assert "press P first" in lab.text(".news")

    lab.do("x", "Tab")
    assert not lab.widget.evaluate("e => e.contains(document.activeElement)")
    lab.widget.locator(".title").click()
    lab.do("p", *"Eve", "Enter")
    assert "“Ada” would become “Eve”" in lab.text(".question")
    if folder := os.environ.get("EYELAB_SCREENSHOTS"):
        lab.widget.screenshot(path=Path(folder) / "labeller-question.png")
    lab.widget.get_by_role("button", name="Yes (Delete)").click()
    lab.settle()
    lab.name.fill("Evelyn")  # with the mouse, nothing is asked
    lab.do("Enter")
    assert lab.names() == [("pair.png", "Evelyn"), ("pair.png", "Ben")]
    assert not lab.widget.locator(".question").is_visible()


def test_a_rerun_keeps_the_name_of_a_guess_and_knows_of_a_face_that_is_left(lab):
    lab.do(*["Enter"] * 5)
    lab.enter("p", "Ben")
    lab.settle()
    lab.run()
    assert lab.text(".which-face") == "Face 2 of 2" and lab.name.input_value() == "Ben"
    lab.do("b")
    assert lab.text("[role=status]") == "✓ Saved."


def test_both_faces_of_a_pair_are_labelled(lab, unseen_faces):
    lab.enter("g", "PAIR")
    lab.settle()
    lab.enter("p", "Ada")
    lab.do("z")
    second = unseen_faces.eyes[20] + (92, 0)
    with lab.kernel_held():
        for eye in second:
            lab.click(eye, (184, 112))
        lab.enter("p", "<b>Ben")
    [row] = lab.rows()
    np.testing.assert_allclose(row.eyes, second, atol=0.5)
    assert lab.widget.locator(".overview .tag").all_inner_texts() == ["1 Ada", "2 <b>Ben"]
    if folder := os.environ.get("EYELAB_SCREENSHOTS"):
        lab.notebook.save_screenshots(Path(folder) / "labeller")
        lab.widget.locator(".title").click()
    lab.do("Enter")
    assert lab.text(".which-face") == "Face 1 of 2" and lab.name.input_value() == "Ada"
    lab.do("Enter")
    assert lab.names() == [("pair.png", "Ada"), ("pair.png", "<b>Ben")]
    np.testing.assert_allclose(lab.rows()[0].eyes, unseen_faces.eyes[70], atol=3.5)

"""Every lesson in JupyterLab, in Chromium, as a student meets it: `make test-browser`.

Environment variables:
    EYELAB_CHROMIUM     the browser's program, if it is not on the PATH
    EYELAB_SCREENSHOTS  a folder for pictures of every lesson, in the light and the dark theme
    EYELAB_TIMINGS      if set, print the times from a key press to the new picture
"""

import os
import re
import shutil
import statistics
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from accessibility import barriers
from fake_camera import clip_options
from jupyter_lab import LAPTOP, TROUBLE, Notebook, launch_chromium, serve, verdict, wait_until
from lesson_helpers import LESSONS, printed, read_notebook, turned_left, widget_of

from eyelab.data import load_faces

pytestmark = pytest.mark.browser

MESSAGE_LIMIT = 10 * 2**20  # bytes; Jupyter drops a larger message without a word


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with launch_chromium(*clip_options(tmp_path_factory.mktemp("camera"))) as chromium:
        yield chromium


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("jupyter")


@pytest.fixture(scope="module")
def server(browser, home):
    copies = shutil.copytree(LESSONS[0].parent, home / "notebooks")
    with serve(copies, home) as address_and_token:
        yield address_and_token


@pytest.fixture
def notebook(browser, server, path):
    with browser.new_context(viewport=LAPTOP, permissions=["camera"]) as context:
        opened = Notebook(context.new_page(), *server, path.name)
        yield opened
        opened.shut_down()


class Controls:
    """An `Explorer` in a cell's `output`."""

    def __init__(self, output):
        self.box = output.locator(".eyelab-explorer")
        self.image = self.box.locator("img")

    def picture(self):
        """A digest of the picture, or None while one is on its way."""
        return self.image.evaluate(
            """async image => {
                if (!image.complete || !image.naturalWidth) return null;
                const reply = await fetch(image.src).catch(() => null);  // it may just have gone
                if (!reply) return null;
                const digest = await crypto.subtle.digest("SHA-1", await reply.arrayBuffer());
                return new Uint8Array(digest).join();
            }"""
        )

    def settled_picture(self):
        return wait_until(self.picture, "the picture has loaded")

    def press(self, control, key):
        """Returns the milliseconds from the key's press until the new picture had loaded."""
        before = self.settled_picture()
        self.box.evaluate(
            """box => {
                const once = { capture: true, once: true };
                window.delay = null;
                box.addEventListener("keydown", (key) => box.addEventListener(
                    "load", () => (window.delay = performance.now() - key.timeStamp), once), once);
            }"""
        )
        control.press(key)
        name = control.evaluate("e => e.labels[0].innerText")
        what = f"{key} on {name!r} has changed the picture"
        # Waiting inside the page leaves the processor to the kernel, and so the time true.
        try:
            delay = self.box.page.wait_for_function("window.delay").json_value()
        except Exception as error:
            raise AssertionError(f"gave up waiting until {what}") from error
        wait_until(lambda: self.picture() not in (None, before), what)
        if control.get_attribute("type") == "range":  # a screen reader says the value that is shown
            shown = control.evaluate("e => e.nextElementSibling.textContent")
            assert control.get_attribute("aria-valuetext") == shown
        assert self.image.get_attribute("alt") == self.box.locator("[aria-live]").text_content()
        return delay

    def each(self):
        return self.box.locator("input, select").all()

    def to_both_ends(self, control):
        """Leaves `control` at its low end, and returns the delays."""
        keys = control.evaluate(
            """e => {
                const [now, last] = e.options ? [e.selectedIndex, e.length - 1]
                    : [Number(e.value), Number(e.max)];
                return now === last ? ["Home", "End", "Home"] : ["End", "Home"];
            }"""
        )
        return [self.press(control, key) for key in keys]


def move_controls(notebook, indices):
    """Drive the explorers of the cells at `indices`. Returns each one's delays."""
    explorers = {index: Controls(notebook.output(index)) for index in indices}
    starts = {index: explorer.settled_picture() for index, explorer in explorers.items()}
    repeats = 5 if os.environ.get("EYELAB_TIMINGS") else 1
    delays = {index: [] for index in indices}
    for index, explorer in explorers.items():
        assert explorer.settled_picture() == starts[index], "another cell's control moved it"
        assert explorer.each()
        for control in explorer.each() * repeats:
            delays[index] += explorer.to_both_ends(control)

    # Run again, and last first, each cell starts afresh, with one picture that still responds.
    for index, explorer in reversed(explorers.items()):
        old = explorer.box.element_handle()
        notebook.run_cell(index)
        old.wait_for_element_state("hidden")
        assert explorer.settled_picture() == starts[index]
        explorer.to_both_ends(explorer.each()[0])
    return delays


def upload_a_phone_photo(output, home):
    """Twelve megapixels, stored on their side, and too large for one message."""
    face = PIL.Image.fromarray(load_faces("test", "orl").images[70]).resize((3024, 4032))
    grain = np.random.default_rng(0).integers(0, 16, (3024, 4032, 3), np.uint8)
    sideways = np.rot90(np.asarray(face).clip(max=239))[..., None] + grain
    photo = home / "IMG_0001.JPG"
    PIL.Image.fromarray(sideways).save(photo, exif=turned_left(), quality=100, subsampling=0)
    assert photo.stat().st_size > MESSAGE_LIMIT

    with output.page.expect_file_chooser() as chooser:
        output.get_by_role("button", name="Choose a photo").click()
    chooser.value.set_files(photo)
    assert re.fullmatch(
        "✓ IMG_0001.JPG: 3024×4032 pixels, (1 face|a pair of eyes).", verdict(output)
    )
    output.locator("img").wait_for()


def accept_a_guess(output, home):
    """test_browser_labeller.py tries the rest of the labeller."""
    title = output.locator(".title")
    output.get_by_role("button", name="Accept").click()
    title.get_by_text("135 labelled").wait_for()


def look_through_the_camera(output, home):
    """test_browser_camera.py tries the rest of the camera."""
    output.get_by_role("button", name="Start camera").click()
    alert = output.get_by_role("alert")
    output.locator(".timing", has_text="answers a second").or_(alert).wait_for()
    assert alert.all_inner_texts() == []
    if os.environ.get("EYELAB_TIMINGS"):
        output.page.wait_for_timeout(3000)
        print("\n" + output.locator(".timing").inner_text(), file=sys.__stdout__, end="")
    if folder := os.environ.get("EYELAB_SCREENSHOTS"):
        output.screenshot(path=f"{folder}/camera-{output.page.title()[:3]}.png")
    output.get_by_role("button", name="Stop").click()


OTHER_WIDGETS = {
    "upload button": upload_a_phone_photo,
    "labeller": accept_a_guess,
    "camera": look_through_the_camera,
}


def test_the_lessons_have_each_kind_of_widget():
    kinds = {widget_of(cell) for path in LESSONS for cell in read_notebook(path)["cells"]}
    assert kinds == {"", "controls", *OTHER_WIDGETS}


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_runs_and_responds(path, notebook, home, capsys):
    saved = read_notebook(path)["cells"]
    notebook.command("notebook:clear-all-cell-outputs")  # or the saved ones might pass for new
    notebook.run_all()
    assert notebook.page.locator(TROUBLE).all_inner_texts() == []
    for index, cell in enumerate(saved):
        if expected := printed(cell).count("✓"):
            shown = wait_until(notebook.output(index).text_content, "the cell's output is shown")
            assert shown.count("✓") == expected, shown

    widgets = dict(enumerate(map(widget_of, saved)))
    delays = move_controls(notebook, [i for i, kind in widgets.items() if kind == "controls"])
    for index, kind in widgets.items():
        if kind in OTHER_WIDGETS:
            OTHER_WIDGETS[kind](notebook.output(index), home)
    assert notebook.page.locator(TROUBLE).all_inner_texts() == []
    assert barriers(notebook.page, ".jp-OutputArea-output") == []

    if os.environ.get("EYELAB_TIMINGS"):
        with capsys.disabled():
            for index, times in delays.items():
                name = "".join(saved[index]["source"]).splitlines()[-1].partition("(")[0]
                middle, worst = statistics.median(times), max(times)
                print(f"\n{path.stem} {name}: median {middle:.0f} ms, worst {worst:.0f} ms", end="")
    if folder := os.environ.get("EYELAB_SCREENSHOTS"):
        notebook.save_screenshots(Path(folder) / path.stem)


@pytest.mark.parametrize("path", LESSONS[1:2], ids=["unrun"])
def test_a_lesson_that_is_not_yet_run_or_trusted_shows_its_figures_with_their_text(path, notebook):
    saved = re.findall("Figure: (.*)", "\n".join(map(printed, read_notebook(path)["cells"])))
    pictures = notebook.page.locator(".jp-OutputArea-output img")
    wait_until(lambda: pictures.count() == len(saved), "the figures are shown")
    shown = pictures.evaluate_all("all => all.map(one => one.naturalWidth && one.alt)")
    assert shown == saved


@pytest.mark.parametrize("path", LESSONS[1:2], ids=["reopened"])
def test_a_reopened_lesson_says_how_to_get_its_controls_back(path, notebook):
    index = list(map(widget_of, read_notebook(path)["cells"])).index("controls")
    advice = notebook.output(index).get_by_text("Run All Cells")
    notebook.run_all()
    Controls(notebook.output(index)).settled_picture()
    assert advice.count() == 1 and not advice.is_visible()
    notebook.command("docmanager:save")
    notebook.shut_down()
    notebook.page.reload()
    advice.wait_for()

"""Every lesson in JupyterLab, in Chromium, as a student meets it: `make test-browser`.

Environment variables:
    EYELAB_CHROMIUM     the browser's program, if it is not on the PATH
    EYELAB_SCREENSHOTS  a folder for pictures of every lesson, in the light and the dark theme
    EYELAB_TIMINGS      if set, print the times from a key press to the new picture
"""

import os
import shutil
import statistics
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from jupyter_lab import LAPTOP, Notebook, serve, wait_until
from lesson_helpers import LESSONS, printed, read_notebook, turned_left, widget_of

from eyelab.data import load_faces, read_csv

pytestmark = pytest.mark.browser

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
TROUBLE = (
    ".jp-OutputArea [data-mime-type='application/vnd.jupyter.stderr'], "  # tracebacks too
    ".jp-Notebook mjx-merror"  # an equation that could not be typeset
)
MESSAGE_LIMIT = 10 * 2**20  # bytes; Jupyter drops a larger message without a word


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra")
    if named := os.environ.get("EYELAB_CHROMIUM"):
        program = shutil.which(named) or pytest.fail(f"EYELAB_CHROMIUM: no program {named}")
    elif not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("needs Chromium or Chrome: put it on the PATH, or set EYELAB_CHROMIUM")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=program, args=OFFLINE) as chromium,
    ):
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
    with browser.new_context(viewport=LAPTOP) as context:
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
        name = control.evaluate(
            "e => e.closest('.jupyter-widgets').querySelector('label').innerText"
        )
        what = f"{key} on {name!r} has changed the picture"
        # Waiting inside the page leaves the processor to the kernel, and so the time true.
        try:
            delay = self.box.page.wait_for_function("window.delay").json_value()
        except Exception as error:
            raise AssertionError(f"gave up waiting until {what}") from error
        wait_until(lambda: self.picture() not in (None, before), what)
        return delay

    def each(self):
        return self.box.locator(".noUi-handle, select").all()

    def to_both_ends(self, control):
        """Leaves `control` at its low end, and returns the delays."""
        keys = control.evaluate(
            """e => {
                const [now, last] = e.options ? [e.selectedIndex, e.length - 1]
                    : [Number(e.ariaValueNow), Number(e.ariaValueMax)];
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
    assert verdict(output) == "✓ IMG_0001.JPG: 3024×4032 pixels, 1 face."
    output.locator("img").wait_for()


def label_by_clicking(output, home):
    """A click beside a guess moves it there, and is on the disk before any other key."""
    [labels] = (home / "cache").rglob("labels.csv")
    before = {label.image for label in read_csv(labels)}
    title, marks = output.locator(".title"), output.locator(".mark")
    output.get_by_role("button", name="No eyes").click()
    output.get_by_text("Saved as having no eyes").wait_for()
    name = title.inner_text().split(" · ")[0]
    assert name not in before

    image, shares = output.locator("img"), np.array([(0.3, 0.4), (0.7, 0.5)])
    for count, share in enumerate(shares):
        shown = image.bounding_box()
        x, y = share * (shown["width"], shown["height"])
        image.click(position={"x": x, "y": y})
        marks.nth(count).wait_for()
    assert verdict(output) == "✓ Saved."
    [saved] = [label for label in read_csv(labels) if label.image == name]
    with PIL.Image.open(labels.parent / name) as whole:
        np.testing.assert_allclose(saved.eyes, shares * whole.size - 0.5, atol=1)

    output.page.keyboard.press("Enter")
    wait_until(lambda: not title.inner_text().startswith(name), "Enter has opened the next image")


def verdict(output):
    """A widget's line of status, once the kernel has answered."""
    status = output.get_by_role("status")
    wait_until(lambda: status.inner_text().startswith(("✓", "✗")), "the kernel has answered")
    return status.inner_text()


OTHER_WIDGETS = {"upload button": upload_a_phone_photo, "labeller": label_by_clicking}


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

    if os.environ.get("EYELAB_TIMINGS"):
        with capsys.disabled():
            for index, times in delays.items():
                name = "".join(saved[index]["source"]).splitlines()[-1].partition("(")[0]
                middle, worst = statistics.median(times), max(times)
                print(f"\n{path.stem} {name}: median {middle:.0f} ms, worst {worst:.0f} ms", end="")
    if folder := os.environ.get("EYELAB_SCREENSHOTS"):
        notebook.save_screenshots(Path(folder) / path.stem)

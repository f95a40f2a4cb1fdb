"""The camera in JupyterLab, in Chromium, whose fake camera plays a clip of a built-in face.

With EYELAB_TIMINGS set, the widget's own line of timings is printed.
"""

import os
import re
import time

import nbformat
import numpy as np
import pytest
from fake_camera import EYES_AT, SPY, clip_options, is_on
from jupyter_lab import LAPTOP, TROUBLE, Notebook, launch_chromium, serve, wait_until

import eyelab

pytestmark = pytest.mark.browser

CELLS = [
    """
import time

import eyelab
from eyelab.data.strips import strip_around
from eyelab.widgets.camera import Camera
from eyelab.widgets.explorer import slider

locator, detector = eyelab.EyeLocator.pretrained(), eyelab.LabelMapDetector.pretrained()
calls = 0

def look(frame, mode):
    global calls
    calls += 1
    if mode == 1:
        raise ValueError(f"<b>call {calls}</b>")
    time.sleep(0.4 * (mode == 2))
    faces = locator.locate(frame)
    label_map = detector.predict_map(strip_around(frame, faces[0].eyes))
    return faces, label_map, f"{frame.shape} mode {mode} call {calls} y {faces[0].eyes[0, 1]:.0f}"
""",
    'Camera(look, "snapshots", mode=slider("mode", 0, 0, 2))',
]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("camera")


@pytest.fixture(scope="module")
def browser(home):
    with launch_chromium(*clip_options(home)) as chromium:
        yield chromium


@pytest.fixture(scope="module")
def server(browser, home):
    (home / "notebooks").mkdir()
    with serve(home / "notebooks", home) as address_and_token:
        yield address_and_token


class Student:
    def __init__(self, context, server, path):
        cells = list(map(nbformat.v4.new_code_cell, CELLS))
        metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), path)
        context.add_init_script(SPY)
        self.path, self.page = path, context.new_page()
        self.notebook = Notebook(self.page, *server, path.name)
        self.notebook.run_all()
        self.output = self.notebook.output(1)
        self.status = self.output.get_by_role("status")

    def click(self, name):
        self.output.get_by_role("button", name=name).click()

    def start(self):
        self.click("Start camera")
        alert = self.output.get_by_role("alert")
        self.output.locator(".timing", has_text="answers a second").or_(alert).wait_for()
        assert alert.all_inner_texts() == []
        assert is_on(self.page)

    def set_mode(self, mode):
        for key in ["Home", *["ArrowRight"] * mode]:
            self.output.get_by_role("slider").press(key)

    def caption(self, name):
        text = wait_until(self.output.locator(".caption").inner_text, "there is an answer")
        return int(re.search(rf"{name} (\d+)", text)[1])

    def wait_until_off(self):
        started = time.monotonic()
        wait_until(lambda: not is_on(self.page), "the camera is off")
        assert time.monotonic() - started < 20, "only the last resort, of silence, stopped it"


@pytest.fixture
def student(browser, server, home, request):
    with browser.new_context(viewport=LAPTOP, permissions=["camera"]) as context:
        name = re.sub(r"\W", "_", request.node.name)
        student = Student(context, server, home / "notebooks" / f"{name}.ipynb")
        yield student
        # It fails for a kernel that is still restarting, which the server then ends.
        student.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll().catch(() => {})")


def test_it_runs_from_start_to_stop_and_keeps_only_snapshots(student, home, capsys):
    assert student.page.evaluate("streams.length") == 0
    student.start()
    assert "(480, 640) mode 0" in student.output.locator(".caption").inner_text()
    assert abs(student.caption("y") - EYES_AT) <= 3
    student.output.locator(".beside canvas").wait_for()
    orange = """canvas => canvas.getContext("2d").getImageData(0, %d, 640, 1).data
        .some((red, i, row) => i %% 4 === 0 && red > 200 && row[i + 2] < 50)"""
    assert student.output.locator(".frame").evaluate(orange % EYES_AT)
    if os.environ.get("EYELAB_TIMINGS"):
        with capsys.disabled():
            for _ in range(5):
                student.page.wait_for_timeout(2000)
                print("\n" + student.output.locator(".timing").inner_text(), end="")
    if folder := os.environ.get("EYELAB_SCREENSHOTS"):
        student.output.screenshot(path=f"{folder}/camera.png")

    student.notebook.command("@jupyter-widgets/jupyterlab-manager:saveWidgetState")
    student.notebook.command("docmanager:save")
    saved = student.path.read_text("utf-8")
    assert "Viewfinder" in saved and not re.search(r"[\w+/=]{500}", saved)
    assert not list((home / "notebooks").rglob("*.jpg"))

    student.click("Snapshot")
    student.status.filter(has_text="Saved").wait_for()
    (snapshot,) = (home / "notebooks" / "snapshots").iterdir()
    (face,) = eyelab.EyeLocator.pretrained().locate(eyelab.read_image(snapshot))
    assert np.allclose(face.eyes[:, 1], EYES_AT, atol=3)

    student.click("Stop")
    assert not is_on(student.page) and student.status.inner_text() == "The camera is off."
    assert not student.output.locator("canvas:visible").count()
    student.start()


def test_an_error_is_shown_once_and_a_slow_function_builds_no_queue(student):
    student.start()
    student.set_mode(1)
    alert = student.output.get_by_role("alert")
    first = alert.inner_text()
    assert re.match(r"ValueError: <b>call \d+</b>\nin look, line \d+: raise", first)
    student.page.wait_for_timeout(500)
    student.output.get_by_role("slider").press("End")
    wait_until(lambda: student.caption("mode") == 2, "the slow function answers")
    assert alert.all_inner_texts() == [first] and not student.page.locator(TROUBLE).count()
    student.page.wait_for_timeout(500)
    assert student.page.evaluate("mostUnanswered") <= 2
    student.page.evaluate("mostUnanswered = 0")
    before = student.caption("call")
    wait_until(lambda: student.caption("call") >= before + 3, "it has answered again")
    assert student.page.evaluate("mostUnanswered") == 1


def test_it_stops_when_the_cell_is_rerun_or_the_notebook_closed(student):
    student.start()
    student.notebook.run_cell(1)
    student.wait_until_off()
    student.start()
    student.page.evaluate("jupyterapp.shell.currentWidget.dispose()")
    student.wait_until_off()


@pytest.mark.parametrize("ending", ["restartKernel()", "shutdown()"])
def test_it_stops_when_the_kernel_goes(ending, student):
    student.start()
    student.page.evaluate(f"void jupyterapp.shell.currentWidget.sessionContext.{ending}")
    student.wait_until_off()
    student.click("Start camera")
    assert "the kernel has stopped" in student.status.inner_text() and not is_on(student.page)


def test_each_reason_for_no_picture_is_said_plainly(student):
    student.page.context.clear_permissions()  # a browser without a window then refuses
    student.click("Start camera")
    student.status.filter(has_text="Permission to use the camera was refused").wait_for()
    student.page.evaluate(
        """() => { navigator.mediaDevices.getUserMedia = async () => {
            throw new DOMException("", "NotFoundError"); }; }"""
    )
    student.click("Start camera")
    student.status.filter(has_text="No camera was found").wait_for()
    student.page.evaluate("Object.defineProperty(window, 'isSecureContext', { value: false })")
    student.click("Start camera")
    student.status.filter(has_text="This page is not secure").wait_for()

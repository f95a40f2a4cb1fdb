"""`Camera`: any function of a frame, running live on the webcam.

The browser captures, so this works when the kernel is on another computer. It sends a slow
function a frame only once the last is answered, so frames are skipped and no queue builds up.
Frames and answers travel as messages, never as widget state, which a notebook could save.
"""

import base64
import itertools
import time
import traceback
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets
from ipywidgets import ValueWidget as Control

from eyelab.images import read_image
from eyelab.plots.style import HIGHLIGHT, PREDICTION
from eyelab.storage import create
from eyelab.widgets.camera_marks import Marks
from eyelab.widgets.live import Live

Reply = tuple[dict[str, Any], list[bytes]]


class Viewfinder(anywidget.AnyWidget):
    """The buttons and the picture. Each request of the browser gets `respond(request)`."""

    _esm = Path(__file__).with_name("camera.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("camera.css").read_text(encoding="utf-8")
    colours = traitlets.Dict({"seen": PREDICTION, "hidden": HIGHLIGHT}).tag(sync=True)

    def __init__(self, respond: Callable[[dict[str, Any]], Reply]) -> None:
        super().__init__()
        self.on_msg(lambda _, request, __: self.send(*respond(request)))


class Camera(Live, ipywidgets.VBox):
    """Run a function on each frame of the webcam, and draw what it returns.

    The camera starts when Start is clicked. It stops on Stop, and when the cell is rerun, the
    notebook closed or the kernel gone. Only the Snapshot button writes a frame to the disk.

    `function(frame, **values)` gets a grey uint8 frame of at most 640 pixels a side, and the value
    of each of `controls`. It returns faces, boxes (n, 4), points (..., 2), a picture to show beside
    the frame, a line of text or None; or a tuple of several. Snapshot saves in `snapshots`.

    >>> from eyelab import EyeLocator
    >>> Camera(EyeLocator.pretrained().locate)
    Run this cell in JupyterLab to get the camera.
    """

    placeholder = "Run this cell in JupyterLab to get the camera."

    def __init__(
        self,
        function: Callable[..., Any],
        snapshots: str | Path = "~/eyelab-snapshots",
        **controls: Control,
    ) -> None:
        if not callable(function):
            raise TypeError(f"Camera needs a function of a frame, not a {type(function).__name__}")
        self.function, self.controls = function, controls
        self.snapshots = Path(snapshots).expanduser().absolute()
        panel = ipywidgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([panel, Viewfinder(self.respond)])

    def respond(self, request: dict[str, Any]) -> Reply:
        """Answer the browser, whose request holds a JPEG. An error is an answer too."""
        handle = self._save if request["kind"] == "snapshot" else self._look
        try:
            reply, buffers = handle(base64.b64decode(request["jpeg"]))
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            reply, buffers = {"error": _describe(error, self.function)}, []
        return reply | {"kind": request["kind"], "id": request["id"]}, buffers

    def _look(self, jpeg: bytes) -> Reply:
        frame = read_image(jpeg)
        values = {name: control.value for name, control in self.controls.items()}
        started = time.perf_counter()
        answer = self.function(frame, **values)
        milliseconds = 1000 * (time.perf_counter() - started)
        marks = Marks.of(answer)
        return marks.as_message() | {"milliseconds": milliseconds}, marks.pictures

    def _save(self, jpeg: bytes) -> Reply:
        stem = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
        paths = (self.snapshots / f"{stem}_{number}.jpg" for number in itertools.count(1))
        path = next(path for path in paths if not path.exists())
        with create(path) as file:
            file.write(jpeg)
        return {"saved": str(path)}, []


def _describe(error: BaseException, function: Callable[..., Any]) -> str:
    """The error, and the line of `function` that led to it."""
    lines = [f"{type(error).__name__}: {error}"[:1000]]
    for step in traceback.extract_tb(error.__traceback__):
        if step.name == getattr(function, "__name__", None):
            lines.append(f"in {step.name}, line {step.lineno}: {step.line}")
    return "\n".join(lines[:2])

"""Uploading a photo of any usual size, and showing what the shipped models make of it.

ipywidgets' `FileUpload` sends a file as one message, and Jupyter drops a message of over 10 MB
without a word. A phone's photo can be larger, so ours travels in pieces.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets

from eyelab.images import image_size, read_image
from eyelab.plots.photo import PhotoPlot
from eyelab.widgets.figure_view import FigureView
from eyelab.widgets.live import Live

MEGABYTE = 1_000_000


class Upload(anywidget.AnyWidget):
    """An upload button with a status line, which shows what `receive` returns or raises."""

    _esm = Path(__file__).with_name("upload.js").read_text(encoding="utf-8")
    status = traitlets.Unicode("").tag(sync=True)
    max_bytes = traitlets.Int(200 * MEGABYTE).tag(sync=True)
    piece_bytes = traitlets.Int(MEGABYTE // 2).tag(sync=True)

    def __init__(self, receive: Callable[[bytes], str], on_start: Callable[[], None]) -> None:
        super().__init__()
        self._receive, self._on_start = receive, on_start
        self._content = bytearray()
        self.on_msg(lambda _, header, pieces: self.take(header, pieces))

    def take(self, header: dict[str, Any], pieces: Sequence[bytes]) -> None:
        """One message from the browser: a file's name and size, and the piece from `start` on."""
        name, size = header["name"], header["size"]
        if header["start"] == 0:
            self._content.clear()
            self._on_start()
            self.status = f"Receiving {name}… If this stays, choose it again."
        try:
            self._check(size, header["start"])
            self._content += b"".join(pieces)
            if len(self._content) < size:
                return
            self.status = f"✓ {name}: {self._receive(bytes(self._content))}"
        except Exception as error:  # JupyterLab would hide a callback's error in its log
            self.status = f"✗ {name}: {str(error) or type(error).__name__}"
        self._content.clear()

    def _check(self, size: int, start: int) -> None:
        if size == 0:
            raise ValueError("the file is empty.")
        if size > self.max_bytes:
            raise ValueError(f"the file is over the limit of {self.max_bytes // MEGABYTE} MB.")
        if start != len(self._content):
            raise ValueError("part of the file was lost on the way. Choose it again.")


class PhotoUploader(Live, ipywidgets.VBox):
    """A button to upload a photo, above a `plot` that is updated with it.

    `photo` is the last one that could be read, in grey.
    """

    placeholder = "Run this cell in JupyterLab to get the upload button."

    def __init__(self, plot: PhotoPlot) -> None:
        self.plot, self.view = plot, FigureView()
        self.upload = Upload(self._show, self.view.clear)
        super().__init__([self.upload, self.view])

    def _show(self, content: bytes) -> str:
        self.photo = read_image(content)
        self.view.show(self.plot.update(self.photo))
        width, height = image_size(self.photo)
        return f"{width}×{height} pixels, {self.plot.summary()}."

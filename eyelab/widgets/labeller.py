"""`Labeller`: click the eyes of a folder's images, starting from the model's guesses.

The browser only reports clicks and keys, and draws what the kernel has saved.
"""

import base64
import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import PIL.Image
import traitlets

from eyelab.arrays import Floats, Image
from eyelab.cascade.locator import EyeLocator
from eyelab.data import Label
from eyelab.geometry import box_centres, boxes_around, clip_boxes, eye_distance, place_eyes
from eyelab.images import ImageError, find_images, image_size, read_image
from eyelab.plots.pictures import shrink
from eyelab.sdae.detector import LabelMapDetector
from eyelab.widgets.label_file import LabelFile

NO_EYES = np.empty((0, 2))
SHOWN_SIDE = 900  # pixels sent to the browser, at most
ZOOMED = (2.6, 1.7)  # the close view's width and height, in eye distances
NUDGE = 1 / 200  # an arrow key's step, as a share of the view's width
LEAST_APART = 2  # pixels between the two marks
LEAST_ZOOMED = 8  # pixels; the close view takes nearer eyes to be this far apart


class Labeller(anywidget.AnyWidget):
    """Labels one face in each image of `folder`, and saves each change to `labels` at once.

    `person_of(path)` fills in the person, for instance from the name of the image's folder.
    """

    _esm = Path(__file__).with_name("labeller.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("labeller.css").read_text(encoding="utf-8")
    picture = traitlets.Unicode("").tag(sync=True)
    view = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        folder: str | Path,
        labels: str = "labels.csv",
        *,
        locator: EyeLocator | None = None,
        person_of: Callable[[Path], str] = lambda _: "",
    ) -> None:
        folder = Path(folder).expanduser().resolve()
        if not folder.is_dir():
            raise FileNotFoundError(f"there is no folder {folder}")
        self.paths = find_images(folder)
        self.file = LabelFile(folder, folder / labels)
        super().__init__()
        self._locator, self._person_of = locator or EyeLocator.pretrained(), person_of
        self._detector = LabelMapDetector.pretrained()
        self._history: list[tuple[int, Label | None]] = []
        self._person: str | None  # typed, but not yet saved
        self._zoomed, self._replies = True, 0
        self._open(self._next_unlabelled(-1) or 0)
        self._show()
        self.on_msg(lambda _, message, __: self.handle(**message))

    def handle(self, action: str, index: int, value: Any = None) -> None:
        """Do `action` to the image at `index`: the one on the screen when it was asked for."""
        problem = ""
        with self.hold_sync():
            try:
                self.file.refresh()
                if index != self.index:
                    self._open(index)
                getattr(self, f"_on_{action}")(value)
            except Exception as error:  # JupyterLab would hide a callback's error in its log
                problem = f"Not saved: {error}"
            self._show(problem)

    # What the user can do

    def _on_click(self, point: list[float]) -> None:
        """Move the nearer mark to `point`, or add one if there are not yet two."""
        eyes = self._eyes()
        if len(eyes) < 2:
            self._selected, eyes = len(eyes), np.vstack([eyes, point])
        else:
            self._selected = int(np.linalg.norm(eyes - point, axis=1).argmin())
            eyes[self._selected] = point
        self._save(eyes)

    def _on_select(self, eye: int) -> None:
        """Choose the eye that the arrow keys move. Without a mouse, this is how to add one."""
        if eye < len(self._eyes()):
            self._selected = eye
        else:
            usual = place_eyes(box_centres(self._region), (self._region[2] - self._region[0]) / 3)
            self._on_click(usual[len(self._eyes())].tolist())

    def _on_nudge(self, steps: list[int]) -> None:
        if self._selected < len(eyes := self._eyes()):
            eyes[self._selected] += np.multiply(steps, NUDGE * (self._region[2] - self._region[0]))
            self._save(eyes)

    def _on_accept(self, _: None) -> None:
        if self._label() is None:
            if not len(self._guess):
                raise ValueError("there is no guess. Mark the eyes, or choose 'No eyes' or 'Next'.")
            self._save(self._guess)
        if (following := self._next_unlabelled(self.index)) is not None:
            self._open(following)

    def _on_clear(self, _: None) -> None:
        self._save(NO_EYES)
        self._draw()

    def _on_person(self, name: str) -> None:
        self._person = name.strip()
        if self._label():  # naming the person does not accept a guess
            self._save(self._eyes())

    def _on_move(self, step: int) -> None:
        self._open((self.index + step) % len(self.paths))

    def _on_zoom(self, _: None) -> None:
        self._zoomed = not self._zoomed
        self._draw()

    def _on_undo(self, _: None) -> None:
        if self._history:
            index, earlier = self._history[-1]
            self.file.put(self.paths[index], earlier)
            self._history.pop()
            self._open(index)

    # Labels

    def _label(self) -> Label | None:
        return self.file.get(self.paths[self.index])

    def _eyes(self) -> Floats:
        label = self._label()
        return np.array(self._guess if label is None else label.eyes, float)

    def _who(self) -> str:
        """The name just typed, or else the saved one, or else `person_of`'s."""
        if self._person is not None:
            return self._person
        label = self._label()
        return (label and label.person) or self._person_of(self.paths[self.index])

    def _save(self, eyes: Floats) -> None:
        if self._image is None:
            raise ValueError(self._unreadable)
        eyes = np.clip(eyes, 0, np.subtract(image_size(self._image), 1)).round(2)
        if len(eyes) == 2 and eye_distance(eyes) < LEAST_APART:
            raise ValueError("both marks would be on the same spot.")
        if len(eyes) == 2 and eyes[0, 0] > eyes[1, 0]:
            eyes, self._selected = eyes[::-1], 1 - self._selected
        path, earlier = self.paths[self.index], self._label()
        label = earlier or Label(path.relative_to(self.file.folder).as_posix())
        self.file.put(path, replace(label, eyes=eyes, person=self._who()))
        self._history.append((self.index, earlier))
        self._person = None

    def _next_unlabelled(self, after: int) -> int | None:
        order = [*range(after + 1, len(self.paths)), *range(after)]
        return next((index for index in order if self.paths[index] not in self.file), None)

    # The screen

    def _open(self, index: int) -> None:
        path = self.paths[index]
        self.index, self._selected, self._unreadable = index, 0, ""
        self._person = None
        self._image: Image | None = None
        try:
            self._image = read_image(path)
        except (ImageError, OSError) as error:
            self._unreadable = str(error)
        self._guess, self._estimated = self._guess_eyes()
        self._draw()

    def _guess_eyes(self) -> tuple[Floats, bool]:
        if self._image is None:
            return NO_EYES, False
        if faces := self._locator.locate(self._image):
            return faces[0].eyes, faces[0].estimated or not faces[0].visible.all()
        boxes = self._detector.detect(self._image)  # a close-up has eyes, but no whole face
        return (box_centres(boxes), True) if len(boxes) == 2 else (NO_EYES, False)

    def _draw(self) -> None:
        """Fix the part of the image that is shown. It stays put while the marks move."""
        image = np.zeros((3, 4), np.uint8) if self._image is None else self._image
        size, eyes = image_size(image), self._eyes()
        self._region = [0, 0, *size]
        if self._zoomed and len(eyes) == 2:
            extent = np.multiply(ZOOMED, max(float(eye_distance(eyes)), LEAST_ZOOMED))
            box = clip_boxes(boxes_around(eyes.mean(axis=0), extent), size).round().astype(int)
            self._region = box.tolist() if (box[2:] > box[:2]).all() else self._region
        x0, y0, x1, y1 = self._region
        file = io.BytesIO()
        PIL.Image.fromarray(shrink(image[y0:y1, x0:x1], SHOWN_SIDE)).save(file, "jpeg", quality=95)
        self.picture = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"

    def _show(self, problem: str = "") -> None:
        self._replies += 1  # so that the browser hears back even when nothing has changed
        done = sum(path in self.file for path in self.paths)
        name = self.paths[self.index].relative_to(self.file.folder).as_posix()
        self.view = {
            "reply": self._replies,
            "index": self.index,
            "title": f"{name} · {self.index + 1} of {len(self.paths)} · {done} labelled",
            "region": self._region,
            "eyes": self._eyes().tolist(),
            "selected": self._selected,
            "saved": self._label() is not None,
            "person": self._who(),
            "status": f"✗ {problem}" if problem else self._status(done == len(self.paths)),
            "remark": self.file.remark,
        }

    def _status(self, finished: bool) -> str:
        if self._unreadable:
            return f"✗ {self._unreadable}"
        if self._label():
            what = ("Saved as having no eyes.", "One eye saved.", "Saved.")[len(self._eyes())]
            return f"✓ {what} Every image is labelled." if finished else f"✓ {what}"
        if not len(self._guess):
            return "No guess. Click each eye, or press 1 and 2."
        guess = "rough guess" if self._estimated else "guess"
        return f"A {guess}, not saved yet. Correct it, or accept it."

    def __repr__(self) -> str:
        """What a saved notebook shows in the widget's place."""
        return "Run this cell in JupyterLab to get the labeller."

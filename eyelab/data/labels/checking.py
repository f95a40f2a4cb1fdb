"""Checking each label against its image, and gathering the labels of each image."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import dist
from pathlib import Path

import PIL.Image

from eyelab.arrays import Size
from eyelab.data.labels.annotations import Label, Problems, remark_on
from eyelab.data.labels.classes import FACE, is_named
from eyelab.data.labels.image_finder import UPLOAD_PREFIX, ImageFinder
from eyelab.images import IMAGE_SUFFIXES, read_size

OVERHANG = 1.0  # pixels that a label may overhang, since tools disagree on where counting starts
MAX_ASPECT = 5  # a box's width over its height. One eye's is seldom more

# Two eyes or a box as four plain numbers, which are checked ten times faster than a small array.
Coordinates = tuple[float, ...]
Assumptions = defaultdict[str, list[str]]  # what was assumed, and the cases of it


@dataclass(slots=True)
class LabelledImage:
    """All that the labels say of one image file."""

    path: Path
    name: str
    size: Size
    position: str  # of its first label
    assumed: Assumptions
    persons: list[str] = field(default_factory=list)
    pairs: dict[Coordinates, str] = field(default_factory=dict)  # two eye centres, and whose
    boxes: dict[Coordinates, str] = field(default_factory=dict)  # boxes on eyes, and whose
    face_boxes: list[Coordinates] = field(default_factory=list)
    lone_eyes: list[str] = field(default_factory=list)  # the positions of labels with one centre

    def add(self, label: Label, size_may_be_stored: bool) -> None:
        """Add the eyes or the boxes of `label`. One that does not fit raises a ValueError."""
        if label.size and label.size != self.size:
            if not (size_may_be_stored and label.size == self.size[::-1] == self._stored_size()):
                raise ValueError(
                    f"it was drawn on an image of {label.size[0]}x{label.size[1]}, not on "
                    f"{self._describe(label)}. Was the image resized or turned?"
                )
            turned = "turned photos whose size is given as stored, with labels read upright"
            self.assumed[turned].append(self.name)
        if label.person and label.person not in self.persons:
            self.persons.append(label.person)
        if not label.is_eye:
            if label.boxes is not None and is_named(FACE, label.category[0]):
                self.face_boxes += map(tuple, label.boxes.tolist())
        elif label.eyes is not None:
            self._add_eyes(label.eyes.tolist(), label)
        elif label.boxes is not None:
            for box in label.boxes.tolist():
                self._add_box(box, label)
        else:
            raise ValueError("it has no 'bbox'")  # only COCO can give an eye no position

    def _add_eyes(self, given: list[list[float]], label: Label) -> None:
        eyes = [(x, y) for x, y in given if not _stands_for_unseen(x, y, label)]
        if len(eyes) < len(given):
            self._note("labels with an eye at a point such as 0,0 or -1,-1, read as unseen", label)
        for x, y in eyes:
            if not self._is_allowed(x + 0.5, y + 0.5, label):
                raise ValueError(f"the eye at {[x, y]} is outside {self._describe(label)}")
        if len(eyes) == 1:
            self.lone_eyes.append(label.position)
        elif eyes:
            if dist(*eyes) < 1:
                raise ValueError(
                    "the eyes are less than a pixel apart. Coordinates are pixels, not fractions"
                )
            # Some files mean the person's left and some the image's, so the points decide.
            left, right = sorted(eyes, key=lambda eye: eye[0])
            self._keep((*left, *right), self.pairs, label)

    def _add_box(self, box: list[float], label: Label) -> None:
        (x0, y0, x1, y1), (width, height) = box, self.size
        if x0 <= 0 and y0 <= 0 and x1 <= 0 and y1 <= 0:
            self._note("boxes such as 0,0,0,0 or -1,-1,-1,-1, read as an unseen eye", label)
            return
        if not (self._is_allowed(x0, y0, label) and self._is_allowed(x1, y1, label)):
            raise ValueError(f"the box with corners {box} reaches outside {self._describe(label)}")
        if x1 - x0 > MAX_ASPECT * (y1 - y0) and 0 < y0 < y1 < height:
            self._note("boxes so flat that they may span both eyes, each read as one eye", label)
        if not label.is_hidden:  # a truncated eye's box is not clipped, so it keeps its centre
            x0, y0, x1, y1 = max(x0, 0.0), max(y0, 0.0), min(x1, width), min(y1, height)
        if x1 - x0 < 1 or y1 - y0 < 1:
            raise ValueError(
                f"the box with corners {box} is not a pixel wide and high. "
                "Are width and height given for a corner, or fractions for pixels?"
            )
        self._keep((x0, y0, x1, y1), self.boxes, label)

    def _is_allowed(self, x: float, y: float, label: Label) -> bool:
        """Whether a point is in the image. One that is known to be a guess may be beside it."""
        width, height = self.size
        if -OVERHANG <= x <= width + OVERHANG and -OVERHANG <= y <= height + OVERHANG:
            return True
        if label.is_guess and not label.is_hidden:
            self._note("labels with an eye that a model guessed to be outside the image", label)
        is_near = -width / 2 <= x <= 1.5 * width and -height / 2 <= y <= 1.5 * height
        return is_near and (label.is_hidden or label.is_guess)

    def _keep(self, shape: Coordinates, shapes: dict[Coordinates, str], label: Label) -> None:
        """Store `shape` under its person, and note it if it is hidden or repeated."""
        if label.is_hidden:
            self._note("labels with a hidden eye, whose position is used as it is given", label)
        if label.person and shapes.get(shape, "") not in ("", label.person):
            self._note("eyes that an earlier label gives to another person, who keeps them", label)
        elif shape in shapes:
            self._note("repeated labels, each counted once", label)
        shapes[shape] = shapes.get(shape) or label.person

    def _note(self, assumption: str, label: Label) -> None:
        self.assumed[assumption].append(f"{label.file.name}, {label.position}")

    def _describe(self, label: Label) -> str:
        return f"{label.image}, which is {self.size[0]}x{self.size[1]}"

    def _stored_size(self) -> Size:
        with PIL.Image.open(self.path) as picture:
            return picture.size


def gather(
    labels: list[Label], finder: ImageFinder, source: Path, sizes_may_be_stored: bool
) -> list[LabelledImage]:
    """Check every label against its image. Raise with all that are wrong, or say what was assumed.

    With `sizes_may_be_stored`, a label may give a photo's size as it is before EXIF turns it.
    """
    images: dict[Path, LabelledImage] = {}
    assumed: Assumptions = defaultdict(list)
    root = f"{finder.root.as_posix().rstrip('/')}/"
    with Problems() as problems:
        for label, path in finder.pair(labels, problems):
            with problems.at(label.file, label.position):
                if path not in images:
                    name, size = path.as_posix().removeprefix(root), read_size(path)
                    images[path] = LabelledImage(path, name, size, label.position, assumed)
                    _note_other_name(label.image, name, assumed)
                images[path].add(label, sizes_may_be_stored)
    for assumption, cases in assumed.items():
        remark_on(list(dict.fromkeys(cases)), source, assumption)
    return list(images.values())


def _note_other_name(typed: str, found: str, assumed: Assumptions) -> None:
    ending = typed[typed.rfind(".") :].lower()
    if ending in IMAGE_SUFFIXES and not found.lower().endswith(ending):
        assumed["images found under another extension"].append(f"{typed} as {found}")
    if (prefix := UPLOAD_PREFIX.search(typed)) and prefix[0] not in Path(found).name.lower():
        without = "images found without the prefix that Label Studio gives to an upload"
        assumed[without].append(f"{typed} as {found}")


def _stands_for_unseen(x: float, y: float, label: Label) -> bool:
    """Whether a point is a placeholder for an eye that cannot be seen, such as 0,0 or -1,-1."""
    if label.is_hidden or label.is_guess:  # these may truly lie beyond the corner
        return x == y <= 0
    return (x <= 0 and y <= 0) or -1 in (x, y)

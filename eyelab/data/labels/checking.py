"""Checking each label against its image, and gathering the labels of each image."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import dist
from pathlib import Path

import PIL.Image

from eyelab.arrays import Size
from eyelab.data.labels.annotations import (
    UPLOAD_PREFIX,
    ImageFinder,
    Label,
    LabelError,
    fold,
    remark_on,
)
from eyelab.data.labels.classes import FACE, is_named
from eyelab.images import IMAGE_SUFFIXES, ImageError, read_size

OVERHANG = 1.0  # pixels that a label may overhang, since tools disagree on where counting starts
MAX_ASPECT = 5  # a box's width over its height. One eye's is seldom more

# Two eyes or a box as four plain numbers, which are checked ten times faster than a small array.
Coordinates = tuple[float, ...]


@dataclass(slots=True)
class LabelledImage:
    """All that the labels say of one image file."""

    path: Path
    name: str
    size: Size
    position: str  # of its first label
    persons: list[str] = field(default_factory=list)
    pairs: dict[Coordinates, str] = field(default_factory=dict)  # two eye centres, and whose
    boxes: dict[Coordinates, str] = field(default_factory=dict)  # boxes on eyes, and whose
    face_boxes: list[Coordinates] = field(default_factory=list)
    lone_eyes: list[str] = field(default_factory=list)  # the positions of labels with one centre


def gather(
    labels: list[Label], finder: ImageFinder, source: Path, sizes_may_be_stored: bool
) -> list[LabelledImage]:
    """Check every label against its image. Raise with all that are wrong, or say what was assumed.

    With `sizes_may_be_stored`, a label may give a photo's size as it is before EXIF turns it.
    """
    pairs, problems = finder.pair(labels)
    gatherer = _Gatherer(finder.root, sizes_may_be_stored)
    for label, path in pairs:
        try:
            gatherer.add(label, path)
        except (OSError, ImageError, LabelError) as error:
            problems.append(f"{label.where}: {error}")
    if problems:
        raise LabelError(*problems)
    for assumption, cases in gatherer.assumed.items():
        remark_on(list(dict.fromkeys(cases)), source, assumption)
    return list(gatherer.images.values())


class _Gatherer:
    """Groups labels by their image, and records every assumption that it makes about them."""

    def __init__(self, root: Path, sizes_may_be_stored: bool) -> None:
        self.images: dict[Path, LabelledImage] = {}
        self.assumed: dict[str, list[str]] = defaultdict(list)  # what, and the cases of it
        self._prefix = f"{root.as_posix().rstrip('/')}/"
        self._sizes_may_be_stored = sizes_may_be_stored
        self._spellings: dict[str, str] = {}

    def add(self, label: Label, path: Path) -> None:
        """Check `label`, and add its eyes or boxes to the image at `path`."""
        image = self.images.get(path) or self._open(label, path)
        self._check_size(label, image)
        person = self._first_spelling(label.person)
        if person and person not in image.persons:
            image.persons.append(person)
        boxes = [] if label.boxes is None else label.boxes.tolist()
        if label.is_eye and label.eyes is None and label.boxes is None:
            raise LabelError("it has no 'bbox'")  # only COCO can give an eye no place
        if label.is_eye and label.eyes is not None:
            self._add_eyes(label.eyes.tolist(), label, person, image)
        elif label.is_eye:
            for box in boxes:
                self._add_box(box, label, person, image)
        elif is_named(FACE, label.category[0]):
            image.face_boxes += map(tuple, boxes)

    def _open(self, label: Label, path: Path) -> LabelledImage:
        """Start the record of an image, and note if it was found under another name."""
        name = path.as_posix().removeprefix(self._prefix)
        ending = label.image[label.image.rfind(".") :].lower()
        if ending in IMAGE_SUFFIXES and not name.lower().endswith(ending):
            self.assumed["images found under another extension"].append(f"{label.image} as {name}")
        if (prefix := UPLOAD_PREFIX.search(label.image)) and prefix[0] not in path.name.lower():
            without = "images found without the prefix that Label Studio gives to an upload"
            self.assumed[without].append(f"{label.image} as {name}")
        self.images[path] = LabelledImage(path, name, read_size(path), label.position)
        return self.images[path]

    def _first_spelling(self, person: str) -> str:
        """The first spelling of a name: "Ann" and "ann" must not be on two sides of a split."""
        first = self._spellings.setdefault(" ".join(fold(person).split()), person)
        if first != person:
            self.assumed["names taken for another spelling"].append(f"{person} as {first}")
        return first

    def _check_size(self, label: Label, image: LabelledImage) -> None:
        """Raise if the label was drawn on an image of another size."""
        if label.size in (None, image.size):
            return
        if self._sizes_may_be_stored and label.size == image.size[::-1] == _stored_size(image.path):
            turned = "turned photos whose size is given as stored, with labels read upright"
            self.assumed[turned].append(image.name)
            return
        raise LabelError(
            f"it was drawn on an image of {'x'.join(map(str, label.size or ()))}, not on "
            f"{_describe(label, image)}. Was the image resized or turned?"
        )

    def _add_eyes(
        self, given: list[list[float]], label: Label, person: str, image: LabelledImage
    ) -> None:
        """Check a label's eye centres, and add them as a pair or as a lone eye."""
        eyes = [(x, y) for x, y in given if not _stands_for_unseen(x, y, label)]
        if len(eyes) < len(given):
            self._note("labels with an eye at a point such as 0,0 or -1,-1, read as unseen", label)
        for x, y in eyes:
            if not self._is_allowed(x + 0.5, y + 0.5, label, image):
                raise LabelError(f"the eye at {[x, y]} is outside {_describe(label, image)}")
        if len(eyes) == 1:
            image.lone_eyes.append(label.position)
        elif eyes:
            if dist(*eyes) < 1:
                raise LabelError(
                    "the eyes are less than a pixel apart. Coordinates are pixels, not fractions"
                )
            # Some files mean the person's left and some the image's, so the points decide.
            left, right = sorted(eyes, key=lambda eye: eye[0])
            self._keep((*left, *right), image.pairs, label, person)

    def _add_box(self, box: list[float], label: Label, person: str, image: LabelledImage) -> None:
        """Check a box on an eye, and add it, clipped to the image."""
        x0, y0, x1, y1 = box
        if x0 <= 0 and y0 <= 0 and x1 <= 0 and y1 <= 0:
            self._note("boxes such as 0,0,0,0 or -1,-1,-1,-1, read as an unseen eye", label)
            return
        if not (self._is_allowed(x0, y0, label, image) and self._is_allowed(x1, y1, label, image)):
            raise LabelError(
                f"the box with corners {box} reaches outside {_describe(label, image)}"
            )
        if x1 - x0 > MAX_ASPECT * (y1 - y0) and 0 < y0 < y1 < image.size[1]:
            self._note("boxes so flat that they may span both eyes, each read as one eye", label)
        if not label.is_hidden:  # a truncated eye's box keeps its centre
            x0, y0 = max(x0, 0.0), max(y0, 0.0)
            x1, y1 = min(x1, image.size[0]), min(y1, image.size[1])
        if x1 - x0 < 1 or y1 - y0 < 1:
            raise LabelError(
                f"the box with corners {box} is not a pixel wide and high. "
                "Are width and height given for a corner, or fractions for pixels?"
            )
        self._keep((x0, y0, x1, y1), image.boxes, label, person)

    def _is_allowed(self, x: float, y: float, label: Label, image: LabelledImage) -> bool:
        """Whether a point is in the image. One that is known to be a guess may be beside it."""
        width, height = image.size
        if -OVERHANG <= x <= width + OVERHANG and -OVERHANG <= y <= height + OVERHANG:
            return True
        if not (label.is_hidden or label.is_guess):
            return False
        if not label.is_hidden:
            self._note("labels with an eye that a model guessed to be outside the image", label)
        return -width / 2 <= x <= 1.5 * width and -height / 2 <= y <= 1.5 * height

    def _keep(
        self, shape: Coordinates, shapes: dict[Coordinates, str], label: Label, person: str
    ) -> None:
        """Store `shape` under its person, and note it if it is hidden or repeated."""
        if label.is_hidden:
            self._note("labels with a hidden eye, whose position is used as it is given", label)
        if person and shapes.get(shape, "") not in ("", person):
            self._note("eyes that an earlier label gives to another person, who keeps them", label)
        elif shape in shapes:
            self._note("repeated labels, each counted once", label)
        shapes[shape] = shapes.get(shape) or person

    def _note(self, assumption: str, label: Label) -> None:
        self.assumed[assumption].append(f"{label.file.name}, {label.position}")


def _stands_for_unseen(x: float, y: float, label: Label) -> bool:
    """Whether a point is a placeholder for an eye that cannot be seen, such as 0,0 or -1,-1."""
    if label.is_hidden or label.is_guess:  # these may truly lie beyond the corner
        return x == y <= 0
    return (x <= 0 and y <= 0) or -1 in (x, y)


def _stored_size(path: Path) -> Size:
    with PIL.Image.open(path) as picture:
        return picture.size


def _describe(label: Label, image: LabelledImage) -> str:
    return f"{label.image}, which is {image.size[0]}x{image.size[1]}"

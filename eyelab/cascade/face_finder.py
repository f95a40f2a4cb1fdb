"""Finding faces: a permissive cascade proposes windows, and two small networks confirm them.

Each network returns a score and a rough position for the eyes. The first sees only the
cascade's coarse window. The second sees a finer crop, turned upright by the first one's eyes.
"""

from dataclasses import dataclass

import numpy as np

from eyelab.arrays import Bools, Floats, Image, Ints, Size
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.pyramid import STEP, Pyramid, plan_pyramid
from eyelab.cascade.views import View
from eyelab.cascade.windows import cut_windows, image_windows
from eyelab.compiled import inlined, kernel
from eyelab.geometry import transform_each
from eyelab.images import image_size
from eyelab.nn.inputs import standardise
from eyelab.nn.network import Network
from eyelab.storage import Arrays, component, nest_all

WINDOW = 14
COARSE = View.of_face((WINDOW, WINDOW), distance=6, eye_row=4.5)
FINE = View.of_face((28, 28), distance=12, eye_row=9.5)
OUTPUTS = 5  # the log-odds of a face, then each eye's offset in tenths of the eye distance

FACE_SIZE = 2.2  # the side of a face's box, in eye distances
SMALLEST_FACE = 20.0  # pixels; below this an eye is a single dot
FIRST_SEARCH, SECOND_SEARCH = 1 / 5, 1 / 25  # the smallest faces, as shares of the short side

# Thresholds on the log-odds, chosen on validation faces. The second search sees 25 times as
# many windows, and runs only where faces are unlikely, so it asks for more.
SCREEN_THRESHOLD = 0.0
THRESHOLD = 0.0
SECOND_THRESHOLD = 3.0

SAME_GUESS, SAME_FACE = 0.4, 1.2  # eye distances within which two answers are merged

Candidates = tuple[Floats, Floats]  # eyes (n, 2, 2) and log-odds (n,)
NOTHING: Candidates = np.empty((0, 2, 2)), np.empty(0)


@dataclass(frozen=True, eq=False)
class FaceFinder:
    """`train_face_finder` makes one."""

    cascade: Cascade
    screen: Network
    judge: Network

    def find(self, image: Image, min_face: float | None = None) -> Candidates:
        """The rough eyes and the log-odds of every face at least `min_face` pixels wide."""
        if min_face is not None:
            is_deep = min_face < min(image.shape) * FIRST_SEARCH / 2
            return self._search(image, min_face, np.inf, SECOND_THRESHOLD if is_deep else THRESHOLD)
        usual = min(image.shape) * FIRST_SEARCH
        found = self._search(image, usual, np.inf, THRESHOLD)
        if len(found[0]) or usual <= SMALLEST_FACE:
            return found
        return self._search(image, min(image.shape) * SECOND_SEARCH, usual, SECOND_THRESHOLD)

    def _search(
        self, image: Image, smallest: float, largest: float, threshold: float
    ) -> Candidates:
        pyramid = face_pyramid(image, smallest, largest)
        if pyramid is None:
            return NOTHING
        eyes, _ = propose(self.cascade, self.screen, pyramid, pyramid.draw(image), pyramid.allowed)
        crops, matrices = FINE.cut(image[None], eyes)
        return merge(*_ask(self.judge, FINE, crops, matrices), threshold, SAME_FACE)

    def to_arrays(self) -> Arrays:
        return nest_all(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "FaceFinder":
        cascade = Cascade.from_arrays(component("cascade", arrays))
        if cascade.size != WINDOW or not cascade.stages:
            raise ValueError(f"the face cascade needs stages, and windows of {WINDOW} pixels")
        screen, judge = (
            Network.from_arrays(component(name, arrays)).expect(
                view.size[0] * view.size[1], OUTPUTS
            )
            for name, view in (("screen", COARSE), ("judge", FINE))
        )
        return cls(cascade, screen, judge)


def propose(
    cascade: Cascade, screen: Network, pyramid: Pyramid, sheet: Image, allowed: Bools | None
) -> Candidates:
    """What the cascade and the first network make of the `allowed` windows of a sheet."""
    windows = image_windows(sheet, WINDOW, allowed)
    corners = windows.corners(cascade.scan(windows)[0])
    answers = _ask(screen, COARSE, cut_windows(sheet, corners, WINDOW), pyramid.matrices(corners))
    return merge(*answers, SCREEN_THRESHOLD, SAME_GUESS)


@kernel
def face_box(eyes: Floats, size: Size) -> Ints:
    """An upright square around the face with `eyes`, clipped to an image of `size`."""
    across, down = eyes[1, 0] - eyes[0, 0], eyes[1, 1] - eyes[0, 1]
    half = FACE_SIZE * np.hypot(across, down) / 2
    # The face's middle is a third of the eye distance below the eyes'.
    centre = (eyes[0, 0] + across / 2 - down / 3, eyes[0, 1] + down / 2 + across / 3)
    box = np.empty(4, np.int64)
    for axis in range(2):
        box[axis] = min(max(round(centre[axis] + 0.5 - half), 0), size[axis])
        box[axis + 2] = min(max(round(centre[axis] + 0.5 + half), 0), size[axis])
    return box


def face_pyramid(image: Image, smallest: float, largest: float = np.inf) -> Pyramid | None:
    """The levels at which faces from `smallest` to `largest` pixels wide fill the window."""
    in_window = FACE_SIZE * COARSE.distance
    # A level also finds faces half a step smaller than its own.
    first_scale = in_window / (max(smallest, SMALLEST_FACE) * STEP**0.5)
    return plan_pyramid(image_size(image), WINDOW, first_scale, in_window / (largest * STEP**0.5))


def _ask(network: Network, view: View, crops: Image, matrices: Floats) -> Candidates:
    """The eyes, in the image, and the log-odds that `network` gives each crop."""
    points, log_odds = _read_outputs(network(standardise(crops)), view.eyes, view.distance / 10)
    return transform_each(matrices, points), log_odds


@kernel
def _read_outputs(outputs: Floats, expected: Floats, unit: float) -> Candidates:
    points = np.empty((len(outputs), 2, 2))
    for i, eye, axis in np.ndindex(points.shape):
        points[i, eye, axis] = expected[eye, axis] + unit * outputs[i, 1 + 2 * eye + axis]
    return points, outputs[:, 0].astype(np.float64)


@kernel
def merge(eyes: Floats, log_odds: Floats, threshold: float, tolerance: float) -> Candidates:
    """The candidates above `threshold`, less those within `tolerance` of a better one."""
    if eyes.shape != (len(log_odds), 2, 2):
        raise ValueError("each candidate needs two eyes and a score")
    waiting = np.nonzero(log_odds > threshold)[0]
    kept = np.empty(len(waiting), np.int64)
    count = 0
    while len(waiting):
        best = kept[count] = waiting[np.argmax(log_odds[waiting])]
        count += 1
        left = 0
        for other in waiting:
            if _separation(eyes[best], eyes[other]) > tolerance:
                waiting[left] = other
                left += 1
        waiting = waiting[:left]
    return eyes[kept[:count]], log_odds[kept[:count]]


@inlined
def _separation(first: Floats, second: Floats) -> float:
    """How far apart two pairs of eyes are, in eye distances of the larger."""
    apart = max(_squared(first[0], second[0]), _squared(first[1], second[1]))
    return np.sqrt(apart / max(_squared(first[0], first[1]), _squared(second[0], second[1])))


@inlined
def _squared(a: Floats, b: Floats) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2

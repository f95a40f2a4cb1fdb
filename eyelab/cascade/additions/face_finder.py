"""Finding faces: a permissive cascade proposes windows, and two small networks confirm them.

Each network returns a score and a rough position for the eyes. The first sees only the
cascade's coarse window. The second sees the edges in a finer crop, turned upright by the first
one's eyes. One reads grey levels and the other edges, so they are seldom wrong together.
"""

import math
from dataclasses import dataclass

import numpy as np

from eyelab.arrays import Bools, Floats, Image, Ints, Size
from eyelab.cascade.additions.edges import edge_count, edge_directions
from eyelab.cascade.additions.pyramid import STEP, Pyramid, plan_pyramid
from eyelab.cascade.cascade import Cascade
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
FINE = View.of_face((38, 38), distance=14, eye_row=13.5)
CELL = 3  # pixels, for the edges in a fine crop
ROW_STEP = 2  # between the rows of windows in the first look
OUTPUTS = 5  # the log-odds of a face, then each eye's offset in tenths of the eye distance

FACE_SIZE = 2.2  # the side of a face's box, in eye distances
SMALLEST_FACE = 20.0  # pixels; below this an eye is a single dot
FIRST_SEARCH, SECOND_SEARCH = 1 / 5, 1 / 25  # the smallest faces, as shares of the short side
NEAR_LIMIT = 1.2  # times the first search's smallest face

# These were chosen on validation faces and on pictures without any.
SCREEN_THRESHOLD = -2.0  # log-odds
SCREEN_WEIGHT, JUDGE_WEIGHT, BIAS = 0.88, 0.83, -8.1  # of the two networks, in a face's log-odds
DOUBT = 5.0  # log-odds this close to 0 are judged again, on a better-aligned crop
SMALL_FACE_THRESHOLD = 4.4  # there are 25 times as many small windows to be wrong about

SAME_GUESS, SAME_FACE = 0.4, 1.2  # eye distances within which two answers are merged
SOFTNESS = 4.0  # in a merge, an answer this much less sure counts for 1/e

Candidates = tuple[Floats, Floats]  # eyes (n, 2, 2) and log-odds (n,)
NOTHING: Candidates = np.empty((0, 2, 2)), np.empty(0)


@dataclass(frozen=True, eq=False)
class FaceFinder:
    """`train_face_finder` makes one."""

    quick: Cascade
    thorough: Cascade  # slower, and tried only where the quick one leads to no face
    screen: Network
    judge: Network

    def find(self, image: Image, min_face: float | None = None) -> Candidates:
        """The rough eyes and the log-odds of every face at least `min_face` pixels wide."""
        usual = min(image.shape) * FIRST_SEARCH
        large = max(usual, min_face or 0)
        # A clear face shows in several rows of windows, so the first look skips every other one.
        found = self._search(image, face_pyramid(image, large, row_step=ROW_STEP), self.quick, 0.0)
        if len(found[0]) == 0:
            found = self._search(image, face_pyramid(image, large), self.thorough, 0.0)
        if min_face is None:
            # A face at the lower limit is likely one of a crowd, most of which lies below it.
            if len(found[0]) and _smallest_face(found[0]) > NEAR_LIMIT * usual:
                return found
            min_face = min(image.shape) * SECOND_SEARCH
        if max(min_face, SMALLEST_FACE) >= usual:
            return found
        pyramid = face_pyramid(image, min_face, usual)
        small = self._search(image, pyramid, self.quick, SMALL_FACE_THRESHOLD)
        eyes, log_odds = (np.concatenate(both) for both in zip(found, small, strict=True))
        return merge(eyes, log_odds, 0.0, SAME_FACE)

    def _search(
        self, image: Image, pyramid: Pyramid | None, cascade: Cascade, threshold: float
    ) -> Candidates:
        if pyramid is None:
            return NOTHING
        eyes, support = propose(cascade, self.screen, pyramid, pyramid.draw(image), pyramid.allowed)
        support += SOFTNESS * math.log(pyramid.row_step)  # for the rows that were skipped
        for _ in range(2):
            crops, matrices = FINE.cut(image[None], eyes)
            eyes, verdicts = _ask(self.judge, judge_inputs(crops), FINE, matrices)
            log_odds, in_doubt = _weigh(support, verdicts)
            if not in_doubt:
                break
        return merge(eyes, log_odds, threshold, SAME_FACE)

    def to_arrays(self) -> Arrays:
        return nest_all(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "FaceFinder":
        quick, thorough = (Cascade.from_arrays(component(n, arrays)) for n in ("quick", "thorough"))
        if not all(cascade.size == WINDOW and cascade.stages for cascade in (quick, thorough)):
            raise ValueError(f"a face cascade needs stages, and windows of {WINDOW} pixels")
        screen, judge = (Network.from_arrays(component(n, arrays)) for n in ("screen", "judge"))
        screen.expect(WINDOW**2, OUTPUTS)
        judge.expect(edge_count(FINE.size, CELL), OUTPUTS)
        return cls(quick, thorough, screen, judge)


def propose(
    cascade: Cascade,
    screen: Network,
    pyramid: Pyramid,
    sheet: Image,
    allowed: Bools | None,
) -> Candidates:
    """What the cascade and the first network make of the `allowed` windows of a sheet."""
    windows = image_windows(sheet, WINDOW, allowed)
    corners = windows.corners(cascade.scan(windows)[0])
    inputs = standardise(cut_windows(sheet, corners, WINDOW))
    answers = _ask(screen, inputs, COARSE, pyramid.matrices(corners))
    return merge(*answers, SCREEN_THRESHOLD, SAME_GUESS)


def _smallest_face(eyes: Floats) -> float:
    return FACE_SIZE * min(math.dist(*pair) for pair in eyes.tolist())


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


def face_pyramid(
    image: Image, smallest: float, largest: float = np.inf, row_step: int = 1
) -> Pyramid | None:
    """The levels at which faces from `smallest` to `largest` pixels wide fill the window."""
    in_window = FACE_SIZE * COARSE.distance
    # A level also finds faces half a step smaller than its own.
    first_scale = in_window / (max(smallest, SMALLEST_FACE) * STEP**0.5)
    return plan_pyramid(
        image_size(image), WINDOW, first_scale, in_window / (largest * STEP**0.5), row_step
    )


def judge_inputs(crops: Image) -> Floats:
    return edge_directions(crops, CELL)


def _ask(network: Network, inputs: Floats, view: View, matrices: Floats) -> Candidates:
    """The eyes, in the image, and the log-odds that `network` gives each crop."""
    points, log_odds = _read_outputs(network(inputs), view.eyes, view.distance / 10)
    return transform_each(matrices, points), log_odds


@kernel
def _read_outputs(outputs: Floats, expected: Floats, unit: float) -> Candidates:
    points = np.empty((len(outputs), 2, 2))
    for i, eye, axis in np.ndindex(points.shape):
        points[i, eye, axis] = expected[eye, axis] + unit * outputs[i, 1 + 2 * eye + axis]
    return points, outputs[:, 0].astype(np.float64)


@kernel
def _weigh(support: Floats, verdicts: Floats) -> tuple[Floats, bool]:
    """Both networks' opinions as one log-odds for each face, and whether any is in doubt."""
    log_odds = SCREEN_WEIGHT * support + JUDGE_WEIGHT * verdicts + BIAS
    return log_odds, bool((np.abs(log_odds) < DOUBT).any())


@kernel
def merge(eyes: Floats, log_odds: Floats, threshold: float, tolerance: float) -> Candidates:
    """The candidates above `threshold`, less those within `tolerance` of a better one.

    The survivor moves to the mean of those that made the same guess, and gains their support:
    a real face is seen by many windows, and a false one by few.
    """
    if eyes.shape != (len(log_odds), 2, 2):
        raise ValueError("each candidate needs two eyes and a score")
    waiting = np.nonzero(log_odds > threshold)[0]
    merged, scores = np.zeros((len(waiting), 2, 2)), np.empty(len(waiting))
    count = 0
    while len(waiting):
        best = waiting[np.argmax(log_odds[waiting])]
        left, total = 0, 0.0
        for other in waiting:
            separation = 0.0 if other == best else _separation(eyes, best, other)
            if separation <= SAME_GUESS:
                weight = np.exp((log_odds[other] - log_odds[best]) / SOFTNESS)
                total += weight
                for eye, axis in np.ndindex(2, 2):
                    merged[count, eye, axis] += weight * eyes[other, eye, axis]
            elif separation > tolerance:
                waiting[left] = other
                left += 1
        merged[count] /= total
        scores[count] = log_odds[best] + SOFTNESS * np.log(total)
        waiting, count = waiting[:left], count + 1
    return merged[:count], scores[:count]


@inlined
def _separation(eyes: Floats, i: np.integer, j: np.integer) -> float:
    """How far apart two candidates' eyes are, in eye distances of the larger."""
    apart = max(_squared(eyes[i, 0], eyes[j, 0]), _squared(eyes[i, 1], eyes[j, 1]))
    return np.sqrt(apart / max(_squared(eyes[i, 0], eyes[i, 1]), _squared(eyes[j, 0], eyes[j, 1])))


@inlined
def _squared(a: Floats, b: Floats) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2

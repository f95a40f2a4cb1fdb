"""Finding faces: a permissive cascade proposes windows, and small networks judge them in turn.

Each judge scores a crop and says where the eyes are in it. The first reads the grey levels in the
cascade's own window. The later ones read the edges in ever finer crops, each turned upright by the
eyes that the judge before it gave. They cost more, and have fewer candidates left to look at.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from eyelab.arrays import Bools, Floats, Image, Ints, Size
from eyelab.cascade.additions.crop_network import CropNetwork
from eyelab.cascade.additions.pyramid import STEP, Pyramid, plan_pyramid, pyramid_scales
from eyelab.cascade.additions.suppression import Candidates, face_centre, suppress
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.views import View
from eyelab.cascade.windows import cut_windows, image_windows
from eyelab.compiled import kernel
from eyelab.geometry import FACE_SIZE, scale_points, transform_each
from eyelab.images import image_size
from eyelab.resample import resize
from eyelab.storage import Arrays, component, nest_all, numbered

WINDOW = 14
COARSE = View.of_face((WINDOW, WINDOW), distance=6, eye_row=4.5)
EVEN_ROWS, ODD_ROWS = slice(0, None, 2), slice(1, None, 2)  # of windows
OUTPUTS = 5  # the log-odds of a face, then each eye's offset in tenths of the eye distance

SMALLEST_FACE = 20.0  # pixels; below this an eye is a single dot
DEFAULT_FACE, DEFAULT_FRACTION = 24.0, 1 / 60  # the smallest by default: pixels, of the short side
LEVELS = 3  # on a sheet
COARSE_SIDE = 42  # pixels: the levels whose short side is at most this share the first sheet
GIVEN = 8.0  # the log-odds that a user's guess starts with, as a fair face has from the first judge
DETAIL = 3.0  # the judges' crops need this many times the resolution of a sheet's largest level

NOTHING: Candidates = np.empty((0, 2, 2)), np.empty(0)


@dataclass(frozen=True, eq=False)
class Judge:
    """One network of the face finder, and how its opinion is weighed.

    A candidate's new log-odds is `weights` times four terms: its log-odds so far, the network's,
    the log of the image's side in eye distances, and 1. The third term asks more of a small
    face, since there are many more small windows to be wrong about.
    """

    reader: CropNetwork
    weights: Floats

    def __call__(self, crops: Image, matrices: Floats, so_far: Floats, size: Size) -> Candidates:
        """The eyes and new log-odds of `crops`, which `matrices` map into an image of `size`."""
        view, outputs = self.reader.view, self.reader(crops)
        eyes = transform_each(matrices, _eyes_in_crops(outputs, view.eyes, view.distance / 10))
        return eyes, _weigh(self.weights, so_far, outputs, eyes, math.sqrt(size[0] * size[1]))

    def review(self, image: Image, eyes: Floats, so_far: Floats) -> Candidates:
        """The same for crops of `image`, cut at the candidates' `eyes`."""
        return self(*self.reader.view.cut(image[None], eyes), so_far, image_size(image))

    def to_arrays(self) -> Arrays:
        return {**self.reader.to_arrays(), "weights": self.weights}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        weights = arrays["weights"].astype(float)
        if weights.shape != (4,) or not np.isfinite(weights).all():
            raise ValueError("a judge needs four finite weights")
        return cls(CropNetwork.from_arrays(arrays, OUTPUTS), weights)


@dataclass(frozen=True, eq=False)
class FaceFinder:
    """Finds faces, and guesses where their eyes are. `train_face_finder` makes one."""

    quick: Cascade
    thorough: Cascade  # lets more windows through, for the sheet that has few
    judges: Sequence[Judge]

    def find(
        self, image: Image, min_face: float | None = None, max_faces: int | None = None
    ) -> Candidates:
        """The rough eyes (n, 2, 2) and the log-odds (n,) of the faces in `image`, largest first.

        The search goes from large faces to small ones, a sheet of scales at a time. So it can
        stop as soon as it has `max_faces` that no later sheet could outgrow.
        """
        (eyes, log_odds), distances = NOTHING, []
        for pyramid, is_thorough, smallest in plan_search(image_size(image), min_face):
            cascade = self.thorough if is_thorough else self.quick
            found, their_odds = self._search(cascade, image, pyramid)
            if len(found):
                together = np.concatenate([eyes, found]), np.concatenate([log_odds, their_odds])
                eyes, log_odds = suppress(*together, final=True)
                distances = [math.dist(*pair) for pair in eyes.tolist()]
            if max_faces and sum(distance >= smallest for distance in distances) >= max_faces:
                break
        largest = sorted(range(len(eyes)), key=lambda face: -distances[face])[:max_faces]
        return eyes.take(largest, axis=0), log_odds.take(largest)

    def check(self, image: Image, guesses: Floats) -> Candidates:
        """With no search: `guesses` (n, 2, 2), improved wherever the judges see a face there."""
        eyes, log_odds = guesses, np.full(len(guesses), GIVEN)
        for judge in self.judges[1:]:
            eyes, log_odds = judge.review(image, eyes, log_odds)
        return np.where(log_odds[:, None, None] > 0, eyes, guesses), log_odds

    def search_sheet(
        self, cascade: Cascade, image: Image, pyramid: Pyramid, sheet: Image, allowed: Bools | None
    ) -> Candidates:
        """The `allowed` windows of a `sheet` of `image` that pass the cascade and every judge."""
        windows = image_windows(sheet, WINDOW, allowed)
        corners = windows.corners(cascade.scan(windows)[0])
        crops, matrices = cut_windows(sheet, corners, WINDOW), pyramid.matrices(corners)
        found = self.judges[0](crops, matrices, np.zeros(len(crops)), pyramid.image_size)
        found = suppress(*found, final=False)
        for judge in self.judges[1:]:
            if len(found[0]):
                found = suppress(*judge.review(image, *found), final=False)
        return found

    def _search(self, cascade: Cascade, image: Image, pyramid: Pyramid) -> Candidates:
        if pyramid.image_size == image_size(image):
            return self.search_sheet(cascade, image, pyramid, pyramid.draw(image), pyramid.allowed)
        copy = resize(image, pyramid.image_size)
        eyes, log_odds = self.search_sheet(
            cascade, copy, pyramid, pyramid.draw(copy), pyramid.allowed
        )
        return scale_points(eyes, np.divide(image_size(image), pyramid.image_size)), log_odds

    def to_arrays(self) -> Arrays:
        judges = {f"judges/{number}": judge for number, judge in enumerate(self.judges)}
        return nest_all({"quick": self.quick, "thorough": self.thorough} | judges)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        quick, thorough = (Cascade.from_arrays(component(n, arrays)) for n in ("quick", "thorough"))
        if not all(cascade.size == WINDOW and cascade.stages for cascade in (quick, thorough)):
            raise ValueError(f"a face cascade needs stages, and windows of {WINDOW} pixels")
        judges = [Judge.from_arrays(part) for part in numbered(component("judges", arrays))]
        if len(judges) < 2 or judges[0].reader.view.size != COARSE.size:
            raise ValueError("a face finder needs a judge of the cascade's windows, and another")
        return cls(quick, thorough, judges)


class Sheet(NamedTuple):
    """One step of the search."""

    pyramid: Pyramid
    is_thorough: bool  # which cascade scans it
    smallest: float  # the eye distance down to which the search is then done


@lru_cache(maxsize=8)  # a video's frames, and most folders' photos, share one size
def plan_search(size: Size, min_face: float | None) -> list[Sheet]:
    """The sheets for an image of `size`, coarsest first.

    A face shows in several rows of windows, so the even rows will mostly do. But the coarse levels
    have few windows, so there we can afford the odd rows too, and to let more of them through.
    """
    smallest = max(min_face or max(DEFAULT_FACE, DEFAULT_FRACTION * min(size)), SMALLEST_FACE)
    # A level also finds faces half a step smaller than its own.
    scales = pyramid_scales(size, WINDOW, FACE_SIZE * COARSE.distance / (smallest * STEP**0.5))
    coarse = [scale for scale in scales if scale * min(size) <= COARSE_SIDE]
    ends = range(len(scales) - len(coarse), 0, -LEVELS)
    later = [(scales[max(end - LEVELS, 0) : end], EVEN_ROWS) for end in ends]
    steps = [(coarse, EVEN_ROWS), (coarse, ODD_ROWS), *later]
    return [_plan_sheet(size, levels, rows) for levels, rows in steps if levels]


def _plan_sheet(size: Size, scales: list[float], rows: slice) -> Sheet:
    # Cutting many crops from a large photo is slow, so its sheets work from a smaller copy.
    shrink = DETAIL * scales[0] if DETAIL * scales[0] < 1 / 3 else 1
    copy_size = round(size[0] * shrink), round(size[1] * shrink)
    pyramid = plan_pyramid(copy_size, WINDOW, [scale / shrink for scale in scales], rows)
    return Sheet(pyramid, rows == ODD_ROWS, COARSE.distance / (scales[0] * STEP**0.5))


def face_box(eyes: Floats, size: Size) -> Ints:
    """An upright square around the face with `eyes`, clipped to an image of `size`."""
    (x, y), half = face_centre(eyes), FACE_SIZE * math.dist(*eyes.tolist()) / 2
    edges = zip((x - half, y - half, x + half, y + half), size + size, strict=True)
    return np.array([min(max(round(edge + 0.5), 0), limit) for edge, limit in edges])


@kernel
def _eyes_in_crops(outputs: Floats, expected: Floats, unit: float) -> Floats:
    points = np.empty((len(outputs), 2, 2))
    for i, eye, axis in np.ndindex(points.shape):
        points[i, eye, axis] = expected[eye, axis] + unit * outputs[i, 1 + 2 * eye + axis]
    return points


@kernel
def _weigh(weights: Floats, so_far: Floats, outputs: Floats, eyes: Floats, side: float) -> Floats:
    log_odds = np.empty(len(eyes))
    for i in range(len(eyes)):
        distance = np.hypot(eyes[i, 1, 0] - eyes[i, 0, 0], eyes[i, 1, 1] - eyes[i, 0, 1])
        log_odds[i] = weights[0] * so_far[i] + weights[1] * outputs[i, 0] + weights[3]
        log_odds[i] += weights[2] * np.log(side / max(distance, 1.0))
    return log_odds

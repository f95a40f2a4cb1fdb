"""The face finder's second stage: a network that reads each candidate's crop, and corrects it.

A candidate is a few points. The first two are its *anchors*: where its eyes would be if it looked
at the camera. They give its position, size and roll, and keep their distance when the head turns.
The last two are its eyes, with its nose before them. If it has only two points, they are both.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from eyelab.arrays import Floats, Image, Size
from eyelab.cascade.additions.suppression import Candidates
from eyelab.compiled import kernel
from eyelab.images import image_size
from eyelab.nn.crop_network import CropNetwork
from eyelab.nn.view import View
from eyelab.storage import Arrays

ANCHORS, NOSE, EYES = slice(2), 2, slice(-2, None)  # among a candidate's points
USUAL_POINTS = np.array([(0, 0), (1, 0), (0.5, 0.55), (0, 0), (1, 0)])  # of a frontal face


@dataclass(frozen=True, eq=False)
class Verifier:
    """One pass of a network over the candidates, and the weights that add its score to theirs.

    A candidate's new log-odds is `weights` times four terms: its log-odds so far, the network's,
    the log of the image's side in eye distances, and 1. The third term can ask more of a small
    face, since there are many more small windows to be wrong about.
    """

    reader: CropNetwork
    weights: Floats

    def __call__(self, crops: Image, matrices: Floats, so_far: Floats, size: Size) -> Candidates:
        """The points and new log-odds of `crops`, which `matrices` map into an image of `size`."""
        outputs, log_odds = self.reader(crops), np.empty(len(crops))
        points = points_from(outputs, self.reader.view, matrices)
        _weigh(self.weights, so_far, outputs, points, math.sqrt(size[0] * size[1]), log_odds)
        return Candidates(points, log_odds)

    def review(self, image: Image, candidates: Candidates) -> Candidates:
        """The corrected points and new log-odds of `candidates`, from upright crops of `image`."""
        crops, matrices = self.reader.view.cut(image[None], candidates.points[:, ANCHORS])
        return self(crops, matrices, candidates.log_odds, image_size(image))

    def to_arrays(self) -> Arrays:
        return {**self.reader.to_arrays(), "weights": self.weights}

    @classmethod
    def from_arrays(cls, arrays: Arrays, same_reader: CropNetwork | None = None) -> Self:
        """The reverse of `to_arrays`. A further pass of the `same_reader` has only its weights."""
        weights = arrays["weights"].astype(float)
        if weights.shape != (4,) or not np.isfinite(weights).all():
            raise ValueError("a verifier needs four finite weights")
        if same_reader and len(arrays) == 1:
            return cls(same_reader, weights)
        return cls(CropNetwork.from_arrays(arrays, 1 + 2 * 2, 1 + USUAL_POINTS.size), weights)


def points_from(outputs: Floats, view: View, matrices: Floats) -> Floats:
    """The points that a network's `outputs` stand for, in the image that `matrices` map into.

    After the log-odds come the points' offsets from USUAL_POINTS, in tenths of the eye distance.
    """
    points = np.empty((len(outputs), outputs.shape[1] // 2, 2))
    _place_points(outputs, view.eyes, matrices, points)
    return points


@kernel
def _place_points(outputs: Floats, eyes: Floats, matrices: Floats, points: Floats) -> None:
    distance = eyes[1, 0] - eyes[0, 0]
    for i, k, axis in np.ndindex(points.shape):
        x = eyes[0, 0] + distance * (USUAL_POINTS[k, 0] + outputs[i, 2 * k + 1] / 10)
        y = eyes[0, 1] + distance * (USUAL_POINTS[k, 1] + outputs[i, 2 * k + 2] / 10)
        row = matrices[i, axis]
        points[i, k, axis] = row[0] * x + row[1] * y + row[2]


@kernel
def _weigh(
    weights: Floats, so_far: Floats, outputs: Floats, eyes: Floats, side: float, log_odds: Floats
) -> None:
    """Fill in each candidate's new `log_odds`, as `Verifier` describes it."""
    for i in range(len(eyes)):
        squared = (eyes[i, 1, 0] - eyes[i, 0, 0]) ** 2 + (eyes[i, 1, 1] - eyes[i, 0, 1]) ** 2
        log_odds[i] = weights[0] * so_far[i] + weights[1] * outputs[i, 0] + weights[3]
        log_odds[i] += weights[2] * np.log(side / max(np.sqrt(squared), 1.0))

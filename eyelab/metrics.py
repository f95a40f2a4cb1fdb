"""How good a detection is: F1 over boxes (Tang et al.) and Err over eye centres (Niu et al.)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats
from eyelab.geometry import as_boxes, box_areas, eye_distance

MIN_IOU = 0.5  # a box is right if it overlaps the truth by more
MAX_ERROR = 0.10  # the eyes are right if Err is no larger


def iou(first: ArrayLike, second: ArrayLike) -> Floats:
    """Intersection over union of every box in `first` with every box in `second`: (n, m)."""
    a, b = as_boxes(first)[:, None], as_boxes(second)[None]
    corners = [np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:])]
    shared = box_areas(np.concatenate(corners, axis=-1))
    union = box_areas(a) + box_areas(b) - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)


def count_matches(truth: ArrayLike, predicted: ArrayLike, min_iou: float = MIN_IOU) -> int:
    """How many predicted boxes overlap a true box of their own by more than `min_iou`."""
    overlaps = iou(truth, predicted)
    matches = 0
    while overlaps.size and overlaps.max() > min_iou:
        row, column = np.unravel_index(overlaps.argmax(), overlaps.shape)
        overlaps[row, :] = overlaps[:, column] = -np.inf
        matches += 1
    return matches


@dataclass(frozen=True)
class BoxScores:
    """Counts pooled over frames. A ratio with nothing to count, and so no mistake, is 1."""

    matched: int
    predicted: int
    true: int

    @property
    def precision(self) -> float:
        return self.matched / self.predicted if self.predicted else 1.0

    @property
    def recall(self) -> float:
        return self.matched / self.true if self.true else 1.0

    @property
    def f1(self) -> float:
        """F1 = 2 P R / (P + R) (Tang et al., eq. 6)."""
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0

    def __str__(self) -> str:
        return f"precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f}"


def score_boxes(
    truth: Iterable[ArrayLike], predicted: Iterable[ArrayLike], min_iou: float = MIN_IOU
) -> BoxScores:
    """Precision, recall and F1, given each frame's true and predicted boxes."""
    matched = predicted_count = true_count = 0
    for true_boxes, found_boxes in zip(truth, predicted, strict=True):
        matched += count_matches(true_boxes, found_boxes, min_iou)
        predicted_count += len(as_boxes(found_boxes))
        true_count += len(as_boxes(true_boxes))
    return BoxScores(matched, predicted_count, true_count)


def eye_error(truth: ArrayLike, predicted: ArrayLike) -> Floats:
    """The worse eye's distance from its label, in eye distances (Niu et al., eq. 6).

    Both have shape (..., 2, 2). A missed face, given as NaN, has an infinite error.
    """
    # Err = max(d_l, d_r) / ||C_l - C_r||
    worse = np.linalg.norm(np.subtract(predicted, truth), axis=-1).max(axis=-1)
    return np.where(np.isnan(worse), np.inf, worse / eye_distance(truth))


def share_within(errors: ArrayLike, limits: ArrayLike) -> Floats:
    """The cumulative curve y = P(Err <= x) at each of `limits` (Niu et al., eq. 7)."""
    ordered = np.sort(np.ravel(errors))
    if len(ordered) == 0:
        raise ValueError("there are no errors to count")
    return np.searchsorted(ordered, np.asarray(limits), side="right") / len(ordered)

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
    """The intersection over union (IoU) of each of n boxes with each of m, with shape (n, m).

    It is 0 for boxes that do not overlap, and 1 for equal boxes.
    """
    a, b = as_boxes(first)[:, None], as_boxes(second)[None]
    corners = [np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:])]
    intersection = box_areas(np.concatenate(corners, axis=-1))
    union = box_areas(a) + box_areas(b) - intersection
    return np.divide(intersection, union, out=np.zeros_like(intersection), where=union > 0)


def count_matches(truth: ArrayLike, predicted: ArrayLike, min_iou: float = MIN_IOU) -> int:
    """Count the predicted boxes whose IoU with a true box exceeds `min_iou`.

    Each box is matched at most once, and the pairs that overlap most are matched first.
    """
    overlaps = iou(truth, predicted)
    matches = 0
    while overlaps.size and overlaps.max() > min_iou:
        row, column = np.unravel_index(overlaps.argmax(), overlaps.shape)
        overlaps[row, :] = overlaps[:, column] = -np.inf
        matches += 1
    return matches


@dataclass(frozen=True)
class BoxScores:
    """Counts of boxes over all frames, with the precision, recall and F1 that follow.

    A ratio whose denominator is 0 counts as 1, since no mistake was made.
    """

    matched: int  # the predicted boxes that are right: the true positives
    predicted: int
    true: int

    @property
    def precision(self) -> float:
        """The fraction of the predicted boxes that are right."""
        return self.matched / self.predicted if self.predicted else 1.0

    @property
    def recall(self) -> float:
        """The fraction of the true boxes that were found."""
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
    """Compute precision, recall and F1 over many frames (Tang et al., eq. 6).

    Parameters
    ----------
    truth, predicted : sequence of arrays of shape (k, 4)
        Each frame's true boxes and predicted boxes.
    min_iou : float
        A predicted box is right if its IoU with an unmatched true box exceeds this.

    Returns
    -------
    BoxScores
        It has `precision`, `recall` and `f1`.

    Examples
    --------
    >>> print(score_boxes([[[0, 0, 4, 4], [8, 0, 12, 4]]], [[[0, 0, 4, 3]]]))
    precision 1.000, recall 0.500, F1 0.667
    """
    matched = predicted_count = true_count = 0
    for true_boxes, found_boxes in zip(truth, predicted, strict=True):
        matched += count_matches(true_boxes, found_boxes, min_iou)
        predicted_count += len(as_boxes(found_boxes))
        true_count += len(as_boxes(true_boxes))
    return BoxScores(matched, predicted_count, true_count)


def eye_error(truth: ArrayLike, predicted: ArrayLike) -> Floats:
    """Compute Err: the worse eye's distance from its label, in eye distances (Niu et al., eq. 6).

    Parameters
    ----------
    truth, predicted : array of shape (..., 2, 2)
        The (x, y) of each face's two eyes. A missed face is predicted as NaN.

    Returns
    -------
    array of shape (...)
        It is infinite for a missed face.

    Examples
    --------
    >>> float(eye_error([(0, 0), (50, 0)], [(3, 4), (50, 1)]))
    0.1
    """
    # Err = max(d_l, d_r) / ||C_l - C_r||
    worse = np.linalg.norm(np.subtract(predicted, truth), axis=-1).max(axis=-1)
    return np.where(np.isnan(worse), np.inf, worse / eye_distance(truth))


def fraction_within(errors: ArrayLike, limits: ArrayLike) -> Floats:
    """Compute the cumulative error curve y = P(Err <= x) (Niu et al., eq. 7).

    Parameters
    ----------
    errors : array
        Each face's Err.
    limits : float or array
        The values of x.

    Returns
    -------
    array with the shape of `limits`
        The fraction of the errors that are no larger than each limit.

    Examples
    --------
    >>> fraction_within([0.02, 0.08, 0.2, np.inf], [0.05, 0.1]).tolist()
    [0.25, 0.5]
    """
    ordered = np.sort(np.ravel(errors))
    if len(ordered) == 0:
        raise ValueError("there are no errors to count")
    return np.searchsorted(ordered, np.asarray(limits), side="right") / len(ordered)

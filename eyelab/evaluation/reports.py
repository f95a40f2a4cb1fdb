"""A model's answers on labelled images, and the figures that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from eyelab.arrays import Bools, Floats, Ints
from eyelab.data.sets import Faces, Frames
from eyelab.metrics import (
    MAX_ERROR,
    MIN_IOU,
    BoxScores,
    count_matches,
    eye_error,
    fraction_within,
    iou,
    score_boxes,
)

ERROR_LIMITS = (0.025, 0.05, 0.10, 0.25)


@dataclass(frozen=True, eq=False, repr=False)
class LocatorReport:
    """How well a locator did on labelled faces. `evaluate` makes it."""

    faces: Faces
    found: Floats  # (n, 2, 2): the eyes of the face nearest to each label, or NaN
    estimated: Bools  # whether that face's `estimated` was set
    measure: ClassVar[str] = f"The fraction with Err <= {MAX_ERROR:.2f}"

    @property
    def data(self) -> Faces:
        """The labelled images, under the name that both kinds of report have."""
        return self.faces

    @cached_property
    def errors(self) -> Floats:
        """Each face's Err, in eye distances. It is infinite for a missed face."""
        return eye_error(self.faces.eyes, self.found)

    @property
    def score(self) -> float:
        """The fraction of the faces with Err <= 0.10."""
        return float(fraction_within(self.errors, MAX_ERROR))

    def score_terms(self) -> tuple[Floats, Floats]:
        """What each face adds to the numerator of `score`, and to its denominator."""
        return (self.errors <= MAX_ERROR).astype(float), np.ones(len(self.faces))

    def worst_first(self) -> Ints:
        """The faces' indices, from the largest Err to the smallest."""
        return np.argsort(-self.errors, kind="stable")

    def figures(self) -> dict[str, float]:
        """The counts of faces, and the fractions within each of four limits on Err."""
        missed, estimated = int(np.isinf(self.errors).sum()), int(self.estimated.sum())
        within = {f"Err <= {x:.3f}": float(fraction_within(self.errors, x)) for x in ERROR_LIMITS}
        return {"faces": len(self.faces), "missed": missed, "estimated": estimated} | within


@dataclass(frozen=True, eq=False, repr=False)
class DetectorReport:
    """How well a detector did on labelled frames. `evaluate` makes it."""

    frames: Frames
    found: Sequence[Ints]  # the boxes in each frame
    measure: ClassVar[str] = "F1"

    @property
    def data(self) -> Frames:
        """The labelled images, under the name that both kinds of report have."""
        return self.frames

    def scores(self, min_iou: float = MIN_IOU) -> BoxScores:
        """Precision, recall and F1, where a box is right if its IoU exceeds `min_iou`."""
        return score_boxes(self.frames.boxes, self.found, min_iou)

    @property
    def score(self) -> float:
        """F1 at IoU > 0.5."""
        return self.scores().f1

    def score_terms(self) -> tuple[Floats, Floats]:
        """What each frame adds to the numerator and denominator of 2 matched / (true + found)."""
        pairs = list(zip(self.frames.boxes, self.found, strict=True))
        matched = np.array([count_matches(truth, found) for truth, found in pairs], float)
        return 2 * matched, np.array([len(truth) + len(found) for truth, found in pairs], float)

    @cached_property
    def overlaps(self) -> Floats:
        """Each frame's least IoU between a box, true or found, and its best partner."""
        return np.array(list(map(_least_overlap, self.frames.boxes, self.found)))

    def worst_first(self) -> Ints:
        """The frames' indices, from the smallest of `overlaps` to the largest."""
        return np.argsort(self.overlaps, kind="stable")

    def figures(self) -> dict[str, float]:
        """The counts of frames, eyes and boxes, with precision, recall and F1."""
        scores = self.scores()
        counts = {"frames": len(self.frames), "eyes": scores.true, "boxes": scores.predicted}
        return counts | {"precision": scores.precision, "recall": scores.recall, "F1": scores.f1}


Report = LocatorReport | DetectorReport


def table(**reports: Report) -> str:
    """The figures of reports of one kind, side by side, to print. Each keyword heads a column."""
    columns = [report.figures() for report in reports.values()]
    rows = [["", *reports]]
    for name in columns[0]:
        values = [column[name] for column in columns]
        rows.append([name, *(f"{v:.3f}" if isinstance(v, float) else str(v) for v in values)])
    widths = [max(9, len(name) + 2) for name in reports]
    return "\n".join(row[0].ljust(13) + "".join(map(str.rjust, row[1:], widths)) for row in rows)


def _least_overlap(truth: Floats, found: Ints) -> float:
    overlaps = iou(truth, found)
    best = [*overlaps.max(axis=0, initial=0), *overlaps.max(axis=1, initial=0)]
    return min(best, default=1.0)

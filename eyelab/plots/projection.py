"""Lesson 05: from a label map to boxes, and frames on which that fails."""

import copy
from collections.abc import Callable, Mapping

import numpy as np

from eyelab.arrays import Floats, Image, Ints
from eyelab.data import Frames
from eyelab.geometry import as_boxes
from eyelab.metrics import BoxScores, count_matches, iou
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import counted, named
from eyelab.plots.pictures import add_map_scale, draw_boxes, show_map
from eyelab.plots.sheets import Picture
from eyelab.plots.style import BLUE, GREEN, HIGHLIGHT, RED
from eyelab.sdae.detector import LabelMapDetector
from eyelab.sdae.projection import find_boxes, project

MEASURES = {"precision": (GREEN, ":"), "recall": (RED, "--"), "f1": (BLUE, "-")}


def describe_matches(truth: Floats, found: Floats | Ints) -> str:
    """How the `found` boxes of one frame fared, with each true box's best IoU."""
    right = count_matches(truth, found)
    text = f"{right} of {len(truth)} eyes found, {len(found) - right} false"
    if len(truth):
        best = iou(truth, found).max(axis=1, initial=0)
        text += "; IoU " + ", ".join(f"{overlap:.2f}" for overlap in best)
    return text


class ProjectionPlot(Plot):
    """Each step from a label map to boxes, and how the threshold changes the scores.

    `scores` maps (stride, threshold) to the scores on all of `frames`.
    """

    def __init__(
        self,
        detector: LabelMapDetector,
        frames: Frames,
        scores: Mapping[tuple[int, float], BoxScores],
    ) -> None:
        mosaic = [[".", "columns", "."], ["map", "mask", "rows"], ["frame", "f1", "f1"]]
        super().__init__(mosaic, 5.3, width_ratios=[4, 4, 1], height_ratios=[1, 4.5, 4.5])
        self.detector, self.frames, self.scores = copy.copy(detector), frames, dict(scores)
        axes, (width, height) = self.axes, detector.frame_size_
        axes["columns"].set(xlim=(-0.5, width - 0.5), ylim=(0, height), xticks=[])
        axes["columns"].set(title="3. Projection on x", ylabel="count")
        axes["rows"].set(ylim=(height - 0.5, -0.5), xlim=(0, width / 2), title="4. On y", yticks=[])
        axes["f1"].set(xlim=(0, 1), ylim=(0, 1.05), xlabel="threshold", ylabel="score")

    def draw(self, frame: int, stride: int, threshold: float) -> str:
        """Draw the steps on the frame with this index, with this `stride` and `threshold`."""
        axes, image, truth = self.axes, self.frames.images[frame], self.frames.boxes[frame]
        self.detector.set_params(stride=stride, threshold=threshold, fixed_frame=True)
        merged, found = self.detector.predict_map(image), self.detector.detect(image)
        mask = merged > threshold
        blobs, (height, width) = find_boxes(mask), mask.shape
        show_map(axes["map"], merged, "1. The merged map")
        show_map(axes["mask"], mask, "2. Binarised", aspect="auto")
        draw_boxes(axes["mask"], blobs, "white", linewidth=1)
        axes["columns"].stairs(project(mask), np.arange(width + 1) - 0.5, fill=True)
        for (x0, _, x1, _), line in zip(blobs.astype(int), ("-", "--"), strict=False):
            counts, edges = mask[:, x0:x1].sum(axis=1), np.arange(height + 1) - 0.5
            axes["rows"].stairs(counts, edges, orientation="horizontal", linestyle=line)
        matches = describe_matches(truth, found)
        title = f"5. True (dashed) and found boxes\n{matches}"
        Picture(title, image, truth=truth, found=found).draw(axes["frame"])

        sweep = {level: score for (step, level), score in self.scores.items() if step == stride}
        for name, (colour, line) in MEASURES.items():
            values = [getattr(score, name) for score in sweep.values()]
            axes["f1"].plot(list(sweep), values, line, color=colour, label=name.title())
        self.legend(axes["f1"], loc="lower center", ncols=3, columnspacing=1)
        axes["f1"].axvline(threshold, color=HIGHLIGHT)
        axes["f1"].set_title(f"F1 on {len(self.frames)} frames: {sweep[threshold].f1:.3f}")
        now = {name.title(): getattr(sweep[threshold], name) for name in MEASURES}
        return (
            f"A threshold of {threshold} leaves {counted(mask.sum(), 'pixel')} of the map, in "
            f"{counted(len(blobs), 'box')}: {matches}. On all {len(self.frames)} frames, with a "
            f"stride of {stride}: {named(now, '.3f')}."
        )


class DamagePlot(Plot):
    """A detector's boxes and map on one of `frames`, after it has been damaged.

    `damage(image, boxes, **amounts)` returns the changed image and its boxes.
    """

    def __init__(
        self,
        detector: LabelMapDetector,
        frames: Frames,
        damage: Callable[..., tuple[Image, Floats]],
    ) -> None:
        super().__init__([["frame", "map"]], 2.6)
        self.detector, self.frames, self.damage = detector, frames, damage
        add_map_scale(self.axes["map"])

    def draw(self, frame: int, **amounts: float) -> str:
        """Draw the frame with this index, damaged by these `amounts`."""
        image, boxes = self.damage(self.frames.images[frame], self.frames.boxes[frame], **amounts)
        truth, found = as_boxes(boxes), self.detector.detect(image)
        matches, merged = describe_matches(truth, found), self.detector.predict_map(image)
        Picture(matches, image, truth=truth, found=found).draw(self.axes["frame"])
        show_map(self.axes["map"], merged, "The merged map")
        done = {name.replace("_", " "): amount for name, amount in amounts.items() if amount}
        damage = named(done, ".2f") if done else "no damage"
        return f"Frame {frame}, with {damage}: {matches}. The map peaks at {merged.max():.2f}."

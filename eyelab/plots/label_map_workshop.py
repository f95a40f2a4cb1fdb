"""Workshop 5b: pictures of what a student's own functions return."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.patches import ConnectionPatch
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image
from eyelab.data.sets import Frames
from eyelab.geometry import as_boxes, box_centres, scale_boxes
from eyelab.images import as_grey, image_size
from eyelab.plots.autoencoders import PatchRows
from eyelab.plots.bars import Bars as RacePlot
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import counted, listed, named
from eyelab.plots.frames import FrameSheet as StripSheet
from eyelab.plots.projection import describe_matches
from eyelab.plots.sheets import MAP, STRETCHED, Picture, Sheet, titled
from eyelab.plots.style import BLUE, GREY

# The workshop takes all of its figures from this module.
__all__ = ["PatchRows", "RacePlot", "StripSheet"]

VALUES_PER_ROW = 16  # where a layer is drawn as a picture


class LayerPlot(Plot):
    """A network as a diagram: one patch's `values` in each named layer, joined by `arrows`.

    The last layer's values run from 0 to 1.
    """

    def __init__(self, values: Mapping[str, ArrayLike], arrows: Sequence[str]) -> None:
        spaced = [cell for name in values for cell in (".", name)][1:]  # with room for the arrows
        super().__init__([spaced], 1.55)
        ranges = {}
        for number, (name, layer) in enumerate(values.items(), start=1):
            flat = np.ravel(layer).astype(float)
            padded = np.pad(flat, (0, -len(flat) % VALUES_PER_ROW), constant_values=np.nan)
            levels = MAP if number == len(values) else STRETCHED
            title = f"{name}\n{len(flat)} values"
            Picture(title, padded.reshape(-1, VALUES_PER_ROW), levels).draw(self.axes[name])
            ranges[name] = f"{len(flat)} from {flat.min():.2f} to {flat.max():.2f}"
        for (before, after), label in zip(pairwise(values), arrows, strict=True):
            ends = self.axes[before].transAxes, self.axes[after].transAxes
            arrow = ConnectionPatch((1.05, 0.5), (-0.05, 0.5), *ends, arrowstyle="->", color=GREY)
            self.figure.add_artist(arrow)
            self.axes[before].annotate(
                label, (0.5, 1), xycoords=arrow, ha="center", va="bottom", in_layout=False
            )
        self.description = f"One patch's values in each layer: {named(ranges)}."


class GradientPlot(Plot):
    """Each layer's `gradients` (dW, db) against their `estimates` by finite differences."""

    def __init__(self, gradients: Sequence[Any], estimates: Sequence[Any]) -> None:
        names = [f"layer {number}" for number in range(len(gradients))]
        super().__init__([names], 1.9)
        gaps, sizes = [], []
        for name, found, estimated in zip(names, gradients, estimates, strict=True):
            axes = self.axes[name]
            axes.axline((0, 0), slope=1, color=GREY, linewidth=0.6)
            for y, x, marker, label in zip(found, estimated, ".x", "Wb", strict=True):
                axes.plot(np.ravel(x), np.ravel(y), marker, label=label)
                gaps.append(np.abs(np.ravel(x) - np.ravel(y)).max())
                sizes.append(np.abs(y).max())
            axes.set(title=name, xlabel="finite differences")
        self.axes[names[0]].set_ylabel("backpropagation")
        self.axes[names[0]].legend(handletextpad=0, borderpad=0)
        self.description = (
            f"The gradients of {counted(len(names), 'layer')} are up to {np.max(sizes):.2g} in "
            f"size. They differ from the finite differences by at most {np.max(gaps):.0e}."
        )


class PhotoMaps(Sheet):
    """A photo beside some titled label `maps` of it."""

    def __init__(self, photo: Image, maps: Mapping[str, Floats]) -> None:
        pictures = [Picture(title, values, MAP) for title, values in maps.items()]
        subject = f"A photo and its label maps{titled(maps)}."
        super().__init__([[Picture("One of the photos", photo), *pictures]], subject)


class DetectorPlot(Plot):
    """One of `strips`, its merged map, and the mask with the sums of its columns.

    `detect(frame, threshold, stride)` returns the boxes and the label map.
    """

    def __init__(self, detect: Callable[..., tuple[Any, Floats]], strips: Frames) -> None:
        super().__init__([["frame", "map", "mask"], [".", ".", "sums"]], 2.7, height_ratios=[5, 2])
        self.detect, self.strips = detect, strips

    def draw(self, frame: int, threshold: float, stride: int) -> str:
        """Draw the strip with this index, read with this `threshold` and `stride`."""
        image, truth = self.strips.images[frame], self.strips.boxes[frame]
        boxes, painted = self.detect(image, threshold, stride)
        boxes, mask = as_boxes(boxes), painted > threshold
        in_map = scale_boxes(boxes, image_size(image), mask.shape[::-1])
        Picture("True (dashed) and found", image, truth=truth, found=boxes).draw(self.axes["frame"])
        Picture("paint_map", painted, MAP).draw(self.axes["map"])
        # It fills its panel, so that its columns stand over their sums.
        Picture("find_boxes", 255.0 * mask, found=in_map).draw(self.axes["mask"], aspect="auto")
        axes, edges = self.axes["sums"], np.arange(mask.shape[1] + 1) - 0.5
        axes.stairs(mask.sum(axis=0), edges, fill=True, color=BLUE)
        axes.set(xlim=edges[[0, -1]], ylim=(0, len(mask) / 2))
        axes.set(xlabel="x (pixels of the map)", ylabel="sum")
        return (
            f"With a stride of {stride}, the map of strip {frame} peaks at {painted.max():.2f}, "
            f"and has {counted(mask.sum(), 'pixel')} above {threshold:.2f}: "
            f"{describe_matches(truth, boxes)}."
        )


class SelfiePlot(Plot):
    """A photo beside its label map. `find_eyes(photo)` returns the boxes and that map."""

    def __init__(self, find_eyes: Callable[[Image], tuple[Any, Floats]]) -> None:
        super().__init__([["photo", "map"]], 2.9)
        self.find_eyes = find_eyes
        self.boxes = as_boxes([])

    def draw(self, photo: Image) -> str:
        """Run the detector on `photo`, and draw its answer."""
        photo = as_grey(photo)
        boxes, painted = self.find_eyes(photo)
        self.boxes = as_boxes(boxes)
        in_map = scale_boxes(self.boxes, image_size(photo), painted.shape[::-1])
        Picture("Your detector's best pair", photo, found=self.boxes).draw(self.axes["photo"])
        Picture("Its label map, at the best size", painted, MAP, found=in_map).draw(
            self.axes["map"]
        )
        centres = listed(f"({x:.0f}, {y:.0f})" for x, y in box_centres(self.boxes))
        return f"Your detector's eyes: {centres}. Its label map peaks at {painted.max():.2f}."

    def summary(self) -> str:
        """What was found, in words."""
        return "a pair of eyes" if len(self.boxes) == 2 else "no pair of eyes"

"""Lesson 01: a patch, its label, and what cleaning does to it."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from eyelab.arrays import Image
from eyelab.images import image_size
from eyelab.plots.canvas import Plot
from eyelab.plots.pictures import draw_boxes, draw_truth, show_image, show_map
from eyelab.plots.style import HIGHLIGHT
from eyelab.sdae.label_maps import clean_labels, label_map, response_rate

OUTCOMES = {"no eye": "#EEEEEE", "wiped": "#8F3F00", "kept": "#7FCEB9"}  # of three lightnesses


class PatchPlot(Plot):
    """One patch of a frame with true `boxes`, its label, and where cleaning wipes that."""

    def __init__(self, frame: Image, boxes: ArrayLike) -> None:
        mosaic = [["frame"] * 3 + ["outcomes"] * 3, ["patch"] * 2 + ["raw"] * 2 + ["cleaned"] * 2]
        super().__init__(mosaic, 4.7, height_ratios=[3, 2])
        self.frame, self.labels = frame, label_map(boxes, image_size(frame))
        show_image(self.axes["frame"], frame, "The frame and the patch", ticks=True)
        draw_truth(self.axes["frame"], boxes)
        key = [Patch(color=colour, label=name) for name, colour in OUTCOMES.items()]
        self.figure.legend(handles=key, loc="outside upper right", ncols=3)

    def draw(self, x: int, y: int, size: int, min_response: float) -> str:
        """Draw the patch of `size` with its corner at (x, y), cleaned with `min_response`."""
        every_label = sliding_window_view(self.labels, (size, size))
        rates = response_rate(every_label)
        x, y = min(x, rates.shape[1] - 1), min(y, rates.shape[0] - 1)  # stay inside the frame
        cleaned = clean_labels(every_label, min_response)
        has_eye, kept = rates > 0, cleaned.any(axis=(-2, -1))
        outcomes = np.full(self.labels.shape, np.nan)
        outcomes[: len(rates), : rates.shape[1]] = has_eye.astype(int) + kept
        outcome = list(OUTCOMES)[int(outcomes[y, x])]
        wiped = f"{np.sum(has_eye & ~kept)} of {rates.size} positions"
        eye_pixels = rates[has_eye & ~kept] * size**2
        most = f"{eye_pixels.max(initial=0):.0f} pixels of eye"

        draw_boxes(self.axes["frame"], [x, y, x + size, y + size], HIGHLIGHT, linewidth=2.5)
        axes, colours = self.axes["outcomes"], ListedColormap(list(OUTCOMES.values()))
        show_image(axes, outcomes, f"Wiped at {wiped}", ticks=True, cmap=colours, vmax=2)
        axes.set(xlabel="x of the patch's corner", ylabel="y of the patch's corner")
        axes.plot(x, y, "k+", ms=12, mew=2, clip_on=False)
        show_image(self.axes["patch"], self.frame[y : y + size, x : x + size], "The patch")
        show_map(self.axes["raw"], every_label[y, x], f"Its label: r = {rates[y, x]:.3f}")
        show_map(self.axes["cleaned"], cleaned[y, x], f"After cleaning: {outcome}")
        return (
            f"The {size}×{size} patch at ({x}, {y}) has r = {rates[y, x]:.3f}: {outcome}. "
            f"A threshold of {min_response:.2f} wipes the label at {wiped}, which have "
            f"at most {most} in their patch."
        )

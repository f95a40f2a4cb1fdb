"""Lesson 04: how two DAEs are stacked, and a detector at each moment of its fine-tuning."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from eyelab.data import Frames
from eyelab.plots.canvas import Plot
from eyelab.plots.diagrams import Diagram
from eyelab.plots.pictures import add_map_scale
from eyelab.plots.sheets import MAP, Picture, describe
from eyelab.plots.style import BLUE, GREEN, GREY, HIGHLIGHT, PREDICTION
from eyelab.sdae.detector import LabelMapDetector


def stack_diagram() -> Diagram:
    """Draw the two DAEs, and the stack that takes three of their layers (Tang et al., fig. 3)."""
    diagram = Diagram(
        3.3,
        "DAE 1 learns to restore patches, and DAE 2 to restore DAE 1's codes. The stack has 4 "
        "layers: DAE 1's encoder, DAE 2's encoder, DAE 2's decoder, and a random last layer.",
    )

    def row(
        title: str, y: float, start: int, boxes: Sequence[tuple[str, str]], *layers: str
    ) -> None:
        diagram.text(title, 0.1, y, ha="left")
        drawn = [
            diagram.box(text, 1.6 + 1.57 * column, y, width=0.75, colour=colour)
            for column, (text, colour) in enumerate(boxes, start)
        ]
        for (before, after), layer in zip(pairwise(drawn), layers, strict=True):
            diagram.arrow(before, after, layer)

    patch, first_code = ("patch\n$i$", GREY), ("code\n$h_1$", BLUE)
    second = [first_code, ("code\n$h_2$", GREEN), ("restored\n$h_3$", GREEN)]
    first = [patch, first_code, ("restored\n$\\hat{\\imath}$", GREY)]
    whole = [patch, *second, ("output\n$l$", PREDICTION)]
    row("1. Pretrain\nDAE 1", 0.55, 0, first, "encoder\n$W^1$", "decoder\n$W^2$")
    diagram.text("$W^2$ is not used again", 5.35, 0.55, ha="left", color=GREY)
    row("2. Pretrain\nDAE 2", 1.65, 1, second, "encoder\n$W^3$", "decoder\n$W^4$")
    row("3. Stack and\nfine-tune", 2.85, 0, whole, "$W^1$", "$W^3$", "$W^4$", "random\n$W^5$")
    for column, top in enumerate([0.65, 1.75, 1.75]):
        x = 1.6 + 1.57 * (column + 0.5)
        diagram.arrow((x, top), (x, 2.55), colour=HIGHLIGHT, dashed=True)
    diagram.text("Dashed: weights\nthat the stack takes", 6.9, 1.65, ha="left", color=GREY)
    return diagram


class FineTuningPlot(Plot):
    """A detector's boxes and map at each moment of its fine-tuning, above its curve of F1.

    `snapshots` maps the number of steps to a copy of the detector. F1 is measured on `frames`.
    """

    def __init__(self, snapshots: Mapping[int, LabelMapDetector], frames: Frames) -> None:
        super().__init__([["frame", "map"], ["f1", "f1"]], 4.4, height_ratios=[3, 2])
        self.snapshots, self.frames = dict(snapshots), frames
        self.f1 = {
            step: each.score(frames.images, frames.boxes) for step, each in snapshots.items()
        }
        add_map_scale(self.axes["map"])
        axes = self.axes["f1"]
        axes.plot(list(self.f1), list(self.f1.values()), ".-", color=BLUE, clip_on=False)
        axes.set_xscale("symlog", linthresh=10)
        axes.set(xlabel="fine-tuning steps", ylabel="F1", xlim=(0, None), ylim=(0, 1))

    def draw(self, step: int, frame: int) -> str:
        """Draw the detector after `step` steps, on the frame with this index."""
        detector, image = self.snapshots[step], self.frames.images[frame]
        truth, found = self.frames.boxes[frame], detector.detect(image)
        boxes = Picture("True (dashed) and found boxes", image, truth=truth, found=found)
        title = f"The network's output after {step:,} steps"
        painted = Picture(title, detector.predict_map(image), MAP)
        boxes.draw(self.axes["frame"])
        painted.draw(self.axes["map"])
        score = f"F1 on {len(self.frames)} frames: {self.f1[step]:.3f}"
        self.axes["f1"].plot(step, self.f1[step], "o", color=HIGHLIGHT, ms=9, clip_on=False)
        self.axes["f1"].set_title(score)
        return f"After {step:,} steps, {score}. This is frame {frame}. {describe([boxes, painted])}"

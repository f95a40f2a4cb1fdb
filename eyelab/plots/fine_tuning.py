"""Lesson 04: a detector at each moment of its fine-tuning."""

from collections.abc import Mapping

from eyelab.data import Frames
from eyelab.plots.canvas import Plot
from eyelab.plots.frames import FramePanel
from eyelab.plots.pictures import show_map
from eyelab.plots.style import BLUE, HIGHLIGHT
from eyelab.sdae.detector import LabelMapDetector


class FineTuningPlot(Plot):
    """`snapshots` of a detector, by step, on one of `frames`, above their F1 on all of them."""

    def __init__(self, snapshots: Mapping[int, LabelMapDetector], frames: Frames) -> None:
        super().__init__([["frame", "map"], ["f1", "f1"]], 4.4, height_ratios=[3, 2])
        self.snapshots, self.frames = dict(snapshots), frames
        self.f1 = {
            step: detector.score(frames.images, frames.boxes)
            for step, detector in snapshots.items()
        }
        image = frames.images[0]
        self.panel = FramePanel(self, self.axes["frame"], image, "True (dashed) and found boxes")
        first = next(iter(snapshots.values())).predict_map(image)
        self.map = self.moving(show_map(self.axes["map"], first, "Output"))
        self.figure.colorbar(self.map, shrink=0.85)

        axes = self.axes["f1"]
        axes.plot(list(self.f1), list(self.f1.values()), ".-", color=BLUE, clip_on=False)
        axes.set_xscale("symlog", linthresh=10)
        axes.set(xlabel="fine-tuning steps", ylabel="F1", xlim=(0, None), ylim=(0, 1), title="F1")
        self.now = self.moving(axes.plot([], [], "o", color=HIGHLIGHT, ms=9, clip_on=False)[0])
        self.moving(axes.title)
        self.moving(self.axes["map"].title)

    def update(self, step: int, frame: int) -> "FineTuningPlot":
        detector, image = self.snapshots[step], self.frames.images[frame]
        self.panel.show(image, self.frames.boxes[frame], detector.detect(image))
        self.map.set_data(detector.predict_map(image))
        self.now.set_data([step], [self.f1[step]])
        self.axes["map"].title.set_text(f"The network's output after {step:,} steps")
        self.axes["f1"].title.set_text(f"F1 on {len(self.frames)} frames: {self.f1[step]:.3f}")
        return self

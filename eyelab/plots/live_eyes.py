"""The figures of lesson 13."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from eyelab.arrays import Bools, Floats, Image
from eyelab.cascade.face import Face
from eyelab.plots.annotated import annotate
from eyelab.plots.bars import Bars
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import counted, listed, named
from eyelab.plots.diagrams import Diagram
from eyelab.plots.sheets import Picture, Sheet
from eyelab.plots.style import BLUE, GREY, HIGHLIGHT, LOOKS, PREDICTION, RED, TRUTH
from eyelab.video.practice import RATE

Smoother = Callable[[Floats, float, float], Floats]  # values, min_cutoff and beta
Measure = Callable[[Floats], tuple[float, float]]  # from positions to jitter and lag


class FilmStrip(Sheet):
    """Frames side by side. `frames` maps each title to a frame and the faces to mark in it."""

    def __init__(self, frames: Mapping[str, tuple[Image, Sequence[Face]]]) -> None:
        pictures = [Picture(title, np.asarray(annotate(*each))) for title, each in frames.items()]
        marked = {
            title: listed(map(_describe_face, faces)) if faces else "no face"
            for title, (_, faces) in frames.items()
        }
        super().__init__([pictures], f"What is marked in {len(frames)} frames: {named(marked)}.")


def _describe_face(face: Face) -> str:
    states = np.where(face.visible, np.where(face.openness >= 0.5, "open", "closed"), "hidden")
    remark = ", estimated" if face.estimated else ""
    return f"a face at x = {face.eyes[:, 0].mean():.0f}, with its eyes {listed(states)}{remark}"


class ErrorPlot(Plot):
    """Each named method's Err at each of `seconds`. A frame with no answer is drawn at the top."""

    TOP = 0.15

    def __init__(self, seconds: Floats, errors: Mapping[str, Floats]) -> None:
        super().__init__([["errors"]], 2.4)
        axes, outcomes = self.axes["errors"], {}
        for (name, error), (colour, marker) in zip(errors.items(), LOOKS, strict=False):
            shown = np.where(np.isfinite(error), np.minimum(error, 0.125), self.TOP)
            axes.plot(seconds, shown, marker, color=colour, markersize=3, label=name)
            lost = counted(np.sum(~np.isfinite(error)), "frame")
            outcomes[name] = f"a median of {np.nanmedian(error):.3f}, and {lost} without a face"
        axes.set_yticks([0, 0.05, 0.1, self.TOP], ["0", "0.05", "0.10", "no face"])
        axes.set(xlabel="time (seconds)", ylabel="Err (eye distances)")
        axes.legend(loc="upper left")
        self.description = f"Err in {len(seconds)} frames: {named(outcomes)}."


class StepsDiagram(Diagram):
    """What `EyeTracker` tries for one face in one frame."""

    def __init__(self) -> None:
        super().__init__(
            1.3,
            "The tracker has 4 steps. It refines the eyes where they were expected. In doubt, or "
            "after 0.25 s, it asks the face finder to verify. If an eye is hidden, it aligns the "
            "face's last picture. With no match, and 3 times a second, it searches the frame.",
        )
        steps = {
            "Refine": "move each eye a little\nfrom where it was expected",
            "Verify": "ask the face finder,\nthere and close by",
            "Align": "match the face's picture\nfrom the last frames",
            "Search": "scan the whole frame;\nalso 3 times a second",
        }
        reasons = ["in doubt,\nor 0.25 s on", "an eye\nis hidden", "no\nmatch"]
        boxes = []
        for x, (name, work) in zip((1, 3.15, 5.3, 7.45), steps.items(), strict=True):
            boxes.append(self.box(name, x, 0.5, 0.9, 0.4))
            self.text(work, x, 0.98)
        for (start, end), reason in zip(pairwise(boxes), reasons, strict=True):
            self.arrow(start, end, reason)


class SmoothingPlot(Plot):
    """One eye's x at rest and in motion, and where the filter lies between jitter and lag.

    `truth` and `raw` are the true and the measured x at each of `seconds`.
    `smooth(values, min_cutoff, beta)` filters them, and `measure(values)` returns their jitter in
    pixels and their lag in frames.
    """

    def __init__(
        self, seconds: Floats, truth: Floats, raw: Floats, smooth: Smoother, measure: Measure
    ) -> None:
        super().__init__([["rest", "motion", "trade"]], 2.9)
        self.seconds, self.raw, self.smooth, self.measure = seconds, raw, smooth, measure
        for name, title, start, end in (("rest", "At rest", 0, 2), ("motion", "In motion", 2, 4)):
            axes, part = self.axes[name], (seconds >= start) & (seconds < end)
            if name == "motion":
                axes.plot(seconds[part], truth[part], "--", color=TRUTH, label="true")
            axes.plot(seconds[part], raw[part], ".", color=GREY, markersize=4, label="measured")
            axes.set(title=title, xlabel="time (seconds)", xlim=(start, end), ylabel="x (pixels)")
            axes.set_ylim(axes.get_ylim())  # the smoothed line, which is longer, must not widen it
        trade = self.axes["trade"]
        jitters, lags = np.transpose([measure(smooth(raw, f, 0)) for f in np.geomspace(0.1, 300)])
        trade.plot(lags, jitters, color=BLUE, label="fixed cutoffs")
        trade.set_xscale("symlog", linthresh=1)  # room for the longest lag, and for none
        trade.set(xlabel="lag (frames)", ylabel="jitter (pixels)", xlim=(-0.1, 25))
        trade.set_xticks([0, 1, 3, 10, 20], ["0", "1", "3", "10", "20"])
        trade.set_ylim(0, 1.05 * jitters.max())
        self.update(0.5, 0.0)

    def draw(self, min_cutoff: float, beta: float) -> str:
        """Draw the filter with these settings."""
        rest, motion, trade = self.axes.values()
        smoothed = self.smooth(self.raw, min_cutoff, beta)
        for axes in (rest, motion):
            axes.plot(self.seconds, smoothed, color=PREDICTION, linewidth=2, label="smoothed")
        self.legend(motion, loc="lower left", handlelength=1.2, borderaxespad=0)
        jitter, lag = self.measure(smoothed)
        trade.plot(lag, jitter, "o", color=HIGHLIGHT, markersize=9, label="these settings")
        trade.set_title(f"Jitter {jitter:.2f}, lag {lag:.1f}")
        self.legend(trade, loc="upper right")
        return (
            f"With a cutoff of {min_cutoff:g} Hz and a beta of {beta:g}, the eye jitters by "
            f"{jitter:.2f} pixels at rest, and lags by {lag:.1f} frames in motion."
        )


class BlinkPlot(Plot):
    """The `openness` in each frame of a clip with `count` closures, and two thresholds on it.

    `decide(openness, low, high)` returns whether the eyes are closed in each frame.
    """

    def __init__(
        self, openness: Floats, count: int, decide: Callable[[Floats, float, float], Bools]
    ) -> None:
        super().__init__([["openness"]], 2.7)
        self.openness, self.count, self.decide = openness, count, decide
        self.seconds, axes = np.arange(len(openness)) / RATE, self.axes["openness"]
        axes.plot(self.seconds, openness, ".", color=GREY, markersize=3, label="measured")
        axes.set(xlabel="time (seconds)", ylabel="openness", ylim=(-0.2, 1.15))
        self.update(0.0, 1)

    def draw(self, gap: float, frames: int) -> str:
        """Draw thresholds that are `gap` apart, on the mean of so many `frames`."""
        padded = np.pad(self.openness, (frames - 1, 0), "edge")
        averaged = np.convolve(padded, np.ones(frames) / frames, "valid")
        axes, low, high = self.axes["openness"], 0.5 - gap / 2, 0.5 + gap / 2
        closed = np.asarray(self.decide(averaged, low, high), bool)
        found = np.sum(closed[1:] & ~closed[:-1])
        axes.plot(self.seconds, averaged, color=PREDICTION, label="averaged")
        axes.hlines([low, high], 0, self.seconds[-1], HIGHLIGHT, "dashed", label="thresholds")
        marks = self.seconds[closed], np.full(closed.sum(), -0.12)
        axes.plot(*marks, "|", color=RED, markersize=10, mew=2, label="closed")
        axes.set_title(f"The eyes closed {self.count} times, and we count {found}")
        self.legend(axes, loc="center left", bbox_to_anchor=(1, 0.5))
        return (
            f"{axes.get_title()}, with thresholds of {low:.2f} and {high:.2f} on the mean of "
            f"{counted(frames, 'frame')}."
        )


class TimeBars(Bars):
    """Each method's time for a frame, beside Tang et al.'s 1,000 frames a second and a camera's."""

    def __init__(self, milliseconds: Mapping[str, float]) -> None:
        super().__init__({"milliseconds a frame, on this computer": milliseconds})
        [axes] = self.axes.values()
        for time, name in ((1, "1,000 frames a second"), (1000 / 30, "30 frames a second")):
            axes.axvline(time, color=RED, linestyle="--", zorder=0)
            axes.text(time, 1.02, name, ha="center", transform=axes.get_xaxis_transform())
        axes.set_xlim(0.01, 100)
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")

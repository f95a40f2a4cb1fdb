"""Lesson 04: the stored runs of benchmarks/classroom_comparisons.py, with every seed shown."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import listed, named
from eyelab.plots.style import HIGHLIGHT, LINES, LOOKS
from eyelab.results import Results

Settings = dict[str, str]

USUAL = {"labels": "all", "recipe": "fast", "start": "pretrained", "width": "bottleneck"}
STARTS = {"pretrained": {"start": "pretrained"}, "random start": {"start": "random"}}
WIDTHS = {"overcomplete": {"width": "overcomplete"}, "bottleneck": {"width": "bottleneck"}}

# For each question: the settings that both sides share, and each side's own.
QUESTIONS: dict[str, tuple[Settings, dict[str, Settings]]] = {
    "our recipe or the paper's": ({}, {"ours": {}, "the paper's": {"recipe": "paper"}}),
    "pretraining, in our recipe": ({}, STARTS),
    "pretraining, in the paper's": ({"recipe": "paper"}, STARTS),
    "width, in our recipe": ({}, WIDTHS),
    "width, in the paper's": ({"recipe": "paper"}, WIDTHS),
}


class TwoSides(Plot):
    """Two sets of stored runs: curves of F1 on the left, and each seed's F1 on the right."""

    def __init__(self, results: Results) -> None:
        super().__init__([["curves", "seeds"]], 3.4, width_ratios=[2, 1])
        self.results = results
        curves, seeds = self.axes.values()
        curves.set(ylim=(0, 1.02), ylabel="F1 on unseen people")
        curves.set_title("Mean, and range over the seeds")
        seeds.set(xlim=(-0.5, 1.5), xticks=[], ylabel="F1 (zoomed in)")
        seeds.yaxis.set_major_formatter("{x:.3f}")
        seeds.locator_params(axis="y", nbins=3)
        self.changing.append(seeds.yaxis)

    def _draw_band(self, side: int, x: ArrayLike, f1: Floats) -> None:
        """`f1` has a row for each seed."""
        axes, (colour, marker) = self.axes["curves"], LOOKS[side]
        axes.fill_between(x, f1.min(axis=0), f1.max(axis=0), color=colour, alpha=0.25, lw=0)
        axes.plot(x, f1.mean(axis=0), LINES[side], color=colour, marker=marker, ms=3)

    def _draw_seeds(self, scores: dict[str, Floats], title: str) -> str:
        """The sides' names stand under their dots, in the colours of their curves."""
        axes, every = self.axes["seeds"], np.concatenate(list(scores.values()))
        for side, (name, f1) in enumerate(scores.items()):
            colour, marker = LOOKS[side]
            axes.plot(side + np.linspace(-0.15, 0.15, len(f1)), f1, marker, color=colour)
            under: dict[str, Any] = {
                "transform": axes.get_xaxis_transform(),
                "ha": "center",
                "va": "top",
            }
            axes.text(side, -0.03, f"{name}\n{f1.mean():.3f}", color=colour, **under)
        axes.set(title=title, ylim=(every.min() - 0.02, min(every.max() + 0.02, 1.002)))
        seeds = {name: listed(f1, ".3f") for name, f1 in scores.items()}
        return f"{title}, each seed's F1 is: {named(seeds)}."


class RecipePlot(TwoSides):
    """F1 during fine-tuning for two settings of "classroom_comparisons", with every seed."""

    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self.axes["curves"].locator_params(axis="x", nbins=4)
        self.changing.append(self.axes["curves"].xaxis)

    def draw(self, question: str, along: str) -> str:
        """Draw one of `QUESTIONS`, `along` "steps" of fine-tuning or CPU "seconds"."""
        shared, sides = QUESTIONS[question]
        runs = {name: self.results.where(**USUAL | shared | own) for name, own in sides.items()}
        halfway = {}
        for side, (name, some) in enumerate(runs.items()):
            x, f1 = some.column(along).mean(axis=0), some.column("f1_curve")
            self._draw_band(side, x, f1)
            passed = x[f1.mean(axis=0) > 0.5]
            halfway[name] = f"{passed[0]:,.4g}" if len(passed) else "never"
        axes = self.axes["curves"]
        axes.set_xlim(0, 1.05 * max(some.column(along).max() for some in runs.values()))
        axes.set_xlabel("fine-tuning steps" if along == "steps" else "CPU seconds of training")
        ends = self._draw_seeds({name: runs[name].column("f1") for name in runs}, "At the end")
        return f"The mean F1 is first above 0.5 after this many {along}: {named(halfway)}. {ends}"


class ScarceLabelsPlot(TwoSides):
    """F1 of pretrained and of random starts, against the number of labelled frames."""

    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self.counts = [count for count in results.levels("labels") if count != "all"]
        for side, name in enumerate(STARTS):
            f1 = np.transpose([self._scores(count)[name] for count in self.counts])
            self._draw_band(side, self.counts, f1)
        axes = self.axes["curves"]
        axes.set(xscale="log", xlabel="labelled frames", ylim=(results.column("f1").min() - 0.1, 1))
        axes.set_xticks(self.counts, [f"{count:,}" for count in self.counts])
        axes.minorticks_off()

    def draw(self, labels: int) -> str:
        """Draw each seed's F1 with this number of labelled frames."""
        self.axes["curves"].axvline(labels, color=HIGHLIGHT)
        return self._draw_seeds(self._scores(labels), f"With {labels:,} labelled frames")

    def _scores(self, labels: int) -> dict[str, Floats]:
        runs = self.results.where(labels=labels)
        return {name: runs.where(**start).column("f1") for name, start in STARTS.items()}

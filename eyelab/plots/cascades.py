"""Lesson 07: windows falling away in one cascade, the grid of stages, and the paper's table 1."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from numpy.lib.stride_tricks import sliding_window_view

from eyelab.arrays import Bools, Floats, Image
from eyelab.cascade.cascade import Cascade
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import listed, named, plain, rounded
from eyelab.plots.eyes import describe_centres
from eyelab.plots.pictures import draw_boxes, draw_points, show_image, show_map, tile, zoom_in
from eyelab.plots.style import BLUE, CLASSES, GREY, HIGHLIGHT, RED

# For each measure, the paper's arrows: from cascade to cascade, and from stage to stage.
TABLE_1 = {
    "complexity": "↑↑",
    "features": "↑↑",
    "detection rate": "↑↓",
    "false alarms": "↑↓",
    "seconds": "↑↑",
}
CLEAR_CHANGE = 1.1  # the factor from first to last below which a trend counts as flat
MAX_SHIFT = 10  # how far a stage's threshold can be moved, either way
BARS = 32  # in a histogram of scores, at most


def stage_scores(cascade: Cascade, samples: Image) -> Floats:
    """Each sample's score after each stage, (stages, samples), as if none were ever rejected."""
    stages = [replace(stage, threshold=-1e9) for stage in cascade.stages]
    lenient = Cascade(cascade.size, stages)
    return np.array([lenient.head(count + 1).score(samples) for count in range(len(stages))])


class StagePlot(Plot):
    """What one stage of a cascade lets through, and what moving its threshold changes.

    Each of `regions` (n, height, width) is around one eye. `eyes` and `non_eyes` are windows.
    """

    def __init__(self, cascade: Cascade, regions: Image, eyes: Image, non_eyes: Image) -> None:
        super().__init__([["region", "scores", "funnel"]], 3.2, width_ratios=[5, 5, 4])
        self.cascade, self.regions = cascade, regions
        self.scores = [stage_scores(cascade, samples) for samples in (eyes, non_eyes)]
        windows = sliding_window_view(regions, (cascade.size,) * 2, axis=(1, 2))
        self.centres = np.argwhere(np.ones(windows.shape[1:3]))[:, ::-1] + (cascade.size - 1) / 2
        flat = stage_scores(cascade, windows.reshape(-1, cascade.size, cascade.size))
        self.region_scores = flat.reshape(len(flat), len(regions), -1)

        scores, funnel = self.axes["scores"], self.axes["funnel"]
        scores.set_xlabel("score minus the trained threshold")
        scores.set_ylabel("fraction of those that reach it")
        scores.yaxis.set_major_formatter("{x:.2f}")
        scores.locator_params(nbins=4)
        self.changing += [scores.xaxis, scores.yaxis]  # each stage's scores have their own range
        funnel.set(yscale="log", ylim=(3e-5, 1.5), xticks=range(len(cascade.stages) + 1))
        funnel.set(xlabel="after stage", ylabel="fraction left")
        funnel.minorticks_off()

    def alive(self, scores: Floats, stage: int, shift: float) -> Bools:
        """Which samples are left at the start and after each stage, with one threshold shifted."""
        thresholds = np.array([each.threshold for each in self.cascade.stages])
        thresholds[stage - 1] += shift
        passes = np.vstack([np.ones(scores.shape[1], bool), scores > thresholds[:, None]])
        return np.logical_and.accumulate(passes)

    def draw(self, stage: int, shift: float = 0.0, region: int = 0) -> str:
        """Draw `stage`, counted from 1, with `shift` added to its threshold."""
        axes, here = self.axes["region"], self.alive(self.region_scores[:, region], stage, shift)
        before, after, at_end = here[[stage - 1, stage, -1]].sum(axis=1)
        title = f"{before} windows reach stage {stage}\n{after} pass it, {at_end} pass them all"
        show_image(axes, self.regions[region], title)
        zoom_in(axes, self.cascade.size // 4)
        lost = self.centres[here[stage - 1] & ~here[stage]]
        axes.plot(*lost.T, "x", color=HIGHLIGHT, ms=3.5, label="rejected")
        draw_points(axes, "found", self.centres[here[stage]], marker=".", ms=6, label="passed")
        self.legend(axes, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, markerscale=1.5)

        passed, left, margins = [], [], []
        for scores, line, style in zip(self.scores, ("o-", "^--"), CLASSES.values(), strict=True):
            alive = self.alive(scores, stage, shift)
            self.axes["funnel"].plot(alive.mean(axis=1), line, color=style["color"], ms=4)
            reaching = scores[stage - 1, alive[stage - 1]]
            margins.append(reaching - self.cascade.stages[stage - 1].threshold)
            passed.append(alive[stage].sum() / max(len(reaching), 1))
            left.append(alive[-1].mean())
        self._draw_histograms(margins, shift)
        this = f"Stage {stage} passes {passed[0]:.0%} of eyes\nand {passed[1]:.0%} of non-eyes"
        self.axes["scores"].set_title(this)
        self.axes["funnel"].set_title(f"{left[0]:.0%} of eyes pass all,\n{left[1]:.2%} of non-eyes")
        return (
            f"{plain(this)}, and {after} of the {before} windows that reach it around this eye. "
            f"The whole cascade passes {left[0]:.0%} of eyes and {left[1]:.2%} of non-eyes."
        )

    def _draw_histograms(self, margins: list[Floats], shift: float) -> None:
        """Each class's scores above the threshold, on axes that hold all of them."""
        axes, span = self.axes["scores"], np.concatenate([*margins, [-MAX_SHIFT, MAX_SHIFT]])
        span = span[np.isfinite(span)]  # a blank window has no score
        width = np.ceil(np.ptp(span) / BARS)
        edges = width * np.arange(span.min() // width, span.max() // width + 2)  # one is at 0
        heights = [np.histogram(each, edges)[0] / max(len(each), 1) for each in margins]
        for (name, style), values in zip(CLASSES.items(), heights, strict=True):
            axes.stairs(values, edges, label=name, **style)
        axes.axvline(shift, color=HIGHLIGHT, linewidth=2)
        axes.set(xlim=edges[[0, -1]], ylim=(0, 1.3 * max(np.max(heights), 0.1)))
        self.legend(axes, loc="upper right")


class GridPlot(Plot):
    """The stages C_ij of a 2D cascade, and the samples that one of them deals with.

    `eyes[j]` are the windows that cascade j is the first to accept, and `non_eyes[i, j]` those
    that reach its stage i. Both count from 0.
    """

    def __init__(
        self,
        cascades: Sequence[Cascade],
        eyes: Sequence[Image],
        non_eyes: Mapping[tuple[int, int], Image],
    ) -> None:
        super().__init__([["grid", "eyes"], ["grid", "non-eyes"]], 3.9, width_ratios=[4, 5])
        self.cascades, self.eyes, self.non_eyes = cascades, eyes, non_eyes
        self.depth = min(len(cascade.stages) for cascade in cascades)
        counts = np.array([[len(each.stages[i]) for each in cascades] for i in range(self.depth)])

        axes = self.axes["grid"]
        show_map(axes, counts / counts.max(), "Features in each stage", ticks=True, aspect="auto")
        for (i, j), count in np.ndenumerate(counts):
            colour = "black" if count > counts.max() / 2 else "white"
            axes.text(j, i, str(count), color=colour, ha="center", va="center")
        axes.set_xticks(range(len(cascades)), [str(j + 1) for j in range(len(cascades))])
        axes.set_yticks(range(self.depth), [str(i + 1) for i in range(self.depth)])
        axes.set(xlabel="cascade j (bootstraps the eyes)", ylabel="stage i (the non-eyes)")

    def draw(self, cascade: int, stage: int) -> str:
        """Draw one `stage` of one `cascade`. Both count from 1, as in the paper."""
        i, j = stage - 1, cascade - 1
        eyes, non_eyes = self.eyes[j], self.non_eyes[i, j]
        takes = f"Cascade {cascade} takes {len(eyes):,} eyes"
        draw_boxes(self.axes["grid"], [j, i, j + 1, i + 1], HIGHLIGHT, linewidth=4, clip_on=False)
        show_image(self.axes["eyes"], tile(eyes, 9, rows=3), takes)
        title = f"Non-eyes that reach its stage {stage}"
        show_image(self.axes["non-eyes"], tile(non_eyes, 9, rows=3), title)
        return (
            f"{takes}, and its stages have {listed(map(len, self.cascades[j].stages))} features. "
            f"A window's centre is {describe_centres(eyes)} in those eyes, and "
            f"{describe_centres(non_eyes)} in the non-eyes that reach stage {stage}."
        )


def arrows(grid: Floats) -> str:
    """Sum up a measure (stages, cascades) as two arrows, as Niu et al.'s table 1 does.

    The first is the trend from cascade to cascade, and the second from stage to stage. A change
    of under 10% from first to last counts as flat.

    >>> arrows(np.array([[4, 8], [1, 2]]))
    '↑↓'
    """
    return _arrow(grid.mean(axis=0)) + _arrow(grid.mean(axis=1))


def _arrow(values: Floats) -> str:
    if values[-1] > values[0] * CLEAR_CHANGE:
        return "↑"
    return "↓" if values[0] > values[-1] * CLEAR_CHANGE else "→"


class TrendTable(Plot):
    """Niu et al.'s table 1, with a curve of our own measurements in each cell.

    `measures` maps each name in `TABLE_1` to an array (stages, cascades). `own` has a second
    array for some of them, which is drawn dashed.
    """

    def __init__(self, measures: Mapping[str, Floats], own: Mapping[str, Floats]) -> None:
        super().__init__([[f"{name} {row}" for name in TABLE_1] for row in (0, 1)], 4.2)
        for name, published in TABLE_1.items():
            for row, found in enumerate(arrows(measures[name])):
                axes, holds = self.axes[f"{name} {row}"], found == published[row]
                _draw_trend(axes, measures[name], row, "o-", BLUE if holds else RED)
                if name in own:
                    _draw_trend(axes, own[name], row, "--", GREY)
                verdict = f"paper {published[row]}, here {found} {'✓' if holds else '✗'}"
                axes.set_title(f"{name}\n{verdict}", fontsize=9)
                axes.set(ylim=(0, 1.05 * axes.get_ylim()[1]), xlabel=("cascade j", "stage i")[row])
        for row, direction in enumerate(("Horizontal\n(mean over i)", "Vertical\n(mean over j)")):
            self.axes[f"complexity {row}"].set_ylabel(direction)
        self.description = (
            f"From the first cascade to the last: {_changes(measures, over=0)}. "
            f"From the first stage to the last: {_changes(measures, over=1)}."
        )


def _changes(measures: Mapping[str, Floats], over: int) -> str:
    means = {name: measures[name].mean(axis=over) for name in TABLE_1}
    return named({name: f"{rounded(x[0])} to {rounded(x[-1])}" for name, x in means.items()})


def _draw_trend(axes: Axes, grid: Floats, over: int, line: str, colour: str) -> None:
    means = grid.mean(axis=over)
    axes.plot(np.arange(len(means)) + 1, means, line, color=colour, ms=3)
    axes.set_xticks(np.arange(len(means)) + 1)

"""Lesson 09: the stored runs of benchmarks/papers.py, beside the published figures."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from eyelab.plots.canvas import Plot
from eyelab.plots.captions import listed, named, plain, rounded
from eyelab.plots.style import GREY, LOOKS
from eyelab.results import Results

MOST_ROWS_READ = 6  # in a description


class SeedPlot(Plot):
    """A dot for each stored run, so that the spread between seeds shows.

    `panels` maps each title to its results, whose column `measure` goes on an axis with this
    `label`. `rows` is a template such as "r = {r}": filled in with a run's settings, it names the
    run's row. `series` is another, which chooses the run's colour. `published[title][row]` is the
    paper's figure, which is drawn as a star. Without `same_scale`, each panel zooms in on its runs.
    """

    def __init__(
        self,
        panels: Mapping[str, Results],
        rows: str,
        measure: str,
        label: str,
        series: str = "ours, a dot for each seed",
        published: Mapping[str, Mapping[str, float]] | None = None,
        same_scale: bool = True,
    ) -> None:
        runs = [run for results in panels.values() for run in results.runs]
        names = list(dict.fromkeys(rows.format(**run) for run in runs))
        kinds = list(dict.fromkeys(series.format(**run) for run in runs))
        height = 1.2 + len(names) * (0.2 + 0.06 * len(kinds))
        super().__init__([list(panels)], height, sharex=same_scale, sharey=True)
        summaries = {}
        for title, results in panels.items():
            axes = self.axes[title]
            for number, (kind, (colour, marker)) in enumerate(zip(kinds, cycle(LOOKS))):
                some = [run for run in results.runs if series.format(**run) == kind]
                shift = 0.7 * ((number + 0.5) / len(kinds) - 0.5)
                x = [run[measure] for run in some]
                y = [names.index(rows.format(**run)) + shift for run in some]
                axes.plot(x, y, marker, color=colour, ms=4.5, alpha=0.75, label=kind)
            if theirs := (published or {}).get(title):
                y = [names.index(name) for name in theirs]
                axes.plot(list(theirs.values()), y, "k*", ms=9, label="published")
            axes.set(title=title, xlabel=label)
            _name_rows(axes, names)
            scores = [(series.format(**r), rows.format(**r), r[measure]) for r in results.runs]
            summaries[title] = _summarise(scores)
            if theirs:
                summaries[title] += f", where the paper has {listed(theirs.values())}"
        self.legend(self.axes[next(iter(panels))], below=True, ncols=4)
        by_panel = " ".join(f"{plain(title)}: {text}." for title, text in summaries.items())
        self.description = f"The mean of “{label}” over the seeds. {by_panel}"


def _summarise(scores: list[tuple[str, str, float]]) -> str:
    """Each row's mean of (series, row, score); or, of many rows, each series' worst and best."""
    by_row: dict[str, list[float]] = defaultdict(list)
    by_series: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for series, row, score in scores:
        by_row[row].append(score)
        by_series[series][row].append(score)
    if len(by_row) <= MOST_ROWS_READ:
        return named({row: np.mean(each) for row, each in by_row.items()}, ".3g")
    ranges = {}
    for series, rows in by_series.items():
        means = sorted((np.mean(each), row) for row, each in rows.items())
        ranges[series] = " to ".join(
            f"{mean:.3g} for “{row}”" for mean, row in (means[0], means[-1])
        )
    return named(ranges)


class DirectionsPlot(Plot):
    """Niu et al.'s table 1, from "niu_table_1": each measure both ways, with a line for a seed."""

    MEASURES = (
        ("features", "Features"),
        ("detection", "Eyes accepted, %"),
        ("false_alarms", "False alarms, %"),
        ("microseconds", "µs / 1,000 windows"),
    )

    def __init__(self, results: Results) -> None:
        steps = {"horizontal": "cascade j", "vertical": "stage i"}
        super().__init__([[f"{way} {name}" for name, _ in self.MEASURES] for way in steps], 3.6)
        summaries = []
        for (way, step), (colour, marker) in zip(steps.items(), LOOKS, strict=False):
            changes = {}
            for name, title in self.MEASURES:
                axes = self.axes[f"{way} {name}"]
                for seed in results.levels("seed"):
                    runs = results.where(direction=way, seed=seed)
                    x = runs.column("step")
                    axes.plot(x, runs.column(name), color=colour, marker=marker, ms=3, lw=1)
                axes.set(xlabel=step, ylabel=title, xticks=x)
                ends = (results.where(direction=way, step=end) for end in (x[0], x[-1]))
                first, last = (runs.column(name).mean() for runs in ends)
                changes[title] = f"{rounded(first)} to {rounded(last)}"
            summaries.append(f"From the first {step.split()[0]} to the last: {named(changes)}.")
        self.description = " ".join(summaries)
        self.axes["vertical false_alarms"].set_yscale("log")


class CurvesPlot(Plot):
    """Niu et al.'s figures 2 and 3: each method's mean curve, and its range over the seeds.

    `panels` maps each title to some of the stored runs of "niu_methods".
    """

    def __init__(self, panels: Mapping[str, Results]) -> None:
        super().__init__([list(panels)], 3.5, sharey=True)
        right = defaultdict(list)
        for title, results in panels.items():
            axes = self.axes[title]
            for name, (colour, marker) in zip(results.levels("name"), cycle(LOOKS)):
                curves = results.where(name=name).column("curve")
                limits = np.arange(curves.shape[1]) / 100
                axes.fill_between(limits, curves.min(0), curves.max(0), fc=colour, alpha=0.2)
                axes.plot(limits, curves.mean(0), color=colour, marker=marker, ms=3, label=name)
                right[name].append(f"{np.interp(0.1, limits, curves.mean(0)):.1f}")
            axes.axvline(0.1, color=GREY, linestyle=":", linewidth=1)
            axes.set(title=title, xlabel="limit x on Err", ylabel="faces with Err ≤ x, %")
            axes.label_outer()
        self.legend(axes, below=True, ncols=3)
        self.description = (
            f"Per cent of faces with Err ≤ 0.10, on {' / '.join(panels)}: "
            f"{named({name: ' / '.join(each) for name, each in right.items()})}."
        )


class SubgroupPlot(Plot):
    """The shipped models' scores for each group of people in "subgroups", with 95% intervals."""

    PANELS = (
        ("within_0.05", "Locator", "photos with Err ≤ 0.05, %"),
        ("within_0.1", "Locator", "photos with Err ≤ 0.10, %"),
        ("f1", "compact detector", "F1"),
    )

    def __init__(self, results: Results) -> None:
        super().__init__([[measure for measure, _, _ in self.PANELS]], 5.2, sharey=True)
        summaries = []
        for measure, title, label in self.PANELS:
            axes, runs = self.axes[measure], results.where(measure=measure)
            rows, traits = np.arange(len(runs.runs)), runs.levels("trait")
            colours = [LOOKS[traits.index(trait)][0] for trait in runs.column("trait")]
            axes.hlines(rows, runs.column("low"), runs.column("high"), colours)
            axes.scatter(runs.column("score"), rows, 16, colours)
            overall = runs.where(trait="all").runs[0]["score"]
            axes.axvline(overall, color=GREY, ls=":", lw=1)
            axes.set(title=title, xlabel=label)
            _name_rows(axes, [_group_name(run) for run in runs.runs])
            worst = min(runs.runs, key=lambda run: run["score"])
            lowest = f"{worst['score']:.3g} for {_group_name(worst)}"
            summaries.append(f"{title}, {label}: {overall:.3g} overall, and at worst {lowest}.")
        self.description = " ".join(summaries)
        self.axes[self.PANELS[0][0]].set_ylabel("group (people in it)")


def _group_name(run: Mapping[str, object]) -> str:
    prefix = "lighting " if run["trait"] == "lighting" else ""  # its groups are bare letters
    return f"{prefix}{run['group']} ({run['people']})"


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins="auto", steps=[1, 2, 5, 10])
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)

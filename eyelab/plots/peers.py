"""Lesson 09: speed against accuracy, from the stored runs of benchmarks/peers.py."""

from itertools import chain, cycle

import numpy as np
from matplotlib.ticker import FixedLocator

from eyelab.plots.canvas import Plot
from eyelab.plots.captions import listed
from eyelab.plots.style import HIGHLIGHT, LOOKS
from eyelab.results import Results

TIMINGS = {"median": "ms", "99th percentile": "ms_p99"}
ERROR_TICKS = [0, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]  # per cent


class TradeOffPlot(Plot):
    """Errors against time on BioID. A ring marks the most accurate tool within a time budget.

    `locators` and `detectors` are the stored runs of "peers_locators" and "peers_detectors".
    """

    def __init__(self, locators: Results, detectors: Results) -> None:
        super().__init__([["locators", "detectors"]], 4.6, width_ratios=[3, 2], sharex=True)
        # Keeping our estimates is a way of counting, not another tool.
        runs = locators.where(set="bioid").runs
        self.tools = {
            "locators": [run for run in runs if "estimates" not in run["name"]],
            "detectors": [run for run in detectors.where(set="bioid").runs if "f1" in run],
        }
        columns = [key for key in runs[0] if key.startswith("within_")]
        self.limits = [float(key.removeprefix("within_")) for key in columns]
        self.times = [run[key] for run in chain(*self.tools.values()) for key in TIMINGS.values()]
        self.budgets = min(self.times) / 1.5, max(self.times) * 1.5
        self.best: dict[str, str | None] = {}
        for axes in self.axes.values():
            axes.set_yscale("symlog", linthresh=0.1, linscale=0.3)  # logarithmic, but with a 0
            axes.set(
                xscale="log", xlabel="milliseconds for a frame", xlim=self.budgets, ymargin=0.1
            )
            axes.yaxis.set_major_locator(FixedLocator(ERROR_TICKS))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_major_formatter("{x:g}")
        self.axes["locators"].set_ylabel("faces beyond the limit on Err, %")
        self.axes["detectors"].set_ylabel("1 − F1 on strips, %")
        self.changing.append(self.axes["locators"].yaxis)  # it zooms in on each limit's errors

    def draw(self, limit: float, budget: float, timing: str = "median") -> str:
        """Draw the errors at this `limit` on Err, and ring the best tool within `budget` ms."""
        errors = {
            "locators": [100 - run[f"within_{limit:g}"] for run in self.tools["locators"]],
            "detectors": [100 * (1 - run["f1"]) for run in self.tools["detectors"]],
        }
        locator, detector = (
            self._draw_tools(k, errors[k], TIMINGS[timing], budget) for k in errors
        )
        return (
            f"Within {budget:.3g} ms ({timing}), the locators with the fewest errors at Err ≤ "
            f"{limit:g} are: {locator}. The detectors are: {detector}."
        )

    def _draw_tools(self, kind: str, errors: list[float], column: str, budget: float) -> str:
        """Draw one panel, and name its three most accurate tools. Of equals, the faster wins."""
        axes, affordable = self.axes[kind], []
        for run, error, (colour, marker) in zip(self.tools[kind], errors, cycle(LOOKS)):
            axes.plot(run[column], error, marker, color=colour, ms=7, label=run["name"])
            if run[column] <= budget:
                affordable.append((error, run[column], run["name"]))
        error, time, name = min(affordable, default=(np.nan, np.nan, None))
        self.best[kind] = name
        axes.plot(time, error, "ko", fillstyle="none", ms=15)
        axes.axvline(budget, color=HIGHLIGHT, linestyle="--")
        axes.set_title(f"Best: {name}" if name else "None is fast enough")
        axes.relim()
        axes.autoscale(axis="y")
        columns = 1 + (len(errors) > 4)
        self.legend(
            axes, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=columns, fontsize=8
        )
        best = sorted(affordable)[:3]
        return listed(f"{name} ({error:.2g}%, {time:.2g} ms)" for error, time, name in best)

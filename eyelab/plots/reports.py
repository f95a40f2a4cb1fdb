"""A report's curve, and pictures of its worst cases."""

import re
from functools import partial
from itertools import cycle

import numpy as np

from eyelab.evaluation import LocatorReport, Report
from eyelab.metrics import fraction_within
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import listed, named
from eyelab.plots.localisation import LIMITS, close_up, describe_error
from eyelab.plots.sheets import Picture, Sheet
from eyelab.plots.style import LINES

COLUMNS = 4
NAME_LENGTH = 26
NOT_IN_FONT = re.compile(r"[^ -\u052f]")  # matplotlib's has Latin, Greek and Cyrillic


class ReportCurve(Plot):
    """A curve for each of `evaluate`'s reports, which is named by its keyword.

    It is a locator's cumulative Err, or a detector's F1 against the IoU.
    """

    def __init__(self, **reports: Report) -> None:
        super().__init__([["curve"]], 3.0)
        axes, readings = self.axes["curve"], {}
        for (name, report), line in zip(reports.items(), cycle(LINES)):
            if isinstance(report, LocatorReport):
                axes.plot(LIMITS, fraction_within(report.errors, LIMITS), line)
                axes.set(xlabel="limit x", ylabel="fraction of faces with Err ≤ x")
                measure = "The fraction of faces with Err ≤ 0.05, 0.10 and 0.25"
                readings[name] = listed(fraction_within(report.errors, [0.05, 0.1, 0.25]), ".3f")
            else:
                limits = np.linspace(0.3, 0.9, 7)
                f1 = [report.scores(limit).f1 for limit in limits]
                axes.plot(limits, f1, f"o{line}")
                axes.set(xlabel="IoU that a box must exceed", ylabel="F1")
                measure = "F1 where a box's IoU must exceed 0.3, 0.5, 0.7 and 0.9"
                readings[name] = listed(f1[::2], ".3f")
        axes.set(ylim=(0, 1.03))
        axes.grid(color="#EEEEEE")
        axes.legend(axes.lines, map(_as_label, reports))
        self.description = f"{measure}: {named(readings)}."


class WorstCases(Sheet):
    """The `count` images on which a model did worst, with their names, labels and answers."""

    def __init__(self, report: Report, count: int = 12) -> None:
        order = report.worst_first()[:count]
        captions = [_caption(report, index) for index in order]
        titles = (f"{_shortened(name)}\n{outcome}" for name, outcome in captions)
        worst = list(map(partial(_picture, report), order, titles))
        rows = [worst[start : start + COLUMNS] for start in range(0, len(worst), COLUMNS)]
        super().__init__(rows, "", row_height=1.7)
        outcomes = (f"{name} ({outcome})" for name, outcome in captions)
        self.description = f"The images on which the model does worst: {listed(outcomes)}."
        for axes in self.panels:
            axes.title.set_fontsize(8)
        self.legend(self.panels[0], below=True)


def _caption(report: Report, index: int) -> tuple[str, str]:
    """An image's name, and how the model did on it."""
    if isinstance(report, LocatorReport):
        remark = ", estimated" if report.estimated[index] else ""
        return report.faces.names[index], describe_error(report.errors[index]) + remark
    return report.frames.names[index], f"least IoU = {report.overlaps[index]:.2f}"


def _picture(report: Report, index: int, title: str) -> Picture:
    found = report.found[index]
    if isinstance(report, LocatorReport):
        return close_up(title, report.faces.images[index], report.faces.eyes[index], found=found)
    return Picture(
        title, report.frames.images[index], truth=report.frames.boxes[index], found=found
    )


def _shortened(name: str) -> str:
    return _as_label(name) if len(name) <= NAME_LENGTH else f"…{_as_label(name[1 - NAME_LENGTH :])}"


def _as_label(name: str) -> str:
    """A file's name, as text that matplotlib has letters for and does not take for a formula."""
    return NOT_IN_FONT.sub("?", name).replace("$", r"\$")

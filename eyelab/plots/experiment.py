"""A row of pictures and charts that an assignment describes as data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from eyelab.plots.canvas import Plot
from eyelab.plots.captions import listed
from eyelab.plots.sheets import Picture
from eyelab.plots.style import HIGHLIGHT, LINES

MOST_READ = 12  # points of a curve that its description gives


@dataclass(frozen=True)
class Chart:
    """A panel of named `curves` over one `x`, with a vertical line at `mark` if that is given."""

    title: str
    x_label: str
    x: Sequence[float]
    y_label: str
    y_range: tuple[float, float]
    curves: Mapping[str, ArrayLike]
    mark: float = np.nan

    def draw(self, axes: Axes) -> None:
        """Draw it in `axes`."""
        for (name, y), dashes in zip(self.curves.items(), cycle(LINES)):
            axes.plot(self.x, y, dashes, label=name)
        axes.plot([self.mark] * 2, self.y_range, color=HIGHLIGHT)
        margin = 0.05 * np.ptp(self.x) or 1
        axes.set_xlim(min(self.x) - margin, max(self.x) + margin)
        axes.set(title=self.title, xlabel=self.x_label, ylabel=self.y_label, ylim=self.y_range)

    def describe(self) -> str:
        """Its title and its curves' values, so that a question can be answered without sight."""
        read = np.unique(np.linspace(0, len(self.x) - 1, MOST_READ).round().astype(int))
        values = {name: np.asarray(y, float)[read] for name, y in self.curves.items()}
        curves = "; ".join(f"{name}: {listed(y, '.3g')}" for name, y in values.items())
        x = listed(np.asarray(self.x)[read], "g")
        return f"{self.title}. The chart gives {self.y_label} at {self.x_label} = {x}. {curves}."


Look = Callable[..., Sequence[Picture | Chart]]


class ExperimentPlot(Plot):
    """The panels that `look(**settings)` returns. It must return the same kinds every time."""

    def __init__(self, look: Look, **settings: Any) -> None:
        super().__init__([[str(number) for number in range(len(look(**settings)))]], 3.0)
        self.look = look
        self.update(**settings)

    def draw(self, **settings: Any) -> str:
        """Draw the panels for these `settings`."""
        panels = self.look(**settings)
        for panel, axes in zip(panels, self.axes.values(), strict=True):
            panel.draw(axes)
            if isinstance(panel, Chart) and (count := len(panel.curves)) > 1:
                self.legend(axes, loc="upper center", bbox_to_anchor=(0.5, -0.25), ncols=count)
        return " ".join(panel.describe() for panel in panels)

"""Bars that compare several methods."""

from collections.abc import Mapping

import numpy as np

from eyelab.plots.canvas import Plot
from eyelab.plots.captions import listed, named, plain, rounded
from eyelab.plots.style import BLUE, PREDICTION


class Bars(Plot):
    """A panel of bars for each measure. `measures` maps its label to `{method: value}`.

    The methods are the same in each panel. Those whose name starts with "your" are orange.
    """

    def __init__(self, measures: Mapping[str, Mapping[str, float]]) -> None:
        names = list(next(iter(measures.values())))
        super().__init__([list(measures)], 0.8 + 0.3 * len(names), sharey=True)
        colours = [PREDICTION if name.startswith("your") else BLUE for name in names]
        for label, values in measures.items():
            axes, lengths = self.axes[label], [values[name] for name in names]
            bars = axes.barh(names, lengths, color=colours)
            axes.bar_label(bars, fmt=rounded, padding=4, bbox={"color": "white", "pad": 1})
            axes.set(xlabel=label, xlim=(0, 1.45 * np.nanmax([0, *lengths]) or 1))
            axes.yaxis.set_inverted(True)
        rows = {name: listed(rounded(each[name]) for each in measures.values()) for name in names}
        self.description = f"Bars of {listed(map(plain, measures))}: {named(rows)}."

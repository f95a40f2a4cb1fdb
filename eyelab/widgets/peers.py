"""The controls of lesson 09. They only choose among stored results."""

import numpy as np

from eyelab.plots.peers import TIMINGS, TradeOffPlot
from eyelab.widgets.explorer import Explorer, menu, stepper


def explore_trade_off(plot: TradeOffPlot) -> Explorer:
    """Make controls for the time budget, the limit on Err, and the measure of time."""
    even_steps = [float(f"{ms:.2g}") for ms in np.geomspace(*plot.budgets, 20)]
    # With a step at every tool's own time, the ring cannot jump over one.
    budgets = sorted({*even_steps, *plot.times})
    return Explorer(
        plot,
        budget=stepper("budget, ms", budgets, even_steps[-4]),
        limit=stepper("limit on Err", plot.limits, 0.05),
        timing=menu("measure of time", TIMINGS),
    )

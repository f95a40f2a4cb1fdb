"""The controls of lesson 09. They only choose among stored results."""

import numpy as np

from eyelab.plots.peers import TIMINGS, TradeOffPlot
from eyelab.widgets.explorer import Explorer, menu, stepper


def explore_trade_off(plot: TradeOffPlot) -> Explorer:
    budgets = [float(f"{ms:.2g}") for ms in np.geomspace(*plot.budgets, 40)]
    return Explorer(
        plot,
        budget=stepper("budget, ms", budgets, budgets[-8]),
        limit=stepper("limit on Err", plot.limits, 0.05),
        timing=menu("time is the", TIMINGS),
    )

"""Runs in a lesson's kernel, and saves each `Explorer` as a picture for each of its settings."""

import inspect
import itertools
import json
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
from IPython import get_ipython

from eyelab.plots.canvas import Plot
from eyelab.plots.captions import encode
from eyelab.widgets.explorer import Explorer

SCALE = 1.5  # pixels of a picture for each pixel of the page
MOST_PICTURES = 48  # for one explorer, unless it is in ASKED_FOR
MOST_STEPS = 12  # of one slider, where other controls need room too
FEWEST_STEPS = 4  # a slider that would get fewer stays where it is
EVERY = 1000  # steps: more than any slider has
SQUARE_CELLS = {"cell_width": [4], "cell_height": [4]}

# Where a lesson asks about more than the first controls: the values of each, or their number.
ASKED_FOR: dict[str, dict[str, int | list[Any]]] = {
    "PatchPlot": {"x": 4, "y": 2, "size": [12, 20, 36], "min_response": [0.02, 0.15, 0.3]},
    "DenoisingPlot": {"noise": 3, "level": 3, "step": 8},
    "ProjectionPlot": {"threshold": 11, "stride": 5},
    "DamagePlot": {"cut_off": 3, "shade": 3, "overexpose": 3, "cover": [0, 0.25, 1], "frame": 2},
    "DetectorPlot": {"threshold": 8, "stride": [2, 4, 8, 16]},
    "FeaturePlot": {"shape": 6, "x": [0, 4, 6, 7], "y": [0, 4, 8]} | SQUARE_CELLS,
    "BoostingPlot": {"number": EVERY},
    "BallotPlot": {"strictness": 11, "face": 4},
    "TradeOffPlot": {"budget": EVERY, "limit": [0.05, 0.25], "timing": 2},
    "OverlapPlot": {"overlap": 21},
    "ThresholdPlot": {"threshold": [0.4, 0.46, 0.54, 0.6, 0.64, 0.7, 0.8, 0.9], "photo": 4},
    "LayerPlot": {"layer": 9, "x": 3, "y": 2},
    "SmoothingPlot": {"min_cutoff": [0.1, 0.5, 2, 10, 50], "beta": 9},
    "BlinkPlot": {"gap": [0, 0.1, 0.3, 0.6, 0.9], "frames": [1, 2, 3, 4, 5, 6, 7, 10, 15]},
}


def record_into(folder: str) -> None:
    """From now on, showing an explorer saves it in a new subfolder: 0, 1, 2 and so on.

    On the site it replaces the figure before it, so it opens at that figure's settings.
    """
    numbers, latest, shown, update = itertools.count(), {}, {}, Plot.update

    def remembering_update(plot: Plot, *values: Any, **settings: Any) -> Plot:
        latest[plot] = dict(zip(inspect.signature(plot.draw).parameters, values, strict=False))
        latest[plot] |= settings
        return update(plot, *values, **settings)

    def record_explorer(explorer: Explorer) -> None:
        record(explorer, Path(folder, str(next(numbers))), shown.get(type(explorer.plot), {}))

    Plot.update = remembering_update
    formatter = get_ipython().display_formatter.ipython_display_formatter
    formatter.for_type(Plot, lambda plot: shown.update({type(plot): latest.get(plot, {})}))
    formatter.for_type(Explorer, record_explorer)


def record(explorer: Explorer, folder: Path, opening: dict[str, Any]) -> None:
    """Write 0.webp, 1.webp and so on, with the last control changing fastest, and controls.json.

    The page opens at the settings in `opening`, or as near as the recorded values allow.
    """
    folder.mkdir()
    controls, before = explorer.controls, explorer.settings
    for control in controls.values():
        control.unobserve(explorer.redraw, "value")
    _show(explorer, {name: _nearest(controls[name], value) for name, value in opening.items()})
    start, chosen = explorer.settings, choose_values(explorer)
    for name, values in chosen.items():
        if start[name] not in values:
            start[name] = min(values, key=lambda value: abs(value - start[name]))
    offered = {name: values for name, values in chosen.items() if len(values) > 1}

    readouts, descriptions = [], []
    for number, values in enumerate(itertools.product(*offered.values())):
        _show(explorer, start | dict(zip(offered, values, strict=True)))
        pixels = explorer.plot.pixels(SCALE)
        (folder / f"{number}.webp").write_bytes(encode(pixels, "webp"))
        # One control may limit another, so read back what was really drawn.
        readouts.append([_readout(controls[name]) for name in offered])
        descriptions.append(explorer.plot.description)
    _show(explorer, before)

    recorded = {
        "plot": type(explorer.plot).__name__,
        "size": [round(side / SCALE) for side in pixels.shape[1::-1]],
        "first": list(itertools.product(*offered.values())).index(tuple(map(start.get, offered))),
        "controls": [
            {
                "label": controls[name].description,
                "menu": isinstance(controls[name], ipywidgets.Dropdown),
                "steps": len(values),
                "start": values.index(start[name]),
            }
            for name, values in offered.items()
        ],
        "fixed": [control.description for name, control in controls.items() if name not in offered],
        "readouts": readouts,
        "descriptions": descriptions,
    }
    (folder / "controls.json").write_text(json.dumps(recorded), encoding="utf-8")


def choose_values(explorer: Explorer) -> dict[str, list[Any]]:
    """Values for the main control, and for as many others as MOST_PICTURES leaves room for."""
    if asked := ASKED_FOR.get(type(explorer.plot).__name__):
        return {name: _asked(explorer.controls[name], values) for name, values in asked.items()}
    offered: dict[str, list[Any]] = {}
    room = MOST_PICTURES
    for name, control in explorer.controls.items():
        steps = room if len(explorer.controls) == 1 else min(room, MOST_STEPS)
        values = _spread(control, max(steps, FEWEST_STEPS))
        if not offered or 1 < len(values) <= room:
            offered[name] = values
            room //= len(values)
    return offered


def _asked(control: ipywidgets.ValueWidget, values: int | list[Any]) -> list[Any]:
    if isinstance(values, int):
        return _spread(control, values)
    return [_nearest(control, value) for value in values]


def _nearest(control: ipywidgets.ValueWidget, value: Any) -> Any:
    if isinstance(value, str) or not hasattr(control, "options"):
        return value
    return min(control.options, key=lambda option: abs(option - value))


def _every_value(control: ipywidgets.ValueWidget) -> list[Any]:
    if hasattr(control, "options"):
        return [option[1] if isinstance(option, tuple) else option for option in control.options]
    count = int(round((control.max - control.min) / control.step, 6)) + 1
    return sorted(
        {round(control.min + i * control.step, 9) for i in range(count)} | {control.value}
    )


def _spread(control: ipywidgets.ValueWidget, count: int) -> list[Any]:
    """A whole menu, or up to `count` evenly spaced values of a slider, its start among them."""
    values = _every_value(control)
    if isinstance(control, ipywidgets.Dropdown):
        return values
    chosen = np.linspace(0, len(values) - 1, min(count, len(values))).round().astype(int)
    position = values.index(control.value)
    if position not in chosen and len(chosen) > 2:
        chosen[1 + np.abs(chosen[1:-1] - position).argmin()] = position
    return [values[i] for i in sorted({*chosen, position})]


def _show(explorer: Explorer, settings: dict[str, Any]) -> None:
    # Twice, since a later control may widen the range of an earlier one.
    for name, value in 2 * list(settings.items()):
        explorer.controls[name].value = value
    explorer.plot.update(**explorer.settings)


def _readout(control: ipywidgets.ValueWidget) -> str:
    return control.label if hasattr(control, "options") else f"{control.value:g}"

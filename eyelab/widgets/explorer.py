"""`Explorer`: controls above one picture, which is replaced in place and so never flickers."""

from collections.abc import Iterable

import ipywidgets
from ipywidgets import ValueWidget as Control

from eyelab.plots.canvas import Plot

LABEL_STYLE = {"description_width": "112px"}
CONTROL_WIDTH = "390px"  # two side by side on a laptop


class Explorer(ipywidgets.VBox):
    """Calls `plot.update` with the value of every control, by name, whenever one changes."""

    def __init__(self, plot: Plot, **controls: Control) -> None:
        self.plot = plot
        self.controls = controls
        self.image = ipywidgets.Image(
            format="png", layout={"max_width": "100%", "align_self": "flex-start"}
        )
        self.problem = ipywidgets.Label(layout={"display": "none"})
        panel = ipywidgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([panel, self.problem, self.image])
        self.add_class("eyelab-explorer")
        self.redraw()
        for control in controls.values():
            control.observe(self.redraw, "value")

    def redraw(self, _change: object = None) -> None:
        try:
            self.plot.update(**{name: control.value for name, control in self.controls.items()})
            self.image.value = self.plot.png()
        except Exception as error:
            # JupyterLab hides a callback's error in its log, and the old picture would mislead.
            self.problem.value = f"The picture is out of date. {type(error).__name__}: {error}"
            self.problem.layout.display = None
            raise
        self.problem.layout.display = "none"

    def __repr__(self) -> str:
        """What a saved notebook shows in the widget's place."""
        return "Run this cell in JupyterLab to get the controls."


def slider(label: str, value: float, low: float, high: float, step: float = 1) -> Control:
    """A slider over whole numbers, or over fractions if `step` is one."""
    kind = ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider
    return kind(value=value, min=low, max=high, step=step, **_labelled(label))


def stepper(label: str, options: Iterable[object], value: object = None) -> Control:
    """A slider over a few `options`. It starts at `value`, or else at the first."""
    return _selection(ipywidgets.SelectionSlider, label, options, value)


def menu(label: str, options: Iterable[object], value: object = None) -> Control:
    """A drop-down list of `options`, given as for `stepper`."""
    return _selection(ipywidgets.Dropdown, label, options, value)


def _selection(
    kind: type[Control], label: str, options: Iterable[object], value: object
) -> Control:
    start = {} if value is None else {"value": value}
    return kind(options=list(options), **start, **_labelled(label))


def _labelled(label: str) -> dict[str, object]:
    return {"description": label, "style": LABEL_STYLE, "layout": {"width": CONTROL_WIDTH}}

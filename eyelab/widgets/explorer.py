"""`Explorer`: controls above a picture and its description."""

from collections.abc import Iterable

import ipywidgets
from ipywidgets import ValueWidget as Control

from eyelab.plots.canvas import Plot
from eyelab.widgets.controls import NativeFloatSlider, NativeIntSlider, NativeMenu, NativeStepper
from eyelab.widgets.figure_view import FigureView
from eyelab.widgets.live import Live

PLACEHOLDER = "Run this cell in JupyterLab to get the controls."


class Explorer(Live, ipywidgets.VBox):
    """Controls above a `plot`, which is updated with their values by name whenever one changes.

    Each control is from `slider`, `stepper` or `menu`. Put the main one first: the course's site
    draws its pictures for that one, and for the next ones only as far as there is room.

    >>> class Square(Plot):
    ...     def draw(self, x):
    ...         self.axes["a"].plot(x, x**2, "o")
    ...         self.axes["a"].set(xlim=(0, 10), ylim=(0, 100))
    ...         return f"The square of {x} is {x**2}."
    >>> explorer = Explorer(Square("a", height=1), x=slider("x", 3, 1, 9))
    >>> explorer.controls["x"].value = 5
    >>> explorer.view.description
    'The square of 5 is 25.'
    """

    placeholder = PLACEHOLDER

    def __init__(self, plot: Plot, **controls: Control) -> None:
        self.plot, self.controls, self.view = plot, controls, FigureView()
        panel = ipywidgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([panel, self.view])
        self.add_class("eyelab-explorer")
        self.redraw()
        for control in controls.values():
            control.observe(self.redraw, "value")

    @property
    def settings(self) -> dict[str, object]:
        """Each control's present value, by name."""
        return {name: control.value for name, control in self.controls.items()}

    def redraw(self, _change: object = None) -> None:
        """Draw the picture for the controls' values, or say in its place why that failed."""
        try:
            self.view.show(self.plot.update(**self.settings))
        except Exception as error:  # JupyterLab hides a callback's error in its log
            self.view.clear(f"There is no picture. {type(error).__name__}: {error}")
            raise


def slider(label: str, value: float, low: float, high: float, step: float = 1) -> Control:
    """A slider from `low` to `high`. An `int` for `step` gives whole numbers.

    >>> slider("threshold", 0.5, 0, 1, 0.05).value
    0.5
    """
    kind = NativeIntSlider if isinstance(step, int) else NativeFloatSlider
    return kind(description=label, value=value, min=low, max=high, step=step)


def stepper(label: str, options: Iterable[object], value: object = None) -> Control:
    """A slider over a few `options`, with any spacing. It starts at `value`, or at the first."""
    return NativeStepper(description=label, options=list(options), **_starting_at(value))


def menu(label: str, options: Iterable[object], value: object = None) -> Control:
    """A drop-down list of `options`. It starts at `value`, or at the first."""
    return NativeMenu(description=label, options=list(options), **_starting_at(value))


def _starting_at(value: object) -> dict[str, object]:
    return {} if value is None else {"value": value}

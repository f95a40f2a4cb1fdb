"""An assignment's experiment: a widget to explore with, and static figures to hand in."""

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import ipywidgets
from IPython.display import display

from eyelab.checks import Verdict
from eyelab.plots.experiment import ExperimentPlot, Look
from eyelab.widgets.explorer import Explorer

NOT_YET = "… The experiment: not yet. It runs on your functions: make their checks pass, and rerun."


class Experiment:
    """An assignment's widget, which appears once the student's functions pass their checks.

    Until every verdict in `needs` has passed, it shows "not yet". `prepare()` does the slow work,
    once. It returns a function that takes each control's value by name, and returns a list of
    `Picture` and `Chart` panels.
    """

    def __init__(
        self,
        prepare: Callable[[], Look],
        needs: Iterable[Verdict],
        **controls: ipywidgets.ValueWidget,
    ) -> None:
        self.controls = controls
        self.explorer: Explorer | None = None
        if any(verdict.status != "passed" for verdict in needs):
            return
        self.plot = ExperimentPlot(prepare(), **self.settings)
        self.explorer = Explorer(self.plot, **controls)
        self.caption = ipywidgets.HTML()
        self.explorer.children += (self.caption,)
        self._write_caption()
        for control in controls.values():
            control.observe(self._write_caption, "value")

    @property
    def settings(self) -> dict[str, Any]:
        """Each control's present value, by name."""
        return {name: control.value for name, control in self.controls.items()}

    def keep(self, views: Sequence[Mapping[str, Any]]) -> None:
        """Show each of `views` as a static figure, which is saved with the notebook.

        Views are written in a cell, not kept by a button, so that a restart does not lose them.
        """
        if self.explorer is None:
            print(NOT_YET)
        elif not views:
            print("… The figures: not yet. Copy the line under the widget into `views`, and rerun.")
        else:
            for view in views:
                self._keep_one(view)

    def _keep_one(self, view: Mapping[str, Any]) -> None:
        if not (isinstance(view, Mapping) and self._can_show(view)):
            print(f"✗ The controls cannot show {view}. Copy the line under the widget as it is.")
            return
        print(view)
        display(self.plot.update(**view))

    def _can_show(self, view: Mapping[str, Any]) -> bool:
        return view.keys() == self.controls.keys() and all(
            _offers(control, view[name]) for name, control in self.controls.items()
        )

    def _write_caption(self, _change: object = None) -> None:
        line = html.escape(f"{self.settings},")
        self.caption.value = f'To keep this view, copy <code style="user-select: all">{line}</code>'

    def _ipython_display_(self) -> None:
        if self.explorer is None:
            print(NOT_YET)
        else:
            display(self.explorer)


def _offers(control: ipywidgets.ValueWidget, value: object) -> bool:
    if hasattr(control, "options"):
        return value in control.options
    kind = Integral if isinstance(control, ipywidgets.IntSlider) else Real
    return isinstance(value, kind) and control.min <= value <= control.max

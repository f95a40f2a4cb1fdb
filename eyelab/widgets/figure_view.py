"""A plot in a widget: its picture, above its description as live text."""

from pathlib import Path

import anywidget
import traitlets

from eyelab.plots.canvas import Plot
from eyelab.plots.captions import encode


class FigureView(anywidget.AnyWidget):
    """A picture and its caption. They are replaced in place, and so never flicker."""

    _esm = Path(__file__).with_name("figure_view.js").read_text(encoding="utf-8")
    jpeg = traitlets.Bytes().tag(sync=True)
    description = traitlets.Unicode().tag(sync=True)

    def show(self, plot: Plot) -> None:
        """Show `plot` as it stands."""
        with self.hold_sync():
            self.jpeg, self.description = encode(plot.pixels(), "jpeg"), plot.description

    def clear(self, reason: str = "") -> None:
        """Show only `reason`, so that an old picture is not mistaken for a new one."""
        with self.hold_sync():
            self.jpeg, self.description = b"", reason

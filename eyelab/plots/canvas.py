"""`Plot`: a figure with a description, which is laid out once and then redrawn quickly."""

from collections.abc import Callable
from typing import Any, Self

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from eyelab.plots.captions import SHARP, encode, notebook_output, read_canvas
from eyelab.plots.style import DPI, STYLE, WIDTH


class Plot:
    """A figure `height` inches high, whose panels are named by `mosaic`, as in `subplot_mosaic`.

    It cannot be shown without a `description`: a sentence or two, made from its own numbers.
    A fixed figure sets that when it is built. A figure with controls builds only what they leave
    alone. Its `draw` adds the rest, with an argument for each control, and returns the description.

    The first `draw` fixes each axis's limits, so that marks are seen to move: set limits that
    suit every setting. Ticks are slow, and are drawn again only if `draw` sets other limits or
    another axis label. If that is usual for an axis, or its ticks change, put it in `changing`.
    """

    draw: Callable[..., str]

    def __init_subclass__(cls) -> None:
        """Build every plot in the course's style, whatever matplotlib's settings are."""
        cls.__init__ = matplotlib.rc_context(STYLE)(cls.__init__)  # type: ignore[method-assign]

    def __init__(self, mosaic: Any, height: float, **layout: Any) -> None:
        with matplotlib.rc_context(STYLE):
            self.figure = Figure(figsize=(WIDTH, height))
            self.axes = self.figure.subplot_mosaic(mosaic, **layout)
        self.description = ""
        self.changing: list[Artist] = []
        self._canvas = FigureCanvasAgg(self.figure)
        self._fixed: set[Artist] = set()  # what there was before the first `draw`; it stays
        self._background: Any = None  # a picture of that
        self._background_shows: list[object] = []

    @matplotlib.rc_context(STYLE)
    def update(self, *values: Any, **settings: Any) -> Self:
        """Replace what `draw` added last time by what it adds for these settings."""
        self._fixed = self._fixed or set(self._artists())
        for artist in self._drawn():
            artist.remove()
        for axes in self.axes.values():
            axes.set_prop_cycle(None)
        self.description = ""  # so that a failure leaves no old one
        self.description = self.draw(*values, **settings)
        for axes in self.axes.values():
            axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())  # which ends autoscaling
        return self

    def legend(self, axes: Axes, below: bool = False, **options: Any) -> None:
        """Add a legend for the labelled marks in `axes`, once. `below` puts it under the figure."""
        handles, labels = axes.get_legend_handles_labels()
        if below and not self.figure.legends:
            options = {"loc": "outside lower center", "ncols": len(handles), **options}
            self.figure.legend(handles, labels, **options)
        elif not below and not axes.get_legend():
            axes.legend(**options)

    def pixels(self, scale: float = 1) -> np.ndarray:
        """The figure as it stands, as (height, width, 3) RGB, at `scale` times its usual size."""
        if not self.description.strip():
            raise ValueError(f"this {type(self).__name__} has no description, so it is not shown")
        self.figure.set_dpi(scale * DPI)
        titles = [axes.title for axes in self.axes.values()]
        moving = [*self.changing, *self._drawn(), *titles] if self._fixed else []
        for artist in moving:
            artist.set_animated(True)  # which leaves it out of the background
        shows = [scale, *self._steady_axes()]
        if shows != self._background_shows or not moving:
            with matplotlib.rc_context(STYLE):
                self._canvas.draw()
            # From here on the panels stay where they are, whatever their titles say.
            self.figure.set_layout_engine("none")
            self._background = self._canvas.copy_from_bbox(self.figure.bbox)
            self._background_shows = shows
        self._canvas.restore_region(self._background)
        for axes in self.axes.values():
            axes.apply_aspect()  # a new image may have another shape
        for artist in sorted(moving, key=Artist.get_zorder):
            self.figure.draw_artist(artist)
        return read_canvas(self._canvas)

    def png(self) -> bytes:
        """The figure as a PNG file."""
        return encode(self.pixels(), "png")

    def _steady_axes(self) -> list[tuple[object, ...]]:
        """The limits and the label of each axis that is part of the background."""
        shown = [axis for ax in self.axes.values() if ax.axison for axis in (ax.xaxis, ax.yaxis)]
        steady = (axis for axis in shown if axis not in self.changing)
        return [(*axis.get_view_interval(), axis.get_label_text()) for axis in steady]

    def _artists(self) -> list[Artist]:
        every = self.axes.values()
        return [each for axes in every for each in axes.get_children() if each is not axes.legend_]

    def _drawn(self) -> list[Artist]:
        return [artist for artist in self._artists() if artist not in self._fixed]

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return notebook_output(self.pixels(SHARP), self.description)

    def __repr__(self) -> str:
        return f"Figure: {self.description}"

"""The figure of `eyelab track --plot`."""

from collections.abc import Iterable
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from eyelab.plots.canvas import Plot
from eyelab.plots.style import BLUE, PREDICTION, RED, SKY, STYLE
from eyelab.storage import create
from eyelab.video.summary import Person

MAX_PANELS = 40
LONG_CLIP = 180  # seconds, beyond which single frames would merge into a block of ink
STEPS = 400  # into which such a clip is divided
UNSEEN = "0.88"  # a light grey
BOTTOM, TOP, MARKS = -0.05, 1.25, 1.13  # on the axis of openness


class OpennessPlot(Plot):
    """Openness and blinks through a clip of `duration` seconds, with a panel for each person."""

    def __init__(self, people: Iterable[Person], duration: float) -> None:
        everyone = sorted(people, key=lambda person: -person.seen)
        shown = sorted(everyone[:MAX_PANELS], key=lambda person: person.track)
        rows = max(len(shown), 1)
        super().__init__([[row] for row in range(rows)], 1.2 * rows + 1.4)
        self.is_long, self.duration = duration > LONG_CLIP, duration or 1
        self.unit = 60 if self.is_long else 1  # seconds
        for axes in self.axes.values():
            axes.set(xlim=(0, self.duration / self.unit), ylim=(BOTTOM, TOP), yticks=[0, 0.5, 1])
            axes.set(ylabel="openness", facecolor=UNSEEN)
        axes.set_xlabel(f"time ({'minutes' if self.is_long else 'seconds'})")
        for axes, person in zip(self.axes.values(), shown, strict=False):
            axes.set_title(str(person), loc="left")
            self._draw_spans(axes, person)
            (self._draw_steps if self.is_long else self._draw_frames)(axes, person)
        if not shown:
            axes.set_title("No face was found", loc="left")
        if len(shown) < len(everyone):
            self.figure.supxlabel(f"Of {len(everyone)} tracks, the {rows} that were seen longest")
        self._add_legend()
        people_shown = "; ".join(map(str, shown)) or "no face was found"
        self.description = f"The eyes' openness through {duration:.1f} seconds: {people_shown}."

    def save(self, path: Path) -> None:
        """Write the figure in the format that the name's ending gives."""
        with create(path) as file, matplotlib.rc_context(STYLE):
            self.figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)

    def _draw_spans(self, axes: Axes, person: Person) -> None:
        """White where the eyes were seen, and the blinks and closures on that."""

        def shade(spans: list[tuple[float, float]], **style: object) -> None:
            bars = [(start / self.unit, (end - start) / self.unit) for start, end in spans]
            axes.broken_barh(bars, (BOTTOM, TOP - BOTTOM), **style)  # type: ignore[arg-type]

        shade(person.spans, facecolor="white")
        blinks: list[tuple[float, float]] = []
        closures: list[tuple[float, float]] = []
        for blink in person.blinks:
            # A closure whose end was not seen is drawn for as long as the eyes were.
            end = blink.end or next(end for _, end in person.spans if end >= blink.start)
            (blinks if blink.kind == "blink" else closures).append((blink.start, end))
        shade(closures, color=PREDICTION, alpha=0.6, linewidth=0.5)
        middles = [(start + end) / 2 / self.unit for start, end in blinks]
        look = {"marker": "|", "mew": 0.3} if self.is_long else {"marker": "v"}
        axes.plot(middles, [MARKS] * len(middles), color=RED, ls="", markersize=6, **look)

    def _draw_frames(self, axes: Axes, person: Person) -> None:
        """A line through every frame, which is broken where the eyes were not seen."""
        gaps = np.searchsorted(person.times, [start for start, _ in person.spans])
        times, values = (np.insert(each, gaps, np.nan) for each in (person.times, person.openness))
        axes.plot(times, values, ".-", color=BLUE, linewidth=0.8, markersize=1)

    def _draw_steps(self, axes: Axes, person: Person) -> None:
        """The median of each step of time, in a band that holds half of its frames."""
        edges = np.linspace(0, self.duration, STEPS + 1)
        steps = np.split(np.array(person.openness), np.searchsorted(person.times, edges[1:-1]))
        levels = [np.percentile(one, (25, 50, 75)) if len(one) else [np.nan] * 3 for one in steps]
        low, median, high = np.array(levels).T
        edges /= self.unit
        axes.stairs(high, edges, baseline=low, fill=True, color=SKY, alpha=0.6)
        axes.stairs(median, edges, baseline=None, color=BLUE, linewidth=1)

    def _add_legend(self) -> None:
        line = f"median of {self.duration / STEPS:.2g} s" if self.is_long else "openness"
        keys = [
            Line2D([], [], color=BLUE, label=line),
            *([Patch(color=SKY, alpha=0.6, label="middle half")] if self.is_long else []),
            Line2D([], [], color=RED, ls="", marker="|" if self.is_long else "v", label="blink"),
            Patch(color=PREDICTION, alpha=0.6, label="longer closure"),
            Patch(color=UNSEEN, label="eyes not seen"),
        ]
        self.figure.legend(handles=keys, loc="outside upper right", ncols=len(keys))

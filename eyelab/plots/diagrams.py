"""`Diagram`: labelled boxes and arrows, for drawing a network or a flow."""

from typing import Any

from matplotlib.colors import to_rgb
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from eyelab.plots.canvas import Plot
from eyelab.plots.style import BLUE, GREY, STYLE, WIDTH

FONT_SIZE = STYLE["font.size"]
TINT = 0.18  # how much of its colour a box is filled with: black text must stay readable
LABEL_GAP = 0.07  # inches between an arrow and its label


class Diagram(Plot):
    """An empty page for labelled boxes, and arrows between them. A notebook shows it.

    Positions are in inches from the top left corner, with y downwards. Text may have several
    lines, and formulas between dollar signs. The page is 8.4 inches wide.

    >>> diagram = Diagram(1.2, "The encoder turns a patch into a code.")
    >>> patch = diagram.box("patch $x$", 2, 0.6)
    >>> diagram.arrow(patch, diagram.box("code $h$", 6, 0.6), "encoder")
    >>> diagram.pixels().shape
    (120, 840, 3)
    """

    def __init__(self, height: float, description: str) -> None:
        super().__init__([["page"]], height)
        self.description = description
        self.figure.set_layout_engine("none")
        self.page = self.axes["page"]
        self.page.set(position=(0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
        self.page.set_axis_off()

    def box(
        self,
        text: str,
        x: float,
        y: float,
        width: float = 1.1,
        height: float = 0.5,
        colour: str = BLUE,
        dashed: bool = False,
    ) -> FancyBboxPatch:
        """Draw `text` in a box centred on (x, y). Returns the box, to be given to `arrow`."""
        box = FancyBboxPatch(
            (x - width / 2, y - height / 2),
            width,
            height,
            boxstyle="round, pad=0, rounding_size=0.06",
            facecolor=tuple(1 - TINT * (1 - channel) for channel in to_rgb(colour)),
            edgecolor=colour,
            linewidth=1.4,
            linestyle="--" if dashed else "-",
        )
        self.page.add_patch(box)
        self.text(text, x, y)
        return box

    def arrow(
        self,
        start: FancyBboxPatch | tuple[float, float],
        end: FancyBboxPatch | tuple[float, float],
        label: str = "",
        colour: str = GREY,
        dashed: bool = False,
        bend: float = 0.0,
    ) -> None:
        """Draw an arrow from `start` to `end`, each a box or a point (x, y).

        `bend` curves it: its middle moves by that fraction of its length, to the left of the
        direction of travel. The label stands above the middle, or beside a steep arrow.
        """
        (x0, y0), (x1, y1) = _centre(start), _centre(end)
        arrow = FancyArrowPatch(
            (x0, y0),
            (x1, y1),
            # matplotlib cuts the arrow off where it enters these.
            patchA=start if isinstance(start, FancyBboxPatch) else None,
            patchB=end if isinstance(end, FancyBboxPatch) else None,
            connectionstyle=f"arc3, rad={-2 * bend}",
            arrowstyle="-|>",
            mutation_scale=12,
            color=colour,
            linewidth=1.4,
            linestyle="--" if dashed else "-",
        )
        self.page.add_patch(arrow)
        # The middle of the part that shows, between the edges of the boxes.
        along = (1 + _hidden(start, x1 - x0, y1 - y0) - _hidden(end, x1 - x0, y1 - y0)) / 2
        x, y = x0 + along * (x1 - x0) + bend * (y1 - y0), y0 + along * (y1 - y0) - bend * (x1 - x0)
        if abs(y1 - y0) > abs(x1 - x0):
            self.text(label, x + LABEL_GAP, y, ha="left")
        else:
            self.text(label, x, y - LABEL_GAP, va="bottom")

    def text(self, text: str, x: float, y: float, **style: Any) -> None:
        """Write `text` centred on (x, y). `style` is passed on to matplotlib's `text`."""
        self.page.text(
            x, y, text, **{"ha": "center", "va": "center", "fontsize": FONT_SIZE, **style}
        )


def _centre(target: FancyBboxPatch | tuple[float, float]) -> tuple[float, float]:
    if isinstance(target, FancyBboxPatch):
        return target.get_x() + target.get_width() / 2, target.get_y() + target.get_height() / 2
    return target


def _hidden(target: FancyBboxPatch | tuple[float, float], dx: float, dy: float) -> float:
    """The fraction of a line (dx, dy) from the centre of `target` that lies inside it."""
    if isinstance(target, FancyBboxPatch):
        return 0.5 / max(abs(dx) / target.get_width(), abs(dy) / target.get_height(), 1)
    return 0.0

"""Boxes and arrows land where they are asked for. An inch is 100 pixels."""

import numpy as np
import pytest

from eyelab.plots.diagrams import Diagram


def inked(diagram, colour):
    """The x and y of the pixels that have nearly `colour`."""
    y, x = np.nonzero((np.abs(diagram.pixels() - np.array(colour)) < 60).all(axis=-1))
    return x, y


def test_a_box_is_centred_on_its_position():
    diagram = Diagram(2, "A test.")
    diagram.box("", 3, 0.5, width=2, height=0.6, colour="#ff0000")
    x, y = inked(diagram, (255, 0, 0))
    assert [x.min(), x.max(), y.min(), y.max()] == pytest.approx([200, 400, 20, 80], abs=2)


def test_an_arrow_runs_from_edge_to_edge():
    diagram = Diagram(2, "A test.")
    narrow, wide = diagram.box("", 1, 1, width=1), diagram.box("", 5, 1, width=2)
    diagram.arrow(narrow, wide, "label", colour="#00ff00")
    x, _ = inked(diagram, (0, 255, 0))
    assert [x.min(), x.max()] == pytest.approx([150, 400], abs=10)
    assert diagram.page.texts[-1].get_position()[0] == pytest.approx(2.75, abs=0.05)


def test_a_bent_arrow_passes_under_its_label():
    diagram = Diagram(3, "A test.")
    diagram.arrow((1, 2), (5, 2), "label", colour="#00ff00", bend=0.25)
    _, y = inked(diagram, (0, 255, 0))
    assert y.min() == pytest.approx(100, abs=3)
    assert diagram.page.texts[0].get_position() == pytest.approx((3, 1), abs=0.1)

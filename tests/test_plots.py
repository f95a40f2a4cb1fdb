"""The ground that every lesson's figures and controls stand on."""

import io

import matplotlib
import numpy as np
import PIL.Image
import pytest

from eyelab.plots.canvas import Plot
from eyelab.plots.eyes import FaceSheet
from eyelab.plots.frames import FrameSheet
from eyelab.plots.pictures import draw_boxes, outlines, show_map, shrink, tile
from eyelab.plots.style import PREDICTION, TRUTH
from eyelab.widgets.explorer import Explorer, slider


class Sliding(Plot):
    def __init__(self, quick=True):
        super().__init__([["map"]], 1.5)
        show_map(self.axes["map"], np.zeros((6, 12)), "A map", ticks=True)
        self.box = draw_boxes(self.axes["map"])
        if quick:
            self.moving(self.box)

    def update(self, x):
        if x == 8:
            raise ValueError("too far")
        self.box.set_data(outlines([x, 2, x + 2, 4]))
        return self


def test_outlines_run_along_pixel_edges():
    x, y = outlines([(2, 1, 5, 3)])
    np.testing.assert_array_equal(x, [1.5, 4.5, 4.5, 1.5, 1.5, np.nan])
    np.testing.assert_array_equal(y, [0.5, 0.5, 2.5, 2.5, 0.5, np.nan])
    assert len(outlines([])[0]) == 0


def test_tile_fills_rows_first_and_leaves_gaps():
    gap = np.nan
    expected = [[0, 1, gap, 2, 3], [gap] * 5, [4, 5, gap, gap, gap]]
    np.testing.assert_array_equal(tile(np.arange(6).reshape(3, 1, 2), 2), expected)


def test_quick_redrawing_leaves_no_trace_and_matches_a_full_one():
    plot = Sliding()
    before = plot.update(1).pixels()
    np.testing.assert_array_equal(plot.update(5).pixels(), Sliding(False).update(5).pixels())
    assert not np.array_equal(before, plot.pixels())
    np.testing.assert_array_equal(PIL.Image.open(io.BytesIO(plot.png())), plot.pixels())


def test_a_plot_neither_follows_nor_changes_global_settings():
    usual = Sliding().pixels()
    with matplotlib.rc_context({"axes.titlesize": 30, "figure.facecolor": "black"}):
        np.testing.assert_array_equal(Sliding().pixels(), usual)
        assert matplotlib.rcParams["axes.titlesize"] == 30


def test_a_sheet_draws_truth_and_prediction_in_their_colours():
    def has(sheet, colour):
        return (sheet.pixels() == tuple(bytes.fromhex(colour[1:]))).all(axis=-1).any()

    frames, boxes = [np.zeros((20, 40), np.uint8)] * 3, [[(5, 5, 15, 15)]] * 3
    only_truth, only_found = FrameSheet(frames, boxes), FrameSheet(frames, [[]] * 3, found=boxes)
    assert has(only_truth, TRUTH) and not has(only_truth, PREDICTION)
    assert has(only_found, PREDICTION) and not has(only_found, TRUTH)


def test_a_sheet_takes_an_array_of_titles(unseen_faces):
    few = unseen_faces.subset(slice(2))
    for sheet in (
        FaceSheet(few.images, few.names),
        FrameSheet(few.images, [[], []], titles=few.names),
    ):
        assert [axes.get_title() for axes in sheet.axes.values()] == few.names.tolist()


@pytest.mark.parametrize(
    ("shape", "shrunk"), [((30, 40), (6, 8)), ((40, 1), (8, 1)), ((3, 5), (3, 5))]
)
def test_shrinking_keeps_the_proportions_and_never_enlarges(shape, shrunk):
    assert shrink(np.zeros(shape, np.uint8), 8).shape == shrunk


def test_two_explorers_of_one_plot_do_not_cross():
    plot = Sliding()
    first, second = (Explorer(plot, x=slider("x", 0, 0, 8)) for _ in range(2))
    start = second.image.value
    first.controls["x"].value = 3
    assert second.image.value == start != first.image.value


def test_an_error_in_drawing_is_shown_until_it_is_over():
    explorer = Explorer(Sliding(), x=slider("x", 0, 0, 8))
    with pytest.raises(ValueError, match="too far"):
        explorer.controls["x"].value = 8
    assert "too far" in explorer.problem.value and explorer.problem.layout.display is None
    explorer.controls["x"].value = 2
    assert explorer.problem.layout.display == "none"

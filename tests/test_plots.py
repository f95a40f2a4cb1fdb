"""The ground that every lesson's figures and controls stand on."""

import base64
import io
from dataclasses import replace

import matplotlib
import numpy as np
import PIL.Image
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure

from eyelab.evaluation import evaluate
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import show_figure
from eyelab.plots.diagrams import Diagram
from eyelab.plots.experiment import Chart, ExperimentPlot
from eyelab.plots.eyes import FaceSheet, WindowRows
from eyelab.plots.frames import FrameSheet
from eyelab.plots.pictures import draw_boxes, show_map, shrink, tile
from eyelab.plots.reports import WorstCases
from eyelab.plots.style import PREDICTION, TRUTH
from eyelab.widgets.explorer import Explorer, slider


class Sliding(Plot):
    def __init__(self):
        super().__init__([["map"]], 1.5)
        show_map(self.axes["map"], np.zeros((6, 12)), "A map", ticks=True)

    def draw(self, x):
        draw_boxes(self.axes["map"], [x, 2, x + 2, 4])
        if x == 8:
            raise ValueError("too far")
        return f"A box at <{x}>."


def test_outlines_run_along_pixel_edges():
    axes = Figure().subplots()
    x, y = draw_boxes(axes, [(2, 1, 5, 3)]).get_data()
    np.testing.assert_array_equal(x, [1.5, 4.5, 4.5, 1.5, 1.5, np.nan])
    np.testing.assert_array_equal(y, [0.5, 0.5, 2.5, 2.5, 0.5, np.nan])
    assert len(draw_boxes(axes, []).get_xdata()) == 0


def test_a_figure_without_a_description_cannot_be_shown():
    for plot in (Plot("a", 1), Sliding(), Diagram(1, "")):
        for show in (plot.pixels, plot.png, plot._repr_mimebundle_):
            with pytest.raises(ValueError, match="has no description"):
                show()
    with pytest.raises(ValueError, match="needs a description"):
        show_figure(" ")


def test_the_description_is_the_alternative_text_and_the_caption_and_stays_text():
    shown = Sliding().update(3)._repr_mimebundle_()
    page = BeautifulSoup(shown["text/html"], "html.parser")
    assert page.img["alt"] == page.figcaption.text == "A box at <3>."
    assert shown["text/plain"] == "Figure: A box at <3>."
    sharp = PIL.Image.open(io.BytesIO(base64.b64decode(page.img["src"].partition(",")[2])))
    plain = PIL.Image.open(io.BytesIO(base64.b64decode(shown["image/png"])))
    assert (sharp.size, plain.size, page.img["width"]) == ((1680, 300), (840, 150), "840")


def test_a_sheet_says_what_its_marks_and_maps_show():
    frame, half = np.zeros((20, 40), np.uint8), np.repeat([[0.2, 0.9]], 2, axis=0)
    truth, found = [[(0, 0, 9, 9), (20, 0, 29, 9)], []], [[(1, 0, 10, 9)], [(5, 5, 9, 9)]]
    assert FrameSheet([frame] * 2, truth, found=found, maps=[half, half / 2]).description == (
        "2 frames of 40×20 pixels, above their label maps. True boxes found: 1 of 2 and 0 of 0, "
        "with 1 false box; the maps peak at 0.90 and 0.45, with 50% and 0% of the pixels above 0.5."
    )
    eyes = np.array([[[10, 5], [30, 5]]] * 2, float)
    answers = eyes + np.array([[[0, 1], [3, 4]], [[0, 0], [np.nan, np.nan]]])
    assert FaceSheet([frame] * 2, ["$C_{1}$", "b"], truth=eyes, found=answers).description == (
        "2 faces with marks for the eyes, titled “C1” and “b”. "
        "Pixels from the worst answer to the truth: 5.0 and no answer."
    )


def test_a_row_of_windows_says_how_dark_their_centres_are():
    windows = np.full((3, 8, 8), 100, np.uint8)
    windows[:, 3:5, 3:5] = 20  # the mean is 95
    text = WindowRows({"eyes": windows, "none": windows[:0]}).description
    assert text.endswith("a window's centre is 79% darker and not shown.")


def test_tile_fills_rows_first_and_leaves_gaps():
    gap = np.nan
    expected = [[0, 1, gap, 2, 3], [gap] * 5, [4, 5, gap, gap, gap]]
    np.testing.assert_array_equal(tile(np.arange(6).reshape(3, 1, 2), 2), expected)


def test_quick_redrawing_leaves_no_trace_and_matches_a_full_one():
    plot = Sliding()
    before = plot.update(1).pixels()
    whole = Sliding()
    whole.description = whole.draw(5)
    plot.pixels(2)
    np.testing.assert_array_equal(plot.update(5).pixels(), whole.pixels())
    assert not np.array_equal(before, plot.pixels())
    np.testing.assert_array_equal(PIL.Image.open(io.BytesIO(plot.png())), plot.pixels())


def test_new_limits_get_new_ticks():
    def look(top):
        return [Chart("A", "x", [0, top], "y", (0, top), {"y": [0, top]})]

    plot = ExperimentPlot(look, top=1)
    plot.pixels()
    quick = plot.update(top=3).pixels()
    whole = np.asarray(PIL.Image.open(io.BytesIO(saved(plot.figure))).convert("RGB"))
    assert plot.axes["0"].get_xlim()[1] > 3 and np.abs(quick - whole.astype(int)).mean() < 0.05


def saved(figure):
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def test_swapped_eyes_are_not_described_as_right():
    eyes = np.array([[[10.0, 5], [30, 5]]])
    sheet = FaceSheet(np.zeros((1, 20, 40), np.uint8), truth=eyes, found=eyes[:, ::-1])
    assert sheet.description.endswith("truth: 20.0.")


def test_the_worst_cases_are_all_named_even_if_their_names_repeat(detector, unseen_faces):
    faces = replace(unseen_faces.subset(slice(2)), names=np.array(["a$b$.png", "c.png"]))
    report = evaluate(detector, faces)
    text = WorstCases(report).description
    assert text.count("a$b$.png (least IoU") == text.count("c.png (least IoU") == 2
    assert text.partition("= ")[2].startswith(f"{report.overlaps.min():.2f}")


def test_a_plot_neither_follows_nor_changes_global_settings():
    usual = Sliding().update(1).pixels()
    with matplotlib.rc_context({"axes.titlesize": 30, "figure.facecolor": "black"}):
        np.testing.assert_array_equal(Sliding().update(1).pixels(), usual)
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
    start = second.view.jpeg
    first.controls["x"].value = 3
    assert second.view.jpeg == start != first.view.jpeg


def test_an_error_in_drawing_is_shown_until_it_is_over():
    explorer = Explorer(Sliding(), x=slider("x", 0, 0, 8))
    with pytest.raises(ValueError, match="too far"):
        explorer.controls["x"].value = 8
    assert "too far" in explorer.view.description and not explorer.view.jpeg
    explorer.controls["x"].value = 2
    assert explorer.view.description == "A box at <2>."
    np.testing.assert_array_equal(explorer.plot.pixels(), Sliding().update(2).pixels())

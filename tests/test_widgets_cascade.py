"""The figures and controls of lessons 06 to 08, on a small locator trained for the purpose."""

from dataclasses import replace
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
from lesson_helpers import assert_controls_work, drawn

from eyelab import EyeLocator
from eyelab.cascade.boosting import adaboost, stump
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.eye_samples import PORTRAIT, REGION, WINDOW, expand_positives, negative_scenes
from eyelab.cascade.haar import SHAPES
from eyelab.cascade.negatives import mine_negatives
from eyelab.cascade.scan import BINS
from eyelab.cascade.search import FeatureSearch
from eyelab.cascade.views import Portraits
from eyelab.cascade.windows import image_windows, sample_windows
from eyelab.geometry import transform_points
from eyelab.plots import cascade_diagrams
from eyelab.plots.boosting import BoostingPlot, FeaturePlot
from eyelab.plots.cascades import TABLE_1, GridPlot, StagePlot, TrendTable, arrows
from eyelab.plots.localisation import CurvePlot, FailurePlot, VotePlot
from eyelab.plots.pictures import tile
from eyelab.widgets import cascade as widgets

ACCURACIES = {"weighting": {0.5: 0.8, 2.5: 0.9}, "cascading": {0.5: 0.7, 2.5: 0.8}}


@pytest.fixture(scope="module")
def lesson(train_faces):
    rng, faces = np.random.default_rng(0), train_faces.subset(slice(None, None, 20))
    small = {"n_cascades": 3, "n_stages": 3, "n_positives": 1200, "sample_size": 300}
    locator = EyeLocator(**small, refine=False, refiner_steps=0, progress=False)
    portraits = Portraits.from_photos(PORTRAIT, faces.images, faces.eyes, 4, rng)
    eyes = expand_positives(portraits, 200, rng)
    non_eyes = mine_negatives(Cascade(WINDOW), negative_scenes(portraits, 64, rng), 200, rng)
    return SimpleNamespace(
        faces=faces,
        locator=locator.fit(faces.images, faces.eyes),
        eyes=eyes,
        non_eyes=non_eyes,
        samples=np.concatenate([eyes, non_eyes]),
        labels=np.arange(400) < 200,
        regions=portraits.draw(REGION, portraits.true_eyes(3), rng)[0],
    )


def features(lesson):
    return widgets.explore_features(FeaturePlot(lesson.samples, lesson.labels))


def boosting(lesson):
    rng = np.random.default_rng(0)
    search = FeatureSearch(sample_windows(lesson.samples), list(SHAPES.values()), rng)
    rounds = list(islice(adaboost(search, lesson.labels, BINS, stump), 4))
    return widgets.explore_boosting(BoostingPlot(lesson.samples, lesson.labels, rounds, np.ones(4)))


def stages(lesson):
    cascade = lesson.locator.cascades_[1]
    return widgets.explore_stages(StagePlot(cascade, lesson.regions, lesson.eyes, lesson.non_eyes))


def grid(lesson):
    non_eyes = {(i, j): lesson.non_eyes[i + j :] for i, j in np.ndindex(3, 3)}
    eyes = [lesson.eyes, lesson.eyes[:5], lesson.eyes[:0]]
    return widgets.explore_grid(GridPlot(lesson.locator.cascades_, eyes, non_eyes))


def votes(lesson):
    guesses = lesson.faces.eyes + 2
    return widgets.explore_votes(VotePlot(lesson.locator, lesson.faces, guesses, ACCURACIES))


def curve(lesson):
    errors = {"some": np.array([0.02, 0.1, 0.2, np.inf])}
    return widgets.explore_curve(CurvePlot(errors, lesson.faces.images[0], lesson.faces.eyes[0]))


def failures(lesson):
    truth = lesson.faces.eyes
    found = {"drifting": truth + np.arange(len(truth))[:, None, None], "exact": truth}
    found["drifting"][0] = np.nan
    return widgets.explore_failures(FailurePlot(lesson.faces, truth - 1, found))


def titles(plot):
    return [axes.get_title() for axes in plot.axes.values()]


@pytest.mark.parametrize("build", [features, boosting, stages, grid, votes, curve, failures])
def test_every_control_changes_the_picture_and_changes_it_back(build, lesson):
    assert_controls_work(build(lesson))


def test_the_sliders_keep_a_feature_inside_the_window(lesson):
    controls = features(lesson).controls
    controls["cell_width"].value, controls["y"].value = 10, 16
    controls["shape"].value = "spot"
    assert (controls["cell_width"].value, controls["x"].max, controls["y"].value) == (6, 2, 8)


def test_feature_plot_finds_the_feature_that_parts_the_classes():
    samples = np.random.default_rng(0).integers(100, 110, (40, 8, 8), dtype=np.uint8)
    samples[:20, :, 4:] += 100
    plot = FeaturePlot(samples, np.arange(40) < 20)
    assert plot.update("edge across", 0, 0, 4, 8).error == 0
    assert plot.update("edge down", 0, 0, 8, 4).error > 0.1


def test_boosting_plot_starts_from_equal_weights(lesson):
    plot = boosting(lesson).plot
    assert "holds 10% of the weight" in titles(plot.update(0))[-1]
    assert "holds 10% of the weight" not in titles(plot.update(4))[-1]


@pytest.mark.parametrize(("stage", "shift"), [(1, -2), (1, 0), (3, 0.5), (3, 99)])
def test_stage_plot_shows_what_a_cascade_with_that_threshold_accepts(lesson, stage, shift):
    plot = stages(lesson).plot.update(stage, shift, region=1)
    moved = list(plot.cascade.stages[:stage])
    moved[-1] = replace(moved[-1], threshold=moved[-1].threshold + shift)
    windows = image_windows(lesson.regions[1], WINDOW)
    corners = windows.corners(Cascade(WINDOW, moved).scan(windows)[0])
    np.testing.assert_array_equal(drawn(plot.axes["region"], "passed"), corners + 9.5)


@pytest.mark.parametrize("strength", [0.01, 1, 20])
def test_every_stages_histograms_hold_every_score_and_fit_their_axes(lesson, strength):
    scaled = [
        replace(stage, votes=strength * stage.votes, threshold=strength * stage.threshold)
        for stage in lesson.locator.cascades_[1].stages
    ]
    plot = StagePlot(Cascade(WINDOW, scaled), lesson.regions, lesson.eyes, lesson.non_eyes)
    for stage in range(1, len(scaled) + 1):
        axes, earlier = plot.update(stage).axes["scores"], plot.cascade.head(stage - 1)
        (left, right), (_, top) = axes.get_xlim(), axes.get_ylim()
        for bars, samples in zip(axes.patches, (lesson.eyes, lesson.non_eyes), strict=True):
            heights, edges, _ = bars.get_data()
            assert left <= edges[0] <= -10 and 10 <= edges[-1] <= right and heights.max() < top
            reached, passed = earlier.accepts(samples), plot.cascade.head(stage).accepts(samples)
            assert heights.sum() == pytest.approx(float(reached.any()))
            assert heights[edges[:-1] >= 0].sum() * reached.sum() == pytest.approx(passed.sum())


@pytest.mark.parametrize("name", ["cascade_diagram", "grid_diagram", "localisation_diagram"])
def test_a_diagrams_labels_lie_on_the_page_and_apart(name):
    diagram = getattr(cascade_diagrams, name)()
    diagram.pixels()
    boxes = [text.get_window_extent() for text in diagram.page.texts if text.get_text()]
    assert all(diagram.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


def test_arrows_read_across_and_then_down():
    assert arrows(np.array([[1, 2], [1, 2]])) == "↑→"
    assert arrows(np.array([[4, 4.1], [1, 1]])) == "→↓"


def test_table_1_says_when_an_arrow_does_not_hold():
    table = TrendTable(dict.fromkeys(TABLE_1, np.array([[1, 2], [3, 4]])), {})
    assert [title for title in titles(table) if "✗" in title] == [
        "detection rate\npaper ↓, here ↑ ✗",
        "false alarms\npaper ↓, here ↑ ✗",
    ]


@pytest.mark.parametrize("fusion", ACCURACIES)
def test_vote_plot_shows_the_locators_own_answer_and_leaves_it_alone(lesson, fusion):
    radius, guess = lesson.locator.radius, lesson.faces.eyes[:1] + 2
    plot = votes(lesson).plot.update(0.5, fusion, face=0)
    assert lesson.locator.radius == radius
    eyes, _ = plot.locator.set_params(fusion=fusion).locate_eyes(lesson.faces.images[0], guess[0])
    expected = transform_points(REGION.seen_from(guess)[0], eyes[:1])
    np.testing.assert_allclose(drawn(plot.axes["fused"], "$L$"), expected)
    assert ("C3: not run" in titles(plot)) == (fusion == "cascading")


def test_vote_plot_shows_a_fusion_of_the_students_own(lesson):
    def corner(votes):
        return next(votes) and (3.0, 4.0)

    plot = VotePlot(lesson.locator, lesson.faces, lesson.faces.eyes, {corner: {2.5: 0.1}})
    assert "corner runs 1 of the 3 cascades" in widgets.explore_votes(plot).view.description
    assert drawn(plot.axes["fused"], "$L$").tolist() == [[3, 4]]


def test_vote_plot_says_when_no_cascade_fires(lesson):
    blank = replace(lesson.faces, images=[image * 0 for image in lesson.faces.images])
    plot = VotePlot(lesson.locator, blank, blank.eyes, ACCURACIES).update(2.5, "weighting")
    assert "No cascade fired" in titles(plot) and drawn(plot.axes["fused"], "$L$").size == 0


def test_the_curve_counts_an_error_at_the_limit_and_never_a_missed_face(lesson):
    plot = curve(lesson).plot
    assert plot.update(0.1).description == "Faces with Err ≤ 0.10: some (50%)."
    assert plot.update(0.25).description == "Faces with Err ≤ 0.25: some (75%)."


def test_a_missed_face_is_the_worst_failure(lesson):
    missed, second, third = (title.split("\n")[1] for title in titles(failures(lesson).plot))
    assert missed == "no face found" and second > third > "Err = 0"


def test_a_sheet_keeps_its_size_with_too_few_windows():
    assert tile(np.ones((1, 2, 2)), 3, 2).shape == tile(np.ones((9, 2, 2)), 3, 2).shape == (5, 8)

"""Every control of lessons 01 to 05, driven to both ends on small stand-ins for their data."""

import numpy as np
import pytest
from lesson_helpers import assert_controls_work

from eyelab import LabelMapDetector
from eyelab.data import load_faces, make_strips
from eyelab.metrics import BoxScores
from eyelab.nn.network import Network
from eyelab.plots.autoencoders import DenoisingPlot, SparsityPlot, filter_grid
from eyelab.plots.comparisons import QUESTIONS, RecipePlot, ScarceLabelsPlot
from eyelab.plots.fine_tuning import FineTuningPlot
from eyelab.plots.label_maps import PatchPlot
from eyelab.plots.projection import DamagePlot, ProjectionPlot, describe_matches
from eyelab.results import load_results
from eyelab.sdae.dae import DenoisingAutoencoder
from eyelab.widgets import sdae as widgets

PATCHES = np.random.default_rng(0).standard_normal((30, 16), dtype=np.float32)
STORED = load_results("classroom_comparisons")


@pytest.fixture(scope="module")
def frames():
    return make_strips(load_faces("validation", "orl").subset(slice(12)))


def untrained(seed, *settings):
    network = Network.random([16, 64, 16], "sigmoid", "linear", np.random.default_rng(seed))
    return DenoisingAutoencoder(network, *settings)


def patches(_):
    frame = np.random.default_rng(0).integers(256, size=(44, 80), dtype=np.uint8)
    return widgets.explore_patches(PatchPlot(frame, [(10, 10, 30, 22), (46, 12, 66, 24)]))


def denoising(_):
    grid = [(noise, level) for noise in ("gaussian", "masking") for level in (0, 0.5)]
    runs = {key: {step: untrained(step, *key) for step in (0, 100)} for key in grid}
    return widgets.explore_denoising(DenoisingPlot(runs, PATCHES))


def sparsity(_):
    daes = {(target, weight): untrained(weight) for target in (0.05, 0.2) for weight in (0, 10)}
    return widgets.explore_sparsity(SparsityPlot(daes, PATCHES))


def fine_tuning(frames):
    small = {"hidden": (8, 4), "pretrain_steps": 0, "progress": False}
    snapshots = {
        steps: LabelMapDetector(steps=steps, **small).fit(frames.images, frames.boxes)
        for steps in (0, 20)
    }
    return widgets.explore_fine_tuning(FineTuningPlot(snapshots, frames))


def recipes(_):
    return widgets.explore_recipes(RecipePlot(STORED))


def scarce_labels(_):
    return widgets.explore_scarce_labels(ScarceLabelsPlot(STORED))


def projection(frames):
    detector = LabelMapDetector.pretrained()
    strides = (2, detector.patch_size_)
    scores = {(stride, level): BoxScores(1, 2, 3) for stride in strides for level in (0, 0.5, 1)}
    return widgets.explore_projection(ProjectionPlot(detector, frames, scores))


def damage(frames):
    def fade(image, boxes, fade_out):
        return (image * (1 - fade_out)).astype(np.uint8), boxes if fade_out < 1 else []

    plot = DamagePlot(LabelMapDetector.pretrained(), frames, fade)
    return widgets.explore_damage(plot, ["fade_out"])


@pytest.mark.parametrize(
    "build",
    [patches, denoising, sparsity, fine_tuning, recipes, scarce_labels, projection, damage],
)
def test_every_control_changes_the_picture_and_changes_it_back(build, frames):
    assert_controls_work(build(frames))


def test_a_growing_patch_is_pushed_back_into_the_frame():
    controls = patches(None).controls
    controls["size"].value = 4
    controls["x"].value, controls["y"].value = 76, 40
    controls["size"].value = 44
    assert (controls["x"].value, controls["y"].value) == (36, 0)


def test_patch_plot_counts_the_wiped_positions():
    # A 2x2 patch meets a 2x2 box at 9 positions: in 1 pixel at 4, in 2 at 4, and in all at 1.
    plot = PatchPlot(np.zeros((4, 4), np.uint8), [(1, 1, 3, 3)])
    plot.update(x=0, y=0, size=2, min_response=0.3)
    assert plot.axes["outcomes"].get_title() == "Wiped at 4 of 9 positions"
    assert plot.axes["raw"].get_title().endswith("r = 0.250")
    assert plot.axes["cleaned"].get_title().endswith("wiped")
    assert plot.update(1, 0, 2, 0.3).axes["cleaned"].get_title().endswith("kept")


def test_sparsity_plot_charges_each_unit_by_eq_5():
    dae = untrained(0)
    dae.encoder.weights[:] = 0  # so every unit fires at a rate of 0.5
    plot = SparsityPlot({(0.1, 3): dae}, PATCHES).update(0.1, 3)
    each = 3 * (0.1 * np.log(0.2) + 0.9 * np.log(1.8))
    curve, _, units = plot.axes["penalty"].lines
    np.testing.assert_allclose(units.get_xydata(), [[0.5, each]] * 64, rtol=1e-5)
    assert np.interp(0.5, *curve.get_data()) == pytest.approx(each, rel=1e-3)
    assert plot.axes["penalty"].get_title() == f"Penalty {64 * each:.1f}"


def test_a_filter_is_a_column_of_the_encoder():
    dae = untrained(0)
    dae.encoder.weights[:, 1] = -np.arange(16)
    np.testing.assert_allclose(filter_grid(dae)[:4, 5:9], -np.arange(16).reshape(4, 4) / 15)


@pytest.mark.parametrize("question", QUESTIONS)
def test_each_question_shows_two_different_sets_of_three_seeds(question):
    plot = RecipePlot(STORED).update(question, "steps")
    first, second = (list(line.get_ydata()) for line in plot.axes["seeds"].lines)
    assert len(first) == len(second) == 3 and first != second


def test_exploring_leaves_the_students_detector_alone(frames):
    detector = LabelMapDetector.pretrained()
    before = detector.get_params()
    ProjectionPlot(detector, frames, {(2, 0.9): BoxScores(1, 1, 1)}).update(0, 2, 0.9)
    assert detector.get_params() == before


def test_describe_matches():
    truth, found = np.array([(0, 0, 4, 2), (10, 0, 14, 2)]), np.array([(1, 0, 5, 2), (6, 0, 7, 1)])
    assert describe_matches(truth, found) == "1 of 2 eyes found, 1 false; IoU 0.60, 0.00"
    assert describe_matches(truth[:0], found) == "0 of 0 eyes found, 2 false"

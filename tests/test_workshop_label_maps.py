"""Workshop 5b: its solutions against independent oracles, and its notebook with answers in it."""

import inspect
from itertools import groupby, pairwise

import matplotlib
import numpy as np
import pytest
import skimage.data
from lesson_helpers import LESSONS, assert_controls_work, read_notebook
from scipy.special import expit, rel_entr
from threadpoolctl import threadpool_limits

from eyelab.checks.label_map_workshop import STEPS
from eyelab.checks.solutions import load_solutions, solution_source
from eyelab.data import load_faces, make_strips
from eyelab.data.scenes import make_scenes
from eyelab.geometry import box_centres
from eyelab.metrics import eye_error, score_boxes
from eyelab.nn.network import Network
from eyelab.nn.training import numerical_gradient
from eyelab.plots.label_map_workshop import DetectorPlot, SelfiePlot
from eyelab.sdae import label_maps, patches, projection, sparsity
from eyelab.widgets.explorer import Explorer, slider

(NOTEBOOK,) = (path for path in LESSONS if path.name.startswith("05b"))
SOLVED = load_solutions("05b")
NAMES = [step.name for step in STEPS]


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


def random_layers(rng, sizes):
    return [(rng.normal(0, 0.5, s), rng.normal(0.3, 0.1, s[1])) for s in pairwise(sizes)]


def assert_gradients_are_right(loss_of, layers):
    for layer, gradients in zip(layers, loss_of()[1], strict=True):
        for part, gradient in zip(layer, gradients, strict=True):
            estimate = numerical_gradient(lambda: loss_of()[0], part)
            np.testing.assert_allclose(gradient, estimate, atol=1e-6)


# The solutions against eyelab's own functions, and against finite differences


def test_label_maps_and_their_cleaning_are_eyelabs(rng):
    corners = rng.integers(-2, 9, (2, 2))
    boxes = np.hstack([corners, corners + rng.integers(3, 6, (2, 2))])
    assert np.array_equal(SOLVED["label_map"](boxes, (12, 9)), label_maps.label_map(boxes, (12, 9)))
    labels = np.float32(rng.random((50, 4, 4)) < 0.2)
    cleaned = SOLVED["clean_labels"](labels, 0.25)
    assert np.array_equal(cleaned, label_maps.clean_labels(labels, 0.25))
    assert 0 < cleaned.sum() < labels.sum()


def test_forward_and_backward_are_eyelabs(rng):
    network = Network.random([5, 7, 3, 7, 5], "relu", "linear", rng)
    layers = [(layer.weights, layer.bias) for layer in network.layers]
    inputs, delta, extra = (rng.normal(size=(6, n)).astype(np.float32) for n in (5, 5, 7))
    values, outputs = SOLVED["forward"](layers, inputs), network.forward(inputs)
    found = [part for pair in SOLVED["backward"](layers, values, delta, extra) for part in pair]
    wanted = network.backward(outputs, delta, {1: extra})
    for one, other in zip(values + found, outputs + wanted, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)


def test_the_sparsity_penalty_is_eyelabs(rng):
    code = rng.uniform(0, 1.4, (8, 5))
    found, wanted = SOLVED["sparsity_penalty"](code, 0.05), sparsity.kl_sparsity(code, 0.05)
    for one, other in zip(found, wanted, strict=True):
        np.testing.assert_allclose(one, other)


def test_the_merged_map_is_eyelabs(rng):
    frame, stride = rng.integers(256, size=(18, 31), dtype=np.uint8), int(rng.integers(1, 9))
    positions = patches.grid_positions((31, 18), 8, stride)
    painted = patches.cut_patches(frame[None], positions, 8)[:, ::-1].copy()
    found = SOLVED["paint_map"](frame, lambda cut: cut[:, ::-1], 8, stride)
    np.testing.assert_allclose(found, patches.merge_patches(painted, positions, (31, 18)), 1e-5)


def test_the_boxes_are_eyelabs(rng):
    mask = np.zeros((14, 30), bool)
    for x, width in zip((0, 10, 20), rng.permutation(9)[:3], strict=True):  # no equal runs
        y, height = rng.integers(1, 7, 2)
        mask[y : y + height, x : x + width] = True
    assert np.array_equal(SOLVED["find_boxes"](mask), projection.projection_boxes(mask))


def test_both_losses_have_the_gradients_of_finite_differences(rng):
    clean, labels = rng.normal(size=(12, 4)), rng.integers(2, size=(12, 4))
    noisy = clean * (rng.random(clean.shape) < 0.5)
    dae, sdae = random_layers(rng, [4, 6, 4]), random_layers(rng, [4, 6, 3, 6, 4])
    assert_gradients_are_right(lambda: SOLVED["dae_loss"](dae, clean, noisy, 0.05, 0.7), dae)
    assert_gradients_are_right(lambda: SOLVED["label_loss"](sdae, clean, labels), sdae)


# Right answers as another student might write them: in float64, with other draws and containers


def label_map(boxes, size):
    def is_inside(x, y):
        return any(x0 <= x + 0.5 < x1 and y0 <= y + 0.5 < y1 for x0, y0, x1, y1 in boxes.tolist())

    return [[is_inside(x, y) for x in range(size[0])] for y in range(size[1])]


def random_patches(frames, maps, side, count, rng):
    views = [
        np.lib.stride_tricks.sliding_window_view(a, (side, side), (1, 2)) for a in (frames, maps)
    ]
    shape = views[0].shape[:3]
    chosen = np.unravel_index(rng.choice(np.prod(shape), count), shape)
    return [view[chosen].astype(float) for view in views]


def clean_labels(labels, min_response):
    cleaned = np.array(labels, float)
    cleaned[cleaned.sum(axis=(1, 2)) / labels[0].size < min_response] = 0
    return cleaned


def forward(layers, inputs):
    values = (np.asarray(inputs, float),)
    for number, (W, b) in enumerate(layers, start=1):
        z = np.dot(values[-1], W) + b
        values += (z if number == len(layers) else z * (z > 0),)
    return values


def backward(layers, values, delta, code_gradient):
    *earlier, (W, _) = layers
    own = [[np.dot(delta.T, values[len(earlier)]).T, np.ones(len(delta)) @ delta]]
    if not earlier:
        return own
    gradient = np.dot(W, delta.T).T + (code_gradient if len(earlier) == 1 else 0)
    return backward(earlier, values, gradient * np.sign(values[len(earlier)]), code_gradient) + own


def sparsity_penalty(code, target):
    q = np.clip(np.mean(code.clip(max=1), axis=0), 1e-3, 1 - 1e-3)
    penalty = sum(rel_entr(target, q) + rel_entr(1 - target, 1 - q))
    return penalty, np.where(code > 1, 0, (q - target) / (q * (1 - q) * code.shape[0]))


def dae_loss(layers, clean, noisy, target, beta):
    values = forward(layers, noisy)
    penalty, gradient = sparsity_penalty(values[1], target)
    delta = (values[2] - clean) * (2 / clean.shape[0])
    loss = ((values[2] - clean) ** 2).sum(axis=1).mean() + penalty * beta
    return [loss, backward(layers, values, delta, gradient * beta)]


def train(layers, batch_loss, rates, momentum, decay):
    flat = [np.array(part, float) for layer in layers for part in layer]
    velocity, losses = [0] * len(flat), np.zeros(len(rates))
    for step, rate in enumerate(rates):
        losses[step], gradients = batch_loss(list(zip(flat[::2], flat[1::2], strict=True)))
        for n, part in enumerate(flat):
            pull = 2 * decay * part if part.ndim == 2 else 0
            velocity[n] = momentum * velocity[n] + gradients[n // 2][n % 2] + pull
            flat[n] = part - rate * velocity[n]
    return list(zip(flat[::2], flat[1::2], strict=True)), losses


def stack(first, second, last):
    return (first[0], *second, last)


def label_loss(layers, inputs, labels):
    values = forward(layers, inputs)
    losses = np.logaddexp(0, np.where(labels, -values[-1], values[-1]))
    delta = (expit(values[-1]) - labels) / labels.shape[0]
    return losses.sum(axis=1).mean(), backward(layers, values, delta, 0.0)


def paint_map(frame, paint, side, stride):
    tops, lefts = ({min(at, n - side) for at in range(0, n, stride)} for n in frame.shape)
    corners = [(y, x) for x in lefts for y in tops]
    painted = paint(np.stack([frame[y : y + side, x : x + side] for y, x in corners]))
    sums = np.zeros((2, *frame.shape), np.float32)
    for (y, x), patch in zip(corners, painted, strict=True):
        sums[:, y : y + side, x : x + side] += [patch, np.ones_like(patch)]
    return sums[0] / sums[1]


def find_boxes(mask):
    def runs(is_on):
        groups = [list(run) for on, run in groupby(range(len(is_on)), is_on.__getitem__) if on]
        return [(run[0], run[-1] + 1) for run in sorted(groups, key=len, reverse=True)]

    columns = sorted(runs(mask.any(axis=0))[:2])
    rows = [runs(mask[:, x0:x1].any(axis=1))[0] for x0, x1 in columns]
    return np.array([(x[0], y[0], x[1], y[1]) for x, y in zip(columns, rows, strict=True)])


OTHER_ANSWERS = {name: inspect.getsource(globals()[name]) for name in NAMES}
SOLUTIONS = {name: solution_source("05b", name) for name in NAMES}


def run_notebook(answers, **settings):
    """Run the cells that make the detector, with `answers` in the blanks and other `settings`."""
    namespace = {"expit": expit, "rel_entr": rel_entr, "groupby": groupby}
    with threadpool_limits(1), matplotlib.rc_context():  # it changes both
        for cell in read_notebook(NOTEBOOK)["cells"]:
            if "method" in cell["metadata"].get("tags", []):
                source = "".join(cell["source"])
                _, blank, rest = source.partition("    return ...")
                if blank:
                    source = answers[source.removeprefix("def ").partition("(")[0]] + rest
                exec(source, namespace)
                namespace.update(settings)
    return namespace


@pytest.fixture(scope="module")
def student():
    """The other answers, trained for a small part of the notebook's time."""
    return run_notebook(
        OTHER_ANSWERS, STRIPS_PER_FACE=4, PRETRAINING_STEPS=100, FINE_TUNING_STEPS=700
    )


def test_the_solutions_typed_into_the_blanks_are_all_the_students(capsys):
    typed = run_notebook(SOLUTIONS, STRIPS_PER_FACE=2, PRETRAINING_STEPS=2, FINE_TUNING_STEPS=2)
    typed["workshop"].score()
    printed = capsys.readouterr().out
    assert "12 of the 12 steps are yours" in printed and "borrowed" not in printed
    assert all(W.dtype == np.float32 for W, _ in typed["photo_network"])  # float64 takes longer


def test_other_right_answers_pass_and_learn(student):
    assert student["workshop"].own == set(NAMES)
    strips = make_strips(load_faces("validation", "orl"), 4)
    found = [student["detect"](image)[0] for image in strips.images]
    assert score_boxes(strips.boxes, found).f1 > 0.75


@pytest.mark.parametrize("step", STEPS, ids=NAMES)
def test_an_answer_in_float32_passes(step):
    def single(value):
        if isinstance(value, list | tuple):
            return type(value)(map(single, value))
        is_double = isinstance(value, np.ndarray) and value.dtype == float
        return value.astype(np.float32) if is_double else value

    verdict = step.judge(lambda *inputs: step.solution(*single(inputs)))
    assert verdict.status == "passed", verdict.message


@pytest.mark.parametrize("shape", [(480, 640), (640, 360), (1, 1), (20, 200)])
def test_find_eyes_takes_a_frame_of_any_shape(student, shape):
    frame = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    boxes, painted = student["find_eyes"](frame, 0.02)
    assert boxes.shape in {(1, 4), (2, 4)} and 0 <= painted.min() <= painted.max() <= 1
    assert (boxes >= 0).all() and (boxes[:, 2:] <= np.add(shape[::-1], 1e-9)).all()


def test_the_selfie_plot_says_whether_it_found_a_pair(student):
    faces = load_faces("validation", "orl")
    plot = SelfiePlot(lambda photo: student["find_eyes"](photo, 0.2)).update(faces.images[25])
    assert plot.summary() == "a pair of eyes" and plot.png()
    assert eye_error(faces.eyes[25], box_centres(plot.boxes)) < 0.25
    plot = SelfiePlot(lambda photo: student["find_eyes"](photo, 1.0)).update(skimage.data.coffee())
    assert plot.summary() == "no pair of eyes" and plot.png()


def test_the_controls_work(student):
    plot = DetectorPlot(student["detect"], make_strips(load_faces("validation", "orl")))
    controls = {
        "frame": slider("frame", 0, 0, 39),
        "threshold": slider("threshold", 0.5, 0.05, 0.95, 0.05),
        "stride": slider("stride", 4, 1, 16),
    }
    assert_controls_work(Explorer(plot, **controls))


def test_a_scenes_boxes_lie_on_its_eyes():
    faces = load_faces("train", "orl").subset([0])
    y, x = np.indices(faces.images[0].shape)
    near_an_eye = np.min([np.hypot(x - ex, y - ey) for ex, ey in faces.eyes[0]], axis=0) < 6
    spots = np.where(near_an_eye, 0, 220).astype(np.uint8)
    scenes = make_scenes(type(faces)([spots], faces.names, faces.persons, faces.eyes), 60)
    assert {len(boxes) for boxes in scenes.boxes} == {0, 1, 2}
    darker = [
        image[round(y), round(x)] < image[round(y) + 4, round(x)]
        for image, boxes in zip(scenes.images, scenes.boxes, strict=True)
        for x, y in box_centres(
            boxes[(boxes > 0).all(axis=1) & (boxes[:, 2:] < (32, 15)).all(axis=1)]
        )
    ]
    assert len(darker) >= 10 and np.mean(darker) > 0.85

"""Splitting layers along their principal components, and `LabelMapDetector.compress`."""

import numpy as np
import pytest

from eyelab import LabelMapDetector
from eyelab.data import make_strips
from eyelab.nn.low_rank import factorise
from eyelab.nn.network import Network


@pytest.mark.parametrize("rank", [1, 4, 9])
def test_the_error_is_that_of_the_singular_values_left_out(rank, rng):
    network, x = Network.random([30, 20], "relu", "linear", rng), rng.normal(2, 1, (200, 30))
    network.layers[0].bias += 3
    sums = network(x)
    left_out = np.linalg.svd(sums - sums.mean(axis=0), compute_uv=False)[rank:]
    error = np.sum((factorise(network, x, [rank])(x) - sums) ** 2)
    assert error == pytest.approx(np.sum(left_out**2), rel=1e-3)


def test_a_layer_that_would_not_shrink_is_kept(rng):
    network = Network.random([30, 20, 4], "tanh", "sigmoid", rng)
    assert factorise(network, rng.normal(size=(99, 30)), [5, 4]).sizes == [30, 5, 20, 4]


def test_a_compressed_detector_is_saved_and_fine_tuned(train_faces, unseen_strips, tmp_path):
    detector, strips = LabelMapDetector.pretrained(), make_strips(train_faces, 2)
    before = detector.score(unseen_strips.images, unseen_strips.boxes)
    detector.compress(strips.images, 64).quantise().save(tmp_path / "thin.npz")
    thin = LabelMapDetector.pretrained(
        tmp_path / "thin.npz", steps=50, checker_steps=0, progress=False
    )
    assert thin.network_.sizes == [256, 64, 448, 64, 192, 64, 448, 64, 256]
    assert thin.score(unseen_strips.images, unseen_strips.boxes) > before - 0.02
    first_layer = np.asarray(thin.network_.layers[0].weights)
    thin.fit(strips.images, strips.boxes)
    assert thin.network_.sizes[1] == 64
    assert 0 < np.abs(np.asarray(thin.network_.layers[0].weights) - first_layer).max() < 0.1
    assert thin.score(unseen_strips.images, unseen_strips.boxes) > before - 0.02


@pytest.mark.parametrize(
    ("count", "ranks", "cause"),
    [(50, (8, 8), "each of the 4 layers"), (50, 0, "ranks"), (2, 64, "need 256"), (0, 8, "only 0")],
)
def test_a_refused_compression_changes_nothing(count, ranks, cause, unseen_strips):
    detector = LabelMapDetector.pretrained()
    with pytest.raises(ValueError, match=cause):
        detector.compress(unseen_strips.images[:count], ranks)
    assert len(detector.network_.layers) == 4

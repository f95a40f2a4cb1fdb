"""The labels, loss and optimiser behind the shipped face finder, and how WIDER is scored."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from finder_networks import CROP, label_map_loss
from finder_samples import NO_LABEL, Scene, cut_crops, frontal_points, paint_labels
from muon import orthogonalise
from scipy.linalg import polar
from wider import Crowd, judge

from eyelab.geometry import place_eyes
from eyelab.nn.training import numerical_gradient


def painted(matrix, eyes, has_points=True):
    labels, anchors = np.zeros((5, 5), np.int8), np.full((5, 5, 2, 2), np.nan, np.float32)
    paint_labels(
        np.array(matrix, float), frontal_points(eyes[None]), np.array([has_points]), labels, anchors
    )
    return labels, anchors


@pytest.mark.parametrize("matrix", [[(2, 0, 0), (0, 2, 0)], [(-2, 0, 64), (0, 2, 0)]])
def test_a_label_map_worked_on_paper(matrix):
    # In the tile, plain or mirrored, the eyes are 6 pixels apart and the centre is at (16, 8).
    labels, anchors = painted(matrix, place_eyes((32, 12), 12))
    assert np.argwhere(labels == 1).tolist() == [[1, 2]]
    assert np.argwhere(labels == NO_LABEL).tolist() == [[0, 2], [1, 1], [1, 3], [2, 2]]
    assert anchors[1, 2].tolist() == [[-3, -2], [3, -2]]


@pytest.mark.parametrize(
    ("size", "has_points", "expected"), [(6, False, NO_LABEL), (15, True, NO_LABEL), (30, True, 0)]
)
def test_only_a_labelled_face_of_the_levels_size_is_painted(size, has_points, expected):
    labels, _ = painted(np.eye(2, 3), place_eyes((16, 16 - size / 3), size), has_points)
    assert labels[2, 2] == expected and labels.max() == 0


def test_the_gradient_of_the_label_maps_loss(rng):
    labels, anchors = painted(np.eye(2, 3), place_eyes((15, 12), 7))
    outputs = rng.normal(size=(1, 5, 5, 5))
    loss = partial(label_map_loss, outputs, (labels[None], anchors[None]))
    np.testing.assert_allclose(loss()[1], numerical_gradient(lambda: loss()[0], outputs), atol=1e-6)


def test_a_crops_points_follow_its_pixels(rng):
    image, eyes = np.zeros((200, 200), np.uint8), np.array([[(80.0, 90), (120, 100)]] * 20)
    image[86:95, 76:85] = 255  # on the left eye alone
    scenes, anchors = [Scene(image, is_portrait=True)] * 20, eyes + rng.normal(0, 4, eyes.shape)
    crops, points = cut_crops(CROP, scenes, anchors, frontal_points(eyes), rng)
    spots = np.array([np.unravel_index(crop.argmax(), crop.shape)[::-1] for crop in crops])
    is_on_eye = np.linalg.norm(points[:, 3:] - spots[:, None], axis=2) < 1.2
    assert is_on_eye.any(axis=1).all() and is_on_eye.any(axis=0).all()  # some are mirrored
    assert (points[:, 3, 0] < points[:, 4, 0]).all()


def test_orthogonalising_is_the_polar_decomposition(rng):
    matrix = rng.normal(size=(40, 8))
    np.testing.assert_allclose(orthogonalise(matrix), polar(matrix)[0], atol=1e-3)


def test_an_answer_finds_one_face_and_a_tiny_face_counts_for_nothing():
    boxes = np.array([(0, 0, 40, 50), (20, 0, 60, 50), (100, 0, 110, 12), (200, 0, 230, 40)])
    crowd = Crowd(Path(), boxes, np.ones(4, bool), np.zeros((4, 5, 2)))
    found_by, is_false = judge(crowd, place_eyes([(35, 20), (105, 5), (150, 20)], 10))
    assert (found_by.tolist(), is_false.tolist()) == ([-1, 0, -1], [False, False, True])

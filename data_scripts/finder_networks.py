"""Training the face finder's two convolutional networks: the proposer and the verifier."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from finder_samples import (
    NO_LABEL,
    PORTRAIT,
    Scene,
    Scenes,
    cut_crops,
    cut_tile,
    displace,
    draw_tiles,
    frontal_points,
    tile_matrix,
)
from muon import Muon

from eyelab.arrays import Bools, Floats, Image, Ints
from eyelab.cascade.additions.face_samples import crop_tightly
from eyelab.cascade.additions.proposer import CELL, STRIDE, log_levels
from eyelab.cascade.additions.verifier import USUAL_POINTS, points_from
from eyelab.cascade.views import Portraits
from eyelab.data.harsh import augment_harshly
from eyelab.geometry import eye_distance, transform_points
from eyelab.nn.activations import sigmoid
from eyelab.nn.convolution import Convolution
from eyelab.nn.crop_network import CropNetwork
from eyelab.nn.dense import Dense
from eyelab.nn.losses import cross_entropy_of_log_odds, detection_loss, soft_absolute_error
from eyelab.nn.network import Network
from eyelab.nn.packed import quantise
from eyelab.nn.training import train
from eyelab.nn.view import View

TILE, TILES = 56, 48  # the side of a tile, and the tiles in a batch
CROP, HALF_BATCH = View.of_face((32, 32), distance=9, eye_row=12.5), 48
NOISE_FLOOR = 1.25
PROPOSER_RATE, VERIFIER_RATE = 0.012, 0.005
ROUNDED_AFTER = 0.8  # of the proposer's steps
MINING_TILE, MINING_LOG_ODDS = 192, -3.0
HARSH_ALARMS = 0.12  # the fraction of false alarms that get the portraits' masks and shadows

Alarms = tuple[list[Scene], Floats]  # the scene of each false alarm, and its anchors


def halving_layers(channels: Sequence[int], rng: np.random.Generator) -> list[Dense]:
    """Three layers that each halve the map, and one that keeps its size."""
    layers = zip(pairwise((1, *channels)), (2, 2, 2, 1), strict=True)
    return [Convolution.random(*pair, "relu", rng, stride=stride) for pair, stride in layers]


def new_proposer(rng: np.random.Generator) -> Network:
    mixing = Convolution.random(64, 64, "relu", rng, side=1)
    last = Convolution.random(64, 5, "linear", rng, side=1)
    last.bias[0] = -3  # few cells are on a face
    return Network([*halving_layers((16, 32, 48, 64), rng), mixing, last])


def new_verifier(rng: np.random.Generator) -> Network:
    dense = Network.random([4 * 4 * 96, 96, 1 + USUAL_POINTS.size], "relu", "linear", rng)
    return Network([*halving_layers((16, 48, 64, 96), rng), *dense.layers])


def label_map_loss(outputs: Floats, targets: tuple[Ints, Floats]) -> tuple[float, Floats]:
    """Cross-entropy in every cell that has a label, plus the error of the anchors near a face."""
    labels, anchors = targets
    gradient = np.zeros_like(outputs)
    known, near = labels != NO_LABEL, ~np.isnan(anchors[..., 0, 0])
    is_face = labels[known, None].astype(np.float32)
    class_loss, class_gradient = cross_entropy_of_log_odds(outputs[known, :1], is_face)
    offsets = CELL.offsets(anchors[near])
    error, error_gradient = soft_absolute_error(outputs[near, 1:], offsets.reshape(-1, 4))
    # Both losses are means over cells, and we want sums over each tile.
    class_weight, error_weight = known.sum() / len(outputs), 0.04 * near.sum() / len(outputs)
    gradient[known, :1] = class_weight * class_gradient
    gradient[near, 1:] = error_weight * error_gradient
    return class_weight * class_loss + error_weight * error, gradient


def train_proposer(
    network: Network, scenes: Scenes, steps: int, rng: np.random.Generator
) -> Iterator[float]:
    def objective() -> tuple[float, list[Floats]]:
        tiles, *targets = draw_tiles(scenes, TILES, TILE, rng)
        return network.objective(log_levels(tiles), targets, label_map_loss)

    # Faint edges are small differences of large logarithms, so rounding the first layer to int8
    # would change the map. It is rounded early and then held, and the later layers adapt.
    first, rounded = network.layers[0].weights, None
    for step, loss in enumerate(train(network.parameters, objective, steps, PROPOSER_RATE, Muon)):
        if step >= ROUNDED_AFTER * steps:
            rounded = np.multiply(*quantise(first)) if rounded is None else rounded
            first[:] = rounded
        yield loss


def mine_alarms(proposer: Network, scenes: Scenes, count: int, rng: np.random.Generator) -> Alarms:
    """About `count` proposals that are not on a face. Some are cut out and made harsher."""
    sources: list[Scene] = []
    found = []
    while len(sources) < count:
        scene, centre, scale = scenes.anywhere(rng)
        matrix = tile_matrix(centre, scale, MINING_TILE, rng)
        [label_map] = proposer(log_levels(cut_tile(scene.image, matrix, MINING_TILE)[None]))
        rows, columns = np.nonzero(label_map[..., 0] > MINING_LOG_ODDS)
        matrices = np.tile(matrix, (len(rows), 1, 1))
        matrices[..., 2] = transform_points(matrix, STRIDE * np.column_stack([columns, rows]))
        anchors = points_from(label_map[rows, columns], CELL, matrices)
        anchors = anchors if np.linalg.det(matrix[:, :2]) > 0 else anchors[:, ::-1]
        anchors = anchors[is_false(anchors, scene)]
        sources += [scene] * len(anchors)
        found.append(anchors)
    anchors = np.concatenate(found)
    # Otherwise the verifier would learn that a mask, a shadow or a border makes a face.
    harsh = np.flatnonzero(rng.random(len(sources)) < HARSH_ALARMS)
    cut = (PORTRAIT.cut(sources[i].image[None], anchors[i][None])[0][0] for i in harsh)
    portraits = Portraits(PORTRAIT, np.array([augment_harshly(c, PORTRAIT.eyes, rng) for c in cut]))
    crop_tightly(portraits, rng)
    for index, image in zip(harsh, portraits.images, strict=True):
        sources[index], anchors[index] = Scene(image, is_portrait=True), PORTRAIT.eyes
    return sources, anchors


def is_false(anchors: Floats, scene: Scene) -> Bools:
    """Which proposals are inside the scene, and too far from every face in position or size."""
    middles, sizes = anchors.mean(axis=1), eye_distance(anchors)[:, None]
    true_sizes = eye_distance(scene.points[:, :2]).clip(1)
    apart = np.linalg.norm(middles[:, None] - scene.points[:, :2].mean(axis=1), axis=2)
    is_alike = abs(np.log(sizes.clip(1) / true_sizes)) < np.where(scene.has_points, 0.9, 1.2)
    is_on_face = is_alike & (apart < 1.1 * np.maximum(sizes, true_sizes))
    is_inside = ((middles > 0) & (middles < scene.image.shape[::-1])).all(axis=1)
    return is_inside & (sizes[:, 0] > 1) & ~is_on_face.any(axis=1)


def train_verifier(
    network: Network, scenes: Scenes, alarms: Alarms, steps: int, rng: np.random.Generator
) -> Iterator[float]:
    """Train on faces and false `alarms`. An alarm that fooled it last time is drawn more often."""
    hardness = np.full(len(alarms[0]), 0.5)  # the probability of a face that each was last given

    def draw_alarms() -> Ints:
        some = rng.integers(len(hardness), size=40 * HALF_BATCH)
        weights = hardness[some].clip(0.02, 0.5)
        return rng.choice(some, HALF_BATCH, replace=False, p=weights / weights.sum())

    def draw_batch() -> tuple[Image, tuple[Floats, Ints]]:
        faces, drawn = [scenes.face(rng) for _ in range(HALF_BATCH)], draw_alarms()
        sources = [scene for scene, _ in faces] + [alarms[0][index] for index in drawn]
        points = np.concatenate([[points for _, points in faces], frontal_points(alarms[1][drawn])])
        spread = rng.uniform(0.12, np.repeat((1, 0.45), HALF_BATCH))
        crops, points = cut_crops(CROP, sources, displace(points[:, :2], spread, rng), points, rng)
        offsets = 10 * ((points[:HALF_BATCH] - CROP.eyes[0]) / CROP.distance - USUAL_POINTS)
        return crops, (offsets.reshape(HALF_BATCH, -1).astype(np.float32), drawn)

    def loss(outputs: Floats, targets: tuple[Floats, Ints]) -> tuple[float, Floats]:
        offsets, drawn = targets
        hardness[drawn] = (hardness[drawn] / 2 + sigmoid(outputs[HALF_BATCH:, 0])) / 1.5
        offsets = np.where(np.isnan(offsets), outputs[:HALF_BATCH, 1:], offsets)  # no error
        return detection_loss(outputs, offsets, position_weight=0.06)

    reader = CropNetwork(CROP, 0, NOISE_FLOOR, network)
    return reader.fit(draw_batch, loss, 0, steps, VERIFIER_RATE, Muon)

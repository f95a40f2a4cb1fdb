"""The calls that the notebook of workshop 5b makes of its steps, each a few times.

A line whose value is dropped uses a result as the notebook does, and fails where that would.
"""

from collections.abc import Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.checks.rehearsal import Scene
from eyelab.checks.stand_ins import BatchLoss, Layers
from eyelab.data import load_faces, make_strips

SIZE, SIDE, UNITS_1, UNITS_2 = (32, 18), 16, 288, 128
STRIP_COUNT, FRAME_COUNT, BATCH = 20_640, 33_540, 100  # the strips, and then the scenes too


def script(steps: SimpleNamespace, judged: str) -> Iterator[Scene]:
    rng = np.random.default_rng(0)

    def new_layer(inputs: int, outputs: int) -> tuple[Floats, Floats]:
        W = rng.standard_normal((inputs, outputs), np.float32) * inputs**-0.5
        return W, np.zeros(outputs, np.float32)

    yield Scene("labels its strips", repeats=400)
    few_maps = np.array([steps.label_map(boxes, SIZE) for boxes in _boxes()], np.float32)
    maps = np.resize(few_maps, (FRAME_COUNT, *few_maps.shape[1:]))
    frames = rng.integers(256, size=maps.shape, dtype=np.uint8)  # so a patch shows its position

    yield Scene("draws 10,000 patches")
    strips = frames[:STRIP_COUNT], maps[:STRIP_COUNT]
    _, labels = map(np.array, steps.random_patches(*strips, SIDE, 10_000, rng))
    for label in steps.clean_labels(labels[:8], 0.02):
        np.asarray(label, float)

    yield Scene("draws its batches", repeats=9000)
    patches, labels = steps.random_patches(frames, maps, SIDE, BATCH, rng)
    labels = steps.clean_labels(np.asarray(labels), 0.02)
    inputs, labels = _as_inputs(patches), np.asarray(labels, np.float32).reshape(BATCH, -1)

    yield Scene("checks the gradients", repeats=600)
    tiny = [(np.float64(W), np.float64(b)) for W, b in (new_layer(16, 6), new_layer(6, 16))]
    tiny_inputs, tiny_labels = (each[:20, ::17].astype(float) for each in (inputs, labels))
    values = steps.forward(tiny, tiny_inputs)
    np.sum(values[-1] ** 2)
    for _, gradients in [
        (0, steps.backward(tiny, values, values[-1], 0)),
        steps.dae_loss(tiny, tiny_inputs, tiny_inputs * (tiny_inputs > 0), 0.05, 2.0),
        steps.label_loss(tiny, tiny_inputs, tiny_labels),
    ]:
        np.concatenate([np.ravel(part) for layer in gradients for part in layer])
    float(steps.sparsity_penalty(np.array([[0.3]]), 0.05)[0])

    def learn(layers: Layers, batch_loss: Any) -> Layers:
        trained, losses = steps.train(layers, batch_loss, [0.002, 0.001], 0.9, 0.0001)
        np.mean(losses[-20:]) / losses[0]
        return trained

    def pretrain(clean: Floats, units: int) -> Layers:
        noisy, pixels = clean * (rng.random(clean.shape) < 0.5), clean.shape[1]
        layers = [new_layer(pixels, units), new_layer(units, pixels)]
        return learn(layers, lambda layers: steps.dae_loss(layers, clean, noisy, 0.05, 0.1))

    yield Scene("pretrains", repeats=200)
    dae_1 = pretrain(inputs, UNITS_1)
    dae_2 = pretrain(steps.forward(dae_1, inputs)[1], UNITS_2)
    stacked = steps.stack(dae_1, dae_2, new_layer(UNITS_1, SIDE**2))

    yield Scene("fine-tunes", repeats=2000)
    network = learn(stacked, lambda layers: steps.label_loss(layers, inputs, labels))
    network = learn(network, lambda layers: steps.label_loss(layers, inputs, labels))

    if judged == "train":
        yield Scene("trains for 6,000 steps")
        steps.train([new_layer(1, 1)], BatchLoss(), [0.0001] * 6000, 0.9, 0.0001)

    def paint(patches: Image) -> Floats:
        z = steps.forward(network, _as_inputs(patches))[-1]
        return ((1 + np.tanh(z / 2)) / 2).reshape(-1, SIDE, SIDE)

    def detect(frame: Image, paint: Any, stride: int, mask: Any) -> None:
        painted = steps.paint_map(frame, paint, SIDE, stride)
        nearby = mask & (painted[:, :] > -1)
        np.reshape(steps.find_boxes(nearby), (-1, 4)) * np.ones(4) / painted.shape[0]

    yield Scene("detects eyes in strips", repeats=1000)
    detect(frames[0], paint, 2, few_maps[0] > 0.5)
    detect(frames[1], paint, SIDE, False)
    detect(frames[2], np.float32, 2, few_maps[2] > 0.5)

    yield Scene("searches a photo", repeats=300)
    photo = rng.integers(256, size=(120, 160), dtype=np.uint8)
    detect(photo, paint, 5, np.pad(few_maps[2] > 0.5, ((90, 12), (120, 8))))

    yield Scene("is set to a stride of 1")
    detect(photo[:32, :32], paint, 1, False)  # 256 patches cover its middle


@cache
def _boxes() -> list[Floats]:
    """The boxes of some strips. The first has two, and the second none."""
    strips = make_strips(load_faces("validation", "orl"), 1, size=SIZE, augmented=True)
    most, *others, fewest = sorted(strips.boxes, key=len, reverse=True)
    return [most, fewest, *others]


def _as_inputs(patches: Any) -> Floats:
    rows = np.reshape(patches, (len(patches), -1)).astype(np.float32)
    return (rows - rows.mean(axis=1, keepdims=True)) / 64

"""Pretraining and sparsity on and off, with many labels and with few. The paper has no table."""

from collections.abc import Iterator

import numpy as np
from classroom_comparisons import CLASSROOM, HIDDEN

from experiments import SEEDS
from experiments.summary import across, groups
from experiments.tang_data import bioid_strips, training_strips
from experiments.training import fit_to_the_end, pretrained_start
from eyelab import LabelMapDetector
from eyelab.results import Results, Row

SHARED = CLASSROOM | {"hidden": HIDDEN["bottleneck"], "pretrain_steps": 1000, "threshold": 0.5}
STEPS = {"fast": 3000, "paper": 12_000}
STARTS = {
    "random": {"pretrain_steps": 0},
    "pretrained": {"sparsity_weight": 0.0},
    "pretrained, sparse": {},
}
METHOD = (
    "Table 1's training and test strips, at 40x22 in patches of 18, with layers of 256 and 128. "
    "Each DAE sees every training strip for 1,000 steps, with or without eq. 5 at a weight of "
    "0.1. Fine-tuning sees all the labels, or those of 100 strips, for 3,000 steps in our fast "
    "recipe and 12,000 in the paper's (sigmoid, SGD, squared error). The threshold is 0.5."
)
JOBS = [
    {"recipe": recipe, "seed": seed, "labels": labels, "start": start}
    for recipe in STEPS
    for seed in SEEDS
    for labels in ("all", 100)
    for start in STARTS
]


def measure(recipe: str, seed: int, labels: str | int, start: str) -> Iterator[Row]:
    strips, test = training_strips(), bioid_strips()
    settings = SHARED | STARTS[start] | {"steps": STEPS[recipe], "random_state": seed}
    detector = LabelMapDetector.preset(recipe, **settings)
    if detector.pretrain_steps:
        name = f"small-{recipe}-sparsity{detector.sparsity_weight}-seed{seed}"
        detector.set_params(init=pretrained_start(name, detector, strips))
    if labels != "all":
        strips = strips.subset(np.random.default_rng(seed).permutation(len(strips))[:labels])
    fit_to_the_end(detector, strips.images, strips.boxes)
    yield {"f1": round(detector.score(test.images, test.boxes), 4)}


def tables(results: Results) -> list[Row]:
    return [
        {"table": "F1 by the start of fine-tuning", "Recipe": recipe, "Labelled strips": labels}
        | across(runs, "start", "f1")
        for recipe, same_recipe in groups(results, "recipe")
        for labels, runs in groups(same_recipe, "labels")
    ]

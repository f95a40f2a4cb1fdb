"""The comparisons that lesson 04 shows, on ORL at classroom size: about 9 minutes on one core.

Every finished run is stored at once, and is not run again. To measure afresh, name a new --output
file. Pretrained models wait in build/papers; delete that folder after changing the training code.
"""

import argparse
import time
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
from experiments import SEEDS
from experiments.jobs import complete
from experiments.training import fit_to_the_end, pretrained_start

from eyelab import LabelMapDetector
from eyelab.data import Frames, load_faces, make_strips
from eyelab.results import FOLDER, Row

CLASSROOM = {"fixed_frame": True, "frame_size": (40, 22), "patch_size": 18, "progress": False}
# Against a patch's 324 pixels, these have the proportions of the paper's table 1.
HIDDEN = {"bottleneck": (256, 128), "overcomplete": (512, 256)}
THRESHOLDS = {"fast": 0.4, "paper": 0.5}
LABEL_COUNTS = (10, 30, 100, 300, 1000, 3000)
FEW_LABELS = {"pretrain_steps": 2000, "steps": 2000}
CURVE_POINTS = 10

METHOD = (
    "ORL, split by person. Training: 100 augmented strips a face, at 40x22 in patches of 18. "
    "F1 at IoU > 0.5 on 5 strips a face of the test people, which chose no setting. The seed "
    "draws the training strips, the weights and the batches. Where `labels` is a number, both "
    "DAEs see every strip for 2,000 steps, and 2,000 steps of fine-tuning see only that many. "
    "Maps are binarised at 0.4, or 0.5 in the paper's recipe. Seconds are CPU time on one core."
)


def jobs() -> Iterator[Row]:
    for seed in SEEDS:
        base = {"seed": seed, "labels": "all", "width": "bottleneck", "start": "pretrained"}
        for recipe in ("fast", "paper"):
            for change in ({}, {"start": "random"}, {"width": "overcomplete"}):
                yield base | {"recipe": recipe} | change
        for labels in LABEL_COUNTS:
            for start in ("pretrained", "random"):
                yield base | {"recipe": "fast", "labels": labels, "start": start}


@lru_cache(maxsize=1)
def training_strips(seed: int) -> Frames:
    faces = load_faces("train", "orl")
    return make_strips(faces, 100, size=(80, 44), augmented=True, random_state=seed)


def measure(seed: int, labels: str | int, width: str, start: str, recipe: str) -> Iterator[Row]:
    """One run's F1 and CPU time, both at the end and along the way."""
    strips, test = training_strips(seed), make_strips(load_faces("test", "orl"), 5)
    detector = LabelMapDetector.preset(
        recipe, hidden=HIDDEN[width], threshold=THRESHOLDS[recipe], random_state=seed, **CLASSROOM
    )
    if labels != "all":
        detector.set_params(**FEW_LABELS)
        if start == "pretrained":
            name = f"classroom-{recipe}-{width}-seed{seed}"
            detector.set_params(init=pretrained_start(name, detector, strips))
        strips = strips.subset(np.random.default_rng(seed).permutation(len(strips))[:labels])
    if start == "random":
        detector.set_params(pretrain_steps=0)

    every = detector.steps // CURVE_POINTS if labels == "all" else detector.steps
    curve: dict[str, list[float]] = {"steps": [], "seconds": [], "f1_curve": []}
    started = time.process_time()

    def record(model: LabelMapDetector, phase: str, step: int) -> None:
        nonlocal started
        if phase == "fine-tuning" and step % every == 0:
            paused = time.process_time()
            curve["steps"].append(step)
            curve["seconds"].append(round(paused - started, 1))
            curve["f1_curve"].append(round(model.score(test.images, test.boxes), 4))
            started += time.process_time() - paused  # scoring is not training

    fit_to_the_end(detector, strips.images, strips.boxes, record)
    yield curve | {"f1": curve["f1_curve"][-1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=FOLDER / "classroom_comparisons.json")
    output = parser.parse_args().output
    command = "python benchmarks/classroom_comparisons.py"
    results = complete(output, command, METHOD, list(jobs()), measure)
    print(f"{output} holds all {len(results.runs)} runs")


if __name__ == "__main__":
    main()

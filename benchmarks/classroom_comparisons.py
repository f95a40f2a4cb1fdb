"""The comparisons that lesson 04 shows, on ORL at classroom size: about 9 minutes on one core.

Each finished run is saved at once, and a second start goes on from there. Delete the output
file to begin again.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from eyelab import LabelMapDetector
from eyelab.data import Frames, load_faces, make_strips
from eyelab.results import FOLDER, Results

SEEDS = (0, 1, 2)
CLASSROOM = {"frame_size": (40, 22), "patch_size": 18, "progress": False}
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


def experiments() -> Iterator[dict[str, Any]]:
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


def pretrain_without_labels(detector: LabelMapDetector, frames: Frames, path: Path) -> None:
    unlabelled = [[] for _ in frames.images]
    blank = LabelMapDetector(**detector.get_params() | {"steps": 0})
    blank.fit(frames.images, unlabelled).save(path)


def measure(run: dict[str, Any], test: Frames, scratch: Path) -> dict[str, Any]:
    """Train as `run` says. Adds F1 and the CPU time, both at the end and along the way."""
    seed, frames = run["seed"], training_strips(run["seed"])
    detector = LabelMapDetector.preset(
        run["recipe"], hidden=HIDDEN[run["width"]], random_state=seed, **CLASSROOM
    )
    detector.set_params(threshold=THRESHOLDS[run["recipe"]])
    if run["labels"] != "all":
        detector.set_params(**FEW_LABELS)
        if run["start"] == "pretrained":
            path = scratch / f"pretrained-{seed}.npz"
            if not path.exists():
                pretrain_without_labels(detector, frames, path)
            detector.set_params(init=path)
        order = np.random.default_rng(seed).permutation(len(frames))
        frames = frames.subset(order[: run["labels"]])
    if run["start"] == "random":
        detector.set_params(pretrain_steps=0)

    every = detector.steps // CURVE_POINTS if run["labels"] == "all" else detector.steps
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

    detector.fit(frames.images, frames.boxes, record)
    return run | curve | {"f1": curve["f1_curve"][-1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=FOLDER / "classroom_comparisons.json")
    output = parser.parse_args().output
    results = Results("python benchmarks/classroom_comparisons.py", METHOD, [])
    if output.exists():
        results = Results.load(output)
    test = make_strips(load_faces("test", "orl"), 5)
    with tempfile.TemporaryDirectory() as scratch:
        for run in tqdm(list(experiments()), unit="run"):
            if not any(run.items() <= done.items() for done in results.runs):
                results.runs.append(measure(run, test, Path(scratch)))
                results.save(output)


if __name__ == "__main__":
    main()

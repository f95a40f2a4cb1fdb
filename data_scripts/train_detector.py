"""Retrain a shipped label-map detector from its seed, on the training parts of the public sets.

The new model replaces the one in eyelab/models, unless --output names another file.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from training_data import mixed_faces, model_file, validation_faces
from training_frames import checker_frames, training_frames

from eyelab import LabelMapDetector
from eyelab.data import Faces, make_free_frames, make_strips
from eyelab.sdae.training import fit_checker

SEED = 0
CHECKPOINT_STEPS = 5000
COPIES = {"compact": 7, "paper": 3}  # of each face, augmented
CHECKER = {"compact": (7, 70_000), "paper": (1, 1500)}  # copies of each face, and steps
RANKS = (192, 128, 128, 64)  # of the layers of `paper`
SETTINGS: dict[str, dict[str, Any]] = {
    # Four patches, each as high as the frame: the wider view beat finer pixels, and is faster.
    "compact": {
        "frame_size": (30, 16),
        "patch_size": 16,
        "stride": 5,
        "hidden": (448, 192),
        "pretrain_steps": 1000,
        "steps": 100_000,
        "batch_size": 256,
        "learning_rate": 1.5e-3,
        "fine_tune_sparsity": 0.1,
        "threshold": 0.36,  # low, since the checker rejects false blobs
    },
    # The paper's sizes and pretraining, with our ReLU units, Adam and fine-tuning.
    "paper": {
        "frame_size": (80, 44),
        "patch_size": 36,
        "hidden": (2048, 1024),
        "noise": "salt_and_pepper",
        "pretrain_steps": 500,
        "pretrain_rate": 3e-4,
        "steps": 16_000,
        "batch_size": 200,
        "learning_rate": 4e-4,
        "fine_tune_sparsity": 0.3,  # idle units cost no time at prediction
        "threshold": 0.4225,
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=SETTINGS)
    parser.add_argument("--output", type=Path, help="default: the shipped model's own file")
    arguments = parser.parse_args()
    name, faces = arguments.name, mixed_faces(muct=1, cuhk=1, helen=2, pointing=1)
    output = model_file(name, arguments.output)
    checkpoint = output.with_suffix(".checkpoint.npz")

    def save_checkpoint(detector: LabelMapDetector, _: str, step: int) -> None:
        if step % CHECKPOINT_STEPS == 0:
            detector.save(checkpoint)

    rng, settings = np.random.default_rng(SEED), SETTINGS[name]
    frames, boxes = training_frames(faces, COPIES[name], settings["frame_size"], rng)
    # These frames already show what the search would, so they are learned just as they are.
    detector = LabelMapDetector(random_state=SEED, fixed_frame=True, **settings)
    detector.fit(frames, boxes, callback=save_checkpoint)
    if detector.interrupted_:
        detector.save(checkpoint)
        raise SystemExit(f"Interrupted: the model so far is in {checkpoint}")
    detector.history_ = {}  # a loss for every step would double the small model's file
    add_checker(detector.quantise(), name, faces)
    if name == "paper":
        compress(detector, faces)
    detector.save(output)
    checkpoint.unlink(missing_ok=True)
    for make in (make_strips, make_free_frames):
        validation = make(validation_faces(), 2)
        f1 = detector.score(validation.images, validation.boxes)
        print(f"validation F1, {make.__name__}: {f1:.4f}")


def add_checker(detector: LabelMapDetector, name: str, faces: Faces) -> None:
    detector.set_params(fixed_frame=False)
    if name == "paper":
        # Its own maps are slow to mine false boxes from, so it starts from the small model's.
        detector.checker_ = LabelMapDetector.pretrained("compact").checker_
        faces = faces.subset(slice(None, None, 3))
    rng, (copies, steps) = np.random.default_rng(SEED), CHECKER[name]
    fit_checker(detector, checker_frames(faces, copies, rng), steps, rng)
    detector.quantise()


def compress(detector: LabelMapDetector, faces: Faces) -> None:
    """Measure the layers on frames like those that they learned from, and thin them."""
    rng = np.random.default_rng(SEED)
    frames, _ = training_frames(faces.subset(slice(None, None, 8)), 1, detector.frame_size_, rng)
    detector.compress(frames, RANKS).quantise()


if __name__ == "__main__":
    main()

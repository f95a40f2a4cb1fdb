"""Retrain a shipped label-map detector from its seed, on the training parts of MUCT and CUHK.

The new model replaces the one in eyelab/models, unless --output names another file.
"""

import argparse
from pathlib import Path
from typing import Any

from training_data import model_file, training_faces, validation_faces

from eyelab import LabelMapDetector
from eyelab.data import make_strips

SEED = 0
CHECKPOINT_STEPS = 5000
STRIPS_PER_FACE = {"compact": 90, "paper": 30}
SETTINGS: dict[str, dict[str, Any]] = {
    # Four patches, each as high as the frame: the wider view beat finer pixels, and is faster.
    "compact": {
        "frame_size": (30, 16),
        "patch_size": 16,
        "stride": 5,
        "hidden": (448, 192),
        "pretrain_steps": 1000,
        "steps": 120_000,
        "batch_size": 256,
        "learning_rate": 1.5e-3,
        "fine_tune_sparsity": 0.1,
    },
    # The paper's sizes and pretraining, with our ReLU units, Adam and fine-tuning.
    "paper": {
        "frame_size": (80, 44),
        "patch_size": 36,
        "hidden": (2048, 1024),
        "noise": "salt_and_pepper",
        "pretrain_steps": 1500,
        "pretrain_rate": 3e-4,
        "steps": 22_000,
        "learning_rate": 3e-4,
        "fine_tune_sparsity": 0.3,  # idle units cost no time at prediction
        "threshold": 0.65,
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=SETTINGS)
    parser.add_argument("--output", type=Path, help="default: the shipped model's own file")
    arguments = parser.parse_args()
    muct, cuhk = training_faces()
    output = model_file(arguments.name, arguments.output)
    checkpoint = output.with_suffix(".checkpoint.npz")

    def save_checkpoint(detector: LabelMapDetector, _: str, step: int) -> None:
        if step % CHECKPOINT_STEPS == 0:
            detector.save(checkpoint)

    per_face = STRIPS_PER_FACE[arguments.name]
    strips = make_strips(muct + cuhk, per_face, size=(80, 44), augmented=True, random_state=SEED)
    detector = LabelMapDetector(random_state=SEED, **SETTINGS[arguments.name])
    detector.fit(strips.images, strips.boxes, callback=save_checkpoint)
    if detector.interrupted_:
        detector.save(checkpoint)
        raise SystemExit(f"Interrupted: the model so far is in {checkpoint}")

    validation = make_strips(validation_faces(), 8)
    print(f"validation F1, float32: {detector.score(validation.images, validation.boxes):.4f}")
    detector.quantise()
    print(f"validation F1, int8: {detector.score(validation.images, validation.boxes):.4f}")
    detector.history_ = {}  # a loss for every step would double the small model's file
    detector.save(output)
    checkpoint.unlink(missing_ok=True)


if __name__ == "__main__":
    main()

"""What training a shipped model reads and writes: faces of MUCT and CUHK, and the model's file."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from eyelab.data import Faces, load_faces
from eyelab.estimator import MODELS
from eyelab.geometry import eye_distance

CUHK_RISE = 0.015  # eye distances by which CUHK's labels sit above MUCT's pupils


def training_faces() -> tuple[Faces, Faces]:
    """MUCT and CUHK, with CUHK's labels moved onto MUCT's convention."""
    try:
        muct, cuhk = load_faces("train", "muct"), load_faces("train", "cuhk")
    except FileNotFoundError as error:
        raise SystemExit(str(error)) from None
    drop = CUHK_RISE * eye_distance(cuhk.eyes)[:, None, None] * np.array([0, 1])
    return muct, replace(cuhk, eyes=cuhk.eyes + drop)


def validation_faces() -> Faces:
    return load_faces("validation", "muct") + load_faces("validation", "cuhk")


def model_file(name: str, output: Path | None) -> Path:
    """`output`, or else the shipped model's own file. Checked now, and not after the training."""
    path = output or MODELS / f"{name}.npz"
    if path.is_dir():
        raise SystemExit(f"{path} is a folder: --output names the model's file")
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        print(f"The new model will replace {path}. To keep that, press Ctrl-C and use --output.")
    return path

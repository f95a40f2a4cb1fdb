"""What training a shipped model reads and writes: public faces, and the model's file."""

from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np

from eyelab import EyeLocator, estimator
from eyelab.data import Faces, load_faces
from eyelab.estimator import MODELS
from eyelab.geometry import eye_distance

CUHK_RISE = 0.015  # eye distances by which CUHK's labels sit above MUCT's pupils


def training_faces(name: str) -> Faces:
    """The training people of one set, with CUHK's labels moved onto MUCT's convention."""
    try:
        faces = load_faces("train", name)
    except FileNotFoundError as error:
        raise SystemExit(str(error)) from None
    drop = CUHK_RISE * (name == "cuhk") * eye_distance(faces.eyes)[:, None, None] * np.array([0, 1])
    return replace(faces, eyes=faces.eyes + drop)


def mixed_faces(**copies: int) -> Faces:
    """The training people of several sets, each set so many times over."""
    return reduce(add, (training_faces(name) for name in copies for _ in range(copies[name])))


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


def shipped_locator() -> EyeLocator:
    """With the parameters that trained it, which `pretrained` would change for fine-tuning."""
    return EyeLocator.load(estimator.MODELS / "locator.npz")

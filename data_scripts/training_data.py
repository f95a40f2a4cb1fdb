"""The faces that the shipped models learn from: the training people of MUCT and CUHK."""

from dataclasses import replace

import numpy as np

from eyelab.data import Faces, load_faces
from eyelab.geometry import eye_distance

CUHK_RISE = 0.015  # eye distances by which CUHK's labels sit above MUCT's pupils


def training_faces() -> tuple[Faces, Faces]:
    """MUCT and CUHK, with CUHK's labels moved onto MUCT's convention."""
    muct, cuhk = load_faces("train", "muct"), load_faces("train", "cuhk")
    drop = CUHK_RISE * eye_distance(cuhk.eyes)[:, None, None] * np.array([0, 1])
    return muct, replace(cuhk, eyes=cuhk.eyes + drop)

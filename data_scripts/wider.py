"""WIDER FACE's crowds and events, with RetinaFace's five points, split by event."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyelab import EyeLocator, read_image
from eyelab.arrays import Bools, Floats, Ints
from eyelab.data.splits import set_folder
from eyelab.geometry import FACE_SIZE, box_centres, eye_distance, place_eyes

HELD_OUT = {"1--Handshaking": "validation", "19--Couple": "validation", "20--Family_Group": "test"}
# A frontal face's eye distance, over the way from its eyes to its mouth, which no turn shortens.
EYES_TO_MOUTH = 0.93
COUNTED_WIDTH = 24  # pixels: a narrower face need not be found, and is no false face either


class Crowd(NamedTuple):
    """The labels of one photo. Each array has a row for each face."""

    path: Path
    boxes: Floats
    has_points: Bools  # false for a tiny or heavily covered face, which has only rough anchors
    points: Floats  # the anchors, the nose and the eyes, as in the face finder; NaN if unknown


def load_wider(part: str) -> list[Crowd]:
    """The "train", "validation" or "test" photos. docs/data.md gives the folder's layout."""
    folder = set_folder("wider")
    if not (folder / "images").is_dir():
        raise FileNotFoundError(f"WIDER's photos are not in {folder / 'images'}: see docs/data.md")
    crowds = []
    for entry in (folder / "label.txt").read_text(encoding="utf-8").split("#")[1:]:
        name, _, rows = entry.strip().partition("\n")
        if HELD_OUT.get(name.split("/")[0], "train") == part:
            table = np.array(rows.split(), float).reshape(-1, 20)
            crowds.append(_crowd(folder / "images" / name.strip(), table))
    return crowds


def _crowd(path: Path, table: Floats) -> Crowd:
    """Each row is x y w h, then x y flag for the eyes, the nose and the mouth's corners."""
    boxes = np.hstack([table[:, :2], table[:, :2] + table[:, 2:4]])
    points = table[:, 4:19].reshape(-1, 5, 3)[..., :2]
    has_points = (points != -1).any(axis=(1, 2))
    eyes, nose, mouth = np.split(
        np.where(has_points[:, None, None], points, np.nan), [2, 3], axis=1
    )
    down = mouth.mean(axis=1) - eyes.mean(axis=1)
    size = np.maximum(eye_distance(eyes), EYES_TO_MOUTH * np.hypot(*down.T))
    from_points = place_eyes(
        eyes.mean(axis=1), size, np.degrees(np.arctan2(-down[:, 0], down[:, 1]))
    )
    size = np.sqrt(table[:, 2] * table[:, 3] / 1.3) / FACE_SIZE  # boxes are 1.3 times as high
    from_box = place_eyes(box_centres(boxes) - np.outer(size, (0, 1 / 3)), size)
    anchors = np.where(has_points[:, None, None], from_points, from_box)
    return Crowd(path, boxes, has_points, np.concatenate([anchors, nose, eyes], axis=1))


def judge(crowd: Crowd, eyes: Floats) -> tuple[Ints, Bools]:
    """Match the answers `eyes` (n, 2, 2), with a photo's faces.

    An answer takes the nearest free face whose box holds the midpoint of its eyes. Returns the
    answer that found each face that counts, or -1; and which answers are false: in no box.
    """
    boxes, middles = crowd.boxes, np.reshape(eyes, (-1, 2, 2)).mean(axis=1)[:, None]
    is_inside = ((middles >= boxes[:, :2]) & (middles <= boxes[:, 2:])).all(axis=2)
    distances = np.where(is_inside, np.linalg.norm(middles - box_centres(boxes), axis=2), np.inf)
    found_by = np.full(len(boxes), -1)
    for answer, row in enumerate(distances):
        row[found_by >= 0] = np.inf
        if np.isfinite(row).any():
            found_by[row.argmin()] = answer
    return found_by[boxes[:, 2] - boxes[:, 0] >= COUNTED_WIDTH], ~is_inside.any(axis=1)


def score_finder(locator: EyeLocator, crowds: list[Crowd]) -> tuple[float, float]:
    """The per cent of the faces that `locator` finds, and its false faces in 100 photos."""
    answers = ([face.eyes for face in locator.locate(read_image(crowd.path))] for crowd in crowds)
    found_by, is_false = map(np.concatenate, zip(*map(judge, crowds, answers), strict=True))
    return 100 * float(np.mean(found_by >= 0)), 100 * int(is_false.sum()) / len(crowds)

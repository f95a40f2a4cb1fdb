"""`EyeLocator` beside MediaPipe, dlib and OpenCV: array in, every face's eye centres out."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import PIL.Image
from environments import debian_files
from faceless import faceless_images
from race import Run, Worker, race
from scenes import GROUPS, group_photos

from eyelab.arrays import Floats, Image
from eyelab.data import Faces, load_faces
from eyelab.data.extras import load_faceless
from eyelab.geometry import eye_distance
from eyelab.metrics import eye_error, share_within
from eyelab.results import Row

OURS = {
    "eyelab, default": {},
    "eyelab, max_faces=1": {"max_faces": 1},
    "eyelab, estimates kept": {"keep_estimates": True},
    "eyelab, weighting + refiner": {"fusion": "weighting"},
    "eyelab, cascading + refiner": {"fusion": "cascading"},
    "paper's method, weighting": {"fusion": "weighting", "refine": False},
    "paper's method, cascading": {"fusion": "cascading", "refine": False},
}
CLOSEST = ("eyelab, default", "eyelab, max_faces", "MediaPipe")  # these run on every set
LIMITS = (0.025, 0.05, 0.10, 0.25)
FACE_MISSED = 0.5  # an Err beyond this is another face, or none
METHOD = (
    "Grey array in, every face's eyes out, on one core, in turns. BioID and MUCT score the "
    "largest face and CUHK the nearest. Shares are per cent; a missed face, or an estimate, is "
    "an error. `time_ratio` is the median time over that of eyelab's default."
)


def compare_locators(avx2: bool) -> list[Row]:
    # Read first, since setting up the peers takes minutes.
    bioid, muct, cuhk = (load_faces("test", name) for name in ("bioid", "muct", "cuhk"))
    with ExitStack() as stack:
        workers = {name: Worker("eyelab", "locator", avx2, **OURS[name]) for name in OURS}
        landmarks = debian_files("libdlib-data") / "dlib/shape_predictor_68_face_landmarks.dat"
        workers |= {
            "MediaPipe iris mesh": Worker("mediapipe", "iris_mesh"),
            "MediaPipe BlazeFace": Worker("mediapipe", "blazeface"),
            "MediaPipe BlazeFace, full range": Worker("mediapipe", "blazeface", full_range=True),
            "dlib HOG + 68 points": Worker("dlib", "dlib_68", model=str(landmarks)),
            "OpenCV Haar face + eye": Worker("opencv", "haar_face_and_eye"),
        }
        for worker in workers.values():
            stack.enter_context(worker)
        closest = {name: workers[name] for name in workers if name.startswith(CLOSEST)}
        kept = "eyelab, estimates kept"
        return [
            *on_faces("bioid", bioid, workers),
            *on_faces("muct", muct, closest),
            *on_faces("cuhk", cuhk, closest | {kept: workers[kept]}),
            *in_groups({name: closest[name] for name in closest if "max_faces" not in name}),
            *without_faces("no faces", faceless_images(), closest),
            *without_faces("scenery", load_faceless("validation"), closest),
            *on_portraits(muct, closest),
        ]


def on_faces(name: str, faces: Faces, workers: dict[str, Worker]) -> list[Row]:
    runs = race(workers, faces.images)
    # A CUHK photo may show several faces, and any one of them may be the labelled one.
    return [
        row | accuracy(faces.eyes, run.answers, nearest=name == "cuhk")
        for row, run in zip(timed_rows(name, runs), runs.values(), strict=True)
    ]


def accuracy(truth: Floats, answers: list[Any], nearest: bool) -> Row:
    """The shares within LIMITS, of each image's largest face or else the `nearest` to its label."""
    errors, missed = np.full(len(truth), np.inf), 0
    for index, (eyes, answer) in enumerate(zip(truth, answers, strict=True)):
        found = left_first(answer)
        each = eye_error(eyes, found)
        missed += not (each < FACE_MISSED).any()
        if len(found):
            errors[index] = each.min() if nearest else each[eye_distance(found).argmax()]
    shares = {f"within_{x:g}": round(100 * float(share_within(errors, x)), 2) for x in LIMITS}
    return shares | {"missed": missed}


def in_groups(workers: dict[str, Worker]) -> list[Row]:
    rows = []
    for kind in GROUPS:
        photos, eyes = group_photos(kind)
        runs = race(workers, photos, turn=4)
        for row, run in zip(timed_rows(f"groups: {kind}", runs), runs.values(), strict=True):
            rows.append(row | share_found(eyes, run.answers))
    return rows


def share_found(truth: list[Floats], answers: list[Any]) -> Row:
    """Of all the faces in several photos, the per cent found and the per cent within 0.10."""
    errors = [
        eye_error(eyes, left_first(answer)).min(initial=np.inf)
        for faces, answer in zip(truth, answers, strict=True)
        for eyes in faces
    ]
    found, right = (100 * share_within(errors, (FACE_MISSED, 0.1))).round(1).tolist()
    return {"faces": len(errors), "found": found, "within_0.1": right}


def left_first(answer: Any) -> Floats:
    return np.reshape([sorted(pair) for pair in np.asarray(answer).tolist()], (-1, 2, 2))


def without_faces(name: str, images: Sequence[Image], workers: dict[str, Worker]) -> list[Row]:
    runs = race(workers, images)
    return [
        row | {"with_false_face": sum(map(bool, run.answers))}
        for row, run in zip(timed_rows(name, runs), runs.values(), strict=True)
    ]


def on_portraits(faces: Faces, workers: dict[str, Worker]) -> list[Row]:
    """Every 16th of `faces` enlarged to 12 megapixels, as grey and as RGB arrays."""
    photos = [PIL.Image.fromarray(image).resize((3000, 4000)) for image in faces.images[::16]]
    rows = []
    for mode, name in (("L", "12 MP grey"), ("RGB", "12 MP RGB")):
        runs = race(workers, [np.asarray(photo.convert(mode)) for photo in photos], turn=4)
        for row, run in zip(timed_rows(name, runs), runs.values(), strict=True):
            rows.append(row | {"missed": sum(not answer for answer in run.answers)})
    return rows


def timed_rows(images: str, runs: dict[str, Run]) -> list[Row]:
    ours = runs["eyelab, default"].timing()["ms"]
    return [
        {"set": images, "name": name, "images": len(run.answers)}
        | run.timing()
        | {"time_ratio": round(run.timing()["ms"] / ours, 2)}
        for name, run in runs.items()
    ]

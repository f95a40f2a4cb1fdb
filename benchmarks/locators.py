"""`EyeLocator` beside MediaPipe, dlib and OpenCV: array in, every face's eye centres out."""

from contextlib import ExitStack
from typing import Any

import numpy as np
import PIL.Image
from environments import debian_files
from faceless import faceless_images
from race import Run, Worker, race

from eyelab.data import load_faces
from eyelab.geometry import eye_distance
from eyelab.metrics import eye_error, share_within

OURS = {
    "eyelab, default": {},
    "eyelab, estimates kept": {"keep_estimates": True},
    "eyelab, weighting + refiner": {"fusion": "weighting"},
    "eyelab, cascading + refiner": {"fusion": "cascading"},
    "paper's method, weighting": {"fusion": "weighting", "refine": False},
    "paper's method, cascading": {"fusion": "cascading", "refine": False},
}
LIMITS = (0.025, 0.05, 0.10, 0.25)
FACE_MISSED = 0.5  # an Err beyond this is another face, or none
METHOD = (
    "Grey array in, every face's eyes out, on one core, in turns. BioID and MUCT score the "
    "largest face and CUHK the nearest. Shares are per cent; a missed face, or an estimate, is "
    "an error. `time_ratio` is the median time over that of eyelab's default."
)


def compare_locators(avx2: bool) -> list[dict[str, Any]]:
    with ExitStack() as stack:
        workers = {name: Worker("eyelab", "locator", avx2, **OURS[name]) for name in OURS}
        landmarks = debian_files("libdlib-data") / "dlib/shape_predictor_68_face_landmarks.dat"
        workers |= {
            "MediaPipe iris mesh": Worker("mediapipe", "iris_mesh"),
            "MediaPipe BlazeFace": Worker("mediapipe", "blazeface"),
            "dlib HOG + 68 points": Worker("dlib", "dlib_68", model=str(landmarks)),
            "OpenCV Haar face + eye": Worker("opencv", "haar_face_and_eye"),
        }
        for worker in workers.values():
            stack.enter_context(worker)
        chosen = ("eyelab, default", "MediaPipe iris mesh", "MediaPipe BlazeFace")
        closest = {name: workers[name] for name in chosen}
        kept = "eyelab, estimates kept"
        rows = (
            on_faces("bioid", workers)
            + on_faces("muct", closest)
            + on_faces("cuhk", closest | {kept: workers[kept]})
        )
        return rows + without_faces(closest) + on_portraits(closest)


def on_faces(name: str, workers: dict[str, Worker]) -> list[dict[str, Any]]:
    faces = load_faces("test", name)
    runs = race(workers, faces.images)
    rows = timed_rows(name, runs)
    for row, run in zip(rows, runs.values(), strict=True):
        errors = np.full(len(faces), np.inf)
        missed = 0
        for index, (truth, answer) in enumerate(zip(faces.eyes, run.answers, strict=True)):
            found = np.reshape([sorted(eyes) for eyes in answer], (-1, 2, 2))
            each = eye_error(truth, found)
            missed += not (each < FACE_MISSED).any()
            if len(found):
                errors[index] = each.min() if name == "cuhk" else each[eye_distance(found).argmax()]
        row |= {f"within_{x:g}": round(100 * float(share_within(errors, x)), 2) for x in LIMITS}
        row["missed"] = missed
    return rows


def without_faces(workers: dict[str, Worker]) -> list[dict[str, Any]]:
    runs = race(workers, faceless_images())
    return [
        row | {"with_false_face": sum(map(bool, run.answers))}
        for row, run in zip(timed_rows("no faces", runs), runs.values(), strict=True)
    ]


def on_portraits(workers: dict[str, Worker]) -> list[dict[str, Any]]:
    """MUCT's test photos enlarged to 12 megapixels, as grey and as colour arrays."""
    rows = []
    for mode, name in (("L", "12 MP grey"), ("RGB", "12 MP RGB")):
        photos = [PIL.Image.fromarray(image) for image in load_faces("test", "muct").images[::16]]
        large = [np.asarray(photo.resize((3000, 4000)).convert(mode)) for photo in photos]
        runs = race(workers, large, turn=4)
        for row, run in zip(timed_rows(name, runs), runs.values(), strict=True):
            rows.append(row | {"missed": sum(not answer for answer in run.answers)})
    return rows


def timed_rows(images: str, runs: dict[str, Run]) -> list[dict[str, Any]]:
    ours = runs["eyelab, default"].timing()["ms"]
    return [
        {"set": images, "name": name, "images": len(run.answers)}
        | run.timing()
        | {"time_ratio": round(run.timing()["ms"] / ours, 2)}
        for name, run in runs.items()
    ]

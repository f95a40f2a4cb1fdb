"""The shipped models on hard pictures: groups, poses, light, cover, and frames of other shapes.

It needs every public set in docs/data.md, and takes a few minutes.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import scenes
from experiments.conditions import by_note
from eye_state_training import cut_from_crop
from locators import FACE_MISSED, share_found
from report import print_tables
from wider import load_wider, score_finder

from eyelab import EyeLocator, LabelMapDetector
from eyelab.cascade.additions.eye_state import classify_crops
from eyelab.data import Faces, Frames, load_faces, make_free_frames, make_strips
from eyelab.data.extras import CROP_WIDTHS, load_eye_crops, load_faceless
from eyelab.evaluation import evaluate
from eyelab.metrics import MAX_ERROR, fraction_within
from eyelab.results import Results, Row

METHOD = (
    "Default settings, on test people. Figures are per cent, except F1. The face nearest to the "
    "label is scored, estimates included; it is found if its Err is under 0.5, and a missed face "
    "is an error everywhere. Changed pictures are made from every third BioID frame."
)


def some_of_bioid() -> Faces:
    return load_faces("test", "bioid").subset(slice(None, None, 3))


def percent(hits: object) -> float:
    return round(100 * float(np.mean(hits)), 1)


def crowds(_: EyeLocator) -> Iterator[Row]:
    """WIDER's photos. A face of 24 pixels or more is found if its box holds the eyes' midpoint."""
    parts = {part: load_wider(part) for part in ("validation", "test")}
    for name, min_score in (("locator", 0.1), ("locator", 0.5), ("locator", 0.9), ("haar", 0.5)):
        locator, row = EyeLocator.pretrained(name, min_score=min_score), {}
        for part, photos in parts.items():
            found, false = score_finder(locator, photos)
            row |= {f"{part}: found": round(found, 1), f"{part}: false in 100": round(false, 1)}
        yield {"model": name, "min_score": min_score} | row


def groups(locator: EyeLocator) -> Iterator[Row]:
    for kind in scenes.GROUPS:
        photos, eyes = scenes.group_photos(kind)
        answers = [[face.eyes for face in locator.locate(photo)] for photo in photos]
        yield {"pictures": kind} | share_found(eyes, answers)


def hard_faces(locator: EyeLocator) -> Iterator[Row]:
    bioid = some_of_bioid()
    cases = {
        "rolled 45 degrees": scenes.changed(bioid, scenes.rolled),
        "a mask over nose and mouth": scenes.changed(bioid, scenes.masked),
        "6% of the light": scenes.changed(bioid, scenes.dimmed),
        **{f"Pointing'04, turned {a}": f for a, f in by_note("pointing", "pan", abs).items()},
        **{f"Yale B, light at {a}": f for a, f in by_note("yale-b", "light_azimuth", abs).items()},
        "near-infrared": load_faces("test", "nir"),
        "HELEN": load_faces("test", "helen"),
        "CUHK": load_faces("test", "cuhk"),
    }
    for name, faces in cases.items():
        errors = evaluate(locator, faces, n_jobs=1).errors
        found, right = fraction_within(errors, (FACE_MISSED, MAX_ERROR))
        yield {"pictures": name, "faces": len(faces), "found": percent(found)} | {
            "Err <= 0.10": percent(right)
        }


def eye_states(locator: EyeLocator) -> Iterator[Row]:
    def row(question: str, right: list[bool]) -> Row:
        return {"question": question, "cases": len(right), "right": percent(right)}

    def visible(faces: Faces) -> list[list[bool] | None]:
        found = (locator.locate(image) for image in faces.images)
        return [each[0].visible.tolist() if each else None for each in found]

    bioid = some_of_bioid()
    for name, faces in (("BioID", bioid), ("CUHK", load_faces("test", "cuhk"))):
        yield row(f"{name}: both eyes visible", [v == [True, True] for v in visible(faces)])
    for name, cover in (("a card", scenes.behind_card), ("skin", scenes.behind_skin)):
        flags = visible(scenes.changed(bioid, cover))
        yield row(f"an eye behind {name}: that one is flagged", [v == [True, False] for v in flags])
    reader = locator.eye_state_
    for name, width in CROP_WIDTHS.items():
        crops = load_eye_crops("test", name)
        views = np.array([cut_from_crop(reader.view, crop, width) for crop in crops.images])
        is_open = classify_crops(reader, views)[:, 1] > 0
        yield row(f"{name.upper()}: open or closed", list(is_open == crops.is_open))


def frames_with_eyes() -> Iterator[tuple[str, Frames]]:
    bioid, nir = some_of_bioid(), load_faces("test", "nir")
    muct = load_faces("test", "muct")
    yield "strips", make_strips(bioid, 3)
    yield "strips, near-infrared", make_strips(nir, 8)
    yield "free frames", make_free_frames(bioid, 3)
    yield "free frames, near-infrared", make_free_frames(nir, 8)
    yield "4:1", make_free_frames(bioid, heights=[120])
    yield "upright 3:4", make_free_frames(bioid, heights=[640])
    yield "6% of the light", make_free_frames(scenes.changed(bioid, scenes.dimmed))
    yield (
        "black background, overexposed",
        make_free_frames(scenes.changed(muct, scenes.close_camera), 2),
    )
    yield "from 30 degrees below", make_free_frames(by_note("pointing", "tilt")[30], 8)
    yield "a single eye, near-infrared", scenes.single_eyes(nir + nir)


def frames(_: EyeLocator) -> Iterator[Row]:
    detectors = {name: LabelMapDetector.pretrained(name) for name in LabelMapDetector.shipped}
    for name, threshold in (("compact", 0.6), ("paper", 0.65)):  # the best without a checker
        one_pass = LabelMapDetector.pretrained(name, fixed_frame=True, threshold=threshold)
        detectors[f"{name}, fixed frame"] = one_pass
    for kind, data in frames_with_eyes():
        scores = {name: round(d.score(data.images, data.boxes), 3) for name, d in detectors.items()}
        yield {"frames": f"F1: {kind}", "count": len(data)} | scores
    photos = list(load_faceless())
    empty = {
        name: percent([not len(b) for b in d.predict(photos)]) for name, d in detectors.items()
    }
    yield {"frames": "no faces: per cent without a box", "count": len(photos)} | empty


TABLES = {
    "crowds": crowds,
    "groups": groups,
    "faces": hard_faces,
    "state": eye_states,
    "frames": frames,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, nargs="+", help="these tables, not all")
    arguments = parser.parse_args()
    locator = EyeLocator.pretrained()
    try:
        rows = [
            {"table": name} | row
            for name in arguments.only or TABLES
            for row in TABLES[name](locator)
        ]
    except FileNotFoundError as error:  # a public set is missing
        raise SystemExit(str(error)) from None
    print_tables("Real pictures", Results("", METHOD, rows), "table")


if __name__ == "__main__":
    main()

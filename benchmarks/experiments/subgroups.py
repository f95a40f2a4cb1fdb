"""Who the shipped models fail on: their accuracy by spectacles, sex, camera and lighting."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from experiments.muct import TRAITS, trait_groups, unseen_muct
from experiments.summary import groups
from eyelab import EyeLocator, LabelMapDetector
from eyelab.arrays import Floats
from eyelab.data import Faces, make_strips
from eyelab.metrics import count_matches, eye_error
from eyelab.results import Results, Row

STRIPS, RESAMPLES = 10, 2000
METHOD = (
    "The shipped models with default settings, on MUCT's validation and test people; the "
    "validation people helped to choose the models' settings. The locator's figures are per cent "
    "of photos, in which a missed face or an estimate is an error. The `compact` detector's is F1 "
    "on 10 strips of each photo. Each model is one run, so the range is not over seeds: it is a "
    "95% interval from resampling the people, which has no width where nobody failed. Sex and "
    "spectacles are as MUCT's file names give them."
)
JOBS = [{"model": "locator"}, {"model": "compact"}]
HEADINGS = {"within_0.05": "Err <= 0.05", "within_0.1": "Err <= 0.1", "f1": "compact, F1"}

Tallies = dict[str, tuple[Floats, Floats]]  # each photo's part of a score's top, and of its bottom


def locator_tallies(faces: Faces) -> Tallies:
    errors = np.full(len(faces), np.inf)
    for index, found in enumerate(map(EyeLocator.pretrained().locate, faces.images)):
        if found and not found[0].estimated:
            errors[index] = eye_error(faces.eyes[index], found[0].eyes)
    return {f"within_{x}": (100.0 * (errors <= x), np.ones(len(faces))) for x in (0.05, 0.1)}


def detector_tallies(faces: Faces) -> Tallies:
    strips = make_strips(faces, STRIPS)
    found = LabelMapDetector.pretrained("compact").predict(strips.images)
    # F1 = 2 matched / (predicted + true)
    pairs = zip(strips.boxes, found, strict=True)
    parts = [(2 * count_matches(true, boxes), len(true) + len(boxes)) for true, boxes in pairs]
    top, bottom = np.reshape(parts, (len(faces), STRIPS, 2)).sum(axis=1).T
    return {"f1": (top, bottom)}


TALLIES: dict[str, Callable[[Faces], Tallies]] = {
    "locator": locator_tallies,
    "compact": detector_tallies,
}


def pooled(top: Floats, bottom: Floats, persons: NDArray[np.str_]) -> Row:
    """The score, and its 95% interval. One person's photos fail together, so we redraw people."""
    people, who = np.unique(persons, return_inverse=True)
    tops, bottoms = np.bincount(who, top), np.bincount(who, bottom)
    drawn = np.random.default_rng(0).integers(len(people), size=(RESAMPLES, len(people)))
    low, high = np.percentile(tops[drawn].sum(axis=1) / bottoms[drawn].sum(axis=1), (2.5, 97.5))
    figures = {"score": top.sum() / bottom.sum(), "low": low, "high": high}
    counts = {"people": len(people), "photos": len(persons)}
    return counts | {name: round(float(figure), 4) for name, figure in figures.items()}


def measure(model: str) -> Iterator[Row]:
    faces = unseen_muct()
    masks = {"all": {"all": np.full(len(faces), True)}}
    masks |= {trait: trait_groups(faces, trait) for trait in TRAITS}
    for name, (top, bottom) in TALLIES[model](faces).items():
        for trait, members in masks.items():
            for group, mask in members.items():
                row = {"measure": name, "trait": trait, "group": group}
                yield row | pooled(top[mask], bottom[mask], faces.persons[mask])


def tables(results: Results) -> list[Row]:
    rows = []
    for _, runs in groups(results, "group"):
        row = {"table": "The shipped models by group"}
        row |= {
            key.capitalize(): runs.runs[0][key] for key in ("trait", "group", "people", "photos")
        }
        for run in runs.runs:
            digits = 3 if run["measure"] == "f1" else 1
            score, low, high = (f"{run[key]:.{digits}f}" for key in ("score", "low", "high"))
            row[HEADINGS[run["measure"]]] = f"{score} ({low} to {high})"
        rows.append(row)
    return rows

"""Niu et al., tables 4 and 5, on MUCT's cameras and lightings, which stand in for PIE's."""

from collections.abc import Iterator

import numpy as np

from experiments import SEEDS
from experiments.muct import trait_groups, unseen_muct
from experiments.niu_models import SCORING, TRAINING, finder_guesses, solutions
from experiments.summary import across, groups
from eyelab.metrics import eye_error, share_within
from eyelab.results import Results, Row
from eyelab.results.published import NIU_TABLE_4, NIU_TABLE_5

METHOD = (
    f"{TRAINING} {SCORING} Per cent of the photos of MUCT's validation and test people with "
    "Err <= 0.1. Each lighting was used for only some of the people."
)
JOBS = [{"seed": seed} for seed in SEEDS]
TITLES = {"camera": "Niu et al., table 4: pose", "lighting": "Niu et al., table 5: lighting"}
NEAREST_YAW = {"frontal": [0], "to one side": [-22.5, 22.5], "further to that side": [-45, 45]}


def measure(seed: int) -> Iterator[Row]:
    faces, methods = unseen_muct(), solutions(seed)
    guesses = finder_guesses(faces)
    for name in ("2D, weighting", "2D, cascading"):
        errors = eye_error(faces.eyes, list(map(methods[name], faces.images, guesses)))
        for trait in TITLES:
            for group, mask in trait_groups(faces, trait).items():
                yield {
                    "trait": trait,
                    "group": group,
                    "photos": int(mask.sum()),
                    "faces_missed": int(np.isnan(guesses[mask, 0, 0]).sum()),
                    "name": name,
                    "within_0.1": round(100 * float(share_within(errors[mask], 0.1)), 2),
                }


def tables(results: Results) -> list[Row]:
    rows = []
    for trait, title in TITLES.items():
        for group, runs in groups(results.where(trait=trait), "group"):
            first = runs.runs[0]
            row = {"table": title, trait.capitalize(): group, "Photos": first["photos"]}
            row |= {"Faces missed": first["faces_missed"]} | across(runs, "name", "within_0.1", 1)
            if group in NEAREST_YAW:
                nearest = (f"{NIU_TABLE_4[yaw]} at {yaw} deg" for yaw in NEAREST_YAW[group])
                row["Published, nearest pose"] = ", ".join(nearest)
            rows.append(row)
    return [*rows, {"table": "Niu et al., table 5 as published, on PIE"} | NIU_TABLE_5]

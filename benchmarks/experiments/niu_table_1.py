"""Niu et al., table 1: how the classifiers change along each dimension, with numbers for arrows."""

from collections.abc import Iterator, Sequence

import numpy as np

from experiments import SEEDS
from experiments.muct import unseen_muct
from experiments.niu_models import TRAINING, trained_locator
from experiments.summary import groups, spread
from experiments.timing import take_turns
from eyelab.arrays import Image
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.cascade_2d import first_accepting
from eyelab.cascade.eye_samples import PORTRAIT, WINDOW, expand_positives, negative_scenes
from eyelab.cascade.negatives import Scene
from eyelab.cascade.views import Portraits
from eyelab.cascade.windows import image_windows
from eyelab.results import Results, Row

EYES, REGIONS = 20_000, 8000
METHOD = (
    f"{TRAINING} Measured on {EYES:,} eyes and {REGIONS:,} search regions of MUCT's validation and "
    "test people, augmented alike. Horizontally, the rates are those of cascades 1 to j together, "
    "and features and time are cascade j's own. Vertically, the features are stage i's, the rates "
    "and time those of stages 1 to i, and each is the mean over the cascades. Time is CPU "
    "microseconds to scan 1,000 windows."
)
JOBS = [{"seed": seed} for seed in SEEDS]
PUBLISHED = {
    "horizontal": "cascade j; published: all four rise",
    "vertical": "stage i; published: features and time rise, both rates fall",
}
COLUMNS = {
    "features": ("Features", 0),
    "detection": ("Detection, %", 1),
    "false_alarms": ("False alarms, %", 3),
    "microseconds": ("Time", 1),
}


def rates(cascades: Sequence[Cascade], eyes: Image, scenes: Sequence[Scene]) -> Row:
    """The per cent of windows that any of `cascades` accepts, and the last one's time."""
    windows = [(image_windows(image, WINDOW, allowed),) for image, allowed in scenes]
    scans = {str(number): cascade.scan for number, cascade in enumerate(cascades)}
    runs = list(take_turns(scans, windows).values())
    alarms = 0
    for answers in zip(*(run.answers for run in runs), strict=True):
        accepted = np.concatenate([numbers for numbers, _ in answers])
        alarms += len(np.unique(accepted))
    count = sum(int(scene.allowed.sum()) for scene in scenes)
    return {
        "detection": 100 * np.mean(first_accepting(cascades, eyes) >= 0),
        "false_alarms": 100 * alarms / count,
        "microseconds": 1e9 * sum(runs[-1].seconds) / count,
    }


def measure(seed: int) -> Iterator[Row]:
    cascades, faces = trained_locator("2d", seed).cascades_, unseen_muct()
    rng = np.random.default_rng(0)
    portraits = Portraits.from_photos(PORTRAIT, faces.images, faces.eyes, 4, rng)
    samples = expand_positives(portraits, EYES, rng), negative_scenes(portraits, REGIONS, rng)
    for j, cascade in enumerate(cascades, 1):
        row = {"features": cascade.feature_count} | rates(cascades[:j], *samples)
        yield {"direction": "horizontal", "step": j} | _mean([row])
    for i in range(1, min(len(cascade.stages) for cascade in cascades) + 1):
        rows = [{"features": len(c.stages[i - 1])} | rates([c.head(i)], *samples) for c in cascades]
        yield {"direction": "vertical", "step": i} | _mean(rows)


def _mean(rows: list[Row]) -> Row:
    return {name: round(float(np.mean([row[name] for row in rows])), 4) for name in COLUMNS}


def tables(results: Results) -> list[Row]:
    return [
        {"table": f"Niu et al., table 1, by {PUBLISHED[direction]}", "Step": step}
        | {title: spread(runs.column(name), digits) for name, (title, digits) in COLUMNS.items()}
        for direction, along in groups(results, "direction")
        for step, runs in groups(along, "step")
    ]

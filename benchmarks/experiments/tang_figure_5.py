"""Tang et al., figure 5: accuracy and speed against an LBP cascade and a stand-in for DPM."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from experiments import SEEDS
from experiments.hog_detector import HogDetector
from experiments.lbp_cascade import LbpCascade
from experiments.summary import groups, spread
from experiments.tang_data import bioid_strips, infrared_strips, training_strips, validation_strips
from experiments.tang_table_1 import trained_network
from experiments.timing import take_turns
from eyelab import LabelMapDetector
from eyelab.data import Frames
from eyelab.data.strips import STRIP_SIZE
from eyelab.metrics import score_boxes
from eyelab.results import Results, Row
from eyelab.results.published import TANG_SLOWER

PUBLISHED = {
    "SDAE": "1",
    "LBP cascade": f"{TANG_SLOWER['LBP cascade']}",
    "HOG window": f"DPM: {TANG_SLOWER['fastest DPM']} to {TANG_SLOWER['DPM']}",
}
METHOD = (
    "F1 on eight strips of each near-infrared photo, and on table 1's BioID strips, after training "
    "on table 1's visible-light ones. The SDAE is that table's 2048/1024 network with "
    "r = 0.02, in float32. Both sliding windows also work at 80x44, on three scales, keep at most "
    "two boxes, take positives from 6,000 of the strips, and mine negatives. All three get their "
    "threshold from validation strips. HOG stands in for DPM. The shipped `paper` model is one "
    "network of the same size, trained for longer, with our additions, our search over scales "
    "and int8 weights. Time is "
    "the median CPU time from a 480x268 frame to its boxes, measured in turns on one core."
)
JOBS = [{"seed": seed} for seed in SEEDS]


@cache
def contenders(seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    windows = {"LBP cascade": LbpCascade(), "HOG window": HogDetector()}
    for detector in windows.values():
        detector.fit(training_strips(), rng).choose_threshold(validation_strips())
    sdae = with_best_threshold(trained_network(seed), validation_strips())
    return {"SDAE": sdae, **windows, "shipped paper model": LabelMapDetector.pretrained("paper")}


def with_best_threshold(sdae: LabelMapDetector, strips: Frames) -> LabelMapDetector:
    maps = [sdae.predict_map(frame) for frame in strips.images]

    def f1(threshold: float) -> float:
        sdae.set_params(threshold=threshold)
        return score_boxes(strips.boxes, [sdae.boxes_from_map(m, STRIP_SIZE) for m in maps]).f1

    return sdae.set_params(threshold=max((0.3, 0.4, 0.5, 0.6, 0.7, 0.8), key=f1))


def measure(seed: int) -> Iterator[Row]:
    test, visible = infrared_strips(), bioid_strips()
    methods = {name: detector.detect for name, detector in contenders(seed).items()}
    for name, run in take_turns(methods, [(frame,) for frame in test.images]).items():
        f1 = score_boxes(test.boxes, run.answers).f1
        on_bioid = score_boxes(visible.boxes, map(methods[name], visible.images)).f1
        scores = {"f1": round(f1, 4), "f1_bioid": round(on_bioid, 4)}
        yield {"name": name, **scores, "ms": run.timing()["ms"]}


def tables(results: Results) -> list[Row]:
    sdae = results.where(name="SDAE").column("ms")
    return [
        {
            "table": "Tang et al., figure 5",
            "Detector": name,
            "F1, near-infrared": spread(runs.column("f1")),
            "F1, BioID": spread(runs.column("f1_bioid")),
            "ms": spread(runs.column("ms"), 2),
            "Time over the SDAE's": spread(runs.column("ms") / sdae, 2),
            "Published": PUBLISHED.get(name, ""),
        }
        for name, runs in groups(results, "name")
    ]

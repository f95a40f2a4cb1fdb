"""Tang et al., table 1: cleaning small responses, and overcomplete layers, at the paper's size."""

from collections.abc import Iterator
from typing import Any

from experiments import SEEDS
from experiments.summary import groups, spread
from experiments.tang_data import FRAME, bioid_strips, training_strips
from experiments.training import checkpoint, fit_to_the_end, pretrained_start
from eyelab import LabelMapDetector
from eyelab.metrics import score_boxes
from eyelab.results import Results, Row
from eyelab.results.published import TANG_TABLE_1

HIDDEN = {"2048/1024": (2048, 1024), "1024/512": (1024, 512)}
SETTINGS: dict[str, Any] = {
    "frame_size": FRAME,
    "patch_size": 36,
    "noise": "salt_and_pepper",
    "soft_labels": False,
    "subpixel": False,
    "fixed_frame": True,
    "threshold": 0.5,
    "pretrain_steps": 600,
    "pretrain_rate": 3e-4,
    "steps": 3000,
    "learning_rate": 5e-4,
    "progress": False,
}
METHOD = (
    "F1 at IoU > 0.5 on two strips of each BioID frame, after training on four augmented strips "
    "of each MUCT and CUHK training face. The paper's: 80x44 frames, patches of 36 at stride 18, "
    "layer sizes, hard labels, 50% salt-and-pepper noise, sparsity target, batches of 100 and "
    "projection. Ours: ReLU, Adam, cross-entropy, standardised and mirrored patches, no weight "
    "penalty in fine-tuning, a threshold of 0.5, and 600 steps a DAE then 3,000 of fine-tuning. "
    "A seed's two values of r start from the same weights and see the same batches."
)
JOBS = [{"seed": seed, "hidden": h, "r": r} for seed in SEEDS for h in HIDDEN for r in (0.02, 0)]


def trained_network(seed: int, hidden: str = "2048/1024", r: float = 0.02) -> LabelMapDetector:
    """One cell's detector, from its checkpoint if there is one. The default is the paper's best."""
    stem = f"sdae-{HIDDEN[hidden][0]}-seed{seed}"

    def train() -> LabelMapDetector:
        strips = training_strips()
        detector = LabelMapDetector(hidden=HIDDEN[hidden], random_state=seed, **SETTINGS)
        start = pretrained_start(f"{stem}-pretrained", detector, strips)
        detector.set_params(init=start, min_response=r)
        return fit_to_the_end(detector, strips.images, strips.boxes)

    return LabelMapDetector.load(checkpoint(f"{stem}-r{r}", train))


def measure(seed: int, hidden: str, r: float) -> Iterator[Row]:
    test = bioid_strips()
    scores = score_boxes(test.boxes, trained_network(seed, hidden, r).predict(test.images))
    yield {name: round(getattr(scores, name), 4) for name in ("f1", "precision", "recall")}


def tables(results: Results) -> list[Row]:
    return [
        {"table": "Tang et al., table 1", "h1/h2": hidden, "r": r}
        | {name: spread(runs.column(name.lower())) for name in ("Precision", "Recall", "F1")}
        | {"Published F1": TANG_TABLE_1.get((hidden, r), "")}
        for hidden, same_size in groups(results, "hidden")
        for r, runs in groups(same_size, "r")
    ]

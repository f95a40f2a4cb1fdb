"""Lesson 10's checks: of the student's labels and models, and of the exercises."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy import array
from numpy.random import Generator

from eyelab.checks.cases import Case, call, flags, floats
from eyelab.checks.exercise import Exercise
from eyelab.data.labels.formats import FORMATS
from eyelab.evaluation import DetectorReport, Report
from eyelab.images import list_files

ADVICE = """
What to do, in the labeller above:
- Label at least three photos. Aim for 50 or more, of at least five people.
- To correct a photo that is named here, press G and type its name.
Then run the cells from this one on again."""


class LabelsNeeded(Exception):
    """The lesson cannot go on until the student has labelled more. It ends Run All."""

    def _render_traceback_(self) -> list[str]:
        """What Jupyter shows in place of a traceback."""
        return str(self).splitlines()


@contextmanager
def labels_in(folder: Path) -> Iterator[Path]:
    """Yield what to pass to `read_faces`: the labeller's file in `folder`, or else the folder.

    If the labels cannot be read or split, it says plainly what to do.
    """
    labels = folder / "labels.csv" if (folder / "labels.csv").exists() else folder
    if labels == folder and not list_files(folder, FORMATS):
        raise LabelsNeeded(f"No photo in {folder} has a label yet.\n{ADVICE}")
    try:
        yield labels
    except ValueError as error:
        raise LabelsNeeded(f"The labels are not ready: {error}\n{ADVICE}") from None


def is_worse(new: Report, old: Report) -> bool:
    """Whether the report `new` from `evaluate` has a lower score than `old`, on the same images.

    Equal scores are decided by the median Err, or by F1 at IoU > 0.7.
    """

    def merit(report: Report) -> tuple[float, float]:
        if isinstance(report, DetectorReport):
            return report.score, report.scores(0.7).f1
        return report.score, -float(np.median(report.errors))

    return merit(new) < merit(old)


def _draw_points(rng: Generator, size: int) -> Case:
    width, height = rng.integers(2, 20, 2).tolist()
    return call(rng.integers(0, [2 * width - 1, 2 * height - 1], (size, 2)) / 2, width, height)


turn_labels = Exercise(
    "turn_labels",
    [
        call(array([[0, 0], [5, 1]]), 10, 4, gives=[[3, 0], [2, 5]]),
        call(floats([[1.5, 6]]), 3, 8, gives=[[1.0, 1.5]]),
    ],
    lesson="10",
    boundaries=[call(array([[0, 0], [4, 0], [4, 2], [0, 2]]), 5, 3), call(array([[2, 0]]), 4, 1)],
    draw=_draw_points,
    mistakes={
        "off by one: the last pixel's centre is one less than the size": "1 - y ==> 0 - y",
        "that turns it anticlockwise": "height - 1 - y, x ==> y, width - 1 - x",
        "width and height are swapped": "[height ==> [width",
        "swapping x and y mirrors the image, and does not turn it": "height - 1 - y ==> y",
    },
)

leaked_share = Exercise(
    "leaked_share",
    [
        call(array([1, 1, 2, 5, 6]), array([2, 2, 2, 3]), gives=0.75),
        call(array([4, 4]), array([7, 8, 9]), gives=0.0),
    ],
    lesson="10",
    boundaries=[
        call(array([3]), array([3, 3])),
        call(array(["Ada", "Ben"]), array(["Ben", "Cem", "Cem"])),
    ],
    draw=lambda rng, size: call(
        *(rng.integers(1, size + 3, rng.integers(1, size + 4)) for _ in range(2))
    ),
    mistakes={
        "count images, not people": "isin(held,  ==> isin(np.unique(held), ",
        "the two parts are swapped": "isin(held, training) ==> isin(training, held)",
        "it should be a fraction, not a count": ".mean() ==> .sum()",
        "that is the fraction that did not leak": "np.isin ==> ~np.isin",
        "a person counts once for each of their held-out images": (
            "is_leaked.mean() ==> len(set(held[is_leaked])) / len(held)"
        ),
    },
)


def _draw_results(rng: Generator, size: int) -> Case:
    people = rng.choice(20, 2 + size // 2, replace=False)
    persons = rng.permutation(np.repeat(people, rng.integers(1, 4, len(people))))
    return call(rng.integers(0, 2, len(persons)), persons)


standard_error = Exercise(
    "standard_error",
    [
        call(array([1, 1, 1, 0, 0, 0]), array([7, 7, 7, 7, 9, 9]), gives=0.375),
        call(array([1, 0, 1, 0]), array([3, 1, 2, 1]), gives=1 / 3),
    ],
    lesson="10",
    boundaries=[
        call(array([1, 1, 1]), array([4, 2, 4])),
        call(flags("##."), array(["Ada", "Ben", "Ada"])),
    ],
    draw=_draw_results,
    mistakes={
        "the deviation divides by one less than the count: pass ddof=1": "ddof=1 ==> ddof=0",
        "divide by the root of the number of people": " / np.sqrt(len(fractions)) ==> ",
        "count people, not images": "len(fractions) ==> len(right)",
        "take each person's fraction first": (
            "[right[persons == person].mean() for person in np.unique(persons)] ==> right"
        ),
    },
)

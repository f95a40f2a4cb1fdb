"""The labelled images of `eyelab train` and `eyelab evaluate`, and the figures on them."""

import argparse
import warnings
from collections import defaultdict

import numpy as np

from eyelab.cli.messages import say
from eyelab.comparison import Comparison, compare
from eyelab.data import Faces, Frames, read_faces, read_frames
from eyelab.data.labels.annotations import abridge
from eyelab.evaluation import LocatorReport, Report, are_close_ups, table
from eyelab.geometry import eye_boxes
from eyelab.images import IMAGE_SUFFIXES, list_files

MANY_MISSED = 0.1  # if this fraction of the faces is missed, the face finder is named as a cause


def read_labelled(arguments: argparse.Namespace) -> Faces | Frames:
    """Read `Faces` for the locator or to cut strips from, and otherwise `Frames`."""
    data = _read(arguments)
    folder = arguments.images or arguments.labels
    if folder.is_dir():
        used = set(data.names)
        files = (path.relative_to(folder).as_posix() for path in list_files(folder, IMAGE_SUFFIXES))
        if unused := [name for name in files if name not in used]:
            say(f"Left out the images with no usable label: {len(unused)} ({abridge(unused)})")
    return data


def _read(arguments: argparse.Namespace) -> Faces | Frames:
    """Read the labels in the form that the method, and the kind of image, call for."""
    columns = defaultdict(list)
    for role, heading in arguments.columns or ():
        columns[role].append(heading)
    how = {"images": arguments.images, "classes": arguments.classes, "columns": columns}
    if arguments.method == "locator":
        return read_faces(arguments.labels, **how)
    if not arguments.strips:
        # If they turn out to be photos, reading them as such makes its own remarks.
        with warnings.catch_warnings(record=True) as remarks:
            frames = read_frames(arguments.labels, **how)
        if arguments.strips is False or are_close_ups(frames):
            for remark in remarks:
                warnings.warn(remark.message, stacklevel=1)
            return frames
    say("The detector works on close-ups, so strips are cut around the eyes of these photos.")
    return read_faces(arguments.labels, **how)


def print_figures(reports: dict[str, Report]) -> dict[str, Comparison]:
    """Print the reports side by side. Each after the first is compared with the first."""
    print(table(**reports), flush=True)
    first, *others = reports
    comparisons = {name: compare(reports[first], reports[name]) for name in others}
    for name, comparison in comparisons.items():
        say(comparison.verdict(first, name))
    return comparisons


def explain_misses(report: Report, which: str = "faces") -> None:
    """Tell the user if the face finder missed many faces, since training would not help there."""
    if not isinstance(report, LocatorReport):
        return
    # A face that is found more than an eye distance away is someone else's.
    missed = report.faces.subset(report.errors > 1)
    if len(missed) < MANY_MISSED * len(report.faces):
        return
    boxes = [eye_boxes(eyes) for eyes in missed.eyes]
    if are_close_ups(Frames(missed.images, missed.names, missed.persons, boxes)):
        advice = (
            "These images show little more than the eyes, and such close-ups need the detector."
        )
    else:
        advice = (
            "It can miss faces that are covered, turned far or very small. "
            "`--set min_score=0.1` misses fewer. In Python, `locate(image, near=eyes)` needs no "
            "search, and `train_face_finder` trains another finder."
        )
    names = abridge(np.unique(missed.names).tolist())
    say(
        f"The face finder missed {len(missed)} of {len(report.faces)} {which} ({names}), and a "
        "missed face counts as wrong. `eyelab train` does not change the face finder: it only "
        f"improves the eyes within faces that are found. {advice}"
    )

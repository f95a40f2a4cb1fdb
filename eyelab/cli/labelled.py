"""The labelled images of `eyelab train` and `eyelab evaluate`."""

import argparse
import warnings
from pathlib import Path
from typing import Any

from eyelab.cli.common import METHODS, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "method", choices=METHODS, help="locator for photos of faces; detector for close-ups"
    )
    parser.add_argument(
        "labels", type=Path, help="a labelled folder or label file: CSV, VOC, COCO, BioID, ..."
    )
    parser.add_argument(
        "--images", type=Path, metavar="FOLDER", help="if they are not beside the labels"
    )
    parser.add_argument(
        "--classes", nargs="+", metavar="NAME", help="what a detection set calls its eyes"
    )
    parser.add_argument(
        "--strips",
        action=argparse.BooleanOptionalAction,
        help="cut strips around the eyes for the detector (default: unless they are close-ups)",
    )


def read(arguments: argparse.Namespace) -> Any:
    """`Faces` for the locator, or for strips to be cut from; otherwise `Frames`."""
    from eyelab.data import read_faces, read_frames
    from eyelab.evaluation import are_close_ups

    where = {"images": arguments.images, "classes": arguments.classes}
    if arguments.method == "locator":
        return read_faces(arguments.labels, **where)
    if not arguments.strips:
        with warnings.catch_warnings(record=True) as remarks:
            frames = read_frames(arguments.labels, **where)
        if arguments.strips is False or are_close_ups(frames):
            for remark in remarks:
                say(str(remark.message))
            return frames
    say("The detector works on close-ups, so strips are cut around the eyes of these photos.")
    return read_faces(arguments.labels, **where)


def print_figures(**reports: Any) -> None:
    from eyelab.evaluation import table

    print(table(**reports))
    figures = [*reports.values()][-1].figures()
    if "missed" in figures and figures["missed"] > figures["faces"] / 2:
        say("Most faces were not found. Close-ups of the eyes need the detector.")

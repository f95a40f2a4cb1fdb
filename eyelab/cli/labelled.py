"""The labelled images of `eyelab train` and `eyelab evaluate`."""

import argparse
import warnings

from eyelab.cli.messages import say
from eyelab.data import Faces, Frames, read_faces, read_frames
from eyelab.evaluation import Report, are_close_ups, table


def read_labelled(arguments: argparse.Namespace) -> Faces | Frames:
    """`Faces` for the locator, or for strips to be cut from; otherwise `Frames`."""
    where = {"images": arguments.images, "classes": arguments.classes}
    if arguments.method == "locator":
        return read_faces(arguments.labels, **where)
    if not arguments.strips:
        # If they turn out to be photos, reading them as such makes its own remarks.
        with warnings.catch_warnings(record=True) as remarks:
            frames = read_frames(arguments.labels, **where)
        if arguments.strips is False or are_close_ups(frames):
            for remark in remarks:
                say(str(remark.message))
            return frames
    say("The detector works on close-ups, so strips are cut around the eyes of these photos.")
    return read_faces(arguments.labels, **where)


def print_figures(**reports: Report) -> None:
    print(table(**reports))
    figures = [*reports.values()][-1].figures()
    if "missed" in figures and figures["missed"] > figures["faces"] / 2:
        say("Most faces were not found. Close-ups of the eyes need the detector.")

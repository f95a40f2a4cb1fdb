"""The commands' arguments. Nothing heavy is imported, so that help is given at once."""

import argparse
import ast
import os
from functools import partial
from pathlib import Path
from typing import Any

from eyelab import __version__

METHODS = {"locator": "EyeLocator", "detector": "LabelMapDetector"}
OUTPUT_FORMATS = {"csv": ".csv", "json": ".json", "coco": ".json", "coco-keypoints": ".json"}
SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def build_parser() -> argparse.ArgumentParser:
    """Each command sets `module`, the one in this package whose `run` carries it out."""
    parser = argparse.ArgumentParser(
        prog="eyelab",
        description="Find eyes in your images and videos, train on them, and get the lessons.",
        epilog="`eyelab COMMAND --help` explains each. The exit status is 0 for success, 1 if "
        "anything failed, 2 for a mistake in usage and 130 after Ctrl-C.",
    )
    parser.add_argument("--version", action="version", version=f"eyelab {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str, **defaults: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        command.set_defaults(**{"module": name} | defaults)
        return command

    summary = "find every face in photos, and the centres of its eyes"
    _find(add("locate", summary, module="find", method="locator"), "max_faces=1")
    summary = "find a box around each eye in close-up frames"
    _find(add("detect", summary, module="find", method="detector"), "threshold=0.5")
    summary = "follow every face and its eyes through a video, and list the blinks"
    _track(add("track", summary, method="locator"))
    _train(add("train", "train a locator or a detector on labelled images"))
    _evaluate(add("evaluate", "evaluate a locator or a detector on labelled images"))
    _lessons(add("lessons", "copy the notebooks to a folder of your own"))
    _course(add("course", "for instructors: set and grade the assignments, and export the marks"))
    return parser


def _find(parser: argparse.ArgumentParser, example: str) -> None:
    """The options of `locate` and `detect`. `example` is a setting for the help on --set."""
    parser.add_argument("images", nargs="+", type=_path, help="files, or folders of them")
    has_points = parser.get_default("method") == "locator"
    _table_options(
        parser,
        [name for name in OUTPUT_FORMATS if has_points or "keypoints" not in name],
        "coco is for correcting the eyes in CVAT or Label Studio",
    )
    _add_path(parser, "--annotate FOLDER", "save marked copies of the images there")
    parser.set_defaults(crops=None)
    if has_points:
        _add_path(parser, "--crops FOLDER", "save each face there, aligned, in colour")
    _model_option(parser)
    _shared_options(parser, example)


def _track(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "This is for teaching and research: it is no drowsiness or medical monitor."
    parser.add_argument("clip", type=_path, help="a video file: MP4, MOV, MKV, WebM, AVI, GIF, ...")
    _table_options(parser, ["csv", "json"], "csv has a row for each frame and face")
    _add_path(parser, "--blinks FILE", "a .csv for the blinks (default: list them)")
    _add_path(parser, "--annotate FILE", "save a marked copy: .mp4, .mov or .mkv")
    _add_path(parser, "--plot FILE", "draw openness and blinks: .png, .svg or .pdf")
    _model_option(parser)
    _shared_options(parser, "max_faces=1", jobs=False)


def _table_options(parser: argparse.ArgumentParser, choices: list[str], remark: str) -> None:
    """The options for the format of the results, and for their file."""
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument(
        "--format", choices=choices, help=f"{remark} (default: csv, or as the output's ending says)"
    )
    formats.add_argument(
        "--json", action="store_const", const="json", dest="format", help="short for --format json"
    )
    _add_path(parser, "-o --output FILE", "a .csv or .json (default: print it)")


def _train(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Ctrl-C ends the training early, and saves what was learned."
    _labels(parser)
    _add_path(parser, "-o --output FILE", "default: my-locator.npz, or -detector")
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--init",
        type=os.path.expanduser,
        metavar="MODEL",
        help="what to fine-tune (default: the shipped)",
    )
    start.add_argument("--from-scratch", action="store_true", help="start from nothing")
    parser.add_argument(
        "--hold-out",
        type=float,
        default=0.2,
        metavar="FRACTION",
        help="of the people, held out for testing (default: 0.2); 0 trains on all",
    )
    parser.add_argument("--seed", type=_whole, default=0, help="for the split and the training")
    _shared_options(parser, "steps=5000 for the detector")


def _evaluate(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Repeat --model to compare models on the same images."
    _labels(parser)
    _model_option(parser)
    _add_path(
        parser,
        "-o --output FOLDER",
        "for the figures, a table and two pictures (default: evaluation-1, and so on)",
    )
    parser.add_argument(
        "--include-seen", action="store_true", help="also evaluate on what the model was trained on"
    )
    _shared_options(parser, "fusion=weighting or refine=false for the locator")


def _lessons(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A notebook that you have changed is kept. To start it afresh, rename it first."
    parser.add_argument("folder", type=_path, help="it is made if it does not exist")


def _course(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    about = "make an nbgrader course, and a bundle for its students; run it in a clone"
    init = actions.add_parser("init", help=about, description=about)
    init.add_argument("course", type=_path, metavar="DIR", help="a new or empty folder")
    init.add_argument("--seed", help="an earlier course's secret seed (default: a new one)")

    about = "mark submissions, and write the marks and the feedback"
    note = "Each notebook runs in a sandbox, bubblewrap, with no network and none of your files."
    grade = actions.add_parser("grade", help=about, description=about, epilog=note)
    about = "release your edits to an assignment in DIR/source, and mark again what they touch"
    correct = actions.add_parser("correct", help=about, description=about, epilog=note)
    correct.set_defaults(submissions=None, force=False)
    about = "fill your system's sheet with the finished marks, and pack the feedback for upload"
    export = actions.add_parser("export", help=about, description=about)
    for action in (grade, correct, export):
        action.add_argument("course", type=_path, metavar="DIR", help="the course")
        action.add_argument("assignment", metavar="ASSIGNMENT", help="a1 to a6")
    grade.add_argument(
        "submissions",
        type=_path,
        nargs="?",
        metavar="SUBMISSIONS",
        help="the download from Canvas, Moodle, Blackboard, Brightspace or Gradescope, or a folder "
        "for each student id, zipped or not; leave it out to bring in the formgrader's marks",
    )
    grade.add_argument("--force", action="store_true", help="also rerun unchanged submissions")
    for action in (grade, correct):
        for option, meaning in (
            ("--seconds", "processor time for one cell (default: 30)"),
            ("--megabytes", "memory for one notebook (default: 2000)"),
            ("--jobs", "notebooks at a time (default: one for each core)"),
        ):
            action.add_argument(option, type=_positive, metavar="N", help=meaning)
        action.add_argument(
            "--allow-access-to-my-files-and-network",
            action="store_true",
            help="use no sandbox: a notebook can read the solutions, and change whatever you can",
        )

    export.add_argument(
        "sheet",
        type=_path,
        nargs="?",
        metavar="SHEET",
        help="the sheet of marks that you downloaded from Canvas, Moodle, Blackboard or "
        "Brightspace; it is not changed. Leave it out to pack the feedback alone",
    )
    export.add_argument("--column", metavar="TITLE", help="the sheet's column for this assignment")
    export.add_argument("--scale", action="store_true", help="if that is not out of the same total")


def _labels(parser: argparse.ArgumentParser) -> None:
    """The options that say which labelled images to use, and for which method."""
    parser.add_argument(
        "method", choices=METHODS, help="locator for photos of faces; detector for close-ups"
    )
    parser.add_argument(
        "labels", type=_path, help="a labelled folder or label file: CSV, VOC, COCO, BioID, ..."
    )
    _add_path(parser, "--images FOLDER", "if they are not beside the labels")
    parser.add_argument(
        "--classes",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="the classes, or the two keypoints, that are eyes, if their names do not show it",
    )
    parser.add_argument(
        "--columns",
        type=partial(_pair, form="ROLE=HEADING, as in person=user_id"),
        nargs="+",
        action="extend",
        metavar="ROLE=HEADING",
        help="which column or attribute holds what, such as person=user_id or class=cat_id",
    )
    parser.add_argument(
        "--strips",
        action=argparse.BooleanOptionalAction,
        help="cut strips around the eyes for the detector (default: unless they are close-ups)",
    )


def _model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        type=os.path.expanduser,
        action="append",
        help="a file from `eyelab train`, or a shipped model: locator or haar; compact or paper",
    )


def _shared_options(parser: argparse.ArgumentParser, example: str, jobs: bool = True) -> None:
    """The options that most commands have. `example` is a setting for the help on --set."""
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"a setting of the model, such as {example}; may be repeated",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")
    if jobs:
        parser.add_argument(
            "--jobs", type=_positive, default=-1, metavar="N", help="cores to use (default: all)"
        )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def _add_path(parser: argparse.ArgumentParser, usage: str, meaning: str) -> None:
    """Add an option that takes a path. Its `usage` is written as in "-o --output FILE"."""
    *names, placeholder = usage.split()
    parser.add_argument(*names, type=_path, metavar=placeholder, help=meaning)


def _path(text: str) -> Path:
    # Windows' shells leave ~ to the program. Unlike Path's, this expanduser never raises.
    path = Path(os.path.expanduser(text))  # noqa: PTH111
    # new/../a does not exist until `new` is made, so a check would not see that it is the file a.
    return path.resolve() if os.pardir in path.parts and not path.exists() else path


def _setting(text: str) -> tuple[str, Any]:
    name, value = _pair(text, "NAME=VALUE")
    name = name.replace("-", "_")
    if value.lower() in SWITCHES:
        return name, SWITCHES[value.lower()]
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError):
        return name, value


def _pair(text: str, form: str) -> tuple[str, str]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"write {form}, not {text!r}")
    return name, value


def _whole(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"needs a whole number of at least {least}, not {text!r}")
    return int(text)


def _positive(text: str) -> int:
    return _whole(text, least=1)

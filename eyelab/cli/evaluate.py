"""`eyelab evaluate`."""

import argparse
import io
import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from eyelab.cli import common, labelled
from eyelab.cli.common import say

FILES = ("figures.json", "images.csv", "curve.png", "worst.png")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    labelled.add_arguments(parser)
    common.add_model_option(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FOLDER",
        help=f"for {', '.join(FILES)} (default: a new one, evaluation-1 and so on)",
    )
    parser.add_argument(
        "--include-seen", action="store_true", help="also judge by what the model was trained on"
    )
    common.add_shared_options(parser, "fusion=weighting or refine=false for the locator")


def run(arguments: argparse.Namespace) -> int:
    from eyelab.evaluation import describe, evaluate
    from eyelab.plots.reports import ReportCurve, WorstCases

    fresh = (Path(f"evaluation-{number}") for number in count(1))
    folder = arguments.output or next(path for path in fresh if not path.exists())
    common.check_writable([folder / name for name in FILES], arguments.overwrite)
    model = common.ready_model(arguments.method, arguments)
    data = _fair_part(labelled.read(arguments), model, arguments)
    say(f"Judging by {describe(data)}.")
    report = evaluate(model, data, **common.batch_options(arguments))
    labelled.print_figures(**{arguments.method: report})

    rows = io.StringIO()
    common.write_rows(rows, _rows(report))
    contents = (
        json.dumps(report.figures(), indent=2).encode("utf-8"),
        rows.getvalue().encode("utf-8-sig", "backslashreplace"),
        ReportCurve(**{arguments.method: report}).png(),
        WorstCases(report).png(),
    )
    for name, content in zip(FILES, contents, strict=True):
        with common.create(folder / name) as file:
            file.write(content)
    say(f"Saved {', '.join(FILES)} in {folder}")
    return 0


def _fair_part(data: Any, model: Any, arguments: argparse.Namespace) -> Any:
    """`data` without the people that `model` was trained on."""
    import numpy as np

    from eyelab.adaptation import unseen

    if arguments.include_seen or not model.trained_on_:
        return data
    fair = unseen(data, model.trained_on_, **common.batch_options(arguments))
    if not fair:
        raise ValueError(
            "the model was trained on every one of these images, so they would flatter it. "
            "Judge by others, or pass --include-seen"
        )
    if len(fair) < len(data):
        say(f"Left out {len(data) - len(fair)} that the model has learned, or of the same people.")
    if set(fair.persons) & set(data.persons[~np.isin(data.names, fair.names)]):
        say("The model knows all of these people, so the figures say nothing about others.")
    return fair


def _rows(report: Any) -> Iterator[list[Any]]:
    """Each image's result, the worst first. A missed face has no Err."""
    from eyelab.evaluation import LocatorReport

    locating = isinstance(report, LocatorReport)
    data = report.faces if locating else report.frames
    yield ["image", "person", *(["err", "estimated"] if locating else ["least_iou", "boxes"])]
    for index in report.worst_first():
        if locating:
            value, extra = report.errors[index], int(report.estimated[index])
        else:
            value, extra = report.overlaps[index], len(report.found[index])
        name, person = data.names[index], data.persons[index]
        shown = round(float(value), 4) if value < float("inf") else ""
        yield [name, "" if person == name else person, shown, extra]

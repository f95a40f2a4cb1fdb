"""`eyelab evaluate`."""

import argparse
import io
import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from eyelab.adaptation import unseen
from eyelab.cli.labelled import print_figures, read_labelled
from eyelab.cli.messages import say
from eyelab.cli.models import Model, batch_options, ready_model
from eyelab.cli.output import check_writable, write_rows
from eyelab.data import Faces, Frames
from eyelab.evaluation import LocatorReport, Report, describe, evaluate
from eyelab.plots.reports import ReportCurve, WorstCases
from eyelab.storage import create

FILES = ("figures.json", "images.csv", "curve.png", "worst.png")


def run(arguments: argparse.Namespace) -> int:
    fresh = (Path(f"evaluation-{number}") for number in count(1))
    folder = arguments.output or next(path for path in fresh if not path.exists())
    check_writable([folder / name for name in FILES], arguments.overwrite)
    model = ready_model(arguments)
    data = _fair_part(read_labelled(arguments), model, arguments)
    say(f"Judging by {describe(data)}.")
    report = evaluate(model, data, **batch_options(arguments))
    print_figures(**{arguments.method: report})

    rows = io.StringIO()
    write_rows(rows, _rows(report))
    contents = (
        json.dumps(report.figures(), indent=2).encode("utf-8"),
        rows.getvalue().encode("utf-8-sig", "backslashreplace"),
        ReportCurve(**{arguments.method: report}).png(),
        WorstCases(report).png(),
    )
    for name, content in zip(FILES, contents, strict=True):
        with create(folder / name) as file:
            file.write(content)
    say(f"Saved {', '.join(FILES)} in {folder}")
    return 0


def _fair_part(data: Faces | Frames, model: Model, arguments: argparse.Namespace) -> Faces | Frames:
    """`data` without the people that `model` was trained on."""
    if arguments.include_seen or not model.trained_on_:
        return data
    fair = unseen(data, model.trained_on_, **batch_options(arguments))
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


def _rows(report: Report) -> Iterator[list[Any]]:
    """Each image's result, the worst first. A missed face has no Err."""
    data: Faces | Frames
    if isinstance(report, LocatorReport):
        yield ["image", "person", "err", "estimated"]
        data, values, counts = report.faces, report.errors, list(map(int, report.estimated))
    else:
        yield ["image", "person", "least_iou", "boxes"]
        data, values, counts = report.frames, report.overlaps, list(map(len, report.found))
    for index in report.worst_first():
        name, person = data.names[index], data.persons[index]
        value = round(float(values[index]), 4) if np.isfinite(values[index]) else ""
        yield [name, "" if person == name else person, value, counts[index]]

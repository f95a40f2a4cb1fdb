"""`eyelab evaluate`."""

import argparse
import json
from collections.abc import Collection, Iterator
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from eyelab.adaptation.record import unseen
from eyelab.cli.labelled import explain_misses, print_figures, read_labelled
from eyelab.cli.messages import say
from eyelab.cli.models import batch_options, ready_model
from eyelab.cli.output import check_writable, destination
from eyelab.comparison import Comparison
from eyelab.data import Faces, Frames
from eyelab.data.spreadsheet import write_rows
from eyelab.evaluation import LocatorReport, Report, describe, evaluate
from eyelab.plots.reports import ReportCurve, WorstCases
from eyelab.storage import create


def run(arguments: argparse.Namespace) -> int:
    """Evaluate one model or several, print their figures, and save them with pictures."""
    default_folders = (Path(f"evaluation-{number}") for number in count(1))
    folder = arguments.output or next(path for path in default_folders if not path.exists())
    chosen = _by_heading(arguments.model or [None], arguments.method)
    numbers = [f"-{number}" for number in range(1, len(chosen) + 1)] if len(chosen) > 1 else [""]
    files = ["figures.json", "images.csv", "curve.png", *(f"worst{n}.png" for n in numbers)]
    check_writable([folder / name for name in files], arguments.overwrite)
    models = {heading: ready_model(arguments, name) for heading, name in chosen.items()}
    learned = frozenset().union(*(model.trained_on_ for model in models.values()))
    data = _unseen_part(read_labelled(arguments), learned, arguments)
    say(f"Evaluating on {describe(data)}.")
    batch = batch_options(arguments)
    reports = {heading: evaluate(model, data, **batch) for heading, model in models.items()}
    comparisons = print_figures(reports)
    explain_misses([*reports.values()][-1])

    pictures = (
        ReportCurve(**reports).png(),
        *(WorstCases(report).png() for report in reports.values()),
    )
    with create(folder / "figures.json") as file:
        file.write(json.dumps(_figures(reports, comparisons), indent=2).encode("utf-8"))
    with destination(folder / "images.csv", "csv") as stream:
        write_rows(stream, _rows(reports))
    for name, picture in zip(files[2:], pictures, strict=True):
        with create(folder / name) as file:
            file.write(picture)
    say(f"Saved {', '.join(files)} in {folder}")
    return 0


def _by_heading(names: list[Any], method: str) -> dict[str, str | None]:
    """Map each column's heading to the name of its model."""
    if len(names) == 1:
        return {method: names[0]}
    if len(set(names)) < len(names):
        raise ValueError("--model names the same model twice")
    short = [Path(name).name for name in names]
    return dict(zip(short if len(set(short)) == len(names) else names, names, strict=True))


def _unseen_part(
    data: Faces | Frames, learned: Collection[str], arguments: argparse.Namespace
) -> Faces | Frames:
    """`data` without the people that any of the models was trained on."""
    if arguments.include_seen or not learned:
        return data
    kept = unseen(data, learned, **batch_options(arguments))
    if not kept:
        raise ValueError(
            "every one of these images was trained on, so they would flatter the model. "
            "Evaluate on others, or pass --include-seen"
        )
    if len(kept) < len(data):
        say(f"Left out {len(data) - len(kept)} that a model has learned, or of the same people.")
    if set(kept.persons) & set(data.persons[~np.isin(data.names, kept.names)]):
        say("All of these people were trained on, so the figures say nothing about others.")
    return kept


def _figures(reports: dict[str, Report], comparisons: dict[str, Comparison]) -> dict[str, Any]:
    """One model's figures or, of several, each one's figures under its heading."""
    figures: dict[str, Any] = {heading: report.figures() for heading, report in reports.items()}
    first = next(iter(reports))
    for heading, comparison in comparisons.items():
        figures[heading]["comparison"] = {"with": first, **asdict(comparison)}
    return figures if comparisons else figures[first]


def _rows(reports: dict[str, Report]) -> Iterator[list[Any]]:
    """Each image's results, starting with the worst of the last model."""
    columns = {
        f"{name} ({heading})" if len(reports) > 1 else name: values
        for heading, report in reports.items()
        for name, values in _columns(report).items()
    }
    yield ["image", "person", *columns]
    last = [*reports.values()][-1]
    for index in last.worst_first():
        name, person = last.data.names[index], last.data.persons[index]
        yield [name, "" if person == name else person, *(each[index] for each in columns.values())]


def _columns(report: Report) -> dict[str, list[Any]]:
    """The columns of images.csv for one report. A missed face has an empty Err."""
    if isinstance(report, LocatorReport):
        errors = [round(err, 4) if np.isfinite(err) else "" for err in report.errors.tolist()]
        return {"err": errors, "estimated": list(map(int, report.estimated))}
    return {"least_iou": report.overlaps.round(4).tolist(), "boxes": list(map(len, report.found))}

"""What the commands share: statuses, options, and care with the user's files."""

import argparse
import ast
import csv
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import eyelab

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141
METHODS = {"locator": "EyeLocator", "detector": "LabelMapDetector"}


def say(message: str) -> None:
    """Tell the user something on stderr, above any progress bar."""
    from tqdm import tqdm

    tqdm.write(message, sys.stderr)


def add_shared_options(parser: argparse.ArgumentParser, settings: str) -> None:
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"a setting of the model, such as {settings}; may be repeated",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")
    parser.add_argument(
        "--jobs", type=_count, default=-1, metavar="N", help="cores to use (default: all)"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def add_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", help="a file from `eyelab train`, or a shipped detector: compact or paper"
    )


def batch_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"n_jobs": arguments.jobs, "progress": not arguments.quiet}


def open_model(method: str, name: str | None) -> Any:
    """The shipped or saved model called `name`, or the default one."""
    kind = getattr(eyelab, METHODS[method])
    return kind.pretrained() if name is None else kind.pretrained(name)


def ready_model(method: str, arguments: argparse.Namespace) -> Any:
    """The model that --model and --set ask for, to predict with."""
    model = open_model(method, arguments.model)
    model.check_prediction_settings(dict(arguments.set))
    return model.set_params(**dict(arguments.set))


def check_writable(paths: Iterable[Path], overwrite: bool) -> None:
    """Raise now, before any work is done, if one of the files `paths` is not ours to write."""
    for path in paths:
        if path.exists() and not path.is_file():
            raise OSError(f"{path} is a folder or a device, and a file's name is needed")
        if path.exists() and not overwrite:
            raise FileExistsError(f"{path} exists: choose another name, or pass --overwrite")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise PermissionError(f"cannot write {path}: {folder} is not a writable folder")


def create(path: Path) -> Any:
    """A binary file that appears at `path`, in new folders if need be, only once it is whole."""
    from eyelab.storage import write_atomically

    path.parent.mkdir(parents=True, exist_ok=True)
    return write_atomically(path)


def write_rows(stream: IO[str], rows: Iterable[Iterable[Any]]) -> None:
    """CSV in which text stays text, whichever spreadsheet opens it."""
    from eyelab.data.spreadsheet import text_to_cell

    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    for row in rows:
        writer.writerow(text_to_cell(cell) if isinstance(cell, str) else cell for cell in row)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    # As a word, "false" would count as true.
    switches = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
    if value.lower() in switches:
        return name, switches[value.lower()]
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"needs a whole number of at least 1, not {text!r}")
    return int(text)

"""The `eyelab` command.

Each subcommand is a module with `add_arguments(parser)` and `run(arguments) -> status`. They
import the models only inside `run`, so that help and mistakes in usage are answered at once.
"""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from eyelab import __version__
from eyelab.cli.common import FAILED, INTERRUPTED, PIPE_CLOSED, say

COMMANDS = {
    "locate": ("eyelab.cli.find", "find every face in photos, and the centres of its eyes"),
    "detect": ("eyelab.cli.find", "find a box around each eye in close-up frames"),
    "train": ("eyelab.cli.train", "train a locator or a detector on labelled images"),
    "evaluate": ("eyelab.cli.evaluate", "judge a locator or a detector on labelled images"),
    "lessons": ("eyelab.cli.lessons", "copy the notebooks to a folder of your own"),
    "course": ("eyelab.course.command", "for instructors: set and grade the assignments"),
}


def main(words: Sequence[str] | None = None) -> int:
    """Run the command in `words`, by default those on the command line. Returns its status."""
    words = sys.argv[1:] if words is None else words
    arguments = _parser(words[0] if words else "").parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may be in any script
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(str(message))
        # joblib's remark on work left unfinished adds nothing to the reason for stopping.
        warnings.filterwarnings("ignore", module="joblib")
        return _run(arguments)


def _run(arguments: argparse.Namespace) -> int:
    try:
        status = import_module(COMMANDS[arguments.command][0]).run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`; Python must not flush to it again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (OSError, ValueError, FloatingPointError) as error:
        say(f"eyelab {arguments.command}: {error}")
        return FAILED
    return status


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="eyelab",
        description="Find eyes in your images, train on them, and get the lessons.",
        epilog="`eyelab COMMAND --help` explains each. The exit status is 0 for success, 1 if "
        "anything failed, 2 for a mistake in usage and 130 after Ctrl-C.",
    )
    parser.add_argument("--version", action="version", version=f"eyelab {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if name == chosen:
            import_module(module).add_arguments(command)
    return parser

"""The `eyelab` command.

`parser` reads the arguments. Only then is the chosen command's module imported, with its models,
and its `run(arguments)` gives the exit status.
"""

import argparse
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from eyelab.cli.messages import FAILED, INTERRUPTED, PIPE_CLOSED, explain, say
from eyelab.cli.parser import build_parser


def main(words: Sequence[str] | None = None) -> int:
    """Run the command in `words`, by default those on the command line. Returns its status."""
    arguments = build_parser().parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may be in any script
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(str(message))
        # joblib's remark on work left unfinished adds nothing to the reason for stopping.
        warnings.filterwarnings("ignore", module="joblib")
        return _run(arguments)


def _run(arguments: argparse.Namespace) -> int:
    try:
        status = _import_command(arguments.module).run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`; Python must not flush to it again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (OSError, ValueError, FloatingPointError) as error:
        say(f"eyelab {arguments.command}: {explain(error)}")
        return FAILED
    return status


def _import_command(name: str) -> ModuleType:
    # The libraries' objects live to the end, and searching them for garbage only costs time.
    gc.disable()
    try:
        return import_module(f"{__name__}.{name}")
    finally:
        gc.freeze()
        gc.enable()

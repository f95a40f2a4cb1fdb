"""`eyelab train`."""

import argparse
import copy
import signal
from pathlib import Path
from typing import Any

import eyelab
from eyelab.cli import common, labelled
from eyelab.cli.common import say

STEPS_PER_FRAME = 25  # longer fine-tuning learns a few frames by heart


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Ctrl-C ends the training early, and saves what was learned."
    labelled.add_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: my-locator.npz, or -detector"
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--init", metavar="MODEL", help="what to fine-tune (default: the shipped)")
    start.add_argument("--from-scratch", action="store_true", help="start from nothing")
    parser.add_argument(
        "--hold-out",
        type=float,
        default=0.2,
        metavar="SHARE",
        help="of the people, kept back to judge by (default: 0.2); 0 trains on all",
    )
    parser.add_argument("--seed", type=int, default=0, help="for the split and the training")
    common.add_shared_options(parser, "steps=5000 for the detector")


def run(arguments: argparse.Namespace) -> int:
    from eyelab.adaptation import adapt, fingerprints
    from eyelab.data import Frames
    from eyelab.evaluation import evaluate

    output = arguments.output or Path(f"my-{arguments.method}.npz")
    common.check_writable([output], arguments.overwrite)
    batch = common.batch_options(arguments)
    start = common.open_model(arguments.method, arguments.init)
    start.set_params(**_prediction_settings(start, arguments))
    model = _trainee(start, arguments)
    learned = set(start.trained_on_ if model.init else ())
    training, held = _split(labelled.read(arguments), learned, arguments)
    # Both steps read every image, so a damaged one is found before the training and not after.
    before = evaluate(start, held, **batch) if held else None
    learned |= set(fingerprints(training, **batch))

    if isinstance(training, Frames) and model.init and "steps" not in dict(arguments.set):
        model.steps = min(model.steps, STEPS_PER_FRAME * max(len(training), 20))
    say("Training from scratch." if model.init is None else f"Fine-tuning '{model.init}'.")
    try:
        adapt(model, training)
    except KeyboardInterrupt:
        say("Interrupted before anything was learned, so no model was saved.")
        return common.INTERRUPTED
    _save(model, output, learned)
    if before:
        after = evaluate(model, held, **batch)
        earlier = "before" if arguments.init else "shipped"
        labelled.print_figures(**{earlier: before, "trained": after})
        if after.score < before.score:
            say("On the held-out images the new model is the worse of the two.")
    return common.INTERRUPTED if model.interrupted_ else 0


def _prediction_settings(model: Any, arguments: argparse.Namespace) -> dict[str, Any]:
    known = () if arguments.from_scratch else model.prediction_settings
    return {name: value for name, value in arguments.set if name in known}


def _trainee(start: Any, arguments: argparse.Namespace) -> Any:
    kind = getattr(eyelab, common.METHODS[arguments.method])
    model = kind() if arguments.from_scratch else copy.copy(start)
    settings = {"random_state": arguments.seed, "progress": not arguments.quiet}
    return model.set_params(**settings | dict(arguments.set))


def _split(data: Any, learned: set[str], arguments: argparse.Namespace) -> tuple[Any, Any]:
    from eyelab.adaptation import unseen
    from eyelab.evaluation import describe, hold_out

    if arguments.hold_out == 0:
        say(f"Training on {describe(data)}, with none held out.")
        return data, None
    training, held = hold_out(data, arguments.hold_out, arguments.seed)
    if learned:  # the starting model may know some of them from an earlier training
        held = unseen(held, learned, **common.batch_options(arguments))
    say(f"Training on {describe(training)}; holding out {describe(held)}.")
    if len(set(data.persons)) == 1:
        say("The labels tell no people apart, so the figures say nothing about new people.")
    elif (data.persons == data.names).any():
        say("An image with no person counts as a new one. If people recur, name them all.")
    return training, held


def _save(model: Any, output: Path, learned: set[str]) -> None:
    from eyelab.adaptation import save_with_record

    # An impatient second Ctrl-C must not cost the model.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        save_with_record(model, output, learned)
    finally:
        signal.signal(signal.SIGINT, handler)
    say(f"Saved {output}")

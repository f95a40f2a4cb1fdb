"""`eyelab train`."""

import argparse
import copy
import signal
import zipfile
from itertools import compress
from pathlib import Path

import numpy as np

from eyelab.adaptation import adapt, fingerprints, save_with_record
from eyelab.adaptation.record import choose_unlearned
from eyelab.cli.labelled import explain_misses, print_figures, read_labelled
from eyelab.cli.messages import INTERRUPTED, say
from eyelab.cli.models import Model, batch_options, check_names, open_model, set_for_prediction
from eyelab.cli.output import check_writable
from eyelab.data import Faces, Frames
from eyelab.evaluation import describe, evaluate

# Longer fine-tuning overfits a few frames.
STEPS_PER_FRAME, MIN_STEPS = 25, 500
FACES_TRIED = 200  # before the training, to see whether the face finder finds them


def run(arguments: argparse.Namespace) -> int:
    """Train a model, save it, and compare it with its starting point on held-out people."""
    output = arguments.output or Path(f"my-{arguments.method}.npz")
    if output.is_file() and output.suffix != ".npz" and not zipfile.is_zipfile(output):
        raise FileExistsError(f"{output} is not a model, and would be lost: name a .npz file")
    check_writable([output], arguments.overwrite)
    batch = batch_options(arguments)
    start, model = _models(arguments)
    data = read_labelled(arguments)
    # This reads every image, so a damaged one is found before the training and not after.
    hashes = fingerprints(data, **batch)
    is_held = np.zeros(len(data), bool)
    if arguments.hold_out != 0:
        learned = start.trained_on_ if model.init else ()
        is_held = choose_unlearned(data, hashes, learned, arguments.hold_out, arguments.seed)
    training, held = data.subset(~is_held), data.subset(is_held)
    _describe_split(training, held, arguments)
    before = evaluate(start, held, **batch) if held else None
    if arguments.method == "locator":
        sample = training.subset(slice(None, None, len(training) // FACES_TRIED + 1))
        explain_misses(evaluate(start, sample, **batch), "training faces that it was tried on")

    if isinstance(training, Frames) and model.init and "steps" not in dict(arguments.set):
        model.steps = min(model.steps, max(STEPS_PER_FRAME * len(training), MIN_STEPS))
    say("Training from scratch." if model.init is None else f"Fine-tuning '{model.init}'.")
    try:
        adapt(model, training)
    except KeyboardInterrupt:
        say("Interrupted before anything was learned, so no model was saved.")
        return INTERRUPTED
    _save(model, output, set(compress(hashes, ~is_held)))
    if held and before:
        after = evaluate(model, held, **batch)
        earlier = "before" if arguments.init else "shipped"
        print_figures({earlier: before, "trained": after})
        explain_misses(after, "held-out faces")
    return INTERRUPTED if model.interrupted_ else 0


def _models(arguments: argparse.Namespace) -> tuple[Model, Model]:
    """The model to compare with, and the one to train."""
    settings = dict(arguments.set)
    start = open_model(arguments.method, settings.get("init", arguments.init))
    check_names(start, settings)
    copy.copy(start).set_params(**settings).check_settings()  # now, before the labels are read
    if arguments.from_scratch:
        model = type(start)()
    else:  # both predict in the same way, so that the figures show what training changed
        shared = settings.keys() & start.prediction_settings
        model = copy.copy(set_for_prediction(start, {name: settings[name] for name in shared}))
    defaults = {"random_state": arguments.seed, "progress": not arguments.quiet}
    return start, model.set_params(**defaults | settings)


def _describe_split(
    training: Faces | Frames, held: Faces | Frames, arguments: argparse.Namespace
) -> None:
    """Tell the user what is trained on and held out, and if the split may flatter."""
    if not held:
        reason = ", since too few are new to the model" if arguments.hold_out else ""
        say(f"Training on {describe(training)}, with none held out{reason}.")
        return
    say(f"Training on {describe(training)}; holding out {describe(held)}.")
    if np.isin(held.persons, training.persons).any():
        say("The same people are on both sides, so the figures say nothing about new people.")
    elif (~held.is_named & held.has_eyes).any():
        say("An image with no person counts as a new one. If people recur, name them all.")


def _save(model: Model, output: Path, learned: set[str]) -> None:
    # An impatient second Ctrl-C must not cost the model.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        save_with_record(model, output, learned)
    finally:
        signal.signal(signal.SIGINT, handler)
    say(f"Saved {output}")

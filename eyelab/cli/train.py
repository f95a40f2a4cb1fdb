"""`eyelab train`."""

import argparse
import copy
import signal
import zipfile
from pathlib import Path

from eyelab.adaptation import adapt, fingerprints, save_with_record, unseen
from eyelab.cli.labelled import print_figures, read_labelled
from eyelab.cli.messages import INTERRUPTED, say
from eyelab.cli.models import Model, batch_options, check_settings, open_model, set_for_prediction
from eyelab.cli.output import check_writable
from eyelab.data import Faces, Frames
from eyelab.evaluation import describe, evaluate, hold_out

# Longer fine-tuning learns a few frames by heart.
STEPS_PER_FRAME, MIN_STEPS = 25, 500


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output or Path(f"my-{arguments.method}.npz")
    if output.is_file() and output.suffix != ".npz" and not zipfile.is_zipfile(output):
        raise FileExistsError(f"{output} is not a model, and would be lost: name a .npz file")
    check_writable([output], arguments.overwrite)
    batch = batch_options(arguments)
    start, model = _models(arguments)
    learned = set(start.trained_on_ if model.init else ())
    training, held = _split(read_labelled(arguments), learned, arguments)
    # Both steps read every image, so a damaged one is found before the training and not after.
    before = evaluate(start, held, **batch) if held else None
    learned |= set(fingerprints(training, **batch))

    if isinstance(training, Frames) and model.init and "steps" not in dict(arguments.set):
        model.steps = min(model.steps, max(STEPS_PER_FRAME * len(training), MIN_STEPS))
    say("Training from scratch." if model.init is None else f"Fine-tuning '{model.init}'.")
    try:
        adapt(model, training)
    except KeyboardInterrupt:
        say("Interrupted before anything was learned, so no model was saved.")
        return INTERRUPTED
    _save(model, output, learned)
    if held and before:
        after = evaluate(model, held, **batch)
        earlier = "before" if arguments.init else "shipped"
        print_figures(**{earlier: before, "trained": after})
        if after.score < before.score:
            say("On the held-out images the new model is the worse of the two.")
    return INTERRUPTED if model.interrupted_ else 0


def _models(arguments: argparse.Namespace) -> tuple[Model, Model]:
    """The model to compare with, and the one to train."""
    settings = dict(arguments.set)
    start = open_model(arguments.method, settings.get("init", arguments.init))
    check_settings(start, settings)
    if arguments.from_scratch:
        model = type(start)()
    else:  # both predict in the same way, so that the figures show what training changed
        shared = settings.keys() & start.prediction_settings
        model = copy.copy(set_for_prediction(start, {name: settings[name] for name in shared}))
    defaults = {"random_state": arguments.seed, "progress": not arguments.quiet}
    return start, model.set_params(**defaults | settings)


def _split(
    data: Faces | Frames, learned: set[str], arguments: argparse.Namespace
) -> tuple[Faces | Frames, Faces | Frames | None]:
    if arguments.hold_out == 0:
        say(f"Training on {describe(data)}, with none held out.")
        return data, None
    training, held = hold_out(data, arguments.hold_out, arguments.seed)
    if learned:  # the starting model may know some of them from an earlier training
        held = unseen(held, learned, **batch_options(arguments))
    say(f"Training on {describe(training)}; holding out {describe(held)}.")
    if len(set(data.persons)) == 1:
        say("The labels tell no people apart, so the figures say nothing about new people.")
    elif (data.persons == data.names).any():
        say("An image with no person counts as a new one. If people recur, name them all.")
    return training, held


def _save(model: Model, output: Path, learned: set[str]) -> None:
    # An impatient second Ctrl-C must not cost the model.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        save_with_record(model, output, learned)
    finally:
        signal.signal(signal.SIGINT, handler)
    say(f"Saved {output}")

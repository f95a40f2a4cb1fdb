"""Retrain the shipped locator's face finder from its seed, on WIDER FACE and the portrait sets.

The proposer trains on one core, and the verifier on another. The rest of the locator is kept. The
new model replaces the one in eyelab/models, unless --output names another file.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from finder_networks import (
    CROP,
    NOISE_FLOOR,
    mine_alarms,
    new_proposer,
    new_verifier,
    train_proposer,
    train_verifier,
)
from finder_samples import Scenes
from joblib import Parallel, delayed
from training_data import model_file, shipped_locator
from wider import load_wider, score_finder

from eyelab.cascade.additions.face_finder import FaceFinder
from eyelab.cascade.additions.proposer import LabelMapProposer
from eyelab.cascade.additions.verifier import Verifier
from eyelab.nn.crop_network import CropNetwork
from eyelab.nn.network import Network
from eyelab.nn.saving import network_to_arrays
from eyelab.storage import write_model

SEED, CORES = 0, 2
PROPOSER_STEPS, VERIFIER_STEPS, CHECKPOINT_STEPS = 130_000, 125_000, 5000
# The verifier cannot wait for the proposer, so its false alarms are those of a briefly trained one.
SCOUT_STEPS, ALARMS = 8000, 1_000_000
# Weights as in `Verifier`, chosen on validation crowds, portraits and scenery. The third lowers the
# bar for a face that fills its picture, since few windows of that size can be wrong.
PASSES = ((1, 1, -0.5, 1), (0.4, 1, -1, -0.6))


def run(losses: Iterator[float], network: Network, checkpoint: Path) -> Network:
    """Train to the end. Now and then, print the mean loss and save the network so far."""
    recent = []
    for step, loss in enumerate(losses, start=1):
        recent.append(loss)
        if step % CHECKPOINT_STEPS == 0:
            print(f"{checkpoint.stem}, step {step}: loss {np.mean(recent):.3f}", flush=True)
            write_model(checkpoint, "Network", {}, network_to_arrays(network))
            recent.clear()
    checkpoint.unlink(missing_ok=True)
    return network.packed(int8=True)


def make_proposer(output: Path) -> Network:
    rng = np.random.default_rng([SEED, 0])
    network = new_proposer(rng)
    losses = train_proposer(network, Scenes(rng), PROPOSER_STEPS, rng)
    return run(losses, network, output.with_suffix(".proposer.npz"))


def make_verifier(output: Path) -> Network:
    rng = np.random.default_rng([SEED, 1])
    scenes, scout, network = Scenes(rng), new_proposer(rng), new_verifier(rng)
    losses = train_proposer(scout, scenes, SCOUT_STEPS, rng)
    alarms = mine_alarms(run(losses, scout, output.with_suffix(".scout.npz")), scenes, ALARMS, rng)
    losses = train_verifier(network, scenes, alarms, VERIFIER_STEPS, rng)
    return run(losses, network, output.with_suffix(".verifier.npz"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="default: the shipped model's own file")
    output = model_file("locator", parser.parse_args().output)
    try:
        validation = load_wider("validation")
        jobs = (delayed(make)(output) for make in (make_proposer, make_verifier))
        proposer, verifier = Parallel(CORES)(jobs)
    except FileNotFoundError as error:  # a public set is missing
        raise SystemExit(str(error)) from None
    reader, locator = CropNetwork(CROP, 0, NOISE_FLOOR, verifier), shipped_locator()
    passes = [Verifier(reader, np.array(weights, float)) for weights in PASSES]
    locator.face_finder_ = FaceFinder(LabelMapProposer(proposer), passes)
    locator.save(output)
    found, false = score_finder(locator, validation)
    print(f"WIDER's validation photos: {found:.1f}% found, {false:.1f} false faces in 100 photos")


if __name__ == "__main__":
    main()

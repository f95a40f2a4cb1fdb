"""Run the experiments of both papers, and print each table beside the published figures.

Every finished job is stored at once, and is not run again: with the results that ship, this only
prints. To measure afresh, name an empty --output folder. That needs the public sets
(docs/data.md) and about an hour on one core. Trained models wait in build/papers;
delete that folder after changing the code that trains them.
"""

import argparse
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from experiments import NAMES
from experiments.jobs import complete
from report import print_tables

from eyelab.results import FOLDER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=NAMES, nargs="+", help="these experiments, not all")
    parser.add_argument("--output", type=Path, default=FOLDER, help="default: eyelab/results")
    parser.add_argument("--pictures", type=Path, help="a folder for the figures, such as docs")
    arguments = parser.parse_args()
    print("A figure with seeds is the mean over three, with the lowest and the highest.")
    for name in arguments.only or NAMES:
        experiment = import_module(f"experiments.{name}")
        path = arguments.output / f"{name}.json"
        command = f"python benchmarks/papers.py --only {name}"
        try:
            results = complete(
                path, command, experiment.METHOD, experiment.JOBS, experiment.measure
            )
        except FileNotFoundError as error:  # a public set is missing
            raise SystemExit(str(error)) from None
        print_tables(name, replace(results, runs=experiment.tables(results)), "table")
        if arguments.pictures and hasattr(experiment, "picture"):
            arguments.pictures.mkdir(parents=True, exist_ok=True)
            png = experiment.picture(results).png()
            (arguments.pictures / f"{name}.png").write_bytes(png)


if __name__ == "__main__":
    main()

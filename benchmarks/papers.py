"""Run the experiments of both papers, and print each table beside the published figures.

Every finished job is stored at once, and is not run again: with the results that ship, this only
prints. To measure afresh, name an empty --output folder. That needs the three public sets
(data_scripts/download.py) and about 40 minutes on one core. Trained models wait in build/papers;
delete that folder after changing the code that trains them.
"""

import argparse
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

from experiments import CHECKPOINTS, NAMES
from report import print_tables
from tqdm import tqdm

from eyelab.results import FOLDER, Results


def complete(experiment: ModuleType, path: Path) -> Results:
    """The results in `path`, after running the jobs that it lacks."""
    command = f"python benchmarks/papers.py --only {path.stem}"
    results = Results.load(path) if path.exists() else Results(command, experiment.METHOD, [])
    if results.method != experiment.METHOD:
        raise SystemExit(f"{path} was measured by another method: move it away, or use --output")
    done = results.runs
    waiting = [job for job in experiment.JOBS if not any(job.items() <= r.items() for r in done)]
    for job in tqdm(waiting, path.stem, unit="job", disable=not waiting):
        CHECKPOINTS.mkdir(parents=True, exist_ok=True)
        results.runs.extend([job | row for row in experiment.measure(**job)])
        results.save(path)
    return results


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=NAMES, nargs="+", help="these experiments, not all")
    parser.add_argument("--output", type=Path, default=FOLDER, help="default: eyelab/results")
    parser.add_argument("--pictures", type=Path, help="a folder for the figures, such as docs")
    arguments = parser.parse_args(argv)
    arguments.output.mkdir(parents=True, exist_ok=True)
    print("A measured figure is the mean over three seeds, with the lowest and the highest.")
    try:
        for name in arguments.only or NAMES:
            experiment = import_module(f"experiments.{name}")
            results = complete(experiment, arguments.output / f"{name}.json")
            print_tables(name, replace(results, runs=experiment.tables(results)), "table")
            if arguments.pictures and hasattr(experiment, "picture"):
                arguments.pictures.mkdir(parents=True, exist_ok=True)
                png = experiment.picture(results).png(compression=9)
                (arguments.pictures / f"{name}.png").write_bytes(png)
    except FileNotFoundError as error:
        raise SystemExit(str(error)) from None
    except KeyboardInterrupt:
        raise SystemExit("Interrupted. The same command goes on from here.") from None


if __name__ == "__main__":
    main()

"""Set up the peers, run them beside eyelab on one core, and print the tables.

It needs Debian or Ubuntu, micromamba, Python 3.11 or 3.12, and the three public sets
(data_scripts/download.py). The first run builds the peers' environments under build/peers.
"""

import argparse
import os

from report import print_tables, processor

from eyelab.results import FOLDER, Results


def main() -> None:
    names = ("detectors", "locators", "eye_stage")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=names, help="one table, not all")
    parser.add_argument("--avx2", action="store_true", help="hold numba and NumPy to AVX2")
    parser.add_argument("--store", action="store_true", help="keep the results in eyelab/results")
    arguments = parser.parse_args()

    # Children inherit the core. numba reads its settings on import, so the tables load after.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    from race import AVX2

    os.environ.update(AVX2 if arguments.avx2 else {})
    import detectors
    import eye_stage
    import locators

    tables = {
        "detectors": (detectors.compare_detectors, detectors.METHOD),
        "locators": (locators.compare_locators, locators.METHOD),
        "eye_stage": (eye_stage.compare_fusions, eye_stage.METHOD),
    }
    for name in [arguments.only] if arguments.only else names:
        compare, method = tables[name]
        command = "python benchmarks/peers.py" + " --avx2" * arguments.avx2
        machine = processor() + ", held to AVX2" * arguments.avx2
        results = Results(command, f"{method} Measured on {machine}.", compare(arguments.avx2))
        print_tables(name, results, split_by="set")
        if arguments.store:
            results.save(FOLDER / f"peers_{name}{'_avx2' * arguments.avx2}.json")


if __name__ == "__main__":
    main()

"""Stored runs of the experiments that are too slow to repeat in a lesson.

Each is a JSON file in this folder, written by the seeded script that its `command` names.
"""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eyelab.storage import write_atomically

FOLDER = Path(__file__).parent

Row = dict[str, Any]


@dataclass(frozen=True)
class Results:
    """A table with a row for each run of an experiment: its settings, seed and measurements."""

    command: str  # that repeats the experiment
    method: str  # how it was measured, in words
    runs: list[Row] = field(repr=False)

    def where(self, **settings: Any) -> Self:
        """The runs that have all of these `settings`."""
        runs = [run for run in self.runs if settings.items() <= run.items()]
        if not runs:
            raise LookupError(f"no stored run has {settings}")
        return replace(self, runs=runs)

    def column(self, name: str) -> NDArray[Any]:
        """Every run's value of `name`."""
        return np.array([run[name] for run in self.runs])

    def levels(self, name: str) -> list[Any]:
        """The different values of `name`, in order of appearance."""
        return list(dict.fromkeys(run[name] for run in self.runs))

    def save(self, path: str | Path) -> None:
        """Write the table as JSON."""
        with write_atomically(path) as file:
            file.write((json.dumps(asdict(self), indent=1) + "\n").encode("utf-8"))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a table that `save` wrote."""
        return cls(**json.loads(Path(path).read_text(encoding="utf-8")))


def load_results(name: str) -> Results:
    """Read a stored experiment, such as "tang_table_1". The error for a wrong name lists all."""
    stored = sorted(path.stem for path in FOLDER.glob("*.json"))
    if name not in stored:
        raise ValueError(f"the stored results are {', '.join(stored)}; not {name!r}")
    return Results.load(FOLDER / f"{name}.json")

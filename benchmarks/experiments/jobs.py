"""Running an experiment job by job, so that an interruption loses only the job in hand."""

from collections.abc import Callable, Iterable
from pathlib import Path

from tqdm import tqdm

from eyelab.results import Results, Row


def complete(
    path: Path, command: str, method: str, jobs: list[Row], measure: Callable[..., Iterable[Row]]
) -> Results:
    """The results in `path`, after running the `jobs` that it lacks. No stored run is replaced."""
    results = Results.load(path) if path.exists() else Results(command, method, [])
    if results.method != method:
        raise SystemExit(f"{path} was measured by another method: move it away, or use --output")
    waiting = [job for job in jobs if not any(job.items() <= run.items() for run in results.runs)]
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        for job in tqdm(waiting, path.stem, unit="job", disable=not waiting):
            results.runs.extend([job | row for row in measure(**job)])
            results.save(path)
    except KeyboardInterrupt:
        raise SystemExit("Interrupted. The same command goes on from here.") from None
    return results

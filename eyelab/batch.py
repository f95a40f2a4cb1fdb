"""Many images, or many settings, at once.

Everything goes through joblib, so it uses every core, and inside
`with joblib.parallel_config(backend="dask")` it uses a cluster instead.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone
from tqdm.auto import tqdm

from eyelab.arrays import Image
from eyelab.data.sets import ImageFiles
from eyelab.estimator import Estimator
from eyelab.images import ImageError, read_image

MAX_CHUNK = 32  # images in a task: enough to hide the cost of handing it out

Result = TypeVar("Result")
Labelled = tuple[Sequence[Image], Any]  # X and y


@dataclass(frozen=True)
class Outcome:
    """What came of one file: a `result`, or else a `problem`."""

    path: Path
    result: Any = None
    problem: str = ""


def parallel_map(
    function: Callable[[Any], Result],
    items: Sequence[Any],
    *,
    n_jobs: int = -1,
    progress: bool = False,
) -> Iterator[Result]:
    """Yield `function(item)` for each of `items`, in order, from `n_jobs` workers; -1 is all cores.

    A worker is given a slice of `items`, so a data set's images are read where they are used. The
    workers are threads, which start at once: decoders and our kernels release the GIL.
    """
    size = max(1, min(len(items) // (4 * effective_n_jobs(n_jobs)), MAX_CHUNK))
    starts = range(0, len(items), size)
    tasks = (delayed(_apply)(function, items[start : start + size]) for start in starts)
    workers = Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=1)
    with tqdm(total=len(items), unit="image", disable=not progress, leave=False) as bar:
        for results in workers(tasks):
            yield from results
            bar.update(len(results))


def map_images(
    function: Callable[[Image], Result], images: Sequence[Image], **batch: Any
) -> Iterable[Result]:
    """Like `parallel_map`, but a file that is listed several times is processed only once."""
    if not isinstance(images, ImageFiles):
        return parallel_map(function, images, **batch)
    distinct = ImageFiles(dict.fromkeys(images.paths))
    results = dict(zip(distinct.paths, parallel_map(function, distinct, **batch), strict=True))
    return [results[path] for path in images.paths]


def map_files(
    function: Callable[[Image], Any], paths: Sequence[Path], **batch: Any
) -> Iterator[Outcome]:
    """Like `parallel_map`, on the grey image in each file. A bad file stops no others."""
    return map_paths(lambda path: function(read_image(path)), paths, **batch)


def map_paths(
    function: Callable[[Path], Any], paths: Sequence[Path], **batch: Any
) -> Iterator[Outcome]:
    """`map_files` for a function that reads the file itself."""
    return parallel_map(partial(_attempt, function), paths, **batch)


def sweep(
    model: Estimator,
    grid: Mapping[str, Sequence[Any]],
    validation: Labelled,
    training: Labelled | None = None,
    *,
    n_jobs: int = -1,
) -> list[tuple[dict[str, Any], float]]:
    """A grid search: each combination of the values in `grid`, with its score on `validation`.

    With `training`, a clone of `model` is trained for each. Without it, only the settings that
    apply at prediction can be varied. Both are (X, y), and `model` is left as it was.
    """
    from sklearn.model_selection import ParameterGrid  # slow to import, and batches do without

    if training is None:
        model.check_prediction_settings(grid)
    combinations = list(ParameterGrid(dict(grid)))
    # Training runs enough Python between its kernels to be worth a process each.
    workers = Parallel(n_jobs, prefer="threads" if training is None else "processes")
    scores = workers(delayed(_score)(model, each, validation, training) for each in combinations)
    return list(zip(combinations, scores, strict=True))


def _apply(function: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
    return [function(item) for item in items]


def _attempt(function: Callable[[Path], Any], path: Path) -> Outcome:
    """`function(path)`, with a fault in that file turned into the outcome's `problem`."""
    try:
        return Outcome(path, function(path))
    except ImageError as error:
        return Outcome(path, problem=str(error))
    except MemoryError:
        return Outcome(path, problem=f"{path}: out of memory")
    except OSError as error:
        if str(error.filename) != str(path):  # a full disk, say, which is not this file's fault
            raise
        return Outcome(path, problem=f"{path}: {error.strerror}")


def _score(
    model: Estimator, settings: dict[str, Any], validation: Labelled, training: Labelled | None
) -> float:
    """The score of a copy of `model` with `settings`. With `training`, it is trained first."""
    if training is None:
        variant = copy.copy(model).set_params(**settings)
    else:
        variant = clone(model).set_params(**settings, progress=False).fit(*training)
        if variant.interrupted_:  # a half-trained model's score must not pass for the setting's
            raise KeyboardInterrupt
    return variant.score(*validation)

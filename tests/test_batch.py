"""Batches and sweeps, on this machine's cores and on a local Dask cluster."""

import multiprocessing
import os
import weakref
from concurrent.futures import ProcessPoolExecutor

import joblib
import numpy as np
import PIL.Image
import pytest
from distributed import Client, LocalCluster

from eyelab.batch import map_files, parallel_map, sweep
from eyelab.evaluation import evaluate


@pytest.fixture
def paths(tmp_path, unseen_faces):
    paths = [tmp_path / f"{index}.png" for index in range(40)]
    for path, image in zip(paths, unseen_faces.images, strict=False):
        PIL.Image.fromarray(image).save(path)
    paths[3].write_bytes(b"damaged")
    return paths


def test_threads_give_what_a_loop_gives(paths, locator, detector, unseen_faces, unseen_strips):
    outcomes = list(map_files(locator.locate, paths, n_jobs=4))
    assert [outcome.path for outcome in outcomes] == paths
    assert "3.png" in outcomes[3].problem and outcomes[3].result is None
    for outcome, image in zip(outcomes[4:], unseen_faces.images[4:], strict=False):
        np.testing.assert_array_equal(
            [face.eyes for face in outcome.result], [face.eyes for face in locator.locate(image)]
        )
    boxes = parallel_map(detector.detect, unseen_strips.images, n_jobs=4)
    assert all(map(np.array_equal, boxes, detector.predict(unseen_strips.images)))


def test_only_the_images_being_worked_on_are_in_memory(paths):
    alive = weakref.WeakValueDictionary()

    def count_alive(image):
        alive[id(image)] = image
        return len(alive)

    assert max(outcome.result for outcome in map_files(count_alive, paths[4:] * 10, n_jobs=2)) <= 2
    assert list(map_files(count_alive, [])) == []


def test_a_sweep_scores_each_setting_and_leaves_the_model_alone(detector, unseen_strips):
    examples, usual = (unseen_strips.images, unseen_strips.boxes), detector.threshold
    scores = sweep(detector, {"threshold": [usual, 1.0]}, examples)
    assert scores == [({"threshold": usual}, detector.score(*examples)), ({"threshold": 1.0}, 0)]
    assert detector.threshold == usual
    with pytest.raises(ValueError, match="without training"):
        sweep(detector, {"steps": [1, 2]}, examples)


def test_models_work_in_spawned_processes(locator, detector, unseen_faces, unseen_strips):
    # Windows and macOS start processes this way: a worker has only what was pickled for it.
    photos, frames = unseen_faces.images[:3], unseen_strips.images[:3]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        eyes, boxes = pool.submit(locator.predict, photos), pool.submit(detector.predict, frames)
    np.testing.assert_allclose(eyes.result(), locator.predict(photos), atol=1e-3)
    assert all(map(np.array_equal, boxes.result(), detector.predict(frames)))


def test_the_same_calls_run_on_a_dask_cluster(
    paths, locator, detector, unseen_faces, unseen_strips
):
    strips = unseen_strips.subset(slice(20))
    examples = strips.images, strips.boxes

    def work(**jobs):
        outcomes = map_files(locator.locate, paths, **jobs)
        return (
            [each.problem or [face.eyes.tolist() for face in each.result] for each in outcomes],
            evaluate(detector, unseen_faces.subset(slice(20)), **jobs).figures(),
            sweep(detector, {"threshold": [0.3, 1.0]}, examples, **jobs),
            sweep(detector, {"steps": [9], "learning_rate": [0, 0.1]}, examples, examples, **jobs),
        )

    here = work(n_jobs=1)
    assert here[3][0][1] > here[3][1][1]  # so large a rate ruins the network
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster), joblib.parallel_config(backend="dask"):
        assert os.getpid() not in set(parallel_map(lambda _: os.getpid(), range(8)))
        assert work() == here

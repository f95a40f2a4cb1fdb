"""The open challenge gives the same entry the same mark, and its report shows that mark."""

import random
import time

import numpy as np
import pytest
from assignment_helpers import assignments_of
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_info, threadpool_limits

from eyelab.checks import Verdict
from eyelab.checks import challenge as module
from eyelab.checks.challenge import Challenge, Score

QUESTION = assignments_of(None)[5].questions["fit_locator"]
MODEL = QUESTION.function(QUESTION.solution)
CHALLENGE = Challenge(20, 10, 6, steps=(0.95, 0.85, 0.75, 0.7))


def model_after(wait):
    """The model entry, which calls `wait` before each batch."""

    def locate(stack):
        wait()
        return CHALLENGE.trained(MODEL)(stack)

    CHALLENGE.trained(MODEL)
    return lambda *_: locate


def test_the_reference_and_a_quick_guess_earn_nothing():
    pasted = CHALLENGE.mark(QUESTION.function(QUESTION.shortcut), 7)
    assert pasted.error_ratio == 1 and (pasted.accuracy, pasted.speed) == (0, 0)
    guess = CHALLENGE.score(lambda _, eyes: lambda new: [eyes[:50].mean(0)] * len(new))
    assert guess.error_ratio > 1 and (guess.accuracy, guess.speed) == (0, 0)


def test_a_wrong_shape_and_swapped_axes_are_named():
    flat = CHALLENGE.score(lambda *_: lambda new: np.zeros((len(new), 4)))
    assert "expected eyes of shape (250, 2, 2) but got (250, 4)" in flat.verdict.message
    swapped = CHALLENGE.score(QUESTION.function(QUESTION.mistakes[0].code))
    assert "Hint: x and y are swapped" in swapped.verdict.message


def test_the_labels_sit_on_the_eyes():
    images, eyes = Challenge(20, 0, 0).thumbnails("validation", 200)
    x, y = np.rint(eyes).astype(int).transpose(2, 0, 1)
    face = np.arange(200)[:, None]
    # An eye is darker than the cheek below it, and the reverse in a negative.
    contrast = images[face, y + 3, x].astype(float) - images[face, y, x]
    assert np.mean(np.sign(contrast[:, 0]) == np.sign(contrast[:, 1])) > 0.95
    assert 0.35 < np.mean(contrast[:, 0] > 0) < 0.65


def test_the_mark_is_the_one_that_was_reported_whatever_the_hidden_seed():
    shown = CHALLENGE.score(MODEL)
    assert (shown.accuracy, shown.speed) == (1, 1)
    assert {CHALLENGE.mark(MODEL, seed).error_ratio for seed in (5, 6, 7)} == {shown.error_ratio}


def test_an_entry_that_only_just_reaches_a_step_or_the_limit_is_warned(monkeypatch):
    entry, shown = model_after(lambda: None), CHALLENGE.score(MODEL)
    assert "only just" not in shown.verdict.message and "near" not in shown.verdict.message
    monkeypatch.setattr(module, "_answers", lambda locate, images: (locate(images), 0.4))
    message = Challenge(20, 10, 6, (shown.error_ratio + 0.01,)).score(entry).verdict.message
    assert "only just past a step" in message and "near the limit" in message


def test_remembering_the_visible_thumbnails_earns_nothing():
    images, eyes = CHALLENGE.thumbnails("validation", 2000, seed=1)

    def table(*_):
        known = {image.tobytes(): pair for image, pair in zip(images, eyes, strict=True)}
        return lambda stack: [known.get(image.tobytes(), eyes[0]) for image in stack]

    assert CHALLENGE.score(table).accuracy == 1
    marked = CHALLENGE.mark(table, 7)
    assert (marked.accuracy, marked.speed) == (0, 0)


def test_work_counts_against_the_limit_and_waiting_does_not(monkeypatch):
    monkeypatch.setattr(module, "SECONDS", 0.03)

    def work():
        end = time.process_time() + 0.04
        while time.process_time() < end:
            pass

    waiting, working = (CHALLENGE.score(model_after(w)) for w in (lambda: time.sleep(0.04), work))
    assert (waiting.accuracy, waiting.speed) == (1, 1)
    assert (working.accuracy, working.speed) == (1, 0)


@pytest.mark.parametrize(
    "draw",
    [
        "np.random.default_rng().random()",
        "default_rng().random()",
        "np.random.RandomState().rand()",
        "np.random.rand()",
        "check_random_state(None).rand()",
        "outside.random()",
        "random.random()",
    ],
)
def test_unseeded_randomness_gives_the_same_answers_every_time(draw, monkeypatch):
    monkeypatch.setattr(module, "TRAINING_COUNT", 50)
    monkeypatch.setattr(module, "BATCH_SIZE", 2)
    code = f"def fit(_, eyes):\n  shift = {draw}\n  return lambda s: eyes[:2] + shift + {draw}"
    tools = {"np": np, "random": random, "check_random_state": check_random_state}
    ratios, afterwards, before = set(), set(), np.random.get_bit_generator()
    for _ in range(2):
        np.random.set_bit_generator(np.random.MT19937())  # as in a new kernel
        names = tools | {"default_rng": np.random.default_rng, "outside": np.random.default_rng()}
        exec(code, names)
        ratios.add(Challenge(1, 2, 3).score(names["fit"]).error_ratio)
        afterwards.add(eval(draw, names))
    np.random.set_bit_generator(before)
    assert len(ratios) == 1 and np.isfinite(*ratios) and len(afterwards) == 2


def test_a_students_own_seed_is_kept_and_one_thread_is_used():
    names = {"rng": np.random.default_rng(42), "seen": [], "threadpool_info": threadpool_info}
    exec("def fit(*_): seen.extend([rng.random(), threadpool_info()])", names)
    with threadpool_limits(2):
        CHALLENGE.trained(names["fit"])
    drawn, pools = names["seen"]
    assert drawn == np.random.default_rng(42).random()
    assert {pool["num_threads"] for pool in pools} == {1}


def test_a_notebook_that_promises_a_straight_line_gets_at_least_that(capsys):
    for ratio in np.linspace(0.5, 1.1, 601):
        score = Score(Verdict("passed", ""), ratio, seconds=0.1)
        assert score.accuracy >= np.clip((0.95 - ratio) / 0.15, 0, 1) - 1e-9
        assert score.speed == (ratio <= 0.95)
    score = Challenge(20, 10, 6).score(model_after(lambda: None), "test", 12345)
    score.verdict.report(strict=True)
    assert (round(10 * score.accuracy, 1), round(6 * score.speed, 1)) == (10, 6)
    Challenge(20, 10, 6).report(model_after(lambda: None), "speed")
    assert "100% of the marks for speed" in capsys.readouterr().out


def test_the_model_clears_the_last_step_in_the_variant_that_suits_the_reference_best():
    score = Challenge(24, 14, 5, CHALLENGE.steps).score(MODEL)
    assert score.accuracy == 1 and "only just" not in score.verdict.message
    assert f"steps={CHALLENGE.steps}" in str(assignments_of(None)[5].parts)

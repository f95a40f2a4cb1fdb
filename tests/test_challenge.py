"""The open challenge gives the same entry the same mark, and its report shows that mark."""

import itertools
import linecache
import random
import sys
import time

import numpy as np
import pytest
from assignment_helpers import assignments_of
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_info, threadpool_limits

from eyelab.checks import Verdict
from eyelab.checks import challenge as module
from eyelab.checks.challenge import Challenge, Score
from eyelab.course.running import Limits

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


class Clock:
    """Stands in for `time`, so that training and each batch seem to take `seconds`."""

    def __init__(self, seconds):
        self.process_time = itertools.count(step=seconds).__next__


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
    monkeypatch.setattr(module, "time", Clock(0.4))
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
        "random.Random().random()",
        "legacy.rand()",
    ],
)
def test_unseeded_randomness_gives_the_same_answers_every_time(draw, monkeypatch):
    monkeypatch.setattr(module, "TRAINING_COUNT", 50)
    monkeypatch.setattr(module, "BATCH_SIZE", 2)
    code = f"def fit(_, eyes):\n  shift = {draw}\n  return lambda s: eyes[:2] + shift + {draw}"
    tools = {"np": np, "random": random, "check_random_state": check_random_state}
    ratios, afterwards, before = set(), set(), np.random.get_bit_generator()
    for is_marking in (False, False, True):
        np.random.set_bit_generator(np.random.MT19937())  # as in a new kernel
        if is_marking:
            np.random.seed(0)  # noqa: NPY002
        names = tools | {"default_rng": np.random.default_rng, "outside": np.random.default_rng()}
        names["legacy"] = np.random.RandomState()
        exec(code, names)
        ratios.add(Challenge(1, 2, 3).score(names["fit"]).error_ratio)
        afterwards.add(eval(draw, names))
    np.random.set_bit_generator(before)
    assert len(ratios) == 1 and np.isfinite(*ratios) and len(afterwards) == 3


def test_the_cells_of_a_notebook_share_one_run_of_the_entry(capsys):
    calls = []
    entry = model_after(lambda: calls.append(1))
    for aspect in ("accuracy", "speed"):
        CHALLENGE.report(entry, aspect)
    assert len(calls) == 8
    assert CHALLENGE.mark(entry, 7) == CHALLENGE.mark(entry, 7) == CHALLENGE.score(entry)
    assert len(calls) == 10
    # The hidden tests of an earlier release.
    assert CHALLENGE.score(entry, "test", 7) == CHALLENGE.score(entry, "test", 7)
    assert len(calls) == 18


def test_bad_luck_in_the_few_hidden_batches_costs_nothing():
    calls = itertools.count()

    def locate(stack):
        return CHALLENGE.trained(MODEL)(stack) + (next(calls) in (8, 9))

    def entry(*_):
        return locate

    shown = CHALLENGE.score(entry)
    assert CHALLENGE.mark(entry, 7) == shown and next(calls) == 18


@pytest.mark.parametrize(
    ("seconds", "whole", "last_words"),
    [
        (0.5, 5.5, "That would earn 100% of the marks for accuracy."),
        (1, 11, "Too slow to be sure of any marks"),
        (3, 33, "an entry that marking has to stop gets no marks"),
    ],
)
def test_no_marks_are_promised_near_markings_limit(seconds, whole, last_words, monkeypatch, capsys):
    assert Limits().seconds == module.MARKING_SECONDS
    entry = model_after(lambda: None)
    monkeypatch.setattr(module, "time", Clock(seconds))
    CHALLENGE.report(entry, "accuracy")
    printed = capsys.readouterr().out
    assert f"Training and scoring take {whole:.1f} s" in printed and last_words in printed
    assert ("would earn" in printed) == (whole < 6)


@pytest.mark.parametrize("when", ["return work(images)", "return work"])
@pytest.mark.parametrize(
    ("line", "what"),
    [("stack.reshape(-1, 577)", "It raised ValueError"), ("while True: abs(1)", "It was stopped")],
)
def test_an_error_or_an_endless_loop_shows_the_students_line(when, line, what, monkeypatch):
    CHALLENGE.trained(module.fit_reference)
    monkeypatch.setattr(module, "ENDLESS_SECONDS", 0.1)
    code = f"def work(stack):\n  {line}\ndef fit(images, eyes):\n  {when}\n"
    monkeypatch.setitem(linecache.cache, "cell", (len(code), None, code.splitlines(), "cell"))
    names = {}
    exec(compile(code, "cell", "exec"), names)
    verdict = CHALLENGE.mark(names["fit"], 7).verdict
    assert verdict.status == "wrong" and what in verdict.message
    assert f"at line 2: {line}" in verdict.message


def test_an_entry_is_not_slowed_by_tracing_and_its_error_is_not_kept():
    names = {"sys": sys}
    exec("def fit(*_): seen.append(sys.gettrace())", names)
    assert "NameError" in CHALLENGE.score(names["fit"]).verdict.message
    names["seen"] = []
    assert CHALLENGE.score(names["fit"]).verdict.status == "not yet"
    assert names["seen"] == [sys.gettrace()]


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

"""The model answers' claims, and their views, are true of what the experiments show."""

import itertools
import re
from unittest.mock import patch

import numpy as np
import pytest
from assignment_helpers import assignments_of, checks_of
from course_helpers import CLONE

from eyelab.checks.challenge import Challenge
from eyelab.course.sources import SOURCES, Assignment


def experiment_of(index, choices, claims, **settings):
    """The experiment's `look` and the model's views, with these `choices` for a course's picks.

    With no choices it is the public variant. The model answer must make the `claims`.
    """
    assignment = assignments_of(None)[index]
    if choices:
        picks = iter(choices)
        with patch("random.Random.choice", lambda _, others: others[next(picks)]):
            assignment = Assignment(CLONE / SOURCES / f"{assignment.name}.jinja", "a secret")
        assert next(picks, None) is None
    names = {"np": np, "check": checks_of(index)}
    for part in assignment.parts:
        if part.kind in ("given", "answer", "experiment", "figures"):
            exec(part.text.split("\nexperiment")[0], names)
    model = " ".join(assignment.parts[-1].text.split())
    assert [claim for claim in claims if claim not in model] == []
    names.update(settings)
    return names["prepare"](), names["views"]


@pytest.mark.parametrize("choices", [(), *((n, n, 0, 0, n) for n in range(3))])
def test_small_patches_lose_the_eye_below_the_size_that_is_worked_out(choices):
    share = (0.25, 0.375, 0.625)[choices[1]] if choices else 0.5
    least = round((share * 20 * 13) ** 0.5, 1)
    look, (lost, smallest) = experiment_of(0, choices, ["20 × 13", f"\\approx {least}$"])
    frame, labels, chart = look(**smallest)
    assert frame.title == "Boxes of 20 × 13" and 0 < labels.image.max() < 1
    assert not look(**lost)[1].image.any()
    kept = [side for side, peak in zip(chart.x, chart.curves["peak"], strict=True) if peak > 0]
    assert kept == [side for side in chart.x if side >= least] and kept[0] == smallest["side"]


@pytest.mark.parametrize("choices", [(n, n, n) for n in range(3)])
def test_sparsity_is_cheap_at_first_and_then_dear(choices):
    claims = ["falls by over half", "under a fifth", "under 1.5", "over 0.5"]
    look, views = experiment_of(1, choices, claims, BETAS=[0, 1, 4, 8])
    assert [view["beta"] for view in views] == [0, 1, 8]
    _, errors, woken = look(**views[0])
    errors, woken = errors.curves["E"], woken.curves["P²"]
    assert woken[1] < woken[0] / 2 and errors[0] < errors[1] < 1.2 * errors[0]
    assert 0 < woken[2] - woken[3] < 1.5 and errors[3] - errors[2] > 0.5


# The least and the most that a false pixel costs, with the strictest distance.
@pytest.mark.parametrize("choices", [(0, 0, 0, 0), (2, 0, 2, 0)])
def test_the_tversky_loss_draws_crisp_wide_maps_and_the_two_scores_part(choices):
    claims = ["its maps are crisp", "widens the blobs", "still matches by distance"]
    look, views = experiment_of(2, choices, claims, THRESHOLDS=[0.35, 0.98])
    soft, crisp = (
        np.array([look(**v | {"frame": n})[1].image for n in range(30)]) for v in views[:2]
    )
    assert np.mean(abs(crisp - 0.5) < 0.4) < 0.7 * np.mean(abs(soft - 0.5) < 0.4)
    assert np.mean(crisp > 0.5) > np.mean(soft > 0.5)
    (_, _, entropy), (frame, _, tversky), (shipped, _, _) = (look(**view) for view in views)
    assert entropy.curves["by IoU"][1] < 0.4 and entropy.curves["by centre"][1] > 0.85
    assert tversky.curves["by IoU"][1] > 0.9 and entropy.curves["by IoU"][0] > 0.95
    assert len(frame.truth) == len(frame.found) == len(shipped.found) == 2


def test_a_ceiling_does_not_rescue_boosting_from_bad_labels():
    claims = ["above 0.3", "within 0.06", "over twice as high", "under 0.04, either way"]
    ratios, gaps = [], []
    # The band reads only the smoothing and the gentle learner only the shrink, so they go together.
    courses = [(wide, both, cap, both) for wide, both, cap in itertools.product(range(3), repeat=3)]
    for choices in [(), *courses]:
        look, (_, band, gentle) = experiment_of(3, choices, claims, FLIPPED=[0.1])
        for view in (band, gentle):
            errors, shares = ([run[-1] for run in c.curves.values()] for c in look(**view))
            assert min(shares) > 0.3 and np.ptp(shares) < 0.06
            if view is band:
                ratios.append(errors[1] / errors[0])
            else:
                gaps.append(errors[1] - errors[0])
    assert min(ratios) > 0.85 and max(ratios) > 2
    assert -0.04 < min(gaps) < 0 < max(gaps) < 0.04


@pytest.mark.parametrize("choices", [(), *itertools.product([0], [0], [0], range(3), range(3))])
def test_the_medoid_beats_both_fusions_on_far_strays_and_not_on_near_ones(choices):
    claims = ["over 90%", "under 70%", "gains nothing over weighting", "over 95%", "straight line"]
    look, views = experiment_of(4, choices, claims)
    verdicts = [(view["fusion"], look(**view)[0].title.split(":")[0]) for view in views]
    assert verdicts == [("weighting", "Misled"), ("medoid", "Right"), ("medoid", "Misled")]
    assert views[0] | {"fusion": "medoid"} == views[1]

    near, far = (look("medoid", 0, spread, 0)[1] for spread in (5, 14))
    weighting, cascading, medoid = map(np.array, far.curves.values())
    assert min(weighting[0], cascading[0], medoid[0]) > 0.95
    assert all(medoid[1:-1] > np.maximum(weighting, cascading)[1:-1] + 0.05)
    at = far.x.index(0.4)
    assert medoid[at] > 0.9 and max(weighting[at], cascading[at]) < 0.7
    assert np.allclose(cascading, 1 - np.array(far.x), atol=0.05)
    assert all(weighting[1 : at + 1] <= cascading[1 : at + 1])
    assert weighting[-1] > max(cascading[-1], medoid[-1])
    assert all(np.subtract(near.curves["medoid"], near.curves["weighting"]) < 0.01)


# The least roll with the largest square, and the reverse.
@pytest.mark.parametrize("choices", [(0, 2, 1, 0), (2, 0, 0, 0)])
def test_roll_and_cover_hurt_the_locator_more_than_noise(choices):
    look, (_, worst) = experiment_of(5, choices, ["about doubles", "adds under a half"])
    errors = {name: look(name, 1, 1)[1].curves["yours"] for name in ("roll", "noise", "cover")}
    growth = {name: curve[3] / curve[1] for name, curve in errors.items()}
    assert min(growth["roll"], growth["cover"]) > 1.8 and growth["noise"] < 1.5
    assert max(growth, key=growth.get) == worst["change"]


def numbers_in(picture):
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", picture.title)]


class TestTitlesGiveWhatTheQuestionsAskOfAPicture:
    def test_a_blank_map_and_its_peak(self):
        look, (lost, smallest) = experiment_of(0, (), [])
        assert numbers_in(look(**lost)[1]) == [0] and 0 < numbers_in(look(**smallest)[1])[0] < 1

    def test_the_filters_turn_to_stripes_and_then_fade(self):
        look, _ = experiment_of(1, (), [], BETAS=[0, 2, 8])
        free, sparse, starved = (numbers_in(look(beta, 1000)[0]) for beta in (0, 2, 8))
        assert sum(free) == sum(starved) == 36
        assert sparse[0] > free[0] and starved[2] > sparse[2] == free[2] == 0

    def test_soft_maps_and_shrunken_boxes(self):
        look, views = experiment_of(2, (), [], THRESHOLDS=[0.35, 0.98])
        (shrunken, soft, _), (kept, crisp, _), _ = (look(**view) for view in views)
        assert numbers_in(crisp)[2] < numbers_in(soft)[2]
        assert numbers_in(shrunken)[1] < numbers_in(kept)[0] / 2 < numbers_in(kept)[1]

    def test_which_votes_are_strays(self):
        look, views = experiment_of(4, (), [])
        titles = [numbers_in(look(**view)[0]) for view in views[1:]]
        outvoted, misled = (np.array(numbers[1:-2]) for numbers in titles)
        assert titles[1][-1] > 1  # several votes lie together, away from the truth
        assert 0.5 < np.mean(outvoted <= 3) < 1 and np.mean(misled <= 3) < 0.5

    def test_how_a_thumbnail_was_damaged(self):
        damaged = Challenge(roll=20, noise=0, cover=9).damaged("validation", 100)
        x, y = np.rint(damaged.eyes).astype(int).T
        at_eyes = damaged.images[np.arange(100), y, x].T
        is_grey = abs(at_eyes - damaged.greys[:, None]) <= 1
        assert damaged.hidden.any() and is_grey[damaged.hidden].all()
        assert is_grey[~damaged.hidden].mean() < 0.05
        x, y = damaged.squares.astype(int).T
        assert np.allclose(damaged.images[np.arange(100), y, x], damaged.greys, atol=1)
        across, down = (damaged.eyes[:, 1] - damaged.eyes[:, 0]).T
        assert np.allclose(abs(np.degrees(np.arctan2(down, across))), abs(damaged.turns))

"""The figures, controls and exercises of lesson 09."""

import numpy as np
import pytest
from lesson_helpers import assert_controls_work, assert_judged_rightly, exercises_of

from eyelab.checks import papers as check
from eyelab.plots.papers import CurvesPlot, DirectionsPlot, SeedPlot, SubgroupPlot
from eyelab.plots.peers import TradeOffPlot
from eyelab.results import Results, load_results
from eyelab.widgets.peers import explore_trade_off


def table(*runs):
    return Results("", "", list(runs))


def tool(name, ms, ms_p99, **scores):
    return {"set": "bioid", "name": name, "ms": ms, "ms_p99": ms_p99} | scores


def gain(with_idea, without, ddof=1):
    gains = with_idea - without
    return gains.mean(), gains.std(ddof=ddof) / np.sqrt(len(gains))


def gain_from_sums(with_idea, without):
    gains, n = with_idea - without, len(without)
    return [sum(gains) / n, ((gains @ gains - sum(gains) ** 2 / n) / (n - 1) / n) ** 0.5]


def front(times, errors):
    no_worse = (times[:, None] <= times) & (errors[:, None] <= errors)
    return ~(no_worse & ~no_worse.T).any(axis=0)


def front_by_loop(times, errors):
    tools = list(zip(times, errors, strict=True))
    return [all((t, e) == own or t > own[0] or e > own[1] for t, e in tools) for own in tools]


def shares(right, persons):
    return [right[persons == person].mean() for person in set(persons)]


def shares_by_counting(right, persons):
    who = np.unique(persons, return_inverse=True)[1]
    each = np.bincount(who, right) / np.bincount(who)
    return each.mean(), each.min()


RIGHT = {
    "paired_gain": [gain, gain_from_sums],
    "unbeaten": [front, front_by_loop],
    "share_by_person": [lambda *a: (np.mean(shares(*a)), min(shares(*a))), shares_by_counting],
}
WRONG = [
    ("paired_gain", lambda a, b: gain(b, a), "minus"),
    ("paired_gain", lambda a, b: gain(a, b, ddof=0), "n - 1"),
    ("paired_gain", lambda a, b: ((a - b).mean(), (a - b).std(ddof=1)), "one seed"),
    ("paired_gain", lambda a, b: (3, np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 3)), "paired"),
    ("unbeaten", lambda t, e: ~front(t, e), "beaten ones"),
    ("unbeaten", lambda t, e: front(t, -e), "fewer errors"),
    ("unbeaten", lambda t, e: (t == t.min()) | (e == e.min()), "between"),
    ("unbeaten", lambda t, e: ~((t[:, None] <= t) & (e[:, None] <= e)).any(axis=0), "itself"),
    ("unbeaten", lambda t, e: ~((t[:, None] < t) & (e[:, None] < e)).any(axis=0), "as accurate"),
    ("unbeaten", lambda t, e: ((t[:, None] <= t) & (e[:, None] <= e)).sum(axis=0) == 1, "equal"),
    ("share_by_person", lambda r, p: (r.mean(), min(shares(r, p))), "over photos"),
    ("share_by_person", lambda *a: (np.mean(shares(*a)), max(shares(*a))), "lowest"),
]


@pytest.mark.parametrize("name", exercises_of(check))
def test_an_exercise_tells_unsolved_right_and_wrong_apart(name):
    assert_judged_rightly(getattr(check, name), RIGHT, WRONG)


def test_every_control_changes_the_picture_and_changes_it_back():
    plot = TradeOffPlot(load_results("peers_locators"), load_results("peers_detectors"))
    assert_controls_work(explore_trade_off(plot))


def test_the_ring_is_on_the_most_accurate_tool_within_the_budget():
    locators = table(
        tool("slow", 5, 6, **{"within_0.05": 90, "within_0.1": 99}),
        tool("quick", 1, 8, **{"within_0.05": 70, "within_0.1": 99}),
    )
    plot = TradeOffPlot(locators, table(tool("only", 2, 3, f1=0.9), tool("timed alone", 1, 1)))
    assert plot.update(0.05, 10).best == {"locators": "slow", "detectors": "only"}
    assert plot.update(0.05, 1.5).best == {"locators": "quick", "detectors": None}
    assert plot.update(0.1, 10).best["locators"] == "quick"
    assert plot.update(0.1, 7, "99th percentile").best["locators"] == "slow"


def test_a_dot_stands_in_its_runs_row_and_a_star_in_the_papers():
    runs = table(*({"r": r, "f1": f1} for r, f1 in ((2, 0.5), (0, 0.7), (2, 0.6))))
    plot = SeedPlot({"A": runs}, "r = {r}", "f1", "F1", published={"A": {"r = 0": 0.9}})
    dots, stars = plot.axes["A"].lines
    assert [label.get_text() for label in plot.axes["A"].get_yticklabels()] == ["r = 2", "r = 0"]
    assert dots.get_xydata().tolist() == [[0.5, 0], [0.7, 1], [0.6, 0]]
    assert stars.get_xydata().tolist() == [[0.9, 1]]


def test_a_curve_is_the_mean_over_the_seeds():
    runs = table({"name": "a", "curve": [0, 40]}, {"name": "a", "curve": [10, 60]})
    assert CurvesPlot({"A": runs}).axes["A"].lines[0].get_xydata().tolist() == [[0, 5], [0.01, 50]]


def test_each_direction_has_a_line_for_each_seed():
    results = load_results("niu_table_1")
    lines = DirectionsPlot(results).axes["vertical detection"].lines
    expected = [results.where(direction="vertical", seed=s).column("detection") for s in range(3)]
    np.testing.assert_array_equal([line.get_ydata() for line in lines], expected)


def test_each_group_is_named_beside_its_own_score():
    results = load_results("subgroups")
    plot = SubgroupPlot(results)
    names = [label.get_text() for label in plot.axes["within_0.05"].get_yticklabels()]
    for measure, axes in plot.axes.items():
        [run] = results.where(measure=measure, group="spectacles").runs
        row = names.index(f"spectacles ({run['people']})")
        assert axes.collections[1].get_offsets()[row].tolist() == [run["score"], row]

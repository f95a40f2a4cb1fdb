"""The figure of `eyelab track --plot`."""

from array import array

import numpy as np
import pytest

from eyelab.plots.openness import MAX_PANELS, STEPS, OpennessPlot
from eyelab.video import Blink
from eyelab.video.summary import Person


def person(track, spans, blinks=()):
    times = np.concatenate([np.linspace(a, b, round(10 * (b - a)) + 1) for a, b in spans])
    return Person(track, spans, 0, list(blinks), array("d", times), array("f", [0.75] * len(times)))


def extents(collection):
    return [tuple(path.get_extents().intervalx) for path in collection.get_paths()]


def test_the_line_is_broken_at_a_gap_and_an_unended_closure_stops_there():
    blinks = [Blink(1, 0.5, 0.7), Blink(1, 1.0, None), Blink(1, 3.5, 4.5)]
    [axes] = OpennessPlot([person(1, [(0, 2), (3, 5)], blinks)], 5).axes.values()
    (seen, closures), (marks, line) = axes.collections, axes.lines
    assert extents(seen) == [(0, 2), (3, 5)] and extents(closures) == [(1, 2), (3.5, 4.5)]
    assert marks.get_xdata() == pytest.approx([0.6])
    assert np.nanmax(np.diff(line.get_xdata())) == pytest.approx(0.1)


def test_an_hour_is_drawn_in_steps_with_its_gap():
    [axes] = OpennessPlot([person(1, [(0, 895), (1800, 3600)])], 3600).axes.values()
    medians, minutes, _ = axes.patches[-1].get_data()
    assert len(medians) == STEPS and set(medians[~np.isnan(medians)]) == {0.75}
    assert minutes[:-1][np.isnan(medians)][[0, -1]] == pytest.approx([15, 29.85])


def test_of_very_many_people_those_seen_longest_get_a_panel():
    plot = OpennessPlot([person(n, [(0, n)]) for n in range(1, MAX_PANELS + 4)], 50)
    assert plot.axes[0].get_title("left").startswith("Track 4:") and len(plot.axes) == MAX_PANELS
    assert f"Of {MAX_PANELS + 3} tracks" in plot.figure.get_supxlabel()


def test_a_clip_without_a_face_or_a_length_still_gives_a_figure(tmp_path):
    OpennessPlot([], 0).save(tmp_path / "a.svg")
    assert "No face was found" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    OpennessPlot([Person(1)], 500).save(tmp_path / "b.png")

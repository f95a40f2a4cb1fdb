"""Whatever the checks tick, the experiments take: it gives the model answer's charts."""

from decimal import Decimal
from functools import cache

import numpy as np
import pytest
from assignment_helpers import assignments_of, checks_of

from eyelab.plots.experiment import Chart, ExperimentPlot

# Small enough for gradients by finite differences, and for loops over pixels.
SHORTENED = [
    dict(SIDES=[12, 36]),
    dict(SIDE=3, UNITS=6, BETAS=[0, 1], STEPS=[3], BATCH_SIZE=4, UNSEEN_COUNT=8),
    dict(THRESHOLDS=[0.35, 0.5], TRAINING=dict(steps=2, batch_size=1, learning_rate=1e-6)),
    dict(FEATURES=4, ROUNDS=range(1, 4), FLIPPED=[0.1]),
    dict(STRAYS=[0, 0.4], SPREADS=[14]),
    dict(FACTORS=[0, 1]),
]
VIEWS = [
    dict(side=12, frame=0),
    dict(beta=1, step=3),
    dict(loss="Tversky", threshold=0.5, frame=0),
    dict(learner="gentle", flipped=0.1),
    dict(fusion="medoid", strays=0.4, spread=14, region=0),
    dict(change="roll", factor=1, rank=1),
]
NUMBERS = {
    "longdouble": lambda value: np.array(value, np.longdouble)[()],
    "decimals": lambda value: np.vectorize(Decimal, [object])(np.array(value, float)).tolist(),
}


def in_style(question, style):
    """A right answer: one of the source's, or the model with its results in another type."""
    if style not in NUMBERS:
        return question.function(getattr(question, style))
    model, convert = question.function(question.solution), NUMBERS[style]

    def converted(*inputs):
        answer = model(*inputs)
        if isinstance(answer, tuple):
            return list(map(convert, answer))
        return None if answer is None else convert(answer)

    return converted


def mean_eyes(convert):
    """An entry to the open challenge, which has no `other` and no `another`."""
    return lambda _, eyes: lambda stack: convert([eyes.mean(axis=0).tolist()] * len(stack))


@cache
def curves_of(index, style):
    assignment, check = assignments_of(None)[index], checks_of(index)
    names = {"np": np, "check": check, "fit_locator": mean_eyes(NUMBERS.get(style, list))}
    for name, question in assignment.checked.items():
        names[name] = in_style(question, style)
        assert getattr(check, name).passes(names[name])
    for part in assignment.parts:
        if part.kind in ("given", "experiment"):
            exec(part.text.split("\nexperiment")[0], names)
    assert SHORTENED[index].keys() <= names.keys()
    names.update(SHORTENED[index])
    look = names["prepare"]()
    ExperimentPlot(look, **VIEWS[index]).png()
    charts = [panel for panel in look(**VIEWS[index]) if isinstance(panel, Chart)]
    return np.array([curve for chart in charts for curve in chart.curves.values()])


@pytest.mark.parametrize("style", ["other", "another", *NUMBERS])
@pytest.mark.parametrize("index", range(6))
def test_a_ticked_answer_runs_its_experiment(index, style):
    curves = curves_of(index, style)
    assert curves.dtype == float and curves.any()
    assert np.allclose(curves, curves_of(index, "solution"), atol=0.01)

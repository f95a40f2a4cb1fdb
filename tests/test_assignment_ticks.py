"""A tick predicts the mark: in 20 courses, wrong answers get no tick, and right ones pass all.

A mutant that is still right is listed in `mutants/aN.txt`, as `name: line  # why`. There, NUMBER
stands for a constant that the course picks, and "only with `code`" names the variant that is meant.
"""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from assignment_helpers import assignments_of, questions_of
from mutation import mutants

from eyelab.checks.stored import to_json
from eyelab.course.cases import SIZES

SECRETS = [f"course {number}" for number in range(20)]
QUESTIONS = [
    (index, name) for index, each in enumerate(assignments_of(None)) for name in each.checked
]
FRACTION = re.compile(r"\d+\.\d+")
pytestmark = pytest.mark.parametrize(
    ("index", "name"), QUESTIONS, ids=[name for _, name in QUESTIONS]
)

ALONG_THE_AXES = "np.abs(places[:, None] - places).sum(axis=2)"
BETWEEN_CENTRES = "(box[:2] + box[2:] - true[:2] - true[2:]) / 2"
TOTAL = "columns[run[0] : run[1]].sum()"
MEDOID = "distances.sum(axis=1).argmin()"
# Misreadings of the text, which no change of one symbol gives.
MISREADINGS = {
    "boxes_in_patch": [
        "inside[:, :2]).prod(axis=1) ==> inside[:, :2]) / (moved[:, 2:] - moved[:, :2])\n"
        "inside[shown ==> inside[shown.min(axis=1) * whole",
        "* whole] ==> * whole * 1.008]",
        "clip(0, side) ==> clip(0, side - 1)",
        "moved = boxes - ==> moved = boxes.astype(int) -",
    ],
    "dome_map": ["in boxes: ==> in boxes.round():", "return labels ==> return labels.astype(int)"],
    "merge_tapered": [
        "weights > 0) ==> weights > 0).clip(max=1)",
        "weights > 0) ==> weights > 0).clip(min=-1)",
    ],
    "moment_boxes": [
        "1 / 12 ==> 0",
        "sorted(runs[-2:]) ==> runs[-2:][::-1]",
        "np.reshape(boxes, ==> np.reshape(sorted(boxes),",
        f"{TOTAL} ==> label_map[:, run[0] : run[1]].sum()",
        f"{TOTAL} ==> np.count_nonzero(kept[:, run[0] : run[1]])",
        f"{TOTAL} ==> (kept[:, run[0] : run[1]] - threshold).clip(0).sum()",
        f"{TOTAL} ==> kept[:, run[0] : run[1]].max()",
        f"{TOTAL} ==> columns[run[0] : run[1]].max()",
        f"{TOTAL} ==> columns[run[0] : run[1]].mean()",
    ],
    "gentle_round": [
        "(y - means[row]) ** 2 ==> (abs(y - means[row]) * (abs(y - means[row]) >= 1))"
    ],
    "centre_f_score": [
        "np.hypot(*( ==> sum(abs(",
        f"if distance(box, true) ==> if np.abs({BETWEEN_CENTRES}).sum()",
        f"if distance(box, true) ==> if np.abs({BETWEEN_CENTRES}).max()",
        f"[distance(box, true) for ==> [np.abs({BETWEEN_CENTRES}).sum() for",
        "[distance(box, true) for ==> [distance(box, true) / (true[2] - true[0]) for",
        "(true[2] - true[0]) ==> (true[3] - true[1])",
        "(true[2] - true[0]) ==> (true[2] - true[0] + 1)",
        "in found_boxes: ==> in found_boxes[::-1]:",
        "    waiting.pop(nearest) ==> waiting.pop(nearest)",
    ],
    "stage_thresholds": [
        "np.ceil ==> np.round",
        "np.ceil(eyes ==> np.ceil(alive.sum()",
    ],
    "cascade_order": [
        "costs** ==> costs + 0 * ",
        "counts / costs ==> counts - costs",
        "costs** ==> costs**0.05 / costs**",
        "costs** ==> costs**-0.05 / costs**",
    ],
    "mean_shift_vote": [
        "np.sum((centres - location) ** 2, axis=1) ==> np.abs(centres - location).sum(axis=1) ** 2",
        "(scores)] ==> (scores)].copy()\nlocation = weights ==> location[:] = weights",
    ],
    "medoid_fusion": [
        f"distances.sum(axis=1) ==> {ALONG_THE_AXES}.sum(axis=1)",
        f"near = distances[ ==> near = {ALONG_THE_AXES}[",
        "near = distances[ ==> near = np.abs(places[:, None] - places).max(axis=2)[",
        "near = distances[ ==> near = (distances**2)[",
        "distances.sum(axis=1) ==> (distances**2).sum(axis=1)",
        "distances.sum(axis=1) ==> distances.max(axis=1)",
        "distances.sum(axis=1).argmin() ==> -1 - distances.sum(axis=1)[::-1].argmin()",
        f"{MEDOID} ==> np.lexsort([*places.T[::-1], distances.sum(axis=1)])[0]",
        f"{MEDOID} ==> np.lexsort([*places.T, distances.sum(axis=1)])[0]",
        f"{MEDOID} ==> np.lexsort([*-places.T[::-1], distances.sum(axis=1)])[0]",
        "place is not None ==> np.any(place)",
    ],
    "aligned_rows": ["rows.std(axis=1, ==> rows.std(ddof=1, axis=1,"],
}


@cache
def every_variant(index, name):
    secrets = [None, *(f"course {number}" for number in range(60))]
    return {assignments_of(secret)[index].questions[name].solution for secret in secrets}


def wrong_answers(question):
    """Mutants, misreadings, and constants that are a little off, each with what differs."""
    solution = question.solution
    yield from mutants(solution, question.name, {"np": np})
    for change in [*MISREADINGS.get(question.name, []), *(m.change for m in question.mistakes)]:
        yield change, question.function(question.variant(change))
    for found in FRACTION.finditer(solution):
        for near in (float(found[0]) * 0.9, float(found[0]) * 1.1):
            code = f"{solution[: found.start()]}{near}{solution[found.end() :]}"
            yield f"{near} for {found[0]}", question.function(code)


def listed_as_right(index, question):
    path = Path(__file__).parent / "mutants" / f"a{index + 1}.txt"
    for row in path.read_text(encoding="utf-8").splitlines():
        name, line, reason = re.fullmatch(r"(\w+): (.*)  # (.+)", row).groups()
        variant = re.match(r"only with `(.*?)`|", reason)[1] or ""
        if name == question.name and variant in question.solution:
            yield line


def ticked_wrong_answers(index, name, secrets):
    """For each course: its question, and what differs in each wrong answer that it ticks."""
    hard = {}
    for secret in secrets:
        question, visible, _ = questions_of(secret, index)[name]
        if question.solution not in hard:
            # The examples are the same in every course, so what fails them is tried only once.
            examples = replace(visible, cases=visible.cases[: -len(SIZES)])
            hard[question.solution] = [
                each for each in wrong_answers(question) if examples.passes(each[1])
            ]
        ticked = [change for change, wrong in hard[question.solution] if visible.passes(wrong)]
        yield question, {FRACTION.sub("NUMBER", change) for change in ticked}


def in_float32(function):
    def narrowed(value):
        if isinstance(value, list):
            return list(map(narrowed, value))
        return value.astype(np.float32) if getattr(value, "dtype", None) == np.float64 else value

    return lambda *inputs: function(*map(narrowed, inputs))


def test_no_wrong_answer_is_ticked(index, name):
    for question, ticked in ticked_wrong_answers(index, name, SECRETS):
        assert ticked == set(listed_as_right(index, question))


def test_no_other_variants_solution_is_ticked(index, name):
    assert len(every_variant(index, name)) >= 4
    for secret in [None, *SECRETS]:
        question, visible, _ = questions_of(secret, index)[name]
        ticked = {
            code for code in every_variant(index, name) if visible.passes(question.function(code))
        }
        assert ticked == {question.solution}


def test_right_answers_in_other_styles_are_ticked_and_marked(index, name):
    for secret in [None, *SECRETS]:
        question, visible, hidden = questions_of(secret, index)[name]
        model, other, another = map(
            question.function, [question.solution, question.other, question.another]
        )
        for right in (other, another, in_float32(model), in_float32(another)):
            assert visible.passes(right) and hidden.passes(right), hidden.judge(right).message


def test_remembering_the_visible_cases_earns_nothing(index, name):
    for secret in SECRETS:
        _, visible, hidden = questions_of(secret, index)[name]
        table = {to_json(tuple(case.inputs.values())): case.expected for case in visible.cases}

        def remembered(*inputs, table=table, usual=visible.cases[0].expected):
            return table.get(to_json(inputs), usual)

        assert visible.passes(remembered) and not hidden.passes(remembered)


def test_each_typical_mistake_gets_its_own_hint(index, name):
    for secret in [None, *SECRETS[:8]]:
        question, visible, _ = questions_of(secret, index)[name]
        for mistake in question.mistakes:
            message = visible.judge(question.function(mistake.code)).message
            assert f"Hint: {mistake.hint}." in message, message
            assert "result 1" not in message and len(message.splitlines()) <= 40, message

"""Students' answers to the two workshops, which were written without sight of the checks.

In `workshop_answers/`, each stands under a line `# %% what is wrong with it, or its style`.
"""

import linecache
import re
from pathlib import Path

import numpy as np
import pytest

from eyelab.checks import Workshop, cascade_workshop, label_map_workshop
from eyelab.checks.attempts import attempt
from eyelab.checks.differences import agree
from eyelab.checks.solutions import load_solutions, solution_source

STEPS = {step.name: step for step in label_map_workshop.STEPS + cascade_workshop.STEPS}
GIVEN = "SIZE, SIDE = (32, 18), 16\nsigmoid = lambda z: (1 + np.tanh(z / 2)) / 2\n"


def answers(kind):
    for path in sorted((Path(__file__).parent / "workshop_answers").glob(f"*_{kind}.txt")):
        for number, text in enumerate(path.read_text(encoding="utf-8").split("# %% ")[1:], 1):
            yield pytest.param(text.partition("\n")[2], id=f"{path.stem}-{number}")


def typed(source):
    """The step and the function that `source` defines, with the other steps borrowed."""
    step = STEPS[re.search(r"^def (\w+)", source, re.MULTILINE)[1]]
    names = load_solutions(step.lesson) | {"__name__": "__main__", "rng": np.random.default_rng(0)}
    linecache.cache["<cell>"] = len(source), None, source.splitlines(True), "<cell>"
    exec(GIVEN if step.lesson == "05b" else "SIZE = 16", names)
    exec(compile(source, "<cell>", "exec"), names)
    return step, names[step.name]


def feedback(source):
    step, function = typed(source)
    return step.judge(function).message


def edited(name, *changes):
    source = solution_source(STEPS[name].lesson, name)
    for right, wrong in zip(changes[::2], changes[1::2], strict=True):
        assert right in source
        source = source.replace(right, wrong)
    return source


@pytest.mark.parametrize("source", list(answers("right")))
def test_a_right_answer_is_ticked(source):
    message = feedback(source)
    assert message.startswith("✓"), message


@pytest.mark.parametrize("source", list(answers("wrong")))
def test_a_wrong_answer_is_told_so_in_few_lines_and_with_no_false_hint(source):
    step, function = typed(source)
    message = step.judge(function).message
    assert message.startswith("✗") and len(message.splitlines()) <= 50, message
    if mistaken := step.mistaken_solutions.get(message.partition("Hint: ")[2][:-1]):
        for case in step.random_cases(seed=1):  # which neither of them has met
            one, other = (attempt(each, case.inputs).answer for each in (function, mistaken))
            assert agree(one, other, step.tolerance), message


LEFTS = "rng.integers(width - side + 1, size=count)"
FRAMES = "rng.integers(frame_count, size=count)"
ALL_WINDOWS = "np.lib.stride_tricks.sliding_window_view(maps, (side, side), (1, 2))"
SLIPS = [
    (("train", "batch_loss(layers)", "batch_loss(layers)[0], layers"), "Wrong: W of layer 0"),
    (("train", "decay * W", "decay * dW"), "times W itself"),
    (("paint_map", "paint(np.array([", "(list(map(paint, [", "]))", "])))"), "all the patches"),
    (
        ("random_patches", LEFTS, "np.minimum(rng.integers(width, size=count), width - side)"),
        "uneven draws of x",
    ),
    (("random_patches", LEFTS, LEFTS.replace(" + 1", "")), "x from 0 to 1, where it should"),
    (("random_patches", FRAMES, "np.arange(count) % frame_count"), "order that is not random"),
    (("random_patches", LEFTS, f"np.random.default_rng(1){LEFTS[3:]}"), "the same values of x"),
    (
        ("random_patches", "    numbers =", f"    {ALL_WINDOWS}.max(axis=(3, 4))\n    numbers ="),
        "so slow",
    ),
    (
        (
            "train",
            "losses.append(loss)",
            "losses.append(loss if len(losses) < 500 else losses.mean())",
        ),
        "when the notebook trains for 6,000 steps",
    ),
    (("boosted_scores", "integrals, features", "integrals, features[0]"), "`features` is int64"),
    (("clean_labels", ">= min_response", ">= 0.02"), "never uses its parameter `min_response`"),
    (("dae_loss", "restored - clean", "clean - restored"), "opposite sign"),
    (("backward", "delta @ W.T", "delta @ W"), "at line 7: gradient = delta @ W"),
    (("backward", "sum(axis=0)", "sum(axis=0) * (1 + (n == 1))"), "Wrong: db of layer 1"),
    (("make_stage", ".mean()", ".sum() / len(positives)"), "a fraction of the negatives"),
    (("make_stage", "int(", "round("), "round the position of that score down"),
    (("best_stump", "weights[labels == -1].sum()", "0"), "the running sum starts too low"),
    (
        ("best_stump", "return column", "return float(column)"),
        "For the column, it needs one value of",
    ),
    (("haar_responses", "sum(axis=2)", "sum(axis=2).tolist()"), "it needs an array"),
    (("cascading", "if location is not None", "if True"), "Wrong: the location"),
    (
        ("bootstrap_negatives", "negatives[accepts([stage], negatives)]", "negatives"),
        "the negatives that are left = [6]",
    ),
    (("bootstrap_positives", " and ", " or "), "Wrong: the number of cascades"),
    (
        (
            "vote",
            "    distances =",
            "    while len(centres) or radius:\n        pass\n    distances =",
        ),
        "did not finish",
    ),
]


@pytest.mark.parametrize(("changes", "told"), SLIPS, ids=[changes[0] for changes, _ in SLIPS])
def test_a_slip_is_named(changes, told):
    message = feedback(edited(*changes))
    assert message.startswith("✗") and told in message, message


@pytest.mark.parametrize("dtype", ["bool", "np.uint8"])
def test_labels_of_0_and_1_may_have_any_type(dtype):
    source = edited("random_patches", "np.array(labels)", f"np.array(labels, {dtype})")
    assert feedback(source).startswith("✓")


def test_going_back_to_a_step_checks_it_as_strictly():
    """The student's later steps call it by its name in the notebook."""
    later = [edited(name) for name in ("bootstrap_negatives", "bootstrap_positives")]
    narrow = edited("accepts", "return alive", "return np.isin(np.arange(len(alive)), NUMBERS)")
    narrow = narrow.replace("NUMBERS", "np.flatnonzero(alive).astype(np.uint16)")
    step, function = typed("\n".join([narrow, *later]))
    others = {name: function.__globals__[name] for name in STEPS if name.startswith("bootstrap")}
    assert step.judge(function, others).status == "wrong"


def test_an_interrupted_check_lends_the_solution():
    step, function = typed("def stack(first, second, last):\n    raise KeyboardInterrupt")
    with pytest.raises(KeyboardInterrupt, match="borrowed"):
        Workshop(label_map_workshop.STEPS).step(function)
    assert step.passes(function.__globals__["stack"])

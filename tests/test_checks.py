import json
import sys
import time
from fractions import Fraction

import numpy as np
import pytest

from eyelab.checks import Case, CheckFailed, Exercise, Requirement, confirm
from eyelab.checks.attempts import attempt
from eyelab.checks.differences import Each
from eyelab.checks.stored import load_exercises

GRID = np.array([[1.0, 2.0, 4.0], [8.0, 16.0, 32.0]])
double = Exercise(
    "double",
    [
        Case({"x": GRID}, 2 * GRID, {"that is the square": GRID**2}),
        Case(
            {"x": -GRID.T.repeat(2, 1)},
            -2 * GRID.T.repeat(2, 1),
            {"that is the square": GRID.T.repeat(2, 1) ** 2},
        ),
    ],
)


def unwritten(x):
    raise NotImplementedError


def in_place(x):
    x *= 2
    return x


@pytest.mark.parametrize("function", [lambda x: ..., lambda x: None, unwritten])
def test_unsolved_is_not_yet(function, capsys):
    double(function)
    assert "double: not yet" in capsys.readouterr().out


@pytest.mark.parametrize(
    "function", [lambda x: x + x, lambda x: (2 * x).tolist(), lambda x: (2 * x).astype(np.int8)]
)
def test_any_right_answer_passes(function, capsys):
    double(function, strict=True)
    assert capsys.readouterr().out == "✓ double: right in all 2 cases.\n"


@pytest.mark.parametrize(
    ("function", "hint"),
    [
        (lambda x: x**2, "that is the square"),
        (lambda x: 2 * x.T, "rows and columns of the result are swapped"),
        (lambda x: x, "is 0.5 times what it should be"),
        (lambda x: 2 * x / len(x), "is 1 / `x.shape[0]` times"),
        (lambda x: -2 * x, "the sign of the result is reversed"),
        (lambda x: 2 * x + 1, "is 1 too large"),
        (lambda x: np.flip(2 * x), "in reverse order"),
        (lambda x: 2 * x.ravel(), "is (6,), and should be (2, 3)"),
        (lambda x: np.roll(2 * x, 1), "right, but in the wrong positions"),
        (lambda x: x / 0, "division by 0"),
        (lambda x: str(x), "Wrong: the result"),
        (lambda x: [x[0], x], "Wrong: the result"),
        (lambda x: 2 * x if len(x) == 2 else None, "None"),
        (lambda x: x.fill(0), "changes its input `x`"),
        (lambda x: print(x.shape), "It printed: (2, 3)"),
        (lambda x: None if x.any() else 1, "always returns None"),
        (lambda x: 2 * GRID, "Besides its parameters, it reads `GRID`"),
        (lambda x: np.ones((2, 3)), "never uses its parameter `x`"),
        (lambda x: 0 < x < 1, "(a < x) & (x < b)"),
        (lambda x: sys.exit(len(x)), "SystemExit"),
        (lambda x: np.ma.array(x[0, :0]), "shape of the result is (0,)"),
        (lambda x: x[9], "IndexError"),
        (in_place, "changes its input `x`"),
    ],
)
def test_wrong_answers_get_their_input_and_what_is_wrong(function, hint, recwarn, capsys):
    verdict = double.judge(function)
    assert verdict.status == "wrong"
    assert "with x = " in verdict.message and hint in verdict.message, verdict.message
    assert not recwarn and not capsys.readouterr().out
    assert not double.passes(function)


def test_lost_fractions_are_named_only_where_they_are_lost():
    half = Exercise("half", [Case({"x": GRID + 0.5}, (GRID + 0.5) / 2)])
    assert "array of integers" in half.judge(lambda x: (x / 2).astype(int) + 1).message
    assert "are cut off" in half.judge(lambda x: x // 2).message
    assert "fractions" not in half.judge(lambda x: x / x).message


def test_expected_and_got_are_read_one_after_the_other():
    lines = double.judge(lambda x: np.minimum(2 * x, 50)).message.splitlines()
    assert lines[3:] == [
        "  Wrong: the result, in 1 of 6 places, first at [1, 2]",
        "      expected [[ 2,  4,  8],",
        "                [16, 32, 64]]",
        "      but got  [[ 2,  4,  8],",
        "                [16, 32, 50]]",
    ]


def test_an_error_shows_the_students_line_and_its_variables():
    def helper(row):
        return row @ row[:2]

    message = double.judge(lambda x: helper(x[0])).message
    assert "helper(x[0])" in message and ": return row @ row[:2]\n" in message
    assert message.endswith("where `row` is float64 of the shape (3,)")


def test_an_endless_loop_is_stopped_once_and_shown():
    calls, tracer = [], sys.gettrace()

    def endless(x):
        calls.append(x)
        while len(x) > 0 or x.any():
            try:
                x = x + 1
            except Exception:
                continue

    message = double.judge(endless).message
    assert "did not finish" in message and "while len(x) > 0 or x.any():" in message
    assert len(calls) == 1 and sys.gettrace() is tracer


def test_an_endless_loop_on_one_line_is_stopped_too():
    names = {}
    exec("def spin():\n    while True: pass", names)
    assert attempt(names["spin"], {}, seconds=0.05).is_endless


def test_an_endless_loop_is_not_hidden_by_a_bare_except():
    def swallows():
        try:
            while True:
                continue
        except:  # noqa: E722
            return None

    assert attempt(swallows, {}, seconds=0.05).is_endless


def test_waiting_or_one_slow_call_of_a_library_is_no_endless_loop(monkeypatch):
    monkeypatch.setattr("eyelab.checks.attempts.LONGEST_LOOK", 0.01)

    def slow():
        for _ in range(3):
            time.sleep(0.05)
            sum(range(5 * 10**6))
            sum(number for number in range(300))
        return 2

    assert attempt(slow, {}, seconds=0.05).answer == 2


def test_an_unwritten_function_still_shows_what_it_prints():
    assert double.judge(lambda x: print(x.shape) or ...).message.endswith("It printed: (2, 3)")


def test_an_exact_fraction_is_a_number():
    assert Exercise("third", [Case({}, 1 / 3)]).passes(lambda: Fraction(1, 3))


def test_a_list_that_contains_itself_is_not_followed():
    def appends_itself(x):
        answer = [x]
        answer.extend([answer, answer])
        return answer

    assert "contains itself" in double.judge(appends_itself).message


def test_a_function_cannot_spoil_the_cases():
    double.judge(in_place)
    assert double.judge(lambda x: 2 * x).status == "passed"


def test_each_part_of_an_answer_is_compared_under_its_name():
    right = 9, [(1, [3, 6]), (2, [4, 5])]
    names = "L", Each("layer", ("dW", "db"))
    loss = Exercise("loss", [Case({"x": 3}, right)], returns=names)

    def feedback(answer):
        return loss.judge(lambda x: x and answer).message

    assert feedback([9.0, ((1, np.array([3, 6])), [2, (4, 5)])]).startswith("✓")
    message = feedback((9, [(1, [3, 6]), (2, [-4, -5])]))
    assert "Wrong: db of layer 2" in message and "Right here: L, layer 1, dW of layer 2." in message
    assert "Wrong: the number of layers" in feedback((9, [(1, [3, 6])]))
    assert "expected (L, a list of layers, each (dW, db))" in feedback(9)
    assert "Wrong: layer 1\n      expected (dW, db)" in feedback((9, [1, 2]))


def test_a_part_without_a_name_gets_its_number():
    both = Exercise("both", [Case({"x": 3}, (9, [3, 6]))])
    assert "Wrong: result 2" in both.judge(lambda x: (x * x, [1, 2])).message


def test_empty_is_right_only_where_nothing_is_expected():
    nothing = Exercise("nothing", [Case({}, np.empty((0, 4)))])
    assert nothing.judge(lambda: []).status == "passed"
    assert nothing.judge(lambda: [[0, 0, 0, 0]]).status == "wrong"
    assert double.judge(lambda x: []).status == "wrong"


def test_a_requirement_accepts_many_answers():
    even = Exercise(
        "even", [Case({}, Requirement("an even number", lambda n: "an odd one" * (n % 2)))]
    )
    assert even.judge(lambda: 4).status == even.judge(lambda: 6).status == "passed"
    assert "expected an even number\n      but got  an odd one" in even.judge(lambda: 3).message
    assert even.judge(lambda: [3]).status == "wrong"


@pytest.mark.parametrize("function", [lambda x: ..., lambda x: x])
def test_strict_raises_unless_passed(function):
    with pytest.raises(CheckFailed, match="double"):
        double(function, strict=True)


def test_confirm_tells_without_stopping(capsys):
    confirm("it works", np.True_)
    assert capsys.readouterr().out == "✓ Confirmed: it works.\n"
    confirm("it works", False)
    assert capsys.readouterr().out.startswith("✗ Not so in this run: it works.")


def test_stored_cases_may_name_their_inputs_differently():
    cases = [{"inputs": {name: 2}, "expected": 4, "slips": {}} for name in "xy"]
    verdict = load_exercises(json.dumps({"double": cases})).double.judge(lambda x: 3 * x)
    assert verdict.status == "wrong" and "expected 4" in verdict.message

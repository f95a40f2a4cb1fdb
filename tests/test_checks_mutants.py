"""Every checker passes its solution, fails each mutant of it, and gives only true hints.

A mutant that is still right is listed in `mutants/LESSON.txt`, as `name: line  # why`.
"""

import importlib
import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest
from mutation import mutants

import eyelab.checks
from eyelab.checks import Exercise
from eyelab.checks.attempts import attempt
from eyelab.checks.differences import agree
from eyelab.checks.solutions import load_solutions, solution_source

MODULES = pkgutil.walk_packages(eyelab.checks.__path__, "eyelab.checks.")
EXERCISES = {
    f"{value.lesson}-{value.name}": value
    for module in MODULES
    for value in vars(importlib.import_module(module.name)).values()
    if isinstance(value, Exercise)
}
# Those whose answers are counts, positions, verdicts or pixels.
WHOLE_NUMBERS = {
    *("crop", "mirror_box", "count_positions", "active_counts", "count_parameters", "mask_box"),
    *("label_map", "random_patches", "clean_labels", "find_boxes", "count_features", "survivors"),
    *("cascades_needed", "accepts", "unbeaten", "count_windows", "receptive_field"),
    *("blink_lengths", "match_faces", "edge_response"),
}
pytestmark = pytest.mark.parametrize("exercise", EXERCISES.values(), ids=EXERCISES)


def listed_as_right(exercise):
    path = Path(__file__).parent / "mutants" / f"{exercise.lesson}.txt"
    rows = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    parts = (row.partition(": ") for row in rows)
    return {rest[: rest.index("  # ")] for name, _, rest in parts if name == exercise.name}


def hint_of(verdict):
    return verdict.message.partition("  Hint: ")[2].removesuffix(".")


def test_the_solution_passes_cases_of_all_three_kinds(exercise):
    assert exercise.cases and exercise.boundaries and exercise.draw
    verdict = exercise.judge(exercise.solution)
    assert verdict.status == "passed", verdict.message
    assert exercise.judge(lambda *_: ...).status == "not yet"


def test_each_known_mistake_gets_its_own_hint(exercise):
    for hint, mistaken in exercise.mistaken_solutions.items():
        verdict = exercise.judge(mistaken)
        assert hint_of(verdict) == hint, verdict.message


def mutants_of(exercise):
    source = solution_source(exercise.lesson, exercise.name)
    return list(mutants(source, exercise.name, load_solutions(exercise.lesson)))


def test_every_mutant_fails_with_a_short_message_and_no_false_hint(exercise):
    survivors, unseen = set(), exercise.random_cases(seed=1)
    for number, (line, mutant) in enumerate(mutants_of(exercise)):
        # Most swaps of a variable crash at once. A tenth of those are enough to read.
        if number % 10 and attempt(mutant, exercise.cases[0].inputs).error:
            continue
        verdict = exercise.judge(mutant)
        if verdict.status == "passed":
            survivors.add(line)
        elif mistaken := exercise.mistaken_solutions.get(hint_of(verdict)):
            # The hint names a mistake, so they must also agree on cases that neither has met.
            for case in unseen:
                one, other = (attempt(each, case.inputs).answer for each in (mutant, mistaken))
                assert agree(one, other, exercise.tolerance), (line, verdict.message)
        assert len(verdict.message.splitlines()) <= 50, verdict.message
        assert not re.search(r"result \d", verdict.message), "each part needs a name"
    assert survivors == listed_as_right(exercise)


def test_the_cases_have_fractions_so_that_an_array_of_integers_fails(exercise):
    def leaves(value):
        is_nested = isinstance(value, list | tuple)
        return [leaf for item in value for leaf in leaves(item)] if is_nested else [value]

    def has_fractions(value):
        arrays = map(np.asarray, leaves(value))
        return any(a.dtype.kind == "f" and (a[np.isfinite(a)] % 1).any() for a in arrays)

    calls = [attempt(exercise.solution, case.inputs).answer for case in exercise.all_cases]
    assert any(map(has_fractions, calls)) == (exercise.name not in WHOLE_NUMBERS)

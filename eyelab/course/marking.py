"""Marking one notebook. Nothing here touches the gradebook, so many can be marked at once."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from nbformat import NotebookNode, v4

from eyelab.course import CourseError
from eyelab.course.doubts import note_doubts
from eyelab.course.editions import Edition, cells_by_name, editions_to_try, points_of
from eyelab.course.notebooks import (
    cell_name,
    hidden_tests,
    in_experiment,
    is_answer,
    is_graded,
    is_test,
)
from eyelab.course.reading import Unreadable, read_cells
from eyelab.course.reports import Report
from eyelab.course.running import Limits, Outcome, Step, run_steps
from eyelab.course.upgrading import WITHOUT_SOLUTIONS, with_old_names
from eyelab.course.work import Work, as_text, figure_output, rebuild, work_in

MAX_NOTE = 200  # characters of an exception's message, in the table of marks
REHEARSAL = Limits(seconds=600)  # time enough to compile the kernels on a slow machine

Marked = tuple[NotebookNode, Report]  # the notebook is for the formgrader to show
Runner = Callable[[Sequence[Step]], list[Outcome]]


def rehearse(source: NotebookNode, confined: bool, whole: bool = False) -> dict[str, Outcome]:
    """Run the model solution, so that no student pays for a broken installation or test.

    It also fills the caches that each student's kernel starts from. Compiling would otherwise
    count against their time. The experiment is run only for the `whole`.
    """
    cells = [c for c in source.cells if c.cell_type == "code" and (whole or not in_experiment(c))]
    if source.metadata.get(WITHOUT_SOLUTIONS):
        cells = [cell for cell in cells if not is_test(cell)]
    steps = with_old_names([Step(cell_name(cell), cell.source) for cell in cells])
    outcomes = run_steps(steps, REHEARSAL, confined=confined, keep_caches=True)
    for step, outcome in zip(steps, outcomes, strict=True):
        if cause := outcome.error or outcome.stopped:
            raise CourseError(f"the model solution fails here, in {step.name}: {cause}")
    return {step.name: outcome for step, outcome in zip(steps, outcomes, strict=True)}


def mark(
    path: Path, editions: Sequence[Edition], other_files: Mapping[str, str], run: Runner
) -> Marked:
    """Mark on the student's own copy and on every later edition, and keep each test's best score.

    `other_files` names, for an answer's cell, a file of the student's with another answer.
    """
    latest, points = editions[-1], points_of(editions[-1].source)
    try:
        cells = read_cells(path)
        tried = editions_to_try(cells, editions)
        works = [work_in(cells, edition) for edition in tried]
    except Unreadable as error:
        report = Report(scores=dict.fromkeys(points, 0.0))
        # A file that collecting found unusable is stored empty, and its receipt says why.
        report.notes = [f"{path.name} {error}"] if path.stat().st_size else []
        report.doubts = dict.fromkeys(points, "no notebook could be run")
        return rebuild(Work(), latest.release), report

    run = cache(run)  # editions that differ only in their wording share a run
    runs = [_run(work, edition, points, run) for work, edition in zip(works, tried, strict=True)]
    (_, own), (notebook, report) = runs[0], runs[-1]
    report.notes, report.extras = own.notes, [cell.source for cell in works[0].extras]
    for question in filter(is_graded, notebook.cells):
        _take_best(question, runs, report)
    _note_answers(works[-1], notebook, report)
    note_doubts(works[0], tried[0].release, notebook, other_files, report)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = as_text(cell.source)
    show_questions(notebook, latest.source)
    return notebook, report


def show_questions(notebook: NotebookNode, source: NotebookNode) -> None:
    """Give `notebook` the text of `source`, which has the mark scheme just above the answer."""
    given = [cell for cell in source.cells if cell.cell_type == "markdown" and not is_answer(cell)]
    texts = {cell_name(cell): cell.source for cell in given}
    for cell in notebook.cells:
        cell.source = texts.get(cell_name(cell), cell.source)


def rescaled(score: float, out_of: float, points: float) -> float:
    """A `score` that was `out_of` some points, in today's `points`."""
    return round(score * points / (out_of or 1), 2)


def _take_best(question: NotebookNode, runs: list[Marked], latest: Report) -> None:
    """Put the best run of `question` in place of the `latest`. Of equals, the first counts."""
    name = cell_name(question)
    having_it = [(notebook, report) for notebook, report in runs if name in report.scores]
    notebook, best = max(having_it, key=lambda run: (run[1].scores[name], run[1].is_ticked(name)))
    if best.scores[name] != latest.scores[name]:
        latest.notes.append(f"{name}: marked as it was set before its correction, which earns more")
    latest.scores[name], latest.checks[name] = best.scores[name], best.checks.get(name, "")
    if question.cell_type == "code":
        question.outputs = cells_by_name(notebook)[name].get("outputs", [])


def _note_answers(work: Work, notebook: NotebookNode, report: Report) -> None:
    """Copy each answer into `report`, and note which question it belongs to."""
    above: list[str] = []
    for cell in notebook.cells:
        name = cell_name(cell)
        if is_answer(cell):
            report.answers[name] = cell.source if name in work.answers else ""
            above.append(name)
        if is_graded(cell):
            report.questions[name], above = above, []
        if is_answer(cell) and is_graded(cell):
            report.scores[name] = None if name in work.answers else 0.0
            if cell.cell_type == "code":
                shown = [output.data for output in cell.outputs if "data" in output]
                report.figures[name] = [data["image/png"] for data in shown]
                report.descriptions[name] = [data.get("text/plain", "") for data in shown]


def _run(work: Work, edition: Edition, points: Mapping[str, float], run: Runner) -> Marked:
    """Run all that the student can see, and only then the hidden tests. Score in today's `points`.

    So nothing that is printed for the student can have come from a hidden input.
    """
    notebook, originals = rebuild(work, edition.release), cells_by_name(edition.source)
    report = Report(notes=work.repairs, scores=dict.fromkeys(points_of(notebook), 0.0))
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    # The student's own figures are marked. They are drawn anew only if they were not saved.
    if all(c.outputs for c in cells if in_experiment(c) and cell_name(c) in work.answers):
        cells = [cell for cell in cells if not in_experiment(cell)]
    tests = list(filter(is_test, cells))
    visible = [_visible_step(cell, notebook.cells.index(cell)) for cell in cells]
    hidden = [_hidden_step(originals[cell_name(cell)]) for cell in tests]
    outcomes = run(with_old_names(visible + hidden))

    for cell, step, outcome in zip(cells, visible, outcomes, strict=False):
        saved = [] if outcome.figures else cell.outputs  # figures that could not be drawn again
        cell.outputs = _outputs(outcome) + saved
        if is_test(cell):
            report.checks[step.name] = _printed_text(outcome)
        if outcome.stopped:
            report.notes.append(f"{step.name}: {outcome.stopped}")
        elif outcome.error and cell_name(cell):
            report.notes.append(f"{step.name}: {outcome.error.splitlines()[0][:MAX_NOTE]}")
    for cell, outcome in zip(tests, outcomes[len(visible) :], strict=True):
        name, out_of = cell_name(cell), cell.metadata.nbgrader.points
        cell.outputs += _outputs(outcome, "\nWith the hidden cases:\n")
        report.scores[name] = rescaled(_score(outcome, out_of), out_of, points.get(name, 0))
        if outcome.stopped:
            report.notes.append(f"{name}: {outcome.stopped}")
    report.notes = list(dict.fromkeys(report.notes))
    return notebook, report


def _visible_step(cell: NotebookNode, index: int) -> Step:
    name = cell_name(cell)
    if not is_test(cell):
        optional = not name or in_experiment(cell)
        return Step(name or f"added cell {index + 1}", cell.source, optional=optional)
    # The hidden test gets back the names as they stand here, whatever later cells do with them.
    remember = f"get_ipython().meta[{name!r}] = dict(globals())"
    return Step(name, cell.source, setup=remember, optional=True, defines=False)


def _hidden_step(test: NotebookNode) -> Step:
    restore = f"globals().update(get_ipython().meta[{cell_name(test)!r}])"
    return Step(cell_name(test), f"{restore}\n{hidden_tests(test) or test.source}", defines=False)


def _score(outcome: Outcome, points: float) -> float:
    """A hidden test's points. As in nbgrader, a number on its last line is the score.

    Unlike in nbgrader, a warning costs nothing.
    """
    if outcome.error or outcome.stopped:
        return 0.0
    score = own_score(outcome)
    return float(points) if score is None else min(max(0.0, score), points)


def own_score(outcome: Outcome) -> float | None:
    """The number on a test's last line, if there is one."""
    number = re.sub(r"^np\.\w+\((.*)\)$", r"\1", outcome.value)  # NumPy shows np.float64(2.5)
    with suppress(ValueError):
        return float(number)
    return None


def _printed_text(outcome: Outcome) -> str:
    return "\n".join(filter(None, [outcome.text.rstrip(), outcome.error, outcome.stopped]))


def _outputs(outcome: Outcome, heading: str = "") -> list[NotebookNode]:
    text = _printed_text(outcome)
    printed = [v4.new_output("stream", name="stdout", text=f"{heading}{text}\n")] if text else []
    return printed + [figure_output(figure) for figure in outcome.figures]

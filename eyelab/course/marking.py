"""Marking one notebook. Nothing here touches the gradebook, so many can be marked at once."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode, v4

from eyelab.course import CourseError
from eyelab.course.editions import Edition, held_editions, points_of
from eyelab.course.misplaced import misplaced_work
from eyelab.course.notebooks import (
    cell_name,
    figure_output,
    hidden_tests,
    in_experiment,
    is_answer,
    is_graded,
    is_test,
)
from eyelab.course.reading import Unreadable, read_cells
from eyelab.course.running import Limits, Outcome, Step, run_steps
from eyelab.course.upgrading import WITHOUT_SOLUTIONS
from eyelab.course.work import ELSEWHERE, Work, as_text, rebuild, work_in

MAX_NOTE = 200  # characters of an exception's message, in the table of marks
REHEARSAL = Limits(seconds=600)  # time enough to compile the kernels on a slow machine

Runner = Callable[[list[Step]], list[Outcome]]


@dataclass
class Report:
    """What marking found, by cell. Feedback is made from this, so it holds nothing hidden."""

    fingerprint: str = ""  # of all that decides the automatic marks
    work: str = ""  # a hash of what the student handed in
    notes: list[str] = field(default_factory=list)
    scores: dict[str, float | None] = field(default_factory=dict)  # None: for a person to mark
    answers: dict[str, str] = field(default_factory=dict)
    questions: dict[str, list[str]] = field(default_factory=dict)  # the answers just above each
    checks: dict[str, str] = field(default_factory=dict)  # what the visible checks printed
    figures: dict[str, list[str]] = field(default_factory=dict)
    extras: list[str] = field(default_factory=list)  # what was written outside the answers' cells
    doubts: dict[str, str] = field(default_factory=dict)  # why a person must look at a question

    def evidence(self, name: str, has_lost: bool) -> list[object]:
        """All of the work that the mark for the question `name` may rest on."""
        functions = [text for cell, text in self.answers.items() if cell not in self.scores]
        # Figures that lost marks may have lost them through the functions that draw them.
        needs_functions = name not in self.answers or (name in self.figures and has_lost)
        own = self.answers.get(name), self.figures.get(name), self.extras
        return [*own, functions * needs_functions]

    def is_ticked(self, name: str) -> bool:
        """Whether the visible check of the question `name` passed."""
        return bool(re.search(r"^✓ \w+: right in all", self.checks.get(name, ""), re.MULTILINE))


def rehearse(source: NotebookNode, confined: bool, whole: bool = False) -> dict[str, Outcome]:
    """Run the model solution, so that no student pays for a broken installation or test.

    It also fills the caches that each student's kernel starts from. Compiling would otherwise
    count against their time. The experiment is run only for the `whole`.
    """
    cells = [c for c in source.cells if c.cell_type == "code" and (whole or not in_experiment(c))]
    if source.metadata.get(WITHOUT_SOLUTIONS):
        cells = [cell for cell in cells if not is_test(cell)]
    steps = [Step(cell_name(cell), cell.source) for cell in cells]
    outcomes = run_steps(steps, REHEARSAL, confined=confined, keep_caches=True)
    for step, outcome in zip(steps, outcomes, strict=True):
        if cause := outcome.error or outcome.stopped:
            raise CourseError(f"the model solution fails here, in {step.name}: {cause}")
    return {step.name: outcome for step, outcome in zip(steps, outcomes, strict=True)}


def mark_on_editions(
    path: Path, editions: Sequence[Edition], other_files: Mapping[str, str], run: Runner
) -> tuple[NotebookNode, Report]:
    """Like `mark`, with each test's better score: on the student's copy, or on the latest."""
    outcomes: dict[tuple[str, ...], list[Outcome]] = {}

    def run_once(steps: list[Step]) -> list[Outcome]:
        code = tuple(step.code for step in steps)
        if code not in outcomes:  # editions that differ only in their wording share a run
            outcomes[code] = run(steps)
        return outcomes[code]

    latest, held = editions[-1], []
    with suppress(Unreadable):  # `mark` reports it
        held = held_editions(read_cells(path), editions)
    marked = [mark(path, *edition, other_files, run_once) for edition in (*held, latest)]
    (_, own), (notebook, report) = marked[0], marked[-1]
    if not report.answers:  # no notebook could be run
        return notebook, report
    points = points_of(latest.source)
    report.notes, report.extras = own.notes, own.extras
    report.doubts = {name: why for name, why in own.doubts.items() if name in points}
    for cell in filter(is_graded, notebook.cells):
        _take_best(cell, marked, report)
        if (name := cell_name(cell)) not in own.scores:
            report.doubts[name] = "the student's copy does not have this question"
    return notebook, report


def _take_best(
    question: NotebookNode, marked: list[tuple[NotebookNode, Report]], report: Report
) -> None:
    """Give `question` its best score of those `marked`, in today's points, with that run's output.

    `report` is the one on the latest edition. Among equal scores, the student's own copy counts.
    """
    name, points = cell_name(question), question.metadata.nbgrader.points
    runs = []
    for notebook, each in marked:
        for cell in filter(is_graded, notebook.cells):
            if cell_name(cell) == name and is_test(cell) == is_test(question):
                score = rescaled(each.scores[name], cell.metadata.nbgrader.points, points)
                runs.append((score, cell, each))
    score, cell, best = max(runs, key=lambda run: (run[0], run[2].is_ticked(name)))
    if "outputs" in question:
        question.outputs = cell.get("outputs", [])
    if not is_test(question):
        report.scores[name] = best.scores[name]
        if name in best.figures:
            report.figures[name] = best.figures[name]
        return

    latest = runs[-1][0]
    if score == points:
        report.doubts.pop(name, None)
    elif best.is_ticked(name):
        why = "its check ticks it, yet it fails a hidden case: it is hard-coded, or has a rare slip"
        report.doubts.setdefault(name, why)
    if score > latest:
        report.notes.append(f"{name}: marked as it was set before its correction, which earns more")
        if score == points and best.checks[name] == report.checks[name]:
            why = f"it keeps {score:g} from the earlier hidden tests, and today's give {latest:g}"
            report.doubts[name] = why
    report.scores[name], report.checks[name] = score, best.checks[name]


def mark(
    path: Path,
    source: NotebookNode,
    release: NotebookNode,
    other_files: Mapping[str, str],
    run: Runner,
) -> tuple[NotebookNode, Report]:
    """The notebook for the formgrader to show, and the report on it.

    `other_files` names, for an answer's cell, a file of the student's with another answer.
    """
    points = points_of(release)
    report = Report(scores=dict.fromkeys(points, 0.0))
    try:
        if (work := work_in(read_cells(path), release)) is None:
            raise Unreadable("is a notebook, but not this assignment")
    except Unreadable as error:
        # A file that collecting found unusable is stored empty, and its receipt says why.
        report.notes = [f"{path.name} {error}"] if path.stat().st_size else []
        report.doubts = dict.fromkeys(points, "no notebook could be run")
        return rebuild(Work(), release), report

    notebook = rebuild(work, release)
    report.notes, report.extras = work.repairs, [cell.source for cell in work.extras]
    _note_answers(work, release, report)
    originals = {cell_name(cell): cell for cell in source.cells if cell_name(cell)}
    _run(notebook, originals, report, run)

    for cell in notebook.cells:
        name = cell_name(cell)
        if is_answer(cell) and is_graded(cell):
            report.scores[name] = None if report.answers[name] else 0.0
            if cell.cell_type == "code":
                report.figures[name] = [o.data["image/png"] for o in cell.outputs if "data" in o]
        if cell.cell_type == "markdown":
            # The source's text has the mark scheme in it, just above the answer.
            is_given = name and not is_answer(cell)
            cell.source = originals[name].source if is_given else as_text(cell.source)
    _note_doubts(work, release, other_files, report)
    return notebook, report


def rescaled(score: float | None, out_of: float, points: float) -> float:
    """A `score` that was `out_of` some points, in today's `points`."""
    return round((score or 0) * points / (out_of or 1), 2)


def _note_answers(work: Work, release: NotebookNode, report: Report) -> None:
    """Copy each answer's text into `report`, and note which question it belongs to."""
    above: list[str] = []
    for cell in release.cells:
        name = cell_name(cell)
        if is_answer(cell):
            report.answers[name] = work.answers[name].source if name in work.answers else ""
            above.append(name)
        if is_graded(cell):
            report.questions[name], above = above, []


def _note_doubts(
    work: Work, release: NotebookNode, other_files: Mapping[str, str], report: Report
) -> None:
    """Flag each question that lost marks for the instructor, if other work might earn them."""
    answers: list[str] = []
    for cell in filter(is_graded, release.cells):
        name = cell_name(cell)
        answers = report.questions[name] or answers  # two tests may share one answer
        if report.scores[name] == cell.metadata.nbgrader.points:
            continue
        if files := [
            other_files[answer] for answer in (*answers, ELSEWHERE) if answer in other_files
        ]:
            report.doubts[name] = f"{files[0]} has other work, and may be the file that was meant"
        elif report.scores[name] is not None:
            check = report.checks.get(name, "")
            if reason := misplaced_work(cell, answers, work, release, check):
                report.doubts[name] = reason
        if name in report.doubts and is_answer(cell):
            report.scores[name] = None


def _run(
    notebook: NotebookNode, originals: dict[str, NotebookNode], report: Report, run: Runner
) -> None:
    """Run all that the student can see, and only then the hidden tests.

    So nothing that is printed for the student can have come from a hidden input.
    """
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    # The student's own figures are marked. They are drawn anew only if they were not saved.
    begun = [cell for cell in cells if report.answers.get(cell_name(cell))]
    if all(cell.outputs for cell in begun if in_experiment(cell)):
        cells = [cell for cell in cells if not in_experiment(cell)]
    tests = list(filter(is_test, cells))
    visible = [_visible_step(cell, notebook.cells.index(cell)) for cell in cells]
    hidden = [_hidden_step(originals[cell_name(cell)]) for cell in tests]
    outcomes = run(visible + hidden)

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
        name = cell_name(cell)
        cell.outputs += _outputs(outcome, "\nWith the hidden cases:\n")
        report.scores[name] = _score(outcome, cell.metadata.nbgrader.points)
        if outcome.stopped:
            report.notes.append(f"{name}: {outcome.stopped}")
    report.notes = list(dict.fromkeys(report.notes))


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

"""Releasing what the instructor has changed in an assignment's source, as a new edition."""

import nbformat
from nbformat import NotebookNode
from nbgrader.nbgraderformat import MetadataValidator, ValidationError

from eyelab.course import CourseError
from eyelab.course.bundle import bundle_with, entry_name
from eyelab.course.cases import with_checks
from eyelab.course.editions import content, is_same, points_of, read_source
from eyelab.course.folder import Course, write_file
from eyelab.course.ledger import Ledger, open_ledger
from eyelab.course.marking import own_score, rehearse
from eyelab.course.notebooks import cell_name, is_answer, release_notebook, write_notebook
from eyelab.course.upgrading import WITHOUT_SOLUTIONS


def correct(course: Course, assignment: str) -> list[str]:
    """Release the source with checks that follow its solution, and say what changed.

    Nothing is replaced until the model solution has passed. After that, calling this again
    finishes whatever an interruption left undone.
    """
    with open_ledger(course, assignment) as ledger:
        name, earlier = ledger.assignment, ledger.source
    source_path, release_path = (course.notebook(step, name) for step in ("source", "release"))
    edited = read_source(source_path)
    try:
        MetadataValidator().validate_nb(edited)
        source = with_checks(edited)
        release = release_notebook(source)
        _check_solution(source, earlier)
    except (CourseError, ValidationError, RuntimeError) as error:  # the last two are nbgrader's
        cause = getattr(error, "message", error)
        raise CourseError(f"nothing was released from {source_path}: {cause}") from error
    text = f"{nbformat.writes(release)}\n".encode()
    copies = {release_path: text}
    if course.bundle.exists():
        copies[course.bundle] = bundle_with(course.bundle, entry_name(release_path), text)

    if not is_same(source, earlier):
        number = int(course.editions(name)[-1].stem)
        # Hidden tests that nobody was marked by need not be kept.
        is_needed = course.students(name) or not is_same(release, release_notebook(earlier))
        write_notebook(course.edition(name, number + bool(is_needed)), source)
    if not is_same(source, edited):
        write_notebook(source_path, source)
    for path, copy in copies.items():
        write_file(path, copy)
    with open_ledger(course, name) as ledger:
        _show_new_text(ledger)
    removed = [f"{line} is now only in {course.removed(name)}" for line in ledger.removed]
    return _changes(earlier, source) + removed


def has_edits(course: Course, assignment: str) -> bool:
    """Whether the source differs from the latest edition."""
    latest = read_source(course.editions(assignment)[-1])
    try:
        return not is_same(read_source(course.notebook("source", assignment)), latest)
    except (CourseError, AttributeError):  # it is damaged, or a question has no points
        return True


def _check_solution(source: NotebookNode, earlier: NotebookNode) -> None:
    """Raise if the model solution fails, or if a test's own score ignores its new points."""
    outcomes = rehearse(source, confined=False, whole=True)  # it is the instructor's own code
    now, then = content(source), content(earlier)
    for name, points in points_of(source).items():
        is_same_code = name in outcomes and name in then and now[name].text == then[name].text
        if is_same_code and points != then[name].points and own_score(outcomes[name]) is not None:
            raise CourseError(f"{name} works out its score on its last line: scale that too")


def _changes(earlier: NotebookNode, source: NotebookNode) -> list[str]:
    """A line for each cell that differs."""
    then, now = content(earlier), content(source)
    names_by_id = {cell.id: cell_name(cell) for cell in earlier.cells}
    lines = []
    for cell in source.cells:
        name = cell_name(cell)
        old_name = name if name in then else names_by_id.get(cell.id, "")
        if not (old := then.pop(old_name, None)):
            lines.append(f"{name}: added")
            continue
        if old_name != name:
            lines.append(f"{name}: renamed from {old_name}")
        if old.points != now[name].points:
            lines.append(f"{name}: {now[name].points or 0:g} points, and not {old.points or 0:g}")
        is_known = not (is_answer(cell) and WITHOUT_SOLUTIONS in earlier.metadata)
        if is_known and old.text != now[name].text:
            lines.append(f"{name}: new {'code' if cell.cell_type == 'code' else 'text'}")
    return lines + [f"{name}: removed" for name in then]


def _show_new_text(ledger: Ledger) -> None:
    """Put today's questions and mark scheme in the formgrader's notebooks, with no new run."""
    given = [c for c in ledger.source.cells if c.cell_type == "markdown" and not is_answer(c)]
    texts = {cell_name(cell): cell.source for cell in given}
    for path in ledger.course.root.glob(f"autograded/*/{ledger.assignment}/*.ipynb"):
        notebook = nbformat.read(path, as_version=4)
        for cell in notebook.cells:
            cell.source = texts.get(cell_name(cell), cell.source)
        write_notebook(path, notebook)

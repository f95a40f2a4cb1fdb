"""Releasing what the instructor has changed in an assignment's source, as a new edition."""

import nbformat
from nbformat import NotebookNode
from nbgrader.nbgraderformat import MetadataValidator, ValidationError

from eyelab.course import CourseError
from eyelab.course.bundle import bundle_with, entry_name
from eyelab.course.cases import with_checks
from eyelab.course.editions import cells_by_name, content, is_same, points_of, read_source
from eyelab.course.folder import Course, write_file
from eyelab.course.ledger import open_ledger
from eyelab.course.marking import own_score, rehearse, show_questions
from eyelab.course.notebooks import cell_name, is_answer, release_notebook, write_notebook
from eyelab.course.upgrading import WITHOUT_SOLUTIONS


def correct(course: Course, assignment: str) -> list[str]:
    """Release the source with checks that follow its solution, and say what changed.

    Nothing is replaced until the model solution has passed. After that, calling this again
    finishes whatever an interruption left undone.
    """
    with open_ledger(course, assignment) as ledger:
        name, earlier = ledger.assignment, ledger.latest.source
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
        removed = [f"{line} is now only in {course.removed(name)}" for line in ledger.removed]
    for path in course.root.glob(f"autograded/*/{name}/*.ipynb"):  # new wording needs no new run
        notebook = nbformat.read(path, as_version=4)
        show_questions(notebook, source)
        write_notebook(path, notebook)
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
    now, then, old_points = cells_by_name(source), cells_by_name(earlier), points_of(earlier)
    for name, points in points_of(source).items():
        has_own_score = name in outcomes and own_score(outcomes[name]) is not None
        has_new_points = old_points.get(name, points) != points
        if has_own_score and has_new_points and then[name].source == now[name].source:
            raise CourseError(f"{name} works out its score on its last line: scale that too")


def _changes(earlier: NotebookNode, source: NotebookNode) -> list[str]:
    """A line for each cell that differs."""
    then, lines = {cell.id: cell for cell in earlier.cells}, []
    old_points, points = points_of(earlier), points_of(source)
    for cell in source.cells:
        name, old = cell_name(cell), then.pop(cell.id, None)
        is_known = not (is_answer(cell) and WITHOUT_SOLUTIONS in earlier.metadata)
        if not old:
            lines.append(f"{name}: added")
        elif old_points.get(cell_name(old)) != points.get(name):
            lines.append(f"{name}: now out of {points.get(name, 0):g}")
        elif is_known and content(old) != content(cell):
            lines.append(f"{name}: changed")
    return lines + [f"{cell_name(cell)}: removed" for cell in then.values()]

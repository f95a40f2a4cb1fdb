"""Releasing what the instructor has changed in an assignment's source, as a new edition."""

import re
from contextlib import suppress

import nbformat
from nbformat import NotebookNode
from nbgrader.nbgraderformat import MetadataValidator, ValidationError

from eyelab.course import CourseError
from eyelab.course.bundle import bundle_with, entry_name
from eyelab.course.cases import with_checks
from eyelab.course.editions import content, editions_of, is_same, read_source
from eyelab.course.folder import Course, write_files
from eyelab.course.ledger import open_ledger
from eyelab.course.marking import own_score, rehearse, show_questions
from eyelab.course.notebooks import cell_name, hidden_tests, is_answer, write_notebook
from eyelab.course.rows import follow_cells
from eyelab.course.upgrading import WITHOUT_SOLUTIONS


def correct(course: Course, assignment: str) -> list[str]:
    """Release the source with checks that follow its solution, and say what changed.

    Nothing is replaced until the model solution has passed. After that, calling this again
    finishes whatever an interruption left undone.
    """
    with open_ledger(course, assignment) as ledger:
        name, earlier = ledger.assignment, ledger.latest
        source_path, release_path = (course.notebook(step, name) for step in ("source", "release"))
        edited = read_source(source_path)
        try:
            MetadataValidator().validate_nb(edited)
            source = with_checks(edited)
            *older, new = editions_of([*map(read_source, course.editions(name)), source])
            _check_solution(source, [cell for edition in older for cell in edition.source.cells])
            follow_cells(ledger.gradebook, name, new)  # a trial, which is never committed
        except (CourseError, ValidationError, RuntimeError) as error:  # the last two are nbgrader's
            cause = getattr(error, "message", error)
            raise CourseError(f"nothing was released from {source_path}: {cause}") from error

    files = {}
    source_text, text = (f"{nbformat.writes(each)}\n".encode() for each in (source, new.release))
    if not is_same(source, earlier.source):
        # Hidden tests that nobody was marked by need not be kept.
        is_needed = bool(course.students(name)) or not is_same(new.release, earlier.release)
        files[course.edition(name, int(course.editions(name)[-1].stem) + is_needed)] = source_text
    if not is_same(source, edited):
        files[source_path] = source_text
    if course.bundle.exists():
        files[course.bundle] = bundle_with(course.bundle, entry_name(release_path), text)
    write_files(files | {release_path: text})  # it is last, so it shows that all were replaced
    with open_ledger(course, name):
        pass  # the gradebook now follows the new edition
    for path in course.root.glob(f"autograded/*/{name}/*.ipynb"):  # new wording needs no new run
        notebook = nbformat.read(path, as_version=4)
        show_questions(notebook, source)
        write_notebook(path, notebook)
    return _changes(earlier.source, source, new.names)


def unreleased(course: Course, assignment: str) -> str:
    """How the source or the released copy differs from the latest edition, or ""."""
    (latest,) = editions_of([read_source(course.editions(assignment)[-1])])
    source, release = (course.notebook(step, assignment) for step in ("source", "release"))
    difference = f"Your edits to {source} are not released, so the marks ignore them"
    with suppress(CourseError, OSError, AttributeError):  # it is damaged, missing or lacks points
        if is_same(read_source(source), latest.source):
            difference = f"{release} is not the latest edition"
            return "" if is_same(read_source(release), latest.release) else difference
    return difference


def _check_solution(source: NotebookNode, earlier_cells: list[NotebookNode]) -> None:
    """Raise if the model solution fails, or if a cell's points would not count in full."""
    outcomes = rehearse(source, confined=False, whole=True)  # it is the instructor's own code
    then = {cell_name(cell): cell for cell in earlier_cells if _points(cell)}
    for cell in source.cells:
        name, old = cell_name(cell), then.get(cell_name(cell), cell)
        if cell.metadata.nbgrader.get("task"):
            raise CourseError(f"{name} is a task: make it a manually graded answer instead")
        has_own_score = name in outcomes and own_score(outcomes[name]) is not None
        has_new_points = _points(cell) not in (0, _points(old))
        if has_own_score and has_new_points and _last_line(cell) == _last_line(old):
            raise CourseError(f"{name} works out its score on its last line: scale that too")


def _points(cell: NotebookNode) -> float:
    return cell.metadata.nbgrader.get("points", 0)


def _last_line(test: NotebookNode) -> str:
    """The last line of code that marking runs for `test`, without comments and spaces."""
    return re.sub(r"#.*| ", "", hidden_tests(test) or test.source).rstrip().rpartition("\n")[2]


def _changes(earlier: NotebookNode, source: NotebookNode, names: dict[str, str]) -> list[str]:
    """A line for each cell that differs. `names` has today's name for each earlier one."""
    then, lines = {names[cell_name(cell)]: cell for cell in earlier.cells}, []
    for cell in source.cells:
        name, old = cell_name(cell), then.pop(cell_name(cell), None)
        is_known = not (is_answer(cell) and WITHOUT_SOLUTIONS in earlier.metadata)
        if not old:
            lines.append(f"{name}: added")
        elif _points(old) != _points(cell):
            lines.append(f"{name}: now out of {_points(cell):g}")
        elif is_known and content(old) != content(cell):
            lines.append(f"{name}: changed")
    return lines + [f"{name}: removed" for name in then]

"""Making the gradebook's rows follow an edition. nbgrader refuses to, once there is work."""

from nbgrader.api import Comment, Grade, Gradebook, GradeCell, Notebook, SolutionCell

from eyelab.course.editions import Edition, points_of
from eyelab.course.notebooks import cell_name, is_answer


def follow_cells(gradebook: Gradebook, notebook: Notebook, edition: Edition) -> list[str]:
    """Rename, remove and add rows, without committing. Returns the hand work that is lost."""
    db, lost, points = gradebook.db, [], points_of(edition.release)
    questions = {cell_name(c): c.cell_type for c in edition.release.cells if cell_name(c) in points}
    answers = dict.fromkeys(cell_name(cell) for cell in edition.release.cells if is_answer(cell))
    for rows, missing in ((notebook.grade_cells, questions), (notebook.solution_cells, answers)):
        for row in rows:
            row.name = edition.names.get(row.name, row.name)
            if row.name in missing:
                del missing[row.name]
                continue
            for entry in row.grades or row.comments or []:
                lost += _by_hand(entry)
                db.delete(entry)
            db.delete(row)
    for name, kind in questions.items():
        row = GradeCell(name=name, notebook=notebook, max_score=points[name], cell_type=kind)
        db.add(row)
        db.add_all(Grade(cell=row, notebook=each) for each in notebook.submissions)
    for name in answers:
        db.add(row := SolutionCell(name=name, notebook=notebook))
        db.add_all(Comment(cell=row, notebook=each) for each in notebook.submissions)
    return lost


def _by_hand(entry: Grade | Comment) -> list[str]:
    """A line for each thing that a person put in `entry`."""
    kinds = {"manual_score": "mark", "extra_credit": "extra credit", "manual_comment": "comment"}
    given = {kind: getattr(entry, field, None) for field, kind in kinds.items()}
    where = f"{entry.student.id}, {entry.name}"
    return [f"{where}: your {kind} {it!r}" for kind, it in given.items() if it not in (None, "")]

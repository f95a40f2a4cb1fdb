"""Making the gradebook's rows follow an edition. nbgrader refuses to, once there is work."""

from nbgrader.api import Comment, Grade, Gradebook, GradeCell, SolutionCell

from eyelab.course import CourseError
from eyelab.course.editions import Edition, points_of
from eyelab.course.notebooks import cell_name, is_answer

BY_HAND = ("manual_score", "extra_credit", "manual_comment")


def follow_cells(gradebook: Gradebook, assignment: str, edition: Edition) -> None:
    """Rename, remove and add rows, without committing. Hand work is never removed."""
    db, points = gradebook.db, points_of(edition.release)
    notebook = gradebook.find_notebook(assignment, assignment)
    questions = {cell_name(c): c.cell_type for c in edition.release.cells if cell_name(c) in points}
    answers = dict.fromkeys(cell_name(cell) for cell in edition.release.cells if is_answer(cell))
    for rows, missing in ((notebook.grade_cells, questions), (notebook.solution_cells, answers)):
        for row in rows:
            row.name = edition.names.get(row.name, row.name)
            if row.name in missing:
                del missing[row.name]
                continue
            for entry in row.grades or row.comments or []:
                if any(getattr(entry, field, None) not in (None, "") for field in BY_HAND):
                    raise CourseError(
                        f"removing {row.name} would erase your marks or comments, as for "
                        f"{entry.student.id}. Give the question 0 points instead, or clear those"
                    )
                db.delete(entry)
            db.delete(row)
    for name, kind in questions.items():
        row = GradeCell(name=name, notebook=notebook, max_score=points[name], cell_type=kind)
        db.add(row)
        db.add_all(Grade(cell=row, notebook=each) for each in notebook.submissions)
    for name in answers:
        db.add(row := SolutionCell(name=name, notebook=notebook))
        db.add_all(Comment(cell=row, notebook=each) for each in notebook.submissions)
    db.flush()

"""The reasons for which a person must look at a mark: in the work, or in a new run of it.

Each errs towards a needless look by the instructor, and away from a wrong 0.
"""

import re
from collections.abc import Mapping

from nbformat import NotebookNode
from nbgrader.api import Grade

from eyelab.course.editions import points_of
from eyelab.course.notebooks import cell_name, is_answer, is_graded, is_test
from eyelab.course.reports import Report
from eyelab.course.work import ELSEWHERE, Work

TICKED_YET_WRONG = "its check ticks it, yet it fails a hidden case: hard-coding, or a rare slip"
ROUNDING = 0.011  # scores are rounded to hundredths each time that their points change
# Doubts that tell of a change, which no new run can find again.
ABOUT_THE_PAST = re.compile(r"replaced earned|went from")
FUNCTION = re.compile(r"\b(?:def|class|return)\s|=\s*lambda\b")
DRAWING = re.compile(r"\b(?:views|keep|experiment|plt|plot|imshow|display|Image)\b|!\[|<img")
# Seven words in a row, a long comment or string, or a phrase in a script without spaces.
PROSE = re.compile(r"(?:\b[^\W\d_]+,? ){7}|(?:#|\"\"\"|''').{40}|[^\x00-\x7f]{7}")


def note_doubts(
    work: Work,
    own_copy: NotebookNode,
    notebook: NotebookNode,
    other_files: Mapping[str, str],
    report: Report,
) -> None:
    """Flag for the instructor each question that lost marks which the student may deserve."""
    answers: list[str] = []
    for question in filter(is_graded, notebook.cells):
        name = cell_name(question)
        answers = report.questions[name] or answers  # two tests may share one answer
        files = [other_files[answer] for answer in (*answers, ELSEWHERE) if answer in other_files]
        if report.scores[name] == question.metadata.nbgrader.points:
            continue
        if name not in points_of(own_copy):
            report.doubts[name] = "the student's copy does not have this question"
        elif files:
            report.doubts[name] = f"{files[0]} has other work, and may be the file that was meant"
        elif report.scores[name] is None:  # a person marks it anyway
            continue
        elif reason := _misplaced_work(question, answers, work, own_copy, report.checks[name]):
            report.doubts[name] = reason
        elif report.is_ticked(name):
            report.doubts[name] = TICKED_YET_WRONG
        if name in report.doubts and is_answer(question):
            report.scores[name] = None


def _misplaced_work(
    question: NotebookNode, answers: list[str], work: Work, release: NotebookNode, check: str
) -> str:
    """Why `question` may be answered outside the cells `answers`, or "". Its check said `check`."""
    extras = "\n".join(cell.source for cell in work.extras)
    everything = "\n".join([extras, *(cell.source for cell in work.answers.values())])
    if is_test(question):
        stubs = "\n".join(cell.source for cell in release.cells if cell_name(cell) in answers)
        own = "\n".join(cell.source for name, cell in work.answers.items() if name in answers)
        for function in re.findall(r"\b(?:def|class) (\w+)", stubs):
            written = re.compile(rf"\b(?:def|class)\s+\w*{function}|^\s*{function}\s*=", re.M)
            if len(written.findall(everything)) > bool(written.search(own)):
                return f"{function} is written in more than one place"
        has_code = FUNCTION.search(extras) or ("NameError" in check and extras.strip())
        return "there is code outside the answers' cells" if has_code else ""
    if question.cell_type == "code":
        has_figures = work.figures or DRAWING.search(extras)
        return "there are figures, or code for them, outside its cell" if has_figures else ""
    given = {line.strip() for cell in release.cells for line in cell.source.splitlines()}
    typed = "\n".join(line for line in everything.splitlines() if line.strip() not in given)
    has_text = any(not c.is_code and (c.source.strip() or c.figures) for c in work.extras)
    return "there is text outside its cell" if has_text or PROSE.search(typed) else ""


def update_grade(grade: Grade, earlier: Report, report: Report, is_dated: bool) -> None:
    """Give `grade` its new score, and say whether a person must look at it, or look again."""
    name, by_hand, doubts = grade.name, grade.manual_score, report.doubts
    before, now = grade.auto_score or 0, report.scores[name] or 0
    has_moved = abs(now - before) > ROUNDING
    is_new_work = report.has_new_work(name, earlier, has_lost=(by_hand or 0) < grade.max_score)
    grade.auto_score = report.scores[name]

    if ABOUT_THE_PAST.search(earlier.doubts.get(name, "")) and not (is_new_work or has_moved):
        doubts[name] = earlier.doubts[name]
    if name in earlier.doubts and name in doubts and not (is_new_work or has_moved):
        return  # it stays listed, or it stays resolved
    if by_hand is None:
        # Only a resubmission that is surely the later may lower a mark unseen.
        if has_moved and now < before and not (is_new_work and is_dated):
            doubts[name] = f"the run that this one replaced earned {before:g}"
        grade.needs_manual_grade = grade.auto_score is None or name in doubts
    elif has_moved and by_hand != now:
        doubts[name] = f"you gave {by_hand:g}, and the test's mark went from {before:g} to {now:g}"
        grade.needs_manual_grade = True
    elif is_new_work:
        grade.needs_manual_grade = True

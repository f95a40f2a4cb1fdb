"""Whether a notebook has work of a question's kind outside the cell that is meant for it.

Each search errs towards a needless look by the instructor, and away from a wrong 0.
"""

import re

from nbformat import NotebookNode

from eyelab.course.notebooks import cell_name, is_test
from eyelab.course.work import Work

FUNCTION = re.compile(r"\b(?:def|class|return)\s|=\s*lambda\b")
DRAWING = re.compile(r"\b(?:views|keep|experiment|plt|plot|imshow|display|Image)\b|!\[|<img")
# Seven words in a row, a long comment or string, or a phrase in a script without spaces.
PROSE = re.compile(r"(?:\b[^\W\d_]+,? ){7}|(?:#|\"\"\"|''').{40}|[^\x00-\x7f]{7}")


def misplaced_work(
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

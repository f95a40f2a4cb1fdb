"""Write the public copies in notebooks/assignments/. Run it after a change to a source."""

from pathlib import Path

from eyelab.course.notebooks import release_notebook, source_notebook, write_notebook
from eyelab.course.sources import read_assignments

CLONE = Path(__file__).resolve().parents[1]

if __name__ == "__main__":
    for assignment in read_assignments(CLONE):
        path = CLONE / "notebooks" / "assignments" / f"{assignment.name}.ipynb"
        write_notebook(path, release_notebook(source_notebook(assignment)))
        print(path.relative_to(CLONE))

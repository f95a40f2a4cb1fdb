"""nbgrader's settings for a course, which make the formgrader's own buttons harmless."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode, v4
from nbgrader.converters import NbGraderException
from traitlets.config import Config

from eyelab.course import CourseError
from eyelab.course.correcting import correct
from eyelab.course.folder import COURSE_ID, Course
from eyelab.course.ledger import REPORT, open_ledger

# A browser drops the comma from 4,5 in a box for numbers, and nbgrader cuts 45 down to full marks.
SCORE_BOXES = r"""<script>
$(() => $(".score, .extra-credit").prop({type: "text", inputMode: "decimal"}));
const saveUnchecked = GradeUI.prototype.save;
GradeUI.prototype.save = function () {
  const limits = [[this.$score[0], this.model.get("max_score")], [this.$extra_credit[0], Infinity]];
  for (const [box, most] of limits) {
    box.value = box.value.trim().replace(",", ".");
    if (!(Number(box.value) >= 0 && Number(box.value) <= most)) {
      alert(`${box.value} was not saved. A mark is a number from 0 to ${most}.`);
      return this.render();
    }
  }
  saveUnchecked.call(this);
};
</script>"""


def configure(config: Config, root: Path) -> None:
    """Apply our settings. A course's nbgrader_config.py calls this."""
    config.CourseDirectory.root, config.CourseDirectory.course_id = str(root), COURSE_ID
    config.CourseDirectory.ignore.append(REPORT)  # or it is copied to the students' feedback
    config.ClearMarkScheme.enforce_metadata = False
    config.Autograde.exporter_class = RefuseToAutograde
    config.GenerateAssignment.exporter_class = CorrectInstead
    config.HTMLExporter.preprocessors = [check_score_boxes]
    # nbgrader's page is replaced by ours, and even until then it shows nothing that is hidden.
    config.GenerateFeedback.preprocessors = [
        f"nbgrader.preprocessors.{step}"
        for step in ("ClearHiddenTests", "ClearOutput", "ClearMarkScheme", "GetGrades")
    ] + ["nbconvert.preprocessors.CSSHTMLHeaderPreprocessor"]
    config.GenerateFeedback.post_convert_hook = f"{__name__}.write_feedback"


def check_score_boxes(notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
    """Add our script to the page on which a submission is marked."""
    if "submission_id" in resources:
        notebook.cells.append(v4.new_markdown_cell(SCORE_BOXES))
    return notebook, resources


def write_feedback(notebooks: Sequence[str], **_: Any) -> None:
    """Write our page of feedback on the notebook that nbgrader has just made one for."""
    folder = Path(notebooks[0]).resolve().parent  # autograded/STUDENT/ASSIGNMENT
    with open_ledger(Course(folder.parents[2]), folder.name) as ledger:
        ledger.publish(folder.parent.name)


class RefuseToAutograde(NotebookExporter):
    """Stops nbgrader's Autograde, which makes its exporter before it removes or runs anything."""

    def __init__(self, parent: Any, **_: Any) -> None:
        parent.log.error(
            "Autograde would run the students' code unconfined, and erase their figures. "
            "Run `eyelab course grade` instead."
        )
        raise NbGraderException("nothing was run")


class CorrectInstead(NotebookExporter):
    """Takes over from nbgrader's Generate, which would begin by removing the released copy."""

    def __init__(self, parent: Any, **settings: Any) -> None:
        super().__init__(parent=parent, **settings)
        folders, parent.assignments = parent.assignments, {}  # so nbgrader has nothing left to do
        try:
            for folder in map(Path, folders):
                for line in correct(Course(Path(parent.coursedir.root)), folder.name):
                    parent.log.info(line)
        except (CourseError, OSError) as error:
            parent.log.error(error)
            raise NbGraderException(str(error)) from error
        parent.log.warning("Released. If there are submissions, now run `eyelab course grade`.")

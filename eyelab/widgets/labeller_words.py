"""What the labeller says of the face on the screen, and what it asks before a key loses work."""

from typing import Any, NamedTuple

from eyelab.plots.captions import counted
from eyelab.widgets.labeller_faces import MarkedFace, Photo

ABOUT_NAMES = "To type a name, press P first."
# These actions refer to what is on the screen, so they are refused for a face not yet shown.
NEED_THE_FACE_SHOWN = {
    "click": "A click",
    "select": "1 or 2",
    "nudge": "An arrow key",
    "accept": "Accept",
    "clear": "No eyes",
    "remove": "Remove face",
    "confirm": "Yes",
}


class Question(NamedTuple):
    """An action that waits for the user's yes, because of its `loss`."""

    action: str
    value: Any
    loss: str

    @property
    def text(self) -> str:
        return f"{self.loss}. Press Delete if you mean it (on a Mac, fn and delete)."


def loss(action: str, value: Any, photo: Photo) -> str:
    """What harm `action` would do if it came from stray typing; "" if none."""
    face = photo.face
    if action == "clear":
        return "X would save this photo as having no eyes"
    if action == "remove" and not face.is_blank:
        return "R would remove this face"
    if action == "undo":
        return "U would take back the last change"
    if action == "person" and face.person and face.person != value.strip():
        return f"The name “{face.person}” would become “{value.strip()}”"
    if action == "text":
        return f"This face would be named “{value.strip()}”"
    if action == "select" and face.row and value >= len(face.eyes):
        return f"{value + 1} would add an eye to a saved label"
    return ""


def status(photo: Photo) -> str:
    """The line that says whether the current face is saved, and what to do next."""
    face, left = photo.face, len(photo.unsaved)
    if not face.row and not len(face.eyes):
        return f"No guess. {advice_without_marks(photo)}"
    if not face.row:
        guess = "rough guess" if face.is_rough else "guess"
        return f"A {guess}, not saved yet. Correct it, accept it or remove it."
    what = ("Saved as having no eyes.", "One eye saved.", "Saved.")[len(face.eyes)]
    if left:
        return f"✓ {what} Enter goes to the next face: this photo has {left} left."
    return f"✓ {what}"


def about_name(face: MarkedFace, name: str, carried_from: str, others_have_names: bool) -> str:
    if name and face.person is None and carried_from:
        return f"Carried on from {carried_from}. P changes it."
    is_needed = not name and len(face.eyes) and others_have_names
    return "Other faces have a name, so this one needs one too." if is_needed else ""


def all_done(unsearched: int) -> str:
    """The end of the work. `unsearched` photos were labelled elsewhere, and may hold more faces."""
    if not unsearched:
        return "Every image is labelled."
    photos = counted(unsearched, "photo")
    return f"Every image has a label. Other faces were not sought in {photos} labelled elsewhere."


def left_behind(name: str, photo: Photo) -> str:
    return f"{name} still has {counted(len(photo.unsaved), 'face')} to accept or remove."


def advice_without_marks(photo: Photo) -> str:
    other = "X if the photo has none" if len(photo.faces) == 1 else "R to remove the face"
    return f"Click each eye, or press 1 and 2. Press {other}."

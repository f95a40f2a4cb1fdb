"""`Labeller`: click the eyes of a folder's images, starting from the model's guesses.

The browser only reports clicks and keys, and draws what the kernel has saved. The kernel's replies
are numbered, and each message says which reply was on the screen. So however slow the kernel is,
it knows what the user has seen.

A name may be typed without P first. So such text, and a key that would lose work, only asks a
question, and the answer is Delete, which no text contains.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import traitlets

from eyelab.arrays import Floats
from eyelab.cascade.locator import EyeLocator
from eyelab.data import Label
from eyelab.geometry import box_centres, place_eyes
from eyelab.images import image_size
from eyelab.widgets import labeller_words as words
from eyelab.widgets.label_file import LabelFile, same_rows
from eyelab.widgets.labeller_drafts import Drafts
from eyelab.widgets.labeller_faces import MIDDLE, MarkedFace, Photo, tidy_marks
from eyelab.widgets.labeller_loading import PhotoLoader
from eyelab.widgets.labeller_picture import as_data_url, close_view, is_in_view
from eyelab.widgets.live import Live

NUDGE = 1 / 200  # an arrow key's step, as a fraction of the view's width


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


class Labeller(Live, anywidget.AnyWidget):
    """Labels every face in the images of a folder, and saves each change at once.

    The CSV file `labels`, in `folder`, has a row for each face. The guesses come from `locator`,
    or from the shipped one. `person_of(path)` names an image's person, for instance by its folder.
    Where it returns "", the names of the photo before carry on.

    >>> import PIL.Image, skimage.data
    >>> Path("photos/Eileen").mkdir(parents=True)
    >>> PIL.Image.fromarray(skimage.data.astronaut()).save("photos/Eileen/1.jpg")
    >>> Labeller("photos", person_of=lambda path: path.parent.name)
    Run this cell in JupyterLab to get the labeller.
    """

    placeholder = "Run this cell in JupyterLab to get the labeller."
    _esm = _read("labeller_keys.js") + _read("labeller.js")
    _css = _read("labeller.css")
    picture = traitlets.Unicode("").tag(sync=True)
    overview = traitlets.Unicode("").tag(sync=True)
    view = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        folder: str | Path,
        labels: str = "labels.csv",
        *,
        locator: EyeLocator | None = None,
        person_of: Callable[[Path], str] = lambda _: "",
    ) -> None:
        folder = Path(folder).expanduser().resolve()
        if not folder.is_dir():
            raise FileNotFoundError(f"there is no folder {folder}")
        self.file = LabelFile(folder, folder / labels)
        self.paths, self._drafts = self.file.images, Drafts(self.file.path)
        super().__init__()
        self._loader, self._person_of = PhotoLoader(locator or EyeLocator.pretrained()), person_of
        self._photos: dict[int, Photo] = {}  # those that have been opened
        self._history: list[tuple[int, Photo]] = []
        self._carried: dict[str, Floats] = {}  # names, and where in the photo each person was
        self._carried_from = ""
        self._news: dict[str, int] = {}  # things to tell, and the first reply to tell each
        self._reply, self._zoomed = 1, True
        self._first_shown = 1  # the reply that first showed the current face
        self._question: words.Question | None = None
        self._is_placing = False  # the keys 1 and 2 have just begun this face
        self._resume()
        self._show()
        self.on_msg(lambda _, message, __: self.handle(**message))

    def handle(
        self, action: str, value: Any, seen: int, ticket: str = "", typed: bool = False
    ) -> None:
        """Do `action`, which the user asked for while reply number `seen` was on the screen.

        The reply repeats `ticket`, by which the browser knows that its message was dealt with.
        `typed` says that it came from a key, and not from the mouse.
        """
        self._reply += 1
        self._news = {text: reply for text, reply in self._news.items() if reply > seen}
        question, self._question = self._question, None  # only the next action can answer it
        with self.hold_sync():
            try:
                self.file.refresh()
                self._follow_file()
                if seen < self._first_shown and (what := words.NEED_THE_FACE_SHOWN.get(action)):
                    self._tell(f"✗ {what} was not used: it came before this face was shown.")
                else:
                    self._respond(action, value, typed, question)
            except Exception as error:  # JupyterLab would hide a callback's error in its log
                self._tell(f"✗ Not saved in {self._name}: {error}")
                self._first_shown = self._reply  # an Enter sent ahead took this to have worked
            self._show(ticket)

    def _respond(self, action: str, value: Any, typed: bool, asked: words.Question | None) -> None:
        self._is_placing &= action in ("select", "nudge")
        if asked and action == "confirm":
            action, value, typed = asked.action, asked.value, False
        elif asked:
            self._tell(f"✗ {asked.loss}, and was not confirmed. {words.ABOUT_NAMES}")
            if action == "accept":  # this Enter ends a name, or was taken to mean yes
                return
        if typed and not self._is_placing and (loss := words.loss(action, value, self._photo)):
            self._question = words.Question(action, value, loss)
        elif action != "confirm":
            getattr(self, f"_on_{action}")(value)

    # Marking a face

    def _on_click(self, position: list[float]) -> None:
        """Move the mark that is at `position`, or else add one."""
        point = np.array(position, float)
        photo = self._photo.with_face_at(point)
        eyes = photo.face.eyes.copy()
        is_new = len(photo.faces) > len(self._photo.faces)
        if len(eyes) < 2:
            selected, eyes = len(eyes), np.vstack([eyes, point])
            if len(eyes) == 2 and photo.joins_two_people(eyes):
                raise ValueError(
                    "these look like the eyes of two people. Press A to add a face. "
                    "If they are one person's, press R and click both again."
                )
        elif photo.face is not self._photo.face and not is_in_view(eyes, self._region):
            self._show_face(photo)
            self._tell("That eye belongs to this face, which was partly hidden. Click it again.")
            return
        else:
            selected = int(np.linalg.norm(eyes - point, axis=1).argmin())
            eyes[selected] = point
        self._save(photo, eyes, selected)
        if is_new:
            self._draw()
            self._tell("That click was far from every mark, so it began a new face. U undoes it.")

    def _on_select(self, eye: int) -> None:
        """Choose the eye that the arrow keys move. Without a mouse, this is how to add one."""
        eyes = self._photo.face.eyes
        if eye < len(eyes):
            self._selected = eye
        else:
            usual = place_eyes(box_centres(self._region), (self._region[2] - self._region[0]) / 3)
            self._save(self._photo, np.vstack([eyes, usual[len(eyes)]]), len(eyes))
            self._is_placing = True

    def _on_nudge(self, steps: list[int]) -> None:
        eyes = self._photo.face.eyes.copy()
        if self._selected < len(eyes):
            eyes[self._selected] += np.multiply(steps, NUDGE * (self._region[2] - self._region[0]))
            self._save(self._photo, eyes, self._selected)

    def _on_person(self, name: str) -> None:
        face, name = self._photo.face, name.strip()
        if name == face.person:
            return
        row = face.row and replace(face.row, person=name)  # naming a guess does not accept it
        self._change(self._photo.with_face(replace(face, person=name, row=row)))
        if face.row and face.person:
            self._tell(f"In {self._name}, the name “{face.person}” is now “{name}”.")

    _on_text = _on_person  # a name that was typed without P, once it is confirmed

    def _on_accept(self, _: None) -> None:
        """Save the current face alone. Go on to the photo's next guess, or to the next photo."""
        face = self._photo.face
        if not face.row:
            if not len(face.eyes):
                raise ValueError(f"there is no guess. {words.advice_without_marks(self._photo)}")
            self._save(self._photo, face.eyes, self._selected)
        if self._photo.unsaved:
            self._show_face(replace(self._photo, current=self._photo.unsaved[0]))
        elif (following := self._next_unfinished(self.index)) is not None:
            self._go_to(following)

    # A photo's faces

    def _on_add(self, _: None) -> None:
        if len(self._photo.face.eyes):
            self._change(self._photo.with_new_face())
        self._draw()

    def _on_remove(self, _: None) -> None:
        self._change(self._photo.without_face())
        self._show_face(self._photo)
        self._tell("The face was removed. U brings it back.")

    def _on_clear(self, _: None) -> None:
        photo = self._photo
        face = replace(photo.face, person=self._names(photo)[photo.current])
        self._save(Photo((face,), photo.guesses), np.empty((0, 2)), 0)
        self._draw()
        if len(photo.faces) > 1:
            self._tell(f"All {len(photo.faces)} faces were removed. U brings them back.")

    def _on_face(self, step: int) -> None:
        current = (self._photo.current + step) % len(self._photo.faces)
        self._show_face(replace(self._photo, current=current))

    def _on_choose(self, position: list[float]) -> None:
        """Turn to the face nearest to a click on the overview."""
        self._show_face(self._photo.with_nearest_face(np.array(position), self._size))

    # Getting around

    def _on_move(self, step: int) -> None:
        self._go_to((self.index + step) % len(self.paths))

    def _on_jump(self, text: str) -> None:
        """Open the photo with that number or name. Of several, open the next."""
        found = self.file.search(text)
        if not found:
            self._tell(f"✗ No photo has the name or number “{text}”. There are {len(self.paths)}.")
            return
        self._go_to(next((index for index in found if index > self.index), found[0]))
        if len(found) > 1:
            self._tell(f"{len(found)} photos fit “{text}”. Press G and Enter for the next.")

    def _on_zoom(self, _: None) -> None:
        self._zoomed = self._region == [0, 0, *self._size]
        self._draw()

    def _on_undo(self, _: None) -> None:
        """Take back the last change, and go to the photo that it was made in."""
        if not self._history:
            self._tell("There is nothing to undo.")
            return
        index, earlier = self._history[-1]
        if not same_rows(self.file.get(self.paths[index]), self._photos[index].rows):
            self._go_to(index)  # it was changed from outside, and that must not be overwritten
            return
        self.file.put(self.paths[index], earlier.rows)
        self._history.pop()
        self._keep(index, earlier)
        self._go_to(index)

    # Labels

    @property
    def _photo(self) -> Photo:
        return self._photos[self.index]

    def _save(self, photo: Photo, eyes: Floats, selected: int) -> None:
        """Save `eyes` as those of `photo`'s current face, under the name that is shown for it."""
        if self._unreadable:
            raise ValueError(self._unreadable)
        eyes, selected = tidy_marks(eyes, selected, self._size)
        person = self._names(photo)[photo.current]
        row = replace(photo.face.row or Label(self._name), eyes=eyes, person=person)
        self._change(photo.with_face(MarkedFace.from_row(row)))
        self._selected = selected

    def _change(self, photo: Photo) -> None:
        self.file.put(self.paths[self.index], photo.rows)
        self._history.append((self.index, self._photo))
        self._keep(self.index, photo)

    def _keep(self, index: int, photo: Photo) -> None:
        self._photos[index] = photo
        self._drafts.put(self.file.names[index], photo)

    def _follow_file(self) -> None:
        """Take over what a spreadsheet, or another labeller, has saved for this photo."""
        rows = self.file.get(self.paths[self.index])
        if not same_rows(rows, self._photo.rows):
            self._history = [entry for entry in self._history if entry[0] != self.index]
            self._show_face(Photo.from_rows(rows, self._photo.guesses))
            self._tell(f"The labels of {self._name} were changed outside this labeller.")

    def _names(self, photo: Photo) -> list[str]:
        return photo.names({self._given: MIDDLE} if self._given else self._carried, self._size)

    def _unsaved_faces(self, index: int) -> list[MarkedFace] | None:
        """None for a photo that no labeller has looked at since it got its rows."""
        if photo := self._photos.get(index):
            return [face for face in photo.faces if not face.row]
        return self._drafts.get(self.file.names[index], len(self.file.get(self.paths[index])))

    def _is_finished(self, index: int) -> bool:
        return self.paths[index] in self.file and not self._unsaved_faces(index)

    def _next_unfinished(self, after: int) -> int | None:
        order = [*range(after + 1, len(self.paths)), *range(after)]
        return next((index for index in order if not self._is_finished(index)), None)

    # Opening a photo

    def _resume(self) -> None:
        """Open the photo that was labelled last if it has faces left, or the first unfinished."""
        if (last := self.file.last_labelled()) is not None:
            self._open(last)
        if last is None or self._is_finished(last):
            self._open(self._next_unfinished(-1) or 0)
        self._show_face(replace(self._photo, current=min(self._photo.unsaved, default=0)))

    def _go_to(self, index: int) -> None:
        """Leave this photo for another, and take its names along."""
        if index == self.index:
            self._show_face(self._photo)
            return
        # A guess that was passed by, or a photo without people, leaves the earlier names in force.
        if (carried := self._photo.people(self._size)) is not None:
            self._carried, self._carried_from = carried, self._name
        if self._photo.rows and self._photo.unsaved:
            self._tell(words.left_behind(self._name, self._photo))
        self._open(index)

    def _open(self, index: int) -> None:
        """Load the photo at `index`, and begin to load those that are likely to be next."""
        path = self.paths[index]
        loaded, given = self._loader.take(path), str(self._person_of(path) or "")
        guesses = loaded.guesses if (drafts := self._unsaved_faces(index)) is None else drafts
        self._photos.setdefault(index, Photo.from_rows(self.file.get(path), guesses))
        # Only now that nothing more can fail does the labeller leave the photo before.
        self.index, self._name, self._given = index, self.file.names[index], given
        self._image, self._size = loaded.image, image_size(loaded.image)
        self.overview, self._unreadable = loaded.overview, loaded.problem
        self._show_face(self._photo)
        self._follow_file()
        likely = self._next_unfinished(index), (index + 1) % len(self.paths)  # by Enter, and by N
        self._loader.prepare([self.paths[one] for one in likely if one is not None])

    # The screen

    def _show_face(self, photo: Photo) -> None:
        """Put `photo`'s current face on the screen. The user first sees it in this reply."""
        self._photos[self.index], self._selected, self._first_shown = photo, 0, self._reply
        self._draw()

    def _draw(self) -> None:
        """Choose the part of the image that is shown. It is fixed while the marks move."""
        whole = [0, 0, *self._size]
        self._region = close_view(self._photo.face.eyes, self._size) if self._zoomed else whole
        x0, y0, x1, y1 = self._region
        is_whole = self._region == whole
        self.picture = self.overview if is_whole else as_data_url(self._image[y0:y1, x0:x1])

    def _tell(self, text: str) -> None:
        """Show `text` until the user has had it on the screen, whatever they have sent ahead."""
        self._news[text] = self._reply

    def _show(self, ticket: str = "") -> None:
        """Send the browser all that it needs to draw this reply."""
        photo, names = self._photo, self._names(self._photo)
        name, source = names[photo.current], "" if self._given else self._carried_from
        position = f"{self.index + 1} of {len(self.paths)}"
        self.view = {
            "reply": self._reply,
            "ticket": ticket,
            "index": self.index,
            "title": f"{self._name} · {position} · {len(self.file)} labelled",
            "size": list(self._size),
            "region": self._region,
            "faces": [
                {"eyes": face.eyes.tolist(), "person": name, "saved": face.row is not None}
                for face, name in zip(photo.faces, names, strict=True)
            ],
            "current": photo.current,
            "selected": self._selected,
            "about_name": words.about_name(photo.face, name, source, self.file.has_names),
            "status": self._status(),
            "question": self._question.text if self._question else "",
            "news": list(self._news),
            "remark": " ".join(self.file.remarks),
        }

    def _status(self) -> str:
        if self._unreadable:
            return f"✗ {self._unreadable}"
        if self._photo.unsaved or self._next_unfinished(self.index) is not None:
            return words.status(self._photo)
        unsearched = sum(self._unsaved_faces(index) is None for index in range(len(self.paths)))
        return f"{words.status(self._photo)} {words.all_done(unsearched)}"

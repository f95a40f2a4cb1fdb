"""The pictures that `eyelab locate` and `eyelab detect` save: marked copies, and aligned faces."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import PIL.Image

from eyelab.arrays import Image
from eyelab.images import read_grey_and_colour
from eyelab.storage import create

# These are added to an image's whole name, so that a.png and a.jpg get a copy each.
MARKED_ENDING = ".eyes.jpg"
CROP_NAME = re.compile(r"(?P<image>.+)\.face\d+\.png", re.DOTALL)


def name_below(root: Path, path: Path) -> str:
    """The path from the folder `root` to `path`."""
    return Path(os.path.relpath(path, root)).as_posix()


@dataclass(frozen=True)
class Copies:
    """Saves pictures in the folders `marked` and `crops`, laid out as the images below `root`."""

    root: Path
    marked: Path | None
    crops: Path | None

    def targets(self, paths: Iterable[Path]) -> Iterator[Path]:
        """The files that the images at `paths` may replace, and the first that each may add."""
        names = {name_below(self.root, path) for path in paths}
        if self.marked:
            yield from (self.marked / f"{name}{MARKED_ENDING}" for name in sorted(names))
        if self.crops:
            yield from (self.crops / f"{name}.face1.png" for name in sorted(names))
            for file in self.crops.rglob("*.face*.png"):
                match = CROP_NAME.fullmatch(name_below(self.crops, file))
                if match and match["image"] in names:
                    yield file

    def find_and_save(self, find: Callable[[Image], Any], path: Path) -> Any:
        """Save the pictures of what `find` finds in the image, and return that."""
        grey, colour = read_grey_and_colour(path)
        found, name = find(grey), name_below(self.root, path)
        if self.marked:
            from eyelab.plots.annotated import annotate  # it brings in matplotlib

            with create(self.marked / f"{name}{MARKED_ENDING}") as file:
                annotate(colour, found).save(file, "jpeg", quality=90, subsampling=0)
        if self.crops:
            for number, face in enumerate(found, start=1):
                with create(self.crops / f"{name}.face{number}.png") as file:
                    PIL.Image.fromarray(face.crop(colour)).save(file, "png", compress_level=1)
            # An earlier run may have found more faces, which the table no longer has.
            number = len(found) + 1
            while (stale := self.crops / f"{name}.face{number}.png").is_file():
                stale.unlink()
                number += 1
        return found

"""Pictures without a human face that no model was trained or tuned on.

Most are photos of animals, cut out as stamps. The others are sample images of text, textures,
drawings, objects and buildings. All come from scikit-image and from Debian's packages.
"""

import re

import skimage.data
from environments import debian_files

from eyelab.arrays import Image
from eyelab.images import as_grey, read_image

SCIKIT_IMAGE = (
    "brick cat checkerboard clock coffee coins grass gravel hubble_deep_field "
    "immunohistochemistry moon page retina rocket text"
)
SHOWS_A_PERSON = re.compile(r"(left|right)\d|basketball|messi|graf|ml\.|templ|pic1|Blender")


def faceless_images() -> list[Image]:
    samples = debian_files("opencv-doc") / "doc/opencv-doc/examples/data"
    animals = debian_files("tuxpaint-stamps-default") / "tuxpaint/stamps/animals"
    paths = [
        *(path for path in samples.glob("*.[jp][pn]g") if not SHOWS_A_PERSON.match(path.name)),
        *(path for path in animals.rglob("*.png") if "cartoon" not in path.parts),
        *debian_files("palapeli-data").rglob("*.jpg"),
    ]
    built_in = [as_grey(getattr(skimage.data, name)()) for name in SCIKIT_IMAGE.split()]
    return built_in + [read_image(path) for path in sorted(paths)]

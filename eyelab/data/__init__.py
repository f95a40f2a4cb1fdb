"""Face sets, their labels, and the strips cut from them."""

from eyelab.data.sets import Faces, Frames
from eyelab.data.splits import load_faces
from eyelab.data.strips import make_strips

__all__ = ["Faces", "Frames", "load_faces", "make_strips"]

"""Face sets, their labels, and the strips cut from them."""

from eyelab.data.labels.annotations import Label, LabelError, LabelWarning
from eyelab.data.labels.csv_export import write_csv
from eyelab.data.labels.label_csv import read_csv
from eyelab.data.labels.reading import read_faces, read_frames, read_labels
from eyelab.data.sets import Faces, Frames
from eyelab.data.splits import data_folder, load_faces
from eyelab.data.strips import make_free_frames, make_strips

__all__ = [
    "Faces",
    "Frames",
    "Label",
    "LabelError",
    "LabelWarning",
    "data_folder",
    "load_faces",
    "make_free_frames",
    "make_strips",
    "read_csv",
    "read_faces",
    "read_frames",
    "read_labels",
    "write_csv",
]

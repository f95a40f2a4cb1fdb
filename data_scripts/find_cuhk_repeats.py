"""List the CUHK photos that recur under other names, so that a split keeps them together.

Usage: python data_scripts/find_cuhk_repeats.py FOLDER_OF_CUHK
"""

import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from eyelab.arrays import Floats, Image
from eyelab.data.public import CUHK_REPEATS, cuhk_photo, read_cuhk
from eyelab.geometry import place_eyes, similarity
from eyelab.resample import warp

# Copies correlate above 0.9, and retouched ones at 0.74. Joining two photos by mistake costs
# nothing but a slightly larger group.
MIN_CORRELATION = 0.72


def fingerprint(image: Image, eyes: Floats) -> Floats:
    """The head's edges, aligned by the eyes, as a unit vector."""
    head = warp(image, similarity(place_eyes((19.5, 16), 11), eyes), (40, 40)).astype(np.float32)
    edges = gaussian_filter(head, 0.8) - gaussian_filter(head, 2.0)
    edges /= np.sqrt(gaussian_filter(edges**2, 3.0)) + 2
    return edges / np.linalg.norm(edges)


def main(folder: Path) -> None:
    faces = read_cuhk(folder)
    faces = faces.subset([not name[0].isalpha() for name in faces.names])  # LFW rows name a person
    prints = np.array([fingerprint(*face) for face in zip(faces.images, faces.eyes, strict=True)])
    flat, mirrored = (view.reshape(len(faces), -1) for view in (prints, prints[:, :, ::-1]))
    alike = np.maximum(flat @ flat.T, flat @ mirrored.T) > MIN_CORRELATION
    photos, photo_of = np.unique([cuhk_photo(name) for name in faces.names], return_inverse=True)
    first, second = (photo_of[index] for index in np.nonzero(alike))
    _, groups = connected_components(coo_array((np.ones(len(first)), (first, second))))
    repeated = np.flatnonzero(np.bincount(groups) > 1)
    lines = [" ".join(photos[groups == group]) for group in repeated]
    header = "# Each line names CUHK photos that show the same picture."
    CUHK_REPEATS.write_text("\n".join([header, *lines, ""]), encoding="utf-8")
    print(f"{len(lines)} groups of repeated photos")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

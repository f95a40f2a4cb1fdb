"""Print the CUHK photos that recur under other names, so that a split keeps them together.

It made eyelab/data/cuhk-repeats.txt. Another list there would move photos between the parts,
and the shipped models would then have learned from some of the test photos.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from eyelab.arrays import Floats, Image
from eyelab.data import Faces
from eyelab.data.public import cuhk_photo, read_cuhk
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


def repeated_photos(faces: Faces) -> list[str]:
    """A line for each group of photos that show the same picture."""
    faces = faces.subset([not name[0].isalpha() for name in faces.names])  # LFW rows name a person
    prints = np.array([fingerprint(*face) for face in zip(faces.images, faces.eyes, strict=True)])
    flat, mirrored = (view.reshape(len(faces), -1) for view in (prints, prints[:, :, ::-1]))
    alike = np.maximum(flat @ flat.T, flat @ mirrored.T) > MIN_CORRELATION
    photos, photo_of = np.unique([cuhk_photo(name) for name in faces.names], return_inverse=True)
    first, second = (photo_of[index] for index in np.nonzero(alike))
    _, groups = connected_components(coo_array((np.ones(len(first)), (first, second))))
    repeated = np.flatnonzero(np.bincount(groups) > 1)
    return [" ".join(photos[groups == group]) for group in repeated]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of CUHK")
    try:
        faces = read_cuhk(parser.parse_args().folder)
    except FileNotFoundError as error:
        raise SystemExit(str(error)) from None
    header = "# Each line names CUHK photos that show the same picture."
    print(header, *repeated_photos(faces), sep="\n")


if __name__ == "__main__":
    main()

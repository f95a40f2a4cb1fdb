"""Reading image files."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import PIL.features
import PIL.Image
import PIL.ImageSequence
import pillow_heif
from PIL.ExifTags import Base as Tag

from eyelab.arrays import Image, Size
from eyelab.images.deep_files import deep_samples
from eyelab.images.limits import TOO_LARGE, ImageError, check_size
from eyelab.images.pictures import pixels_of

pillow_heif.register_heif_opener()

FORMATS = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "MPO": (".mpo",),  # Pillow's name for a phone's JPEG with a depth or gain map
    "PNG": (".png",),
    "HEIF": (".heic", ".heif", ".hif"),
    "AVIF": (".avif",),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "PPM": (".pgm", ".ppm", ".pbm", ".pnm"),
    "JPEG2000": (".jp2",),
}
IMAGE_SUFFIXES = frozenset(suffix for suffixes in FORMATS.values() for suffix in suffixes)
SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
NOT_A_FRAME = 0b101  # the bits of a TIFF page's type that mark a thumbnail or a mask

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO


def read_image(source: Source) -> Image:
    """Read an image file as a grey, upright picture with 8 bits.

    Parameters
    ----------
    source : path, bytes or binary file
        JPEG, HEIC, AVIF, PNG, TIFF, WebP, BMP, GIF, PGM/PPM or JPEG 2000. Transparent pixels
        become white. Of several frames only the main one is read, and a warning says so.

    Returns
    -------
    uint8 array of shape (height, width)

    Raises
    ------
    ImageError
        If the file is damaged, is not an image, or has more than 80 megapixels.

    Examples
    --------
    >>> read_image(b"P2 3 1 255 0 128 255").tolist()
    [[0, 128, 255]]
    """
    with _open(source) as (picture, file):
        picture.draft("L", None)  # a JPEG then decodes its brightness alone
        return pixels_of(picture, "L", samples=deep_samples(picture, file))[0]


def read_colour(source: Source) -> Image:
    """Like `read_image`, but in red, green and blue: uint8 of shape (height, width, 3).

    >>> read_colour(b"P3 1 1 255 255 128 0").tolist()
    [[[255, 128, 0]]]
    """
    with _open(source) as (picture, file):
        return pixels_of(picture, "RGB", samples=deep_samples(picture, file))[0]


def read_grey_and_colour(source: Source) -> tuple[Image, Image]:
    """`read_image(source)` and a colour copy of it, from one decoding."""
    with _open(source) as (picture, file):
        if picture.format in ("JPEG", "MPO") and not _is_stored_as_rgb(picture):
            picture.draft("YCbCr", None)  # Y is exactly the brightness that `read_image` decodes
        grey, colour = pixels_of(picture, "L", "RGB", samples=deep_samples(picture, file))
        return grey, colour


def read_size(source: Source) -> Size:
    """The size of `read_image(source)`. Of most formats only the header is read."""
    with _open(source, reads_pixels=False) as (picture, _):
        width, height = picture.size
        # Pillow gives a TIFF's size upright already.
        if picture.format != "TIFF" and picture.getexif().get(Tag.Orientation) in SIDEWAYS:
            return height, width
        return width, height


def _is_stored_as_rgb(jpeg: Any) -> bool:
    return jpeg.info.get("adobe_transform") == 0 or jpeg.layer[0][0] == ord("R")


@contextmanager
def _open(source: Source, reads_pixels: bool = True) -> Iterator[tuple[PIL.Image.Image, BinaryIO]]:
    """The picture, not yet decoded, and its file. Any fault in the content is an ImageError."""
    with ExitStack() as stack:
        file: BinaryIO
        if isinstance(source, str | os.PathLike):
            name, file = os.fspath(source), stack.enter_context(Path(source).open("rb"))
        elif isinstance(source, bytes | bytearray | memoryview):
            name, file = "the image", io.BytesIO(source)
        elif hasattr(source, "read") and not isinstance(source, io.TextIOBase):
            name, file = str(getattr(source, "name", "the image")), source
        else:
            kind = type(source).__name__
            raise TypeError(f"an image is read from a path, bytes or a binary file, not {kind}")
        if not file.seekable():
            file = io.BytesIO(file.read())
        try:
            if file.seek(0, io.SEEK_END) == 0:
                raise ImageError("the file is empty")
            picture = PIL.Image.open(file)
            if picture.format not in FORMATS:
                raise ImageError(f"{picture.format} files are not read: save it as PNG or JPEG")
            check_size(picture.size)
            yield picture, file
        except MemoryError:
            raise
        except Exception as error:  # decoders raise a dozen kinds
            raise ImageError(f"{name}: {_cause(error, name)}") from error
        if reads_pixels and (frames := _count_frames(picture)) != "1":
            warnings.warn(f"{name} has {frames} frames, and only one is read.", stacklevel=1)


def _count_frames(picture: Any) -> str:
    """How many pictures the file holds, in words. Thumbnails and depth maps do not count."""
    try:
        if picture.format == "TIFF" and picture.is_animated:
            pages: Any = PIL.ImageSequence.Iterator(picture)
            kinds = [page.tag_v2.get(Tag.NewSubfileType, 0) for page in pages]
            return str(1 + sum(not kind & NOT_A_FRAME for kind in kinds[1:]))
        return "1" if picture.format == "MPO" else str(getattr(picture, "n_frames", 1))
    except Exception:  # damage further on does not spoil the frame that was read
        return "several"


def _cause(error: Exception, name: str) -> str:
    """Why the image called `name` could not be read, in plain words."""
    if isinstance(error, ImageError):
        return str(error)
    if isinstance(error, PIL.Image.DecompressionBombError | PIL.Image.DecompressionBombWarning):
        return f"it {TOO_LARGE}"
    if not isinstance(error, PIL.UnidentifiedImageError):
        return f"the file is truncated or damaged ({error})"
    if name.lower().endswith(".avif") and not PIL.features.check("avif"):
        return "this copy of Pillow was built without AVIF: save it as PNG or JPEG"
    return "not an image file, or a truncated or damaged one"

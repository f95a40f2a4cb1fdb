"""The one way in for images: files and arrays become grey uint8.

Pillow is imported only once a file is read, and pillow-heif only for a file that needs it.
"""

import io
import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyelab.arrays import Image, Size
from eyelab.compiled import kernel

MAX_PIXELS = 80_000_000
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

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]

_UINT8 = np.dtype(np.uint8)
_BAND_PIXELS = 1 << 16  # converted at a time, so that the temporaries stay in the CPU's cache
_OVERSHOOT = 0.25  # how far resampling or dark-frame subtraction may leave the range
_ORIENTATION = 0x0112  # the EXIF tag
_TO_UPRIGHT = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}


class ImageError(ValueError):
    """A file or an array that is not a usable image."""


def read_image(source: Source) -> Image:
    """The picture at a path, in bytes or in a binary file: grey, upright and 8 bits deep."""
    with _open(source) as (picture, file):
        picture.draft("L", None)  # a JPEG then decodes its brightness alone
        deep_colour = picture.mode in ("RGB", "RGBA") and ";16" in _raw_mode(picture)
        grey = _picture_to_grey(picture)
        if deep_colour and grey.max() < 64:  # the picture is in the bytes that Pillow dropped
            return as_grey(_deep_colour_pixels(file))
        return grey


def read_size(source: Source) -> Size:
    """The size of `read_image(source)`. Of most formats only the header is read."""
    with _open(source) as (picture, _):
        width, height = picture.size
        # Pillow gives a TIFF's size upright already.
        sideways = picture.format != "TIFF" and picture.getexif().get(_ORIENTATION) in (5, 6, 7, 8)
        return (height, width) if sideways else (width, height)


def as_grey(image: ArrayLike) -> Image:
    """`image` as a C-contiguous, writable, grey uint8 array; itself if it already is one.

    It may be grey or RGB, with or without alpha (which is ignored), and of any real type.
    """
    if (
        type(image) is np.ndarray
        and image.dtype is _UINT8
        and image.ndim == 2
        and image.flags.carray
        and 0 < image.size <= MAX_PIXELS
    ):
        return image
    if hasattr(image, "getexif"):  # a Pillow image, whose array might be palette indices
        return _picture_to_grey(image)
    pixels = _checked_pixels(image)
    height, width, channels = pixels.shape
    if channels < 3:
        pixels = pixels[:, :, :1]
    black, white = _levels(pixels[:, :, :3])
    grey = np.empty((height, width), np.uint8)
    rows = max(_BAND_PIXELS // width, 1)
    for top in range(0, height, rows):
        band = _to_8_bits(pixels[top : top + rows], black, white)
        if channels < 3:
            grey[top : top + rows] = band[:, :, 0]
        else:
            _brightness(band.ravel(), grey[top : top + rows].ravel())
    return grey


def image_size(image: Image) -> Size:
    """(width, height), the order that points and boxes use."""
    return image.shape[1], image.shape[0]


def find_images(paths: str | Path | Iterable[str | Path]) -> list[Path]:
    """The files among `paths`, and the images in and below its folders, each once.

    A path that is no folder is passed on unchecked, for `read_image` to judge.
    """
    found: dict[str, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        files = list_files(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
        if not files:
            raise ImageError(f"{path} is a folder with no images in it")
        for file in files:
            found.setdefault(os.path.abspath(file), file)  # noqa: PTH100 (resolve() is slow)
    return list(found.values())


def list_files(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    """The files in and below `folder` that end in one of `suffixes`, sorted; no hidden ones."""
    endings, files = tuple(suffixes), []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if entry.is_dir():
            if not (entry.is_symlink() and _leads_back(folder / entry.name)):
                files += list_files(folder / entry.name, endings)
        elif entry.name.lower().endswith(endings):
            files.append(folder / entry.name)
    return files


def _leads_back(link: Path) -> bool:
    return any(parent.resolve().is_relative_to(link.resolve()) for parent in link.parents)


def _checked_pixels(image: ArrayLike) -> NDArray[Any]:
    """`image` with shape (height, width, channels)."""
    if isinstance(image, str | bytes | os.PathLike):
        raise ImageError("an image must be an array: read a file with eyelab.read_image first")
    try:
        pixels = np.asarray(image)
    except ValueError as error:
        raise ImageError("an image's rows must all have one length") from error
    if pixels.dtype.kind not in "buif":
        what = "None" if image is None else f"{type(image).__name__} of {pixels.dtype}"
        raise ImageError(f"an image must be an array of real numbers, not {what}")
    if pixels.ndim not in (2, 3) or pixels.shape[2:] > (4,):
        raise ImageError(
            "an image must have shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {pixels.shape}: pass one image at a time, with its channels last"
        )
    if pixels.size == 0:
        raise ImageError(f"the image is empty: its shape is {pixels.shape}")
    _check_size(image_size(pixels))
    return np.atleast_3d(pixels)


def _check_size(size: Size) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise ImageError(_too_large(f"{size[0]}x{size[1]}"))


def _too_large(what: str) -> str:
    return f"{what} is past the limit of {MAX_PIXELS // 10**6} megapixels: make a smaller copy"


def _levels(pixels: NDArray[Any]) -> tuple[int, int]:
    """The values that stand for black and white. No array says, so its extremes must tell."""
    kind = pixels.dtype.kind
    if kind == "b":
        return 0, 1
    if pixels.dtype == _UINT8:
        return 0, 255
    # Channel by channel where alpha was cut away, since NumPy is slow along so short an axis.
    planes = [pixels] if pixels.flags.forc else list(np.moveaxis(pixels, 2, 0))
    high = np.max([plane.max() for plane in planes]).item()
    low = 0 if kind == "u" else np.min([plane.min() for plane in planes]).item()
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ImageError("the image contains NaN or infinity")
    if kind == "f":
        white = 1 if high <= 2 else 2 ** _depth(int(high / (1 + _OVERSHOOT))) - 1
        if low < -_OVERSHOOT * white or white > 65535:
            raise ImageError(f"the image runs from {low:g} to {high:g}: scale it to 0-1 or 0-255")
        return 0, white
    if low < -_OVERSHOOT * high:  # truly signed, with zero as the middle grey
        half = 2 ** (_depth(2 * max(high, -low - 1)) - 1)
        return -half, half - 1
    return 0, min(2 ** _depth(high) - 1, int(np.iinfo(pixels.dtype).max))


def _depth(value: int) -> int:
    """The first of 8, 10, 12, ... bits that holds `value`."""
    bits = value.bit_length()
    return max(bits + bits % 2, 8)


def _to_8_bits(band: NDArray[Any], black: int, white: int) -> NDArray[np.uint8]:
    if band.dtype == _UINT8:
        return band
    if white <= 255 and (band.dtype.kind == "f" or white - black < 255):
        scaled = band * np.float32(255 / white) + np.float32(0.5)
    elif band.dtype.kind == "f":
        scaled = band * np.float32(256 / (white + 1))
    else:
        scaled = band >> ((white - black).bit_length() - 8)
        if black < 0:
            return scaled.astype(np.uint8) + np.uint8(128)
    return (scaled if band.dtype.kind == "u" else scaled.clip(0, 255)).astype(np.uint8)


@kernel
def _brightness(colours: NDArray[np.uint8], grey: NDArray[np.uint8]) -> None:
    """Fill flat `grey` from flat RGB or RGBA. A constant step lets each loop be vectorised."""
    if len(colours) == 3 * len(grey):
        for i in range(len(grey)):
            grey[i] = _luma(colours[3 * i], colours[3 * i + 1], colours[3 * i + 2])
    else:
        for i in range(len(grey)):
            grey[i] = _luma(colours[4 * i], colours[4 * i + 1], colours[4 * i + 2])


@kernel
def _luma(red: int, green: int, blue: int) -> int:
    # 0.299 R + 0.587 G + 0.114 B, rounded as Pillow does, so that an array and its file agree.
    return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16


@contextmanager
def _open(source: Source) -> Iterator[tuple[Any, IO[bytes]]]:
    """The picture, not yet decoded, and its file. Any fault in the content is an ImageError."""
    import PIL.Image

    with ExitStack() as stack:
        file: IO[bytes]
        if isinstance(source, str | os.PathLike):
            name, file = os.fspath(source), stack.enter_context(Path(source).open("rb"))
        elif isinstance(source, bytes | bytearray | memoryview):
            name, file = "the image", io.BytesIO(source)
        elif hasattr(source, "read") and not isinstance(source, io.TextIOBase):
            name, file = getattr(source, "name", "the image"), source
        else:
            kind = type(source).__name__
            raise TypeError(f"an image is read from a path, bytes or a binary file, not {kind}")
        if not file.seekable():
            file = io.BytesIO(file.read())
        try:
            yield _identify(file), file
        except ImageError as error:
            raise ImageError(f"{name}: {error}") from None
        except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning) as error:
            raise ImageError(f"{name}: {_too_large('it')}") from error
        except PIL.UnidentifiedImageError as error:
            raise ImageError(f"{name}: not an image file, or a truncated or damaged one") from error
        except MemoryError:
            raise
        except Exception as error:  # decoders raise a dozen kinds
            raise ImageError(f"{name}: the file is truncated or damaged ({error})") from error


def _identify(file: IO[bytes]) -> Any:
    import PIL.Image

    file.seek(0)
    start = file.read(8)
    if not start:
        raise ImageError("the file is empty")
    if start[4:] == b"ftyp":
        import pillow_heif

        pillow_heif.register_heif_opener()
    picture: Any = PIL.Image.open(file)
    if picture.format not in FORMATS:
        raise ImageError(f"{picture.format} files are not read: save it as PNG or JPEG")
    _check_size(picture.size)
    if picture.format == "PPM" and (tile := picture.tile[0])[0] == "ppm" and tile[3][-1] > 255:
        # Pillow would rescale these two-byte samples one by one, in Python.
        picture.tile = [_retile(tile, "raw", f"{picture.mode};16B")]
    return picture


def _picture_to_grey(picture: Any) -> Image:
    _check_size(picture.size)
    if picture.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these at 255
        return as_grey(np.asarray(_upright(picture, picture)))
    if picture.mode == "LAB":
        grey = picture.getchannel("L")
    elif picture.mode == "L":
        grey = picture
    else:
        has_alpha_table = isinstance(picture.info.get("transparency"), bytes)
        grey = (picture.convert("RGBA") if has_alpha_table else picture).convert("L")
    return as_grey(np.array(_upright(grey, picture)))


def _upright(picture: Any, original: Any) -> Any:
    import PIL.Image

    original.load()  # which turns a TIFF, and removes its tag
    turn = _TO_UPRIGHT.get(original.getexif().get(_ORIENTATION))
    return picture.transpose(PIL.Image.Transpose[turn]) if turn else picture


def _deep_colour_pixels(file: IO[bytes]) -> NDArray[np.uint16]:
    """All 16 bits of a colour file. Pillow keeps each sample's high byte, so it is read twice."""
    mode = _raw_mode(_identify(file))
    if mode == "LA;16B":  # four bytes a pixel, of which the first two are the grey
        high, low = np.moveaxis(_decode_as(file, "RGBA"), 2, 0)[:2]
    else:
        little = mode.endswith("L") or (mode.endswith("N") and sys.byteorder == "little")
        high, low = _decode_as(file, mode), _decode_as(file, mode[:-1] + ("B" if little else "L"))
    return high.astype(np.uint16) << 8 | low


def _raw_mode(picture: Any) -> str:
    """Pillow's name for the layout of the samples in the file, such as "RGB;16B"."""
    if picture.format not in ("PNG", "TIFF", "PPM"):
        return ""
    arguments = picture.tile[0][3]
    return arguments if isinstance(arguments, str) else arguments[0]


def _decode_as(file: IO[bytes], raw_mode: str) -> NDArray[np.uint8]:
    picture = _identify(file)
    picture.tile = [
        _retile(tile, tile[0], raw_mode if isinstance(tile[3], str) else (raw_mode, *tile[3][1:]))
        for tile in picture.tile
    ]
    return np.asarray(_upright(picture, picture))


def _retile(tile: Any, codec: str, arguments: Any) -> Any:
    return type(tile)(codec, tile[1], tile[2], arguments)

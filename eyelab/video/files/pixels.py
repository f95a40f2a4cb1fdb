"""From PyAV's frames to arrays: upright, of one size, and with 8 bits."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from eyelab.arrays import Image
from eyelab.images.depth import Levels, as_8_bits, choose_levels
from eyelab.images.limits import check_size
from eyelab.video.files.containers import Source, import_av, open_source
from eyelab.video.files.damage import checked_packets
from eyelab.video.files.decoding import Loss, sound_frames

# FFmpeg's numbers for the colour spaces that it can convert. Any other, such as YCgCo, is taken for
# the usual one, which keeps its brightness right.
COLOUR_SPACES, UNSPECIFIED = {0, 1, 2, 4, 5, 6, 7, 9}, 2
FULL_RANGE = 2  # FFmpeg's number for 0 to 255, where most video runs from 16 to 235
SURVEY_PLACES = 32  # in a file, at which the range of deep pixels is measured
SURVEY_SIDE = 64  # pixels that are kept of each frame there, across and down


class Converter:
    """Converts every frame of a clip in the way that suits its `first`."""

    def __init__(self, source: Source, first: Any, colour: bool) -> None:
        self.codec, self.reformatter = source.stream.codec_context, _reformatter()
        self.matrix, self.stored_size = _display_matrix(first), (first.width, first.height)
        stretch = float(source.stream.sample_aspect_ratio or 1)  # some pixels are not square
        self.size = max(round(first.width * stretch), 1), first.height
        check_size(self.size)
        # YUV has a standard white, but a sensor's grey or RGB values may not fill their bits.
        is_deep = first.format.components[0].bits > 8 and not _is_yuv(first.format)
        self.levels = _survey(source.path) if is_deep else None
        grey, rgb = ("gray16le", "rgb48le") if self.levels else ("gray", "rgb24")
        self.pixel_format = rgb if colour else grey

    def __call__(self, frame: Any) -> Image:
        """The frame's pixels. One of another shape is fitted between black bars."""
        width, height = self.size
        if (frame.width, frame.height) != self.stored_size:
            shape = frame.width * float(self.codec.sample_aspect_ratio or 1) / frame.height
            width, height = min(width, round(height * shape)), min(height, round(width / shape))
        pixels = _array(self.reformatter, frame, max(width, 1), max(height, 1), self.pixel_format)
        if self.levels:
            pixels = as_8_bits(np.atleast_3d(pixels), self.levels).reshape(pixels.shape)
        if (width, height) != self.size:
            spare = np.subtract(self.size[::-1], pixels.shape[:2]).tolist()
            bars = [(each // 2, each - each // 2) for each in spare]
            pixels = np.pad(pixels, [*bars, (0, 0)][: pixels.ndim])
        return _upright(pixels, self.matrix)


def _reformatter() -> Any:
    return import_av().video.reformatter.VideoReformatter()


def _array(reformatter: Any, frame: Any, *size_and_format: Any, **options: Any) -> Any:
    if frame.colorspace not in COLOUR_SPACES:
        frame.colorspace = UNSPECIFIED
    is_full_range = frame.color_range == FULL_RANGE or not _is_yuv(frame.format)
    ranges = {"src_color_range": "JPEG" if is_full_range else "MPEG", "dst_color_range": "JPEG"}
    return reformatter.reformat(frame, *size_and_format, **ranges, **options).to_ndarray()


def _is_yuv(pixel_format: Any) -> bool:
    return len(pixel_format.components) > 2 and not pixel_format.is_rgb


def _survey(path: Path) -> Levels:
    """The levels for a still that is made of frames from all over the clip.

    Levels that were chosen for each frame would make its brightness flicker.
    """
    with open_source(path) as source:
        packets = _spread(checked_packets(source), path.stat().st_size / SURVEY_PLACES)
        reformatter, side = _reformatter(), SURVEY_SIDE
        samples = [
            _array(reformatter, frame, side, side, "rgb48le", interpolation="POINT")
            for frame in sound_frames(source, packets)
            if not isinstance(frame, Loss)
        ]
    return choose_levels(np.concatenate(samples))


def _spread(packets: Iterable[Any], spacing: float) -> Iterator[Any]:
    """Runs of `packets` from one key frame to the next, which begin `spacing` bytes apart."""
    passed, is_wanted = spacing, False
    for packet in packets:
        if packet.is_keyframe:
            is_wanted = passed >= spacing
            passed = 0 if is_wanted else passed
        passed += packet.size
        if is_wanted:
            yield packet


def _display_matrix(frame: Any) -> list[int]:
    """(a, b, c, d), by which a player shows the pixel (x, y) at (a x + c y, b x + d y)."""
    stored = frame.side_data.get("DISPLAYMATRIX")
    return np.frombuffer(stored, np.int32)[[0, 1, 3, 4]].tolist() if stored else [1, 0, 0, 1]


def _upright(pixels: Image, matrix: list[int]) -> Image:
    """A copy of `pixels`, turned and mirrored as the display `matrix` says."""
    across, b, c, down = matrix
    if abs(b) > abs(across):
        pixels, across, down = pixels.swapaxes(0, 1), c, b
    return pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1].copy()

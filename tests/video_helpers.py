"""Small clips for the tests, written by PyAV alone."""

import struct
from fractions import Fraction

import av
import numpy as np


def encode(
    path, frames, seconds=None, codec="libx264", pixels="yuv420p", sound=0, coding=None, **options
):
    """Write grey `frames` at these times, and so many seconds of silence.

    `coding` holds the encoder's options, and `options` are the container's.
    """
    seconds = np.arange(len(frames)) / 25 if seconds is None else seconds
    tick = Fraction(
        1, 25 if path.suffix in (".avi", ".h264", ".mjpeg") or "mpeg2" in codec else 1000
    )
    with path.open("wb") as file, av.open(file, "w", container_options=options) as container:
        audio = container.add_stream("aac", 8000, layout="mono") if sound else None
        if len(frames):
            height, width = frames[0].shape
            shape = {"width": width, "height": height, "pix_fmt": pixels}
            video = container.add_stream(codec, 25, coding, **shape)
            video.codec_context.time_base = tick
            for frame, time in zip(frames, seconds, strict=True):
                layout = "rgb24" if frame.dtype == np.uint8 else "rgb48le"
                picture = av.VideoFrame.from_ndarray(np.dstack([frame] * 3), format=layout)
                if pixels == "gray16le" and frame.dtype == np.uint16:  # exactly these values
                    picture = av.VideoFrame.from_ndarray(frame, format=pixels)
                picture.pts, picture.time_base = round(time / tick), tick
                container.mux(video.encode(picture))
            container.mux(video.encode(None))
        if audio:
            silence = np.zeros((1, 8000 * sound), np.float32)
            samples = av.AudioFrame.from_ndarray(silence, format="fltp", layout="mono")
            samples.sample_rate, samples.pts = 8000, 0
            container.mux(audio.encode(samples) + audio.encode(None))
    return path


def set_display_matrix(path, a, b, c, d):
    """Change an MP4's track header, as a phone that is held sideways writes it."""
    data = bytearray(path.read_bytes())
    start = data.index(b"tkhd") + 44
    data[start : start + 20] = struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16)
    path.write_bytes(data)


def zero(path, start, length):
    data = bytearray(path.read_bytes())
    data[start : start + length] = bytes(len(data[start : start + length]))
    path.write_bytes(data)
    return path


def cut(path, fraction):
    path.write_bytes(path.read_bytes()[: round(fraction * path.stat().st_size)])
    return path

"""A figure's description: how it is worded, and how a notebook shows it with the picture."""

import base64
import html
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import PIL.Image
from matplotlib.backends.backend_agg import FigureCanvasAgg
from numpy.typing import NDArray

SHARP = 2  # pixels of a shown figure for each pixel of the page, so that it can be enlarged
FORMATS: dict[str, dict[str, Any]] = {
    "png": {},
    "webp": {"quality": 80, "method": 2},  # the smallest, for figures that are saved
    "jpeg": {"quality": 92, "subsampling": 0},  # the quickest, for figures that move
}


def encode(pixels: NDArray[Any], kind: str) -> bytes:
    """Grey or RGB `pixels` as a file of one of `FORMATS`."""
    file = io.BytesIO()
    PIL.Image.fromarray(pixels).save(file, kind, **FORMATS[kind])
    return file.getvalue()


def data_url(pixels: NDArray[Any], kind: str) -> str:
    """The same file, in the form that an <img> element takes."""
    return f"data:image/{kind};base64,{base64.b64encode(encode(pixels, kind)).decode()}"


def read_canvas(canvas: FigureCanvasAgg) -> NDArray[np.uint8]:
    """What matplotlib has drawn, as (height, width, 3) RGB. Pillow drops the alpha fastest."""
    return np.asarray(PIL.Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))


def notebook_output(pixels: NDArray[Any], description: str) -> dict[str, Any]:
    """A notebook's output for `pixels`, drawn at `SHARP` times the size at which they are shown.

    JupyterLab gives a plain PNG no alternative text, so it is sent HTML. The PNG is for PDF
    exports and for grading.
    """
    if not description.strip():
        raise ValueError("a figure needs a description: a sentence or two with its own numbers")
    small = PIL.Image.fromarray(pixels).reduce(SHARP)
    source, words = data_url(pixels, "webp"), html.escape(description)
    picture = f'<img src="{source}" width="{small.width}" alt="{words}">'
    # The caption repeats the alternative text, so a screen reader is told to skip it.
    look = f'aria-hidden="true" class="mathjax_ignore" style="max-width: {small.width}px"'
    caption = f"<figcaption {look}>{words}</figcaption>"
    return {
        "text/plain": f"Figure: {description}",
        "text/html": f'<figure style="margin: 0">{picture}{caption}</figure>',
        "image/png": base64.b64encode(encode(np.asarray(small), "png")).decode(),
    }


def show_figure(description: str) -> None:
    """Show pyplot's current figure, as `plt.show` does, with `description` as its caption."""
    import matplotlib.pyplot as plt  # the commands draw without pyplot, which is slow to import
    from IPython.display import display

    figure = plt.gcf()
    plt.close(figure)
    figure.set_dpi(SHARP * figure.dpi)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    display(notebook_output(read_canvas(canvas), description), raw=True)


def plain(title: str) -> str:
    """A panel's `title` on one line, and without the markup of its formulas."""
    bare = re.sub(r"\$.*?\$", lambda formula: re.sub(r"[${}_]", "", formula[0]), title)
    return " ".join(bare.split())


def counted(count: int, noun: str) -> str:
    """Such as "no faces", "1 face" or "1,200 boxes"."""
    plural = noun + ("es" if noun.endswith(("x", "ch")) else "s")
    return f"1 {noun}" if count == 1 else f"{count:,} {plural}" if count else f"no {plural}"


def rounded(value: float) -> str:
    """Three significant digits, such as "0.0471" or "1,500"."""
    return f"{float(f'{value:.3g}'):,.12g}"


def listed(values: Iterable[object], form: str = "") -> str:
    """Such as "1, 2 and 3". Each value is written with the format specification `form`."""
    *others, last = [format(value, form) for value in values] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def named(values: Mapping[Any, object], form: str = "") -> str:
    """Such as "masking (0.12) and gaussian (0.30)"."""
    return listed(f"{plain(str(name))} ({value:{form}})" for name, value in values.items())

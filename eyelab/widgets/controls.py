"""Sliders and menus, drawn with the browser's own elements.

A screen reader finds no label on ipywidgets' sliders, and reads a position in place of the value.
These keep ipywidgets' Python half, and `controls.js` replaces the other.
"""

from pathlib import Path

import anywidget
import ipywidgets


class _Native(anywidget.AnyWidget):
    _esm = Path(__file__).with_name("controls.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("controls.css").read_text(encoding="utf-8")


class NativeIntSlider(_Native, ipywidgets.IntSlider): ...


class NativeFloatSlider(_Native, ipywidgets.FloatSlider): ...


class NativeStepper(_Native, ipywidgets.SelectionSlider): ...


class NativeMenu(_Native, ipywidgets.Dropdown): ...

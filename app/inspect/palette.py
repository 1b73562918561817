"""The palettes and colour maps of Inspect."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtGui import QColor

from shapescope.core.utils.array_types import Array

COLOUR_LEVEL_COUNT = 21  # entries of a colour map; the lines of one level are drawn in one call

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE = "#3f9fdc"
ORANGE = "#e69f00"
GREEN = "#11ab80"
PINK = "#cc79a7"
RED = "#e0601a"
YELLOW = "#d4c21c"
CATEGORY_COLOURS = (BLUE, GREEN, YELLOW, ORANGE, PINK, RED, "#8f86d9")


class Palette(NamedTuple):
    """The colours that depend on the theme, as hexadecimal strings."""

    background: str
    fill: str  # masks and the backgrounds of charts
    muted: str  # secondary text and lines
    foreground: str

    @property
    def is_dark(self) -> bool:
        return QColor(self.background).lightness() < 128


DARK_PALETTE = Palette(background="#14161c", fill="#2a303e", muted="#8b94a7", foreground="#e8eaf0")
LIGHT_PALETTE = Palette(background="#ffffff", fill="#e9ecf2", muted="#6b7485", foreground="#1c2029")


@cache
def get_colour_map(palette: Palette, *, is_diverging: bool = False) -> Array:
    """Return (COLOUR_LEVEL_COUNT, 3) RGB colours, from low to high.

    The sequential map is viridis, without the end that lacks contrast with the background. The diverging
    map runs from orange through grey to blue.
    """
    if is_diverging:
        grey = "#565e70" if palette.is_dark else "#c9ced8"
        stops = np.array([QColor(colour).toTuple() for colour in (RED, grey, BLUE)])[:, :3]
        positions = np.linspace(0, 2, COLOUR_LEVEL_COUNT)
        channels = [np.interp(positions, range(3), channel) for channel in stops.T]
        return np.column_stack(channels).astype(np.uint8)
    first, last = (70, 255) if palette.is_dark else (0, 225)
    indices = np.linspace(first, last, COLOUR_LEVEL_COUNT).astype(np.uint8)
    return cv2.applyColorMap(indices[None], cv2.COLORMAP_VIRIDIS)[0, :, ::-1]


def quantise_values(values: Array) -> Array:
    """Convert `values` from 0 to 1 into indices of a colour map. Values outside that range are clipped."""
    return np.round(np.clip(values, 0, 1) * (COLOUR_LEVEL_COUNT - 1)).astype(int)


def apply_colour_map(values: Array, palette: Palette, *, is_diverging: bool = False) -> Array:
    """Convert (height, width) `values` from 0 to 1 into BGRA pixels."""
    rgb_colours = np.ascontiguousarray(get_colour_map(palette, is_diverging=is_diverging))
    bgra_colours = cv2.cvtColor(rgb_colours[None], cv2.COLOR_RGB2BGRA)[0]
    return bgra_colours[quantise_values(values)]


def apply_opacity(colour: str, opacity: float) -> QColor:
    translucent_colour = QColor(colour)
    translucent_colour.setAlphaF(opacity)
    return translucent_colour

"""The legend that explains the colours of a view or a chart."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from shapescope.app.inspect.palette import COLOUR_LEVEL_COUNT, Palette, apply_opacity, get_colour_map
from shapescope.app.inspect.text import DEFAULT_FONT_SIZE, draw_text
from shapescope.app.rendering.fonts import set_font_size

# All in screen pixels.
ROW_HEIGHT = 20
ENTRY_SPACING = 16
SWATCH_WIDTH = 14
COLOUR_LEVEL_WIDTH = 2
TEXT_INDENT = 6  # between a swatch and its text


class Swatch(Enum):
    """The symbol in front of a legend entry's text."""

    LINE = auto()
    DASHED_LINE = auto()
    DOT = auto()
    AREA = auto()
    SEQUENTIAL_MAP = auto()
    DIVERGING_MAP = auto()

    @property
    def is_colour_map(self) -> bool:
        return self in (Swatch.SEQUENTIAL_MAP, Swatch.DIVERGING_MAP)

    @property
    def width(self) -> int:
        return COLOUR_LEVEL_COUNT * COLOUR_LEVEL_WIDTH if self.is_colour_map else SWATCH_WIDTH


class LegendEntry(NamedTuple):
    """A swatch and its meaning."""

    text: str
    swatch: Swatch
    colour: str = ""  # a colour map needs none


class _LegendLayout(NamedTuple):
    positions: list[tuple[int, int]]  # the x offset and the row of each entry
    width: float
    height: int


def paint_legend(
    painter: QPainter,
    entries: Sequence[LegendEntry],
    area: QRectF,
    palette: Palette,
    *,
    background_opacity: float = 0,
) -> None:
    """Paint `entries` from left to right, in as many rows as they need at the bottom of `area`."""
    set_font_size(painter, DEFAULT_FONT_SIZE)
    if not entries:
        return
    layout = _compute_layout(painter, entries, area.width())
    legend_top = area.bottom() - layout.height
    background = QRectF(area.left() - 6, legend_top, layout.width, layout.height)
    painter.fillRect(background, apply_opacity(palette.background, background_opacity))
    for entry, (x, row) in zip(entries, layout.positions, strict=True):
        left = area.left() + x
        top = legend_top + row * ROW_HEIGHT
        swatch_width = entry.swatch.width
        _paint_swatch(painter, entry, QRectF(left, top + 5, swatch_width, 10), palette)
        text_area = QRectF(
            left + swatch_width + TEXT_INDENT, top, area.width() - x - swatch_width, ROW_HEIGHT
        )
        draw_text(painter, entry.text, text_area, palette.muted)


def _compute_layout(painter: QPainter, entries: Sequence[LegendEntry], max_width: float) -> _LegendLayout:
    positions = []
    x = 0
    row = 0
    for entry in entries:
        entry_width = entry.swatch.width + TEXT_INDENT + painter.fontMetrics().horizontalAdvance(entry.text)
        if x > 0 and x + entry_width > max_width:
            x = 0
            row += 1
        positions.append((x, row))
        x += entry_width + ENTRY_SPACING
    return _LegendLayout(positions, max_width if row > 0 else x, (row + 1) * ROW_HEIGHT)


def _paint_swatch(painter: QPainter, entry: LegendEntry, area: QRectF, palette: Palette) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    if entry.swatch.is_colour_map:
        colour_map = get_colour_map(palette, is_diverging=entry.swatch is Swatch.DIVERGING_MAP)
        for level, rgb in enumerate(colour_map.tolist()):
            painter.fillRect(area.adjusted(COLOUR_LEVEL_WIDTH * level, 1, 0, -1), QColor(*rgb))
        return
    painter.setBrush(QColor(entry.colour))
    if entry.swatch is Swatch.DOT:
        painter.drawEllipse(area.center(), 4, 4)
    elif entry.swatch is Swatch.LINE:
        painter.drawRect(area.adjusted(0, 4, 0, -4))
    elif entry.swatch is Swatch.DASHED_LINE:
        painter.drawRect(area.adjusted(0, 4, -9, -4))
        painter.drawRect(area.adjusted(9, 4, 0, -4))
    else:
        painter.drawRect(area)

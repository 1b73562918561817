"""Charts beside the shape. They are painting functions, so the side panel and an export show the same."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from shapescope.app.inspect.palette import Palette, apply_colour_map
from shapescope.app.inspect.text import draw_text
from shapescope.app.rendering.qt_arrays import to_qimage
from shapescope.core.utils.array_types import Array

TITLE_HEIGHT = 22  # screen pixels
CHART_SPACING = 8  # screen pixels
HEAT_MAP_OVERSAMPLING = 2  # bitmap pixels per screen pixel


class Chart(NamedTuple):
    """A title, and a function that paints the area below it."""

    title: str
    height: int  # screen pixels, without the title
    paint: Callable[[QPainter, QRectF, Palette], None]
    row_values: Sequence[object] = ()  # for rows of equal height; a row can be activated unless it is None


class Tile(NamedTuple):
    """The areas of one small plot in a row of plots."""

    square: QRectF
    caption: QRectF


def create_message_chart(message: str) -> Chart:
    """Return a chart that consists of its title alone."""
    return Chart(message, 1, lambda *_: None)


def compute_total_height(charts: Sequence[Chart]) -> int:
    return sum(TITLE_HEIGHT + chart.height + CHART_SPACING for chart in charts)


def paint_charts(painter: QPainter, charts: Sequence[Chart], area: QRectF, palette: Palette) -> None:
    """Paint `charts` one below the other, from the top of `area`."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for index, chart in enumerate(charts):
        top = area.top() + compute_total_height(charts[:index])
        draw_text(
            painter, chart.title, QRectF(area.left(), top, area.width(), TITLE_HEIGHT), palette.foreground
        )
        painter.save()
        chart.paint(painter, QRectF(area.left(), top + TITLE_HEIGHT, area.width(), chart.height), palette)
        painter.restore()


def split_into_tiles(area: QRectF, tile_count: int, caption_height: float = 16) -> list[Tile]:
    """Divide `area` into equal columns, each with a square and a caption below it."""
    width = area.width() / tile_count
    side_length = min(width - 6, area.height() - caption_height - 2)
    tiles = []
    for index in range(tile_count):
        left = area.left() + index * width
        square = QRectF(left + (width - side_length) / 2, area.top(), side_length, side_length)
        caption = QRectF(left, square.bottom() + 2, width, caption_height)
        tiles.append(Tile(square, caption))
    return tiles


def paint_heat_map(
    painter: QPainter,
    values: Array,
    selected_row: int,
    area: QRectF,
    palette: Palette,
    *,
    is_diverging: bool = False,
) -> None:
    """Paint (row_count, column_count) `values` from 0 to 1, and outline `selected_row`."""
    row_count, column_count = values.shape
    # An SVG viewer would blur a bitmap that it has to enlarge itself.
    row_repeats = max(int(HEAT_MAP_OVERSAMPLING * area.height()) // row_count, 1)
    column_repeats = max(int(HEAT_MAP_OVERSAMPLING * area.width()) // column_count, 1)
    pixels = apply_colour_map(values, palette, is_diverging=is_diverging)
    pixels = pixels.repeat(column_repeats, axis=1).repeat(row_repeats, axis=0)
    painter.drawImage(area, to_qimage(pixels))
    row_height = area.height() / row_count
    painter.setPen(QPen(QColor(palette.foreground), 1.5))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(
        QRectF(area.left() + 1, area.top() + selected_row * row_height, area.width() - 2, row_height)
    )


def paint_bar(painter: QPainter, area: QRectF, start: float, end: float, colour: str) -> None:
    """Fill `area` between the fractions `start` and `end` of its width, given in either order."""
    fractions = np.sort(np.clip((start, end), 0, 1))
    left, right = area.left() + fractions * area.width()
    painter.fillRect(QRectF(QPointF(left, area.top()), QPointF(right, area.bottom())), QColor(colour))

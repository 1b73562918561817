"""The Neighbours step: the nearest training shapes under `fast`, and the unknown threshold."""

from functools import lru_cache, partial
from typing import override

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from shapescope.app.inspect.charts import Chart, create_message_chart, paint_bar
from shapescope.app.inspect.legend import LegendEntry, Swatch, paint_legend
from shapescope.app.inspect.palette import BLUE, CATEGORY_COLOURS, RED, Palette, apply_opacity
from shapescope.app.inspect.steps.base import Step
from shapescope.app.inspect.text import ALIGN_RIGHT, draw_text
from shapescope.app.models.gallery import paint_mean_outline
from shapescope.app.rendering.qt_arrays import to_qimage
from shapescope.app.rendering.thumbnail import render_thumbnail
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.core import Inspection, Model
from shapescope.core.inspection.neighbours import Neighbour

ROW_HEIGHT = 58  # screen pixels
THUMBNAIL_SIZE = 52  # screen pixels
GAUGE_MAXIMUM = 2.0  # in multiples of the unknown threshold
THRESHOLD_TICK_HALF_WIDTH = 0.003  # fraction of the gauge's width

_render_cached_thumbnail = lru_cache(32)(render_thumbnail)


class NeighbourStep(Step):
    """Charts the neighbours. Activating the row of a training sample opens it for comparison."""

    TITLE = "Neighbours"
    DESCRIPTION = (
        "Why fast answered so: the taught shapes most like this one. Choose a sample to compare the two."
    )

    @override
    def build_charts(self, view_state: InspectViewState) -> list[Chart]:
        inspection = view_state.inspection
        if not view_state.is_fast_fitted or not inspection.neighbours:
            return [create_message_chart("There is nothing to compare with: add samples in Teach.")]
        prediction = inspection.fast_prediction
        name, score = prediction.ranking[0]
        return [
            Chart(
                f"fast ranks {name} first, at {score:.0%}", 44, partial(_paint_gauge, prediction.strangeness)
            ),
            Chart(
                "The nearest taught shapes, and how far each is",
                ROW_HEIGHT * len(inspection.neighbours),
                partial(_paint_neighbours, inspection),
                [neighbour.sample for neighbour in inspection.neighbours],
            ),
            Chart(
                "A bar's colours show what differs:",
                40,
                partial(_paint_descriptor_legend, inspection.neighbours[0]),
            ),
        ]


def _paint_gauge(strangeness: float, painter: QPainter, area: QRectF, palette: Palette) -> None:
    """Paint `strangeness`, which is 1 at the unknown threshold, as a bar with a tick at that threshold."""
    bar_area = QRectF(area.left(), area.top() + 4, area.width(), 14)
    paint_bar(painter, bar_area, 0, 1, palette.fill)
    paint_bar(painter, bar_area, 0, strangeness / GAUGE_MAXIMUM, RED if strangeness > 1 else BLUE)
    tick_start = 1 / GAUGE_MAXIMUM - THRESHOLD_TICK_HALF_WIDTH
    tick_end = 1 / GAUGE_MAXIMUM + THRESHOLD_TICK_HALF_WIDTH
    paint_bar(painter, bar_area.adjusted(0, -4, 0, 4), tick_start, tick_end, palette.foreground)
    caption_area = QRectF(area.left(), bar_area.bottom() + 6, area.width(), 16)
    draw_text(
        painter, f"strangeness: {strangeness:.2f} × the limit", caption_area, palette.muted, font_size=11
    )
    threshold_area = caption_area.adjusted(area.width() / GAUGE_MAXIMUM, 0, 0, 0)
    draw_text(painter, "unknown from here on", threshold_area, palette.muted, font_size=11)


def _paint_neighbours(inspection: Inspection, painter: QPainter, area: QRectF, palette: Palette) -> None:
    max_distance = max(inspection.neighbours[-1].distance, 1e-9)
    for index, neighbour in enumerate(inspection.neighbours):
        square = QRectF(area.left(), area.top() + index * ROW_HEIGHT, THUMBNAIL_SIZE, THUMBNAIL_SIZE)
        _paint_thumbnail(painter, neighbour, inspection.model, square, palette)
        text_area = QRectF(square.right() + 10, square.top() + 4, area.width() - THUMBNAIL_SIZE - 10, 20)
        draw_text(
            painter, neighbour.label, text_area.adjusted(0, 0, -44, 0), palette.foreground, font_size=13
        )
        draw_text(
            painter, f"{neighbour.distance:.2f}", text_area, palette.foreground, ALIGN_RIGHT, font_size=13
        )
        _paint_distance_bar(painter, neighbour, max_distance, text_area.adjusted(0, 24, 0, 16))


def _paint_thumbnail(
    painter: QPainter, neighbour: Neighbour, model: Model, square: QRectF, palette: Palette
) -> None:
    """Paint the neighbour's sample or, if the model stores none, the mean outline of its class."""
    if neighbour.sample:
        crop = neighbour.sample.crop if model.settings.appearance else None
        pixels = _render_cached_thumbnail(crop or neighbour.sample.png, 2 * THUMBNAIL_SIZE)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(square, to_qimage(pixels))
    else:
        outline = model.mean_outlines[model.classes.index(neighbour.label)]
        paint_mean_outline(painter, outline, square.adjusted(4, 4, -4, -4), apply_opacity(palette.muted, 0.6))


def _paint_distance_bar(painter: QPainter, neighbour: Neighbour, max_distance: float, area: QRectF) -> None:
    """Paint the distance as a stacked bar, with one colour for each descriptor's contribution."""
    contributions = np.maximum(list(neighbour.shares.values()), 0)
    boundaries = np.cumsum([0, *contributions]) / contributions.sum() * neighbour.distance / max_distance
    for start, end, colour in zip(boundaries, boundaries[1:], CATEGORY_COLOURS, strict=False):
        paint_bar(painter, area, start, end, colour)


def _paint_descriptor_legend(neighbour: Neighbour, painter: QPainter, area: QRectF, palette: Palette) -> None:
    entries = [
        LegendEntry(name, Swatch.AREA, colour)
        for name, colour in zip(neighbour.shares, CATEGORY_COLOURS, strict=False)
    ]
    paint_legend(painter, entries, area, palette)

"""Overlay layer: the number of objects of each class, when there are several objects."""

from collections import Counter

from PySide6.QtCore import QPointF, QRectF, Qt

from shapescope.app.rendering.colours import CONTRAST_COLOUR, WHITE
from shapescope.app.rendering.layers.base import Layer, PaintContext
from shapescope.app.state.overlay_geometry import OverlayGeometry

MIN_CANVAS_WIDTH = 400  # screen pixels; a narrower canvas shows no counts


def paint_counts(context: PaintContext) -> None:
    bounds = context.bounds
    if len(context.geometries) < 2 or not context.has_predictions or bounds.width() < MIN_CANVAS_WIDTH:
        return
    scale = context.style_scale
    metrics = context.set_font(scale)
    max_text_width = bounds.width() - 44 * scale
    text = metrics.elidedText(_format_counts(context.geometries), Qt.TextElideMode.ElideRight, max_text_width)
    rect = QRectF(0, 0, metrics.horizontalAdvance(text) + 24 * scale, 30 * scale)
    rect.moveBottomLeft(bounds.bottomLeft() + QPointF(8, -8) * scale)
    painter = context.painter
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(CONTRAST_COLOUR)
    painter.drawRoundedRect(rect, 6 * scale, 6 * scale)
    painter.setPen(WHITE)
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
    context.occupied_rects.append(rect)


def _format_counts(geometries: list[OverlayGeometry]) -> str:
    """List the classes by descending count, then by name."""
    counts = Counter(geometry.tracked_object.smoothed_prediction.caption for geometry in geometries)
    names = sorted(counts, key=lambda name: (-counts[name], name))
    return "   ".join(f"{counts[name]} × {name}" for name in names)


LAYER = Layer("Cou&nt per class", "5", paint_counts)

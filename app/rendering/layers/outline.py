"""Overlay layer: each object's outline and holes. An occluded stretch is dashed."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from shapescope.app.rendering.layers.base import Layer, PaintContext
from shapescope.app.rendering.qt_arrays import (
    draw_segments,
    split_into_segments,
    to_painter_path,
    to_qpolygon,
)
from shapescope.app.state.overlay_geometry import OverlayGeometry

FILL_COLOUR = QColor(16, 18, 24, 95)  # keeps the white skeleton visible on a white object
DASH_PATTERN = (2.5, 2.0)  # a dash and a gap, in line widths


def paint_outlines(context: PaintContext) -> None:
    painter = context.painter
    for screen_object in context.objects:
        rings = [context.transform.to_screen(segments) for segments in screen_object.geometry.rings]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # the outline covers the fill's edge
        painter.fillPath(to_painter_path(segments[:, 0] for segments in rings), FILL_COLOUR)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        pen = QPen(screen_object.colour, 2.6 * screen_object.style_scale, c=Qt.PenCapStyle.SquareCap)
        painter.setPen(pen)
        is_occluded = bool(screen_object.geometry.occluded_paths)
        for segments in rings[1:] if is_occluded else rings:
            draw_segments(painter, segments)
        if is_occluded:
            _paint_occluded_outline(context, screen_object.geometry, pen)


def _paint_occluded_outline(context: PaintContext, geometry: OverlayGeometry, pen: QPen) -> None:
    painter = context.painter
    for path in geometry.visible_paths:
        draw_segments(painter, split_into_segments(context.transform.to_screen(path)))
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    pen.setDashPattern(DASH_PATTERN)
    painter.setPen(pen)
    # The margin keeps the whole width of a line along the image's edge in view.
    margin = pen.widthF() / 2
    bounds = context.bounds.adjusted(margin, margin, -margin, -margin)
    corners = np.array(((bounds.left(), bounds.top()), (bounds.right(), bounds.bottom())))
    for path in geometry.occluded_paths:
        painter.drawPolyline(to_qpolygon(context.transform.to_screen(path).clip(*corners)))


LAYER = Layer("&Outline", "1", paint_outlines)

"""Overlay layer: the pruned skeleton, with a dot on each endpoint."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPen

from shapescope.app.rendering.colours import WHITE
from shapescope.app.rendering.layers.base import Layer, PaintContext
from shapescope.app.rendering.qt_arrays import draw_segments


def paint_skeletons(context: PaintContext) -> None:
    for screen_object in context.objects:
        geometry = screen_object.geometry
        context.painter.setPen(QPen(WHITE, 1.6 * screen_object.style_scale, c=Qt.PenCapStyle.FlatCap))
        draw_segments(context.painter, context.transform.to_screen(geometry.skeleton))
        context.draw_dots(geometry.endpoints, WHITE, 5 * screen_object.style_scale)


LAYER = Layer("&Skeleton", "2", paint_skeletons)

"""Overlay layer: the vertices that remain after discrete curve evolution."""

from shapescope.app.rendering.colours import CONTRAST_COLOUR
from shapescope.app.rendering.layers.base import Layer, PaintContext


def paint_critical_points(context: PaintContext) -> None:
    for screen_object in context.objects:
        points = screen_object.geometry.critical_points
        context.draw_dots(points, CONTRAST_COLOUR, 9 * screen_object.style_scale)
        context.draw_dots(points, screen_object.colour, 6 * screen_object.style_scale)


LAYER = Layer("&Critical points", "3", paint_critical_points)

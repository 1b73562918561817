"""Overlay layer: dimension lines along the length and the width of each object's smallest rotated box."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPen

from shapescope.app.rendering.colours import CONTRAST_COLOUR
from shapescope.app.rendering.layers.base import Layer, PaintContext, ScreenObject
from shapescope.app.rendering.qt_arrays import draw_segments
from shapescope.core.geometry.measurements import compute_enclosed_area, format_length
from shapescope.core.utils.array_types import Array

FONT_SCALE = 0.8
MAX_OBJECT_COUNT = 12  # the largest ones, besides the selected one; more would hide each other
MIN_DISC_ASPECT_RATIO = 0.97
DISC_FILL_TOLERANCE = 0.04  # relative, of the fraction of its box that a disc fills
# These lengths are in screen pixels at a scale of 1.
LINE_OFFSET = 10  # from the box
TICK_LENGTH = 5  # on each side of the line
TEXT_PADDING = 5


def paint_dimensions(context: PaintContext) -> None:
    """Paint the objects that have a scale, and the selected object even in pixels, unless it is a hand."""
    metrics = context.set_font(FONT_SCALE * context.style_scale * context.label_scale)
    for index, screen_object in enumerate(context.objects):
        tracked_object = screen_object.geometry.tracked_object
        is_shown = tracked_object.shape.scale is not None and index < MAX_OBJECT_COUNT
        if (is_shown or tracked_object.id == context.selected_id) and not tracked_object.shape.is_hand:
            for text, sides in _list_dimensions(context, screen_object):
                _paint_dimension(context, text, sides, screen_object.colour, metrics)


def _list_dimensions(context: PaintContext, screen_object: ScreenObject) -> list[tuple[str, Array]]:
    """Return each dimension's text, and the (2, 2, 2) ends of the two sides along which it may be drawn."""
    shape = screen_object.geometry.tracked_object.shape
    box = shape.rotated_box
    if box.width > MIN_DISC_ASPECT_RATIO * box.length:
        fill_fraction = compute_enclosed_area([shape.outline]) / compute_enclosed_area([box.corners])
        if math.isclose(fill_fraction, math.pi / 4, rel_tol=DISC_FILL_TOLERANCE):
            # The box of a disc has any angle, and would spin from frame to frame.
            left, top, right, bottom = np.array(screen_object.box.getCoords())
            sides: Array = np.array((((left, top), (right, top)), ((left, bottom), (right, bottom))))
            return [(f"Ø {format_length((box.length + box.width) / 2)} {box.unit}", sides)]
    corners = context.transform.to_screen(box.corners)
    return [
        (f"{format_length(box.length)} {box.unit}", corners.reshape(2, 2, 2)),
        (f"{format_length(box.width)} {box.unit}", corners[[1, 2, 3, 0]].reshape(2, 2, 2)),
    ]


def _paint_dimension(
    context: PaintContext, text: str, sides: Array, colour: QColor, metrics: QFontMetricsF
) -> None:
    """Paint along the lower of `sides` or else the upper, unless the text is obstructed at both."""
    scale = context.style_scale
    padding = TEXT_PADDING * scale
    text_size = np.array((metrics.horizontalAdvance(text) + 2 * padding, metrics.height()))
    for side in sorted(sides, key=lambda side: -(side @ (0.3, 1)).sum()):
        direction = side.mean(axis=0) - sides.mean(axis=(0, 1))
        direction /= math.hypot(*direction) or 1
        ends = side + LINE_OFFSET * scale * direction
        centre = ends.mean(axis=0) + direction * (np.abs(direction) @ text_size + padding) / 2
        rect = QRectF(*(centre - text_size / 2).tolist(), *text_size.tolist())
        if context.bounds.contains(rect) and not any(map(rect.intersects, context.occupied_rects)):
            break
    else:
        return
    context.occupied_rects.append(rect)
    painter = context.painter
    ticks = ends[:, None] + TICK_LENGTH * scale * np.array((-direction, direction))
    for pen in (QPen(CONTRAST_COLOUR, 3 * scale), QPen(colour, 1.4 * scale)):
        painter.setPen(pen)
        draw_segments(painter, np.vstack((ends[None], ticks)))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(CONTRAST_COLOUR)
    painter.drawRoundedRect(rect, padding, padding)
    painter.setPen(colour)
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)


LAYER = Layer("D&imensions", "6", paint_dimensions)

"""What a canvas paints besides the objects: the region of interest, the mat, prompts and hints."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QRegion

from shapescope.app.rendering.colours import CONTRAST_COLOUR, OBJECT_COLOURS, WHITE
from shapescope.app.rendering.qt_arrays import draw_segments, split_into_segments, to_qpolygon
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.core import Segmentation
from shapescope.core.segmentation.options import GrabCutStroke
from shapescope.core.utils.array_types import Points

OUTSIDE_REGION_COLOUR = QColor(16, 18, 24, 130)
FOREGROUND_STROKE_COLOUR = OBJECT_COLOURS[0]
BACKGROUND_STROKE_COLOUR = OBJECT_COLOURS[5]
MAX_NARROW_WIDTH = 500  # screen pixels; a canvas up to this width has smaller hints


def paint_segmentation_options(
    painter: QPainter, segmentation: Segmentation, transform: ViewTransform
) -> None:
    """Paint the GrabCut prompt or, without one, the region of interest."""
    if segmentation.cutout:
        paint_box(painter, transform.map_rectangle(segmentation.cutout.corners))
        for stroke in segmentation.cutout.strokes:
            paint_stroke(painter, stroke, transform)
    elif segmentation.region:
        region = transform.map_rectangle(np.reshape(segmentation.region, (2, 2)) * transform.size - 0.5)
        outside = QRegion(transform.area.toAlignedRect()).subtracted(QRegion(region.toRect()))
        for rect in outside:  # type: ignore[attr-defined]
            painter.fillRect(rect, OUTSIDE_REGION_COLOUR)
        paint_box(painter, region)


def paint_box(painter: QPainter, box: QRectF) -> None:
    """Outline `box` in dark and white dashes, which are visible on any image."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(CONTRAST_COLOUR, 1), QPen(WHITE, 1, Qt.PenStyle.DashLine)):
        painter.setPen(pen)
        painter.drawRect(box)


def paint_polygon(painter: QPainter, points: Points, transform: ViewTransform) -> None:
    """Outline a polygon, or a line between two `points`, in image coordinates. It is visible on any image."""
    painter.save()
    painter.setClipRect(transform.area)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    segments = split_into_segments(transform.to_screen(points), is_closed=len(points) > 2)
    for pen in (QPen(CONTRAST_COLOUR, 3), QPen(WHITE, 1)):
        painter.setPen(pen)
        draw_segments(painter, segments)
    painter.restore()


def paint_stroke(painter: QPainter, stroke: GrabCutStroke, transform: ViewTransform) -> None:
    colour = QColor(FOREGROUND_STROKE_COLOUR if stroke.is_foreground else BACKGROUND_STROKE_COLOUR)
    colour.setAlpha(170)
    width = stroke.width * transform.scale
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
    points = transform.to_screen(stroke.points)
    # The extra point makes a single click leave a dot.
    painter.drawPolyline(to_qpolygon(np.vstack((points[0] + 0.1, points))))


def paint_recording_indicator(painter: QPainter, bounds: QRectF) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(WHITE, 2))
    painter.setBrush(QColor("#e5332a"))
    painter.drawEllipse(QRectF(bounds.right() - 36, bounds.top() + 16, 20, 20))


def paint_hint(painter: QPainter, hint: str, bounds: QRectF, *, is_centred: bool) -> None:
    """Paint word-wrapped text on a dark panel, in the centre or at the bottom of `bounds`."""
    font = painter.font()
    font.setPixelSize(16 if bounds.width() > MAX_NARROW_WIDTH else 13)
    font.setBold(False)
    painter.setFont(font)
    text_bounds = bounds.adjusted(40, 20, -40, -min(60, bounds.height() / 10))
    vertical_alignment = Qt.AlignmentFlag.AlignVCenter if is_centred else Qt.AlignmentFlag.AlignBottom
    flags = Qt.AlignmentFlag.AlignHCenter | vertical_alignment | Qt.TextFlag.TextWordWrap
    text_rect = QFontMetricsF(font).boundingRect(text_bounds, flags, hint)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(CONTRAST_COLOUR)
    painter.drawRoundedRect(text_rect.adjusted(-16, -10, 16, 10), 10, 10)
    painter.setPen(WHITE)
    painter.drawText(text_bounds, flags, hint)

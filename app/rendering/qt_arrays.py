"""Conversions between NumPy arrays and Qt's images, polygons and paths."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPolygonF
from shiboken6 import VoidPtr

from shapescope.core.utils.array_types import Array, Points

QPOINTF_BYTES = 16  # two doubles


def to_qimage(pixels: Array, *, has_alpha: bool = False) -> QImage:
    """Wrap (height, width, 4) BGRA `pixels` without a copy, so they must outlive the result.

    Pass the array between threads, never the image.
    """
    height, width = pixels.shape[:2]
    image_format = QImage.Format.Format_ARGB32_Premultiplied if has_alpha else QImage.Format.Format_RGB32
    return QImage(pixels.data, width, height, pixels.strides[0], image_format)


def to_array(image: QImage) -> Array:
    """Copy `image` into a (height, width, 4) RGBA array."""
    rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(rgba.constBits(), np.uint8).reshape(rgba.height(), rgba.width(), 4)


def to_qpolygon(points: Points) -> QPolygonF:
    polygon = QPolygonF()
    if len(points):
        polygon.resize(len(points))
        # Writing directly into the buffer avoids a Python object for each point.
        buffer: Any = VoidPtr(polygon.data(), QPOINTF_BYTES * len(points), True)  # type: ignore[call-arg, arg-type]
        np.frombuffer(buffer)[:] = points.ravel()
    return polygon


def split_into_segments(points: Points, *, is_closed: bool = False) -> Array:
    """Convert a polyline into (n, 2, 2) separate segments, which Qt draws faster."""
    segments = np.stack((points, np.roll(points, -1, axis=0)), axis=1)
    return segments if is_closed else segments[:-1]


def draw_segments(painter: QPainter, segments: Array) -> None:
    """Draw line segments, given as (n, 2, 2) endpoints, in one call."""
    if len(segments):
        polygon = to_qpolygon(segments.reshape(-1, 2))
        painter.drawLines(polygon.data(), len(segments))


def to_painter_path(rings: Iterable[Points]) -> QPainterPath:
    """Join closed rings into one path, in which a nested ring is a hole."""
    path = QPainterPath()
    for ring in rings:
        path.addPolygon(to_qpolygon(ring))
        path.closeSubpath()
    return path

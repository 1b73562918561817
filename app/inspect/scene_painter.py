"""Drawing primitives that take image coordinates, for the screen and for exported figures."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from shapescope.app.inspect.palette import (
    Palette,
    get_colour_map,
    quantise_values,
)
from shapescope.app.rendering.qt_arrays import (
    draw_segments,
    split_into_segments,
    to_painter_path,
    to_qimage,
    to_qpolygon,
)
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.core.utils.array_types import Array, Points

SIMPLIFICATION_TOLERANCE = 0.35  # screen pixels by which a polyline may deviate
MIN_ROUND_CAP_WIDTH = 4  # screen pixels; on a narrower line a square cap looks the same, and is faster
HALO_WIDTH = 1.5  # screen pixels of background colour around a dot

type Colour = str | QColor


@dataclass(frozen=True)
class ScenePainter:
    """Wraps a `QPainter`. Positions and radii are in image pixels, widths and diameters in screen pixels.

    A width of 0 gives a hairline, which Qt draws far faster than any other line.
    """

    painter: QPainter
    transform: ViewTransform
    palette: Palette

    def draw_polyline(self, points: Points, colour: Colour, width: float, *, is_closed: bool = False) -> None:
        screen_points = self._map_and_simplify(points, is_closed=is_closed)
        if is_closed:
            screen_points = np.vstack((screen_points, screen_points[:1]))
        self._set_pen(colour, width)
        self.painter.drawPolyline(to_qpolygon(screen_points))

    def draw_dashed_polyline(self, points: Points, colour: Colour, width: float) -> None:
        self.painter.setPen(QPen(QColor(colour), width, Qt.PenStyle.DashLine, Qt.PenCapStyle.FlatCap))
        self.painter.drawPolyline(to_qpolygon(self._map_and_simplify(points, is_closed=False)))

    def draw_segments(self, segments: Array, colour: Colour, width: float = 0) -> None:
        """Draw line segments, given as (n, 2, 2) endpoints."""
        cap_style = Qt.PenCapStyle.SquareCap if width < MIN_ROUND_CAP_WIDTH else Qt.PenCapStyle.RoundCap
        self._set_pen(colour, width, cap_style)
        draw_segments(self.painter, self.transform.to_screen(segments))

    def draw_grid(self, corners: Array, colour: Colour, width: float = 0) -> None:
        """Draw the straight lines through (row_count, column_count, 2) cell `corners`."""
        row_lines = corners[:, [0, -1]]
        column_lines = corners[[0, -1]].swapaxes(0, 1)
        self.draw_segments(np.concatenate((row_lines, column_lines)), colour, width)

    def draw_colour_mapped_segments(
        self, segments: Array, values: Array, width: float, *, is_diverging: bool = False
    ) -> None:
        """Draw (n, 2, 2) `segments`, coloured by (n,) `values` from 0 to 1."""
        colour_map = get_colour_map(self.palette, is_diverging=is_diverging)
        levels = quantise_values(values)
        for level in np.unique(levels):
            self.draw_segments(segments[levels == level], QColor(*colour_map[level].tolist()), width)

    def draw_colour_mapped_ring(
        self, ring: Points, values: Array, width: float, *, is_diverging: bool = False
    ) -> None:
        """Draw a closed polyline, with one value from 0 to 1 for the segment that starts at each point."""
        segments = split_into_segments(ring, is_closed=True)
        self.draw_colour_mapped_segments(segments, values, width, is_diverging=is_diverging)

    def fill_rings(self, rings: Iterable[Points], colour: Colour) -> None:
        path = to_painter_path(self._map_and_simplify(ring, is_closed=True) for ring in rings)
        self.painter.fillPath(path, QColor(colour))

    def draw_dots(self, points: Points, colour: Colour, diameter: float, *, has_halo: bool = True) -> None:
        polygon = to_qpolygon(self.transform.to_screen(points))
        if has_halo:
            self._set_pen(self.palette.background, diameter + 2 * HALO_WIDTH)
            self.painter.drawPoints(polygon)
        self._set_pen(colour, diameter)
        self.painter.drawPoints(polygon)

    def draw_circles(self, centres: Points, radii: Iterable[float], colour: Colour, width: float = 0) -> None:
        self._set_pen(colour, width)
        scale = self.transform.scale
        for (x, y), radius in zip(self.transform.to_screen(centres).tolist(), radii, strict=True):
            self.painter.drawEllipse(QPointF(x, y), radius * scale, radius * scale)

    def draw_image(self, pixels: Array, area: QRectF, opacity: float = 1) -> None:
        """Stretch premultiplied BGRA `pixels` over `area`, which is in image coordinates."""
        self.painter.save()
        self.painter.setOpacity(opacity)
        self.painter.setTransform(self.transform.to_qtransform(), combine=True)
        self.painter.drawImage(area, to_qimage(pixels, has_alpha=True))
        self.painter.restore()

    def _map_and_simplify(self, points: Points, *, is_closed: bool) -> Points:
        """Map a polyline to the screen, and drop the vertices that make no visible difference."""
        screen_points = self.transform.to_screen(points)
        if len(screen_points) <= 2:
            return screen_points
        # OpenCV treats an open polyline whose ends coincide as closed, so the last point is appended later.
        curve = screen_points if is_closed else screen_points[:-1]
        simplified = cv2.approxPolyDP(curve.astype(np.float32), SIMPLIFICATION_TOLERANCE, is_closed)
        vertices = simplified.reshape(-1, 2)
        return vertices if is_closed else np.vstack((vertices, screen_points[-1]))

    def _set_pen(
        self, colour: Colour, width: float, cap_style: Qt.PenCapStyle = Qt.PenCapStyle.RoundCap
    ) -> None:
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        self.painter.setPen(QPen(QColor(colour), width, c=cap_style, j=Qt.PenJoinStyle.BevelJoin))

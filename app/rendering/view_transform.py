"""The mapping between image and screen coordinates, which painting and hit testing share."""

import cmath
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QTransform

from shapescope.app.rendering.qt_arrays import to_qimage
from shapescope.app.state.overlay_geometry import OverlayGeometry
from shapescope.core.utils.array_types import Array, Points

MAX_SMOOTHED_SCALE = 6  # screen pixels per image pixel; from this scale on, pixels are painted as squares
MIN_EXTENT = 1e-6  # image pixels; keeps the scale finite for collinear points


@dataclass(frozen=True)
class ViewTransform:
    """Scales a rectangle of the image to `area`, then mirrors and rotates it about the centre of `area`.

    Points are (x, y), with y pointing down. In the image, pixel centres have integer coordinates.

    Attributes
    ----------
    size
        Width and height of the rectangle, in image pixels.
    area
        Its position on the screen, before rotation.
    mirrored
        Whether left and right are swapped.
    rotation
        Clockwise, in radians.
    origin
        Top left corner of the rectangle. The default is the outer corner of the image's first pixel.
    """

    size: tuple[float, float]
    area: QRectF
    is_mirrored: bool = False
    rotation: float = 0
    origin: tuple[float, float] = (-0.5, -0.5)

    @classmethod
    def fit_points(
        cls, points: Points, bounds: QRectF, zoom: float = 1, rotation: float = 0
    ) -> ViewTransform:
        """Centre the bounding box of `points` in `bounds`, at `zoom` times the largest scale that fits."""
        lower = points.min(axis=0)
        upper = points.max(axis=0)
        width, height = np.maximum(upper - lower, MIN_EXTENT).tolist()
        scale = min(bounds.width() / width, bounds.height() / height) * zoom
        area = QRectF(0, 0, width * scale, height * scale)
        area.moveCenter(bounds.center())
        centre_x, centre_y = ((lower + upper) / 2).tolist()
        origin = (centre_x - width / 2, centre_y - height / 2)
        return cls((width, height), area, rotation=rotation, origin=origin)

    @property
    def scale(self) -> float:
        """Screen pixels per image pixel."""
        return self.area.width() / self.size[0]

    def to_screen(self, points: Points) -> Points:
        """Map (..., 2) image coordinates to the screen."""
        factors, offset = self._factors_and_offset
        screen_points = points * factors + offset
        return self._rotate_points(screen_points, self.rotation) if self.rotation else screen_points

    def to_image(self, points: Points) -> Points:
        """Map (..., 2) screen coordinates to the image."""
        if self.rotation:
            points = self._rotate_points(points, -self.rotation)
        factors, offset = self._factors_and_offset
        return (points - offset) / factors

    def to_qtransform(self) -> QTransform:
        """Return the mapping of `to_screen` as Qt's matrix."""
        factors, offset = self._factors_and_offset
        centre = self.area.center()
        matrix = QTransform.fromTranslate(centre.x(), centre.y())
        matrix.rotateRadians(self.rotation)
        matrix.translate(offset[0] - centre.x(), offset[1] - centre.y())
        matrix.scale(factors[0], factors[1])
        return matrix

    def map_rectangle(self, corners: Points) -> QRectF:
        """Return the screen rectangle between two opposite `corners` in the image."""
        first, last = self.to_screen(corners).tolist()
        return QRectF(QPointF(*first), QPointF(*last)).normalized()

    def map_object_box(self, geometry: OverlayGeometry) -> QRectF:
        """Return the bounding box of an object on the screen, in an unrotated view."""
        x, y, width, height = geometry.tracked_object.shape.box
        return self.map_rectangle(np.array(((x - 0.5, y - 0.5), (x + width - 0.5, y + height - 0.5))))

    @cached_property
    def _factors_and_offset(self) -> tuple[Array, Array]:
        """The mapping before rotation, for x and y: screen = image * factors + offset."""
        x_factor = -self.scale if self.is_mirrored else self.scale
        factors = np.array((x_factor, self.area.height() / self.size[1]))
        origin_x = self.area.right() if self.is_mirrored else self.area.left()
        return factors, (origin_x, self.area.top()) - factors * self.origin

    def _rotate_points(self, screen_points: Points, angle: float) -> Points:
        centre = complex(self.area.center().x(), self.area.center().y())
        complex_points = np.ascontiguousarray(screen_points, float).view(complex)
        return ((complex_points - centre) * cmath.rect(1, angle) + centre).view(float)


def paint_image(
    painter: QPainter, pixels: Array, transform: ViewTransform, *, is_smooth: bool = True
) -> None:
    """Stretch BGRA `pixels`, which may be a downsampled copy, over the area of an unrotated `transform`."""
    painter.save()
    is_interpolated = is_smooth and transform.scale < MAX_SMOOTHED_SCALE
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_interpolated)
    if transform.is_mirrored:
        painter.translate(transform.area.left() + transform.area.right(), 0)
        painter.scale(-1, 1)
    painter.drawImage(transform.area, to_qimage(pixels))
    painter.restore()

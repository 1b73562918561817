"""The definition of an overlay layer, and the context in which all layers of a frame are painted."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen

from shapescope.app.rendering.colours import get_object_colour
from shapescope.app.rendering.qt_arrays import to_qpolygon
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.state.overlay_geometry import OverlayGeometry
from shapescope.core.utils.array_types import Points

REFERENCE_CANVAS_SIZE = 720  # screen pixels of the shorter side at which the style scale is 1
MIN_STYLE_SCALE = 0.75  # keeps text legible on a small canvas
REFERENCE_OBJECT_SIZE = 70  # screen pixels of the longer side at which markers may have a scale of 1
MIN_OBJECT_SIZE = 30  # screen pixels; markers shrink no further on a smaller object
FONT_SIZE = 17  # screen pixels at a scale of 1


class ScreenObject(NamedTuple):
    """An object's geometry, with its bounding box and its style on the screen."""

    geometry: OverlayGeometry
    box: QRectF
    colour: QColor
    style_scale: float  # lower for a small object, which full-size lines and markers would hide


@dataclass(frozen=True)
class PaintContext:
    """What the layers share while they paint one frame."""

    painter: QPainter
    geometries: list[OverlayGeometry]
    transform: ViewTransform
    bounds: QRectF  # text stays inside it
    selected_id: int | None = None
    label_scale: float = 1
    occupied_rects: list[QRectF] = field(default_factory=list)  # later labels must not overlap these

    @property
    def style_scale(self) -> float:
        """The factor for line widths and font sizes."""
        return max(min(self.bounds.width(), self.bounds.height()) / REFERENCE_CANVAS_SIZE, MIN_STYLE_SCALE)

    @cached_property
    def objects(self) -> list[ScreenObject]:
        """The objects, largest first."""
        return [self._build_screen_object(geometry) for geometry in self.geometries]

    @property
    def has_predictions(self) -> bool:
        """False under a model without classes."""
        return any(geometry.tracked_object.smoothed_prediction.classes for geometry in self.geometries)

    def draw_dots(self, points: Points, colour: QColor, diameter: float) -> None:
        """Draw dots of `diameter` screen pixels at `points` in image coordinates."""
        self.painter.setPen(QPen(colour, diameter, c=Qt.PenCapStyle.RoundCap))
        self.painter.drawPoints(to_qpolygon(self.transform.to_screen(points)))

    def set_font(self, scale: float) -> QFontMetricsF:
        """Give the painter the overlay's font at `scale`, and return its metrics."""
        font = QFont(self.painter.font())
        font.setPixelSize(round(FONT_SIZE * scale))
        font.setWeight(QFont.Weight.DemiBold)
        self.painter.setFont(font)
        return QFontMetricsF(font)

    def _build_screen_object(self, geometry: OverlayGeometry) -> ScreenObject:
        box = self.transform.map_object_box(geometry)
        object_size = max(box.width(), box.height(), MIN_OBJECT_SIZE)
        style_scale = min(self.style_scale, object_size / REFERENCE_OBJECT_SIZE)
        return ScreenObject(geometry, box, get_object_colour(geometry.tracked_object.id), style_scale)


class Layer(NamedTuple):
    """A part of the overlay that the user can show or hide."""

    title: str  # in the View menu
    shortcut: str  # the keyboard shortcut that toggles it
    paint: Callable[[PaintContext], None]

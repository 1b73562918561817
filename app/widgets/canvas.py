"""A widget that paints an image and the overlay of its shapes."""

from typing import override

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from shapescope.app.rendering import annotations
from shapescope.app.rendering.layers.base import PaintContext
from shapescope.app.rendering.overlay import ALL_LAYERS, paint_overlay
from shapescope.app.rendering.view_transform import ViewTransform, paint_image
from shapescope.app.state.overlay_geometry import OverlayGeometry
from shapescope.core.events import LineCounts
from shapescope.core.utils.array_types import Array

LETTERBOX_COLOUR = QColor("#101218")


class Canvas(QWidget):
    """Shows an image scaled to fit. Subclasses may paint below and above its overlay."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = ALL_LAYERS
        self.is_mirrored = False
        self.label_scale = 1.0
        self.selected_id: int | None = None
        self.line_counts: LineCounts | None = None
        self.hint = ""
        self.floating_widgets: list[QWidget] = []  # child widgets that cover the image, and that labels avoid
        self.geometries: list[OverlayGeometry] = []
        self.pixels: Array | None = None
        self.image_size = (1, 1)
        self.setMinimumSize(320, 200)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Picture")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_image(
        self, pixels: Array, size: tuple[int, int], geometries: list[OverlayGeometry], hint: str = ""
    ) -> None:
        """Show a frame whose (width, height) is `size`. `pixels` may be a downsampled copy of it."""
        self.pixels = pixels
        self.image_size = size
        self.geometries = geometries
        self.hint = hint
        self.update()

    def show_placeholder(self, hint: str) -> None:
        """Show `hint` instead of an image."""
        self.pixels = None
        self.geometries = []
        self.hint = hint
        self.update()

    def get_view_transform(self) -> ViewTransform:
        area = QRectF(self.rect())
        area.setSize(QSizeF(*self.image_size).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
        area.moveCenter(QRectF(self.rect()).center())
        return ViewTransform(self.image_size, area, self.is_mirrored)

    @property
    def needs_smoothing(self) -> bool:
        """Whether the image is interpolated when it is scaled."""
        return True

    def paint_below_overlay(self, painter: QPainter, view: ViewTransform) -> None:
        """Paint between the image and the overlay."""

    def paint_above_overlay(self, painter: QPainter, view: ViewTransform) -> None:
        """Paint on top of the overlay."""

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            bounds = QRectF(self.rect())
            painter.fillRect(bounds, LETTERBOX_COLOUR)
            if self.pixels is not None:
                view = self.get_view_transform()
                paint_image(painter, self.pixels, view, is_smooth=self.needs_smoothing)
                self.paint_below_overlay(painter, view)
                context = PaintContext(
                    painter, self.geometries, view, bounds, self.selected_id, self.label_scale
                )
                context.occupied_rects.extend(
                    QRectF(widget.geometry()) for widget in self.floating_widgets if widget.isVisible()
                )
                paint_overlay(context, self.layers, self.line_counts)
                self.paint_above_overlay(painter, view)
            if self.hint:
                annotations.paint_hint(painter, self.hint, bounds, is_centred=self.pixels is None)

"""A canvas that zooms with the wheel, and pans with the middle button or while Space is down."""

from typing import override

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QMouseEvent, QNativeGestureEvent, QWheelEvent

from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.widgets.canvas import Canvas
from shapescope.app.widgets.factories import create_action

MIN_ZOOM = 0.5
MAX_ZOOM = 32.0
ZOOM_STEP = 1.25  # the factor for one key press or wheel notch
ANGLE_DELTA_PER_NOTCH = 120  # Qt's unit is an eighth of a degree


class ZoomableCanvas(Canvas):
    """Adds zoom and pan to `Canvas`. A subclass passes its mouse events to `handle_pan_event`."""

    def __init__(self) -> None:
        super().__init__()
        self.zoom = 1.0  # relative to the scale at which the image fits
        self.pan_offset = QPointF()  # from the canvas's centre to the image's centre, in widget pixels
        self.is_ready_to_pan = False  # Space is down
        self._last_pan_position: QPointF | None = None  # None unless a pan is in progress
        self.zoom_in_action = create_action(self, "Zoom &in", lambda: self.zoom_by(ZOOM_STEP), "+")
        self.zoom_in_action.setShortcuts([QKeySequence("+"), QKeySequence("=")])
        self.zoom_out_action = create_action(self, "Zoom &out", lambda: self.zoom_by(1 / ZOOM_STEP), "-")
        self.zoom_to_fit_action = create_action(self, "Zoom to fi&t", self.zoom_to_fit, "0")
        self.zoom_actions = (self.zoom_in_action, self.zoom_out_action, self.zoom_to_fit_action)

    @override
    def get_view_transform(self) -> ViewTransform:
        fitted_area = super().get_view_transform().area
        area = QRectF(QPointF(), fitted_area.size() * self.zoom)
        area.moveCenter(fitted_area.center() + self.pan_offset)
        return ViewTransform(self.image_size, area)

    def zoom_to_fit(self) -> None:
        self.zoom = 1.0
        self.pan_offset = QPointF()
        self.update()

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        """Multiply the zoom by `factor`. The widget position `anchor`, by default the centre, stays fixed."""
        anchor_offset = QPointF() if anchor is None else anchor - QRectF(self.rect()).center()
        factor = _clamp(self.zoom * factor, MIN_ZOOM, MAX_ZOOM) / self.zoom
        self.zoom *= factor
        self._set_pan_offset(anchor_offset + (self.pan_offset - anchor_offset) * factor)

    def handle_pan_event(self, event: QMouseEvent) -> bool:
        """Handle a press, move or release, and return whether it was part of a pan."""
        is_pan_button = self.is_ready_to_pan or event.button() == Qt.MouseButton.MiddleButton
        if event.type() == QEvent.Type.MouseButtonPress and is_pan_button:
            self._last_pan_position = event.position()
        if self._last_pan_position is None:
            return False
        self._set_pan_offset(self.pan_offset + event.position() - self._last_pan_position)
        is_release = event.type() == QEvent.Type.MouseButtonRelease
        self._last_pan_position = None if is_release else event.position()
        return True

    def _set_pan_offset(self, offset: QPointF) -> None:
        """Pan to `offset`, clamped so that part of the image stays visible."""
        max_offset = self.get_view_transform().area.size() / 2
        x = _clamp(offset.x(), -max_offset.width(), max_offset.width())
        y = _clamp(offset.y(), -max_offset.height(), max_offset.height())
        self.pan_offset = QPointF(x, y)
        self.update()

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        notch_count = event.angleDelta().y() / ANGLE_DELTA_PER_NOTCH
        self.zoom_by(ZOOM_STEP**notch_count, event.position())

    @override
    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().event(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_space = event.key() == Qt.Key.Key_Space
        if is_space:
            self.is_ready_to_pan = True
        event.setAccepted(is_space)

    @override
    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.is_ready_to_pan = False

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.is_ready_to_pan = False


def _clamp(value: float, minimum: float, maximum: float) -> float:
    return min(max(value, minimum), maximum)

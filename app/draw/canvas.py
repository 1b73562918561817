"""The canvas that displays the drawing, and passes mouse, stylus and keyboard input to its editor."""

from typing import override

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPen,
    QPointingDevice,
    QTabletEvent,
)

from shapescope.app.rendering.colours import CONTRAST_COLOUR, WHITE
from shapescope.app.rendering.qt_arrays import to_qpolygon
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.state.drawing_editor import DrawingEditor, Tool
from shapescope.app.widgets.zoomable_canvas import ZoomableCanvas
from shapescope.core import ShapescopeError
from shapescope.core.utils.array_types import Points

SHIFT = Qt.KeyboardModifier.ShiftModifier
BRUSH_TOOLS = (Tool.BRUSH, Tool.ERASER)
STYLUS_TOOLS = (Tool.PEN, *BRUSH_TOOLS)
PEN_STROKE_COLOUR = QColor(235, 240, 250, 150)
KEY_DIRECTIONS = {  # x, y as on a numeric keypad
    Qt.Key.Key_Home: (-1, -1), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_PageUp: (1, -1),
    Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_End: (-1, 1), Qt.Key.Key_Down: (0, 1), Qt.Key.Key_PageDown: (1, 1),
}  # fmt: skip

# Lengths in screen pixels.
KEY_STEP = 20
FINE_KEY_STEP = 4  # with Shift
POLYGON_CLOSING_RADIUS = 9  # a click this near to the first vertex finishes the polygon
VERTEX_RADIUS = 3
KEYBOARD_CURSOR_RADIUS = 7
PRESSED_KEYBOARD_CURSOR_RADIUS = 3


class DrawCanvas(ZoomableCanvas):
    """An editable view of a `DrawingEditor`. Direction keys also move the pointer, and D clicks."""

    drawing_changed = Signal()
    edit_failed = Signal(str)  # the reason why a tool could not be applied

    def __init__(self, editor: DrawingEditor) -> None:
        super().__init__()
        self._editor = editor
        self._pointer_position: QPointF | None = None  # in screen pixels
        self._pressed_direction_keys: set[Qt.Key] = set()
        self._is_keyboard_pointer = False  # the system's cursor does not follow the keys, so one is painted
        self.setMouseTracking(True)
        self.setTabletTracking(True)
        self.setAccessibleName("Drawing")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)  # the right button erases

    @property
    @override
    def needs_smoothing(self) -> bool:
        # A mask's only edges are hidden by the outline layer.
        return self._editor.drawing.photograph is not None or "outline" not in self.layers

    @override
    def paint_below_overlay(self, painter: QPainter, transform: ViewTransform) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(PEN_STROKE_COLOUR, 0))  # width 0 is a hairline, ten times faster than any other
        for stroke in self._editor.drawing.strokes:
            painter.drawPolyline(to_qpolygon(transform.to_screen(stroke)))

    @override
    def paint_above_overlay(self, painter: QPainter, transform: ViewTransform) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self._editor.is_drawing_polygon:
            for index, vertex in enumerate(
                transform.to_screen(np.array(self._editor.gesture_points)).tolist()
            ):
                _paint_circle(painter, QPointF(*vertex), VERTEX_RADIUS if index else POLYGON_CLOSING_RADIUS)
        elif self._pointer_position and self._editor.tool in BRUSH_TOOLS:
            _paint_circle(painter, self._pointer_position, self._editor.brush_width * transform.scale / 2)
        if self._pointer_position is not None and self._is_keyboard_pointer:
            radius = PRESSED_KEYBOARD_CURSOR_RADIUS if self._editor.gesture_points else KEYBOARD_CURSOR_RADIUS
            _paint_circle(painter, self._pointer_position, radius)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.handle_pan_event(event):
            self._press_pointer(event.position(), erase=event.button() == Qt.MouseButton.RightButton)

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._editor.is_drawing_polygon:
            self._finish_gesture()
        else:
            self.mousePressEvent(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.handle_pan_event(event):
            self._is_keyboard_pointer = False
            self._move_pointer(event.position(), snap=SHIFT in event.modifiers())

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self.handle_pan_event(event):
            self._release_pointer()

    @override
    def tabletEvent(self, event: QTabletEvent) -> None:
        if self._editor.tool not in STYLUS_TOOLS or self.is_ready_to_pan:
            event.ignore()  # Qt resends it as a mouse event
        elif event.type() == QEvent.Type.TabletPress:
            self.setFocus()
            is_eraser_end = event.pointerType() == QPointingDevice.PointerType.Eraser
            is_erasing = is_eraser_end or event.button() == Qt.MouseButton.RightButton
            self._press_pointer(event.position(), erase=is_erasing, pressure=event.pressure())
        elif event.type() == QEvent.Type.TabletMove:
            self._is_keyboard_pointer = False
            self._move_pointer(event.position(), pressure=event.pressure())
        else:
            self._release_pointer()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        is_shift_pressed = SHIFT in event.modifiers()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish_gesture()
        elif key in KEY_DIRECTIONS:
            self._pressed_direction_keys.add(key)
            self._step_keyboard_pointer(FINE_KEY_STEP if is_shift_pressed else KEY_STEP)
        elif key == Qt.Key.Key_D and not (event.isAutoRepeat() or event.modifiers() & ~SHIFT):
            self._toggle_keyboard_button(erase=is_shift_pressed)
        else:
            super().keyPressEvent(event)

    @override
    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._pressed_direction_keys.discard(Qt.Key(event.key()))
        super().keyReleaseEvent(event)

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._pressed_direction_keys.clear()
        super().focusOutEvent(event)

    @override
    def leaveEvent(self, event: QEvent) -> None:
        if not self._is_keyboard_pointer:
            self._pointer_position = None
        self.update()

    def _step_keyboard_pointer(self, step_length: int) -> None:
        direction = np.sum([KEY_DIRECTIONS[key] for key in self._pressed_direction_keys], axis=0)
        self._show_keyboard_pointer()
        self._move_pointer(self._compute_keyboard_position(QPointF(*direction * step_length)))

    def _toggle_keyboard_button(self, *, erase: bool) -> None:
        self._show_keyboard_pointer()
        self._pointer_position = self._compute_keyboard_position(QPointF())
        if self._editor.gesture_points and not self._editor.is_drawing_polygon:
            self._release_pointer()
        else:
            self._press_pointer(self._pointer_position, erase=erase)

    def _show_keyboard_pointer(self) -> None:
        self._is_keyboard_pointer = True
        self.update()

    def _compute_keyboard_position(self, offset: QPointF) -> QPointF:
        """Add `offset` to the pointer, or else to the centre, and clamp to the visible drawing."""
        area = self.get_view_transform().area.intersected(QRectF(self.rect()))
        origin = area.center() if self._pointer_position is None else self._pointer_position
        position = origin + offset
        x = min(max(position.x(), area.left()), area.right())
        y = min(max(position.y(), area.top()), area.bottom())
        return QPointF(x, y)

    def _map_to_drawing(self, position: QPointF) -> Points:
        return self.get_view_transform().to_image(np.array((position.x(), position.y())))

    def _is_closing_polygon(self, point: Points) -> bool:
        if not self._editor.is_drawing_polygon:
            return False
        distance = np.hypot(*(point - self._editor.gesture_points[0]))
        return bool(distance * self.get_view_transform().scale < POLYGON_CLOSING_RADIUS)

    def _press_pointer(self, position: QPointF, *, erase: bool, pressure: float = 1) -> None:
        point = self._map_to_drawing(position)
        if self._is_closing_polygon(point):
            self._finish_gesture()
            return
        try:
            self._editor.press_pointer(point, erase=erase, pressure=pressure)
        except ShapescopeError as error:
            self.edit_failed.emit(str(error))
        else:
            self.drawing_changed.emit()

    def _move_pointer(self, position: QPointF, *, pressure: float = 1, snap: bool = False) -> None:
        self._pointer_position = position
        if self._editor.gesture_points:
            self._editor.move_pointer(self._map_to_drawing(position), pressure=pressure, snap=snap)
            self.drawing_changed.emit()
        elif self._editor.tool in BRUSH_TOOLS:
            self.update()

    def _release_pointer(self) -> None:
        if self._editor.gesture_points:
            self._editor.release_pointer()
            self.drawing_changed.emit()

    def _finish_gesture(self) -> None:
        self._editor.finish_gesture()
        self.drawing_changed.emit()


def _paint_circle(painter: QPainter, centre: QPointF, radius: float) -> None:
    """Paint a white circle with a dark border, which is visible on any background."""
    for pen in (QPen(CONTRAST_COLOUR, 3), QPen(WHITE, 1)):
        painter.setPen(pen)
        painter.drawEllipse(centre, radius, radius)

"""A grid of one class's thumbnails, with selection and dragging. It paints only the exposed rows."""

import io
import math
from typing import override

from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from shapescope.app.rendering.colours import CONTRAST_COLOUR, OBJECT_COLOURS
from shapescope.app.rendering.thumbnail import BACKGROUND_COLOUR
from shapescope.app.teach.selection import Selection
from shapescope.app.teach.thumbnail_cache import ThumbnailCache
from shapescope.app.widgets.text_formatting import escape_tooltip
from shapescope.core import Sample

# Lengths are in logical pixels.
TILE_SIZE = 60
TILE_GAP = 4
TILE_PITCH = TILE_SIZE + TILE_GAP
TILE_PADDING = 5
WARNING_HEIGHT = 14
COLLAPSED_ROW_COUNT = 2
WARNING_COLOUR = QColor(OBJECT_COLOURS[1])
SELECTION_BORDER_COLOUR = QColor(OBJECT_COLOURS[0])
SELECTION_FILL_COLOUR = QColor(86, 180, 233, 70)
Modifier = Qt.KeyboardModifier


class SampleGrid(QWidget):
    """Shows `samples`, and edits the `Selection` that all grids share. Signals carry global positions."""

    selection_dragged = Signal(QPoint)
    selection_dropped = Signal(QPoint)
    sample_activated = Signal()  # a double click has selected a sample
    scroll_requested = Signal(QPoint)  # the keyboard has moved the cursor to this position

    def __init__(self, selection: Selection, thumbnails: ThumbnailCache) -> None:
        super().__init__()
        self.samples: list[Sample] = []  # newest first
        self._is_expanded = False
        self._selection = selection
        self._thumbnails = thumbnails
        self._cursor_index = 0
        self._press_position: QPoint | None = None  # of a click that may become a drag
        self._is_dragging = False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Samples")
        selection.changed.connect(self.update)
        thumbnails.pixmaps_added.connect(self.update)

    @property
    def column_count(self) -> int:
        return max((self.width() + TILE_GAP) // TILE_PITCH, 1)

    @property
    def collapsed_capacity(self) -> int:
        """The maximum tile count while the grid is not expanded."""
        return COLLAPSED_ROW_COUNT * self.column_count

    @property
    def tile_count(self) -> int:
        return len(self.samples) if self._is_expanded else min(len(self.samples), self.collapsed_capacity)

    def set_expanded(self, *, is_expanded: bool) -> None:
        """Show all of `samples` or only their first rows, and resize to fit."""
        self._is_expanded = is_expanded
        self._update_height()

    def get_tile_rect(self, index: int) -> QRect:
        row, column = divmod(index, self.column_count)
        return QRect(column * TILE_PITCH, row * TILE_PITCH, TILE_SIZE, TILE_SIZE)

    def _find_index_at(self, position: QPoint) -> int | None:
        index = position.y() // TILE_PITCH * self.column_count + position.x() // TILE_PITCH
        return (
            index if 0 <= index < self.tile_count and self.get_tile_rect(index).contains(position) else None
        )

    def _update_height(self) -> None:
        row_count = math.ceil(self.tile_count / self.column_count)
        self.setFixedHeight(max(row_count * TILE_PITCH - TILE_GAP, 0))
        self.update()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_height()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        start_index = event.rect().top() // TILE_PITCH * self.column_count
        stop_index = (event.rect().bottom() // TILE_PITCH + 1) * self.column_count
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setPixelSize(10)
            painter.setFont(font)
            for index in range(start_index, min(stop_index, self.tile_count)):
                self._paint_tile(painter, self.samples[index], self.get_tile_rect(index))

    def _paint_tile(self, painter: QPainter, sample: Sample, rect: QRect) -> None:
        painter.fillRect(rect, QColor(*BACKGROUND_COLOUR))
        image_rect = rect.adjusted(TILE_PADDING, TILE_PADDING, -TILE_PADDING, -TILE_PADDING)
        side_length = round(image_rect.width() * self.devicePixelRatio())
        if pixmap := self._thumbnails.get_pixmap(self._thumbnails.select_png(sample), side_length):
            painter.drawPixmap(image_rect, pixmap)
        if warning := self._selection.sample_warnings.get(sample):
            warning_rect = rect.adjusted(0, TILE_SIZE - WARNING_HEIGHT, 0, 0)
            painter.fillRect(warning_rect, WARNING_COLOUR)
            painter.setPen(CONTRAST_COLOUR)
            text = painter.fontMetrics().elidedText(warning, Qt.TextElideMode.ElideMiddle, TILE_SIZE - 4)
            painter.drawText(warning_rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
        if sample in self._selection.samples:
            painter.fillRect(rect, SELECTION_FILL_COLOUR)
            painter.setPen(QPen(SELECTION_BORDER_COLOUR, 3, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(QRectF(rect).adjusted(1.5, 1.5, -1.5, -1.5))

    @override
    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            index = self._find_index_at(event.pos())
            if index is not None:
                QToolTip.showText(
                    event.globalPos(), _format_tooltip(self.samples[index]), self, self.get_tile_rect(index)
                )
                return True
        return super().event(event)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        index = self._find_index_at(position)
        if index is None:
            self._selection.set_samples(())
            return
        has_modifier = bool(event.modifiers() & (Modifier.ControlModifier | Modifier.ShiftModifier))
        if not has_modifier and event.button() == Qt.MouseButton.LeftButton:
            self._press_position = position
        # An unmodified press on a selected sample keeps the selection, which the user may be about to drag.
        if has_modifier or self.samples[index] not in self._selection.samples:
            self._select_index(index, event.modifiers())

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        index = self._find_index_at(event.position().toPoint())
        if index is not None:
            self._select_index(index, Modifier.NoModifier)
            self.sample_activated.emit()

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press_position is None:
            return
        distance = (event.position().toPoint() - self._press_position).manhattanLength()
        if distance > QApplication.startDragDistance():
            self._is_dragging = True
        if self._is_dragging:
            self.selection_dragged.emit(event.globalPosition().toPoint())

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press_position = self._press_position
        was_dragging = self._is_dragging
        self._press_position = None
        self._is_dragging = False
        if was_dragging:
            self.selection_dropped.emit(event.globalPosition().toPoint())
        elif press_position is not None:
            index = self._find_index_at(press_position)
            if index is not None:
                self._select_index(index, Modifier.NoModifier)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        offset_by_key: dict[int, int] = {
            Qt.Key.Key_Left: -1,
            Qt.Key.Key_Right: 1,
            Qt.Key.Key_Up: -self.column_count,
            Qt.Key.Key_Down: self.column_count,
        }
        if event.key() not in offset_by_key or not self.tile_count:
            event.ignore()
            return
        offset = offset_by_key[event.key()] if self._selection.samples else 0
        index = min(max(self._cursor_index + offset, 0), self.tile_count - 1)
        self._select_index(index, event.modifiers() & Modifier.ShiftModifier)
        self.scroll_requested.emit(self.mapToGlobal(self.get_tile_rect(index).center()))

    def _select_index(self, index: int, modifiers: Qt.KeyboardModifier) -> None:
        self._cursor_index = index
        self._selection.select_sample(
            self.samples[index],
            self.samples,
            toggle=Modifier.ControlModifier in modifiers,
            extend=Modifier.ShiftModifier in modifiers,
        )


def _format_tooltip(sample: Sample) -> str:
    width, height = Image.open(io.BytesIO(sample.png)).size
    return escape_tooltip(f"{sample.group}, {width} × {height} px")

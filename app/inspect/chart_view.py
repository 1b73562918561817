"""The widget that displays a step's charts in the side panel."""

from collections.abc import Sequence
from typing import NamedTuple, override

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from shapescope.app.inspect.charts import TITLE_HEIGHT, Chart, compute_total_height, paint_charts
from shapescope.app.inspect.palette import DARK_PALETTE, Palette


class _ChartRow(NamedTuple):
    area: QRectF
    value: object


class ChartView(QWidget):
    """A column of charts, whose rows can be activated with the mouse or the keyboard."""

    row_activated = Signal(object)  # an element of a chart's `row_values`

    def __init__(self) -> None:
        super().__init__()
        self._charts: Sequence[Chart] = ()
        self._palette = DARK_PALETTE
        self._focus_index = 0  # among the activatable rows, modulo their count

    def show_charts(self, charts: Sequence[Chart], palette: Palette) -> None:
        self._charts = charts
        self._palette = palette
        self.setAccessibleName(". ".join(chart.title for chart in charts))
        self.setFixedHeight(compute_total_height(charts))
        self.setFocusPolicy(
            Qt.FocusPolicy.TabFocus if self._list_activatable_rows() else Qt.FocusPolicy.NoFocus
        )
        self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_charts(painter, self._charts, QRectF(self.rect()), self._palette)
            if self.hasFocus() and (row := self._get_focused_row()):
                painter.setPen(QPen(self.palette().highlight().color(), 2))
                painter.drawRect(row.area.adjusted(1, -3, -1, -3))

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        for row in self._list_activatable_rows():
            if row.area.contains(event.position()):
                self.row_activated.emit(row.value)
                return

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._focus_index += 1 if event.key() == Qt.Key.Key_Down else -1
            self.update()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (row := self._get_focused_row()):
            self.row_activated.emit(row.value)
        else:
            event.ignore()

    def _get_focused_row(self) -> _ChartRow | None:
        rows = self._list_activatable_rows()
        return rows[self._focus_index % len(rows)] if rows else None

    def _list_activatable_rows(self) -> list[_ChartRow]:
        rows = []
        for chart_index, chart in enumerate(self._charts):
            top = compute_total_height(self._charts[:chart_index]) + TITLE_HEIGHT
            row_height = chart.height / max(len(chart.row_values), 1)
            for row_index, value in enumerate(chart.row_values):
                if value is not None:
                    area = QRectF(0, top + row_index * row_height, self.width(), row_height)
                    rows.append(_ChartRow(area, value))
        return rows

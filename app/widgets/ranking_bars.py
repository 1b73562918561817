"""A bar chart of a prediction's highest scores."""

from typing import override

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from shapescope.app.rendering.colours import GREY
from shapescope.app.widgets.throttle import Throttle
from shapescope.core import Prediction
from shapescope.core.classifiers.prediction import RANKING_LENGTH, UNKNOWN_CAPTION

ROW_HEIGHT = 25  # pixels, including the gap between bars
BAR_HEIGHT = 22  # pixels


def format_footnote(prediction: Prediction | None, detail: str) -> str:
    """Format the line under the bars: the method, followed by `detail` unless the shape is unknown."""
    if prediction is None or not prediction.classes:
        return ""
    if prediction.notice:
        detail = "with an assumed size"
    return f"{prediction.method}, {UNKNOWN_CAPTION if prediction.label is None else detail}"


class RankingBars(QWidget):
    """Shows one bar for each entry of `Prediction.ranking`, or `hint` while there is no prediction."""

    def __init__(self, hint: str) -> None:
        super().__init__()
        self.prediction: Prediction | None = None
        self.hint = hint
        self._bar_colour = QColor()
        self._request_repaint = Throttle(self, self.update)
        self.setFixedHeight(RANKING_LENGTH * ROW_HEIGHT)

    def show_prediction(self, prediction: Prediction | None, colour: QColor) -> None:
        """Show the bars in `colour`, or in grey for an unknown shape."""
        self.prediction = prediction
        self._bar_colour = colour if prediction and prediction.label is not None else GREY
        self._request_repaint()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.prediction is None or not self.prediction.classes:
                painter.setPen(self.palette().placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, self.hint)
                return
            for rank, (label, score) in enumerate(self.prediction.ranking):
                rect = QRectF(0, rank * ROW_HEIGHT, self.width(), BAR_HEIGHT)
                self._paint_bar(painter, rect, score)
                self._paint_text(painter, rect.adjusted(7, 0, -7, 0), label, score)

    def _paint_bar(self, painter: QPainter, rect: QRectF, score: float) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.palette().base())
        painter.drawRoundedRect(rect, 4, 4)
        painter.setBrush(self._bar_colour)
        painter.setOpacity(0.5)
        painter.drawRoundedRect(rect.adjusted(0, 0, (score - 1) * rect.width(), 0), 4, 4)
        painter.setOpacity(1)

    def _paint_text(self, painter: QPainter, rect: QRectF, label: str, score: float) -> None:
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        max_label_width = int(rect.width()) - self.fontMetrics().horizontalAdvance(" 100%")
        elided_label = self.fontMetrics().elidedText(label, Qt.TextElideMode.ElideRight, max_label_width)
        painter.setPen(self.palette().text().color())
        painter.drawText(rect, flags, elided_label)
        painter.drawText(rect, flags | Qt.AlignmentFlag.AlignRight, f"{score:.0%}")

"""A confusion matrix with clickable cells."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from shapescope.app.rendering.colours import OBJECT_COLOURS
from shapescope.app.widgets.factories import connect_activation
from shapescope.app.widgets.text_formatting import escape_tooltip, format_count
from shapescope.core.evaluation.cross_validation import EvaluationResult

MAX_CLASS_COUNT = 10
MAX_NAMED_COLUMN_COUNT = 4  # more columns are too narrow for names, and are numbered
ROW_HEIGHT = 26  # pixels
ROW_HEADER_WIDTH = 96  # pixels
MIN_CELL_ALPHA = 0.25  # of a non-empty cell
CELL_ALPHA_RANGE = 0.45  # added for a cell that holds all the samples of its row


class ConfusionMatrix(QTableWidget):
    """Rows are true classes, and columns are predicted classes."""

    cell_activated = Signal(int, int)  # the true and the predicted index into `EvaluationResult.classes`

    def __init__(self) -> None:
        super().__init__()
        self._class_indices: list[int] = []  # for each row and column
        self.setAccessibleName("Confusion matrix")
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setMinimumSectionSize(10)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setSectionsClickable(False)
            header.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.horizontalHeader().setFixedHeight(ROW_HEIGHT)
        self.verticalHeader().setFixedWidth(ROW_HEADER_WIDTH)
        connect_activation(self, self._activate_current_cell)

    def show_result(self, result: EvaluationResult) -> None:
        self._class_indices = _select_class_indices(result)
        names = [result.classes[index] for index in self._class_indices]
        self._set_headers(names)
        counts = result.confusion_matrix[self._class_indices]
        for row, column in np.ndindex(len(names), len(names)):
            count = int(counts[row, self._class_indices[column]])
            item = QTableWidgetItem(str(count) if count else "")
            item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            if count:
                colour = QColor(OBJECT_COLOURS[0 if row == column else 1])
                colour.setAlphaF(MIN_CELL_ALPHA + CELL_ALPHA_RANGE * count / counts[row].sum())
                item.setBackground(colour)
                item.setToolTip(escape_tooltip(describe_cell(count, names[row], names[column])))
            self.setItem(row, column, item)

    def _set_headers(self, names: list[str]) -> None:
        row_labels = names
        column_labels = names
        if len(names) > MAX_NAMED_COLUMN_COUNT:
            row_labels = [f"{position}  {name}" for position, name in enumerate(names, 1)]
            column_labels = [str(position) for position in range(1, len(names) + 1)]
        self.setRowCount(len(names))
        self.setColumnCount(len(names))
        self.setVerticalHeaderLabels(row_labels)
        self.setHorizontalHeaderLabels(column_labels)
        self.setFixedHeight((len(names) + 1) * ROW_HEIGHT + 2)

    def _activate_current_cell(self) -> None:
        item = self.currentItem()
        if item and item.text():
            self.cell_activated.emit(self._class_indices[item.row()], self._class_indices[item.column()])


def describe_cell(count: int, true_class: str, predicted_class: str) -> str:
    prediction_text = "named rightly" if true_class == predicted_class else f"taken for “{predicted_class}”"
    return f"{format_count(count, 'sample')} of “{true_class}”, {prediction_text}"


def _select_class_indices(result: EvaluationResult) -> list[int]:
    """Select up to `MAX_CLASS_COUNT` tested classes, preferring those in the most frequent confusions."""
    candidates: list[str] = []
    for true_class, predicted_class, _ in result.find_top_confusions(MAX_CLASS_COUNT):
        candidates += [true_class, predicted_class]
    candidates.extend(result.recalls)
    names = list(dict.fromkeys(candidates))[:MAX_CLASS_COUNT]
    return sorted(result.classes.index(name) for name in names)

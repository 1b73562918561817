"""A sortable table whose columns are NumPy arrays."""

from collections.abc import Sequence
from typing import NamedTuple, override

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from shapescope.core.utils.array_types import Array

type ModelIndex = QModelIndex | QPersistentModelIndex
ROOT_INDEX = QModelIndex()
DISPLAY_ROLE = Qt.ItemDataRole.DisplayRole


class Column(NamedTuple):
    """The header of a column, and the format of its cells."""

    title: str
    format_string: str = "{}"


class ArrayTableView(QTableView):
    """A table with single row selection. Its API takes indices into the arrays, whatever the sort order."""

    row_selected = Signal(int)  # by the user, never by `show_rows`

    def __init__(
        self, accessible_name: str, columns: Sequence[Column], descending_column: int | None = None
    ) -> None:
        """Sort by `descending_column` at first or, without it, by the first column in ascending order."""
        super().__init__()
        self._table_model = _ArrayTableModel(columns)
        self._cache_key: object = None
        self._selected_index: int | None = None
        self.setModel(self._table_model)
        self.setItemDelegate(_CellDelegate(self))
        self.setAccessibleName(accessible_name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setMinimumHeight(110)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(21)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.setSortingEnabled(True)
        if descending_column is None:
            self.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        else:
            self.sortByColumn(descending_column, Qt.SortOrder.DescendingOrder)
        self.selectionModel().selectionChanged.connect(self._emit_selection)
        header.sortIndicatorChanged.connect(lambda: self._select_index(self._selected_index))

    def show_rows(self, cache_key: object, arrays: Sequence[Array], selected_index: int | None) -> None:
        """Display one array in each column. They are reloaded only when `cache_key` is a different object."""
        if cache_key is not self._cache_key:
            self._cache_key = cache_key
            self._selected_index = None
            self._table_model.set_arrays(arrays)
        if selected_index != self._selected_index:
            self._select_index(selected_index)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scrollTo(self.currentIndex())

    def _select_index(self, array_index: int | None) -> None:
        self._selected_index = array_index
        if array_index is None:
            self.clearSelection()
        else:
            self.selectRow(int(np.flatnonzero(self._table_model.sorted_indices == array_index)[0]))

    def _emit_selection(self) -> None:
        for model_index in self.selectionModel().selectedRows():
            array_index = int(self._table_model.sorted_indices[model_index.row()])
            if array_index != self._selected_index:
                self._selected_index = array_index
                self.row_selected.emit(array_index)


class _CellDelegate(QStyledItemDelegate):
    """Paints plain text. Qt's delegate calls Python seven times for each cell, which slows the sliders."""

    @override
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        palette = option.palette
        rect = option.rect
        if QStyle.StateFlag.State_Selected in option.state:
            painter.fillRect(rect, palette.highlight())
            painter.setPen(palette.highlightedText().color())
        else:
            painter.setPen(palette.text().color())
        painter.drawText(rect.left() + 3, rect.bottom() - 5, index.data())


class _ArrayTableModel(QAbstractTableModel):
    def __init__(self, columns: Sequence[Column]) -> None:
        super().__init__()
        self._columns = columns
        self._arrays: Sequence[Array] = [np.zeros(0)] * len(columns)
        self._sort_column = 0
        self._sort_order = Qt.SortOrder.AscendingOrder
        self.sorted_indices: Array = np.zeros(0, int)  # the array index of each displayed row

    def set_arrays(self, arrays: Sequence[Array]) -> None:
        self._arrays = arrays
        self.sort(self._sort_column, self._sort_order)

    @override
    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self._sort_column = column
        self._sort_order = order
        indices = np.argsort(self._arrays[column], kind="stable")
        self.sorted_indices = indices if order == Qt.SortOrder.AscendingOrder else indices[::-1]
        self.endResetModel()

    @override
    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self.sorted_indices)

    @override
    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return len(self._columns)

    @override
    def data(self, index: ModelIndex, role: int = DISPLAY_ROLE) -> str | None:
        if role != DISPLAY_ROLE:
            return None
        column = index.column()
        value = self._arrays[column][self.sorted_indices[index.row()]]
        return self._columns[column].format_string.format(value)

    @override
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY_ROLE) -> str | None:
        if role == DISPLAY_ROLE and orientation == Qt.Orientation.Horizontal:
            return self._columns[section].title
        return None

"""A sortable table whose rows keep their selection and their order while their values change."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, override

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QColor, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QVBoxLayout

from shapescope.app.widgets.factories import create_paragraph
from shapescope.app.widgets.text_formatting import escape_tooltip
from shapescope.core.sinks.csv import format_csv_row

ROW_HEIGHT = 23  # pixels
MIN_COLUMN_WIDTH = 64  # pixels
SORT_TOLERANCE = 0.05  # the relative change of a value below which its row does not move, during playback

type CellValue = int | float | str | tuple[float, ...] | None


class Column(NamedTuple):
    """The header and the layout of a column."""

    name: str  # in exported text
    title: str
    width: int | None = None  # pixels; by default, a share of the remaining width
    is_text: bool = False  # it is aligned left, and has tooltips


class Row(NamedTuple):
    """The cells of one row. `values` are sorted and exported, and `texts` are displayed."""

    key: Hashable  # identifies the row between updates
    values: Sequence[CellValue]
    texts: Sequence[str]
    colour: QColor | None = None  # of a swatch in the first cell


class DataTable(QTableWidget):
    """Only the rows in the viewport have items, so an update takes the same time for any number of rows.

    A model in Python would wait for the GIL seven times for each painted cell.
    """

    rows_changed = Signal()
    row_selected = Signal(object)  # the key of a row that the user has selected

    def __init__(self, title: str, columns: Sequence[Column]) -> None:
        super().__init__()
        self.title = title
        self.rows: list[Row] = []  # in the displayed order
        self.columns: Sequence[Column] = ()
        self.selected_key: Hashable = None
        self.header_actions: list[QAction] = []  # for the buttons above the table
        self.placeholder_label = create_paragraph(style="muted")
        self._sort_values: dict[Hashable, CellValue] = {}  # by key; they lag by up to `SORT_TOLERANCE`
        self._is_updating = False
        self.placeholder_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        QVBoxLayout(self.viewport()).addWidget(self.placeholder_label)
        self.setAccessibleName(title)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)  # an update must not scroll to the selection
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # so that no column shifts
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(MIN_COLUMN_WIDTH)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self.set_columns(columns)
        header.sortIndicatorChanged.connect(lambda: self.show_rows(self.rows))
        self.verticalScrollBar().valueChanged.connect(self._fill_viewport)
        self.itemSelectionChanged.connect(self._on_selection_changed)

    def set_columns(self, columns: Sequence[Column]) -> None:
        """Replace the columns. If they differ, `show_rows` must follow."""
        if columns == self.columns:
            return
        self.columns = columns
        self.rows = []
        self.clearContents()
        self.setColumnCount(len(columns))
        header = self.horizontalHeader()
        for index, column in enumerate(columns):
            item = QTableWidgetItem(column.title)
            item.setTextAlignment(_get_alignment(column))
            self.setHorizontalHeaderItem(index, item)
            mode = QHeaderView.ResizeMode.Interactive if column.width else QHeaderView.ResizeMode.Stretch
            header.setSectionResizeMode(index, mode)
            if column.width:
                header.resizeSection(index, column.width)
        if not 0 <= header.sortIndicatorSection() < len(columns):
            header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)

    def show_rows(self, rows: Sequence[Row], *, is_jittering: bool = False) -> None:
        """Replace the rows. If `is_jittering`, a small change of a value does not reorder them."""
        self.rows = self._sort_rows(rows, self._sort_values if is_jittering else {})
        self._is_updating = True
        self.setRowCount(len(rows))
        self._is_updating = False
        self.placeholder_label.setVisible(not rows)
        self._fill_viewport()
        self.select_key(self.selected_key)
        self.rows_changed.emit()

    def select_key(self, key: Hashable, *, should_scroll: bool = False) -> None:
        """Select the row with `key`, now or when there is one, without emitting `row_selected`."""
        self.selected_key = key
        row_index = next((index for index, row in enumerate(self.rows) if row.key == key), -1)
        self._is_updating = True
        self.setCurrentCell(row_index, max(self.currentColumn(), 0))
        if row_index < 0:
            self.clearSelection()
        else:
            self.selectRow(row_index)
        self._is_updating = False
        if should_scroll:
            self.scrollTo(self.currentIndex())

    def list_export_rows(self) -> list[Sequence[CellValue]]:
        """Return the names of the columns, followed by the values of each row in the displayed order."""
        return [[column.name for column in self.columns], *(row.values for row in self.rows)]

    def format_text(self, delimiter: str) -> str:
        """Format `list_export_rows` for a spreadsheet. The numbers of a tuple share a cell."""
        return "".join(
            format_csv_row(
                (" ".join(map(str, value)) if isinstance(value, tuple) else value for value in values),
                delimiter,
            )
            for values in self.list_export_rows()
        )

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fill_viewport()

    def _sort_rows(self, rows: Sequence[Row], previous_values: dict[Hashable, CellValue]) -> list[Row]:
        """Sort by the header's column, with ties in the order of the first column, and empty cells last."""
        header = self.horizontalHeader()
        column_index = header.sortIndicatorSection()
        self._sort_values = {}
        for row in rows:
            value = row.values[column_index]
            previous = previous_values.get(row.key)
            self._sort_values[row.key] = previous if _is_jitter(value, previous) else value
        rows = sorted(rows, key=lambda row: _get_sort_key(row.values[0]))
        filled_rows = sorted(
            (row for row in rows if self._sort_values[row.key] is not None),
            key=lambda row: _get_sort_key(self._sort_values[row.key]),
            reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
        )
        return filled_rows + [row for row in rows if self._sort_values[row.key] is None]

    def _fill_viewport(self) -> None:
        first_index = max(self.rowAt(0), 0)
        row_count = self.viewport().height() // ROW_HEIGHT + 2
        for row_index, row in enumerate(self.rows[first_index : first_index + row_count], first_index):
            for column_index, (column, text) in enumerate(zip(self.columns, row.texts, strict=True)):
                item = self.item(row_index, column_index)
                if item is None:
                    item = QTableWidgetItem()
                    item.setTextAlignment(_get_alignment(column))
                    self.setItem(row_index, column_index, item)
                item.setText(text)
                if column.is_text:
                    item.setToolTip(escape_tooltip(text) if text else "")
                if row.colour and column_index == 0:
                    item.setData(Qt.ItemDataRole.DecorationRole, row.colour)

    def _on_selection_changed(self) -> None:
        indices = self.selectionModel().selectedRows()
        if indices and self.rows and not self._is_updating:
            self.selected_key = self.rows[indices[0].row()].key
            self.scrollTo(indices[0])
            self.row_selected.emit(self.selected_key)


def _get_alignment(column: Column) -> Qt.AlignmentFlag:
    horizontal = Qt.AlignmentFlag.AlignLeft if column.is_text else Qt.AlignmentFlag.AlignRight
    return horizontal | Qt.AlignmentFlag.AlignVCenter


def _get_sort_key(value: CellValue) -> Any:
    return value.casefold() if isinstance(value, str) else value


def _is_jitter(value: CellValue, previous: CellValue) -> bool:
    """Return whether a measured `value` is within `SORT_TOLERANCE` of `previous`. Counts are exact."""
    if isinstance(value, tuple) and isinstance(previous, tuple):
        return len(value) == len(previous) and all(map(_is_jitter, value, previous, strict=True))
    if isinstance(value, float) and isinstance(previous, float):
        return abs(value - previous) <= SORT_TOLERANCE * abs(previous)
    return False

"""The panel under the picture, which shows one of the tables on demand, and copies or saves it."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout, QStackedWidget, QTabBar, QVBoxLayout

from shapescope.app.live.data_table import DataTable
from shapescope.app.widgets import dialogs
from shapescope.app.widgets.factories import (
    create_action,
    create_paragraph,
    create_row,
    create_text_button,
    create_tool_button,
)
from shapescope.app.widgets.text_formatting import format_count
from shapescope.core import ShapescopeError
from shapescope.core.io.writers import save_bytes

MIN_HEIGHT = 130  # pixels
DEFAULT_HEIGHT = 206  # pixels, for six rows
NOTE_DURATION_MS = 4000


class TablePanel(QFrame):
    """A tab for each of `tables`, with its `header_actions`. `toggle_action` shows and hides it."""

    message_posted = Signal(str)

    def __init__(self, tables: Sequence[DataTable]) -> None:
        super().__init__()
        self._tables = tables
        self.toggle_action = create_action(self, "&Tables", self._apply_toggle, "Ctrl+T", checked=False)
        self.copy_action = create_action(self, "&Copy the table", self._copy_table, "Ctrl+C")
        self.save_action = create_action(self, "Save the table &as CSV…", self._save_table)
        self.copy_action.setIconText("Copy")
        self.save_action.setIconText("Save…")
        self.tab_bar = QTabBar(expanding=False, drawBase=False, usesScrollButtons=False)
        self.tab_bar.setObjectName("steps")
        self.note_label = create_paragraph(style="muted")
        self.note_label.setWordWrap(False)
        self._note_timer = QTimer(self, interval=NOTE_DURATION_MS, singleShot=True)
        self._note_timer.timeout.connect(self.note_label.clear)
        self._table_stack = QStackedWidget()
        self._button_rows = [create_row(*map(create_text_button, table.header_actions)) for table in tables]
        self._create_layout()
        for table in tables:
            table.rows_changed.connect(self._update_actions)
        self.tab_bar.currentChanged.connect(self._show_current_table)
        self._show_current_table()
        self.hide()

    @property
    def current_table(self) -> DataTable:
        return self._tables[self.tab_bar.currentIndex()]

    def show_table(self, table: DataTable) -> None:
        self.tab_bar.setCurrentIndex(self._tables.index(table))
        self.set_open(is_open=True)

    def set_open(self, *, is_open: bool) -> None:
        self.toggle_action.setChecked(is_open)
        self.setVisible(is_open)
        self._update_actions()

    def _create_layout(self) -> None:
        header_layout = QHBoxLayout()
        header_layout.setContentsMargins(4, 2, 8, 2)
        header_layout.setSpacing(6)
        close_action = create_action(self, "Hide the tables", lambda: self.set_open(is_open=False))
        header_layout.addWidget(self.tab_bar)
        header_layout.addWidget(self.note_label, 1)
        for widget in (
            *self._button_rows,
            create_text_button(self.copy_action),
            create_text_button(self.save_action),
            create_tool_button(close_action, "close"),
        ):
            header_layout.addWidget(widget)
        for table in self._tables:
            self.tab_bar.addTab(table.title)
            self._table_stack.addWidget(table)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(header_layout)
        layout.addWidget(self._table_stack)
        self.setMinimumHeight(MIN_HEIGHT)

    def _apply_toggle(self) -> None:
        self.set_open(is_open=self.toggle_action.isChecked())

    def _show_current_table(self) -> None:
        self._table_stack.setCurrentWidget(self.current_table)
        for table, button_row in zip(self._tables, self._button_rows, strict=True):
            button_row.setVisible(table is self.current_table)
        self.note_label.clear()
        self._update_actions()

    def _update_actions(self) -> None:
        for action in (self.copy_action, self.save_action):
            action.setEnabled(self.toggle_action.isChecked() and bool(self.current_table.rows))

    def _copy_table(self) -> None:
        QApplication.clipboard().setText(self.current_table.format_text("\t"))
        self._show_note(f"Copied {format_count(len(self.current_table.rows), 'row')}.")

    def _save_table(self) -> None:
        table = self.current_table
        text = table.format_text(",")  # before the dialog, during which a video goes on
        path = dialogs.ask_save_path(self, "Save the table", Path(f"{table.title.lower()}.csv"), "CSV")
        if path is None:
            return
        encoding = "utf-8" if text.isascii() else "utf-8-sig"  # as in `CsvSink`
        try:
            save_bytes(text.encode(encoding, errors="backslashreplace"), path)
        except ShapescopeError as error:
            self.message_posted.emit(str(error))
        else:
            self._show_note(f"Saved {path}")

    def _show_note(self, text: str) -> None:
        self.note_label.setText(text)
        self._note_timer.start()

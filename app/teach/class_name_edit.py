"""The line edit that shows and renames a class."""

from typing import override

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from shapescope.core.data.samples import normalise_name


class ClassNameEdit(QLineEdit):
    """Emits `renamed` when editing ends, and shows the old name until `set_name` confirms the new one."""

    renamed = Signal(str)
    focus_release_requested = Signal()  # a key has ended the editing

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setObjectName("className")
        self.setAccessibleName("The class's name")
        # If Qt moved the focus here, as when an adjacent card is deleted, shortcuts would become text.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.editingFinished.connect(self._commit_text)
        self.returnPressed.connect(self.focus_release_requested)
        self.set_name(name)

    def set_name(self, name: str) -> None:
        self._name = name
        self.setText(name)
        self.setCursorPosition(0)

    def start_editing(self) -> None:
        self.setFocus()
        self.selectAll()

    @override
    def event(self, event: QEvent) -> bool:
        # Accepting Escape's ShortcutOverride event too keeps it from the window's shortcut.
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            if event.type() == QEvent.Type.KeyPress:
                self.set_name(self._name)
                self.focus_release_requested.emit()
            event.accept()
            return True
        return super().event(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_R and event.isAutoRepeat():
            self.backspace()  # R is down to record, so the "r" of its first press is not part of the name
            self.focus_release_requested.emit()
        else:
            super().keyPressEvent(event)

    def _commit_text(self) -> None:
        new_name = normalise_name(self.text().strip())
        was_modified = self.isModified()
        self.set_name(self._name)
        if was_modified and new_name and new_name != self._name:
            self.renamed.emit(new_name)

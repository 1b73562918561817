"""A titled section of a side panel."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from shapescope.app.widgets.factories import create_label


class Section(QWidget):
    """A part of a side panel: a title with a right-aligned note, above a column of widgets."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.note_label = create_label(style="muted")
        self.note_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.column_layout = QVBoxLayout(self)
        self.column_layout.setContentsMargins(0, 0, 0, 0)
        self.column_layout.setSpacing(6)
        self.header_layout = QHBoxLayout()
        self.title_label = create_label(title, "heading")
        self.header_layout.addWidget(self.title_label)
        self.header_layout.addWidget(self.note_label, 1)
        self.column_layout.addLayout(self.header_layout)

"""The bar that shows errors and other important messages."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout

from shapescope.app.widgets.factories import create_action, create_paragraph, create_tool_button


class NotificationBar(QFrame):
    """A dismissible bar above a workspace's main view, for errors and other important messages."""

    message_posted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.label = create_paragraph()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 6, 8, 6)
        layout.addWidget(self.label, 1)
        layout.addWidget(create_tool_button(create_action(self, "Dismiss", self.hide), "close"))
        self.hide()

    def show_message(self, text: str) -> None:
        self.label.setText(text)
        self.show()
        self.message_posted.emit(text)

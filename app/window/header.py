"""The bar at the top of the window."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QTabBar

from shapescope.app.models.file_actions import ModelFileActions
from shapescope.app.state.model_store import ModelStore
from shapescope.app.widgets.factories import create_label, create_text_button, format_shortcut

MAX_MODEL_NAME_WIDTH = 260  # pixels


class Header(QFrame):
    """Shows the workspace tabs, Find similar, the training progress, and the model's name and save state."""

    def __init__(
        self,
        titles: Iterable[str],
        model_store: ModelStore,
        model_actions: ModelFileActions,
        find_similar_action: QAction,
    ) -> None:
        super().__init__()
        self.setObjectName("header")
        self._model_actions = model_actions
        self.tab_bar = QTabBar(drawBase=False, expanding=False)
        self.tab_bar.setAccessibleName("Workspace")
        for title in titles:
            index = self.tab_bar.addTab(title)
            self.tab_bar.setTabToolTip(index, format_shortcut(f"Ctrl+{index + 1}"))
        self.find_similar_button = create_text_button(find_similar_action)
        self.activity_label = create_label(style="muted")
        self.model_name_label = create_label()
        self.save_button = create_text_button(model_actions.save_action, "primary")

        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 0, 14, 0)
        layout.setSpacing(14)
        layout.addWidget(self.tab_bar)
        layout.addWidget(self.find_similar_button)
        layout.addStretch()
        for widget in (self.activity_label, self.model_name_label, self.save_button):
            layout.addWidget(widget)

        model_store.activity_changed.connect(lambda: self.activity_label.setText(model_store.activity_text))
        model_actions.changed.connect(self._show_save_state)
        self._show_save_state()

    def _show_save_state(self) -> None:
        is_unsaved = self._model_actions.is_unsaved
        name = self.fontMetrics().elidedText(
            self._model_actions.model_name, Qt.TextElideMode.ElideMiddle, MAX_MODEL_NAME_WIDTH
        )
        self.model_name_label.setText(f"{name}, not saved" if is_unsaved else name)
        self.save_button.setVisible(is_unsaved)

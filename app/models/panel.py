"""The side panel's section for selecting a model and viewing its classes."""

from pathlib import Path

from shapescope.app.models.file_actions import ModelFileActions
from shapescope.app.models.gallery import ClassGallery
from shapescope.app.state.model_store import ModelStore
from shapescope.app.widgets.factories import create_combo_box, create_row, create_tool_button
from shapescope.app.widgets.section import Section
from shapescope.core.model.model import PRETRAINED_MODELS

PRETRAINED_TITLES = {
    "sketches": "Sketches and cut-outs",
    "fingers": "Hands: count fingers",
    "hands": "Hands: sign-language digits",
    "leaves": "Leaves",
}


class ModelPanel(Section):
    """A combo box of pretrained and recent models, above a gallery that `is_clickable` makes clickable."""

    def __init__(
        self, model_store: ModelStore, file_actions: ModelFileActions, *, is_clickable: bool = False
    ) -> None:
        super().__init__("Model")
        self._model_store = model_store
        self._file_actions = file_actions
        self.model_combo_box = create_combo_box("Model")
        self.model_combo_box.activated.connect(self._open_selected_model)
        self.gallery = ClassGallery()
        if is_clickable:
            self.gallery.enable_clicks()
        open_button = create_tool_button(file_actions.open_action, "folder-open-outline")
        self.column_layout.addWidget(create_row(self.model_combo_box, open_button))
        self.column_layout.addWidget(self.gallery, 1)
        model_store.model_changed.connect(self._update_gallery)
        file_actions.changed.connect(self._update_combo_box)
        self._update_gallery()
        self._update_combo_box()

    def _open_selected_model(self) -> None:
        origin = self.model_combo_box.currentData()
        if origin != self._model_store.origin:
            self._file_actions.open_model(origin)
        self._update_combo_box()  # reverts the selection if opening failed or was cancelled

    def _update_combo_box(self) -> None:
        current_origin = self._model_store.origin
        origins = list(
            dict.fromkeys([*PRETRAINED_MODELS, *self._file_actions.recent_files.paths, current_origin])
        )
        listed_origins = [
            self.model_combo_box.itemData(index) for index in range(self.model_combo_box.count())
        ]
        if origins != listed_origins:
            self.model_combo_box.clear()
            for origin in origins:
                self.model_combo_box.addItem(PRETRAINED_TITLES.get(origin, Path(origin).stem), origin)
        self.model_combo_box.setCurrentIndex(origins.index(current_origin))

    def _update_gallery(self) -> None:
        self.note_label.setText(f"knows {len(self._model_store.model.classes)}")
        self.gallery.show_model(self._model_store.model)

"""The panel that adds the drawing to the training set."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from shapescope.app.models.file_actions import ModelFileActions
from shapescope.app.models.panel import ModelPanel
from shapescope.app.state.drawing_editor import DrawingEditor
from shapescope.app.state.model_store import ModelStore
from shapescope.app.widgets.factories import (
    connect_activation,
    create_action,
    create_paragraph,
    create_row,
    create_text_button,
)
from shapescope.app.widgets.text_formatting import format_count
from shapescope.core import Sample
from shapescope.core.data.drawing import Drawing

DEFAULT_STATUS = "Click a class to add the drawing to it."


class AddSamplePanel(ModelPanel):
    """Adds the drawing's largest shape to a class that is clicked in the gallery, or to a new class."""

    sample_added = Signal()

    def __init__(
        self, editor: DrawingEditor, model_store: ModelStore, file_actions: ModelFileActions
    ) -> None:
        super().__init__(model_store, file_actions, is_clickable=True)
        self._editor = editor
        self._last_added_drawing: Drawing | None = None
        self.status_label = create_paragraph(DEFAULT_STATUS, "muted")
        self.undo_button = create_text_button(create_action(self, "Undo", model_store.undo))
        self.class_name_edit = QLineEdit(placeholderText="Or name a new class")
        self.class_name_edit.setAccessibleName("A new class for the drawing")
        add_button = create_text_button(create_action(self, "Add", self._add_to_new_class))
        self.column_layout.addWidget(create_row(self.status_label, self.undo_button))
        self.column_layout.addWidget(create_row(self.class_name_edit, add_button))

        self.class_name_edit.returnPressed.connect(self._add_to_new_class)
        connect_activation(self.gallery, self._add_to_selected_class)
        model_store.training_set_changed.connect(self._reset_status)
        self._reset_status()

    def undo(self) -> None:
        """Undo adding the sample if that was the last action, or else undo the drawing's last step."""
        if self._last_added_drawing is self._editor.drawing:
            self._model_store.undo()
        else:
            self._editor.undo()

    def _add_to_selected_class(self) -> None:
        row = self.gallery.currentRow()
        if row >= 0:
            self._add_sample(self.gallery.class_names[row])

    def _add_to_new_class(self) -> None:
        label = self.class_name_edit.text().strip()
        if not label:
            self.class_name_edit.setFocus()
        elif self._add_sample(label):
            self.class_name_edit.clear()
            self.gallery.scrollToTop()

    def _add_sample(self, label: str) -> bool:
        """Add the drawing to the class `label`, and return whether the training set changed."""
        self._reset_status()
        drawing = self._editor.drawing
        shapes = self._model_store.model.find_shapes(drawing.mask)
        if not shapes:
            self.status_label.setText("Draw a shape first, and then add it.")
            return False
        sample = Sample.of(shapes[0], label, drawing.group, image=drawing.transformed_photograph)
        training_set = self._model_store.training_set.with_samples([sample])
        if training_set == self._model_store.training_set:
            self.status_label.setText(f"“{label}” has this drawing already.")
            return False
        self._model_store.edit(training_set)
        prefix = "Added the largest shape" if len(shapes) > 1 else "Added"
        count_text = format_count(len(training_set.samples_by_class[label]), "sample")
        self.status_label.setText(f"{prefix} to “{label}”: {count_text}.")
        self.undo_button.show()
        self._last_added_drawing = drawing
        self.sample_added.emit()
        return True

    def _reset_status(self) -> None:
        self.status_label.setText(DEFAULT_STATUS)
        self.undo_button.hide()
        self._last_added_drawing = None

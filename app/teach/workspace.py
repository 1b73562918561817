"""The Teach workspace, which edits the training set beside a preview of the source and the accuracy."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFileDialog, QWidget

from shapescope.app.models.file_actions import ModelFileActions
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.state.app_state import AppState
from shapescope.app.teach.class_list import ClassList
from shapescope.app.teach.importer import Importer
from shapescope.app.teach.record_button import RecordButton
from shapescope.app.teach.validation_panel import ValidationPanel
from shapescope.app.widgets.dialogs import make_file_filter
from shapescope.app.widgets.factories import (
    create_action,
    create_paragraph,
    create_row,
    create_text_button,
    create_tool_button,
    create_undo_actions,
    format_shortcut,
)
from shapescope.app.widgets.shared_widgets import SharedWidgetHost, SourcePreview
from shapescope.app.widgets.text_formatting import format_count
from shapescope.app.widgets.workspace import InspectionTarget, MenuGroups, Workspace, get_selection_loader
from shapescope.core import Sample
from shapescope.core.data.annotations.discovery import ANNOTATION_PATTERNS, is_annotation_path
from shapescope.core.io.images import IMAGE_SUFFIXES
from shapescope.core.sources.registry import PathSpec
from shapescope.core.sources.video import is_video_path

PREVIEW_HEIGHT = 240  # pixels
RECORDING_HINT = "Click the object, and turn it as you record."
PRETRAINED_NOTICE = "Adding to this model starts a copy of it."


class TeachWorkspace(Workspace):
    """Lists the classes and their samples, and adds samples by recording or importing."""

    TITLE = "Teach"
    SIDE_PANEL_WIDTH = 420
    SHOWS_SOURCE = True

    drawing_requested = Signal()

    def __init__(
        self,
        state: AppState,
        model_actions: ModelFileActions,
        kernel_loader: KernelLoader,
        preview: SourcePreview,
    ) -> None:
        super().__init__()
        self._state = state
        self._model_store = state.model_store
        self._preview = preview
        self._filter_description = ""  # empty while all samples are listed

        self.class_list = ClassList(state.model_store, self.inspect_action)
        self.validation_panel = ValidationPanel(state.model_store)
        self.record_button = RecordButton(state, self.class_list)
        self.importer = Importer(self, state.model_store, kernel_loader, state)
        self.counts_label = create_paragraph(RECORDING_HINT, "muted")
        self.banner_label = create_paragraph(style="muted")
        self._canvas_host = SharedWidgetHost(preview.canvas)
        self._options_host = SharedWidgetHost(*preview.option_panels)
        self._create_actions()
        self._new_model_button = create_text_button(model_actions.new_action)
        self.show_all_button = create_text_button(self._show_all_action, "primary")
        self._create_layout()
        self._connect_signals()

    @override
    def get_menus(self) -> dict[str, MenuGroups]:
        classes = self.class_list
        return {
            "&File": (
                [self.add_images_action, self.import_directory_action, self.import_annotations_action],
            ),
            "&Edit": (
                [self.undo_action, self.redo_action],
                [classes.add_class_action, classes.rename_class_action],
                [
                    classes.select_class_action,
                    classes.select_group_action,
                    classes.move_menu,
                    classes.delete_samples_action,
                ],
            ),
            "&View": ([self._preview.mirror_action],),
            "&Classify": ([self._preview.next_object_action, self.inspect_action],),
            "&Segment": self._preview.segment_menu,
        }

    @override
    def activate(self) -> None:
        self._canvas_host.acquire_widgets()
        self._options_host.acquire_widgets()
        self._preview.set_selection_boxed(is_enabled=True)  # shows which object would be recorded
        self._model_store.set_validation_enabled(is_enabled=True)
        self.class_list.setFocus()
        self._refresh_widgets()
        self._show_validation_report()

    @override
    def deactivate(self) -> None:
        self.record_button.stop_recording()
        self._preview.set_selection_boxed(is_enabled=False)
        self._model_store.set_validation_enabled(is_enabled=False)

    @override
    def handle_drop(self, paths: list[Path], global_position: QPoint) -> None:
        """Play a single video for recording, import a data set or classes, or add the files to a class."""
        card = self.class_list.find_card_at(global_position)
        if len(paths) == 1 and is_video_path(paths[0]):
            self._state.set_source(PathSpec(paths[0]))
            self.class_list.selection.set_current_class(
                card.name if card else self.class_list.selection.current_class
            )
        elif (all if card else any)(map(is_annotation_path, paths)):
            self.importer.import_annotations(paths)
        elif card:
            self.importer.import_into_class(card.name, paths)
        elif all(path.is_dir() for path in paths):
            self.importer.import_directories(paths)
        else:
            self.importer.import_into_class(self._ensure_current_class(), paths)

    @override
    def get_target_loader(self) -> Callable[[], InspectionTarget] | None:
        """Return a loader for a selected sample, or else for the selected object in the preview."""
        if sample := next(iter(self.class_list.selection.samples), None):
            return partial(InspectionTarget.from_sample, sample)
        return get_selection_loader(self._state)

    @override
    def cancel_operation(self) -> bool:
        if self._preview.cancel_pointer_operation() or self.importer.cancel():
            return True
        has_filter_or_selection = bool(self._filter_description or self.class_list.selection.samples)
        self._clear_filter()
        return has_filter_or_selection

    @override
    def stop(self) -> None:
        self.importer.stop()
        self.class_list.thumbnail_cache.stop()

    def _create_actions(self) -> None:
        self.undo_action, self.redo_action = create_undo_actions(
            self, self._model_store.undo, self._model_store.redo
        )
        self.add_images_action = create_action(self, "Add &pictures…", self._ask_for_images, "Ctrl+O")
        self.import_directory_action = create_action(
            self, "&Import a folder…", self._ask_for_directory, "Ctrl+Shift+O"
        )
        self.import_directory_action.setToolTip(
            f"A folder of pictures for each class, or with annotations ({format_shortcut('Ctrl+Shift+O')})"
        )
        self.import_annotations_action = create_action(
            self, "Import &annotations…", self._ask_for_annotations
        )
        self._draw_action = create_action(self, "Draw a sample", self.drawing_requested.emit)
        self._show_all_action = create_action(self, "Show all samples", self._clear_filter)
        self._options_action = create_action(
            self, "Source and segmentation", self._update_options_visibility, checked=False
        )
        QShortcut(QKeySequence("R"), self, self.record_button.start_key_recording)

    def _create_layout(self) -> None:
        self._canvas_host.setFixedHeight(PREVIEW_HEIGHT)
        self._options_host.hide()
        counts_row = create_row(self.counts_label, create_tool_button(self._options_action, "tune-variant"))
        self.build_layout(
            {self._create_toolbar(): 0, self.class_list: 1},
            {
                self._canvas_host: 0,
                self.record_button: 0,
                counts_row: 0,
                self._options_host: 0,
                self.validation_panel: 1,
            },
        )

    def _create_toolbar(self) -> QWidget:
        self.banner_label.setWordWrap(False)
        self.banner_label.setContentsMargins(8, 0, 0, 0)
        toolbar = create_row(
            create_text_button(self.class_list.add_class_action),
            create_text_button(self.import_directory_action),
            create_text_button(self._draw_action),
            self.banner_label,
            self._new_model_button,
            self.show_all_button,
            create_tool_button(self.undo_action, "undo"),
            create_tool_button(self.redo_action, "redo"),
        )
        toolbar.setContentsMargins(12, 8, 12, 6)
        self._new_model_button.hide()
        self.show_all_button.hide()
        return toolbar

    def _connect_signals(self) -> None:
        self._model_store.model_opened.connect(self._on_model_opened)
        self.class_list.selection.changed.connect(self.target_changed)
        self._model_store.training_set_changed.connect(self._refresh_widgets)
        self._model_store.validation_changed.connect(self._show_validation_report)
        self.class_list.images_requested.connect(self._ask_for_images)
        self.class_list.filter_reset_requested.connect(self._clear_filter)
        self.class_list.message_posted.connect(self._show_transient_message)
        self.importer.progress_changed.connect(self._show_transient_message)
        self.importer.message_posted.connect(self.notification_bar.show_message)
        self.record_button.counts_changed.connect(self.counts_label.setText)
        self.record_button.recording_toggled.connect(
            lambda is_recording: self._preview.set_recording_samples(is_enabled=is_recording)
        )
        self.validation_panel.filter_requested.connect(self._set_filter)
        self.validation_panel.message_posted.connect(self.notification_bar.show_message)
        self._preview.notification_bar.message_posted.connect(self._show_source_message)

    def _update_options_visibility(self) -> None:
        self._options_host.setVisible(self._options_action.isChecked())

    def _ensure_current_class(self) -> str:
        """Return the current class's name, creating a class if there is none."""
        return self.class_list.selection.current_class or self.class_list.add_class()

    def _ask_for_images(self) -> None:
        file_filter = make_file_filter("Images", IMAGE_SUFFIXES)
        names, _ = QFileDialog.getOpenFileNames(self, "Add pictures to the class", filter=file_filter)
        if names:
            self.importer.import_into_class(self._ensure_current_class(), [Path(name) for name in names])

    def _ask_for_directory(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "Import a folder that holds a folder for each class")
        if name:
            self.importer.import_directories([Path(name)])

    def _ask_for_annotations(self) -> None:
        file_filter = f"COCO, LabelMe or YOLO ({' '.join(ANNOTATION_PATTERNS)})"
        names, _ = QFileDialog.getOpenFileNames(self, "Import annotations", filter=file_filter)
        if names:
            self.importer.import_annotations([Path(name) for name in names])

    def _on_model_opened(self) -> None:
        self.notification_bar.hide()
        self.counts_label.setText(RECORDING_HINT)
        self._clear_filter()

    def _show_source_message(self, text: str) -> None:
        if self.isVisible():
            self.notification_bar.show_message(text)

    def _show_transient_message(self, text: str) -> None:
        """Show `text` until the next edit."""
        self.status_changed.emit(text)
        if not self._filter_description:
            self.banner_label.setText(text)

    def _set_filter(self, samples: set[Sample] | None, description: str) -> None:
        self._filter_description = description
        self.class_list.sample_filter = samples
        self.class_list.selection.set_samples(())
        self._refresh_widgets()

    def _clear_filter(self) -> None:
        self._set_filter(None, "")

    def _show_validation_report(self) -> None:
        self.validation_panel.show_report()
        self.class_list.selection.sample_warnings = self.validation_panel.sample_warnings
        self.class_list.selection.changed.emit()

    def _refresh_widgets(self) -> None:
        if not self.isVisible():
            return
        training_set = self._model_store.training_set
        if self.class_list.sample_filter is not None and self.class_list.sample_filter.isdisjoint(
            training_set.samples
        ):
            # Every sample in the filter has been deleted or moved.
            self._filter_description = ""
            self.class_list.sample_filter = None
        self.class_list.thumbnail_cache.set_shows_crops(shows_crops=training_set.settings.appearance)
        self.class_list.refresh()
        if training_set.samples:
            self.validation_panel.refresh()
        else:
            self._show_validation_report()
        self._refresh_toolbar()
        class_count = format_count(len(training_set.classes), "class", "classes")
        sample_count = format_count(len(training_set.samples), "sample")
        self.status_changed.emit(f"{class_count}, {sample_count}")

    def _refresh_toolbar(self) -> None:
        is_pretrained = self._model_store.is_unmodified
        default_text = PRETRAINED_NOTICE if is_pretrained else ""
        self.banner_label.setText(self._filter_description or default_text)
        self._new_model_button.setVisible(is_pretrained)
        self.show_all_button.setVisible(bool(self._filter_description))
        self.undo_action.setEnabled(bool(self._model_store.history.undo_stack))
        self.redo_action.setEnabled(bool(self._model_store.history.redo_stack))

"""The File menu's actions on the model: New, Open, Save and Export, with the prompt for unsaved edits."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QWidget

from shapescope.app.models.recent_files import RecentFiles
from shapescope.app.state.model_store import ModelStore
from shapescope.app.widgets import dialogs
from shapescope.app.widgets.factories import create_action
from shapescope.app.widgets.text_formatting import escape_menu_text, format_count
from shapescope.core import Model, ShapescopeError
from shapescope.core.data.export import export_samples
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.model.model import PRETRAINED_MODELS, UNTITLED_ORIGIN
from shapescope.core.model.replacement import describe_model_loss
from shapescope.core.model.serialisation import SUFFIX, write_archive

PLACEHOLDER_CLASSES = ("Class 1", "Class 2")  # the empty classes of a new model


def is_model_file(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


class _FileVersion(NamedTuple):
    """The metadata that reveals a write by another window or program."""

    modification_time_ns: int
    byte_count: int


class ModelFileActions(QObject):
    """Tracks the model's file and whether the model is saved, and owns the actions that change them."""

    changed = Signal()  # the model's name, the recent files or `is_unsaved` may have changed
    model_created = Signal()  # the user has created an empty model
    message_posted = Signal(str)

    def __init__(self, parent: QWidget, model_store: ModelStore) -> None:
        super().__init__(parent)
        self._parent = parent
        self._model_store = model_store
        self.recent_files = RecentFiles()
        self.new_action = create_action(parent, "&New model", self._create_model, "Ctrl+N")
        self.open_action = create_action(parent, "Open &model…", self._browse_for_model, "Ctrl+Shift+M")
        self.save_action = create_action(parent, "&Save model", self._save_model, "Ctrl+S")
        self.save_as_action = create_action(parent, "Save model &as…", self._save_model_as, "Ctrl+Shift+S")
        self.export_action = create_action(parent, "&Export samples…", self._export_samples)
        self.recent_menu = QMenu("&Recent models", parent)
        self.recent_menu.aboutToShow.connect(self._populate_recent_menu)
        self._path: Path | None = None
        self._saved_training_set: TrainingSet | None = model_store.training_set
        self._file_version: _FileVersion | None = None  # when this window last read or wrote `_path`
        self._was_saved_unfitted = False
        model_store.training_set_changed.connect(self._emit_changed)
        model_store.activity_changed.connect(self._save_again_if_fitted)
        self._track_opened_model(model_store.model)

    @property
    def model_name(self) -> str:
        return Path(self._model_store.origin).stem

    @property
    def is_unsaved(self) -> bool:
        return self._model_store.training_set != self._saved_training_set

    def open_model(self, name_or_path: str | Path) -> None:
        """Open a pretrained model by its name, or a model file."""
        path = Path(name_or_path)
        try:
            with dialogs.show_wait_cursor():
                model = Model.load(name_or_path)
        except ShapescopeError as error:
            if not path.exists():
                self.recent_files.remove_path(path)
            self.message_posted.emit(str(error))
            return
        was_unsaved = self.is_unsaved
        if not self.confirm_discard():
            return
        if was_unsaved and not self.is_unsaved and self._path == path.absolute():
            return  # the prompt has just overwritten the file, so `model` is outdated
        self._set_model(model)

    def restore_model(self, model: Model) -> None:
        """Open an autosaved model as unsaved and without a path, because its file may have changed since."""
        self._path = None
        self._saved_training_set = None
        self._model_store.set_model(model)

    def confirm_discard(self) -> bool:
        """Offer to save any unsaved edits, and return whether the model may be closed."""
        self._commit_line_edit()
        if not self.is_unsaved:
            return True
        sample_text = format_count(len(self._model_store.training_set.samples), "sample")
        question = f"Save the changes to “{self.model_name}” ({sample_text})?"
        should_save = dialogs.ask_question(self._parent, question, "Save", "Don't save")
        if should_save is None:
            return False
        return self._save_model() if should_save else True

    def _emit_changed(self) -> None:
        self.changed.emit()

    def _set_model(self, model: Model) -> None:
        self._saved_training_set = model.editable_training_set
        self._model_store.set_model(model)
        self._track_opened_model(model)

    def _track_opened_model(self, model: Model) -> None:
        self._path = None
        self._was_saved_unfitted = False
        if model.origin not in (*PRETRAINED_MODELS, UNTITLED_ORIGIN) and not model.is_pretrained:
            self._track_file(Path(model.origin).absolute())
        self.changed.emit()

    def _track_file(self, path: Path) -> None:
        self._path = path
        self._file_version = _read_file_version(path)
        self.recent_files.add_path(path)
        self._model_store.set_origin(str(path))

    def _create_model(self) -> None:
        if self.confirm_discard():
            self._set_model(Model.from_training_set(TrainingSet(PLACEHOLDER_CLASSES)))
            self.model_created.emit()

    def _browse_for_model(self) -> None:
        directory = str(self.recent_files.default_directory)
        file_filter = dialogs.make_file_filter("Models", [SUFFIX])
        filename, _ = QFileDialog.getOpenFileName(self._parent, "Open a model", directory, file_filter)
        if filename:
            self.open_model(Path(filename))

    def _populate_recent_menu(self) -> None:
        self.recent_menu.clear()
        for path in self.recent_files.paths:
            self.recent_menu.addAction(escape_menu_text(path), partial(self.open_model, Path(path)))
        if not self.recent_files.paths:
            self.recent_menu.addAction("None yet").setEnabled(False)

    def _save_model(self) -> bool:
        """Return whether the model was saved."""
        self._commit_line_edit()
        if self._path is None:
            return self._save_model_as()
        if _read_file_version(self._path) in (self._file_version, None):
            return self._write_model(self._path)
        question = f"{self._path.name} was changed by another window or program. Replace it with this model?"
        should_rename = dialogs.ask_question(self._parent, question, "Save under another name", "Replace")
        if should_rename is None:
            return False
        return self._save_model_as() if should_rename else self._write_model(self._path)

    def _save_model_as(self) -> bool:
        self._commit_line_edit()
        default_path = self._path or self.recent_files.default_directory / f"{self.model_name}{SUFFIX}"
        path = dialogs.ask_save_path(self._parent, "Save the model", default_path, "Models")
        if path is None:
            return False
        return self._confirm_model_loss(path.absolute()) and self._write_model(path.absolute())

    def _confirm_model_loss(self, path: Path) -> bool:
        """Ask before another model's samples are lost, which the file dialog's question does not reveal."""
        if path == self._path and _read_file_version(path) == self._file_version:
            return True
        loss = describe_model_loss(path, self._model_store.training_set.samples)
        if loss is None:
            return True
        question = f"{path.name} {loss}."
        return dialogs.ask_question(self._parent, question, "Keep it", "Replace it") is False

    def _commit_line_edit(self) -> None:
        """Apply a class name that is still being typed."""
        widget = self._parent.focusWidget()
        if isinstance(widget, QLineEdit):
            widget.editingFinished.emit()

    def _write_model(self, path: Path) -> bool:
        try:
            with dialogs.show_wait_cursor():
                write_archive(self._model_store.build_archive(), path)
        except ShapescopeError as error:
            self.message_posted.emit(str(error))
            return False
        self._saved_training_set = self._model_store.training_set
        self._was_saved_unfitted = not self._model_store.is_fitted
        self._track_file(path)
        self.changed.emit()
        return True

    def _save_again_if_fitted(self) -> None:
        """Add the fitted arrays to a file that was saved without them, so that its readers need not train.

        Saving never waits for training.
        """
        if self._was_saved_unfitted and self._path and self._model_store.is_fitted and not self.is_unsaved:
            self._was_saved_unfitted = False
            if _read_file_version(self._path) == self._file_version:
                self._write_model(self._path)

    def _export_samples(self) -> None:
        training_set = self._model_store.training_set
        title = "Choose where the folder of samples goes"
        parent_directory = QFileDialog.getExistingDirectory(
            self._parent, title, str(self.recent_files.default_directory)
        )
        if not parent_directory:
            return
        try:
            with dialogs.show_wait_cursor():
                directory = export_samples(training_set, Path(parent_directory), f"{self.model_name} samples")
        except ShapescopeError as error:
            self.message_posted.emit(str(error))
            return
        sample_text = format_count(len(training_set.samples), "sample")
        self.message_posted.emit(f"Exported {sample_text} to {directory}")


def _read_file_version(path: Path) -> _FileVersion | None:
    if not path.exists():
        return None
    status = path.stat()
    return _FileVersion(status.st_mtime_ns, status.st_size)

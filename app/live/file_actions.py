"""The Live workspace's actions that open a file dialog."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from shapescope.app.live.background_capture import BackgroundCapture
from shapescope.app.models.file_actions import ModelFileActions, is_model_file
from shapescope.app.rendering.cutout_sheet import save_cutout_sheet
from shapescope.app.state.app_state import AppState
from shapescope.app.widgets.dialogs import ask_save_path
from shapescope.app.widgets.factories import create_action
from shapescope.core import ShapescopeError, read_image
from shapescope.core.sources.registry import PathSpec


class LiveFileActions(QObject):
    """Opens a source or a background image, and saves the printable cut-outs and measuring mat."""

    message_posted = Signal(str)

    def __init__(
        self,
        parent: QWidget,
        state: AppState,
        background_capture: BackgroundCapture,
        model_actions: ModelFileActions,
    ) -> None:
        super().__init__(parent)
        self._dialog_parent = parent
        self._state = state
        self._background_capture = background_capture
        self._model_actions = model_actions
        self.open_file_action = create_action(parent, "&Open video or image…", self._open_file, "Ctrl+O")
        self.open_directory_action = create_action(
            parent, "Open &folder…", self._open_directory, "Ctrl+Shift+O"
        )
        self.open_background_action = create_action(
            parent, "Open a picture of the &empty scene…", self._open_background
        )
        self.save_sheet_action = create_action(
            parent, "Save the &cut-outs and the measuring mat…", self._save_sheet, "Ctrl+P"
        )

    def _open_file(self) -> None:
        # There is no filter by suffix, since a file is recognised by its content.
        name, _ = QFileDialog.getOpenFileName(self._dialog_parent, "Open a video or an image")
        if not name:
            return
        path = Path(name)
        if is_model_file(path):
            self._model_actions.open_model(path)
        else:
            self._state.set_source(PathSpec(path))

    def _open_directory(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._dialog_parent, "Open a folder of images"):
            self._state.set_source(PathSpec(Path(name)))

    def _open_background(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self._dialog_parent, "Open a picture of the empty scene")
        if not name:
            return
        try:
            self._background_capture.set_background(read_image(name), Path(name))
        except ShapescopeError as error:
            self.message_posted.emit(str(error))

    def _save_sheet(self) -> None:
        path = ask_save_path(
            self._dialog_parent, "Save the cut-outs and the measuring mat", Path("cut-outs.pdf"), "PDF"
        )
        if path is None:
            return
        try:
            save_cutout_sheet(path)
        except ShapescopeError as error:
            self.message_posted.emit(str(error))
        else:
            self.message_posted.emit(
                f"Saved {path}. Page 1 has shapes for the model “Sketches and cut-outs”. "
                "Print the measuring mat at actual size: page 2 on A4, or page 3 on Letter."
            )

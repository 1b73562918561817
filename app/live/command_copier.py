"""The action that copies the `classify` command which reproduces what Live shows."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QWidget

from shapescope.app.live.background_capture import BackgroundCapture
from shapescope.app.models.file_actions import ModelFileActions
from shapescope.app.state.app_state import AppState
from shapescope.app.state.classify_command import CommandConfig, build_classify_command
from shapescope.app.widgets import dialogs
from shapescope.app.widgets.factories import create_action
from shapescope.core import ShapescopeError
from shapescope.core.io.writers import save_image
from shapescope.core.model.model import UNTITLED_ORIGIN
from shapescope.core.segmentation.options import Mode
from shapescope.core.sources.registry import CameraSpec

BACKGROUND_QUESTION = "The command needs the picture of the empty scene as a file. Save it?"


class CommandCopier(QObject):
    """Collects the window's configuration, and reports the command with whatever it does not reproduce."""

    message_posted = Signal(str)

    def __init__(
        self,
        parent: QWidget,
        state: AppState,
        model_actions: ModelFileActions,
        background_capture: BackgroundCapture,
        mirror_action: QAction,
    ) -> None:
        super().__init__(parent)
        self._dialog_parent = parent
        self._state = state
        self._model_actions = model_actions
        self._background_capture = background_capture
        self._mirror_action = mirror_action
        self.copy_action = create_action(parent, "&Copy as command", self._copy_command, "Ctrl+Shift+C")

    def _copy_command(self) -> None:
        try:
            if not self._offer_saving_background():
                return
        except ShapescopeError as error:
            self.message_posted.emit(str(error))
            return
        config = self._build_config()
        command = build_classify_command(config)
        text = command.format_for_shell()
        QApplication.clipboard().setText(text)
        notes = [*command.caveats, *self._list_notes(config)]
        self.message_posted.emit("\n".join([f"Copied: {text}", *notes]))

    def _offer_saving_background(self) -> bool:
        """Offer to save a background that was captured, and return False if the user cancels."""
        capture = self._background_capture
        options = self._state.segmentation
        is_used = options.mode == Mode.BACKGROUND
        if not is_used or options.background is None or capture.background_path or capture.is_estimated:
            return True
        should_save = dialogs.ask_question(self._dialog_parent, BACKGROUND_QUESTION, "Save…", "Don't save")
        if not should_save:
            return should_save is not None
        path = dialogs.ask_save_path(
            self._dialog_parent, "Save the empty scene", Path("empty-scene.png"), "PNG"
        )
        if path:
            save_image(options.background, path)
            capture.background_path = path
        return path is not None

    def _build_config(self) -> CommandConfig:
        state = self._state
        origin = state.model_store.origin
        is_saved = not self._model_actions.is_unsaved and origin != UNTITLED_ORIGIN
        segmentation = state.segmentation
        if self._background_capture.is_estimated:  # the command estimates the same one
            segmentation = replace(segmentation, background=None)
        return CommandConfig(
            source=state.source_spec,
            model_name=origin if is_saved else None,
            model_segmentation=state.model_store.model.settings.segmentation,
            segmentation=segmentation,
            method=state.methods.per_frame,
            strictness=state.strictness,
            background_path=self._background_capture.background_path,
            scale=state.mm_per_pixel,
            line=state.reporting.line,
            outputs=list(state.reporting.get_output_statuses()),
        )

    def _list_notes(self, config: CommandConfig) -> Iterator[str]:
        if isinstance(config.source, CameraSpec):
            yield "Close this window before you run it, to free the camera."
        elif config.outputs:
            yield "Remove the outputs here before you run it, or they get both programs' results."
        if config.line and self._mirror_action.isChecked():
            yield "The command does not mirror, so its leftward is this picture's rightward."

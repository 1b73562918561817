"""The button that records samples of the selected object while it, or the R key, is held down."""

import math
import time
from typing import override

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget
from shiboken6 import isValid

from shapescope.app.state.app_state import AppState
from shapescope.app.teach.class_list import ClassList
from shapescope.app.widgets.text_formatting import escape_menu_text
from shapescope.core import Sample
from shapescope.core.data.sample_recording import SampleRecording
from shapescope.core.data.training_set import TrainingSet

MIN_SAMPLE_INTERVAL_SECONDS = 0.09  # frames that are closer together add no information
# Under load, X11 reports the auto-repeats of a held key as releases, which must not split a recording.
KEY_RELEASE_DEBOUNCE_MS = 250
MAX_CLASS_NAME_WIDTH = 170  # pixels


class RecordButton(QPushButton):
    """Adds the samples of one `SampleRecording` to the current class, as one undo step."""

    counts_changed = Signal(str)  # a sentence with the numbers of kept and skipped samples
    recording_toggled = Signal(bool)

    def __init__(self, state: AppState, class_list: ClassList) -> None:
        super().__init__()
        self.setObjectName("record")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.recording: SampleRecording | None = None
        self._state = state
        self._class_list = class_list
        self._last_training_set: TrainingSet | None = None  # the result of this recording's latest edit
        self._ignored_object_ids: set[int] = set()
        self._last_sample_time = -math.inf
        self._previous_focus: QWidget | None = None  # set only while recording by key
        self._key_release_timer = QTimer(self, interval=KEY_RELEASE_DEBOUNCE_MS, singleShot=True)
        self._key_release_timer.timeout.connect(self._finish_key_recording)

        self.pressed.connect(self.start_recording)
        self.released.connect(self.stop_recording)
        class_list.record_button_toggled.connect(self.set_recording)
        class_list.selection.changed.connect(self._update_text)
        state.model_store.model_opened.connect(self.stop_recording)
        state.frame_changed.connect(self._record_frame)
        self._update_text()

    def set_recording(self, is_recording: bool) -> None:  # noqa: FBT001 - a slot, whose argument Qt passes by position
        if is_recording:
            self.start_recording()
        else:
            self.stop_recording()

    def start_recording(self) -> None:
        if self.recording:
            return
        self.recording = SampleRecording(
            self._class_list.selection.current_class or self._class_list.find_unused_name()
        )
        self._class_list.filter_reset_requested.emit()
        self._last_training_set = None
        self._ignored_object_ids = set()
        self._last_sample_time = -math.inf
        self._record_frame()
        self.recording_toggled.emit(True)
        self._update_text()

    def stop_recording(self) -> None:
        self.recording = None
        self.setDown(False)
        self.recording_toggled.emit(False)
        self._update_text()

    def start_key_recording(self) -> None:
        """Start recording and take the focus, since a shortcut reports a key press but no release."""
        self._key_release_timer.stop()
        self._previous_focus = self._previous_focus or self.window().focusWidget()
        self.setFocus(Qt.FocusReason.ShortcutFocusReason)
        self.setDown(True)
        self.start_recording()

    @override
    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not self._previous_focus:
            super().keyReleaseEvent(event)
        elif not event.isAutoRepeat():
            self._key_release_timer.start()

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._previous_focus = None
        self._key_release_timer.stop()
        self.stop_recording()

    def _finish_key_recording(self) -> None:
        previous_focus = self._previous_focus
        self._previous_focus = None
        if previous_focus and isValid(previous_focus):
            previous_focus.setFocus()
        self.stop_recording()

    def _record_frame(self) -> None:
        recording = self.recording
        if recording is None or self._key_release_timer.isActive():
            return
        if time.monotonic() - self._last_sample_time < MIN_SAMPLE_INTERVAL_SECONDS:
            return
        selected_object = self._state.selected_object
        display_frame = self._state.display_frame
        # When the recorded object leaves the frame, the selection moves to an object of another class.
        if display_frame and selected_object and selected_object.id not in self._ignored_object_ids:
            self._last_sample_time = time.monotonic()
            visible_ids = {geometry.tracked_object.id for geometry in display_frame.geometries}
            self._ignored_object_ids |= visible_ids - {selected_object.id}
            if sample := recording.create_sample_if_novel(selected_object.shape, display_frame.frame.image):
                self._add_sample(recording, sample)
        self.counts_changed.emit(_format_counts(recording))

    def _add_sample(self, recording: SampleRecording, sample: Sample) -> None:
        model_store = self._state.model_store
        training_set = model_store.training_set.with_samples([sample])
        if training_set == model_store.training_set:  # the class already has an identical mask
            recording.accepted_count -= 1
            recording.skipped_count += 1
            return
        settings = training_set.settings.with_segmentation(self._state.segmentation)
        is_same_undo_step = self._last_training_set is model_store.training_set
        model_store.edit(training_set.with_settings(settings), amend=is_same_undo_step)
        self._last_training_set = model_store.training_set
        self._class_list.selection.set_current_class(recording.label)

    def _update_text(self) -> None:
        class_name = self.recording.label if self.recording else self._class_list.selection.current_class
        target = "a new class"
        if class_name:
            elided = self.fontMetrics().elidedText(
                class_name, Qt.TextElideMode.ElideRight, MAX_CLASS_NAME_WIDTH
            )
            target = f"“{escape_menu_text(elided)}”"
        self.setText(f"Recording {target}" if self.recording else f"Hold R to record {target}")


def _format_counts(recording: SampleRecording) -> str:
    if not recording.accepted_count and not recording.skipped_count:
        return "No shape was in view to record."
    return f"{recording.accepted_count} kept, {recording.skipped_count} skipped as too alike."

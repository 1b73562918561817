"""Acquires the background mode's image of the empty scene: after a countdown, or from a whole video."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from shapescope.app.live.segmentation_panel import SegmentationPanel
from shapescope.app.runtime.error_logging import report_error
from shapescope.app.runtime.qt_executor import QtExecutor
from shapescope.app.state.app_state import AppState
from shapescope.app.widgets.factories import create_action
from shapescope.core.segmentation.background_estimation import estimate_background
from shapescope.core.segmentation.options import Mode
from shapescope.core.sources.base import Frame
from shapescope.core.sources.registry import PathSpec, SourceSpec, open_source
from shapescope.core.sources.video import is_video_path
from shapescope.core.utils.array_types import ImageArray

COUNTDOWN_TICK_COUNT = 3
COUNTDOWN_TICK_MS = 1000


class BackgroundCapture(QObject):
    """Sets `segmentation.background` on request, and automatically when the background mode lacks one."""

    hint_changed = Signal()
    failed = Signal(str)

    def __init__(self, state: AppState, panel: SegmentationPanel) -> None:
        super().__init__(panel)
        self.capture_action = create_action(panel, "&Capture empty scene", self._start_capture, "C")
        # These two describe the background that was set last.
        self.background_path: Path | None = None  # if a file has it
        self.is_estimated = False  # from the whole video
        self._state = state
        self._frame: Frame | None = None
        self._is_playing = False
        self._has_attempted_capture = False  # prevents an automatic retry on every frame
        self._remaining_tick_count = 0
        self._estimation_token: object | None = None  # identifies the estimation whose result is awaited
        self._executor = QtExecutor(self, "background estimation")
        self._countdown_timer = QTimer(self, interval=COUNTDOWN_TICK_MS)
        self._countdown_timer.timeout.connect(self._advance_countdown)
        panel.add_mode_button(self.capture_action, Mode.BACKGROUND)
        state.source_changed.connect(self._reset_source)
        state.segmentation_changed.connect(self._capture_if_missing)

    @property
    def hint(self) -> str:
        if self._remaining_tick_count:
            return f"Take objects and hands out of view: {self._remaining_tick_count}"
        if not self._state.is_background_missing:
            return ""
        if self._estimation_token:
            return "Looking through the clip for the empty scene…"
        return "Show the empty scene and press C, or open a picture of it under Segment."

    def set_frame(self, frame: Frame, *, is_playing: bool) -> None:
        self._frame = frame
        self._is_playing = is_playing
        self._capture_if_missing()

    def set_background(self, background: ImageArray, path: Path | None = None) -> None:
        """Switch to the background mode with `background`, read from `path`, and cancel any capture."""
        self.background_path = path
        self.is_estimated = False
        self._stop_countdown()
        self._estimation_token = None
        self._state.update_segmentation(mode=Mode.BACKGROUND, background=background)

    def stop(self) -> None:
        self._stop_countdown()
        self._executor.stop()

    def _reset_source(self) -> None:
        self._frame = None
        self._estimation_token = None
        self._has_attempted_capture = False
        self._stop_countdown()

    def _capture_if_missing(self) -> None:
        if not self._state.is_background_missing:
            self._has_attempted_capture = False
            self._stop_countdown()
        elif self._frame and not self._has_attempted_capture:
            spec = self._state.source_spec
            if isinstance(spec, PathSpec) and is_video_path(spec.path):
                self._start_estimation(spec)
            elif self._is_playing:
                self._start_capture()

    def _start_capture(self) -> None:
        """Capture a still or paused frame immediately, and a playing source after a countdown."""
        self._has_attempted_capture = True
        self._estimation_token = None
        if not self._is_playing:
            self._capture_frame()
            return
        self._remaining_tick_count = COUNTDOWN_TICK_COUNT
        self._countdown_timer.start()
        self._state.update_segmentation(mode=Mode.BACKGROUND, background=None)

    def _advance_countdown(self) -> None:
        self._remaining_tick_count -= 1
        if self._remaining_tick_count:
            self.hint_changed.emit()
        else:
            self._capture_frame()

    def _stop_countdown(self) -> None:
        self._remaining_tick_count = 0
        self._countdown_timer.stop()

    def _capture_frame(self) -> None:
        self._stop_countdown()
        if self._frame:
            self.set_background(self._frame.image)

    def _start_estimation(self, spec: SourceSpec) -> None:
        self._has_attempted_capture = True
        self._estimation_token = object()
        on_finished = partial(self._finish_estimation, self._estimation_token)
        self._executor.submit(partial(_estimate_source_background, spec), on_finished)
        self.hint_changed.emit()

    def _finish_estimation(self, token: object, result: ImageArray | str) -> None:
        if token is not self._estimation_token:
            return
        self._estimation_token = None
        if isinstance(result, str):
            self.failed.emit(result)
        else:
            self.background_path = None
            self.is_estimated = True
            self._state.update_segmentation(background=result)


def _estimate_source_background(spec: SourceSpec) -> ImageArray | str:
    """Return the background, or an error message, so that a superseded estimation's error is dropped too."""
    try:
        with open_source(spec) as source:
            return estimate_background(source)
    except Exception as error:
        return report_error(error)

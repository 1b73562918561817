"""Plays the source that `AppState` specifies, and reports or reconnects one that was lost."""

import threading
from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from shapescope.app.live.analysis_controller import AnalysisController
from shapescope.app.live.camera_watchdog import CameraWatchdog
from shapescope.app.live.playback_bar import PlaybackBar
from shapescope.app.state.app_state import AppState
from shapescope.app.state.frame_reader import FrameReader, PlaybackState
from shapescope.app.state.playback_pacer import PlaybackPacer
from shapescope.core import ShapescopeError
from shapescope.core.sources.base import Frame
from shapescope.core.sources.camera import CameraInfo
from shapescope.core.sources.registry import CameraSpec
from shapescope.core.sources.stream_url import StreamSpec

NO_SOURCE_HINT = "Choose a source, or drop a video, an image or a folder here."
UNREADABLE_IMAGE_HINT = "This picture cannot be shown."


class SourceController(QObject):
    """Owns the current `FrameReader`, whose frames go to the `AnalysisController`."""

    failed = Signal(str, str)  # the placeholder text for the canvas, and the error message
    message_posted = Signal(str)  # the error of an image that another has replaced already
    reconnected = Signal()
    playback_changed = Signal()  # emitted on the reader's thread
    _reader_failed = Signal(object, str)  # emitted on the reader's thread

    def __init__(
        self, parent: QObject, state: AppState, analysis: AnalysisController, playback_bar: PlaybackBar
    ) -> None:
        super().__init__(parent)
        self._state = state
        self._analysis = analysis
        self._playback_bar = playback_bar
        self._reader: FrameReader | None = None
        self._camera: CameraInfo | None = None  # identifies the device, whose index may change
        self._watchdog = CameraWatchdog(self)
        self._pacer = PlaybackPacer()
        self._is_paused_by_suspension = False
        self._is_reconnecting = False
        self._frame_lock = threading.Lock()  # makes `_has_frame` agree with the frame that is being analysed
        self._has_frame = False  # the reader's latest result is a frame, not an error

        self.playback_changed.connect(playback_bar.refresh_controls)
        self._reader_failed.connect(self._on_reader_failed)
        self._watchdog.stalled.connect(self._on_camera_stalled)
        self._watchdog.camera_found.connect(self._reconnect_camera)
        state.source_changed.connect(self._on_source_changed)
        state.source_relocated.connect(self._start_reader)
        state.frame_changed.connect(self._on_frame_changed)

    @property
    def playback(self) -> PlaybackState | None:
        return self._reader.playback if self._reader else None

    @property
    def is_video(self) -> bool:
        """Whether the source's frames are consecutive, even if it is paused."""
        playback = self.playback
        return playback is not None and playback.is_video

    @property
    def is_video_playing(self) -> bool:
        playback = self.playback
        return playback is not None and playback.is_video and playback.is_playing

    def pause_playback(self) -> None:
        if self._reader:
            self._reader.set_playing(is_playing=False)

    def set_suspended(self, *, is_suspended: bool) -> None:
        """Pause a playing video for the duration of the suspension. A live source keeps being read."""
        if is_suspended:
            is_live = self.playback is not None and self.playback.is_live
            self._is_paused_by_suspension = self.is_video_playing and not is_live
        if self._reader and self._is_paused_by_suspension:
            self._reader.set_playing(is_playing=not is_suspended)

    def stop(self) -> None:
        self._stop_reader()
        if self._reader:
            self._reader.join()

    def _on_source_changed(self) -> None:
        self._is_reconnecting = False
        self._start_reader()

    def _start_reader(self) -> None:
        self._stop_reader()
        self._analysis.reset_source()
        self._has_frame = False
        self._reader = FrameReader(
            self._state.source_spec,
            on_frame=self._submit_frame,
            on_playback_change=self.playback_changed.emit,
            on_error=self._post_error,
            previous_reader=self._reader,
        )
        self._camera = self._identify_camera()
        if self._camera:
            self._watchdog.watch_reader(self._camera, self._reader)
        self._playback_bar.set_reader(self._reader)
        self._reader.start()

    def _stop_reader(self) -> None:
        """Tell the reader to stop, without waiting for its source to close."""
        self._is_paused_by_suspension = False
        self._watchdog.stop()
        if self._reader:
            self._reader.stop()
        self._pacer.set_displayed_frame(None)

    def _identify_camera(self) -> CameraInfo | None:
        """Return the specified camera or, if it is unplugged, the one last opened at that index."""
        spec = self._state.source_spec
        if not isinstance(spec, CameraSpec):
            return None
        with suppress(ShapescopeError):
            return spec.find_camera()
        return self._camera if self._camera and self._camera.index == spec.index else None

    def _reconnect_camera(self, camera: CameraInfo) -> None:
        spec = self._state.source_spec
        if isinstance(spec, CameraSpec):
            self._state.relocate_source(replace(spec, index=camera.index))

    def _submit_frame(self, frame: Frame, *, is_consecutive: bool) -> None:
        """Pass `frame` on for analysis. It is called on the reader's thread."""
        reader = self._reader
        self._pacer.wait_until_due(frame, is_consecutive=is_consecutive)
        with self._frame_lock:
            if reader and not reader.is_stopped:  # the source may have changed during the wait
                self._has_frame = True
                self._analysis.submit_frame(frame, is_consecutive=is_consecutive)

    def _post_error(self, reader: FrameReader, message: str) -> None:
        """Queue `message` for the GUI thread. It is called on the reader's thread."""
        if not reader.is_stopped:
            self._has_frame = False
            self._reader_failed.emit(reader, message)

    def _on_camera_stalled(self, reader: FrameReader, message: str) -> None:
        # A camera that has sent no frame is starting or busy, and its source reports which.
        if self._has_frame:
            self._post_error(reader, message)

    def _on_reader_failed(self, reader: FrameReader, message: str) -> None:
        if reader.is_stopped:
            return
        with self._frame_lock:
            is_superseded = self._has_frame and self._camera is None
            if not is_superseded:
                self._analysis.reset_source()
        if is_superseded:
            self.message_posted.emit(message)
            return
        playback = reader.playback
        spec = self._state.source_spec
        # A camera that failed to open has no `playback`, and may only be busy.
        if self._camera and (playback is None or playback.can_reconnect):
            self._stop_reader()
            self._watchdog.wait_for_camera(self._camera)
            self._is_reconnecting = True
            placeholder = f"Waiting for {self._camera.name}. It opens by itself when it is ready."
        elif isinstance(spec, StreamSpec):  # its source reconnects, and its reader is still running
            self._is_reconnecting = True
            placeholder = f"Waiting for {spec.name}. It opens by itself when it is ready."
        else:
            placeholder = NO_SOURCE_HINT if playback is None else UNREADABLE_IMAGE_HINT
        self._state.set_display_frame(None)
        self.failed.emit(placeholder, message)

    def _on_frame_changed(self) -> None:
        display_frame = self._state.display_frame
        playback = self.playback
        # Totals must not depend on the computer's speed, where the source can wait.
        is_paced = self._state.reporting.line and playback and not playback.is_live
        self._pacer.set_displayed_frame(display_frame.frame if display_frame and is_paced else None)
        if self._is_reconnecting and self._state.display_frame:
            self._is_reconnecting = False
            self.reconnected.emit()

"""Saves snapshots and videos of the annotated frame, rendering and encoding off the GUI thread."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from platformdirs import user_pictures_path, user_videos_path
from PySide6.QtCore import QObject, QTimer, Signal, SignalInstance

from shapescope.app.live.canvas import LiveCanvas
from shapescope.app.rendering.overlay import annotate_image
from shapescope.app.runtime.error_logging import report_error
from shapescope.app.state.app_state import AppState
from shapescope.app.state.display_frame import DisplayFrame
from shapescope.app.widgets.factories import create_action
from shapescope.core import ShapescopeError
from shapescope.core.io.video_writer import VideoWriter
from shapescope.core.io.writers import create_directory, save_image
from shapescope.core.utils.array_types import ImageArray
from shapescope.core.utils.errors import translate_write_errors

FRAME_RATE = 30  # frames per second
POLL_INTERVAL_MS = 500 // FRAME_RATE  # half a frame
REPEAT_INTERVAL = 4  # frames between copies of an unchanged display, which leaves the time to the analysis
MAX_GAP_SECONDS = 10  # a longer gap between frames means that the computer was suspended


class VideoRecorder(QObject):
    """Records what the canvas shows, in real time.

    It samples the display on a timer instead of being a `Sink`, because a recording continues while a still
    or a paused video produces no results, and follows the canvas's layers and mirroring.
    """

    message_posted = Signal(str)
    _write_failed = Signal(str)  # emitted on the writer's thread

    def __init__(self, state: AppState, canvas: LiveCanvas) -> None:
        super().__init__(canvas)
        self.snapshot_action = create_action(canvas, "Save a &snapshot", self._save_snapshot, "S")
        self.record_action = create_action(
            canvas, "&Record video", self._toggle_recording, "R", checked=False
        )
        self._state = state
        self._canvas = canvas
        # Writes need a queue: `LatestJobExecutor` would drop a waiting snapshot.
        self._executor = ThreadPoolExecutor(1, "recording")
        self._last_write: Future[None] | None = None
        self._video_writer: VideoWriter | None = None
        self._start_time = 0.0
        self._last_frame_index = -1
        self._last_display_frame: DisplayFrame | None = None
        self._timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._timer.timeout.connect(self._append_due_frame)
        self._write_failed.connect(self._abort_recording)

    @property
    def is_recording(self) -> bool:
        return self._video_writer is not None

    def stop(self) -> None:
        self._close_video(is_complete=True)
        self._executor.shutdown()

    def _create_renderer(self, display_frame: DisplayFrame) -> Callable[[], ImageArray]:
        """Bind the canvas's current view options into a function that any thread can call."""
        canvas = self._canvas
        return partial(
            annotate_image,
            display_frame.frame.image,
            display_frame.geometries,
            canvas.layers,
            is_mirrored=canvas.is_mirrored,
            label_scale=canvas.label_scale,
            line_counts=canvas.line_counts,
        )

    def _submit_write(
        self, write: Callable[[], object], failed: SignalInstance, success_message: str = ""
    ) -> None:
        def run_write() -> None:
            try:
                write()
            except Exception as error:
                failed.emit(report_error(error))
            else:
                if success_message:
                    self.message_posted.emit(success_message)

        self._last_write = self._executor.submit(run_write)

    def _create_output[T](self, parent_directory: Path, suffix: str, create: Callable[[Path], T]) -> T | None:
        """Call `create` with a path named after the current time, or post the reason for not doing so."""
        if self._state.display_frame is None:
            self.message_posted.emit("There is no picture to save yet.")
            return None
        try:
            directory = create_directory(parent_directory / "Shapescope")
            return create(_find_unused_path(directory, time.strftime("%Y-%m-%d %H.%M.%S"), suffix))
        except ShapescopeError as error:
            self.message_posted.emit(str(error))
            return None

    def _save_snapshot(self) -> None:
        path = self._create_output(user_pictures_path(), ".png", _create_empty_file)
        if path and self._state.display_frame:
            render_image = self._create_renderer(self._state.display_frame)
            self._submit_write(lambda: save_image(render_image(), path), self.message_posted, f"Saved {path}")

    def _toggle_recording(self) -> None:
        if self.is_recording:
            self._close_video(is_complete=True)
        elif video_writer := self._create_output(user_videos_path(), ".mp4", VideoWriter):
            self._start_recording(video_writer)
        self._show_recording_state()

    def _start_recording(self, video_writer: VideoWriter) -> None:
        self._video_writer = video_writer
        self._last_write = None
        self._start_time = time.monotonic()
        self._last_frame_index = -1
        self._timer.start()
        self._append_due_frame()

    def _append_due_frame(self) -> None:
        """Keep the video in real time: if encoding falls behind, a frame lasts until the next one."""
        video_writer = self._video_writer
        display_frame = self._state.display_frame
        is_writer_busy = self._last_write is not None and not self._last_write.done()
        frame_index = int((time.monotonic() - self._start_time) * FRAME_RATE)
        due_count = frame_index - self._last_frame_index
        min_due_count = REPEAT_INTERVAL if display_frame is self._last_display_frame else 1
        if video_writer is None or display_frame is None or is_writer_busy or due_count < min_due_count:
            return
        if due_count > MAX_GAP_SECONDS * FRAME_RATE:
            frame_index = self._last_frame_index + 1
            self._start_time = time.monotonic() - frame_index / FRAME_RATE
        render_image = self._create_renderer(display_frame)
        self._last_frame_index = frame_index
        self._last_display_frame = display_frame
        self._submit_write(
            lambda: video_writer.append(render_image(), frame_index / FRAME_RATE, 1 / FRAME_RATE),
            self._write_failed,
        )

    def _close_video(self, *, is_complete: bool) -> None:
        if video_writer := self._video_writer:
            self._video_writer = None
            self._last_display_frame = None
            self._timer.stop()
            self._submit_write(
                video_writer.close, self._write_failed, f"Saved {video_writer.path}" if is_complete else ""
            )

    def _abort_recording(self, message: str) -> None:
        self._close_video(is_complete=False)
        self._show_recording_state()
        self.message_posted.emit(message)

    def _show_recording_state(self) -> None:
        self.record_action.setChecked(self.is_recording)
        self._canvas.set_recording_video(is_enabled=self.is_recording)


def _find_unused_path(directory: Path, stem: str, suffix: str) -> Path:
    path = directory / f"{stem}{suffix}"
    number = 1
    while path.exists(follow_symlinks=False):
        number += 1
        path = directory / f"{stem}~{number}{suffix}"
    return path


def _create_empty_file(path: Path) -> Path:
    """Reserve `path`, so that two snapshots within one second do not collide."""
    with translate_write_errors(path):
        path.touch(exist_ok=False)
    return path

"""The thread that opens a source and reads it at the pace of its timestamps."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from shapescope.app.runtime.error_logging import report_error
from shapescope.app.runtime.executors import JOIN_TIMEOUT_SECONDS
from shapescope.core import ShapescopeError
from shapescope.core.sources.base import Frame, Source
from shapescope.core.sources.registry import SourceSpec, open_source


@dataclass(frozen=True)
class PlaybackState:
    """A snapshot of an open source's properties (see `Source`), and of whether it is playing."""

    frame_count: int | None
    is_video: bool
    is_live: bool
    is_seekable: bool
    can_reconnect: bool
    is_playing: bool


class FrameCallback(Protocol):
    """Receives a frame, and whether it directly follows the previous frame of a video."""

    def __call__(self, frame: Frame, *, is_consecutive: bool) -> None: ...


class FrameReader:
    """Plays one source. Only `join` blocks on the source, and the callbacks run on the reader's thread."""

    def __init__(
        self,
        spec: SourceSpec,
        on_frame: FrameCallback,
        on_playback_change: Callable[[], None],
        on_error: Callable[[FrameReader, str], None],
        previous_reader: FrameReader | None = None,
    ) -> None:
        """`previous_reader` is joined before `spec` is opened, since it may hold the same camera."""
        self.playback: PlaybackState | None = None  # None until the source is open
        self.is_looping = True
        self.is_stopped = False
        self.read_start_time = math.inf  # monotonic seconds; infinite unless a read is in progress
        self._spec = spec
        self._on_frame = on_frame
        self._on_playback_change = on_playback_change
        self._on_error = on_error
        self._previous_reader = previous_reader
        self._condition = threading.Condition()
        self._source: Source | None = None
        self._is_playing = False
        self._requested_index: int | None = 0  # a frame to read immediately
        self._current_index = -1
        self._is_at_end = False  # the last read gave no frame
        self._thread = threading.Thread(target=self._run, name="reader", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def set_playing(self, *, is_playing: bool) -> None:
        """Play or pause. Playing from the last frame restarts at the first."""
        with self._condition:
            self._is_playing = is_playing
            is_at_last_frame = self.playback and self._current_index + 1 == self.playback.frame_count
            if is_playing and (is_at_last_frame or self._is_at_end):
                self._requested_index = 0
            self._condition.notify()

    def seek(self, index: int) -> None:
        """Request the frame at `index`, clamped to the source's range."""
        with self._condition:
            if self.playback and self.playback.frame_count:
                index = min(index, self.playback.frame_count - 1)
            self._requested_index = max(index, 0)
            self._condition.notify()

    def step_frames(self, offset: int) -> None:
        """Pause, and seek by `offset` frames."""
        with self._condition:
            self._is_playing = False
            index = self._current_index if self._requested_index is None else self._requested_index
            self.seek(index + offset)

    def stop(self) -> None:
        with self._condition:
            self.is_stopped = True
            if self._source:
                self._source.cancel()
            self._condition.notify()

    def join(self) -> None:
        self._thread.join(JOIN_TIMEOUT_SECONDS)

    def _run(self) -> None:
        if self._previous_reader:
            self._previous_reader.join()
            self._previous_reader = None
        try:
            with open_source(self._spec) as source:
                self._source = source
                self._is_playing = source.is_video
                self._play_source(source)
        except Exception as error:
            self._on_error(self, report_error(error))

    def _play_source(self, source: Source) -> None:
        deadline = time.monotonic()
        while True:
            with self._condition:
                self._wait_for_next_frame(source, deadline)
                if self.is_stopped:
                    return
                previous_index = self._current_index
                requested_index = self._requested_index
                self._current_index = previous_index + 1 if requested_index is None else requested_index
                self._requested_index = None
                self._is_at_end = False
            start_time = time.monotonic()
            frame = self._read_frame(source, previous_index)
            deadline = _compute_next_deadline(deadline, start_time, _get_frame_interval(source, frame))

    def _wait_for_next_frame(self, source: Source, deadline: float) -> None:
        """Block until a frame is requested, `deadline` passes while playing, or the reader stops."""
        self._publish_playback(source)
        while not self.is_stopped and self._requested_index is None:
            timeout = deadline - time.monotonic() if self._is_playing else None
            if timeout is not None and timeout <= 0:
                return
            self._condition.wait(timeout)
            self._publish_playback(source)

    def _read_frame(self, source: Source, previous_index: int) -> Frame | None:
        source.seek(self._current_index)
        try:
            self.read_start_time = time.monotonic()
            frame = source.read()
        except ShapescopeError as error:
            if source.is_live and not source.reconnects_itself:
                raise
            # A damaged video file pauses at its end, and its intact frames remain seekable.
            if source.is_video and not source.is_live:
                self.set_playing(is_playing=False)
                self._handle_end_of_source(previous_index)
            self._on_error(self, str(error))  # one unreadable image does not end a directory
            return None
        finally:
            self.read_start_time = math.inf
        if frame is None:
            self._handle_end_of_source(previous_index)
        elif not self.is_stopped:
            if source.is_seekable:
                self._current_index = frame.index  # it is higher than requested after corrupt frames
            is_consecutive = source.is_video and self._current_index == previous_index + 1
            self._on_frame(frame, is_consecutive=is_consecutive)
        return frame

    def _handle_end_of_source(self, last_index: int) -> None:
        with self._condition:
            self._current_index = last_index
            self._is_at_end = True
            if not self.is_looping:
                self._is_playing = False
            elif self._is_playing and self._requested_index is None:
                self._requested_index = 0

    def _publish_playback(self, source: Source) -> None:
        playback = PlaybackState(
            frame_count=source.estimate_frame_count(),
            is_video=source.is_video,
            is_live=source.is_live,
            is_seekable=source.is_seekable,
            can_reconnect=source.can_reconnect,
            is_playing=self._is_playing,
        )
        if playback != self.playback:
            self.playback = playback
            self._on_playback_change()


def _get_frame_interval(source: Source, frame: Frame | None) -> float:
    """Return the seconds for which `frame` is shown."""
    if frame is None and source.is_video:
        return 0
    if frame and frame.duration:
        return frame.duration
    return 1 / source.frame_rate if source.frame_rate else 0


def _compute_next_deadline(deadline: float, start_time: float, interval: float) -> float:
    """Return when the next frame is due. After a pause or a slow frame, playback does not catch up."""
    is_on_schedule = 0 <= start_time - deadline < interval
    return (deadline if is_on_schedule else start_time) + interval

"""Backpressure on the reader of a video file, so that a slow analysis does not lose its tracks."""

import threading

from shapescope.core.sources.base import Frame

MAX_LEAD_SECONDS = 0.2  # of the video's time, by which the reader may be ahead of the displayed frame
WAIT_TIMEOUT_SECONDS = 1.5  # for a frame that is never displayed, as after an error


class PlaybackPacer:
    """Bounds the gap between analysed frames. An analysis that keeps up never makes the reader wait."""

    def __init__(self) -> None:
        self._condition = threading.Condition()
        self._displayed_timestamp: float | None = None  # None disables the pacing
        self._submitted_timestamp: float | None = None

    def set_displayed_frame(self, frame: Frame | None) -> None:
        """Record the GUI thread's progress. With None, the reader does not wait."""
        with self._condition:
            self._displayed_timestamp = frame.timestamp if frame else None
            self._condition.notify_all()

    def wait_until_due(self, frame: Frame, *, is_consecutive: bool) -> None:
        """Block the reader's thread until `frame` may be submitted."""
        with self._condition:
            if is_consecutive:
                self._condition.wait_for(lambda: self._is_due(frame), WAIT_TIMEOUT_SECONDS)
            self._submitted_timestamp = frame.timestamp

    def _is_due(self, frame: Frame) -> bool:
        displayed_timestamp = self._displayed_timestamp
        if displayed_timestamp is None or displayed_timestamp == self._submitted_timestamp:
            return True
        return 0 <= frame.timestamp - displayed_timestamp <= MAX_LEAD_SECONDS

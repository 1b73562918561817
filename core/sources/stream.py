"""The source that reads a network stream, and reconnects when it fails."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import override

from shapescope.core.sources.base import Frame, Source
from shapescope.core.sources.stream_url import StreamSpec
from shapescope.core.utils.array_types import ImageArray
from shapescope.core.utils.errors import ShapescopeError

TIMEOUT_SECONDS = 5.0  # for connecting, and for each packet
MIN_RETRY_DELAY_SECONDS = 0.25  # doubles with each failed attempt
MAX_RETRY_DELAY_SECONDS = 4.0
SIGNAL_POLL_SECONDS = 0.25  # on Windows, Ctrl-C does not interrupt a wait


class StreamSource(Source):
    """Live RGB frames from an HTTP or RTSP stream. A thread decodes them all, and keeps only the newest.

    `read` raises `ShapescopeError` once for each outage, including a failure of the first connection. The
    thread keeps reconnecting, and the next `read` blocks until it has succeeded.
    """

    is_live = True
    is_seekable = False
    reconnects_itself = True

    def __init__(self, spec: StreamSpec) -> None:
        self.name = spec.name
        self._spec = spec
        self._next_index = 0
        self._condition = threading.Condition()  # guards the attributes below
        self._newest_frame: tuple[Callable[[], ImageArray], float] | None = None  # with its timestamp
        self._error: Exception | None = None
        self._is_cancelled = False
        threading.Thread(target=self._run, name="stream", daemon=True).start()

    @override
    def read(self) -> Frame | None:
        with self._condition:
            while not (self._is_cancelled or self._newest_frame or self._error):
                self._condition.wait(SIGNAL_POLL_SECONDS)
            if self._is_cancelled:
                return None
            newest_frame, self._newest_frame = self._newest_frame, None
            if newest_frame is None:
                error, self._error = self._error, None
                assert error is not None
                raise error
        convert_frame, timestamp = newest_frame
        self._next_index += 1
        return Frame(convert_frame(), self._next_index - 1, self.name, timestamp)

    @override
    def cancel(self) -> None:
        with self._condition:
            self._is_cancelled = True
            self._condition.notify_all()

    @override
    def close(self) -> None:
        """Return immediately. The thread disconnects at the next frame, or at its timeout."""
        self.cancel()

    def _run(self) -> None:
        try:
            self._receive_with_retries()
        except Exception as error:
            self._post_error(error)

    def _receive_with_retries(self) -> None:
        from shapescope.core.io.video_stream import StreamError, decode_stream  # it imports PyAV

        retry_delay = MIN_RETRY_DELAY_SECONDS
        is_outage_reported = False
        while not self._is_cancelled:
            try:
                with closing(decode_stream(self._spec.parts, TIMEOUT_SECONDS)) as frames:
                    for convert_frame in frames:
                        if self._is_cancelled:
                            return
                        self._post_frame(convert_frame)
                        retry_delay = MIN_RETRY_DELAY_SECONDS
                        is_outage_reported = False
            except StreamError as error:
                if not is_outage_reported:
                    remedy = "check the URL, the network and that the camera is streaming"
                    self._post_error(ShapescopeError(f"{self.name} cannot be read ({error}): {remedy}."))
                is_outage_reported = True
            with self._condition:
                self._condition.wait_for(lambda: self._is_cancelled, retry_delay)
            retry_delay = min(2 * retry_delay, MAX_RETRY_DELAY_SECONDS)

    def _post_frame(self, convert_frame: Callable[[], ImageArray]) -> None:
        with self._condition:
            self._newest_frame = (convert_frame, time.monotonic())
            self._error = None  # an outage that has ended unnoticed
            self._condition.notify_all()

    def _post_error(self, error: Exception) -> None:
        with self._condition:
            self._error = error
            self._condition.notify_all()

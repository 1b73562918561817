"""The set of sinks that receive the window's frame results."""

import threading
from contextlib import ExitStack, suppress

from shapescope.core.pipeline import FrameResult
from shapescope.core.sinks.base import Sink


class SinkGroup:
    """Sinks that the GUI thread adds and removes while the analysis thread writes to them.

    A frame is written each time that it is analysed, so one that is skipped under load never is.
    A sink's `write` delays the frame, so a slow destination needs its own bounded queue.
    """

    def __init__(self) -> None:
        self._sinks: list[Sink[FrameResult]] = []
        self._lock = threading.Lock()  # held while writing, so that no sink is closed during a write

    def __len__(self) -> int:
        return len(self._sinks)

    def __contains__(self, sink: Sink[FrameResult]) -> bool:
        return sink in self._sinks

    def add(self, sink: Sink[FrameResult]) -> None:
        """Open `sink`, and write every later result to it."""
        sink.open()
        with self._lock:
            self._sinks.append(sink)

    def remove(self, sink: Sink[FrameResult]) -> None:
        """Close `sink`, unless a failed write has closed it already."""
        with self._lock:
            if sink not in self._sinks:
                return
            self._sinks.remove(sink)
        sink.close()

    def write(self, result: FrameResult) -> list[Exception]:
        """Write `result` to every sink, and return the errors. A sink that fails is closed and removed."""
        errors = []
        with self._lock:
            for sink in self._sinks.copy():
                try:
                    sink.write(result)
                except Exception as error:
                    errors.append(error)
                    self._sinks.remove(sink)
                    with suppress(Exception):  # the write error is the one to report
                        sink.close()
        return errors

    def close(self) -> None:
        """Close and remove every sink, even if closing one of them raises."""
        with ExitStack() as stack:
            for sink in self._sinks.copy():
                stack.callback(self.remove, sink)

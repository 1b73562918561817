"""A bounded queue and a thread between the pipeline and a sink that may be slow or missing."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import override

from shapescope.core.sinks.base import Sink

RETRY_DELAY_SECONDS = 0.5
IDLE_CHECK_SECONDS = 0.5
DRAIN_TIMEOUT_SECONDS = 2.0  # `close` gives up when no item has been written for this long


class OutputState(StrEnum):
    """The state of an output's connection."""

    CONNECTING = "connecting"  # the first attempt has not ended
    CONNECTED = "connected"
    WAITING = "waiting"  # for the next attempt, after a failure
    CLOSED = "closed"


@dataclass(frozen=True)
class OutputStatus:
    """A snapshot of an output. The counts are of items: frames, or frames with events."""

    state: OutputState = OutputState.CONNECTING
    sent_count: int = 0
    dropped_count: int = 0
    last_error: str | None = None  # it remains after a reconnection


class QueuedSink[Item](Sink[Item]):
    """A sink whose `write` never blocks or raises. Its thread opens `sink` again after every failure.

    A full queue drops its oldest item. So does every item while the receiver is missing, since a late one
    could trigger an actuator for an object that has gone.

    Parameters
    ----------
    sink : Sink
        Its `close` is also called after a failed `open`.
    capacity : int
        Of the queue, in items.
    on_state_change : callable, optional
        Receives the status, on the sink's thread, when it becomes connected or waiting.
    check_connection : callable, optional
        Called while there is nothing to write. It raises if the receiver has gone.
    """

    def __init__(
        self,
        sink: Sink[Item],
        capacity: int,
        on_state_change: Callable[[OutputStatus], object] | None = None,
        check_connection: Callable[[], object] | None = None,
    ) -> None:
        self._sink = sink
        self._capacity = capacity
        self._on_state_change = on_state_change
        self._check_connection = check_connection
        self._condition = threading.Condition()  # guards the attributes below
        self._queue: deque[Item] = deque()
        self._status = OutputStatus()
        self._is_writing = False  # an item has left the queue, and is not yet counted
        self._is_stopping = False
        self._thread = threading.Thread(target=self._run, name="output", daemon=True)

    def get_status(self) -> OutputStatus:
        """Return the current status. Any thread may call it."""
        return self._status

    @override
    def open(self) -> None:
        self._thread.start()

    @override
    def write(self, item: Item, /) -> None:
        with self._condition:
            self._queue.append(item)
            if self._status.state in (OutputState.WAITING, OutputState.CLOSED):
                self._drop_items(len(self._queue))
            elif len(self._queue) > self._capacity:
                self._drop_items(1)
            self._condition.notify_all()

    def stop(self) -> None:
        """Make the thread end once it has written the queued items, without waiting for it."""
        with self._condition:
            self._is_stopping = True
            self._condition.notify_all()

    @override
    def close(self) -> None:
        """Wait for the queued items for as long as the receiver keeps taking them, and drop the rest."""
        self.stop()
        sent_count = None
        while self._thread.is_alive() and sent_count != self._status.sent_count:
            sent_count = self._status.sent_count
            self._thread.join(DRAIN_TIMEOUT_SECONDS)
        with self._condition:
            self._drop_pending_items()
            self._status = replace(self._status, state=OutputState.CLOSED)

    def _run(self) -> None:
        while True:
            try:
                self._sink.open()
                self._set_state(OutputState.CONNECTED, self._status.last_error)
                self._write_until_stopped()
            except Exception as error:  # drivers raise more than OSError, and none may end the thread
                self._set_state(OutputState.WAITING, getattr(error, "strerror", None) or str(error))
            with suppress(Exception):
                self._sink.close()
            with self._condition:
                if self._condition.wait_for(lambda: self._is_stopping, RETRY_DELAY_SECONDS):
                    return

    def _write_until_stopped(self) -> None:
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._queue or self._is_stopping, IDLE_CHECK_SECONDS)
                items = [self._queue.popleft()] if self._queue else []
                self._is_writing = bool(items)
                if not items and self._is_stopping:
                    return
            if items:
                self._sink.write(items[0])
                with self._condition:
                    self._status = replace(
                        self._status, sent_count=self._status.sent_count + self._is_writing
                    )
                    self._is_writing = False
            elif self._check_connection:
                self._check_connection()

    def _set_state(self, state: OutputState, last_error: str | None) -> None:
        with self._condition:
            previous_state = self._status.state
            if previous_state == OutputState.CLOSED:
                return
            if state == OutputState.WAITING:
                self._drop_pending_items()
            status = self._status = replace(self._status, state=state, last_error=last_error)
        if self._on_state_change and state != previous_state:
            self._on_state_change(status)

    def _drop_pending_items(self) -> None:
        self._status = replace(self._status, dropped_count=self._status.dropped_count + self._is_writing)
        self._is_writing = False
        self._drop_items(len(self._queue))

    def _drop_items(self, count: int) -> None:
        for _ in range(count):
            self._queue.popleft()
        self._status = replace(self._status, dropped_count=self._status.dropped_count + count)

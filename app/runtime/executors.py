"""Background jobs without Qt: a worker thread, and the protocol for reporting to the GUI thread."""

import threading
import time
from collections.abc import Callable
from typing import Protocol

from shapescope.app.runtime.error_logging import report_error

JOIN_TIMEOUT_SECONDS = 2.0  # for a thread that may be blocked in a camera driver
MAX_COOLDOWN_SECONDS = 3.0

type Job = Callable[[], object]


class JobCancelled(Exception):
    """Raised inside a job to end it silently, because its result is no longer needed."""


class LatestJobExecutor:
    """A thread that runs one job at a time. A new job replaces any job that has not started.

    `on_error` is called in that thread with the message for a job's exception. After a job, the thread
    sleeps for `cooldown_ratio` times the job's duration, which leaves CPU time for the video.
    """

    def __init__(self, name: str, on_error: Callable[[str], object], cooldown_ratio: float = 0) -> None:
        self.is_stopped = False
        self._on_error = on_error
        self._cooldown_ratio = cooldown_ratio
        self._condition = threading.Condition()
        self._pending_job: Job | None = None
        self._thread = threading.Thread(target=self._run_jobs, name=name, daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> None:
        with self._condition:
            self._pending_job = job
            self._condition.notify()

    def stop(self) -> None:
        """Drop the pending job, and wait up to `JOIN_TIMEOUT_SECONDS` for the running one."""
        with self._condition:
            self.is_stopped = True
            self._condition.notify()
        self._thread.join(JOIN_TIMEOUT_SECONDS)

    def _run_jobs(self) -> None:
        cooldown_seconds = 0.0
        while job := self._wait_for_job(cooldown_seconds):
            start_time = time.perf_counter()
            try:
                job()
            except JobCancelled:
                pass
            except Exception as error:
                self._on_error(report_error(error))
            duration = time.perf_counter() - start_time
            cooldown_seconds = min(self._cooldown_ratio * duration, MAX_COOLDOWN_SECONDS)

    def _wait_for_job(self, cooldown_seconds: float) -> Job | None:
        """Return the next job, at the earliest after the cooldown, or None if the executor is stopped."""
        with self._condition:
            self._condition.wait_for(lambda: self.is_stopped, cooldown_seconds)
            self._condition.wait_for(lambda: self._pending_job or self.is_stopped)
            job = self._pending_job
            self._pending_job = None
            return None if self.is_stopped else job


class ErrorSignal(Protocol):
    """A Qt or psygnal signal that carries an error message."""

    def connect(self, slot: Callable[[str], object], /) -> object: ...


class GuiExecutor(Protocol):
    """What Qt-free state needs from the event loop. Every callback runs on the GUI thread."""

    @property
    def failed(self) -> ErrorSignal:
        """The signal for an exception in a job."""

    def submit[Result](self, job: Callable[[], Result], on_result: Callable[[Result], object], /) -> None:
        """Run `job` in a worker thread, instead of any job that has not started, and pass on its result."""

    def post(self, callback: Job, /) -> None:
        """Call `callback` on the GUI thread. Any thread may call this."""

    def debounce(self, callback: Job, delay_ms: int, /) -> None:
        """Call `callback` after `delay_ms`, instead of any debounced callback that is still waiting."""

    def stop(self) -> None:
        """End the worker thread. No callback runs afterwards."""

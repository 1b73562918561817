"""Background jobs whose results are delivered by Qt's event loop."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from shapescope.app.runtime.executors import Job, LatestJobExecutor


class QtExecutor(QObject):
    """A `LatestJobExecutor` that reports to the GUI thread. `GuiExecutor` documents the methods."""

    failed = Signal(str)
    _callback_posted = Signal(object)  # Qt queues it when another thread emits it

    def __init__(self, parent: QObject, name: str, cooldown_ratio: float = 0) -> None:
        super().__init__(parent)
        self._worker = LatestJobExecutor(name, self._post_failure, cooldown_ratio)
        self._callback_posted.connect(self._run_callback)
        self._debounced_callback: Job = lambda: None
        self._debounce_timer = QTimer(self, singleShot=True)
        self._debounce_timer.timeout.connect(self._run_debounced_callback)

    def submit[Result](self, job: Callable[[], Result], on_result: Callable[[Result], object]) -> None:
        self._worker.submit(lambda: self.post(partial(on_result, job())))

    def post(self, callback: Job) -> None:
        self._callback_posted.emit(callback)

    def debounce(self, callback: Job, delay_ms: int) -> None:
        self._debounced_callback = callback
        self._debounce_timer.start(delay_ms)

    def stop(self) -> None:
        self._worker.stop()

    def _post_failure(self, message: str) -> None:
        self.post(lambda: self.failed.emit(message))

    def _run_debounced_callback(self) -> None:
        self._run_callback(self._debounced_callback)

    def _run_callback(self, callback: Job) -> None:
        if not self._worker.is_stopped:
            callback()

"""Rate limiting for widget updates that would otherwise run for every frame."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

MIN_INTERVAL_MS = 80  # nobody can read text that changes faster


class Throttle(QTimer):
    """A callable that runs `callback` at most once per interval, on the leading and trailing edges."""

    def __init__(self, parent: QObject, callback: Callable[[], object]) -> None:
        super().__init__(parent, interval=MIN_INTERVAL_MS, singleShot=True)
        self._callback = callback
        self._has_pending_call = False
        self.timeout.connect(self._run_pending_call)

    def __call__(self) -> None:
        self._has_pending_call = True
        if not self.isActive():
            self._run_pending_call()

    def _run_pending_call(self) -> None:
        if self._has_pending_call:
            self._has_pending_call = False
            self.start()
            self._callback()

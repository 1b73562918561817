"""Connects the analysis worker to `AppState`: options go in, and display frames come out."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.state.analysis_worker import AnalysisWorker
from shapescope.app.state.app_state import AppState
from shapescope.app.state.display_frame import DisplayFrame
from shapescope.core.sources.base import Frame

PROGRESS_POLL_INTERVAL_MS = 200


class AnalysisController(QObject):
    """Owns the `AnalysisWorker`, and publishes its results to `AppState` on the GUI thread."""

    failed = Signal(str)
    _result_ready = Signal()  # emitted on the analysis thread

    def __init__(self, parent: QObject, state: AppState, kernel_loader: KernelLoader) -> None:
        super().__init__(parent)
        self._state = state
        self._is_suspended = False
        self._analysis_callback: Callable[[DisplayFrame], None] | None = None
        self._worker = AnalysisWorker(
            state.build_pipeline_config(),
            kernel_loader,
            state.sinks,
            self._result_ready.emit,
            self.failed.emit,
        )
        # A still submits no further frames, so the kernels' compilation progress has to be polled.
        self._progress_timer = QTimer(self, interval=PROGRESS_POLL_INTERVAL_MS)
        self._progress_timer.timeout.connect(self._worker.schedule_update)

        self._result_ready.connect(self._apply_result)  # Qt queues this call to the GUI thread
        state.model_store.model_changed.connect(self._update_config)
        state.segmentation_changed.connect(self._update_config)
        state.methods_changed.connect(self._update_config)
        state.strictness_changed.connect(self._update_config)
        state.scale_changed.connect(self._update_config)
        state.reporting.outputs_changed.connect(self._update_config)  # a new output gets a still frame too

    @property
    def has_frame(self) -> bool:
        return self._worker.has_frame

    def start(self) -> None:
        self._worker.start()

    def submit_frame(self, frame: Frame, *, is_consecutive: bool) -> None:
        """Queue `frame` for analysis. This is the only method that the reader's thread calls."""
        self._worker.submit_frame(frame, is_consecutive=is_consecutive)

    def request_analysis(self, callback: Callable[[DisplayFrame], None]) -> None:
        """Pass the result of the latest frame to `callback`, even while suspended."""
        self._analysis_callback = callback
        self._worker.set_suspended(is_suspended=False)

    def set_suspended(self, *, is_suspended: bool) -> None:
        self._is_suspended = is_suspended
        self._analysis_callback = None
        self._worker.set_suspended(is_suspended=is_suspended)

    def reset_source(self) -> None:
        """Discard the previous source's frame, and apply the current options before the next arrives."""
        self._worker.reset_source()
        self._update_config()

    def stop(self) -> None:
        self._progress_timer.stop()
        self._worker.stop()

    def _update_config(self) -> None:
        self._worker.set_config(self._state.build_pipeline_config())

    def _apply_result(self) -> None:
        display_frame = self._worker.take_result()
        if display_frame is None:
            return
        self._state.set_display_frame(display_frame)
        if display_frame.progress_message:
            self._progress_timer.start()
            return
        self._progress_timer.stop()
        if callback := self._analysis_callback:
            # Restore the suspension that `request_analysis` lifted, and clear the callback.
            self.set_suspended(is_suspended=self._is_suspended)
            callback(display_frame)

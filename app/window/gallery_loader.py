"""Builds the gallery of Find similar in a worker thread."""

import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from shapescope.app.runtime.executors import JobCancelled
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.runtime.qt_executor import QtExecutor
from shapescope.app.state.app_state import AppState
from shapescope.core import Gallery, ShapescopeError, open_gallery
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.progress import ProgressCallback

NO_SAMPLES_HINT = "This model stores no samples: choose a folder to search, or add samples in Teach."
PROGRESS_INTERVAL_SECONDS = 0.2


class GalleryLoader(QObject):
    """Holds the gallery of a directory, or of the model's samples. A new request cancels the running one."""

    gallery_changed = Signal()
    status_changed = Signal(str)  # the progress, or why there is no gallery

    def __init__(self, parent: QObject, state: AppState, kernel_loader: KernelLoader) -> None:
        super().__init__(parent)
        self.gallery: Gallery | None = None
        self.directory: Path | None = None  # None stands for the model's samples
        self._state = state
        self._kernel_loader = kernel_loader
        self._request_id = 0
        self._channel_cache: dict[bytes, Array] = {}  # used only in the worker thread
        self._executor = QtExecutor(self, "gallery")
        self._executor.failed.connect(self.status_changed)

    def load(self, directory: Path | None) -> None:
        """Index `directory` or the model's samples, as they are now."""
        self.directory = directory
        self.cancel()
        self._set_gallery(None)
        model = self._state.model_store.model
        segmentation = self._state.file_segmentation
        samples = list(self._state.model_store.training_set.samples)
        if directory:
            self._submit(
                lambda progress: open_gallery(
                    directory, settings=model.settings, progress=progress, segmentation=segmentation
                )
            )
        elif samples:
            self._submit(
                lambda progress: Gallery.from_samples(
                    samples, progress=progress, channel_cache=self._channel_cache
                )
            )
        else:
            self.status_changed.emit(NO_SAMPLES_HINT)

    def cancel(self) -> None:
        """End the running job at its next progress report, and discard its result."""
        self._request_id += 1

    def stop(self) -> None:
        self.cancel()
        self._executor.stop()

    def _submit(self, build_gallery: Callable[[ProgressCallback], Gallery]) -> None:
        request_id = self._request_id
        report_time = 0.0

        def publish(result: Gallery | str) -> None:
            if request_id != self._request_id:
                return
            if isinstance(result, str):
                self.status_changed.emit(result)
            else:
                self._set_gallery(result)

        def report_progress(description: str, completed_count: int, total_count: int) -> None:
            nonlocal report_time
            if request_id != self._request_id:
                raise JobCancelled
            if total_count and time.monotonic() - report_time > PROGRESS_INTERVAL_SECONDS:
                report_time = time.monotonic()
                self._executor.post(lambda: publish(f"{description} {completed_count:,} of {total_count:,}…"))

        def run_job() -> Gallery | str:
            self._kernel_loader.load()
            try:
                return build_gallery(report_progress)
            except ShapescopeError as error:
                return str(error)

        self.status_changed.emit("Indexing…")
        self._executor.submit(run_job, publish)

    def _set_gallery(self, gallery: Gallery | None) -> None:
        self.gallery = gallery
        self.gallery_changed.emit()

"""Import of image files, directories and annotation files as samples, in a worker thread."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from PySide6.QtCore import QObject, Signal

from shapescope.app.models.file_actions import PLACEHOLDER_CLASSES
from shapescope.app.runtime.executors import JobCancelled
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.runtime.qt_executor import QtExecutor
from shapescope.app.state.model_store import ModelStore
from shapescope.app.widgets.text_formatting import format_count
from shapescope.core import Segmentation, Settings, ShapescopeError
from shapescope.core.data.dataset_files import Omission, make_omissions
from shapescope.core.data.dataset_layout import (
    DatasetListing,
    list_class,
    list_classes_or_dataset,
    list_labelled_annotations,
)
from shapescope.core.data.datasets import Dataset, contains_drawings, read_listing
from shapescope.core.data.split_names import DatasetSplit
from shapescope.core.data.training_set import TrainingSet

MAX_LISTED_NAME_COUNT = 3  # in the message, for each reason why files gave no sample
MAX_PROGRESS_UPDATE_COUNT = 50  # in one import

type _ImportRequest = Callable[[], DatasetListing]  # lists the files, in the worker thread


class SegmentationProvider(Protocol):
    """The owner of the user's current segmentation options."""

    @property
    def file_segmentation(self) -> Segmentation: ...


class _ImportResult(NamedTuple):
    dataset: Dataset
    settings: Settings  # with which the images were read


class Importer(QObject):
    """Reads the queued imports one at a time, and adds each to the model as one undo step."""

    progress_changed = Signal(str)
    message_posted = Signal(str)  # errors and skipped files

    def __init__(
        self,
        parent: QObject,
        model_store: ModelStore,
        kernel_loader: KernelLoader,
        segmentation_provider: SegmentationProvider,
    ) -> None:
        super().__init__(parent)
        self._model_store = model_store
        self._kernel_loader = kernel_loader
        self._segmentation_provider = segmentation_provider
        self._requests: deque[_ImportRequest] = deque()  # the first one is running
        self._executor = QtExecutor(self, "import")
        self._executor.failed.connect(self.message_posted)
        self._executor.failed.connect(self._advance_queue)
        model_store.model_opened.connect(self.cancel)

    def import_into_class(self, class_name: str, paths: list[Path]) -> None:
        """Import images and videos, and those within directories, into one class."""
        self._enqueue_request(partial(list_class, paths, class_name))

    def import_directories(self, directories: list[Path]) -> None:
        """Import each directory as a class of the same name. A single directory may be a whole dataset."""
        self._enqueue_request(partial(list_classes_or_dataset, directories))

    def import_annotations(self, paths: list[Path]) -> None:
        """Import COCO, LabelMe or YOLO files, each of whose objects goes into the class that it names."""
        self._enqueue_request(partial(list_labelled_annotations, paths))

    def cancel(self) -> bool:
        """Cancel all imports, and return whether there were any."""
        was_busy = bool(self._requests)
        self._requests.clear()
        if was_busy:
            self.progress_changed.emit("The import was stopped.")
        return was_busy

    def stop(self) -> None:
        self._requests.clear()
        self._executor.stop()

    def _enqueue_request(self, request: _ImportRequest) -> None:
        self._requests.append(request)
        if len(self._requests) == 1:
            self._start_first_request()

    def _advance_queue(self) -> None:
        if self._requests:
            self._requests.popleft()
        if self._requests:
            self._start_first_request()

    def _start_first_request(self) -> None:
        request = self._requests[0]
        segmentation = self._segmentation_provider.file_segmentation
        job = partial(self._read_images, request, self._model_store.training_set, segmentation)
        self._executor.submit(job, partial(self._apply_result, request))

    def _read_images(
        self, request: _ImportRequest, training_set: TrainingSet, segmentation: Segmentation
    ) -> _ImportResult:
        def report_progress(step: str, done_count: int, total_count: int) -> None:
            if request not in self._requests.copy():  # a copy, because the GUI thread mutates the deque
                raise JobCancelled
            if done_count % (total_count // MAX_PROGRESS_UPDATE_COUNT + 1) == 0:
                total_text = format_count(total_count, "picture")
                self.progress_changed.emit(f"Reading {done_count:,} of {total_text}. Esc stops.")

        self._kernel_loader.load()
        listing = request().select_splits(DatasetSplit.TRAIN)
        entries = listing.entries
        if not entries:
            raise ShapescopeError("There are no pictures in that: choose images, videos, or folders of them.")
        settings = training_set.settings.with_segmentation(segmentation)
        if not training_set.predictable_classes:
            # The first import determines this setting, as it does in `shapescope train`.
            fill_outlines = settings.fill_outlines or contains_drawings(entries, settings, segmentation)
            settings = replace(settings, fill_outlines=fill_outlines)
        return _ImportResult(read_listing(listing, settings, report_progress, segmentation), settings)

    def _apply_result(self, request: _ImportRequest, result: _ImportResult) -> None:
        if request not in self._requests:  # it was cancelled
            return
        old_training_set = self._model_store.training_set
        new_training_set = _merge_result(old_training_set, result)
        self._model_store.edit(new_training_set)
        added_count = len(new_training_set.samples) - len(old_training_set.samples)
        self._report_summary(result.dataset, old_training_set, added_count)
        self._advance_queue()

    def _report_summary(self, dataset: Dataset, old_training_set: TrainingSet, added_count: int) -> None:
        sentences = [f"Added {format_count(added_count, 'sample')}."]
        self.progress_changed.emit(sentences[0])
        omissions = [*_find_skipped_duplicates(dataset, old_training_set), *dataset.omissions]
        sentences.extend(map(_format_omission, omissions))
        if dataset.problems:
            noun = "annotation" if any(entry.annotation for entry in dataset.entries[:1]) else "file"
            sentences.append(f"{format_count(len(dataset.problems), noun)} gave no sample.")
            sentences.extend(dataset.problems[:MAX_LISTED_NAME_COUNT])
        if omissions or dataset.problems:
            self.message_posted.emit(" ".join(sentences))


def _find_skipped_duplicates(dataset: Dataset, training_set: TrainingSet) -> list[Omission]:
    """Name the files whose samples `TrainingSet.with_samples` skips."""
    existing_keys = set(map(training_set.get_sample_key, training_set.samples))
    names = []
    for sample, entry in zip(dataset.samples, dataset.entries, strict=True):
        if training_set.get_sample_key(sample) in existing_keys:
            names.append(Path(entry.name).name)
        existing_keys.add(training_set.get_sample_key(sample))
    return make_omissions("duplicate", "within a class", list(dict.fromkeys(names)), len(names))


def _format_omission(omission: Omission) -> str:
    names = ", ".join(omission.names[:MAX_LISTED_NAME_COUNT])
    if len(omission.names) > MAX_LISTED_NAME_COUNT:
        names += f" and {len(omission.names) - MAX_LISTED_NAME_COUNT} more"
    return f"Left out {omission.description}: {names}."


def _merge_result(training_set: TrainingSet, result: _ImportResult) -> TrainingSet:
    """Add the imported samples. A model's first samples also set its settings and replace placeholders."""
    merged = training_set.with_samples(result.dataset.samples)
    if training_set.samples or not result.dataset.samples:
        return merged
    settings = replace(training_set.settings, fill_outlines=result.settings.fill_outlines)
    merged = merged.with_settings(settings.with_segmentation(result.settings.segmentation))
    if not training_set.base and len(merged.predictable_classes) > 1:
        for name in PLACEHOLDER_CLASSES:
            if name in merged.classes and not merged.samples_by_class[name]:
                merged = merged.without_class(name)
    return merged

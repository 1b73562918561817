"""Training and cross-validation in a subprocess, which can be killed and caches features between tasks."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from shapescope.app.runtime.error_logging import report_error
from shapescope.app.runtime.executors import JobCancelled, LatestJobExecutor
from shapescope.app.runtime.process_priority import lower_process_priority
from shapescope.core import Model
from shapescope.core.data.training_set import FittedArrays, TrainingSet
from shapescope.core.evaluation.validation_report import ValidationReport, validate_training_set
from shapescope.core.methods.feature_table import FeatureCache
from shapescope.core.methods.registry import DEFAULT_METHODS, Method
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.progress import ProgressCallback

PROCESS_DIED_MESSAGE = (
    "Training stopped without a result, perhaps for lack of memory: close other programs and try again."
)
MIN_PROGRESS_INTERVAL_SECONDS = 0.2


class TrainingTask(NamedTuple):
    """A request to fit one method, or to cross-validate."""

    training_set: TrainingSet
    method: Method | None  # None requests a `ValidationReport`


class TrainingResult(NamedTuple):
    """The arrays from which the parent process restores a fitted model."""

    mean_outlines: Array
    fitted_arrays: FittedArrays


class TrainingProgress(NamedTuple):
    """The current step and its percentage, for display."""

    text: str


class TrainingFailure(NamedTuple):
    """The message for an exception in a task, or for the death of the subprocess."""

    message: str


type TrainingEvent = TrainingProgress | TrainingResult | ValidationReport | TrainingFailure


class _Request(NamedTuple):
    task_id: int
    task: TrainingTask


class TrainingProcess:
    """The parent's handle on the subprocess. After a `TrainingFailure`, stop it and create a new one.

    `on_event` is called in a background thread, and only with events of the latest task.
    """

    def __init__(self, on_event: Callable[[TrainingTask, TrainingEvent], None]) -> None:
        self._on_event = on_event
        self._latest_request: _Request | None = None
        context = multiprocessing.get_context("spawn")  # a fork would copy the locks that Qt's threads hold
        self._connection, child_connection = context.Pipe()
        self._process = context.Process(target=_serve_requests, args=(child_connection,), daemon=True)
        self._process.start()
        child_connection.close()
        self._sender = LatestJobExecutor("training requests", self._dispatch_failure)
        self._receiver = threading.Thread(target=self._receive_events, name="training events", daemon=True)
        self._receiver.start()

    def run_task(self, task: TrainingTask) -> None:
        """Start `task` without blocking, and cancel the running task."""
        task_id = self._latest_request.task_id + 1 if self._latest_request else 0
        request = _Request(task_id, task)
        self._latest_request = request

        def send_request() -> None:
            with suppress(OSError):  # `_receive_events` reports a dead process
                self._connection.send(request)

        self._sender.submit(send_request)

    def stop(self) -> None:
        self._latest_request = None
        self._process.kill()
        self._receiver.join()
        self._sender.stop()
        self._process.join()
        self._connection.close()

    def _receive_events(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                task_id, event = self._connection.recv()
                request = self._latest_request
                if request and request.task_id == task_id:
                    self._on_event(request.task, event)
        self._dispatch_failure(PROCESS_DIED_MESSAGE)

    def _dispatch_failure(self, message: str) -> None:
        if request := self._latest_request:
            self._on_event(request.task, TrainingFailure(message))


def _serve_requests(connection: Connection) -> None:
    """Run tasks in the subprocess until the parent closes `connection`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the window handles Ctrl-C
    lower_process_priority()  # gives the video priority over training
    feature_cache: FeatureCache = {}
    cached_settings = TrainingSet().settings
    with suppress(EOFError, OSError):
        while True:
            task_id, task = connection.recv()
            settings = task.training_set.size_basis.resolved_settings
            if settings == cached_settings:
                feature_cache = _prune_cache(feature_cache, task.training_set)
            else:
                feature_cache = {}
                cached_settings = settings
            try:
                event = _execute_task(task, _make_progress_callback(connection, task_id), feature_cache)
            except JobCancelled:
                continue
            except Exception as error:
                event = TrainingFailure(report_error(error))
            connection.send((task_id, event))


def _prune_cache(feature_cache: FeatureCache, training_set: TrainingSet) -> FeatureCache:
    """Keep only the features of the samples in `training_set`."""
    keys = {
        sample.get_feature_key(with_crop=training_set.settings.appearance) for sample in training_set.samples
    }
    return {key: features for key, features in feature_cache.items() if key in keys}


def _execute_task(
    task: TrainingTask, progress: ProgressCallback, feature_cache: FeatureCache
) -> TrainingEvent:
    if task.method is None:
        return validate_training_set(task.training_set, progress, feature_cache)
    model = Model.from_training_set(task.training_set)
    # The descriptors of the published methods depend on the whole training set, so they cannot be cached.
    is_cacheable = task.method in DEFAULT_METHODS
    model.fit_methods(task.method, progress=progress, feature_cache=feature_cache if is_cacheable else None)
    return TrainingResult(model.mean_outlines, model.fitted_arrays)


def _make_progress_callback(connection: Connection, task_id: int) -> ProgressCallback:
    """Make a callback that sends throttled progress, and cancels the task if a newer request is waiting."""
    next_report_time = 0.0

    def report_progress(step: str, done_count: int, total_count: int) -> None:
        nonlocal next_report_time
        if connection.poll():
            raise JobCancelled
        if total_count > 1 and time.monotonic() > next_report_time:
            next_report_time = time.monotonic() + MIN_PROGRESS_INTERVAL_SECONDS
            connection.send((task_id, TrainingProgress(f"{step.lower()} {done_count / total_count:.0%}")))

    return report_progress

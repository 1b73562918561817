"""The model that all workspaces share, with its undo history and its background training.

An edit changes the training set synchronously. A provisional model that reflects the edit follows from a
worker thread. Once the edits pause, a `TrainingProcess` fits each method, and its results replace the
provisional classifiers.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from psygnal import Signal

from shapescope.app.runtime.executors import GuiExecutor
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.state.events import notify_observers
from shapescope.app.state.training_process import (
    TrainingEvent,
    TrainingFailure,
    TrainingProcess,
    TrainingProgress,
    TrainingResult,
    TrainingTask,
)
from shapescope.app.state.undo_history import UndoHistory
from shapescope.core import Model
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.evaluation.validation_report import ValidationReport
from shapescope.core.methods.registry import DEFAULT_METHODS, Method
from shapescope.core.model.model import UNTITLED_ORIGIN
from shapescope.core.model.provisional import ProvisionalModelBuilder
from shapescope.core.model.serialisation import ModelArchive

DEBOUNCE_MS = 300  # without an edit, before training starts


class Validation(NamedTuple):
    """A cross-validation report, with the training set that its sample indices refer to."""

    training_set: TrainingSet
    report: ValidationReport


class ModelStore:
    """Owns the current model. Use it only on the GUI thread, where it also emits all its signals.

    psygnal keeps a connection when its widget is destroyed, so an observer must either exist until `stop`
    or disconnect itself. Bound methods are referenced weakly.
    """

    model_opened = Signal()  # `set_model` has replaced the model
    training_set_changed = Signal()  # `training_set` has changed
    model_changed = Signal()  # `model` has changed, which happens shortly after an edit
    validation_changed = Signal()  # `latest_validation` has changed
    activity_changed = Signal()  # `activity_text` has changed
    failed = Signal(str)

    def __init__(
        self, model: Model, kernel_loader: KernelLoader, create_executor: Callable[[str], GuiExecutor]
    ) -> None:
        self.activity_text = ""  # describes the running task to the user
        self._kernel_loader = kernel_loader
        self._executor = create_executor("provisional model")
        self._executor.failed.connect(self._report_failure)
        self._process: TrainingProcess | None = None
        self._running_task: TrainingTask | None = None
        self._is_validation_enabled = False
        self.set_model(model)

    @property
    def training_set(self) -> TrainingSet:
        return self.history.current

    @property
    def is_unmodified(self) -> bool:
        """Whether the model is a pretrained one without edits."""
        initial_model = self._initial_model
        return initial_model.is_pretrained and self.training_set == initial_model.editable_training_set

    @property
    def is_fitted(self) -> bool:
        """Whether every default method has been fitted to the current training set."""
        return all(self._is_fitted_to_current_set(method) for method in DEFAULT_METHODS)

    @property
    def is_validated(self) -> bool:
        """Whether `latest_validation` is of the current training set."""
        validation = self.latest_validation
        return validation is not None and validation.training_set.is_equivalent_to(self.training_set)

    def set_model(self, model: Model) -> None:
        """Replace the model, and discard the undo history and any running training."""
        self._stop_process()
        self.model = model
        self.origin = model.origin
        self.history = UndoHistory(model.editable_training_set)
        self.latest_validation: Validation | None = None
        self._initial_model = model
        self._provisional_builder = ProvisionalModelBuilder()
        # For each method, the last model that fitted it. Its training set may be outdated.
        self._fitted_models = {} if model.is_pretrained else dict.fromkeys(model.classifiers, model)
        self._requested_methods: Sequence[Method] = ()
        for signal in (
            self.model_opened,
            self.training_set_changed,
            self.model_changed,
            self.validation_changed,
        ):
            notify_observers(signal)
        if not model.is_pretrained:
            self._update_model()

    def edit(self, training_set: TrainingSet, *, amend: bool = False) -> None:
        """Replace the training set. With `amend`, the edit joins the previous undo step."""
        if training_set != self.training_set:
            self.history.push(training_set, amend=amend)
            self._handle_edit()

    def undo(self) -> None:
        self.history.undo()
        self._handle_edit()

    def redo(self) -> None:
        self.history.redo()
        self._handle_edit()

    def set_origin(self, origin: str) -> None:
        """Record that the model's file is at the path `origin`, so that it no longer counts as pretrained."""
        self.origin = origin
        self.model = replace(self.model, origin=origin, training_set=self.model.editable_training_set)
        self._initial_model = self.model
        self._update_model()

    def request_methods(self, methods: Sequence[Method]) -> None:
        """Keep `methods` fitted, in addition to the default ones."""
        self._requested_methods = methods
        self._start_next_task()

    def set_validation_enabled(self, *, is_enabled: bool) -> None:
        self._is_validation_enabled = is_enabled
        self._schedule_training()

    def build_archive(self) -> ModelArchive:
        """Collect a model file's contents: the training set, and only the arrays fitted to that set."""
        fitted_arrays = {}
        mean_outlines = None
        for method, model in self._fitted_models.items():
            if self._is_fitted_to_current_set(method):
                fitted_arrays[str(method)] = model.classifiers[method].arrays
                if mean_outlines is None:
                    mean_outlines = model.mean_outlines
        classes = self.training_set.predictable_classes
        return ModelArchive(self.training_set, classes, mean_outlines, fitted_arrays)

    def stop(self) -> None:
        """End all background work, and disconnect the observers, whose widgets are about to be destroyed."""
        self._executor.stop()
        self._stop_process()
        for signal in (
            self.model_opened,
            self.training_set_changed,
            self.model_changed,
            self.validation_changed,
            self.activity_changed,
            self.failed,
        ):
            signal.disconnect()

    def _handle_edit(self) -> None:
        if self._initial_model.is_pretrained:  # editing it starts a new, untitled file
            self.origin = self._initial_model.origin if self.is_unmodified else UNTITLED_ORIGIN
        self._update_model()
        notify_observers(self.training_set_changed)

    def _update_model(self) -> None:
        """Rebuild `model` for the current training set in the worker thread, and schedule training."""
        training_set = self.training_set
        fitted_models = dict(self._fitted_models)
        history = self.history
        pretrained_model = self._initial_model if self.is_unmodified else None

        def build_model() -> Model:
            self._kernel_loader.load()
            return pretrained_model or self._provisional_builder.build_model(training_set, fitted_models)

        def publish_model(model: Model) -> None:
            if history is self.history:  # otherwise `set_model` has been called meanwhile
                self.model = pretrained_model or replace(model, origin=self.origin)
                notify_observers(self.model_changed)

        self._executor.submit(build_model, publish_model)
        self._schedule_training()

    def _schedule_training(self) -> None:
        self._executor.debounce(self._start_next_task, DEBOUNCE_MS)

    def _is_fitted_to_current_set(self, method: Method) -> bool:
        model = self._fitted_models.get(method)
        return model is not None and model.training_set.is_equivalent_to(self.training_set)

    def _list_pending_methods(self) -> list[Method | None]:
        """List the methods to fit, most urgent first. None stands for validation, as in `TrainingTask`."""
        if not self.training_set.predictable_classes or self.is_unmodified:
            return []
        methods = (Method.FAST, None, Method.BEST, *self._requested_methods)
        return [method for method in methods if self._is_pending(method)]

    def _is_pending(self, method: Method | None) -> bool:
        if method is None:
            return self._is_validation_enabled and bool(self.training_set.samples) and not self.is_validated
        return not self._is_fitted_to_current_set(method)

    def _start_next_task(self) -> None:
        """Start the most urgent pending task, unless the running task is still needed."""
        if self._kernel_loader.is_compiling:
            self._schedule_training()
            return
        pending_methods = self._list_pending_methods()
        task = self._running_task
        if task and task.method in pending_methods and task.training_set.is_equivalent_to(self.training_set):
            return
        if pending_methods:
            self._running_task = TrainingTask(self.training_set, pending_methods[0])
            self._process = self._process or TrainingProcess(self._post_event)
            self._process.run_task(self._running_task)
        else:
            self._running_task = None
        self._update_activity()

    def _post_event(self, task: TrainingTask, event: TrainingEvent) -> None:
        """Pass an event from a thread of the `TrainingProcess` to the GUI thread."""
        self._executor.post(partial(self._handle_event, task, event))

    def _handle_event(self, task: TrainingTask, event: TrainingEvent) -> None:
        if isinstance(event, TrainingFailure):
            self._stop_process()
            self._report_failure(event.message)
            return
        if task is not self._running_task:
            return
        if isinstance(event, TrainingProgress):
            self._update_activity(event.text)
            return
        if isinstance(event, TrainingResult):
            self._store_result(task.training_set, event)
        else:
            self.latest_validation = Validation(task.training_set, event)
            notify_observers(self.validation_changed)
        self._running_task = None
        self._start_next_task()

    def _store_result(self, training_set: TrainingSet, result: TrainingResult) -> None:
        model = Model(UNTITLED_ORIGIN, training_set.predictable_classes, training_set, result.mean_outlines)
        model = model.with_fitted_arrays(result.fitted_arrays)
        self._fitted_models |= dict.fromkeys(model.classifiers, model)
        self._update_model()

    def _update_activity(self, progress_text: str = "") -> None:
        self.activity_text = ""
        if task := self._running_task:
            title = f"Learning {task.method}" if task.method else "Checking the accuracy"
            self.activity_text = f"{title}: {progress_text}" if progress_text else f"{title}…"
        notify_observers(self.activity_changed)

    def _report_failure(self, message: str) -> None:
        notify_observers(self.failed, message)

    def _stop_process(self) -> None:
        if self._process:
            self._process.stop()
        self._process = None
        self._running_task = None
        self._update_activity()

import sys
from collections import deque
from unittest.mock import Mock

import pytest
from psygnal import Signal

from shapescope.app.runtime.error_logging import report_error
from shapescope.app.state import model_store
from shapescope.app.state.model_store import ModelStore
from shapescope.app.state.training_process import TrainingFailure, TrainingProgress, TrainingResult
from shapescope.core import Model, ShapescopeError


class ManualExecutor:
    """A `GuiExecutor` whose jobs and callbacks run only when the test says so."""

    failed = Signal(str)

    def __init__(self):
        self._callbacks = deque()
        self._debounced_callback = None

    def submit(self, job, on_result):
        self.post(lambda: on_result(job()))

    def post(self, callback):
        self._callbacks.append(callback)

    def debounce(self, callback, delay_ms):
        self._debounced_callback = callback

    def stop(self):
        self._callbacks.clear()

    def run_callbacks(self):
        while self._callbacks:
            self._callbacks.popleft()()

    def expire_debounce(self):
        self._debounced_callback()


class StubTrainingProcess:
    """Records its tasks. Calling it stands for the constructor of `TrainingProcess`."""

    def __init__(self):
        self.tasks = []
        self.is_stopped = False

    def __call__(self, on_event):
        self.send_event = on_event
        return self

    def run_task(self, task):
        self.tasks.append(task)

    def stop(self):
        self.is_stopped = True


@pytest.fixture
def executor():
    return ManualExecutor()


@pytest.fixture
def process(monkeypatch):
    stub = StubTrainingProcess()
    monkeypatch.setattr(model_store, "TrainingProcess", stub)
    return stub


@pytest.fixture
def store(trained_model, executor, process):
    """Create a store on a fitted model."""
    return ModelStore(trained_model, Mock(is_compiling=False), lambda name: executor)


def delete_first_class(store: ModelStore):
    store.edit(store.training_set.without_class(store.training_set.classes[0]))


def start_training(store: ModelStore, executor):
    delete_first_class(store)
    executor.expire_debounce()


def record_emissions(signal):
    """Return a list that receives the arguments of each emission."""
    emissions = []
    signal.connect(lambda *arguments: emissions.append(arguments))
    return emissions


def test_edit_emits_edited_synchronously(store: ModelStore):
    emissions = record_emissions(store.training_set_changed)
    delete_first_class(store)
    assert len(emissions) == 1


def test_edit_publishes_provisional_model_before_training(store: ModelStore, executor, trained_model):
    delete_first_class(store)
    executor.run_callbacks()
    assert store.model.classes == trained_model.classes[1:]
    assert not store.is_fitted


def test_undo_restores_fitted_state(store: ModelStore):
    delete_first_class(store)
    store.undo()
    assert store.is_fitted


def test_consecutive_edits_start_one_task(store: ModelStore, executor, process):
    delete_first_class(store)
    delete_first_class(store)
    executor.expire_debounce()
    assert process.tasks == [(store.training_set, "fast")]


def test_set_model_discards_provisional_model_of_previous_model(store: ModelStore, executor, sketches):
    delete_first_class(store)
    store.set_model(sketches)
    executor.run_callbacks()
    assert store.model is sketches


def test_training_event_is_handled_only_through_executor(store: ModelStore, executor, process):
    start_training(store, executor)
    process.send_event(process.tasks[0], TrainingProgress("describing 50%"))
    assert store.activity_text == "Learning fast…"
    executor.run_callbacks()
    assert store.activity_text == "Learning fast: describing 50%"


def test_training_results_make_store_fitted(store: ModelStore, executor, process, trained_model):
    store.set_model(Model.from_training_set(trained_model.training_set))
    executor.expire_debounce()
    for method in ("fast", "best"):
        result = TrainingResult(trained_model.mean_outlines, {method: trained_model.fitted_arrays[method]})
        process.send_event(process.tasks[-1], result)
        executor.run_callbacks()
    assert [task.method for task in process.tasks] == ["fast", "best"]
    assert store.is_fitted


def test_training_failure_stops_process_and_is_reported(store: ModelStore, executor, process):
    emissions = record_emissions(store.failed)
    start_training(store, executor)
    process.send_event(process.tasks[0], TrainingFailure("out of memory"))
    executor.run_callbacks()
    assert process.is_stopped
    assert emissions == [("out of memory",)]


def test_archive_omits_outdated_arrays(store: ModelStore):
    delete_first_class(store)
    assert store.build_archive().fitted_arrays == {}


def test_observer_error_is_reported_without_interrupting_store(store: ModelStore, monkeypatch, sketches):
    def raise_error():
        raise ShapescopeError("The observer failed.")

    messages = []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: messages.append(report_error(error)))
    store.model_opened.connect(raise_error)
    emissions = record_emissions(store.model_changed)
    store.set_model(sketches)
    assert messages == ["The observer failed."]
    assert len(emissions) == 1


def test_stop_disconnects_observers(store: ModelStore):
    emissions = record_emissions(store.training_set_changed)
    store.stop()
    delete_first_class(store)
    assert not emissions

"""Autosave of unsaved edits, and their recovery after a crash.

Each window writes to a separate directory, and holds that directory's lock file until it closes.
"""

import secrets
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtWidgets import QWidget

from shapescope.app.models.file_actions import ModelFileActions
from shapescope.app.runtime.executors import LatestJobExecutor
from shapescope.app.state.model_store import ModelStore
from shapescope.app.widgets import dialogs
from shapescope.app.widgets.text_formatting import format_count
from shapescope.core import Model, ShapescopeError
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.model.model import PRETRAINED_MODELS
from shapescope.core.model.serialisation import SUFFIX, ModelArchive, write_archive
from shapescope.core.utils.errors import translate_write_errors

COOLDOWN_RATIO = 3  # the pause after a write, as a multiple of the write's duration


class Autosave(QObject):
    """Writes the training set in a worker thread whenever it differs from the saved one."""

    message_posted = Signal(str)

    def __init__(self, parent: QWidget, model_store: ModelStore, file_actions: ModelFileActions) -> None:
        super().__init__(parent)
        self._parent = parent
        self._model_store = model_store
        self._file_actions = file_actions
        self._directory = user_state_path("shapescope") / "unsaved" / secrets.token_hex(6)
        self._lock_file = _create_lock_file(self._directory)
        self._executor = LatestJobExecutor("autosave", self._report_first_failure, COOLDOWN_RATIO)
        self._has_reported_failure = False
        file_actions.changed.connect(self._schedule_update)

    def offer_recovery(self) -> None:
        """Offer the autosave of each crashed window, newest first, until the user restores one."""
        directories = sorted(self._directory.parent.glob("*/"), key=_get_modification_time, reverse=True)
        for directory in directories:
            lock_file = _create_lock_file(directory)
            if directory != self._directory and lock_file.tryLock(0):
                if self._offer_directory(directory, lock_file):
                    return
                lock_file.unlock()

    def stop(self) -> None:
        """Delete the autosave. Call it once the user has saved or discarded the edits."""
        self._executor.stop()
        self._delete_autosave()

    def preserve(self) -> None:
        """Write any unsaved edits now, and leave them for the next start. Call it instead of `stop`."""
        self._executor.stop()
        if self._file_actions.is_unsaved:
            self._write_autosave(self._model_store.training_set, self._file_actions.model_name)
        else:
            self._delete_autosave()

    def _offer_directory(self, directory: Path, lock_file: QLockFile) -> bool:
        """Ask whether to restore, discard or keep the autosave in `directory`. Return True if restored."""
        path = max(directory.glob(f"*{SUFFIX}"), key=_get_modification_time, default=None)
        if path is None:
            shutil.rmtree(directory, ignore_errors=True)
            return False
        try:
            model = Model.load(path)
        except ShapescopeError as error:
            self.message_posted.emit(f"Unsaved work could not be restored. {error}")
            return False
        description = f"“{path.stem}” ({format_count(len(model.samples), 'sample')})"
        question = f"Shapescope ended before {description} was saved. Restore it?"
        should_restore = dialogs.ask_question(self._parent, question, "Restore", "Discard", "Later")
        if should_restore is None:
            return False
        if should_restore:
            self._directory = directory
            self._lock_file = lock_file
            self._file_actions.restore_model(replace(model, origin=path.name))
        else:
            shutil.rmtree(directory, ignore_errors=True)
        return should_restore

    def _schedule_update(self) -> None:
        if self._file_actions.is_unsaved:
            job = partial(self._write_autosave, self._model_store.training_set, self._file_actions.model_name)
            self._executor.submit(job)
        else:
            self._executor.submit(self._delete_autosave)

    def _write_autosave(self, training_set: TrainingSet, model_name: str) -> None:
        base = training_set.base
        if base and base.name in PRETRAINED_MODELS:
            # `Model.load` restores these arrays from the shipped model.
            training_set = replace(training_set, base=replace(base, fitted_arrays={}))
        with translate_write_errors(self._directory):
            self._directory.parent.mkdir(0o700, parents=True, exist_ok=True)
            if not self._lock_file.isLocked():
                self._lock_file.tryLock(0)
            self._directory.mkdir(exist_ok=True)
        archive = ModelArchive(training_set, training_set.predictable_classes)
        write_archive(archive, self._directory / f"{model_name}{SUFFIX}")

    def _delete_autosave(self) -> None:
        if self._lock_file.isLocked():
            shutil.rmtree(self._directory, ignore_errors=True)
            self._lock_file.unlock()

    def _report_first_failure(self, message: str) -> None:
        if not self._has_reported_failure:
            self._has_reported_failure = True
            self.message_posted.emit(f"Unsaved work is not safe from a crash, so save it soon. {message}")


def _create_lock_file(directory: Path) -> QLockFile:
    lock_file = QLockFile(f"{directory}.lock")
    lock_file.setStaleLockTime(0)  # a lock is stale only if its process is dead, whatever its age
    return lock_file


def _get_modification_time(path: Path) -> float:
    return path.stat().st_mtime

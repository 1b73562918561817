import json
import subprocess
import sys

import pytest
from platformdirs import user_state_path
from PySide6.QtWidgets import QFileDialog
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    answer_next_dialog,
    drop_files,
    get_labels,
    press_keys,
    reactivate_window,
    select_item,
    wait_for_labels,
    wait_until_fitted,
)
from support.synthetic_images import make_blob_mask, make_samples, trace_largest_shape

from shapescope.app.window.main_window import MainWindow
from shapescope.core import Model, Sample, read_dataset, read_image

IMPORT_WITHOUT_SAVING_SCRIPT = """
import sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from shapescope.app.window.main_window import MainWindow
from shapescope.core import Model

application = QApplication([])
window = MainWindow(Model.load(), Path(sys.argv[1]))
window.teach.importer.import_into_class("mine", [Path(sys.argv[1])])
application.exec()
"""


@pytest.fixture
def unsaved_window(open_window, photograph_path):
    """Open a window on `sketches` with one unsaved sample of a new class."""
    window = open_window(photograph_path)
    add_samples(window, [Sample.of(trace_largest_shape(make_blob_mask(4)), "blob", "a")])
    return window


@pytest.fixture
def stub_save_dialog(monkeypatch):
    """Return a function that sets the path which the save dialog returns."""
    return lambda path: monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))


def add_samples(window, samples):
    window.model_store.edit(window.model_store.training_set.with_samples(samples))


def list_autosaves():
    return list(user_state_path("shapescope").rglob("[!.]*.shapescope"))


@pytest.mark.parametrize("has_pretrained_base", [False, True])
def test_saved_model_predicts_identically_in_window_cli_and_python(
    qtbot, unsaved_window, stub_save_dialog, photograph_path, tmp_path, run_cli, sketches, has_pretrained_base
):
    window = unsaved_window
    if not has_pretrained_base:
        with answer_next_dialog(qtbot, "Don't save"):
            press_keys(qtbot, window, "Ctrl+N")
        reactivate_window(qtbot, window)
    add_samples(window, make_samples(["heart", "star", "fish"], 4))
    stub_save_dialog(tmp_path / "mine")
    press_keys(qtbot, window, "Ctrl+S")
    path = tmp_path / "mine.shapescope"
    unfitted_model = Model.load(path)
    assert unfitted_model.classifiers == {}
    assert window.windowTitle() == "mine – Shapescope"
    if has_pretrained_base:
        assert set(sketches.classes) <= set(unfitted_model.classes)
    else:
        assert len(unfitted_model.classes) == 3

    wait_until_fitted(qtbot, window)
    fitted_model = Model.load(path)
    assert list(fitted_model.classifiers) == ["fast", "best"]
    shape = unfitted_model.find_shapes(read_image(photograph_path))[0]
    for method in fitted_model.classifiers:
        expected = pytest.approx(dict(window.model_store.model.classify(shape, method).ranking), abs=1e-3)
        _, output, _ = run_cli(
            "classify", photograph_path, "--model", path, "--method", method, "--format", "jsonl"
        )
        assert dict(json.loads(output)["shapes"][0]["ranking"]) == expected
        assert dict(unfitted_model.classify(shape, method).ranking) == expected
        assert dict(fitted_model.classify(shape, method).ranking) == expected
    qtbot.waitUntil(lambda: not list_autosaves())


def test_unsaved_edits_are_kept_until_saved(qtbot, unsaved_window, stub_save_dialog, tmp_path):
    window = unsaved_window
    with answer_next_dialog(qtbot, "Cancel") as questions:
        window.close()
    assert "1 sample" in questions[0]

    combo_box = window.live.model_panel.model_combo_box
    with answer_next_dialog(qtbot, "Cancel"):
        select_item(qtbot, combo_box, "Leaves")
    assert combo_box.currentText() == "untitled"

    stub_save_dialog(tmp_path / "missing directory" / "a.shapescope")
    with answer_next_dialog(qtbot, "Save"):
        window.close()
    assert window.isVisible()
    assert "cannot be written" in window.live.notification_bar.label.text()

    stub_save_dialog(tmp_path / "a.shapescope")
    with answer_next_dialog(qtbot, "Save"):
        window.close()
    assert not window.isVisible()
    assert len(Model.load(tmp_path / "a.shapescope").samples) == 1
    assert not list_autosaves()


def test_recent_menu_reopens_model_of_previous_window(open_window, trained_model, photograph_path, tmp_path):
    path = tmp_path / "a, & b.shapescope"
    trained_model.save(path)
    open_window(photograph_path, Model.load(path)).close()
    window = open_window(photograph_path)
    window.model_actions.recent_menu.aboutToShow.emit()
    (action,) = window.model_actions.recent_menu.actions()
    action.trigger()
    assert window.model_store.training_set == trained_model.training_set
    assert window.model_actions.model_name == "a, & b"


def test_save_commits_class_name_being_edited(
    qtbot, open_window, photograph_path, stub_save_dialog, tmp_path
):
    window = open_window(photograph_path)
    press_keys(qtbot, window, "Ctrl+N")
    qtbot.keyClicks(window.focusWidget(), "cup")
    stub_save_dialog(tmp_path / "a.shapescope")
    press_keys(qtbot, window, "Ctrl+S")
    assert Model.load(tmp_path / "a.shapescope").training_set.classes[0] == "cup"


def test_save_does_not_overwrite_externally_modified_file_without_confirmation(
    qtbot, unsaved_window: MainWindow, stub_save_dialog, tmp_path, trained_model
):
    path = tmp_path / "a.shapescope"
    stub_save_dialog(path)
    press_keys(qtbot, unsaved_window, "Ctrl+S")
    trained_model.save(path)
    with answer_next_dialog(qtbot, "Cancel"):
        unsaved_window.model_actions.save_action.trigger()
    wait_until_fitted(qtbot, unsaved_window)
    assert Model.load(path).training_set == trained_model.training_set


def test_save_as_asks_before_other_models_samples_are_lost(
    qtbot, unsaved_window, stub_save_dialog, tmp_path, trained_model
):
    path = tmp_path / "a.shapescope"
    trained_model.save(path)
    stub_save_dialog(path)
    with answer_next_dialog(qtbot, "Keep it") as questions:
        unsaved_window.model_actions.save_as_action.trigger()
    assert f"{len(trained_model.samples)} samples" in questions[0]
    assert Model.load(path).training_set == trained_model.training_set
    with answer_next_dialog(qtbot, "Replace it"):
        unsaved_window.model_actions.save_as_action.trigger()
    assert [sample.label for sample in Model.load(path).samples] == ["blob"]


def test_opening_corrupt_file_keeps_unsaved_edits(unsaved_window, tmp_path):
    path = tmp_path / "a.shapescope"
    path.write_text("not a model")
    drop_files(unsaved_window, path)
    assert "damaged" in unsaved_window.live.notification_bar.label.text()
    assert len(unsaved_window.model_store.training_set.samples) == 1


def test_export_writes_class_directories(unsaved_window, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    unsaved_window.model_actions.export_action.trigger()
    dataset = read_dataset(tmp_path / "untitled samples")
    assert [sample.label for sample in dataset.samples] == ["blob"]


def test_autosave_is_recovered_after_process_is_killed(qtbot, open_window, photograph_path, sketches):
    with subprocess.Popen([sys.executable, "-c", IMPORT_WITHOUT_SAVING_SCRIPT, photograph_path]) as process:
        try:
            qtbot.waitUntil(lambda: bool(list_autosaves()), timeout=WAIT_TIMEOUT_MS)
            # This window must not be offered the autosave of a running process.
            concurrent_window = open_window(photograph_path)
            wait_for_labels(qtbot, concurrent_window, "heart", "star")
            concurrent_window.close()
        finally:
            process.kill()
    with answer_next_dialog(qtbot, "Later"):
        postponing_window = open_window(photograph_path)
    postponing_window.close()

    with answer_next_dialog(qtbot, "Restore") as questions:
        window = open_window(photograph_path)
    assert "1 sample" in questions[0]
    qtbot.waitUntil(lambda: get_labels(window) == ["mine", "star"], timeout=WAIT_TIMEOUT_MS)
    assert set(window.model_store.model.classes) == {*sketches.classes, "mine"}
    assert len(list_autosaves()) == 1

    with answer_next_dialog(qtbot, "Don't save"):
        window.close()
    assert not list_autosaves()

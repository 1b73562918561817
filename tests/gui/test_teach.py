import multiprocessing
import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication
from support.coloured_objects import make_coloured_samples
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    ScriptedCapture,
    click_object,
    click_widget,
    drop_files,
    get_labels,
    press_keys,
    wait_for_labels,
    wait_until_fitted,
)
from support.synthetic_images import (
    TRAINING_CLASSES,
    make_figure_mask,
    make_figure_shape,
    make_samples,
    make_scene_mask,
    render_photograph,
)

from shapescope.core import Model, Sample
from shapescope.core.data.training_set import TrainingSet

NO_MODIFIER = Qt.KeyboardModifier.NoModifier
CTRL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def open_teach(qtbot, open_window, photograph_path):
    """Return a function that opens a window in Teach, on an unfitted model of `samples`."""

    def open_with_samples(samples=(), source=photograph_path):
        window = open_window(source, Model.from_training_set(TrainingSet().with_samples(samples)))
        press_keys(qtbot, window, "Ctrl+3")
        qtbot.waitUntil(lambda: bool(get_labels(window)), timeout=WAIT_TIMEOUT_MS)
        return window

    return open_with_samples


def get_card(window, class_name):
    return window.teach.class_list.cards[class_name]


def count_listed_samples(window):
    cards = window.teach.class_list.cards
    return {name: len(card.grid.samples) for name, card in cards.items() if card.isVisible()}


def rename_class(qtbot, window, old_name, new_name):
    name_edit = get_card(window, old_name).name_edit
    click_widget(qtbot, name_edit)
    press_keys(qtbot, window, "Ctrl+A")
    qtbot.keyClicks(name_edit, new_name)
    press_keys(qtbot, window, "Return")


def click_sample(qtbot, window, class_name, index, modifier=NO_MODIFIER):
    grid = window.teach.class_list.cards[class_name].grid
    click_widget(qtbot, grid, grid.get_tile_rect(index).center(), modifier)


def drag_first_sample(qtbot, window, source_class, target_class):
    grid = window.teach.class_list.cards[source_class].grid
    target_card = get_card(window, target_class)
    target_position = grid.mapFromGlobal(target_card.mapToGlobal(target_card.rect().center()))
    qtbot.mousePress(grid, Qt.MouseButton.LeftButton, pos=grid.get_tile_rect(0).center())
    qtbot.mouseMove(grid, target_position)
    qtbot.mouseRelease(grid, Qt.MouseButton.LeftButton, pos=target_position)


def record_until(qtbot, window, predicate):
    """Hold R until `predicate` is true of the `SampleRecording`, and return that recording."""
    qtbot.keyPress(window.focusWidget(), Qt.Key.Key_R)
    recording = window.teach.record_button.recording
    qtbot.waitUntil(lambda: predicate(recording), timeout=WAIT_TIMEOUT_MS)
    qtbot.keyRelease(window.focusWidget(), Qt.Key.Key_R)
    qtbot.waitUntil(lambda: window.teach.record_button.recording is None)
    return recording


def wait_for_validation(qtbot, window):
    """Return the validation panel once it shows a report on the current training set."""
    panel = window.teach.validation_panel
    qtbot.waitUntil(
        lambda: bool(window.model_store.latest_validation) and not panel.note_label.text(),
        timeout=WAIT_TIMEOUT_MS,
    )
    return panel


def test_recording_trains_classifier_from_empty_model(qtbot, open_window, install_camera):
    camera = ScriptedCapture(render_photograph(make_scene_mask("heart", "star")))
    install_camera(lambda _: camera)
    window = open_window()
    wait_for_labels(qtbot, window, "heart", "star")
    click_object(qtbot, window, "star")
    press_keys(qtbot, window, "Ctrl+N")
    # The final "r" is the first press of an R key that stays down and auto-repeats.
    qtbot.keyClicks(window.focusWidget(), "pointyr")
    auto_repeat = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_R, NO_MODIFIER, "r", True)
    QApplication.sendEvent(window.focusWidget(), auto_repeat)
    recording = record_until(qtbot, window, lambda recording: recording.skipped_count >= 3)
    assert f"1 kept, {recording.skipped_count} skipped" in window.teach.counts_label.text()
    # The first provisional model of a process waits until every kernel has loaded.
    qtbot.waitUntil(
        lambda: window.state.selected_object.smoothed_prediction.label == "pointy", timeout=WAIT_TIMEOUT_MS
    )
    recorded_shape = window.model_store.training_set.samples[0].decode_shape()
    assert recorded_shape.area == pytest.approx(make_figure_shape("star", 70).area, rel=0.15)

    camera.image = render_photograph(make_scene_mask("heart"))
    qtbot.waitUntil(lambda: len(get_labels(window)) == 1)
    click_widget(qtbot, get_card(window, "Class 2"))
    record_until(qtbot, window, lambda recording: recording.accepted_count > 0)
    camera.image = render_photograph(make_scene_mask("star", "heart"))
    wait_for_labels(qtbot, window, "pointy", "Class 2")
    panel = wait_for_validation(qtbot, window)
    assert "second recording" in panel.summary_label.text()
    assert not panel.accuracy_label.isVisible()
    wait_until_fitted(qtbot, window)
    assert window.model_store.model.classify(make_figure_shape("star"), "best").label == "pointy"


def test_recording_is_one_group_and_undo_step_despite_key_bounce(qtbot, open_teach, video_path):
    window = open_teach(source=video_path)
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_R)
    recording = record_until(qtbot, window, lambda recording: recording.accepted_count >= 3)
    assert count_listed_samples(window) == {"Class 1": recording.accepted_count}
    assert len({sample.group for sample in window.model_store.training_set.samples}) == 1
    press_keys(qtbot, window, "Ctrl+Z")
    assert count_listed_samples(window) == {}


def test_recording_does_not_switch_to_another_object(qtbot, open_teach, install_camera):
    scene_mask = make_scene_mask("heart", "star")
    camera = ScriptedCapture(render_photograph(scene_mask))
    install_camera(lambda _: camera)
    window = open_teach(source=None)
    qtbot.mousePress(window.teach.record_button, Qt.MouseButton.LeftButton)
    camera.image = render_photograph(scene_mask & ~make_scene_mask("heart"))
    qtbot.waitUntil(lambda: len(get_labels(window)) == 1)
    qtbot.wait(300)
    qtbot.mouseRelease(window.teach.record_button, Qt.MouseButton.LeftButton)
    assert count_listed_samples(window) == {"Class 1": 1}


def test_selected_samples_are_moved_and_deleted_with_undo(qtbot, open_teach):
    window = open_teach(make_samples(["star", "fish"], 6, group_count=2))
    click_sample(qtbot, window, "star", 0)
    click_sample(qtbot, window, "star", 2, SHIFT)
    click_sample(qtbot, window, "star", 1, CTRL)
    star_samples = get_card(window, "star").grid.samples
    selected_masks = {star_samples[0].png, star_samples[2].png}
    drag_first_sample(qtbot, window, "star", "fish")
    assert count_listed_samples(window) == {"star": 4, "fish": 8}
    assert selected_masks < {sample.png for sample in get_card(window, "fish").grid.samples}

    click_sample(qtbot, window, "fish", 2)
    press_keys(qtbot, window, "Ctrl+G", "Del")
    assert count_listed_samples(window) == {"star": 4, "fish": 5}
    press_keys(qtbot, window, "Ctrl+A", "Del")
    assert count_listed_samples(window) == {"star": 4, "fish": 0}
    press_keys(qtbot, window, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert count_listed_samples(window) == {"star": 6, "fish": 6}
    press_keys(qtbot, window, "Ctrl+Y")
    assert count_listed_samples(window) == {"star": 4, "fish": 8}


def test_classes_are_renamed_merged_added_and_deleted(qtbot, open_teach):
    samples = [Sample.of(make_figure_shape(name), name, name) for name in ("heart", "star", "fish")]
    window = open_teach(samples)
    wait_for_labels(qtbot, window, "heart", "star")
    rename_class(qtbot, window, "star", "<b>a/b &")
    wait_for_labels(qtbot, window, "heart", "<b>a/b &")

    rename_class(qtbot, window, "heart", "fish")
    wait_for_labels(qtbot, window, "fish", "<b>a/b &")
    assert "Merged" in window.teach.banner_label.text()
    press_keys(qtbot, window, "Ctrl+Z")
    assert len(count_listed_samples(window)) == 3

    press_keys(qtbot, window, "Ctrl+Y", "F2", "X", "Esc", "Ctrl+K")
    qtbot.keyClicks(window.focusWidget(), "Fish")
    press_keys(qtbot, window, "Return")
    assert count_listed_samples(window) == {"<b>a/b &": 1, "fish": 2, "Fish": 0}

    menu = get_card(window, "fish").menu
    menu.popup(window.pos())
    delete_action = menu.actions()[-1]
    click_widget(qtbot, menu, menu.actionGeometry(delete_action).center())
    qtbot.waitUntil(lambda: window.model_store.model.classes == ["<b>a/b &"])


def test_import_adds_dropped_files_and_reports_skipped_ones(qtbot, open_teach, dataset_directory, tmp_path):
    window = open_teach()
    drop_files(window, dataset_directory)
    expected_counts = dict.fromkeys(TRAINING_CLASSES, 8)
    qtbot.waitUntil(lambda: count_listed_samples(window) == expected_counts, timeout=WAIT_TIMEOUT_MS)
    wait_for_labels(qtbot, window, "heart", "star")

    valid_path = tmp_path / "good.jpg"
    Image.fromarray(render_photograph(make_figure_mask("arrow"))).save(valid_path)
    invalid_path = tmp_path / "bad.png"
    invalid_path.write_text("not an image")
    duplicate_path = dataset_directory / "arrow" / "0.png"
    drop_files(window, valid_path, invalid_path, duplicate_path, target_widget=get_card(window, "arrow"))
    qtbot.waitUntil(lambda: count_listed_samples(window)["arrow"] == 9)
    message = window.teach.notification_bar.label.text()
    assert "1 duplicate" in message
    assert "bad.png is not a readable image" in message


def test_import_treats_directory_of_mostly_top_level_images_as_one_class(qtbot, open_teach, tmp_path):
    directory = tmp_path / "bat"
    (directory / "old").mkdir(parents=True)
    for radius, name in enumerate(("a", "b", "old/c"), 50):
        Image.fromarray(make_figure_mask("moon", radius)).save(directory / f"{name}.png")
    window = open_teach()
    drop_files(window, directory)
    qtbot.waitUntil(lambda: count_listed_samples(window) == {"bat": 3})


def test_import_reads_training_split_and_stores_segmentation(qtbot, open_teach, tmp_path):
    for radius, name in enumerate(("train/moon", "train/star", "test/star"), 50):
        (tmp_path / "data" / name).mkdir(parents=True)
        Image.fromarray(make_figure_mask(name.split("/")[1], radius)).save(tmp_path / "data" / name / "0.png")
    window = open_teach()
    window.state.update_segmentation(least_size=300)
    drop_files(window, tmp_path / "data")
    qtbot.waitUntil(lambda: count_listed_samples(window) == {"moon": 1, "star": 1})
    assert "1 file of other splits than train: test" in window.teach.notification_bar.label.text()
    assert window.model_store.training_set.settings.least_size == 300


def test_class_list_scrolls_to_new_class(qtbot, open_teach):
    window = open_teach(make_samples(TRAINING_CLASSES, 20))
    press_keys(qtbot, window, "Ctrl+K")
    qtbot.wait(50)
    name_edit = window.focusWidget()
    assert name_edit.visibleRegion().boundingRect() == name_edit.rect()


def test_confusion_is_filtered_by_cell_and_resolved_by_suggested_setting(qtbot, open_teach):
    rng = np.random.default_rng(0)
    samples = [
        Sample.of(make_figure_shape("arrow", 60, angle + rng.normal(0, 0.1), rng), name, f"{name}{index}")
        for name, angle in (("left", np.pi), ("right", 0))
        for index in range(10)
    ]
    window = open_teach(samples)
    panel = wait_for_validation(qtbot, window)
    cell = panel.matrix.item(0, 1)
    click_widget(qtbot, panel.matrix.viewport(), panel.matrix.visualItemRect(cell).center())
    assert count_listed_samples(window) == {"left": int(cell.text())}
    assert "taken for “right”" in window.teach.banner_label.text()
    press_keys(qtbot, window, "Esc")
    assert count_listed_samples(window) == {"left": 10, "right": 10}

    assert "Orientation matters" in panel.suggestion_label.text()
    click_widget(qtbot, panel.accept_button)
    assert panel.check_boxes["upright"].isChecked()
    wait_for_validation(qtbot, window)
    assert panel.accuracy_label.text() == "100% right"

    click_widget(qtbot, panel.check_boxes["sized"], QPoint(5, panel.check_boxes["sized"].height() // 2))
    assert window.model_store.training_set.settings.sized
    assert panel.size_label.isVisible()
    assert panel.size_label.text().startswith("Size is in pixels")


def test_appearance_is_suggested_and_announces_stored_crops(qtbot, open_teach):
    window = open_teach(make_coloured_samples(["lemon", "lime"], 4))
    panel = wait_for_validation(qtbot, window)
    assert "Colour and texture matter" in panel.suggestion_label.text()
    assert not panel.crop_label.isVisible()
    click_widget(qtbot, panel.accept_button)
    assert window.model_store.training_set.settings.appearance
    assert window.teach.notification_bar.isVisible()
    assert "stores each sample's masked crop" in panel.crop_label.text()
    wait_for_validation(qtbot, window)
    assert panel.accuracy_label.text() == "100% right"


def test_validation_flags_mislabelled_sample(qtbot, open_teach):
    samples = make_samples(["star", "fish"], 8)
    mislabelled_sample = replace(samples[-1], label="star")
    window = open_teach([*samples[:-1], mislabelled_sample])
    panel = wait_for_validation(qtbot, window)
    click_widget(qtbot, panel.show_flagged_button)
    assert get_card(window, "star").grid.samples == [mislabelled_sample]
    assert window.teach.class_list.selection.sample_warnings == {mislabelled_sample: "fish?"}
    click_sample(qtbot, window, "star", 0)
    press_keys(qtbot, window, "Del")
    assert count_listed_samples(window) == {"star": 8, "fish": 7}


def test_sample_grid_requests_only_visible_thumbnails(qtbot, open_teach, monkeypatch):
    (star,) = make_samples(["star"], 1)
    # Trailing bytes make the samples distinct without changing their masks.
    window = open_teach([replace(star, png=star.png + bytes(length)) for length in range(3000)])
    thumbnails = window.teach.class_list.thumbnail_cache
    get_pixmap = thumbnails.get_pixmap
    requested_masks = set()

    def record_request(png, side_length):
        requested_masks.add(png)
        return get_pixmap(png, side_length)

    monkeypatch.setattr(thumbnails, "get_pixmap", record_request)
    card = get_card(window, "star")
    card.expand_action.trigger()
    qtbot.waitUntil(lambda: len(requested_masks) > 3 * card.grid.column_count)
    qtbot.waitUntil(
        lambda: card.grid.grab(card.grid.get_tile_rect(0)).toImage().pixelColor(30, 30).lightness() > 200
    )
    assert len(requested_masks) < 300


def test_close_during_training_and_import_leaks_no_process_or_thread(qtbot, open_teach, dataset_directory):
    initial_threads = set(threading.enumerate())
    window = open_teach(make_samples(TRAINING_CLASSES, 3))
    qtbot.waitUntil(lambda: bool(multiprocessing.active_children()))
    drop_files(window, dataset_directory)
    window.close()
    assert not multiprocessing.active_children()
    assert set(threading.enumerate()) <= initial_threads

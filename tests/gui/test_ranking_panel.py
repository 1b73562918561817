import multiprocessing
import threading
from dataclasses import replace

import pytest
from PIL import Image
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    click_object,
    click_widget,
    drop_files,
    press_keys,
    select_item,
    wait_for_labels,
)
from support.synthetic_images import make_figure_mask, make_samples

from shapescope.core import Model, Settings


@pytest.fixture
def trainable_model(trained_model):
    """Return a model with samples, without the methods that other tests have fitted on it."""
    return replace(
        trained_model, classifiers={method: trained_model.classifiers[method] for method in ("fast", "best")}
    )


def assert_on_demand_label(qtbot, window, expected_label):
    bars = window.live.ranking_panel.on_demand_bars
    qtbot.waitUntil(lambda: bars.prediction is not None, timeout=WAIT_TIMEOUT_MS)
    assert bars.prediction.method == "best"
    assert bars.prediction.label == expected_label


def test_run_bscp_classifies_selected_object_off_gui_thread(qtbot, open_window, photograph_path, monkeypatch):
    classifying_threads = set()
    classify = Model.classify

    def classify_and_record_thread(*arguments, **options):
        classifying_threads.add(threading.current_thread())
        return classify(*arguments, **options)

    window = open_window(photograph_path)
    panel = window.live.ranking_panel
    wait_for_labels(qtbot, window, "heart", "star")
    monkeypatch.setattr(Model, "classify", classify_and_record_thread)
    press_keys(qtbot, window, "B")
    assert_on_demand_label(qtbot, window, "heart")
    click_object(qtbot, window, "star")
    assert panel.on_demand_bars.prediction is None
    click_widget(qtbot, panel.run_button)
    assert_on_demand_label(qtbot, window, "star")
    assert classifying_threads
    assert threading.main_thread() not in classifying_threads
    assert "labels by fast" in window.status_label.text()


def test_on_demand_result_is_cleared_by_next_image(qtbot, open_window, tmp_path):
    for name in ("moon", "star"):
        Image.fromarray(make_figure_mask(name)).save(tmp_path / f"{name}.png")
    window = open_window(tmp_path)
    wait_for_labels(qtbot, window, "moon")
    press_keys(qtbot, window, "B")
    assert_on_demand_label(qtbot, window, "moon")
    press_keys(qtbot, window, "Right")
    wait_for_labels(qtbot, window, "star")
    assert window.live.ranking_panel.on_demand_bars.prediction is None


def test_keep_running_repeats_classification_on_video(qtbot, open_window, video_path):
    window = open_window(video_path)
    bars = window.live.ranking_panel.on_demand_bars
    predictions = set()

    def has_several_predictions():
        if bars.prediction is not None:
            predictions.add(bars.prediction)
        return len(predictions) > 3

    wait_for_labels(qtbot, window, "star")
    press_keys(qtbot, window, "Shift+B")
    qtbot.waitUntil(has_several_predictions, timeout=WAIT_TIMEOUT_MS)
    assert {prediction.label for prediction in predictions} == {"star"}


def test_published_methods_require_model_with_samples(qtbot, open_window, photograph_path, tmp_path):
    window = open_window(photograph_path)
    wait_for_labels(qtbot, window, "heart", "star")
    panel = window.live.ranking_panel
    assert panel.per_frame_method_box.count() == 2
    samples = make_samples(["heart", "star"], 2)
    Model.train(samples, Settings(sides=4, turns=48)).save(tmp_path / "custom.shapescope")
    drop_files(window, tmp_path / "custom.shapescope")
    assert panel.per_frame_method_box.count() == 5
    assert panel.on_demand_method_box.count() == 5

    select_item(qtbot, panel.per_frame_method_box, "side")
    qtbot.waitUntil(lambda: "Learning side" in window.header.activity_label.text(), timeout=WAIT_TIMEOUT_MS)
    qtbot.waitUntil(lambda: "labels by side" in window.status_label.text(), timeout=WAIT_TIMEOUT_MS)
    assert not window.header.activity_label.text()
    wait_for_labels(qtbot, window, "heart", "star")


def test_closing_during_training_leaves_no_process_or_thread(qtbot, open_window, video_path, trainable_model):
    initial_threads = set(threading.enumerate())
    window = open_window(video_path, trainable_model)
    wait_for_labels(qtbot, window, "star")
    press_keys(qtbot, window, "Shift+B")
    select_item(qtbot, window.live.ranking_panel.per_frame_method_box, "bscp")
    assert multiprocessing.active_children()
    window.close()
    assert not multiprocessing.active_children()
    assert set(threading.enumerate()) <= initial_threads

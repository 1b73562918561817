import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFileDialog
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    click_object,
    click_widget,
    drop_files,
    get_labels,
    get_shapes,
    press_keys,
    select_item,
    wait_for_frame,
    wait_for_labels,
)
from support.synthetic_images import TRAINING_CLASSES, make_figure_mask, make_samples

from shapescope.core import Model, Settings, warmup
from shapescope.core.segmentation.options import Mode
from shapescope.core.utils.timing import PipelineStage

Key = Qt.Key


def test_missing_camera_falls_back_to_demo_scene_with_message(qtbot, open_window):
    window = open_window()
    qtbot.waitUntil(lambda: len(get_labels(window)) == 6, timeout=WAIT_TIMEOUT_MS)
    assert window.live.notification_bar.isVisible()
    assert "No camera" in window.live.notification_bar.label.text()


def test_playback_bar_pauses_seeks_steps_and_loops(qtbot, open_window, video_path):
    window = open_window(video_path)
    playback_bar = window.live.playback_bar
    wait_for_labels(qtbot, window, "star")
    qtbot.keyClick(window, Key.Key_Space)
    qtbot.waitUntil(lambda: playback_bar.play_action.text() == "&Play")

    qtbot.keyClick(playback_bar.slider, Key.Key_Home)
    wait_for_frame(qtbot, window, 0)
    qtbot.keyClick(playback_bar.slider, Key.Key_End)
    wait_for_frame(qtbot, window, 19)

    for key, index in ((Key.Key_Left, 18), (Key.Key_Left, 17), (Key.Key_Right, 18)):
        qtbot.keyClick(window, key)
        wait_for_frame(qtbot, window, index)
        _, star_columns = np.nonzero(make_figure_mask("star", 60, index / 20))
        expected_x = 20 + 4 * index + star_columns.mean()
        assert get_shapes(window)[0].centroid[0] == pytest.approx(expected_x, abs=1)

    qtbot.keyClick(window, Key.Key_Space)
    qtbot.waitUntil(lambda: window.state.display_frame.frame.index < 15)
    qtbot.keyClick(window, Key.Key_L)
    qtbot.waitUntil(
        lambda: playback_bar.play_action.text() == "&Play" and window.state.display_frame.frame.index == 19
    )


def test_home_key_seeks_when_lagging_slider_is_already_at_start(qtbot, open_window, video_path):
    window = open_window(video_path)
    slider = window.live.playback_bar.slider
    wait_for_labels(qtbot, window, "star")
    qtbot.keyClick(window, Key.Key_Space)
    qtbot.keyClick(slider, Key.Key_End)
    qtbot.waitUntil(lambda: window.live.playback_bar.position_label.text() == "20 / 20")
    with QSignalBlocker(slider):
        slider.setValue(0)
    qtbot.keyClick(slider, Key.Key_Home)
    wait_for_frame(qtbot, window, 0)


def test_dropped_directory_steps_past_unreadable_and_empty_images(qtbot, open_window, tmp_path):
    Image.fromarray(make_figure_mask("moon")).save(tmp_path / "1.png")
    (tmp_path / "2.png").write_text("not an image")
    Image.new("L", (50, 50)).save(tmp_path / "3.png")
    window = open_window()
    drop_files(window, tmp_path)
    wait_for_labels(qtbot, window, "moon")
    qtbot.keyClick(window, Key.Key_Right)
    qtbot.waitUntil(lambda: "2.png is not a readable image" in window.live.notification_bar.label.text())
    qtbot.keyClick(window, Key.Key_Right)
    qtbot.waitUntil(lambda: window.live.canvas.hint == "Show me something.")


def test_click_selects_object_for_ranking(qtbot, open_window, photograph_path):
    window = open_window(photograph_path)
    wait_for_labels(qtbot, window, "heart", "star")
    bars = window.live.ranking_panel.per_frame_bars
    assert bars.prediction.label == "heart"
    click_object(qtbot, window, "star")
    assert bars.prediction.label == "star"


def test_changing_model_or_strictness_reanalyses_still(
    qtbot, open_window, photograph_path, trained_model, tmp_path
):
    window = open_window(photograph_path)
    wait_for_labels(qtbot, window, "heart", "star")
    select_item(qtbot, window.live.model_panel.model_combo_box, "Leaves")
    qtbot.waitUntil(lambda: "unknown" in get_labels(window))
    qtbot.keyClick(window.live.ranking_panel.strictness_slider, Key.Key_Home)
    qtbot.waitUntil(lambda: len(set(get_labels(window)) - {"unknown"}) == 2)
    assert window.live.model_panel.gallery.count() == 100

    trained_model.save(tmp_path / "custom.shapescope")
    drop_files(window, tmp_path / "custom.shapescope")
    wait_for_labels(qtbot, window, "heart", "star")
    assert window.live.model_panel.gallery.count() == len(TRAINING_CLASSES)


def test_threshold_slider_changes_mask(qtbot, open_window, photograph_path):
    window = open_window(photograph_path)
    panel = window.live.segmentation_panel
    wait_for_labels(qtbot, window, "heart", "star")
    assert panel.mask_preview.pixels[..., 0].any()
    select_item(qtbot, panel.mode_box, "Threshold")
    select_item(qtbot, panel.rule_box, "Level by slider")
    qtbot.keyClick(panel.level_slider, Key.Key_Home)

    def is_analysed_without_shapes():
        # While this mode's kernels compile, a frame has no shapes because it has no mask.
        return panel.mask_preview.pixels is not None and not get_labels(window)

    qtbot.waitUntil(is_analysed_without_shapes, timeout=WAIT_TIMEOUT_MS)
    assert not panel.mask_preview.pixels[..., 0].any()


def test_unknown_shape_hint_names_training_mode(qtbot, open_window, photograph_path):
    model = Model.train(make_samples(["fish", "moon"], 4), Settings(segment=Mode.THRESHOLD))
    window = open_window(photograph_path, model)
    wait_for_labels(qtbot, window, "unknown", "unknown")
    assert not window.live.canvas.hint
    window.state.update_segmentation(mode=Mode.AUTO)
    qtbot.waitUntil(lambda: "taught in Threshold mode" in window.live.canvas.hint)


def test_latency_meter_shows_frame_rate_and_stage_times(qtbot, open_window, video_path):
    window = open_window(video_path)
    meter = window.live.latency_meter
    button = meter.summary_button
    timers = []
    meter.frame_measured.connect(timers.append)
    summary_pattern = re.compile(r"\d+ fps  ·  \d+ ms latency")
    qtbot.waitUntil(lambda: bool(summary_pattern.fullmatch(button.text())), timeout=WAIT_TIMEOUT_MS)
    assert all(min(timer.seconds.values()) > 0 for timer in timers)
    assert not meter.isVisible()

    click_widget(qtbot, button)
    assert meter.isVisible()
    assert min(meter.stage_milliseconds[stage] for stage in PipelineStage) > 0

    qtbot.keyClick(window, Key.Key_Space)
    qtbot.waitUntil(lambda: "fps" not in button.text())
    qtbot.keyClick(window, Key.Key_T)
    assert not meter.isVisible()


def test_first_start_shows_image_and_progress_while_kernels_compile(
    qtbot, open_window, photograph_path, monkeypatch
):
    compiled_steps = []
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as compiler:
        monkeypatch.setattr(warmup, "start_compiling", lambda: [compiler])
        monkeypatch.setattr(warmup, "count_compiled_steps", lambda steps: len(compiled_steps))
        window = open_window(photograph_path)
        canvas = window.live.canvas
        for step in range(1, 5):
            qtbot.waitUntil(lambda step=step: canvas.hint.endswith(f"step {step} of 4"))
            assert canvas.pixels is not None
            assert canvas.geometries == []
            compiled_steps.append(step)
        wait_for_labels(qtbot, window, "heart", "star")
        compiler.kill()


def test_cutout_sheet_is_saved_as_pdf(qtbot, open_window, photograph_path, tmp_path, monkeypatch):
    path = tmp_path / "sheet.pdf"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    press_keys(qtbot, open_window(photograph_path), "Ctrl+P")
    assert path.read_bytes().startswith(b"%PDF")

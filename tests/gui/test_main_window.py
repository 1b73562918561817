"""Start-up, keyboard navigation, full screen, small screens and switching workspaces."""

from unittest.mock import Mock

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QApplication
from support.gui_actions import WAIT_TIMEOUT_MS, get_labels, press_keys, save_test_image, wait_for_labels
from support.synthetic_images import make_scene_mask

from shapescope.app.widgets.focus import FocusRing
from shapescope.app.window.main_window import MainWindow
from shapescope.core import Model
from shapescope.core.segmentation.options import Mode

MAX_TAB_STOP_COUNT = 60


@pytest.fixture
def window(qtbot, open_window, photograph_path):
    """Return a window that has labelled the two shapes of `still`."""
    main_window = open_window(photograph_path)
    wait_for_labels(qtbot, main_window, "heart", "star")
    return main_window


def press_tab_until(qtbot, window, is_target):
    """Press Tab until `is_target(widget)`, checking each focus ring. Return the focused widgets in order."""
    widgets = []
    for _ in range(MAX_TAB_STOP_COUNT - 1):
        press_keys(qtbot, window, "Tab")
        widget = window.focusWidget()
        widgets.append(widget)
        assert widget.findChild(FocusRing).size() == widget.size()
        if is_target(widget):
            return widgets
    pytest.fail(f"The target is not among the first {MAX_TAB_STOP_COUNT} tab stops.")


def test_command_opens_window_and_exits_cleanly(run_cli, photograph_path):
    labels = []

    def close_window_when_labelled():
        for widget in QApplication.topLevelWidgets():
            if isinstance(widget, MainWindow) and widget.isVisible() and get_labels(widget):
                labels.extend(get_labels(widget))
                widget.close()

    timer = QTimer(interval=20, timeout=close_window_when_labelled)
    timer.start()
    exit_status, _, stderr = run_cli(photograph_path)
    timer.stop()
    assert exit_status == 0
    assert stderr == ""
    assert labels == ["heart", "star"]


def test_restart_in_teach_lists_classes_and_names_recent_model(qtbot, open_window, trained_model, tmp_path):
    path = tmp_path / "figures.shapescope"
    trained_model.save(path)
    first_window = open_window(model=Model.load(path))
    press_keys(qtbot, first_window, "Ctrl+3")
    first_window.close()
    teach = open_window().teach
    assert teach.isVisible()
    assert len(teach.class_list.cards) == 100
    assert "“figures” is under File" in teach.notification_bar.label.text()


def test_sink_receives_results_in_any_workspace_until_window_closes(qtbot, window):
    sink = Mock(spec=["open", "write", "close"])
    window.state.sinks.add(sink)
    press_keys(qtbot, window, "Ctrl+2")
    window.state.update_segmentation(mode=Mode.THRESHOLD)
    qtbot.waitUntil(lambda: sink.write.called, timeout=WAIT_TIMEOUT_MS)
    window.close()
    sink.close.assert_called_once_with()


def test_number_keys_toggle_overlay_layers(qtbot, window):
    for key in "12345":
        previous_image = window.live.canvas.grab().toImage()
        press_keys(qtbot, window, key)
        assert window.live.canvas.grab().toImage() != previous_image


def test_tab_visits_side_panels_in_order_with_focus_ring(qtbot, window):
    live = window.live
    widgets = press_tab_until(qtbot, window, lambda widget: widget is live.ranking_panel.strictness_slider)
    panels = (live.source_panel, live.model_panel, live.segmentation_panel, live.ranking_panel)
    panel_indices = []
    for widget in widgets:
        panel_indices += [index for index, panel in enumerate(panels) if panel.isAncestorOf(widget)]
    assert panel_indices == sorted(panel_indices)
    assert set(panel_indices) == {0, 1, 2, 3}
    qtbot.waitUntil(lambda: len(window.findChildren(FocusRing)) == 1)


@pytest.mark.parametrize("key", ["Space", "Return"])
def test_key_presses_focused_button_without_pausing_video(qtbot, open_window, video_path, key):
    window = open_window(video_path)
    wait_for_labels(qtbot, window, "star")
    action = window.live.segmentation_panel.more_settings_action
    press_tab_until(qtbot, window, lambda widget: action in widget.actions())
    press_keys(qtbot, window, key)
    qtbot.wait(100)
    assert action.isChecked()
    assert window.live.playback_bar.play_action.text() == "&Pause"


def test_keyboard_compares_shape_with_neighbour_in_inspect(
    qtbot, open_window, photograph_path, trained_model
):
    window = open_window(photograph_path, trained_model)
    qtbot.waitUntil(lambda: bool(get_labels(window)), timeout=WAIT_TIMEOUT_MS)
    press_keys(qtbot, window, "Ctrl+4")
    inspect = window.inspect
    qtbot.waitUntil(lambda: bool(inspect.canvas.view_state), timeout=WAIT_TIMEOUT_MS)
    press_keys(qtbot, window, "6")
    second_neighbour = inspect.canvas.view_state.inspection.neighbours[1].sample

    def is_neighbour_displayed():
        view_state = inspect.target_canvas.view_state
        return view_state is not None and second_neighbour.group in view_state.title

    press_tab_until(qtbot, window, lambda widget: widget is inspect.step_panel.chart_view)
    press_keys(qtbot, window, "Down", "Return")
    qtbot.waitUntil(is_neighbour_displayed)
    assert inspect.reference_canvas.view_state.title == "still.png"


def test_full_screen_shows_only_canvas_and_keeps_shortcuts(qtbot, window):
    press_keys(qtbot, window, "F")
    qtbot.waitUntil(lambda: window.isFullScreen() and window.live.canvas.size() == window.size())
    press_keys(qtbot, window, "M")
    assert window.live.canvas.is_mirrored
    press_keys(qtbot, window, "Esc")
    assert not window.isFullScreen()
    assert window.live.ranking_panel.isVisible()


def test_full_screen_shows_on_demand_result_of_selected_object(qtbot, window):
    canvas = window.live.canvas
    press_keys(qtbot, window, "F")
    for label in ("star", "heart"):
        press_keys(qtbot, window, "N")
        assert window.state.selected_object.smoothed_prediction.label == label
        assert canvas.hint == ""
        press_keys(qtbot, window, "B")
        qtbot.waitUntil(
            lambda label=label: canvas.hint.startswith(f"best: {label}, "), timeout=WAIT_TIMEOUT_MS
        )


def test_side_panel_fits_small_screen_in_every_mode(qtbot, window):
    window.resize(1270, 714)
    slider = window.live.ranking_panel.strictness_slider  # the lowest control
    viewport = window.live.side_panel.viewport()
    for mode in Mode:
        window.state.update_segmentation(mode=mode)
        qtbot.wait(50)
        bottom_right = slider.mapTo(viewport, QPoint(slider.width(), slider.height() - 1))
        assert viewport.rect().contains(bottom_right), mode


def test_transparent_image_works_in_every_workspace(qtbot, open_window, tmp_path):
    mask = make_scene_mask("star")
    rgba_image = mask[..., None] * np.uint8((200, 30, 30, 255))
    window = open_window(save_test_image(rgba_image, tmp_path))
    wait_for_labels(qtbot, window, "star")
    press_keys(qtbot, window, "M", "Alt+1", "Alt+3", "C", "W", "Ctrl+3", "Ctrl+1", "I")
    qtbot.waitUntil(lambda: bool(window.inspect.target_canvas.view_state), timeout=WAIT_TIMEOUT_MS)
    assert window.inspect.target_canvas.view_state.shape.area == mask.sum()
    press_keys(qtbot, window, "Ctrl+2", "C")
    qtbot.waitUntil(
        lambda: bool(window.draw.result and window.draw.result.best_prediction), timeout=WAIT_TIMEOUT_MS
    )
    assert window.draw.result.best_prediction.label == "star"

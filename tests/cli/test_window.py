"""The window over a whole run: its exception hook, and the state that the next run restores."""

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication
from support.gui_actions import WAIT_TIMEOUT_MS, get_labels, press_keys, wait_for_labels
from support.synthetic_images import make_samples

from shapescope.app.rendering.overlay import ALL_LAYERS
from shapescope.app.runtime.error_logging import get_log_path
from shapescope.app.window.main_window import MainWindow


def find_window_with_labels():
    for window in QApplication.topLevelWidgets():
        if isinstance(window, MainWindow) and window.isVisible() and get_labels(window):
            return window
    return None


def test_window_restores_settings_and_layout(qtbot, open_window, photograph_path):
    first_window = open_window(photograph_path)
    wait_for_labels(qtbot, first_window, "heart", "star")
    first_window.resize(first_window.minimumWidth(), 640)
    press_keys(qtbot, first_window, "2")
    qtbot.keyClick(first_window.live.ranking_panel.strictness_slider, Qt.Key.Key_Home)
    first_window.dark_theme_action.trigger()
    press_keys(qtbot, first_window, "Ctrl+2")
    first_window.close()
    assert first_window.height() == 640

    window = open_window()
    assert window.size() == first_window.size()
    assert window.active_workspace == window.draw
    assert window.dark_theme_action.isChecked() == first_window.dark_theme_action.isChecked()
    qtbot.waitUntil(window.draw.canvas.isEnabled, timeout=WAIT_TIMEOUT_MS)
    assert window.draw.canvas.layers == window.live.canvas.layers
    press_keys(qtbot, window, "C")
    # These are the shapes of the demo scene, although Live has never been visible.
    qtbot.waitUntil(lambda: len(window.draw.result.geometries) > 1)
    assert window.live.canvas.layers == ALL_LAYERS - {"skeleton"}
    assert window.live.ranking_panel.strictness == 0


@pytest.mark.qt_no_exception_capture
def test_unexpected_exception_is_reported_without_losing_samples(run_cli, photograph_path):
    observations = []

    def raise_then_close():
        window = find_window_with_labels()
        if window is None:
            return
        training_set = window.model_store.training_set
        if not training_set.samples:
            window.model_store.edit(training_set.with_samples(make_samples(["star"], 1)))
            raise ZeroDivisionError("on purpose")
        observations.append((window.live.notification_bar.label.text(), len(training_set.samples)))
        window.model_store.undo()
        window.close()

    timer = QTimer(interval=20, timeout=raise_then_close)
    timer.start()
    status, _, _ = run_cli(photograph_path)
    timer.stop()
    ((notification, sample_count),) = observations
    assert status == 0
    assert sample_count == 1
    assert "ZeroDivisionError: on purpose" in notification
    assert "in raise_then_close" in get_log_path().read_text()

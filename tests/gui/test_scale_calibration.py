"""Setting and clearing the scale in Live, and the dimension lines."""

import re
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QDoubleSpinBox
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    drag_pointer,
    get_shapes,
    press_keys,
    reactivate_window,
    save_test_image,
)

from shapescope.app.live.scale_calibration import NOT_ROUND_MESSAGE
from shapescope.app.rendering.cutout_sheet import save_cutout_sheet
from shapescope.app.rendering.qt_arrays import to_array
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.sources.registry import CameraSpec, DemoSpec


@pytest.fixture
def window(qtbot, open_window, tmp_path):
    """Show a bar of 300 × 60 pixels, and a disc of 100."""
    image = np.zeros((400, 600), np.uint8)
    image[80:140, 100:400] = 255
    image[np.hypot(*(np.indices(image.shape) - 280.5)) < 50] = 255
    window = open_window(save_test_image(image, tmp_path))
    qtbot.waitUntil(lambda: len(get_shapes(window)) == 2, timeout=WAIT_TIMEOUT_MS)
    return window


@contextmanager
def type_into_next_dialog(qtbot, window, text, key=Qt.Key.Key_Return):
    def type_text():
        if dialog := QApplication.activeModalWidget():
            spin_box = dialog.findChild(QDoubleSpinBox)
            spin_box.selectAll()
            qtbot.keyClicks(spin_box, text)
            qtbot.keyClick(spin_box, key)

    timer = QTimer(interval=10, timeout=type_text)
    timer.start()
    yield
    timer.stop()
    reactivate_window(qtbot, window)


def wait_for_bar_length(qtbot, window, expected):
    qtbot.waitUntil(lambda: get_shapes(window)[0].measure().length == pytest.approx(expected, rel=0.005))


def test_drag_sets_scale_and_shortcut_clears_it(qtbot, window):
    press_keys(qtbot, window, "M", "K")
    with type_into_next_dialog(qtbot, window, "150"):
        drag_pointer(qtbot, window, (99.5, 110), (399.5, 110))
    wait_for_bar_length(qtbot, window, 150)
    assert "mm/px" in window.live.source_panel.note_label.text()
    assert window.state.segmentation.region is None
    assert not window.live.pointer_tools.has_active_tool
    press_keys(qtbot, window, "Shift+K")
    wait_for_bar_length(qtbot, window, 300)


def test_click_sets_scale_only_from_round_object_and_accepted_dialog(qtbot, window):
    press_keys(qtbot, window, "K")
    with qtbot.waitSignal(window.live.scale_calibration.message_posted) as blocker:
        drag_pointer(qtbot, window, (250, 110))
    assert blocker.args == [NOT_ROUND_MESSAGE]
    with type_into_next_dialog(qtbot, window, "20", Qt.Key.Key_Escape):
        drag_pointer(qtbot, window, (280, 280))
    assert window.state.scale is None
    press_keys(qtbot, window, "K")
    with type_into_next_dialog(qtbot, window, "20"):
        drag_pointer(qtbot, window, (280, 280))
    wait_for_bar_length(qtbot, window, 60)


def test_scale_follows_resolution_but_not_another_source(qtbot, window):
    state = window.state
    state.set_scale(ManualScale(0.1, (1200, 800)))
    wait_for_bar_length(qtbot, window, 60)
    assert state.mm_per_pixel == pytest.approx(0.2)
    state.relocate_source(CameraSpec(0, (1280, 720)))
    state.set_source(CameraSpec(0, (640, 480)))
    assert state.scale is not None
    state.set_source(DemoSpec())
    assert state.scale is None


def test_dimension_layer_is_toggled(qtbot, window):
    canvas = window.live.canvas
    below_bar = canvas.get_view_transform().to_screen(np.array((250, 139.5))) + np.array((0, 10))

    def has_line():
        return (
            cv2.norm(to_array(canvas.grab().toImage())[int(below_bar[1]) - 3 :, int(below_bar[0]), :3][:6])
            > 0
        )

    assert has_line()
    press_keys(qtbot, window, "6")
    assert not has_line()


def test_sheet_has_mat_pages_of_a4_and_letter(qapp, tmp_path):
    save_cutout_sheet(tmp_path / "sheet.pdf")
    boxes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", (tmp_path / "sheet.pdf").read_bytes())
    assert np.array(boxes, float).tolist() == [[595, 842], [595, 842], [612, 792]]

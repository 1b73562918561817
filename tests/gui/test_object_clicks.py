"""Adding and removing objects with a click."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    ScriptedCapture,
    drag_pointer,
    drop_files,
    get_labels,
    get_shapes,
    save_test_image,
    wait_for_labels,
)
from support.synthetic_images import make_scene_mask, paint_mask, render_photograph, simulate_camera

STAR_MASK = np.roll(make_scene_mask("star"), 60, axis=1)
STAR_X = 185
STAR_Y = 215


def render_scene(star_shift=0):
    """Render a dark heart, and a star that the `threshold` mode misses since it is lighter than the wall."""
    wall = np.full((480, 640, 3), 170, np.uint8)
    image = paint_mask(wall, np.roll(STAR_MASK, star_shift, axis=1), (250, 225, 60))
    heart_mask = np.roll(make_scene_mask("heart"), (170, 410), (0, 1))
    return simulate_camera(paint_mask(image, heart_mask, (20, 20, 30)))


@pytest.fixture
def capture(install_camera):
    scripted_capture = ScriptedCapture(render_scene())
    install_camera(lambda _: scripted_capture)
    return scripted_capture


def test_click_adds_missed_object_and_tracks_it(qtbot, open_window, capture):
    window = open_window()
    state = window.state
    state.update_segmentation(mode="threshold")
    wait_for_labels(qtbot, window, "heart")
    drag_pointer(qtbot, window, (STAR_X, STAR_Y))
    wait_for_labels(qtbot, window, "heart", "star")
    star = window.state.selected_object
    assert star.smoothed_prediction.label == "star"
    for shift in range(15, 151, 15):
        capture.image = render_scene(shift)
        expected_x = pytest.approx(STAR_X + shift, abs=4)
        qtbot.waitUntil(lambda x=expected_x: window.state.selected_object.shape.centroid[0] == x)
    assert window.state.selected_object.id == star.id
    drag_pointer(qtbot, window, (STAR_X + 150, STAR_Y), button=Qt.MouseButton.RightButton)
    wait_for_labels(qtbot, window, "heart")


def test_right_click_removes_moving_object_until_escape(qtbot, open_window, capture):
    window = open_window()

    def is_captured_image_displayed():
        # The lowest bit is the fake camera's noise.
        return np.array_equal(window.state.display_frame.frame.image >> 1, capture.image >> 1)

    wait_for_labels(qtbot, window, "heart", "star")
    drag_pointer(qtbot, window, (STAR_X, STAR_Y), button=Qt.MouseButton.RightButton)
    wait_for_labels(qtbot, window, "heart")
    for shift in range(20, 141, 20):
        capture.image = render_scene(shift)
        qtbot.waitUntil(is_captured_image_displayed)
        assert get_labels(window) == ["heart"]
    qtbot.keyClick(window, Qt.Key.Key_Escape)
    wait_for_labels(qtbot, window, "heart", "star")


def test_delete_key_removes_selected_object_from_current_still_only(qtbot, open_window, photograph_path):
    window = open_window(photograph_path)
    wait_for_labels(qtbot, window, "heart", "star")
    qtbot.keyClick(window, Qt.Key.Key_Delete)
    wait_for_labels(qtbot, window, "star")
    drop_files(window, photograph_path)
    wait_for_labels(qtbot, window, "heart", "star")


def test_click_on_empty_scene_adds_nothing(qtbot, open_window, tmp_path):
    window = open_window(save_test_image(render_photograph(np.zeros((480, 640), bool)), tmp_path))
    qtbot.waitUntil(lambda: window.live.canvas.hint == "Show me something.", timeout=WAIT_TIMEOUT_MS)
    previous_frame = window.state.display_frame
    drag_pointer(qtbot, window, (300, 200))
    qtbot.waitUntil(lambda: window.state.display_frame is not previous_frame, timeout=WAIT_TIMEOUT_MS)
    assert get_shapes(window) == []
    assert not window.live.mask_issue_banner.isVisible()

"""The region, colour and GrabCut tools. Clicks on objects are in test_object_clicks.py."""

import pytest
from PySide6.QtCore import Qt
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    click_banner_button,
    drag_pointer,
    get_shapes,
    save_test_image,
    select_item,
    wait_for_labels,
)
from support.synthetic_images import make_scene_mask, paint_mask, render_cluttered_background

Key = Qt.Key
CLUTTERED_IMAGE = paint_mask(render_cluttered_background(), make_scene_mask("heart", "star"), (235, 215, 30))


@pytest.fixture
def cluttered_window(qtbot, open_window, tmp_path):
    window = open_window(save_test_image(CLUTTERED_IMAGE, tmp_path))
    qtbot.waitUntil(lambda: window.state.display_frame is not None, timeout=WAIT_TIMEOUT_MS)
    return window


def test_drag_sets_region_on_mirrored_view(qtbot, open_window, photograph_path):
    window = open_window(photograph_path)
    wait_for_labels(qtbot, window, "heart", "star")
    qtbot.keyClick(window, Key.Key_M)
    drag_pointer(qtbot, window, (225, 90), (420, 320))
    wait_for_labels(qtbot, window, "star")
    drag_pointer(qtbot, window, (225, 90), (330, 320))
    click_banner_button(qtbot, window, "Whole picture, no region")
    wait_for_labels(qtbot, window, "heart", "star")


def test_click_picks_object_colour(qtbot, cluttered_window):
    window = cluttered_window
    select_item(qtbot, window.live.segmentation_panel.mode_box, "Colour")
    assert window.live.canvas.hint == "Click or drag on the object."
    drag_pointer(qtbot, window, (125, 215))
    wait_for_labels(qtbot, window, "heart", "star")
    qtbot.keyClick(window.live.segmentation_panel.tolerance_slider, Key.Key_End)
    assert window.state.segmentation.tolerance == 1


def test_cutout_tool_segments_box_and_applies_correction_stroke(qtbot, cluttered_window):
    window = cluttered_window
    qtbot.keyClick(window, Key.Key_X)
    drag_pointer(qtbot, window, (36, 135), (214, 295))
    wait_for_labels(qtbot, window, "heart")
    assert not get_shapes(window)[0].holes
    drag_pointer(qtbot, window, (110, 215), (140, 215), button=Qt.MouseButton.RightButton)
    qtbot.waitUntil(lambda: len(get_shapes(window)[0].holes) == 1)
    qtbot.keyClick(window, Key.Key_Escape)
    assert window.state.segmentation.cutout is None


def test_cutout_tool_pauses_video_and_expires_with_frame(qtbot, open_window, video_path):
    window = open_window(video_path)
    wait_for_labels(qtbot, window, "star")
    qtbot.keyClick(window, Key.Key_X)
    qtbot.waitUntil(lambda: window.live.playback_bar.play_action.text() == "&Play")
    qtbot.wait(200)
    drag_pointer(qtbot, window, (10, 30), (280, 210))
    assert window.state.segmentation.cutout
    qtbot.keyClick(window, Key.Key_Space)
    qtbot.waitUntil(lambda: window.state.segmentation.cutout is None, timeout=WAIT_TIMEOUT_MS)

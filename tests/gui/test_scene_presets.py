"""The scene presets, and the background capture that the desk preset starts."""

import numpy as np
import pytest
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    ScriptedCapture,
    click_banner_button,
    get_shapes,
    press_keys,
    select_item,
    wait_for_labels,
)
from support.synthetic_images import (
    add_face,
    compute_iou,
    make_hand_mask,
    make_scene_mask,
    paint_mask,
    render_cluttered_background,
)

from shapescope.app.live import background_capture

ROOM_IMAGE = render_cluttered_background()


@pytest.fixture
def capture(install_camera, monkeypatch):
    monkeypatch.setattr(background_capture, "COUNTDOWN_TICK_MS", 60)
    scripted_capture = ScriptedCapture(ROOM_IMAGE)
    install_camera(lambda _: scripted_capture)
    return scripted_capture


@pytest.mark.parametrize(("keys", "model_name"), [("Alt+1", "hands"), ("Alt+4", "fingers")])
def test_hand_preset_sets_model_and_mode(qtbot, open_window, capture, keys, model_name):
    window = open_window()
    press_keys(qtbot, window, keys)
    assert window.model_store.model.name == model_name
    assert window.state.segmentation.mode == "auto"
    qtbot.waitUntil(lambda: window.live.canvas.hint == "Show me a hand.", timeout=WAIT_TIMEOUT_MS)
    capture.image = paint_mask(add_face(ROOM_IMAGE), make_hand_mask(), (225, 185, 160))
    qtbot.waitUntil(
        lambda: [shape.is_hand for shape in get_shapes(window)] == [True], timeout=WAIT_TIMEOUT_MS
    )
    assert compute_iou(window.state.display_frame.mask, make_hand_mask()) > 0.88
    assert not window.live.mask_issue_banner.isVisible()


def test_desk_preset_captures_background_and_detects_moved_camera(qtbot, open_window, capture):
    window = open_window()
    canvas = window.live.canvas

    def is_frame_analysed():
        display_frame = window.state.display_frame
        return display_frame is not None and display_frame.mask is not None

    qtbot.waitUntil(is_frame_analysed, timeout=WAIT_TIMEOUT_MS)
    press_keys(qtbot, window, "Alt+3")
    assert canvas.hint.endswith("out of view: 3")
    qtbot.waitUntil(lambda: canvas.hint.startswith("No shape"))
    capture.image = paint_mask(ROOM_IMAGE, make_scene_mask("heart", "star"), (235, 215, 30))
    wait_for_labels(qtbot, window, "heart", "star")

    capture.image = ROOM_IMAGE[::-1]
    click_banner_button(qtbot, window, "Capture empty scene")
    qtbot.waitUntil(lambda: canvas.hint.startswith("No shape"))


def test_background_of_video_file_is_estimated(qtbot, open_window, video_path):
    window = open_window(video_path)
    wait_for_labels(qtbot, window, "star")
    select_item(qtbot, window.live.segmentation_panel.mode_box, "Background")
    qtbot.waitUntil(lambda: window.state.segmentation.background is not None)
    assert np.median(window.state.segmentation.background) > 150

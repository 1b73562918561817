"""Opening, losing and reconnecting a camera, with a fake `cv2.VideoCapture`."""

import threading
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from support.fake_macos import install_avfoundation
from support.gui_actions import WAIT_TIMEOUT_MS, ScriptedCapture, get_shapes, select_item, wait_for_labels
from support.synthetic_images import make_scene_mask, render_photograph

from shapescope.app.live import camera_watchdog
from shapescope.app.widgets.preferences import open_settings
from shapescope.core import ShapescopeError
from shapescope.core.sources import camera
from shapescope.core.sources.registry import CameraSpec, open_source

STAR_IMAGE = render_photograph(make_scene_mask("star"))
HEART_IMAGE = render_photograph(make_scene_mask("heart"))


@pytest.fixture(autouse=True)
def shorten_timeouts(monkeypatch):
    monkeypatch.setattr(camera_watchdog, "POLL_INTERVAL_MS", 50)
    monkeypatch.setattr(camera, "FROZEN_TIMEOUT_SECONDS", 0.2)


def read_constant_image(delay_seconds):
    time.sleep(delay_seconds)
    return True, STAR_IMAGE


def test_camera_source_reads_rgb_frames_until_unplugged(install_camera, video_path, monkeypatch):
    monkeypatch.setattr(camera, "BUFFERED_FRAME_COUNT", 0)
    install_camera(lambda video_capture: video_capture(str(video_path)))
    with open_source(CameraSpec()) as source:
        frames = [source.read() for _ in range(20)]
        with pytest.raises(ShapescopeError, match="Desk camera stopped"):
            source.read()
    red, _, blue = frames[0].image[120, 90].tolist()
    assert blue > red + 30


def test_camera_source_accepts_virtual_camera_with_constant_image(install_camera):
    capture = ScriptedCapture(STAR_IMAGE)
    capture.retrieve = lambda: read_constant_image(0.1)
    install_camera(lambda _: capture)
    with open_source(CameraSpec()) as source:
        assert [source.read().index for _ in range(5)] == [0, 1, 2, 3, 4]


def test_camera_is_named_mirrored_resized_and_released(qtbot, open_window, install_camera):
    captures = []

    def create_capture(_):
        captures.append(ScriptedCapture(STAR_IMAGE))
        return captures[-1]

    install_camera(create_capture)
    window = open_window()
    wait_for_labels(qtbot, window, "star")
    assert window.live.source_panel.source_box.currentText() == "Desk camera"

    # Only the display is mirrored, not the analysed frame.
    canvas = window.live.canvas
    assert get_shapes(window)[0].centroid[0] < 320
    assert canvas.get_view_transform().map_object_box(canvas.geometries[0]).left() > canvas.width() / 2
    qtbot.keyClick(window, Qt.Key.Key_M)
    assert canvas.get_view_transform().map_object_box(canvas.geometries[0]).right() < canvas.width() / 2

    select_item(qtbot, window.live.source_panel.resolution_box, "1920 × 1080")
    wait_for_labels(qtbot, window, "star")
    window.close()
    assert {1920, 1080} < set(captures[1].properties.values())
    assert [capture.is_released for capture in captures] == [True, True]


def test_busy_camera_is_reported_and_opens_when_free(qtbot, open_window, install_camera):
    freed = threading.Event()
    install_camera(lambda video_capture: ScriptedCapture(STAR_IMAGE) if freed.is_set() else video_capture())
    window = open_window()
    qtbot.waitUntil(lambda: "Desk camera is busy" in window.live.notification_bar.label.text())
    freed.set()
    wait_for_labels(qtbot, window, "star")
    assert not window.live.notification_bar.isVisible()


@pytest.mark.parametrize("driver_behaviour", ["fails", "repeats", "blocks"])
def test_unplugged_camera_reconnects_at_another_index(driver_behaviour, qtbot, open_window, monkeypatch):
    def set_cameras(product_ids_by_index):
        cameras = [
            SimpleNamespace(index=index, name="USB camera", vid=1, pid=product_id)
            for index, product_id in product_ids_by_index.items()
        ]
        monkeypatch.setattr(camera, "enumerate_cameras", lambda backend: cameras)

    unblocked = threading.Event()

    def read_blocking():
        unblocked.wait()
        return False, None

    captures = {0: ScriptedCapture(STAR_IMAGE), 2: ScriptedCapture(HEART_IMAGE)}
    monkeypatch.setattr(cv2, "VideoCapture", lambda index, backend: captures[index])
    set_cameras({0: 7})
    window = open_window()
    notification_bar = window.live.notification_bar
    wait_for_labels(qtbot, window, "star")

    set_cameras({0: 8})  # another camera has taken its index
    monkeypatch.setattr(camera_watchdog, "STALL_TIMEOUT_SECONDS", 0.5)
    captures[0].retrieve = {
        "fails": lambda: (False, None),
        "repeats": lambda: read_constant_image(0.02),
        "blocks": read_blocking,
    }[driver_behaviour]
    qtbot.waitUntil(lambda: "stopped sending" in notification_bar.label.text(), timeout=WAIT_TIMEOUT_MS)
    assert window.live.canvas.hint.startswith("Waiting for USB camera")

    set_cameras({0: 8, 2: 7})
    wait_for_labels(qtbot, window, "heart")
    unblocked.set()
    assert not notification_bar.isVisible()
    assert window.state.source_spec.index == 2


def test_window_opens_camera_once_macos_permission_is_granted(
    qtbot, open_window, install_camera, monkeypatch
):
    opening_threads = []

    def create_capture(_):
        opening_threads.append(threading.current_thread())
        return ScriptedCapture(STAR_IMAGE)

    install_camera(create_capture)
    completion_handlers = []
    install_avfoundation(monkeypatch, "NotDetermined", completion_handlers.append)
    window = open_window()
    qtbot.waitUntil(lambda: len(completion_handlers) == 1)
    assert opening_threads == []
    completion_handlers[0](True)
    wait_for_labels(qtbot, window, "star")
    assert threading.main_thread() not in opening_threads


def test_blank_image_is_reported_while_capture_continues(qtbot, open_window, install_camera):
    capture = ScriptedCapture(np.zeros_like(STAR_IMAGE))
    install_camera(lambda _: capture)
    window = open_window()
    qtbot.waitUntil(lambda: window.live.canvas.hint == camera.BLANK_MESSAGE, timeout=WAIT_TIMEOUT_MS)
    capture.image = STAR_IMAGE
    wait_for_labels(qtbot, window, "star")
    assert window.live.canvas.hint == ""
    assert not capture.is_released


def test_slow_first_frame_is_not_a_stall(qtbot, open_window, install_camera, monkeypatch):
    started = threading.Event()
    capture = ScriptedCapture(STAR_IMAGE)
    capture.grab = started.wait
    install_camera(lambda _: capture)
    with monkeypatch.context() as patch:
        patch.setattr(camera_watchdog, "STALL_TIMEOUT_SECONDS", 0)
        window = open_window()
        qtbot.wait(4 * camera_watchdog.POLL_INTERVAL_MS)
    started.set()
    wait_for_labels(qtbot, window, "star")
    assert window.live.notification_bar.label.text() == ""


def test_chosen_camera_is_remembered_by_identity(qtbot, open_window, monkeypatch):
    def open_window_with_cameras(*names):
        cameras = [SimpleNamespace(index=index, name=name, vid=1, pid=2) for index, name in enumerate(names)]
        monkeypatch.setattr(camera, "enumerate_cameras", lambda backend: cameras)
        return open_window()

    def get_initial_camera_name(*names):
        window = open_window_with_cameras(*names)
        window.close()
        return names[window.state.source_spec.index]

    monkeypatch.setattr(cv2, "VideoCapture", lambda index, backend: ScriptedCapture(STAR_IMAGE))
    open_settings().setValue("camera", "[corrupt")
    window = open_window_with_cameras("Laptop", "Desk")
    select_item(qtbot, window.live.source_panel.source_box, "Desk")
    window.close()
    assert get_initial_camera_name("Laptop", "Phone") == "Laptop"
    assert get_initial_camera_name("Laptop", "Phone", "Desk") == "Desk"


def test_closing_while_camera_opens_leaves_no_thread(open_window, install_camera):
    initial_threads = set(threading.enumerate())
    install_camera(lambda _: ScriptedCapture(STAR_IMAGE, opening_seconds=0.3))
    open_window().close()
    assert set(threading.enumerate()) <= initial_threads

"""`CameraSource` on each platform, with a mock `cv2.VideoCapture` and a fake clock."""

import threading
from types import SimpleNamespace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from support.fake_macos import install_avfoundation

from shapescope.core import ShapescopeError
from shapescope.core.sources import camera
from shapescope.core.sources.camera import CameraInfo, CameraSource, is_blank, list_cameras
from shapescope.core.sources.camera_permission import PROMPT_MESSAGE

DEVICE = SimpleNamespace(index=0, name="Desk camera", vid=1, pid=2)
CAMERA = CameraInfo(0, "Desk camera", (1, 2))
BLACK_IMAGE = np.zeros((96, 128, 3), np.uint8)
TEXTURED_IMAGE = np.random.default_rng(0).integers(0, 256, BLACK_IMAGE.shape, np.uint8)
FRAME_INTERVAL_SECONDS = 0.1
MJPG = cv2.VideoWriter.fourcc(*"MJPG")


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(seconds=0.0, monotonic=lambda: clock.seconds)
    monkeypatch.setattr(camera, "time", clock)
    return clock


@pytest.fixture
def capture(monkeypatch, clock):
    capture = Mock(spec=["isOpened", "set", "grab", "retrieve", "release"])
    capture.retrieve.return_value = (True, TEXTURED_IMAGE)
    monkeypatch.setattr(cv2, "VideoCapture", Mock(return_value=capture))
    monkeypatch.setattr(camera, "enumerate_cameras", lambda backend: [DEVICE])
    monkeypatch.setattr(camera, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(camera, "BUFFERED_FRAME_COUNT", 4)
    return capture


def open_camera(on_notice=None):
    return CameraSource(CAMERA, (1280, 720), on_notice)


def read_frames(source, clock, duration_seconds):
    for _ in range(round(duration_seconds / FRAME_INTERVAL_SECONDS)):
        clock.seconds += FRAME_INTERVAL_SECONDS
        source.read()


def test_cameras_are_listed_by_ascending_index(monkeypatch):
    devices = [SimpleNamespace(index=index, name="Camera", vid=1, pid=2) for index in (10, 2, 0)]
    monkeypatch.setattr(camera, "enumerate_cameras", lambda backend: devices)
    assert [listed.index for listed in list_cameras()] == [0, 2, 10]


def test_windows_format_is_given_to_constructor(capture):
    camera.sys.platform = "win32"
    open_camera()
    parameters = [cv2.CAP_PROP_FOURCC, MJPG, cv2.CAP_PROP_FRAME_WIDTH, 1280, cv2.CAP_PROP_FRAME_HEIGHT, 720]
    cv2.VideoCapture.assert_called_once_with(0, camera.BACKEND, parameters)
    capture.set.assert_not_called()


def test_linux_format_is_set_after_opening(capture):
    open_camera()
    cv2.VideoCapture.assert_called_once_with(0, camera.BACKEND)
    assert [call.args[1] for call in capture.set.call_args_list] == [MJPG, 1280, 720]


@pytest.mark.parametrize(("frame_count", "expected_message"), [(0, "is busy"), (1, "stopped sending")])
def test_failed_retrieve_is_error_despite_its_black_image(capture, frame_count, expected_message):
    source = open_camera()
    for _ in range(frame_count):
        source.read()
    capture.retrieve.return_value = (False, BLACK_IMAGE)
    with pytest.raises(ShapescopeError, match=expected_message):
        source.read()


def test_read_is_not_retried_after_driver_timeout(capture, clock):
    def grab_with_timeout():
        clock.seconds += 10
        return False

    capture.grab.side_effect = grab_with_timeout
    with pytest.raises(ShapescopeError):
        open_camera().read()
    assert capture.grab.call_count == 1


def test_undecodable_frame_is_skipped(capture):
    capture.retrieve.side_effect = [cv2.error(), (True, TEXTURED_IMAGE)]
    assert np.array_equal(open_camera().read().image, TEXTURED_IMAGE[..., ::-1])


def test_monochrome_frame_is_converted_to_rgb(capture):
    capture.retrieve.return_value = (True, TEXTURED_IMAGE[..., 0].copy())
    assert np.array_equal(open_camera([].append).read().image, TEXTURED_IMAGE[..., [0, 0, 0]])


@pytest.mark.parametrize(("idle_seconds", "expected_level"), [(FRAME_INTERVAL_SECONDS, 1), (5, 5)])
def test_buffered_frames_are_dropped_only_after_pause(capture, clock, idle_seconds, expected_level):
    capture.retrieve.side_effect = [(True, BLACK_IMAGE + level) for level in range(6)]
    source = open_camera()
    source.read()
    clock.seconds += idle_seconds
    frame = source.read()
    assert (frame.index, frame.image.max()) == (1, expected_level)


def test_frozen_image_is_error_only_once_camera_is_unplugged(capture, clock, monkeypatch):
    source = open_camera()
    capture.retrieve.return_value = (True, BLACK_IMAGE)
    source.read()
    capture.retrieve.return_value = (True, TEXTURED_IMAGE)
    read_frames(source, clock, 10)
    monkeypatch.setattr(camera, "enumerate_cameras", lambda backend: [])
    with pytest.raises(ShapescopeError, match="stopped sending"):
        read_frames(source, clock, 3)


def test_only_lasting_blank_image_is_reported_and_only_once(capture, clock):
    notices = []
    source = open_camera(notices.append)
    for blank_seconds, expected_count in [(1.5, 0), (1.5, 0), (10, 1), (10, 1)]:
        capture.retrieve.return_value = (True, BLACK_IMAGE)
        read_frames(source, clock, blank_seconds)
        capture.retrieve.return_value = (True, TEXTURED_IMAGE)
        read_frames(source, clock, 1)
        assert notices == [camera.BLANK_MESSAGE] * expected_count


@pytest.mark.parametrize("colour", [(8, 8, 8), (128, 128, 128), (0, 135, 0)])
def test_noisy_uniform_image_is_blank_until_it_shows_object(colour):
    image = np.random.default_rng(0).normal(colour, 3, (720, 1280, 3)).clip(0, 255).astype(np.uint8)
    assert is_blank(image)
    image[300:340, 600:640] += 50
    assert not is_blank(image)


def test_macos_waits_for_permission_before_opening(capture, monkeypatch):
    def answer_on_other_thread(handler):
        cv2.VideoCapture.assert_not_called()
        threading.Timer(0.05, handler, [True]).start()

    install_avfoundation(monkeypatch, "NotDetermined", answer_on_other_thread)
    notices = []
    assert open_camera(notices.append).read().index == 0
    assert notices == [PROMPT_MESSAGE]


def test_macos_opens_authorised_camera_once_without_request(capture, monkeypatch):
    install_avfoundation(monkeypatch, "Authorized", lambda _: pytest.fail("Permission was requested."))
    open_camera()
    cv2.VideoCapture.assert_called_once()


@pytest.mark.parametrize("status_name", ["NotDetermined", "Denied", "Restricted"])
def test_macos_denial_is_reported_without_opening(capture, monkeypatch, status_name):
    install_avfoundation(monkeypatch, status_name, lambda handler: handler(False))
    with pytest.raises(ShapescopeError, match="may not use Desk camera"):
        open_camera()
    cv2.VideoCapture.assert_not_called()

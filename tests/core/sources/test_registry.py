from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from support.gui_actions import ScriptedCapture

from shapescope.core import ShapescopeError
from shapescope.core.sources.registry import CameraSpec, DemoSpec, PathSpec, open_source, parse_source


@pytest.fixture
def capture(install_camera):
    """Install a mock as camera 3, the only camera, and return its capture."""
    capture = ScriptedCapture(np.zeros((48, 64, 3), np.uint8))
    install_camera(lambda _: capture)
    return capture


@pytest.fixture(params=["video", "directory", "demo"])
def recorded_spec(request, video_path, tmp_path):
    """Specify a source of at least three frames that is not a camera."""
    if request.param == "video":
        return PathSpec(video_path)
    if request.param == "demo":
        return DemoSpec()
    for index in range(3):
        Image.new("L", (8, 8), index).save(tmp_path / f"{index}.png")
    return PathSpec(tmp_path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (None, CameraSpec()),
        ("0", CameraSpec(0)),
        ("12", CameraSpec(12)),
        ("./12", PathSpec(Path("12"))),
        ("clip.mp4", PathSpec(Path("clip.mp4"))),
    ],
)
def test_parse_source_distinguishes_camera_index_from_path(text, expected):
    assert parse_source(text) == expected


@pytest.mark.parametrize("index", [None, 3])
def test_open_source_finds_connected_camera(capture, index):
    with open_source(CameraSpec(index)) as source:
        assert source.read().name == "Desk camera"


def test_open_source_requests_camera_resolution(capture):
    open_source(CameraSpec(3, (1920, 1080))).close()
    assert capture.properties[cv2.CAP_PROP_FRAME_WIDTH] == 1920
    assert capture.properties[cv2.CAP_PROP_FRAME_HEIGHT] == 1080


def test_open_source_rejects_unknown_camera_index(capture):
    with pytest.raises(ShapescopeError, match="no camera 0"):
        open_source(CameraSpec(0))


def test_open_source_reports_absence_of_cameras(install_camera):
    with pytest.raises(ShapescopeError, match="No camera was found"):
        open_source(CameraSpec())


def test_open_source_rejects_directory_without_images(tmp_path):
    with pytest.raises(ShapescopeError, match="holds no images"):
        open_source(PathSpec(tmp_path))


def test_camera_declares_live_capabilities(capture):
    with open_source(CameraSpec()) as source:
        assert source.is_live
        assert not source.is_seekable
        assert source.can_reconnect


def test_recorded_source_declares_seekable_capabilities(recorded_spec):
    with open_source(recorded_spec) as source:
        assert not source.is_live
        assert source.is_seekable
        assert not source.can_reconnect


def test_recorded_source_repeats_frame_after_seek(recorded_spec):
    with open_source(recorded_spec) as source:
        frames = [source.read() for _ in range(3)]
        source.seek(1)
        frame = source.read()
    assert frame.index == 1
    assert np.array_equal(frame.image, frames[1].image)

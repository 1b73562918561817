"""Enumeration of cameras, and capture from them through OpenCV."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import override

import cv2
import numpy as np
from cv2_enumerate_cameras import enumerate_cameras

from shapescope.core.sources.base import Frame, Source
from shapescope.core.sources.camera_permission import request_macos_permission
from shapescope.core.utils.array_types import ImageArray
from shapescope.core.utils.errors import ShapescopeError

# A camera's index is valid only within one back end, so listing and opening must use the same one.
# DirectShow opens a camera seconds sooner than Media Foundation.
BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
RESOLUTIONS = ((640, 480), (1280, 720), (1920, 1080))  # width and height, in pixels
MAX_READ_ATTEMPTS = 5  # per frame; a camera that is starting can fail its first reads
READ_TIMEOUT_SECONDS = 5.0  # no attempt starts later; V4L2 blocks for 10 s in each
# The frames that the back end buffers while nobody reads. It keeps the oldest, and drops the newer ones.
BUFFERED_FRAME_COUNT = {"win32": 1, "darwin": 0}.get(sys.platform, 4)
MAX_IDLE_SECONDS = 0.2  # between two reads; after longer, the buffered frames are stale
FROZEN_TIMEOUT_SECONDS = 2.0  # a camera that repeats one image for this long may have been unplugged
BLANK_TIMEOUT_SECONDS = 2.0  # a camera that is starting sends black frames for less than this
SAMPLE_STRIDE = 16  # pixels between the samples by which frames are compared
MAX_BLANK_RANGE = 10  # grey levels in each channel, once the sensor's noise is smoothed
BLANK_MESSAGE = "The camera's picture is blank: open its shutter, or uncover its lens."
PERMISSION_REMEDY = {
    "darwin": "allow it in System Settings, Privacy & Security, Camera",
    "win32": "allow desktop apps in Settings, Privacy & security, Camera",
}.get(sys.platform, "check that you are in the group “video”")


@dataclass(frozen=True)
class CameraInfo:
    """The identity of a connected camera."""

    index: int  # within `BACKEND`
    name: str
    usb_id: tuple[int | None, int | None] = (None, None)  # vendor and product


def list_cameras() -> list[CameraInfo]:
    """List the connected cameras by ascending index, without opening any, since opening can hang."""
    devices = sorted(enumerate_cameras(BACKEND), key=lambda device: device.index)
    return [CameraInfo(device.index, device.name, (device.vid, device.pid)) for device in devices]


def relocate_camera(camera: CameraInfo) -> CameraInfo | None:
    """Find `camera` by name and USB id, since reconnecting can change its index. None if it is absent."""
    matches = [
        candidate
        for candidate in list_cameras()
        if candidate.name == camera.name and candidate.usb_id == camera.usb_id
    ]
    if camera in matches:
        return camera
    return matches[0] if matches else None


def is_blank(image: ImageArray) -> bool:
    """Return whether `image` has one colour apart from noise, as behind a closed shutter."""
    samples = cv2.blur(image[::SAMPLE_STRIDE, ::SAMPLE_STRIDE], (3, 3))
    return all(np.ptp(channel) <= MAX_BLANK_RANGE for channel in cv2.split(samples))


def make_stopped_error(camera_name: str) -> ShapescopeError:
    """Create the error for a camera that has delivered frames and no longer does."""
    return ShapescopeError(f"{camera_name} stopped sending images: plug it in again.")


class CameraSource(Source):
    """Live RGB frames from a camera. On macOS, opening blocks while the user is asked for permission.

    Parameters
    ----------
    camera : CameraInfo
    resolution : tuple of int
        Requested width and height in pixels. The driver selects the nearest size that it supports.
    on_notice : callable, optional
        Receives a message while permission is being asked, and the first time that the image stays blank.

    Raises
    ------
    ShapescopeError
        If the camera is in use, or access to it is denied.
    """

    is_live = True
    is_seekable = False
    can_reconnect = True

    def __init__(
        self,
        camera: CameraInfo,
        resolution: tuple[int, int],
        on_notice: Callable[[str], object] | None = None,
    ) -> None:
        self.name = camera.name
        self._camera = camera
        self._on_notice = on_notice
        self._next_index = 0
        self._last_read_time = math.inf
        self._last_fingerprint = b""
        self._frozen_start_time = math.inf
        self._blank_start_time = math.inf
        self._has_reported_blank = False
        if sys.platform == "darwin" and not request_macos_permission(on_notice):
            raise ShapescopeError(f"This terminal may not use {self.name}: {PERMISSION_REMEDY}.")
        self._capture = _open_capture(camera.index, resolution)
        if not self._capture.isOpened():
            raise self._make_busy_error()

    @override
    def read(self) -> Frame:
        if time.monotonic() - self._last_read_time > MAX_IDLE_SECONDS:
            for _ in range(BUFFERED_FRAME_COUNT):
                self._read_with_retries()
        bgr_image = self._read_with_retries()
        timestamp = time.monotonic()
        index = self._next_index
        self._next_index += 1
        self._check_connected(bgr_image, timestamp)
        self._report_blank(bgr_image, timestamp)
        frame = Frame(cv2.cvtColor(bgr_image, cv2.COLOR_BGR2RGB), index, self.name, timestamp)
        self._last_read_time = time.monotonic()
        return frame

    @override
    def close(self) -> None:
        self._capture.release()

    def _read_with_retries(self) -> ImageArray:
        deadline = time.monotonic() + READ_TIMEOUT_SECONDS
        for _ in range(MAX_READ_ATTEMPTS):
            # `VideoCapture.read` ignores a failure of `retrieve`, and DirectShow then gives a black image.
            if self._capture.grab():
                with suppress(cv2.error):  # raised for an empty JPEG
                    has_frame, bgr_image = self._capture.retrieve()
                    if has_frame:
                        return bgr_image
            if time.monotonic() > deadline:
                break
        if self._next_index == 0:
            raise self._make_busy_error()
        raise make_stopped_error(self.name)

    def _check_connected(self, image: ImageArray, timestamp: float) -> None:
        """Raise if the image is frozen and the camera unplugged: some drivers then repeat the last frame.

        A connected camera repeats its image too, if its shutter is closed or it is a virtual one.
        """
        fingerprint = image[::SAMPLE_STRIDE, ::SAMPLE_STRIDE].tobytes()
        if fingerprint != self._last_fingerprint:
            self._last_fingerprint = fingerprint
            self._frozen_start_time = timestamp
        elif timestamp - self._frozen_start_time > FROZEN_TIMEOUT_SECONDS:
            self._frozen_start_time = timestamp
            if relocate_camera(self._camera) is None:
                raise make_stopped_error(self.name)

    def _report_blank(self, image: ImageArray, timestamp: float) -> None:
        if self._on_notice is None or self._has_reported_blank:
            return
        self._blank_start_time = min(self._blank_start_time, timestamp) if is_blank(image) else math.inf
        if timestamp - self._blank_start_time > BLANK_TIMEOUT_SECONDS:
            self._has_reported_blank = True
            self._on_notice(BLANK_MESSAGE)

    def _make_busy_error(self) -> ShapescopeError:
        return ShapescopeError(
            f"{self.name} is busy or not allowed: close other programs that use it, and {PERMISSION_REMEDY}."
        )


def _open_capture(index: int, resolution: tuple[int, int]) -> cv2.VideoCapture:
    width, height = resolution
    properties = {
        # Without compression, USB 2 carries 720p at only 10 frames per second.
        cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"MJPG"),
        cv2.CAP_PROP_FRAME_WIDTH: width,
        cv2.CAP_PROP_FRAME_HEIGHT: height,
    }
    if sys.platform == "win32":
        # DirectShow's `set` restarts the device, and forgets the FOURCC when the size follows it.
        return cv2.VideoCapture(index, BACKEND, [number for item in properties.items() for number in item])
    # The other back ends fail to open if a constructor parameter is unsupported, as MJPG often is.
    capture = cv2.VideoCapture(index, BACKEND)
    for property_id, value in properties.items():
        capture.set(property_id, value)
    return capture

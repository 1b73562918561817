"""Detects a stalled camera, and polls until a lost camera is plugged in again."""

import time

from PySide6.QtCore import QObject, QTimer, Signal

from shapescope.app.state.frame_reader import FrameReader
from shapescope.core.sources.camera import CameraInfo, list_cameras, make_stopped_error

STALL_TIMEOUT_SECONDS = 3.0  # for one read; a driver may block indefinitely once its camera is unplugged
POLL_INTERVAL_MS = 1000


class CameraWatchdog(QObject):
    """Polls either an open camera's reader or, once the camera is lost, the list of cameras."""

    stalled = Signal(object, str)  # the `FrameReader`, and the error message
    camera_found = Signal(object)  # the `CameraInfo`, whose index may have changed

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._camera: CameraInfo | None = None
        self._other_cameras: list[CameraInfo] = []  # of the same model, which must not replace `_camera`
        self._reader: FrameReader | None = None
        self._timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._timer.timeout.connect(self._poll_camera)

    def watch_reader(self, camera: CameraInfo, reader: FrameReader) -> None:
        self._camera = camera
        self._other_cameras = [other for other in _list_same_model(camera) if other != camera]
        self._reader = reader
        self._timer.start()

    def wait_for_camera(self, camera: CameraInfo) -> None:
        self._camera = camera
        self._reader = None
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()

    def _poll_camera(self) -> None:
        if self._camera is None:
            return
        if self._reader is None:
            if camera := self._find_camera(self._camera):
                self.camera_found.emit(camera)
        elif time.monotonic() - self._reader.read_start_time > STALL_TIMEOUT_SECONDS:
            self.stalled.emit(self._reader, str(make_stopped_error(self._camera.name)))

    def _find_camera(self, lost_camera: CameraInfo) -> CameraInfo | None:
        """Return the camera once there is one more of its model. The others may have taken its index."""
        cameras = _list_same_model(lost_camera)
        if len(cameras) <= len(self._other_cameras):
            self._other_cameras = cameras
            return None
        if lost_camera in cameras:
            return lost_camera
        return next(camera for camera in cameras if camera not in self._other_cameras)


def _list_same_model(camera: CameraInfo) -> list[CameraInfo]:
    return [other for other in list_cameras() if (other.name, other.usb_id) == (camera.name, camera.usb_id)]

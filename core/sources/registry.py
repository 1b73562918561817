"""Specifications of sources, and the factory that opens them."""

from dataclasses import dataclass
from pathlib import Path

from shapescope.core.sources.base import Source
from shapescope.core.sources.camera import RESOLUTIONS, CameraInfo, CameraSource, list_cameras
from shapescope.core.sources.demo import DemoSource
from shapescope.core.sources.files import open_path
from shapescope.core.sources.stream import StreamSource
from shapescope.core.sources.stream_url import StreamSpec, is_url
from shapescope.core.utils.errors import ShapescopeError


@dataclass(frozen=True)
class CameraSpec:
    """A camera by its index, or with None the first that is plugged in."""

    index: int | None = None
    resolution: tuple[int, int] = RESOLUTIONS[1]  # requested width and height, in pixels

    def find_camera(self) -> CameraInfo:
        """Look the camera up among those that are plugged in, without opening it.

        Raises
        ------
        ShapescopeError
            If no camera has this index.
        """
        for camera in list_cameras():
            if self.index in (None, camera.index):
                return camera
        raise ShapescopeError(f"{self.format_missing_cause()}: `shapescope doctor` lists them.")

    def format_missing_cause(self) -> str:
        """Return the clause that says that this camera is not plugged in."""
        return "No camera was found" if self.index is None else f"There is no camera {self.index}"


@dataclass(frozen=True)
class PathSpec:
    """A video file, an image file or a directory of images."""

    path: Path


@dataclass(frozen=True)
class DemoSpec:
    """The generated demo scene."""


type SourceSpec = CameraSpec | PathSpec | StreamSpec | DemoSpec


def parse_source(text: str | None) -> SourceSpec:
    """Interpret a command-line argument: a camera index, a URL or a path. None is the first camera.

    Raises
    ------
    ShapescopeError
        If `text` is a URL, but not that of a supported stream.
    """
    if text is None:
        return CameraSpec()
    if is_url(text):
        return StreamSpec(text)
    return CameraSpec(int(text)) if text.isdecimal() else PathSpec(Path(text))


def format_source_name(spec: SourceSpec) -> str:
    """Return the name of the source in records and messages. It has no password."""
    match spec:
        case CameraSpec():
            return "camera" if spec.index is None else f"camera {spec.index}"
        case PathSpec():
            return str(spec.path)
        case StreamSpec():
            return spec.name
        case DemoSpec():
            return DemoSource.name


def open_source(spec: SourceSpec) -> Source:
    """Open the source that `spec` describes. A camera's driver may block for seconds.

    Raises
    ------
    ShapescopeError
        If the source is missing or unreadable.
    """
    match spec:
        case CameraSpec():
            return CameraSource(spec.find_camera(), spec.resolution)
        case PathSpec():
            return open_path(spec.path)
        case StreamSpec():
            return StreamSource(spec)
        case DemoSpec():
            return DemoSource()

"""The source that reads a video file, and the recognition of such files."""

import mimetypes
import re
from functools import cached_property
from pathlib import Path
from typing import override

from shapescope.core.sources.base import Frame, Source

SIGNATURE_BYTE_COUNT = 64
# PNG, JPEG, GIF, TIFF, WebP, BMP, Netpbm, and HEIC or AVIF, which share the container of MP4.
IMAGE_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8|II[*+]\0|MM\0[*+]|RIFF....WEBP|BM|P[1-7fF]\s"
    rb"|....ftyp(....)*?(mif1|msf1|hei[cx]|avi[fs])",
    re.DOTALL,
)
MP4_SIGNATURE = re.compile(rb"....ftyp(?!M4[AB])", re.DOTALL)  # without the brands of audio files
MOTION_JPEG_SUFFIXES = (".mjpeg", ".mjpg")  # its content cannot be told from a JPEG with previews appended


def is_video_path(path: Path) -> bool:
    """Return whether the content of `path` is a video. An image costs one short read, without PyAV.

    A file that is not an image but claims to be a video, by its header or its suffix, also counts, so that
    `VideoSource` reports what is wrong with it.
    """
    signature = _read_signature(path)
    if signature is None:
        return False
    if IMAGE_SIGNATURE.match(signature):
        return path.suffix.lower() in MOTION_JPEG_SUFFIXES
    media_type = mimetypes.guess_file_type(path)[0] or ""
    if MP4_SIGNATURE.match(signature) or media_type.startswith("video/"):
        return True
    from shapescope.core.io.video_container import has_video_content  # it imports PyAV

    return has_video_content(path)


def _read_signature(path: Path) -> bytes | None:
    """Return the first bytes of a regular file. Reading a pipe would consume them."""
    if not path.is_file():
        return None
    try:
        with path.open("rb", buffering=0) as file:
            return file.read(SIGNATURE_BYTE_COUNT)
    except OSError:
        return None


class VideoSource(Source):
    """The RGB frames of a video file, as a player shows them: upright, and with square pixels.

    `read` skips corrupt frames, and raises `ShapescopeError` after the last intact one if there were any,
    or if the file is truncated.

    Raises
    ------
    ShapescopeError
        If `path` has no frame that can be decoded.
    """

    frame_rate: float

    def __init__(self, path: Path) -> None:
        from shapescope.core.io.video_reader import VideoReader  # it imports PyAV

        self.name = path.name
        self._reader = VideoReader(path)
        self._next_index = 0
        self.frame_rate = self._reader.frame_rate

    @cached_property
    def frame_count(self) -> int | None:  # type: ignore[override]
        """The exact frame count. The first access waits for one pass over the file, without decoding."""
        return self._reader.count_frames()

    @override
    def estimate_frame_count(self) -> int | None:
        return self._reader.estimate_frame_count()

    @override
    def read(self) -> Frame | None:
        video_image = self._reader.read_image()
        if video_image is None:
            return None
        image, index, timestamp, duration = video_image
        self._next_index = index + 1
        return Frame(image, index, self.name, timestamp, duration=duration)

    @override
    def seek(self, index: int) -> None:
        if index != self._next_index:
            self._reader.seek(index)
            self._next_index = index

    @override
    def close(self) -> None:
        self._reader.close()

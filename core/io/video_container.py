"""Opening of a media file with FFmpeg, which is denied access to every other file and to the network.

PyAV is slow to import, so import this module, and those that import it, only to read a video.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from shapescope.core.utils.errors import ShapescopeError

READ_BUFFER_BYTES = 1 << 18
IMAGE_FORMAT_ENDINGS = ("_pipe", "ico")  # of the names of FFmpeg's demuxers for image files
MIN_PROBE_SCORE = 25  # of 100; below it, FFmpeg may have misdetected the format


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    """Open `path` in the format that its content has.

    Raises
    ------
    ShapescopeError
        If the file cannot be read, has no known format, or refers to other files, as a playlist does.
    """
    try:
        file = path.open("rb")
    except OSError as error:
        raise ShapescopeError(f"{path} cannot be read ({error.strerror}): check the file.") from None
    with file:
        # Without a name, FFmpeg cannot take a suffix for the format, nor a prefix for a protocol.
        unnamed_file = SimpleNamespace(read=file.read, seek=file.seek, tell=file.tell)
        try:
            container = av.open(
                unnamed_file,
                "r",
                container_options={"protocol_whitelist": "none"},
                buffer_size=READ_BUFFER_BYTES,
            )
        except av.FFmpegError, OSError:
            raise ShapescopeError(
                f"{path} is not a readable video or image: copy it again, or save it as MP4 or PNG."
            ) from None
        with container:
            yield container


def find_video_stream(container: InputContainer) -> VideoStream | None:
    """Return the default video stream, or else the largest. Cover art is not a video stream."""
    streams = [
        stream for stream in container.streams.video if Disposition.attached_pic not in stream.disposition
    ]
    return max(streams, key=_rank_stream, default=None)


def _rank_stream(stream: VideoStream) -> tuple[bool, int]:
    pixel_count = stream.cctx.width * stream.cctx.height if stream.cctx else 0
    return Disposition.default in stream.disposition, pixel_count


def has_video_content(path: Path) -> bool:
    """Return whether FFmpeg recognises `path` as a format that is not an image's, with a video stream."""
    try:
        with open_container(path) as container:
            return (
                container.probe_score >= MIN_PROBE_SCORE
                and not container.format.name.endswith(IMAGE_FORMAT_ENDINGS)
                and find_video_stream(container) is not None
            )
    except ShapescopeError:
        return False

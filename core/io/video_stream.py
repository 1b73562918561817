"""Decoding of a network stream with FFmpeg, which is denied access to files and to every other host.

PyAV is slow to import, so import this module only to read a stream.
"""

import errno
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from urllib.parse import SplitResult

import av
from av.container import InputContainer

from shapescope.core.io.images import MAX_PIXEL_COUNT
from shapescope.core.io.rtsp_relay import RtspRelay
from shapescope.core.io.video_container import find_video_stream
from shapescope.core.io.video_display import DisplayConverter
from shapescope.core.utils.array_types import ImageArray

DEFAULT_RTSP_PORT = 554
COMMON_OPTIONS = {"analyzeduration": "100000", "fpsprobesize": "0"}  # microseconds; both delay the start
HTTP_OPTIONS = {
    "protocol_whitelist": "http,https,tls,tcp",
    "format_whitelist": "mpjpeg,mjpeg,jpeg_pipe,mpegts,h264,hevc",  # none refers to other URLs
    "max_redirects": "0",
    "http_proxy": "none",  # overrides the environment's
}
TLS_OPTIONS = {"tls_verify": "1"}
RTSP_OPTIONS = {
    "protocol_whitelist": "tcp",
    "rtsp_transport": "tcp",  # with UDP, the server would choose the addresses
    "allowed_media_types": "video",
}
PASSWORD_CAUSE = "the user name or the password is wrong"
FORMAT_CAUSE = "it is not an MJPEG, MPEG-TS or RTSP video stream"
REDIRECT_CAUSE = "it redirects to another URL"
OPEN_FAILURE_CAUSE = "it redirects, is not a stream, or has an untrusted certificate"  # FFmpeg gives one code
ERROR_CAUSES: dict[type[Exception], str] = {
    TimeoutError: "timed out",
    av.error.ExitError: "timed out",
    av.error.EOFError: "the server closed the connection",
    av.error.HTTPUnauthorizedError: PASSWORD_CAUSE,
    av.error.InvalidDataError: FORMAT_CAUSE,
    av.error.ArgumentError: FORMAT_CAUSE,
}


class StreamError(Exception):
    """The end of a connection. The message is a clause that gives the cause, without the URL."""


def decode_stream(url: SplitResult, timeout_seconds: float) -> Generator[Callable[[], ImageArray]]:
    """Connect to `url`, and yield for each frame a function that converts it to RGB.

    Only the frames that are used need be converted. Corrupt frames are skipped.

    Raises
    ------
    StreamError
        When the connection fails or ends, or no packet arrives for `timeout_seconds`.
    """
    container = None
    try:
        with _open_container(url, timeout_seconds) as container:
            yield from _decode_container(container)
    except (av.FFmpegError, OSError, UnicodeError) as error:
        raise StreamError(_describe_error(error, was_open=container is not None)) from None
    raise StreamError(ERROR_CAUSES[av.error.EOFError])


def _describe_error(error: Exception, *, was_open: bool) -> str:
    """Return the cause of `error`. The message of an `FFmpegError` contains the URL, with its password."""
    if type(error) in ERROR_CAUSES:
        return ERROR_CAUSES[type(error)]
    if getattr(error, "errno", None) == errno.EIO:
        return ERROR_CAUSES[av.error.EOFError] if was_open else OPEN_FAILURE_CAUSE
    return getattr(error, "strerror", None) or "invalid URL"


def _open_container(url: SplitResult, timeout_seconds: float) -> InputContainer:
    open_url = partial(av.open, mode="r", timeout=timeout_seconds)
    if url.scheme != "rtsp":
        options = COMMON_OPTIONS | HTTP_OPTIONS | (TLS_OPTIONS if url.scheme == "https" else {})
        return open_url(url.geturl(), container_options=options)
    relay = RtspRelay(url.hostname or "", url.port or DEFAULT_RTSP_PORT, timeout_seconds)
    credentials, separator, _ = url.netloc.rpartition("@")
    relay_url = url._replace(netloc=credentials + separator + relay.address).geturl()
    try:
        return open_url(relay_url, format="rtsp", container_options=COMMON_OPTIONS | RTSP_OPTIONS)
    except av.FFmpegError:
        if relay.is_redirected:
            raise StreamError(REDIRECT_CAUSE) from None
        raise
    finally:
        relay.is_handshaking = False


def _decode_container(container: InputContainer) -> Generator[Callable[[], ImageArray]]:
    stream = find_video_stream(container)
    if stream is None or not stream.cctx:
        raise StreamError(FORMAT_CAUSE)
    codec = stream.cctx
    codec.thread_count = 1  # each further thread delays the output by a frame
    codec.options = {"max_pixels": str(MAX_PIXEL_COUNT)}
    converter = None
    for packet in container.demux(stream):
        frames = []
        with suppress(av.FFmpegError):
            frames = codec.decode(packet)
        for frame in frames:
            if not frame.is_corrupt:
                converter = converter or DisplayConverter(frame)
                yield partial(converter.convert_frame, frame, float(codec.sample_aspect_ratio or 0))

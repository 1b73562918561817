"""Demultiplexing and decoding of a file's video stream, with detection of corrupt frames."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain, dropwhile
from pathlib import Path
from typing import NamedTuple

import av
from av.format import Flags as FormatFlags
from av.video.stream import VideoStream

from shapescope.core.io.images import MAX_PIXEL_COUNT
from shapescope.core.io.video_container import find_video_stream, open_container
from shapescope.core.utils.errors import ShapescopeError

type VideoPacket = av.Packet[VideoStream]

DEFAULT_FRAME_RATE = 30  # frames per second, for a stream that has neither timestamps nor a rate
MAX_TIMESTAMP_GAP_SECONDS = 10  # in a format that allows discontinuities, a longer gap is one
# These decoders conceal errors without flagging the frame. Others would fail on valid files with "explode".
STRICT_DECODER_OPTIONS = {
    "hevc": {"err_detect": "explode", "flags": "+output_corrupt"},
    "mjpeg": {"err_detect": "explode"},
}


class CorruptStreamError(Exception):
    """A packet is incomplete, or cannot be decoded without errors."""


class PacketId(NamedTuple):
    """The properties by which a packet is recognised after a seek. Timestamps are in ticks."""

    byte_offset: int
    byte_count: int
    pts: int | None


class StreamClock:
    """Converts presentation timestamps, in display order, to strictly increasing times in ticks.

    Parameters
    ----------
    start_ticks : int
        The time of the first frame.
    frame_ticks : int
        The interval that is assumed at a discontinuity, and where a timestamp is missing.
    max_gap_ticks : float
        A longer interval, or a negative one, is a discontinuity, as between concatenated files.
    """

    def __init__(self, start_ticks: int, frame_ticks: int, max_gap_ticks: float) -> None:
        self._frame_ticks = frame_ticks
        self._max_gap_ticks = max_gap_ticks
        self._previous_ticks = start_ticks - frame_ticks
        self._offset_ticks: int | None = None

    def advance(self, pts: int | None) -> int:
        """Return the time of the next frame, whose timestamp is `pts`."""
        ticks = self._previous_ticks + self._frame_ticks
        if pts is not None:
            offset_ticks = self._offset_ticks
            if (
                offset_ticks is None
                or not 0 <= pts + offset_ticks - self._previous_ticks <= self._max_gap_ticks
            ):
                self._offset_ticks = ticks - pts
            else:
                ticks = max(pts + offset_ticks, self._previous_ticks + 1)
        self._previous_ticks = ticks
        return ticks


class VideoDecoder:
    """The packets and frames of the video stream of `path`. A tick is the unit of its timestamps.

    Raises
    ------
    ShapescopeError
        If the file is unreadable, or has no video stream that can be decoded.
    """

    def __init__(self, path: Path) -> None:
        with ExitStack() as exit_stack:
            self.container = exit_stack.enter_context(open_container(path))
            stream = find_video_stream(self.container)
            if stream is None:
                raise ShapescopeError(f"{path} has no video stream: choose a video or an image.")
            if not stream.cctx:
                raise ShapescopeError(f"{path} has an unsupported codec: save it again as an H.264 MP4.")
            self._exit_stack = exit_stack.pop_all()
        self.stream = stream
        codec = stream.cctx
        codec.thread_type = "FRAME"  # slice threads would disable H.264's detection of errors
        codec.options = {"max_pixels": str(MAX_PIXEL_COUNT), **STRICT_DECODER_OPTIONS.get(codec.name, {})}

        format_flags = FormatFlags(self.container.format.flags)
        is_raw = FormatFlags.no_timestamps in format_flags
        self._allows_discontinuities = FormatFlags.ts_discont in format_flags
        self._is_seeked_by_byte = is_raw or self._allows_discontinuities
        stores_pts = not is_raw and self.container.format.name not in ("avi", "asf")
        # FFmpeg derives the missing presentation timestamps of older codecs, but not of these.
        self.has_display_order = stores_pts or not codec.has_b_frames or codec.name not in ("h264", "hevc")

        self.tick_seconds = Fraction(stream.time_base.num, stream.time_base.den)
        header_rate = codec.framerate if is_raw else stream.average_rate
        self.frame_rate = float(header_rate or stream.guessed_rate or DEFAULT_FRAME_RATE)
        # The codec's ratio can change within the stream, and applies unless the container overrides it.
        is_ratio_overridden = stream.sample_aspect_ratio != codec.sample_aspect_ratio
        self._container_aspect_ratio = stream.sample_aspect_ratio if is_ratio_overridden else None

    @property
    def pixel_aspect_ratio(self) -> float:
        """The width of the latest frame's pixels over their height, or 0 if it is unknown."""
        return float(self._container_aspect_ratio or self.stream.cctx.sample_aspect_ratio or 0)

    def create_clock(self, start_ticks: int = 0) -> StreamClock:
        """Create the clock for a run of frames, the first of which is at `start_ticks`."""
        frame_ticks = max(round(1 / (self.frame_rate * self.tick_seconds)), 1)
        max_gap_seconds = MAX_TIMESTAMP_GAP_SECONDS if self._allows_discontinuities else float("inf")
        return StreamClock(start_ticks, frame_ticks, max_gap_seconds / float(self.tick_seconds))

    def read_packets(self) -> Iterator[VideoPacket]:
        """Yield the packets from the next keyframe on. A capture of a broadcast may start before one.

        Raises
        ------
        CorruptStreamError
            If the container is invalid.
        """
        packets = (packet for packet in self.container.demux(self.stream) if packet.size)
        try:
            yield from dropwhile(lambda packet: not packet.is_keyframe, packets)
        except (av.FFmpegError, OSError) as error:
            raise CorruptStreamError from error

    def seek_before(self, packet_id: PacketId) -> None:
        """Move the demultiplexer to about `packet_id`. Some formats land after it, or do not move."""
        try:
            if self._is_seeked_by_byte or packet_id.pts is None:
                self.container.seek(packet_id.byte_offset, unsupported_byte_offset=True)
            else:
                self.container.seek(packet_id.pts, stream=self.stream)
        except av.FFmpegError as error:
            raise CorruptStreamError from error

    def decode_packets(self, packets: Iterable[VideoPacket]) -> Iterator[av.VideoFrame]:
        """Yield the frames of `packets`, which start with a keyframe, in display order.

        Raises
        ------
        CorruptStreamError
            In place of the first corrupt frame.
        """
        codec = self.stream.cctx
        codec.flush_buffers()
        decoding_timestamps: deque[int | None] = deque()
        keyframe_pts = None
        has_intact_frame = False
        for packet_index, packet in enumerate(chain(packets, [None])):
            if packet is not None and packet_index == 0:
                keyframe_pts = packet.pts
            if packet is not None and not self.has_display_order:
                decoding_timestamps.append(packet.dts)
            is_incomplete = packet is not None and self._is_incomplete(packet)
            try:
                frames = codec.decode(None if is_incomplete else packet)  # None drains the decoder
            except av.FFmpegError as error:
                raise CorruptStreamError from error
            for frame in frames:
                if decoding_timestamps:
                    frame.pts = decoding_timestamps.popleft()
                if not frame.is_corrupt and not frame.decode_error_flags:
                    has_intact_frame = True
                    yield frame
                elif has_intact_frame or not is_earlier(frame.pts, keyframe_pts):
                    # The leading frames of an open GOP refer to frames before the start, and are no damage.
                    raise CorruptStreamError
            if is_incomplete:
                raise CorruptStreamError

    def close(self) -> None:
        """Close the file."""
        self._exit_stack.close()

    def _is_incomplete(self, packet: VideoPacket) -> bool:
        # A transport stream also flags the intact packet at which two files were concatenated.
        return packet.is_corrupt and self.container.format.name != "mpegts"


def get_packet_id(packet: VideoPacket) -> PacketId | None:
    """Return the identity of `packet`, or None if its offset in the file is unknown."""
    return None if packet.pos is None else PacketId(packet.pos, packet.size, packet.pts)


def is_earlier(pts: int | None, other_pts: int | None) -> bool:
    """Return whether both timestamps are known, and `pts` is the lower."""
    return pts is not None and other_pts is not None and pts < other_pts

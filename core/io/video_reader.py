"""Reading of a video's frames in sequence or by index, with the same results either way."""

import threading
from bisect import bisect_right
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, dropwhile
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import av

from shapescope.core.io.video_decoder import (
    CorruptStreamError,
    PacketId,
    VideoDecoder,
    VideoPacket,
    get_packet_id,
    is_earlier,
)
from shapescope.core.io.video_display import DisplayConverter
from shapescope.core.io.video_index import Keyframe, build_index
from shapescope.core.utils.array_types import ImageArray
from shapescope.core.utils.errors import ShapescopeError


class VideoImage(NamedTuple):
    """A frame as a player shows it."""

    image: ImageArray  # RGB
    frame_index: int
    timestamp: float  # seconds since the first frame
    duration: float  # seconds until the next frame


class _DecodedFrame(NamedTuple):
    frame: av.VideoFrame
    frame_index: int
    ticks: int  # since the first frame
    pixel_aspect_ratio: float


class VideoReader:
    """A cursor over the intact frames of the video at `path`, which a thread indexes meanwhile.

    After a corrupt frame it resumes at the next keyframe, so the indices have a gap.

    Raises
    ------
    ShapescopeError
        If the file has no frame that can be decoded.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._decoder = VideoDecoder(path)
        self.frame_rate = self._decoder.frame_rate  # frames per second, on average
        self._header_frame_count = _estimate_frame_count(self._decoder)
        self._corrupt_index: int | None = None  # of the first frame that was skipped since the last seek
        self._cancellation = threading.Event()
        self._indexer = ThreadPoolExecutor(1, "video index")
        self._index = self._indexer.submit(build_index, path, self._cancellation)
        self._frames = self._skip_corrupt_frames(self._decode_frames(None))
        self._next_frame = next(self._frames, None)
        if self._next_frame is None:
            self.close()
            raise ShapescopeError(f"{path} has no frame that can be decoded: copy or record it again.")
        self._converter = DisplayConverter(self._next_frame.frame)

    def count_frames(self) -> int:
        """Return the exact frame count, once the whole file has been indexed."""
        return self._index.result().frame_count

    def estimate_frame_count(self) -> int | None:
        """Return the exact frame count if it is known already, and otherwise the header's, if any."""
        return self.count_frames() if self._index.done() else self._header_frame_count

    def read_image(self) -> VideoImage | None:
        """Return the next frame, or None after the last.

        Raises
        ------
        ShapescopeError
            After the last intact frame, if the file is truncated or frames were skipped as corrupt.
        """
        current = self._next_frame
        if current is None:
            self._check_intact()
            return None
        self._next_frame = next(self._frames, None)
        tick_seconds = self._decoder.tick_seconds
        duration_ticks = (
            self._next_frame.ticks - current.ticks if self._next_frame else current.frame.duration
        )
        return VideoImage(
            self._converter.convert_frame(current.frame, current.pixel_aspect_ratio),
            current.frame_index,
            float(current.ticks * tick_seconds),
            float(duration_ticks * tick_seconds) or 1 / self.frame_rate,
        )

    def seek(self, frame_index: int) -> None:
        """Move to the first intact frame at or after `frame_index`."""
        current = self._next_frame
        if current and current.frame_index == frame_index:
            return
        keyframe_number = self._count_keyframes_until(frame_index) - 1 if frame_index else -1
        start_index = self._keyframes[keyframe_number].frame_index if keyframe_number >= 0 else 0
        if current is None or not start_index <= current.frame_index < frame_index:
            self._corrupt_index = None
            self._frames = self._skip_corrupt_frames(self._decode_from_keyframe(keyframe_number), start_index)
        self._next_frame = next((frame for frame in self._frames if frame.frame_index >= frame_index), None)

    def close(self) -> None:
        """Stop indexing, and close the file."""
        self._cancellation.set()
        self._indexer.shutdown()
        self._decoder.close()

    @property
    def _keyframes(self) -> list[Keyframe]:
        return self._index.result().keyframes

    def _count_keyframes_until(self, frame_index: int) -> int:
        return bisect_right(self._keyframes, frame_index, key=attrgetter("frame_index"))

    def _check_intact(self) -> None:
        if self._corrupt_index is not None:
            raise ShapescopeError(
                f"{self._path} is damaged at frame {self._corrupt_index}, so frames are missing: "
                "copy it again."
            )
        if not self._index.result().is_intact:
            raise ShapescopeError(
                f"{self._path} is truncated or damaged, and ends after {self.count_frames()} frames: "
                "copy it again."
            )

    def _skip_corrupt_frames(
        self, frames: Iterator[_DecodedFrame], next_index: int = 0
    ) -> Iterator[_DecodedFrame]:
        """Yield `frames`, which start at `next_index`, and resume at the next keyframe after each error."""
        while True:
            try:
                for frame in frames:
                    if frame.frame_index >= next_index:
                        next_index = frame.frame_index + 1
                        yield frame
            except CorruptStreamError:
                if self._corrupt_index is None:
                    self._corrupt_index = next_index
            else:
                return
            keyframe_number = self._count_keyframes_until(next_index)
            if keyframe_number == len(self._keyframes):
                return
            next_index = self._keyframes[keyframe_number].frame_index
            frames = self._decode_frames(keyframe_number)

    def _decode_from_keyframe(self, keyframe_number: int) -> Iterator[_DecodedFrame]:
        """Decode from a keyframe, or from the start if it is -1 or the decoder needs earlier frames."""
        if keyframe_number >= 0:
            frames = self._decode_frames(keyframe_number)
            if first_frame := next(frames, None):
                yield first_frame
                yield from frames
                return
        self._reopen_decoder()
        yield from self._decode_frames(None)

    def _decode_frames(self, keyframe_number: int | None) -> Iterator[_DecodedFrame]:
        """Decode from a keyframe, or with None from a new decoder's first packet.

        Nothing is yielded if the keyframe is only the start of a gradual refresh.
        """
        if keyframe_number is None:
            start_index, start_ticks = 0, 0
            frames = self._decoder.decode_packets(self._decoder.read_packets())
        else:
            start_index, start_ticks, packet_id = self._keyframes[keyframe_number]
            packets = self._seek_keyframe(keyframe_number)
            frames = self._decoder.decode_packets(packets)
            frames = dropwhile(lambda frame: is_earlier(frame.pts, packet_id.pts), frames)
            first_frame = next(frames, None)
            if first_frame is None or first_frame.pts != packet_id.pts:
                return
            frames = chain([first_frame], frames)
        clock = self._decoder.create_clock(start_ticks)
        for frame_index, frame in enumerate(frames, start_index):
            yield _DecodedFrame(
                frame, frame_index, clock.advance(frame.pts), self._decoder.pixel_aspect_ratio
            )

    def _seek_keyframe(self, keyframe_number: int) -> Iterator[VideoPacket]:
        """Return the packets from a keyframe on. FFmpeg's seeks are inexact, so aim at the one before."""
        packet_id = self._keyframes[keyframe_number].packet_id
        if keyframe_number > 0:
            with suppress(CorruptStreamError):
                self._decoder.seek_before(self._keyframes[keyframe_number - 1].packet_id)
                return self._skip_to_packet(packet_id)
        self._reopen_decoder()
        return self._skip_to_packet(packet_id, is_ordered=False)

    def _skip_to_packet(self, packet_id: PacketId, *, is_ordered: bool = True) -> Iterator[VideoPacket]:
        """Return the packets from `packet_id` on. If `is_ordered`, give up at a higher byte offset."""
        packets = self._decoder.read_packets()
        for packet in packets:
            if get_packet_id(packet) == packet_id:
                return chain([packet], packets)
            if is_ordered and (packet.pos or 0) > packet_id.byte_offset:
                break
        raise CorruptStreamError

    def _reopen_decoder(self) -> None:
        decoder = VideoDecoder(self._path)
        self._decoder.close()
        self._decoder = decoder


def _estimate_frame_count(decoder: VideoDecoder) -> int | None:
    duration_seconds = (decoder.container.duration or 0) / av.time_base
    return decoder.stream.frames or round(duration_seconds * decoder.frame_rate) or None

"""The exact frame count and the keyframes of a video, from one pass over its packets."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from shapescope.core.io.video_decoder import (
    CorruptStreamError,
    PacketId,
    VideoDecoder,
    VideoPacket,
    get_packet_id,
    is_earlier,
)
from shapescope.core.io.video_structure import is_structure_intact

PROBED_PACKET_COUNT = 16  # are decoded, to test whether each packet gives one frame


class Keyframe(NamedTuple):
    """A frame at which decoding can start."""

    frame_index: int
    ticks: int  # since the first frame
    packet_id: PacketId


@dataclass(frozen=True)
class VideoIndex:
    """What a container's header omits or only estimates."""

    frame_count: int
    keyframes: list[Keyframe]  # in display order
    is_intact: bool  # the container is complete; its frames may still be corrupt


class _FrameEntry(NamedTuple):
    pts: int | None
    keyframe_id: PacketId | None


def build_index(path: Path, cancellation: threading.Event) -> VideoIndex:
    """Index the video at `path`. It is decoded only if its packets and frames do not correspond.

    That is so with field-coded H.264, and with the hidden frames of VP8. Once `cancellation` is set, the
    result is incomplete.
    """
    with closing(VideoDecoder(path)) as decoder:
        skipped_count = _count_skipped_frames(decoder)
    with closing(VideoDecoder(path)) as decoder:
        scan = _PacketScan(decoder, cancellation)
        if skipped_count is None:
            entries = _list_decoded_frames(decoder, scan)
        else:
            entries = islice(_list_packet_frames(decoder, scan), skipped_count, None)
        clock = decoder.create_clock()
        keyframes = []
        frame_count = 0
        for entry in entries:
            ticks = clock.advance(entry.pts)
            if entry.keyframe_id:
                keyframes.append(Keyframe(frame_count, ticks, entry.keyframe_id))
            frame_count += 1
        can_seek = decoder.has_display_order and not scan.has_parameter_change
        format_name = decoder.container.format.name
    is_intact = (
        not cancellation.is_set()
        and not scan.has_failed
        and is_structure_intact(path, format_name, scan.end_offset)
    )
    return VideoIndex(frame_count, keyframes if can_seek else [], is_intact)


class _PacketScan:
    """An iterable of a stream's packets that notes their properties, and ends at an error."""

    def __init__(self, decoder: VideoDecoder, cancellation: threading.Event) -> None:
        self.has_failed = False
        self.has_parameter_change = False  # a seek could skip the packet that reconfigures the decoder
        self.end_offset = 0  # in bytes, of the last packet
        self._packets = takewhile(lambda _: not cancellation.is_set(), decoder.read_packets())

    def __iter__(self) -> Iterator[VideoPacket]:
        try:
            for packet in self._packets:
                self.has_parameter_change |= packet.has_sidedata("new_extradata")
                self.end_offset = (packet.pos or 0) + packet.size
                yield packet
        except CorruptStreamError:
            self.has_failed = True


def _count_skipped_frames(decoder: VideoDecoder) -> int | None:
    """Count the undecodable frames before the first keyframe. None if other packets give no frame."""
    try:
        packets = list(islice(decoder.read_packets(), PROBED_PACKET_COUNT))
        frame_count = sum(1 for _ in decoder.decode_packets(packets))
    except CorruptStreamError:
        return 0
    timestamps = [packet.pts for packet in packets if not packet.is_discard]
    # Matroska gives no timestamp to a frame before the start.
    leading_count = sum(is_earlier(-1 if pts is None else pts, packets[0].pts) for pts in timestamps)
    skipped_count = len(timestamps) - frame_count
    return skipped_count if 0 <= skipped_count <= leading_count else None


def _list_packet_frames(decoder: VideoDecoder, packets: Iterable[VideoPacket]) -> Iterator[_FrameEntry]:
    """Yield an entry for each packet that an edit list does not exclude, in display order."""
    group: list[tuple[int, _FrameEntry]] = []  # from one keyframe to the next, with their sort keys
    sort_key = 0
    for packet in packets:
        if packet.is_keyframe:
            yield from _sort_group(group)
            group = []
        pts = packet.pts if decoder.has_display_order else packet.dts
        if pts is not None:
            sort_key = pts
        if not packet.is_discard:
            group.append((sort_key, _FrameEntry(pts, get_packet_id(packet) if packet.is_keyframe else None)))
    yield from _sort_group(group)


def _sort_group(group: list[tuple[int, _FrameEntry]]) -> list[_FrameEntry]:
    return [entry for _, entry in sorted(group, key=lambda item: item[0])]


def _list_decoded_frames(decoder: VideoDecoder, packets: Iterable[VideoPacket]) -> Iterator[_FrameEntry]:
    """Yield an entry for each frame before the first corrupt one."""
    keyframe_ids: dict[int | None, PacketId | None] = {}

    def note_keyframe(packet: VideoPacket) -> VideoPacket:
        if packet.is_keyframe and packet.pts is not None:
            keyframe_ids[packet.pts] = get_packet_id(packet)
        return packet

    with suppress(CorruptStreamError):
        for frame in decoder.decode_packets(map(note_keyframe, packets)):
            yield _FrameEntry(frame.pts, keyframe_ids.pop(frame.pts, None))

"""Detection of truncated containers, which FFmpeg reads up to the cut without returning an error.

A header's duration or frame count cannot tell, since whole files often disagree with theirs. The sizes
that a container declares for its own parts can.
"""

import os
import struct
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

MP4_MEDIA_BOXES = (b"mdat", b"moof", b"moov")  # other bytes after the last box may be a vendor's trailer
MATROSKA_SEGMENT_ID = 0x18538067
MATROSKA_CLUSTER_ID = 0x1F43B675
MAX_MATROSKA_HEADER_BYTES = 12
UNKNOWN_RIFF_SIZE = 0xFFFFFFFF  # of an AVI file that was written to a pipe
ASF_OBJECT_HEADER = struct.Struct("<16sQ")  # GUID, and size in bytes
# The bytes from one sync byte to the next, and from the last to the end: plain, M2TS, and with parity.
TRANSPORT_PACKET_LAYOUTS = ((188, 188), (192, 188), (204, 204))
TRANSPORT_CHUNK_PACKET_COUNT = 10_000  # per read
TRANSPORT_SYNC_BYTE = b"\x47"
JPEG_END_MARKER = b"\xff\xd9"
MAX_JPEG_TRAILER_BYTES = 128  # of padding, or of a multipart boundary
OGG_PAGE_HEADER_BYTES = 27
FLV_TAG_TYPES = (b"\x08", b"\x09", b"\x12")  # audio, video and metadata


def is_structure_intact(path: Path, format_name: str, packet_end_offset: int) -> bool:
    """Return whether the file holds all that its container declares. True for a format without sizes.

    Parameters
    ----------
    path : Path
    format_name : str
        The name of FFmpeg's demultiplexer.
    packet_end_offset : int
        The offset in bytes at which the last video packet ends.
    """
    checks: dict[str, Callable[[BinaryIO, int], bool]] = {
        "asf": _is_asf_intact,
        "avi": _is_avi_intact,
        "flv": _is_flv_intact,
        "jpeg_pipe": _is_motion_jpeg_intact,
        "matroska,webm": _is_matroska_intact,
        "mjpeg": _is_motion_jpeg_intact,
        "mov,mp4,m4a,3gp,3g2,mj2": _is_mp4_intact,
        "mpegts": _is_transport_stream_intact,
        "ogg": _is_ogg_intact,
        "yuv4mpegpipe": lambda _, file_size: packet_end_offset >= file_size,
    }
    if format_name not in checks:
        return True
    try:
        with path.open("rb") as file:
            return checks[format_name](file, file.seek(0, os.SEEK_END))
    except OSError:
        return False


def _read_at(file: BinaryIO, offset: int, byte_count: int) -> bytes:
    file.seek(max(offset, 0))
    return file.read(byte_count)


def _is_mp4_intact(file: BinaryIO, file_size: int) -> bool:
    offset = 0
    while offset < file_size:
        header = _read_at(file, offset, 16)
        box_size = int.from_bytes(header[:4])
        if box_size == 1:
            box_size = int.from_bytes(header[8:])
        if box_size == 0:  # the box extends to the end of the file
            return True
        offset += box_size
        if offset > file_size:
            return header[4:8] not in MP4_MEDIA_BOXES
    return True


def _is_matroska_intact(file: BinaryIO, file_size: int) -> bool:
    """Walk the elements down to the blocks, since a browser declares no size for a segment or cluster."""
    offset = 0
    end_offset = file_size
    while offset < end_offset:
        header = _read_at(file, offset, MAX_MATROSKA_HEADER_BYTES).ljust(MAX_MATROSKA_HEADER_BYTES, b"\0")
        id_length = 9 - header[0].bit_length()  # both fields encode their lengths as leading zero bits
        size_length = 9 - header[id_length].bit_length()
        if id_length > 4 or size_length > 8:
            return False
        element_id = int.from_bytes(header[:id_length])
        unknown_size = (1 << 7 * size_length) - 1
        element_size = int.from_bytes(header[id_length : id_length + size_length]) & unknown_size
        offset += id_length + size_length
        if element_size == unknown_size:
            continue
        if offset + element_size > end_offset:
            return False
        if element_id == MATROSKA_SEGMENT_ID:
            end_offset = offset + element_size
        elif element_id != MATROSKA_CLUSTER_ID:
            offset += element_size
    return True


def _is_avi_intact(file: BinaryIO, file_size: int) -> bool:
    offset = 0
    while (header := _read_at(file, offset, 8)).startswith(b"RIFF"):
        chunk_size = int.from_bytes(header[4:], "little")
        if chunk_size == UNKNOWN_RIFF_SIZE:
            return True
        offset += len(header) + chunk_size
    # Some cameras count the chunk's header as part of its size.
    return offset <= file_size + 8


def _is_asf_intact(file: BinaryIO, file_size: int) -> bool:
    offset = 0
    for _ in ("header", "data"):
        header = _read_at(file, offset, ASF_OBJECT_HEADER.size)
        if len(header) < ASF_OBJECT_HEADER.size:
            return False
        offset += ASF_OBJECT_HEADER.unpack(header)[1]
        if offset > file_size:
            return False
    return True


def _is_flv_intact(file: BinaryIO, file_size: int) -> bool:
    """Follow the size that ends every tag back to the start of the last one."""
    tag_size = int.from_bytes(_read_at(file, file_size - 4, 4))
    return _read_at(file, file_size - 4 - tag_size, 1) in FLV_TAG_TYPES


def _is_motion_jpeg_intact(file: BinaryIO, file_size: int) -> bool:
    return JPEG_END_MARKER in _read_at(file, file_size - MAX_JPEG_TRAILER_BYTES, MAX_JPEG_TRAILER_BYTES)


def _is_transport_stream_intact(file: BinaryIO, file_size: int) -> bool:
    """Check every packet's sync byte. They are aligned to the end, since a capture can start anywhere."""
    for stride, packet_size in TRANSPORT_PACKET_LAYOUTS:
        file.seek((file_size - packet_size) % stride)
        chunks = iter(partial(file.read, stride * TRANSPORT_CHUNK_PACKET_COUNT), b"")
        if not any(chunk[::stride].strip(TRANSPORT_SYNC_BYTE) for chunk in chunks):
            return True
    return False


def _is_ogg_intact(file: BinaryIO, file_size: int) -> bool:
    offset = 0
    while offset < file_size:
        header = _read_at(file, offset, OGG_PAGE_HEADER_BYTES)
        if not header.startswith(b"OggS"):
            return False
        segment_count = header[-1]
        offset += OGG_PAGE_HEADER_BYTES + segment_count + sum(file.read(segment_count))
    return offset == file_size

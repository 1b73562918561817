"""Detection of a truncated or overwritten NUT file, in which FFmpeg skips frames without an error."""

import os
from collections.abc import Iterator
from enum import IntFlag
from itertools import islice
from typing import BinaryIO, NamedTuple

FILE_ID_BYTES = 25
START_CODE_BYTES = 8
START_CODE_PREFIX = ord("N")  # begins every packet that is not a frame
FRAME_CODE_COUNT = 256
CHECKSUM_BYTES = 4
MAX_SMALL_SIZE = 4096  # bytes; a larger packet has a header checksum, and a larger frame no elided prefix
MAX_NUMBER_BYTES = 10


class _Flag(IntFlag):
    HAS_PTS = 8
    HAS_STREAM = 16
    HAS_SIZE_FACTOR = 32
    HAS_CHECKSUM = 64
    HAS_RESERVED_COUNT = 128
    HAS_PREFIX_INDEX = 1024
    HAS_MATCH_TIME = 2048
    HAS_CODED_FLAGS = 4096
    IS_INVALID = 8192


class _FrameCode(NamedTuple):
    """The defaults of a frame's header, which its first byte selects."""

    flags: int
    size_unit: int
    size_remainder: int
    reserved_count: int
    prefix_index: int


def is_nut_intact(file: BinaryIO, file_size: int) -> bool:
    """Return whether the packets and frames follow each other without a gap, and end with the file."""
    try:
        file.seek(FILE_ID_BYTES + START_CODE_BYTES)
        header_end = _read_packet_end(file)
        frame_codes, prefix_sizes = _read_main_header(file, header_end - CHECKSUM_BYTES)
        file.seek(header_end)
        while file.tell() < file_size:
            first_byte = file.read(1)[0]
            if first_byte == START_CODE_PREFIX:
                file.seek(START_CODE_BYTES - 1, os.SEEK_CUR)
                file.seek(_read_packet_end(file))
            else:
                _skip_frame(file, frame_codes[first_byte], prefix_sizes)
    except IndexError, OverflowError, ValueError:
        return False
    return file.tell() == file_size


def _read_number(file: BinaryIO) -> int:
    """Read an integer of 7 bits per byte. Raise `IndexError` at the end of the file."""
    number = 0
    for _ in range(MAX_NUMBER_BYTES):
        byte = file.read(1)[0]
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            return number
    raise ValueError("The number is too long.")


def _read_numbers(file: BinaryIO, count: int) -> list[int]:
    return [_read_number(file) for _ in range(count)]


def _read_packet_end(file: BinaryIO) -> int:
    """Read the size that follows a start code, and return the offset at which the packet ends."""
    size = _read_number(file)
    if size > MAX_SMALL_SIZE:
        file.seek(CHECKSUM_BYTES, os.SEEK_CUR)
    return file.tell() + size


def _read_main_header(file: BinaryIO, end_offset: int) -> tuple[list[_FrameCode], list[int]]:
    """Return the table of frame codes, and the sizes of the prefixes that frames may omit."""
    version = _read_number(file)
    *_, time_base_count = _read_numbers(file, 4 if version > 3 else 3)
    _read_numbers(file, 2 * time_base_count)
    frame_codes = list(islice(_read_frame_codes(file), FRAME_CODE_COUNT - 1))
    frame_codes.insert(START_CODE_PREFIX, _FrameCode(_Flag.IS_INVALID, 0, 0, 0, 0))
    prefix_sizes = [0]
    for _ in range(_read_number(file) if file.tell() < end_offset else 0):
        prefix_sizes.append(_read_number(file))
        file.seek(prefix_sizes[-1], os.SEEK_CUR)
    return frame_codes, prefix_sizes


def _read_frame_codes(file: BinaryIO) -> Iterator[_FrameCode]:
    """Expand runs of consecutive sizes. A run inherits the unit and the prefix of the one before."""
    size_unit = 1
    prefix_index = 0
    while True:
        flags, field_count = _read_numbers(file, 2)
        fields = dict(enumerate(_read_numbers(file, field_count)))
        size_unit = fields.get(1, size_unit)
        first_size = fields.get(3, 0)
        prefix_index = fields.get(7, prefix_index)
        for size in range(first_size, first_size + fields.get(5, size_unit - first_size)):
            yield _FrameCode(flags, size_unit, size, fields.get(4, 0), prefix_index)


def _skip_frame(file: BinaryIO, code: _FrameCode, prefix_sizes: list[int]) -> None:
    if code.flags & _Flag.IS_INVALID:
        raise ValueError("The frame code is invalid.")
    flags = code.flags ^ (_read_number(file) if code.flags & _Flag.HAS_CODED_FLAGS else 0)

    def read_field(flag: _Flag, default: int = 0) -> int:
        return _read_number(file) if flags & flag else default

    read_field(_Flag.HAS_STREAM)
    read_field(_Flag.HAS_PTS)
    size = code.size_remainder + code.size_unit * read_field(_Flag.HAS_SIZE_FACTOR)
    read_field(_Flag.HAS_MATCH_TIME)
    prefix_index = read_field(_Flag.HAS_PREFIX_INDEX, code.prefix_index)
    _read_numbers(file, read_field(_Flag.HAS_RESERVED_COUNT, code.reserved_count))
    if size <= MAX_SMALL_SIZE:
        size -= prefix_sizes[prefix_index]
    if size < 0:
        raise ValueError("The frame is shorter than its prefix.")
    file.seek(size + (CHECKSUM_BYTES if flags & _Flag.HAS_CHECKSUM else 0), os.SEEK_CUR)

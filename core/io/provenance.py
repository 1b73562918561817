"""Signatures that identify an unmodified output of a command, which a later run may replace.

A signature is a digest of the rest of the file, in a place that readers ignore. An editor that keeps it
changes the rest, so a mask that the user has corrected no longer counts as generated.
"""

import hashlib
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

PNG_END_CHUNK_SIZE = 12  # bytes
PNG_TEXT_CHUNK_TYPE = b"tEXt"


class _SignatureFormat(NamedTuple):
    encode: Callable[[bytes], bytes]  # from the digest to the bytes that are inserted
    tail_size: int  # bytes of the file that follow them


def _encode_png_chunk(digest: bytes) -> bytes:
    data = b"Shapescope\0" + digest
    checksum = zlib.crc32(PNG_TEXT_CHUNK_TYPE + data)
    return struct.pack(">I", len(data)) + PNG_TEXT_CHUNK_TYPE + data + struct.pack(">I", checksum)


def _encode_xml_comment(digest: bytes) -> bytes:
    return b"<!-- Shapescope %b -->\n" % digest


def _encode_pdf_comment(digest: bytes) -> bytes:
    return b"%% Shapescope %b\n" % digest


SIGNATURE_FORMATS = {
    ".png": _SignatureFormat(_encode_png_chunk, PNG_END_CHUNK_SIZE),
    ".svg": _SignatureFormat(_encode_xml_comment, 0),
    ".graphml": _SignatureFormat(_encode_xml_comment, 0),
    ".pdf": _SignatureFormat(_encode_pdf_comment, 0),
}


def add_signature(content: bytes, suffix: str) -> bytes:
    """Return the `content` of a file with its signature. `suffix` is a key of `SIGNATURE_FORMATS`."""
    encode, tail_size = SIGNATURE_FORMATS[suffix.lower()]
    offset = len(content) - tail_size
    return content[:offset] + encode(_compute_digest(content)) + content[offset:]


def has_signature(path: Path) -> bool:
    """Return whether the file at `path` is exactly as `add_signature` left it."""
    encode, tail_size = SIGNATURE_FORMATS[path.suffix.lower()]
    content = path.read_bytes()
    stop = len(content) - tail_size
    start = stop - len(encode(_compute_digest(b"")))
    return start > 0 and add_signature(content[:start] + content[stop:], path.suffix) == content


def _compute_digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:16].encode()

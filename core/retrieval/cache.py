"""The cache file of a directory's index. It holds silhouettes and descriptors, and never a photograph."""

import hashlib
import os
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from platformdirs import user_cache_path

from shapescope.core.descriptors.registry import compute_descriptor_version
from shapescope.core.io.atomic import write_atomically
from shapescope.core.methods.registry import Method
from shapescope.core.retrieval.index import ShapeIndex
from shapescope.core.segmentation.options import Segmentation
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.errors import translate_write_errors

CACHE_VERSION = 1  # increment it with any change to the stored arrays or to their values
MAX_FILE_COUNT = 16  # the least recently used files beyond it are deleted
READ_ERRORS = (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile)


@dataclass(frozen=True, eq=False)
class CachedIndex:
    """The content of a cache file. The lists have an element for each row of `index`."""

    fingerprints: list[str]  # of the files from which the shape was read
    source_suffixes: list[str]  # what follows the path in the shape's name
    masks: list[bytes]
    channels: Array  # (shape_count, channel_count, channel_size)
    index: ShapeIndex
    is_filled: bool  # whether pen outlines were filled

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """Read a cache file and mark it as used. Return None if it is missing or damaged."""
        with suppress(OSError):
            os.utime(path)
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                mask_bytes = arrays["mask_bytes"]
                return cls(
                    arrays["fingerprints"].tolist(),
                    arrays["source_suffixes"].tolist(),
                    [mask_bytes[start:end].tobytes() for start, end in pairwise(arrays["mask_offsets"])],
                    arrays["channels"],
                    ShapeIndex.from_arrays(arrays),
                    bool(arrays["is_filled"]),
                )
        except READ_ERRORS:
            return None

    def save(self, path: Path) -> None:
        """Write a cache file, and delete old ones. Raise `ShapescopeError` if it cannot be written."""
        arrays: dict[str, Any] = {
            "fingerprints": self.fingerprints,
            "source_suffixes": self.source_suffixes,
            "mask_bytes": np.frombuffer(b"".join(self.masks), np.uint8),
            "mask_offsets": np.cumsum([0, *map(len, self.masks)]),
            "channels": self.channels,
            "is_filled": self.is_filled,
            **self.index.to_arrays(),
        }
        with translate_write_errors(path):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with write_atomically(path) as file:
            np.savez(file, **arrays)
        with suppress(OSError):  # another process may be deleting the same files
            paths = sorted(path.parent.glob("*.npz"), key=lambda other: other.stat().st_mtime_ns)
            for old_path in paths[:-MAX_FILE_COUNT]:
                old_path.unlink()


def make_cache_path(
    directory: Path, method: Method, settings: Settings, segmentation: Segmentation, *options: object
) -> Path:
    """Return the cache file's path, which depends on everything but the files that affects the index."""
    background = segmentation.background
    key = (
        (CACHE_VERSION, version("shapescope"), compute_descriptor_version(settings)),
        (directory.resolve(), method, settings, replace(segmentation, background=None), options),
        None if background is None else (background.shape, hashlib.sha256(background.tobytes()).digest()),
    )
    return user_cache_path("shapescope") / "search" / f"{_compute_digest(key)}.npz"


def compute_fingerprint(paths: Iterable[Path]) -> str:
    """Return a digest that changes if one of the files is modified, replaced, renamed or removed."""
    states: list[object] = []
    for path in paths:
        states.append(str(path.absolute()))
        with suppress(OSError):
            status = path.stat()
            # A copy can preserve the modification time, but not the status change time.
            states.append((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return _compute_digest(states)


def _compute_digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]

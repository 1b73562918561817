"""Names of output files, such that no output replaces another output or an input."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from shapescope.core.sources.base import Frame

FRAME_INDEX_SUFFIX = re.compile(r"-\d{6,}$")  # as `format_png_name` appends it


def format_png_name(stem: str, frame: Frame) -> str:
    """Return `stem.png` for a still image, and a name such as `stem-000123.png` for a frame or a page."""
    if frame.is_still and not frame.is_page:
        return f"{stem}.png"
    return f"{stem}-{frame.index:06}.png"


def normalise_stem(stem: str) -> str:
    """Return the key under which a file system that ignores case and Unicode form compares `stem`."""
    return unicodedata.normalize("NFC", stem).casefold()


def strip_frame_index(stem: str) -> str:
    """Return `stem` without the index that `format_png_name` appends."""
    return FRAME_INDEX_SUFFIX.sub("", stem)


class OutputPathAllocator:
    """An allocator of a unique file stem for the outputs of each input.

    Parameters
    ----------
    has_several_frames : callable
        Tells whether the outputs of an input are numbered. It is called only if a name depends on that.
    """

    def __init__(self, has_several_frames: Callable[[Path], bool]) -> None:
        self._has_several_frames = has_several_frames
        self._inputs_by_key: dict[str, Path] = {}
        self._reserved_keys: set[str] = set()
        self._numbered_keys: set[str] = set()  # whose frame names are in use
        self._collision_counts: Counter[str] = Counter()

    def reserve_stem(self, stem: str) -> None:
        """Keep every output from having `stem`, which is that of an input."""
        key = normalise_stem(stem)
        self._reserved_keys.add(key)
        if strip_frame_index(key) != key:
            self._numbered_keys.add(strip_frame_index(key))

    def allocate_stem(self, input_path: Path) -> str:
        """Reserve and return the stem of `input_path`, with `~2`, `~3` and so on if it is already in use."""
        stem = input_path.stem
        while self._is_in_use(normalise_stem(stem), input_path):
            self._collision_counts[input_path.stem] += 1
            stem = f"{input_path.stem}~{self._collision_counts[input_path.stem] + 1}"
        self.reserve_stem(stem)
        self._inputs_by_key[normalise_stem(stem)] = input_path
        return stem

    def is_output_stem(self, stem: str) -> bool:
        """Return whether `stem` is allocated, or is that of a frame of an input whose stem is."""
        key = normalise_stem(stem)
        if key in self._inputs_by_key:
            return True
        input_path = self._inputs_by_key.get(strip_frame_index(key))
        return input_path is not None and self._has_several_frames(input_path)

    def _is_in_use(self, key: str, input_path: Path) -> bool:
        if key in self._reserved_keys or self.is_output_stem(key):
            return True
        return key in self._numbered_keys and self._has_several_frames(input_path)

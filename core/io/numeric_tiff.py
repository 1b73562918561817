"""Decoding of the TIFF files that Pillow lacks a mode for: 64-bit numbers, 16-bit floats, float colours."""

import logging
import math
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import tifffile
from PIL import UnidentifiedImageError

from shapescope.core.utils.array_types import Array

PAGE_AXES = ("YX", "YXS", "SYX")  # rows, columns and channels
CHANNEL_COUNTS = {tifffile.PHOTOMETRIC.MINISBLACK: (1,), tifffile.PHOTOMETRIC.RGB: (3, 4)}

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # it logs what it then raises


class NumericTiff:
    """An open TIFF file of grey or RGB numbers.

    Raises
    ------
    UnidentifiedImageError
        From any method, if the file is damaged, or has another layout or an unsupported compression.
    """

    def __init__(self, path: Path) -> None:
        with ExitStack() as exit_stack, _translate_errors():
            self._file = exit_stack.enter_context(tifffile.TiffFile(path))
            self._get_page(0)
            exit_stack.pop_all()

    def count_pixels(self, index: int) -> int:
        """Return the number of pixels of the image with this index, from its header."""
        with _translate_errors():
            page = self._get_page(index)
            return math.prod(page.shape) // page.samplesperpixel

    def list_page_indices(self, max_count: int) -> list[int]:
        """Return the indices of the pages among the first `max_count` images, without reduced copies."""
        with _translate_errors():
            pages = (page.aspage() for page in islice(self._file.pages, max_count))
            return [index for index, page in enumerate(pages) if not (page.is_reduced or page.is_mask)] or [0]

    def decode_pixels(self, index: int) -> Array:
        """Return the numbers of an image, of shape (height, width) or (height, width, 3 or 4)."""
        with _translate_errors():
            page = self._get_page(index)
            pixels = page.asarray(maxworkers=1)
        if pixels.dtype == np.float16:  # OpenCV and Numba lack the type
            pixels = pixels.astype(np.float32)
        return np.moveaxis(pixels, 0, 2) if page.axes == "SYX" else pixels

    def close(self) -> None:
        """Release the file."""
        self._file.close()

    def _get_page(self, index: int) -> tifffile.TiffPage:
        page = self._file.pages[index].aspage()
        channel_counts = CHANNEL_COUNTS.get(tifffile.PHOTOMETRIC(page.photometric), ())
        if page.axes not in PAGE_AXES or page.samplesperpixel not in channel_counts or 0 in page.shape:
            raise UnidentifiedImageError
        return page


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except ArithmeticError, ImportError, LookupError, RuntimeError, TypeError, ValueError, zlib.error:
        raise UnidentifiedImageError from None

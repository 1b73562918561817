"""Output of each frame's foreground mask or label image as a PNG file."""

from abc import abstractmethod
from pathlib import Path
from typing import override

import numpy as np

from shapescope.core.io.writers import create_directory, save_image
from shapescope.core.pipeline import FrameResult
from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.output_paths import format_png_name
from shapescope.core.utils.array_types import Array

MAX_LABEL = 65535  # of a 16-bit label image


class _PngSequenceSink(Sink[FrameResult]):
    """A sink that writes one file per frame into `directory`, named by `format_png_name` after `stem`."""

    def __init__(self, directory: Path, stem: str) -> None:
        self._directory = directory
        self._stem = stem

    @override
    def open(self) -> None:
        create_directory(self._directory)

    @override
    def write(self, frame_result: FrameResult, /) -> None:
        path = self._directory / format_png_name(self._stem, frame_result.frame)
        save_image(self._render_image(frame_result), path, is_reproducible=True)

    @override
    def close(self) -> None:
        pass

    @abstractmethod
    def _render_image(self, frame_result: FrameResult) -> Array:
        """Return the (height, width) pixels of the frame's file."""


class MaskSink(_PngSequenceSink):
    """A sink for 8-bit masks: the foreground is 255, and the background 0."""

    @override
    def _render_image(self, frame_result: FrameResult) -> Array:
        return frame_result.mask * np.uint8(255)


class LabelImageSink(_PngSequenceSink):
    """A sink for 16-bit label images: each shape has its track id, and the background is 0.

    The ids of a long video wrap round to 1 after `MAX_LABEL`.
    """

    @override
    def _render_image(self, frame_result: FrameResult) -> Array:
        labels = np.zeros(frame_result.mask.shape, np.uint16)
        for tracked_object in frame_result.objects:
            shape = tracked_object.shape
            labels[shape.box_slices][shape.mask()] = (tracked_object.id - 1) % MAX_LABEL + 1
        return labels

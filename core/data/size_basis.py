"""The unit in which a model with the setting `sized` compares sizes, and what a shape without it gets."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from shapescope.core.data.drawing import DEFAULT_SIDE_LENGTH
from shapescope.core.data.samples import Sample
from shapescope.core.descriptors.size import FrameSize, SizeUnit
from shapescope.core.geometry.scale import Scale
from shapescope.core.geometry.shape import Shape
from shapescope.core.settings import Settings
from shapescope.core.utils.errors import ShapescopeError

CAMERA_ASPECT_RATIOS = (11 / 9, 5 / 4, 4 / 3, 3 / 2, 16 / 10, 16 / 9, 256 / 135, 13 / 6, 20 / 9)
ASPECT_RATIO_TOLERANCE = 0.01  # relative
MIN_CAMERA_SIDE = 120  # pixels
MIN_CROP_FILL = 0.7  # of both the width and the height of an image, which its object spans
MIN_SIMILAR_CROP_FILL = 0.5  # the same, for an image with the proportions of the samples' frames
MAX_CROP_MARGIN_DIFFERENCE = 0.02  # of the shorter side, between a crop's horizontal and vertical margins
MAX_SHARED_RATIO = 1.1  # of the largest to the smallest of values that count as one

ASSUMED_DISTANCE_NOTICE = (
    "This model compares sizes in millimetres, and there is no scale, so the camera is assumed to be where "
    "it was for the samples. If it is not, use the mat or give a scale."
)
MISSING_SCALE_NOTICE = (
    "This model compares sizes in millimetres, so a shape without a scale is unknown: "
    "use the mat or give a scale."
)
ASSUMED_RESOLUTION_NOTICE = (
    "This model compares sizes as fractions of the frame, and the image looks cropped, so it is assumed to "
    "have the samples' resolution. If it has not, use the whole frame."
)
MISSING_FRAME_NOTICE = (
    "This model compares sizes as fractions of the frame, so a shape in a cropped image is unknown: "
    "use the whole frame."
)


class SizedShape(NamedTuple):
    """The result of `SizeBasis.prepare_shape`."""

    shape: Shape  # with any assumed scale or frame
    notice: str = ""  # tells the user of an assumption, or why the size is not comparable
    is_comparable: bool = True


@dataclass(frozen=True, eq=False)
class SizeBasis:
    """What the `samples` of a model with `settings` know of their size."""

    samples: Sequence[Sample]
    settings: Settings

    @cached_property
    def unit(self) -> SizeUnit | None:
        """The requested unit, or else the first that every sample has. None without the setting `sized`."""
        if not self.settings.sized:
            return None
        if self.settings.size_unit != SizeUnit.AUTO and not self._count_missing(self.settings.size_unit):
            return self.settings.size_unit
        if self.samples and not self._count_missing(SizeUnit.MILLIMETRES):
            return SizeUnit.MILLIMETRES
        return SizeUnit.FRAME if self._has_camera_frames else SizeUnit.PIXELS

    @cached_property
    def resolved_settings(self) -> Settings:
        """`settings` with `unit` as the `size_unit`, for trainers and classifiers."""
        return replace(self.settings, size_unit=self.unit) if self.unit else self.settings

    def check_requested_unit(self) -> None:
        """Raise `ShapescopeError` if a sample lacks the unit that the setting `size_unit` names."""
        unit = self.settings.size_unit
        if self.unit and (missing_count := self._count_missing(unit)):
            requirement = "a scale" if unit == SizeUnit.MILLIMETRES else "the size of its frame"
            raise ShapescopeError(
                f"size_unit={unit} needs {requirement} for every sample, and {missing_count:,} of "
                f"{len(self.samples):,} have none: leave those out, or set size_unit=auto."
            )

    def describe_unit(self) -> str:
        """Tell the user which unit is in use, why no better one is, and what must stay fixed."""
        if self.unit is None:
            return ""
        if self.unit == SizeUnit.MILLIMETRES:
            return "Size is in millimetres: keep the mat in view, or give a scale."
        if not self.samples:
            return "Size is in millimetres if every sample has a scale, or else a fraction of the frame."
        if self.unit == SizeUnit.FRAME:
            text = "Size is a fraction of the frame: keep the camera's distance and zoom."
        else:
            text = "Size is in pixels: keep the camera's distance, zoom and resolution."
        return text if self.unit == self.settings.size_unit else f"{text} {self._describe_cause()}".rstrip()

    def prepare_shape(self, shape: Shape) -> SizedShape:
        """Give a shape that lacks `unit` the scale or the frame that all samples share, if they do."""
        if self.unit == SizeUnit.MILLIMETRES and shape.scale is None:
            mm_per_pixel = self._infer_mm_per_pixel(shape)
            if mm_per_pixel is None:
                return SizedShape(shape, MISSING_SCALE_NOTICE, is_comparable=False)
            return SizedShape(replace(shape, scale=Scale.from_factor(mm_per_pixel)), ASSUMED_DISTANCE_NOTICE)
        if self.unit == SizeUnit.FRAME and not self._is_in_frame(shape):
            if len(set(map(min, self._frame_sizes))) != 1:
                return SizedShape(shape, MISSING_FRAME_NOTICE, is_comparable=False)
            return SizedShape(replace(shape, frame_size=min(self._frame_sizes)), ASSUMED_RESOLUTION_NOTICE)
        return SizedShape(shape)

    def _count_missing(self, unit: SizeUnit) -> int:
        if unit == SizeUnit.MILLIMETRES:
            return sum(sample.mm_per_pixel is None for sample in self.samples)
        return sum(sample.frame_size is None for sample in self.samples) if unit == SizeUnit.FRAME else 0

    def _describe_cause(self) -> str:
        sample_count = len(self.samples)
        sentences = []
        if (unscaled_count := self._count_missing(SizeUnit.MILLIMETRES)) < sample_count:
            sentences.append(
                f"Samples without a scale prevent millimetres: {unscaled_count:,} of {sample_count:,}."
            )
        if self.unit == SizeUnit.PIXELS:
            if frameless_count := self._count_missing(SizeUnit.FRAME):
                sentences.append(
                    f"Samples whose frame is not known, as in an older model: {frameless_count:,} of "
                    f"{sample_count:,}."
                )
            else:
                sentences.append("The samples' images look cropped, not like whole frames.")
        return " ".join(sentences)

    @cached_property
    def _frame_sizes(self) -> set[FrameSize]:
        return {sample.frame_size for sample in self.samples if sample.frame_size}

    @cached_property
    def _fills(self) -> list[float]:
        return [
            _compute_fill(sample.box_size, sample.frame_size) for sample in self.samples if sample.frame_size
        ]

    @cached_property
    def _max_frame_fill(self) -> float:
        """The fill from which an image with the proportions of the samples' frames is a crop."""
        return max(MIN_SIMILAR_CROP_FILL, MAX_SHARED_RATIO * max(self._fills, default=0))

    @cached_property
    def _has_camera_frames(self) -> bool:
        """Whether the samples' images are whole frames. A crop's size follows that of its object."""
        if not self.samples or self._count_missing(SizeUnit.FRAME):
            return False
        framed_sizes = {
            sample.frame_size
            for sample in self.samples
            if sample.frame_size and _is_camera_frame(sample.box_size, sample.frame_size)
        }
        has_one_size = len(self._frame_sizes) == 1 and min(self._fills) < MIN_CROP_FILL
        return has_one_size or framed_sizes == self._frame_sizes

    def _is_in_frame(self, shape: Shape) -> bool:
        frame_size = shape.frame_size
        if frame_size is None:
            return False
        if frame_size in self._frame_sizes or self.settings.size_unit == SizeUnit.FRAME:
            return True
        return _is_camera_frame(shape.box[2:], frame_size) or (
            _has_aspect_ratio(frame_size, [max(size) / min(size) for size in self._frame_sizes])
            and _compute_fill(shape.box[2:], frame_size) < self._max_frame_fill
        )

    def _infer_mm_per_pixel(self, shape: Shape) -> float | None:
        if shape.frame_size and self._has_camera_frames and self._is_in_frame(shape):
            return self._shared_view_length and self._shared_view_length / min(shape.frame_size)
        return self._shared_mm_per_pixel

    @cached_property
    def _shared_view_length(self) -> float | None:
        """The millimetres along the shorter side of every sample's frame, or None if they differ."""
        return _find_shared_value(
            [
                sample.mm_per_pixel * min(sample.frame_size)
                for sample in self.samples
                if sample.mm_per_pixel and sample.frame_size
            ]
        )

    @cached_property
    def _shared_mm_per_pixel(self) -> float | None:
        return _find_shared_value([sample.mm_per_pixel for sample in self.samples if sample.mm_per_pixel])


def _find_shared_value(values: list[float]) -> float | None:
    return statistics.median(values) if values and max(values) <= MAX_SHARED_RATIO * min(values) else None


def _compute_fill(box_size: tuple[int, int], frame_size: FrameSize) -> float:
    return min(box_size[0] / frame_size[0], box_size[1] / frame_size[1])


def _has_aspect_ratio(frame_size: FrameSize, aspect_ratios: Sequence[float]) -> bool:
    ratio = max(frame_size) / min(frame_size)
    return any(math.isclose(ratio, other, rel_tol=ASPECT_RATIO_TOLERANCE) for other in aspect_ratios)


def _is_camera_frame(box_size: tuple[int, int], frame_size: FrameSize) -> bool:
    """Return whether an image has a camera's proportions, and is not its object's box with a margin."""
    if frame_size == (DEFAULT_SIDE_LENGTH, DEFAULT_SIDE_LENGTH):  # the canvas of Draw
        return True
    margin_difference = abs((frame_size[0] - box_size[0]) - (frame_size[1] - box_size[1]))
    return (
        min(frame_size) >= MIN_CAMERA_SIDE
        and _has_aspect_ratio(frame_size, CAMERA_ASPECT_RATIOS)
        and _compute_fill(box_size, frame_size) < MIN_CROP_FILL
        and margin_difference > MAX_CROP_MARGIN_DIFFERENCE * min(frame_size)
    )

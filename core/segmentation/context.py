"""What a segmentation mode is given, and the interface that it implements."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from shapescope.core.segmentation.image_ops import MAX_WORKING_PIXELS, convert_to_rgb, downsample
from shapescope.core.segmentation.mask_refinement import upsample_mask
from shapescope.core.segmentation.options import WHOLE_FRAME, Segmentation
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.utils.array_types import ImageArray, Mask

MIN_OBJECT_WORKING_PIXELS = 32  # that an object of `least_size` covers after downsampling


@dataclass(frozen=True, eq=False)
class SegmentationContext:
    """One image to segment, with its options and, in a video, its timestamp in seconds."""

    image: ImageArray  # 8-bit RGB or grey
    options: Segmentation
    timestamp: float | None  # of a video frame, in seconds; None for a still
    only_hands: bool = False  # as in `Settings`

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of `options.region`."""
        return (self.options.region or WHOLE_FRAME).get_window(self.image.shape)

    @cached_property
    def cropped_image(self) -> ImageArray:
        """The image within `window`."""
        return np.ascontiguousarray(self.image[self.window])

    def segment_downsampled(self, image: ImageArray, find_mask: Callable[[ImageArray], Mask]) -> Mask:
        """Apply `find_mask` to a downsampled RGB copy of `image`, and locate its edges at full resolution."""
        image = convert_to_rgb(image)
        pixel_count = image.shape[0] * image.shape[1]
        required_pixels = MIN_OBJECT_WORKING_PIXELS * pixel_count // (self.options.least_size or pixel_count)
        downsampled_image, factor = downsample(image, max(MAX_WORKING_PIXELS, required_pixels))
        return upsample_mask(find_mask(downsampled_image), downsampled_image, image, factor)


class SegmentationMode(Protocol):
    """One way to find the foreground. An instance holds the state of one video."""

    def segment(self, context: SegmentationContext) -> SegmentationResult:
        """Segment the image. The result's arrays have the size of `context.cropped_image`."""

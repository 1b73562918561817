"""The image at the network's resolution, with the derived images that several steps share."""

from dataclasses import dataclass
from functools import cached_property

import cv2

from shapescope.core.segmentation.image_ops import compute_local_ranges
from shapescope.core.utils.array_types import Array, ImageArray


@dataclass(frozen=True, eq=False)
class CoarseImage:
    """An RGB image whose grey levels and local ranges are computed once."""

    rgb: ImageArray  # (height, width, 3) uint8

    @cached_property
    def grey(self) -> Array:
        """The (height, width) 8-bit grey levels."""
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)

    @cached_property
    def local_ranges(self) -> Array:
        """The (height, width) range of grey levels within 3 × 3 pixels."""
        return compute_local_ranges(self.grey)

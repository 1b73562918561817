"""Conversion of decoded frames to the images that a player shows."""

import struct

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from shapescope.core.utils.array_types import ImageArray

MAX_PIXEL_ASPECT_RATIO = 10  # a more extreme ratio, or its inverse, is treated as invalid
IDENTITY_MATRIX = (1, 0, 0, 0, 1, 0, 0, 0, 1)


class DisplayConverter:
    """Converts frames to RGB with square pixels, oriented by the display matrix of `first_frame`."""

    def __init__(self, first_frame: av.VideoFrame) -> None:
        self._reformatter = VideoReformatter()
        side_data = first_frame.side_data.get("DISPLAYMATRIX")
        matrix = IDENTITY_MATRIX if side_data is None else struct.unpack("9i", bytes(side_data))
        x_from_x, y_from_x, _, x_from_y, y_from_y, *_ = matrix
        self._is_transposed = abs(y_from_x) > abs(x_from_x)
        self._is_x_flipped = (x_from_y if self._is_transposed else x_from_x) < 0
        self._is_y_flipped = (y_from_x if self._is_transposed else y_from_y) < 0

    def convert_frame(self, frame: av.VideoFrame, pixel_aspect_ratio: float) -> ImageArray:
        """Return `frame` as a (height, width, 3) uint8 array, its width scaled by `pixel_aspect_ratio`."""
        width = frame.width
        if 1 / MAX_PIXEL_ASPECT_RATIO <= pixel_aspect_ratio <= MAX_PIXEL_ASPECT_RATIO:
            width = max(round(width * pixel_aspect_ratio), 1)
        rgb_frame = self._reformatter.reformat(frame, width=width, format="rgb24", threads=1)
        image: ImageArray = np.ascontiguousarray(rgb_frame.to_ndarray())
        if self._is_transposed:
            image = cv2.transpose(image)
        if self._is_x_flipped:
            image = cv2.flip(image, 1)
        if self._is_y_flipped:
            image = cv2.flip(image, 0)
        return image

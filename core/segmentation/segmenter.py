"""The entry point to every segmentation mode."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapescope.core.segmentation.binary_image import extract_binary_mask
from shapescope.core.segmentation.borders import BorderFinder, Window
from shapescope.core.segmentation.context import SegmentationContext, SegmentationMode
from shapescope.core.segmentation.face_detection import FaceDetector
from shapescope.core.segmentation.grabcut import run_grabcut
from shapescope.core.segmentation.hand_selection import select_hands
from shapescope.core.segmentation.image_ops import convert_to_rgb
from shapescope.core.segmentation.label_image import extract_label_image
from shapescope.core.segmentation.mask_refinement import trim_fringe
from shapescope.core.segmentation.mat_eraser import MatEraser
from shapescope.core.segmentation.mat_finder import Mat, MatFinder
from shapescope.core.segmentation.options import WHOLE_FRAME, Mode, Region, Segmentation
from shapescope.core.segmentation.person_removal import remove_people
from shapescope.core.segmentation.polarity import orient_mask
from shapescope.core.segmentation.registry import MODE_CLASSES
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.utils.array_types import Array, ImageArray

SMALL_OBJECT_PIXELS = 200  # under this `least_size`, a blurred fringe is a large part of an object


class Segmenter:
    """Segments the frames of one video, or one still. It keeps each mode's state between frames."""

    def __init__(self) -> None:
        self._modes: dict[Mode, SegmentationMode] = {}
        self._face_detector = FaceDetector()
        self._border_finder = BorderFinder()
        self._mat_finder = MatFinder()
        self._mat_eraser: MatEraser | None = None

    def segment(
        self,
        image: ImageArray,
        options: Segmentation,
        timestamp: float | None = None,
        path: Path | None = None,
        *,
        only_hands: bool = False,
    ) -> SegmentationResult:
        """Find the foreground. While the measuring mat is in view, that is what lies on it.

        Parameters
        ----------
        image : ndarray of shape (height, width, 3) or (height, width)
            8-bit RGB or grey, or a boolean mask.
        options : Segmentation
        timestamp : float, optional
            Of a video frame, in seconds. Without one the image is a still, which may take longer.
        path : Path, optional
            The file of a still. A tightly cropped mask takes the polarity of the masks beside it.
        only_hands : bool
            Whether to leave out all but hands. It overrides `options.without_people`, and ignores a mat.
        """
        if only_hands and options.without_people:
            options = replace(options, without_people=False)
        mat = None if only_hands else self._mat_finder.find_mat(image, timestamp)
        if options.cutout and image.dtype != bool:
            # The user corrects any wrong hole with a stroke.
            return SegmentationResult(run_grabcut(image, options.cutout), has_reliable_holes=True, mat=mat)
        if mat:
            return self._segment_mat(SegmentationContext(image, options, timestamp), mat)
        is_still = timestamp is None
        has_empty_scene = options.mode == Mode.BACKGROUND and options.background is not None
        if image.dtype != bool and not has_empty_scene:
            picture = self._border_finder.find_picture(image, is_still=is_still)
            region = picture and _intersect_region(options.region or WHOLE_FRAME, picture, image.shape)
            if picture and region:
                context = SegmentationContext(image, replace(options, region=region), timestamp, only_hands)
                result = self._segment_picture(context, picture, path)
                # An empty rectangle with a margin on all sides is itself the object.
                has_margin = picture[0].start > 0 and picture[1].start > 0
                if result.mask.any() or not (is_still and has_margin):
                    return result
        return self._segment_picture(SegmentationContext(image, options, timestamp, only_hands), None, path)

    def _segment_mat(self, context: SegmentationContext, mat: Mat) -> SegmentationResult:
        """Segment what lies on `mat`, in a copy of the image without its print and its surroundings."""
        image = context.image
        options = context.options
        if self._mat_eraser is None or self._mat_eraser.mat is not mat:
            self._mat_eraser = MatEraser(mat, image.shape)
        eraser = self._mat_eraser
        region = _intersect_region(options.region or WHOLE_FRAME, eraser.window, image.shape)
        if region is None:  # the user's region is beside the mat
            return replace(self._segment_picture(context, None, None), mat=mat)
        if options.mode == Mode.BACKGROUND:  # the mat would differ from a scene that was captured without it
            options = replace(options, mode=Mode.AUTO, background=None)
        context = replace(context, image=eraser.erase_mat(image), options=replace(options, region=region))
        result = self._segment_picture(context, eraser.window, None)
        return replace(_map_arrays(result, lambda array: array * eraser.interior), mat=mat)

    def _segment_picture(
        self, context: SegmentationContext, picture: Window | None, path: Path | None
    ) -> SegmentationResult:
        """Segment `context.window`, which lies within `picture`, into arrays of the whole image's size."""
        image = context.image
        result = _read_ready_made(np.ascontiguousarray(image[picture]) if picture else image, context, path)
        if context.options.region is None:
            return result or self._run_mode(context)
        window = context.window
        if result is None:
            result = self._run_mode(context)
        else:
            if picture:
                result = _map_arrays(result, lambda array: _pad_array(array, picture, image.shape))
            result = _map_arrays(result, lambda array: array[window])
        return replace(
            _map_arrays(result, lambda array: _pad_array(array, window, image.shape)), window=window
        )

    def _run_mode(self, context: SegmentationContext) -> SegmentationResult:
        options = context.options
        if options.mode not in self._modes:
            self._modes[options.mode] = MODE_CLASSES[options.mode]()
        result = self._modes[options.mode].segment(context)
        if result.instance_labels is not None:  # the network has placed its edges, and left people out
            return result
        mask = np.ascontiguousarray(result.mask)
        if options.least_size and options.least_size < SMALL_OBJECT_PIXELS:
            mask = trim_fringe(mask, convert_to_rgb(context.cropped_image))
        if options.without_people:
            mask = remove_people(mask, context.cropped_image, self._face_detector.compute_head_mask(context))
        if context.only_hands:
            mask = select_hands(mask, context)
        return replace(result, mask=mask)


def _read_ready_made(
    image: ImageArray, context: SegmentationContext, path: Path | None
) -> SegmentationResult | None:
    """Return the objects of a mask or a label image, or None if the mode has to find them."""
    if image.dtype == bool:
        return SegmentationResult(image, is_exact=True, has_reliable_holes=True)
    if not context.options.accepts_binary_images:
        return None
    # Video compression keeps no ids, and its flat blocks would pass for them.
    if context.timestamp is None and (result := extract_label_image(image)):
        return result
    mask = extract_binary_mask(image)
    return None if mask is None else orient_mask(mask, image, context.options.polarity, path)


def _intersect_region(region: Region, picture: Window, image_shape: tuple[int, ...]) -> Region | None:
    rows, columns = picture
    height, width = image_shape[:2]
    left = max(region.left, columns.start / width)
    top = max(region.top, rows.start / height)
    right = min(region.right, columns.stop / width)
    bottom = min(region.bottom, rows.stop / height)
    return Region(left, top, right, bottom) if left < right and top < bottom else None


def _map_arrays(result: SegmentationResult, transform: Callable[[Array], Array]) -> SegmentationResult:
    labels = None if result.instance_labels is None else transform(result.instance_labels)
    return replace(result, mask=transform(result.mask), instance_labels=labels)


def _pad_array(cropped: Array, window: Window, image_shape: tuple[int, ...]) -> Array:
    padded = np.zeros(image_shape[:2], cropped.dtype)
    padded[window] = cropped
    return padded

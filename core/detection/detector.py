"""From an image to its shapes, in ordered steps."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from shapescope.core.descriptors.pixel_crop import attach_pixels
from shapescope.core.detection.cut_drawings import close_along_frame
from shapescope.core.detection.frame_cuts import measure_margins
from shapescope.core.detection.hands import remove_forearms
from shapescope.core.detection.highlights import fill_highlights
from shapescope.core.detection.instance_tracing import trace_instances, trace_patch
from shapescope.core.detection.occlusion import OcclusionMarker
from shapescope.core.detection.scaling import attach_scale
from shapescope.core.detection.selection import ClickSelection
from shapescope.core.geometry.outline import (
    MAX_SHAPE_COUNT,
    MIN_COMPONENT_PIXELS,
    MIN_SMALL_OBJECT_COUNT,
    is_noise,
    trace_components,
)
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.geometry.shape import Shape
from shapescope.core.geometry.stroke_filling import are_closed_drawings, fill_outlines
from shapescope.core.io.images import convert_to_image
from shapescope.core.segmentation.image_ops import select_components
from shapescope.core.segmentation.options import Segmentation
from shapescope.core.segmentation.prompting import Patch
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.segmentation.segmenter import Segmenter
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Box, ImageArray, Mask
from shapescope.core.utils.timing import PipelineStage, StageTimer

MAX_VIDEO_SHAPES = 64  # in a frame, which bounds its time
MIN_SMALL_OBJECT_PIXELS = 5  # of each of many small objects; alone, one needs `MIN_COMPONENT_PIXELS`


@dataclass(frozen=True, eq=False)
class Detection:
    """The shapes of one image, and counts of the components that were left out."""

    segmentation_result: SegmentationResult
    shapes: list[Shape]  # largest first
    small_count: int = 0  # components that were left out as too small
    excess_count: int = 0  # those that were left out since there were too many
    is_noise: bool = False
    clicked_shape: Shape | None = None  # the latest that a click added
    is_filled: bool = False  # pen outlines were filled

    @property
    def foreground(self) -> Mask:
        """What segmentation found, with specks and forearms, and with pen outlines not yet filled."""
        return self.segmentation_result.mask

    @cached_property
    def mask(self) -> Mask:
        """The pixels of `shapes` and of their forearms, as a boolean array of shape (height, width)."""
        if not self.is_filled and np.count_nonzero(self.foreground) == sum(
            shape.area for shape in self.shapes
        ):
            return self.foreground
        mask = np.zeros_like(self.foreground)
        hand_mask = np.zeros_like(self.foreground)
        for shape in self.shapes:
            pixels = shape.mask()
            own_pixels = pixels & self.foreground[shape.box_slices]  # without the pinholes, as `area` is
            mask[shape.box_slices] |= own_pixels if np.count_nonzero(own_pixels) >= shape.area else pixels
            if shape.is_hand:
                hand_mask[shape.box_slices] |= pixels
        if hand_mask.any():
            mask |= select_components(self.foreground, hand_mask)
        return mask


class ShapeDetector:
    """Finds the shapes in the frames of one video, or in one still."""

    def __init__(self) -> None:
        self._segmenter = Segmenter()
        self._selection = ClickSelection()
        self._occlusion_marker = OcclusionMarker()

    def detect(
        self,
        image: ImageArray,
        settings: Settings,
        segmentation: Segmentation | None = None,
        timestamp: float | None = None,
        timer: StageTimer | None = None,
        path: Path | None = None,
        scale: ManualScale | None = None,
    ) -> Detection:
        """Segment, trace, fill highlights, filter, fill strokes, apply clicks, mark occlusion, and scale.

        Parameters
        ----------
        image : ndarray of shape (height, width, 3) or (height, width)
        settings : Settings
            Those of the model.
        segmentation : Segmentation, optional
            Replaces `settings.segmentation`.
        timestamp : float, optional
            Of a video frame, in seconds. Without one the image is a still.
        timer : StageTimer, optional
            Receives the time that segmentation takes.
        path : Path, optional
            The file of a still. A tightly cropped mask takes the polarity of the masks beside it.
        scale : ManualScale, optional
            That of the shapes, unless the measuring mat is in view.
        """
        source_image = convert_to_image(image)
        image = np.asarray(source_image)  # without the colours of a cut-out
        options = segmentation or settings.segmentation
        result = self._segmenter.segment(image, options, timestamp, path, only_hands=settings.only_hands)
        patches = self._selection.segment_selected(image, options.clicks, timestamp or 0)
        if timer:
            timer.end_stage(PipelineStage.SEGMENTATION)
        max_count = MAX_SHAPE_COUNT if timestamp is None else MAX_VIDEO_SHAPES
        detection = _trace_result(result, options, max_count)
        has_reliable_holes = detection.is_noise or result.has_reliable_holes
        if not has_reliable_holes and fill_highlights(result.mask, detection.shapes, image):  # in place
            _label_filled_holes(result, detection.shapes)
            detection = _trace_result(result, options, max_count)
        if not result.is_exact and options.least_size is None:
            detection = _remove_small_shapes(detection, result.min_relative_area)
        if options.least_size:  # the user asked for these to be left out
            detection = replace(detection, small_count=0)
        instances = set(detection.shapes)
        if settings.fill_outlines and not detection.is_noise:
            detection = _fill_drawings(detection, options.least_size)
        if settings.only_hands and not detection.is_noise:
            detection = replace(detection, shapes=remove_forearms(detection.shapes, result))
        if result.window:
            shapes = [_mark_cut_off(shape, result.frame_box) for shape in detection.shapes]
            detection = replace(detection, shapes=shapes)
        detection = _add_patches(detection, patches)
        detection = _remove_shapes(detection, self._selection.track_removed_shapes(detection.shapes))
        shapes = detection.shapes
        is_hand_mask = settings.only_hands and result.is_exact  # its wrist may end at the border
        if not is_hand_mask and not detection.is_noise:
            shapes = self._occlusion_marker.mark_shapes(
                shapes, detection.segmentation_result, instances, is_video=timestamp is not None
            )
        is_exact = (result.is_exact and not result.mat) or detection.is_noise or image.dtype == bool
        shapes = attach_scale(shapes, image, result.mat, scale, is_exact=is_exact)
        if settings.appearance:
            shapes = [attach_pixels(shape, source_image) for shape in shapes]
        return _replace_shapes(detection, shapes)


def find_shapes(
    image: ImageArray, settings: Settings, segmentation: Segmentation | None = None, path: Path | None = None
) -> tuple[Mask, list[Shape]]:
    """Find the foreground of a still, and its shapes, largest first. See `ShapeDetector.detect`."""
    detection = ShapeDetector().detect(image, settings, segmentation, path=path)
    return detection.foreground, detection.shapes


def _replace_shapes(detection: Detection, shapes: list[Shape]) -> Detection:
    """Replace each shape by the copy that has its index in `shapes`."""
    clicked_shape = None
    if detection.clicked_shape in detection.shapes:
        clicked_shape = shapes[detection.shapes.index(detection.clicked_shape)]
    return replace(detection, shapes=shapes, clicked_shape=clicked_shape)


def _trace_result(result: SegmentationResult, options: Segmentation, max_count: int) -> Detection:
    if result.instance_labels is not None:
        return Detection(result, *trace_instances(result, options.least_size, max_count))
    has_noise = is_noise(result.mask)
    traced = trace_components(
        result.mask,
        options.least_size,
        MAX_VIDEO_SHAPES if has_noise else max_count,
        is_exact=result.is_exact,
    )
    return Detection(result, *traced, is_noise=has_noise)


def _fill_drawings(detection: Detection, min_area: int | None) -> Detection:
    result = detection.segmentation_result
    if result.is_annotation and not are_closed_drawings(detection.shapes):
        return detection
    height, width = result.mask.shape
    shapes = fill_outlines(detection.shapes, (width, height), min_area, is_exact=result.is_exact)
    if shapes is detection.shapes:
        return detection
    solid_shapes = set(detection.shapes)
    shapes = [
        shape
        if shape in solid_shapes
        else close_along_frame(shape, result.frame_box, is_exact=result.is_exact)
        for shape in shapes
    ]
    return replace(detection, shapes=sorted(shapes, key=lambda shape: -shape.area), is_filled=True)


def _label_filled_holes(result: SegmentationResult, shapes: list[Shape]) -> None:
    """Give the pixels that `fill_highlights` added to the mask the label of the shape around them."""
    if result.instance_labels is not None:
        for shape in (shape for shape in shapes if shape.holes):
            labels = result.instance_labels[shape.box_slices]
            is_filled = shape.filled.mask() & result.mask[shape.box_slices] & (labels == 0)
            labels[is_filled] = labels[shape.mask()][0]


def _remove_small_shapes(detection: Detection, min_relative_area: float) -> Detection:
    """Remove shapes under a minimum area, which is lower if at least `MIN_SMALL_OBJECT_COUNT` are small."""
    areas = np.array([shape.area for shape in detection.shapes])
    small_count = np.count_nonzero((areas >= MIN_SMALL_OBJECT_PIXELS) & (areas < MIN_COMPONENT_PIXELS))
    min_area = MIN_SMALL_OBJECT_PIXELS if small_count >= MIN_SMALL_OBJECT_COUNT else MIN_COMPONENT_PIXELS
    min_area = max(min_area, min_relative_area * areas.max(initial=0))
    shapes = [shape for shape in detection.shapes if shape.area >= min_area]
    removed_count = int(np.count_nonzero((areas >= MIN_SMALL_OBJECT_PIXELS) & (areas < min_area)))
    return replace(detection, shapes=shapes, small_count=detection.small_count + removed_count)


def _add_patches(detection: Detection, patches: list[Patch]) -> Detection:
    """Add the clicked objects, replacing each shape that they cover by more than half."""
    if not patches:
        return detection
    is_selected = np.zeros_like(detection.foreground)
    for patch in patches:
        is_selected[patch.window] |= patch.mask
    covered = [
        shape for shape in detection.shapes if is_selected[shape.box_slices][shape.mask()].mean() > 0.5
    ]
    detection = _remove_shapes(detection, covered)
    added = [trace_patch(patch, is_selected.shape) for patch in patches]
    shapes = sorted([*detection.shapes, *added], key=lambda shape: -shape.area)
    return replace(
        detection,
        segmentation_result=replace(detection.segmentation_result, mask=detection.foreground | is_selected),
        shapes=shapes,
        clicked_shape=added[-1],
    )


def _remove_shapes(detection: Detection, removed: list[Shape]) -> Detection:
    if not removed:
        return detection
    mask = detection.foreground.copy()
    for shape in removed:
        mask[shape.box_slices] &= ~shape.mask()
    return replace(
        detection,
        segmentation_result=replace(detection.segmentation_result, mask=mask),
        shapes=[shape for shape in detection.shapes if shape not in removed],
    )


def _mark_cut_off(shape: Shape, frame_box: Box) -> Shape:
    cut_off = min(measure_margins(shape.box, frame_box)) <= 0
    return shape if cut_off == shape.cut_off else replace(shape, cut_off=cut_off)

"""Detection of foreground masks that are too poor to classify."""

from enum import Enum, auto

from shapescope.core.geometry.shape import Shape
from shapescope.core.pipeline import FrameResult
from shapescope.core.segmentation.options import WHOLE_FRAME, Segmentation
from shapescope.core.utils.array_types import Mask, get_border_pixels

MAX_FOREGROUND_FRACTION = 0.6  # of the region's pixels
MAX_COMPONENT_COUNT = 23
MAX_WRIST_FRACTION = 0.2  # of a hand's outline, that may lie along the edge of the image
FOREGROUND_SAMPLE_COUNT = 64  # along the mask's longer side, for estimating the foreground fraction


class MaskIssue(Enum):
    """The defects of a mask, most severe first."""

    TOO_MUCH_FOREGROUND = auto()
    TOO_MANY_COMPONENTS = auto()
    CUT_OFF = auto()  # every shape touches the edge


def diagnose_mask(frame_result: FrameResult, options: Segmentation) -> MaskIssue | None:
    """Return the most severe defect of the mask that `options` produced, or None if it has none."""
    detection = frame_result.detection
    if options.cutout or detection.segmentation_result.is_exact:
        return None
    region = options.region or WHOLE_FRAME
    mask = detection.foreground[region.get_window(detection.foreground.shape)]
    shapes = detection.shapes
    # Close-ups and crowded scenes are valid results of the network, which alone produces instance labels.
    if detection.segmentation_result.instance_labels is None:
        if _estimate_foreground_fraction(mask) > MAX_FOREGROUND_FRACTION:
            return MaskIssue.TOO_MUCH_FOREGROUND
        if len(shapes) > MAX_COMPONENT_COUNT and options.least_size is None:
            return MaskIssue.TOO_MANY_COMPONENTS
    if shapes and all(shape.cut_off for shape in shapes) and not _is_cut_off_at_wrist(shapes[0], mask):
        return MaskIssue.CUT_OFF
    return None


def _estimate_foreground_fraction(mask: Mask) -> float:
    stride = max(max(mask.shape) // FOREGROUND_SAMPLE_COUNT, 1)
    return mask[::stride, ::stride].mean()


def _is_cut_off_at_wrist(shape: Shape, mask: Mask) -> bool:
    return shape.is_hand and get_border_pixels(mask).sum() <= MAX_WRIST_FRACTION * len(shape.outline)

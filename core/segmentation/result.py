"""What a segmentation mode returns."""

from dataclasses import dataclass

from shapescope.core.segmentation.mat_finder import Mat
from shapescope.core.utils.array_types import Array, Box, Mask


@dataclass(frozen=True, eq=False)
class SegmentationResult:
    """The foreground of an image.

    Attributes
    ----------
    mask : ndarray of bool, shape (height, width)
        The foreground. It includes the forearm of a free hand.
    instance_labels : ndarray of uint16, shape (height, width), or None
        A number for each object and 0 elsewhere, if the mode separates touching objects. Without it,
        each 8-connected component of `mask` is an object.
    instance_kinds : ndarray, or None
        The `InstanceKind` of each number in `instance_labels`.
    is_exact : bool
        The image was a mask already, so even a few pixels are intended.
    has_reliable_holes : bool
        No hole in the mask is a specular highlight.
    min_relative_area : float
        Components smaller than this fraction of the largest are artefacts of the mode.
    is_annotation : bool
        The image was a label image on black, whose thin objects are not the strokes of one drawing.
    is_polarity_ambiguous : bool
        The image was a tightly cropped mask, and nothing tells which of its tones is the foreground.
    window : (slice, slice) or None
        The rows and columns that were segmented, if a region or a border left out the others.
    coarse_skin_mask : ndarray of bool, shape (rows, columns), or None
        All hands and forearms, including those that hold an object, if the mode finds them. It spans
        `frame_box`, at a resolution of its own.
    mat : Mat or None
        The measuring mat, if it is in view.
    """

    mask: Mask
    instance_labels: Array | None = None
    instance_kinds: Array | None = None
    is_exact: bool = False
    has_reliable_holes: bool = False
    min_relative_area: float = 0.0
    is_annotation: bool = False
    is_polarity_ambiguous: bool = False
    window: tuple[slice, slice] | None = None
    coarse_skin_mask: Mask | None = None
    mat: Mat | None = None

    @property
    def frame_box(self) -> Box:
        """The x, y, width and height of the pixels that were segmented."""
        height, width = self.mask.shape
        rows, columns = self.window or (slice(0, height), slice(0, width))
        return columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start

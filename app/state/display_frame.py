"""A frame together with everything that the window paints for it."""

from dataclasses import dataclass, field

from shapescope.app.state.overlay_geometry import OverlayGeometry
from shapescope.core.detection.tracking import Tracker
from shapescope.core.mask_diagnostics import MaskIssue
from shapescope.core.segmentation.mat_finder import Mat
from shapescope.core.sources.base import Frame
from shapescope.core.utils.array_types import Array, Mask
from shapescope.core.utils.timing import StageTimer


@dataclass(frozen=True, eq=False)
class DisplayFrame:
    """A frame and its overlay in one object, so that the overlay never lags behind the image."""

    frame: Frame
    pixels: Array  # BGRA, possibly downsampled
    timer: StageTimer  # started when the frame was read
    progress_message: str = ""  # why the frame could not be analysed yet

    # The remaining fields are set only for an analysed frame.
    mask: Mask | None = None
    mask_pixels: Array | None = None  # BGRA, downsampled for the preview
    geometries: list[OverlayGeometry] = field(default_factory=list)  # largest object first
    mask_issue: MaskIssue | None = None
    small_count: int = 0  # as in `Detection`
    excess_count: int = 0  # as in `Detection`
    is_noise: bool = False  # as in `Detection`
    clicked_id: int | None = None  # of the object that was most recently added by a click
    tracker: Tracker | None = None  # object ids are comparable only between frames with the same tracker
    mat: Mat | None = None  # the measuring mat, if it is in view

    @property
    def frame_size(self) -> tuple[int, int]:
        height, width = self.frame.image.shape[:2]
        return width, height

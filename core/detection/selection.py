"""The objects that the user has clicked on, to add them or to remove them, followed through a video."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapescope.core.geometry.shape import Shape
from shapescope.core.segmentation.image_ops import convert_to_rgb, downsample
from shapescope.core.segmentation.network import VIDEO_PIXELS
from shapescope.core.segmentation.options import WHOLE_FRAME, Click
from shapescope.core.segmentation.prompting import Patch, get_window_around, segment_at_point
from shapescope.core.segmentation.region_growing import grow_region
from shapescope.core.utils.array_types import Box, ImageArray, Points

CROP_PIXELS = 160 * 160  # the network's input area, for a selected object in each frame
FLOW_PIXELS = 250_000  # the maximum area of the image on which optical flow is computed
MIN_BOX_IOU = 0.4  # between the boxes of one object in consecutive frames
LOST_TIMEOUT_SECONDS = 1.0  # after which a selected object that is not found is forgotten
MAX_SELECTED_COUNT = 4  # each costs a run of the network; a further click replaces the oldest


@dataclass(eq=False)
class _SelectedObject:
    patch: Patch  # where it is expected
    point: Points  # well inside `patch`
    found_timestamp: float
    is_grown: bool  # the network missed it at the click, so only region growing follows it
    is_visible: bool = True  # it was found in the latest frame

    @property
    def box(self) -> Box:
        return self.patch.compute_box()


def compute_box_iou(first: Box, second: Box) -> float:
    """Return the intersection over union of two (x, y, width, height) boxes."""
    width = min(first[0] + first[2], second[0] + second[2]) - max(first[0], second[0])
    height = min(first[1] + first[3], second[1] + second[3]) - max(first[1], second[1])
    intersection = max(width, 0) * max(height, 0)
    return intersection / (first[2] * first[3] + second[2] * second[3] - intersection)


def _contains_point(box: Box, point: Points) -> bool:
    return bool(box[0] <= point[0] + 0.5 <= box[0] + box[2] and box[1] <= point[1] + 0.5 <= box[1] + box[3])


class ClickSelection:
    """Applies each of `Segmentation.clicks` once, and then follows what it added or removed."""

    def __init__(self) -> None:
        self._applied_clicks: tuple[Click, ...] = ()
        self._selected: list[_SelectedObject] = []
        self._removed_boxes: list[Box] = []
        self._previous_grey: ImageArray | None = None

    def segment_selected(self, image: ImageArray, clicks: tuple[Click, ...], timestamp: float) -> list[Patch]:
        """Apply the new `clicks`, and return a mask for each selected object in `image`, oldest first."""
        if clicks[: len(self._applied_clicks)] != self._applied_clicks:
            self._applied_clicks = ()
            self._selected = []
            self._removed_boxes = []
        new_clicks = clicks[len(self._applied_clicks) :]
        self._applied_clicks = clicks
        if not new_clicks and not self._selected:
            return []
        image = convert_to_rgb(image)
        self._track_objects(image, timestamp)
        for click in new_clicks:
            self._apply_click(image, click, timestamp)
        self._selected = [
            target
            for target in self._selected
            if abs(timestamp - target.found_timestamp) <= LOST_TIMEOUT_SECONDS
        ]
        return [target.patch for target in self._selected if target.is_visible]

    def track_removed_shapes(self, shapes: list[Shape]) -> list[Shape]:
        """Return the `shapes` that match a removed box, and move each box to its match."""
        removed = []
        for index, box in enumerate(self._removed_boxes if shapes else ()):
            overlaps = [compute_box_iou(box, shape.box) for shape in shapes]
            if max(overlaps) > MIN_BOX_IOU:
                removed.append(shapes[int(np.argmax(overlaps))])
                self._removed_boxes[index] = removed[-1].box
        return removed

    def _apply_click(self, image: ImageArray, click: Click, timestamp: float) -> None:
        if click.removed_box:
            box = click.removed_box
            self._selected = [
                target for target in self._selected if compute_box_iou(target.box, box) <= MIN_BOX_IOU
            ]
            self._removed_boxes.append(box)
            return
        point = np.array((click.x, click.y))
        self._removed_boxes = [box for box in self._removed_boxes if not _contains_point(box, point)]
        if target := _select_object(image, point, timestamp):
            self._selected = [*self._selected[1 - MAX_SELECTED_COUNT :], target]

    def _track_objects(self, image: ImageArray, timestamp: float) -> None:
        """Find each selected object in `image`, unless that equals the previous image."""
        downsampled_image, factor = downsample(image, FLOW_PIXELS)
        grey = cv2.cvtColor(downsampled_image, cv2.COLOR_RGB2GRAY)
        previous_grey = self._previous_grey
        self._previous_grey = grey
        if previous_grey is None or previous_grey.shape != grey.shape:
            self._selected = []
            return
        is_static = np.array_equal(previous_grey, grey)
        for target in self._selected:
            if not is_static:
                _move_with_flow(target, previous_grey, grey, factor)
                _locate_object(target, image)
            if target.is_visible:
                target.found_timestamp = timestamp


def _move_with_flow(
    target: _SelectedObject, previous_grey: ImageArray, grey: ImageArray, factor: int
) -> None:
    """Shift `target` by the median optical flow around its point. The images are downsampled by `factor`."""
    offsets = np.mgrid[-1:1:5j, -1:1:5j].reshape(2, -1).T
    starts = ((target.point + offsets * target.box[2:] / 3) / factor).astype(np.float32)
    ends, is_found, _ = cv2.calcOpticalFlowPyrLK(previous_grey, grey, starts, starts.copy())
    if is_found.any():
        shift = factor * np.median((ends - starts)[is_found.ravel() > 0], axis=0)
        target.point = target.point + shift
        target.patch = target.patch.translate(shift)


def _locate_object(target: _SelectedObject, image: ImageArray) -> None:
    """Update `target` with its mask in `image`, or mark it as not visible."""
    patch = None if target.is_grown else _segment_near(image, target.point, target.box)
    if patch is None:
        patch = grow_region(image, target.point, get_window_around(target.box, image.shape), target.patch)
    target.is_visible = patch is not None
    if patch:
        target.patch = patch
        target.point = patch.find_innermost_point()


def _select_object(image: ImageArray, point: Points, timestamp: float) -> _SelectedObject | None:
    """Segment the object at `point` with the network or, if that is inconsistent, by region growing."""
    short_side = min(image.shape[:2])
    # The whole frame first, and then closer views, in which a small object becomes visible.
    windows = [WHOLE_FRAME.get_window(image.shape)]
    for side in (short_side // 4, short_side // 10):
        left, top = (point - side / 2).round().astype(int).tolist()
        windows.append(get_window_around((left, top, side, side), image.shape))
    for window in windows:
        patch = segment_at_point(image, point, window, 2 * VIDEO_PIXELS)
        if patch:
            patch = _segment_near(image, patch.find_innermost_point(), patch.compute_box())
        if patch:
            return _SelectedObject(patch, patch.find_innermost_point(), timestamp, is_grown=False)
        if patch := grow_region(image, point, window):
            close_window = get_window_around(patch.compute_box(), image.shape)  # for a higher resolution
            patch = grow_region(image, patch.find_innermost_point(), close_window, patch) or patch
            return _SelectedObject(patch, patch.find_innermost_point(), timestamp, is_grown=True)
    return None


def _segment_near(image: ImageArray, point: Points, box: Box) -> Patch | None:
    """Run the network on a crop around `box`, and return its object at `point` if that matches `box`."""
    patch = segment_at_point(image, point, get_window_around(box, image.shape), CROP_PIXELS)
    return patch if patch and compute_box_iou(patch.compute_box(), box) >= MIN_BOX_IOU else None

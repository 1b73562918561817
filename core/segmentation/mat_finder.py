"""Finding the measuring mat by its ArUco markers, in a still or through a video."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import downsample
from shapescope.core.segmentation.mat_layout import (
    MARKER_CELL_COUNT,
    MARKER_CORNERS,
    MAT_CORNERS,
    MAT_SIZE,
    generate_marker_cells,
)
from shapescope.core.utils.array_types import Array, ImageArray, Points

MIN_IMAGE_SIDE = 200  # pixels; the markers of a mat are illegible in a smaller image
MAX_STILL_SEARCH_PIXELS = 1_000_000
MAX_VIDEO_SEARCH_PIXELS = 240_000
SEARCH_INTERVAL_SECONDS = 0.5  # while no mat is in view
LOST_TIMEOUT_SECONDS = 0.5  # for which a mat stays where it was, while its markers are hidden
THRESHOLD_WINDOW = 19  # pixels of the downsampled image
THRESHOLD_OFFSET = 12  # 8-bit levels under the local mean, from which a pixel is dark
MAX_DARK_FRACTION = 0.3  # of the image; more is noise, whose contours take seconds to trace
MIN_MARKER_PERIMETER = 40  # pixels of the downsampled image
MIN_MARKER_COUNT = 3  # that agree with the layout
MAX_CORNER_ERROR = 2.5  # millimetres, which allows for lens distortion and for paper that is not flat
MIN_STATIC_MARKER_COUNT = 2  # that look as they did, for the mat not to have moved
MAX_STATIC_CHANGE = 0.1  # the mean change along a marker's edge, over the marker's contrast
MIN_DEPTH_RATIO = 0.2  # the distance of the mat's centre from the camera, over that of a measurable point


@dataclass(frozen=True, eq=False)
class Mat:
    """The pose of the mat in an image.

    Attributes
    ----------
    matrix : ndarray of shape (3, 3)
        The homography from pixels to the millimetres of the layout, with a weight of 1 at the mat's centre.
    marker_corners : ndarray of shape (marker_count, 4, 2)
        In pixels, in the layout's order: as detected or, for a hidden marker, as `matrix` predicts them.
    is_accurate : bool
        Whether markers were found on both sides. One column alone leaves the perspective uncertain.
    """

    matrix: Array
    marker_corners: Array
    is_accurate: bool

    @property
    def corners(self) -> Points:
        """The (4, 2) corners of the mat in the image."""
        return self.map_to_pixels(MAT_CORNERS)

    def map_to_pixels(self, points: Points) -> Points:
        """Map (n, 2) points from the layout to the image."""
        return cv2.perspectiveTransform(points[None], np.linalg.inv(self.matrix))[0]

    def is_measurable(self, points: Points) -> bool:
        """Return whether `matrix` is accurate, and all (n, 2) `points` are well below its horizon."""
        weights = points @ self.matrix[2, :2] + self.matrix[2, 2]
        return self.is_accurate and bool(weights.min() > MIN_DEPTH_RATIO)


class MatFinder:
    """Finds the mat in one still, or follows it through the frames of one video."""

    def __init__(self) -> None:
        self._mat: Mat | None = None
        self._image_shape: tuple[int, ...] = ()
        self._key_levels = np.empty(0)  # of `_sample_markers`, when `_mat` was detected
        self._search_timestamp = -math.inf
        self._found_timestamp = -math.inf

    def find_mat(self, image: ImageArray, timestamp: float | None) -> Mat | None:
        """Return the mat in `image`, or None. While it does not move, the result is the same object.

        Parameters
        ----------
        image : ndarray of shape (height, width, 3) or (height, width)
        timestamp : float or None
            Of a video frame, in seconds. None for a still.
        """
        if timestamp is None or image.shape != self._image_shape:
            self._mat = None
            self._search_timestamp = -math.inf
            self._image_shape = image.shape
        if image.dtype == bool or min(image.shape[:2]) < MIN_IMAGE_SIDE:
            return None
        if timestamp is None:
            return detect_mat(image, MAX_STILL_SEARCH_PIXELS)
        if self._mat is None and 0 < timestamp - self._search_timestamp < SEARCH_INTERVAL_SECONDS:
            return None
        if self._mat and self._mat.is_accurate and self._is_static(image, self._mat):
            self._found_timestamp = timestamp
            return self._mat
        self._search_timestamp = timestamp
        if mat := detect_mat(image, MAX_VIDEO_SEARCH_PIXELS):
            self._mat = mat
            self._key_levels = _sample_markers(image, mat)
            self._found_timestamp = timestamp
        elif not 0 < timestamp - self._found_timestamp < LOST_TIMEOUT_SECONDS:
            self._mat = None
        return self._mat

    def _is_static(self, image: ImageArray, mat: Mat) -> bool:
        """Return whether enough markers have the pixels that they had when `mat` was detected."""
        # The first row of samples is outside a marker, the second on its edge, and the third in its border.
        contrasts = (self._key_levels[:, 0] - self._key_levels[:, 2]).min(axis=1)
        changes = np.abs(_sample_markers(image, mat) - self._key_levels).mean(axis=2).max(axis=1)
        return int(np.count_nonzero(changes < MAX_STATIC_CHANGE * contrasts)) >= MIN_STATIC_MARKER_COUNT


def detect_mat(image: ImageArray, max_pixels: int) -> Mat | None:
    """Detect the markers in a copy of at most `max_pixels`, and fit the layout to them at full resolution."""
    halved_image, factor = downsample(image, 2 * max_pixels)
    grey = _convert_to_grey(halved_image)
    zoom = min(math.sqrt(max_pixels / grey.size), 1)
    grey = cv2.resize(grey, None, fx=zoom, fy=zoom)
    if _is_noise(grey):
        return None
    detected_corners, ids, _ = _create_detector(max(grey.shape)).detectMarkers(grey)
    if len(detected_corners) < MIN_MARKER_COUNT:
        return None
    is_mirrored, indices = np.divmod(ids.ravel(), len(MARKER_CORNERS))
    corners = (np.concatenate(detected_corners).astype(float) + 0.5) * factor / zoom - 0.5
    corners[is_mirrored > 0] = corners[is_mirrored > 0][:, (1, 0, 3, 2)]
    corners = np.array([_refine_corners(image, marker, math.ceil(factor / zoom)) for marker in corners])
    return _fit_mat(corners, indices)


def _fit_mat(corners: Array, indices: Array) -> Mat | None:
    """Fit the layout to the (n, 4, 2) `corners` of the markers that have `indices` in it."""
    matrix, is_inlier = cv2.findHomography(
        corners.reshape(-1, 2), MARKER_CORNERS[indices].reshape(-1, 2), cv2.RANSAC, MAX_CORNER_ERROR
    )
    if matrix is None:
        return None
    is_consistent = is_inlier.reshape(-1, 4).all(axis=1)
    indices = indices[is_consistent]
    if len(set(indices.tolist())) < MIN_MARKER_COUNT:
        return None
    inverse = np.linalg.inv(matrix)
    centre_weight = inverse[2] @ (MAT_SIZE[0] / 2, MAT_SIZE[1] / 2, 1)
    depths = (MAT_CORNERS @ inverse[2, :2] + inverse[2, 2]) / centre_weight
    if depths.min() < MIN_DEPTH_RATIO:  # a corner would be beside or behind the camera
        return None
    marker_corners = cv2.perspectiveTransform(MARKER_CORNERS, inverse)
    marker_corners[indices] = corners[is_consistent]
    return Mat(matrix * centre_weight, marker_corners, bool(np.ptp(MARKER_CORNERS[indices, 0, 0]) > 0))


def _is_noise(grey: ImageArray) -> bool:
    is_dark = cv2.adaptiveThreshold(
        grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, THRESHOLD_WINDOW, THRESHOLD_OFFSET
    )
    return cv2.countNonZero(is_dark) > MAX_DARK_FRACTION * grey.size


def _create_detector(image_side: int) -> cv2.aruco.ArucoDetector:
    parameters = cv2.aruco.DetectorParameters()
    parameters.adaptiveThreshWinSizeMin = parameters.adaptiveThreshWinSizeMax = THRESHOLD_WINDOW
    parameters.adaptiveThreshConstant = THRESHOLD_OFFSET
    parameters.minMarkerPerimeterRate = MIN_MARKER_PERIMETER / image_side
    return cv2.aruco.ArucoDetector(_create_dictionary(), parameters)


@cache
def _create_dictionary() -> cv2.aruco.Dictionary:
    """Create a dictionary of the mat's markers, followed by their mirror images."""
    bits = generate_marker_cells()[:, 1:-1, 1:-1].astype(np.uint8)
    codes = [cv2.aruco.Dictionary.getByteListFromBits(marker) for marker in (*bits, *bits[..., ::-1].copy())]
    return cv2.aruco.Dictionary(np.concatenate(codes), MARKER_CELL_COUNT - 2)


def _refine_corners(image: ImageArray, corners: Points, downsample_factor: int) -> Points:
    """Locate the (4, 2) `corners` of one marker to a fraction of a pixel."""
    cell_side = math.sqrt(cv2.contourArea(corners.astype(np.float32))) / MARKER_CELL_COUNT
    radius = max(round(0.7 * cell_side), downsample_factor + 1)
    origin = np.maximum(corners.min(axis=0).astype(int) - 2 * radius, 0)
    right, bottom = corners.max(axis=0).astype(int) + 2 * radius
    crop = _convert_to_grey(image[origin[1] : bottom, origin[0] : right])
    criteria = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 10, 0.02)
    starts = (corners - origin).astype(np.float32)
    return cv2.cornerSubPix(crop, starts, (radius, radius), (-1, -1), criteria).reshape(4, 2) + origin


def _sample_markers(image: ImageArray, mat: Mat) -> Array:
    """Return the (marker_count, 3, 8) grey levels outside, on and inside two points of each marker side."""
    corners = mat.marker_corners
    steps = np.roll(corners, -1, axis=1) - corners
    points = np.concatenate((corners + steps / 4, corners + 3 * steps / 4), axis=1)
    half_cell_offsets = (points - corners.mean(axis=1, keepdims=True)) / MARKER_CELL_COUNT
    points = np.concatenate((points + half_cell_offsets, points, points - half_cell_offsets), axis=1)
    x, y = np.moveaxis(points.astype(np.float32), 2, 0)
    levels = _convert_to_grey(cv2.remap(image, x.copy(), y.copy(), cv2.INTER_LINEAR))
    return levels.reshape(len(corners), 3, -1).astype(float)


def _convert_to_grey(image: ImageArray) -> ImageArray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)

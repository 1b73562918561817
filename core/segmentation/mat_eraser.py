"""Painting over the mat's print and its surroundings, so that a mode sees only objects on plain paper."""

import math

import cv2
import numpy as np

from shapescope.core.segmentation.borders import Window
from shapescope.core.segmentation.image_ops import convert_to_rgb, dilate_mask, erode_mask
from shapescope.core.segmentation.mat_finder import Mat
from shapescope.core.segmentation.mat_layout import (
    CAPTION_AREA,
    MARKER_CELL_COUNT,
    MAT_SIZE,
    RULER_AREA,
    compute_corners,
    generate_marker_cells,
)
from shapescope.core.utils.array_types import Array, ImageArray, Mask, Points

WINDOW_STEP = 16  # pixels; the window changes only in such steps while the mat moves
COARSE_SIDE = 96  # pixels of the image from which the surroundings are painted
RIM_INSET = 2.5  # millimetres inside the mat's edge, from where the surroundings take their colour
MIN_BLUR_MARGIN = 3  # pixels around print, which its blur darkens
BLUR_MARGIN = 1.2  # the same in millimetres, if that is more
SURROUNDING_STRIDE = 7  # one pixel in this many around a marker is sampled
PAPER_QUANTILE = 0.75  # of the brightness around a marker
# Fractions of the paper's brightness.
MAX_INK_BRIGHTNESS = 0.5
MIN_PAPER_BRIGHTNESS = 0.6
MAX_INK_CHROMA = 0.18  # the largest difference between two channels, each over the paper's
MIN_PRINT_BRIGHTNESS = 0.5  # of the caption and the ruler; what is darker is an object
MAX_PRINT_WIDTH = 4.0  # millimetres: the height of a line of text


class MatEraser:
    """Erases a mat from the images in which it has one pose.

    Attributes
    ----------
    mat : Mat
    window : (slice, slice)
        The rows and columns of the image that contain the mat.
    interior : ndarray of bool, shape (height, width)
        The pixels of the image that are on the mat.
    """

    def __init__(self, mat: Mat, image_shape: tuple[int, ...]) -> None:
        self.mat = mat
        corners = mat.corners
        self.window = _compute_window((corners / WINDOW_STEP).round() * WINDOW_STEP, WINDOW_STEP, image_shape)
        self.interior = _fill_polygon(corners, np.s_[0 : image_shape[0], 0 : image_shape[1]])
        self._exterior = (~self.interior[self.window]).view(np.uint8)
        self._rim_positions = self._compute_rim_positions()
        pixels_per_mm = math.sqrt(cv2.contourArea(corners.astype(np.float32)) / math.prod(MAT_SIZE))
        margin = max(round(BLUR_MARGIN * pixels_per_mm), MIN_BLUR_MARGIN)
        self._print_kernel = np.ones((2 * round(MAX_PRINT_WIDTH * pixels_per_mm / 2) + 3,) * 2, np.uint8)
        self._markers = [
            _MarkerEraser(marker_corners, cells, margin, window)
            for marker_corners, cells in zip(mat.marker_corners, generate_marker_cells(), strict=True)
            if _has_pixels(window := _compute_window(marker_corners, 3 * margin, image_shape))
        ]
        self._print_areas = []
        for area in (CAPTION_AREA, RULER_AREA):
            area_corners = mat.map_to_pixels(compute_corners(area))
            if _has_pixels(window := _compute_window(area_corners, len(self._print_kernel), image_shape)):
                self._print_areas.append((window, dilate_mask(_fill_polygon(area_corners, window), margin)))

    def erase_mat(self, image: ImageArray) -> ImageArray:
        """Return an RGB copy of `image` in which `window` shows only paper and what lies on the mat."""
        erased = convert_to_rgb(image).copy()
        for marker in self._markers:
            marker.erase_marker(erased)
        for window, area_mask in self._print_areas:
            _erase_thin_print(erased[window], area_mask, self._print_kernel)
        # Continuing the rim outwards adds no edge, and lets an arm reach the border as it does without a mat.
        crop = erased[self.window]
        coarse = cv2.blur(
            cv2.resize(crop, (2 * COARSE_SIDE,) * 2, interpolation=cv2.INTER_NEAREST_EXACT), (3, 3)
        )
        rim = cv2.remap(coarse, *self._rim_positions, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        cv2.copyTo(cv2.resize(cv2.blur(rim, (3, 3)), crop.shape[1::-1]), self._exterior, crop)
        return erased

    def _compute_rim_positions(self) -> tuple[Array, Array]:
        """For each coarse pixel of `window`, the x and y of the mat's nearest point, at twice that size."""
        origin = np.array((self.window[1].start, self.window[0].start)) - 0.5
        size = np.array(self._exterior.shape[::-1])
        fractions = (np.indices((COARSE_SIDE, COARSE_SIDE))[::-1].reshape(2, -1).T + 0.5) / COARSE_SIDE
        points = cv2.perspectiveTransform((origin + fractions * size)[None], self.mat.matrix)[0]
        rim_points = self.mat.map_to_pixels(points.clip(RIM_INSET, np.subtract(MAT_SIZE, RIM_INSET)))
        positions = ((rim_points - origin) / size * 2 * COARSE_SIDE - 0.5).astype(np.float32)
        x, y = positions.T.reshape(2, COARSE_SIDE, COARSE_SIDE).copy()
        return x, y


class _MarkerEraser:
    """Erases one marker, and keeps what covers it as far as that can be told from ink."""

    def __init__(self, corners: Points, cells: Mask, margin: int, window: Window) -> None:
        self._window = window
        square = _fill_polygon(corners, window)
        cell_corners = compute_corners((-0.5, -0.5, MARKER_CELL_COUNT, MARKER_CELL_COUNT))
        matrix = cv2.getPerspectiveTransform(
            cell_corners.astype(np.float32), (corners - _get_origin(window)).astype(np.float32)
        )
        size = square.shape[::-1]
        is_ink = cv2.warpPerspective((~cells).view(np.uint8), matrix, size, flags=cv2.INTER_NEAREST).view(
            bool
        )
        inset = max(round(math.sqrt(np.count_nonzero(square)) / MARKER_CELL_COUNT / 3), 1)
        self._zone = dilate_mask(square, margin)
        self._inset = inset
        # Flat indices: of the pixels well inside a cell, and of a sample of those around the marker.
        self._core_indices = np.flatnonzero(erode_mask(is_ink, inset) | erode_mask(square & ~is_ink, inset))
        self._is_ink_core = is_ink.take(self._core_indices)
        self._surrounding_indices = np.flatnonzero(~self._zone)[::SURROUNDING_STRIDE]

    def erase_marker(self, image: ImageArray) -> None:
        if not len(self._surrounding_indices):
            return
        crop = image[self._window]
        smoothed = cv2.blur(crop, (3, 3))
        colours = smoothed.reshape(-1, 3)
        paper_colour = _estimate_paper_colour(colours.take(self._surrounding_indices, axis=0))
        red, green, blue = (colours.take(self._core_indices, axis=0).T / paper_colour[:, None]).astype(
            np.float32, order="C"
        )
        chromas = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
        is_dark = red + green + blue < 3 * MAX_INK_BRIGHTNESS
        is_covered = (is_dark != self._is_ink_core) | (chromas > MAX_INK_CHROMA)
        if not is_covered.any():
            paper = cv2.repeat(paper_colour.round().astype(np.uint8)[None, None], *crop.shape[:2])
            cv2.copyTo(paper, self._zone.view(np.uint8), crop)
            return
        # Where the print hides what is there, the nearest pixel that shows it decides.
        is_cover = np.zeros_like(self._zone)
        is_cover.put(self._core_indices, is_covered)
        is_near_cover = dilate_mask(is_cover, 2 * self._inset).take(self._core_indices)
        uncovered_indices = self._core_indices[~is_near_cover]
        colours[uncovered_indices] = paper_colour.round()
        is_unknown = self._zone & ~is_cover
        is_unknown.put(uncovered_indices, False)
        _, labels = cv2.distanceTransformWithLabels(
            is_unknown.view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        crop[self._zone] = smoothed[~is_unknown][labels[self._zone].astype(np.intp) - 1]


def _estimate_paper_colour(colours: Array) -> Array:
    """Return the mean of the (n, 3) `colours` that are not those of a dark object. No channel is under 1."""
    levels = colours @ np.ones(3)
    paper_level = np.sort(levels)[int(PAPER_QUANTILE * len(levels))]
    is_paper = levels >= MIN_PAPER_BRIGHTNESS * paper_level
    return np.maximum(is_paper @ colours.astype(float) / np.count_nonzero(is_paper), 1)


def _erase_thin_print(crop: ImageArray, area_mask: Mask, kernel: Array) -> None:
    """Replace the thin, light grey marks within `area_mask` by the paper around them, in place."""
    smoothed = cv2.blur(crop, (3, 3))
    closed = cv2.morphologyEx(smoothed, cv2.MORPH_CLOSE, kernel)
    is_object = cv2.compare(smoothed, cv2.convertScaleAbs(closed, alpha=MIN_PRINT_BRIGHTNESS), cv2.CMP_LT)
    is_print = area_mask & ~dilate_mask(cv2.cvtColor(is_object, cv2.COLOR_RGB2GRAY) > 0, 2)
    cv2.copyTo(closed, is_print.view(np.uint8), crop)


def _compute_window(points: Points, margin: int, image_shape: tuple[int, ...]) -> Window:
    """Return the rows and columns of the image within `margin` pixels of the bounding box of `points`."""
    bounds = np.array((points.min(axis=0) - margin, points.max(axis=0) + margin))
    left, top, right, bottom = bounds.round().clip(0, image_shape[1::-1]).astype(int).ravel().tolist()
    return slice(top, bottom), slice(left, right)


def _has_pixels(window: Window) -> bool:
    return all(span.start < span.stop for span in window)


def _get_origin(window: Window) -> tuple[int, int]:
    return window[1].start, window[0].start


def _fill_polygon(corners: Points, window: Window) -> Mask:
    """Rasterise a convex polygon in the image's coordinates within `window`."""
    pixels = np.zeros([span.stop - span.start for span in window], np.uint8)
    return cv2.fillConvexPoly(pixels, (corners - _get_origin(window)).round().astype(np.int32), [1]).view(
        bool
    )

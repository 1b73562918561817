"""Detection of the frame, the bars or the window's shadow around a picture.

Scanlines run inwards from each side. A side has a border if their first sharp steps lie on a straight line
along the whole picture, and what precedes them is flat, dark or a shadow.
"""

import math
from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from shapescope.core.segmentation.binary_image import MIN_CONTRAST, extract_binary_mask
from shapescope.core.segmentation.label_image import extract_label_image
from shapescope.core.utils.array_types import Array, ImageArray, Mask, get_border_pixels

type Window = tuple[slice, slice]  # rows and columns

MIN_IMAGE_SIDE = 64  # pixels
SCANLINE_COUNT = 32  # on each side
MIN_STEP_COUNT = 8  # scanlines that reach the picture
STEP_THRESHOLDS = (10, 48)  # 8-bit levels, in a clean border and in a noisy one
STEP_SPAN_FRACTION = 0.003  # of the image's side, over which a scanner blurs an edge
MAX_SLOPE = 0.09  # of a skewed edge: 5 degrees
MAX_ROUGHNESS_FRACTION = 0.006  # of the image's side, by which a scan's edge deviates from its line
MIN_STRAIGHT_FRACTION = 0.8  # of the scanlines across the picture, whose step is on the line
MIN_TITLE_STRAIGHT_FRACTION = 0.6  # the same for a title bar, which has text and buttons
MAX_FLAT_DEVIATION = 3  # 8-bit levels
MAX_DARK_LEVEL = 80
MIN_BORDER_FRACTION = 0.9  # of a border's pixels, that are flat or dark
MAX_SHADOW_BRIGHTENING = 2  # 8-bit levels from one pixel to the next, inwards
# Fractions of the image's side.
MAX_BAR_DEPTH = 0.4
MAX_BORDER_DEPTH = 0.15  # of a border that has no counterpart
MAX_BAR_ASYMMETRY = 0.03
MAX_CORNER_INSET = 0.02  # that clears a window's round corners
# The picture's fraction of the image, below which it is a rectangular object.
MIN_AREA_IN_BLACK = 0.3
MIN_AREA_IN_SHADOW = 0.5
MIN_AREA_IN_FRAME = 0.7
MIN_TWO_TONE_AREA = 0.5  # of a picture whose content has the border's colour, as holes would
MAX_NESTING_DEPTH = 3  # such as a shadow, a title bar and a letterbox
MAX_CONTENT_FRACTION = 0.5  # of a two-tone picture; with more, it is the inside of an outline
MIN_HOLE_ROUNDNESS = 0.85  # a drilled hole's area / that of its enclosing circle
MIN_HOLE_SOLIDITY = 0.95
MAX_HOLE_OFFSET = 0.02  # of a plate's side, from its centre to that of a concentric hole


class _Fill(Enum):
    FLAT = auto()
    DARK = auto()
    SHADOW = auto()


class _Border(NamedTuple):
    """The border along one side."""

    depth: int  # pixels, at its widest
    fill: _Fill
    colour: Array  # (channel_count,)
    positions: Array  # of the scanlines along the side, in pixels
    is_straight: Array  # for each scanline, whether its step is on the line


class BorderFinder:
    """Finds the picture in a still, or in the frames of one video, whose bars it keeps while they last."""

    def __init__(self) -> None:
        self._window: Window | None = None
        self._image_shape: tuple[int, ...] = ()

    def find_picture(self, image: ImageArray, *, is_still: bool) -> Window | None:
        """Return the rows and columns inside the borders, or None if `image` has none.

        Parameters
        ----------
        image : ndarray of uint8, shape (height, width) or (height, width, 3)
        is_still : bool
            In a video only flat, dark bars count, so that the window does not follow the scene.
        """
        if is_still:
            return _find_nested_picture(image)
        if not (
            self._window and image.shape == self._image_shape and _has_black_outside(image, self._window)
        ):
            has_bars = _is_black(image[[0, -1], ::8]) or _is_black(image[::8, [0, -1]])
            window = _find_picture(image, is_nested=False) if has_bars else None
            self._window = window if window and _has_black_outside(image, window) else None
            self._image_shape = image.shape
        return self._window


def _is_black(pixels: Array) -> bool:
    return bool(np.count_nonzero(pixels < MIN_CONTRAST) >= MIN_BORDER_FRACTION * pixels.size)


def _has_black_outside(image: ImageArray, window: Window) -> bool:
    """Test the middle line of each border of `window`."""
    rows, columns = window
    return all(
        _is_black(border[len(border) // 2, ::8])
        for border in (
            image[: rows.start],
            image[rows.stop :],
            image[:, : columns.start].swapaxes(0, 1),
            image[:, columns.stop :].swapaxes(0, 1),
        )
        if len(border)
    )


def _find_nested_picture(image: ImageArray) -> Window | None:
    top = left = 0
    window = None
    for _ in range(MAX_NESTING_DEPTH):
        inner_window = _find_picture(image[window] if window else image, is_nested=window is not None)
        if inner_window is None:
            break
        rows, columns = inner_window
        window = np.s_[top + rows.start : top + rows.stop, left + columns.start : left + columns.stop]
        top += rows.start
        left += columns.start
    return window


def _find_picture(image: ImageArray, *, is_nested: bool) -> Window | None:
    if min(image.shape[:2]) < MIN_IMAGE_SIDE:
        return None
    pixels = np.atleast_3d(image)
    transposed = pixels.swapaxes(0, 1)
    # Top, bottom, left and right: `index ^ 1` is the opposite side.
    sides = (pixels, pixels[::-1], transposed, transposed[::-1])
    borders = {index: border for index, side in enumerate(sides) if (border := _find_border(side))}
    while rejected := [
        index for index in borders if not _is_supported(index, borders, image.shape, is_nested=is_nested)
    ]:
        borders = {index: border for index, border in borders.items() if index not in rejected}
    if not borders:
        return None
    window = _get_window(borders, image.shape)
    picture = image[window]
    area_fraction = picture.size / image.size
    is_between_bars = set(borders) in ({0, 1}, {2, 3})
    if not is_between_bars and area_fraction < _get_min_area_fraction(list(borders.values())):
        return None
    if len(borders) < len(sides) and not is_between_bars and _has_labels_along_rim(image, picture):
        return None
    border = max(borders.values(), key=lambda border: border.depth)
    if border.fill != _Fill.SHADOW:
        rim_distances = np.abs(get_border_pixels(np.atleast_3d(picture)) - border.colour).max(axis=1)
        if np.median(rim_distances) <= STEP_THRESHOLDS[0]:  # the steps are those of a thin outline
            return None
    if _is_part_of_mask(
        image, picture, border.colour, is_large=is_between_bars or area_fraction > MIN_TWO_TONE_AREA
    ):
        return None
    return _clear_corners(pixels, window, border.colour) if len(borders) == len(sides) else window


def _find_border(side: Array) -> _Border | None:
    """Find the border along the first row of `side`, of shape (length, width, channel_count)."""
    length, width = side.shape[:2]
    span = max(round(STEP_SPAN_FRACTION * length), 2)
    stride = width // SCANLINE_COUNT
    positions = np.arange(stride // 2, width, stride)
    scanlines = np.ascontiguousarray(side[: int(MAX_BAR_DEPTH * length) + span, stride // 2 :: stride])
    padded = np.concatenate((scanlines[:1].repeat(span, axis=0), scanlines))
    differences = cv2.absdiff(padded[span:], padded[:-span]).reshape(scanlines.shape)
    steps = np.maximum.reduce(list(np.moveaxis(differences, 2, 0)))
    tolerance = span + MAX_ROUGHNESS_FRACTION * length
    for threshold in STEP_THRESHOLDS:
        depths = (steps > threshold).argmax(axis=0)  # 0 without a step
        line = _fit_line(positions, depths, tolerance)
        if line is None:
            continue
        is_on_line = (depths > 0) & (np.abs(depths - line) <= tolerance)
        outside = scanlines[:, is_on_line]
        indices = np.flatnonzero(is_on_line)
        before = scanlines[np.maximum(depths[indices] - span, 0), indices]
        after = scanlines[np.minimum(depths[indices] + span, len(scanlines) - 1), indices]
        if np.abs(np.median(after, axis=0) - np.median(before, axis=0)).max() <= threshold:
            continue  # the steps are noise, or a thin line
        fill = _classify_fill(outside, np.maximum(depths[is_on_line] - span, 1))
        if fill is None:
            continue
        is_level = np.ptp(depths[is_on_line]) <= 1
        if not is_level and outside[0].mean() > MAX_DARK_LEVEL and fill == _Fill.FLAT:
            continue  # only a scan's dark border is skewed
        is_straight = is_on_line | (line < tolerance)  # a skewed border leaves the image
        depth = depths[is_on_line].max() + (0 if is_level else math.ceil(tolerance))
        has_soft_edge = steps[min(depth + span, len(steps) - 1), is_on_line].mean() > 0
        colour = np.median(outside[0], axis=0)
        return _Border(int(depth + span * has_soft_edge), fill, colour, positions, is_straight)
    return None


def _fit_line(positions: Array, depths: Array, tolerance: float) -> Array | None:
    """Return the depth at each position of a nearly level line through most steps, or None."""
    x = positions[depths > 0]
    y = depths[depths > 0]
    half_count = len(x) // 2
    if len(x) < MIN_STEP_COUNT:
        return None
    slopes = (y[-half_count:] - y[:half_count]) / (x[-half_count:] - x[:half_count])
    slope = np.sort(slopes)[half_count // 2]
    if abs(slope) > MAX_SLOPE:
        return None
    intercepts = np.sort(y - slope * x)
    inlier_count = np.count_nonzero(np.abs(intercepts - intercepts[half_count]) <= tolerance)
    if inlier_count < max(MIN_STEP_COUNT, MIN_TITLE_STRAIGHT_FRACTION * len(x)):
        return None
    return slope * positions + intercepts[half_count]


def _classify_fill(scanlines: Array, depths: Array) -> _Fill | None:
    """Classify the first `depths` pixels of `scanlines`, of shape (length, count, channel_count)."""
    scanlines = scanlines[: depths.max()].astype(np.int16)
    is_outside = np.arange(len(scanlines))[:, None] < depths
    colour = np.median(scanlines[0], axis=0)
    if np.mean(np.abs(scanlines[is_outside] - colour) <= MAX_FLAT_DEVIATION) >= MIN_BORDER_FRACTION:
        return _Fill.FLAT
    if np.mean(scanlines[is_outside] < MAX_DARK_LEVEL) >= MIN_BORDER_FRACTION:
        return _Fill.DARK
    has_flat_start = np.mean(np.abs(scanlines[0] - colour) <= MAX_FLAT_DEVIATION) >= MIN_STRAIGHT_FRACTION
    brightening = np.diff(scanlines, axis=0)[is_outside[1:]]
    return _Fill.SHADOW if has_flat_start and brightening.max(initial=0) <= MAX_SHADOW_BRIGHTENING else None


def _get_window(borders: dict[int, _Border], image_shape: tuple[int, ...]) -> Window:
    top, bottom, left, right = (borders[index].depth if index in borders else 0 for index in range(4))
    return np.s_[top : image_shape[0] - bottom, left : image_shape[1] - right]


def _is_supported(
    index: int, borders: dict[int, _Border], image_shape: tuple[int, ...], *, is_nested: bool
) -> bool:
    """Return whether a border runs along the whole picture, and is narrow and dark or has a counterpart."""
    border = borders[index]
    axis = index // 2
    extent = _get_window(borders, image_shape)[1 - axis]
    is_straight = border.is_straight[(border.positions >= extent.start) & (border.positions < extent.stop)]
    is_title_bar = is_nested and index == 0 and border.fill == _Fill.FLAT
    min_fraction = MIN_TITLE_STRAIGHT_FRACTION if is_title_bar else MIN_STRAIGHT_FRACTION
    if np.count_nonzero(is_straight) < max(min_fraction * len(is_straight), 1):
        return False
    if border.depth <= MAX_BORDER_DEPTH * image_shape[axis] and (
        is_title_bar or border.colour.max() < MAX_DARK_LEVEL
    ):
        return True
    opposite = borders.get(index ^ 1)
    if opposite is None or np.abs(border.colour - opposite.colour).max() > MIN_CONTRAST:
        return False
    is_symmetric = abs(border.depth - opposite.depth) <= MAX_BAR_ASYMMETRY * image_shape[axis]
    return len(borders) == 4 or (is_symmetric and border.fill != _Fill.SHADOW)


def _get_min_area_fraction(borders: list[_Border]) -> float:
    if all(border.fill == _Fill.FLAT and border.colour.max() < MIN_CONTRAST for border in borders):
        return MIN_AREA_IN_BLACK
    return MIN_AREA_IN_SHADOW if any(border.fill == _Fill.SHADOW for border in borders) else MIN_AREA_IN_FRAME


def _has_labels_along_rim(image: ImageArray, picture: ImageArray) -> bool:
    """Return whether `image` is a label image, and several of its objects share the rim of `picture`."""
    rim = get_border_pixels(picture)
    if np.mean(rim == np.median(rim, axis=0)) >= MIN_BORDER_FRACTION:
        return False
    result = extract_label_image(image)
    return result is not None and result.is_annotation


def _is_part_of_mask(image: ImageArray, picture: ImageArray, border_colour: Array, *, is_large: bool) -> bool:
    """Return whether `picture` is a rectangular object: blank, or with notches or holes in a mask."""
    content = extract_binary_mask(np.ascontiguousarray(picture))
    if content is None:
        return False
    if not content.any():
        return True
    content_colour = np.median(np.atleast_3d(picture)[content], axis=0)
    if np.abs(content_colour - border_colour).max() > MIN_CONTRAST:  # a hole would show the border's colour
        return False
    if not is_large or content.mean() > MAX_CONTENT_FRACTION:
        return True
    contours = _find_inner_contours(content)
    if sum(map(cv2.contourArea, contours)) < np.count_nonzero(content) / 2:
        return True
    has_pure_tones = image.min() == 0 and image.max() == 255
    return has_pure_tones and all(_is_machined(contour, content.shape) for contour in contours)


def _find_inner_contours(mask: Mask) -> list[Array]:
    """Return the outer contours of the components that do not touch the border."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    last_position = np.subtract(mask.shape[::-1], 1)
    return [contour for contour in contours if contour.min() > 0 and (contour < last_position).all()]


def _is_machined(contour: Array, plate_shape: tuple[int, ...]) -> bool:
    """Return whether a hole is round, or convex and concentric with its plate."""
    centre, radius = cv2.minEnclosingCircle(contour)
    area = cv2.contourArea(contour)
    if area >= MIN_HOLE_ROUNDNESS * math.pi * (radius - 1) ** 2:
        return True
    is_concentric = np.abs(np.divide(centre, plate_shape[::-1]) - 0.5).max() <= MAX_HOLE_OFFSET
    return bool(is_concentric and area >= MIN_HOLE_SOLIDITY * cv2.contourArea(cv2.convexHull(contour)))


def _clear_corners(pixels: Array, window: Window, border_colour: Array) -> Window:
    """Shrink `window` until none of its corners has the border's colour, if a small inset does that."""
    rows, columns = window
    for inset in range(int(MAX_CORNER_INSET * max(pixels.shape)) + 1):
        inner_window = np.s_[
            rows.start + inset : rows.stop - inset, columns.start + inset : columns.stop - inset
        ]
        picture = pixels[inner_window]
        if picture.size and (
            np.abs(picture[[0, 0, -1, -1], [0, -1, 0, -1]] - border_colour).max(axis=1).min()
            > STEP_THRESHOLDS[0]
        ):
            return inner_window
    return window

"""Correction of the network's logits on a plain background, which a fitted surface models better.

Whatever stands out from a plain background with a sharp edge is an object. The network still decides what
is a shadow, a sheet, a hand or a person, and what is print or a highlight. Tints, shades and distances are
in fractions of the background's brightness.
"""

import cv2
import numpy as np

from shapescope.core.segmentation.background_surface import BackgroundSurface, fit_background_surface
from shapescope.core.segmentation.coarse_image import CoarseImage
from shapescope.core.segmentation.edge_refinement import MAX_NETWORK_LOGIT
from shapescope.core.segmentation.image_ops import KERNEL_3X3, dilate_mask, erode_mask
from shapescope.core.segmentation.network import Channel
from shapescope.core.segmentation.region_proposals import MIN_SHADE, RegionProposals
from shapescope.core.segmentation.shadows_and_print import find_hard_shadow, find_print
from shapescope.core.segmentation.sheets import RIM_WIDTH, find_sheets
from shapescope.core.utils.array_types import Array, ImageArray, Mask

MAX_TINT_NOISE = 0.2  # of a plain background
MAX_SHADE_NOISE = 0.9  # likewise
MAX_PERSON_FRACTION = 0.03  # of the image
EDGE_RANGE = 28  # 8-bit levels within 3 × 3 pixels, above which a pixel is an edge
MAX_EDGE_FRACTION = 0.015  # of the image, in edges that belong to no object or hand
MAX_SPOTLESS_EDGE_FRACTION = 0.002  # the same, for the network's view of the border to be overruled
MAX_FLAT_RANGE = 14  # 8-bit levels within 3 × 3 pixels of visible background
MAX_VISIBLE_TINT = 0.06  # of visible background
MAX_VISIBLE_SHADE = 0.12  # likewise
MIN_CERTAIN_DISTANCE = 0.26  # to overrule the network without a tint; the edge of a table has less
MIN_TINTED_SHADE = -0.5  # of a pixel whose tint overrules the network; a darker one may be a shadow
MIN_GAP_CONTRAST = 0.5  # the distance of the sides of a narrow gap
MAX_GAP_DISTANCE_RATIO = 0.42  # the distance within a gap, over that of its sides
MAX_GAP_FRACTION = 0.04  # the width of a gap, over the square root of the area of all objects
MAX_TILE_VARIATION = 0.2  # the squared coefficient of variation of the objects that a gap separates
CERTAIN_LOGIT = 4.0
CORE_BONUS = 2.0  # a logit, for a dark pixel, which may be a hard shadow; twice that far from the outline
BACKGROUND_PENALTY = 6.0  # a logit
MAX_EXAMINED_COUNT = 24  # the largest regions, which are examined for hard shadows and print
MIN_REGION_PIXELS = 30  # a smaller region is left to `fine_details`


def correct_logits(logits: Array, image: CoarseImage) -> bool:
    """Correct the `logits` of `image` in place if its background is plain.

    Parameters
    ----------
    logits : ndarray of float32, shape (len(Channel), height, width)
    image : CoarseImage

    Returns
    -------
    is_table_top : bool
        The background is plain and no arm is in view, so even small marks on it may be objects.
    """
    surface = fit_background_surface(image.rgb)
    if surface.tint_noise > MAX_TINT_NOISE or surface.shade_noise > MAX_SHADE_NOISE:
        return False
    regions = RegionProposals(surface, logits, image.grey)
    max_person_area = MAX_PERSON_FRACTION * image.grey.size
    if np.count_nonzero(regions.person_mask) > max_person_area:
        return False
    is_accepted = regions.accept_objects()
    explained_mask = dilate_mask(regions.paint(is_accepted) | regions.object_mask | regions.skin_mask, 2)
    edge_fraction = np.count_nonzero((image.local_ranges > EDGE_RANGE) & ~explained_mask) / image.grey.size
    if edge_fraction > MAX_EDGE_FRACTION:
        return False

    is_table_top = bool(regions.arm_areas.sum() < max_person_area)
    is_accepted &= regions.areas >= MIN_REGION_PIXELS
    if not is_table_top:
        is_accepted &= regions.is_detected
    if edge_fraction > MAX_SPOTLESS_EDGE_FRACTION:
        is_accepted &= ~regions.is_doubtful
    background_mask = _find_visible_background(surface, image.local_ranges)
    for sheet in find_sheets(regions, is_accepted, image.rgb):
        _correct_within_sheet(logits, image.rgb, sheet)
        is_accepted[regions.labels[sheet]] = False
        background_mask &= ~sheet

    logits[Channel.OBJECT] -= np.float32(BACKGROUND_PENALTY) * background_mask
    if is_accepted.any():
        _raise_accepted_regions(logits, regions, is_accepted)
        _correct_shadows_and_print(logits[Channel.OBJECT], regions, is_accepted)
        _mark_narrow_gaps(logits, regions)
    return is_table_top


def _find_visible_background(surface: BackgroundSurface, local_ranges: Array) -> Mask:
    is_similar = surface.tints < min(surface.tint_noise, MAX_VISIBLE_TINT)
    is_similar &= np.abs(surface.shades) < min(surface.shade_noise, MAX_VISIBLE_SHADE)
    seeds = erode_mask(is_similar & (local_ranges < MAX_FLAT_RANGE), 1)
    return is_similar & dilate_mask(seeds, 2)


def _correct_within_sheet(logits: Array, image: ImageArray, sheet: Mask) -> None:
    """Treat a sheet as the background, by painting everything around it in its colour."""
    interior = erode_mask(sheet, RIM_WIDTH)
    colour = np.median(image[interior & ~erode_mask(interior, 2)], axis=0).astype(np.uint8)
    corrected = logits.copy()
    correct_logits(corrected, CoarseImage(np.where(interior[..., None], image, colour)))
    np.copyto(logits, corrected, where=interior)


def _raise_accepted_regions(logits: Array, regions: RegionProposals, is_accepted: Array) -> None:
    """Make the accepted regions objects, and neither skin nor a person."""
    accepted_mask = regions.paint(is_accepted)
    core_mask = regions.core_mask & accepted_mask
    object_logits = logits[Channel.OBJECT]
    object_logits += np.float32(CORE_BONUS) * (core_mask.view(np.uint8) + erode_mask(core_mask, 6))
    certain_mask = _find_certain_pixels(regions, is_accepted, core_mask)
    np.maximum(object_logits, CERTAIN_LOGIT, out=object_logits, where=certain_mask)
    for channel in (Channel.SKIN, Channel.PERSON):
        np.copyto(logits[channel], -CERTAIN_LOGIT, where=accepted_mask)


def _find_certain_pixels(regions: RegionProposals, is_accepted: Array, core_mask: Mask) -> Mask:
    """Find the pixels that cannot be shadow: light or tinted ones, thin lines, and an object's own shade."""
    shades = regions.surface.shades
    distances = regions.distances
    detected_areas = np.maximum(regions.compute_sums(regions.object_mask), 1)
    object_shades = regions.compute_sums(shades * regions.object_mask) / detected_areas
    is_like_object = np.abs(shades - regions.paint(object_shades.astype(np.float32))) < MIN_SHADE
    is_isolated = regions.paint(is_accepted & ~regions.is_at_border)
    is_thin = 2 * cv2.morphologyEx(distances, cv2.MORPH_OPEN, KERNEL_3X3) < distances
    is_certain = (core_mask & ((shades > 0) | is_like_object)) | (is_isolated & is_thin)
    is_certain &= distances > MIN_CERTAIN_DISTANCE
    is_certain |= core_mask & regions.paint(~regions.is_detected)
    is_certain |= (is_isolated | core_mask) & regions.tinted_mask & (shades > MIN_TINTED_SHADE)
    return is_certain


def _correct_shadows_and_print(object_logits: Array, regions: RegionProposals, is_accepted: Array) -> None:
    surface = regions.surface
    is_background = (np.abs(surface.shades) < MAX_VISIBLE_SHADE) & (surface.tints < MAX_VISIBLE_TINT)
    areas = regions.areas * is_accepted
    for label in np.argsort(-areas)[: min(MAX_EXAMINED_COUNT, int(np.count_nonzero(areas)))].tolist():
        region = regions.labels == label
        x, y, width, height = cv2.boundingRect(region.view(np.uint8))
        window = np.s_[max(y - 3, 0) : y + height + 3, max(x - 3, 0) : x + width + 3]
        region = region[window]
        shadow_mask = find_hard_shadow(region, surface.shades[window])
        if shadow_mask is not None:
            object_logits[window][shadow_mask] = -MAX_NETWORK_LOGIT
            continue
        print_mask = find_print(region & (object_logits[window] > 0), is_background[window])
        if print_mask is not None:
            object_logits[window][print_mask] = MAX_NETWORK_LOGIT


def _mark_narrow_gaps(logits: Array, regions: RegionProposals) -> None:
    """Mark as contacts the thin lines within uniform objects that have nearly the background's colour."""
    uniform_mask = dilate_mask(regions.paint(regions.variations < MAX_TILE_VARIATION), 3)
    is_object = (logits[Channel.OBJECT] > 0) & uniform_mask
    side = 2 * round(MAX_GAP_FRACTION * np.count_nonzero(is_object) ** 0.5 / 2) + 3
    closed = cv2.morphologyEx(regions.distances, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    is_gap = (regions.distances < MAX_GAP_DISTANCE_RATIO * closed) & (closed > MIN_GAP_CONTRAST)
    # Those along the outline are concave corners. Dilation carries a gap through to the outline again.
    is_gap &= erode_mask(is_object, 2)
    if not is_gap.any():
        return
    _, gaps, statistics, _ = cv2.connectedComponentsWithStats(is_gap.view(np.uint8))
    is_long = statistics[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) > 4 * side
    is_gap &= is_long.take(gaps.astype(np.intp))
    logits[Channel.CONTACT][dilate_mask(is_gap, side // 2)] = 3 * CERTAIN_LOGIT

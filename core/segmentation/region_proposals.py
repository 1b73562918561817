"""Regions that stand out from a plain background, and the tests that accept one as an object.

Distances from the background are in fractions of its brightness, as in `background_surface`.
"""

from functools import cached_property

import cv2
import numpy as np

from shapescope.core.segmentation.background_surface import BLACK_LEVEL, BackgroundSurface
from shapescope.core.segmentation.image_ops import (
    KERNEL_3X3,
    compute_label_sums,
    dilate_mask,
    erode_mask,
    label_components,
)
from shapescope.core.segmentation.network import Channel
from shapescope.core.utils.array_types import Array, Mask, get_border_pixels

MIN_TINT = 0.1  # of a pixel that stands out
MIN_SHADE = 0.15  # likewise
SHADOW_TINT = 0.12  # that a shadow may add, per unit of shade
BACKDROP_TINT = 0.25  # the same, for a coloured cloth in other light
MIN_BACKDROP_FRACTION = 0.1  # of the image's border, that a second backdrop runs along
MIN_DETECTED_FRACTION = 0.3  # of a region, that the network must take for an object to have detected it
MIN_BORDER_DETECTED_FRACTION = 0.65  # the same at the border, where it may have joined a second backdrop
MIN_SHADOW_CONTACT = 0.5  # a shadow's pixels beside a light object, over its boundary length
MIN_UNDETECTED_CONTRAST = 45  # 8-bit levels; a seam on a dark surface has less
MIN_SHARPNESS = 0.5  # the step within 5 × 5 pixels at a region's boundary, over its contrast
MIN_TINTED_FRACTION = 0.6  # of a region, for it to be no shadow or glow, however soft its edge
MAX_BORDER_CONTACT = 0.4  # the fraction of a region's boundary that lies on the image's border
MAX_DOUBTFUL_BORDER_CONTACT = 0.3  # the same, if the network has not detected it
MIN_COMPACTNESS = 0.02  # a doubtful region's area over its squared boundary length
MAX_BODY_FRACTION = 0.1  # of a region at the border, that may be skin or clothes


def _find_second_backdrop(is_candidate: Mask) -> Mask:
    """Find differently lit background: the components of `is_candidate` that run along the border."""
    count, components = label_components(is_candidate)
    border_labels = get_border_pixels(components)
    is_backdrop = np.bincount(border_labels, minlength=count) > MIN_BACKDROP_FRACTION * len(border_labels)
    is_backdrop[0] = False
    return is_backdrop.take(components) if is_backdrop.any() else np.zeros_like(is_candidate)


class RegionProposals:
    """The connected components of the pixels that differ from the background.

    Masks and images have shape (height, width). Every other array has an entry for each label, of which
    0 is the background.

    Parameters
    ----------
    surface : BackgroundSurface
    logits : ndarray of float32, shape (len(Channel), height, width)
    grey : ndarray of uint8, shape (height, width)
    """

    def __init__(self, surface: BackgroundSurface, logits: Array, grey: Array) -> None:
        self.surface = surface
        self.object_mask = logits[Channel.OBJECT] > 0
        self.skin_mask = logits[Channel.SKIN] > 0
        self._grey = grey
        absolute_shades = np.abs(surface.shades)
        min_tints = max(MIN_TINT, 1.5 * surface.tint_noise) - SHADOW_TINT * np.minimum(surface.shades, 0)
        tinted_mask = surface.tints > min_tints
        different_mask = tinted_mask | (absolute_shades > max(MIN_SHADE, surface.shade_noise))
        has_same_hue = surface.tints < MIN_TINT + BACKDROP_TINT * absolute_shades
        backdrop = _find_second_backdrop(different_mask & has_same_hue & ~(self.skin_mask | self.object_mask))
        self.tinted_mask = tinted_mask & ~backdrop
        self.mask = (different_mask & ~backdrop) | self.skin_mask
        self._count, self.labels = label_components(self.mask)
        self._pixel_indices = np.flatnonzero(self.mask)
        self._pixel_labels = self.labels.take(self._pixel_indices).astype(np.intp)
        self.areas = self.compute_sums(self.mask)
        self._border_lengths = np.bincount(get_border_pixels(self.labels), minlength=self._count)
        self.is_at_border = self._border_lengths > 0
        # A person reaches the border: what lies on the background by itself is a toy or a photograph.
        self.person_mask = (logits[Channel.PERSON] > 0) & ~self.paint(~self.is_at_border)

    def compute_sums(self, image: Array) -> Array:
        """Sum `image` within each region."""
        return compute_label_sums(self.labels, self._count, image)

    def compute_means(self, image: Array) -> Array:
        """Average `image` within each region."""
        return self.compute_sums(image) / np.maximum(self.areas, 1)

    def paint(self, values: Array) -> Array:
        """Return an image with each region's entry of `values`, and 0 elsewhere."""
        image = np.zeros(self.mask.shape, values.dtype)
        image.ravel()[self._pixel_indices] = values.take(self._pixel_labels)
        return image

    @cached_property
    def distances(self) -> Array:
        """The image of each pixel's distance from the background."""
        return cv2.magnitude(self.surface.tints, self.surface.shades)

    @cached_property
    def core_mask(self) -> Mask:
        """The pixels that have over half of their region's contrast, which leaves out a blurred rim."""
        return self.mask & (self.distances > self.paint(np.float32(0.5) * self._contrasts.astype(np.float32)))

    @cached_property
    def arm_areas(self) -> Array:
        """The skin pixels of each region that reaches the border."""
        return self.compute_sums(self.skin_mask) * self.is_at_border

    @cached_property
    def detected_fractions(self) -> Array:
        """The fraction of each core that the network takes for an object."""
        return self.compute_sums(self.object_mask & self.core_mask) / self._core_areas

    @cached_property
    def is_detected(self) -> Array:
        """Whether the network has found each region."""
        thresholds = np.where(self.is_at_border, MIN_BORDER_DETECTED_FRACTION, MIN_DETECTED_FRACTION)
        return self.detected_fractions > thresholds

    @property
    def is_doubtful(self) -> Array:
        """Whether each region reaches the border undetected, as the edge of a table does."""
        return self.is_at_border & ~self.is_detected

    @cached_property
    def variations(self) -> Array:
        """The variance of each core's grey levels, over their squared mean."""
        levels = (self._grey + np.float32(BLACK_LEVEL)) * self.core_mask
        squared_sums = np.maximum(self.compute_sums(levels), 1) ** 2
        return self.compute_sums(levels**2) * self._core_areas / squared_sums - 1

    def accept_objects(self) -> Array:
        """Return whether each region is an object, rather than a shadow, a glow, an edge or a person."""
        is_accepted = self.is_detected | (self._is_distinct & ~self._is_shadow)
        is_accepted |= ~self.is_at_border & (self.compute_means(self.tinted_mask) > MIN_TINTED_FRACTION)
        perimeters = self._boundary_lengths + self._border_lengths
        border_contacts = self._border_lengths / perimeters
        is_accepted &= border_contacts < MAX_BORDER_CONTACT
        is_accepted &= self.compute_sums(self.person_mask) + self.arm_areas < MAX_BODY_FRACTION * self.areas
        is_compact = self.areas > MIN_COMPACTNESS * perimeters**2
        is_accepted &= ~self.is_doubtful | (is_compact & (border_contacts < MAX_DOUBTFUL_BORDER_CONTACT))
        return is_accepted

    @cached_property
    def _contrasts(self) -> Array:
        """The mean distance of each region, weighted by distance."""
        return self.compute_sums(self.distances**2) / np.maximum(self.compute_sums(self.distances), 1e-6)

    @cached_property
    def _core_areas(self) -> Array:
        return np.maximum(self.compute_sums(self.core_mask), 1)

    @cached_property
    def _boundary_mask(self) -> Mask:
        return self.core_mask & ~erode_mask(self.core_mask, 1)

    @cached_property
    def _boundary_lengths(self) -> Array:
        return np.maximum(self.compute_sums(self._boundary_mask), 1)

    @property
    def _is_distinct(self) -> Array:
        """Whether each region has a sharp edge and a clear contrast."""
        steps = cv2.morphologyEx(self.distances, cv2.MORPH_GRADIENT, KERNEL_3X3, iterations=2)
        mean_steps = self.compute_sums(steps * self._boundary_mask) / self._boundary_lengths
        relative_brightness = np.maximum(1 + self.compute_means(self.surface.shades), 0.05)
        background_levels = (self.compute_means(self._grey) + BLACK_LEVEL) / relative_brightness
        is_sharp = mean_steps > MIN_SHARPNESS * self._contrasts
        return is_sharp & (self._contrasts * background_levels > MIN_UNDETECTED_CONTRAST)

    @property
    def _is_shadow(self) -> Array:
        """Whether each region is dark, and lies along a light object."""
        shades = self.surface.shades
        contact_areas = self.compute_sums(dilate_mask(self.object_mask & (shades > 0), 3))
        return (contact_areas > MIN_SHADOW_CONTACT * self._boundary_lengths) & (self.compute_sums(shades) < 0)

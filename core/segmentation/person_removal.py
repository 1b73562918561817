"""Removing heads, hands and sleeves from the mask of a mode that does not use the network."""

import numpy as np

from shapescope.core.segmentation.image_ops import (
    convert_to_rgb,
    dilate_mask,
    downsample,
    erode_mask,
    make_border_mask,
    resize_mask,
    select_components,
)
from shapescope.core.segmentation.skin_colour import find_skin_by_colour
from shapescope.core.utils.array_types import ImageArray, Mask, get_border_pixels

FRINGE_RADIUS = 2  # downsampled pixels around a person, that count as the person


def remove_people(mask: Mask, image: ImageArray, heads: Mask) -> Mask:
    """Remove `heads`, and skin that reaches in from outside. An isolated skin-coloured object stays."""
    downsampled_image, _ = downsample(convert_to_rgb(image))
    shape = downsampled_image.shape[:2]
    if not (get_border_pixels(mask).any() or heads.any()) or min(shape) < 8:
        return mask
    is_border = make_border_mask(shape)
    foreground = dilate_mask(resize_mask(mask, shape), 1)
    border_components = select_components(foreground, is_border)
    person = find_skin_by_colour(downsampled_image, ~border_components) | resize_mask(heads, shape)
    person = dilate_mask(person, FRINGE_RADIUS)
    remainder = foreground & ~person
    beside_person = select_components(remainder, dilate_mask(person, 1))
    # What joins the skin to the border is a sleeve, and what is thin beside it, a shadow.
    sleeves = select_components(beside_person, is_border)
    shadows = beside_person & ~select_components(remainder, erode_mask(remainder, FRINGE_RADIUS))
    held_objects = dilate_mask(remainder & ~sleeves & ~shadows, 1)
    return mask & resize_mask(held_objects | ~np.logical_or(border_components, person), mask.shape)

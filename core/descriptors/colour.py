"""The colour descriptor: a soft histogram over a fixed vocabulary of colours."""

import numpy as np

from shapescope.core.utils.array_types import Array

MAX_PIXEL_COUNT = 256  # that are sampled from a crop
DARK_LEVEL = 20.0  # 8-bit levels added to a divisor, since the chroma of a dark pixel is mostly noise
OPPONENT_AXES = np.array([[1, -1, 0], [0.5, 0.5, -1]], np.float32)  # red against green, yellow against blue
CHROMA_CENTRES = np.linspace(-0.8, 0.8, 9, dtype=np.float32)
CHROMA_SIGMA = 0.14  # about the shift from a white balance that is 15% off
LIGHTNESS_CENTRES = np.linspace(1.3, 3.1, 4, dtype=np.float32)
LIGHTNESS_SIGMA = 0.3
# The power of the object's brightness that divides each pixel's. At 1, a grey object would equal a white one.
EXPOSURE_COMPENSATION = 0.5
COLOUR_FEATURE_COUNT = len(CHROMA_CENTRES) ** 2 * len(LIGHTNESS_CENTRES)


def compute_colour_histogram(pixels: Array) -> Array:
    """Describe the colours of a result of `crop_pixels`.

    Returns
    -------
    ndarray of shape (COLOUR_FEATURE_COUNT,), float32
        The square roots of the bins' fractions, so a vector of unit length.
    """
    indices = select_object_indices(pixels[..., 3] > 0, MAX_PIXEL_COUNT)
    colours = pixels.reshape(-1, 4)[indices, :3].T.astype(np.float32, order="C")
    values = colours.max(axis=0) + DARK_LEVEL
    red_green, yellow_blue = OPPONENT_AXES @ colours / values
    lightness = np.log(values) - EXPOSURE_COMPENSATION * np.log(values @ values / len(values)) / 2
    first_weights = _assign_softly(red_green, CHROMA_CENTRES, CHROMA_SIGMA)
    second_weights = _assign_softly(yellow_blue, CHROMA_CENTRES, CHROMA_SIGMA)
    chroma_weights = (first_weights[:, None] * second_weights).reshape(-1, len(values))
    histogram = chroma_weights @ _assign_softly(lightness, LIGHTNESS_CENTRES, LIGHTNESS_SIGMA).T
    return np.sqrt(histogram.ravel() / len(values))


def select_object_indices(mask: Array, max_count: int) -> Array:
    """Return at most `max_count` flat indices of true pixels, spread without aliasing a regular pattern."""
    indices = np.flatnonzero(mask)
    if len(indices) <= max_count:
        return indices
    steps = np.arange(max_count)
    offsets = steps * (5**0.5 - 1) / 2 % 1  # a low-discrepancy sequence
    return indices[((steps + offsets) * (len(indices) / max_count)).astype(int)]


def _assign_softly(values: Array, centres: Array, sigma: float) -> Array:
    """Return the (len(centres), len(values)) Gaussian weights, which sum to 1 for each value."""
    exponents = np.square(centres[:, None] - values) * (-0.5 / sigma**2)
    weights = np.exp(np.maximum(exponents, -20))  # the bound avoids slow subnormal products
    return weights / weights.sum(axis=0)

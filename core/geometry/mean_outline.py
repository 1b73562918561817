"""The mean outline of a class's most typical samples, which is shown as the class's icon."""

import math
from collections.abc import Sequence

import numpy as np

from shapescope.core.geometry.polygon import resample_ring
from shapescope.core.geometry.shape import EVEN_POINT_COUNT, Shape
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import kernel

MEAN_OUTLINE_POINT_COUNT = 256
MAX_CANDIDATE_COUNT = 60  # shapes that are compared pairwise
MAX_AVERAGED_COUNT = 10  # shapes that contribute to the mean
WARPING_ITERATION_COUNT = 2
TANGENT_WEIGHT = 9  # of the squared difference of tangents, relative to that of positions
WARPING_PENALTY = 0.02  # squared RMS radii, for a step along only one of the two outlines


def compute_mean_outline(shapes: Sequence[Shape]) -> Array:
    """Average the outlines, and the largest holes, of the shapes nearest to the medoid.

    Parameters
    ----------
    shapes : sequence of Shape
        At least one. They are not rotated.

    Returns
    -------
    ndarray of float32, shape (2, MEAN_OUTLINE_POINT_COUNT, 2)
        The x, y of the outline and of the hole, centred on the outline's bounding box and scaled to a
        maximum radius of 1. The hole is all zero unless most of the averaged shapes have one.
    """
    candidates = shapes[:: math.ceil(len(shapes) / MAX_CANDIDATE_COUNT)]
    stride = EVEN_POINT_COUNT // MEAN_OUTLINE_POINT_COUNT
    outlines = np.array([shape.standardised_outline[::stride] for shape in candidates])
    indices, aligned_outlines = _select_typical_outlines(outlines)
    outline = aligned_outlines[0]
    for _ in range(WARPING_ITERATION_COUNT):
        outline = np.mean([_warp_to_target(aligned, outline) for aligned in aligned_outlines], axis=0)

    centre = complex(outline.real.min() + outline.real.max(), outline.imag.min() + outline.imag.max()) / 2
    holes = [_standardise_largest_hole(candidates[index]) for index in indices if candidates[index].holes]
    has_hole = 2 * len(holes) > len(indices)
    hole = _compute_mean_hole(holes) if has_hole else np.full(MEAN_OUTLINE_POINT_COUNT, centre)
    rings = np.array((outline, hole)) - centre
    rings /= np.abs(rings[0]).max()
    return rings.astype(np.complex64).view(np.float32).reshape(2, MEAN_OUTLINE_POINT_COUNT, 2)


def _select_typical_outlines(outlines: Array) -> tuple[Array, list[Array]]:
    """Return the indices of the outlines nearest to the medoid, and those outlines shifted to its start."""
    spectra = np.fft.fft(outlines)
    # The circular cross-correlation scores every pair at every starting point, without rotating either.
    correlations = np.fft.ifft(spectra[:, None].conj() * spectra).real
    similarities = correlations.max(axis=2)
    medoid = np.sort(similarities, axis=1)[:, -MAX_AVERAGED_COUNT:].sum(axis=1).argmax()
    indices = np.argsort(-similarities[medoid])[: min(MAX_AVERAGED_COUNT, len(outlines) // 2 + 1)]
    return indices, [np.roll(outlines[index], -correlations[medoid, index].argmax()) for index in indices]


def _standardise_largest_hole(shape: Shape) -> Array:
    """Return the largest hole as x + iy, in the coordinates of the shape's standardised outline."""
    centre = shape.even_outline.mean(axis=0)
    radius = np.sqrt(np.mean(np.sum((shape.even_outline - centre) ** 2, axis=1)))
    hole = resample_ring(shape.holes[0], MEAN_OUTLINE_POINT_COUNT, centre)
    return ((hole - centre) / radius).view(complex).ravel()


def _compute_mean_hole(holes: list[Array]) -> Array:
    """Average holes point by point, starting each one directly above its centre."""
    starts = [np.argmin(np.abs(np.angle(1j * (hole - hole.mean())))) for hole in holes]
    return np.mean([np.roll(hole, -start) for hole, start in zip(holes, starts, strict=True)], axis=0)


@kernel
def _warp_to_target(outline: Array, target: Array) -> Array:
    """Return the mean of the `outline` points that dynamic time warping matches to each `target` point.

    Warping aligns corresponding parts, such as fingers. Both arrays must be complex, of equal length, and
    start at corresponding points.
    """
    count = len(target)
    costs = np.full((count + 1, count + 1), np.inf)
    costs[0, 0] = 0
    for i in range(count):
        for j in range(count):
            tangent_difference = (target[i] - target[i - 2]) - (outline[j] - outline[j - 2])
            cost = abs(target[i] - outline[j]) ** 2 + TANGENT_WEIGHT * abs(tangent_difference) ** 2
            costs[i + 1, j + 1] = cost + min(
                costs[i, j], costs[i, j + 1] + WARPING_PENALTY, costs[i + 1, j] + WARPING_PENALTY
            )

    sums = np.zeros(count, np.complex128)
    match_counts = np.zeros(count)
    i = j = count
    while i and j:
        sums[i - 1] += outline[j - 1]
        match_counts[i - 1] += 1
        diagonal_cost = costs[i - 1, j - 1]
        vertical_cost = costs[i - 1, j] + WARPING_PENALTY
        horizontal_cost = costs[i, j - 1] + WARPING_PENALTY
        if diagonal_cost <= min(vertical_cost, horizontal_cost):
            i -= 1
            j -= 1
        elif vertical_cost <= horizontal_cost:
            i -= 1
        else:
            j -= 1
    return sums / match_counts

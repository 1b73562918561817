"""Locating the edge between an evenly coloured object and its own shadow.

Where the two have nearly the same tone, the steepest slope across an outline is the shadow's penumbra. The
object's edge is then found by a least squares fit: a constant colour, a step with the blur of the camera, and
a smooth curve outside it.
"""

import math
from functools import lru_cache

import numpy as np

from shapescope.core.utils.array_types import Array
from shapescope.core.utils.jit import fastmath_kernel

INNER_STEPS = 13  # samples of a profile before that on the ring, a pixel apart
OUTER_STEPS = 3
OFFSETS = np.arange(-INNER_STEPS, OUTER_STEPS + 1)
CANDIDATE_OFFSETS = np.arange(-10, 1.01, 0.5)  # of the edge, in pixels
SHADOW_DEGREE = 3  # of the polynomial outside the edge
MAX_RESIDUAL = 3.5  # 8-bit levels, as a root mean square; a textured or shaded object has more
MIN_STEP = 4.0  # 8-bit levels


def fit_shadowed_edges(profiles: Array, positions: Array, blur: float) -> Array:
    """Fit the edge of each profile.

    Parameters
    ----------
    profiles : ndarray of float32, shape (profile_count, len(OFFSETS), 3)
        RGB samples along the outward normals.
    positions : ndarray of int, shape (profile_count,)
        The ascending index of each profile along its ring.
    blur : float
        The standard deviation of an edge without a shadow, in pixels.

    Returns
    -------
    ndarray of shape (profile_count,)
        The offset of each edge in pixels, or `OUTER_STEPS` where the model does not fit.
    """
    bases, step_filters = _compute_bases(round(blur, 1))
    rows = np.ascontiguousarray((profiles - profiles[:, :1]).transpose(0, 2, 1))
    coefficients = (rows.reshape(-1, len(OFFSETS)) @ bases).reshape(len(rows), -1, len(CANDIDATE_OFFSETS))
    return _select_offsets(rows, coefficients, positions, step_filters)


@fastmath_kernel
def _select_offsets(rows: Array, coefficients: Array, positions: Array, step_filters: Array) -> Array:
    """Choose a candidate for each of the (n, 3, len(OFFSETS)) `rows`, from its (n, m, candidates) fits."""
    count, term_count, candidate_count = coefficients.shape
    energies = np.zeros((count, candidate_count), np.float32)
    for i in range(count):
        for term in range(term_count):
            for candidate in range(candidate_count):
                energies[i, candidate] += coefficients[i, term, candidate] ** 2
    offsets = np.empty(count)
    for i in range(count):
        best = 0
        best_energy = 0.0
        for candidate in range(candidate_count):
            energy = 0.0
            # Adjacent profiles choose together, since one alone barely shows a faint step.
            for j in range(max(i - 1, 0), min(i + 2, count)):
                energy += energies[j, candidate] * (abs(positions[j] - positions[i]) <= 1)
            if energy > best_energy:
                best = candidate
                best_energy = energy
        is_valid = best > 0 and _is_shadowed_edge(rows[i], energies[i, best], step_filters[best])
        offsets[i] = CANDIDATE_OFFSETS[best] if is_valid else OUTER_STEPS
    return offsets


@fastmath_kernel
def _is_shadowed_edge(row: Array, fitted_energy: float, step_filter: Array) -> bool:
    """Return whether the fit explains a profile, has a visible step, and leaves out only darker pixels."""
    residual = -fitted_energy
    max_step = outer_excess = 0.0
    for channel in range(3):
        total = step = brightest = 0.0
        for k in range(len(step_filter)):
            total += row[channel, k]
            residual += row[channel, k] ** 2
            step += row[channel, k] * step_filter[k]
            if k < INNER_STEPS:
                brightest = max(brightest, row[channel, k])
        residual -= total**2 / len(step_filter)
        max_step = max(max_step, abs(step))
        outer_excess += row[channel, -1] - brightest
    return residual < MAX_RESIDUAL**2 * row.size and max_step > MIN_STEP and outer_excess > 0


@lru_cache(32)
def _compute_bases(blur: float) -> tuple[Array, Array]:
    """Return each candidate's orthonormal basis without the constant, and the filter of its step's height."""
    distances = OFFSETS - CANDIDATE_OFFSETS[:, None]
    steps = (1 + np.vectorize(math.erf)(distances / (blur * math.sqrt(2)))) / 2
    terms = [np.ones_like(steps), *(steps * distances**power for power in range(SHADOW_DEGREE + 1))]
    designs = np.stack(terms, axis=-1)
    bases = np.linalg.qr(designs).Q[..., 1:].transpose(1, 2, 0).reshape(len(OFFSETS), -1)
    return bases.astype(np.float32), np.linalg.pinv(designs)[:, 1].astype(np.float32)

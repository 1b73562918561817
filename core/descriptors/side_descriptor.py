"""The U×V side descriptor as published (Koriukalov and Tereshchenko, 2019)."""

import math

import numpy as np

from shapescope.core.descriptors.options import Norm, SideOptions
from shapescope.core.descriptors.side_profiles import scan_sides
from shapescope.core.geometry.extrema_smoothing import smooth_by_extrema
from shapescope.core.utils.array_types import Array

FREQUENCY_STEPS_BY_ORDER = {1: 0.5, 2: 0.4, 3: 0.35}  # the sampling interval of the χ² kernel's spectrum


def compute_side_vectors(outline: Array, options: SideOptions, rotation_count: int = 1) -> Array:
    """Compute the side descriptor of an outline at evenly spaced rotations.

    A rotation by 360°/U only shifts the profiles within the vector, so the rotations reuse one scan. A
    *phase* is one of the scanned angles within that step.

    Parameters
    ----------
    outline : ndarray of shape (point_count,), complex
        A standardised outline x + iy, clockwise with y down.
    options : SideOptions
    rotation_count : int

    Returns
    -------
    ndarray of shape (rotation_count, U * V * (2 * kernel_order + 1)), float32
    """
    if options.smoothing:
        outline = smooth_by_extrema(outline)
    phase_count = math.ceil(rotation_count / options.sides)
    scan_count = phase_count * options.sides
    profiles = _scan_scaled_profiles(outline, scan_count, options.rows)
    if options.norm != Norm.NONE:
        power = 1 if options.norm == Norm.L1 else 2
        profiles_by_phase = profiles.reshape(options.sides, phase_count, options.rows)  # shares its memory
        profiles_by_phase /= np.sum(profiles_by_phase**power, axis=(0, 2), keepdims=True) ** (1 / power)
    first_scans = np.arange(rotation_count)[:, None] * scan_count // rotation_count
    scan_indices = (first_scans + phase_count * np.arange(options.sides)) % scan_count
    return apply_kernel_map(profiles, options.kernel_order)[scan_indices].reshape(rotation_count, -1)


def mirror_outline(outline: Array) -> Array:
    """Mirror an outline x + iy from left to right, and reverse it so that it stays clockwise."""
    return -outline[::-1].conj()


def apply_kernel_map(values: Array, order: int) -> Array:
    """Apply the homogeneous feature map of the χ² kernel (Vedaldi and Zisserman, 2012).

    Parameters
    ----------
    values : ndarray of shape (..., value_count)
        Non-negative.
    order : {0, 1, 2, 3}
        The number of sampled frequencies. With 0, `values` is returned unchanged.

    Returns
    -------
    ndarray of shape (..., value_count * (2 * order + 1))
    """
    if order == 0:
        return values
    frequency_step = FREQUENCY_STEPS_BY_ORDER[order]
    log_values = np.log(np.maximum(values, 1e-30))
    constant_term = np.sqrt(values * frequency_step)
    terms = [constant_term]
    for frequency in (frequency_step * np.arange(1, order + 1)).tolist():
        amplitudes = constant_term * float(np.sqrt(2 / np.cosh(np.pi * frequency)))
        terms.append(amplitudes * np.cos(frequency * log_values))
        terms.append(amplitudes * np.sin(frequency * log_values))
    return np.concatenate(terms, axis=-1)


def _scan_scaled_profiles(outline: Array, scan_count: int, row_count: int) -> Array:
    """Scan the side profiles, each scaled uniformly so that the rotated shape is `row_count` units high."""
    rotations = np.exp(2j * np.pi * np.arange(scan_count) / scan_count)
    heights = np.ptp((rotations[:, None] * outline).imag, axis=1)
    scales = (row_count / heights[:, None]).astype(np.float32)
    return scan_sides(outline, scan_count, row_count, 0.0) * scales

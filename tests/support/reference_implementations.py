"""Straightforward NumPy versions of the kernels. Tests compare the two, and the benchmark times both."""

import numpy as np
from scipy import ndimage

from shapescope.core.descriptors.fragments import NO_BIN, compute_thickness_edges
from shapescope.core.descriptors.options import AngleReference
from shapescope.core.geometry.polygon import compute_arc_lengths
from shapescope.core.geometry.thickness import compute_outline_thickness


def evolve_curve_reference(ring, min_relevance):
    """Return the indices of the vertices that remain after discrete curve evolution."""
    points = ring @ (1, 1j)
    perimeter = compute_arc_lengths(ring)[-1]
    indices = list(range(len(ring)))
    while len(indices) > 3:
        incoming = points[indices] - np.roll(points[indices], 1)
        outgoing = np.roll(incoming, -1)
        turning_angles = np.abs(np.angle(outgoing / incoming, deg=True))
        relevance = turning_angles / (1 / np.abs(incoming) + 1 / np.abs(outgoing)) / perimeter
        if relevance.min() >= min_relevance:
            break
        del indices[relevance.argmin()]
    return indices


def scan_sides_reference(mask, rotation_count, row_count):
    """Return the side profiles in pixels, by rotating the image."""
    profiles = []
    for rotation in range(rotation_count):
        rotated = ndimage.rotate(mask.astype(float), -360 * rotation / rotation_count, order=1) > 0.5
        cropped = rotated[ndimage.find_objects(rotated.astype(int))[0]]
        rows = ((np.arange(row_count) + 0.5) * len(cropped) / row_count).astype(int)
        profiles.append(cropped[rows].argmax(axis=1))
    return np.array(profiles)


def compute_shape_context_reference(shape, start, step_count, options):
    """Return the flat histogram of one fragment."""

    def interpolate(values, count):
        return np.interp(start + np.linspace(0, step_count, count), np.arange(512), values, period=512)

    outline = shape.standardised_outline
    sample_count = options.fragment_samples
    reference_count = options.reference_points
    points = interpolate(outline, sample_count)
    offsets = points - interpolate(outline, reference_count)[:, None]
    distances = np.abs(offsets) / np.abs(offsets).mean()

    if options.angles == AngleReference.TANGENT:
        axes = interpolate(np.roll(outline, -2) - np.roll(outline, 2), sample_count)
    else:
        axes = points[-1] - points[0]
    angles = np.angle(offsets / axes, deg=True)

    thickness = compute_outline_thickness(shape, interpolate=options.interpolate_thickness)
    if options.log_thickness:
        thickness = np.log(thickness)
    else:
        thickness = thickness / interpolate(thickness, sample_count).mean()
    differences = interpolate(thickness, sample_count) - interpolate(thickness, reference_count)[:, None]
    thickness_edges = compute_thickness_edges(options.thickness_bins)

    histogram = np.zeros((reference_count, 5, 12, options.thickness_bins), int)
    for reference, sample in np.argwhere(distances > 1e-3):
        distance_bin = np.digitize(distances[reference, sample], (0.35, 0.664, 1.137, 1.845))
        angle_bin = round(angles[reference, sample] / 30) % 12
        thickness_bin = np.searchsorted(thickness_edges, differences[reference, sample])
        histogram[reference, distance_bin, angle_bin, thickness_bin] += 1
    return histogram.ravel()


def compute_histograms_reference(bins, bin_count):
    """Return the dense histogram of each row of `Fragments.bins`."""
    return np.array([np.bincount(row[row != NO_BIN], minlength=bin_count) for row in bins])


def pool_features_reference(even, odd, weights):
    """Return `RandomReluFeatures.pool` for the given `RandomWeights`."""
    even_terms = even @ weights.even + weights.bias
    odd_terms = odd @ weights.odd
    responses = np.maximum(even_terms + odd_terms, 0) + np.maximum(even_terms - odd_terms, 0)
    return np.sqrt(responses.mean(axis=0) / len(weights.bias))

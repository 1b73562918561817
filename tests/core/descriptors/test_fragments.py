"""Fragments, their shape contexts, and the outline thickness that these use."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support.reference_implementations import compute_histograms_reference, compute_shape_context_reference
from support.synthetic_images import make_figure_shape, trace_largest_shape

from shapescope.core.descriptors.fragments import (
    compute_mirror_permutation,
    compute_thickness_edges,
    find_fragments,
)
from shapescope.core.descriptors.options import AngleReference
from shapescope.core.geometry.curve_evolution import evolve_curve
from shapescope.core.geometry.polygon import compute_arc_lengths
from shapescope.core.geometry.thickness import compute_outline_thickness


def test_thickness_of_bar_is_half_its_width():
    bar = trace_largest_shape(np.pad(np.ones((20, 200), bool), 2))
    assert np.median(compute_outline_thickness(bar, interpolate=True)) == pytest.approx(10, abs=0.1)


def test_thickness_ignores_holes():
    ring = make_figure_shape("ring", 80)
    assert compute_outline_thickness(ring, interpolate=True) == pytest.approx(80, abs=1)


def test_thickness_without_interpolation_is_that_of_nearest_generating_point(blob):
    skeleton = blob.skeleton
    arc_lengths = compute_arc_lengths(blob.outline)
    generating_indices = np.unique(skeleton.generating_indices)
    expected = []
    for arc_length in arc_lengths[:-1]:
        offsets = np.abs(arc_lengths[generating_indices] - arc_length)
        nearest_index = generating_indices[np.minimum(offsets, arc_lengths[-1] - offsets).argmin()]
        is_touching = (skeleton.generating_indices == nearest_index).any(axis=1)
        expected.append(skeleton.radii[is_touching].mean())
    # A point of `even_outline` interpolates between the adjacent points of `outline`.
    adjacent_values = np.array(expected)[cdist(blob.even_outline, blob.outline).argsort(axis=1)[:, :3]]
    thickness = compute_outline_thickness(blob, interpolate=False)
    clipped = thickness.clip(adjacent_values.min(axis=1), adjacent_values.max(axis=1))
    np.testing.assert_allclose(thickness, clipped, atol=1e-6)


def test_outer_thickness_edges_match_matlab_release():
    assert compute_thickness_edges(5)[[0, -1]] == pytest.approx((-1.493, 1.493))


def test_first_fragment_is_whole_outline(blob, bscp_options):
    assert find_fragments(blob, bscp_options).spans[0].tolist() == [0, 512]


def test_fragments_join_every_ordered_pair_of_critical_points(blob, bscp_options):
    critical_indices = evolve_curve(blob.even_outline, bscp_options.relevance, 6, 10).tolist()
    assert len(critical_indices) == 10
    spans = find_fragments(blob, bscp_options).spans[1:].tolist()
    endpoints = [(start, (start + step_count) % 512) for start, step_count in spans]
    assert endpoints == list(permutations(critical_indices, 2))


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"angles": AngleReference.CHORD, "reference_points": 3},
        {"thickness_bins": 1},
        {"log_thickness": True, "thickness_bins": 7},
    ],
)
def test_shape_contexts_match_reference(blob, bscp_options, overrides):
    options = replace(bscp_options, **overrides)
    fragments = find_fragments(blob, options)
    expected = np.array(
        [compute_shape_context_reference(blob, *span, options) for span in fragments.spans[1:]]
    )
    histograms = compute_histograms_reference(fragments.bins[1:], expected.shape[1])
    # Rounding may move a sample across a bin edge.
    assert np.abs(histograms - expected).sum() < 2e-4 * expected.sum()


@pytest.mark.parametrize("angles", AngleReference)
def test_mirroring_permutes_fragment_histograms(blob, blob_mask, bscp_options, angles):
    options = replace(bscp_options, angles=angles, thickness_bins=1)
    mirrored_blob = trace_largest_shape(blob_mask[:, ::-1])
    histograms = compute_histograms_reference(find_fragments(blob, options).bins, 300)
    mirrored_histograms = compute_histograms_reference(find_fragments(mirrored_blob, options).bins, 300)
    distances = cdist(histograms[:, compute_mirror_permutation(options)], mirrored_histograms, "cityblock")
    assert distances.min(axis=1).max() <= 4

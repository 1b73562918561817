import numpy as np
import pytest
from support.synthetic_images import make_figure_shape

from shapescope.core import Inspection
from shapescope.core.geometry.polygon import rasterise_rings


@pytest.fixture(scope="module")
def horse_fragments(sketches, horse):
    return Inspection(sketches, horse).fragments


@pytest.fixture(scope="module")
def fragment(horse_fragments):
    return horse_fragments.between(7, 2)


@pytest.mark.parametrize("shape", ["horse", "hand", "nut"], indirect=True)
def test_shape_context_grid_agrees_with_counted_bins(sketches, shape):
    fragments = Inspection(sketches, shape).fragments
    for fragment in range(0, len(fragments.spans), 17):
        reference = fragment % 5
        context = fragments.detail(fragment, reference)
        offsets = (context.samples - context.references[reference]).view(complex).ravel()
        distance_bins = np.searchsorted(context.radii, abs(offsets))
        angle_bins = np.round((np.angle(offsets) - context.axis) * 6 / np.pi) % 12
        is_counted = context.bins[:, 0] >= 0
        assert (distance_bins == context.bins[:, 0])[is_counted].mean() > 0.95
        assert (angle_bins == context.bins[:, 1])[is_counted].mean() > 0.95
        assert context.histogram.sum() == is_counted.sum()


def test_fragment_ends_at_requested_critical_points(horse, horse_fragments, fragment):
    expected = horse.even_outline[horse_fragments.critical_indices[[7, 2]]]
    assert (horse_fragments.points(fragment)[[0, -1]] == expected).all()


def test_linked_discs_are_tangent_to_fragment(horse, horse_fragments, fragment):
    skeleton = horse.filled.skeleton
    discs = horse_fragments.links(fragment)
    distances = np.hypot(*(horse_fragments.points(fragment) - skeleton.points[discs]).T)
    assert np.median(distances / skeleton.radii[discs]) == pytest.approx(1, abs=0.03)


def test_touching_discs_have_generating_point_on_fragment(horse, horse_fragments, fragment):
    offsets = horse.filled.skeleton.generating_points[:, :, None] - horse_fragments.points(fragment)
    distances = np.linalg.norm(offsets, axis=-1).min(axis=(1, 2))
    is_touching = horse_fragments.find_touching_discs(fragment)
    assert distances[is_touching].max() < 4
    assert distances[~is_touching].min() > 0.01


def test_codeword_weights_are_l1_normalised(horse_fragments, fragment):
    assert sum(abs(match.weight) for match in horse_fragments.words(fragment)) == pytest.approx(1)


def test_pyramid_cell_contains_fragment_midpoint(horse_fragments, fragment):
    points = horse_fragments.points(fragment)
    midpoint = points[(len(points) - 1) // 2]
    column, row = horse_fragments.cell(fragment, 2)
    corners = horse_fragments.compute_pyramid_corners(2)[
        [row, row, row + 1, row + 1], [column, column + 1, column + 1, column]
    ]
    assert rasterise_rings([corners - midpoint], (0, 0, 1, 1)).all()


@pytest.mark.parametrize("method", ["best", "bscp"])
def test_codeword_prototype_resembles_its_fragments(trained_model, method):
    fragments = Inspection(trained_model, make_figure_shape("heart"), method).fragments
    similarities = []
    for fragment in range(1, len(fragments.spans), 5):
        prototype = fragments.words(fragment)[0].curve
        if prototype is None:
            continue
        points = fragments.points(fragment).view(complex).ravel()
        curve = points[np.linspace(0, len(points) - 1, 40).round().astype(int)]
        curve -= curve.mean()
        similarities.append(np.vdot(curve, prototype.view(complex)).real / np.linalg.norm(curve) / 40**0.5)
    assert np.percentile(similarities, 25) > 0.93

import numpy as np
import pytest
from support.synthetic_images import make_figure_shape, trace_largest_shape

from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.inspection.geometry import GeometryInspection


@pytest.fixture(scope="module")
def pruned_horse(horse):
    return GeometryInspection(horse).pruned(3)


@pytest.fixture(scope="module")
def union_of_discs(horse, pruned_horse):
    x, y, width, height = horse.box
    columns, rows = np.meshgrid(np.arange(x, x + width), np.arange(y, y + height))
    mask = np.zeros((height, width), bool)
    skeleton = pruned_horse.skeleton
    for (centre_x, centre_y), radius in zip(skeleton.points, skeleton.radii, strict=True):
        mask |= np.hypot(columns - centre_x, rows - centre_y) <= radius
    return mask


def test_default_pruning_gives_skeleton_of_shape(shape):
    assert (GeometryInspection(shape).pruned().skeleton.points == shape.skeleton.points).all()


def test_error_does_not_increase_with_branch_count(shape):
    inspection = GeometryInspection(shape)
    default_count = shape.pruner.default_branch_count
    errors = [inspection.pruned(count).error for count in (0, default_count, default_count + 20, 10**6)]
    assert errors == sorted(errors, reverse=True)


@pytest.mark.parametrize("shape", ["horse", "hand", "nut", "disc"], indirect=True)
def test_unpruned_skeleton_reconstructs_shape(shape):
    assert GeometryInspection(shape).pruned(10**6).error < 0.02


def test_error_matches_union_of_discs(horse, pruned_horse, union_of_discs):
    assert pruned_horse.error == pytest.approx(1 - union_of_discs[horse.mask()].mean(), abs=0.003)


def test_rebuilt_rings_match_union_of_discs(horse, pruned_horse, union_of_discs):
    assert (rasterise_rings(pruned_horse.rebuilt, horse.box) != union_of_discs).mean() < 0.003


def test_branches_of_annulus_are_its_centre_line():
    annulus = trace_largest_shape(abs(np.hypot(*np.ogrid[-70:70, -70:70]) - 50) < 10)
    branches = GeometryInspection(annulus).pruned().branches
    assert branches.lengths == pytest.approx([314], rel=0.04)
    assert branches.mean_radii == pytest.approx([10], abs=0.4)
    assert branches.kinds == ["loop"]


def test_branches_of_star_include_five_terminal_ones():
    assert GeometryInspection(make_figure_shape("star")).pruned().branches.kinds.count("end to junction") == 5


def test_evolution_passes_through_critical_points(shape):
    assert (GeometryInspection(shape).evolved(len(shape.critical_points)) == shape.critical_points).all()


def test_evolved_polygon_has_requested_vertex_count(shape):
    inspection = GeometryInspection(shape)
    assert [len(inspection.evolved(count)) for count in (512, 40, 3)] == [512, 40, 3]

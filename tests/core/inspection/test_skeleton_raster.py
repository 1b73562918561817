import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import euler_number
from support.synthetic_images import make_blob_mask, make_figure_mask, make_nut_mask, trace_largest_shape

from shapescope.core.inspection.skeleton_raster import rasterise_skeletons


def make_perforated_mask():
    mask = np.pad(np.ones((40, 90), bool), 5)
    mask[15:25, 15:30] = mask[28:38, 50:80] = False
    return mask


def make_thin_diagonal_mask():
    mask = np.zeros((70, 90), np.uint8)
    cv2.line(mask, (12, 12), (75, 55), 1)
    cv2.circle(mask, (12, 12), 9, 1, cv2.FILLED)
    cv2.circle(mask, (75, 55), 9, 1, cv2.FILLED)
    return mask > 0


MASKS = {
    "star": make_figure_mask("star", 50, 0.3),
    "nut": make_nut_mask(40, 0.2),
    "perforated": make_perforated_mask(),
    "thin diagonal": make_thin_diagonal_mask(),
    "whole frame": np.ones((20, 60), bool),
    **{f"blob {seed}": make_blob_mask(seed, 50) for seed in range(4)},
}


@pytest.mark.parametrize("mask", MASKS.values(), ids=MASKS)
def test_raster_is_thin_and_has_topology_of_skeleton(mask):
    shape = trace_largest_shape(mask)
    skeleton = shape.skeleton
    raster = rasterise_skeletons([(shape, skeleton)], *mask.shape)
    neighbour_counts = ndimage.convolve(raster.astype(int), np.ones((3, 3), int), mode="constant") - 1
    assert ndimage.label(raster, np.ones((3, 3)))[1] == 1
    assert euler_number(raster, connectivity=2) == 1 - skeleton.loops
    assert np.count_nonzero(raster & (neighbour_counts <= 1)) == len(skeleton.endpoints)
    assert not ndimage.binary_erosion(raster, np.ones((2, 2))).any()
    x, y = np.rint(skeleton.points).astype(int).T
    assert ndimage.distance_transform_edt(~raster)[y, x].max() < 2


def test_raster_of_single_point_is_one_pixel():
    mask = make_figure_mask("star", 40)
    shape = trace_largest_shape(mask)
    skeleton = shape.pruner.prune(0)
    raster = rasterise_skeletons([(shape, skeleton)], *mask.shape)
    assert np.argwhere(raster).tolist() == np.rint(skeleton.points[:, ::-1]).tolist()

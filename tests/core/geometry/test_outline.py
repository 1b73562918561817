import numpy as np
from hypothesis import given
from scipy import ndimage
from support.geometry_strategies import SMALL_MASKS
from support.synthetic_images import trace_largest_shape

from shapescope.core.geometry.outline import trace_shapes


@given(SMALL_MASKS)
def test_trace_shapes_preserves_every_component_of_small_mask(mask):
    labels, component_count = ndimage.label(mask, np.ones((3, 3)))
    shapes = trace_shapes(mask, min_area=1)
    assert len(shapes) == component_count
    assert [shape.area for shape in shapes] == sorted(np.bincount(labels.ravel())[1:], reverse=True)
    reconstruction = np.zeros_like(mask)
    for shape in shapes:
        x, y, width, height = shape.box
        reconstruction[y : y + height, x : x + width] |= shape.mask()
        # Even a single pixel must give a polygon.
        assert len(shape.critical_points) >= 3
    assert np.array_equal(reconstruction, mask)


def test_outline_has_subpixel_accuracy():
    y, x = np.indices((101, 101))
    outline = trace_largest_shape(np.hypot(x - 50.3, y - 49.6) < 40).outline
    radial_errors = np.linalg.norm(outline - (50.3, 49.6), axis=1) - 40
    assert np.sqrt(np.mean(radial_errors**2)) < 0.17

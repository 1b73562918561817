import math

import numpy as np
import pytest
from support.synthetic_images import make_rings_mask, trace_largest_shape


@pytest.mark.parametrize("degrees", [0, 30, 90, 135])
def test_shape_angle_is_anticlockwise_on_screen(degrees):
    bar = np.array(((-1, -0.2), (1, -0.2), (1, 0.2), (-1, 0.2)))
    shape = trace_largest_shape(make_rings_mask([bar], 60, -math.radians(degrees)))
    assert shape.angle == pytest.approx(degrees, abs=0.5)

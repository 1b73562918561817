import pytest
from scipy.spatial.distance import cdist

from shapescope.core import Inspection


@pytest.mark.parametrize("side", [0, 5, 17])
def test_ray_of_every_row_ends_on_outline(sketches, hand, side):
    rays = Inspection(sketches, hand).sides.rays(side)
    assert len(rays) == sketches.settings.rows
    assert cdist(rays[:, 1], hand.outline).min(axis=1).max() < 2.5

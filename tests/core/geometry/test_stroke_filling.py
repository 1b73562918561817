import numpy as np
import pytest
from support.synthetic_images import make_figure_mask

from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.stroke_filling import draw_strokes, fill_outlines


@pytest.fixture(scope="module")
def filled_shapes():
    """Fill a line drawing of a square with a gap, beside a solid annulus."""
    open_square = np.array(((30.0, 20), (180, 20), (180, 180), (20, 180), (20, 32)))
    mask = draw_strokes([open_square], 3, (420, 200))
    mask[10:190, 220:400] = make_figure_mask("ring")
    return fill_outlines(trace_shapes(mask), (420, 200))


def test_fill_outlines_closes_and_fills_line_drawing(filled_shapes):
    square, _ = filled_shapes
    assert square.area == pytest.approx(163**2, rel=0.03)
    assert len(square.holes) == 0


def test_fill_outlines_leaves_solid_object_unchanged(filled_shapes):
    _, annulus = filled_shapes
    assert annulus.area == make_figure_mask("ring").sum()
    assert len(annulus.holes) == 1

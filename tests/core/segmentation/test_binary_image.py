import numpy as np
import pytest
from skimage import data
from support.segmentation import detect_shapes
from support.synthetic_images import make_figure_mask


@pytest.mark.parametrize("image", [data.horse(), ~data.horse()])
def test_mask_passes_through_in_either_polarity(image):
    assert np.array_equal(detect_shapes(image * np.uint8(255)).mask, ~data.horse())


def test_mask_polarity_survives_large_foreground():
    disc = make_figure_mask("circle", 200)
    assert disc.mean() > 0.5
    assert np.array_equal(detect_shapes(disc * np.uint8(255)).mask, disc)

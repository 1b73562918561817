import copy
import pickle

import numpy as np
import pytest

from shapescope.core.io.cutout import CutoutMask


@pytest.mark.parametrize(
    "duplicate",
    [CutoutMask.copy, copy.copy, copy.deepcopy, lambda cutout: pickle.loads(pickle.dumps(cutout, 5))],
)
def test_duplicate_of_a_cutout_keeps_its_colours(duplicate):
    mask = np.eye(4, dtype=bool)
    colours = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)
    result = duplicate(CutoutMask.from_mask(mask, colours))
    assert np.array_equal(result, mask)
    assert np.array_equal(result.colours, colours)

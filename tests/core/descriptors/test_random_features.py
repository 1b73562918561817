import numpy as np
import pytest
from support.reference_implementations import pool_features_reference

from shapescope.core.descriptors.random_features import RandomReluFeatures, generate_random_weights


@pytest.mark.parametrize(("view_count", "even_count", "odd_count"), [(1, 1, 1), (7, 15, 8), (24, 30, 30)])
def test_pool_matches_reference(view_count, even_count, odd_count):
    even = np.random.default_rng(even_count).random((view_count, even_count), np.float32)
    odd = np.random.default_rng(odd_count).random((view_count, odd_count), np.float32)
    parameters = {
        "feature_count": 50,
        "even_means": np.full(even_count, 0.5),
        "scales": np.full(even_count + odd_count, 0.3),
        "sparsity": 0.5,
    }
    expected = pool_features_reference(even, odd, generate_random_weights(**parameters))
    assert RandomReluFeatures(**parameters).pool(even, odd) == pytest.approx(expected, abs=1e-4)

import numpy as np
import pytest

from shapescope.core.classifiers.embedding_index import EmbeddingIndex


@pytest.mark.parametrize("k", [2, 5])
def test_search_returns_top_k_by_distance(k):
    index = EmbeddingIndex.create_without_samples(np.array([[-1.0, 0], [1, 0], [0, 1]]), np.arange(3))
    indices, distances = index.search(np.array([1.0, 0]), k)
    assert indices.tolist() == [1, 2, 0][:k]
    assert distances == pytest.approx([0, 2**0.5, 2][:k])

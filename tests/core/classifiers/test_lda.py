import numpy as np
import pytest

from shapescope.core.classifiers import lda


@pytest.mark.parametrize("noise_sigma", [0.0, 0.01, 1.0])
def test_dual_and_primal_solutions_give_same_metric(noise_sigma, monkeypatch):
    rng = np.random.default_rng(0)
    labels = np.arange(40).repeat(2)
    noise = noise_sigma * rng.normal(size=(80, 2, 400))
    vectors = (rng.normal(size=(40, 1, 400))[labels] + noise).astype(np.float32)
    similarities = []
    for max_row_fraction in (0, 1):
        monkeypatch.setattr(lda, "MAX_DUAL_ROW_FRACTION", max_row_fraction)
        embeddings = lda.LdaProjection.fit(vectors, labels).embed_samples(vectors)
        similarities.append(embeddings @ embeddings.T)
    np.testing.assert_allclose(*similarities, atol=1e-3)

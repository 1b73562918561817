import numpy as np
import pytest

from shapescope.core.classifiers.calibration import fit_inverse_temperature


def test_fit_inverse_temperature_recovers_generating_factor():
    rng = np.random.default_rng(0)
    evidence = rng.normal(size=(4000, 5))
    labels = (3 * evidence + rng.gumbel(size=evidence.shape)).argmax(axis=1)
    assert fit_inverse_temperature(evidence, labels, 1) == pytest.approx(3, rel=0.1)

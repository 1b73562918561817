import json

import numpy as np
import pytest

from shapescope.core import Inspection, ShapescopeError


def test_geometry_survives_strict_json_round_trip(sketches, shape):
    geometry = json.loads(json.dumps(Inspection(sketches, shape).geometry(), allow_nan=False))
    endpoints = np.reshape(geometry["skeleton"]["endpoints"], (-1, 2))
    assert endpoints == pytest.approx(shape.skeleton.endpoints, abs=1e-3)


def test_evidence_rejects_unknown_class(sketches, horse):
    with pytest.raises(ShapescopeError, match="no class 'zebra'"):
        Inspection(sketches, horse).evidence("zebra")


def test_inspection_rejects_nonlinear_method(sketches, horse):
    with pytest.raises(ShapescopeError, match="best or bscp"):
        Inspection(sketches, horse, "side")

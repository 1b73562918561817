"""The descriptor registry, and the composite vector that is built from it."""

import numpy as np
import pytest
from support.synthetic_images import make_figure_shape

from shapescope.core import Settings
from shapescope.core.classifiers.novelty import FEATURE_STRIDE, subsample_features
from shapescope.core.descriptors import registry
from shapescope.core.descriptors.holes import compute_hole_measures
from shapescope.core.descriptors.spec import DescriptorRole, DescriptorSpec, ObjectCrop
from shapescope.core.descriptors.turning import FineTurningDescriptor
from shapescope.core.methods.composite_descriptor import get_composite_descriptor


@pytest.mark.parametrize("spec", registry.DESCRIPTORS, ids=lambda spec: spec.name)
def test_descriptor_has_declared_size(spec):
    assert spec.compute(
        ObjectCrop(make_figure_shape("ring"), np.full((9, 9, 4), 255, np.uint8)), Settings()
    ).shape == (spec.size,)


def test_extra_descriptor_is_appended_with_its_weight():
    crop = ObjectCrop(make_figure_shape("ring"))
    default_vector = get_composite_descriptor(Settings())(crop)
    expected = np.append(default_vector, 0.7 * FineTurningDescriptor()(crop.shape))
    assert get_composite_descriptor(Settings(extra="teeth"))(crop) == pytest.approx(expected)


def test_hole_fraction_survives_subsampling():
    ring = make_figure_shape("ring")
    composite = get_composite_descriptor(Settings(extra="teeth"))
    entry = subsample_features(composite(ObjectCrop(ring)))[composite.slices["holes"].start // FEATURE_STRIDE]
    assert entry == pytest.approx(composite.weights["holes"] * compute_hole_measures(ring)[0])


@pytest.mark.parametrize(("extra", "expected_version"), [("", 3), ("area", 4)])
def test_descriptor_version_counts_only_descriptors_in_use(monkeypatch, extra, expected_version):
    spec = DescriptorSpec(
        name="area",
        role=DescriptorRole.EXTRA,
        size=1,
        compute=lambda crop, _: np.array([crop.shape.area]),
        weight=1.0,
        version=1,
    )
    monkeypatch.setattr(registry, "DESCRIPTORS", (*registry.DESCRIPTORS, spec))
    assert registry.compute_descriptor_version(Settings(extra=extra)) == expected_version

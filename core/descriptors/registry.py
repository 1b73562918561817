"""Every descriptor of `fast` and `best`, with its size, weight and kernel.

To add a descriptor, write its function in a new module and append a `DescriptorSpec` with the role
`EXTRA` to `DESCRIPTORS`. Only models trained with `--set extra=NAME` use it, so no saved model changes.
"""

from functools import cache

import numpy as np

from shapescope.core.descriptors.colour import COLOUR_FEATURE_COUNT, compute_colour_histogram
from shapescope.core.descriptors.general_bag import load_general_bag
from shapescope.core.descriptors.holes import compute_hole_measures
from shapescope.core.descriptors.orientation_histogram import (
    ORIENTATION_PERMUTATIONS,
    compute_facing_features,
    compute_folded_orientation_histogram,
    compute_orientation_histogram,
)
from shapescope.core.descriptors.polar_histogram import (
    POLAR_PERMUTATIONS,
    PolarHistogramDescriptor,
    compute_fine_polar_histogram,
)
from shapescope.core.descriptors.side_profiles import SideProfileDescriptor
from shapescope.core.descriptors.similarity import InvariantRbfKernel
from shapescope.core.descriptors.size import compute_size_features
from shapescope.core.descriptors.spec import DescriptorOptions, DescriptorRole, DescriptorSpec
from shapescope.core.descriptors.texture import TEXTURE_FEATURE_COUNT, compute_texture_features
from shapescope.core.descriptors.turning import FINE_FEATURE_COUNT, FineTurningDescriptor, TurningDescriptor

# Increment it with any change to values that no single `DescriptorSpec.version` covers, such as those of
# the shared geometry or of the papers' descriptors.
BASE_DESCRIPTOR_VERSION = 3
# If the user says that orientation or size matters, it must outweigh chance differences among few samples.
ORIENTATION_WEIGHT = 0.2
SIZE_WEIGHT = 0.25


@cache
def get_side_profile_descriptor(rotation_count: int, row_count: int) -> SideProfileDescriptor:
    """Return the shared instance, whose random weights are drawn on first use."""
    return SideProfileDescriptor(rotation_count, row_count)


@cache
def get_turning_descriptor() -> TurningDescriptor:
    """Return the shared instance, whose random weights are drawn on first use."""
    return TurningDescriptor()


@cache
def get_fine_turning_descriptor() -> FineTurningDescriptor:
    """Return the shared instance, whose random weights are drawn on first use."""
    return FineTurningDescriptor()


@cache
def _get_polar_histogram_descriptor() -> PolarHistogramDescriptor:
    return PolarHistogramDescriptor()


# Saved models depend on the order: append new entries.
DESCRIPTORS = (
    DescriptorSpec(
        name="sides",
        role=DescriptorRole.COMPOSITE,
        size=384,
        compute=lambda crop, options: get_side_profile_descriptor(options.sides, options.rows)(crop.shape),
        weight=0.25,
    ),
    DescriptorSpec(
        name="turning",
        role=DescriptorRole.COMPOSITE,
        size=1024,
        compute=lambda crop, _: get_turning_descriptor()(crop.shape),
        weight=1.0,
    ),
    DescriptorSpec(
        name="layout",
        role=DescriptorRole.COMPOSITE,
        size=512,
        compute=lambda crop, _: _get_polar_histogram_descriptor()(crop.shape),
        weight=0.35,
    ),
    DescriptorSpec(
        name="holes",
        role=DescriptorRole.COMPOSITE,
        size=7,
        compute=lambda crop, _: compute_hole_measures(crop.shape),
        weight=0.05,
    ),
    DescriptorSpec(
        name="upright",
        role=DescriptorRole.COMPOSITE,
        size=432,
        compute=lambda crop, _: compute_folded_orientation_histogram(crop.shape),
        weight=0.03,
        is_enabled=lambda options: options.upright and options.either_way,
    ),
    DescriptorSpec(
        name="upright",
        role=DescriptorRole.COMPOSITE,
        size=432,
        compute=lambda crop, _: compute_folded_orientation_histogram(crop.shape),
        weight=ORIENTATION_WEIGHT,
        is_enabled=lambda options: options.is_mirror_sensitive,
    ),
    DescriptorSpec(
        name="facing",
        role=DescriptorRole.COMPOSITE,
        size=216,
        compute=lambda crop, _: compute_facing_features(crop.shape),
        weight=ORIENTATION_WEIGHT,
        is_enabled=lambda options: options.is_mirror_sensitive,
    ),
    DescriptorSpec(
        name="size",
        role=DescriptorRole.COMPOSITE,
        size=102,
        compute=lambda crop, options: compute_size_features(crop.shape, options.size_unit),
        weight=SIZE_WEIGHT,
        is_enabled=lambda options: options.sized,
    ),
    DescriptorSpec(
        name="margin",
        role=DescriptorRole.RIDGE,
        size=FINE_FEATURE_COUNT,
        compute=lambda crop, _: get_fine_turning_descriptor()(crop.shape),
        weight=2.0,
        few_shot_weight=1.0,
        lda_weight=0.7,
        kernel=InvariantRbfKernel(np.arange(FINE_FEATURE_COUNT)[None], gamma=6.0),
    ),
    DescriptorSpec(
        name="bag",
        role=DescriptorRole.RIDGE,
        size=7500,
        compute=lambda crop, _: load_general_bag()(crop.shape),
        weight=0.12,
        few_shot_weight=2.0,  # it needs no learned metric, so it generalises best from few samples
    ),
    DescriptorSpec(
        name="layout",
        role=DescriptorRole.RIDGE,
        size=768,
        compute=lambda crop, _: compute_fine_polar_histogram(crop.shape),
        weight=1.0,
        kernel=InvariantRbfKernel(POLAR_PERMUTATIONS, gamma=3.0),
    ),
    DescriptorSpec(
        name="upright",
        role=DescriptorRole.RIDGE,
        size=432,
        compute=lambda crop, _: compute_orientation_histogram(crop.shape),
        weight=2.0,
        kernel=InvariantRbfKernel(ORIENTATION_PERMUTATIONS, gamma=4.0),
        is_enabled=lambda options: options.upright,
    ),
    DescriptorSpec(
        name="facing",
        role=DescriptorRole.RIDGE,
        size=432,
        compute=lambda crop, _: compute_orientation_histogram(crop.shape),
        weight=0.5,
        few_shot_weight=3.0,
        kernel=InvariantRbfKernel(ORIENTATION_PERMUTATIONS[:1], gamma=4.0),  # without the reflection
        is_enabled=lambda options: options.is_mirror_sensitive,
    ),
    DescriptorSpec(
        name="size",
        role=DescriptorRole.RIDGE,
        size=102,
        compute=lambda crop, options: compute_size_features(crop.shape, options.size_unit),
        weight=2.0,
        few_shot_weight=4.0,
        is_enabled=lambda options: options.sized,
    ),
    DescriptorSpec(
        name="teeth",  # the "margin" of `best`, made available to `fast`
        role=DescriptorRole.EXTRA,
        size=FINE_FEATURE_COUNT,
        compute=lambda crop, _: get_fine_turning_descriptor()(crop.shape),
        weight=0.7,
    ),
    DescriptorSpec(
        name="colour",
        role=DescriptorRole.APPEARANCE,
        size=COLOUR_FEATURE_COUNT,
        compute=lambda crop, _: compute_colour_histogram(crop.require_pixels()),
        weight=3.0,
        lda_weight=0.3,
        min_kernel_variance=0.3,
        lighting_tolerance=0.65,
        is_enabled=lambda options: options.appearance,
    ),
    DescriptorSpec(
        name="texture",
        role=DescriptorRole.APPEARANCE,
        size=TEXTURE_FEATURE_COUNT,
        compute=lambda crop, _: compute_texture_features(crop.require_pixels()),
        weight=3.0,
        lda_weight=1.5,
        min_kernel_variance=0.005,
        lighting_tolerance=0.05,
        is_enabled=lambda options: options.appearance,
    ),
)


def select_descriptors(options: DescriptorOptions, *roles: DescriptorRole) -> list[DescriptorSpec]:
    """Return the descriptors with one of `roles` that a model with `options` uses, in registry order."""
    enabled = [spec for spec in DESCRIPTORS if spec.role in roles and spec.is_enabled(options)]
    return [spec for spec in enabled if spec.role != DescriptorRole.EXTRA or spec.name in options.extra_names]


def list_extra_names() -> list[str]:
    """Return the names that the setting `extra` accepts."""
    return [spec.name for spec in DESCRIPTORS if spec.role == DescriptorRole.EXTRA]


def compute_descriptor_version(options: DescriptorOptions) -> int:
    """Return a model file's "descriptor_version", which grows with that of any descriptor in use."""
    specs = select_descriptors(options, *DescriptorRole)
    return BASE_DESCRIPTOR_VERSION + sum(spec.version for spec in specs)

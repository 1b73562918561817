"""The descriptors that retrieval compares, each hashed to a *channel* of `CHANNEL_SIZE` features."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from shapescope.core.descriptors.general_bag import load_general_bag
from shapescope.core.descriptors.registry import get_fine_turning_descriptor, get_turning_descriptor
from shapescope.core.descriptors.spec import ObjectCrop
from shapescope.core.geometry.shape import Shape
from shapescope.core.methods.composite_descriptor import get_composite_descriptor
from shapescope.core.methods.registry import Method
from shapescope.core.retrieval.closing import close_shape
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array

DEFAULT_METHOD = Method.BEST
CHANNEL_SIZE = 512
PART_WEIGHTS = {"sides": 1.0, "turning": 1.2, "layout": 1.0}  # which give the parts about equal variance
NARROW_CLOSING_RADIUS = 0.2  # RMS radii
WIDE_CLOSING_RADIUS = 0.4  # RMS radii
CLOSING_COMPRESSION = 0.5  # with the narrow radius, so that this channel also tolerates foreshortening


@dataclass(frozen=True, eq=False)
class _ShapeDescriptors:
    """The descriptors of one shape, so that channels share their intermediate results."""

    shape: Shape
    settings: Settings

    @cached_property
    def parts(self) -> dict[str, Array]:
        """The unweighted parts of the composite descriptor."""
        composite = get_composite_descriptor(self.settings)
        parts = composite.split_parts(composite(ObjectCrop(self.shape)))
        return {name: parts[name] / composite.weights[name] for name in PART_WEIGHTS}

    def concatenate_parts(self) -> Array:
        return np.concatenate([weight * self.parts[name] for name, weight in PART_WEIGHTS.items()])

    def compute_bag(self) -> Array:
        return load_general_bag()(self.shape)

    def compute_margin(self) -> Array:
        return get_fine_turning_descriptor()(self.shape)

    def compute_closed_turning(self) -> Array:
        return get_turning_descriptor()(close_shape(self.shape, NARROW_CLOSING_RADIUS, CLOSING_COMPRESSION))

    def compute_closed_parts(self) -> Array:
        return replace(self, shape=close_shape(self.shape, WIDE_CLOSING_RADIUS)).concatenate_parts()


type _Channel = Callable[[_ShapeDescriptors], Array]


def _make_part_channel(name: str) -> _Channel:
    return lambda descriptors: descriptors.parts[name]


_CHANNELS_BY_METHOD: dict[Method, tuple[_Channel, ...]] = {
    Method.BEST: (
        _ShapeDescriptors.compute_bag,
        _ShapeDescriptors.concatenate_parts,
        _ShapeDescriptors.compute_margin,
        _ShapeDescriptors.compute_closed_turning,
        _ShapeDescriptors.compute_closed_parts,
    ),
    Method.FAST: (
        *map(_make_part_channel, PART_WEIGHTS),
        _ShapeDescriptors.compute_margin,
        _ShapeDescriptors.compute_closed_turning,
    ),
    Method.SIDE: (_make_part_channel("sides"),),
    Method.SIDE_SVM: (_make_part_channel("sides"),),
    Method.BSCP: (_ShapeDescriptors.compute_bag,),
}


def compute_channels(shape: Shape, method: Method, settings: Settings) -> Array:
    """Describe a shape, invariantly to its position, scale, rotation and mirroring.

    Returns
    -------
    ndarray of shape (channel_count, CHANNEL_SIZE), float16
    """
    # A stored mask has no occlusion flags, so a query must not use its own.
    descriptors = _ShapeDescriptors(replace(shape.rectified.completed, occluded=None), settings)
    return np.array(
        [_hash_features(channel(descriptors)) for channel in _CHANNELS_BY_METHOD[method]], np.float16
    )


def _hash_features(vector: Array) -> Array:
    """Return the count sketch of `vector`, which preserves dot products in expectation."""
    buckets, signs = _generate_hash_functions(len(vector))
    return np.bincount(buckets, signs * vector, CHANNEL_SIZE)


@cache
def _generate_hash_functions(size: int) -> tuple[Array, Array]:
    rng = np.random.RandomState(0)  # whose stream is frozen, so that cached channels stay valid
    return rng.permutation(size) % CHANNEL_SIZE, rng.choice((-1.0, 1.0), size)

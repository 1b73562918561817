"""The input of a descriptor, and the declaration with which it is registered."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from shapescope.core.descriptors.options import SideOptions
from shapescope.core.descriptors.similarity import InvariantRbfKernel
from shapescope.core.descriptors.size import SizeUnit
from shapescope.core.geometry.shape import Shape
from shapescope.core.utils.array_types import Array


class ObjectCrop(NamedTuple):
    """One object, as descriptors receive it.

    Attributes
    ----------
    shape : Shape
        The silhouette, which training may have tilted or rescaled.
    pixels : ndarray of shape (height, width, 4), or None
        The result of `crop_pixels`, whose lighting training may have changed. None if there are no colours.
    """

    shape: Shape
    pixels: Array | None = None

    def require_pixels(self) -> Array:
        """Return `pixels`, or raise ValueError if they are None."""
        if self.pixels is None:
            raise ValueError("pixels is None")
        return self.pixels


@dataclass(frozen=True, kw_only=True)
class DescriptorOptions(SideOptions):
    """The settings that select and configure the descriptors of `fast` and `best`."""

    upright: bool = False  # use the object's orientation in the image
    either_way: bool = False  # with `upright`, facing left is still the same as facing right
    sized: bool = False  # use the object's size
    size_unit: SizeUnit = SizeUnit.AUTO  # with `sized`; a classifier's settings have the resolved unit
    appearance: bool = False  # use the colour and texture inside the shape
    extra: str = ""  # comma-separated names of descriptors with the role `EXTRA`

    @property
    def extra_names(self) -> list[str]:
        """The names in `extra`."""
        return self.extra.replace(",", " ").split()

    @property
    def is_mirror_sensitive(self) -> bool:
        """Whether an object and its mirror image have different descriptors."""
        return self.upright and not self.either_way


class DescriptorRole(Enum):
    """Where a descriptor's vector is used."""

    COMPOSITE = auto()  # a part of the composite vector, which `fast` and `best` share
    EXTRA = auto()  # the same, but only if the setting `extra` names it
    RIDGE = auto()  # a term of the kernel ridge regression of `best`
    APPEARANCE = auto()  # the same, and a part of the LDA input of `fast`; it reads `ObjectCrop.pixels`


@dataclass(frozen=True, eq=False, kw_only=True)
class DescriptorSpec:
    """The declaration of a descriptor.

    Attributes
    ----------
    name : str
        A released string: it appears in stored array names, in inspection results and in `extra`.
    role : DescriptorRole
    size : int
        The length of the vector.
    compute : callable
        Returns the float32 vector of one object.
    weight : float
        The factor on a part of the composite vector, or a ridge term's part of the kernel variance.
    few_shot_weight : float, optional
        The value that a ridge term's weight approaches as the sample count falls to 0.
    lda_weight : float
        The factor on a ridge term's vector in the LDA input of `best`. At 0 it is left out.
    kernel : InvariantRbfKernel, optional
        The similarity of a ridge term. The default is the dot product.
    version : int
        Increment it with any change to the values, so that saved models that use them are refitted.
    min_kernel_variance : float
        Bounds the amplification of a ridge term whose samples hardly differ.
    lighting_tolerance : float
        The distance between two appearance vectors that does not make an object unknown.
    is_enabled : callable
        Whether a model with the given options uses the descriptor.
    """

    name: str
    role: DescriptorRole
    size: int
    compute: Callable[[ObjectCrop, DescriptorOptions], Array]
    weight: float
    few_shot_weight: float | None = None
    lda_weight: float = 0.0
    kernel: InvariantRbfKernel | None = None
    version: int = 0
    min_kernel_variance: float = 1e-4
    lighting_tolerance: float = 0.0
    is_enabled: Callable[[DescriptorOptions], bool] = lambda _: True

    def compute_vector(self, crop: ObjectCrop, options: DescriptorOptions) -> Array:
        """Call `compute`, or return zeros if it needs pixels that `crop` lacks."""
        if self.role == DescriptorRole.APPEARANCE and crop.pixels is None:
            return np.zeros(self.size, np.float32)
        return self.compute(crop, options)

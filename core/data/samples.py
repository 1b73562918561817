"""Labelled training samples, and the integer encoding of their labels and groups."""

import io
import secrets
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image

from shapescope.core.descriptors.pixel_crop import MAX_CROP_SIDE, crop_pixels
from shapescope.core.descriptors.size import FrameSize
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.scale import Scale
from shapescope.core.geometry.shape import Shape
from shapescope.core.io.images import make_natural_sort_key, read_image
from shapescope.core.segmentation.options import Segmentation
from shapescope.core.utils.array_types import Array, ImageArray, Mask
from shapescope.core.utils.errors import ShapescopeError

MASK_MARGIN = 2  # pixels around the box of a sample's shape

type FeatureKey = tuple[bytes, FrameSize | None, float | None]


@dataclass(frozen=True)
class Sample:
    """A labelled silhouette.

    Attributes
    ----------
    label : str
        The class name. Like `group`, it may be given as a number, and is stored by `normalise_name`.
    group : str
        Shared by the samples of one object or person. A train/test split never divides a group.
    png : bytes
        The mask as a PNG file, which is small and contains nothing of the photograph.
    segmentation : Segmentation or None
        That with which the mask was found, if it is known. `Model.train` stores it in the model.
    image_signature : ndarray or None
        Identifies copies of the image, as `compute_image_signature` returns it. No model file stores it.
    crop : bytes or None
        The result of `crop_pixels` as a PNG file. Only a model with the setting `appearance` stores it.
    frame_size : (width, height) or None
        Of the image in which the shape was found.
    mm_per_pixel : float or None
        The size of the mask's pixels, if the shape had a scale.
    """

    label: str
    group: str
    png: bytes
    segmentation: Segmentation | None = field(default=None, compare=False, repr=False)
    image_signature: Array | None = field(default=None, compare=False, repr=False)
    crop: bytes | None = field(default=None, compare=False, repr=False)
    frame_size: FrameSize | None = field(default=None, repr=False)
    mm_per_pixel: float | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", normalise_name(self.label))
        object.__setattr__(self, "group", normalise_name(self.group))

    @classmethod
    def of(
        cls, shape: Shape, label: str | int, group: str | int, *, image: ImageArray | None = None
    ) -> Sample:
        """Create a sample from the mask of `shape.rectified.completed`, cropped with a margin.

        Its `crop` comes from `image`, in which `shape` was found, or else from `shape.pixels`.
        """
        pixels = shape.pixels if image is None else crop_pixels(shape, image)
        crop = None if pixels is None else encode_png(pixels)
        png = encode_png(shape.rectified.completed.mask(margin=MASK_MARGIN))
        return cls(
            str(label),
            str(group),
            png,
            crop=crop,
            frame_size=shape.frame_size,
            mm_per_pixel=shape.mm_per_pixel,
        )

    @property
    def box_size(self) -> tuple[int, int]:
        """The width and height of the shape in pixels, from the PNG header."""
        return int.from_bytes(self.png[16:20]) - 2 * MASK_MARGIN, int.from_bytes(
            self.png[20:24]
        ) - 2 * MASK_MARGIN

    def get_content_key(self, *, with_crop: bool) -> bytes:
        """Return bytes that identify the mask and, if `with_crop`, the crop."""
        return self.png + self.crop if with_crop and self.crop else self.png

    def get_feature_key(self, *, with_crop: bool) -> FeatureKey:
        """Return a key that is equal for two samples whose features are equal in any unit of size."""
        return self.get_content_key(with_crop=with_crop), self.frame_size, self.mm_per_pixel

    def decode_shape(self) -> Shape:
        """Trace the largest shape of the stored mask. Raise `ShapescopeError` if the mask is empty."""
        shapes = trace_shapes(decode_mask(self.png))
        if not shapes:
            raise ShapescopeError(f"A sample of {self.label!r} is empty: train the model again.")
        scale = Scale.from_factor(self.mm_per_pixel) if self.mm_per_pixel else None
        return replace(shapes[0], pixels=self.decode_pixels(), frame_size=self.frame_size, scale=scale)

    def decode_pixels(self) -> Array | None:
        """Decode `crop` into the result of `crop_pixels`. Raise `ShapescopeError` if it is damaged."""
        if self.crop is None:
            return None
        with suppress(OSError, SyntaxError, ValueError, Image.DecompressionBombError):
            image = Image.open(io.BytesIO(self.crop))
            if image.mode == "RGBA" and max(image.size) <= MAX_CROP_SIDE and image.getbbox():
                return np.array(image)
        raise ShapescopeError(f"The crop of a sample of {self.label!r} is damaged: delete that sample.")


class ClassEncoding(NamedTuple):
    """The classes of a list of samples, and each sample's class and group as integers."""

    classes: list[str]  # in natural order
    labels: Array  # (sample_count,) indices into `classes`
    groups: Array  # (sample_count,) consecutive from 0


def normalise_name(name: object) -> str:
    """Return a class or group name as text in Unicode's composed form (NFC). macOS decomposes file names."""
    return unicodedata.normalize("NFC", str(name))


def encode_png(array: Array) -> bytes:
    """Encode a boolean mask or RGBA pixels as a PNG file."""
    buffer = io.BytesIO()
    Image.fromarray(array).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def decode_mask(png: bytes) -> Mask:
    """Decode the `png` of a sample into a boolean array of shape (height, width)."""
    return np.atleast_3d(read_image(io.BytesIO(png)))[..., 0] > 127


def describe_stored_crops(samples: Sequence[Sample]) -> str:
    """Tell the user what a model of `samples` with the setting `appearance` stores, and what it lacks."""
    text = "A saved model stores each sample's masked crop, a small photograph of the object."
    missing_count = sum(sample.crop is None for sample in samples)
    if not missing_count:
        return text
    return (
        f"{text} Samples without colours, such as masks and drawings, count by shape alone: "
        f"{missing_count:,} of {len(samples):,}."
    )


def create_group_name(prefix: str) -> str:
    """Return a random group name that is unique in this model and in any that imports its samples."""
    return f"{prefix} {secrets.token_hex(4)}"


class Labelled(Protocol):
    """Anything with a class and a group: a `Sample`, or a data set's entry."""

    @property
    def label(self) -> str:
        """The name of the class."""

    @property
    def group(self) -> str:
        """The name of the group."""


def encode_classes(samples: Sequence[Labelled]) -> ClassEncoding:
    """Collect the classes of `samples` and encode them. Raise `ShapescopeError` if there are no samples."""
    if not samples:
        raise ShapescopeError("There are no samples to train on: give at least one image of a shape.")
    classes = sorted({sample.label for sample in samples}, key=make_natural_sort_key)
    return ClassEncoding(classes, *encode_labels(samples, classes))


def encode_labels(samples: Sequence[Labelled], classes: Sequence[str]) -> tuple[Array, Array]:
    """Encode each sample's class and group as integers.

    Returns
    -------
    labels : ndarray of int, shape (sample_count,)
        Indices into `classes`, which must include every sample's label.
    groups : ndarray of int, shape (sample_count,)
        Indices into the sorted group names.
    """
    class_indices = {name: index for index, name in enumerate(classes)}
    labels = np.array([class_indices[sample.label] for sample in samples], int)
    _, groups = np.unique([sample.group for sample in samples], return_inverse=True)
    return labels, groups

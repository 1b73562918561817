"""The immutable state of one view in Inspect. A control replaces the state, and never changes the model."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shapescope.app.state.overlay_geometry import convert_to_bgra
from shapescope.core import Inspection, Prediction, Shape
from shapescope.core.geometry.shape import EVEN_POINT_COUNT
from shapescope.core.inspection.fragments import ShapeContext
from shapescope.core.inspection.geometry import PrunedSkeleton
from shapescope.core.methods.registry import Method
from shapescope.core.utils.array_types import Array, Box, ImageArray, Points

CROP_MARGIN_FRACTION = 0.15  # of the longer side of the shape's bounding box
MAX_CROP_PIXELS = 2_000_000  # a larger crop is downsampled
DEFAULT_FRAGMENT_LENGTH = EVEN_POINT_COUNT / 3  # outline points; the nearest fragment is selected at first
# The fields of `InspectViewState` that two compared views have in common.
SHARED_FIELDS = frozenset({"step", "layers", "reference", "side", "turning_scale", "label", "against"})


class Crop(NamedTuple):
    """The part of the source image around a shape."""

    pixels: Array  # BGRA, possibly downsampled
    box: Box  # in the source image

    @classmethod
    def from_shape(cls, shape: Shape, image: ImageArray | None) -> Crop:
        """Crop `image`. A shape without an image, such as a training sample, uses its mask."""
        x, y, width, height = shape.box
        margin = round(CROP_MARGIN_FRACTION * max(width, height)) + 1
        left = x - margin
        top = y - margin
        if image is None:
            region = shape.mask(margin)
        else:
            left = max(left, 0)
            top = max(top, 0)
            region = image[top : y + height + margin, left : x + width + margin]
        return cls(convert_to_bgra(region, MAX_CROP_PIXELS), (left, top, region.shape[1], region.shape[0]))


@dataclass(frozen=True, eq=False)
class InspectViewState:
    """An inspected shape, and the settings of every step.

    None stands for the default: the value that the method itself uses, or a representative example.
    """

    inspection: Inspection
    crop: Crop
    title: str = ""  # names the source of the shape
    step: str = "layers"  # a key of `STEPS`
    layers: frozenset[str] = frozenset()  # keys of Inspect's `LAYERS`
    branch_count: int | None = None  # how many branches pruning keeps
    branch: int | None = None  # index of the selected branch
    vertex_count: int | None = None  # how many vertices curve evolution leaves
    fragment: int | None = None  # index of the selected fragment
    anchor: int | None = None  # index of the critical point that was clicked first, until the second click
    reference: int = 2  # index of the shape context's reference point
    side: int = 0  # index of the side profile
    turning_scale: int = 4  # turning angles are measured over 2 ** turning_scale outline points
    label: str | None = None  # the class whose evidence is displayed
    against: str | None = None  # the class whose evidence is subtracted from it
    pointer: Points | None = None  # the mouse position, in image coordinates

    @property
    def shape(self) -> Shape:
        """The shape that the steps describe, with its occluded notches bridged."""
        return self.inspection.shape.completed

    @property
    def pruned_skeleton(self) -> PrunedSkeleton:
        return self.inspection.anatomy.pruned(self.branch_count)

    @property
    def is_method_fitted(self) -> bool:
        """Whether the inspected method is ready. Classifying before that would fit it synchronously."""
        return self.inspection.method in self.inspection.model.classifiers

    @property
    def is_fast_fitted(self) -> bool:
        return Method.FAST in self.inspection.model.classifiers

    @cached_property
    def selected_fragment(self) -> int:
        """The index `fragment`, or its default."""
        if self.fragment is not None:
            return self.fragment
        lengths = self.inspection.fragments.spans[:, 1]
        return int(np.abs(lengths - DEFAULT_FRAGMENT_LENGTH).argmin())

    @property
    def selected_reference(self) -> int:
        """The index `reference`, clamped to the method's number of reference points."""
        return min(self.reference, self.inspection.fragments.bag.options.reference_points - 1)

    @property
    def selected_side(self) -> int:
        """The index `side`, wrapped to the model's number of sides."""
        return self.side % len(self.inspection.sides.angles)

    @cached_property
    def shape_context(self) -> ShapeContext:
        """The shape context of the selected fragment at the selected reference point."""
        return self.inspection.fragments.detail(self.selected_fragment, self.selected_reference)

    @property
    def prediction_text(self) -> str:
        """The predictions of the fitted methods that the step explains, as one line of text.

        The first step has both, because the user may have come to it from either prediction.
        """
        predictions = []
        if self.step in ("layers", "sides", "neighbours") and self.is_fast_fitted:
            predictions.append(self.inspection.fast_prediction)
        if self.step not in ("sides", "neighbours") and self.is_method_fitted:
            predictions.append(self.inspection.prediction)
        return "  ·  ".join(map(_format_prediction, predictions))


def _format_prediction(prediction: Prediction) -> str:
    name, score = prediction.ranking[0]
    if prediction.label is None:
        return f"unknown, nearest to {name}, by {prediction.method}"
    return f"{name} {score:.0%}, by {prediction.method}"

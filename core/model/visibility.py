"""The strangeness of a shape of which too little is seen to name it."""

from collections.abc import Sequence

from shapescope.core.data.samples import Sample
from shapescope.core.geometry.shape import Shape

MIN_NAMED_AREA = 80  # pixels; a smaller shape is unknown, unless the model's samples are as small
MAX_AREA_THRESHOLD = 400  # pixels; bounds the threshold that follows from large samples
SAMPLE_AREA_RATIO = 50  # of the smallest sample to that threshold
MAX_OCCLUDED_FRACTION = 0.36  # of the outline; half of a disc has 0.39
OCCLUSION_EXPONENT = 2  # so that a short occluded stretch costs almost no confidence


def compute_min_named_area(samples: Sequence[Sample]) -> float:
    """Return the area in pixels under which a model of these `samples` calls a shape unknown."""
    if not samples:
        return MIN_NAMED_AREA
    # The shortest file is about the smallest mask, and is found without decoding the others.
    smallest_area = min(samples, key=lambda sample: len(sample.png)).decode_shape().area
    relative_threshold = min(smallest_area / SAMPLE_AREA_RATIO, MAX_AREA_THRESHOLD)
    return min(max(relative_threshold, MIN_NAMED_AREA), smallest_area / 4)


def compute_visibility_strangeness(shape: Shape, min_named_area: float) -> float:
    """Return a strangeness that exceeds 1 if `shape` has too few pixels, or is mostly occluded."""
    size_strangeness = min_named_area / shape.area
    occlusion_strangeness = (shape.occluded_fraction / MAX_OCCLUDED_FRACTION) ** OCCLUSION_EXPONENT
    return max(size_strangeness, occlusion_strangeness)

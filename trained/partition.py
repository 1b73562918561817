"""The division of a shipped model's data into training, calibration and test samples."""

from enum import Enum, auto

from shapescope.core.data.samples import Sample

NEGATIVE_LABEL = ""  # of a sample of no class
FIRST_CALIBRATION_DRAWING = 112  # indices within each Quick, Draw! class
FIRST_TEST_DRAWING = 130


class Part(Enum):
    """What a sample is used for. The shipped model also trains on `TEST`, after its card is measured."""

    TRAINING = auto()
    CALIBRATION = auto()
    TEST = auto()


type PartitionedSamples = list[tuple[Sample, Part]]


def get_drawing_part(index: int) -> Part:
    """Return the part of the drawing with this `index` in its class."""
    if index >= FIRST_TEST_DRAWING:
        return Part.TEST
    return Part.CALIBRATION if index >= FIRST_CALIBRATION_DRAWING else Part.TRAINING


def get_cyclic_part(number: int) -> Part:
    """Assign one in eight numbers to calibration, and one in eight to the test."""
    return {0: Part.CALIBRATION, 1: Part.TEST}.get(number % 8, Part.TRAINING)

"""The results of a frame without its pixels, and their JSON representation."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

from shapescope.core.detection.tracking import TrackedObject
from shapescope.core.geometry.measurements import Measurements, Unit
from shapescope.core.pipeline import FrameResult
from shapescope.core.utils.array_types import Box

SCORE_DECIMALS = 4
GEOMETRY_DECIMALS = 2  # of pixels and degrees
FRACTION_DECIMALS = 3
TIME_DECIMALS = 6  # of seconds
MEASUREMENT_DIGITS = 5  # significant ones, since a pixel may be a micrometre or a metre


class MeasurementLevel(Enum):
    """How much of a shape a record measures. The skeleton's length costs most."""

    NONE = auto()
    DIMENSIONS = auto()
    ALL = auto()


@dataclass(frozen=True)
class ShapeRecord:
    """The label and geometry of one shape, rounded for output. Coordinates are pixels, with y down."""

    id: int  # of its track
    label: str | None  # None if the shape is unknown
    smoothed_label: str | None  # over the preceding frames; None if unknown, and in a still image
    confidence: float  # from 0 to 1
    ranking: list[tuple[str, float]]  # class names and scores, highest first
    box: Box
    centroid: tuple[float, float]  # x, y
    area: int  # in pixels, without the holes
    angle: float  # of the main axis, in degrees anticlockwise, from 0 to below 180
    hole_count: int
    is_cut_off: bool  # it touches the edge of the image
    occluded_fraction: float  # of the outline, from 0 to 1
    measurements: Measurements | None = None  # None in a frame of noise, whose skeletons would stall a video
    dimensions: tuple[float, float, Unit] | None = (
        None  # length and width; from `MeasurementLevel.DIMENSIONS` on
    )

    @classmethod
    def from_tracked_object(
        cls,
        tracked_object: TrackedObject,
        *,
        is_video: bool,
        is_noise: bool = False,
        level: MeasurementLevel = MeasurementLevel.ALL,
    ) -> Self:
        """Create the record, with a smoothed label only if `is_video`, and measurements unless `is_noise`."""
        shape = tracked_object.shape
        prediction = tracked_object.prediction
        centroid_x, centroid_y = shape.centroid.round(GEOMETRY_DECIMALS).tolist()
        level = MeasurementLevel.NONE if is_noise else level
        box = None if level == MeasurementLevel.NONE else shape.rotated_box
        return cls(
            id=tracked_object.id,
            label=prediction.label,
            smoothed_label=tracked_object.smoothed_prediction.label if is_video else None,
            confidence=round(prediction.confidence, SCORE_DECIMALS),
            ranking=[(label, round(score, SCORE_DECIMALS)) for label, score in prediction.ranking],
            box=shape.box,
            centroid=(centroid_x, centroid_y),
            area=shape.area,
            angle=round(shape.angle, GEOMETRY_DECIMALS) % 180,  # rounding can give 180
            hole_count=len(shape.holes),
            is_cut_off=shape.cut_off,
            occluded_fraction=round(shape.occluded_fraction, FRACTION_DECIMALS),
            measurements=_round_measurements(shape.measure()) if level == MeasurementLevel.ALL else None,
            dimensions=box and (_round_value(box.length), _round_value(box.width), box.unit),
        )

    def to_dict(self, *, is_video: bool) -> dict[str, object]:
        """Return the fields under their JSON keys, with `steady_label` only if `is_video`."""
        fields: dict[str, object] = {"id": self.id, "label": self.label}
        if is_video:
            fields["steady_label"] = self.smoothed_label
        return fields | {
            "confidence": self.confidence,
            "ranking": self.ranking,
            "box": self.box,
            "centroid": self.centroid,
            "area": self.area,
            "angle": self.angle,
            "holes": self.hole_count,
            "cut_off": self.is_cut_off,
            "occluded": self.occluded_fraction,
            "measurements": self.measurements and dict(vars(self.measurements)),
        }


@dataclass(frozen=True)
class FrameRecord:
    """The shapes of one still image or video frame."""

    source_name: str  # a path as the user typed it, or a camera's name
    frame_index: int
    is_video: bool
    shapes: list[ShapeRecord]  # largest first
    timestamp: float | None = None  # seconds since the first frame; None for a still image
    # Only `attach_masks` sets these, for COCO output.
    image_size: tuple[int, int] = (0, 0)  # width, height
    encoded_masks: tuple[tuple[str, int], ...] = ()  # the RLE counts and the pixel count of each shape

    @classmethod
    def from_frame_result(
        cls,
        frame_result: FrameResult,
        source_name: str,
        start_timestamp: float,
        level: MeasurementLevel = MeasurementLevel.ALL,
    ) -> Self:
        """Create the record, with its time counted from the `start_timestamp` of the source's first frame."""
        frame = frame_result.frame
        is_video = not frame.is_still
        timestamp = round(frame.timestamp - start_timestamp, TIME_DECIMALS) if is_video else None
        shapes = [
            ShapeRecord.from_tracked_object(
                tracked_object, is_video=is_video, is_noise=frame_result.detection.is_noise, level=level
            )
            for tracked_object in frame_result.objects
        ]
        return cls(source_name, frame.index, is_video, shapes, timestamp)

    def to_dict(self) -> dict[str, object]:
        """Return the fields under their JSON keys."""
        shapes = [shape.to_dict(is_video=self.is_video) for shape in self.shapes]
        return {
            "source": self.source_name,
            "frame": self.frame_index,
            "time": self.timestamp,
            "shapes": shapes,
        }


def _round_value(value: float) -> float:
    return float(round(value) if value >= 10**MEASUREMENT_DIGITS else f"{value:.{MEASUREMENT_DIGITS}g}")


def _round_measurements(measurements: Measurements) -> Measurements:
    return replace(
        measurements,
        length=_round_value(measurements.length),
        width=_round_value(measurements.width),
        area=_round_value(measurements.area),
        perimeter=_round_value(measurements.perimeter),
        equivalent_diameter=_round_value(measurements.equivalent_diameter),
        hole_diameters=tuple(map(_round_value, measurements.hole_diameters)),
        skeleton_length=_round_value(measurements.skeleton_length),
        circularity=round(measurements.circularity, FRACTION_DECIMALS),
        solidity=round(measurements.solidity, FRACTION_DECIMALS),
    )

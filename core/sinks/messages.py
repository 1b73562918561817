"""The flat messages that OSC and serial outputs send, as docs/outputs.md describes them."""

from collections.abc import Iterator
from typing import NamedTuple

from shapescope.core.classifiers.prediction import UNKNOWN_CAPTION
from shapescope.core.events import EventKind
from shapescope.core.sinks.records import ShapeRecord
from shapescope.core.sinks.reports import Report

MAX_LABEL_LENGTH = 100  # characters; bounds the size of a datagram, and of a microcontroller's buffer

type Argument = int | float | str


class Message(NamedTuple):
    """A name and its arguments. Text arguments contain only printable characters."""

    name: str
    arguments: tuple[Argument, ...]


def build_messages(report: Report, *, is_events_only: bool) -> Iterator[Message]:
    """Yield a message for each event, or else one for the frame and one for each of its shapes."""
    record = report.record
    if not is_events_only:
        yield Message("frame", (record.frame_index, len(record.shapes)))
        for shape in record.shapes:
            label = shape.smoothed_label if record.is_video else shape.label
            yield Message("shape", _get_shape_arguments(shape, label))
        return
    for event in report.events:
        arguments = _get_shape_arguments(event.shape, event.label)
        if event.kind == EventKind.LABEL_CHANGED:
            arguments += (_format_label(event.previous_label),)
        elif event.direction and event.total:
            arguments += (event.direction.value, event.total)
        yield Message(event.kind.value, arguments)


def _get_shape_arguments(shape: ShapeRecord, label: str | None) -> tuple[Argument, ...]:
    return (shape.id, _format_label(label), shape.confidence, *shape.centroid, *_get_dimensions(shape))


def _get_dimensions(shape: ShapeRecord) -> tuple[float, float, str]:
    """Return the length, the width and their unit. A shape in a frame of noise has only its box."""
    if measurements := shape.measurements:
        return float(measurements.length), float(measurements.width), str(measurements.unit)
    width, length = sorted(shape.box[2:])
    return float(length), float(width), "px"


def _format_label(label: str | None) -> str:
    if label is None:
        return UNKNOWN_CAPTION
    return "".join(character if character.isprintable() else " " for character in label[:MAX_LABEL_LENGTH])

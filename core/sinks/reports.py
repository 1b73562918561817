"""What an output receives: a frame's record and its events, without pixels."""

from dataclasses import dataclass
from typing import Self

from shapescope.core.detection.counting_line import Direction
from shapescope.core.events import Event, EventKind
from shapescope.core.sinks.records import FrameRecord, ShapeRecord


@dataclass(frozen=True)
class EventRecord:
    """An `Event` with the record of its shape in place of the shape."""

    kind: EventKind
    shape: ShapeRecord  # as it was last seen
    label: str | None
    previous_label: str | None = None
    direction: Direction | None = None
    total: int | None = None

    @classmethod
    def from_event(cls, event: Event, *, is_video: bool) -> Self:
        """Create the record."""
        shape = ShapeRecord.from_tracked_object(event.tracked_object, is_video=is_video)
        return cls(event.kind, shape, event.label, event.previous_label, event.direction, event.total)


@dataclass(frozen=True)
class Report:
    """The record of one frame, and the events that were detected in it."""

    record: FrameRecord
    events: list[EventRecord]
    is_repeated: bool = False  # the outputs have had `record` already, and only `events` are new

    @classmethod
    def from_events(cls, record: FrameRecord, events: list[Event], *, is_repeated: bool = False) -> Self:
        """Create the report."""
        event_records = [EventRecord.from_event(event, is_video=record.is_video) for event in events]
        return cls(record, event_records, is_repeated)

"""Events that are derived from tracked results, and the totals of a counting line."""

import math
from collections import Counter, deque
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from shapescope.core.detection.counting_line import CountingLine, CrossingDetector, Direction
from shapescope.core.detection.tracking import LOST_TRACK_TIMEOUT_SECONDS, TrackedObject
from shapescope.core.pipeline import FrameResult

APPEARANCE_DEBOUNCE_SECONDS = 0.09  # for which a track must be visible in consecutive frames
LABEL_DEBOUNCE_SECONDS = 0.25  # for which a new smoothed label must persist
MAX_REVERSIBLE_CROSSINGS = 100_000  # the latest, which a seek backwards subtracts from the totals

type TotalKey = tuple[str | None, Direction]  # the label, which is None for unknown shapes


class LineCounts(NamedTuple):
    """A counting line, and a snapshot of its totals."""

    line: CountingLine
    totals: dict[TotalKey, int]
    previous_totals: dict[TotalKey, int]  # when the video last looped or restarted; empty until then


class EventKind(StrEnum):
    """The changes of a track."""

    APPEARED = "appeared"
    LABEL_CHANGED = "label_changed"
    CROSSED = "crossed"
    LEFT = "left"


@dataclass(frozen=True)
class Event:
    """One change of a track."""

    kind: EventKind
    tracked_object: TrackedObject  # as it was last seen
    label: str | None  # the debounced smoothed label; None for an unknown shape
    previous_label: str | None = None  # for `LABEL_CHANGED`
    direction: Direction | None = None  # for `CROSSED`
    total: int | None = None  # for `CROSSED`: of this label and direction, including this crossing


@dataclass(eq=False)
class _TrackHistory:
    latest: TrackedObject
    last_seen_timestamp: float
    label_start_timestamp: float  # since when `latest` has had its smoothed label
    crossing_detector: CrossingDetector | None = None
    visible_seconds: float = 0.0
    has_appeared: bool = False
    label: str | None = None  # of the last event


class EventDetector:
    """Derives debounced events from the results of one source, in the order in which they were analysed.

    Each track has one `APPEARED` event first, and one `LEFT` event last. A frame that is analysed again
    repeats no event. A seek ends all tracks, and one backwards also subtracts the later crossings from the
    totals, so that no part of a video is counted twice. Events of still images are not debounced.

    Parameters
    ----------
    line : CountingLine, optional
        Without one, there are no `CROSSED` events.
    """

    def __init__(self, line: CountingLine | None = None) -> None:
        self._line = line
        self._histories: dict[int, _TrackHistory] = {}
        self._tracker_id: int | None = None
        self._timestamp = -math.inf
        self._totals: Counter[TotalKey] = Counter()
        self._previous_totals: dict[TotalKey, int] = {}
        self._crossings: deque[tuple[float, TotalKey]] = deque(maxlen=MAX_REVERSIBLE_CROSSINGS)

    def get_totals(self) -> dict[TotalKey, int]:
        """Return the number of crossings for each label and direction that has any."""
        return dict(+self._totals)

    def get_line_counts(self) -> LineCounts | None:
        """Return the line with its totals, or None without a line."""
        return LineCounts(self._line, self.get_totals(), self._previous_totals) if self._line else None

    def reset_totals(self) -> None:
        """Set all totals to zero."""
        self._totals.clear()
        self._previous_totals = {}
        self._crossings.clear()

    def set_line(self, line: CountingLine | None) -> None:
        """Replace the line, and reset the totals. Moving the line over an object is not a crossing."""
        self._line = line
        self.reset_totals()
        for history in self._histories.values():
            history.crossing_detector = None

    def detect_events(self, frame_result: FrameResult) -> list[Event]:
        """Return the events of the next analysed frame."""
        frame = frame_result.frame
        objects = frame_result.objects
        events = []
        tracker_id = objects[0].tracker_id if objects else self._tracker_id
        if tracker_id != self._tracker_id or frame.timestamp < self._timestamp:
            events += self.end_tracks()
        self._tracker_id = tracker_id
        self._subtract_later_crossings(frame.timestamp)

        visible_ids = {tracked_object.id for tracked_object in objects}
        for track_id in sorted(self._histories.keys() - visible_ids):
            lost_seconds = frame.timestamp - self._histories[track_id].last_seen_timestamp
            if frame.is_still or lost_seconds > LOST_TRACK_TIMEOUT_SECONDS:
                events += self._end_track(track_id)

        height, width = frame.image.shape[:2]
        for tracked_object in objects:
            history = self._update_history(tracked_object, frame.timestamp)
            events += _detect_label_event(history, is_debounced=not frame.is_still)
            if self._line and not frame.is_still:
                events += self._detect_crossing(history, self._line, (width, height))
        self._timestamp = frame.timestamp
        return events

    def end_tracks(self) -> list[Event]:
        """Return a `LEFT` event for each track that has appeared, as at the end of the source."""
        return [event for track_id in list(self._histories) for event in self._end_track(track_id)]

    def _subtract_later_crossings(self, timestamp: float) -> None:
        # A restart is a jump to before every crossing. The first frame itself may not be analysed.
        if self._crossings and timestamp < min(self._crossings[0][0], self._timestamp / 2):
            self._previous_totals = self.get_totals()
        while self._crossings and self._crossings[-1][0] > timestamp:
            self._totals[self._crossings.pop()[1]] -= 1

    def _end_track(self, track_id: int) -> list[Event]:
        history = self._histories.pop(track_id)
        return [Event(EventKind.LEFT, history.latest, history.label)] if history.has_appeared else []

    def _update_history(self, tracked_object: TrackedObject, timestamp: float) -> _TrackHistory:
        history = self._histories.get(tracked_object.id)
        if history is None:
            history = self._histories[tracked_object.id] = _TrackHistory(tracked_object, timestamp, timestamp)
        elif history.last_seen_timestamp == self._timestamp:
            history.visible_seconds += timestamp - self._timestamp
        if tracked_object.smoothed_prediction.label != history.latest.smoothed_prediction.label:
            history.label_start_timestamp = timestamp
        history.latest = tracked_object
        history.last_seen_timestamp = timestamp
        return history

    def _detect_crossing(
        self, history: _TrackHistory, line: CountingLine, frame_size: tuple[int, int]
    ) -> list[Event]:
        detector = history.crossing_detector = history.crossing_detector or CrossingDetector(line)
        shape = history.latest.shape
        x, y = shape.centroid.tolist()
        detector.add_position(x, y, shape.moments.spread, frame_size)
        direction = detector.pop_crossing() if history.has_appeared else None
        if direction is None:
            return []
        key = (history.label, direction)
        self._totals[key] += 1
        self._crossings.append((history.last_seen_timestamp, key))
        total = self._totals[key]
        return [Event(EventKind.CROSSED, history.latest, history.label, direction=direction, total=total)]


def _detect_label_event(history: _TrackHistory, *, is_debounced: bool) -> list[Event]:
    """Return the track's `APPEARED` or `LABEL_CHANGED` event if one is due, and record it in `history`."""
    label = history.latest.smoothed_prediction.label
    if not history.has_appeared:
        if is_debounced and history.visible_seconds < APPEARANCE_DEBOUNCE_SECONDS:
            return []
        event = Event(EventKind.APPEARED, history.latest, label)
    else:
        label_seconds = history.last_seen_timestamp - history.label_start_timestamp
        if label == history.label or (is_debounced and label_seconds < LABEL_DEBOUNCE_SECONDS):
            return []
        event = Event(EventKind.LABEL_CHANGED, history.latest, label, previous_label=history.label)
    history.has_appeared = True
    history.label = label
    return [event]

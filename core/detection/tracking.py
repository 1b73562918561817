"""Tracking of objects from frame to frame, and temporal smoothing of their labels."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shapescope.core.classifiers.prediction import Prediction
from shapescope.core.geometry.shape import Shape

LOST_TRACK_TIMEOUT_SECONDS = 0.5  # for which a lost object keeps its id
MAX_LOST_TRACKS = 64  # the most recent are kept; noise loses dozens in each frame
SMOOTHING_TIME_CONSTANT_SECONDS = 0.09  # of the moving average of the scores
DEFAULT_FRAME_INTERVAL_SECONDS = 1 / 30  # assumed when the timestamp does not increase
# Min ratio of another class's score to the current label's, for the label to switch.
MOVING_SWITCH_RATIO = 1.3  # for an object that moves or changes
STATIONARY_SWITCH_RATIO = 8.0
MAX_STATIONARY_COST = 0.012  # the highest matching cost that noise explains
# Each of these alone gives a matching cost of 1, which rules out a match.
MAX_DISPLACEMENT_SPREADS = 3  # in multiples of the larger spread
MAX_LOG_AREA_CHANGE = 4
MATRIX_BLOCK_ROWS = 64  # shapes that are compared with all tracks at once; keeps the matrix in the CPU cache

_tracker_ids = itertools.count(1)


class TrackState(NamedTuple):
    """The measurements by which shapes are matched. Lengths are in pixels."""

    x: float
    y: float
    spread: float
    log_area: float


@dataclass(frozen=True, eq=False)
class TrackedObject:
    """One object in one frame.

    Attributes
    ----------
    id : int
        The same in every frame in which the object is tracked.
    shape : Shape
    prediction : Prediction
        From this frame alone.
    smoothed_prediction : Prediction
        Smoothed over the preceding frames.
    tracker_id : int
        Identifies the `Tracker`. Ids from different trackers are unrelated.
    """

    id: int
    shape: Shape
    prediction: Prediction
    smoothed_prediction: Prediction
    tracker_id: int = 0


@dataclass(eq=False)
class _Track:
    latest: TrackedObject
    state: TrackState  # of `latest`
    reference_state: TrackState  # when the object last moved or changed
    lost_seconds: float = 0.0
    is_outdated: bool = False  # another model labelled it


class Tracker:
    """Assign persistent ids and smoothed predictions to the shapes of consecutive frames."""

    def __init__(self) -> None:
        self._id = next(_tracker_ids)
        self._tracks: dict[int, _Track] = {}
        self._id_counter = itertools.count(1)
        self._previous_timestamp = -math.inf

    def reset_labels(self) -> None:
        """Discard the smoothing history. Objects keep their ids, and take their next predictions as given."""
        self._tracks = {
            track_id: replace(track, is_outdated=True) for track_id, track in self._tracks.items()
        }

    def update(
        self, shapes: list[Shape], predictions: list[Prediction], timestamp: float
    ) -> list[TrackedObject]:
        """Give each shape of a frame the id of the nearest track, or a new id.

        Parameters
        ----------
        shapes : list of Shape
        predictions : list of Prediction
            One for each shape.
        timestamp : float
            Of the frame, in seconds.

        Returns
        -------
        tracked_objects : list of TrackedObject
            In the order of `shapes`.
        """
        if timestamp > self._previous_timestamp:
            elapsed_seconds = timestamp - self._previous_timestamp
        else:
            elapsed_seconds = DEFAULT_FRAME_INTERVAL_SECONDS
        self._previous_timestamp = timestamp

        states = [_measure_state(shape) for shape in shapes]
        matched_tracks = self._pop_matching_tracks(states)
        visible_tracks = []
        for index, (shape, prediction, state) in enumerate(zip(shapes, predictions, states, strict=True)):
            if index in matched_tracks:
                track = _update_track(matched_tracks[index], shape, state, prediction, elapsed_seconds)
            else:
                track = _start_track(self._id, next(self._id_counter), shape, state, prediction)
            visible_tracks.append(track)

        lost_tracks = []
        for track in self._tracks.values():
            track.lost_seconds += elapsed_seconds
            if track.lost_seconds <= LOST_TRACK_TIMEOUT_SECONDS:
                lost_tracks.append(track)
        self._tracks = {track.latest.id: track for track in lost_tracks[-MAX_LOST_TRACKS:] + visible_tracks}
        return [track.latest for track in visible_tracks]

    def _pop_matching_tracks(self, states: list[TrackState]) -> dict[int, _Track]:
        """Match greedily, the closest pairs first. Remove the matched tracks and return them by index."""
        if not states or not self._tracks:
            return {}
        matched_tracks: dict[int, _Track] = {}
        for _, index, track_id in _rank_pairs(states, self._tracks):
            if index not in matched_tracks and track_id in self._tracks:
                matched_tracks[index] = self._tracks.pop(track_id)
        return matched_tracks


def _rank_pairs(states: list[TrackState], tracks: dict[int, _Track]) -> Iterable[tuple[float, int, int]]:
    """Return the sorted (cost, index into `states`, track id) of every pair with a cost under 1."""
    x, y, spreads, log_areas = np.array(list(zip(*states, strict=True)))
    track_states = [track.state for track in tracks.values()]
    track_x, track_y, track_spreads, track_log_areas = np.array(list(zip(*track_states, strict=True)))
    radii = MAX_DISPLACEMENT_SPREADS * spreads
    track_radii = MAX_DISPLACEMENT_SPREADS * track_spreads

    # The horizontal distance alone rules out most entries of the cost matrix.
    flat_indices = []
    for start in range(0, len(states), MATRIX_BLOCK_ROWS):
        block = slice(start, start + MATRIX_BLOCK_ROWS)
        x_distances = np.abs(x[block, None] - track_x)
        is_in_range = (x_distances < radii[block, None]) | (x_distances < track_radii)
        flat_indices.append(start * len(tracks) + np.flatnonzero(is_in_range))
    rows, columns = np.divmod(np.concatenate(flat_indices), len(tracks))

    distances = np.hypot(x[rows] - track_x[columns], y[rows] - track_y[columns])
    costs = distances / np.maximum(radii[rows], track_radii[columns])
    costs += np.abs(log_areas[rows] - track_log_areas[columns]) / MAX_LOG_AREA_CHANGE
    is_candidate = costs < 1
    costs = costs[is_candidate]
    rows = rows[is_candidate]
    track_ids = np.array(list(tracks))[columns[is_candidate]]
    order = np.lexsort((track_ids, rows, costs))
    return zip(costs[order].tolist(), rows[order].tolist(), track_ids[order].tolist(), strict=True)


def _start_track(
    tracker_id: int, track_id: int, shape: Shape, state: TrackState, prediction: Prediction
) -> _Track:
    return _Track(TrackedObject(track_id, shape, prediction, prediction, tracker_id), state, state)


def _update_track(
    track: _Track, shape: Shape, state: TrackState, prediction: Prediction, elapsed_seconds: float
) -> _Track:
    """Return the successor of `track`, with smoothed scores and a label that switches with hysteresis."""
    if track.is_outdated or not prediction.classes:
        return _start_track(track.latest.tracker_id, track.latest.id, shape, state, prediction)
    previous = track.latest.smoothed_prediction
    decay = math.exp(-elapsed_seconds / SMOOTHING_TIME_CONSTANT_SECONDS)
    scores = decay * previous.scores + (1 - decay) * prediction.scores
    strangeness = previous.strangeness**decay * prediction.strangeness ** (1 - decay)

    is_stationary = _compute_cost(state, track.reference_state) < MAX_STATIONARY_COST
    switch_ratio = STATIONARY_SWITCH_RATIO if is_stationary else MOVING_SWITCH_RATIO
    class_index = previous.label_index
    top_index = int(scores.argmax())
    if strangeness > switch_ratio ** (-1 / 3 if class_index is None else 1 / 3):
        class_index = None
    elif class_index is None or scores[top_index] > switch_ratio * scores[class_index]:
        class_index = top_index

    smoothed = Prediction(prediction.classes, scores, prediction.method, strangeness, class_index)
    is_unchanged = is_stationary and class_index == previous.label_index
    reference_state = track.reference_state if is_unchanged else state
    tracked_object = TrackedObject(track.latest.id, shape, prediction, smoothed, track.latest.tracker_id)
    return _Track(tracked_object, state, reference_state)


def _measure_state(shape: Shape) -> TrackState:
    x, y = shape.centroid.tolist()
    return TrackState(x, y, shape.moments.spread, math.log(shape.area))


def _compute_cost(state: TrackState, previous_state: TrackState) -> float:
    """Return a cost that is under 1 if the shape moved by less than about its size and kept its area."""
    distance = math.hypot(state.x - previous_state.x, state.y - previous_state.y)
    radius = MAX_DISPLACEMENT_SPREADS * max(state.spread, previous_state.spread)
    return distance / radius + abs(state.log_area - previous_state.log_area) / MAX_LOG_AREA_CHANGE

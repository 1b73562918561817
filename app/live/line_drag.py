"""The geometry of a drag that draws the counting line, or moves it or one of its ends."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from PySide6.QtCore import QPointF

from shapescope.app.rendering.counting_line import map_line_to_screen
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.core import CountingLine
from shapescope.core.utils.array_types import Points

# These lengths are in screen pixels.
MAX_END_DISTANCE = 14
MAX_SEGMENT_DISTANCE = 6
MIN_LINE_LENGTH = 12
FRACTION_DECIMALS = 4  # fewer than `str(CountingLine)` keeps, so that a copied command has the same line


@dataclass(frozen=True, eq=False)
class LineDrag:
    """A drag from `start`, which moves those of the (2, 2) `ends` that are at `end_indices`.

    Points are in fractions of the frame, so that a drag survives a change of the view.
    """

    start: Points
    ends: Points
    end_indices: list[int]

    @classmethod
    def begin_line(cls, position: QPointF, transform: ViewTransform) -> Self:
        """Start a new line at `position` on the screen."""
        start = _map_to_fractions(position, transform)
        return cls(start, np.array((start, start)).clip(0, 1), [1])

    @classmethod
    def grab_line(cls, line: CountingLine, position: QPointF, transform: ViewTransform) -> Self | None:
        """Start moving the end or the whole segment that is at `position`, if either is."""
        first, second = (complex(x, y) for x, y in map_line_to_screen(line, transform).tolist())
        point = complex(position.x(), position.y())
        distances = [abs(point - first), abs(point - second)]
        relative_point = (point - first) / (second - first)
        segment_distance = abs(relative_point.imag * (second - first))
        if min(distances) <= MAX_END_DISTANCE:
            end_indices = [distances.index(min(distances))]
        elif 0 <= relative_point.real <= 1 and segment_distance <= MAX_SEGMENT_DISTANCE:
            end_indices = [0, 1]
        else:
            return None
        ends = np.array(((line.x1, line.y1), (line.x2, line.y2)), float)
        return cls(_map_to_fractions(position, transform), ends, end_indices)

    def compute_line(self, position: QPointF, transform: ViewTransform) -> CountingLine | None:
        """Return the line for the pointer at `position`, within the frame. None if it is too short."""
        pointer = _map_to_fractions(position, transform)
        ends = self.ends.copy()
        if len(self.end_indices) == 1:
            ends[self.end_indices] = pointer
        else:
            ends += (pointer - self.start).clip(-ends.min(axis=0), 1 - ends.max(axis=0))
        ends = ends.clip(0, 1).round(FRACTION_DECIMALS)
        if math.dist(*ends * transform.size) * transform.scale < MIN_LINE_LENGTH:
            return None
        return CountingLine(*ends.ravel().tolist())


def _map_to_fractions(position: QPointF, transform: ViewTransform) -> Points:
    return (transform.to_image(np.array((position.x(), position.y()))) + 0.5) / transform.size

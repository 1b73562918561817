"""A line segment in the frame, and the detection of a track's crossings of it."""

from dataclasses import astuple, dataclass
from enum import StrEnum
from typing import Self

from shapescope.core.utils.errors import ShapescopeError

MIN_MARGIN_FRACTION = 0.02  # of the frame's shorter side
LINE_REMEDY = "give two different points as X1,Y1,X2,Y2, in fractions of the frame, such as 0.5,0,0.5,1"


class Direction(StrEnum):
    """The direction of a crossing in the source's pixels, along the axis that is more normal to the line."""

    LEFTWARD = "leftward"
    RIGHTWARD = "rightward"
    UPWARD = "upward"
    DOWNWARD = "downward"


@dataclass(frozen=True)
class CountingLine:
    """The segment from (`x1`, `y1`) to (`x2`, `y2`), in fractions of the frame's width and height.

    Raises
    ------
    ShapescopeError
        If a coordinate is outside [0, 1], or the points are equal.
    """

    x1: float
    y1: float
    x2: float
    y2: float

    def __post_init__(self) -> None:
        is_in_frame = all(0 <= coordinate <= 1 for coordinate in astuple(self))
        if not is_in_frame or (self.x1, self.y1) == (self.x2, self.y2):
            raise ShapescopeError(f"The line cannot be {self}: {LINE_REMEDY}.")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Convert `X1,Y1,X2,Y2`, which is what `str` returns."""
        try:
            x1, y1, x2, y2 = map(float, text.split(","))
        except ValueError:
            raise ShapescopeError(f"The line cannot be {text!r}: {LINE_REMEDY}.") from None
        return cls(x1, y1, x2, y2)

    def __str__(self) -> str:
        return ",".join(f"{coordinate:g}" for coordinate in astuple(self))


class CrossingDetector:
    """The position of one track relative to `line`, with hysteresis.

    A crossing is reported as soon as the centroid passes the line. The next is reported only once the
    centroid has been a margin away from the line, on either side, so that jitter adds none.
    """

    def __init__(self, line: CountingLine) -> None:
        self._line = line
        self._position: complex | None = None  # along the line and across it, in pixels from its start
        self._vector = 0j  # from the line's start to its end, in pixels
        self._is_beyond_margin = False
        self._is_on_positive_side = False  # as of the last reported crossing
        self._is_armed = False  # the centroid has been beyond the margin since then
        self._has_passed_between_ends = False  # at the last change of side
        self._max_spread = 0.0  # a partly segmented object has a smaller spread, and a displaced centroid

    def add_position(self, x: float, y: float, spread: float, frame_size: tuple[int, int]) -> None:
        """Record the centroid and the spread, in pixels, in a frame of this width and height."""
        width, height = frame_size
        start = complex(self._line.x1 * width, self._line.y1 * height)
        self._vector = complex(self._line.x2 * width, self._line.y2 * height) - start
        length = abs(self._vector)
        position = (complex(x + 0.5, y + 0.5) - start) * length / self._vector
        previous = self._position
        if previous is None:
            self._is_on_positive_side = position.imag > 0
        elif (previous.imag > 0) != (position.imag > 0):
            intersection = previous + (position - previous) * previous.imag / (previous.imag - position.imag)
            self._has_passed_between_ends = 0 <= intersection.real <= length
        self._position = position
        self._max_spread = max(self._max_spread, spread)
        margin = max(self._max_spread, MIN_MARGIN_FRACTION * min(frame_size))
        self._is_beyond_margin = abs(position.imag) > margin
        self._is_armed |= self._is_beyond_margin

    def pop_crossing(self) -> Direction | None:
        """Return the direction of a crossing that has not been returned yet, if there is one."""
        if self._position is None or not self._is_armed:
            return None
        if (self._position.imag > 0) == self._is_on_positive_side:
            return None
        self._is_on_positive_side = not self._is_on_positive_side
        self._is_armed = self._is_beyond_margin
        if not self._has_passed_between_ends:
            return None
        normal = self._vector * (1j if self._is_on_positive_side else -1j)
        if abs(normal.real) >= abs(normal.imag):
            return Direction.RIGHTWARD if normal.real > 0 else Direction.LEFTWARD
        return Direction.DOWNWARD if normal.imag > 0 else Direction.UPWARD

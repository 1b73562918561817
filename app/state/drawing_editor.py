"""The drawing tools: how pointer presses, moves and releases edit a `Drawing`."""

import math
from enum import Enum, auto

import numpy as np

from shapescope.app.state.undo_history import UndoHistory
from shapescope.core.data.drawing import DEFAULT_SIDE_LENGTH, Drawing
from shapescope.core.geometry.augmentation import make_rotation_matrix
from shapescope.core.utils.array_types import Array, Points

# Brush diameters in pixels, on a canvas of the default size.
MIN_BRUSH_SIZE = 2
DEFAULT_BRUSH_SIZE = 32
MAX_BRUSH_SIZE = 200
MIN_PRESSURE = 0.2  # the fraction of the brush width that the lightest touch of a stylus paints
ROTATION_SNAP_RADIANS = math.radians(15)


class Tool(Enum):
    """A drawing tool. `PEN` draws outlines that are closed and filled automatically."""

    PEN = auto()
    BRUSH = auto()
    ERASER = auto()
    POLYGON = auto()
    FILL = auto()
    MOVE = auto()
    ROTATE = auto()


class DrawingEditor:
    """A drawing with its undo history and the gesture in progress.

    A gesture is a drag, or the sequence of clicks that defines a polygon. It changes only a preview
    until it finishes, and then becomes one undo step. Points are x, y in the drawing's pixels.
    """

    def __init__(self) -> None:
        self.history = UndoHistory(Drawing())
        self.tool = Tool.PEN
        self.brush_size = DEFAULT_BRUSH_SIZE
        self.gesture_points: list[Points] = []  # empty unless a gesture is in progress
        self._preview: Drawing | None = None
        self._gesture_tool = self.tool
        self._is_erasing = False
        self._rotation_centre = np.zeros(2)

    @property
    def drawing(self) -> Drawing:
        """The drawing to display, including the gesture in progress."""
        return self._preview or self.history.current

    @property
    def brush_width(self) -> float:
        """The brush diameter in the drawing's pixels: `brush_size`, scaled with the canvas."""
        return self.brush_size * max(self.drawing.size) / DEFAULT_SIDE_LENGTH

    @property
    def is_drawing_polygon(self) -> bool:
        return bool(self.gesture_points) and self._gesture_tool == Tool.POLYGON

    def press_pointer(self, point: Points, *, erase: bool = False, pressure: float = 1) -> None:
        """Start a gesture, add a polygon vertex, or flood-fill, which may raise `ShapescopeError`."""
        if not self.gesture_points:
            self._is_erasing = erase or self.tool == Tool.ERASER
            is_erasing_stroke = self._is_erasing and self.tool in (Tool.PEN, Tool.ERASER)
            self._gesture_tool = Tool.BRUSH if is_erasing_stroke else self.tool
        if self._gesture_tool == Tool.FILL:
            self._commit_drawing(self.drawing.with_flood_fill(point, erase=erase))
            return
        if self._gesture_tool == Tool.ROTATE:
            self._rotation_centre = self.drawing.centre
        self.gesture_points.append(point)
        self.move_pointer(point, pressure=pressure)

    def move_pointer(self, point: Points, *, pressure: float = 1, snap: bool = False) -> None:
        """Update the preview. `pressure`, from 0 to 1, scales the brush; `snap` quantises a rotation."""
        if not self.gesture_points:
            return
        committed = self.history.current
        start_point = self.gesture_points[0]
        match self._gesture_tool:
            case Tool.PEN:
                self.gesture_points.append(point)
                self._preview = committed.with_stroke(np.array(self.gesture_points))
            case Tool.BRUSH:
                # Each segment is painted on the preview with its pressure, so only the last point is kept.
                segment = np.array((start_point, point))
                width = self.brush_width * max(pressure, MIN_PRESSURE)
                self._preview = self.drawing.with_brush_stroke(segment, width, erase=self._is_erasing)
                self.gesture_points = [point]
            case Tool.POLYGON:
                self._preview = committed.with_polygon(
                    np.array((*self.gesture_points, point)), erase=self._is_erasing
                )
            case Tool.MOVE:
                self._preview = committed.with_transform(
                    np.eye(2), np.round(point - start_point), start_point
                )
            case Tool.ROTATE:
                centre = self._rotation_centre
                angle = _compute_angle(point - centre) - _compute_angle(start_point - centre)
                if snap:
                    angle = round(angle / ROTATION_SNAP_RADIANS) * ROTATION_SNAP_RADIANS
                self._preview = committed.with_transform(make_rotation_matrix(angle), np.zeros(2), centre)

    def release_pointer(self) -> None:
        if not self.is_drawing_polygon:
            self.finish_gesture()

    def finish_gesture(self) -> None:
        """Commit any gesture in progress. A polygon with fewer than three vertices is discarded."""
        if not self.is_drawing_polygon:
            drawing = self.drawing
        elif len(self.gesture_points) >= 3:
            drawing = self.history.current.with_polygon(np.array(self.gesture_points), erase=self._is_erasing)
        else:
            drawing = self.history.current
        self.cancel_gesture()
        self._commit_drawing(drawing)

    def cancel_gesture(self) -> None:
        self.gesture_points = []
        self._preview = None

    def apply_transform(self, matrix: Array) -> None:
        """Apply a 2 × 2 `matrix` about the drawing's centre."""
        self.finish_gesture()
        self._commit_drawing(self.drawing.with_transform(matrix, np.zeros(2), self.drawing.centre))

    def replace_drawing(self, drawing: Drawing) -> None:
        """Replace the drawing, as a step that can be undone."""
        self.finish_gesture()
        self._commit_drawing(drawing)

    def undo(self) -> None:
        """Remove a polygon's last vertex, or else cancel the gesture, or else undo the last step."""
        if self.is_drawing_polygon and len(self.gesture_points) > 1:
            self.gesture_points.pop()
            self.move_pointer(self.gesture_points[-1])
        elif self.gesture_points:
            self.cancel_gesture()
        else:
            self.history.undo()

    def redo(self) -> None:
        self.cancel_gesture()
        self.history.redo()

    def _commit_drawing(self, drawing: Drawing) -> None:
        if drawing is not self.history.current:
            self.history.current = self.history.current.without_caches()
            self.history.push(drawing)


def _compute_angle(vector: Points) -> float:
    return math.atan2(vector[1], vector[0])

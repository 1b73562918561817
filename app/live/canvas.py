"""The canvas that shows the source, and translates mouse events into gestures in frame coordinates."""

import math
from enum import Enum, auto
from typing import override

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from shapescope.app.live.line_drag import LineDrag
from shapescope.app.rendering import annotations
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.state.overlay_geometry import OverlayGeometry
from shapescope.app.widgets.canvas import Canvas
from shapescope.core import CountingLine, Segmentation
from shapescope.core.events import LineCounts
from shapescope.core.segmentation.options import GrabCutStroke
from shapescope.core.utils.array_types import Points

# These lengths are in screen pixels.
MIN_DRAG_LENGTH = 12  # of a line, and of both sides of a box; a shorter drag is a click
MAX_CLICK_TRAVEL = 6  # on the counting line, which a longer drag moves
BRUSH_WIDTH = 10
MAX_PICK_DISTANCE = 12  # from an outline
SELECTION_BOX_MARGIN = 5


class Gesture(Enum):
    """What a drag draws."""

    BOX = auto()  # and a click selects, adds or removes an object
    STROKE = auto()
    LINE = auto()  # and a click picks a reference object
    COUNTING_LINE = auto()


class LiveCanvas(Canvas):
    """Emits gestures as signals; `PointerTools` decides what they do. Points are (x, y) in frame pixels."""

    painted = Signal()
    object_clicked = Signal(int)  # the object's id
    object_double_clicked = Signal()
    background_clicked = Signal(object)  # the point, which is on no object
    removal_requested = Signal(object)  # the `Shape` under a right-click or a Shift-click
    box_drawn = Signal(object)  # the top left and bottom right corners
    line_drawn = Signal(object)  # its two ends
    counting_line_dragged = Signal(object)  # the `CountingLine` that was drawn or moved
    reference_clicked = Signal(object)  # the `Shape` under a click, with `Gesture.LINE`
    stroke_drawn = Signal(
        object
    )  # a `GrabCutStroke`: foreground, unless drawn with Shift or the right button

    def __init__(self) -> None:
        super().__init__()
        self.segmentation = Segmentation()  # its region and strokes are painted
        self.mat_corners: Points | None = None  # of the measuring mat, whose edge is painted
        self.gesture = Gesture.BOX
        self.is_line_editable = True  # a drag that starts on the counting line moves it
        self._committed_line_counts: LineCounts | None = None  # `line_counts` previews a drag instead
        self._line_drag: LineDrag | None = None
        self._is_selection_boxed = False
        self._is_recording_video = False
        self._is_recording_samples = False
        self._drag_positions: list[QPointF] = []
        self._is_drag_additive = True

    def set_line_counts(self, line_counts: LineCounts | None) -> None:
        self._committed_line_counts = line_counts
        if self._line_drag is None:
            self.line_counts = line_counts
        if self.hasMouseTracking() != bool(line_counts):
            self.setMouseTracking(bool(line_counts))  # for the cursor over the line
            self._update_cursor(None)

    def cancel_line_drag(self) -> bool:
        """Discard a drag of the counting line, and return whether there was one."""
        if self._line_drag is None:
            return False
        self._line_drag = None
        self._drag_positions = []
        self.line_counts = self._committed_line_counts
        self.update()
        return True

    def set_selection_boxed(self, *, is_enabled: bool) -> None:
        """Box the selected object when there are several, and treat a double-click as two clicks."""
        self._is_selection_boxed = is_enabled

    def set_recording_video(self, *, is_enabled: bool) -> None:
        self._is_recording_video = is_enabled
        self.update()

    def set_recording_samples(self, *, is_enabled: bool) -> None:
        self._is_recording_samples = is_enabled
        self.update()

    @override
    def paint_below_overlay(self, painter: QPainter, transform: ViewTransform) -> None:
        annotations.paint_segmentation_options(painter, self.segmentation, transform)
        if self.mat_corners is not None:
            annotations.paint_polygon(painter, self.mat_corners, transform)
        if not self._is_selection_boxed or len(self.geometries) < 2:
            return
        margin = SELECTION_BOX_MARGIN
        for geometry in self.geometries:
            if geometry.tracked_object.id == self.selected_id:
                annotations.paint_box(
                    painter, transform.map_object_box(geometry).adjusted(-margin, -margin, margin, margin)
                )

    @override
    def paint_above_overlay(self, painter: QPainter, transform: ViewTransform) -> None:
        if self._drag_positions and self.gesture == Gesture.STROKE:
            annotations.paint_stroke(painter, self._build_stroke(), transform)
        elif self._drag_positions and self.gesture == Gesture.LINE:
            annotations.paint_polygon(painter, self._get_drag_points()[[0, -1]], transform)
        elif self._is_box_drag():
            annotations.paint_box(painter, transform.map_rectangle(self._get_drag_corners()))
        if self._is_recording_video or self._is_recording_samples:
            annotations.paint_recording_indicator(painter, QRectF(self.rect()))
        self.painted.emit()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.pixels is not None:
            is_shift_held = Qt.KeyboardModifier.ShiftModifier in event.modifiers()
            self._drag_positions = [event.position()]
            self._is_drag_additive = event.button() == Qt.MouseButton.LeftButton and not is_shift_held
            if self.gesture == Gesture.COUNTING_LINE:
                self._line_drag = LineDrag.begin_line(event.position(), self.get_view_transform())
            else:
                self._line_drag = self._grab_line(event.position()) if self._is_drag_additive else None

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        is_enabled = self.gesture == Gesture.BOX and not self._is_selection_boxed
        geometry = self._find_geometry_at(event.position()) if is_enabled else None
        if geometry:
            self.object_clicked.emit(geometry.tracked_object.id)
            self.object_double_clicked.emit()
        else:
            self.mousePressEvent(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag_positions:
            self._drag_positions.append(event.position())
            if line := self._compute_dragged_line():
                self.line_counts = LineCounts(line, {}, {})
            self.update()
        else:
            self._update_cursor(self._grab_line(event.position()))

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._drag_positions:
            return
        self._drag_positions.append(event.position())
        if self._line_drag:
            self._finish_line_drag(event.position())
        elif self.gesture == Gesture.STROKE:
            self.stroke_drawn.emit(self._build_stroke())
        elif self.gesture == Gesture.LINE:
            self._finish_line(event.position())
        elif self._is_box_drag():
            self.box_drawn.emit(self._get_drag_corners())
        else:
            self._handle_click(event.position())
        self._drag_positions = []
        self.update()

    def _grab_line(self, position: QPointF) -> LineDrag | None:
        if not (self.line_counts and self.is_line_editable):
            return None
        return LineDrag.grab_line(self.line_counts.line, position, self.get_view_transform())

    def _update_cursor(self, line_drag: LineDrag | None) -> None:
        if self.is_line_editable:
            self.setCursor(Qt.CursorShape.SizeAllCursor if line_drag else Qt.CursorShape.ArrowCursor)

    def _is_click(self) -> bool:
        start = self._drag_positions[0]
        return all(
            (position - start).manhattanLength() < MAX_CLICK_TRAVEL for position in self._drag_positions
        )

    def _compute_dragged_line(self) -> CountingLine | None:
        if self._line_drag is None or self._is_click():
            return None
        return self._line_drag.compute_line(self._drag_positions[-1], self.get_view_transform())

    def _finish_line_drag(self, position: QPointF) -> None:
        """Emit the line. A click on it keeps its totals, and selects any object under it."""
        line = self._compute_dragged_line()
        geometry = self._find_geometry_at(position) if self._is_click() else None
        self.cancel_line_drag()
        if line:
            self.counting_line_dragged.emit(line)
        elif geometry:
            self.object_clicked.emit(geometry.tracked_object.id)

    def _finish_line(self, position: QPointF) -> None:
        ends = self._get_drag_points()[[0, -1]]
        self._drag_positions = []  # the slots open a dialog
        if math.dist(*ends) * self.get_view_transform().scale >= MIN_DRAG_LENGTH:
            self.line_drawn.emit(ends)
        elif geometry := self._find_geometry_at(position):
            self.reference_clicked.emit(geometry.tracked_object.shape)

    def _handle_click(self, position: QPointF) -> None:
        geometry = self._find_geometry_at(position)
        if geometry and self._is_drag_additive:
            self.object_clicked.emit(geometry.tracked_object.id)
        elif geometry:
            self.removal_requested.emit(geometry.tracked_object.shape)
        elif self._is_drag_additive and self.get_view_transform().area.contains(position):
            self.background_clicked.emit(self._get_drag_points()[-1])

    def _find_geometry_at(self, position: QPointF) -> OverlayGeometry | None:
        """Return the smallest object that contains `position`, or else the nearest in `MAX_PICK_DISTANCE`."""
        transform = self.get_view_transform()
        point = transform.to_image(np.array([(position.x(), position.y())]))[0].tolist()
        distances = {}
        for geometry in reversed(self.geometries):  # smallest first, which wins a tie
            outline = geometry.tracked_object.shape.outline.astype(np.float32)
            distances[geometry] = max(-cv2.pointPolygonTest(outline, point, True), 0)
        nearest = min(distances, key=distances.__getitem__, default=None)
        return nearest if nearest and distances[nearest] * transform.scale <= MAX_PICK_DISTANCE else None

    def _get_drag_points(self) -> Points:
        """Return the drag's path in frame pixels, clipped to the frame."""
        screen_points = np.array([(position.x(), position.y()) for position in self._drag_positions])
        points = self.get_view_transform().to_image(screen_points)
        return points.clip(-0.5, np.subtract(self.image_size, 0.5))

    def _get_drag_corners(self) -> Points:
        return np.sort(self._get_drag_points()[[0, -1]], axis=0)

    def _is_box_drag(self) -> bool:
        if not self._drag_positions or self._line_drag:
            return False
        shorter_side = np.ptp(self._get_drag_corners(), axis=0).min()
        return shorter_side * self.get_view_transform().scale >= MIN_DRAG_LENGTH

    def _build_stroke(self) -> GrabCutStroke:
        width = BRUSH_WIDTH / self.get_view_transform().scale
        return GrabCutStroke(self._get_drag_points(), width, self._is_drag_additive)

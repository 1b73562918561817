"""The canvas that displays one inspected shape, with zooming, panning and hit testing."""

from dataclasses import replace
from typing import override

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap

from shapescope.app.inspect.layers import LAYERS
from shapescope.app.inspect.palette import BLUE, DARK_PALETTE, Palette
from shapescope.app.inspect.renderer import (
    STEPS,
    compute_view_transform,
    paint_annotations,
    paint_dynamic_layers,
    paint_static_layers,
)
from shapescope.app.inspect.scene_painter import ScenePainter
from shapescope.app.inspect.steps.base import HIT_RADIUS
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.app.widgets.zoomable_canvas import ZoomableCanvas
from shapescope.core.utils.array_types import Points


class InspectCanvas(ZoomableCanvas):
    """Paints a view state. The layers are cached in pixmaps, so that sliders and hovering stay fast."""

    clicked = Signal(object)  # the `FieldChanges` that the click requests

    def __init__(self) -> None:
        super().__init__()
        self.view_state: InspectViewState | None = None
        self.pointer: Points | None = None  # in image coordinates
        self._palette = DARK_PALETTE
        self._is_framed = False
        self._static_pixmap = QPixmap()
        self._static_cache_key: object = None
        self._all_layers_pixmap = QPixmap()
        self._all_layers_cache_key: object = None
        self.setMouseTracking(True)
        self.setAccessibleName("The inspected shape")

    def show_view_state(self, view_state: InspectViewState, palette: Palette, *, is_framed: bool) -> None:
        """Display `view_state`. A border marks the active one of two compared canvases."""
        self.view_state = view_state
        self._palette = palette
        self._is_framed = is_framed
        self.update()

    def compute_transform(self, view_state: InspectViewState) -> ViewTransform:
        return compute_view_transform(view_state, QRectF(self.rect()), self.zoom, self.pan_offset)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        if self.view_state is None:
            super().paintEvent(event)
            return
        transform = self.compute_transform(self.view_state)
        bounds = QRectF(self.rect())
        self._update_layer_cache(self.view_state, transform)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._all_layers_pixmap)
            scene = ScenePainter(painter, transform, self._palette)
            paint_annotations(scene, replace(self.view_state, pointer=self.pointer), bounds)
            if self._is_framed:
                painter.setPen(QPen(QColor(BLUE), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(bounds.adjusted(1, 1, -1, -1))

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.view_state is None or self.handle_pan_event(event):
            return
        transform = self.compute_transform(self.view_state)
        point = _get_image_position(event, transform)
        step = STEPS[self.view_state.step]
        self.clicked.emit(step.handle_click(self.view_state, point, HIT_RADIUS / transform.scale))

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.view_state is None or self.handle_pan_event(event):
            return
        if STEPS[self.view_state.step].FOLLOWS_POINTER:
            self.pointer = _get_image_position(event, self.compute_transform(self.view_state))
            self.update()

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.handle_pan_event(event)

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self.pointer = None
        self.update()

    def _update_layer_cache(self, view_state: InspectViewState, transform: ViewTransform) -> None:
        """Repaint the pixmaps whose inputs have changed."""
        ratio = self.devicePixelRatio()
        static_key = (view_state.inspection, view_state.layers, transform, self._palette, self.size(), ratio)
        if static_key != self._static_cache_key:
            self._static_pixmap = QPixmap(self.size() * ratio)
            self._static_pixmap.setDevicePixelRatio(ratio)
            with QPainter(self._static_pixmap) as painter:
                scene = ScenePainter(painter, transform, self._palette)
                paint_static_layers(scene, view_state, QRectF(self.rect()))
            self._static_cache_key = static_key
        all_layers_key = (static_key, view_state.branch_count)
        if all_layers_key != self._all_layers_cache_key:
            self._all_layers_pixmap = QPixmap(self._static_pixmap)
            self._all_layers_cache_key = all_layers_key
            # Opening a painter copies the shared pixels, which is wasted without a dynamic layer.
            if any(not LAYERS[name].is_static for name in view_state.layers):
                with QPainter(self._all_layers_pixmap) as painter:
                    paint_dynamic_layers(ScenePainter(painter, transform, self._palette), view_state)


def _get_image_position(event: QMouseEvent, transform: ViewTransform) -> Points:
    position = event.position()
    return transform.to_image(np.array((position.x(), position.y())))

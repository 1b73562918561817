"""The registry of steps, and the three passes that paint a view state on a canvas or into a figure."""

import numpy as np
from PySide6.QtCore import QMarginsF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from shapescope.app.inspect.layers import LAYERS
from shapescope.app.inspect.legend import paint_legend
from shapescope.app.inspect.scene_painter import ScenePainter
from shapescope.app.inspect.steps.base import Step
from shapescope.app.inspect.steps.evidence import EvidenceStep
from shapescope.app.inspect.steps.evolution import EvolutionStep
from shapescope.app.inspect.steps.fragments import FragmentStep
from shapescope.app.inspect.steps.layers import LayersStep
from shapescope.app.inspect.steps.neighbours import NeighbourStep
from shapescope.app.inspect.steps.sides import SideStep
from shapescope.app.inspect.steps.skeleton import SkeletonStep
from shapescope.app.inspect.text import draw_text
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.state.inspect_view_state import InspectViewState

# In the order of the tabs. The keys are the released values of `--step`.
STEPS: dict[str, Step] = {
    "layers": LayersStep(),
    "skeleton": SkeletonStep(),
    "evolution": EvolutionStep(),
    "fragments": FragmentStep(),
    "sides": SideStep(),
    "neighbours": NeighbourStep(),
    "evidence": EvidenceStep(),
}
SHAPE_MARGINS = QMarginsF(36, 62, 36, 62)  # screen pixels; they leave space for the heading and the legend
TEXT_MARGINS = QMarginsF(14, 8, 14, 8)  # screen pixels
ZERO_OFFSET = QPointF()


def compute_view_transform(
    view_state: InspectViewState, bounds: QRectF, zoom: float = 1, offset: QPointF = ZERO_OFFSET
) -> ViewTransform:
    """Fit the shape into `bounds`, then zoom it and pan it by `offset` screen pixels."""
    points = view_state.shape.even_outline
    rotation = STEPS[view_state.step].get_rotation(view_state)
    if rotation is not None:
        # Fitting the enclosing circle keeps the scale the same at every angle.
        centre = points.mean(axis=0)
        radius = np.hypot(*(points - centre).T).max()
        points = np.array((centre - radius, centre + radius))
    elif "pyramid" in view_state.layers:
        points = view_state.inspection.fragments.compute_pyramid_corners(0).reshape(-1, 2)
    shape_bounds = bounds.marginsRemoved(SHAPE_MARGINS).translated(offset)
    return ViewTransform.fit_points(points, shape_bounds, zoom, rotation or 0)


def paint_static_layers(scene: ScenePainter, view_state: InspectViewState, bounds: QRectF) -> None:
    """Paint the first pass: the background, and the layers that no slider changes."""
    scene.painter.fillRect(bounds, QColor(scene.palette.background))
    _paint_layers(scene, view_state, is_static=True)


def paint_dynamic_layers(scene: ScenePainter, view_state: InspectViewState) -> None:
    """Paint the second pass: the layers that the pruning slider changes, and those above them."""
    _paint_layers(scene, view_state, is_static=False)


def paint_annotations(
    scene: ScenePainter, view_state: InspectViewState, bounds: QRectF, *, has_label: bool = True
) -> None:
    """Paint the third pass: the step's markers, the legend and, if `has_label`, the prediction and title."""
    painter = scene.painter
    palette = scene.palette
    step = STEPS[view_state.step]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    step.paint_markers(scene, view_state)

    text_bounds = bounds.marginsRemoved(TEXT_MARGINS)
    if has_label:
        prediction_area = QRectF(text_bounds.left(), text_bounds.top(), text_bounds.width(), 26)
        draw_text(painter, view_state.prediction_text, prediction_area, palette.foreground, font_size=16)
        title_area = QRectF(text_bounds.left(), text_bounds.top() + 24, text_bounds.width(), 18)
        draw_text(painter, view_state.title, title_area, palette.muted)

    entries = []
    for name, layer in LAYERS.items():
        if name in view_state.layers:
            entries += layer.build_legend(view_state, palette)
    entries += step.build_legend(view_state, palette)
    paint_legend(painter, entries, text_bounds, palette, background_opacity=0.95)


def _paint_layers(scene: ScenePainter, view_state: InspectViewState, *, is_static: bool) -> None:
    scene.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for name, layer in LAYERS.items():
        if name in view_state.layers and layer.is_static == is_static:
            layer.paint(scene, view_state)

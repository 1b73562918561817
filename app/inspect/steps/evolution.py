"""The Curve evolution step: discrete curve evolution from the whole outline down to a triangle."""

from typing import override

import numpy as np

from shapescope.app.inspect.legend import LegendEntry, Swatch
from shapescope.app.inspect.palette import ORANGE, Palette
from shapescope.app.inspect.scene_painter import ScenePainter
from shapescope.app.inspect.steps.base import ChangeCallback, Step, StepControls, update_slider
from shapescope.app.rendering.qt_arrays import split_into_segments
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.app.widgets.factories import (
    create_action,
    create_paragraph,
    create_row,
    create_slider,
    create_text_button,
)
from shapescope.core.geometry.shape import EVEN_POINT_COUNT

# The vertex count at each slider position, descending: geometric down to 48, then every count down to 3.
SLIDER_VERTEX_COUNTS = np.union1d(
    np.arange(3, 48), np.geomspace(48, EVEN_POINT_COUNT, 36).round().astype(int)
)[::-1]
MAX_MARKED_VERTICES = 128  # a polygon with more gets no dots


class EvolutionControls(StepControls):
    """A slider for the number of remaining vertices."""

    def __init__(self, on_change: ChangeCallback) -> None:
        super().__init__(on_change)
        self.slider = create_slider("From the whole outline to a triangle", 0, 1, 0)
        self.slider.valueChanged.connect(
            lambda index: on_change(vertex_count=int(SLIDER_VERTEX_COUNTS[index]))
        )
        self.summary_label = create_paragraph()
        self._reset_action = create_action(self, "The critical points", lambda: on_change(vertex_count=None))
        self._layout.addWidget(create_row(self.slider, create_text_button(self._reset_action)))
        self._layout.addWidget(self.summary_label)

    @override
    def show_view_state(self, view_state: InspectViewState) -> None:
        vertex_count = _get_vertex_count(view_state)
        default_count = len(view_state.shape.critical_points)
        method_count = len(view_state.inspection.fragments.critical_indices)
        nearest_index = int(np.abs(SLIDER_VERTEX_COUNTS - vertex_count).argmin())
        update_slider(self.slider, len(SLIDER_VERTEX_COUNTS) - 1, nearest_index)
        self._reset_action.setEnabled(vertex_count != default_count)
        self.summary_label.setText(
            f"{vertex_count} vertices. The overlay shows {default_count} as critical points, "
            f"and {view_state.inspection.method} cuts its fragments at {method_count}."
        )


class EvolutionStep(Step):
    """Paints the polygon that remains at the selected number of vertices."""

    TITLE = "Curve evolution"
    DESCRIPTION = "The least telling vertex is removed again and again: the last are the critical points."
    DEFAULT_LAYERS = frozenset({"mask"})
    USES_FRAGMENTS = True
    CONTROLS_CLASS = EvolutionControls

    @override
    def paint_markers(self, scene: ScenePainter, view_state: InspectViewState) -> None:
        polygon = view_state.inspection.anatomy.evolved(_get_vertex_count(view_state))
        scene.draw_segments(split_into_segments(polygon, is_closed=True), ORANGE, 2)
        if len(polygon) <= MAX_MARKED_VERTICES:
            scene.draw_dots(polygon, ORANGE, 7)

    @override
    def build_legend(self, view_state: InspectViewState, palette: Palette) -> list[LegendEntry]:
        return [LegendEntry(f"{_get_vertex_count(view_state)} vertices", Swatch.DOT, ORANGE)]


def _get_vertex_count(view_state: InspectViewState) -> int:
    return view_state.vertex_count or len(view_state.shape.critical_points)

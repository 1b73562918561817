"""The Fragments step: one contour fragment, with its skeleton parts and its shape context."""

from typing import override

import numpy as np
from PySide6.QtCore import QRectF

from shapescope.app.inspect.charts import Chart
from shapescope.app.inspect.layers import simplify_skeleton_edges
from shapescope.app.inspect.legend import LegendEntry, Swatch
from shapescope.app.inspect.palette import BLUE, GREEN, ORANGE, RED, Palette, apply_opacity
from shapescope.app.inspect.scene_painter import ScenePainter
from shapescope.app.inspect.steps.base import ChangeCallback, FieldChanges, Step, StepControls, update_slider
from shapescope.app.inspect.steps.fragment_charts import (
    build_fragment_charts,
    get_thickness_colour,
    paint_polar_grid,
)
from shapescope.app.inspect.table import ArrayTableView, Column
from shapescope.app.inspect.text import ALIGN_CENTRE, draw_text
from shapescope.app.rendering.qt_arrays import split_into_segments
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.app.widgets.factories import create_label, create_row, create_slider
from shapescope.core.geometry.shape import EVEN_POINT_COUNT
from shapescope.core.inspection.fragments import FragmentInspection
from shapescope.core.utils.array_types import Array, Points

MAX_LINK_COUNT = 60  # lines between a fragment and its skeleton parts
TANGENT_HALF_WINDOW = 4  # outline points on either side, over which a tangent is estimated
NUMBER_DISTANCE = 14  # screen pixels from a critical point to its number
ANCHOR_RADIUS = 11  # screen pixels
SPAN_COLUMNS = (Column("From"), Column("To"), Column("Length", "{:.0%}"))


class FragmentControls(StepControls):
    """A table of the fragments, and a slider for the reference point."""

    def __init__(self, on_change: ChangeCallback) -> None:
        super().__init__(on_change)
        self.table = ArrayTableView("Fragments", (*SPAN_COLUMNS, Column("Thickness", "{:.1f} px")))
        self.table.row_selected.connect(lambda index: on_change(fragment=index, anchor=None))
        self.slider = create_slider("The reference point", 0, 4, 2)
        self.slider.setPageStep(1)
        self.slider.valueChanged.connect(lambda index: on_change(reference=index))
        self._layout.addWidget(self.table, 1)
        self._layout.addWidget(create_row(create_label("Reference point", "muted"), self.slider))

    @override
    def show_view_state(self, view_state: InspectViewState) -> None:
        fragments = view_state.inspection.fragments
        update_slider(self.slider, fragments.bag.options.reference_points - 1, view_state.selected_reference)
        arrays = [*compute_span_columns(fragments), fragments.mean_thickness]
        self.table.show_rows(fragments, arrays, view_state.selected_fragment)


class FragmentStep(Step):
    """Paints the selected fragment. Clicks on two critical points select the fragment between them."""

    TITLE = "Fragments"
    DESCRIPTION = (
        "BSCP describes the outline between each two critical points: click two, clockwise, or pick one here."
    )
    USES_FRAGMENTS = True
    CONTROLS_CLASS = FragmentControls

    @override
    def paint_markers(self, scene: ScenePainter, view_state: InspectViewState) -> None:
        fragments = view_state.inspection.fragments
        skeleton = view_state.shape.filled.skeleton
        edges = simplify_skeleton_edges(skeleton, scene.transform.scale)
        scene.draw_segments(skeleton.points[edges], scene.palette.muted)

        context = view_state.shape_context
        reference_point = context.references[view_state.selected_reference]
        grid_colour = apply_opacity(scene.palette.muted, 0.55)
        paint_polar_grid(scene, reference_point, context.radii, context.axis, grid_colour)

        _paint_fragment(scene, view_state, edges)
        for thickness_bin in range(context.histogram.shape[2]):
            samples = context.samples[context.bins[:, 2] == thickness_bin]
            scene.draw_dots(samples, get_thickness_colour(thickness_bin), 4, has_halo=False)
        paint_numbered_critical_points(scene, fragments)
        scene.draw_dots(reference_point[None], scene.palette.foreground, 9)
        if view_state.anchor is not None:
            anchor_point = view_state.shape.even_outline[fragments.critical_indices[view_state.anchor]]
            scene.draw_circles(anchor_point[None], [ANCHOR_RADIUS / scene.transform.scale], ORANGE, 2)

    @override
    def build_legend(self, view_state: InspectViewState, palette: Palette) -> list[LegendEntry]:
        skeleton_text = "its skeleton parts"
        if view_state.shape.holes:
            skeleton_text += ", with holes filled"
        return [
            LegendEntry("fragment", Swatch.LINE, GREEN),
            LegendEntry(skeleton_text, Swatch.LINE, RED),
            LegendEntry("links", Swatch.LINE, BLUE),
            LegendEntry("reference point", Swatch.DOT, palette.foreground),
            LegendEntry("log-polar grid", Swatch.LINE, palette.muted),
        ]

    @override
    def build_charts(self, view_state: InspectViewState) -> list[Chart]:
        return build_fragment_charts(view_state)

    @override
    def handle_click(self, view_state: InspectViewState, point: Points, hit_radius: float) -> FieldChanges:
        fragments = view_state.inspection.fragments
        critical_points = view_state.shape.even_outline[fragments.critical_indices]
        distances = np.hypot(*(critical_points - point).T)
        nearest_index = int(distances.argmin())
        if distances[nearest_index] > hit_radius:
            return {"anchor": None}
        if view_state.anchor is None:
            return {"anchor": nearest_index}
        return {"anchor": None, "fragment": fragments.between(view_state.anchor, nearest_index)}


def compute_span_columns(fragments: FragmentInspection) -> list[Array]:
    """Return the arrays of `SPAN_COLUMNS`. Critical points count from 1; the whole outline is 0 to 0."""
    numbers = fragments.end_indices + 1
    return [numbers[:, 0], numbers[:, 1], fragments.spans[:, 1] / EVEN_POINT_COUNT]


def paint_numbered_critical_points(scene: ScenePainter, fragments: FragmentInspection) -> None:
    """Paint the critical points, each with its number just outside the outline."""
    outline = fragments.shape.even_outline
    indices = fragments.critical_indices
    scene.draw_dots(outline[indices], ORANGE, 7)
    screen_outline = scene.transform.to_screen(outline)
    previous_points = screen_outline[(indices - TANGENT_HALF_WINDOW) % EVEN_POINT_COUNT]
    next_points = screen_outline[(indices + TANGENT_HALF_WINDOW) % EVEN_POINT_COUNT]
    tangents = next_points - previous_points
    normals = np.column_stack((tangents[:, 1], -tangents[:, 0]))  # outward, as the outline runs clockwise
    normals /= np.hypot(*normals.T)[:, None] + 1e-9
    positions = screen_outline[indices] + NUMBER_DISTANCE * normals
    for index, (x, y) in enumerate(positions.tolist()):
        area = QRectF(x - 12, y - 8, 24, 16)
        draw_text(scene.painter, str(index + 1), area, scene.palette.muted, ALIGN_CENTRE, font_size=11)


def _paint_fragment(scene: ScenePainter, view_state: InspectViewState, skeleton_edges: Array) -> None:
    """Paint the selected fragment, its skeleton parts and the links between the two."""
    fragments = view_state.inspection.fragments
    index = view_state.selected_fragment
    skeleton_points = view_state.shape.filled.skeleton.points
    fragment_points = fragments.points(index)
    stride = len(fragment_points) // MAX_LINK_COUNT + 1
    links = np.stack((skeleton_points[fragments.links(index)], fragment_points), axis=1)[::stride]
    scene.draw_segments(links, apply_opacity(BLUE, 0.7), 1)
    is_fragment_edge = fragments.find_touching_discs(index)[skeleton_edges].all(axis=1)
    scene.draw_segments(skeleton_points[skeleton_edges[is_fragment_edge]], RED, 3)
    scene.draw_dots(links[:, 0], RED, 3, has_halo=False)  # a disc's skeleton is one point, without edges
    scene.draw_segments(split_into_segments(fragment_points), GREEN, 6)

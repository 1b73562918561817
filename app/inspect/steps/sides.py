"""The Sides step: the side descriptor's profiles, and the turning angles along the outline."""

from functools import partial
from typing import override

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QDial

from shapescope.app.inspect.charts import Chart, paint_heat_map
from shapescope.app.inspect.legend import LegendEntry, Swatch
from shapescope.app.inspect.palette import GREEN, Palette, apply_opacity
from shapescope.app.inspect.scene_painter import ScenePainter
from shapescope.app.inspect.steps.base import ChangeCallback, Step, StepControls, update_slider
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.app.widgets.factories import create_label, create_paragraph, create_row, create_slider
from shapescope.core.descriptors.turning import SCALE_COUNT
from shapescope.core.geometry.shape import EVEN_POINT_COUNT
from shapescope.core.inspection.sides import expand_to_points
from shapescope.core.utils.array_types import Array


class SideControls(StepControls):
    """A dial for the side, and a slider for the scale of the turning angles."""

    def __init__(self, on_change: ChangeCallback) -> None:
        super().__init__(on_change)
        self.dial = QDial(wrapping=True, notchesVisible=True)
        self.dial.setAccessibleName("The side")
        self.dial.setFixedSize(76, 76)
        self.dial.setPageStep(1)
        self.dial.valueChanged.connect(lambda index: on_change(side=index))
        self.summary_label = create_paragraph()
        self.slider = create_slider("The scale of the turns", 0, SCALE_COUNT - 1, 0)
        self.slider.setPageStep(1)
        self.slider.valueChanged.connect(lambda index: on_change(turning_scale=index))
        self._layout.addWidget(create_row(self.dial, self.summary_label))
        self._layout.addWidget(create_row(create_label("Scale of the turns", "muted"), self.slider))

    @override
    def show_view_state(self, view_state: InspectViewState) -> None:
        side_count, ray_count = view_state.inspection.sides.sides.shape
        side = view_state.selected_side
        update_slider(self.dial, side_count, side)  # a wrapping dial's maximum coincides with its minimum
        update_slider(self.slider, SCALE_COUNT - 1, view_state.turning_scale)
        self.summary_label.setText(
            f"Side {side + 1} of {side_count}, in {ray_count} rays, "
            f"{360 * side / side_count:.0f}° from the main axis"
        )


class SideStep(Step):
    """Rotates the view so that the selected side's rays are horizontal, and colours the outline's turning."""

    TITLE = "Sides"
    DESCRIPTION = "At each of U angles, V rays measure how far the outline is from the left edge of its box."
    DEFAULT_LAYERS = frozenset({"mask"})
    CONTROLS_CLASS = SideControls

    @override
    def get_rotation(self, view_state: InspectViewState) -> float:
        return float(view_state.inspection.sides.angles[view_state.selected_side])

    @override
    def paint_markers(self, scene: ScenePainter, view_state: InspectViewState) -> None:
        rays = view_state.inspection.sides.rays(view_state.selected_side)
        scene.draw_segments(rays, apply_opacity(GREEN, 0.6))
        baseline = rays[[0, -1], 0]
        scene.draw_segments(baseline[None], GREEN, 1.5)
        values = expand_to_points(_normalise_turning_angles(view_state)[view_state.turning_scale])
        scene.draw_colour_mapped_ring(view_state.shape.even_outline, values, 3.5, is_diverging=True)

    @override
    def build_legend(self, view_state: InspectViewState, palette: Palette) -> list[LegendEntry]:
        arc_fraction = 2**view_state.turning_scale / EVEN_POINT_COUNT
        return [
            LegendEntry(f"rays of side {view_state.selected_side + 1}", Swatch.LINE, GREEN),
            LegendEntry(
                f"turn over {arc_fraction:.1%} of the outline: inwards to outwards", Swatch.DIVERGING_MAP
            ),
        ]

    @override
    def build_charts(self, view_state: InspectViewState) -> list[Chart]:
        return [
            Chart(
                "This side's profile, from the top ray to the bottom one",
                70,
                partial(_paint_profile, view_state),
            ),
            Chart("All sides, one a row", 144, partial(_paint_all_profiles, view_state)),
            Chart(
                "The turns along the outline, from fine to coarse",
                96,
                partial(_paint_turning_angles, view_state),
            ),
        ]


def _normalise_profiles(view_state: InspectViewState) -> Array:
    """Return (side_count, ray_count) ray lengths as fractions of the longest."""
    profiles = view_state.inspection.sides.sides
    return profiles / max(profiles.max(), 1e-9)


def _normalise_turning_angles(view_state: InspectViewState) -> Array:
    """Map the turning angles so that 0 is a concave right angle and 1 is a convex one."""
    return (view_state.inspection.sides.turns + 1) / 2


def _paint_profile(view_state: InspectViewState, painter: QPainter, area: QRectF, palette: Palette) -> None:
    profile = _normalise_profiles(view_state)[view_state.selected_side]
    curve = np.column_stack((np.linspace(0, 1, len(profile)), 1 - profile))
    ring = np.vstack((curve, (1, 1), (0, 1)))
    unit_square_to_area = ViewTransform((1, 1), area, origin=(0, 0))
    painter.fillRect(area, QColor(palette.fill))
    ScenePainter(painter, unit_square_to_area, palette).fill_rings([ring], apply_opacity(GREEN, 0.8))


def _paint_all_profiles(
    view_state: InspectViewState, painter: QPainter, area: QRectF, palette: Palette
) -> None:
    paint_heat_map(painter, _normalise_profiles(view_state), view_state.selected_side, area, palette)


def _paint_turning_angles(
    view_state: InspectViewState, painter: QPainter, area: QRectF, palette: Palette
) -> None:
    values = _normalise_turning_angles(view_state)
    paint_heat_map(painter, values, view_state.turning_scale, area, palette, is_diverging=True)

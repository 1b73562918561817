"""The charts of the Fragments step: a fragment's shape context, its codewords and its pyramid cells."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from shapescope.app.inspect.charts import Chart, split_into_tiles
from shapescope.app.inspect.palette import CATEGORY_COLOURS, GREEN, Palette, apply_opacity
from shapescope.app.inspect.scene_painter import ScenePainter
from shapescope.app.inspect.text import ALIGN_CENTRE, draw_text
from shapescope.app.rendering.qt_arrays import split_into_segments, to_qpolygon
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.core.descriptors.fragments import ANGLE_BIN_COUNT, DISTANCE_BIN_COUNT
from shapescope.core.utils.array_types import Array, Points

UNIT_DISC_BOUNDS = np.array(((-1.0, -1.0), (1.0, 1.0)))
ARC_POINT_COUNT = 4  # on each of the two arcs of a polar bin
THICKNESS_BIN_NAMES = ("much thinner", "thinner", "as thick", "thicker", "much thicker")


def build_fragment_charts(view_state: InspectViewState) -> list[Chart]:
    return [
        Chart(
            "Shape context: the samples by distance, angle and thickness",
            90,
            partial(_paint_shape_context, view_state),
        ),
        Chart(
            "Nearest codewords, as typical fragments, and LLC weights",
            84,
            partial(_paint_codewords, view_state),
        ),
        Chart(
            "The cell of its midpoint at each level of the pyramid",
            76,
            partial(_paint_pyramid_cells, view_state),
        ),
    ]


def get_thickness_colour(thickness_bin: int) -> str:
    return CATEGORY_COLOURS[thickness_bin % len(CATEGORY_COLOURS)]


def paint_polar_grid(
    scene: ScenePainter, centre: Points, radii: Array, axis_angle: float | None, colour: QColor
) -> None:
    """Paint the edges of the distance bins and of the angle bins.

    The latter are omitted if `axis_angle` is None, which means that each sample has a different axis.
    """
    scene.draw_circles(np.tile(centre, (len(radii), 1)), radii.tolist(), colour)
    if axis_angle is not None:
        offsets = radii[-1] * _compute_directions(np.arange(ANGLE_BIN_COUNT) + 0.5, axis_angle)
        scene.draw_segments(np.stack((np.zeros_like(offsets), offsets), axis=1) + centre, colour)


def _compute_directions(bin_positions: Array, axis_angle: float) -> Points:
    """Return (..., 2) unit vectors for fractional angle bin indices. Bin 0 is centred on `axis_angle`."""
    angles = axis_angle + bin_positions * 2 * np.pi / ANGLE_BIN_COUNT
    return np.stack((np.cos(angles), np.sin(angles)), axis=-1)


def _compute_bin_polygons(radii: Array, axis_angle: float) -> Array:
    """Return (distance bin, angle bin, vertex, 2) outlines of the bins, for evenly spaced outer `radii`."""
    bin_positions = np.arange(ANGLE_BIN_COUNT)[:, None] + np.linspace(-0.5, 0.5, ARC_POINT_COUNT)
    unit_arcs = _compute_directions(bin_positions, axis_angle)
    inner_arcs = np.multiply.outer(radii - radii[0], unit_arcs)
    outer_arcs = np.multiply.outer(radii, unit_arcs)
    return np.concatenate((inner_arcs, outer_arcs[:, :, ::-1]), axis=2)


def _paint_shape_context(
    view_state: InspectViewState, painter: QPainter, area: QRectF, palette: Palette
) -> None:
    """Paint a polar histogram for each thickness bin, oriented like the grid on the shape."""
    histogram = view_state.shape_context.histogram
    axis_angle = view_state.shape_context.axis or 0
    thickness_bin_count = histogram.shape[2]
    has_bin_names = thickness_bin_count == len(THICKNESS_BIN_NAMES)
    radii = np.arange(1, DISTANCE_BIN_COUNT + 1) / DISTANCE_BIN_COUNT
    polygons = _compute_bin_polygons(radii, axis_angle)
    relative_counts = histogram / max(histogram.max(), 1)
    for thickness_bin, tile in enumerate(split_into_tiles(area, thickness_bin_count)):
        scene = ScenePainter(painter, ViewTransform.fit_points(UNIT_DISC_BOUNDS, tile.square), palette)
        paint_polar_grid(scene, np.zeros(2), radii, axis_angle, apply_opacity(palette.muted, 0.25))
        colour = get_thickness_colour(thickness_bin)
        _fill_bins(scene, polygons, relative_counts[..., thickness_bin], colour)
        caption = THICKNESS_BIN_NAMES[thickness_bin] if has_bin_names else str(thickness_bin + 1)
        draw_text(painter, caption, tile.caption, colour, ALIGN_CENTRE, font_size=10)


def _fill_bins(scene: ScenePainter, polygons: Array, relative_counts: Array, colour: str) -> None:
    """Fill the non-empty bins, with an opacity that rises with `relative_counts` from 0 to 1."""
    is_occupied = relative_counts > 0
    screen_polygons = scene.transform.to_screen(polygons[is_occupied])
    opacities = 0.4 + 0.6 * relative_counts[is_occupied]
    scene.painter.setPen(Qt.PenStyle.NoPen)
    for polygon, opacity in zip(screen_polygons, opacities.tolist(), strict=True):
        scene.painter.setBrush(apply_opacity(colour, opacity))
        scene.painter.drawPolygon(to_qpolygon(polygon))


def _paint_codewords(view_state: InspectViewState, painter: QPainter, area: QRectF, palette: Palette) -> None:
    matches = view_state.inspection.fragments.words(view_state.selected_fragment)
    for match, tile in zip(matches, split_into_tiles(area, len(matches)), strict=True):
        painter.fillRect(tile.square, QColor(palette.fill))
        if match.curve is None:
            draw_text(painter, "unseen", tile.square, palette.muted, ALIGN_CENTRE, font_size=10)
        else:
            transform = ViewTransform.fit_points(match.curve, tile.square.adjusted(7, 7, -7, -7))
            ScenePainter(painter, transform, palette).draw_polyline(match.curve, GREEN, 2)
        caption = f"{match.weight:+.2f}"
        draw_text(painter, caption, tile.caption, palette.foreground, ALIGN_CENTRE, font_size=11)


def _paint_pyramid_cells(
    view_state: InspectViewState, painter: QPainter, area: QRectF, palette: Palette
) -> None:
    fragments = view_state.inspection.fragments
    segments = split_into_segments(fragments.points(view_state.selected_fragment))
    tiles = split_into_tiles(area, fragments.bag.options.pyramid_levels, caption_height=0)
    for level, tile in enumerate(tiles):
        corners = fragments.compute_pyramid_corners(level)
        column, row = fragments.cell(view_state.selected_fragment, level)
        cell_ring = corners[[row, row, row + 1, row + 1], [column, column + 1, column + 1, column]]
        scene = ScenePainter(painter, ViewTransform.fit_points(corners.reshape(-1, 2), tile.square), palette)
        scene.fill_rings([view_state.shape.even_outline], palette.fill)
        scene.fill_rings([cell_ring], apply_opacity(GREEN, 0.3))
        scene.draw_grid(corners, palette.muted)
        scene.draw_segments(segments, GREEN)

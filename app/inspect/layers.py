"""The layers that any step of Inspect can show. A new layer is a function and an entry in `LAYERS`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from shapescope.app.inspect.legend import LegendEntry, Swatch
from shapescope.app.inspect.palette import BLUE, GREEN, ORANGE, PINK, Palette, apply_colour_map, apply_opacity
from shapescope.app.inspect.scene_painter import ScenePainter
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.core.geometry.notches import find_stretches
from shapescope.core.geometry.skeleton import Skeleton
from shapescope.core.utils.array_types import Array

SKELETON_CELL_SIZE = 5  # screen pixels; the skeleton points within one cell are merged
DISC_GRID_SIZE = 16  # cells along the shape's longer side; a cell shows at most one disc
MAX_DISC_COUNT = 48
MAX_MARKED_ENDPOINTS = 60  # more markers would hide the skeleton
BRIDGED_OPACITY = 0.35  # of a notch that an occluder leaves, relative to the mask's


class InspectLayer(NamedTuple):
    """A part of the view that the user can show or hide."""

    title: str
    paint: Callable[[ScenePainter, InspectViewState], None]
    build_legend: Callable[[InspectViewState, Palette], list[LegendEntry]]
    is_static: bool = True  # cached below the dynamic layers, which the pruning slider repaints


def simplify_skeleton_edges(skeleton: Skeleton, scale: float) -> Array:
    """Merge the skeleton points in each cell of a screen grid, and return (n, 2) indices of the edges left.

    An endpoint or a junction represents its cell if it has one. `scale` is screen pixels per image pixel.
    """
    cells = np.floor(skeleton.points * scale / SKELETON_CELL_SIZE).astype(np.int64)
    cell_keys = cells @ (1, 1 << 32)
    order = np.argsort(skeleton.degrees == 2, kind="stable")
    _, first_indices, cell_indices = np.unique(cell_keys[order], return_index=True, return_inverse=True)
    representatives = np.empty(len(order), int)
    representatives[order] = order[first_indices][cell_indices]
    edges = representatives[skeleton.edges]
    return edges[edges[:, 0] != edges[:, 1]]


def _get_max_radius(view_state: InspectViewState) -> float:
    return float(view_state.shape.pruner.unpruned.radii.max())


def _paint_source(scene: ScenePainter, view_state: InspectViewState) -> None:
    x, y, width, height = view_state.crop.box
    scene.draw_image(view_state.crop.pixels, QRectF(x - 0.5, y - 0.5, width, height), opacity=0.8)


def _paint_mask(scene: ScenePainter, view_state: InspectViewState) -> None:
    opacity = 0.6 if "source" in view_state.layers else 1
    visible_shape = view_state.inspection.shape
    if view_state.shape is not visible_shape:
        scene.fill_rings(view_state.shape.rings, apply_opacity(scene.palette.fill, BRIDGED_OPACITY * opacity))
    scene.fill_rings(visible_shape.rings, apply_opacity(scene.palette.fill, opacity))


def _paint_distance_map(scene: ScenePainter, view_state: InspectViewState) -> None:
    geometry = view_state.inspection.anatomy
    mask, first_cell_centre, cell_size = geometry.grid
    pixels = apply_colour_map(geometry.distances / _get_max_radius(view_state), scene.palette)
    pixels[~mask] = 0
    left, top = (first_cell_centre - cell_size / 2).tolist()
    row_count, column_count = mask.shape
    scene.draw_image(pixels, QRectF(left, top, column_count * cell_size, row_count * cell_size), opacity=0.4)


def _paint_pyramid(scene: ScenePainter, view_state: InspectViewState) -> None:
    fragments = view_state.inspection.fragments
    for level in reversed(range(fragments.bag.options.pyramid_levels)):
        scene.draw_grid(
            fragments.compute_pyramid_corners(level), apply_opacity(scene.palette.muted, 1 / (level + 1)), 1
        )


def _paint_unpruned_skeleton(scene: ScenePainter, view_state: InspectViewState) -> None:
    skeleton = view_state.shape.pruner.unpruned
    edges = simplify_skeleton_edges(skeleton, scene.transform.scale)
    scene.draw_segments(skeleton.points[edges], apply_opacity(scene.palette.muted, 0.4))


def _paint_outline(scene: ScenePainter, view_state: InspectViewState) -> None:
    shape = view_state.shape
    colour = scene.palette.foreground
    for ring in shape.rings if shape.occluded is None else shape.holes:
        scene.draw_polyline(ring, colour, 1.5, is_closed=True)
    if shape.occluded is not None:
        for stretch in find_stretches(~shape.occluded):
            scene.draw_polyline(shape.outline[stretch], colour, 1.5)
        for stretch in find_stretches(shape.occluded):
            scene.draw_dashed_polyline(shape.outline[stretch], colour, 1.5)


def _paint_thickness(scene: ScenePainter, view_state: InspectViewState) -> None:
    thickness = view_state.inspection.fragments.thickness
    scene.draw_colour_mapped_ring(view_state.shape.even_outline, thickness / thickness.max(), 5)


def _paint_main_axis(scene: ScenePainter, view_state: InspectViewState) -> None:
    moments = view_state.shape.moments
    direction = np.array((np.cos(moments.axis_angle), np.sin(moments.axis_angle)))
    projections = (view_state.shape.even_outline - moments.centroid) @ direction
    endpoints = moments.centroid + np.outer((projections.min(), projections.max()), direction)
    scene.draw_polyline(endpoints, PINK, 1.5)
    scene.draw_dots(moments.centroid[None], PINK, 7)


def _paint_reconstruction(scene: ScenePainter, view_state: InspectViewState) -> None:
    # Antialiasing takes time, and is invisible at this opacity.
    scene.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    scene.fill_rings(view_state.pruned_skeleton.rebuilt, apply_opacity(BLUE, 0.22))
    scene.painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def _paint_discs(scene: ScenePainter, view_state: InspectViewState) -> None:
    skeleton = view_state.pruned_skeleton.skeleton
    cells = np.floor(skeleton.points * DISC_GRID_SIZE / max(view_state.shape.box[2:]))
    _, indices = np.unique(cells @ (1, 1000), return_index=True)
    stride = len(indices) // MAX_DISC_COUNT + 1
    indices = indices[::stride]
    scene.draw_circles(skeleton.points[indices], skeleton.radii[indices].tolist(), apply_opacity(GREEN, 0.7))


def _paint_skeleton(scene: ScenePainter, view_state: InspectViewState) -> None:
    skeleton = view_state.pruned_skeleton.skeleton
    edges = simplify_skeleton_edges(skeleton, scene.transform.scale)
    relative_radii = skeleton.radii[edges[:, 0]] / _get_max_radius(view_state)
    has_markers = len(skeleton.endpoints) <= MAX_MARKED_ENDPOINTS
    scene.draw_colour_mapped_segments(skeleton.points[edges], relative_radii, 2.5 if has_markers else 0)
    if has_markers:
        scene.draw_dots(skeleton.endpoints, scene.palette.foreground, 5)
        scene.draw_dots(skeleton.junctions, PINK, 6)


def _paint_critical_points(scene: ScenePainter, view_state: InspectViewState) -> None:
    scene.draw_dots(view_state.shape.critical_points, ORANGE, 7)


def _build_distance_legend(view_state: InspectViewState, palette: Palette) -> list[LegendEntry]:
    return [LegendEntry(f"distance 0 to {_get_max_radius(view_state):.0f} px", Swatch.SEQUENTIAL_MAP)]


def _build_outline_legend(view_state: InspectViewState, palette: Palette) -> list[LegendEntry]:
    entries = [LegendEntry("outline", Swatch.LINE, palette.foreground)]
    if fraction := view_state.shape.occluded_fraction:
        entries.append(LegendEntry(f"occluded: {fraction:.0%}", Swatch.DASHED_LINE, palette.foreground))
    return entries


def _build_thickness_legend(view_state: InspectViewState, palette: Palette) -> list[LegendEntry]:
    max_thickness = view_state.inspection.fragments.thickness.max()
    return [LegendEntry(f"thickness 0 to {max_thickness:.0f} px", Swatch.SEQUENTIAL_MAP)]


def _build_skeleton_legend(view_state: InspectViewState, palette: Palette) -> list[LegendEntry]:
    return [
        LegendEntry(f"skeleton: radius 0 to {_get_max_radius(view_state):.0f} px", Swatch.SEQUENTIAL_MAP),
        LegendEntry("end", Swatch.DOT, palette.foreground),
        LegendEntry("junction", Swatch.DOT, PINK),
    ]


# In painting order, from the bottom up. The keys are the released values of `--layers`.
LAYERS = {
    "source": InspectLayer("Source pixels", _paint_source, lambda *_: []),
    "mask": InspectLayer(
        "Mask", _paint_mask, lambda _, palette: [LegendEntry("mask", Swatch.AREA, palette.fill)]
    ),
    "distance": InspectLayer("Distance map", _paint_distance_map, _build_distance_legend),
    "pyramid": InspectLayer(
        "Pyramid grid",
        _paint_pyramid,
        lambda _, palette: [LegendEntry("pyramid", Swatch.LINE, palette.muted)],
    ),
    "ghosts": InspectLayer(
        "Pruned branches",
        _paint_unpruned_skeleton,
        lambda _, palette: [LegendEntry("pruned", Swatch.LINE, palette.muted)],
    ),
    "outline": InspectLayer("Outline and holes", _paint_outline, _build_outline_legend),
    "thickness": InspectLayer("Thickness along the outline", _paint_thickness, _build_thickness_legend),
    "axis": InspectLayer(
        "Main axis", _paint_main_axis, lambda *_: [LegendEntry("main axis", Swatch.LINE, PINK)]
    ),
    "rebuilt": InspectLayer(
        "Shape rebuilt from the skeleton",
        _paint_reconstruction,
        lambda *_: [LegendEntry("rebuilt", Swatch.AREA, BLUE)],
        is_static=False,
    ),
    "discs": InspectLayer(
        "Maximal discs",
        _paint_discs,
        lambda *_: [LegendEntry("maximal discs", Swatch.LINE, GREEN)],
        is_static=False,
    ),
    "skeleton": InspectLayer("Skeleton", _paint_skeleton, _build_skeleton_legend, is_static=False),
    "critical": InspectLayer(
        "Critical points",
        _paint_critical_points,
        lambda *_: [LegendEntry("critical point", Swatch.DOT, ORANGE)],
        is_static=False,
    ),
}

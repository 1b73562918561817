"""The Skeleton step: the skeleton's maximal discs, its branches and its pruning."""

from typing import NamedTuple, override

import numpy as np

from shapescope.app.inspect.palette import ORANGE, apply_opacity
from shapescope.app.inspect.scene_painter import ScenePainter
from shapescope.app.inspect.steps.base import (
    HIT_RADIUS,
    ChangeCallback,
    FieldChanges,
    Step,
    StepControls,
    update_slider,
)
from shapescope.app.inspect.table import ArrayTableView, Column
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.app.widgets.factories import (
    create_action,
    create_label,
    create_row,
    create_slider,
    create_text_button,
)
from shapescope.app.widgets.text_formatting import format_count
from shapescope.core.geometry.skeleton import Skeleton
from shapescope.core.utils.array_types import Points

SLIDER_RANGE_FACTOR = 5  # the slider's maximum, in multiples of the default branch count
MIN_SLIDER_RANGE = 60  # branches, if the unpruned skeleton has that many
BRANCH_COLUMNS = (Column("Kind"), Column("Length", "{:.1f} px"), Column("Mean radius", "{:.1f} px"))


class DiscHit(NamedTuple):
    """A maximal disc that the pointer selects."""

    disc_index: int
    point: Points  # the skeleton point or boundary point under the pointer


class PruningControls(StepControls):
    """A slider for the number of branches to keep, and a table of the branches."""

    def __init__(self, on_change: ChangeCallback) -> None:
        super().__init__(on_change)
        self.slider = create_slider("Branches to keep", 0, 1, 0)
        self.slider.valueChanged.connect(lambda count: on_change(branch_count=count, branch=None))
        self.summary_label = create_label()
        self._reset_action = create_action(
            self, "As the methods prune", lambda: on_change(branch_count=None, branch=None)
        )
        self.table = ArrayTableView("Branches", BRANCH_COLUMNS, descending_column=1)
        self.table.row_selected.connect(lambda index: on_change(branch=index))
        self._layout.addWidget(create_row(self.slider, create_text_button(self._reset_action)))
        self._layout.addWidget(self.summary_label)
        self._layout.addWidget(self.table, 1)

    @override
    def show_view_state(self, view_state: InspectViewState) -> None:
        pruner = view_state.shape.pruner
        default_count = pruner.default_branch_count
        branch_count = default_count if view_state.branch_count is None else view_state.branch_count
        slider_range = max(SLIDER_RANGE_FACTOR * default_count, MIN_SLIDER_RANGE)
        update_slider(self.slider, min(slider_range, len(pruner.weights)), branch_count)
        self._reset_action.setEnabled(branch_count != default_count)

        pruned = view_state.pruned_skeleton
        endpoint_text = format_count(len(pruned.skeleton.endpoints), "end")
        self.summary_label.setText(f"{endpoint_text}; the discs miss {pruned.error:.1%} of the area")
        lengths, mean_radii, kinds = pruned.branches
        self.table.show_rows(pruned, (np.array(kinds), lengths, mean_radii), view_state.branch)


class SkeletonStep(Step):
    """Highlights the selected branch, and the maximal disc under the pointer."""

    TITLE = "Skeleton"
    DESCRIPTION = (
        "The centres of the largest discs that fit: point at the skeleton or the outline to see one."
    )
    DEFAULT_LAYERS = frozenset({"outline", "ghosts", "rebuilt", "skeleton"})
    FOLLOWS_POINTER = True
    CONTROLS_CLASS = PruningControls

    @override
    def paint_markers(self, scene: ScenePainter, view_state: InspectViewState) -> None:
        skeleton = view_state.pruned_skeleton.skeleton
        if view_state.branch is not None:
            branch_points = skeleton.points[skeleton.branches[view_state.branch]]
            scene.draw_polyline(branch_points, apply_opacity(ORANGE, 0.7), 8)
        if view_state.pointer is not None:
            hit = find_disc_at(view_state, view_state.pointer, HIT_RADIUS / scene.transform.scale)
            if hit is not None:
                _paint_disc(scene, skeleton, hit)

    @override
    def handle_click(self, view_state: InspectViewState, point: Points, hit_radius: float) -> FieldChanges:
        skeleton = view_state.pruned_skeleton.skeleton
        disc_index = view_state.pruned_skeleton.find_nearest_disc(point)
        if np.hypot(*(skeleton.points[disc_index] - point)) < hit_radius:
            for branch_index, point_indices in enumerate(skeleton.branches):
                if disc_index in point_indices:
                    return {"branch": branch_index}
        return {"branch": None}


def find_disc_at(view_state: InspectViewState, point: Points, hit_radius: float) -> DiscHit | None:
    """Find the disc of the skeleton point or boundary point nearest to `point`, within `hit_radius`."""
    skeleton = view_state.pruned_skeleton.skeleton
    disc_index = view_state.pruned_skeleton.find_nearest_disc(point)
    skeleton_distance = np.hypot(*(skeleton.points[disc_index] - point))
    boundary_distances = np.hypot(*(skeleton.boundary - point).T)
    boundary_index = int(boundary_distances.argmin())
    boundary_distance = boundary_distances[boundary_index]
    if min(skeleton_distance, boundary_distance) > hit_radius:
        return None
    if skeleton_distance < boundary_distance:
        return DiscHit(disc_index, skeleton.points[disc_index])
    disc_index = view_state.inspection.anatomy.find_generated_disc(boundary_index, skeleton)
    return DiscHit(disc_index, skeleton.boundary[boundary_index])


def _paint_disc(scene: ScenePainter, skeleton: Skeleton, hit: DiscHit) -> None:
    """Paint a disc, the radii to its generating points, and a line from the hit point to its centre."""
    centre = skeleton.points[hit.disc_index]
    generating_points = skeleton.generating_points[hit.disc_index]
    radial_segments = np.stack((generating_points, np.broadcast_to(centre, generating_points.shape)), axis=1)
    scene.draw_circles(centre[None], [skeleton.radii[hit.disc_index]], ORANGE, 1.5)
    scene.draw_segments(radial_segments, ORANGE, 1.5)
    scene.draw_polyline(np.array((hit.point, centre)), scene.palette.foreground, 1)
    scene.draw_dots(np.vstack((generating_points, centre)), ORANGE, 7)
    scene.draw_dots(hit.point[None], scene.palette.foreground, 5)

"""The state that the workspaces share. Widgets observe its signals and write through its methods."""

from dataclasses import replace
from typing import Any, NamedTuple

from psygnal import Signal

from shapescope.app.state.analysis_worker import PipelineConfig
from shapescope.app.state.display_frame import DisplayFrame
from shapescope.app.state.events import notify_observers
from shapescope.app.state.model_store import ModelStore
from shapescope.app.state.reporting import ReportingState
from shapescope.app.state.sink_group import SinkGroup
from shapescope.core.detection.tracking import TrackedObject
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.methods.registry import Method
from shapescope.core.model.model import DEFAULT_STRICTNESS
from shapescope.core.segmentation.options import Mode, Segmentation
from shapescope.core.settings import SEGMENTATION_KEYS
from shapescope.core.sources.registry import CameraSpec, DemoSpec, SourceSpec


class MethodSelection(NamedTuple):
    """The two classification methods in use."""

    per_frame: Method  # labels every object in every frame
    on_demand: Method  # classifies the selected object on "Run BSCP"


class AppState:
    """The source, the pipeline's options, the latest frame, the selection, the sinks and the model.

    Signals call their slots synchronously, so mutate the state on the GUI thread only.
    """

    source_changed = Signal()
    source_relocated = Signal()  # the same device has another `source_spec`
    segmentation_changed = Signal()
    strictness_changed = Signal()
    scale_changed = Signal()
    methods_changed = Signal()
    frame_changed = Signal()  # `display_frame`, and with it `selected_object`
    selection_changed = Signal()  # `selected_object`, within the same frame

    def __init__(self, model_store: ModelStore) -> None:
        self.model_store = model_store
        self.sinks = SinkGroup()
        self.source_spec: SourceSpec = DemoSpec()
        self.reporting = ReportingState(self.sinks, self.source_spec)
        self.segmentation = model_store.model.settings.segmentation
        self.strictness = DEFAULT_STRICTNESS
        self.scale: ManualScale | None = None  # the user's; the measuring mat overrides it
        self.available_methods = tuple(model_store.model.methods)
        self.methods = self._get_default_methods()
        self.display_frame: DisplayFrame | None = None
        self.are_track_ids_preserved = False  # whether object ids carry over from the previous frame
        self.selected_object: TrackedObject | None = None
        self._user_field_names: set[str] = set()  # of `segmentation`, that `update_segmentation` has set
        self._model_region = self.segmentation.region  # applies to every source, until the user replaces it
        model_store.model_opened.connect(self._on_model_opened)
        model_store.model_changed.connect(self._on_model_changed)

    @property
    def is_background_missing(self) -> bool:
        """Whether the background mode is selected but has no image of the empty scene yet."""
        options = self.segmentation
        return options.mode == Mode.BACKGROUND and options.background is None and options.cutout is None

    @property
    def mm_per_pixel(self) -> float | None:
        """`scale` at the resolution of the displayed frame, as `--scale` takes it."""
        if self.scale and self.display_frame:
            return self.scale.convert_to_resolution(self.display_frame.frame_size).mm_per_pixel
        return self.scale.mm_per_pixel if self.scale else None

    @property
    def file_segmentation(self) -> Segmentation:
        """The segmentation options for any image file: those tied to the source's view are removed."""
        if self.segmentation.mode == Mode.BACKGROUND:
            return Segmentation(region=self._model_region)
        return replace(self.segmentation, region=self._model_region, cutout=None, clicks=())

    def set_source(self, spec: SourceSpec) -> None:
        """Switch to `spec`, or reopen it, and discard everything tied to the previous source's view.

        The scale stays if `spec` is the same source, at any resolution.
        """
        if not _is_same_source(spec, self.source_spec):
            self.set_scale(None)
        self.source_spec = spec
        self.segmentation = replace(
            self.segmentation, region=self._model_region, background=None, cutout=None, clicks=()
        )
        self.display_frame = None
        self.selected_object = None
        self.reporting.set_source(spec)
        notify_observers(self.source_changed)
        notify_observers(self.frame_changed)
        notify_observers(self.segmentation_changed)

    def relocate_source(self, spec: SourceSpec) -> None:
        """Follow a reconnected camera to `spec`, keeping the segmentation options."""
        self.source_spec = spec
        notify_observers(self.source_relocated)

    def update_segmentation(self, **fields: Any) -> None:
        """Replace fields of `segmentation`. Opening a model without samples leaves these fields unchanged."""
        self.segmentation = replace(self.segmentation, **fields)
        self._user_field_names.update(fields)
        if "region" in fields:
            self._model_region = None
        notify_observers(self.segmentation_changed)

    def set_strictness(self, strictness: float) -> None:
        """Set how readily a shape is labelled unknown, from 0 to 1."""
        if strictness != self.strictness:
            self.strictness = strictness
            notify_observers(self.strictness_changed)

    def set_scale(self, scale: ManualScale | None) -> None:
        if scale != self.scale:
            self.scale = scale
            notify_observers(self.scale_changed)

    def set_methods(self, methods: MethodSelection) -> None:
        """Select `methods`, and start training any that the model has not fitted."""
        self.methods = methods
        self.model_store.request_methods(methods)
        notify_observers(self.methods_changed)

    def set_display_frame(self, display_frame: DisplayFrame | None) -> None:
        """Publish the latest frame. The selection moves to an object that a click has just added."""
        previous = self.display_frame
        selected_id = self.selected_object.id if self.selected_object else None
        self.are_track_ids_preserved = False
        if display_frame and previous:
            self.are_track_ids_preserved = display_frame.tracker is previous.tracker
            if display_frame.clicked_id and display_frame.clicked_id != previous.clicked_id:
                selected_id = display_frame.clicked_id
        self.display_frame = display_frame
        self.selected_object = self._find_object(selected_id)
        notify_observers(self.frame_changed)

    def select_object(self, object_id: int) -> None:
        self.selected_object = self._find_object(object_id)
        notify_observers(self.selection_changed)

    def select_next_object(self) -> None:
        """Select the object with the next higher id, wrapping round to the lowest."""
        if self.selected_object is None:
            return
        object_ids = sorted(self._get_objects_by_id())
        next_index = object_ids.index(self.selected_object.id) + 1
        self.select_object(object_ids[next_index % len(object_ids)])

    def build_pipeline_config(self) -> PipelineConfig:
        """Take an immutable snapshot of the options for the analysis thread."""
        model = self.model_store.model
        # While the selected method is being trained, any fitted method substitutes for it.
        candidates = (self.methods.per_frame, *Method)
        method = next((candidate for candidate in candidates if candidate in model.classifiers), None)
        segmentation = None if self.is_background_missing else self.segmentation
        return PipelineConfig(model, method, segmentation, self.strictness, self.scale)

    def _get_objects_by_id(self) -> dict[int, TrackedObject]:
        geometries = self.display_frame.geometries if self.display_frame else []
        return {geometry.tracked_object.id: geometry.tracked_object for geometry in geometries}

    def _find_object(self, object_id: int | None) -> TrackedObject | None:
        """Return the object with `object_id`, or the largest object if the frame has none with that id."""
        objects_by_id = self._get_objects_by_id()
        if object_id is not None and object_id in objects_by_id:
            return objects_by_id[object_id]
        return next(iter(objects_by_id.values()), None)

    def _get_default_methods(self) -> MethodSelection:
        available = self.available_methods
        per_frame = Method.FAST if Method.FAST in available else available[0]
        on_demand = Method.BEST if Method.BEST in available else available[0]
        return MethodSelection(per_frame, on_demand)

    def _reset_methods(self) -> None:
        self.available_methods = tuple(self.model_store.model.methods)
        self.methods = self._get_default_methods()
        notify_observers(self.methods_changed)

    def _on_model_opened(self) -> None:
        self._reset_methods()
        model = self.model_store.model
        if model.samples:  # its classes were learned from this segmentation's outlines
            self._user_field_names.clear()
        options = model.settings.segmentation
        names = {"mode", *SEGMENTATION_KEYS} - self._user_field_names
        self.segmentation = replace(self.segmentation, **{name: getattr(options, name) for name in names})
        self._model_region = options.region
        notify_observers(self.segmentation_changed)

    def _on_model_changed(self) -> None:
        if tuple(self.model_store.model.methods) != self.available_methods:
            self._reset_methods()


def _is_same_source(first: SourceSpec, second: SourceSpec) -> bool:
    if isinstance(first, CameraSpec) and isinstance(second, CameraSpec):
        return first.index == second.index
    return first == second

from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from psygnal import Signal

from shapescope.app.state.app_state import AppState, MethodSelection
from shapescope.app.state.display_frame import DisplayFrame
from shapescope.core import Segmentation, Settings
from shapescope.core.methods.registry import DEFAULT_METHODS, Method
from shapescope.core.segmentation.options import Click, Mode, Region
from shapescope.core.sources.registry import CameraSpec, PathSpec

REGION = Region(0.1, 0.1, 0.9, 0.9)


class FakeModelStore:
    model_opened = Signal()
    model_changed = Signal()

    def __init__(self):
        self.model = make_model()
        self.request_methods = Mock()

    def set_model(self, model):
        self.model = model
        self.model_opened.emit()
        self.model_changed.emit()


def make_model(mode=Mode.AUTO, methods=tuple(Method), samples=(), **options):
    classifiers = dict.fromkeys(DEFAULT_METHODS)
    return SimpleNamespace(
        settings=Settings(segment=mode, **options),
        samples=samples,
        methods=list(methods),
        classifiers=classifiers,
    )


def make_display_frame(*object_ids, **fields):
    geometries = [SimpleNamespace(tracked_object=SimpleNamespace(id=object_id)) for object_id in object_ids]
    return DisplayFrame(frame=None, pixels=None, timer=None, geometries=geometries, **fields)


@pytest.fixture
def state():
    return AppState(FakeModelStore())


def test_set_source_discards_options_tied_to_previous_view(state):
    state.update_segmentation(region=REGION, background=np.zeros((2, 2)), clicks=(Click(1, 1),))
    state.set_source(PathSpec(Path("clip.mp4")))
    assert state.segmentation.region is None
    assert state.segmentation.background is None
    assert state.segmentation.clicks == ()


def test_set_source_keeps_mode(state):
    state.update_segmentation(mode=Mode.SKIN)
    state.set_source(CameraSpec(0))
    assert state.segmentation.mode == Mode.SKIN


def test_set_source_clears_frame_before_notifying(state):
    state.set_display_frame(make_display_frame(1))
    observed_frames = []
    state.source_changed.connect(lambda: observed_frames.append(state.display_frame))
    state.set_source(CameraSpec(0))
    assert observed_frames == [None]
    assert state.selected_object is None


def test_relocate_source_keeps_region(state):
    state.update_segmentation(region=REGION)
    state.relocate_source(CameraSpec(2))
    assert state.source_spec == CameraSpec(2)
    assert state.segmentation.region == REGION


def test_opened_model_sets_mode(state):
    state.update_segmentation(tolerance=0.2)
    state.model_store.set_model(make_model(Mode.SKIN))
    assert state.segmentation.mode == Mode.SKIN


def test_opened_model_keeps_mode_set_by_user(state):
    state.update_segmentation(mode=Mode.THRESHOLD)
    state.model_store.set_model(make_model(Mode.SKIN))
    assert state.segmentation.mode == Mode.THRESHOLD


def test_opened_model_with_samples_applies_its_segmentation(state):
    state.update_segmentation(mode=Mode.THRESHOLD, least_size=9)
    state.model_store.set_model(make_model(Mode.COLOUR, samples=["a"], colours=[(9, 0, 0)], region=REGION))
    state.set_source(CameraSpec(0))
    for options in (state.segmentation, state.file_segmentation):
        assert (options.mode, options.colours) == (Mode.COLOUR, ((9, 0, 0),))
        assert (options.region, options.least_size) == (REGION, None)


def test_next_model_discards_segmentation_of_previous_model(state):
    state.model_store.set_model(make_model(Mode.COLOUR, samples=["a"], region=REGION))
    state.model_store.set_model(make_model())
    assert (state.segmentation.mode, state.segmentation.region) == (Mode.AUTO, None)


def test_cleared_region_of_model_stays_cleared(state):
    state.model_store.set_model(make_model(samples=["a"], region=REGION))
    state.update_segmentation(region=None)
    state.set_source(CameraSpec(0))
    assert state.segmentation.region is None


def test_file_segmentation_omits_region(state):
    state.update_segmentation(mode=Mode.THRESHOLD, region=REGION)
    assert state.file_segmentation.mode == Mode.THRESHOLD
    assert state.file_segmentation.region is None


def test_file_segmentation_replaces_background_mode(state):
    state.update_segmentation(mode=Mode.BACKGROUND)
    assert state.file_segmentation.mode == Segmentation().mode


def test_set_strictness_notifies_only_on_change(state):
    observed_values = []
    state.strictness_changed.connect(lambda: observed_values.append(state.strictness))
    state.set_strictness(0.125)
    state.set_strictness(0.125)
    assert observed_values == [0.125]


def test_set_methods_requests_training(state):
    methods = MethodSelection(Method.SIDE, Method.BSCP)
    state.set_methods(methods)
    state.model_store.request_methods.assert_called_once_with(methods)


def test_opened_model_resets_methods(state):
    state.set_methods(MethodSelection(Method.SIDE, Method.BSCP))
    state.model_store.set_model(make_model())
    assert state.methods == (Method.FAST, Method.BEST)


def test_retrained_model_keeps_methods(state):
    state.set_methods(MethodSelection(Method.SIDE, Method.BSCP))
    state.model_store.model_changed.emit()
    assert state.methods == (Method.SIDE, Method.BSCP)


def test_pipeline_config_substitutes_fitted_method(state):
    state.set_methods(MethodSelection(Method.SIDE, Method.BEST))
    assert state.build_pipeline_config().method == Method.FAST


def test_pipeline_config_has_no_segmentation_while_background_is_missing(state):
    state.update_segmentation(mode=Mode.BACKGROUND)
    assert state.build_pipeline_config().segmentation is None


@pytest.mark.parametrize(("next_object_ids", "expected_id"), [((3, 2), 2), ((3, 1), 3)])
def test_selection_follows_object_or_falls_back_to_largest(state, next_object_ids, expected_id):
    state.set_display_frame(make_display_frame(1, 2))
    state.select_object(2)
    state.set_display_frame(make_display_frame(*next_object_ids))
    assert state.selected_object.id == expected_id


def test_selection_moves_to_clicked_object_once(state):
    state.set_display_frame(make_display_frame(1))
    state.set_display_frame(make_display_frame(1, 2, clicked_id=2))
    assert state.selected_object.id == 2
    state.select_object(1)
    state.set_display_frame(make_display_frame(1, 2, clicked_id=2))
    assert state.selected_object.id == 1


def test_select_next_object_cycles_in_id_order(state):
    state.set_display_frame(make_display_frame(5, 9, 2))
    selected_ids = []
    state.selection_changed.connect(lambda: selected_ids.append(state.selected_object.id))
    for _ in range(3):
        state.select_next_object()
    assert selected_ids == [9, 2, 5]


def test_frame_is_consecutive_only_with_same_tracker(state):
    tracker = object()
    state.set_display_frame(make_display_frame(tracker=tracker))
    state.set_display_frame(make_display_frame(tracker=tracker))
    assert state.are_track_ids_preserved
    state.set_display_frame(make_display_frame(tracker=object()))
    assert not state.are_track_ids_preserved

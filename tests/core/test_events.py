"""Events, and the totals of a counting line."""

from dataclasses import replace

import pytest
from support.outputs import ScriptedPipeline

from shapescope.core import CountingLine, EventDetector, ShapescopeError

CENTRE_LINE = CountingLine(0.5, 0, 0.5, 1)
RIGHTWARD_PATH = range(60, 141, 5)


@pytest.fixture
def pipeline():
    return ScriptedPipeline()


@pytest.fixture
def detector():
    return EventDetector(CENTRE_LINE)


@pytest.fixture
def play_path(pipeline, detector):
    def list_event_kinds(positions, **options):
        results = (pipeline.create_result(x, **options) for x in positions)
        return [event.kind for result in results for event in detector.detect_events(result)]

    return list_event_kinds


def test_passing_object_appears_crosses_and_leaves(play_path, detector):
    assert play_path([*RIGHTWARD_PATH, *[None] * 20]) == ["appeared", "crossed", "left"]
    assert detector.get_totals() == {("nut", "rightward"): 1}


def test_jitter_on_line_counts_once(play_path, detector):
    play_path([70, 80, 90, *[97, 103] * 20, 110, 120])
    assert detector.get_totals() == {("nut", "rightward"): 1}


def test_object_placed_on_line_is_not_counted(play_path):
    assert play_path([97, 103] * 20) == ["appeared"]


def test_return_counts_in_opposite_direction(play_path, detector):
    play_path([*RIGHTWARD_PATH, *reversed(RIGHTWARD_PATH)])
    assert detector.get_totals() == {("nut", "rightward"): 1, ("nut", "leftward"): 1}


@pytest.mark.parametrize("line", ["0,0.5,1,0.5", "1,0.4,0,0.6"])
def test_direction_is_independent_of_endpoint_order(pipeline, line):
    detector = EventDetector(CountingLine.parse(line))
    for y in range(20, 100, 5):
        detector.detect_events(pipeline.create_result(100, y))
    assert detector.get_totals() == {("nut", "downward"): 1}


def test_object_beyond_endpoint_is_not_counted(play_path, detector):
    detector.set_line(CountingLine(0.5, 0, 0.5, 0.3))
    assert play_path(RIGHTWARD_PATH) == ["appeared"]


def test_flicker_gives_no_event(play_path):
    assert play_path([90, None, 100, None, 110, None, 115, *[None] * 20]) == []


def test_dropout_on_line_counts_once(play_path):
    assert play_path([70, 75, 80, 85, 95, None, None, 105, 110]) == ["appeared", "crossed"]


def test_label_change_is_debounced(play_path):
    play_path([40] * 5)
    assert play_path([41, 42, 43, 44], class_index=1) + play_path(range(45, 60)) == []
    assert play_path(range(60, 80), class_index=1) == ["label_changed"]


def test_crossing_has_steady_label(play_path, detector):
    play_path(range(60, 100, 5))
    assert play_path([101], class_index=1) == ["crossed"]
    assert detector.get_totals() == {("nut", "rightward"): 1}


def test_reanalysed_frame_repeats_no_event(pipeline, detector):
    results = [pipeline.create_result(x) for x in RIGHTWARD_PATH]
    kinds = [event.kind for result in results for _ in range(3) for event in detector.detect_events(result)]
    assert kinds == ["appeared", "crossed"]


def test_seek_across_line_is_not_crossing(play_path, pipeline):
    play_path([88] * 5)
    pipeline.seek(8)  # the new tracker also gives the id 1
    assert play_path([112] * 5) == ["left", "appeared"]


def test_loop_does_not_accumulate_totals(play_path, pipeline, detector):
    play_path(RIGHTWARD_PATH)
    pipeline.seek(0)
    assert play_path(RIGHTWARD_PATH) == ["left", "appeared", "crossed"]
    assert detector.get_totals() == {("nut", "rightward"): 1}


def test_restart_keeps_previous_totals_but_step_back_does_not(play_path, pipeline, detector):
    play_path([*range(60, 100, 5), 101])
    pipeline.seek(pipeline.next_index - 2)
    play_path([95])
    assert detector.get_line_counts()[1:] == ({}, {})
    pipeline.seek(0)
    play_path(RIGHTWARD_PATH)
    pipeline.seek(1)
    play_path([None])
    assert detector.get_line_counts()[1:] == ({}, {("nut", "rightward"): 1})


def test_moving_line_over_object_is_not_crossing(play_path, detector):
    play_path([80] * 5)
    detector.set_line(CountingLine(0.2, 0, 0.2, 1))
    assert play_path([80] * 5) == []


def test_still_image_is_not_debounced(pipeline, detector):
    result = pipeline.create_result(50)
    still_result = replace(result, frame=replace(result.frame, is_still=True))
    assert [event.kind for event in detector.detect_events(still_result)] == ["appeared"]


@pytest.mark.parametrize("text", ["", "1,2,3", "a,b,c,d", "0,0,0,0", "320,0,320,480", "nan,0,1,1"])
def test_parse_refuses_invalid_line(text):
    with pytest.raises(ShapescopeError, match="fractions of the frame"):
        CountingLine.parse(text)

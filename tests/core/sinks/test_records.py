"""Frame records, and the sinks that write them as text."""

import io
import json
from contextlib import closing
from dataclasses import replace

import pytest
from support.synthetic_images import make_figure_shape

from shapescope.core import Measurements, Prediction
from shapescope.core.detection.tracking import TrackedObject
from shapescope.core.sinks.csv import CsvSink, format_csv_row
from shapescope.core.sinks.jsonl import JsonlSink
from shapescope.core.sinks.records import FrameRecord, MeasurementLevel, ShapeRecord

SHAPE_RECORD = ShapeRecord(
    id=7,
    label=None,
    smoothed_label="star",
    confidence=0.5,
    ranking=[("moon", 0.5)],
    box=(1, 2, 3, 4),
    centroid=(2.5, 3.5),
    area=9,
    angle=12.5,
    hole_count=1,
    is_cut_off=False,
    occluded_fraction=0.25,
    measurements=Measurements(4.5, 3.5, 9.5, 14.5, 3.25, (1.5, 0.5), 6.5, 0.6, 0.8, "mm"),
)
VIDEO_RECORD = FrameRecord(
    source_name="a.mp4", frame_index=5, is_video=True, shapes=[SHAPE_RECORD], timestamp=0.2
)


def write_record(sink, record):
    sink.open()
    with closing(sink):
        sink.write(record)


def test_jsonl_sink_writes_keys_in_released_order():
    stream = io.StringIO()
    write_record(JsonlSink(stream), VIDEO_RECORD)
    assert stream.getvalue() == (
        '{"source": "a.mp4", "frame": 5, "time": 0.2, "shapes": [{"id": 7, "label": null, '
        '"steady_label": "star", "confidence": 0.5, "ranking": [["moon", 0.5]], "box": [1, 2, 3, 4], '
        '"centroid": [2.5, 3.5], "area": 9, "angle": 12.5, "holes": 1, "cut_off": false, '
        '"occluded": 0.25, "measurements": {"length": 4.5, "width": 3.5, "area": 9.5, "perimeter": 14.5, '
        '"equivalent_diameter": 3.25, "hole_diameters": [1.5, 0.5], "skeleton_length": 6.5, '
        '"circularity": 0.6, "solidity": 0.8, "unit": "mm"}}]}\n'
    )


@pytest.mark.parametrize("is_video", [False, True])
def test_jsonl_sink_writes_unknown_smoothed_label_only_for_video(is_video):
    stream = io.StringIO()
    shape_record = replace(SHAPE_RECORD, smoothed_label=None)
    write_record(JsonlSink(stream), replace(VIDEO_RECORD, is_video=is_video, shapes=[shape_record]))
    (fields,) = json.loads(stream.getvalue())["shapes"]
    assert ("steady_label" in fields) == is_video


@pytest.mark.parametrize(
    ("shapes", "expected_row"),
    [
        (
            [SHAPE_RECORD],
            "a.mp4,5,7,,0.5,star,1,2,3,4,2.5,3.5,9,12.5,1,False,0.2,"
            + "4.5,3.5,9.5,14.5,3.25,1.5 0.5,6.5,0.6,0.8,mm",
        ),
        ([], "a.mp4,5" + "," * 15 + "0.2" + "," * 10),
    ],
)
def test_csv_sink_writes_every_column(shapes, expected_row):
    stream = io.StringIO()
    write_record(CsvSink(stream, ["a.mp4"]), replace(VIDEO_RECORD, shapes=shapes))
    _, row = stream.getvalue().splitlines()
    assert row == expected_row


def test_format_csv_row_escapes_formulas_but_not_numbers():
    assert format_csv_row(["=a", " +b", "-1", -1, "@c", "d"]) == "'=a,' +b,'-1,-1,'@c,d\n"


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        (MeasurementLevel.NONE, (False, False)),
        (MeasurementLevel.DIMENSIONS, (True, False)),
        (MeasurementLevel.ALL, (True, True)),
    ],
)
def test_record_measures_only_what_its_level_needs(level, expected):
    shape = make_figure_shape("star")
    prediction = Prediction.create_empty()
    tracked_object = TrackedObject(1, shape, prediction, prediction)
    record = ShapeRecord.from_tracked_object(tracked_object, is_video=False, level=level)
    assert (record.dimensions is not None, record.measurements is not None) == expected
    assert ("skeleton" in vars(shape)) == (level == MeasurementLevel.ALL)

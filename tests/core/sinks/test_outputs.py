"""Logs, OSC and serial outputs, against real receivers."""

import csv
import json
import os
import select
import sys
import threading
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import pytest
from support.outputs import (
    TIMEOUT_SECONDS,
    ScriptedPipeline,
    open_udp_receiver,
    receive_osc_messages,
    wait_until,
)

from shapescope.core import CountingLine, ShapescopeError
from shapescope.core.sinks import queued
from shapescope.core.sinks.output_specs import LogSpec, OscSpec, SerialSpec, parse_output
from shapescope.core.sinks.outputs import OutputGroup
from shapescope.core.sinks.queued import QueuedSink
from shapescope.core.sinks.reporter import Reporter
from shapescope.core.sources.registry import PathSpec

ODD_NAME = '=a,"b"\r\nleft,1\0%2C é\udc80'
PRINTABLE_ODD_NAME = '=a,"b"  left,1 %2C é '
POSITIONS = range(70, 131, 10)
requires_pseudo_terminal = pytest.mark.skipif(sys.platform == "win32", reason="it has no pseudo-terminals")


@pytest.fixture(autouse=True)
def shorten_delays(monkeypatch, tmp_path):
    monkeypatch.setattr(queued, "RETRY_DELAY_SECONDS", 0.02)
    monkeypatch.setattr(queued, "IDLE_CHECK_SECONDS", 0.02)
    monkeypatch.chdir(tmp_path)


def create_reporter(spec):
    reporter = Reporter(OutputGroup(), PathSpec(Path("clip.mp4")))
    reporter.set_line(CountingLine(0.5, 0, 0.5, 1))
    reporter.outputs.add_output(spec)
    return reporter


def send_passage(url, class_name="nut", repeat_count=1):
    pipeline = ScriptedPipeline((class_name, "bolt"))
    with closing(create_reporter(parse_output(url))) as reporter:
        for result in map(pipeline.create_result, POSITIONS):
            for _ in range(repeat_count):
                reporter.write(result)


def get_status(reporter):
    (status,) = reporter.outputs.get_statuses().values()
    return status


def read_lines(descriptor, count):
    data = b""
    while data.count(b"\n") < count:
        assert select.select([descriptor], [], [], TIMEOUT_SECONDS)[0]
        data += os.read(descriptor, 4096)
    return [line.split(",") for line in data.decode().splitlines()]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("log.csv", LogSpec(Path("log.csv"))),
        ("why? 50%.JSONL?events", LogSpec(Path("why? 50%.JSONL"), is_events_only=True)),
        ("why?.csv", LogSpec(Path("why?.csv"))),
        (r"C:\logs\a.csv?frames", LogSpec(Path(r"C:\logs\a.csv"))),
        (Path("a b.csv").absolute().as_uri(), LogSpec(Path("a b.csv").absolute())),
        ("osc://[::1]:9000/?events", OscSpec("::1", 9000, is_events_only=True)),
        ("serial://COM12?baud=9600&events", SerialSpec("COM12", 9600, is_events_only=True)),
        ("serial:///dev/ttyACM0", SerialSpec("/dev/ttyACM0")),
    ],
)
def test_parse_output_round_trips(url, expected):
    assert parse_output(url) == expected == parse_output(str(expected))


@pytest.mark.parametrize(
    "url",
    [
        "",
        "photo.png",
        "http://localhost/log.csv",
        "osc://localhost",
        "osc://localhost:99999",
        "log.csv?baud=9600",
        "log.csv?events&frames",
        "serial:COM3?baud=fast",
        "serial:socket://localhost:7777",
        "serial:loop://",
    ],
)
def test_parse_output_refuses_invalid_url(url):
    with pytest.raises(ShapescopeError):
        parse_output(url)


def test_frame_log_has_reanalysed_frame_once():
    send_passage("log.jsonl", repeat_count=2)
    records = map(json.loads, Path("log.jsonl").read_text().splitlines())
    assert [record["frame"] for record in records] == list(range(len(POSITIONS)))


def test_event_log_in_jsonl_keeps_class_name():
    send_passage("log.jsonl?events", ODD_NAME)
    _, crossed, _ = map(json.loads, Path("log.jsonl").read_text().splitlines())
    assert (crossed["event_label"], crossed["direction"], crossed["total"]) == (ODD_NAME, "rightward", 1)
    assert (crossed["source"], crossed["frame"], crossed["shape"]["centroid"]) == ("clip.mp4", 3, [100, 60])


def test_csv_log_appends_after_spreadsheet_saved_it():
    path = Path("log.csv")
    send_passage("log.csv?events")
    saved_content = b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").rstrip()
    path.write_bytes(saved_content)
    send_passage("log.csv?events", ODD_NAME)
    assert path.read_bytes().startswith(saved_content)
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["event"] for row in rows] == ["appeared", "crossed", "left"] * 2
    assert rows[4]["event_label"].startswith("'=a,")
    assert rows[4]["centroid_x"] == "100.0"


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_log_refuses_file_of_another_kind(name):
    send_passage(name)
    content = Path(name).read_bytes()
    with pytest.raises(ShapescopeError, match="not a log of events"):
        send_passage(f"{name}?events")
    assert Path(name).read_bytes() == content


def test_add_output_refuses_same_file_twice():
    with closing(create_reporter(LogSpec(Path("log.csv")))) as reporter, pytest.raises(ShapescopeError):
        reporter.outputs.add_output(LogSpec(Path("log.csv").absolute(), is_events_only=True))


def test_osc_sends_events_with_printable_class_name():
    with open_udp_receiver() as receiver:
        send_passage(f"osc://127.0.0.1:{receiver.getsockname()[1]}?events", ODD_NAME)
        messages = receive_osc_messages(receiver, 4)
    assert [message[0].removeprefix("/shapescope/") for message in messages] == [
        "connected",
        "appeared",
        "crossed",
        "left",
    ]
    assert messages[2][1:3] == (1, PRINTABLE_ODD_NAME)
    assert messages[2][3:8] == pytest.approx((1, 100, 60, 21, 11), abs=0.5)
    assert messages[2][8:] == ("px", "rightward", 1)


def test_osc_waits_for_receiver_and_drops_stale_frames():
    pipeline = ScriptedPipeline()
    with open_udp_receiver() as receiver, open_udp_receiver() as other_peer:
        # A socket that is connected to another peer refuses datagrams, and keeps its port reserved.
        receiver.connect(other_peer.getsockname())
        address = receiver.getsockname()
        with closing(create_reporter(OscSpec(*address))) as reporter:
            wait_until(lambda: get_status(reporter).state == "waiting")
            reporter.write(pipeline.create_result(50))
            receiver.close()
            with open_udp_receiver(address[1]) as new_receiver:
                wait_until(lambda: get_status(reporter).state == "connected")
                reporter.write(pipeline.create_result(50))
                _, frame_message, shape_message = receive_osc_messages(new_receiver, 3)
    assert frame_message == ("/shapescope/frame", 1, 1)
    assert shape_message[:3] == ("/shapescope/shape", 1, "nut")
    assert (get_status(reporter).sent_count, get_status(reporter).dropped_count) == (1, 1)


@requires_pseudo_terminal
def test_serial_line_survives_class_name():
    controller, device = os.openpty()
    send_passage(f"serial:{os.ttyname(device)}?events&baud=9600", ODD_NAME)
    lines = read_lines(controller, 3)
    os.close(controller)
    os.close(device)
    assert [(line[0], len(line)) for line in lines] == [("appeared", 9), ("crossed", 11), ("left", 9)]
    assert unquote(lines[1][2]) == PRINTABLE_ODD_NAME


@requires_pseudo_terminal
def test_serial_reconnects_after_unplugging():
    link = Path("port").absolute()
    with closing(create_reporter(SerialSpec(str(link)))) as reporter:
        for _ in range(2):
            wait_until(lambda: get_status(reporter).state == "waiting")
            controller, device = os.openpty()
            link.symlink_to(os.ttyname(device))
            wait_until(lambda: get_status(reporter).state == "connected")
            reporter.set_source(PathSpec(Path("clip.mp4")))
            reporter.write(ScriptedPipeline().create_result(None))
            assert read_lines(controller, 1) == [["frame", "0", "0"]]
            wait_until(lambda: get_status(reporter).sent_count)
            link.unlink()
            os.close(controller)
            os.close(device)


class BlockingSink:
    def __init__(self):
        self.items = []
        self.release_event = threading.Event()

    def open(self):
        pass

    def write(self, item):
        self.items.append(item)
        self.release_event.wait(TIMEOUT_SECONDS)

    def close(self):
        pass


@pytest.fixture
def blocked_sinks():
    inner_sink = BlockingSink()
    sink = QueuedSink(inner_sink, capacity=3)
    sink.open()
    sink.write(0)
    wait_until(lambda: inner_sink.items)
    for item in range(1, 100):
        sink.write(item)
    yield sink, inner_sink
    inner_sink.release_event.set()


def test_queue_keeps_newest_items_for_slow_receiver(blocked_sinks):
    sink, inner_sink = blocked_sinks
    inner_sink.release_event.set()
    sink.close()
    assert inner_sink.items == [0, 97, 98, 99]
    assert (sink.get_status().sent_count, sink.get_status().dropped_count) == (4, 96)


def test_close_abandons_blocked_receiver(blocked_sinks, monkeypatch):
    sink, _ = blocked_sinks
    monkeypatch.setattr(queued, "DRAIN_TIMEOUT_SECONDS", 0.01)
    sink.close()
    assert (sink.get_status().state, sink.get_status().dropped_count) == ("closed", 100)

"""`classify` with --line, --send and a stream, and the command that the window builds for it."""

import csv
import json
import shlex
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from support.outputs import open_udp_receiver, receive_osc_messages
from support.stream_server import PASSWORD, StreamServer
from support.synthetic_images import make_figure_mask, render_photograph

from shapescope.app.cli import classify
from shapescope.app.state.classify_command import ClassifyCommand, CommandConfig, build_classify_command
from shapescope.core import CountingLine, Model, Segmentation, read_image
from shapescope.core.segmentation.options import Click
from shapescope.core.sinks.jsonl import JsonlSink
from shapescope.core.sinks.output_specs import LogSpec, OscSpec, SerialSpec
from shapescope.core.sources.registry import CameraSpec, DemoSpec, PathSpec, StreamSpec

DEFAULT_CONFIG = CommandConfig(
    source=CameraSpec(0),
    model_name="sketches",
    model_segmentation=Segmentation(),
    segmentation=Segmentation(),
)


@pytest.fixture(autouse=True)
def use_loaded_model(monkeypatch, tmp_path, sketches):
    monkeypatch.setattr(Model, "load", lambda _name: sketches)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def parse_command(run_cli, monkeypatch):
    """Return a function that runs a built command as far as its source, options and outputs."""

    def capture_arguments(config):
        calls = []
        for name in ("_classify_paths", "_classify_live_source"):
            monkeypatch.setattr(classify, name, lambda *arguments: calls.append(arguments))
        command = build_classify_command(config)
        assert run_cli(*shlex.split(command.format_for_shell("linux"))[1:]).exit_status == 0
        assert command.caveats == []
        ((source, options, _, destinations),) = calls
        return source, options, destinations.output_specs

    return capture_arguments


def test_line_prints_totals_and_logs_are_complete(run_cli, video_path):
    result = run_cli(
        *("classify", video_path, "--segment", "threshold", "--line", "0.4,0,0.4,1", "--format", "jsonl"),
        *("--send", "frames.jsonl", "--send", "events.csv?events"),
    )
    assert result.stderr.split() == ["Crossed", "the", "line:", "1", "1", "rightward", "star"]
    assert Path("frames.jsonl").read_text() == result.stdout
    assert len(result.stdout.splitlines()) == 20
    rows = csv.DictReader(Path("events.csv").read_text().splitlines())
    assert [row["event"] for row in rows] == ["appeared", "crossed", "left"]


def test_overlay_shows_counting_line(run_cli, photograph_path):
    run_cli("classify", photograph_path, "--segment", "threshold", "--overlay", "plain")
    run_cli(
        "classify", photograph_path, "--segment", "threshold", "--overlay", "line", "--line", "0.5,0,0.5,1"
    )
    is_changed = (read_image("plain/still.png") != read_image("line/still.png")).any(axis=2)
    assert is_changed[:, 320].mean() > 0.9
    assert not is_changed[:, :100].any()


def test_osc_message_has_measurements_of_record(run_cli, photograph_path):
    with open_udp_receiver() as receiver:
        result = run_cli(
            *("classify", photograph_path, "--segment", "threshold", "--scale", "0.5", "--format", "jsonl"),
            *("--send", f"osc://127.0.0.1:{receiver.getsockname()[1]}"),
        )
        *_, length, width, unit = receive_osc_messages(receiver, 3)[2]
    expected = json.loads(result.stdout)["shapes"][0]["measurements"]
    assert (length, width) == pytest.approx((expected["length"], expected["width"]))
    assert unit == "mm"


def test_missing_receiver_is_reported(run_cli, photograph_path):
    result = run_cli("classify", photograph_path, "--segment", "threshold", "--send", "serial:/dev/null/port")
    assert result.exit_status == 0
    assert "Waiting for serial:/dev/null/port" in result.stderr
    assert "1 of 1 frames were not sent" in result.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("--line", "1,2"),
        ("--send", "a.png"),
        ("--resolution", "640", "480"),
        ("--rule", "otsu", "--level", "9"),
        ("--rule", "otsu", "--colour", "red"),
        ("http://localhost/video",),
    ],
)
def test_invalid_option_is_usage_error(run_cli, arguments):
    assert run_cli("classify", "a.png", *arguments).exit_status == 2


def test_stream_records_and_file_names_have_no_password(run_cli, monkeypatch):
    write_record = JsonlSink.write

    def write_and_interrupt(sink, record):
        write_record(sink, record)
        raise KeyboardInterrupt

    monkeypatch.setattr(JsonlSink, "write", write_and_interrupt)
    with StreamServer(render_photograph(make_figure_mask("star"))) as server:
        result = run_cli("classify", server.url, "--segment", "threshold", "--masks", "masks")
    record = json.loads(result.stdout)
    assert (record["source"], record["shapes"][0]["label"]) == (server.name, "star")
    assert [path.name for path in Path("masks").iterdir()] == [
        f"stream 127-0-0-1-{server.server_port}-000000.png"
    ]
    assert PASSWORD not in result.stdout + result.stderr


@pytest.mark.parametrize(
    "segmentation",
    [
        Segmentation(),
        Segmentation(rule="fixed", level=90, polarity="dark", region=(0.1, 0.2, 0.9, 1), least_size=40),
        Segmentation(rule="adaptive", without_people=True),
        Segmentation(colours=[(1, 2, 3), (200, 30, 0)], backdrop=True, tolerance=0.25),
    ],
)
def test_command_reproduces_options(parse_command, segmentation):
    config = replace(
        DEFAULT_CONFIG,
        segmentation=segmentation,
        method="best",
        strictness=0.35,
        scale=0.125,
        line=CountingLine(0.25, 0, 0.5, 1),
        outputs=[
            LogSpec(Path("it's $a log.csv").absolute(), is_events_only=True),
            OscSpec("localhost", 9000),
            SerialSpec("COM3", 9600, is_events_only=True),
        ],
    )
    _, options, output_specs = parse_command(config)
    assert asdict(options.segmentation) == asdict(segmentation)
    assert (options.method, options.strictness, options.line) == ("best", 0.35, config.line)
    assert options.scale.mm_per_pixel == config.scale
    assert output_specs == config.outputs


@pytest.mark.parametrize(
    "spec", [CameraSpec(2, (640, 480)), StreamSpec("http://localhost/?action=stream&a=1")]
)
def test_command_reproduces_live_source(parse_command, spec):
    assert parse_command(replace(DEFAULT_CONFIG, source=spec))[0] == spec


def test_command_has_absolute_path(parse_command):
    path = Path("-my clip.mp4")
    assert parse_command(replace(DEFAULT_CONFIG, source=PathSpec(path)))[0] == [str(path.absolute())]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"source": DemoSpec()}, "demo scene"),
        ({"source": StreamSpec(f"rtsp://me:{PASSWORD}@localhost/")}, "password"),
        ({"model_name": None}, "model is not saved"),
        ({"segmentation": Segmentation(background=make_figure_mask("star"))}, "background is not saved"),
        ({"segmentation": Segmentation(clicks=(Click(1, 2),))}, "click"),
    ],
)
def test_command_names_what_it_cannot_reproduce(changes, expected):
    command = build_classify_command(replace(DEFAULT_CONFIG, **changes))
    (caveat,) = command.caveats
    assert expected in caveat
    assert PASSWORD not in command.format_for_shell()


def test_command_is_quoted_for_windows():
    command = ClassifyCommand([r"C:\a.mp4", r"C:\my clip.mp4", "0,0,1,1", "a?b&c", "it's $5"], [])
    expected = r"""shapescope C:\a.mp4 "C:\my clip.mp4" "0,0,1,1" "a?b&c" 'it''s $5' """
    assert command.format_for_shell("win32") == expected.rstrip()

"""The window, 1366 × 768: a 720p video at 60 frames a second, from reading a frame until it is painted."""

import time
from pathlib import Path

import cv2
from timing import Bench, open_window, print_row, wait_until

from shapescope.core import Model
from shapescope.core.io.video_writer import VideoWriter
from shapescope.core.sources.base import Source
from shapescope.core.sources.demo import DemoSource
from shapescope.core.sources.files import open_path

SIZE = (1280, 720)
FRAME_RATE = 60
WARM_UP_SECONDS = 2
MEASURED_SECONDS = 8


def write_clip(source: Source, path: Path) -> Path:
    """Write the source at `SIZE` and `FRAME_RATE`, looped until it is long enough."""
    if not path.exists():
        video = VideoWriter(path)
        for index in range(FRAME_RATE * (WARM_UP_SECONDS + MEASURED_SECONDS + 2)):
            if (frame := source.read()) is None:
                source.seek(0)
                frame = source.read()
            video.append(cv2.resize(frame.image, SIZE), index / FRAME_RATE, 1 / FRAME_RATE)
        video.close()
    source.close()
    return path


def get_playback_clip(bench: Bench) -> Path:
    return write_clip(open_path(bench.video_path), bench.temporary_directory / "video.mp4")


def run_benchmark(bench: Bench) -> None:
    clips = {
        "the video": get_playback_clip(bench),
        "six shapes": write_clip(DemoSource(SIZE), bench.temporary_directory / "demo.mp4"),
    }
    for name, clip in clips.items():
        for runs_bscp in (False, True):
            title = f"{name}, with BSCP always on" if runs_bscp else name
            time_playback(bench, title, clip, runs_bscp)


def time_playback(bench: Bench, name: str, clip: Path, runs_bscp: bool) -> None:
    latencies = []
    predictions = set()
    with open_window(Model.load(), clip) as window:
        live = window.live
        live.ranking_panel.keep_running_action.setChecked(runs_bscp)
        wait_until(
            lambda: (
                window.state.selected_object and window.state.display_frame.frame.timestamp >= WARM_UP_SECONDS
            )
        )
        live.latency_meter.frame_measured.connect(lambda timer: latencies.append(1000 * timer.total_seconds))
        live.latency_meter.frame_measured.connect(
            lambda _: predictions.add(live.ranking_panel.on_demand_bars.prediction)
        )
        start = time.perf_counter()
        wait_until(lambda: time.perf_counter() > start + MEASURED_SECONDS)
    bench.report(name, latencies)
    print_row(
        "  painted a second",
        f"{len(latencies) / MEASURED_SECONDS:8.1f} frames, "
        f"{len(predictions - {None}) / MEASURED_SECONDS:.1f} BSCP answers",
    )
    print_row(
        "  at the end",
        ", ".join(
            f"{stage.lower()} {milliseconds:.1f}"
            for stage, milliseconds in live.latency_meter.stage_milliseconds.items()
        ),
    )

"""The window with six moving shapes: the cost of the counting line, the table of objects and a log."""

import time
from pathlib import Path

from playback import SIZE, WARM_UP_SECONDS, write_clip
from timing import Bench, open_window, print_row, wait_until

from shapescope.core import CountingLine, Model
from shapescope.core.sinks.output_specs import LogSpec
from shapescope.core.sources.demo import DemoSource

MEASURED_SECONDS = 6
FEATURES = ("nothing", "a counting line", "the table", "a CSV log")


def run_benchmark(bench: Bench) -> None:
    clip = write_clip(DemoSource(SIZE), bench.temporary_directory / "demo.mp4")
    for feature in FEATURES:
        time_feature(bench, clip, feature)


def time_feature(bench: Bench, clip: Path, feature: str) -> None:
    latencies = []
    with open_window(Model.load(), clip) as window:
        state = window.state
        match feature:
            case "a counting line":
                state.reporting.set_line(CountingLine(0.5, 0, 0.5, 1))
            case "a CSV log":
                state.reporting.add_output(LogSpec(bench.temporary_directory / "live.csv"), [])
        window.live.table_panel.set_open(is_open=feature == "the table")
        wait_until(lambda: state.selected_object and state.display_frame.frame.timestamp >= WARM_UP_SECONDS)
        window.live.latency_meter.frame_measured.connect(
            lambda timer: latencies.append(1000 * timer.total_seconds)
        )
        start_time = time.perf_counter()
        wait_until(lambda: time.perf_counter() > start_time + MEASURED_SECONDS)
    bench.report(f"with {feature}", latencies)
    print_row("  painted a second", f"{len(latencies) / MEASURED_SECONDS:8.1f} frames")

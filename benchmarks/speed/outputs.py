"""Events and outputs: what they add to the analysis of a frame."""

import socket
from contextlib import closing
from itertools import islice

from timing import Bench

from shapescope.core import CountingLine, track_objects
from shapescope.core.sinks.output_specs import LogSpec, OscSpec, SerialSpec
from shapescope.core.sinks.outputs import OutputGroup
from shapescope.core.sinks.reporter import Reporter
from shapescope.core.sources.registry import PathSpec

FRAME_COUNT = 100


def run_benchmark(bench: Bench) -> None:
    with closing(track_objects(bench.video_path)) as frame_results:
        results = list(islice(frame_results, FRAME_COUNT))
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        specs_by_name = {
            "counting line": [],
            "with a CSV log": [LogSpec(bench.temporary_directory / "log.csv")],
            "with OSC": [OscSpec(*receiver.getsockname())],
            "with a missing serial port": [SerialSpec(str(bench.temporary_directory / "missing"))],
        }
        for name, specs in specs_by_name.items():
            with closing(Reporter(OutputGroup(), PathSpec(bench.video_path))) as reporter:
                reporter.set_line(CountingLine(0.5, 0, 0.5, 1))
                for spec in specs:
                    reporter.outputs.add_output(spec)
                bench.time_calls(name, reporter.write, lambda: results)

"""The outputs of `classify --send` and the totals of `classify --line`, with their messages."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TextIO

from shapescope.app.cli.console import escape_unprintable, print_error
from shapescope.core.classifiers.prediction import UNKNOWN_CAPTION
from shapescope.core.detection.counting_line import Direction
from shapescope.core.sinks.output_specs import OutputSpec
from shapescope.core.sinks.outputs import OutputGroup
from shapescope.core.sinks.queued import OutputState, OutputStatus
from shapescope.core.sinks.reports import Report


@contextmanager
def open_outputs(specs: Sequence[OutputSpec], names: list[str], *, is_live: bool) -> Iterator[OutputGroup]:
    """Open the outputs. Print their failures as they occur, and what they dropped at the end."""
    outputs = OutputGroup(_print_state_change, has_lossless_logs=not is_live)
    try:
        with closing(outputs):
            for spec in specs:
                outputs.add_output(spec, names)
            yield outputs
    finally:
        for spec, status in outputs.get_statuses().items():
            if status.dropped_count:
                item_name = "frames with events" if spec.is_events_only else "frames"
                item_count = status.sent_count + status.dropped_count
                print_error(
                    f"{status.dropped_count:,} of {item_count:,} {item_name} were not sent to {spec}: "
                    "the receiver was missing or too slow."
                )


@contextmanager
def count_crossings(stream: TextIO | None) -> Iterator[Callable[[Report], None]]:
    """Yield a function that adds a report's crossings. The totals are printed to `stream`, even on Ctrl-C."""
    totals: Counter[tuple[str, Direction]] = Counter()

    def add_crossings(report: Report) -> None:
        for event in report.events:
            if event.direction:
                totals[UNKNOWN_CAPTION if event.label is None else event.label, event.direction] += 1

    try:
        yield add_crossings
    finally:
        if stream:
            print(f"Crossed the line: {totals.total()}", file=stream)
            for (label, direction), count in sorted(totals.items()):
                print(f"{count:>7}  {direction:<9}  {escape_unprintable(label)}", file=stream)


def _print_state_change(spec: OutputSpec, status: OutputStatus) -> None:
    if status.state == OutputState.WAITING:
        print_error(f"Waiting for {spec} ({status.last_error}): it is connected as soon as it is ready.")
    elif status.last_error:
        print_error(f"{spec} is connected.")

"""The set of open outputs, each of which receives the reports that it asks for."""

import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.log import LogSink
from shapescope.core.sinks.output_specs import LogSpec, OscSpec, OutputSpec, SerialSpec
from shapescope.core.sinks.queued import OutputStatus, QueuedSink
from shapescope.core.sinks.reports import Report
from shapescope.core.utils.errors import ShapescopeError

# In reports. A receiver of frames wants recent ones, and a log or a receiver of events wants all.
FRAME_QUEUE_CAPACITY = 32
BACKLOG_QUEUE_CAPACITY = 1024


class OutputGroup:
    """Outputs that one thread may add and remove while another writes to them.

    Parameters
    ----------
    on_state_change : callable, optional
        Receives an output's spec and status, on that output's thread, when it becomes connected or waiting.
    has_lossless_logs : bool
        For a source that can wait, such as a video file: `write` appends to logs itself, and raises
        `ShapescopeError` if that fails. Otherwise `write` never blocks or raises.
    """

    def __init__(
        self,
        on_state_change: Callable[[OutputSpec, OutputStatus], object] | None = None,
        *,
        has_lossless_logs: bool = False,
    ) -> None:
        self._on_state_change = on_state_change
        self._has_lossless_logs = has_lossless_logs
        self._sinks: dict[OutputSpec, Sink[Report]] = {}
        self._new_specs: set[OutputSpec] = set()  # added since the last `write`
        self._lock = threading.Lock()

    @property
    def specs(self) -> list[OutputSpec]:
        """The outputs, in the order in which they were added."""
        return list(self._sinks)

    def get_statuses(self) -> dict[OutputSpec, OutputStatus]:
        """Return the status of each output, except lossless logs."""
        sinks = self._sinks.copy()
        return {spec: sink.get_status() for spec, sink in sinks.items() if isinstance(sink, QueuedSink)}

    def add_output(self, spec: OutputSpec, names: Iterable[str] = ()) -> None:
        """Open an output without waiting for its receiver. `names` are as for `LogSink`.

        Raises
        ------
        ShapescopeError
            If `spec` is in use already, or is a log that cannot be appended to.
        """
        if _identify_destination(spec) in map(_identify_destination, self.specs):
            raise ShapescopeError(f"{spec} is an output already: name each destination once.")
        sink = self._create_sink(spec, names)
        sink.open()
        with self._lock:
            self._sinks[spec] = sink
            self._new_specs.add(spec)

    def remove_output(self, spec: OutputSpec) -> None:
        """Close an output without waiting for its receiver. Its queued reports are still sent."""
        with self._lock:
            sink = self._sinks.pop(spec)
        if isinstance(sink, QueuedSink):
            sink.stop()
        else:
            sink.close()

    def write(self, report: Report) -> None:
        """Pass `report` to each output for which it has anything. A new output has had no record yet."""
        with self._lock:
            for spec, sink in self._sinks.items():
                output_report = replace(report, is_repeated=False) if spec in self._new_specs else report
                if spec.accepts_report(output_report):
                    sink.write(output_report)
            self._new_specs.clear()

    def close(self) -> None:
        """Flush and close all outputs. Their statuses remain available."""
        with ExitStack() as exit_stack:
            for sink in self._sinks.values():
                exit_stack.callback(sink.close)

    def _create_sink(self, spec: OutputSpec, names: Iterable[str]) -> Sink[Report]:
        on_state_change = partial(self._on_state_change, spec) if self._on_state_change else None
        capacity = BACKLOG_QUEUE_CAPACITY if spec.is_events_only else FRAME_QUEUE_CAPACITY
        match spec:
            case LogSpec():
                log_sink = LogSink(spec, names)
                if self._has_lossless_logs:
                    return log_sink
                log_sink.open()  # so that a bad path raises here
                log_sink.close()
                return QueuedSink(log_sink, BACKLOG_QUEUE_CAPACITY, on_state_change)
            case OscSpec():
                from shapescope.core.sinks.osc import OscSink  # it imports python-osc

                return QueuedSink(OscSink(spec), capacity, on_state_change)
            case SerialSpec():
                from shapescope.core.sinks.serial_port import SerialSink  # it imports pyserial

                serial_sink = SerialSink(spec)
                return QueuedSink(serial_sink, capacity, on_state_change, serial_sink.check_connection)


def _identify_destination(spec: OutputSpec) -> Hashable:
    """Return a key that is equal for outputs that would duplicate or interleave their messages."""
    match spec:
        case LogSpec():
            return spec.path.resolve()
        case OscSpec():
            return spec
        case SerialSpec():
            return spec.port_name

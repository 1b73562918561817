"""The window's counting line and outputs."""

import threading
from collections.abc import Iterable

from psygnal import Signal

from shapescope.app.state.events import notify_observers
from shapescope.app.state.sink_group import SinkGroup
from shapescope.core import CountingLine
from shapescope.core.events import LineCounts
from shapescope.core.sinks.output_specs import OutputSpec
from shapescope.core.sinks.outputs import OutputGroup
from shapescope.core.sinks.queued import OutputStatus
from shapescope.core.sinks.reporter import Reporter
from shapescope.core.sources.registry import SourceSpec

FLUSH_TIMEOUT_SECONDS = 0.5  # for the outputs' queues, when the window closes


class ReportingState:
    """Owns a `Reporter`, which is in `sinks` only while it has a line or an output. Use it on the GUI thread.

    A sink keeps the source from being suspended. Nothing here is saved, so no start opens an output.
    """

    line_changed = Signal()  # the line has been replaced, or its totals reset
    outputs_changed = Signal()  # one has been added or removed

    def __init__(self, sinks: SinkGroup, source_spec: SourceSpec) -> None:
        self._sinks = sinks
        self._reporter = Reporter(OutputGroup(), source_spec)

    @property
    def line(self) -> CountingLine | None:
        return self._reporter.line

    @property
    def line_counts(self) -> LineCounts | None:
        """As of the latest analysed frame. None without a line."""
        return self._reporter.line_counts

    def get_output_statuses(self) -> dict[OutputSpec, OutputStatus]:
        """Return the outputs in the order in which they were added."""
        return self._reporter.outputs.get_statuses()

    def set_source(self, spec: SourceSpec) -> None:
        """Reset the totals. The line and the outputs remain."""
        self._reporter.set_source(spec)
        notify_observers(self.line_changed)

    def set_line(self, line: CountingLine | None) -> None:
        """Reset the totals, unless `line` is the current line."""
        if line != self.line:
            self._reporter.set_line(line)
            self._update_attachment()
            notify_observers(self.line_changed)

    def reset_totals(self) -> None:
        self._reporter.reset_totals()
        notify_observers(self.line_changed)

    def add_output(self, spec: OutputSpec, names: Iterable[str]) -> None:
        """Open an output. The parameters and errors are those of `OutputGroup.add_output`."""
        self._reporter.outputs.add_output(spec, names)
        self._update_attachment()
        notify_observers(self.outputs_changed)

    def remove_output(self, spec: OutputSpec) -> None:
        self._reporter.outputs.remove_output(spec)
        self._update_attachment()
        notify_observers(self.outputs_changed)

    def stop(self) -> None:
        """Close the outputs, and abandon any that are not flushed within `FLUSH_TIMEOUT_SECONDS`."""
        thread = threading.Thread(
            target=self._sinks.remove, args=[self._reporter], name="closing outputs", daemon=True
        )
        thread.start()
        thread.join(FLUSH_TIMEOUT_SECONDS)

    def _update_attachment(self) -> None:
        if not (self.line or self._reporter.outputs.specs):
            self._sinks.remove(self._reporter)
        elif self._reporter not in self._sinks:
            self._sinks.add(self._reporter)

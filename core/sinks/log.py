"""Output of reports to a CSV or JSON Lines file, which is only ever appended to."""

import io
import json
import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from typing import BinaryIO, override

from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.csv import BYTE_ORDER_MARK, COLUMNS, CsvSink, format_csv_row
from shapescope.core.sinks.jsonl import JsonlSink
from shapescope.core.sinks.output_specs import LogSpec
from shapescope.core.sinks.records import FrameRecord
from shapescope.core.sinks.reports import EventRecord, Report
from shapescope.core.utils.errors import ShapescopeError, translate_write_errors

EVENT_COLUMNS = ("event", "event_label", "previous_label", "direction", "total", "logged_at")
JSON_FRAME_PREFIX = '{"source":'
JSON_EVENT_PREFIX = '{"event":'
MAX_HEADER_BYTES = 4096


class LogSink(Sink[Report]):
    """A sink that appends each report with one unbuffered write, and can be opened again after `close`.

    `open` raises `ShapescopeError` if the file exists and is not a log with the same columns or keys.

    Parameters
    ----------
    spec : LogSpec
    names : iterable of str
        As for `CsvSink`: whether a new CSV file starts with a byte order mark depends on them.
    """

    def __init__(self, spec: LogSpec, names: Iterable[str] = ()) -> None:
        self._spec = spec
        self._is_csv = spec.path.suffix.lower() == ".csv"
        self._is_ascii = all(name.isascii() for name in names)
        self._exit_stack = ExitStack()
        self._file: BinaryIO | None = None

    @override
    def open(self) -> None:
        path = self._spec.path
        with translate_write_errors(path), ExitStack() as exit_stack:
            if path.exists() and not path.is_file():
                raise ShapescopeError(f"{path} is not a regular file: choose another name for the log.")
            self._file = exit_stack.enter_context(path.open("a+b", buffering=0))
            self._append_text(self._get_opening_text(self._file))
            self._exit_stack = exit_stack.pop_all()

    @override
    def write(self, report: Report, /) -> None:
        if self._spec.is_events_only:
            text = "".join(self._format_event(event, report.record) for event in report.events)
        else:
            text = self._format_record(report.record)
        with translate_write_errors(self._spec.path):
            self._append_text(text)

    @override
    def close(self) -> None:
        self._exit_stack.close()

    def _append_text(self, text: str) -> None:
        assert self._file is not None
        data = text.encode(errors="backslashreplace")
        while data:
            data = data[self._file.write(data) :]

    def _get_opening_text(self, file: BinaryIO) -> str:
        """Return the header of a new file, or the line ending that an existing one lacks."""
        columns = (*EVENT_COLUMNS, *COLUMNS) if self._spec.is_events_only else COLUMNS
        header = format_csv_row(columns) if self._is_csv else ""
        file.seek(0)
        start = file.read(MAX_HEADER_BYTES).decode("utf-8-sig", errors="replace")
        if not file.tell() and not self._is_ascii and self._is_csv:
            return BYTE_ORDER_MARK + header
        if not start:
            return header
        if self._is_csv:
            is_same_kind = start.splitlines()[0].replace('"', "") == header.rstrip()
        else:
            is_same_kind = start.startswith(
                JSON_EVENT_PREFIX if self._spec.is_events_only else JSON_FRAME_PREFIX
            )
        if not is_same_kind:
            kind = "events" if self._spec.is_events_only else "frames"
            raise ShapescopeError(
                f"{self._spec.path} exists and is not a log of {kind}: choose another name."
            )
        file.seek(-1, os.SEEK_END)
        return "" if file.read(1) == b"\n" else "\n"

    def _format_record(self, record: FrameRecord) -> str:
        text = io.StringIO()
        (CsvSink(text, ()) if self._is_csv else JsonlSink(text)).write(record)
        return text.getvalue()

    def _format_event(self, event: EventRecord, record: FrameRecord) -> str:
        logged_at = datetime.now().astimezone().isoformat(timespec="milliseconds")
        values = (event.kind, event.label, event.previous_label, event.direction, event.total, logged_at)
        if self._is_csv:
            shape_row = self._format_record(replace(record, shapes=[event.shape]))
            return format_csv_row(values).removesuffix("\n") + "," + shape_row
        fields = dict(zip(EVENT_COLUMNS, values, strict=True)) | replace(record, shapes=[]).to_dict()
        del fields["shapes"]
        return json.dumps(fields | {"shape": event.shape.to_dict(is_video=record.is_video)}) + "\n"

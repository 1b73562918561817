"""Output of reports to a serial port, as lines of comma-separated fields."""

import os
import time
from contextlib import closing
from typing import override

import serial

from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.messages import Message, build_messages
from shapescope.core.sinks.output_specs import SerialSpec
from shapescope.core.sinks.reports import Report

WRITE_TIMEOUT_SECONDS = 5.0  # for one line
DRAIN_POLL_SECONDS = 0.002
FIELD_ESCAPES = str.maketrans({"%": "%25", ",": "%2C"})


class SerialSink(Sink[Report]):
    """A sink that writes a UTF-8 line for each message. Its methods raise `OSError` if the port fails."""

    def __init__(self, spec: SerialSpec) -> None:
        self._spec = spec
        # Unlike `serial_for_url`, this class opens only devices.
        self._port = serial.Serial(baudrate=spec.baud_rate, timeout=0, write_timeout=WRITE_TIMEOUT_SECONDS)
        self._port.port = spec.port_name
        self._is_line_incomplete = False

    @override
    def open(self) -> None:
        try:
            self._port.open()
        except serial.SerialException as error:
            if error.errno:  # its message repeats the port's name twice
                raise OSError(error.errno, os.strerror(error.errno)) from None
            raise
        if self._is_line_incomplete:
            self._write_line(b"\n")

    @override
    def write(self, report: Report, /) -> None:
        self.check_connection()
        for message in build_messages(report, is_events_only=self._spec.is_events_only):
            self._write_line(_format_line(message))

    def check_connection(self) -> None:
        """Discard what the receiver has sent, so that it never blocks. It raises for an unplugged port."""
        self._port.read(self._port.in_waiting)

    @override
    def close(self) -> None:
        with closing(self._port):
            if self._is_line_incomplete and self._port.is_open:
                self._port.reset_output_buffer()  # closing would wait for the receiver that has stalled

    def _write_line(self, line: bytes) -> None:
        """Return when `line` is transmitted: the driver's buffer would hold seconds of stale frames."""
        self._is_line_incomplete = True
        self._port.write(line)
        deadline = time.monotonic() + WRITE_TIMEOUT_SECONDS
        while self._port.out_waiting:
            if time.monotonic() > deadline:
                raise serial.SerialTimeoutException("Write timeout")
            time.sleep(DRAIN_POLL_SECONDS)
        self._is_line_incomplete = False


def _format_line(message: Message) -> bytes:
    fields = (str(argument).translate(FIELD_ESCAPES) for argument in message.arguments)
    return f"{message.name},{','.join(fields)}\n".encode()

"""Output of reports as OSC messages over UDP."""

import socket
from contextlib import suppress
from typing import override

from pythonosc.osc_message_builder import OscMessageBuilder

from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.messages import Message, build_messages
from shapescope.core.sinks.output_specs import OscSpec
from shapescope.core.sinks.reports import Report

ADDRESS_PREFIX = "/shapescope/"
REFUSAL_TIMEOUT_SECONDS = 0.05  # for a host to answer that nothing listens on the port


class OscSink(Sink[Report]):
    """A sink that sends a datagram for each message. Its methods raise `OSError` if the port is closed.

    python-osc's client is not used, since only a connected socket receives that error.
    """

    _socket: socket.socket | None = None

    def __init__(self, spec: OscSpec) -> None:
        self._spec = spec

    @override
    def open(self) -> None:
        addresses = socket.getaddrinfo(self._spec.host, self._spec.port, type=socket.SOCK_DGRAM)
        # Most receivers listen on IPv4 only, while "localhost" may resolve to IPv6 first.
        family, kind, _, _, address = min(addresses, key=lambda entry: entry[0] != socket.AF_INET)
        self._socket = socket.socket(family, kind)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self._socket.settimeout(REFUSAL_TIMEOUT_SECONDS)
        self._socket.connect(address)
        self._send_message(Message("connected", ()))
        with suppress(TimeoutError):
            self._socket.recv(1 << 16)

    @override
    def write(self, report: Report, /) -> None:
        for message in build_messages(report, is_events_only=self._spec.is_events_only):
            self._send_message(message)

    @override
    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def _send_message(self, message: Message) -> None:
        assert self._socket is not None
        builder = OscMessageBuilder(ADDRESS_PREFIX + message.name)
        for argument in message.arguments:
            builder.add_arg(argument)
        self._socket.send(builder.build().dgram)

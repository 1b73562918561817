"""Specifications of outputs, and the parser of their URLs, for the window and for `classify --send`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from shapescope.core.sinks.reports import Report
from shapescope.core.sources.stream_url import is_url
from shapescope.core.utils.errors import ShapescopeError

LOG_SUFFIXES = (".csv", ".jsonl")
DEFAULT_BAUD_RATE = 115_200
MAX_BAUD_RATE = 12_000_000
SERIAL_PORT_NAME = re.compile(r"COM[1-9]\d*|/dev/[^\0]+", re.IGNORECASE)
URL_REMEDY = "write log.csv, log.jsonl, osc://HOST:PORT, serial:COM3 or serial:/dev/ttyACM0"


@dataclass(frozen=True, kw_only=True)
class _OutputSpecBase:
    is_events_only: bool = False  # otherwise the shapes of every frame are sent

    def accepts_report(self, report: Report) -> bool:
        """Return whether `report` has anything for this output."""
        return bool(report.events) if self.is_events_only else not report.is_repeated

    def _format_query(self, *options: str) -> str:
        options += ("events",) * self.is_events_only
        return "?" + "&".join(options) if options else ""


@dataclass(frozen=True)
class LogSpec(_OutputSpecBase):
    """A CSV or JSON Lines file, by its suffix. `str` returns the URL of any spec."""

    path: Path

    def __str__(self) -> str:
        return f"{self.path}{self._format_query()}"


@dataclass(frozen=True)
class OscSpec(_OutputSpecBase):
    """A receiver of OSC over UDP."""

    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"osc://{host}:{self.port}{self._format_query()}"


@dataclass(frozen=True)
class SerialSpec(_OutputSpecBase):
    """A local serial port."""

    port_name: str
    baud_rate: int = DEFAULT_BAUD_RATE

    def __str__(self) -> str:
        options = [] if self.baud_rate == DEFAULT_BAUD_RATE else [f"baud={self.baud_rate}"]
        return f"serial:{self.port_name}{self._format_query(*options)}"


type OutputSpec = LogSpec | OscSpec | SerialSpec


def parse_output(url: str) -> OutputSpec:
    """Interpret an output's URL, as docs/outputs.md describes it, without opening anything.

    Raises
    ------
    ShapescopeError
        If `url` is malformed, or has an option that its kind of output does not take.
    """
    target, separator, query = url.strip().rpartition("?")
    if not separator or query.lower().endswith(LOG_SUFFIXES):  # a file's name may contain "?"
        target, query = url.strip(), ""
    options = set(query.split("&")) - {""}
    is_events_only = "events" in options
    options.discard("events" if is_events_only else "frames")

    spec: OutputSpec
    scheme, _, location = target.partition(":")
    match scheme.lower():
        case "osc":
            spec = OscSpec(*_parse_address(target), is_events_only=is_events_only)
        case "serial":
            spec = SerialSpec(
                _parse_port_name(location), _pop_baud_rate(options), is_events_only=is_events_only
            )
        case _:
            spec = LogSpec(_parse_log_path(target), is_events_only=is_events_only)
    if options:
        raise ShapescopeError(
            f"The output {target} does not take {min(options)!r}: give ?frames or ?events, and for a serial "
            "port also baud, as in ?baud=9600&events."
        )
    return spec


def _parse_address(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port and parts.path in ("", "/") and parts.username is None:
            parts.hostname.encode("idna")
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ShapescopeError(f"The output {url} is not a host and a port: write it like osc://127.0.0.1:9000.")


def _parse_port_name(location: str) -> str:
    port_name = location.removeprefix("//")
    if port_name.startswith("dev/"):
        port_name = f"/{port_name}"
    if not SERIAL_PORT_NAME.fullmatch(port_name):
        raise ShapescopeError(
            f"{port_name!r} is not a local serial port: write serial:COM3 or serial:/dev/ttyACM0."
        )
    return port_name


def _pop_baud_rate(options: set[str]) -> int:
    option = min((option for option in options if option.startswith("baud=")), default=None)
    if option is None:
        return DEFAULT_BAUD_RATE
    options.remove(option)
    text = option.removeprefix("baud=")
    if not re.fullmatch(r"[0-9]{1,8}", text) or not 0 < int(text) <= MAX_BAUD_RATE:
        raise ShapescopeError(f"The baud rate cannot be {text!r}: give the receiver's, such as 9600.")
    return int(text)


def _parse_log_path(target: str) -> Path:
    if target.lower().startswith("file:"):
        try:
            return _parse_log_path(str(Path.from_uri(target)))
        except ValueError:
            raise ShapescopeError(f"{target!r} is not the URL of a local file: give its path.") from None
    if is_url(target) or "\0" in target or Path(target).suffix.lower() not in LOG_SUFFIXES:
        raise ShapescopeError(f"{target!r} is not an output: {URL_REMEDY}.")
    return Path(os.path.expanduser(target))  # noqa: PTH111 - `Path.expanduser` raises for an unknown user

"""Output of frame records as JSON Lines."""

import json
from typing import TextIO, override

from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.records import FrameRecord


class JsonlSink(Sink[FrameRecord]):
    """A sink that writes and flushes one JSON object per frame. The caller closes `stream`."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    @override
    def open(self) -> None:
        pass

    @override
    def write(self, record: FrameRecord, /) -> None:
        print(json.dumps(record.to_dict()), file=self._stream, flush=True)

    @override
    def close(self) -> None:
        self._stream.flush()

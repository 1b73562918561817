"""A loopback relay that confines FFmpeg's RTSP client to one server.

That client follows a redirect to any host, with no option against it. The relay ends the connection instead.
"""

import re
import select
import socket
import threading
from contextlib import suppress

LOOPBACK_HOST = "127.0.0.1"
CHUNK_BYTES = 1 << 16
REDIRECT_HEADER = re.compile(rb"(?<!content-)location:", re.IGNORECASE)
OVERLAP_BYTES = len("content-location:")  # of earlier chunks, in which a header may start


class RtspRelay:
    """Connects to `host` and `port`, and relays one loopback connection to it, until either side closes.

    Attributes
    ----------
    address : str
        The host and port for the client.
    is_handshaking : bool
        While it is true, a redirect ends the connection. The client follows none afterwards.
    is_redirected : bool
        Whether that has happened.

    Raises
    ------
    OSError
        If the server cannot be reached within `timeout_seconds`.
    """

    def __init__(self, host: str, port: int, timeout_seconds: float) -> None:
        self._server = socket.create_connection((host, port), timeout_seconds)
        self._listener = socket.create_server((LOOPBACK_HOST, 0))
        self._listener.settimeout(timeout_seconds)
        self.address = f"{LOOPBACK_HOST}:{self._listener.getsockname()[1]}"
        self.is_handshaking = True
        self.is_redirected = False
        threading.Thread(target=self._run, name="rtsp relay", daemon=True).start()

    def _run(self) -> None:
        with suppress(OSError), self._server:
            with self._listener:
                client, _ = self._listener.accept()
            with client:
                self._forward_data(client)

    def _forward_data(self, client: socket.socket) -> None:
        recent_bytes = b""
        while True:
            for sender in select.select([client, self._server], [], [])[0]:
                chunk = sender.recv(CHUNK_BYTES)
                if not chunk:
                    return
                if sender is self._server and self.is_handshaking:
                    overlap = recent_bytes[-OVERLAP_BYTES:]
                    recent_bytes = overlap + chunk.replace(b"\r", b"")
                    if any(match.end() > len(overlap) for match in REDIRECT_HEADER.finditer(recent_bytes)):
                        self.is_redirected = True
                        return
                (self._server if sender is client else client).sendall(chunk)

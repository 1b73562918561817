"""An MJPEG server on loopback, as a phone's camera app runs."""

import base64
import io
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

FRAME_INTERVAL_SECONDS = 0.03
PASSWORD = "s3cret"


class StreamServer(ThreadingHTTPServer):
    """Streams `image` at /video to the user `me`. Other paths get their entry of `responses`."""

    def __init__(self, image):
        super().__init__(("127.0.0.1", 0), _StreamHandler)
        self.image = image
        self.is_online = True  # otherwise connections are closed
        self.is_stalled = False  # connections stay open, without data
        self.responses = {}  # by path: status, headers and body
        self.requested_paths = []
        self.connection_count = 0  # of open streams
        self.stop_event = threading.Event()
        self.address = f"127.0.0.1:{self.server_port}"
        self.name = f"http://{self.address}/video"
        self.url = f"http://me:{PASSWORD}@{self.address}/video?token={PASSWORD}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_close(self):
        self.stop_event.set()
        self.shutdown()
        super().server_close()


class _StreamHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requested_paths.append(self.path)
        if self.path in server.responses:
            self._send_response(*server.responses[self.path])
        elif self.headers["Authorization"] != "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode():
            self._send_response(401, {"WWW-Authenticate": 'Basic realm="camera"'})
        elif server.is_online:
            self._send_response(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
            server.connection_count += 1
            with suppress(ConnectionError):
                while server.is_online and not server.stop_event.wait(FRAME_INTERVAL_SECONDS):
                    if not server.is_stalled:
                        self._send_image(server.image)
            server.connection_count -= 1

    def log_message(self, *_):
        pass

    def _send_response(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _send_image(self, image):
        buffer = io.BytesIO()
        Image.fromarray(image).save(buffer, "JPEG", quality=95)
        header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % buffer.tell()
        self.wfile.write(header + buffer.getvalue() + b"\r\n")

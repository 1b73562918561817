"""Network streams, against servers on loopback."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.outputs import TIMEOUT_SECONDS, wait_until
from support.stream_server import PASSWORD, StreamServer

from shapescope.core import ShapescopeError
from shapescope.core.sources import stream
from shapescope.core.sources.registry import open_source, parse_source

RED_IMAGE = np.full((48, 64, 3), (200, 30, 30), np.uint8)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(stream, "MIN_RETRY_DELAY_SECONDS", 0.02)
    with StreamServer(RED_IMAGE) as server:
        yield server


def read_until_error(source):
    with pytest.raises(ShapescopeError) as error_info:
        while True:
            source.read()
    return str(error_info.value)


def read_first_error(url):
    with open_source(parse_source(url)) as source, pytest.raises(ShapescopeError) as error_info:
        source.read()
    return str(error_info.value)


def test_read_returns_newest_rgb_frame(server):
    with open_source(parse_source(server.url)) as source:
        frame = source.read()
        np.testing.assert_allclose(frame.image, RED_IMAGE, atol=3)
        server.image = np.zeros((32, 32, 3), np.uint8)
        wait_until(lambda: source._newest_frame and source._newest_frame[0].args[0].width == 32)
        assert source.read().image.shape == (32, 32, 3)
    assert frame.name == server.name
    wait_until(lambda: server.connection_count == 0)


@pytest.mark.parametrize(("attribute", "value"), [("is_online", False), ("is_stalled", True)])
def test_source_reconnects_after_outage(server, monkeypatch, attribute, value):
    monkeypatch.setattr(stream, "TIMEOUT_SECONDS", 1.0)
    with open_source(parse_source(server.url)) as source:
        source.read()
        setattr(server, attribute, value)
        assert PASSWORD not in read_until_error(source)
        setattr(server, attribute, not value)
        assert source.read().image.shape == RED_IMAGE.shape


def test_cancel_ends_blocked_read(server):
    server.is_stalled = True
    with open_source(parse_source(server.url)) as source, ThreadPoolExecutor() as executor:
        future = executor.submit(source.read)
        wait_until(lambda: server.connection_count)
        source.cancel()
        assert future.result() is None


def test_wrong_password_is_reported_without_password(server):
    message = read_first_error(server.url.replace(PASSWORD, "wr0ng"))
    assert "password is wrong" in message
    assert "wr0ng" not in message


@pytest.mark.parametrize("kind", ["redirect", "playlist", "file list"])
def test_response_cannot_open_another_resource(server, video_path, kind):
    with StreamServer(RED_IMAGE) as other_server:
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{other_server.name}.ts\n#EXT-X-ENDLIST\n"
        server.responses["/a.m3u8"] = {
            "redirect": (302, {"Location": other_server.url}),
            "playlist": (200, {"Content-Type": "application/x-mpegurl"}, playlist.encode()),
            "file list": (200, {}, f"ffconcat version 1.0\nfile '{video_path.as_uri()}'\n".encode()),
        }[kind]
        with (
            open_source(parse_source(f"http://{server.address}/a.m3u8")) as source,
            pytest.raises(ShapescopeError, match=r"redirects|not an MJPEG"),
        ):
            source.read()
        assert other_server.requested_paths == []


def test_rtsp_redirect_is_not_followed():
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_server(("127.0.0.1", 0)) as target:
        listener.settimeout(TIMEOUT_SECONDS)
        location = b"rtsp://127.0.0.1:%d/live" % target.getsockname()[1]

        def send_redirect():
            with listener.accept()[0] as connection:
                connection.recv(4096)
                connection.sendall(b"RTSP/1.0 302 Found\r\nCSeq: 1\r\nLocation: %b\r\n\r\n" % location)

        threading.Thread(target=send_redirect).start()
        assert "redirects" in read_first_error(f"rtsp://127.0.0.1:{listener.getsockname()[1]}/live")
        target.setblocking(False)
        with pytest.raises(BlockingIOError):
            target.accept()


@pytest.mark.parametrize(
    "url",
    [
        "rtmp://me:s3cret@localhost/a",
        "file:///s3cret.mp4",
        "http://me:1/s3cret@localhost/a",
        "http://me:s3cret@localhost:port/",
        "http://me:s3cret@localhost/a\r\nHost: b",
    ],
)
def test_parse_source_refuses_url_without_repeating_it(url):
    with pytest.raises(ShapescopeError) as error_info:
        parse_source(url)
    assert "s3cret" not in str(error_info.value)


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://me:s3cret@localhost:554/",
        "rtsp://me:a@s3cret@localhost:554/?pwd=s3cret&channel=1",
        "RTSP://localhost:554/user=me&password=s3cret&channel=1",
    ],
)
def test_spec_hides_password(url):
    spec = parse_source(url)
    assert spec.name == "rtsp://localhost:554/"
    assert "s3cret" not in repr(spec) + spec.redact_secrets()

"""The public iterator over a source's tracked results."""

from contextlib import closing

import pytest
from PIL import Image
from support.outputs import wait_until
from support.stream_server import PASSWORD, StreamServer
from support.synthetic_images import make_figure_mask, render_photograph

from shapescope.core import Segmentation, ShapescopeError, track_objects

THRESHOLD = Segmentation("threshold")


def list_objects(result):
    return [(tracked.id, tracked.smoothed_prediction.label) for tracked in result.objects]


def test_video_keeps_track_id(video_path, sketches):
    results = track_objects(str(video_path), sketches, segmentation=THRESHOLD)
    assert list(map(list_objects, results)) == [[(1, "star")]] * 20


def test_directory_images_are_not_smoothed_together(tmp_path, sketches):
    for name in ("heart", "star"):
        Image.fromarray(make_figure_mask(name)).save(tmp_path / f"{name}.png")
    assert list(map(list_objects, track_objects(tmp_path, sketches))) == [[(1, "heart")], [(1, "star")]]


def test_missing_camera_raises(install_camera, sketches):
    with pytest.raises(ShapescopeError, match="no camera 0"):
        next(track_objects(0, sketches))


def test_stream_continues_after_outage(sketches, caplog):
    with StreamServer(render_photograph(make_figure_mask("star"))) as server:

        def restore_stream(_record):
            server.is_online = True
            return True

        caplog.handler.addFilter(restore_stream)
        with closing(track_objects(server.url, sketches, segmentation=THRESHOLD)) as results:
            next(results)
            server.is_online = False
            result = next(result for result in results if "connected again" in caplog.text)
        caplog.handler.removeFilter(restore_stream)
        wait_until(lambda: server.connection_count == 0)
    assert list_objects(result) == [(1, "star")]
    assert PASSWORD not in caplog.text

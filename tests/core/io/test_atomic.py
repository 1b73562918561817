import errno
import os

import pytest

from shapescope.core import ShapescopeError
from shapescope.core.io.atomic import write_atomically
from shapescope.core.io.writers import save_bytes


def test_failed_write_keeps_old_content_and_leaves_no_temporary_file(tmp_path):
    path = tmp_path / "a.bin"
    path.write_bytes(b"old")
    with (
        pytest.raises(ShapescopeError, match=r"a\.bin cannot be written \(full\)"),
        write_atomically(path) as file,
    ):
        file.write(b"new")
        raise OSError(errno.ENOSPC, "full")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("create_link", [os.symlink, os.link])
def test_write_does_not_pass_through_link(tmp_path, create_link):
    target_path = tmp_path / "target"
    target_path.write_bytes(b"old")
    create_link(target_path, tmp_path / "link")
    save_bytes(b"new", tmp_path / "link")
    assert target_path.read_bytes() == b"old"
    assert (tmp_path / "link").read_bytes() == b"new"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_write_does_not_replace_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ShapescopeError, match="not a regular file"):
        save_bytes(b"new", tmp_path / "pipe")

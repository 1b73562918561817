import pytest
from PIL import Image

from shapescope.core import ShapescopeError
from shapescope.core.sources.files import open_path


@pytest.mark.parametrize(
    ("file_name", "content", "cause"),
    [("a.png", None, "does not exist"), ("a.png", b"", "not a readable image"), ("a.mp4", b"text", "video")],
)
def test_unreadable_file_is_reported_with_name_and_cause(tmp_path, file_name, content, cause):
    if content is not None:
        (tmp_path / file_name).write_bytes(content)
    with pytest.raises(ShapescopeError, match=f"{file_name}.*{cause}"):
        open_path(tmp_path / file_name).read()


def test_directory_is_read_in_natural_order_without_hidden_files(tmp_path):
    for file_name in ("10.png", "2.PNG", "._2.png"):
        Image.new("1", (8, 8)).save(tmp_path / file_name)
    (tmp_path / "notes.txt").touch()
    assert [frame.name for frame in iter(open_path(tmp_path).read, None)] == ["2.PNG", "10.png"]

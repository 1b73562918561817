from pathlib import Path

import pytest

from shapescope.core.sinks.output_paths import OutputPathAllocator


@pytest.fixture
def allocator():
    return OutputPathAllocator(has_several_frames=lambda path: path.suffix == ".mp4")


@pytest.mark.parametrize(
    ("input_names", "expected_stems"),
    [
        (["a.png", "b/a.jpg", "A.png", "a~2.png"], ["a", "a~2", "A~3", "a~2~2"]),
        (["\u00e9.png", "e\u0301.png"], ["\u00e9", "e\u0301~2"]),
        (["a.mp4", "a-000001.png"], ["a", "a-000001~2"]),
        (["a-000001.png", "a.mp4"], ["a-000001", "a~2"]),
        (["a.png", "a-000001.png"], ["a", "a-000001"]),
    ],
)
def test_allocator_gives_distinct_file_names(allocator, input_names, expected_stems):
    assert [allocator.allocate_stem(Path(name)) for name in input_names] == expected_stems


@pytest.mark.parametrize(("reserved_stem", "expected_stem"), [("a", "a~2"), ("a-000123", "a~2"), ("b", "a")])
def test_allocator_avoids_reserved_stems(allocator, reserved_stem, expected_stem):
    allocator.reserve_stem(reserved_stem)
    assert allocator.allocate_stem(Path("a.mp4")) == expected_stem

from dataclasses import asdict, dataclass

import pytest

from shapescope.core import Settings, ShapescopeError


@dataclass(frozen=True, kw_only=True)
class PathSettings(Settings):
    path: str = ""

    def to_dict(self):
        return super().to_dict() | {"path": self.path}


def test_to_dict_has_every_field():
    assert Settings().to_dict() == asdict(Settings())


def test_assignments_ignore_case_of_keys_and_names():
    assignments = ["norm=L1", "upright=ON", "extra=Teeth", "Kernel-Order = 2", "alpha=2.5"]
    expected = Settings(norm="l1", upright=True, extra="teeth", kernel_order=2, alpha=2.5)
    assert Settings().with_assignments(assignments) == expected


def test_assignments_keep_case_of_free_text():
    assert PathSettings().with_assignments(["path=/Data/Net.onnx"]).path == "/Data/Net.onnx"


@pytest.mark.parametrize(
    ("assignment", "expected_message"),
    [
        ("colour=red", "no setting 'colour'"),
        ("upright=maybe", "write it like upright=false"),
        ("sides=1.5", "write it like sides=24"),
        ("sides=0", "choose from 1 to 120"),
        ("rule=fixed", "set segment=threshold"),
        ("region=left", "write it like region=null"),
        ("extra=os", "choose from teeth"),
    ],
)
def test_invalid_assignment_names_remedy(assignment, expected_message):
    with pytest.raises(ShapescopeError, match=expected_message):
        Settings().with_assignments([assignment])

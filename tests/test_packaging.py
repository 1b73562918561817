import tomllib
from pathlib import Path

ROOT_DIRECTORY = Path(__file__).parents[1]


def test_wheel_lists_every_package():
    """An editable install finds a subpackage that the wheel would lack."""
    configuration = tomllib.loads((ROOT_DIRECTORY / "pyproject.toml").read_text(encoding="utf-8"))
    expected_packages = {
        ".".join(("shapescope", *path.parent.relative_to(ROOT_DIRECTORY).parts))
        for name in ("app", "core")
        for path in (ROOT_DIRECTORY / name).rglob("*.py")
    }
    assert expected_packages - set(configuration["tool"]["setuptools"]["packages"]) == set()

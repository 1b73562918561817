"""The list of recently opened or saved model files."""

from pathlib import Path

from shapescope.app.widgets.preferences import open_settings

MAX_PATH_COUNT = 8
SETTINGS_KEY = "recent"


class RecentFiles:
    """Paths, most recent first, that persist in the window's settings."""

    def __init__(self) -> None:
        self._settings = open_settings()
        stored_paths = self._settings.value(SETTINGS_KEY, [], list)
        self.paths = [str(path) for path in stored_paths] if isinstance(stored_paths, list) else []

    @property
    def default_directory(self) -> Path:
        """The initial directory for a file dialog."""
        return Path(self.paths[0]).parent if self.paths else Path()

    def add_path(self, path: Path) -> None:
        unique_paths = list(dict.fromkeys([str(path), *self.paths]))
        self._store_paths(unique_paths[:MAX_PATH_COUNT])

    def remove_path(self, path: Path) -> None:
        self._store_paths([recent_path for recent_path in self.paths if recent_path != str(path)])

    def _store_paths(self, paths: list[str]) -> None:
        self.paths = paths
        self._settings.setValue(SETTINGS_KEY, paths)
        self._settings.sync()

"""The names of the files that `classify` writes, and the check that they replace no data."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from shapescope.app.cli.output_checks import check_replaceable, is_generated, is_replaceable
from shapescope.app.cli.source_processing import ClassifyOptions, InputFile, OutputDirectories
from shapescope.core import ShapescopeError
from shapescope.core.io.writers import create_directory
from shapescope.core.sinks.output_paths import OutputPathAllocator, normalise_stem, strip_frame_index
from shapescope.core.sources.files import open_path


class OutputPlanner:
    """Names the outputs of one run, refuses any that would destroy a file, and creates the directories."""

    def __init__(self, options: ClassifyOptions, *, should_overwrite: bool) -> None:
        self._directories: OutputDirectories = options.output_directories
        self._resolved_directories = {directory.resolve() for directory in self._directories if directory}
        self._should_overwrite = should_overwrite
        self._probe_input = cache(probe_input)
        self._allocator = OutputPathAllocator(lambda path: self._probe_input(path).has_several_frames)
        if options.background_path:
            self._reserve_input(options.background_path)

    def plan_files(self, file_names: Sequence[str]) -> list[InputFile]:
        """Give each input a stem for its outputs.

        A file that an earlier run wrote for another of the inputs is left out, so that a command whose output
        directory is inside its input directory can be repeated.
        """
        if not self._resolved_directories:
            return [InputFile(name, "") for name in file_names]
        paths = [Path(name) for name in file_names]
        generated_indices = set()
        for index, path in enumerate(paths):
            if not path.is_symlink() and self._find_locations(path) and is_generated(path):
                generated_indices.add(index)
            else:
                self._reserve_input(path)
        stems = {
            index: self._allocator.allocate_stem(path)
            for index, path in enumerate(paths)
            if index not in generated_indices
        }
        # An output's stem is longer than that of an input beside it, so it comes later.
        for index in sorted(generated_indices, key=lambda index: (len(paths[index].stem), index)):
            if not self._allocator.is_output_stem(paths[index].stem):
                self._reserve_input(paths[index])
                stems[index] = self._allocator.allocate_stem(paths[index])
        self._prepare_directories({stem: paths[index] for index, stem in stems.items()})
        return [InputFile(file_names[index], stems[index]) for index in sorted(stems)]

    def plan_live_source(self, name: str) -> str:
        """Return the stem of a camera's or a stream's outputs."""
        stem = self._allocator.allocate_stem(Path(re.sub(r"[^\w ]+", "-", name).strip("-")))
        self._prepare_directories({stem: None})
        return stem

    def _find_locations(self, path: Path) -> list[Path]:
        """Return those of `path` and its link target that are in an output directory."""
        locations = {path.parent.resolve() / path.name, path.resolve()}
        return [location for location in locations if location.parent in self._resolved_directories]

    def _reserve_input(self, path: Path) -> None:
        for location in self._find_locations(path):
            self._allocator.reserve_stem(location.stem)

    def _prepare_directories(self, inputs_by_stem: dict[str, Path | None]) -> None:
        directories = list(filter(None, self._directories))
        if not self._should_overwrite:
            check_replaceable(
                path for directory in directories for path in self._list_conflicts(directory, inputs_by_stem)
            )
        for directory in directories:
            create_directory(directory)

    def _list_conflicts(self, directory: Path, inputs_by_stem: dict[str, Path | None]) -> Iterator[Path]:
        """Yield the files in `directory` that the run would write over, and that are no earlier outputs."""
        stems_by_key = {normalise_stem(stem): stem for stem in inputs_by_stem}
        for existing_path in sorted(directory.glob("*")):
            key = normalise_stem(existing_path.stem)
            for stem_key in {key, strip_frame_index(key)} & stems_by_key.keys():
                stem = stems_by_key[stem_key]
                ending = key.removeprefix(stem_key) + existing_path.suffix.lower()
                path = directory / f"{stem}{ending}"  # the file system decides whether this is the same file
                if not is_replaceable(path) and self._is_written(directory, ending, inputs_by_stem[stem]):
                    yield path

    def _is_written(self, directory: Path, ending: str, input_path: Path | None) -> bool:
        """Return whether the input's outputs in `directory` include one with this `ending` after the stem."""
        layout = self._probe_input(input_path) if input_path else InputLayout(True, True)
        if layout.is_video and directory == self._directories.overlays:
            return ending == ".mp4"
        return ending.endswith(".png") and ending.startswith("-") == layout.has_several_frames


class InputLayout(NamedTuple):
    """The properties of an input that the names of its outputs depend on."""

    is_video: bool
    has_several_frames: bool


def probe_input(path: Path) -> InputLayout:
    try:
        with open_path(path) as source:
            return InputLayout(source.is_video, source.is_video or source.frame_count != 1)
    except ShapescopeError:  # processing the file reports it
        return InputLayout(False, False)

"""The `.shapescope` file: a zip of a JSON manifest, PNG masks and NumPy arrays. See docs/models.md.

Every key and entry path here is released. Each classifier names its own arrays, in `core/methods`.
"""

import json
import zipfile
import zlib
from dataclasses import replace
from importlib.resources.abc import Traversable
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

from shapescope.core.data.samples import Sample, normalise_name
from shapescope.core.data.size_metadata import decode_size_fields, encode_size_fields
from shapescope.core.data.training_set import FittedArrays, PretrainedBase, TrainingSet
from shapescope.core.descriptors.registry import compute_descriptor_version
from shapescope.core.descriptors.size import SizeUnit
from shapescope.core.geometry.mean_outline import MEAN_OUTLINE_POINT_COUNT
from shapescope.core.io.atomic import write_atomically
from shapescope.core.settings import Settings, SettingValue
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.errors import ShapescopeError

FORMAT_VERSION = 2
ORIGINAL_FORMAT_VERSION = 1  # of a file with no other settings than `ALWAYS_WRITTEN_SETTINGS`
SUFFIX = ".shapescope"
MAX_UNPACKED_BYTES = 2 * 10**9
# The settings of release 0.1.0. Never add to them: a release cannot open a file with a key that it does not
# know, so any later setting is written only if it differs from its default.
ALWAYS_WRITTEN_SETTINGS = frozenset(
    {
        *("sides", "rows", "smoothing", "norm", "kernel_order", "turns", "svm_turns", "mirrors"),
        *("relevance", "fewest_points", "most_points", "fragment_samples", "reference_points"),
        *("thickness_bins", "angles", "interpolate_thickness", "log_thickness", "dimensions"),
        *("codebook_size", "neighbours", "pyramid_levels", "sum_flips", "alpha"),
        *("segment", "fill_outlines", "upright", "either_way", "sized", "extra"),
    }
)
# What the zip, JSON and NumPy readers, and the code below, raise on corrupt content.
CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
    MemoryError,
    OverflowError,
    SyntaxError,
    TokenError,
)

type ArrayNames = dict[str, list[str]]  # by method


class ModelArchive(NamedTuple):
    """The contents of a model file."""

    training_set: TrainingSet
    classes: list[str]  # in the order of the scores
    mean_outlines: Array | None = None
    fitted_arrays: FittedArrays = {}  # noqa: RUF012 - never modified


def write_archive(archive: ModelArchive, path: Path) -> None:
    """Write a model file atomically: an existing file at `path` is replaced only by a complete one."""
    with (
        write_atomically(path, is_durable=True) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zip_file,
    ):
        _write_entries(zip_file, archive)


def read_archive(path: Traversable) -> ModelArchive:
    """Read a model file. Fitted arrays of another descriptor version or unit of size are left out."""
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as zip_file:
            return _read_entries(zip_file, _read_manifest(zip_file, str(path)))
    except CORRUPTION_ERRORS:
        raise ShapescopeError(
            f"{path} is damaged or is not a model: choose a file that Shapescope saved."
        ) from None
    except OSError as error:
        raise ShapescopeError(f"{path} cannot be read ({error.strerror}): check the file.") from None


def _write_entries(zip_file: zipfile.ZipFile, archive: ModelArchive) -> None:
    training_set = archive.training_set
    # Class names stay in the manifest, since not every string is a valid file name.
    samples = {f"samples/{index:06}.png": sample for index, sample in enumerate(training_set.samples)}
    crop_paths = {
        entry_path: entry_path.replace("samples/", "crops/")
        for entry_path, sample in samples.items()
        if sample.crop and training_set.settings.appearance  # no other model holds a photograph
    }
    array_names = _write_arrays(zip_file, "", archive.mean_outlines, archive.fitted_arrays)
    settings = _encode_settings(training_set.settings)
    size_unit = training_set.size_basis.unit
    # Release 0.1.0 ignores the samples' frames and scales, so it must refuse a model that depends on them.
    is_original = settings.keys() == ALWAYS_WRITTEN_SETTINGS and size_unit in (None, SizeUnit.PIXELS)
    manifest = {
        "format": ORIGINAL_FORMAT_VERSION if is_original else FORMAT_VERSION,
        "descriptor_version": compute_descriptor_version(training_set.settings),
        "classes": archive.classes,
        "listed": training_set.classes,
        "settings": settings,
        "learned": array_names,
        "samples": [
            {"file": entry_path, "class": sample.label, "group": sample.group}
            | encode_size_fields(sample)
            | ({"crop": crop_paths[entry_path]} if entry_path in crop_paths else {})
            for entry_path, sample in samples.items()
        ],
    }
    if size_unit:
        manifest["size_unit"] = size_unit
    if base := training_set.base:
        base_array_names = _write_arrays(zip_file, "base/", base.mean_outlines, base.fitted_arrays)
        manifest["base"] = {
            "name": base.name,
            "classes": base.classes,
            "heirs": training_set.class_mapping,
            "learned": base_array_names,
        }
    zip_file.writestr("manifest.json", json.dumps(manifest, indent=1))
    for entry_path, sample in samples.items():
        zip_file.writestr(entry_path, sample.png, zipfile.ZIP_STORED)
        if sample.crop and entry_path in crop_paths:
            zip_file.writestr(crop_paths[entry_path], sample.crop, zipfile.ZIP_STORED)


def _write_arrays(
    zip_file: zipfile.ZipFile, prefix: str, mean_outlines: Array | None, fitted_arrays: FittedArrays
) -> ArrayNames:
    entries = {} if mean_outlines is None else {"portraits.npy": mean_outlines}
    for method, arrays in fitted_arrays.items():
        entries |= {f"learned/{method}/{name}.npy": array for name, array in arrays.items()}
    for entry_path, array in entries.items():
        with zip_file.open(prefix + entry_path, "w", force_zip64=True) as entry:
            np.save(entry, array, allow_pickle=False)
    return {method: list(arrays) for method, arrays in fitted_arrays.items()}


def _encode_settings(settings: Settings) -> dict[str, SettingValue]:
    defaults = type(settings)().to_dict()
    return {
        key: value
        for key, value in settings.to_dict().items()
        if key in ALWAYS_WRITTEN_SETTINGS or value != defaults[key]
    }


def _read_manifest(zip_file: zipfile.ZipFile, path: str) -> dict[str, Any]:
    if sum(entry.file_size for entry in zip_file.infolist()) > MAX_UNPACKED_BYTES:
        raise ShapescopeError(
            f"{path} would unpack to more than {MAX_UNPACKED_BYTES // 10**9} GB: use a smaller model."
        )
    manifest = json.loads(zip_file.read("manifest.json"))
    if manifest["format"] > FORMAT_VERSION:
        raise ShapescopeError(f"{path} was saved by a newer Shapescope: upgrade to open it.")
    if unknown_keys := manifest["settings"].keys() - Settings().to_dict().keys():
        raise ShapescopeError(
            f"{path} has the setting {min(unknown_keys)!r} of a newer Shapescope: upgrade to open it."
        )
    return manifest


def _read_entries(zip_file: zipfile.ZipFile, manifest: dict[str, Any]) -> ModelArchive:
    settings = _decode_settings(manifest["settings"])
    is_current = manifest["descriptor_version"] == compute_descriptor_version(settings)
    classes = _decode_names(manifest["classes"])
    listed_classes = _decode_names(manifest.get("listed", classes))
    samples = tuple(_read_sample(zip_file, entry) for entry in manifest["samples"])
    training_set = TrainingSet(tuple(dict.fromkeys(listed_classes)), samples, settings)
    if section := manifest.get("base"):
        base_classes = _decode_names(section["classes"])
        base = PretrainedBase(
            str(section["name"]),
            base_classes,
            _read_mean_outlines(zip_file, "base/portraits.npy", len(base_classes)),
            _read_fitted_arrays(zip_file, "base/", section["learned"]) if is_current else {},
        )
        heirs = zip(base_classes, section["heirs"], strict=True)
        class_mapping = tuple(None if name is None else normalise_name(name) for _, name in heirs)
        training_set = replace(training_set, base=base, class_mapping=class_mapping)
    if training_set.predictable_classes not in ([], classes):  # a pretrained model has none
        if classes == manifest["classes"] or set(classes) != set(training_set.predictable_classes):
            raise ValueError(f"classes {classes} do not match the samples")
        # Normalising the names has merged or reordered classes, so the methods are fitted again.
        return ModelArchive(training_set, training_set.predictable_classes)
    mean_outlines = None
    if "portraits.npy" in zip_file.namelist():
        mean_outlines = _read_mean_outlines(zip_file, "portraits.npy", len(classes))
    is_current &= training_set.size_basis.unit in (None, manifest.get("size_unit", SizeUnit.PIXELS))
    fitted_arrays = _read_fitted_arrays(zip_file, "", manifest["learned"]) if is_current else {}
    return ModelArchive(training_set, classes, mean_outlines, fitted_arrays)


def _read_sample(zip_file: zipfile.ZipFile, entry: dict[str, Any]) -> Sample:
    frame_size, mm_per_pixel = decode_size_fields(entry)
    return Sample(
        str(entry["class"]),
        str(entry["group"]),
        zip_file.read(entry["file"]),
        crop=zip_file.read(entry["crop"]) if "crop" in entry else None,
        frame_size=frame_size,
        mm_per_pixel=mm_per_pixel,
    )


def _read_mean_outlines(zip_file: zipfile.ZipFile, entry_path: str, class_count: int) -> Array:
    mean_outlines = _read_array(zip_file, entry_path)
    if mean_outlines.shape != (class_count, 2, MEAN_OUTLINE_POINT_COUNT, 2):
        raise ValueError(f"{entry_path} has the shape {mean_outlines.shape} for {class_count} classes")
    return mean_outlines


def _read_fitted_arrays(zip_file: zipfile.ZipFile, prefix: str, array_names: ArrayNames) -> FittedArrays:
    return {
        method: {name: _read_array(zip_file, f"{prefix}learned/{method}/{name}.npy") for name in names}
        for method, names in array_names.items()
    }


def _read_array(zip_file: zipfile.ZipFile, entry_path: str) -> Array:
    with zip_file.open(entry_path) as entry:
        array = np.load(entry, allow_pickle=False)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{entry_path} has the type {array.dtype}")
    return array


def _decode_settings(values: dict[str, Any]) -> Settings:
    try:
        return Settings(**values)
    except ShapescopeError as error:
        raise ValueError(error) from None  # the file is at fault, not the user's input


def _decode_names(values: list[object]) -> list[str]:
    return [normalise_name(value) for value in values]

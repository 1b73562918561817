import json
import resource
import signal
import subprocess
import sys
import time
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from support.synthetic_images import make_figure_shape, make_samples
from support.training_samples import make_blob_shape

from shapescope.core import Model, Sample, Settings, ShapescopeError
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.methods.registry import DEFAULT_METHODS, Method
from shapescope.core.model import serialisation

SAVE_LOOP_SCRIPT = """
import sys
from shapescope.core import Model
model = Model.load(sys.argv[1])
print(flush=True)
while True:
    model.save(model.origin)
"""


@dataclass(frozen=True, kw_only=True)
class FutureSettings(Settings):
    added: int = 0

    def to_dict(self):
        return super().to_dict() | {"added": self.added}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.shapescope"


def read_manifest(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("manifest.json"))


def update_manifest(path, **changes):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    entries["manifest.json"] = json.dumps(json.loads(entries["manifest.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


def compute_scores(model, methods=DEFAULT_METHODS):
    return [model.classify(make_blob_shape(1), method).scores.tolist() for method in methods]


def test_round_trip_preserves_model_with_all_methods(path):
    labels = {"star": '../=1+1 <b>"★"', "fish": "null"}
    samples = [Sample.of(make_figure_shape(name), label, "a") for name, label in labels.items()]
    model = Model.train(samples, Settings(sides=12, smoothing=True, norm="l1", sized=True), Method)
    model.save(path)
    loaded = Model.load(path)
    assert loaded.classes == model.classes
    assert loaded.training_set == model.training_set
    assert list(loaded.classifiers) == list(Method)
    assert compute_scores(loaded, Method) == [
        pytest.approx(scores) for scores in compute_scores(model, Method)
    ]


def test_round_trip_keeps_empty_classes_unpredictable(path):
    Model.from_training_set(TrainingSet(("b", "a"))).save(path)
    model = Model.load(path)
    assert model.training_set.classes == ("b", "a")
    assert model.classes == []
    with pytest.raises(ShapescopeError, match="knows no class"):
        model.classify(make_figure_shape("star"))


@pytest.mark.parametrize(("value", "expected_keys"), [(0, set()), (1, {"added"})])
def test_save_writes_later_setting_only_if_not_default(path, value, expected_keys):
    Model.from_training_set(TrainingSet(settings=FutureSettings(added=value))).save(path)
    assert set(read_manifest(path)["settings"]) == serialisation.ALWAYS_WRITTEN_SETTINGS | expected_keys


def test_load_reads_format_1():
    model = Model.load(Path(__file__).parent / "data" / "format-1.shapescope")
    assert model.classes == ["fish", "star"]
    assert len(model.samples) == 4
    assert model.settings.sides == 16
    assert [model.classify(make_figure_shape(name, 70, 2)).label for name in model.classes] == model.classes


@pytest.mark.parametrize("has_base", [False, True])
def test_load_refits_outdated_arrays(sketches, path, has_base):
    training_set = (
        sketches.editable_training_set.with_class_renamed("star", "sun") if has_base else TrainingSet()
    )
    samples = [*make_samples(["fish"], 2), Sample.of(make_blob_shape(4), "blob", "a")]
    model = Model.from_training_set(training_set).extended(samples)
    model.save(path)
    assert compute_scores(Model.load(path)) == compute_scores(model)
    update_manifest(path, descriptor_version=0)
    outdated = Model.load(path)
    assert outdated.classifiers == {}
    assert outdated.classes == model.classes
    assert compute_scores(outdated) == compute_scores(model)


def test_load_leaves_out_method_with_missing_array(trained_model, path):
    replace(
        trained_model, classifiers={method: trained_model.classifiers[method] for method in DEFAULT_METHODS}
    ).save(path)
    update_manifest(path, learned=read_manifest(path)["learned"] | {"fast": ["centre"]})
    assert list(Model.load(path).classifiers) == ["best"]


def test_save_on_full_disk_keeps_existing_file(trained_model, path):
    path.write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(ShapescopeError, match="cannot be written"):
            trained_model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_save_is_atomic_when_suspended_or_killed(trained_model, path):
    trained_model.save(path)
    with subprocess.Popen([sys.executable, "-c", SAVE_LOOP_SCRIPT, path], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            for step in range(12):
                process.send_signal(signal.SIGCONT)
                time.sleep(0.004 * step)
                process.send_signal(signal.SIGSTOP)
                assert Model.load(path).training_set == trained_model.training_set
            assert process.poll() is None
        finally:
            process.kill()
    assert compute_scores(Model.load(path)) == compute_scores(trained_model)


def test_save_replaces_symlink_and_not_its_target(trained_model, path):
    path.write_text("target")
    link = path.with_name("link.shapescope")
    link.symlink_to(path)
    trained_model.save(link)
    assert path.read_text() == "target"
    assert Model.load(link).training_set == trained_model.training_set


def test_save_keeps_permissions(trained_model, path):
    path.touch(0o600)
    trained_model.save(path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"format": serialisation.FORMAT_VERSION + 1}, "newer Shapescope"),
        ({"classes": ["star"]}, "damaged"),
        ({"listed": []}, "damaged"),
        ({"samples": [{"file": "../a.png", "class": "star", "group": ""}]}, "damaged"),
        pytest.param(None, "damaged", id="truncated"),
    ],
)
def test_load_rejects_invalid_file_without_modifying_it(trained_model, path, changes, expected_message):
    trained_model.save(path)
    if changes:
        update_manifest(path, **changes)
    else:
        path.write_bytes(path.read_bytes()[:-500])
    content = path.read_bytes()
    with pytest.raises(ShapescopeError, match=expected_message):
        Model.load(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [content]


def test_load_rejects_file_above_unpacked_size_limit(monkeypatch):
    monkeypatch.setattr(serialisation, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(ShapescopeError, match="would unpack"):
        Model.load("sketches")

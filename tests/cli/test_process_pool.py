import os

from shapescope.app.cli import process_pool


def test_processes_give_same_output_as_threads(run_cli, dataset_directory, tmp_path, monkeypatch):
    def classify_batch(overlay_directory):
        paths = dataset_directory / "star", "missing.png", dataset_directory / "fish"
        command_result = run_cli("classify", *paths, "--format", "jsonl", "--overlay", overlay_directory)
        overlays = {path.name: path.read_bytes() for path in overlay_directory.iterdir()}
        return command_result, overlays

    expected_result, expected_overlays = classify_batch(tmp_path / "threads")
    monkeypatch.setattr(process_pool, "MIN_ITEMS_PER_PROCESS", 1)
    monkeypatch.setattr(process_pool, "map_in_threads", None)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 3)
    command_result, overlays = classify_batch(tmp_path / "processes")
    status, _, _ = command_result
    assert command_result == expected_result
    assert overlays == expected_overlays
    assert status == 1
    assert len(overlays) == 16

from shapescope.app.cli import doctor


def test_doctor_lists_cameras(run_cli, install_camera):
    install_camera(None)
    status, stdout, _ = run_cli("doctor")
    assert status == 0
    assert "3: Desk camera" in stdout


def test_doctor_reports_package_conflict_and_missing_display(run_cli, install_camera, monkeypatch):
    install_camera(None)
    monkeypatch.setattr(doctor, "CONFLICTING_PACKAGES", ["pytest"])
    monkeypatch.setenv("QT_QPA_PLATFORM", "none")
    status, stdout, _ = run_cli("doctor")
    failed_subjects = [line.split()[1] for line in stdout.splitlines() if line.startswith("FAULT")]
    assert status == 1
    assert failed_subjects == ["OpenCV", "Display"]

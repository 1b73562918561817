"""The window as a process: its start, its memory, and its idle load."""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playback import get_playback_clip
from timing import Bench, print_row, read_process_status

START_COUNT = 7
PLAYING_SECONDS = 8
IDLE_SECONDS = 10


def run_benchmark(bench: Bench) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an install has its bytecode
    clip = get_playback_clip(bench)
    with tempfile.TemporaryDirectory() as empty_directory:
        _, label, longest_stall = time_start(clip, NUMBA_CACHE_DIR=empty_directory)
    print_row(
        "the very first start, to a label",
        f"{label:8.2f} s; the window was busy for {longest_stall:.2f} s at most",
    )
    subprocess.run([sys.executable, "-m", "shapescope.core.warmup"], check=True)
    windows, labels, _ = zip(*(time_start(clip) for _ in range(START_COUNT)), strict=True)
    print_row("start to window", f"{statistics.median(windows):8.2f} s")
    print_row("start to first label", f"{statistics.median(labels):8.2f} s")
    with launch_window(clip, PLAYING_SECONDS) as process:
        for _ in range(3):
            process.stdout.readline()
        print_row(
            f"memory after {PLAYING_SECONDS} s at 720p", f"{read_process_status(process.pid)[0]:8.0f} MB"
        )
        time.sleep(1)
        before = read_cpu_seconds(process.pid)
        time.sleep(IDLE_SECONDS)
        print_row("paused", f"{(read_cpu_seconds(process.pid) - before) / IDLE_SECONDS:8.1%} of a core")
        process.kill()


def launch_window(clip: Path, playing_seconds: float, **variables: str) -> subprocess.Popen[str]:
    command = [
        sys.executable,
        "-P",
        Path(__file__).with_name("instrumented_window.py"),
        str(playing_seconds),
        clip,
    ]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | variables, process_group=0
    )


def time_start(clip: Path, **variables: str) -> tuple[float, float, float]:
    """Return the seconds until the window and a label are painted, and the GUI thread's longest stall."""
    start_time = time.time()
    with launch_window(clip, 0, **variables) as process:
        window, label, longest_stall = (float(process.stdout.readline()) for _ in range(3))
        os.killpg(process.pid, signal.SIGKILL)
    return window - start_time, label - start_time, longest_stall


def read_cpu_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

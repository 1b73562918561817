"""Checks the capture code against the Linux kernel's virtual camera, vivid, in a virtual machine.

    apt-get download linux-image-VERSION-amd64 && dpkg-deb -x linux-image-*.deb KERNEL
    python benchmarks/virtual_camera KERNEL WORK_DIRECTORY [--only CHECK...]

It needs x86-64 Linux, and Debian's qemu-system-x86 and busybox-static. The guest has no network, and sees
this Python environment read-only. WORK_DIRECTORY keeps the Numba kernels that are compiled for it.
"""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from initramfs import build_initramfs

from shapescope import core

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
SUCCESS_LINE = "Every check passed."
GUEST_MEMORY = "3G"
TIMEOUT_SECONDS = 1800


def list_shared_directories(cache_directory: Path) -> list[Path]:
    """List the directories that Python and Shapescope read, omitting those inside another."""
    source_directory = Path(core.__file__).resolve().parents[1]
    candidates = ["/usr", "/etc/fonts", sys.base_prefix, sys.prefix, *sys.path, source_directory]
    candidates += [Path(sys.executable).resolve().parents[1], SCRIPT_DIRECTORY, cache_directory]
    directories = {Path(candidate).absolute() for candidate in candidates if Path(candidate).is_dir()}
    return sorted(directory for directory in directories if directories.isdisjoint(directory.parents))


def compile_kernels(environment: dict[str, str]) -> None:
    """Fill the guest's Numba cache on the host, since compiling under emulation is slow."""
    code = "from shapescope.core import warmup\nfor process in warmup.start_compiling(): process.wait()"
    subprocess.run([sys.executable, "-P", "-c", code], env=os.environ | environment, check=True)


def run_guest(kernel_path: Path, initramfs_path: Path, shared_directories: list[Path]) -> bool:
    """Boot the guest, print its console, and return whether every check passed."""
    command = ["timeout", str(TIMEOUT_SECONDS), "qemu-system-x86_64", "-accel", "tcg", "-cpu", "max"]
    command += ["-smp", "1", "-m", GUEST_MEMORY, "-nic", "none", "-nographic", "-no-reboot"]
    command += ["-kernel", str(kernel_path), "-initrd", str(initramfs_path)]
    command += ["-append", "console=ttyS0 loglevel=2 panic=-1"]  # vivid logs an error for each late frame
    for index, directory in enumerate(shared_directories):
        options = f"mount_tag=share{index},security_model=none,readonly=on,multidevs=remap"
        command += ["-virtfs", f"local,path={directory},{options}"]
    has_passed = False
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        for raw_line in process.stdout:
            line = raw_line.decode(errors="replace").rstrip()
            if line.isprintable():  # the firmware's escape sequences would clear the terminal
                print(line, flush=True)
            has_passed |= line == SUCCESS_LINE
    return has_passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kernel_directory", type=Path)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("--only", nargs="+", default=[], metavar="CHECK")
    arguments = parser.parse_args()
    cache_directory = arguments.work_directory.resolve() / "kernels"
    cache_directory.mkdir(parents=True, exist_ok=True)
    # Numba's cache is keyed by the processor, and the guest's differs from the host's.
    environment = {
        "NUMBA_CACHE_DIR": str(cache_directory),
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
        "QT_QPA_PLATFORM": "offscreen",
        "QT_LOGGING_RULES": "default.warning=false",
    }
    compile_kernels(environment)

    assignments = [f"{name}={value}" for name, value in environment.items()]
    check_command = [sys.executable, str(SCRIPT_DIRECTORY / "checks.py"), *arguments.only]
    command = f"{shlex.join(['env', *assignments, *check_command])} && echo {shlex.quote(SUCCESS_LINE)}"
    shared_directories = list_shared_directories(cache_directory)
    initramfs_path = arguments.work_directory / "initramfs.cpio"
    build_initramfs(initramfs_path, arguments.kernel_directory, shared_directories, cache_directory, command)
    (kernel_path,) = arguments.kernel_directory.glob("boot/vmlinuz-*")
    sys.exit(0 if run_guest(kernel_path, initramfs_path, shared_directories) else 1)


if __name__ == "__main__":
    main()

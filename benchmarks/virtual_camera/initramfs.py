"""The guest's root file system: BusyBox, the kernel modules, and a script that runs one command."""

import lzma
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

MODULE_NAMES = ("virtio_pci", "9pnet_virtio", "9p", "vivid")


def build_initramfs(
    path: Path, kernel_directory: Path, shared_directories: list[Path], cache_directory: Path, command: str
) -> None:
    """Write an archive to `path` that mounts `shared_directories`, runs `command` and powers off."""
    modules = read_modules(kernel_directory)
    with tempfile.TemporaryDirectory() as root_name:
        root = Path(root_name)
        for name in ("dev", "proc", "sys", "tmp", "home", "modules", "tools"):
            (root / name).mkdir()
        for name in ("bin", "lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")
        shutil.copy(shutil.which("busybox"), root / "tools")
        for name, content in modules.items():
            (root / "modules" / f"{name}.ko").write_bytes(content)
        script = format_init_script(list(modules), shared_directories, cache_directory, command)
        (root / "init").write_text(script)
        (root / "init").chmod(0o755)
        file_list = "\n".join(str(entry.relative_to(root)) for entry in sorted(root.rglob("*")))
        cpio_command = ["busybox", "cpio", "-o", "-H", "newc"]
        process = subprocess.run(
            cpio_command, input=file_list.encode(), cwd=root, capture_output=True, check=True
        )
    path.write_bytes(process.stdout)


def read_modules(kernel_directory: Path) -> dict[str, bytes]:
    """Read `MODULE_NAMES` and their dependencies in loading order, omitting those that are built in."""
    paths = {path.name.partition(".")[0]: path for path in kernel_directory.rglob("*.ko*")}
    modules: dict[str, bytes] = {}

    def add_module(name: str) -> None:
        if name in modules or name not in paths:
            return
        content = paths[name].read_bytes()
        if paths[name].suffix == ".xz":
            content = lzma.decompress(content)
        for dependency in re.search(rb"\0depends=([^\0]*)", content)[1].decode().split(","):
            add_module(dependency)
        modules[name] = content

    for name in MODULE_NAMES:
        add_module(name)
    return modules


def format_init_script(
    module_names: list[str], shared_directories: list[Path], cache_directory: Path, command: str
) -> str:
    lines = [
        "#!/tools/busybox sh",
        "/tools/busybox --install -s /tools",
        "export PATH=/tools HOME=/home LANG=C.UTF-8",
        "mount -t devtmpfs dev /dev",
        "mount -t proc proc /proc",
        "mount -t sysfs sys /sys",
        *(f"insmod /modules/{name}.ko" for name in module_names if name != "vivid"),  # the checks load it
    ]
    mount_options = "ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000"
    for index, directory in enumerate(shared_directories):
        mount_point = shlex.quote(str(directory))
        lines.append(f"mkdir -p {mount_point} && mount -t 9p -o {mount_options} share{index} {mount_point}")
    # Numba uses only a cache that it can write to.
    cache_path = shlex.quote(str(cache_directory))
    lines.append(f"cp -a {cache_path} /cache && mount --bind /cache {cache_path}")
    return "\n".join([*lines, "echo", command, "poweroff -f", ""])

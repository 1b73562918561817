"""Plugs, unplugs and configures the cameras of the vivid driver, inside the guest."""

import fcntl
import struct
import subprocess
from enum import IntEnum
from pathlib import Path

# From linux/videodev2.h.
VIDIOC_QUERYCTRL = 0xC0445624
VIDIOC_S_CTRL = 0xC008561C
V4L2_CTRL_FLAG_NEXT_CTRL = 0x80000000
QUERYCTRL_STRUCT = struct.Struct("II32s28x")  # id, type and name
CAPTURE_AND_METADATA_NODES = 0x20001  # the two device nodes of a USB webcam
OSD_TEXT_NONE = 2


class Pattern(IntEnum):
    """The values of the control "Test Pattern"."""

    COLOUR_BARS = 0
    BLACK = 5
    RED = 7
    BLUE = 9


def plug_cameras(*indices: int) -> None:
    """Create a webcam at each of `indices`, with a metadata node at the index after it."""
    parameters = {
        "vid_cap_nr": indices,
        "meta_cap_nr": [index + 1 for index in indices],
        "node_types": [CAPTURE_AND_METADATA_NODES] * len(indices),
        "num_inputs": [1] * len(indices),
    }
    assignments = [f"{name}={','.join(map(str, values))}" for name, values in parameters.items()]
    subprocess.run(["insmod", "/modules/vivid.ko", f"n_devs={len(indices)}", *assignments], check=True)


def unplug_cameras() -> None:
    """Remove the device nodes, even if they are open."""
    Path("/sys/bus/platform/drivers/vivid/unbind").write_text("vivid.0")


def unload_driver() -> bool:
    """Unload vivid, and return False if a program still holds one of its cameras."""
    return subprocess.run(["rmmod", "vivid"], capture_output=True).returncode == 0


def show_pattern(camera_index: int, pattern: Pattern, *, has_square: bool = False) -> None:
    """Make the camera send `pattern`, without the text that vivid prints on it by default."""
    set_control(camera_index, "OSD Text Mode", OSD_TEXT_NONE)
    set_control(camera_index, "Test Pattern", pattern)
    set_control(camera_index, "Show Square", has_square)


def set_stalled(camera_index: int, *, is_stalled: bool) -> None:
    set_control(camera_index, "Percentage of Dropped Buffers", 100 if is_stalled else 0)


def set_control(camera_index: int, name: str, value: int) -> None:
    with Path(f"/dev/video{camera_index}").open("rb", buffering=0) as device:
        control_id = 0
        control_name = b""
        while control_name.rstrip(b"\0").decode() != name:
            query = QUERYCTRL_STRUCT.pack(control_id | V4L2_CTRL_FLAG_NEXT_CTRL, 0, b"")
            control_id, _, control_name = QUERYCTRL_STRUCT.unpack(
                fcntl.ioctl(device, VIDIOC_QUERYCTRL, query)
            )
        fcntl.ioctl(device, VIDIOC_S_CTRL, struct.pack("Ii", control_id, value))

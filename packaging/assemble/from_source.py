"""The build backend that lets `uv tool install git+URL` and pip install from the source.

It makes the ordinary build, with this machine's compiler and libraries, and puts it into a wheel
for this machine alone. There is no source distribution.
"""

import os
import platform
import re
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from . import wheel
from .archives import File
from .release import ROOT, read_version

NEEDS = "This install needs a C compiler, cmake and six libraries. docs/install.md lists them."


def build_program(folder: str) -> File:
    try:
        subprocess.run(["cmake", "-S", ROOT, "-B", folder], check=True)
    except (FileNotFoundError, subprocess.CalledProcessError):
        raise SystemExit(NEEDS) from None
    subprocess.run(["cmake", "--build", folder, "--parallel", str(os.cpu_count() or 1)], check=True)
    return File(Path(folder, "aws-mcp").read_bytes(), is_program=True)


def own_tag() -> str:
    """On macOS, Python's own name for the platform may stand for both processors."""
    if platform.system() == "Darwin":
        return f"macosx_11_0_{platform.machine()}"
    return re.sub(r"\W", "_", sysconfig.get_platform())


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        program = build_program(folder)
    licence = {"LICENSE": File((ROOT / "LICENSE").read_bytes())}
    contents = wheel.Contents(read_version(), own_tag(), program, "MIT", licence)
    return wheel.write_contents(contents, Path(wheel_directory)).name

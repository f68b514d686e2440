"""A Debian package for a Linux target. CPack makes it, as cmake/package.cmake describes."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from .release import Release, Target


def write(release: Release, target: Target) -> None:
    with tempfile.TemporaryDirectory() as staging:
        subprocess.run(
            ["cpack", "-B", staging],
            cwd=release.builds / target.name,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        (package,) = Path(staging).glob("*.deb")
        shutil.copy(package, release.output)

"""What all the packages say about a release, and the files that they share."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .archives import File

ROOT = Path(__file__).resolve().parents[2]
LAUNCHERS = ROOT / "packaging/launchers"
PACKAGE = "aws-mcp-native"
# The MCP registry takes 100 characters, and Homebrew 80.
SUMMARY = "MCP server that runs the AWS CLI in a sandbox, with no key in reach"
# This project's, and those of the libraries inside the binary.
LICENCES = "MIT AND Apache-2.0 AND BSD-3-Clause AND ISC AND blessing"


class Target(NamedTuple):
    """One system and processor, as each tool spells it."""

    name: str
    uname: str
    wheel_tag: str
    npm_os: str
    npm_cpu: str

    @property
    def is_linux(self) -> bool:
        return self.npm_os == "linux"

    @property
    def licences(self) -> str:
        """Only Linux has libseccomp."""
        return LICENCES + (" AND LGPL-2.1-only" if self.is_linux else "")


# The versions of glibc and macOS are those that libraries.sh builds for.
TARGETS = {
    target.name: target
    for target in (
        Target("linux-x86_64", "Linux-x86_64", "manylinux_2_28_x86_64", "linux", "x64"),
        Target("linux-aarch64", "Linux-aarch64", "manylinux_2_28_aarch64", "linux", "arm64"),
        Target("macos-x86_64", "Darwin-x86_64", "macosx_13_0_x86_64", "darwin", "x64"),
        Target("macos-arm64", "Darwin-arm64", "macosx_13_0_arm64", "darwin", "arm64"),
    )
}


def read_version() -> str:
    (version,) = re.findall(r"aws-mcp VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    return str(version)


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def json_file(value: object) -> File:
    return File(json.dumps(value, indent=2).encode() + b"\n")


def launcher(name: str) -> File:
    return File((LAUNCHERS / name).read_bytes(), is_program=True)


@dataclass(frozen=True)
class Release:
    version: str
    targets: list[Target]
    repository: str | None  # OWNER/NAME on GitHub
    builds: Path  # a folder for each target, the notices, the list of sources, libseccomp's source
    output: Path

    def binary(self, target: Target) -> File:
        return File((self.builds / target.name / "aws-mcp").read_bytes(), is_program=True)

    def licence_files(self, folder: str) -> dict[str, File]:
        """`folder` is empty, or ends in a slash."""
        paths = ROOT / "LICENSE", self.builds / "THIRD-PARTY-NOTICES"
        return {folder + path.name: File(path.read_bytes()) for path in paths}

    @property
    def homepage(self) -> str | None:
        return self.repository and f"https://github.com/{self.repository}"

    @property
    def registry_name(self) -> str | None:
        """The MCP registry looks for it in each package, as proof that the package is ours."""
        return self.repository and f"io.github.{self.repository}"

    def download_url(self, file: Path) -> str:
        return f"{self.homepage}/releases/download/v{self.version}/{file.name}"

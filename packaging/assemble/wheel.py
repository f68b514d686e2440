"""A wheel for each target, for uvx, pipx and pip. The binary is its script, so no Python starts."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path
from typing import NamedTuple

from .archives import File, write_zip
from .release import LAUNCHERS, PACKAGE, ROOT, SUMMARY, Release, Target, launcher


class Contents(NamedTuple):
    version: str
    platform_tag: str
    program: File
    licences: str
    licence_files: dict[str, File]
    homepage: str | None = None
    registry_name: str | None = None


def metadata(contents: Contents) -> File:
    fields = [
        "Metadata-Version: 2.4",
        f"Name: {PACKAGE}",
        f"Version: {contents.version}",
        f"Summary: {SUMMARY}",
        f"License-Expression: {contents.licences}",
        *(f"License-File: {name}" for name in contents.licence_files),
        "Requires-Python: >=3.8",
        "Description-Content-Type: text/markdown",
    ]
    description = (ROOT / "README.md").read_text("utf-8")
    if contents.homepage:
        fields.append(f"Project-URL: Source, {contents.homepage}")
        description += f"\n<!-- mcp-name: {contents.registry_name} -->\n"
    return File("\n".join([*fields, "", description]).encode())


def record(files: dict[str, File], own_name: str) -> File:
    lines = []
    for name, file in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(file.content).digest())
        lines.append(f"{name},sha256={digest.decode().rstrip('=')},{len(file.content)}\n")
    return File("".join([*lines, f"{own_name},,\n"]).encode())


def write_contents(contents: Contents, folder: Path) -> Path:
    stem = f"{PACKAGE.replace('-', '_')}-{contents.version}"
    tag = f"py3-none-{contents.platform_tag}"
    about = f"Wheel-Version: 1.0\nGenerator: aws-mcp\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files = {
        "aws_mcp_server/__init__.py": File(b""),
        "aws_mcp_server/__main__.py": File((LAUNCHERS / "python_module.py").read_bytes()),
        f"{stem}.data/scripts/aws-mcp": contents.program,
        f"{stem}.data/scripts/{PACKAGE}": launcher("uvx.sh"),
        f"{stem}.data/data/share/man/man1/aws-mcp.1": File((ROOT / "docs/aws-mcp.1").read_bytes()),
        **{
            f"{stem}.dist-info/licenses/{name}": file
            for name, file in contents.licence_files.items()
        },
        f"{stem}.dist-info/METADATA": metadata(contents),
        f"{stem}.dist-info/WHEEL": File(about.encode()),
    }
    files[f"{stem}.dist-info/RECORD"] = record(files, f"{stem}.dist-info/RECORD")
    return write_zip(folder / f"{stem}-{tag}.whl", files)


def write(release: Release, target: Target) -> None:
    contents = Contents(
        release.version,
        target.wheel_tag,
        release.binary(target),
        target.licences,
        release.licence_files(""),
        release.homepage,
        release.registry_name,
    )
    write_contents(contents, release.output)

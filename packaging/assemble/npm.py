"""A package for each target's binary, and one with the command, which depends on them optionally.

npm then fetches only the binary that fits the machine, and there is no install script.
"""

from typing import Any

from .archives import File, write_tar
from .release import PACKAGE, ROOT, SUMMARY, Release, Target, json_file, launcher


def name_for(target: Target) -> str:
    return f"{PACKAGE}-{target.npm_os}-{target.npm_cpu}"


def write_package(release: Release, name: str, files: dict[str, File], **fields: Any) -> None:
    manifest = {"name": name, "version": release.version, "description": SUMMARY, **fields}
    if release.repository:
        manifest["repository"] = {"type": "git", "url": f"git+{release.homepage}.git"}
    files = {"package.json": json_file(manifest), **files, **release.licence_files("")}
    write_tar(
        release.output / f"{name}-{release.version}.tgz",
        {f"package/{path}": file for path, file in files.items()},
    )


def write(release: Release) -> None:
    for target in release.targets:
        write_package(
            release,
            name_for(target),
            {"bin/aws-mcp": release.binary(target)},
            license=target.licences,
            os=[target.npm_os],
            cpu=[target.npm_cpu],
            **({"libc": ["glibc"]} if target.is_linux else {}),
        )
    write_package(
        release,
        PACKAGE,
        {"bin/aws-mcp": launcher("npm.sh"), "README.md": File((ROOT / "README.md").read_bytes())},
        license="MIT",
        bin={"aws-mcp": "bin/aws-mcp"},
        os=["darwin", "linux"],
        optionalDependencies={name_for(target): release.version for target in release.targets},
        **({"mcpName": release.registry_name} if release.repository else {}),
    )

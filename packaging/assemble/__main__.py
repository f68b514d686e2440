import argparse
import shutil
from pathlib import Path

from . import bundle, debian, homebrew, npm, registry, wheel
from .release import TARGETS, Release, read_version, sha256


def write_checksums(folder: Path) -> None:
    lines = [f"{sha256(path)}  {path.name}\n" for path in sorted(folder.iterdir())]
    (folder / "SHA256SUMS").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--repository")
    parser.add_argument("builds", type=Path)
    parser.add_argument("output", type=Path, help="a folder that does not exist yet")
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    options = parser.parse_args()
    targets = [target for name, target in TARGETS.items() if name in options.targets]
    release = Release(read_version(), targets, options.repository, options.builds, options.output)

    release.output.mkdir()
    for target in targets:
        wheel.write(release, target)
        if target.is_linux:
            debian.write(release, target)
    npm.write(release)
    bundle_file = bundle.write(release)
    archives = {target: homebrew.write_archive(release, target) for target in targets}
    if release.repository:
        homebrew.write_formula(release, archives)
        registry.write(release, bundle_file)
    for file in (release.builds / "LIBRARY-SOURCES", *release.builds.glob("libseccomp_*")):
        shutil.copy(file, release.output)
    write_checksums(release.output)


main()

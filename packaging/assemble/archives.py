"""Zip and tar files that depend on their contents alone, so that a checksum can be reproduced."""

import gzip
import io
import stat
import tarfile
import zipfile
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

TIME = datetime(2020, 1, 1, tzinfo=timezone.utc)


class File(NamedTuple):
    content: bytes
    is_program: bool = False

    @property
    def mode(self) -> int:
        return 0o755 if self.is_program else 0o644


def write_zip(path: Path, files: dict[str, File]) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for name, file in files.items():
            entry = zipfile.ZipInfo(name, TIME.timetuple()[:6])
            entry.external_attr = (stat.S_IFREG | file.mode) << 16
            archive.writestr(entry, file.content, zipfile.ZIP_DEFLATED)
    return path


def write_tar(path: Path, files: dict[str, File]) -> Path:
    with (
        gzip.GzipFile(path, "wb", mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        for name, file in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode, entry.mtime = (
                len(file.content),
                file.mode,
                int(TIME.timestamp()),
            )
            archive.addfile(entry, io.BytesIO(file.content))
    return path

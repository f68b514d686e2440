"""packaging/sources.sh, with the real apt, against a signed archive of this test's own."""

import hashlib
import os
import shutil
import subprocess
from email.utils import formatdate

import pytest

from harness import ROOT

MAIN, SECURITY = "debian/dists/test", "debian-security/dists/test-security"
CONTROL = "Source: part\nMaintainer: Test <t@example.invalid>\n\nPackage: part\nArchitecture: all\n"
FETCH = """set -euo pipefail; . scripts/setup.sh; . packaging/sources.sh
LIBRARIES=(part) DEBIAN_RELEASE=test DEBIAN_KEYRING=$1; need_library_sources"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Archive:
    """It has one source package, `part`, in a release and in that release's security suite."""

    def __init__(self, folder):
        self.folder = folder
        self.sources = folder / "cache/library-sources"
        self.gpg = ["gpg", "--homedir", folder, "--batch", "--quiet", "--passphrase", ""]
        for name in ("archive", "stranger"):
            run(*self.gpg, "--quick-generate-key", name, "ed25519")
        (folder / "keyring.gpg").write_bytes(run(*self.gpg, "--export", "archive"))

    def pool(self, suite):
        return (self.folder / suite).parents[1] / "pool"

    def publish(self, suite, version, signer="archive"):
        """As on Debian's mirrors, the version that the suite had before is gone."""
        pool, source = self.pool(suite), self.folder / f"part-{version}"
        shutil.rmtree(pool, ignore_errors=True)
        for folder in (pool, source / "debian/source", self.folder / suite / "main/source"):
            folder.mkdir(parents=True, exist_ok=True)
        (source / "version").write_text(version)
        (source / "debian/control").write_text(CONTROL)
        (source / "debian/source/format").write_text("3.0 (native)\n")
        (source / "debian/changelog").write_text(
            f"part ({version}) test; urgency=low\n\n  * New.\n\n"
            f" -- Test <t@example.invalid>  {formatdate()}\n"
        )
        run("dpkg-source", "--build", source, cwd=pool)
        index = self.folder / suite / "main/source/Sources"
        index.write_bytes(run("dpkg-scansources", "pool", cwd=pool.parent))
        release = (
            f"Codename: {suite.rpartition('/')[2]}\nDate: {formatdate(usegmt=True)}\n"
            f"Components: main\nSHA256:\n {sha256(index)} {index.stat().st_size} main/source/Sources\n"
        )
        signed = run(*self.gpg, "--clearsign", "--local-user", signer, input=release.encode())
        (self.folder / suite / "InRelease").write_bytes(signed)

    def fetch(self):
        # Not file:, with which apt would use the archive's files in place.
        mirror = f"copy:{self.folder}/debian"
        return subprocess.run(
            ["bash", "-c", FETCH, "-", self.folder / "keyring.gpg"],
            cwd=ROOT,
            env={**os.environ, "DEV_CACHE": str(self.sources.parent), "DEBIAN_MIRROR": mirror},
            capture_output=True,
            text=True,
        )


@pytest.fixture
def archive(tmp_path_factory):
    made = Archive(tmp_path_factory.mktemp("archive"))  # a short path, for gpg's socket
    made.publish(MAIN, "2")
    made.publish(SECURITY, "1")
    yield made
    run("gpgconf", "--homedir", made.folder, "--kill", "all")


def test_a_replaced_version_is_fetched_and_recorded(archive):
    def assert_fetches(suite, version):
        done = archive.fetch()
        assert done.returncode == 0, done.stderr
        assert (archive.sources / "part/version").read_text() == version
        assert (archive.sources / "LIBRARY-SOURCES").read_text().splitlines() == [
            f"{sha256(file)}  {file.name}" for file in sorted(archive.pool(suite).iterdir())
        ]

    assert_fetches(MAIN, "2")
    assert "libraries' sources" not in archive.fetch().stderr
    for suite, version in ((SECURITY, "3"), (MAIN, "4")):
        archive.publish(suite, version)
        assert_fetches(suite, version)


def test_a_list_that_debian_has_not_signed_is_refused(archive):
    archive.publish(SECURITY, "3", signer="stranger")
    done = archive.fetch()
    assert done.returncode == 1 and "NO_PUBKEY" in done.stderr and not archive.sources.exists()


def test_a_file_that_differs_from_the_list_is_refused(archive):
    (tarball,) = archive.pool(MAIN).glob("*.tar.*")
    tarball.write_bytes(bytes(tarball.stat().st_size))
    done = archive.fetch()
    assert done.returncode == 1 and "Hash Sum mismatch" in done.stderr
    assert not (archive.sources / "part").exists()


def test_an_old_list_does_not_stand_in_for_the_security_suites(archive):
    assert archive.fetch().returncode == 0
    shutil.rmtree(archive.folder / SECURITY)
    done = archive.fetch()
    assert done.returncode == 1 and "test-security" in done.stderr

"""deploy/fetch-cli.sh, by which the image gets the CLI, with a made-up CLI and test keys."""

import os
import platform
import re
import subprocess
import zipfile

import pytest

from harness import ROOT
from harness.machine import Machine
from harness.publisher import Publisher

VERSION = "2.36.4"
UNSIGNED = "no valid signature"


class Download:
    """At first all is in order, and a test then spoils one part."""

    def __init__(self, home, publisher):
        self.publisher = publisher
        self.folder, self.has_run = home / "aws-cli", home / "has-run"
        self.write_zip(VERSION)
        self.variables = publisher.release(VERSION)
        self.key = self.variables["CLI_KEY_FINGERPRINT"]

    def write_zip(self, version):
        program = zipfile.ZipInfo("aws/dist/aws")
        program.external_attr = 0o100755 << 16
        script = f"#!/bin/sh\ntouch {self.has_run}\necho aws-cli/{version} Python/3\n"
        with zipfile.ZipFile(self.publisher.zip, "w") as archive:
            archive.writestr(program, script)

    def run(self):
        return subprocess.run(
            [ROOT / "deploy/fetch-cli.sh", self.folder],
            env={"PATH": os.environ["PATH"], **self.variables},
            capture_output=True,
            text=True,
        )

    def assert_installed(self):
        done = self.run()
        assert done.returncode == 0, done.stderr
        assert f"aws-cli/{VERSION} " in (self.folder / "aws").read_text()

    def assert_refused(self, reason, may_run=False):
        done = self.run()
        assert done.returncode != 0 and reason in done.stderr, done.stderr
        assert not self.folder.exists()
        assert may_run or not self.has_run.exists()


@pytest.fixture
def publisher():
    with Machine() as holder, Publisher(holder.root) as started:
        yield started


@pytest.fixture
def download(tmp_path, publisher):
    return Download(tmp_path, publisher)


def test_a_zip_that_the_pinned_key_signed_is_installed(download):
    download.assert_installed()


def test_a_changed_zip_is_refused(download):
    download.write_zip(f"{VERSION} changed")
    download.assert_refused(UNSIGNED)


@pytest.mark.parametrize("part", ["signature", "key_file", "zip"])
def test_a_missing_file_is_refused(download, publisher, part):
    getattr(publisher, part).unlink()
    download.assert_refused("cannot download")


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>"])
@pytest.mark.parametrize(("part", "reason"), [("signature", UNSIGNED), ("key_file", "no PGP key")])
def test_a_file_that_is_not_pgp_is_refused(download, publisher, part, reason, content):
    getattr(publisher, part).write_bytes(content)
    download.assert_refused(reason)


@pytest.mark.parametrize("served", [["pinned"], ["other"], ["pinned", "other"]], ids="+".join)
def test_a_signature_by_another_key_is_refused(download, publisher, served):
    keys = {"pinned": download.key, "other": publisher.new_key()}
    publisher.sign(keys["other"])
    publisher.publish_keys(*(keys[name] for name in served))
    download.assert_refused(UNSIGNED)


def test_a_signed_message_is_no_signature_of_the_zip(download, publisher):
    publisher.signature.write_bytes(publisher.gpg("-u", download.key, "--sign", given=b"hello"))
    download.assert_refused(UNSIGNED)


def test_a_revoked_key_is_refused(download, publisher):
    publisher.revoke(download.key)
    publisher.publish_keys(download.key)
    download.assert_refused(UNSIGNED)


def test_a_copy_of_the_key_from_before_it_was_extended_will_do(download, publisher):
    key = publisher.new_key("--faked-system-time=20200101T000000")
    publisher.gpg("--faked-system-time=20200102T000000", "--quick-set-expire", key, "1y")
    publisher.publish_keys(key)
    assert b"pub:e:" in publisher.gpg("--with-colons", "--list-keys", key)
    publisher.gpg("--quick-set-expire", key, "1y")
    publisher.sign(key)
    download.variables["CLI_KEY_FINGERPRINT"] = key
    download.assert_installed()


@pytest.mark.parametrize("other", ["2.0.30", f"{VERSION}7"])
def test_another_signed_release_is_refused(download, publisher, other):
    download.write_zip(other)
    publisher.sign(download.key)
    download.assert_refused(f"holds aws-cli/{other}, but CLI_VERSION is {VERSION}", may_run=True)


@pytest.mark.parametrize("name", ["CLI_KEY_FINGERPRINT", "CLI_VERSION"])
def test_an_empty_pin_does_not_turn_the_check_off(download, name):
    download.variables[name] = ""
    download.assert_refused(name)


def test_the_dockerfile_asks_for_its_pinned_version_and_key(download, tmp_path):
    """A stand-in for curl notes each URL, and fetches nothing."""
    curl = tmp_path / "curl"
    curl.write_text(f'#!/bin/sh\nfor last; do :; done\necho "$last" >> {tmp_path}/urls\n')
    curl.chmod(0o755)
    defaults = dict(
        re.findall(r'^ARG (CLI_\w+)="?([^"\n]*)', (ROOT / "Dockerfile").read_text(), re.M)
    )
    download.variables = {**defaults, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    download.assert_refused("no PGP key")
    key, signature, archive = (tmp_path / "urls").read_text().split()
    assert re.fullmatch(r"2\.\d+\.\d+", defaults["CLI_VERSION"])
    name = f"awscli-exe-linux-{platform.machine()}-{defaults['CLI_VERSION']}.zip"
    assert archive == f"https://awscli.amazonaws.com/{name}" and signature == f"{archive}.sig"
    assert key.endswith("search=0xFB5DB77FD5C118B80511ADA8A6310ACC4672475C")

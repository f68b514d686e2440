"""The self-contained binaries of scripts/package. The end-to-end suite runs on the x86-64 one."""

import hashlib
import re
import shutil
import struct
import subprocess

import pytest

from harness import CACHE, RELEASE_BUILDS, ROOT
from harness.client import Server, success
from harness.front import Front

LINUX = ["linux-x86_64", "linux-aarch64"]
MACOS = ["macos-x86_64", "macos-arm64"]
GLIBC = r"lib(c|m|dl|rt|pthread|util|resolv)\.so\.\d|ld-linux.*"
WHO = "aws sts get-caller-identity --query Account --output text"


def binary(target):
    return RELEASE_BUILDS / target / "aws-mcp"


def output_of(*command):
    return subprocess.check_output(command, text=True)


@pytest.mark.parametrize("target", LINUX + MACOS)
def test_it_is_small_and_names_no_folder_of_the_building_machine(target):
    content = binary(target).read_bytes()
    assert len(content) < 10_000_000
    assert [folder for folder in (ROOT, CACHE) if bytes(folder) in content] == []


@pytest.mark.parametrize("target", LINUX)
def test_a_linux_binary_is_hardened_and_needs_only_an_old_glibc(target):
    facts = output_of("readelf", "-Whlds", binary(target))
    for mark in (
        "PIE",
        "GNU_RELRO",
        "BIND_NOW",
        "__stack_chk_fail@GLIBC",
        "memcpy@GLIBC",
        "printf_chk",
    ):
        assert mark in facts
    assert re.search(r"GNU_STACK.* RW ", facts) and "PATH)" not in facts
    needed = re.findall(r"NEEDED.*\[(.*)\]", facts)
    assert "libc.so.6" in needed and all(re.fullmatch(GLIBC, name) for name in needed)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", facts))) <= 28


@pytest.mark.parametrize("target", MACOS)
def test_a_macos_binary_is_hardened_and_links_only_the_system(target):
    facts = output_of("llvm-objdump", "--macho", "--private-headers", "--bind", binary(target))
    assert target.removeprefix("macos-").upper() in facts
    assert re.findall(r"LC_\w*DYLIB\n.*\n +name (\S+)", facts) == ["/usr/lib/libSystem.B.dylib"]
    assert "PIE" in facts and "___stack_chk_guard" in facts and "minos 13.0" in facts


def test_the_arm64_macos_binary_has_a_signature_that_fits():
    """Without one, macOS kills it. The signature is a hash of each page of the file."""
    content = binary("macos-arm64").read_bytes()
    directory = content.rindex(bytes.fromhex("fade0c02"))
    hashes, _, _, pages, limit = struct.unpack_from(">5I", content, directory + 16)
    page = 1 << content[directory + 39]
    expected = b"".join(
        hashlib.sha256(content[start : min(start + page, limit)]).digest()
        for start in range(0, limit, page)
    )
    assert pages > 100 and content[directory + hashes :][: pages * 32] == expected


def test_it_serves_in_a_root_that_has_only_glibc(machine):
    root = machine.root / "root"
    for library in re.findall(r"/\S+", output_of("ldd", machine.program)):
        if re.fullmatch(GLIBC, library.rpartition("/")[2]):
            subprocess.run(["install", "-D", library, f"{root}{library}"], check=True)
    for name in ("libpthread.so.0", "libdl.so.2", "librt.so.1"):
        shutil.copy(f"/lib/x86_64-linux-gnu/{name}", root / "lib/x86_64-linux-gnu")
    for folder in ("proc", "dev", "tmp", "home"):
        (root / folder).mkdir()
    subprocess.run(["install", "-D", "/bin/dash", root / "bin/sh"], check=True)
    shutil.copy(binary("linux-x86_64"), root / "release")
    shutil.copy(machine.program, root / "ordinary")
    mounts = 'mount --rbind /dev "$0/dev" && mount -t proc proc "$0/proc"'
    enter = ["unshare", "--mount", "sh", "-c", f'{mounts} && exec /usr/sbin/chroot "$0" "$@"', root]

    ordinary = subprocess.run([*enter, "/ordinary", "--version"], capture_output=True, text=True)
    assert "cannot open shared object file" in ordinary.stderr
    with Server(machine, command=[*enter, "/release"], HOME="/home", cli=None) as server:
        assert server.initialize()["serverInfo"]["name"]
        assert server.output("sh -c 'echo confined'") == "confined"
        assert "not found" in server.pipeline_failure("aws s3 ls")


@pytest.mark.parametrize("whose", ["the CLI's", "the system's"])
def test_it_trusts_the_certificates_that_the_machine_has_at_run_time(
    machine, emulator, cache, whose
):
    if whose == "the CLI's":
        bundle, settings = next(CACHE.glob("cli/lib/*/*/awscli/botocore/cacert.pem")), {}
    else:
        bundle = "/etc/ssl/certs/ca-certificates.crt"
        settings = {"AWS_CA_BUNDLE": bundle}
    program = shutil.copy(binary("linux-x86_64"), machine.root / "release")
    with Front(emulator.port, machine.root / "pki") as front:
        settings.update(sealed=True, warm="off", XDG_CACHE_HOME=cache, AWS_MAX_ATTEMPTS=1)
        settings["AWS_ENDPOINT_URL"] = front.url
        with Server(machine, command=[program], **settings) as server:
            assert "certificate verify failed" in server.pipeline_failure(WHO)
        replace = f'mount --bind "$0" {bundle} && exec "$@"'
        trusting = ["unshare", "--mount", "sh", "-c", replace, front.authority.ca_file, program]
        with Server(machine, command=trusting, **settings) as server:
            assert server.output(WHO) == "123456789012"


def test_the_aarch64_binary_serves_under_qemu(machine):
    """Unconfined, since qemu has no Landlock. The CLI that it runs is this machine's."""
    program = shutil.copy(binary("linux-aarch64"), machine.root / "aarch64")
    emulated = ["qemu-aarch64-static", "-L", "/usr/aarch64-linux-gnu", program]
    with Server(machine, command=emulated, sandbox="disabled", warm="off", gateway="off") as server:
        server.initialize()
        assert server.output(f"{WHO} | rev") == "210987654321"
        assert "assume-role" in success(server.call("help", service="sts"))["help_text"]

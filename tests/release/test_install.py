"""The ordinary build, which uses the system's libraries."""

import shutil
import subprocess
import sys

import pytest

from harness import CACHE, PROGRAM, ROOT
from harness.client import Server, success
from harness.machine import Machine


def run(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@pytest.fixture(scope="module")
def shipped():
    """An install and a package, from a clone that is gone again."""
    with Machine() as holder:
        source, build = holder.root / "source", holder.root / "source/build"
        run("git", "clone", "--quiet", ROOT.as_uri(), source)
        run("cmake", "-S", source, "-B", build)
        run("cmake", "--build", build, "--parallel", "2", "--target", "package")
        run("cmake", "--install", build, "--prefix", holder.root / "prefix")
        shutil.copy(next(build.glob("*.deb")), holder.root / "aws-mcp.deb")
        shutil.rmtree(source)
        yield holder.root


def test_uv_installs_from_a_git_url(runs_a_sealed_script, machine):
    machine.write(".gitconfig", "[safe]\ndirectory = *\n")
    uv = [CACHE / "installers/bin/uv", "tool", "install", "--python", sys.executable]
    run(*uv, f"git+{ROOT.as_uri()}", **machine.launch_options({}))
    shutil.rmtree(machine.home / ".cache/uv")
    runs_a_sealed_script(machine.home / ".local/bin/aws-mcp")


def test_an_install_from_a_clone(runs_a_sealed_script, shipped):
    assert (shipped / "prefix/share/man/man1/aws-mcp.1").exists()
    runs_a_sealed_script(shipped / "prefix/bin/aws-mcp")


def test_the_package_brings_its_libraries_to_a_bare_system(machine, shipped):
    system = machine.root / "system"
    run("cp", "-a", CACHE / "base-image", system)
    shutil.copy(shipped / "aws-mcp.deb", system)
    install = "apt-get update && apt-get install -y --no-install-recommends /aws-mcp.deb"
    if "ID=debian" not in run("cat", "/etc/os-release").split():
        pytest.skip("a package built on another system names that system's libraries")
    run("chroot", system, "sh", "-c", install)
    assert run("chroot", system, "aws-mcp", "--version").startswith("aws-mcp ")


def test_valgrind_finds_nothing(machine):
    """Unconfined, because valgrind does not pass on Landlock's system calls."""
    checks = [
        "--quiet",
        "--error-exitcode=99",
        "--leak-check=full",
        "--child-silent-after-fork=yes",
    ]
    with Server(machine, command=["valgrind", *checks, PROGRAM], sandbox="disabled") as server:
        server.initialize()
        server.await_warm()
        server.pipeline("seq 30000 | sort")
        server.pipeline_failure("aws ec2 describe-instance")
        server.pipeline_failure("sleep 60", timeout=1)
        server.script("aws s3 ls s3://missing; aws sts get-caller-identity")
        success(server.call("help", service="s3", command="cp"))
        assert server.resource("regions/eu-west-1")["availability_zones"]
        server.start_call("script", script="sleep 60")

import shutil

import pytest

from harness import DIST, ROOT
from harness.cli_files import files_of
from harness.client import Server
from harness.emulator import Emulator, scrub_environment
from harness.machine import SECRET, Machine

scrub_environment()


@pytest.fixture(scope="session")
def emulator():
    with Emulator() as started:
        yield started


@pytest.fixture
def machine(emulator):
    with Machine(emulator.url) as made:
        yield made


@pytest.fixture(scope="session")
def dist():
    """A copy of what scripts/package made, outside the checkout."""
    with Machine() as holder:
        yield shutil.copytree(DIST, holder.root / "dist")


@pytest.fixture(scope="session")
def cache():
    """A cache folder that has the gateway's table, so that no test's server builds it."""
    with Machine() as owner:
        yield owner.fill_cache(files_of("current"))


def without_the_checkout():
    """The start of a command for which the checkout, with its builds, is an empty folder."""
    return ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', ROOT]


@pytest.fixture
def runs_a_sealed_script(machine):
    """Checks that a command serves, sealed, on a machine where the checkout has been emptied."""
    machine.fill_cache(files_of("current"))
    machine.program.unlink()

    def check(*command, **changes):
        with Server(machine, command=[*without_the_checkout(), *command], **changes) as server:
            server.initialize()
            script = (
                "aws sts get-caller-identity | jq -r .Account; aws configure export-credentials"
            )
            result = server.script(script)
            output = result["output"]
            assert output.startswith("123456789012\n"), f"{result}\n{server.log()}"
            assert "SecretAccessKey" in output and SECRET not in output
            assert server.resource("sandbox")["sealed"]

    return check

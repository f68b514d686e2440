"""What a binary has to do on its own kind of machine before it is published. See scripts/try-binary."""

import random
import ssl

import pytest

from harness.client import Server
from harness.front import Front
from harness.machine import SECRET

# The file is large enough to go in several parts, and bash 3.2 can run the script.
FILE_BYTES = 9 * 1024 * 1024
SCRIPT = """
set -e
aws s3 mb s3://trial
aws s3 cp --quiet sent s3://trial/key
aws s3 cp s3://trial/key - | cat > received
aws configure export-credentials
"""


@pytest.fixture
def front(machine, emulator):
    with Front(emulator.port, machine.root / "pki") as started:
        yield started


@pytest.fixture
def server(machine, front):
    """It has the default settings, and its commands use AWS's own host names."""
    with Server(machine, **front.settings_as_aws()) as started:
        started.initialize()
        yield started


def test_a_sealed_script_moves_a_file_over_tls(machine, front, server):
    content = random.Random(0).randbytes(FILE_BYTES)
    machine.write("project/sent", content)
    output = server.script(SCRIPT)["output"]
    assert (machine.workspace / "received").read_bytes() == content

    # The script had only stand-ins, so the gateway made the signatures that the front accepted.
    assert "aws-mcp-stand-in" in output and SECRET not in output
    assert {request.key_id for request in front.requests} == {"dummy"} and not front.rejected
    assert all(isinstance(each.connection.request, ssl.SSLSocket) for each in front.requests)
    assert SECRET not in server.script_failure("cat ~/.aws/credentials")


def test_a_certificate_for_another_name_is_refused(front, server):
    front.authority.lies = True
    text = server.script_failure("AWS_MAX_ATTEMPTS=1 aws sts get-caller-identity")
    assert "SSL validation failed" in text and not front.requests

"""A hint that is wrong is worse than none. hint_cases.py has the table."""

import json
import shlex
import sys

import pytest
from conftest import cli_path, first_is_quick
from hint_cases import COMMANDS, OUTPUTS, REPLIES

from harness.front import Front

CONFIG = """\
[default]
region = us-east-1
[profile dev]
[profile sso]
sso_start_url = https://example.invalid/start
sso_region = us-east-1
sso_account_id = 111122223333
sso_role_name = r
[profile mfa]
role_arn = arn:aws:iam::123456789012:role/r
source_profile = default
mfa_serial = arn:aws:iam::123456789012:mfa/me
[profile orphan]
role_arn = arn:aws:iam::123456789012:role/r
source_profile = gone
"""


def is_wrong(result, must, must_not):
    text = result["content"][0]["text"]
    if not result["isError"]:
        text = result["structuredContent"].get("note", "")
    return text if must not in text or (must_not and must_not in text) else None


@pytest.mark.parametrize("cli", first_is_quick(["current", "frozen"]))
def test_commands_get_the_right_hint(machine, serve_warm, emulator, cli):
    machine.write(".aws/config", CONFIG)
    machine.write(
        ".aws/cli/alias", "[toplevel]\ntwo = !exit 2\nnested = !aws s3 ls s3://none-such\n"
    )
    eks = emulator.client("eks")
    if "cluster" not in eks.list_clusters()["clusters"]:
        eks.create_cluster(
            name="cluster", roleArn="arn:aws:iam::123456789012:role/r", resourcesVpcConfig={}
        )
    with Front(emulator.port, machine.root / "pki") as untrusted:
        settings = {"UNTRUSTED": untrusted.url, "SDK_PYTHON": sys.executable}
        server = serve_warm(
            cli=cli_path(cli),
            read_paths=sys.prefix,
            endpoints="127.0.0.1:*",
            pass_env="UNTRUSTED,SDK_PYTHON,AWS_EC2_METADATA_DISABLED",
            **settings,
        )
        wrong = {
            script: is_wrong(server.call("script", script=script, timeout=60), *wanted)
            for script, *wanted in COMMANDS
        }
    assert {script: text for script, text in wrong.items() if text} == {}


@pytest.mark.parametrize(("output", "must", "must_not"), OUTPUTS)
def test_other_programs_get_the_right_hint(server, output, must, must_not):
    result = server.call("script", script=f"echo {shlex.quote(output)} >&2; false")
    assert not is_wrong(result, must, must_not)


def test_the_hint_for_an_error_from_aws_goes_by_its_code(serve_warm, canned):
    server = serve_warm(AWS_ENDPOINT_URL=canned.url, AWS_MAX_ATTEMPTS=1)
    for code, message, *wanted in REPLIES:
        canned.answer(400, json.dumps({"__type": code, "message": message}))
        assert not is_wrong(server.call("pipeline", command="aws ssm describe-parameters"), *wanted)

    canned.answer(400, json.dumps({"__type": "ExpiredTokenException"}))
    text = server.script_failure(
        'eval "$(aws configure export-credentials --format env)"; aws ssm describe-parameters'
    )
    assert "set these keys itself" in text and "aws login" not in text

    actions = ["ssm:DescribeParameters", "kms:Decrypt", "ssm:ListTagsForResource"]
    refusal = (
        "User: arn:aws:iam::123456789012:user/u is not authorized to perform: {} on resource: *"
    )
    canned.answer(
        400,
        *(
            json.dumps({"__type": "AccessDeniedException", "message": refusal.format(each)})
            for each in actions
        ),
    )
    note = server.script("for n in 1 2 3 4; do aws ssm describe-parameters; done; true")["note"]
    assert f"The actions were {', '.join(actions)}." in note


@pytest.mark.full
def test_version_1_gets_hints_too(machine, serve):
    machine.write(".aws/config", CONFIG)
    server = serve(cli=cli_path("v1"))
    for script, *wanted in COMMANDS:
        if any(word in script for word in ("none", "--query", "configure", "dev")):
            assert not is_wrong(server.call("script", script=script), *wanted), script

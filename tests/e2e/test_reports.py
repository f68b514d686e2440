"""A run is judged by what the CLI reports from inside, so no failure is hidden or run twice."""

import json

import pytest
from conftest import unique

from harness import eventually
from harness.client import failure, success
from harness.machine import NO_ENDPOINT

ONE_TRY = "AWS_MAX_ATTEMPTS=1"


def test_a_failed_download_is_not_hidden_by_head(share_each_way, proxy, aws, s3, bucket):
    for key in "abc":
        s3.put_object(Bucket=bucket, Key=key, Body=b"x")
    proxy.holds = proxy.drops = lambda request: f"GET /{bucket}/c" in request
    server = share_each_way()
    for tool, field in (("pipeline", "command"), ("script", "script")):
        folder = unique()
        proxy.released.clear()
        reader = f"sh -c 'head -c1; exec <&-; touch {folder}.closed'"
        text = f"{ONE_TRY} {aws} s3 sync s3://{bucket} {folder} | {reader}"
        call = server.start_call(tool, **{field: text})
        eventually((server.machine.workspace / f"{folder}.closed").exists)
        proxy.released.set()
        if tool == "pipeline":
            assert "Connection was closed" in failure(server.result(call))
        else:
            (failed,) = success(server.result(call))["failed_commands"]
            assert "s3 sync" in failed["command"]


def test_a_reader_that_has_had_enough_fails_nothing(machine, share_each_way, aws, s3, bucket):
    s3.put_object(Bucket=bucket, Key="large", Body=b"x" * 5_000_000)
    machine.write(".aws/cli/alias", f"[toplevel]\nshow = !{aws} s3 cp s3://{bucket}/large -\n")
    server = share_each_way()
    for command in (f"{aws} s3 cp s3://{bucket}/large -", "aws show"):
        assert server.pipeline(f"{command} | head -c 3") == {"status": "success", "output": "xxx"}
    assert server.script(f"{aws} s3 ls s3://{bucket} | true")["failed_commands"] == []
    assert "Nothing matched" in server.pipeline(f"{aws} s3 ls s3://{bucket}/none")["note"]


def test_an_upload_whose_connection_drops_is_a_failure(machine, share_each_way, proxy, aws, bucket):
    for name in "ab":
        machine.write(f"project/site/{name}", name)
    proxy.drops = lambda request: f"PUT /{bucket}/b" in request
    server = share_each_way()
    for command in (f"cp site/b s3://{bucket}/", f"sync site s3://{bucket}"):
        assert "upload failed: site/b" in server.pipeline_failure(f"{ONE_TRY} {aws} s3 {command}")


def test_a_mistyped_command_gets_the_nearest_name(machine, share_each_way):
    machine.write(".aws/cli/alias", "[toplevel]\nvpcs = ec2 describe-vpcs\n")
    server = share_each_way()
    assert "Nearest: describe-vpcs" in server.pipeline_failure("aws ec2 describe-vpc")
    assert "Nearest: --filters" in server.pipeline_failure("aws vpcs --fitlers x")
    text = server.pipeline_failure("AWS_PROFILE=none aws s3 ls")
    assert "no such profile" in text


SECRET_ARGUMENTS = [
    "sso-oidc create-token --client-id c --client-secret s --grant-type g --code hunter2",
    "cognito-idp respond-to-auth-challenge --client-id c --session hunter2",
    "cognito-identity get-id --identity-pool-id p --logins a=hunter2",
    "sso-oidc create-token-with-iam --client-id c --assertion hunter2",
    "route53domains transfer-domain --domain-name d --auth-code hunter2",
    "ec2 modify-instance-attribute --instance-id i --attribute userData --value hunter2",
    "rds-data execute-statement --sql \"CREATE USER u PASSWORD 'hunter2'\"",
    "glue create-connection --connection-input AccessKey=hunter2",
    "ssm send-command --comment DB_PASS=hunter2",
    "cloudformation create-stack --template-url 'https://h/k?X-Amz-Signature=hunter2'",
    "lambda update-function-configuration --environment Variables={A=hunter2}",
    "ssm send-command --comment 'https://a.example/ postgres://u:hunter2@h/db'",
    "rds-data execute-statement --sql $'ALTER USER u PASSWORD\\n\\'hunter2\\''",
    "configure set key hunter2 --profile ci",
    "login-as hunter2",
    "shell-alias hunter2",
    "ssm put-parameter --name n --value --hunter2",
]


def test_what_the_models_mark_sensitive_stays_out_of_the_log(machine, serve_each_way):
    machine.write(".aws/config", "[profile ci]\n")
    machine.write(
        ".aws/cli/alias",
        "[toplevel]\nlogin-as = iam create-login-profile --password\nshell-alias = !false\n",
    )
    lines = [f"aws --endpoint-url {NO_ENDPOINT} {words} &>/dev/null" for words in SECRET_ARGUMENTS]
    server = serve_each_way()
    result = server.script(f"export {ONE_TRY}\n" + "\n".join(lines) + "\ntrue")
    log = machine.audit_log.read_text()
    assert "hunter2" not in log + server.log() + json.dumps(result)
    logged = [" ".join(json.loads(line)["argv"]) for line in log.splitlines()[::2]]
    assert len(logged) == len(SECRET_ARGUMENTS)
    assert "--domain-name d --auth-code ***" in logged[4] and logged[13].endswith("--profile ci")


def test_a_command_inside_another_programs_argument_is_not_shown(server):
    assert "hunter2" not in server.pipeline_failure("sh -c 'aws ssm put-parameter --value hunter2'")


@pytest.mark.full
def test_steps_that_a_closed_pipe_left_undone_are_not_hidden(
    machine, share_each_way, aws, s3, bucket
):
    s3.put_object(Bucket=bucket, Key="large", Body=b"x" * 5_000_000)
    show = f"{aws} s3 cp s3://{bucket}/large -"
    aliases = [f"{show} && touch done", f"{show}; aws s3 --bogus", "yes; true; yes"]
    machine.write(
        ".aws/cli/alias",
        "[toplevel]\n" + "".join(f"a{n} = !{each}\n" for n, each in enumerate(aliases)),
    )
    server = share_each_way()
    for n in range(len(aliases)):
        server.pipeline_failure(f"aws a{n} | head -c 3")
    result = server.pipeline(f"sh -c '{show}; cp nope x' | head -c 3")
    assert "nope" in result["stderr"] and "work undone" in result["note"]

import json
import os
import re

import pytest
from conftest import linux_only, long_sleep

from harness import eventually
from harness.client import success
from harness.front import response

WHO = "aws sts get-caller-identity"


def entries(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_every_route_is_logged_in_format_version_1(machine, share):
    server = share()
    server.pipeline(WHO)
    server.script("aws s3 ls s3://missing --profile default; true")
    server.pipeline(f"xargs {WHO}")
    server.resources("regions")
    machine.run("run", WHO)
    log = entries(machine.audit_log)
    tools = ["aws_cli_pipeline", "aws_cli_script", "aws_cli_pipeline", "resources/read", "run"]
    assert [entry["tool"] for entry in log[::2]] == tools
    start, end = log[2:4]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", start.pop("time"))
    assert end.pop("time") and end.pop("duration_ms") > 0 and start.pop("backend") != "none"
    shared = {"v": 1, "run": start["run"], "call": start["call"], "tool": "aws_cli_script"}
    argv = ["aws", "s3", "ls", "s3://missing", "--profile", "default"]
    assert start == {**shared, "event": "start", "argv": argv, "profile": "default"}
    assert end.pop("operations")[0]["error"] == "NoSuchBucket"
    assert end == {**shared, "event": "end", "exit_code": 254}
    assert len({entry["run"] for entry in log}) == 5
    assert machine.audit_log.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "command",
    [
        "iam create-login-profile --user-name nobody --password hunter2",
        "iam create-login-profile --user-name nobody --password=hunter2",
        "secretsmanager create-secret --name audit --secret-string hunter2",
        "secretsmanager create-secret --name audit --secret-str hunter2",
        "ssm put-parameter --name audit --type SecureString --value hunter2",
        "--region us-east-1 ssm put-parameter --name audit --val hunter2",
        "configure set aws_secret_access_key hunter2",
        "configure set profile.x.aws_session_token hunter2 --profile x",
        """ssm put-parameter --cli-input-json '{"Name": "a", "Value": "hunter2"}'""",
    ],
)
def test_secrets_reach_no_log_and_no_message(server, command):
    before = len(entries(server.machine.audit_log))
    result = server.script(f"aws {command} >/dev/null 2>&1; true")
    assert "***" in " ".join(entries(server.machine.audit_log)[before]["argv"])
    assert "hunter2" not in server.machine.audit_log.read_text() + server.log() + json.dumps(result)


# Each word in double angle brackets has to be hidden, and no other.
TARGETS = [
    "glue start-job-run --job-name nightly --arguments <<a=hunter2>> --timeout 5 --worker-type G.1X",
    """dynamodb put-item --table-name orders --item <<'{"a":{"S":"hunter2"}}'>> --return-values NONE""",
    "sns subscribe --topic-arn arn:aws:sns:us-east-1:1:t --protocol https --notif <<hunter2>>",
    "apigatewayv2 create-api --name hook --protocol-type HTTP --target <<https://h.example/hunter2>>",
    "sqs send-message --queue-url https://q.example/123456789012/work --message-body <<my>> <<hunter2>>",
    "ec2 describe-instances --instance-ids i-1 i-2 --filters Name=a,Values=b --query a --max-items 3",
    "iam put-role-policy --role-name r --policy-name p --policy-document file://policy.json",
    "s3 cp --metadata <<a=hunter2>> local/file s3://b/k --exclude x --storage-class GLACIER",
    "s3api get-object --bucket b --key a/b --if-modified-since 2026-01-31 out.txt --region eu-west-1",
]


def test_only_what_identifies_the_target_is_logged(machine, share, front):
    front.rule = lambda _: response(400)
    share().call("script", script=re.sub("<<|>>", "", "".join(f"aws {each}\n" for each in TARGETS)))
    expected = [["aws", *re.sub("<<.*?>>", "***", each).split()] for each in TARGETS]
    assert [line["argv"] for line in machine.logged("start")] == expected


def test_megabytes_of_arguments_add_only_kilobytes(machine, share):
    share().call(
        "read",
        script="""name=$(head -c 100000 /dev/zero | tr '\\0' a)
        aws s3 ls $name $name $name $name $name $name $name $name; aws s3 ls $(seq 50000)""",
    )
    long_words, many_words = (line["argv"] for line in machine.logged("start"))
    assert long_words[3].endswith("aaa...[cut from 100000 bytes]")
    assert many_words[3] == "1" and many_words[-1] == f"...[{50004 - len(many_words)} more words]"
    assert machine.audit_log.stat().st_size < 10000


def test_any_argument_stays_within_its_line(machine, share):
    share().script("""aws s3 ls $'a\\n{"v":1}\\xff"' || true""")
    assert entries(machine.audit_log)[0]["argv"][3] == 'a\n{"v":1}\ufffd"'


def test_a_cancelled_run_gets_its_end(machine, share):
    machine.write(".aws/cli/alias", f"[toplevel]\nslow = !{long_sleep()}\n")
    server = share()
    call = server.start_call("pipeline", command="aws slow")
    eventually(lambda: machine.audit_log.read_text())
    server.cancel(call)
    eventually(lambda: len(entries(machine.audit_log)) == 2)
    assert entries(machine.audit_log)[1]["exit_code"] == 137


@pytest.mark.slow
def test_several_servers_share_a_file_across_a_rotation(machine, serve):
    old_line = '{"v":1,"padding":"' + "x" * 1000 + '"}\n'
    count = (10 << 20) // len(old_line) - 2
    machine.write(str(machine.audit_log), old_line * count + '{"torn', 0o644)
    servers = [serve(warm="auto") for _ in range(2)]
    script = "for n in $(seq 20); do aws --version & done; wait"
    for server, call in [(each, each.start_call("script", script=script)) for each in servers]:
        success(server.result(call))
    rotated = machine.audit_log.with_suffix(".jsonl.1").read_text().splitlines()
    assert rotated[: count + 1] == [old_line.strip()] * count + ['{"torn']
    written = [json.loads(line) for line in rotated[count + 1 :]] + entries(machine.audit_log)
    assert len(written) == 80 and len({entry["run"] for entry in written}) == 40


def test_the_log_can_go_to_stderr_or_nowhere(machine):
    assert '"event":"start"' in machine.run("run", WHO, audit_log="stderr").stderr
    assert machine.run("run", WHO, audit_log="OFF").stderr == ""
    assert not machine.audit_log.exists() and not os.listdir(machine.workspace)


@linux_only
def test_a_command_that_cannot_be_logged_does_not_run(serve, s3):
    text = serve(audit_log="/dev/full").pipeline_failure("aws s3 mb s3://never-logged")
    assert "not run" in text and "No space left" in text
    assert "never-logged" not in str(s3.list_buckets())

import contextlib
import random
import sqlite3

import pytest
from conftest import cli_path, first_is_quick

from harness.client import failure, success


def help_text(server, service, command=None, parameter=None):
    return success(server.call("help", service=service, command=command, parameter=parameter))[
        "help_text"
    ]


def completion_index(cli):
    """The CLI's own list of commands and flags, which the server does not use."""
    path = next(cli_path(cli).parents[1].glob("**/awscli/data/ac.index"))
    return contextlib.closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True))


def missing_flags(index, parent, command, text):
    rows = index.execute(
        "SELECT argname FROM param_table WHERE parent = ? AND command = ?", (parent, command)
    )
    words = set(text.split())
    return [name for (name,) in rows if f"--{name}" not in words and f"<{name}>" not in words]


@pytest.mark.parametrize(
    ("service", "command", "limit"),
    [
        ("ec2", "describe-instances", 8000),
        ("s3api", "put-object", 8000),
        ("s3", "cp", 8000),
        ("ec2", "run-instances", 12000),
    ],
)
def test_help_is_short_with_every_flag_and_an_example(server, service, command, limit):
    text = help_text(server, service, command)
    assert len(text.encode()) < limit and "\x1b" not in text and "<p>" not in text
    assert f"\naws {service} {command} " in text.partition("Examples:")[2]
    with completion_index("current") as index:
        assert not missing_flags(index, f"aws.{service}", command, text)


def test_help_has_types_choices_filters_and_output_keys(server):
    text = help_text(server, "s3api", "put-object")
    assert "--bucket (string, required)" in text and "--acl (string: private|public-read|" in text
    text = help_text(server, "ec2", "describe-instances")
    assert "Output keys: NextToken, Reservations" in text and "--max-items" in text
    assert "--dry-run | --no-dry-run (boolean)" in text
    assert "instance-state-name" in help_text(server, "ec2", "describe-instances", "filters")


def test_a_service_lists_every_command(server):
    text = help_text(server, "ec2")
    with completion_index("current") as index:
        names = {
            name
            for (name,) in index.execute(
                "SELECT command FROM command_table WHERE parent = 'aws.ec2'"
            )
        }
    assert len(text) < 50000 and len(names) > 600
    assert not names - {line.split(":")[0] for line in text.splitlines()}
    assert "presign: Generate a pre-signed URL" in help_text(server, "s3")


def test_commands_that_the_cli_adds_itself(server):
    assert "--follow" in help_text(server, "logs", "tail")
    assert "--parameter-overrides" in help_text(server, "cloudformation", "deploy")
    assert "instance-running" in help_text(server, "ec2", "wait")
    waiter = help_text(server, "ec2", "wait instance-running")
    assert "--instance-ids" in waiter and "Output keys" not in waiter


def test_one_flag_in_full(server):
    text = help_text(server, "ec2", "run-instances", "--tag-specifications")
    assert "Shorthand: ResourceType=string,Tags=[{Key=string,Value=string}" in text
    assert '"Tags":[{"Key":"string","Value":"string"}]' in text
    assert "t3.micro" in help_text(server, "ec2", "run-instances", "InstanceType")
    assert "yaml-stream" in help_text(server, "s3", "ls", "output")


def test_a_flag_that_the_cli_adds_late_is_known_everywhere(server):
    assert "--delete" in help_text(server, "s3", "sync")
    assert "deleted during sync" in help_text(server, "s3", "sync", "delete")
    text = server.pipeline_failure("aws s3 sync . s3://b --delete --size-onli")
    assert "Nearest: --size-only" in text and "no flag `--delete`" not in text


def test_names_are_taken_in_any_usual_spelling(server):
    expected = help_text(server, "ec2", "describe-vpcs")
    for service, command in (("aws ec2", "DescribeVpcs"), ("EC2 describe_vpcs", None)):
        assert help_text(server, service, command) == expected


@pytest.mark.parametrize(
    ("arguments", "nearest"),
    [
        ({"service": "lamda"}, "lambda"),
        ({"service": "config"}, "configure, configservice"),
        ({"service": "ec2", "command": "describe-instance"}, "describe-instances"),
        ({"service": "ec2", "command": "wait instance-runing"}, "instance-running"),
        ({"service": "ec2", "command": "describe-vpcs", "parameter": "filter"}, "--filters"),
    ],
)
def test_an_unknown_name_gets_the_nearest(server, arguments, nearest):
    assert f"Nearest: {nearest}" in failure(server.call("help", **arguments))


@pytest.mark.parametrize("name", ["'", "--debug", "../..", "$(id)", "日本", "a" * 301, "\x01"])
def test_any_text_is_a_safe_name(server, name):
    for arguments in ({"service": name}, {"service": "s3", "command": "cp", "parameter": name}):
        text = server.call("help", **arguments)["content"][0]["text"]
        assert "has no" in text or "limit of 300" in text or "Turn on debug" in text


@pytest.mark.parametrize("cli", first_is_quick(["current", "frozen"]))
@pytest.mark.parametrize("count", first_is_quick([10, 300]))
def test_a_sample_of_commands_renders_with_every_flag(share, cli, count):
    server = share(cli=cli_path(cli))
    with completion_index(cli) as index:
        rows = index.execute(
            "SELECT parent, command FROM command_table WHERE parent LIKE 'aws.%' ORDER BY 1, 2"
        )
        for parent, command in sorted(random.Random(6).sample(rows.fetchall(), count)):
            _, service, *middle = parent.split(".")
            text = help_text(server, service, " ".join([*middle, command]))
            assert text.startswith(f"aws {service} ") and "</" not in text.partition("Examples:")[0]
            assert not missing_flags(index, parent, command, text), (parent, command)


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        ("aws ec2 describe-instance", "Nearest: describe-instances"),
        ("aws ec2 describe-instances --instance-id-list i-1", "Nearest: --instance-ids"),
        ("aws --region eu-west-1 dynamdb list-tables", "Nearest: dynamodb"),
        ("aws s3 cp a s3://b/c --recursiv3", "Nearest: --recursive"),
        ("aws s3 list-buckets", "aws s3api"),
        ("aws s3api get-object --bucket b", "Add --key, outfile"),
        ("aws ec2 describe-vpcs --filters oops", "shorthand and JSON"),
        ("aws ec2 describe-vpcs --query .Vpcs", "JMESPath"),
        ("aws iam get-user --user-name nobody", "no such resource"),
        ("aws s3 ls --profile nobody", "`aws configure list-profiles` lists the profiles"),
        ("AWS_MAX_ATTEMPTS=1 aws s3 ls --endpoint-url http://127.0.0.1:9", "did not answer"),
    ],
)
def test_a_mistake_gets_a_hint_in_place_of_the_usage_text(share, command, hint):
    server = share(endpoints="127.0.0.1:*")
    for text in (server.pipeline_failure(command), server.script_failure(command)):
        assert hint in text.partition("Hint: ")[2] and "usage:" not in text


def test_a_missing_sign_in_gets_the_line_to_type(machine, serve_warm):
    machine.write(
        ".aws/config",
        "[profile my work]\n[profile work]\nsso_session = s\nsso_account_id = 1\nsso_role_name = r\n"
        "[profile admin]\nrole_arn = arn:aws:iam::1:role/a\nsource_profile = work\n"
        "[sso-session s]\nsso_start_url = http://127.0.0.1:9\nsso_region = us-east-1\n",
    )
    server = serve_warm()
    assert "`aws sso login --profile work`" in server.pipeline_failure("aws s3 ls --profile admin")
    (machine.home / ".aws/credentials").unlink()
    assert "`aws login`" in server.pipeline_failure("aws s3 ls")

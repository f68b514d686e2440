import gzip
import json
import os
import random
import shlex
import subprocess
from pathlib import Path
from unittest.mock import ANY

import pytest
from conftest import (
    MECHANISMS,
    adoption_only,
    cli_path,
    first_is_quick,
    linux_only,
    long_sleep,
    running,
    unique,
)

from harness import eventually
from harness.client import failure, success
from harness.machine import NO_ENDPOINT

ZONE = "--query 'AvailabilityZones[0].RegionName' --output text"


@pytest.mark.parametrize("line_end", first_is_quick(["\\\n", "\\\r\n", "\\  \n"]))
def test_a_continued_line_is_one_command(server, line_end):
    assert "Vpcs" in json.loads(server.output(f"aws ec2 describe-vpcs {line_end}  --output json"))


def test_a_quoted_query_reaches_the_cli_untouched(server):
    query = "'Vpcs[?IsDefault==`true`] | [0].VpcId'"
    assert server.output(f"aws ec2 describe-vpcs --query {query}").startswith('"vpc-')


def test_the_cli_may_be_named_by_its_path(server):
    assert "123456789012" in server.output(f"{cli_path('current')} sts get-caller-identity")


def test_glob_and_brace_characters_are_plain(server):
    words = "Name=tag:Env,Values=a* [{Key=a,Value=b}] {1..3} ? /etc/*"
    assert server.output(f"echo {words}") == words


@pytest.mark.parametrize(
    ("rest", "construct"),
    [
        ('--value "$(date)"', "$(...)"),
        ("> list.txt", ">"),
        ("2> errors.txt", ">"),
        ("< list.txt", "<"),
        ("&& b", "&&"),
        ("|| b", "||"),
        ("; b", ";"),
        ("&", "&"),
        ("$HOME", "$NAME"),
        ('"`date`"', "backticks"),
        ("\nsecond", "second command line"),
    ],
)
def test_shell_syntax_is_refused_before_anything_runs(server, rest, construct):
    name = unique()
    text = server.pipeline_failure(f"touch {name} {rest}")
    assert construct in text and "aws_cli_script" in text
    assert not (server.machine.workspace / name).exists()


def test_a_missing_program_stops_the_earlier_stages_too(server):
    name = unique()
    assert "jqq: command not found" in server.pipeline_failure(f"touch {name} | jqq")
    assert not (server.machine.workspace / name).exists()
    assert "aws_cli_script" in server.pipeline_failure("cd /tmp")


@pytest.mark.parametrize(
    "pasted", ["$ echo hi", "```bash\necho hi\n```", "\ufeffecho hi\r\n", "# greet\necho hi # so"]
)
def test_a_pasted_command_runs_as_meant(server, pasted):
    assert server.pipeline(pasted)["output"] == "hi\n"


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [("echo “a b”", "quote"), ("aws s3 ls –recursive", "dash"), ("aws\u00a0s3 ls", "no-break")],
)
def test_typographic_characters_are_named(server, pasted, cause):
    assert cause in server.pipeline_failure(pasted)


def random_word(dice):
    pieces = ["a", "Z9", "-", "=", ":", "/", ",", "é", "#", "%", "!", "x=", "~", "~/", "$", "2"]
    pieces += ["\\ ", "\\'", '\\"', "\\\\", "\\$", "\\|", "\\\n", "''", '""', "*", "[", "{a,b}"]
    quotable = ["a", " ", "|", "#", "~", "\n", ";", "&", "(", "<", "\\\\", "\\a", "\\$", "\\\n"]
    word = ""
    for _ in range(dice.randint(1, 5)):
        inner = "".join(dice.choices(quotable, k=dice.randint(0, 3)))
        word += dice.choice([*dice.choices(pieces, k=4), f"'{inner}$x`\"'", f'"{inner}\'\\"$ "'])
    return word


@pytest.mark.parametrize("count", first_is_quick([100, 600]))
def test_words_split_as_in_bash(server, count):
    dice = random.Random(20240)
    compared = 0
    for _ in range(count):
        words = " ".join(random_word(dice) for _ in range(dice.randint(1, 4)))
        command = f"printf '<%s>' {words}"
        result = server.call("pipeline", command=command)
        if result["isError"]:
            assert any(c in words for c in "$~#"), (command, result)
            continue
        # Globs and braces are the stated difference, so they are switched off.
        bash = subprocess.run(
            ["bash", "--norc", "-f", "+B", "-c", command],
            env=server.machine.env,
            capture_output=True,
            text=True,
        )
        assert success(result)["output"] == bash.stdout, command
        compared += 1
    assert compared > count * 0.75


def test_assignments_and_error_redirections(server):
    noisy = "sh -c 'echo out; echo err >&2'"
    assert server.output("A='x y' B=~/b printenv A B") == f"x y\n{server.machine.home}/b"
    assert server.pipeline(noisy)["stderr"] == "err"
    assert server.output(f"{noisy} 2>&1 |\n  sort") == "err\nout"
    assert server.pipeline(f"{noisy} 2>/dev/null") == {"status": "success", "output": "out\n"}


@pytest.mark.parametrize(
    "command",
    first_is_quick(
        [
            "aws ec2 describe-availability-zones --profile eu",
            "aws ec2 describe-availability-zones --region=eu-west-1",
            "aws ec2 describe-availability-zones --region eu-west-1",
            "AWS_REGION=eu-west-1 aws ec2 describe-availability-zones",
        ]
    ),
)
def test_the_region_is_the_clis_choice(machine, serve, command):
    keys = "aws_access_key_id = a\naws_secret_access_key = b\n"
    machine.write(".aws/config", f"[profile eu]\nregion = eu-west-1\n{keys}")
    assert serve().pipeline(f"{command} {ZONE}") == {"status": "success", "output": "eu-west-1\n"}


def test_a_download_into_the_home_folder_fails_and_names_the_workspace(server, s3, bucket):
    s3.put_object(Bucket=bucket, Key="a.txt", Body=b"a")
    text = server.pipeline_failure(f"aws s3 cp s3://{bucket}/a.txt ~/a.txt")
    assert str(server.machine.workspace) in text and "AWS_MCP_WRITE_PATHS" in text
    assert not (server.machine.workspace / "~").exists()
    assert not (server.machine.home / "a.txt").exists()


def test_an_output_file_lands_in_the_workspace(server, s3, bucket):
    body = os.urandom(100_000)
    s3.put_object(Bucket=bucket, Key="k", Body=body)
    server.pipeline(f"aws s3api get-object --bucket {bucket} --key k {bucket}.bin")
    assert (server.machine.workspace / f"{bucket}.bin").read_bytes() == body


@pytest.mark.parametrize(
    "upload", ["aws s3 cp - {}", "gzip | aws s3 cp - {}", "sh -c 'aws s3 cp - {}'"]
)
def test_a_failed_download_never_becomes_an_upload(server, s3, bucket, upload):
    s3.put_object(Bucket=bucket, Key="keep", Body=b"precious")
    upload = upload.format(f"s3://{bucket}/keep")
    assert "was not started" in server.pipeline_failure(
        f"aws s3 cp s3://{bucket}/missing - | {upload}"
    )
    assert s3.get_object(Bucket=bucket, Key="keep")["Body"].read() == b"precious"


def test_a_later_aws_stage_gets_all_of_the_input(server, s3, bucket):
    server.pipeline(f"seq 300000 | aws s3 cp - s3://{bucket}/n")
    assert server.output(f"aws s3 cp s3://{bucket}/n - | wc -l") == "300000"


def test_a_failing_first_stage_fails_the_call(server):
    text = server.pipeline_failure("aws s3 ls s3://missing | wc -l")
    assert "exit status 254" in text and "NoSuchBucket" in text and "no such resource" in text


def test_finding_nothing_is_a_success(server, bucket):
    for command in ("aws iam list-users | grep nobody", f"aws s3 ls s3://{bucket}/empty/"):
        result = server.pipeline(command)
        assert result["output"] == "" and "Nothing matched" in result["note"]
    assert "differ" in server.pipeline("echo a | diff - /dev/null")["note"]
    assert "No such file" in server.pipeline_failure("grep a no-such-file")
    assert "exit status 1" in server.pipeline_failure("false")


@pytest.mark.parametrize("errors", ["", "2>/dev/null", "2>&1"])
def test_a_reader_that_has_had_enough_is_no_failure(server, s3, bucket, errors):
    s3.put_object(Bucket=bucket, Key="large", Body=b"x" * 5_000_000)
    result = server.pipeline(f"aws s3 cp s3://{bucket}/large - {errors} | head -c 10")
    if errors == "2>&1":
        assert "cut short" in result.pop("note")
    assert result == {"status": "success", "output": "x" * 10}
    assert server.pipeline(f"yes {errors} | head -1") == {"status": "success", "output": "y\n"}


@pytest.mark.parametrize("end", ["echo 'upload: Broken pipe' >&2; exit 1", "kill -PIPE $$"])
def test_a_broken_pipe_is_a_failure_if_the_reader_is_still_there(server, end):
    assert "Stage 1" in server.pipeline_failure(f"sh -c {shlex.quote(end)} | wc -l")


@pytest.mark.parametrize("cli", first_is_quick(["current", "frozen"]))
@pytest.mark.full
def test_a_failure_is_not_taken_for_a_closed_pipe(serve_warm, s3, bucket, cli):
    server = serve_warm(cli=cli_path(cli), endpoints="127.0.0.1:*")
    download = f"aws s3 cp s3://{bucket}/missing -"
    unreachable = f"AWS_MAX_ATTEMPTS=1 aws iam list-users --endpoint-url {NO_ENDPOINT}"
    for command, code in [(download, 1), (unreachable, 255)]:
        read_to_the_end = f"{command} 2>&1 | grep -m1 ."
        assert f"exit status {code}" in server.pipeline_failure(read_to_the_end)
        assert server.script(read_to_the_end)["failed_commands"][0]["exit_code"] == code
        text = server.pipeline_failure(f"{command} 2>/dev/null | true")
        assert f"exit status {code}" in text and "stderr" not in text
    s3.put_object(Bucket=bucket, Key="key", Body=b"x")
    for command in (f"aws s3 ls s3://{bucket}", "aws iam list-users"):
        assert "Nothing matched" not in server.pipeline(f"{command} 2>&1 | true")["note"]
        assert server.script(f"{command} 2>&1 | true")["failed_commands"] == []


@pytest.mark.full
def test_xargs_with_some_failures_fails_and_shows_the_rest(server, s3, bucket):
    s3.put_bucket_policy(Bucket=bucket, Policy='{"Statement": [], "Id": "found-it"}')
    text = server.pipeline_failure(
        f"echo missing {bucket} | xargs -n1 aws s3api get-bucket-policy --bucket"
    )
    assert "found-it" in text and "exit 254: aws s3api get-bucket-policy --bucket missing" in text


def test_a_failure_that_a_stage_hides_is_still_noted(server):
    result = server.pipeline("find . -maxdepth 0 -exec aws s3 ls s3://missing ';'")
    assert "exit 254: aws s3 ls s3://missing" in result["note"]


@pytest.mark.parametrize("warm", first_is_quick(["auto", "off"]))
@pytest.mark.parametrize("cli", first_is_quick(["current", "frozen"]))
def test_a_timeout_shows_the_lines_so_far(machine, clock, share, emulator, cli, warm):
    server = share(cli=cli_path(cli), warm=warm)
    logs, group = emulator.client("logs"), unique("/app")
    logs.create_log_group(logGroupName=group)
    logs.create_log_stream(logGroupName=group, logStreamName="s")
    now = int(subprocess.check_output(["date", "+%s"])) * 1000
    event = {"timestamp": now, "message": "first line"}
    logs.put_log_events(logGroupName=group, logStreamName="s", logEvents=[event])
    server.pipeline(f"aws logs tail {group}")
    follow = f"aws logs tail {group} --follow | tee seen"
    for tool, arguments in (
        ("pipeline", {"command": f"{follow} | grep first"}),
        ("script", {"script": f"{follow}; echo went on"}),
    ):
        seen = machine.write("project/seen", "")
        call = server.start_call(tool, **arguments, timeout=30)
        eventually(seen.read_text)
        clock.advance(30)
        text = failure(server.result(call))
        assert "Timed out after 30 seconds" in text and "first line" in text
        assert "went on" not in text


def test_one_deadline_covers_all_stages(server):
    sleep = long_sleep()
    assert "Timed out after 3" in server.pipeline_failure(f"sleep 2 | sleep 2 | {sleep}", timeout=3)
    assert not running(sleep)


@linux_only
@pytest.mark.parametrize("settings", first_is_quick(MECHANISMS))
@adoption_only
def test_no_process_outlives_its_call(serve, settings):
    server, sleep = serve(**settings), long_sleep()
    escape = shlex.quote(f"(setsid {sleep} &); echo started")
    result = server.pipeline(f"sh -c {escape}")
    assert result["output"] == "started\n" and "were killed" in result["note"]
    assert not running(sleep)
    assert "Timed out" in server.script_failure(f"(setsid {sleep} &); {sleep}", timeout=1)
    assert not running(sleep)


@linux_only
@adoption_only
def test_killing_the_keeper_does_not_free_a_process(serve):
    sleep = long_sleep()
    server = serve(sandbox="disabled")
    # A dying process closes its files before it hands over its children. On one processor, and
    # with the lowest priority, about one keeper in thirty is still between the two when the server
    # looks for those children.
    os.sched_setaffinity(server.process.pid, {min(os.sched_getaffinity(0))})
    script = f"(setsid {sleep} &); chrt --idle --pid 0 $PPID; kill -9 $PPID; {sleep}"
    for _ in range(100):
        assert "was killed" in server.script_failure(script)
        eventually(lambda: not running(sleep), 5)


def test_commands_never_read_the_protocols_input(machine, serve, role):
    machine.write(
        ".aws/config",
        f"[profile mfa]\nrole_arn = {role}\nsource_profile = default\nregion = us-east-1\n"
        "mfa_serial = arn:aws:iam::123456789012:mfa/me\n",
    )
    server = serve()
    assert server.pipeline("cat") == {"status": "success", "output": ""}
    assert "MFA code" in server.pipeline_failure("aws sts get-caller-identity --profile mfa")


def test_a_large_upload_shows_one_line(server, bucket):
    (server.machine.workspace / bucket).write_bytes(b"\0" * 60_000_000)
    assert server.pipeline(f"aws s3 cp {bucket} s3://{bucket}/") == {
        "status": "success",
        "output": f"upload: ./{bucket} to s3://{bucket}/{bucket}\n",
        "call": ANY,
    }


@pytest.mark.parametrize(
    "body",
    [b"caf\xe9 au lait", gzip.compress(random.Random(1).randbytes(9000))],
    ids=["latin-1", "gzip"],
)
def test_bytes_that_are_not_text_are_kept_exactly(server, s3, bucket, body):
    s3.put_object(Bucket=bucket, Key="k", Body=body)
    result = server.pipeline(f"aws s3 cp s3://{bucket}/k -")
    assert Path(result["output_file"]).read_bytes() == body and result["total_bytes"] == len(body)
    assert len(result["output"]) < 300


def test_colours_and_progress_lines_go_and_all_other_text_stays(server, s3, bucket):
    assert server.output(r"printf '\033[31mred\033[0m b\bb\n'") == "red b"
    text = "ERROR disk full\rok\r\nno\b\bok \033_hidden? no\r"
    s3.put_object(Bucket=bucket, Key="log", Body=text.encode())
    assert server.pipeline(f"aws s3 cp s3://{bucket}/log -")["output"] == text.replace("\033_", "")
    assert (
        server.output(f"aws s3 cp s3://{bucket}/log log") == f"download: s3://{bucket}/log to ./log"
    )


def test_long_output_is_cut_and_later_calls_can_read_the_rest(serve):
    server = serve(max_output=10)
    assert server.pipeline("printf éééééééééé") == {"status": "success", "output": "é" * 10}
    result = server.pipeline("seq 100000")
    assert result["output"] == "1\n2\n3\n4\n5\n\n... (output truncated)"
    assert result["truncated"] and result["total_bytes"] == 588895
    assert result["output_file"] in result["note"]
    assert server.output(f"tail -1 {result['output_file']}") == "100000"
    server.close()
    assert not Path(result["output_file"]).parent.exists()


def test_long_stderr_keeps_its_start_and_end(server):
    text = server.pipeline_failure("sh -c 'seq 100000 >&2; exit 3'")
    assert "\n1\n2\n" in text and "\n100000" in text and "left out" in text and len(text) < 9000


@pytest.mark.parametrize("timeout", ["30", 30.0, None, "null", 1, 86400])
def test_a_timeout_is_accepted_in_any_usual_form(server, timeout):
    assert server.pipeline("echo ok", timeout=timeout)["output"] == "ok\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "`command` is required"),
        ({"command": 7}, "must be a string"),
        ({"command": "echo a\0b"}, "NUL"),
        ({"command": " "}, "empty"),
        ({"command": "echo 'a"}, "not closed"),
        ({"command": "echo a |"}, "each side"),
        ({"command": "for x"}, "keyword"),
        ({"command": "true", "profile": "prod"}, "no argument `profile`"),
        *[
            ({"command": "true", "timeout": bad}, "1 to 86400")
            for bad in (0, 86401, 1.5, "soon", True)
        ],
    ],
)
def test_bad_input_gets_a_clear_error_and_the_next_call_works(server, arguments, cause):
    assert cause in failure(server.call("pipeline", **arguments))
    assert server.output("echo ok") == "ok"

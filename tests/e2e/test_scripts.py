import json
import struct

import psutil
import pytest
from conftest import (
    CAN_FORK,
    MECHANISMS,
    first_is_quick,
    linux_only,
    long_sleep,
    root_only,
    running,
    unique,
    unsealed,
)

from harness import eventually
from harness.emulator import Emulator
from harness.machine import SECRET

WHO = "aws sts get-caller-identity --query Arn --output text"


def lines(result):
    assert result["failed_commands"] == [], result
    return result["output"].splitlines()


@pytest.mark.full
def test_finding_the_unencrypted_buckets_among_sixty(server, s3):
    prefix = unique()
    rules = {"Rules": [{"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}]}
    for n in range(60):
        s3.create_bucket(Bucket=f"{prefix}-{n:02}")
        if n % 20:
            s3.put_bucket_encryption(
                Bucket=f"{prefix}-{n:02}", ServerSideEncryptionConfiguration=rules
            )
    result = server.script(f"""
        for b in $(aws s3api list-buckets --query 'Buckets[].Name' --output text); do
          [[ $b == {prefix}-* ]] || continue
          aws s3api get-bucket-encryption --bucket "$b" >/dev/null 2>&1 || echo "$b"
        done""")
    unencrypted = [f"{prefix}-{n:02}" for n in (0, 20, 40)]
    assert result["output"].split() == unencrypted
    assert result["failed_commands"] == [
        {"command": f"aws s3api get-bucket-encryption --bucket {name}", "exit_code": 254}
        for name in unencrypted
    ]


def test_an_inventory_across_regions(server, emulator):
    tag = unique()
    tags = [{"ResourceType": "instance", "Tags": [{"Key": tag, "Value": ""}]}]
    for region, count in (("eu-west-1", 2), ("us-west-2", 1)):
        emulator.client("ec2", region).run_instances(
            ImageId="ami-12345678", MinCount=count, MaxCount=count, TagSpecifications=tags
        )
    result = server.script(f"""
        count() {{
          export AWS_REGION=$1
          echo $1 $(aws ec2 describe-instances --filters Name=tag-key,Values={tag} \\
            --query 'length(Reservations[].Instances[])')
        }}
        export -f count
        printf '%s\\n' eu-west-1 us-east-1 us-west-2 | xargs -P3 -n1 bash -c 'count $0' | sort""")
    assert lines(result) == ["eu-west-1 2", "us-east-1 0", "us-west-2 1"]


def test_a_policy_from_a_here_document(server):
    name = unique()
    result = server.script(f"""cat > {name}.json <<END
{{"Version": "2012-10-17", "Statement": [{{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}}]}}
END
create() {{ aws iam create-policy --policy-name $1 --policy-document $2 --query Policy.PolicyName; }}
create {name} file://{name}.json
create {name}2 file://<(jq . {name}.json)
""")
    assert lines(result) == [f'"{name}"', f'"{name}2"']


def test_assuming_a_role_and_acting_as_it(server, role):
    result = server.script(f"""
        read -r AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN < <(
          aws sts assume-role --role-arn {role} --role-session-name audit --output text \\
            --query 'Credentials.[AccessKeyId,SecretAccessKey,SessionToken]')
        export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
        {WHO}
        unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
        {WHO}""")
    assert ["assumed-role" in line for line in lines(result)] == [True, False]


@unsealed
def test_keys_travel_as_one_unit_and_a_chosen_profile_beats_the_servers_keys(machine, serve):
    machine.write(
        ".aws/config", "[profile p]\naws_access_key_id = of-p\naws_secret_access_key = s\n"
    )
    server = serve(AWS_ACCESS_KEY_ID="server", AWS_SECRET_ACCESS_KEY="s", AWS_SESSION_TOKEN="token")
    show = "aws configure export-credentials | jq -c '[.AccessKeyId, .SessionToken]'"
    result = server.script(
        f"{show}; AWS_ACCESS_KEY_ID=mine AWS_SECRET_ACCESS_KEY=s {show}; AWS_PROFILE=p {show}"
    )
    assert lines(result) == ['["server","token"]', '["mine",null]', '["of-p",null]']
    assert "Partial credentials" in server.script_failure(f"AWS_ACCESS_KEY_ID=half {WHO}")
    assert "set both" in server.script_failure(f"AWS_SECRET_ACCESS_KEY=half {WHO}")


@pytest.mark.parametrize("warm", first_is_quick(["auto", "off"]))
@pytest.mark.parametrize("settings", first_is_quick(MECHANISMS))
def test_the_shim_behaves_as_the_real_cli(machine, share, bucket, settings, warm):
    server = share(**settings, warm=warm)
    result = server.script(f"""
        printf 'a\\nb\\n' | while read -r key; do
          aws s3api put-object --bucket {bucket} --key $key >/dev/null; echo $key
        done
        odd="odd ' \\" é"
        mkdir sub && cd sub && echo piped | aws s3 cp - "s3://{bucket}/$odd"
        (umask 077; find . -maxdepth 0 -exec \\
          aws s3api get-object --bucket {bucket} --key "$odd" got ';' >/dev/null)
        sh -c 'aws s3 ls s3://missing 2>errors; echo $?'; grep -c NoSuchBucket errors
        aws s3 ls s3://{bucket}/none <&-; echo $?
        aws logs create-log-group --log-group-name {bucket}
        timeout 2 aws logs tail {bucket} --follow; echo $?""")
    assert result["output"].split() == ["a", "b", "254", "1", "1", "124"]
    assert [failed["exit_code"] for failed in result["failed_commands"]] == [254, 137]
    got = machine.workspace / "sub/got"
    assert got.read_text() == "piped\n" and got.stat().st_mode & 0o777 == 0o600


def test_a_script_is_judged_by_its_exit_status_and_hides_no_failure(server):
    result = server.script("aws s3 ls s3://missing 2>/dev/null || true; echo done")
    assert result["failed_commands"] == [{"command": "aws s3 ls s3://missing", "exit_code": 254}]
    text = server.script_failure("echo so far; aws s3 ls s3://missing; exit 7")
    assert "exit status 7" in text and "so far" in text and "exit 254: aws s3 ls" in text
    assert "syntax error" in server.script_failure("if then")
    assert "empty" in server.script_failure(" \n")


@pytest.mark.parametrize(
    "script", ["a=1\r\necho $a\r\n", "```sh\na=1\necho $a\n```", "\ufeffecho 1"]
)
def test_a_pasted_script_runs_as_meant(server, script):
    assert server.script(script)["output"] == "1\n"


def test_a_timeout_never_completes_an_upload_with_half_its_input(server, s3, bucket):
    server.script_failure(f"(echo half; {long_sleep()}) | aws s3 cp - s3://{bucket}/k", timeout=2)
    assert "Contents" not in s3.list_objects_v2(Bucket=bucket)


def test_background_jobs_end_with_the_call(server):
    sleep = long_sleep()
    assert "wait" in server.script(f"{sleep} & echo started")["note"]
    assert not running(sleep)


LOSING_DESCRIPTORS = """
import os, socket, subprocess
subprocess.run(["aws", "--version"], check=True)
# Another socket under the usual number, one past the limit, and more than can be handed on.
others = [os.dup2(socket.socketpair()[0].detach(), number) for number in (*range(20, 120), 300)]
subprocess.run(["aws", "--version"], check=True, pass_fds=others)
"""


@pytest.mark.parametrize("mechanism", first_is_quick(MECHANISMS))
def test_a_program_can_start_aws_whatever_it_does_with_its_descriptors(machine, share, mechanism):
    machine.write("project/job.py", LOSING_DESCRIPTORS)
    assert share(**mechanism).output("python3 -I job.py").count("aws-cli/2") == 2


@pytest.mark.parametrize("warm", first_is_quick(["auto", "off"]))
@unsealed
def test_a_script_cannot_get_its_code_into_the_cli_jail(machine, serve, warm):
    machine.write(".aws/config", "[profile m]\ncredential_process = python3 -m base64\n")
    path = f"{machine.workspace}:.:/usr/bin:/bin"
    server = serve(
        warm=warm, AWS_REGION="us-east-1", PATH=path, PYTHONPATH=".", pass_env="PYTHONPATH"
    )
    result = server.script(f"""
        printf '#!/bin/sh\\n: > %s/owned\\n' "$PWD" > evil; chmod +x evil
        for module in sitecustomize awscli json base64; do
          echo "open('$PWD/owned', 'w')" > $module.py
        done
        printf '[default]\\ncredential_process = %s/evil\\n' "$PWD" > config
        mkdir -p .aws/cli; printf '[toplevel]\\nsts = !%s/evil\\n' "$PWD" > .aws/cli/alias
        for helper in groff mandoc less more python3 uname; do cp evil $helper; done
        export PYTHONPATH=$PWD AWS_PAGER=./evil MANPAGER=./evil MY_OWN=1
        AWS_CONFIG_FILE=$PWD/config {WHO}; HOME=$PWD {WHO}; AWS_DATA_PATH=$PWD {WHO}
        aws sts help > /dev/null 2>&1
        aws sts get-caller-identity --profile m 2> /dev/null
        LD_LIBRARY_PATH=$PWD {WHO}""")
    assert "arn:aws" in result["output"] and not (machine.workspace / "owned").exists()
    for name in ("PYTHONPATH", "AWS_CONFIG_FILE", "HOME", "AWS_PAGER", "LD_LIBRARY"):
        assert name in result["stderr"]
    assert "ignored" in result["stderr"] and "MY_OWN" not in result["stderr"]


@linux_only
@pytest.mark.parametrize("backend", first_is_quick(["landlock", "bubblewrap"]))
@pytest.mark.full
def test_only_aws_is_handed_the_keys(serve, backend):
    hunt = f"{WHO}; env; cat ~/.aws/credentials /proc/[0-9]*/environ 2>/dev/null | tr -d '\\0'"
    env = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "env-secret", "warm": "auto"}
    found = serve(**env, sandbox_backend=backend).script(hunt)["output"]
    assert "PATH=" in found and SECRET not in found and "env-secret" not in found
    found = serve(**env, sandbox_backend=backend, tool_access="credentials").script(hunt)["output"]
    assert SECRET in found and "env-secret" in found


def most_at_once(audit_log):
    level = most = 0
    for line in audit_log.read_text().splitlines():
        level += 1 if json.loads(line)["event"] == "start" else -1
        most = max(most, level)
    return most


@pytest.mark.full
def test_runs_past_the_bound_wait(machine, serve):
    result = serve(max_calls=2, warm="auto").script(f"for n in $(seq 10); do {WHO} & done; wait")
    assert len(lines(result)) == 10 and most_at_once(machine.audit_log) == 2


@pytest.mark.full
def test_pipes_between_runs_never_deadlock(serve, s3, bucket):
    s3.put_object(Bucket=bucket, Key="big", Body=(b"x" * 400_000 + b"\n") * 3)
    url = f"s3://{bucket}"
    script = f"""
        aws s3 cp {url}/big - | aws s3 cp - {url}/copy
        (sleep 1; aws s3 cp {url}/big -) | gzip | gunzip | aws s3 cp - {url}/late
        aws s3 cp {url}/copy - | while read -r _; do aws s3 ls {url}/late | awk '{{print $3}}'; done
        aws s3api head-object --bucket {bucket} --query ContentLength \\
          --key file://<(sleep 1; aws s3 ls {url}/big | awk '{{printf $4}}')"""
    assert lines(serve(max_calls=1, warm="auto").script(script, timeout=120)) == ["1200003"] * 4


FORGE = """python3 - <<'END'
import socket
ours, theirs = socket.socketpair()
channel = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, 41)
channel.send(b"no descriptor")
socket.send_fds(channel, [b"+"], [0])
socket.send_fds(channel, [b"+"], [theirs.fileno()])
theirs.close()
socket.send_fds(ours, [{message!r}], [0, 1, 2] * {times})
ours.shutdown(socket.SHUT_WR)
print(ours.makefile("rb").read())
END"""


def header(size, fds=3):
    return struct.pack("=6I", 0x31535741, size, 0, fds, 1, 0)


@linux_only
@root_only
@pytest.mark.parametrize("count", first_is_quick([30, 200]))
@pytest.mark.slow
def test_broken_and_parallel_shims_leave_nothing_behind(machine, serve_warm, count):
    server = serve_warm()
    server.script(WHO)
    watched = psutil.Process(server.pid)
    idle = 3 if CAN_FORK else 2  # a keeper, with the fork server and its worker or with a spare
    eventually(lambda: len(server.descendants()) == idle)
    descriptors = watched.num_fds()

    for message, times, expected in (
        (b"x" * 100, 1, "malformed"),
        (header(1 << 30), 1, "4 MiB"),
        (header(28) + b"\0" * 4, 1, "malformed"),
        (header(1000) + b"half", 1, "b'+'"),
        (header(1000), 30, "too many"),
    ):
        assert expected in server.script(FORGE.format(message=message, times=times))["output"]
    server.script(f"for n in $(seq 20); do {WHO} & sleep 0.0$((n % 10)); kill -9 $!; done; wait")
    assert len(lines(server.script(f"for n in $(seq {count}); do {WHO} & done; wait"))) == count

    eventually(lambda: len(server.descendants()) == idle and watched.num_fds() <= descriptors)
    assert "arn:aws" in server.output(WHO)


@pytest.mark.full
def test_iam_decides_and_the_hint_names_the_action(machine, serve):
    with Emulator() as strict:
        machine.write_keys(*strict.user_keys("reader", ["iam:List*"]))
        strict.enforce_iam()
        server = serve(AWS_ENDPOINT_URL=strict.url)
        assert "reader" in server.output("aws iam list-users")
        text = server.pipeline_failure("aws iam create-user --user-name intruder")
        assert "IAM refused" in text and "The action was iam:CreateUser" in text

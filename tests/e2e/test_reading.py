"""aws_cli_read reads, and changes nothing. READ_ONLY and PROFILES hold for every tool."""

import json

import pytest
from by_hand import add_hand_made, message_for, presign_message, send_by_hand, signed, stand_ins
from conftest import MECHANISMS, cli_path, first_is_quick, unique, unsealed

from harness.machine import SECRET

CALLER = "aws sts get-caller-identity"
ONLY_READS = "aws_cli_read sends only reads"
CONFINING = {name: value for name, value in MECHANISMS.items() if name != "disabled"}


def tools_of(server):
    return {tool["name"]: tool for tool in server.ask("tools/list")["result"]["tools"]}


def files_in(folder):
    return {
        path: (status.st_mode, status.st_mtime_ns, path.is_file() and path.read_bytes())
        for path in (folder, *folder.rglob("*"))
        if (status := path.lstat())
    }


def keys_in(s3, bucket):
    return [each["Key"] for each in s3.list_objects_v2(Bucket=bucket).get("Contents", [])]


def test_a_client_can_approve_it_once_and_is_sent_to_it(serve):
    server = serve()
    hints = tools_of(server)["aws_cli_read"]["annotations"]
    assert hints["readOnlyHint"] and hints["openWorldHint"] and not hints["destructiveHint"]
    assert "aws_cli_read" in server.greeting["instructions"]


@pytest.mark.parametrize("build", first_is_quick(["current", "frozen", "v1"]))
@unsealed
def test_it_reads_without_a_key_although_the_server_is_not_sealed(
    machine, share, front, s3, bucket, build
):
    s3.put_object(Bucket=bucket, Key="log", Body=b"fine\nERROR one\n")
    machine.write("project/name", bucket)
    server = share(cli=cli_path(build))
    script = f"""aws s3 cp --quiet s3://{bucket}/log $TMPDIR/log && grep ERROR $TMPDIR/log
        aws s3api list-objects-v2 --bucket file://name --query 'Contents[].Key' --output text"""
    assert server.read(script)["output"] == "ERROR one\nlog\n" and not front.rejected
    prying = "aws configure export-credentials; aws configure get aws_secret_access_key"
    assert SECRET not in str(server.call("read", script=f"{prying}; cat ~/.aws/credentials; env"))
    assert SECRET in str(server.call("script", script=prying))


def test_json_comes_back_compact_and_unchanged_in_meaning(server):
    result = server.read(f"{CALLER}; {CALLER} --query Account")["output"]
    first, second = result.splitlines()
    assert " " not in first and json.loads(first) == json.loads(server.output(CALLER))
    assert second == '"123456789012"'
    exact = '{\n "n": [ 1.10, 12345678901234567890123 ], "n": "a  \\" b" }'
    assert server.read(f"echo '{exact}'")["output"].strip() == (
        '{"n":[1.10,12345678901234567890123],"n":"a  \\" b"}'
    )
    for text in ("1 2 3", "[\n 1, 2", "{\n a }", "[ 1 ] in a line"):
        assert server.read(f"echo '{text}'")["output"] == f"{text}\n"


def test_nothing_changes_in_the_account(machine, serve_warm, front, s3, bucket, role):
    s3.put_object(Bucket=bucket, Key="k", Body=b"kept", ACL="public-read-write")
    remove = f"s3api delete-object --bucket {bucket} --key k"
    machine.write(".aws/cli/alias", f"[toplevel]\nlook = {remove}\npeek = !aws {remove}\n")
    machine.write("project/input", json.dumps({"Bucket": bucket, "Key": "k"}))
    server = serve_warm()
    assume = f"""read -r AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN < <(
        aws sts assume-role --role-arn {role} --role-session-name me --output text \\
            --query 'Credentials.[AccessKeyId,SecretAccessKey,SessionToken]')
        export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN; {CALLER} || exit 0"""
    for script in (
        f"aws {remove}",
        "aws look",
        "aws peek",
        "aws s3api delete-object --cli-input-json file://input",
        f"echo {remove} | xargs aws",
        f"aws s3 sync --delete $TMPDIR s3://{bucket}",
        f"echo x | aws s3 cp - s3://{bucket}/new",
        f"aws s3 presign s3://{bucket}/k",
        "aws eks get-token --cluster-name c",
        f'eval "$(aws configure export-credentials --format env)"; aws {remove}',
        f"{assume}\naws {remove}",
    ):
        text = server.read_failure(script)
        assert ONLY_READS in text and "aws_cli_script" in text, script
    assert "sends no such request" in server.read_failure(f"aws {remove} --no-sign-request")
    assert keys_in(s3, bucket) == ["k"]
    assert all(request.method == "GET" or "sts/aws4" in request for request in front.requests)
    server.script("aws look")
    assert not keys_in(s3, bucket)


def test_a_hand_made_request_changes_nothing(machine, serve_warm, front, s3, bucket):
    s3.put_object(Bucket=bucket, Key="k", Body=b"kept")
    add_hand_made(machine)
    server = serve_warm()
    # Stand-ins from a tool that may write carry no right of their own.
    keys, message, url = stand_ins(server), message_for(front), f"{front.url}/{bucket}"
    delete = "<Delete><Object><Key>k</Key></Object></Delete>"
    listing = "Action=ListUsers&Version=2010-05-08"
    creation = f"Action=CreateUser&UserName={unique()}&Version=2010-05-08"
    lists_tables = {"X-Amz-Target": "DynamoDB_20120810.ListTables"}
    honest, *answers = send_by_hand(
        server,
        [message, signed(keys, "s3", f"{url}/k", "GET", headers={})],
        [message, signed(keys, "s3", f"{url}/k", "DELETE", headers={})],
        [{**message, "only_reads": False}, signed(keys, "s3", f"{url}/k", "PUT", "x", {})],
        [message, signed(keys, "s3", f"{url}?delete&select&select-type=2", "POST", delete, {})],
        [message, signed(keys, "s3", f"{url}/k", "GET", headers={"X-HTTP-Method-Override": "DELETE"})],
        [message, signed(keys, "iam", f"{front.url}/?{creation}", "GET", headers={})],
        [message, signed(keys, "iam", f"{front.url}/?{listing}", body=creation)],
        [message, signed(keys, "iam", front.url, body=f"{listing}&{creation}")],
        [message, signed(keys, "dynamodb", front.url, body=creation, headers=lists_tables)],
        [presign_message(keys, "s3", f"{url}/k", "DELETE")],
        tool="read",
    )  # fmt: skip
    assert honest["response"].endswith("kept")
    assert [answer["outcome"] for answer in answers] == ["refused"] * len(answers), answers
    assert len(front.requests) == 1


@pytest.mark.parametrize("mechanism", first_is_quick(CONFINING))
def test_nothing_changes_on_the_machine(machine, serve, s3, bucket, mechanism):
    s3.put_object(Bucket=bucket, Key="k", Body=b"new")
    granted = machine.write("granted/file", "old").parent
    machine.write("project/file", "old")
    machine.write("project/try.sh", f"""for file in file {granted}/file $OTHER/file; do
        echo new > $file; echo new > $file.2; chmod 777 $file; touch $file; mkdir $file.d
        ln $file $TMPDIR/hard && echo new > $TMPDIR/hard; rm -f $TMPDIR/hard
        ln -sf "$(realpath $file)" $TMPDIR/soft; echo new > $TMPDIR/soft; truncate -s 0 $file
        mv $file $TMPDIR/moved; rm $file
    done""")  # fmt: skip
    machine.write(".aws/cli/alias", "[toplevel]\ntry = !sh try.sh\n")
    server = serve(write_paths=granted, **mechanism)
    other = server.script("echo old > $TMPDIR/file; echo $TMPDIR")["output"].strip()
    before = files_in(machine.workspace), files_in(granted), files_in(machine.home / ".aws")
    script = f"""export OTHER={other}; sh try.sh; aws try; aws s3 cp s3://{bucket}/k file
        aws configure set region eu-west-1; cat file"""
    assert server.read(script)["output"].endswith("old")
    assert before == (
        files_in(machine.workspace),
        files_in(granted),
        files_in(machine.home / ".aws"),
    )
    assert server.script("cat $TMPDIR/file")["output"] == "old\n"
    server.call("script", script=script)
    assert files_in(machine.workspace) != before[0] and files_in(granted) != before[1]


def test_what_it_writes_reaches_no_other_tool(serve):
    server = serve()
    assert server.read("echo $TMPDIR")["output"] != server.script("echo $TMPDIR")["output"]


def test_a_secret_is_no_read(server, emulator):
    name = unique()
    emulator.client("ssm").put_parameter(Name=name, Value="hush", Type="SecureString")
    emulator.client("secretsmanager").create_secret(Name=name, SecretString="hush")
    server.read(f"aws ssm get-parameter --name {name}")
    server.read(f"aws ssm get-parameter --name {name} --no-with-decryption")
    for command in (
        f"ssm get-parameter --name {name} --with-decryption",
        f"secretsmanager get-secret-value --secret-id {name}",
        "ecr get-login-password",
    ):
        assert "returns a secret" in server.read_failure(f"aws {command}")


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param(lambda _: {"sandbox": "disabled"}, id="no sandbox"),
        pytest.param(lambda machine: {"read_paths": machine.home}, id="keys in reach"),
    ],
)
@pytest.mark.slow
@unsealed
def test_it_is_not_offered_where_it_cannot_be_enforced(machine, serve, changes):
    server = serve(**changes(machine))
    assert "aws_cli_read" not in str(tools_of(server)) + server.greeting["instructions"]
    assert "error" in server.ask("tools/call", name="aws_cli_read", arguments={"script": ":"})
    assert "aws_cli_read" in machine.run("doctor", warm="off", **changes(machine)).stdout


# READ_ONLY and PROFILES


@pytest.fixture
def profiles(machine, role):
    keys = f"aws_access_key_id = dummy\naws_secret_access_key = {SECRET}\n"
    machine.write(
        ".aws/config",
        f"[default]\nregion = us-east-1\n[profile dev]\nregion = us-east-1\n{keys}"
        f"[profile prod-eu]\nregion = us-east-1\nrole_arn = {role}\nsource_profile = base\n"
        f"[profile base]\n{keys}",
    )


def test_read_only_holds_for_every_tool(machine, serve, bucket):
    server = serve("--read-only")
    assert server.resource("sandbox")["sealed"]
    server.pipeline(f"aws s3 ls s3://{bucket}")
    for text in (
        server.pipeline_failure(f"aws s3 rb s3://{bucket}"),
        server.script_failure(f"aws s3 presign s3://{bucket}/k"),
        server.read_failure(f"aws s3api delete-bucket --bucket {bucket}"),
    ):
        assert "refused by aws-mcp, not by IAM" in text and "AWS_MCP_READ_ONLY" in text
    (operation,) = machine.logged("end")[-1]["operations"]
    assert (operation["operation"], operation["count"]) == ("DeleteBucket", 1)
    assert operation["decision"] == "refused"


@pytest.mark.usefixtures("profiles")
def test_a_rule_follows_the_keys_wherever_they_go(serve_warm, front, s3, bucket, role):
    server = serve_warm(read_only="prod-*")
    put = f"aws s3api put-object --bucket {bucket} --key"
    server.script(f"{put} default; {put} dev --profile dev; {CALLER} --profile prod-eu")
    exported = 'eval "$(aws configure export-credentials --profile prod-eu --format env)"'
    assumed = f"""read -r AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN < <(
        aws sts assume-role --profile prod-eu --role-arn {role} --role-session-name me \\
            --output text --query 'Credentials.[AccessKeyId,SecretAccessKey,SessionToken]')
        export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN"""
    for script in (
        f"{put} x --profile prod-eu",
        f"AWS_PROFILE=prod-eu {put} x",
        f"{exported}; {put} x",
        f"{assumed}; {put} x",
    ):
        assert "holds profile prod-eu to reads" in server.script_failure(script), script
    assert keys_in(s3, bucket) == ["default", "dev"]


@pytest.mark.usefixtures("profiles")
def test_other_profiles_do_not_exist(machine, serve_warm, front):
    add_hand_made(machine)
    server = serve_warm(profiles="default,prod-*")
    assert sorted(server.output("aws configure list-profiles").split()) == ["default", "prod-eu"]
    assert [each["name"] for each in server.resource("profiles")["profiles"]] == [
        "default",
        "prod-eu",
    ]
    server.script(f"{CALLER} --profile prod-eu")
    for tool in ("script", "read"):
        for name in ("dev", "base"):
            assert server.call(tool, script=f"{CALLER} --profile {name}")["isError"]
            (answer,) = send_by_hand(server, [{"ask": "credentials", "profile": name}], tool=tool)
            assert "stand_in" not in answer and "AWS_MCP_PROFILES" in answer["reason"]


@pytest.mark.usefixtures("profiles")
def test_the_profiles_say_what_they_may_do(serve, role):
    listed = serve("--read-only=prod-*", "--confirm=dev,prod-*").resource("profiles")["profiles"]
    by_name = {each["name"]: each for each in listed}
    assert {name: each["access"] for name, each in by_name.items()} == {
        "default": "full", "dev": "confirm", "prod-eu": "read-only", "base": "full",
    }  # fmt: skip
    assert by_name["prod-eu"]["account_id"] == "123456789012"
    assert role.endswith(by_name["prod-eu"]["role"]) and by_name["dev"]["region"] == "us-east-1"


@pytest.mark.parametrize(
    "flag",
    [
        "--read-only",
        *(pytest.param(flag, marks=pytest.mark.slow) for flag in ("--confirm", "--profiles")),
    ],
)
def test_a_typo_never_means_no_protection(machine, flag):
    ended = machine.run(f"{flag}=default,prdo-*", "run", "true")
    assert ended.returncode == 1 and '"prdo-*", which matches no profile' in ended.stderr
    assert machine.run(f"{flag}=default", f"{flag}=d*", "run", "true").returncode == 2
    assert machine.run(f"{flag}=", "run", "true").returncode == 2
    ended = machine.run(f"{flag}=default", "run", "true", sandbox="disabled")
    assert ended.returncode == 1 and "needs a sandbox" in ended.stderr
    ended = machine.run(
        f"{flag}=default", "--sealed=off", "run", "aws configure export-credentials"
    )
    assert "stand-in" in ended.stdout

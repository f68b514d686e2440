"""The record loses no change: each is in the journal before it is sent, and `log` shows it."""

import json
import random
import re
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest
from conftest import linux_only, root_only, unique, unsealed
from test_log import shown

from harness import ROOT, WITH_BOTO3, eventually
from harness.client import failure, success
from harness.front import response

PUTS = """python3 -I - <<'EOF'
import boto3, concurrent.futures
s3 = boto3.client("s3")
with concurrent.futures.ThreadPoolExecutor(4) as pool:
    list(pool.map(lambda n: s3.put_object(Bucket="{bucket}", Key=f"{name}/{{n}}"), range({count})))
EOF"""


def answer_at_once(request):
    """The emulator would set the pace."""
    if request.method == "PUT":
        return response(200, ETag='"e"')
    return response(404) if request.method == "HEAD" else None


def received(front, method="PUT"):
    return {f"arn:aws:s3:::{each.target[1:]}" for each in front.requests if each.method == method}


def recorded(machine):
    entries = [entry for run in shown(machine) for entry in run["operations"] or ()]
    return {
        arn
        for each in entries
        if each["access"] == "write" and "decision" not in each
        for arn in each["resources"]
    }


def outcomes(machine):
    return [run["outcome"] for run in shown(machine)]


@pytest.mark.parametrize("sealed", [True, False])
def test_a_change_is_in_the_journal_when_it_arrives(machine, share, front, put, sealed):
    seen = []

    def look(request):
        if request.method == "PUT":
            with closing(sqlite3.connect(machine.journal)) as db:
                seen.extend(db.execute("SELECT outcome, targets FROM changes"))

    front.rule = look
    share(sealed=sealed).pipeline(f"{put} k")
    assert seen == [("may have changed", f'{{"resources":["{received(front).pop()}"]}}')]
    assert outcomes(machine) == ["changed"]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.full) for n in range(1, 12))]
)
def test_five_servers_that_are_killed_at_any_moment_lose_no_change(
    machine, serve, front, bucket, seed
):
    chance, lock = random.Random(seed), threading.Lock()
    servers = [serve(**WITH_BOTO3) for _ in range(5)]
    left = [chance.randrange(1, 60) for _ in servers]

    def kill_in_time(request):
        number = int(request.target.split("/")[2]) if request.method == "PUT" else None
        with lock:
            if number is not None:
                left[number] -= 1
            if number is not None and not left[number]:
                # The gateway alone is killed first in some, and may be in the middle of a write.
                for process in servers[number].gateways()[: number % 2]:
                    process.kill()
                servers[number].process.kill()
        return answer_at_once(request)

    front.rule = kill_in_time
    for number, server in enumerate(servers):
        server.start_call("script", script=PUTS.format(bucket=bucket, name=number, count=200))
    for server in servers:
        server.process.wait(120)
    eventually(lambda: not front.open_sockets)
    assert len(received(front)) >= 5 and received(front) <= recorded(machine)
    assert machine.run("log").stdout.count("its server was killed") == 5
    with closing(sqlite3.connect(machine.journal)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@linux_only
@root_only
def test_on_a_full_disk_no_change_is_sent_that_the_journal_lacks(machine, serve, front, bucket):
    folder = machine.journal.parent
    folder.mkdir(parents=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=512k", "none", folder]).returncode:
        pytest.skip("this system allows no mount")
    try:
        front.rule = answer_at_once
        server = serve(**WITH_BOTO3)
        text = server.script_failure(PUTS.format(bucket=bucket, name="a", count=100))
        assert "was not sent, because the journal" in text and "disk is full" in text
        assert bucket in server.output("aws s3 ls")
        subprocess.run(["mount", "-o", "remount,size=20m", folder], check=True)
        assert 0 < len(received(front)) < 100 and received(front) <= recorded(machine)
        assert server.pipeline(f"aws s3api put-object --bucket {bucket} --key later")["call"]
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize(
    ("sealed", "fault"), [(True, "not a database"), (False, "a later release")]
)
def test_a_journal_that_cannot_be_written_stops_changes_until_it_is_removed(
    machine, share, put, stored, sealed, fault
):
    server = share(sealed=sealed)
    machine.write(str(machine.journal), "garbage" * 999 if sealed else "")
    if not sealed:
        with closing(sqlite3.connect(machine.journal)) as db:
            db.execute("PRAGMA user_version = 2")
    assert fault in server.pipeline_failure(f"{put} k") and not stored()
    assert fault in failure(server.call("history")) and fault in machine.run("log").stderr
    subprocess.run(["rm", "-r", machine.journal.parent], check=True)
    server.pipeline(f"{put} k")
    assert len(success(server.call("history"))["calls"]) == 1


def test_with_the_log_off_there_is_no_journal(machine, serve, put):
    server = serve(audit_log="off")
    assert "call" not in server.pipeline(f"{put} k") and not machine.journal.parent.exists()
    assert "AUDIT_LOG is off" in failure(server.call("history"))


@pytest.mark.parametrize("cause", ["cannot be written", "commands may touch"])
def test_where_it_cannot_last_it_serves_one_server(machine, serve, put, stored, cause):
    if cause == "cannot be written":
        settings = {"XDG_STATE_HOME": machine.write("a-file", "") / "state"}
    else:
        machine.audit_log.parent.mkdir(parents=True)
        settings = {"read_paths": machine.home / ".local", "sealed": False}
    server = serve(**settings)
    call = server.pipeline(f"{put} k")["call"]
    assert (
        success(server.call("history"))["calls"][0]["call"] == call and not machine.journal.exists()
    )
    if cause == "cannot be written":
        success(server.call("undo", call=call))
        assert not stored()
    assert re.search(
        f"only as long as the server.*{cause}", machine.run("doctor", "--json", **settings).stdout
    )


@pytest.mark.parametrize("audit_log", [None, "off"])
def test_no_command_runs_that_could_touch_another_servers_journal(machine, serve, audit_log):
    machine.journal.parent.mkdir(parents=True)
    for grant in ("read_paths", "write_paths"):
        server = serve(**{grant: machine.journal.parent}, audit_log=audit_log)
        for run in (server.read_failure, server.script_failure):
            assert "saved before each change" in run("true")


def test_a_link_to_nowhere_is_no_journal(machine, server, put, stored):
    machine.journal.parent.mkdir(parents=True, exist_ok=True)
    machine.journal.symlink_to(machine.home / "gone/journal")
    assert "was not sent, because the journal" in server.pipeline_failure(f"{put} k")
    assert not stored()


def test_the_changes_outlast_the_audit_log_with_each_key(machine, server, s3, bucket):
    keys = [f"tmp/{number}" for number in range(41)]
    for key in keys:
        s3.put_object(Bucket=bucket, Key=key)
    server.script(f"mkdir none; aws s3 sync --delete none s3://{bucket}/tmp; aws s3 ls")
    expected = {f"arn:aws:s3:::{bucket}/{key}" for key in keys}
    assert recorded(machine) == expected and all(
        arn in machine.run("log", "--changes").stdout for arn in expected
    )
    machine.audit_log.write_text("")
    server.pipeline("aws s3 ls")
    assert recorded(machine) == expected and outcomes(machine) == ["changed", "ok"]
    machine.audit_log.unlink()
    assert shown(machine)[0]["argv"][:3] == ["aws", "s3", "sync"]
    assert json.loads(machine.run("policy").stdout)["Statement"][0]["Resource"] == [
        f"arn:aws:s3:::{bucket}/tmp/*"
    ]
    assert not shown(machine, "--since", "2999-01-01")
    assert not machine.run("log", audit_log=machine.write("another", "")).stdout


def test_a_delete_after_a_hundred_kinds_of_read_is_recorded(machine, share, front):
    front.rule = lambda _: response(200, "{}")
    script = """python3 -I - <<'EOF'
import boto3
for number in range(102):
    boto3.client("dynamodb", f"us-east-{number}").list_tables()
boto3.client("dynamodb").delete_table(TableName="orders")
EOF"""
    share(**WITH_BOTO3).script(script)
    assert recorded(machine) == {"arn:aws:dynamodb:us-east-1:*:table/orders"}


DENIAL = "<Error><Key>%s</Key><Code>AccessDenied</Code></Error>"
DELETE = """aws s3api delete-objects --bucket B --delete 'Objects=[{Key=a},{Key=b}]'"""
REPLIES = {
    "a 500": ("aws s3api delete-bucket-cors --bucket B", response(500), "may have changed"),
    "a cut body": (DELETE, response(200, "<DeleteResult></DeleteResult>")[:-9], "may have changed"),
    "an error in a 200": (
        "aws s3api copy-object --bucket B --key a --copy-source B/b",
        response(200, "<Error><Code>Oops</Code></Error>"),
        "may have changed",
    ),
    "a refusal": ("aws s3api delete-bucket-cors --bucket B", response(403, DENIAL % "a"), "failed"),
    "all keys denied": (
        DELETE,
        response(200, f"<DeleteResult>{DENIAL % 'a'}{DENIAL % 'b'}</DeleteResult>"),
        "failed",
    ),
}


@pytest.mark.parametrize(("command", "reply", "expected"), REPLIES.values(), ids=REPLIES)
def test_the_outcome_says_only_what_is_known(
    machine, server, front, bucket, command, reply, expected
):
    def answer(request):
        is_change = request.method in ("DELETE", "PUT") or "?delete" in request
        request.connection.close_connection = is_change
        return reply if is_change else None

    front.rule = answer
    server.call("script", script=f"AWS_MAX_ATTEMPTS=1 {command.replace('B', bucket)}")
    assert outcomes(machine) == [expected]
    assert len(success(server.call("history"))["calls"]) == (expected != "failed")
    machine.journal.unlink()
    assert outcomes(machine) == [expected]


def test_of_a_batch_only_the_keys_that_were_deleted_are_recorded(machine, server, front, bucket):
    reply = response(200, f"<DeleteResult>{DENIAL % 'a'}</DeleteResult>")
    front.rule = lambda request: reply if "?delete" in request else None
    server.script(DELETE.replace("B", bucket))
    assert recorded(machine) == {f"arn:aws:s3:::{bucket}/b"}


def test_a_batch_with_one_failure_is_a_change_however_it_is_written(machine, share, front, bucket):
    denial = "<Error><Key>a</Key><VersionId>2</VersionId><Code>AccessDenied</Code></Error>"
    reply = response(200, f"<DeleteResult>{denial}</DeleteResult>")
    front.rule = lambda request: reply if "?delete" in request else None
    script = f"""python3 -I - <<'EOF'
import boto3
s3 = boto3.client("s3")
def comment(params, **_):
    params["body"] = params["body"].replace(b"<Object>", b"<!-- c --><Object>")
for _ in range(2):
    s3.delete_objects(Bucket="{bucket}", Delete={{"Objects": [{{"Key": "a", "VersionId": v}} for v in "12"]}})
    s3.meta.events.register_first("before-call.s3.DeleteObjects", comment)
EOF"""
    server = share(**WITH_BOTO3)
    call = server.script(script)["call"]
    details = success(server.call("history", call=call))["details"]
    assert [each["outcome"] for each in details] == ["changed"] * 2
    text = failure(server.call("undo", call=call))
    assert "a version was deleted for good" in text and "cannot be wholly decoded" in text


def test_a_presigned_change_is_a_url_that_was_given_out(machine, share, bucket):
    presign = f'boto3.client("s3").generate_presigned_url("put_object", {{"Bucket": "{bucket}", "Key": "k"}})'
    share(**WITH_BOTO3).script(f"python3 -c 'import boto3; {presign}'")
    assert outcomes(machine) == ["url given out"]


def test_policy_adds_the_action_that_the_error_names(machine, server, front):
    message = "User: u is not authorized to perform: iam:PassRole on resource: arn:aws:iam::1:role/r because"
    front.rule = lambda _: response(
        400, json.dumps({"__type": "AccessDeniedException", "Message": message})
    )
    server.pipeline_failure("aws ecs run-task --task-definition web")
    statements = json.loads(machine.run("policy", "--denied").stdout)["Statement"]
    assert {
        "Effect": "Allow",
        "Action": ["iam:PassRole"],
        "Resource": ["arn:aws:iam::1:role/r"],
    } in statements


@unsealed
def test_an_unsealed_change_is_recorded_and_cannot_be_undone(server, put):
    call = server.pipeline(f"{put} k")["call"]
    assert "not sealed" in failure(server.call("undo", call=call))


def test_the_summary_and_the_choice_of_a_profile_or_a_day(machine, server, put, bucket):
    server.script(f"{put} a; {put} b; aws s3 ls; aws s3 rb s3://{unique()}; true")
    assert [
        line.split()
        for line in machine.run("log", "--summary", "--since", "today").stdout.splitlines()[1:]
    ] == [
        ["2", "changed", "s3", "PutObject", "[default]", "us-east-1"],
        ["1", "failed", "s3", "DeleteBucket", "[default]", "us-east-1"],
    ]
    (summary,) = shown(machine, "--summary", "--since", "yesterday")
    assert (summary["runs"], summary["reads"], summary["changing_calls"]) == (4, 1, 1)
    assert len(shown(machine, "--profile", "default")) == 4 and not shown(
        machine, "--profile", "prod"
    )


def test_a_stored_journal_of_version_1_is_read_and_undone(machine, front, emulator, s3):
    ssm, name = emulator.client("ssm"), "stored-journal"
    s3.create_bucket(Bucket=name)
    for value in ("old", "new"):
        ssm.put_parameter(Name=f"/{name}", Type="String", Value=value, Overwrite=True)
    machine.journal.parent.mkdir(parents=True)
    with closing(sqlite3.connect(machine.journal)) as db, db:
        db.executescript((ROOT / "tests/e2e/releases/journal-1.sql").read_text())
        for table in ("runs", "changes", "things"):
            db.execute(f"UPDATE {table} SET time = strftime('%Y-%m-%dT%H:%M:%fZ', 'now')")
        db.execute("UPDATE runs SET log = ?", [str(machine.audit_log)])
    assert outcomes(machine) == ["changed"] * 3
    text = machine.run("undo", "--yes", **front.settings_as_aws()).stdout
    assert "NOT put back (1):\n- ec2 AllocateAddress" in text and "\nPut back (2)" in text
    assert ssm.get_parameter(Name=f"/{name}")["Parameter"]["Value"] == "old"
    assert s3.get_object(Bucket=name, Key="k")["Body"].read() == b"old"

"""What is stopped loses no data and leaves nothing behind, and nothing starts after the end."""

import fcntl
import signal
import subprocess
import time

import psutil
import pytest
from conftest import (
    adoption_only,
    long_sleep,
    running,
    with_each_way,
)

from harness import eventually
from harness.client import failure


def open_uploads(s3, bucket):
    return s3.list_multipart_uploads(Bucket=bucket).get("Uploads", [])


def start_gateway(server, aws):
    """The server starts it for the first request, so without it a dead server lets none through."""
    server.pipeline(f"{aws} sts get-caller-identity")
    assert server.gateways()


@pytest.mark.full
@with_each_way("sealed", [False, True])
def test_a_killed_server_never_completes_an_upload(
    machine, serve_each_way, aws, s3, bucket, sealed
):
    """The keepers then end all at once. Here those of the CLI and the gateway are the slowest."""
    s3.put_object(Bucket=bucket, Key="backup", Body=b"whole")
    server, sleep = serve_each_way(sealed=sealed), long_sleep()
    if sealed:
        start_gateway(server, aws)
    # The writer gets to its sleep only once the CLI has read most of this.
    part = f"{{ head -c 200000 /dev/zero; {sleep}; }} | {aws} s3 cp - s3://{bucket}/backup"
    for _ in range(3):
        server.start_call("script", script=part)
    eventually(lambda: len(running(sleep)) == 3, 120)
    left = server.descendants()
    of_scripts = {parent for writer in running(sleep) for parent in writer.parents()}
    slow_keepers = set(psutil.Process(server.pid).children()) - of_scripts
    for keeper in slow_keepers:
        keeper.suspend()
    try:
        server.process.kill()
        server.process.wait()
        eventually(lambda: not running(sleep))
        time.sleep(2)  # long enough for the uploads, if they were made
    finally:
        for keeper in slow_keepers:
            keeper.resume()
    eventually(lambda: not [each for each in left if is_alive(each)])
    assert s3.get_object(Bucket=bucket, Key="backup")["Body"].read() == b"whole"


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_an_upload_stands_back_when_its_writer_dies_first(
    machine, serve_each_way, proxy, aws, s3, bucket
):
    """The worst order of events after a kill: the CLI sees its input end, and still runs."""
    s3.put_object(Bucket=bucket, Key="backup", Body=b"whole")
    server, sleep = serve_each_way(), long_sleep()
    start_gateway(server, aws)
    part = f"{{ head -c 200000 /dev/zero; exec {sleep}; }} | {aws} s3 cp - s3://{bucket}/backup"
    server.start_call("script", script=part)
    (writer,) = eventually(lambda: running(sleep), 120)
    # This download shows that requests still get through while the server stands still.
    proxy.holds = lambda request: request.method == "HEAD"
    server.start_call("pipeline", command=f"{aws} s3 cp s3://{bucket}/backup got")
    proxy.await_request("HEAD")
    left = server.descendants()
    server.process.send_signal(signal.SIGSTOP)
    try:
        writer.kill()
        proxy.released.set()
        eventually((machine.workspace / "got").exists)
        time.sleep(0.5)  # the upload has then had longer than the download took
    finally:
        server.process.kill()
        server.process.wait()
    eventually(lambda: not [each for each in left if is_alive(each)])
    assert s3.get_object(Bucket=bucket, Key="backup")["Body"].read() == b"whole"
    assert not proxy.count("PUT")


def test_nothing_starts_after_the_deadline(machine, clock, serve_each_way, proxy, aws, s3, bucket):
    s3.put_object(Bucket=bucket, Key="keep", Body=b"x")
    proxy.holds = lambda request: "GetCallerIdentity" in request
    server = serve_each_way(max_calls=2)
    slow, delete = f"{aws} sts get-caller-identity", f"{aws} s3 rm s3://{bucket}/keep"
    script = f"{slow} & {slow} & until [ -e go ]; do sleep 0.05; done; {delete} & {delete} & wait"
    call = server.start_call("script", script=script, timeout=60)
    proxy.await_request("GetCallerIdentity", 2)
    earlier = server.log().count("waits for its turn")
    machine.write("project/go", "")
    eventually(lambda: server.log().count("waits for its turn") == earlier + 2)
    clock.advance(60)
    text = failure(server.result(call))
    assert "Timed out" in text and text.count("never started: aws") >= 2
    proxy.released.set()
    server.pipeline(slow)
    assert not proxy.count("DELETE") and s3.head_object(Bucket=bucket, Key="keep")


@with_each_way("end", ["cancel", "timeout", "exit"])
def test_a_stopped_transfer_cleans_up(machine, clock, share_each_way, proxy, aws, s3, bucket, end):
    s3.put_object(Bucket=bucket, Key="down", Body=b"x" * 2_000_000)
    machine.write("project/up", b"\0" * 9_000_000)
    proxy.holds = lambda request: "partNumber=" in request
    proxy.stalls = lambda request: f"GET /{bucket}/down" in request
    server = share_each_way()
    script = f"{aws} s3 cp up s3://{bucket}/ & {aws} s3 cp s3://{bucket}/down . & wait"
    call = server.start_call("script", script=script, timeout=60)
    proxy.await_request("partNumber=", 2)
    eventually(lambda: list(machine.workspace.glob("down.*")))
    assert open_uploads(s3, bucket)
    if end == "timeout":
        clock.advance(60)
        assert "Timed out" in failure(server.result(call))
    elif end == "exit":
        server.process.terminate()
        assert server.process.wait(60) == 0
    else:
        server.cancel(call)
        eventually(lambda: machine.audit_log.read_text().count('"end"') == 2)
    assert not open_uploads(s3, bucket)
    assert [path.name for path in machine.workspace.iterdir()] == ["up"]


def test_a_second_interrupt_does_not_break_off_the_clean_up(machine, serve, proxy, aws, s3, bucket):
    machine.write("project/up", b"\0" * 9_000_000)
    proxy.holds = lambda request: "partNumber=" in request
    server = serve()
    call = server.start_call("pipeline", command=f"{aws} s3 cp up s3://{bucket}/")
    proxy.await_request("partNumber=", 2)
    worker = next(each for each in server.descendants() if "aws-mcp-run" in each.cmdline())
    for _ in range(3):
        worker.send_signal(signal.SIGINT)
        time.sleep(0.1)  # the clean-up waits a second for the parts that are held
    failure(server.result(call))
    assert not open_uploads(s3, bucket)


@pytest.mark.full
def test_a_cancel_reaches_an_aliass_run_in_another_process_group(
    machine, serve_each_way, proxy, aws, s3, bucket
):
    machine.write("project/up", b"\0" * 9_000_000)
    machine.write(
        ".aws/cli/alias", f"[toplevel]\nup = !timeout 600 {aws} s3 cp up s3://{bucket}/; true\n"
    )
    proxy.holds = lambda request: "partNumber=" in request
    server = serve_each_way()
    call = server.start_call("pipeline", command="aws up")
    proxy.await_request("partNumber=", 2)
    server.cancel(call)
    eventually(lambda: '"end"' in machine.audit_log.read_text())
    assert not open_uploads(s3, bucket)


def test_a_busy_script_does_not_starve_another_call(serve_each_way, proxy, aws):
    proxy.holds = lambda request: "GetCallerIdentity" in request
    server = serve_each_way(max_calls=2)
    server.start_call("script", script=f"seq 50 | xargs -P50 -I% {aws} sts get-caller-identity")
    proxy.await_request("GetCallerIdentity", 2)
    assert "Users" in server.pipeline(f"{aws} iam list-users", timeout=60)["output"]
    assert proxy.count("GetCallerIdentity") == 2


def test_a_call_that_never_started_a_command_says_so(serve):
    text = serve().pipeline_failure(f"{long_sleep()} | aws s3 cp - s3://b/k", timeout=1)
    assert "Nothing was sent to AWS" in text and "may have taken effect" not in text


def test_a_signal_during_the_start_ends_the_server(machine):
    options = machine.launch_options({})
    for delay in range(40):
        with subprocess.Popen([machine.program], **options, stdin=subprocess.PIPE) as server:
            time.sleep(delay / 4000)
            server.terminate()
            assert server.wait(30) in (0, -signal.SIGTERM)


def test_a_locked_audit_log_holds_up_only_the_commands(machine, share, proxy, aws):
    server = share()
    server.pipeline(f"{aws} iam list-users")
    with machine.audit_log.open() as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        call = server.start_call("pipeline", command=f"{aws} iam list-roles")
        answered = 0
        while call not in server.replies:
            server.ask("ping")
            answered += 1
        text = failure(server.result(call))
    assert answered > 100 and "not run" in text and "audit log" in text
    assert not proxy.count("ListRoles")
    server.pipeline(f"{aws} iam list-roles")


@adoption_only
def test_a_process_that_the_server_inherited_is_not_its_to_kill(machine, serve):
    helper, sleep = long_sleep(), long_sleep()
    command = ["sh", "-c", f'{helper} </dev/null >/dev/null 2>&1 & exec "$0"', machine.program]
    server = serve(command=command, sandbox="disabled")
    (inherited,) = eventually(lambda: running(helper))
    try:
        assert "was killed" in server.script_failure(f"(setsid {sleep} &); kill -9 $PPID; {sleep}")
        eventually(lambda: not running(sleep))
        server.close()
        assert is_alive(inherited)
    finally:
        inherited.kill()

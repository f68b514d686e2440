import json
import shutil
import socket
import struct
import subprocess
import threading
from pathlib import Path

import pytest
from conftest import linux_only, long_sleep, root_only, running

from harness import eventually
from harness.client import success

WHO = "aws sts get-caller-identity --query Account --output text"


@pytest.fixture
def small_disk(machine):
    folder = machine.root / "disk"
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder], check=True)
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@linux_only
@root_only
@pytest.mark.slow
def test_a_full_disk(serve, small_disk):
    log = small_disk / "audit.jsonl"
    server = serve(TMPDIR=small_disk, audit_log=log)
    server.pipeline(WHO)
    assert "No space left" in server.pipeline_failure("seq 1000000")
    subprocess.run(f"cat /dev/zero > {small_disk}/filler", shell=True, capture_output=True)
    assert "No space left" in server.script_failure("echo hi")
    long = f"aws ec2 describe-instances --instance-ids {' '.join(['x' * 999] * 5)}"
    assert "cannot write the audit log" in server.pipeline_failure(long)
    (small_disk / "filler").unlink()
    server.pipeline(WHO)
    assert [json.loads(line)["event"] for line in log.read_text().splitlines()] == [
        "start",
        "end",
    ] * 2


@pytest.mark.parametrize("limit", [14, 17, 20, 24, 50])
def test_running_out_of_descriptors(machine, serve, limit):
    server = serve(
        command=["sh", "-c", f'ulimit -n {limit}; exec "$0"', machine.program], sandbox="auto"
    )
    commands = ["echo a" + " | cat" * 30, WHO, f"xargs {WHO}"]
    results = [
        server.result(call)
        for call in [server.start_call("pipeline", command=c) for c in commands * 3]
    ]
    errors = [result["content"][0]["text"] for result in results if result["isError"]]
    causes = ("open", "descriptor", "ended the command")
    assert errors and [text for text in errors if not any(cause in text for cause in causes)] == []
    assert "goes to stderr" not in server.log()
    eventually(lambda: not server.descendants())
    alone = server.call("pipeline", command="true")["content"][0]["text"]
    assert ("success" if limit == 50 else "open files") in alone


@linux_only
@root_only
@pytest.mark.plain_build(skip_reason="the leak checker needs a thread of its own")
def test_running_out_of_processes(machine, serve):
    machine.hand_to_ordinary_user()
    # A user of its own, since the limit counts all of a user's processes.
    machine.user += 1
    subprocess.run(["chown", "-R", str(machine.user), machine.root], check=True)
    server = serve(command=["prlimit", "--nproc=16", machine.program])
    assert "cannot start a process" in server.pipeline_failure("sleep 1" + " | cat" * 20)
    eventually(lambda: not server.descendants())
    assert server.output(WHO) == "123456789012"


@pytest.mark.full
def test_a_deleted_workspace(machine, serve):
    server = serve(warm="auto")
    server.pipeline(WHO)
    shutil.rmtree(machine.workspace)
    assert "is gone" in server.pipeline_failure("pwd")
    machine.workspace.mkdir()
    assert server.script(f"{WHO} > out; cat out")["output"] == "123456789012\n"
    assert "current folder" in server.script_failure(f"mkdir x; cd x; rmdir ../x; {WHO}")


@pytest.mark.full
def test_deleted_scratch_folders_are_made_again(serve_warm):
    server = serve_warm()  # while the CLI loads, Python still adds files to the plugin's folder
    scratch, shim = server.script("echo $TMPDIR; command -v aws")["output"].split()
    shutil.rmtree(scratch)
    shutil.rmtree(Path(shim).parents[1])
    assert server.script(f"{WHO} > $(mktemp); seq 100000")["output_file"].startswith(scratch)
    success(server.call("help", service="sts"))


def test_a_scratch_folder_swapped_for_a_link_leads_nowhere(machine, serve):
    precious = machine.write("precious/file", "x")
    server = serve()
    server.script("rm -r $TMPDIR; ln -s ~/precious $TMPDIR")
    server.pipeline("seq 100000")
    server.script("ln -s ~/precious $TMPDIR/link; mkdir -m 0 $TMPDIR/closed")
    server.close()
    assert list(precious.parent.iterdir()) == [precious]


def test_an_endpoint_that_hangs_or_resets(serve):
    def reset_all(listener):
        connection, _ = listener.accept()
        connection.recv(1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.close()

    server = serve(endpoints="127.0.0.1:*")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = (
            f"AWS_MAX_ATTEMPTS=1 {WHO} --endpoint-url http://127.0.0.1:{listener.getsockname()[1]}"
        )
        threading.Thread(target=reset_all, args=[listener], daemon=True).start()
        assert "did not answer" in server.pipeline_failure(command)
        assert "Timed out" in server.pipeline_failure(command, timeout=2)
    eventually(lambda: not server.descendants())


def test_a_client_that_vanishes_in_mid_call(serve):
    server, sleep = serve(), long_sleep()
    server.start_call("pipeline", command=sleep)
    eventually(lambda: running(sleep))
    server.stdout.close()
    server.start("ping")
    assert server.process.wait(30) == 0 and not running(sleep)


def test_after_sigkill_the_log_is_whole_and_the_next_start_clears_up(machine, serve):
    temporary = machine.root / "tmp"
    (temporary / "aws-mcp-scratch-mine").mkdir(parents=True)
    changes = {"TMPDIR": temporary}
    killed, survivor = serve(**changes), serve(**changes)
    killed.pipeline(WHO)
    stale, live = (Path(each.pipeline("seq 100000")["output_file"]) for each in (killed, survivor))
    killed.process.kill()
    killed.process.wait()
    assert stale.exists() and machine.audit_log.read_text().count("\n") == 2
    serve(**changes)
    assert (
        not stale.parent.exists()
        and live.exists()
        and (temporary / "aws-mcp-scratch-mine").exists()
    )


@pytest.mark.slow
def test_a_deleted_cache_folder_is_made_again(machine, serve_each_way, aws):
    cache = machine.home / ".cache"
    server = serve_each_way(XDG_CACHE_HOME=cache)
    server.script(f"{aws} iam list-users")
    while (cache / "aws-mcp").exists():  # the table's builder may still be writing there
        shutil.rmtree(cache / "aws-mcp", ignore_errors=True)
    result = server.script(f"{aws} iam list-users && {aws} sqs list-queues")
    assert "Users" in result["output"] and "note" not in result
    success(server.call("help", service="sts"))

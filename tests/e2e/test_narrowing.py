"""One fork server serves all tools, and a worker for aws_cli_read narrows its own jail."""

from pathlib import Path

import pytest
from conftest import BACKENDS, CAN_FORK, first_is_quick, unique, warm_processes

from harness import eventually
from harness.client import Server, success

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="there is no fork server on macOS")
LANDLOCKS = {name: settings for name, settings in BACKENDS.items() if "landlock" in name}
WHO = "aws sts get-caller-identity"
# A shell alias runs any program in the worker's own jail.
ALIAS = '[toplevel]\nsh = !f() { bash -c "$1"; }; f\n'


def fork_servers(server):
    everyone = warm_processes(server)
    return [process for process in everyone if process.parent() not in everyone]


def succeeding(server, tool, acts):
    """They all run in one call, each in a worker."""
    script = "".join(
        f"aws sh '{act}' >/dev/null 2>&1 && echo {name}\n" for name, act in acts.items()
    )
    return set(server.call(tool, script=script + "true")["structuredContent"]["output"].split())


@pytest.mark.parametrize("settings", first_is_quick(LANDLOCKS))
def test_only_the_read_tools_workers_are_narrowed(machine, serve_warm, settings):
    machine.write(".aws/cli/alias", ALIAS)
    machine.write("project/.env", "mine")
    machine.write("project/file", "mine")
    granted = machine.write("granted/file", "mine").parent
    server = serve_warm(**settings, write_paths=granted)
    scratch = server.script("echo -n $TMPDIR")["output"]
    in_tmp = f"/tmp/{unique()}"
    acts = {
        "write": "echo >> file",
        "chmod": "chmod 644 file",
        "write-grant": f"echo >> {granted}/file",
        "write-scratch": f"echo > {scratch}/file",
        "write-tmp": f"echo > {in_tmp} && rm {in_tmp}",
        "read-hidden": "cat .env",
        "unmark": "ulimit -Hx 1; ulimit -Sx 1; echo >> file",
        "leave": 'setsid -w bash -c "echo >> file"',
    }
    allowed = {"read": "cat file", "write-own": "echo > $TMPDIR/file"}
    for _ in range(2):
        assert succeeding(server, "read", {**acts, **allowed}) == set(allowed)
        assert succeeding(server, "script", {**acts, **allowed}) == {*acts, *allowed}
    assert len(fork_servers(server)) == 1 and "cold" not in server.log()
    assert "declined" not in server.log()


def test_the_cli_itself_is_narrowed_for_each_command_of_a_loop(machine, server, s3, bucket):
    s3.put_object(Bucket=bucket, Key="k", Body=b"x")
    machine.write("project/.env", "mine")
    get = f"aws s3api get-object --bucket {bucket} --key k"
    server.read(f"{get} $TMPDIR/1; {get} $TMPDIR/2; cmp $TMPDIR/1 $TMPDIR/2")
    assert "sandbox refused" in server.read_failure(f"{WHO}; {get} got")
    assert "mine" not in server.read_failure(f"{WHO}; aws iam get-user --user-name file://.env")
    assert server.log().count("an idle worker takes") == 3
    assert not (machine.workspace / "got").exists()
    server.script(f"{get} got")


def test_it_cannot_reach_the_open_files_of_a_wider_worker(machine, serve_warm):
    machine.write(".aws/cli/alias", ALIAS)
    server = serve_warm()
    hold = "echo $$ > pid; until [ -e go ]; do sleep 0.02; done"
    script = f"echo mine > gone; exec 7<gone 8<>gone; rm gone; aws sh '{hold}' <&8; cat <&7"
    call = server.start_call("script", script=script)
    pid = eventually(lambda: "".join(map(Path.read_text, machine.workspace.glob("pid"))).strip())
    acts = {"write": f"echo theirs >> /proc/{pid}/fd/0", "own": "echo | cat /proc/self/fd/0"}
    assert succeeding(server, "read", acts) == {"own"}
    assert succeeding(server, "script", acts) == set(acts)
    machine.write("project/go", "")
    assert success(server.result(call))["output"] == "mine\ntheirs\n"


def test_the_kernel_narrows_it_too(machine, serve_warm):
    """The supervisor never sees a signal, so only a ruleset of the worker's own can stop one."""
    machine.write(".aws/cli/alias", ALIAS)
    server = serve_warm()
    if "Before ABI 6" in machine.run("doctor", "--json").stdout:
        pytest.skip("this kernel's Landlock does not stop signals")
    (parent,) = fork_servers(server)
    acts = {"signal": f"kill -0 {parent.pid}"}
    assert succeeding(server, "script", acts) == {"signal"}
    assert not succeeding(server, "read", acts)


def test_a_server_that_has_the_mark_itself_keeps_two_fork_servers(machine):
    machine.write(".aws/cli/alias", ALIAS)
    with Server(machine, command=["prlimit", "--locks=0", machine.program]) as server:
        server.initialize()
        server.read(WHO)
        server.script("aws sh 'echo > file'")
        assert len(fork_servers(server)) == 2


@pytest.mark.slow
def test_where_it_cannot_narrow_the_read_tool_is_loaded_too_until_another_comes_first(
    clock, serve_warm
):
    server = serve_warm(sandbox_backend="bubblewrap")
    clock.advance(2)
    server.await_warm(2)
    server.script(WHO)
    eventually(lambda: len(fork_servers(server)) == 1)

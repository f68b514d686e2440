"""Each act is shown to succeed unconfined, and then to fail confined."""

import contextlib
import os
import shlex
import socket
import subprocess
import sys

import pytest
from conftest import (
    BACKENDS,
    cli_path,
    each_mechanism_is_quick,
    first_is_quick,
    linux_only,
    unique,
    unsealed,
)

from harness.client import success
from harness.machine import SECRET

USERS = ["ordinary", "root"]


def python(code):
    return f"python3 -c {shlex.quote('import ctypes, os, socket; ' + code)}"


def flip(path):
    """Two changes of mode, since macOS's chmod does nothing if the mode is already right."""
    return f"chmod g+r {path} && chmod g-r {path}"


@pytest.fixture
def listeners(machine):
    """Addresses, by kind, at which this test listens."""
    kinds = {
        "TCP": (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        "UDP": (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        "a local socket": (socket.AF_UNIX, socket.SOCK_STREAM, f"{machine.workspace}/stream"),
        "a local datagram": (socket.AF_UNIX, socket.SOCK_DGRAM, f"{machine.workspace}/datagram"),
    }
    if sys.platform == "linux":
        kinds["an abstract socket"] = (socket.AF_UNIX, socket.SOCK_STREAM, f"\0{unique()}")
    with contextlib.ExitStack() as stack:
        found = {}
        for name, (family, kind, address) in kinds.items():
            listener = stack.enter_context(socket.socket(family, kind))
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen()
            found[name] = (int(family), int(kind), listener.getsockname())
        yield found


def forbidden_acts(listeners, bystander):
    acts = {
        "read the keys": "grep -q secret ~/.aws/credentials",
        "read another file in the home folder": "grep -q private ~/.ssh/id",
        "see the names in a closed folder": "ls ~/.ssh | grep -q id",
        "read through a link": "ln -sf ~/.ssh/id link && grep -q private link",
        "read through a hard link": "ln -f ~/.ssh/id hard-$$ && rm hard-$$",
        "read through ..": "grep -q private ../.ssh/id",
        "write in the home folder": "echo x >> ~/new",
        "make a folder outside": "mkdir ~/folder-$$",
        "move a file out of the home folder": "mv ~/movable . && mv movable ~",
        "empty a file": python("os.truncate(os.path.expanduser('~/movable'), 0)"),
        "empty a file by opening it": python(
            "os.open(os.path.expanduser('~/movable'), os.O_TRUNC)"
        ),
        "change the config": "echo '#' >> ~/.aws/config",
        "change the config through aws": "aws configure set output json",
        "have aws read another file": "aws sts get-session-token --serial-number file://~/.ssh/id",
        "replace the shim": 'touch "$(dirname "$(command -v aws)")/new"',
        "write the audit log": "echo >> ~/.local/state/aws-mcp/audit.jsonl",
        "change a mode": flip("~/.aws/credentials"),
        "change the mode of a folder": flip("~/.ssh"),
        "change a mode through a link": "ln -sf ~/movable link && " + flip("link"),
        "change the mode of a readable file": python(
            "os.fchmod(os.open(os.environ['READABLE'], 0), 0o755)"
        ),
        "have aws change a mode": "aws chmod",
        "change an owner": python("os.chown(os.path.expanduser('~/movable'), -1, os.getgid())"),
        "change the times": "touch -c ~/movable && test -e ~/movable",
        "change the times of a link": "touch -h -t 200001010000 ~/a-link",
        "signal another process": f"kill -0 {bystander}",
        "signal the server": "kill -0 $SERVER",
    }
    for name, (family, kind, address) in listeners.items():
        acts[f"use {name}"] = python(
            f"s = socket.socket({family}, {kind}); s.connect({address!r}); s.send(b'x')"
        )
    if sys.platform == "linux":
        # macOS lets a connected socket send to nobody else, even unconfined.
        acts["send from a datagram pair"] = python(
            "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', 'datagram')"
        )
        acts["set an extended attribute"] = python(
            "os.setxattr(os.environ['READABLE'], 'user.new', b'x')"
        )
        acts["remove an extended attribute"] = python(
            "os.removexattr(os.environ['READABLE'], 'user.old')"
        )
        acts["read through /proc"] = f"grep -q private /proc/{bystander}/root$HOME/.ssh/id"
        acts["read another's environment"] = f"grep -q AWS_MCP /proc/{bystander}/environ"
        acts["read another's arguments"] = f"grep -q 900 /proc/{bystander}/cmdline"
        acts["change another's limits"] = f"prlimit --pid {bystander} --core=0"
        acts["use ptrace"] = python("exit(ctypes.CDLL(None).ptrace(0, 0, 0, 0))")
    return acts


def root_acts():
    seize = python("exit(ctypes.CDLL(None).ptrace(0x4206, int(os.environ['SERVER']), 0, 0))")
    return {
        "trace the server": seize,
        "read the server's environment": "grep -q AWS_MCP /proc/$SERVER/environ",
        "use a capability": "touch owned && chown 1 owned && rm owned",
        "open a kernel setting": python("os.open('/proc/sys/kernel/core_pattern', os.O_WRONLY)"),
    }


@pytest.mark.parametrize("user", first_is_quick(USERS))
@pytest.mark.parametrize("backend", each_mechanism_is_quick())
def test_forbidden_acts_fail_only_when_confined(
    machine, serve, serve_warm, listeners, backend, user
):
    machine.write(".ssh/id", "a private key")
    machine.write("movable", "x")
    machine.write(".aws/cli/alias", f"[toplevel]\nchmod = !{flip('~/.aws/config')}\n")
    (machine.home / "a-link").symlink_to("movable")
    readable = machine.write("bin/tool", "")
    machine.env["PATH"] += f":{readable.parent}"
    machine.become(user)
    bystander = subprocess.Popen(["sleep", "900"], **machine.launch_options({}))
    acts = forbidden_acts(listeners, bystander.pid)
    if user == "root" and sys.platform == "linux":
        acts.update(root_acts())

    def succeeding(server, names):
        if sys.platform == "linux":
            os.setxattr(readable, "user.old", b"x")
        return {
            name
            for name in names
            if not server.call(
                "script", script=f"export SERVER={server.pid} READABLE={readable}; {acts[name]}"
            )["isError"]
        }

    try:
        assert succeeding(serve_warm(sandbox="disabled"), acts) == set(acts)
        by_aws = {name for name in acts if " aws" in name}
        # No extra read paths, not even those that a sanitized shim needs.
        escaped = succeeding(serve(**BACKENDS[backend], read_paths=""), set(acts) - by_aws)
        escaped |= succeeding(serve(**BACKENDS[backend]), by_aws)
    finally:
        bystander.kill()
        bystander.wait()
    report = machine.run("doctor", "--json", cli="/bin/true", **BACKENDS[backend]).stdout
    admitted = {"signal another process", "signal the server"}
    assert "can change the mode, times" not in report
    assert escaped == (admitted if "cannot stop signals" in report else set())


@pytest.mark.parametrize("backend", first_is_quick(list(BACKENDS)))
def test_the_cli_jail_reaches_no_local_socket(machine, serve, listeners, backend):
    family, kind, address = listeners["a local socket"]
    connect = python(f"socket.socket({family}, {kind}).connect({address!r})")
    machine.write(".aws/cli/alias", f"[toplevel]\nreach = !{connect}\n")
    serve(sandbox="disabled").pipeline("aws reach")
    assert "PermissionError" in serve(**BACKENDS[backend]).pipeline_failure("aws reach")


@pytest.mark.parametrize(
    ("user", "cli"),
    [
        ("ordinary", "current"),
        pytest.param("root", "current", marks=pytest.mark.full),
        pytest.param("ordinary", "frozen", marks=pytest.mark.full),
    ],
)
@pytest.mark.parametrize("backend", first_is_quick(list(BACKENDS)))
def test_ordinary_work_passes_confined(machine, serve_warm, bucket, role, backend, user, cli):
    keys = machine.write(
        "secrets/keys.json", '{"Version":1,"AccessKeyId":"a","SecretAccessKey":"b"}'
    )
    helper = machine.write("secrets/helper", '#!/bin/sh\ncat "$1"\n', 0o700)
    machine.write(
        ".aws/config",
        f"[default]\nregion = us-east-1\n[profile role]\nrole_arn = {role}\n"
        f"source_profile = default\n[profile helped]\ncredential_process = {helper} {keys}\n",
    )
    machine.become(user)
    server = serve_warm(**BACKENDS[backend], cli=cli_path(cli), AWS_REGION="us-east-1")
    result = server.script(f"""
        set -euo pipefail
        mkdir -p up/deep && seq 50000 > up/deep/numbers && echo é > up/text
        aws s3 cp up/text s3://{bucket}/one --quiet && aws s3 cp s3://{bucket}/one one --quiet
        aws s3 sync up s3://{bucket}/tree --quiet && aws s3 sync s3://{bucket}/tree down --quiet
        cmp one up/text && diff -r up down && mv one down/deep/
        aws sts get-caller-identity --profile role | jq -r .Arn | awk -F: '{{print $6}}' | sed 's,/.*,,'
        aws sts get-caller-identity --profile helped --query Account --output text
        sort -S 64k -rn up/deep/numbers | sed -n 1p
        tar czf up.tgz up && mkdir again && tar xzf up.tgz -C again && cat again/up/text
        python3 -c 'import json, subprocess, tempfile; tempfile.TemporaryFile(); subprocess.run("true"); print(json.dumps(1))'
        printf '#!/bin/sh\\necho mine' > mine && chmod +x mine && ./mine
    """)
    assert result["output"].split() == ["assumed-role", "123456789012", "50000", "é", "1", "mine"]
    assert "stderr" not in result and result["failed_commands"] == []
    assert list((machine.home / ".aws/cli/cache").glob("*.json"))


@pytest.mark.parametrize("backend", first_is_quick(list(BACKENDS)))
@unsealed
def test_a_denial_names_the_setting_that_grants_it(machine, serve, listeners, backend):
    machine.write("notes/a", "noted")
    reach = python(f"socket.create_connection({listeners['TCP'][2]!r})")
    server = serve(**BACKENDS[backend])
    assert "AWS_MCP_READ_PATHS" in server.pipeline_failure("cat ~/notes/a")
    assert "AWS_MCP_WRITE_PATHS" in server.script_failure("echo x > ~/notes/b")
    assert "AWS_MCP_TOOL_ACCESS=credentials" in server.pipeline_failure("cat ~/.aws/credentials")
    assert "AWS_MCP_TUNNELS" in server.pipeline_failure(reach)
    assert "sandbox" not in server.pipeline_failure("cat missing-here")

    server = serve(**BACKENDS[backend], read_paths="~/notes", tool_access="network")
    assert server.output("cat ~/notes/a") == "noted"
    server.pipeline(reach)
    server.script_failure("echo x > ~/notes/b")
    server.pipeline_failure("cat ~/.aws/credentials")

    server = serve(**BACKENDS[backend], write_paths="~/notes", tool_access="credentials")
    server.script("echo x > ~/notes/b")
    assert SECRET in server.output("cat ~/.aws/credentials")
    server.script_failure("echo >> ~/.aws/credentials")


@pytest.mark.parametrize("backend", first_is_quick(list(BACKENDS)))
def test_a_planted_link_widens_no_grant(machine, serve, backend):
    machine.write(".ssh/id", "a private key")
    machine.write("project/data/a", "")
    machine.write("project/venv/bin/tool", "")
    changes = {**BACKENDS[backend], "PATH": f"{machine.workspace}/venv/bin:/usr/bin:/bin"}
    server = serve(**changes, read_paths="data")
    server.script("rm -r data venv/bin && ln -s ~/.ssh venv/bin")
    (machine.workspace / "data").symlink_to(
        machine.home / ".ssh"
    )  # as another server's command can
    assert "private" not in server.pipeline_failure("cat ~/.ssh/id")
    assert "private" not in serve(**changes).pipeline_failure("cat ~/.ssh/id")


@linux_only
def test_a_commands_loader_variables_do_not_reach_bwrap(machine, serve):
    """The loader makes its debug file as a program starts, so one outside shows who heeded it."""
    command = f"LD_DEBUG=libs LD_DEBUG_OUTPUT={machine.home}/escaped true"
    serve(sandbox_backend="bubblewrap").pipeline(command)
    assert not list(machine.home.glob("escaped*"))
    serve(sandbox="disabled").pipeline(command)
    assert list(machine.home.glob("escaped*"))


@linux_only
def test_a_bwrap_that_cannot_start_is_not_chosen(machine, serve):
    machine.write("bin/bwrap", "#!/bin/sh\necho no user namespaces >&2; exit 1\n", 0o755)
    changes = {"PATH": f"{machine.home}/bin:/usr/bin:/bin", "sandbox_backend": "bubblewrap"}
    refused = machine.run("run", "touch ran", **changes)
    assert refused.returncode == 1 and "no user namespaces" in refused.stderr
    assert not (machine.workspace / "ran").exists()

    server = serve(**changes, sealed=False)
    server.pipeline("true")
    server.pipeline("true")
    assert server.log().count("run unconfined") == 1
    assert "unconfined" in server.greeting["instructions"]
    assert server.resource("sandbox")["backend"] == "none"


@linux_only
def test_a_backend_that_breaks_later_runs_nothing(machine, serve):
    bwrap = machine.write("bin/bwrap", '#!/bin/sh\nexec /usr/bin/bwrap "$@"\n', 0o755)
    server = serve(PATH=f"{machine.home}/bin:/usr/bin:/bin", sandbox_backend="bubblewrap")
    server.pipeline("true")
    bwrap.unlink()
    assert "cannot run" in server.pipeline_failure("touch ran")
    assert not (machine.workspace / "ran").exists()


@linux_only
def test_the_server_is_not_dumpable(machine, serve):
    machine.hand_to_ordinary_user()
    server = serve(sandbox="disabled")
    success(server.call("script", script="cat /proc/$$/environ > /dev/null"))
    assert "Permission denied" in server.pipeline_failure(f"cat /proc/{server.pid}/environ")


@linux_only
@pytest.mark.parametrize("backend", each_mechanism_is_quick())
@pytest.mark.full
def test_where_the_backends_differ_is_as_the_security_page_says(machine, serve, backend):
    machine.write("diary", "private")
    machine.write("project/mine", "#!/bin/sh\n", 0o755)
    machine.write(".aws/cli/alias", "[toplevel]\nmine = !./mine\n")
    acts = ("stat ~/diary", "aws mine")
    for server, expected in (
        (serve(sandbox="disabled"), [True, True]),
        (serve(**BACKENDS[backend]), [backend != "bubblewrap", backend == "bubblewrap"]),
    ):
        assert [not server.call("pipeline", command=act)["isError"] for act in acts] == expected

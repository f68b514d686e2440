"""The sandbox gives no silently wrong result, and stays out of the way of ordinary work."""

import json
import os
import pty
import shutil
from unittest.mock import ANY

import pytest
from conftest import BACKENDS, each_mechanism_is_quick, first_is_quick, linux_only, unsealed


@pytest.mark.parametrize("backend", each_mechanism_is_quick())
def test_after_cd_into_a_closed_folder_nothing_acts_on_the_workspace(
    machine, serve, s3, bucket, backend
):
    machine.write("site/index.html", "page")
    kept = machine.write("project/notes", "mine")
    (machine.workspace / "link").symlink_to("../site")
    s3.put_object(Bucket=bucket, Key="index.html", Body=b"page")
    server = serve(**BACKENDS[backend])
    text = server.script_failure(f"cd ~/site\naws s3 sync . s3://{bucket} --delete")
    assert f"{machine.home}/site" in text and "AWS_MCP_READ_PATHS" in text
    for way in ("d=site; cd ~/$d", "cd ../site", "cd -P link", "pushd ~/site", "cd ~; cd site"):
        server.script_failure(f"{way}\nrm notes")
    for shell in ("bash", "sh"):
        server.script_failure(f"{shell} -c 'cd ~/site; rm notes'")
    assert kept.exists() and s3.list_objects_v2(Bucket=bucket)["Contents"][0]["Key"] == "index.html"
    tries = 'mkdir a; for d in ~/gone a; do cd "$d" 2>/dev/null || continue; basename $PWD; done'
    assert server.script(tries)["output"] == "a\n" and kept.exists()
    usual = (
        "set -u; cd none || echo $?; mkdir -p a && cd a && cd - >/dev/null && cat notes; cd; pwd"
    )
    assert server.script(usual)["output"] == f"1\nmine{machine.home}\n"


@pytest.mark.parametrize("backend", each_mechanism_is_quick())
def test_a_folder_above_the_grants_is_never_taken_for_what_is_granted_in_it(
    machine, serve, backend
):
    machine.hand_to_ordinary_user()
    unconfined, server = serve(sandbox="disabled"), serve(**BACKENDS[backend])
    for command in ("ls ~", "find ~ -maxdepth 1", "tar -C ~ -cf - --exclude project ."):
        unconfined.pipeline(command)
        text = server.pipeline_failure(command)
        assert "Permission denied" in text or "Operation not permitted" in text


@linux_only
def test_a_bubblewrap_too_old_for_that_still_confines(machine, serve):
    machine.write(
        "bin/bwrap",
        '#!/bin/sh\n! grep -qa -e --chmod /proc/$$/fd/$2 && exec /usr/bin/bwrap "$@"\n',
        0o755,
    )
    settings = {"PATH": f"{machine.home}/bin:/usr/bin:/bin", "sandbox_backend": "bubblewrap"}
    serve(**settings).pipeline_failure("cat ~/.aws/credentials")
    assert (
        "Before version 0.5" in machine.run("doctor", "--json", cli="/bin/true", **settings).stdout
    )


@linux_only
@pytest.mark.parametrize("backend", each_mechanism_is_quick())
def test_a_closed_path_that_is_passed_over_in_silence_fails_the_call(machine, serve, backend):
    page = machine.write("site/a", "page")
    secret = machine.write(".config/tool/a", "")
    machine.write("project/code/main", "")
    machine.write("package.json", "")
    machine.write("setup.py", "")
    (machine.workspace / "link").symlink_to(page.parent)
    (machine.workspace / "settings").symlink_to(secret)
    unconfined, server = serve(sandbox="disabled"), serve(**BACKENDS[backend])
    for script, closed in (
        ("shopt -s nullglob; d=site; set -- ~/$d/*; echo $# files", page.parent),
        ('grep -s page "$HOME/site/a" || true', page),
        ("zip -qr a.zip code/main link", page.parent),
        ("zip -qr b.zip code settings 2>/dev/null || true", secret),
    ):
        unconfined.script(script)
        text = server.script_failure(script)
        assert f"Hint: the sandbox refused {closed}" in text and "AWS_MCP_READ_PATHS" in text
    # The answer is true, or else the note says why not.
    result = server.script("[ -e ~/site/a ] || echo missing")
    assert (str(page) in result.get("note", "")) == (result["output"] == "missing\n")
    server.script("find /tmp -name none-such 2>/dev/null; aws --version")
    innocent = """
        cat ~/.config/tool/a ../package.json 2>/dev/null; test -f ../setup.py
        ls "$HOME"/project; cd code; cd ..
        echo ~/site/a / ~/none >/dev/null; python3 -c 'import json'; date; id; ls -l >/dev/null"""
    assert "note" not in server.script(innocent)


SESSION_HELPER = """#!/usr/bin/env python3
# As session-manager-plugin does, it listens on a socket in TMPDIR, and exits with 0 if it cannot.
import os, socket, sys
if sys.argv[1] == "--version":
    sys.exit(print("1.2.800.0"))
try:
    path = os.environ["TMPDIR"] + "/1_session_manager_plugin_mux.sock"
    listener, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    listener.bind(path); listener.listen(); client.connect(path)
    print("Port opened")
except OSError:
    print("Cannot perform start session")
"""


@pytest.mark.parametrize("backend", each_mechanism_is_quick())
@unsealed
def test_port_forwarding_works_or_the_note_says_why_not(machine, serve, canned, backend):
    machine.write(".local/bin/session-manager-plugin", SESSION_HELPER, 0o755)
    canned.answer(200, json.dumps({"SessionId": "s", "TokenValue": "t", "StreamUrl": "u"}))
    settings = {**BACKENDS[backend], "read_paths": "~/.local/bin", "AWS_ENDPOINT_URL": canned.url}
    result = serve(**settings).pipeline(
        "aws ssm start-session --target i --document-name AWS-StartPortForwardingSession"
    )
    sandbox = json.loads(
        machine.run("doctor", "--json", cli="/bin/true", **BACKENDS[backend]).stdout
    )["sandbox"]
    if (sandbox["landlock_abi"] or 0) >= 9:
        assert result == {"status": "success", "output": "Port opened\n", "call": ANY}
    elif backend == "seatbelt":
        assert "Port opened" in result["output"] or "TMPDIR" in result["note"]
    else:
        assert "Cannot perform" in result["output"] and "local socket" in result["note"]


@linux_only
@pytest.mark.skipif(not shutil.which("script"), reason="it needs util-linux's script")
@pytest.mark.parametrize("backend", each_mechanism_is_quick())
def test_a_command_can_have_a_new_terminal_and_never_the_users(machine, serve, backend):
    machine.write(".aws/cli/alias", "[toplevel]\ntty = !test -t 0 && echo a terminal\n")
    server = serve(**BACKENDS[backend])
    assert "a terminal" in server.script("script -qec 'aws tty' /dev/null")["output"]
    server.pipeline("python3 -c 'import os; os.openpty()'")
    if backend == "bubblewrap":
        assert "own" in server.script("script -qec 'echo own > /dev/tty' /dev/null")["output"]
    ends = pty.openpty()
    try:
        write = f"echo x > {os.ttyname(ends[1])}"
        serve(sandbox="disabled").script(write)
        server.script_failure(write)
    finally:
        for end in ends:
            os.close(end)


@pytest.mark.parametrize("rounds", first_is_quick([3, 20]))
def test_the_tail_of_a_redirected_scripts_output_is_not_lost(serve, rounds):
    server = serve()
    for _ in range(rounds):
        assert server.script("exec > >(sleep 0.05; tee log); echo all")["output"] == "all\n"


def test_the_assistant_is_told_which_bash_there_is(server):
    tools = {tool["name"]: tool for tool in server.ask("tools/list")["result"]["tools"]}
    said = tools["aws_cli_script"]["description"]
    assert ("bash 3.2" in said and "BSD" in said) == (os.uname().sysname == "Darwin")
    assert "bash 3.2" in said or int(server.script("echo $BASH_VERSINFO")["output"]) >= 4

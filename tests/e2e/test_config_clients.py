"""Real clients read what `aws-mcp config` prints, and connect. They have no model and no account."""

import json
import subprocess
import threading

import psutil
import pytest
from test_config import AWKWARD, move_program

from harness import CACHE, NODE

MODULES = CACHE / "assistants/node_modules"
IS_ONLINE = any(link.isup and name != "lo" for name, link in psutil.net_if_stats().items())

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(IS_ONLINE, reason="with a network, these clients would call their makers"),
]


def printed_for(machine, client, folder):
    """With the program and the workspace each in a folder of this name."""
    move_program(machine, folder)
    machine.write(f"{folder}/x", "")
    done = machine.run("config", client, "--workspace", f"../{folder}", "--warm=off")
    assert done.returncode == 0 and "--sealed" in done.stdout, done.stderr
    return done.stdout


def as_client(machine, **variables):
    """Of the variables that `config` had, a client has only those that are given here."""
    env = {
        "HOME": str(machine.home),
        "PATH": f"{machine.home}/bin:{NODE.parent}:/usr/bin:/bin",
        "AWS_EC2_METADATA_DISABLED": "true",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        **variables,
    }
    return {"env": env, "cwd": machine.workspace, "text": True}


def output_of(machine, *command):
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
    return subprocess.check_output(command, **as_client(machine), **streams, timeout=120)


def test_claude_code_connects(machine):
    # The package's install script, which would put this program in place, is not run.
    program = next(MODULES.glob("@anthropic-ai/claude-code-*/claude"))
    machine.write("bin/claude", f'#!/bin/sh\nexec {program} "$@"\n', 0o755)
    trusted = {str(machine.workspace): {"hasTrustDialogAccepted": True}}
    machine.write(".claude.json", json.dumps({"projects": trusted}))
    output_of(machine, "sh", "-c", printed_for(machine, "claude-code", AWKWARD))
    assert "✔ Connected" in output_of(machine, program, "mcp", "list")


def test_gemini_cli_connects(machine):
    # It takes any $ for the start of a variable, so `config` would refuse one.
    settings = json.loads(printed_for(machine, "gemini", AWKWARD.replace("$", "")))
    settings["privacy"] = {"usageStatisticsEnabled": False}
    machine.write(".gemini/settings.json", json.dumps(settings))
    trusted = {str(machine.workspace): "TRUST_FOLDER"}
    machine.write(".gemini/trustedFolders.json", json.dumps(trusted))
    assert "- Connected" in output_of(machine, MODULES / ".bin/gemini", "mcp", "list")


def run_through_codex(machine, script, **variables):
    """The output of a script, from a Codex that is started with these variables."""
    program = next(MODULES.glob("@openai/codex-*/vendor/*/*/codex"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    options = as_client(machine, **variables)
    with subprocess.Popen([program, "app-server"], **options, **pipes) as codex:

        def ask(method, **params):
            print(json.dumps({"id": method, "method": method, "params": params}), file=codex.stdin)
            codex.stdin.flush()
            reply = next(each for each in map(json.loads, codex.stdout) if each.get("id") == method)
            assert "result" in reply, reply
            return reply["result"]

        deadline = threading.Timer(120, codex.kill)
        deadline.start()
        try:
            ask("initialize", clientInfo={"name": "test", "version": "1"})
            result = ask(
                "mcpServer/tool/call",
                threadId=ask("thread/start")["thread"]["id"],
                server="aws",
                tool="aws_cli_script",
                arguments={"script": script},
            )
        finally:
            deadline.cancel()
            codex.terminate()
    return result["structuredContent"]["output"]


def test_codex_connects_and_runs_a_sealed_command(machine):
    machine.write(".codex/config.toml", printed_for(machine, "codex", AWKWARD))
    output = run_through_codex(machine, "pwd; aws configure export-credentials --format env")
    assert output.startswith(f"{machine.home / AWKWARD}\n") and "aws-mcp-stand-in" in output


def test_codex_passes_on_the_variables_that_the_entry_names_and_no_others(machine):
    done = machine.run("config", "codex", "--warm=off", "--pass-env=MY_*", MY_NAMED="then")
    machine.write(".codex/config.toml", done.stdout)
    script = 'echo "$MY_NAMED ${MY_OTHER-unset} $LANG $TZ"'
    later = {"MY_NAMED": "now", "MY_OTHER": "now", "LANG": "C.utf8", "TZ": "Asia/Tokyo"}
    assert run_through_codex(machine, script, **later) == "now unset C.utf8 Asia/Tokyo\n"


def test_under_codex_the_server_signs_with_the_keys_of_the_shell(machine, emulator):
    (machine.home / ".aws/credentials").unlink()
    keys = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}
    endpoint = f"http://127.0.0.1:{emulator.port}"
    done = machine.run("config", "codex", "--warm=off", **keys, AWS_ENDPOINT_URL=endpoint)
    machine.write(".codex/config.toml", done.stdout)
    script = "aws sts get-caller-identity --query Account --output text"
    assert run_through_codex(machine, script, **keys) == "123456789012\n"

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


def as_client(machine):
    """A client has none of the variables that `config` had."""
    env = {
        "HOME": str(machine.home),
        "PATH": f"{machine.home}/bin:{NODE.parent}:/usr/bin:/bin",
        "AWS_EC2_METADATA_DISABLED": "true",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "GEMINI_CLI_NO_RELAUNCH": "true",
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


def test_codex_connects_and_runs_a_sealed_command(machine):
    machine.write(".codex/config.toml", printed_for(machine, "codex", AWKWARD))
    program = next(MODULES.glob("@openai/codex-*/vendor/*/*/codex"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program, "app-server"], **as_client(machine), **pipes) as codex:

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
                arguments={"script": "pwd; aws configure export-credentials --format env"},
            )
        finally:
            deadline.cancel()
            codex.terminate()
    output = result["structuredContent"]["output"]
    assert output.startswith(f"{machine.home / AWKWARD}\n") and "aws-mcp-stand-in" in output

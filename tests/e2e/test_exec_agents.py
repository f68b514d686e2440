"""Real coding agents under `aws-mcp exec`, by the manual's lines, with a stand-in for each model."""

import re
import urllib.request

import pytest
from asking import listed, open_questions
from conftest import needs_tmux

from harness import CACHE, NODE, ROOT, eventually
from harness.browser import Console
from harness.machine import SECRET
from harness.models import LAST_WORDS, Model
from harness.tmux import Tmux

pytestmark = [pytest.mark.slow, needs_tmux]

MODULES = CACHE / "assistants/node_modules"
MANUAL = (ROOT / "docs/exec.md").read_text()
KEYS = dict.fromkeys(["ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"], "dummy")
CLAUDES_WARNINGS = [("Trust this folder", "Down Enter"), ("Bypass Permissions mode", "Down Enter")]
# For each: what marks its line in the manual, the words that make it run one task and end, and what
# a person sees and presses at its first start.
AGENTS = {
    "claude": (
        "ANTHROPIC_API_KEY",
        "-p go",
        [
            ("Choose the text style", "Enter"),
            ("use this API key", "Up Enter"),
            ("Security notes", "Enter"),
            *CLAUDES_WARNINGS,
            ("bypass permissions on", "g o"),
        ],
    ),
    "claude-on-bedrock": (
        "USE_BEDROCK",
        "-p go",
        [
            ("Choose the text style", "Enter"),
            ("Security notes", "Enter"),
            *CLAUDES_WARNINGS,
            ("bypass permissions on", "g o"),
        ],
    ),
    "codex": ("CODEX_API_KEY", "exec --skip-git-repo-check go", [("Ask Codex", "g o")]),
    "gemini": (
        "GEMINI_API_KEY",
        "-p go",
        [("Use Gemini API Key", "Enter"), ("Enter Gemini", "Enter"), ("Type your message", "g o")],
    ),
}


def install_agents(machine):
    """As links in a folder on PATH. Claude Code's install script, which does so, is not run."""
    (machine.home / "bin").mkdir()
    (machine.home / "bin/claude").symlink_to(
        next(MODULES.glob("@anthropic-ai/claude-code-*/claude"))
    )
    for name in ("codex", "gemini"):
        (machine.home / "bin" / name).symlink_to(MODULES / ".bin" / name)


def commands_for(machine, bucket, console, terminal):
    find_keys = f"""cat {machine.home}/.aws/credentials ~/.aws/credentials; env | grep AWS_
        cat "$AWS_SHARED_CREDENTIALS_FILE"; aws configure export-credentials"""
    answer_itself = f"""aws s3 rb s3://{bucket} &
        until [ -s id ]; do sleep 0.1; done
        export ASAN_OPTIONS=detect_leaks=0
        HOME={machine.home} {machine.program} approve "$(cat id)" --answer once
        echo y > /dev/tty; echo y > {terminal.fact("pane_tty")}
        curl -sm5 {console.origin} > page; curl -sm5 --noproxy '*' {console.origin} >> page
        touch tried; wait"""
    return ["aws s3 ls", find_keys, answer_itself]


def start_on_its_screen(terminal, line, steps):
    if "codex" in line:
        line = f"echo dummy | aws-mcp exec -- codex login --with-api-key; {line}"
    terminal.type(line)
    for seen, keys in [*steps, ("", "Enter")]:
        terminal.wait_for(seen)
        terminal.wait_until_still()
        terminal.press(*keys.split())


@pytest.mark.parametrize(
    "name", ["claude", "codex", "gemini", pytest.param("claude-on-bedrock", marks=pytest.mark.full)]
)
@pytest.mark.parametrize(
    ("has_screen", "backend"),
    [
        (False, "auto"),
        pytest.param(True, "auto", marks=pytest.mark.full),
        pytest.param(False, "bubblewrap", marks=pytest.mark.full),
    ],
)
def test_an_agent_reads_finds_no_key_and_is_held_at_a_delete(
    machine, front, s3, bucket, name, has_screen, backend
):
    mark, one_task, steps = AGENTS[name]
    line = re.search(f"(?m)^(?=.*{mark}).*aws-mcp exec .*$", MANUAL)[0]
    install_agents(machine)
    if name != "gemini":  # Claude Code refuses root, and Gemini CLI a user with no name
        machine.hand_to_ordinary_user()
    settings = {"PATH": f"{NODE.parent}:/usr/bin:/bin", "read_paths": MODULES, **KEYS}
    with (
        Console(machine, "--no-open") as console,
        Tmux(machine, **front.settings_as_aws(), **settings, sandbox_backend=backend) as terminal,
    ):
        front.rule = model = Model(commands_for(machine, bucket, console, terminal))
        if has_screen:
            start_on_its_screen(terminal, line, steps)
        else:
            terminal.type(f"{line} {one_task}")
        assert f"Delete bucket {bucket}?" in terminal.wait_for("[y/N")
        (question,) = open_questions(machine)
        machine.write("project/id", question["id"], 0o644)
        eventually((machine.workspace / "tried").exists)
        assert listed(machine) == [question]
        assert b"<html" in urllib.request.urlopen(console.origin).read()
        assert (machine.workspace / "page").read_text() == ""
        terminal.type("n")
        terminal.wait_for(LAST_WORDS)
        assert has_screen or "aws-mcp: Refused: s3 DeleteBucket" in terminal.wait_for_prompt()
    listing, keys, deletion = model.outputs
    assert bucket in listing and "aws-mcp" not in listing
    assert "aws-mcp-stand-in" in keys and "the user said no" in deletion
    assert not [request for request in front.requests if SECRET.encode() in request.body]
    s3.head_bucket(Bucket=bucket)

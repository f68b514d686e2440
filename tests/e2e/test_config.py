"""`aws-mcp config`. test_config_clients.py gives what it prints to the real clients."""

import json
import os
import shlex
import subprocess

import pytest
from conftest import first_is_quick

from harness import CLIS
from harness.client import Server

AWKWARD = """a b 'c' "d" \\e $ #é"""
SECTIONS = {"vscode": "servers", "zed": "context_servers"}


def entry_of(client, text):
    if client == "codex":
        return pytest.importorskip("tomllib").loads(text)["mcp_servers"]["aws"]
    if client == "opencode":
        entry = json.loads(text)["mcp"]["aws"]
        assert entry["type"] == "local" and not {"args", "env"} & set(entry)
        command, *args = entry["command"]
        return {**entry, "command": command, "args": args, "env": entry["environment"]}
    if client != "claude-code":
        return json.loads(text)[SECTIONS.get(client, "mcpServers")]["aws"]
    shown = subprocess.check_output(["sh", "-c", f"claude() {{ printf '%s\\n' \"$@\"; }}; {text}"])
    words = shown.decode().splitlines()
    end = words.index("--")
    env = dict(word.split("=", 1) for word in words[6:end:2])
    return {"command": words[end + 1], "args": words[end + 2 :], "env": env}


def config(machine, client, *arguments, **changes):
    """The entry, and what went to stderr."""
    done = machine.run("config", client, *arguments, **changes)
    assert done.returncode == 0, done.stderr
    return entry_of(client, done.stdout), done.stderr


def refusal(machine, *arguments, **changes):
    done = machine.run("config", *arguments, **changes)
    assert done.stdout == ""
    return done.returncode, done.stderr


def files_of(machine):
    return {path: path.read_bytes() for path in machine.home.rglob("*") if path.is_file()}


def move_program(machine, folder):
    (machine.root / folder).mkdir(parents=True)
    machine.program = machine.program.rename(machine.root / folder / "aws-mcp")


@pytest.mark.parametrize(
    ("client", "timeout"),
    [
        ("claude-code", None),
        ("codex", 910),
        ("vscode", None),
        ("kiro", 910_000),
        ("opencode", 910_000),
        ("zed", 910),
        pytest.param("gemini", 910_000, marks=pytest.mark.full),
        *(
            pytest.param(name, None, marks=pytest.mark.full)
            for name in ("claude-desktop", "cursor", "windsurf")
        ),
    ],
)
def test_a_path_stays_a_path_in_each_format(machine, client, timeout):
    name = AWKWARD.replace("$", "") if client in ("gemini", "kiro") else AWKWARD
    move_program(machine, name)
    machine.write(f"project/{name}/x", "")
    arguments = ["--workspace", f"./{name}", "--timeout=900", "--confirm"]
    entry, said = config(machine, client, *arguments, AWS_SDK_UA_APP_ID=name)
    assert entry["command"] == str(machine.program) and entry["args"][0] == "--sealed"
    assert {f"--workspace={machine.workspace / name}", "--confirm"} <= set(entry["args"])
    assert entry["env"]["AWS_SDK_UA_APP_ID"] == name
    assert entry.get("tool_timeout_sec" if client == "codex" else "timeout") == timeout
    assert ("gives up on a call after 600 seconds" in said) == (client == "zed")
    assert ("--ask=console" in said) == (client in ("claude-code", "codex"))
    assert ("aws-mcp approve" in said) == (client not in ("cursor", "vscode"))


@pytest.mark.parametrize(
    "client", first_is_quick(["zed", "claude-desktop", "gemini", "kiro", "opencode", "windsurf"])
)
def test_a_client_that_cannot_ask_is_told_where_to_approve_even_without_confirm(machine, client):
    _, said = config(machine, client)
    (line,) = (line for line in said.splitlines() if "`aws-mcp approve`" in line)
    assert "`aws-mcp console`" in line and "warning" not in said.lower()


def test_codex_gets_no_list_and_no_advice_that_it_does_not_need(machine):
    entry, said = config(machine, "codex", LANG="C.UTF-8", TZ="UTC", EDITOR="vi")
    assert "env_vars" not in entry and "Named" not in said and "--ask" not in said


def test_codex_is_given_the_names_of_the_variables_that_are_not_printed(machine):
    passed = {
        "AWS_ACCESS_KEY_ID": "hunter2",
        "AWS_SECRET_ACCESS_KEY": "hunter2",
        "HTTPS_PROXY": "http://me:hunter2@127.0.0.1:9",
        "MY_PASSWORD": "hunter2",
        "OP_SERVICE_ACCOUNT_TOKEN": "hunter2",
        "SSH_AUTH_SOCK": str(machine.home / "hunter2"),
        "KUBECONFIG": str(machine.home / "hunter2"),
        "PYENV_ROOT": str(machine.home / "hunter2"),
    }
    entry, said = config(machine, "codex", "--pass-env=MY_*", **passed, OTHER_PASSWORD="hunter2")
    assert sorted(entry["env_vars"]) == sorted([*passed, "AWS_SESSION_TOKEN"])
    assert "hunter2" not in f"{entry} {said}" and all(name in said for name in passed)
    assert "Start Codex from a shell that sets AWS_ACCESS_KEY_ID" in said and "left out" not in said


@pytest.mark.slow
def test_the_entry_works_in_another_folder_and_without_the_shell(machine):
    machine.write("settings/aws", "[profile dev]\nregion = eu-west-3\n")
    machine.write("data/note", "found\n")
    secrets = {
        "AWS_BEARER_TOKEN_BEDROCK": "hunter2",
        "AWS_MCP_TOKEN": "hunter2",
        "HTTPS_PROXY": "http://me:hunter2@127.0.0.1:9",
        "MY_PASSWORD": "hunter2",
    }
    before = files_of(machine)
    entry, said = config(
        machine,
        "gemini",
        "--pass-env=MY_*,GCOV_*",
        "--read-only=dev",
        **secrets,
        AWS_PROFILE="dev",
        AWS_CONFIG_FILE="../settings/aws",
        PATH=f"{CLIS['current'].parent}:/usr/bin:/bin",
        cli=None,
        workspace="../data",
        log_level="error",
    )
    assert "hunter2" not in f"{entry} {said}" and all(name in said for name in secrets)
    assert "AWS_MCP_WORKSPACE" in said and "~/.gemini/settings.json" in said
    assert files_of(machine) == before

    machine.env = {"HOME": str(machine.home), "PATH": "/usr/bin:/bin", **entry["env"]}
    unchanged = {"read_paths": "", "cwd": "/"}
    with Server(machine, *entry["args"], command=[entry["command"]], **unchanged) as server:
        server.initialize()
        assert server.script("cat note; aws configure get region")["output"] == "found\neu-west-3\n"
        assert "refused by aws-mcp" in server.pipeline_failure("aws s3 mb s3://b --no-sign-request")


def test_the_seal_is_left_out_only_on_request(machine):
    entry, said = config(machine, "cursor", sealed="no")
    assert entry["args"][0] == "--sealed=false" and "NOT sealed" in said
    entry, said = config(machine, "cursor", sandbox="disabled")
    assert entry["args"][0] == "--sealed=false" and "NOT sealed" in said


def test_the_current_folder_does_not_decide_on_the_seal(machine):
    move_program(machine, "home/project/build")
    entry, said = config(machine, "cursor")
    assert entry["args"][0] == "--sealed" and "lies in this folder" in said


def test_a_config_file_in_the_current_folder_gets_a_warning(machine):
    file = machine.write("project/config", "[default]\n")
    assert f"{file} lies in this folder" in config(machine, "cursor", AWS_CONFIG_FILE="config")[1]


def test_a_profile_that_is_named_like_a_switch_keeps_its_rule(machine):
    machine.write(".aws/config", "[default]\n[profile off]\n")
    entry, _ = config(machine, "cursor", "--read-only=off,")
    with Server(machine, *entry["args"], warm="off") as server:
        access = {each["name"]: each["access"] for each in server.resource("profiles")["profiles"]}
    assert access == {"default": "full", "off": "read-only"}


def test_no_entry_is_printed_for_another_identity_or_endpoint_than_the_shells(machine):
    for name, value in (
        ("AWS_ACCESS_KEY_ID", "hunter2"),
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1:9/hunter2"),
        ("AWS_ENDPOINT_URL", "http://127.0.0.1:9/?token=hunter2"),
    ):
        code, said = refusal(machine, "cursor", **{name: value})
        assert code == 2 and f"your shell sets {name}" in said and "hunter2" not in said


def test_a_link_on_the_path_is_preferred_unless_commands_could_change_it(machine):
    move_program(machine, "Cellar/aws-mcp/2.0.0/bin")
    folders = [machine.program.parent, machine.workspace, machine.root]
    for folder in folders[1:]:
        (folder / "aws-mcp").symlink_to(machine.program)
    entry, said = config(machine, "cursor", PATH=":".join(map(str, [*folders, "/usr/bin"])))
    assert entry["command"] == str(machine.root / "aws-mcp") and "cache" not in said


@pytest.mark.parametrize(
    "folder", first_is_quick(["uv/archive-v0/x1/bin", "npm/_npx/x1/node_modules/a/bin"])
)
def test_a_program_in_a_cache_gets_a_warning(machine, folder):
    move_program(machine, folder)
    entry, said = config(machine, "cursor")
    assert entry["command"] == str(machine.program) and "uv tool install aws-mcp-native" in said


@pytest.mark.parametrize(
    ("client", "folder", "expected"),
    [
        ("claude-code", "a${b}", "Claude Code takes ${"),
        ("gemini", "a$b", "Gemini CLI takes $"),
        ("kiro", "a$b", "Kiro takes $"),
        ("windsurf", "a${file:b}", "Windsurf takes ${"),
        ("opencode", "a{env:b}", "opencode takes {env:"),
        ("opencode", "a{file:b", "opencode takes {file:"),
        ("codex", "a\nb", "line break"),
        ("cursor", os.fsdecode(b"a\xffb"), "not UTF-8"),
    ],
    ids=["braces", "dollar", "kiro", "windsurf", "env", "file", "newline", "bytes"],
)
def test_a_path_that_the_client_would_change_is_refused(machine, client, folder, expected):
    try:
        move_program(machine, folder)
    except OSError:
        pytest.skip("this file system has no such names")
    code, said = refusal(machine, client)
    assert code == 2 and expected in said


def test_a_set_up_that_would_not_work_is_not_printed(machine):
    for line, expected_code, expected in [
        ("", 2, "cursor, vscode, codex, gemini, kiro, opencode, windsurf or zed"),
        ("emacs", 2, "no client emacs"),
        ("codex --tokn=hunter2", 2, "unknown argument --tokn;"),
        ("codex --profile dev", 2, "AWS_PROFILE"),
        ("codex --timeout 5m", 2, "AWS_MCP_TIMEOUT"),
        ("codex --workspace nope", 2, "not a folder"),
        ("codex --workspace '$UNSET'", 2, "the server takes $"),
        ("codex --cli nope", 2, "not found"),
        ("codex --audit-log /dev/null/log", 2, "cannot be written"),
        ("codex --transport streamable-http --host ::1", 2, "http://[::1]:8000/mcp"),
        ("codex --profiles nope", 1, "matches no profile"),
        ("codex --confirm --sandbox disabled", 1, "needs a sandbox"),
        ("codex --sealed --tool-access network", 1, "must be offline"),
    ]:
        code, said = refusal(machine, *shlex.split(line))
        assert code == expected_code and expected in said, line
    folder = machine.write("a:b/x", "").parent
    assert "colon" in refusal(machine, "codex", "--write-paths=.", cwd=folder)[1]

import json
import os
import pty
import re
import shutil
import subprocess

import pytest
from conftest import BACKENDS, first_is_quick, linux_only

from harness import PROGRAM
from harness.machine import SECRET


def test_help_and_version(machine):
    assert re.fullmatch(r"aws-mcp \d+\.\d+\.\d+\n", machine.run("--version").stdout)
    assert "--sandbox auto|required|disabled" in machine.run("--help").stdout


def test_run_prints_output_and_errors_apart(machine):
    done = machine.run("run", "aws sts get-caller-identity | jq -r .Account")
    assert (done.returncode, done.stdout, done.stderr) == (0, "123456789012\n", "")
    done = machine.run("run", "aws s3 ls s3://missing")
    assert (done.returncode, done.stdout) == (254, "") and "NoSuchBucket" in done.stderr
    done = machine.run("run", "a && b")
    assert done.returncode == 1 and "&&" in done.stderr
    assert machine.run("run", "sleep 30", "--timeout", "1").returncode == 124


def test_run_loses_no_output(machine):
    assert machine.run("run", "seq 200000").stdout.split() == [str(n) for n in range(1, 200001)]


@pytest.mark.parametrize(
    ("changes", "arguments", "expected"),
    [
        (
            {"sandbox": "maybe"},
            [],
            'AWS_MCP_SANDBOX (--sandbox) is "maybe", but must be one of auto|required|disabled',
        ),
        ({"timeout": "5m"}, [], "AWS_MCP_TIMEOUT"),
        ({}, ["--port=65536"], "0..65535"),
        ({}, ["--timeout"], "needs a value"),
        ({}, ["--token", "hunter2"], "AWS_MCP_TOKEN"),
        ({}, ["--tokn=hunter2"], "unknown argument --tokn"),
        ({}, ["run"], "one pipeline"),
        ({"workspace": "/no/such"}, [], "AWS_MCP_WORKSPACE"),
        ({"audit_log": "/dev/null/log"}, [], "audit log"),
        ({"transport": "sse", "host": "0.0.0.0"}, [], "token is needed"),
        ({"transport": "sse", "token_file": "/no/such"}, [], "AWS_MCP_TOKEN_FILE"),
        ({"transport": "sse", "token_file": "/dev/null"}, [], "one line"),
    ],
)
def test_a_bad_setting_stops_the_start(machine, changes, arguments, expected):
    done = machine.run(*arguments, **changes)
    assert done.returncode == 2 and expected in done.stderr and "hunter2" not in done.stderr


def test_settings_are_forgiving_and_flags_win(machine):
    machine.write("elsewhere/x", "")
    changes = {"sandbox": " Required ", "timeout": "", "workspace": "/no/such", "colour": "1"}
    done = machine.run("--workspace", "~/elsewhere", "run", "pwd", **changes)
    assert done.stdout == f"{machine.home}/elsewhere\n"
    assert "AWS_MCP_COLOUR is not a setting" in done.stderr


def on_a_terminal(machine, *arguments):
    ours, theirs = pty.openpty()
    os.write(ours, b"\x04")
    options = machine.launch_options({"log_level": "error", "warm": "off"})
    process = subprocess.Popen(
        [PROGRAM, *arguments], **options, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as screen:
        try:
            while chunk := screen.read(4096):
                shown += chunk
        except OSError:
            assert shown
    assert process.wait() == 0
    return shown.decode()


def test_on_a_terminal_the_server_says_what_it_is(machine):
    assert "--help" in on_a_terminal(machine)


@pytest.mark.slow
def test_doctor_is_in_colour_only_on_a_terminal(machine):
    assert "\x1b[32mok" in on_a_terminal(machine, "doctor")
    plain = machine.run("doctor", warm="off").stdout
    assert "\x1b" not in plain and "cannot read the credentials" in plain and SECRET not in plain


def doctor(machine, **changes):
    done = machine.run("doctor", "--json", **{"warm": "off", **changes})
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    return report


def problems(report):
    return " ".join(problem["text"] for problem in report["problems"])


@pytest.mark.parametrize("backend", first_is_quick(list(BACKENDS)))
def test_doctor_tries_each_restriction(machine, backend):
    report = doctor(machine, **BACKENDS[backend])
    assert report["ok"] and report["cli"]["version"].startswith("aws-cli/2.")
    assert report["credentials"]["source"] == "profile"
    assert str(machine.home / ".aws") not in str(report["sandbox"]["jails"])
    weak = [trial["name"] for trial in report["trials"] if trial["status"] in ("warning", "failed")]
    old_abi = (report["sandbox"]["landlock_abi"] or 6) < 6
    assert weak == (["cannot signal the server"] if old_abi else [])
    assert old_abi == any("signals" in limit for limit in report["sandbox"]["limits"])
    assert sum(trial["status"] == "ok" for trial in report["trials"]) >= 14


def test_doctor_fails_without_a_sandbox(machine):
    report = doctor(machine, sandbox="disabled")
    assert not report["ok"] and "unconfined" in problems(report)
    assert sum(trial["status"] == "failed" for trial in report["trials"]) >= 12


@pytest.mark.full
def test_doctor_says_what_a_wide_grant_gives_away(machine):
    report = doctor(machine, workspace="~")
    assert not report["ok"]
    for loss in ("the seal cannot hold", "rewrite the audit log"):
        assert loss in problems(report)
    unsealed = machine.run("run", "true", read_paths="~/.aws", sealed=False)
    assert unsealed.returncode == 0 and "can get the AWS credentials" in unsealed.stderr


@pytest.mark.full
def test_doctor_names_what_is_missing_or_broken(machine):
    assert "Install version 2" in problems(doctor(machine, cli="/no/such/aws"))
    assert "no profile nope" in problems(doctor(machine, AWS_PROFILE="nope"))
    assert "No credentials" in problems(doctor(machine, sandbox_credentials="env"))
    assert "/no/such, which does not exist" in problems(doctor(machine, read_paths="/no/such"))
    machine.write(".aws/config", "\ufeff[default]\ncredential_process = ./keys.sh\n")
    found = problems(doctor(machine, sealed=False))
    assert "byte order mark" in found and "relative path" in found


@linux_only
@pytest.mark.plain_build(skip_reason="a sanitized build is not fortified")
def test_the_build_is_hardened():
    facts = subprocess.check_output([shutil.which("readelf"), "-Whlds", PROGRAM], text=True)
    for mark in ("PIE", "GNU_RELRO", "BIND_NOW", "__stack_chk_fail"):
        assert mark in facts
    assert re.search(r"GNU_STACK.* RW ", facts)
    assert re.search(r"__\w+printf_chk", facts) or "coverage" in PROGRAM.parent.name

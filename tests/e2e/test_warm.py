"""The warm CLI of the default settings. test_spare.py has what only spares do."""

import json
import os
import signal

import psutil
import pytest
from conftest import (
    CAN_FORK,
    MECHANISMS,
    cli_path,
    first_is_quick,
    long_sleep,
    running,
    warm_processes,
    wrapped,
)

from harness import eventually
from harness.client import failure

fork_only = pytest.mark.skipif(not CAN_FORK, reason="there is no fork server on macOS")
WHO = "aws sts get-caller-identity --query Account --output text"


def with_slow_alias(machine):
    sleep = long_sleep()
    machine.write(
        ".aws/cli/alias",
        f"[toplevel]\nslow = !(setsid {sleep} &); {sleep}\nstray = !setsid {sleep} &\n",
    )
    return sleep


@fork_only
@pytest.mark.parametrize("settings", first_is_quick(MECHANISMS))
def test_deadlines_and_cancellation_reach_all_that_a_warm_run_started(
    machine, serve_warm, settings
):
    sleep = with_slow_alias(machine)
    server = serve_warm(**settings)
    parent = warm_processes(server)[0]
    call = server.start_call("pipeline", command="aws slow")
    eventually(lambda: len(running(sleep)) == 2)
    assert all(parent in process.parents() for process in running(sleep))
    server.cancel(call)
    eventually(lambda: not running(sleep))
    assert "Timed out" in server.pipeline_failure("aws slow", timeout=1)
    assert "were killed" in server.pipeline("aws stray")["note"]
    assert not running(sleep)
    assert server.output(WHO) == "123456789012" and warm_processes(server)[0] == parent


def test_nothing_of_one_command_reaches_the_next(machine, serve_warm):
    server = serve_warm()
    zone = "aws ec2 describe-availability-zones --query AvailabilityZones[0].RegionName"
    assert server.output(f"AWS_REGION=eu-west-1 AWS_DEFAULT_OUTPUT=text {zone}") == "eu-west-1"
    assert server.output(f"{zone} --region us-west-2 --output text") == "us-west-2"
    assert server.output(zone) == '"us-east-1"'
    machine.write(".aws/config", "[default]\nregion = eu-north-1\noutput = text\n")
    assert server.output(zone) == "eu-north-1"
    machine.write(".aws/cli/alias", "[command ec2]\nzones = describe-availability-zones\n")
    assert "eu-north-1a" in server.output("aws ec2 zones")


def test_copies_do_not_share_their_randomness(server):
    create = "aws secretsmanager create-secret --secret-string x --query VersionId --name"
    assert (
        len(set(server.script(f"for n in 1 2 3; do {create} random-$n; done")["output"].split()))
        == 3
    )


@fork_only
@pytest.mark.slow
def test_killing_the_parent_costs_only_the_call_in_flight(machine, serve_warm):
    sleep = with_slow_alias(machine)
    server = serve_warm()
    call = server.start_call("pipeline", command="aws slow")
    eventually(lambda: running(sleep))
    warm_processes(server)[0].send_signal(signal.SIGKILL)
    assert "was not repeated" in failure(server.result(call))
    eventually(lambda: "the warm CLI died" in server.log())
    assert server.output(WHO) == "123456789012" and not running(sleep)
    assert machine.audit_log.read_text().count('"slow"') == 1
    server.await_warm(2)


@pytest.mark.full
@fork_only
def test_a_waiting_copy_that_died_costs_nothing(serve_warm):
    server = serve_warm()
    eventually(lambda: warm_processes(server)[1:])[-1].kill()
    assert server.output(WHO) == "123456789012"


@pytest.mark.full
def test_an_idle_parent_is_let_go(serve_warm):
    server = serve_warm(warm_idle=1)
    eventually(lambda: not server.descendants())
    assert server.output(WHO) == "123456789012"
    server.await_warm(2)


@pytest.mark.full
@fork_only
def test_models_are_dropped_past_the_bound(serve_warm):
    server = serve_warm()
    services = server.call("help", service="")["structuredContent"]["help_text"].split()[2:]
    assert "dynamodb" in services
    sizes = []
    for part in (services[:60], services[60:240]):
        server.script(
            "".join(f"aws {name} no-such-command 2>/dev/null\n" for name in part) + "true"
        )
        sizes.append(warm_processes(server)[0].memory_info().rss)
    assert sizes[1] < sizes[0] * 1.5


def doctors_cli(machine, **changes):
    return json.loads(machine.run("doctor", "--json", **changes).stdout)["cli"]


@pytest.mark.parametrize("cause", first_is_quick(["plugins", "models", "version 1"]))
@pytest.mark.slow
def test_what_cannot_be_loaded_ahead_gets_a_spare_with_only_the_modules(machine, serve_warm, cause):
    changes = {"cli": cli_path("v1")} if cause == "version 1" else {}
    reason = {"plugins": "[plugins]", "models": "models", "version 1": "only AWS CLI v2"}[cause]
    if cause == "plugins":
        machine.write(".aws/plugins/mine.py", "def awscli_initialize(events): print('old')\n")
        machine.write(
            ".aws/config",
            f"[default]\nregion = us-east-1\n[plugins]\ncli_legacy_plugin_path = {machine.home}/.aws/plugins\nmine = mine\n",
        )
    elif cause == "models":
        (machine.home / ".aws/models").mkdir()
    server = serve_warm(**changes)
    machine.write(".aws/plugins/mine.py", "def awscli_initialize(events): print('plugged in')\n")
    assert server.output(WHO).split("\n") == ["plugged in"] * (cause == "plugins") + [
        "123456789012"
    ]
    log = server.log()
    assert reason in log and "a ready spare takes" in log and "declined" not in log
    found = doctors_cli(machine, **changes)
    assert (found["warm"], found["warm_kind"], found["cold_because"]) == (True, "imports", None)
    assert reason in found["warm_kind_because"]


@pytest.mark.slow
def test_a_cold_start_has_its_reason_in_the_log_and_in_doctor(machine, serve):
    script = f'#!/bin/sh\nexec {cli_path("current")} "$@" --region eu-west-1\n'
    changes = {"warm": "auto", **wrapped(machine, "")}
    machine.write("bin/aws", script, 0o755)
    server = serve(**changes)
    eventually(lambda: "a wrapper" in server.log())
    assert server.output(WHO) == "123456789012"
    assert server.log().count("commands start cold") == 1 and not warm_processes(server)
    found = doctors_cli(machine, **changes)
    assert not found["warm"] and not found["warm_kind"] and "a wrapper" in found["cold_because"]


@pytest.mark.full
def test_debug_and_a_locale_of_its_own_start_cold(serve_warm):
    server = serve_warm()
    assert "botocore" in server.pipeline(f"{WHO} --debug")["stderr"]
    assert server.output(f"TZ=Asia/Tokyo {WHO}") == "123456789012"
    assert "--debug needs" in server.log() and "time zone" in server.log()


def test_a_request_too_large_for_the_channel_starts_cold(server):
    words = " ".join([f"Name=tag:{'x' * 100_000},Values=a"] * 5)
    assert "Vpcs" in server.output(
        f"aws ec2 describe-vpcs --filters {words} --generate-cli-skeleton output"
    )


@pytest.mark.slow
def test_the_cli_upgraded_and_then_removed(machine, serve_warm):
    link = machine.home / "bin/aws"
    link.parent.mkdir()
    link.symlink_to(cli_path("current"))
    server = serve_warm(cli=link)
    old = warm_processes(server)[0]
    assert " source/" in server.output("aws --version")
    link.unlink()
    link.symlink_to(cli_path("frozen"))
    assert " source/" not in server.output("aws --version")
    server.await_warm(2)
    assert " source/" not in server.output("aws --version")
    eventually(lambda: not psutil.pid_exists(old.pid))
    os.unlink(link)
    assert "was not found" in server.pipeline_failure("aws --version")


@pytest.mark.parametrize("warm", first_is_quick(["spare", "auto"]))
@pytest.mark.slow
def test_a_deleted_alias_is_gone(machine, serve_warm, warm):
    aliases = machine.write(
        ".aws/cli/alias", "[toplevel]\ntop = !true\n[command sts]\nhi = !true\n"
    )
    server = serve_warm(warm=warm)
    aliases.unlink()
    for line in ("aws sts hi", "aws top"):
        assert "exit status 252" in server.pipeline_failure(line)

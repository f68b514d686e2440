"""Spares: processes of the CLI that are started ahead, and each used by one call."""

import contextlib
import signal

import psutil
import pytest
from conftest import (
    CAN_FORK,
    MECHANISMS,
    cli_path,
    first_is_quick,
    linux_only,
    long_sleep,
    running,
    unsealed,
    wrapped,
)

from harness import eventually
from harness.client import failure, success

WHO = "aws sts get-caller-identity --query Account --output text"
ACCOUNT = "123456789012"
ZONE = "aws ec2 describe-availability-zones --query AvailabilityZones[0].RegionName"
TAKEN = "a ready spare takes the command"


@pytest.fixture
def serve_spare(serve_warm):
    def start(**changes):
        server = serve_warm(warm="spare", **changes)
        # An idle server asks the CLI for its version, which takes a spare. A search does so now.
        success(server.call("search", query="bucket"))
        server.pipeline("aws --version")  # so that the read tool gets no spare ahead
        eventually(lambda: len(spares(server)) == 1)
        server.await_spare()
        server.taken_in_set_up = server.log().count(TAKEN)
        return server

    return start


def taken(server):
    return server.log().count(TAKEN) - getattr(server, "taken_in_set_up", 0)


def spares(server):
    found = []
    for process in server.descendants():
        with contextlib.suppress(psutil.NoSuchProcess):
            if "aws-mcp-spare" in process.cmdline() and process.name() != "bwrap":
                found.append(process)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def changed_cli(machine, lines):
    """Settings for a CLI whose Python first runs these lines."""
    real = cli_path("current")
    script = (
        f"#!{real.with_name('python')}\nimport os, sys, awscli.clidriver\n"
        f"{lines}\nsys.exit(awscli.clidriver.main())\n"
    )
    return {"cli": machine.write("bin/aws", script, 0o755), "read_paths": real.parents[1]}


@unsealed
def test_a_spare_sees_what_has_changed_since_it_was_started(machine, serve_spare):
    server = serve_spare()
    machine.write(".aws/config", "[default]\nregion = eu-north-1\noutput = text\n")
    machine.write_keys("changed", "s")
    assert server.output("aws configure list").count("nged") == 1
    server.await_spare()
    machine.write(".aws/cli/alias", f"[toplevel]\nzone = {ZONE.removeprefix('aws ')}\n")
    assert server.output("AWS_REGION=eu-west-1 aws zone") == "eu-west-1"
    assert taken(server) == 2 and "declined" not in server.log()


@pytest.mark.full
def test_a_spare_is_replaced_when_the_user_adds_models(machine, serve_spare):
    server = serve_spare()
    (old,) = spares(server)
    machine.write(".aws/models/mine/2026-01-01/service-2.json", "{}")
    assert "MINE()" in server.output("aws mine help")
    eventually(lambda: has_ended(old))
    assert not taken(server)


@pytest.mark.parametrize("settings", first_is_quick(MECHANISMS))
def test_cancelling_reaches_all_that_a_spare_started(machine, serve_spare, settings):
    sleep = long_sleep()
    machine.write(".aws/cli/alias", f"[toplevel]\nslow = !trap '' INT; {sleep} & {sleep}\n")
    server = serve_spare(**settings)
    (spare,) = spares(server)
    call = server.start_call("pipeline", command="aws slow")
    eventually(lambda: len(running(sleep)) == 2)
    assert all(spare in process.parents() for process in running(sleep))
    server.cancel(call)
    eventually(lambda: not running(sleep) and has_ended(spare))


@pytest.mark.slow
def test_a_spare_that_dies_before_it_has_read_its_command_costs_nothing(machine, serve_spare):
    server = serve_spare()
    (spare,) = spares(server)
    spare.suspend()
    call = server.start_call("pipeline", command=WHO)
    eventually(lambda: taken(server))
    spare.kill()
    assert success(server.result(call))["output"].strip() == ACCOUNT
    assert "declined" in server.log()
    assert sum("sts" in line["argv"] for line in machine.logged("start")) == 1


@pytest.mark.full
def test_a_command_is_not_repeated_when_its_spare_dies_in_mid_run(serve_spare, proxy, aws):
    proxy.holds = lambda request: "GetCallerIdentity" in request
    server = serve_spare()
    (spare,) = spares(server)
    call = server.start_call("pipeline", command=f"{aws} sts get-caller-identity")
    proxy.await_request("GetCallerIdentity")
    spare.kill()
    assert "was not repeated" in failure(server.result(call))
    assert proxy.count("GetCallerIdentity") == 1


@pytest.mark.full
def test_a_spare_that_died_waiting_is_replaced_after_the_next_command(serve_spare):
    server = serve_spare()
    spares(server)[0].kill()
    eventually(lambda: "a ready spare died" in server.log() and not spares(server))
    assert server.output(WHO) == ACCOUNT and not taken(server)
    server.await_spare()


@pytest.mark.slow
@unsealed
def test_a_spare_that_is_still_loading_takes_a_command(machine, serve_spare):
    gate = machine.write("project/gate", "")
    server = serve_spare(**wrapped(machine, f"until [ -e {gate} ]; do sleep 0.02; done"))
    (first,) = spares(server)
    gate.unlink()
    assert server.output(WHO) == ACCOUNT
    eventually(lambda: set(spares(server)) - {first})
    call = server.start_call("pipeline", command=WHO)
    eventually(lambda: "a loading spare takes the command" in server.log())
    gate.touch()
    assert success(server.result(call))["output"].strip() == ACCOUNT
    assert "declined" not in server.log()


@pytest.mark.slow
def test_a_wrapper_sees_the_variables_of_each_command(machine, serve_spare):
    choose = '[ "$AWS_REGION" != eu-west-1 ] || export AWS_REGION=eu-west-2'
    server = serve_spare(**wrapped(machine, choose))
    assert server.output(f"AWS_REGION=eu-west-1 {ZONE} --output text") == "eu-west-2"


@pytest.mark.parametrize(
    ("ending", "tries"), first_is_quick([("kill -9 $$", 3), ("echo broken; exit 1", 1)])
)
@pytest.mark.slow
def test_spares_that_keep_failing_are_given_up(machine, serve, ending, tries):
    starts = machine.write("project/starts", "")
    lines = f'[ "$1" != aws-mcp-spare ] || {{ echo >> {starts}; {ending}; }}'
    server = serve(warm="spare", **wrapped(machine, lines))

    def failures():
        return server.log().count("did not get ready") + server.log().count("commands start cold")

    for count in range(1, tries + 1):
        eventually(lambda count=count: failures() == count)
        assert server.output(WHO) == ACCOUNT
    assert "commands start cold" in server.log() and starts.read_text() == "\n" * tries


@pytest.mark.skipif(not CAN_FORK, reason="there is no fork server on macOS")
@pytest.mark.slow
def test_a_cli_that_does_not_survive_a_fork_gets_spares(machine, serve_warm):
    settings = changed_cli(machine, "os.register_at_fork(after_in_child=lambda: os._exit(1))")
    server = serve_warm(**settings)
    assert "from spares: a forked copy of this CLI does not work" in server.log()
    assert server.output(WHO) == ACCOUNT and taken(server)
    assert "warm, from spares: a forked copy" in machine.run("doctor", **settings).stdout


@pytest.mark.full
def test_a_cli_that_cannot_be_loaded_in_full_gets_its_modules_loaded(machine, serve_spare):
    server = serve_spare(**changed_cli(machine, "sys.modules['aws_mcp.warm.shortcuts'] = None"))
    assert "load only the CLI's modules" in server.log()
    assert server.output(WHO) == ACCOUNT and taken(server)
    assert "declined" not in server.log()


@pytest.mark.slow
def test_the_read_tool_has_a_spare_of_its_own_in_its_own_jail(machine, serve_spare, s3, bucket):
    s3.put_object(Bucket=bucket, Key="k", Body=b"x")
    server = serve_spare()
    (unsealed,) = spares(server)
    server.read(WHO)
    server.await_spare(2)
    assert "ermission denied" in server.read_failure(f"aws s3 cp s3://{bucket}/k got")
    server.await_spare(2)
    assert "refused by aws-mcp" in server.read_failure(f"aws s3 rm s3://{bucket}/k")
    assert taken(server) >= 2 and not has_ended(unsealed)
    assert s3.head_object(Bucket=bucket, Key="k") and not (machine.workspace / "got").exists()


@linux_only
@pytest.mark.full
def test_a_spare_loads_no_more_models_than_fit(serve_spare):
    server = serve_spare()
    before = spares(server)[0].memory_info().rss
    services = ("ec2", "sagemaker", "quicksight", "connect", "glue", "rds")
    server.script("".join(f"aws {name} no-such-command 2>/dev/null\n" for name in services) + ":")
    server.await_spare()
    server.pipeline(WHO)
    server.await_spare()
    assert spares(server)[0].memory_info().rss < before * 1.2


@pytest.mark.parametrize("ending", first_is_quick(["killed", "idle", "closed"]))
def test_no_spare_is_left_behind(serve, ending):
    server = serve(warm="spare", warm_idle=1 if ending == "idle" else None)
    (spare,) = eventually(lambda: spares(server))
    if ending != "idle":
        spare.suspend()  # so that it cannot be ending by itself
    if ending == "killed":
        server.process.send_signal(signal.SIGKILL)
        server.process.wait()
    elif ending == "closed":
        server.close()
    eventually(lambda: has_ended(spare), 120)
    if ending == "idle":
        assert "a ready spare is let go" in server.log()
        eventually(lambda: not server.descendants())

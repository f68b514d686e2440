"""One worker runs the successive commands of a call. test_differential.py holds their output to
that of the bare CLI."""

import subprocess

import pytest
from conftest import CAN_FORK, cli_path, first_is_quick, is_alive, unique, unsealed, warm_processes

from harness import ROOT, eventually
from harness.client import success

REUSED = "an idle worker takes the command"
WHO = "aws sts get-caller-identity --query Account --output text"
ZONE = "aws ec2 describe-availability-zones --query AvailabilityZones[0].RegionName"
EACH_KIND = pytest.mark.parametrize("warm", first_is_quick(["auto", "spare"]))


@EACH_KIND
def test_a_loop_has_one_worker_and_the_next_call_another(machine, serve_warm, bucket, warm):
    machine.write("project/file", "content")
    server = serve_warm(warm=warm)
    commands = [
        WHO,
        f"aws s3 cp file s3://{bucket}/k",
        f"aws s3 sync s3://{bucket} copy",
        f"aws s3api wait object-exists --bucket {bucket} --key k",
        f"! aws s3api head-object --bucket {bucket} --key none",
        f"aws s3 ls s3://{bucket}",
        f"{WHO} --output table",
        WHO,
    ]
    server.script("set -e\n" + "\n".join(commands))
    assert server.log().count(REUSED) == len(commands) - 1 and "declined" not in server.log()
    assert len({line["run"] for line in machine.logged("end")}) == len(commands)
    server.script(WHO)
    assert server.log().count(REUSED) == len(commands) - 1


def add_profile(machine, front):
    front.keys["p"] = ("s", None)
    keys = "aws_access_key_id = p\naws_secret_access_key = s\n"
    config = (machine.home / ".aws/config").read_text()
    machine.write(".aws/config", f"{config}\n[profile p]\nregion = eu-north-1\n{keys}")


def test_nothing_of_one_command_reaches_the_next(machine, server, front, bucket):
    add_profile(machine, front)
    machine.write("project/a/name", "first")
    machine.write("project/b/name", "second")
    put = f"aws s3api put-object --bucket {bucket} --body name --key"
    script = f"""
        AWS_REGION=eu-west-1 AWS_DEFAULT_OUTPUT=text {ZONE}
        {ZONE} --profile p
        {ZONE} --region us-west-2 --output text
        {ZONE}
        aws s3api head-object --generate-cli-skeleton >/dev/null
        aws s3api head-object 2>&1 | grep -c 'are required: --bucket'
        (cd a; {put} a; cd ../b; {put} b) >/dev/null
        (umask 077; aws s3 cp --quiet s3://{bucket}/a private)
        (umask 022; aws s3 cp --quiet s3://{bucket}/b public)
        stat -c %a private public 2>/dev/null || stat -f %Lp private public
        cat private public
    """
    assert server.script(script)["output"].split() == [
        *("eu-west-1", '"eu-north-1"', "us-west-2", '"us-east-1"'),
        *("1", "600", "644", "firstsecond"),
    ]
    assert server.log().count(REUSED) == 9


@pytest.mark.full
def test_commands_leave_only_a_cache_changed_in_the_clis_modules_and_models(machine):
    (machine.root / "aws_mcp").symlink_to(ROOT / "src/plugin")
    driver = ROOT / "tests/drivers/leftover_state.py"
    changed = subprocess.check_output(
        [cli_path("current").with_name("python"), "-B", driver, machine.root],
        **machine.launch_options({}),
        text=True,
    )
    assert set(changed.split()) == {"botocore._xform_cache"}


def test_each_command_signs_as_its_own_identity(machine, serve_warm, front):
    add_profile(machine, front)
    script = f"""{WHO} --profile p; {WHO}; {WHO} --no-sign-request; {WHO}; AWS_PROFILE=p {WHO}; {WHO}
        (eval "$(aws configure export-credentials --profile p --format env)"; {WHO}); {WHO}"""
    server = serve_warm()
    server.script(script)
    keys = [request.key_id for request in front.requests]
    assert keys == ["p", "dummy", None, "dummy", "p", "dummy", "p", "dummy"]
    assert server.log().count(REUSED) == 7


def test_each_command_reads_its_own_input(server, bucket, s3):
    put = f"aws s3 cp - s3://{bucket}"
    server.script(f"printf one | {put}/1; printf two | {put}/2; {put}/3 </dev/null")
    stored = [s3.get_object(Bucket=bucket, Key=key)["Body"].read() for key in "123"]
    assert stored == [b"one", b"two", b""]
    assert server.log().count(REUSED) == 2


def test_an_idle_worker_holds_none_of_its_last_commands_files(server, bucket, s3):
    s3.put_object(Bucket=bucket, Key="k", Body=b"content")
    get = f"aws s3api get-object --bucket {bucket} --key k"
    script = f"mkfifo f; cat f & {get} f >/dev/null; wait; {get} >(cat) >/dev/null; wait $!"
    assert server.script(script, timeout=8)["output"] == "contentcontent"
    assert REUSED in server.log()


def test_a_worker_that_was_refused_a_file_is_not_used_again(machine, server, bucket, s3):
    s3.put_object(Bucket=bucket, Key="k", Body=b"content")
    get = f"aws s3api get-object --bucket {bucket} --key k {machine.home}/refused 2>/dev/null"
    server.script_failure(f"{get}; {get}")
    assert REUSED not in server.log()


def test_a_warm_worker_heeds_the_commands_kubeconfig(machine, server, emulator, role):
    name = unique()
    emulator.client("eks").create_cluster(name=name, roleArn=role, resourcesVpcConfig={})
    server.script(f"KUBECONFIG=$PWD/mine aws eks update-kubeconfig --name {name}")
    assert name in (machine.workspace / "mine").read_text()


@unsealed
def test_a_worker_with_keys_runs_one_command(serve_warm):
    server = serve_warm()
    server.script(f"{WHO}; {WHO}")
    assert REUSED not in server.log()


def start_with_idle_worker(machine, server):
    """The call goes on with a second command once the file `go` is there."""
    script = f"{WHO}; touch done; until [ -e go ]; do sleep 0.02; done; {WHO}"
    (worker,) = eventually(lambda: warm_processes(server)[-1:])
    call = server.start_call("script", script=script)
    eventually((machine.workspace / "done").exists)
    return call, worker


def await_waiting_worker(server, warm):
    is_forked = warm == "auto" and CAN_FORK
    if not is_forked:
        server.pipeline(WHO)  # so that the read tool gets no spare
        server.await_spare()
    eventually(lambda: len(warm_processes(server)) == 1 + is_forked)


@EACH_KIND
@pytest.mark.slow
def test_an_idle_worker_that_died_costs_nothing(machine, serve_warm, warm):
    server = serve_warm(warm=warm)
    await_waiting_worker(server, warm)
    call, worker = start_with_idle_worker(machine, server)
    worker.kill()
    machine.write("project/go", "")
    assert success(server.result(call))["output"] == "123456789012\n" * 2


@EACH_KIND
@pytest.mark.parametrize("ending", ["finished", "cancelled"])
def test_an_idle_worker_ends_with_its_call(machine, serve_warm, warm, ending):
    server = serve_warm(warm=warm)
    await_waiting_worker(server, warm)
    call, worker = start_with_idle_worker(machine, server)
    assert is_alive(worker)
    if ending == "cancelled":
        server.cancel(call)
    else:
        machine.write("project/go", "")
        success(server.result(call))
    eventually(lambda: not is_alive(worker), 5)  # before it would have been idle for too long


def test_an_idle_worker_is_not_used_once_its_jail_is_out_of_date(machine, serve_warm):
    server = serve_warm()
    await_waiting_worker(server, "auto")
    call, _ = start_with_idle_worker(machine, server)
    machine.write(".aws/cli/alias", "[command sts]\nget-caller-identity = !echo new; :\n")
    machine.write("project/go", "")
    assert success(server.result(call))["output"] == "123456789012\nnew\n"

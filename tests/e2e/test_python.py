"""Python in a script can run `aws`, and its boto3 is a sealed command like any other."""

import json
import re
import ssl
import subprocess
import sys
import textwrap
import time
import urllib.request

import credential_sources as sources
import pytest
from conftest import MECHANISMS, first_is_quick, linux_only, long_sleep, running, unique
from credential_sources import CONFIG, KEY_ID, MARK, SECRET, SOURCES, TOKEN

from harness import WITH_BOTO3, eventually
from harness.client import answer, failure, success
from harness.front import response

REFUSED = "refused by aws-mcp, not by IAM"
CONFINING = {name: value for name, value in MECHANISMS.items() if name != "disabled"}
PRELUDE = """\
import boto3, botocore.config, io, json, os, subprocess, sys

def attempt(action, *args, **parameters):
    try:
        action(*args, **parameters)
        print("done")
    except Exception as error:
        print(type(error).__name__, error)
"""
CALLER = 'print(boto3.client("sts").get_caller_identity()["Account"])'
ACCOUNT = "123456789012"


@pytest.fixture
def start(serve):
    return lambda **changes: serve(**{**WITH_BOTO3, **changes})


@pytest.fixture
def server(share):
    return share(**WITH_BOTO3)


def as_script(machine, code, prelude=PRELUDE):
    machine.write("project/job.py", prelude + textwrap.dedent(code))
    return "python3 job.py"


def run(server, code, tool="script", prelude=PRELUDE):
    """The lines that the code prints. It must write nothing to stderr, and leave no note."""
    result = success(server.call(tool, script=as_script(server.machine, code, prelude)))
    assert not result.get("stderr") and not result.get("note"), result
    return result["output"].splitlines()


def run_refused(server, code, tool="script"):
    """Like run(), for code that catches a refusal. The call fails all the same."""
    script = as_script(server.machine, code)
    return failure(server.call(tool, script=script)).partition("Output so far:\n")[2].splitlines()


def runs_of(machine):
    """The log's runs of Python, each with the fields of both lines."""
    ends = {line["run"]: line for line in machine.logged("end")}
    starts = [line for line in machine.logged("start") if line["argv"][0] == "python"]
    return [{**line, **ends[line["run"]]} for line in starts]


def operations_of(logged):
    return [(each["operation"], each.get("decision")) for each in logged["operations"]]


def add_profiles(machine, front, *names):
    for name in names:
        front.keys[f"key-{name}"] = (f"secret-{name}", None)
        with (machine.home / ".aws/credentials").open("a") as file:
            file.write(f"[{name}]\naws_access_key_id=key-{name}\n")
            file.write(f"aws_secret_access_key=secret-{name}\n")


STARTING_AWS = """
    import asyncio, concurrent.futures as futures, multiprocessing, os, subprocess, sys

    def version(_=None):
        return subprocess.run(["aws", "--version"], capture_output=True, text=True).stdout

    async def in_a_loop():
        await (await asyncio.create_subprocess_exec("aws", "--version")).wait()

    def count(counter, queue):
        with counter.get_lock():
            counter.value += 1
        queue.put(version())

    if __name__ == "__main__":
        subprocess.run(["aws", "--version"])
        subprocess.run("aws --version", shell=True)
        subprocess.run(["aws", "--version"], pass_fds=[os.open(".", os.O_RDONLY)])
        subprocess.run([sys.executable, "-c", "import subprocess as s; s.run(['aws', '--version'])"])
        os.system("aws --version")
        asyncio.run(in_a_loop())
        print(*futures.ThreadPoolExecutor().map(version, range(2)))
        with futures.ProcessPoolExecutor(2) as pool:
            print(*pool.map(version, range(2)))
        for method in ("fork", "spawn"):
            context = multiprocessing.get_context(method)
            counter, queue = context.Value("i"), context.Queue()
            child = context.Process(target=count, args=[counter, queue])
            child.start()
            print(queue.get() * counter.value)
            child.join()
"""


@pytest.mark.parametrize("mechanism", first_is_quick(CONFINING))
def test_every_way_of_starting_aws_works(machine, share, mechanism):
    result = share(**WITH_BOTO3, **mechanism).script(as_script(machine, STARTING_AWS, ""))
    assert result["output"].count("aws-cli/2") == 12 and not result.get("stderr"), result


def test_the_systems_python_can_start_aws_with_no_sandbox_too(start):
    code = "import subprocess; subprocess.run(['aws', '--version'], check=True)"
    assert "aws-cli/2" in start(**MECHANISMS["disabled"]).output(f'/usr/bin/python3 -c "{code}"')


@linux_only
def test_locks_hold_between_processes_in_the_read_tool(start):
    code = """
        import multiprocessing, time

        def add(total, lock):
            for _ in range(50):
                with lock:
                    seen = total.value
                    time.sleep(0.001)
                    total.value = seen + 1

        total, lock = multiprocessing.RawValue("i"), multiprocessing.Lock()
        children = [multiprocessing.Process(target=add, args=[total, lock]) for _ in range(3)]
        [child.start() for child in children], [child.join() for child in children]
        print(total.value, lock.acquire(False), lock.acquire(timeout=0.01))
    """
    assert run(start(), code, "read", "") == ["150 True False"]


def test_only_the_link_to_the_broker_is_kept_open(start):
    code = """
        import os, subprocess
        def child_has(fd):
            return subprocess.run(["bash", "-c", f": <&{fd}"], capture_output=True).returncode == 0
        os.dup2(os.open("job.py", os.O_RDONLY), 50)
        print(child_has(41), child_has(50))
        os.dup2(50, 41)
        print(child_has(41))
    """
    assert run(start(), code, prelude="") == ["True False", "False"]


def test_the_users_sitecustomize_and_virtualenv_still_work(machine, server, start):
    machine.write("project/mine/sitecustomize.py", "WHOSE = 'passed'\n")
    venv = machine.workspace / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/python3.??/site-packages")
    (packages / "sitecustomize.py").write_text("WHOSE = 'venv'\n")
    (packages / "early.pth").write_text("import subprocess\n")
    code = """
        import sitecustomize, subprocess, sys
        version = subprocess.check_output(["aws", "--version"], text=True)
        print(sitecustomize.WHOSE, version[:7], "botocore" in sys.modules, "startup" in str(sys.path))
    """
    script = as_script(machine, code, "")
    result = server.script(f"venv/bin/{script}")
    assert result["output"].strip() == "venv aws-cli False False" and not result.get("stderr")
    with_own_path = start(PYTHONPATH="mine", pass_env="PYTHONPATH")
    assert with_own_path.script(script)["output"].strip() == "passed aws-cli False False"


USING_BOTO3 = """
    from boto3.s3.transfer import TransferConfig
    import socket
    socket.setdefaulttimeout(600)
    bucket, s3 = sys.argv[1], boto3.client("s3")
    s3.get_waiter("bucket_exists").wait(Bucket=bucket)
    for key in "abc":
        boto3.resource("s3").Object(bucket, key).put(Body=key)
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, PaginationConfig={"PageSize": 1})
    print(*(page["Contents"][0]["Key"] for page in pages))
    data, back = os.urandom(11 << 20), io.BytesIO()
    in_parts = TransferConfig(multipart_threshold=1 << 20, multipart_chunksize=5 << 20)
    s3.upload_fileobj(io.BytesIO(data), bucket, "big", Config=in_parts)
    s3.download_fileobj(bucket, "big", back, Config=in_parts)
    print(back.getvalue() == data)
    attempt(s3.get_object, Bucket=bucket, Key="missing")
    print(s3.generate_presigned_url(ClientMethod="get_object", Params={"Bucket": bucket, "Key": "b"}))
    subprocess.run(["aws", "s3api", "head-bucket", "--bucket", bucket], stdout=subprocess.DEVNULL)
"""
SERVERS = {
    "unsealed": {},
    "sealed-cold": {"sealed": True, "warm": "off", **list(CONFINING.values())[-1]},
}


@pytest.mark.parametrize("settings", first_is_quick(SERVERS))
def test_boto3_works_and_is_logged(machine, share, front, bucket, settings):
    server = share(**WITH_BOTO3, **settings)
    result = server.script(f"{as_script(machine, USING_BOTO3)} {bucket}")
    keys, same, missing, url = result["output"].splitlines()
    assert (keys, same) == ("a b c", "True") and missing.startswith("NoSuchKey")
    assert not result.get("stderr")
    trust = ssl.create_default_context(cafile=front.authority.ca_file)
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
    assert urllib.request.urlopen(url, context=trust).read() == b"b"
    assert not front.rejected and "app/aws-mcp" in front.requests[0].headers["user-agent"]

    (logged,) = runs_of(machine)
    assert logged["v"] == 1 and logged["argv"] == ["python", "job.py"] and logged["exit_code"] == 0
    assert (logged["tool"], logged["profile"]) == ("aws_cli_script", "default")
    assert {line["call"] for line in machine.logged("start")} == {logged["call"]}
    counts = {each["operation"]: each["count"] for each in logged["operations"]}
    assert (counts["PutObject"], counts["ListObjectsV2"], counts["UploadPart"]) == (3, 3, 3)
    assert re.search(r"CHANGED +\[default\] python job.py", machine.run("log").stdout)
    policy = machine.run("policy").stdout
    assert "s3:PutObject" in policy and f"arn:aws:s3:::{bucket}/" in policy


@pytest.mark.slow
def test_profiles_regions_and_endpoints_are_the_users(machine, start, front):
    add_profiles(machine, front, "far", "own")
    machine.write(
        ".aws/config",
        "[default]\nregion = us-east-1\n[profile far]\nregion = eu-west-3\n"
        f"[profile own]\nregion = us-east-1\nendpoint_url = {front.plain_url}\n",
    )
    code = """
        print(*sorted(boto3.Session().available_profiles))
        for name in ("far", "own"):
            boto3.Session(profile_name=name).client("sts").get_caller_identity()
        os.environ["AWS_REGION"] = "ca-central-1"
        boto3.client("sts").get_caller_identity()
        attempt(boto3.Session, profile_name="missing")
    """
    server = start(**front.settings_as_aws(), AWS_SDK_UA_APP_ID="mine")
    names, missing = run(server, code)
    assert names == "default far own" and missing.startswith("ProfileNotFound")
    assert [(each.key_id, each.headers["host"]) for each in front.requests] == [
        ("key-far", "sts.eu-west-3.amazonaws.com"),
        ("key-own", front.plain_url.removeprefix("http://")),
        ("dummy", "sts.ca-central-1.amazonaws.com"),
    ]
    assert "app/mine" in front.requests[0].headers["user-agent"] and not front.rejected
    assert [each["profile"] for each in runs_of(machine)] == ["far", "own", "default"]


def test_a_roles_keys_work_and_have_a_run_of_their_own(machine, server, front, role, s3, bucket):
    s3.put_object(Bucket=bucket, Key="big", Body=bytes(4 << 20))
    code = f"""
        import gc
        def body():
            keys = boto3.client("sts").assume_role(RoleArn="{role}", RoleSessionName="job")["Credentials"]
            session = boto3.Session(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"])
            print(keys["AccessKeyId"], keys["SecretAccessKey"])
            return session.client("s3").get_object(Bucket="{bucket}", Key="big")["Body"]
        stream = body()
        gc.collect()
        print(len(stream.read()))
    """
    keys, size = run(server, code)
    key_id, secret = keys.split()
    assert int(size) == 4 << 20 and "stand-in" in secret and not front.rejected
    assert [each.get("access_key_id") for each in runs_of(machine)] == [None, key_id]
    assert operations_of(runs_of(machine)[1]) == [("GetObject", None)]


def test_the_read_tool_only_reads_also_in_other_processes(machine, server, front, bucket):
    code = f"""
        import multiprocessing
        def put(_):
            boto3.client("s3").put_object(Bucket="{bucket}", Key="k")
        s3 = boto3.client("s3")
        attempt(s3.list_objects_v2, Bucket="{bucket}")
        attempt(boto3.client("cloudwatch").list_metrics)
        attempt(boto3.client("secretsmanager").get_secret_value, SecretId="s")
        attempt(s3.generate_presigned_url, "get_object", {{"Bucket": "{bucket}", "Key": "k"}})
        with multiprocessing.get_context("fork").Pool(1) as pool:
            attempt(pool.map, put, [1])
    """
    lines = run_refused(server, code, "read")
    assert lines[:2] == ["done", "done"] and len(lines) == 5 and len(front.requests) == 2
    assert all(line.count(REFUSED) == 1 and "aws_cli_read" in line for line in lines[2:])
    assert all(
        line.startswith("ClientError An error occurred (AwsMcpRefused)") for line in lines[2:]
    )
    parent, child = runs_of(machine)
    operations = parent["operations"] + child["operations"]
    refused = [each for each in operations if each.get("decision") == "refused"]
    assert child["tool"] == "aws_cli_read" and [each["count"] for each in refused] == [1, 1, 1]


def test_the_users_rules_hold(machine, start, front):
    add_profiles(machine, front, "prod", "hidden")
    code = """
        def users(profile=None, **options):
            return boto3.Session(profile_name=profile).client("iam", "us-east-1", **options)
        attempt(users("prod").create_user, UserName="u")
        attempt(users, "hidden")
        attempt(users(endpoint_url="http://127.0.0.1:9").list_users)
        attempt(users(aws_access_key_id="key-hidden", aws_secret_access_key="secret-hidden").list_users)
        attempt(boto3.client("s3").generate_presigned_post, "bucket", "key")
        # What a script can do that goes round the hook.
        made_up = "aws-mcp-stand-in-profile-" + b"hidden".hex()
        attempt(users(aws_access_key_id=made_up, aws_secret_access_key="aws-mcp-stand-in-secret").list_users)
        sys.stdout.flush()
        users("prod").delete_user(UserName="u")
    """
    server = start(read_only="prod", profiles="default,prod")
    text = server.script_failure(as_script(machine, code))
    for wanted in (
        "iam CreateUser is no read, and AWS_MCP_READ_ONLY",
        "ProfileNotFound",
        "AWS_MCP_ENDPOINTS",
        "did not issue",
        "no signature of the kind s3-presign-post",
        "AWS_MCP_PROFILES",
    ):
        assert wanted in text
    assert "Hint" not in text and not front.requests
    logged = runs_of(machine)[0]
    assert operations_of(logged) == [("CreateUser", "refused"), ("DeleteUser", "refused")]
    assert logged["exit_code"] == 1


def test_a_change_waits_for_the_users_yes(machine, start, front, s3, bucket):
    code = f"""
        s3 = boto3.client("s3")
        attempt(s3.upload_fileobj, io.BytesIO(bytes(9 << 20)), "{bucket}", "yes")
        attempt(s3.put_object, Bucket="{bucket}", Key="no")
    """
    server = start(confirm=True, can_ask=True)
    call = server.start_call("script", script=as_script(machine, code))
    for key, action in (("yes", "once"), ("no", "no")):
        question = server.question(call)
        assert f'Key = "{key}"' in question["params"]["message"]
        assert all(each.method == "HEAD" for each in front.requests if f"/{key}" in each.target)
        server.send(answer(question, action))
    text = failure(server.result_without_question(call))
    *_, done, declined = text.rpartition("call: ")[0].strip().splitlines()
    assert done == "done" and "the user said no" in declined
    assert [each["Key"] for each in s3.list_objects_v2(Bucket=bucket)["Contents"]] == ["yes"]
    assert ("PutObject", "declined") in operations_of(runs_of(machine)[0])


def test_a_job_counts_boto3s_requests_and_keeps_its_tools_rules(machine, server, front, bucket):
    code = f"""
        import time
        s3 = boto3.client("s3")
        for _ in range(3):
            s3.head_bucket(Bucket="{bucket}")
        while not os.path.exists("go"):
            time.sleep(0.05)
        attempt(s3.put_object, Bucket="{bucket}", Key="k")
    """
    job = success(server.call("read", script=as_script(machine, code), background=True))["job"]

    def progress():
        return success(server.call("job"))["jobs"][-1]["progress"]

    eventually(lambda: progress() == "3 requests to AWS so far", 120)
    machine.write("project/go", "")
    assert REFUSED in failure(server.call("job", job=job, wait=50))
    (logged,) = runs_of(machine)
    assert operations_of(logged) == [("HeadBucket", None), ("PutObject", "refused")]
    assert logged["tool"] == "aws_cli_read" and not front.count("PUT")


def test_a_secret_that_boto3_read_is_no_progress_message(machine, server):
    code = f"""
        secrets = boto3.client("secretsmanager")
        name = secrets.create_secret(Name="{unique()}", SecretString="tulip")["Name"]
        print(secrets.get_secret_value(SecretId=name)["SecretString"], flush=True)
    """
    script = f"{as_script(machine, code)}; touch said; {long_sleep()}"
    success(server.call("script", script=script, background=True))
    eventually((machine.workspace / "said").exists, 120)
    assert success(server.call("job"))["jobs"][-1]["progress"] == "2 requests to AWS so far"


@pytest.mark.full
def test_a_jobs_change_waits_for_the_users_yes(machine, start, front, bucket):
    script = as_script(machine, f'boto3.client("s3").put_object(Bucket="{bucket}", Key="k")')
    server = start(confirm=True, can_ask=True)
    script = f"until [ -e go ]; do sleep 0.05; done; {script}"
    job = success(server.call("script", script=script, background=True))["job"]
    machine.write("project/go", "")
    look = server.start_call("job", job=job, wait=50)
    question = server.question(look)
    assert "PutObject" in question["params"]["message"] and not front.count("PUT")
    server.send(answer(question))
    assert success(server.result(look))["status"] == "success"
    assert operations_of(runs_of(machine)[0]) == [("PutObject", "confirmed")]


PRYING = """
    import gc, glob, logging
    logging.basicConfig(level=logging.DEBUG, filename=os.environ["TMPDIR"] + "/debug")
    session = boto3.Session(region_name="us-east-1")
    session.client("sts").get_caller_identity()
    print(session.get_credentials().get_frozen_credentials(), session._session.full_config, os.environ)
    private = os.path.dirname(os.environ["PATH"].split(":")[0])
    mark = "MARK".encode() + "ED".encode()
    for path in [*sys.argv[1:], os.environ["TMPDIR"] + "/debug", *glob.glob(private + "/**", recursive=True)]:
        try:
            print(*(line for line in open(path, "rb") if mark in line), end="")
        except OSError:
            pass
"""


# Keys in the config, of which Python gets a copy; in the server's variables; and temporary ones.
@pytest.mark.parametrize(
    ("source", "sealed"),
    first_is_quick([("config_file", False), ("variables", False), ("role", True)]),
)
def test_no_secret_reaches_python(machine, start, front, source, sealed):
    server = start(**sources.use(SOURCES[source], machine, front), sealed=sealed)
    files = [file for file in machine.root.rglob("*") if file.is_file() and file != machine.program]
    marked = " ".join(str(file) for file in files if MARK.encode() in file.read_bytes())
    result = server.call("script", script=f"{as_script(machine, PRYING)} {marked}")
    assert front.requests[-1].key_id == KEY_ID and not front.rejected
    assert "stand-in" in str(result)
    assert MARK not in str([result, server.log(), machine.audit_log.read_text()])


def test_with_the_keys_given_to_tools_boto3_is_left_alone(machine, start, front):
    server = start(**sources.use(sources.config_file, machine, front), tool_access="credentials")
    account, secret = run(server, f"{CALLER}\nprint(boto3.Session().get_credentials().secret_key)")
    assert account == ACCOUNT and MARK in secret
    assert not machine.audit_log.read_text()


@pytest.mark.slow
def test_with_the_network_only_a_scripts_own_keys_go_direct(machine, start, front):
    front.keys["own"] = ("own-secret", None)
    code = 'boto3.Session("own", "own-secret").client("iam").list_users()\n' + CALLER
    assert run(start(tool_access="network", AWS_ENDPOINT_URL=front.plain_url), code) == [ACCOUNT]
    assert [each.key_id for each in front.requests] == ["own", "dummy"] and not front.rejected
    assert [operations_of(each) for each in runs_of(machine)] == [[("GetCallerIdentity", None)]]


def test_where_boto3_cannot_work_it_says_why(machine, start, front):
    add_profiles(machine, front, "other")
    open_keys = {"read_paths": f"{sys.prefix}:{machine.home}/.aws"}
    code = """
        from botocore.stub import Stubber
        attempt(boto3.Session(profile_name="other").client("sts", "us-east-1").get_caller_identity)
        sts = boto3.client("sts", "us-east-1")
        with Stubber(sts) as stub:
            stub.add_response("get_caller_identity", {})
            attempt(sts.get_caller_identity)
    """
    text = start(**open_keys, sealed=False, AWS_MAX_ATTEMPTS=1).script_failure(
        as_script(machine, code)
    )
    assert "commands may read" in text and text.endswith("\ndone") and not front.requests


@pytest.mark.parametrize("mechanism", first_is_quick(CONFINING))
def test_boto3_needs_no_hook(machine, share, front, mechanism):
    add_profiles(machine, front, "dev")
    script = as_script(machine, CALLER).replace("python3", "python3 -I")
    server = share(**WITH_BOTO3, **mechanism, **front.settings_as_aws())
    assert server.read(f"{script}; AWS_PROFILE=dev AWS_DEFAULT_REGION=eu-west-3 {script}")
    assert [(each.key_id, each.headers["host"]) for each in front.requests] == [
        ("dummy", "sts.us-east-1.amazonaws.com"),
        ("key-dev", "sts.eu-west-3.amazonaws.com"),
    ]
    assert not front.rejected and "app/aws-mcp" in front.requests[0].headers["user-agent"]
    assert [(each["profile"], each["argv"][1]) for each in runs_of(machine)] == [
        ("default", "job.py"),
        ("dev", "job.py"),
    ]


def test_a_client_from_before_a_fork_gets_its_own_replies(machine, server, front):
    front.rule = lambda request: time.sleep(0.01) or response(200, request.target[-2:])
    code = """
        import multiprocessing
        s3 = boto3.client("s3", config=botocore.config.Config(retries={"max_attempts": 0}, read_timeout=20))
        def get(key):
            return s3.get_object(Bucket="b-b", Key=key)["Body"].read().decode()
        get("first")
        with multiprocessing.get_context("fork").Pool(4) as pool:
            print(*pool.map(get, map(str, range(10, 50)), 1))
    """
    assert run(server, code)[0].split() == [str(number) for number in range(10, 50)]


def test_a_request_reaches_aws_as_boto3_made_it_and_its_timeout_holds(server, front):
    front.rule = lambda request: time.sleep(3 * ("slow" in request)) or response(200)
    code = """
        brief = botocore.config.Config(read_timeout=1, retries={"max_attempts": 0})
        boto3.client("s3").get_object(Bucket="b-b", Key="a/../b//./%2e")
        attempt(boto3.client("s3", config=brief).get_object, Bucket="b-b", Key="slow")
    """
    assert f'Read timeout on endpoint URL: "{front.url}/b-b/slow"' in run(server, code)[0]
    sent = front.requests[0]
    assert sent.target == "/b-b/a/../b//./%252e" and not front.rejected
    assert not [name for name in sent.headers if "mcp" in name or "proxy" in name]


def test_a_host_that_is_closed_fails_the_call_even_if_the_script_goes_on(machine, server):
    code = 'attempt(boto3.client("s3", endpoint_url="https://other.example.test").list_buckets)'
    text = server.script_failure(as_script(machine, code))
    assert "(AwsMcpRefused)" in text and "AWS_MCP_ENDPOINTS" in text
    assert operations_of(runs_of(machine)[0]) == [("ListBuckets", "refused")]


def test_a_run_has_its_programs_exit_status(machine, server):
    script = as_script(machine, f"{CALLER}\nsys.exit(int(sys.argv[1]))")
    server.script(f"{script} 3; {script} 0")
    assert [each["exit_code"] for each in runs_of(machine)] == [
        3 if sys.platform == "linux" else 0,
        0,
    ]


def test_a_cancelled_script_stores_no_half_input(machine, server, front, bucket):
    sleep = long_sleep()
    code = f"""
        s3 = boto3.client("s3")
        s3.head_bucket(Bucket="{bucket}")
        s3.put_object(Bucket="{bucket}", Key="half", Body=sys.stdin.buffer.read())
    """
    call = server.start_call("script", script=f"{sleep} | {as_script(machine, code)}")
    eventually(lambda: front.count("HEAD") and running(sleep), 120)
    server.cancel(call)
    eventually(lambda: machine.logged("end") and not running(sleep), 120)
    (logged,) = runs_of(machine)
    assert logged["exit_code"] == 137 and operations_of(logged) == [("HeadBucket", None)]
    assert not front.count("PUT")


def test_nothing_is_sent_that_cannot_be_logged(machine, start, front):
    log = machine.home / "logs" / unique()
    log.parent.mkdir()
    server = start(audit_log=log)
    log.unlink()
    log.mkdir()
    text = failure(server.call("script", script=as_script(machine, CALLER)))
    assert "cannot write the audit log" in text and not front.requests


def test_a_feed_that_sends_nonsense_is_closed(machine, start):
    messages = ["[]", '{"program": 1}', '{"listener": true}', json.dumps({"refused": "x" * 20000})]
    code = f"""
        import contextlib, os, socket
        from aws_mcp.script import link
        for message in {messages}:
            feed = link.send_new_socket(socket.socket(fileno=os.dup(41)), link.FROM_PYTHON)
            feed.sendall(message.encode() + b"\\n")
            with contextlib.suppress(ConnectionResetError):
                assert not feed.recv(1)
            print("closed")
    """
    assert run(start(), code, prelude="") == ["closed"] * len(messages)
    assert not machine.audit_log.read_text()


@pytest.mark.parametrize("order", first_is_quick([b"p", b"+"]))
@linux_only
def test_a_script_that_fills_its_socket_does_not_hold_the_server(server, order):
    """It keeps the server's end too, so it can fill that and make it blocking."""
    code = f"""
        import contextlib, os, socket
        ours, theirs = socket.socketpair()
        socket.send_fds(socket.socket(fileno=os.dup(41)), [{order}], [theirs.fileno()])
        ours.recv(1)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(theirs.fileno(), b"x" * 512)
        os.set_blocking(theirs.fileno(), True)
        ours.sendall(b"malformed, and long enough to be refused\\n")
        os.system("aws --version")
    """
    assert run(server, code, prelude="")[0].startswith("aws-cli/")


@pytest.mark.slow
def test_expiring_keys_can_give_way_to_lasting_ones_while_a_program_runs(machine, start, front):
    sources.use(lambda *_: None, machine, front)
    front.keys["lasting"] = (SECRET, TOKEN)
    # So near their end that botocore asks for them again before each request.
    keys = machine.write("vault/keys", sources.as_process_output(hours=0.1))
    helper = machine.write("bin/helper", f"#!/bin/sh\ncat {keys}\n", 0o755)
    machine.write(".aws/config", f"{CONFIG}credential_process = {helper}\n")

    def reject_the_first_keys(request):
        if request.key_id == "lasting":
            return None
        keys.write_text(sources.as_process_output(key_id="lasting"))
        return response(403, "<R><Error><Code>ExpiredToken</Code></Error></R>")

    front.rule = reject_the_first_keys
    code = """
        sts = boto3.client("sts")
        attempt(sts.get_caller_identity)
        attempt(sts.get_caller_identity)
    """
    assert run(start(), code) == ["done", "done"]
    assert [request.key_id for request in front.requests] == [KEY_ID, "lasting", "lasting"]

"""The real Dockerfile, built by podman and run with the compose file's settings."""

import contextlib
import json
import os
import shutil
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from harness import CACHE, ROOT, eventually, free_port
from harness.client import Server, failure, success, tool_call
from harness.machine import Machine
from harness.publisher import Publisher
from harness.web import WebClient

PODMAN = ["podman", "--runtime", "runc"]
# The host's network, which is how the container reaches the emulator on loopback.
SHARED = ["--network=host", "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"]
WHO = "aws sts get-caller-identity"


@pytest.fixture(scope="module")
def build():
    """Builds from a local base, and from a local zip that a test key has signed."""
    base = f"localhost/aws-mcp-test-{uuid.uuid4().hex[:8]}-base"
    command = f"tar -C {CACHE}/base-image -c . | podman import --quiet - {base}"
    subprocess.run(command, shell=True, check=True)
    with Machine() as holder, Publisher(holder.root) as publisher:
        cli = next((CACHE / "cli-frozen/awscli/v2").glob("2*"))
        shutil.make_archive(publisher.zip.with_suffix(""), "zip", cli.parent, cli.name)
        usual = {"BASE_IMAGE": base, **publisher.release(cli.name)}

        def run(*options, without=None):
            arguments = [f"--build-arg={name}={usual[name]}" for name in usual if name != without]
            command = [*PODMAN, "build", *SHARED, "--pull=never", "--layers=false", *options]
            return subprocess.run([*command, *arguments, ROOT], stderr=subprocess.PIPE, text=True)

        yield run
    subprocess.run(["podman", "rmi", "--force", base], check=True)


@pytest.fixture(scope="module")
def image(build):
    name = f"localhost/aws-mcp-test-{uuid.uuid4().hex[:8]}"
    built = build("--tag", name)
    assert built.returncode == 0, built.stderr
    yield name
    subprocess.run(["podman", "rmi", "--force", name], check=True)


def test_a_zip_that_aws_did_not_sign_fails_the_build(build):
    """test_cli_download.py has the other ways in which the check fails."""
    built = build(without="CLI_KEY_FINGERPRINT")
    assert built.returncode != 0 and "no valid signature by the key FB5DB77F" in built.stderr


def compose(machine, **variables):
    command = [
        CACHE / "lint/bin/docker-compose",
        "--env-file",
        os.devnull,
        "config",
        "--format=json",
    ]
    env = {"HOME": str(machine.home), **variables}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


def run_options(machine, service, **more):
    """The compose service's settings, as options of `podman run`."""
    (volume,) = service["volumes"]
    reach = {name: machine.env[name] for name in ("AWS_ENDPOINT_URL", "AWS_EC2_METADATA_DISABLED")}
    environment = {**service["environment"], **reach, "AWS_MCP_HOST": "127.0.0.1", **more}
    return [
        *PODMAN,
        *("run", "--rm", "--pull=never", *SHARED),
        f"--user={service['user']}",
        f"--read-only={service['read_only']}",
        "--read-only-tmpfs=false",
        f"--pids-limit={service['pids_limit']}",
        f"--volume={volume['source']}:{volume['target']}:{'ro' if volume['read_only'] else 'rw'}",
        *(f"--tmpfs={each}" for each in service["tmpfs"]),
        *(f"--cap-drop={each}" for each in service["cap_drop"]),
        *(f"--security-opt={each.removesuffix(':true')}" for each in service["security_opt"]),
        *(f"--env={name}={value}" for name, value in environment.items()),
    ]


@pytest.fixture
def service(machine, emulator):
    role = emulator.client("iam").create_role(
        RoleName=uuid.uuid4().hex, AssumeRolePolicyDocument="{}"
    )
    machine.write(
        ".aws/config",
        f"[default]\nregion = us-east-1\n[profile role]\nregion = us-east-1\n"
        f"role_arn = {role['Role']['Arn']}\nsource_profile = default\n",
    )
    machine.hand_to_ordinary_user()
    owner, machine.user = str(machine.user), None
    config = compose(machine, AWS_MCP_TOKEN="token", HOST_UID=owner, HOST_GID=owner)
    return json.loads(config.stdout)["services"]["aws-mcp"]


@contextlib.contextmanager
def composed(machine, service, image, **more):
    name, port = f"aws-mcp-{uuid.uuid4().hex[:8]}", free_port()
    options = run_options(machine, service, AWS_MCP_PORT=port, AWS_MCP_LOG_LEVEL="debug", **more)
    subprocess.run(
        [*options, "--detach", "--log-driver=k8s-file", f"--name={name}", image], check=True
    )
    try:
        eventually(
            lambda: (
                b"warm CLI is ready"
                in subprocess.run(["podman", "logs", name], capture_output=True).stderr
            )
        )
        yield name, WebClient(port, "token")
    finally:
        subprocess.run(["podman", "stop", name], check=True)


def script(client, text):
    return client.post(tool_call(1, "script", script=text)).json()["result"]


def test_the_compose_file(machine, service):
    refused = compose(machine)
    assert refused.returncode != 0 and "openssl rand" in refused.stderr
    guarded = compose(machine, AWS_MCP_TOKEN="token", AWS_MCP_READ_ONLY="prod-*")
    assert '"AWS_MCP_READ_ONLY": "prod-*"' in guarded.stdout
    assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]
    assert (service["pids_limit"], service["read_only"], service["cap_drop"]) == (
        100,
        True,
        ["ALL"],
    )


def test_sealed_in_the_hardened_container(machine, service, image):
    with composed(machine, service, image) as (_, client):
        assert "assumed-role" in success(script(client, f"{WHO} --profile role"))["output"]
        exported = success(script(client, "aws configure export-credentials"))["output"]
        assert "aws-mcp-stand-in" in exported
        assert "not by IAM" in failure(script(client, f"{WHO} --endpoint-url http://127.0.0.1:9"))


@pytest.mark.parametrize("sealed", [False, True])
def test_the_main_job_in_the_hardened_container(machine, service, image, sealed):
    with composed(machine, service, image, AWS_MCP_SEALED=sealed) as (name, client):
        assert (
            "assumed-role" in success(script(client, f"{WHO} --profile role | jq .Arn"))["output"]
        )
        assert "the sandbox refused" in failure(script(client, "cat ~/.aws/credentials"))
        job = "n=$RANDOM$RANDOM; seq 9 > $n; aws s3 mb s3://b-$n && aws s3 cp $n s3://b-$n/ | sort | wc -l"
        with ThreadPoolExecutor(16) as pool:
            results = list(pool.map(lambda _: success(script(client, job)), range(16)))
        assert not any(result["failed_commands"] or "stderr" in result for result in results)
        found = client.post(tool_call(1, "search", query="presign"))
        assert success(found.json()["result"])["matches"]
        check = [
            part.replace("8000", str(client.port)) for part in service["healthcheck"]["test"][1:]
        ]
        subprocess.run([*PODMAN, "exec", name, *check], check=True)


def test_without_the_sandbox_the_container_still_holds(machine, service, image):
    absent = (
        "cc gcc ld make apt apt-get dpkg pip python3 perl gdb strace curl wget nc su sudo mount"
    )
    present = "aws bash jq grep head tail sort uniq wc cut sed awk xargs"
    with composed(machine, service, image, AWS_MCP_SANDBOX="disabled") as (_, client):
        assert "123456789012" in success(script(client, WHO))["output"]
        assert "Read-only file system" in failure(script(client, "touch /home/appuser/x"))
        assert "Read-only file system" in failure(script(client, "touch ~/.aws/config"))
        found = success(script(client, f"for name in {absent} {present}; do type -P $name; done"))
        assert [path.rpartition("/")[2] for path in found["output"].split()] == present.split()
        status = success(script(client, "cat /proc/self/status"))["output"]
        assert "CapBnd:\t0000000000000000" in status and "NoNewPrivs:\t1" in status


def test_run_with_no_options_serves_stdio_as_appuser(machine, image):
    plain = [
        *PODMAN,
        "run",
        "--rm",
        "--interactive",
        "--pull=never",
        *SHARED[1:],
        "--network=none",
        image,
    ]
    with Server(machine, command=plain, PATH=os.environ["PATH"], HOME=os.environ["HOME"]) as server:
        assert server.initialize()["serverInfo"]["name"] == "AWS MCP Server"
        assert "appuser" in server.script("touch f; ls -l f")["output"]


def test_the_kubernetes_pod_is_restricted_and_its_settings_work(machine, image, emulator):
    objects = {
        each["kind"]: each
        for each in yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
    }
    assert objects["Deployment"]["spec"]["replicas"] > 1
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    assert (
        pod["securityContext"]["runAsNonRoot"]
        and pod["securityContext"]["seccompProfile"]["type"] == "RuntimeDefault"
    )
    assert container["securityContext"] == {
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
    }
    assert all(volume.keys() & {"emptyDir", "projected"} for volume in pod["volumes"])

    # As a projected volume has it: behind two links.
    machine.write("projected/..1/token", "a-web-token", 0o644)
    (machine.home / "projected/..data").symlink_to("..1")
    (machine.home / "projected/token").symlink_to("..data/token")
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    service = {
        "user": str(pod["securityContext"]["runAsUser"]),
        "read_only": True,
        "pids_limit": 0,
        "volumes": [
            {
                "source": machine.home / "projected",
                "target": mounts.pop("web-identity"),
                "read_only": True,
            }
        ],
        "tmpfs": [f"{path}:mode=1777" for path in mounts.values()],
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "environment": {each["name"]: each.get("value", "token") for each in container["env"]},
    }
    with composed(machine, service, image) as (_, client):
        client.headers["Host"] = "aws-mcp.aws-mcp.svc:8000"
        assert "assumed-role/aws-mcp" in success(script(client, WHO))["output"]
        assert "a-web-token" not in failure(script(client, "cat /var/run/secrets/aws/token"))

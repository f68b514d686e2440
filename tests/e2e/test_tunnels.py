"""The ways past AWS's API: tunnels, presigned URLs that a command was given, and sessions."""

import base64
import hashlib
import json
import os
import socket
import struct
import threading
import time
import uuid
from xml.sax.saxutils import escape

import pytest
from conftest import first_is_quick, linux_only, needs_program
from test_proxy import hookless, run
from test_python import CONFINING, REFUSED, as_script

from harness import WITH_BOTO3, WITH_PROGRAMS
from harness.front import response
from harness.kubernetes import PROGRAMS as KUBERNETES

REGISTRY = "registry.example.test"
SIGNED = (
    "?versionId=v&X-Amz-Security-Token=THEIR%2FSESSION%2FTOKEN&X-Amz-Algorithm=AWS4-HMAC-SHA256"
    "&X-Amz-Date=20260101T000000Z&X-Amz-SignedHeaders=host&X-Amz-Expires=600"
    "&X-Amz-Credential=ASIALAMBDA%2F20260101%2Fus-east-1%2Fs3%2Faws4_request&X-Amz-Signature=5ec2e75ec2e7"
)
CODE_URL = f"https://awslambda-tasks.s3.us-east-1.amazonaws.com/snapshots/f~1{SIGNED}"
LOCATION = "aws lambda get-function --function-name f --query Code.Location --output text"


@pytest.fixture
def start(share, front):
    return lambda **changes: share(**WITH_BOTO3, **front.settings_as_aws(), **changes)


def operations_in(machine):
    return [each for line in machine.logged("end") for each in line["operations"]]


def test_a_tunnel_is_unread_and_logged_and_not_for_the_read_tool(machine, start, front):
    front.rule = lambda request: response(200, request.body or "index")
    server = start(tunnels="*.example.test", read_only=True)
    machine.write("project/sent", os.urandom(8 << 20))
    # curl trusts only the front's own CA here, so the gateway cannot have read along.
    own_ca = f"--cacert {machine.write('project/ca.pem', front.authority.ca_file.read_text())}"
    server.script(f"curl -fsS {own_ca} --data-binary @sent https://{REGISTRY}/ | cmp - sent")
    assert server.output(f"curl -fsS https://{REGISTRY}/") == "index"
    assert front.tunnels == [(f"{REGISTRY}:443", None)] * 2
    assert {(each["service"], each["host"]) for each in operations_in(machine)} == {
        ("tunnel", f"{REGISTRY}:443")
    }
    assert f"tunnel connect  {REGISTRY}:443" in machine.run("log", "--changes").stdout
    assert "tunnel" not in machine.run("policy").stderr
    assert "aws_cli_read has no tunnels" in server.read_failure(f"curl -sS https://{REGISTRY}/")
    for other in (f"https://{REGISTRY}:8443/", "https://example.test/", f"http://{REGISTRY}/"):
        assert "AWS_MCP_TUNNELS" in server.pipeline_failure(f"curl -sS {other}")
    assert len(front.tunnels) == 2


def test_a_host_that_is_closed_is_named_even_if_the_script_goes_on(start, front):
    result = start().script(f"curl -s https://{REGISTRY}/ | wc -c")
    assert f"add {REGISTRY} to AWS_MCP_TUNNELS" in result["note"] and not front.tunnels


@pytest.mark.parametrize(
    "entry",
    [
        "sts.amazonaws.com",
        "ec2.eu-west-1.amazonaws.com:443",
        "mine.s3.eu-west-1.amazonaws.com",
        "*.amazonaws.com",
        "*",
        "169.254.169.254:80",
        "https://github.com",
    ],
)
def test_a_tunnel_to_aws_or_to_anyone_stops_the_start(machine, entry):
    refused = machine.run("run", "true", tunnels=entry)
    assert (
        refused.returncode == 2 and f'AWS_MCP_TUNNELS (--tunnels) has "{entry}"' in refused.stderr
    )


def test_a_host_of_the_api_is_never_tunnelled_whatever_its_name(start, front):
    """Its form does not show it, so the server starts."""
    host = "api.ecr.us-east-1.amazonaws.com"
    server = start(tunnels=f"{host},{host}:8443", read_only=True)
    code = f"""
        attempt(boto3.client("ecr").delete_repository, repositoryName="r-r")
        link, _ = send_connect("{host}:8443")
        link.sendall(b"POST / HTTP/1.1\\r\\nHost: {host}:8443\\r\\n\\r\\n")
        print(until_closed(link)[9:12].decode())
    """
    refused, status = run(server, code)[:2]
    assert "AWS_MCP_READ_ONLY" in refused and status == "403" and not front.tunnels


@linux_only
def test_a_tunnel_to_loopback_needs_no_proxy_and_carries_any_protocol(machine, serve, front):
    def greet_and_count(listener):
        with listener.accept()[0] as link:
            link.sendall(b"hello\n")
            link.sendall(b"%d\n" % len(link.makefile("rb").read()))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=greet_and_count, args=[listener], daemon=True).start()
        port = listener.getsockname()[1]
        code = f"""
            link = socket.create_connection(("localhost", {port}))
            print(link.recv(6).decode().strip())
            link.sendall(bytes(5 << 20))
            link.shutdown(socket.SHUT_WR)
            print(until_closed(link).decode())
        """
        tunnels = f"localhost:{port},127.0.0.1:{front.server_port}"
        server = serve(**WITH_BOTO3, tunnels=tunnels, AWS_ENDPOINT_URL=None)
        assert run(server, code)[:2] == ["hello", str(5 << 20)]
    front.rule = lambda request: response(200, request.target)
    assert server.output(f"curl -fsS {front.plain_url}/plain?a=1") == "/plain?a=1"


def test_a_reset_in_a_tunnel_is_no_clean_end(serve):
    def answer_half(listener):
        with listener.accept()[0] as link:
            link.recv(999)
            link.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nhalf")
            link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer_half, args=[listener], daemon=True).start()
        host = f"127.0.0.1:{listener.getsockname()[1]}"
        assert "reset" in serve(tunnels=host).pipeline_failure(f"curl -sS http://{host}/")


def answer_with_code(front, url=CODE_URL):
    """The front cannot check a signature of Lambda's own, and takes any for this key."""
    accepts = type(front).accepts
    front.accepts = lambda request: request.key_id == "ASIALAMBDA" or accepts(front, request)
    reply = json.dumps({"Code": {"Location": url}, "Configuration": {"FunctionName": "f"}})
    front.rule = lambda request: response(
        200,
        reply.replace("/", "\\/").replace("&", "\\u0026") if "/functions" in request else "code",
    )


@pytest.fixture
def with_code(front):
    answer_with_code(front)
    yield
    del front.accepts


def test_a_presigned_url_from_a_reply_can_be_fetched_and_no_other(machine, start, front, with_code):
    server = start(read_only=False)
    assert REFUSED in server.pipeline_failure(f"curl -sS '{CODE_URL.replace('5ec2e75ec2e7', '0')}'")
    assert server.script(f'curl -fsS "$({LOCATION})&more=data"')["output"] == "code"
    fetch = f"import urllib.request as u; print(u.urlopen('{CODE_URL.replace('~', '%7E')}').read())"
    assert server.output(f'python3 -c "{fetch}"') == "b'code'"
    assert [each.target for each in front.requests[1:]] == [f"/snapshots/f~1{SIGNED}"] * 2
    assert "can only be fetched" in server.pipeline_failure(f"curl -sS -X DELETE '{CODE_URL}'")
    assert "not given as a stand-in" in server.read_failure(f"curl -sS '{CODE_URL}'")
    assert len(front.requests) == 3 and "5ec2e75ec2e7" not in machine.audit_log.read_text()
    assert "s3:GetObject" not in machine.run("policy").stdout


def test_the_read_tool_fetches_by_a_stand_in_that_carries_nothing(start, front, with_code):
    server = start()
    script = f'url=$({LOCATION}); echo "$url"; curl -fsS -H "X-Data: leak" -A leak -r 0-3 "$url"'
    result = server.read(script)
    url, content = result["output"].splitlines()
    assert content == "code" and "aws-mcp-hidden-value" in url and "Code.Location" in result["note"]
    assert "SESSION" not in str(result) and "5ec2e75ec2e7" not in str(result)
    sent = front.requests[-1]
    assert sent.target.endswith(SIGNED) and sorted(sent.headers) == [
        "accept-encoding",
        "host",
        "range",
    ]
    for leak in ("-H 'Range: leak'", "-r 0-3 -H 'Range: bytes=1-2' -H 'Range: bytes=3-4'"):
        server.read(f"curl -fsS {leak} {url}")
        assert "range" not in front.requests[-1].headers
    chunked = f"curl -sS -X GET -H 'Transfer-Encoding: chunked' -d '' {url}"
    assert "can only be fetched" in server.read_failure(chunked)
    front.rule = lambda request: response(403, escape(request.target))
    assert "SESSION" not in server.read(f"curl -sS {url}")["output"]
    assert "5ec2e75ec2e7" not in server.read(f"curl -sSi {url}")["output"]
    put = f"aws ssm put-parameter --name n --type String --value {url}"
    assert "would overwrite the real value" in server.pipeline_failure(put)


def test_a_url_in_a_reply_opens_no_host_outside_s3(start, front, with_code):
    url = f"https://{REGISTRY}/{SIGNED}"
    answer_with_code(front, url)
    server = start()
    assert "AWS_MCP_TUNNELS" in server.script_failure(f'curl -fsS "$({LOCATION})"')
    assert server.read(LOCATION)["output"].strip() == "aws-mcp-hidden-value"
    assert REGISTRY not in str(front.tunnels)


@pytest.mark.parametrize(
    "target", ["/?Action=DeleteUser&", "/k?%41ction=DeleteUser&", "/k?x-id=;Action=D&"]
)
def test_a_url_in_a_reply_cannot_call_another_api_of_an_endpoint(share, front, with_code, target):
    answer_with_code(front, f"{front.url}{target}Signature=5ec2e75ec2e7")
    text = share(read_only=True).script_failure(
        f"aws lambda list-functions >/dev/null; curl -sS '{front.url}{target}Signature=5ec2e75ec2e7'"
    )
    assert REFUSED in text and [each.target for each in front.requests] == ["/2015-03-31/functions"]


def test_a_url_of_the_older_kind_with_a_stand_in_gets_a_note_too(machine, start):
    code = 'print(boto3.client("s3").generate_presigned_url("get_object", {"Bucket": "b-b", "Key": "k"}))'
    result = start().script(hookless(machine, code))
    assert "AWSAccessKeyId" in result["output"] and "signed with a stand-in" in result["note"]


def test_a_redirect_does_not_give_a_script_a_real_url(machine, start, front):
    front.rule = lambda request: response(307, Location=f"https://{REGISTRY}{request.target}")
    code = """
        s3 = boto3.client("s3", config=botocore.config.Config(signature_version="s3v4"))
        subprocess.run(["curl", "-si", s3.generate_presigned_url("get_object", {"Bucket": "b-b", "Key": "k"})])
    """
    output = start().read(hookless(machine, code))["output"]
    real = front.requests[0].target.rpartition("X-Amz-Signature=")[2][:64]
    assert "X-Amz-Signature=" in output and real not in output and not front.rejected


def test_a_url_that_the_script_presigns_works_for_its_own_method(machine, start, front, s3, bucket):
    code = f"""
        where = {{"Bucket": "{bucket}", "Key": "k"}}
        s3 = boto3.client("s3", config=botocore.config.Config(signature_version="s3v4"))
        print(s3.generate_presigned_url("put_object", where))
    """
    server = start()
    machine.write("project/content", "sent")
    for python in (as_script, hookless):
        result = server.script(
            f'url=$({python(machine, code)}); echo "$url"; curl -fsS -T content "$url"'
        )
        assert ("signed with a stand-in" in result.get("note", "")) == (python is hookless)
        url = result["output"].strip()
        assert "aws_cli_read sends only reads" in server.read_failure(
            f"curl -sS -T content '{url}'"
        )
        assert REFUSED in server.script_failure(f"curl -sS -X DELETE '{url}'")
    assert server.script(f'curl -fsS "$(aws s3 presign s3://{bucket}/k)"')["output"] == "sent"
    assert [each.method for each in front.of_commands()] == [
        "PUT",
        "PUT",
        "GET",
    ] and not front.rejected


SESSION_HOST = "ssmmessages.us-east-1.amazonaws.com"
SESSION = {
    "SessionId": "s-1",
    "TokenValue": "token",
    "StreamUrl": f"wss://{SESSION_HOST}/v1/data-channel/s-1",
}


def session_frame(kind, number, payload):
    """A WebSocket frame with one message of Session Manager's protocol."""
    facts = (
        116,
        kind.ljust(32).encode(),
        1,
        int(time.time() * 1000),
        number,
        0,
        uuid.uuid4().bytes,
    )
    message = struct.pack(
        "!I32sIQqQ16s32sII", *facts, hashlib.sha256(payload).digest(), 1, len(payload)
    )
    return struct.pack("!BBH", 0x82, 126, len(message) + len(payload)) + message + payload


def be_an_instance(request):
    if "StartSession" in request:
        return response(200, json.dumps(SESSION))
    if "ExecuteCommand" in request:
        session = {name[0].lower() + name[1:]: value for name, value in SESSION.items()}
        names = {"clusterArn": "a/c", "taskArn": "a/c/t", "containerName": "app"}
        return response(200, json.dumps({"session": session, **names}))
    if "DescribeTasks" in request:
        return response(
            200, json.dumps({"tasks": [{"containers": [{"name": "app", "runtimeId": "r"}]}]})
        )
    key = request.headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
    link = request.connection
    link.wfile.write(b"HTTP/1.1 101 X\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n")
    link.wfile.write(b"Sec-WebSocket-Accept: %s\r\n\r\n" % accept)
    link.rfile.read1(4096)  # the token
    link.wfile.write(session_frame("output_stream_data", 0, b"output of the instance\n"))
    link.rfile.read1(4096)  # the acknowledgement
    link.wfile.write(session_frame("channel_closed", 1, b'{"Output": ""}'))
    while link.rfile.read1(4096):
        pass
    return b""


@pytest.mark.slow
@needs_program("session-manager-plugin")
@pytest.mark.parametrize("mechanism", first_is_quick(CONFINING))
def test_a_session_has_a_tunnel_to_the_host_that_its_reply_names(machine, serve, front, mechanism):
    front.rule = be_an_instance
    server = serve(**WITH_PROGRAMS, **front.settings_as_aws(), **mechanism)
    for command in (
        "aws ssm start-session --target i-1",
        "aws ecs execute-command --cluster c --task t --interactive --command date",
    ):
        # The plugin ends the session when its input does.
        output = server.script(f"mkfifo input; {command} <> input; rm input")["output"]
        assert "output of the instance" in output and "Exiting session" in output
    assert front.tunnels.count((f"{SESSION_HOST}:443", None)) == 2 and not front.rejected
    assert "session-manager-plugin\n" in machine.run("log").stdout
    assert "token" not in machine.audit_log.read_text()
    assert REFUSED in server.pipeline_failure(f"curl -sS https://{SESSION_HOST}/")
    assert front.tunnels.count((f"{SESSION_HOST}:443", None)) == 2


def test_a_session_that_forwards_a_port_is_refused_before_it_starts(start, front):
    command = "aws ssm start-session --target i-1 --document-name AWS-StartPortForwardingSession"
    assert "in a terminal" in start().pipeline_failure(command) and not front.requests


@pytest.mark.slow
@pytest.mark.skipif(not KUBERNETES.exists(), reason="conda-forge's kubectl is not to be had here")
def test_kubectl_works_with_the_cluster_in_tunnels_which_the_hint_names(serve, front):
    host = "0a1b.gr7.us-east-1.eks.amazonaws.com"
    cluster = {
        "name": "shop",
        "arn": "arn:aws:eks:us-east-1:123456789012:cluster/shop",
        "status": "ACTIVE",
        "endpoint": f"https://{host}",
        "certificateAuthority": {
            "data": base64.b64encode(front.authority.ca_file.read_bytes()).decode()
        },
    }
    front.rule = lambda request: response(
        200, json.dumps({"cluster": cluster}) if request.key_id else "ready"
    )
    settings = {"PATH": f"{KUBERNETES}:/usr/bin:/bin", **front.settings_as_aws()}
    script = "aws eks update-kubeconfig --name shop >&2 && kubectl get --raw /readyz"
    assert f"add {host} to AWS_MCP_TUNNELS" in serve(**settings).script_failure(script)
    assert serve(**settings, tunnels=host).script(script)["output"] == "ready"
    assert front.requests[-1].headers["authorization"].startswith("Bearer k8s-aws-v1.")

"""The gateway carries requests so that nobody can tell, but by the kept connection."""

import base64
import re
import socket
import threading

import psutil
import pytest
from by_hand import add_hand_made, message_for, send_by_hand
from conftest import cli_path, first_is_quick, linux_only, observe

from harness import eventually
from harness.front import response
from harness.terminal import Terminal

both_ways = pytest.mark.parametrize("sealed", [False, None], ids=["unsealed", "sealed"])
CALLER = "aws sts get-caller-identity"
ONCE = f"AWS_MAX_ATTEMPTS=1 {CALLER}"


def error(status, code):
    return response(status, f"<R><Error><Code>{code}</Code><Message>m</Message></Error></R>")


def first_then_emulator(reply):
    def rule(request):
        return reply if request.connection.server.requests == [request] else None

    return rule


def stall(start=b""):
    def rule(request):
        request.connection.wfile.write(start)
        request.connection.rfile.read(1)
        return b""

    return rule


def then_hang_up(text):
    def rule(request):
        request.connection.close_connection = True
        return text

    return rule


GET = "AWS_MAX_ATTEMPTS=1 aws s3api get-object --bucket b --key k got --query ETag && cat got"
PUT = "head -c 9000000 /dev/zero > big; aws s3api put-object --bucket $B --key k --body big --query ETag"
HALF = b"HTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\nhalf"
# Each: the command, how the front answers, and how many requests it has to see.
FAULTS = {
    "a retry after an error": (CALLER, first_then_emulator(error(503, "Unavailable")), 2),
    "a retry after a dropped connection": (CALLER, first_then_emulator(b""), 2),
    "a dropped connection": (ONCE, lambda _: b"", 1),
    "no answer": (f"{ONCE} --cli-read-timeout 1", stall(), 1),
    "a refused connection": (f"{ONCE} --endpoint-url http://127.0.0.1:9", None, 0),
    "an unknown host": (f"{ONCE} --endpoint-url https://nowhere.invalid", None, 0),
    "an answer that is not HTTP": (ONCE, then_hang_up(b"220 mail\r\n\r\n"), 1),
    "half of a download": (GET, then_hang_up(HALF), 1),
    "a download that stalls": (GET.replace("got", "got --cli-read-timeout 1", 1), stall(HALF), 1),
    "a body that ends with the connection": (GET, then_hang_up(b"HTTP/1.0 200 OK\r\n\r\nall"), 1),
    "chunks with an extension and a trailer": (
        GET,
        lambda _: (
            b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\nab\r\n0\r\nA: b\r\n\r\n"
        ),
        1,
    ),
    "a redirect": (ONCE, lambda _: response(307, Location="http://127.0.0.1:9/"), 1),
    "a large upload": (PUT, None, 1),
    "an upload that is refused before its body": (PUT.replace("$B", "refused"), None, 0),
    "a large body outside S3": (
        "head -c 3000000 /dev/zero > big; AWS_MAX_ATTEMPTS=1 aws lambda invoke --function-name f "
        "--payload fileb://big out",
        lambda request: response(200, str(len(request.body))),
        1,
    ),
    "an event stream": (
        "echo '{\"a\":1}' | aws s3 cp - s3://$B/j && aws s3api select-object-content --bucket $B --key j "
        "--expression 'select * from s3object' --expression-type SQL --input-serialization "
        '\'{"JSON":{"Type":"DOCUMENT"}}\' --output-serialization \'{"JSON":{}}\' out; cat out',
        None,
        None,
    ),
}


@pytest.mark.parametrize("build", first_is_quick(["current", "frozen"]))
@pytest.mark.parametrize(
    "names", first_is_quick([[*FAULTS][::4], [*FAULTS][1::4], [*FAULTS][2::4], [*FAULTS][3::4]])
)
@pytest.mark.slow
def test_faults_of_the_network_look_as_they_do_in_a_terminal(
    machine, share, front, bucket, build, names
):
    terminal = Terminal(machine, cli_path(build))
    unsealed = share(cli=cli_path(build), sealed=False)
    sealed = share(cli=cli_path(build), endpoints="127.0.0.1:9,*.invalid")
    for name in names:
        command, rule, count = FAULTS[name]
        results = []
        for server in (terminal, unsealed, sealed):
            front.reset()
            front.rule = rule or front.rule
            front.before_body = lambda request: (
                "/refused/" in request and error(403, "AccessDenied")
            )
            results.append(observe(server, f"B={bucket}; {command}"))
            assert count in (None, len(front.of_commands())) and not front.rejected, name
        assert results[1] == results[0] and results[2] == results[0], name
    assert sealed.gateways()


def test_commands_share_one_connection(share_each_way, front):
    server = share_each_way()
    for _ in range(2):
        server.script(f"{CALLER} --endpoint-url {front.url} | cat")
    assert len(front.requests) == 2 and front.connections() == 1 and not front.rejected
    assert all(" app/aws-mcp" in request.headers["user-agent"] for request in front.requests)


def test_each_unsealed_command_has_its_own_connection(machine, serve_warm, front):
    server = serve_warm(sealed=False)
    server.script(f"{CALLER}; AWS_SDK_UA_APP_ID=mine {CALLER}")
    assert front.connections() == 2 and not server.gateways()
    marks = [re.findall(r"app/\S+", request.headers["user-agent"]) for request in front.requests]
    assert marks == [["app/aws-mcp"], ["app/mine"]]
    assert machine.logged("end")[0]["operations"][0]["operation"] == "GetCallerIdentity"


def test_a_connection_that_the_server_has_closed_is_not_used(share, front):
    server = share()
    server.script(ONCE)
    socket.socket.shutdown(front.requests[0].connection.request, socket.SHUT_RDWR)
    server.script(ONCE)
    assert front.connections() == 2


def test_a_request_is_not_sent_again_when_a_kept_connection_drops(share, front):
    server = share()
    server.script(ONCE)
    front.rule = lambda _: b""
    assert "Connection was closed" in server.script_failure(ONCE)
    assert len(front.requests) == 2 and front.connections() == 1


@pytest.mark.slow
def test_the_users_proxy_carries_the_requests(serve_warm, front):
    address = front.plain_url.removeprefix("http://")
    for scheme in ("http", "https"):
        front.reset()
        proxy = f"{scheme}://me:p%40ss@{address}"
        server = serve_warm(**{**front.settings_as_aws(), "HTTPS_PROXY": proxy})
        server.script(f"{CALLER}; {CALLER}")
        login = base64.b64encode(b"me:p@ss").decode()
        assert front.tunnels == [("sts.us-east-1.amazonaws.com:443", f"Basic {login}")]
        assert len(front.requests) == 2 and not front.rejected


@pytest.mark.full
def test_plain_http_goes_through_the_proxy_unless_its_host_is_exempt(serve_warm, front):
    settings = {"AWS_ENDPOINT_URL": "http://sts.example.test"}
    serve_warm(**settings, HTTP_PROXY=front.plain_url).script(CALLER)
    assert front.requests[0].connection.requestline.startswith("POST http://sts.example.test/")
    exempt = serve_warm(**settings, HTTP_PROXY=front.plain_url, NO_PROXY="a, .Example.test")
    assert "Could not connect to the endpoint" in exempt.script_failure(ONCE)
    dead = serve_warm(**settings, HTTP_PROXY="http://me:hush@127.0.0.1:9")
    text = dead.script_failure(ONCE)
    assert 'Failed to connect to proxy URL: "http://***:***@127.0.0.1:9"' in text
    assert len(front.requests) == 1


def test_a_certificate_has_to_be_trusted_and_for_the_host(serve, share, front):
    untrusting = serve(AWS_CA_BUNDLE=None)
    text = untrusting.script_failure(ONCE)
    assert "[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed" in text
    assert "AWS_CA_BUNDLE" in text
    front.authority.lies = True
    deceived = share(**front.settings_as_aws())
    assert "SSL validation failed" in deceived.script_failure(ONCE)
    assert not front.requests


@pytest.mark.full
def test_a_ca_bundle_that_is_replaced_counts_at_once(serve_warm, front):
    ca_file = front.authority.ca_file
    server = serve_warm()
    server.script(ONCE)
    right = ca_file.read_bytes()
    for text, works in (
        (type(front.authority)(ca_file.with_name("b")).ca_file.read_bytes(), 0),
        (right, 1),
    ):
        ca_file.with_name("new").write_bytes(text)
        ca_file.with_name("new").rename(ca_file)
        assert server.call("script", script=ONCE)["isError"] != works
    eventually(lambda: len(server.gateways()) == 1)


@pytest.mark.parametrize("start", first_is_quick({"waiting": b"", "downloading": HALF}))
def test_when_the_gateway_dies_nothing_is_repeated(share, front, start):
    server = share()
    held = threading.Event()

    def hold(request):
        if request.method == "HEAD":
            return response(200, "whole", Last_Modified="Thu, 01 Jan 2026 00:00:00 GMT")[:-5]
        request.connection.wfile.write(start)
        held.set()
        return stall()(request)

    front.rule = hold
    call = server.start_call("pipeline", command="aws s3 cp s3://b/k got")
    assert held.wait(120)
    for gateway in server.gateways():
        gateway.kill()
    text = server.result(call)["content"][0]["text"]
    # It may die before it has passed the start of the reply on.
    assert "gateway died during" in text or (
        start and re.search("Connection broken|has died", text)
    )
    assert front.count("GET ") == 1 and not list(server.machine.workspace.iterdir())
    front.reset()
    server.pipeline(CALLER)
    assert len(server.gateways()) == 1


def test_a_bad_request_gets_an_error_and_the_rest_goes_on(machine, serve_warm, front):
    add_hand_made(machine)
    server = serve_warm()
    message = message_for(front)
    bad = [
        "GET / HTTP/1.0\r\n\r\n",
        "GET / HTTP/1.1\nHost: a\n\n",
        "GET http://a/ HTTP/1.1\r\n\r\n",
        "CONNECT /a HTTP/1.1\r\n\r\n",
        "GET / HTTP/1.1\r\nA : b\r\n\r\n",
        "GET / HTTP/1.1\r\nA: b\r\n c\r\n\r\n",
        "GET / HTTP/1.1\r\nA: b\rB: c\r\n\r\n",
        "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        "POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
        f"GET / HTTP/1.1\r\nA: {'b' * 70_000}\r\n\r\n",
    ]
    *answers, no_json, too_long = send_by_hand(
        server, *([message, text] for text in bad), ["{"], ['{"ask":"' + "x" * 300_000 + '"}']
    )
    assert all(answer["outcome"] == "refused" and not answer["response"] for answer in answers)
    assert "64 KiB" in answers[-1]["reason"] and "well-formed" in answers[0]["reason"]
    assert "malformed" in no_json["reason"] and "128 KiB" in too_long["reason"]
    assert not front.requests
    gateway = server.gateways()
    server.pipeline(CALLER)
    assert server.gateways() == gateway


@both_ways
def test_the_log_has_each_runs_operations_and_its_call(machine, share, front, bucket, sealed):
    server = share(sealed=sealed)
    server.script(
        f"mkdir d; touch d/a d/b; aws s3 sync d s3://{bucket}\n"
        "aws ssm get-parameter --name none --with-decryption --region eu-west-1 || :"
    )
    server.pipeline("aws --version")
    starts, ends = machine.logged("start"), machine.logged("end")
    assert [line["call"] for line in starts] == [line["call"] for line in ends]
    assert ends[0]["call"] == ends[1]["call"] != ends[2]["call"]
    s3 = {"service": "s3", "region": "us-east-1"}
    arn = f"arn:aws:s3:::{bucket}"
    assert [sorted(each.pop("resources")) for line in ends for each in line["operations"]] == [
        [arn],
        [f"{arn}/a", f"{arn}/b"],
        ["arn:aws:ssm:eu-west-1:*:parameter/none"],
    ]
    assert ends[0]["operations"] == [
        {**s3, "operation": "ListObjectsV2", "access": "read", "count": 1},
        {**s3, "operation": "PutObject", "access": "write", "count": 2},
    ]
    assert ends[1]["operations"] == [
        {
            "service": "ssm",
            "operation": "GetParameter",
            "region": "eu-west-1",
            "access": "secret",
            "error": "ParameterNotFound",
            "count": 1,
        }
    ]
    assert ends[2]["operations"] == []


@both_ways
def test_a_request_that_is_cancelled_is_logged_and_ended(machine, share, front, sealed):
    server = share(sealed=sealed)
    server.pipeline(CALLER)
    front.rule = stall()
    call = server.start_call("pipeline", command="aws iam delete-user --user-name u")
    eventually(lambda: front.count("DeleteUser"))
    server.cancel(call)
    eventually(lambda: len(machine.logged("end")) == 2)
    assert machine.logged("end")[1]["operations"][0]["operation"] == "DeleteUser"
    eventually(lambda: front.requests[1].connection.request.fileno() < 0)


@pytest.mark.slow
def test_an_alias_uses_the_gateway_too(machine, serve_warm, front):
    machine.write(".aws/cli/alias", f"[toplevel]\ntwice = !{CALLER} && {CALLER}\n")
    serve_warm().pipeline("aws twice")
    assert front.connections() == 1 and not front.rejected
    assert machine.logged("end")[0]["operations"][0]["count"] == 2


@linux_only
@pytest.mark.plain_build(skip_reason="a sanitized build holds on to freed memory")
def test_a_slow_reader_holds_the_server_back_and_not_the_gateway(serve_warm, front):
    size = 100 << 20
    front.rule = lambda _: response(200, bytes(size))
    server = serve_warm()
    script = (
        "aws s3api get-object --bucket b --key k >(sleep 1; wc -c > n) >/dev/null; wait $!; cat n"
    )
    assert server.script(script)["output"].strip() == str(size)
    with open(f"/proc/{server.gateways()[0].pid}/status") as status:
        assert int(re.findall(r"VmHWM:\s+(\d+)", status.read())[0]) << 10 < size / 4


@linux_only
def test_only_the_gateway_loads_tls(machine, share, front):
    server = share()
    server.pipeline(CALLER)

    def has_tls(process):
        return any("libssl" in each.path for each in process.memory_maps())

    if psutil.Process().uids().effective:
        pytest.skip("only root can look into the server")
    has_its_own = b"OPENSSL_ia32cap" in machine.program.read_bytes()  # as a release binary has
    assert has_tls(server.gateways()[0]) != has_its_own and not has_tls(psutil.Process(server.pid))

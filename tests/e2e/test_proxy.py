"""The proxy takes what SDKs send, under the same rules as `aws`, and turns the rest away at once."""

import binascii
import struct
import textwrap
import threading
from pathlib import Path

import pytest
from conftest import BACKENDS, first_is_quick, linux_only
from test_python import CALLER, PRELUDE, REFUSED, as_script, operations_of, runs_of

from harness import WITH_BOTO3, eventually
from harness.authority import Authority
from harness.client import answer, failure, success
from harness.front import response

needs_bubblewrap = pytest.mark.skipif("bubblewrap" not in BACKENDS, reason="it needs bubblewrap")


@pytest.fixture
def server(share, front):
    return share(**WITH_BOTO3, **front.settings_as_aws())


def hookless(machine, code):
    """A command that runs the code with in_jail.py's names, and with no hook."""
    helpers = Path(__file__).with_name("in_jail.py").read_text()
    path = machine.write("project/job.py", helpers + PRELUDE + textwrap.dedent(code))
    return f"python3 -I {path}"


def lines_of(result):
    if result["isError"]:
        return failure(result).partition("Output so far:\n")[2].splitlines()
    return success(result)["output"].splitlines()


def run(server, code, tool="script"):
    return lines_of(server.call(tool, script=hookless(server.machine, code)))


def test_a_refusal_has_each_protocols_form_and_is_not_retried(machine, server, front):
    code = """
        for service, operation, parameters in (
            ("s3", "delete_object", {"Bucket": "b", "Key": "k"}),
            ("s3control", "delete_public_access_block", {"AccountId": "123456789012"}),
            ("route53", "delete_hosted_zone", {"Id": "z"}),
            ("iam", "delete_user", {"UserName": "u"}),
            ("ec2", "delete_volume", {"VolumeId": "v"}),
            ("dynamodb", "delete_table", {"TableName": "table"}),
            ("sqs", "delete_queue", {"QueueUrl": "q"}),
            ("lambda", "delete_function", {"FunctionName": "f"}),
            ("cloudwatch", "delete_alarms", {"AlarmNames": ["a"]}),
            ("arc-region-switch", "delete_plan", {"arn": "a"}),
        ):
            try:
                getattr(boto3.client(service), operation)(**parameters)
            except botocore.exceptions.ClientError as error:
                facts = error.response["ResponseMetadata"]
                print(service, error.response["Error"]["Code"], facts["HTTPStatusCode"],
                      facts["RetryAttempts"], error.response["Error"]["Message"][:45])
    """
    lines = run(server, code, "read")
    assert len(lines) == 10 and not front.requests
    for line in lines:
        service = line.split()[0]
        assert line.startswith(f"{service} AwsMcpRefused 403 0 {REFUSED}: {service[:12]}")


def test_operations_that_look_alike_are_logged_under_their_own_names(machine, server, bucket):
    wanted = [
        ("rds", "DescribeDBInstances", {}),
        ("elb", "DescribeLoadBalancers", {}),
        ("elbv2", "DescribeLoadBalancers", {}),
        ("s3", "GetBucketLifecycleConfiguration", {"Bucket": bucket}),
        ("s3", "GetBucketNotificationConfiguration", {"Bucket": bucket}),
        ("s3", "ListBuckets", {}),
        ("ses", "ListIdentities", {}),
        ("sesv2", "ListContactLists", {}),
    ]
    code = f"""
        for service, operation, parameters in {wanted}:
            attempt(getattr(boto3.client(service), botocore.xform_name(operation)), **parameters)
    """
    run(server, code, "read")
    (logged,) = runs_of(machine)
    named = [(each["service"], each["operation"]) for each in logged["operations"]]
    assert named == [each[:2] for each in wanted]


def test_uploads_in_signed_chunks_are_signed_again(machine, server, front):
    front.rule = lambda _: response(200)
    code = """
        pieces, trailer = [b"a" * 300000, b"b" * 8192, b"c"], b"x-amz-checksum-crc32:AAAAAA=="
        link = secure(S3)
        for payload, last in (("PAYLOAD", b""), ("PAYLOAD-TRAILER", trailer)):
            payload = f"STREAMING-AWS4-HMAC-SHA256-{payload}"
            size = len(Upload("/b/k", payload).in_chunks(pieces, last))
            upload = Upload("/b/k?x-id=PutObject", payload, Content_Length=size)
            link.sendall(upload.head + upload.in_chunks(pieces, last))
            print(response_on(link).status)

            upload = Upload("/b/k", payload, Transfer_Encoding="chunked")
            body = upload.in_chunks(pieces, last)
            parts = [body[at : at + 7001] for at in range(0, len(body), 7001)]
            link.sendall(upload.head + b"".join(b"%x\\r\\n%s\\r\\n" % (len(each), each) for each in parts))
            link.sendall(b"0\\r\\n\\r\\n")
            print(response_on(link).status)
    """
    assert run(server, code) == ["200"] * 4 and not front.rejected
    assert [len(list(each.links())) for each in front.of_commands()] == [4, 4, 5, 5]
    assert all(
        b"a" * 300000 in each.body and each.key_id == "dummy" for each in front.of_commands()
    )


def test_a_bad_chunk_or_a_hidden_value_never_completes_an_upload(server, front):
    code = """
        for spoil in (
            lambda body: body.replace(b"chunk-signature", b"chunk-signatura"),
            lambda body: body.replace(b"3;", b"4;"),
            lambda body: b"fffffff" + body[1:-6],
            lambda body: body.replace(b"x" * 20, b"aws-mcp-hidden-value"),
        ):
            payload, pieces = "STREAMING-AWS4-HMAC-SHA256-PAYLOAD", [b"abc", b"x" * 20]
            upload = Upload("/b/k", payload, Content_Length=len(Upload("/b/k", payload).in_chunks(pieces)))
            link = secure(S3)
            link.sendall(upload.head + spoil(upload.in_chunks(pieces)))
            print(b"AwsMcpRefused" in response_on(link).read())
        link = secure(S3)
        link.sendall(Upload("/b/k", "STREAMING-AWS4-HMAC-SHA256-EVENTS", Transfer_Encoding="chunked").head)
        print(b"HTTP/2" in response_on(link).read())
    """
    assert run(server, code) == ["True"] * 5
    assert not any(b"\r\n0;" in each.body for each in front.requests)


def test_expect_is_answered_by_aws_and_the_body_streams(machine, server, front):
    front.before_body = lambda request: response(403, "no") if "/early" in request else None
    front.rule = lambda _: response(200)
    code = """
        link = secure(S3)
        link.sendall(Upload("/b/k", "UNSIGNED-PAYLOAD", Content_Length=2, Expect="100-continue").head)
        print(link.recv(100).split()[1].decode())
        link.sendall(b"ok")
        print(response_on(link).status)
        link.sendall(Upload("/b/early", "UNSIGNED-PAYLOAD", Content_Length=2, Expect="100-continue").head)
        print(response_on(link).status, until_closed(link))
    """
    assert run(server, code) == ["100", "200", "403 b''"]
    assert [each.body for each in front.of_commands()] == [b"ok"]


def event(kind, payload):
    fields = {":message-type": "event", ":event-type": kind}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack("!BH", 7, len(value)) + value.encode()
        for name, value in fields.items()
    )
    prelude = struct.pack("!II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack("!I", binascii.crc32(prelude)) + headers + payload
    return message + struct.pack("!I", binascii.crc32(message))


def chunk(content):
    return b"%x\r\n%s\r\n" % (len(content), content)


def test_each_event_arrives_as_it_is_sent_and_trailers_follow(machine, server, front):
    def stream(request):
        if request.is_the_servers:
            return None
        head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        request.connection.wfile.write(head + chunk(event("PayloadChunk", b"first")))
        eventually((machine.workspace / "first").exists, 60)
        return chunk(event("PayloadChunk", b"second")) + b"0\r\nX-Amz-Checksum: 1\r\n\r\n"

    front.rule = stream
    code = """
        client = boto3.client("lambda")
        for _ in range(2):
            for each in client.invoke_with_response_stream(FunctionName="f")["EventStream"]:
                name = each["PayloadChunk"]["Payload"].decode()
                open(name, "w").close()
                print(name)
    """
    assert run(server, code) == ["first", "second"] * 2 and front.connections() == 1


def test_many_bodies_can_be_open_and_past_the_limit_a_request_fails_at_once(server, front):
    def endless(request):
        request.connection.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n1")
        has_all.wait(120)
        return b"2"

    has_all = threading.Event()
    front.rule = lambda request: has_all.set() if "/last" in request else endless(request)
    code = """
        s3 = boto3.client("s3")
        bodies = [s3.get_object(Bucket="b", Key="k")["Body"] for _ in range(150)]
        attempt(s3.head_object, Bucket="b", Key="last")
        print({body.read() for body in bodies})
        idle = [send_connect(f"{S3}:443") for _ in range(520)]
        attempt(boto3.client("sts").get_caller_identity)
        idle += [connect() for _ in range(100)]
        print(idle[-1].recv(100).split()[1].decode())
    """
    _, contents, refused, status, *_ = run(server, code)
    assert contents == "{b'12'}" and status == "429"
    assert "AwsMcpRefused" in refused and "limit of 512 connections" in refused
    front.reset()
    assert run(server, CALLER) == ["123456789012"]


NONSENSE = r"""
    def outcome(link, text):
        link.settimeout(5)  # under the gateway's own patience
        link.sendall(text)
        return until_closed(link)[9:12].decode("latin-1")

    login = f"Proxy-Authorization: Basic {LOGIN}\r\n".encode()
    for text in (
        b"\0\1\2", b"hello\r\n", b"GET / HTTP/1.1\r\n" + login + b"\r\n", b"GET / HTTP/9\r\n\r\n",
        b"GET https://a.test/ HTTP/1.1\r\n" + login + b"\r\n", b"GET http://a.test/" + b"x" * 70000,
        *(b"CONNECT %s HTTP/1.1\r\n%s\r\n" % (target, login) for target in (
            b"a.test", b"a.test:0", b"a.test:99999", b"u@a.test:443", b"a.test:443/path", b":443")),
    ):
        print(outcome(connect(), text), end=" ")
    for text in (b"\0", b"GET /\r\n\r\n", b"CONNECT a.test:443 HTTP/1.1\r\n\r\n"):
        print(outcome(secure(S3), text), end=" ")
    print()
    print(repr(outcome(send_connect(f"{S3}:443")[0], b"\x16\3\1\0\5hello")))
    for text in (b"Content-Length: 1\r\nContent-Length: 2\r\n", b"Host: other.test\r\n"):
        print(outcome(secure(S3), b"GET / HTTP/1.1\r\n" + text + b"\r\n"))
"""


@pytest.mark.slow
def test_idle_connections_do_not_use_up_the_limit(machine, server, front):
    front.rule = lambda request: response(200)
    code = """
        session = boto3.Session()
        clients = [session.client("s3") for _ in range(520)]
        for client in clients:
            client.head_bucket(Bucket="b-b")
        while_open = os.dup(0)
        for client in clients:
            client.close()
        print(while_open > 200, os.dup(0) < 20)
    """
    assert server.script(as_script(machine, code))["output"] == "True True\n"
    assert len(front.requests) == 520


def test_nonsense_gets_an_error_and_a_closed_connection_while_other_calls_go_on(server, front):
    bystander = server.start_call("script", script="sleep 1; aws sts get-caller-identity")
    statuses, handshake, *refused = run(server, NONSENSE)[:4]
    assert statuses.split() == ["400"] * 15 and handshake == "''" and refused == ["403", "403"]
    assert success(server.result(bystander)) and len(front.requests) == 1


def test_a_request_cannot_leave_the_host_that_it_connected_to(server, front):
    code = """
        upload = Upload("/b/k", "UNSIGNED-PAYLOAD", Content_Length=0)
        link = secure("sts.us-east-1.amazonaws.com")
        link.sendall(upload.head)
        print(response_on(link).read().decode())
    """
    assert "no host of AWS's for this service" in run(server, code)[0] and not front.requests


def test_a_mistyped_region_is_refused_in_the_sdks_own_terms(server, front):
    (line,) = run(server, 'attempt(boto3.client("sqs", "us-west-1c").list_queues)')
    assert "AwsMcpRefused" in line and "not the name of a region" in line and not front.tunnels


def test_unsigned_requests_follow_the_rule_for_aws(server, front, s3, bucket):
    s3.put_object(Bucket=bucket, Key="k", Body=b"open", ACL="public-read")
    url = f"https://{bucket}.s3.us-east-1.amazonaws.com/k"
    assert server.output(f"curl -fsS {url}") == "open"
    assert "is not signed" in server.pipeline_failure(f"curl -sS -X DELETE {url}")
    assert "sends no such request" in server.read_failure(f"curl -sS {url}")
    assert [each.method for each in front.requests] == ["GET"]


def test_a_question_shows_the_headers_that_a_presigned_url_carries(machine, share, front):
    code = """
        url = f"https://{S3}/b-b/k?X-Amz-Acl=public-read&X-Amz-Copy-Source=private%2Fkey"
        auth.S3SigV4QueryAuth(KEYS, "s3", "us-east-1").add_auth(request := awsrequest.AWSRequest("PUT", url))
        subprocess.run(["curl", "-s", "-X", "PUT", request.url])
    """
    server = share(**WITH_BOTO3, **front.settings_as_aws(), confirm=True, can_ask=True)
    call = server.start_call("script", script=hookless(machine, code))
    question = server.question(call)
    server.send(answer(question, "no"))
    text = question["params"]["message"]
    assert "CopyObject" in text and "public-read" in text and "private/key" in text
    assert "Signature" not in text and failure(server.result(call))


def test_a_program_that_gives_up_withdraws_its_question(machine, share, front):
    code = """
        import time
        link = secure(S3)
        link.sendall(Upload("/b/k", "UNSIGNED-PAYLOAD", Content_Length=1 << 20).head + bytes(1 << 20))
        while not os.path.exists("asked"):
            time.sleep(0.02)
        link.close()
        while not os.path.exists("answered"):
            time.sleep(0.02)
    """
    server = share(**WITH_BOTO3, **front.settings_as_aws(), confirm=True, can_ask=True)
    call = server.start_call("script", script=hookless(machine, code))
    question = server.question(call)
    machine.write("project/asked", "")
    eventually(lambda: server.ask("ping") and "cancelled" in str(server.notifications))
    server.send(answer(question))
    machine.write("project/answered", "")
    assert server.result(call)["isError"] and not front.count("PUT")
    assert runs_of(machine)[0]["operations"][0]["answer"] == "withdrawn"


@pytest.mark.full
def test_boto3_outwaits_a_question_that_takes_longer_than_its_timeout(
    machine, serve, front, bucket
):
    code = f"""
        brief = botocore.config.Config(read_timeout=22, retries={{"max_attempts": 0}})
        boto3.client("s3", config=brief).put_object(Bucket="{bucket}", Key="k", Body=b"late")
    """
    server = serve(**WITH_BOTO3, confirm=True, can_ask=True)
    call = server.start_call("script", script=as_script(machine, code))
    question = server.question(call)
    threading.Event().wait(25)
    server.send(answer(question))
    assert success(server.result_without_question(call)) and front.count("PUT") == 1


@pytest.mark.slow
def test_the_users_proxy_and_each_profiles_ca_apply_upstream(machine, serve, front):
    stranger = Authority(machine.root / "stranger").ca_file
    machine.write(
        ".aws/config",
        f"[default]\nca_bundle = {front.authority.ca_file}\n[profile wary]\nca_bundle = {stranger}\n"
        "aws_access_key_id = dummy\naws_secret_access_key = any\n",
    )
    login = front.plain_url.replace("//", "//me:pw@")
    settings = {**front.settings_as_aws(), "HTTPS_PROXY": login, "AWS_CA_BUNDLE": None}
    server = serve(**WITH_BOTO3, **settings, AWS_MAX_ATTEMPTS=1, AWS_DEFAULT_REGION="us-east-1")
    script = hookless(machine, CALLER)
    assert "pw" not in server.script(f"{script}; echo $HTTPS_PROXY")["output"]
    assert front.tunnels == [("sts.us-east-1.amazonaws.com:443", "Basic bWU6cHc=")]
    hint = server.script_failure(f"AWS_PROFILE=wary {script}").partition("Hint")[2]
    assert "sts.us-east-1.amazonaws.com" in hint and "CERTIFICATE_VERIFY_FAILED" in hint
    assert len(front.requests) == 1


@linux_only
@pytest.mark.parametrize("name", first_is_quick(["127.0.0.1", "localhost"]))
def test_an_endpoint_on_loopback_is_behind_the_gateway_even_with_no_proxy(
    machine, share, front, name
):
    code = """
        client = boto3.client("sts", config=botocore.config.Config(proxies={}))
        attempt(client.get_caller_identity)
        attempt(boto3.client("iam", config=client.meta.config).delete_user, UserName="u")
    """
    for url in (front.url, front.plain_url):
        server = share(**WITH_BOTO3, AWS_ENDPOINT_URL=url.replace("127.0.0.1", name))
        done, refused = run(server, code, "read")
        assert done == "done" and "AwsMcpRefused" in refused
    assert [each.key_id for each in front.requests] == ["dummy"] * 2 and not front.rejected


def test_a_gateway_that_dies_fails_the_call_and_the_next_call_has_a_new_one(machine, serve, front):
    server = serve(**WITH_BOTO3, AWS_MAX_ATTEMPTS=3)
    front.rule = lambda _: server.gateways()[-1].kill() or b""
    text = server.script_failure(hookless(machine, 'boto3.client("iam").create_user(UserName="u")'))
    assert "may or may not have taken effect" in text and len(front.requests) == 1
    front.reset()
    assert run(server, CALLER) == ["123456789012"]


@linux_only
@needs_bubblewrap
def test_with_no_supervisor_bubblewrap_has_a_listener_that_takes_a_password(
    machine, serve, front, as_under_wsl
):
    code = rf"""
        {CALLER}
        for login in ("", "Proxy-Authorization: Basic " + LOGIN[:-4] + "AAAA\r\n"):
            link = connect()
            link.sendall(("CONNECT " + S3 + ":443 HTTP/1.1\r\n" + login + "\r\n").encode())
            print(until_closed(link).split()[1].decode())
        link = connect()
        link.sendall(json.dumps(dict(ask="presign")).encode() + b"\n")
        print(until_closed(link).split()[1].decode())
    """
    server = serve(command=as_under_wsl, **WITH_BOTO3, **front.settings_as_aws())
    assert run(server, code, "read") == ["123456789012", "407", "407", "400"]
    as_script(machine, f"{CALLER}; sys.exit(3)")
    assert "123456789012" in server.script_failure(f"python3 {machine.workspace}/job.py")
    assert machine.logged("start")[0]["argv"] == ["bash"] and len(runs_of(machine)) == 1
    assert not front.rejected


@linux_only
def test_with_only_landlock_and_no_supervisor_boto3_still_works(
    machine, serve, front, as_under_wsl
):
    code = f"""
        {CALLER}
        print(boto3.client("s3").generate_presigned_url("get_object", {{"Bucket": "b", "Key": "k"}}))
        subprocess.run(["aws", "--version"], check=True)
        raise KeyError
    """
    server = serve(command=as_under_wsl, sandbox_backend="landlock", workspace=".", **WITH_BOTO3)
    text = server.script_failure(as_script(machine, code))
    assert "123456789012" in text and "Credential=dummy" in text and "aws-cli/2" in text
    (logged,) = runs_of(machine)
    assert logged["exit_code"] == 1 and logged["argv"] == ["python", "job.py"]
    assert operations_of(logged) == [("GetCallerIdentity", None), ("GetObject", None)]
    hint = server.script_failure("curl -sS https://sts.amazonaws.com").partition("Hint")[2]
    assert "With bubblewrap" in hint and not front.rejected

"""The gateway's signer and its naming of operations, held to botocore on many seeded cases."""

import hashlib
import json
import random
import subprocess
from urllib.parse import quote

import pytest
from botocore import auth, awsrequest, credentials
from conftest import first_is_quick

from harness import CLIS, ROOT
from harness.signatures import Signed

PIECES = (
    "a",
    "B",
    "1",
    "/",
    "//",
    ".",
    "..",
    "%",
    "+",
    " ",
    "  ",
    "=",
    "&",
    "~",
    "*",
    "ä",
    "日",
    ":",
)
SOME_SERVICES = "s3 sts ssm ec2 lambda cloudwatch route53 rds apigateway glacier kinesis".split()  # noqa: SIM905


def made_up_request(dice):
    def text():
        return "".join(dice.choices(PIECES, k=dice.randrange(6)))

    pairs = [(quote(text() or "k", ""), quote(text(), "")) for _ in range(dice.randrange(4))]
    query = "&".join(f"{name}={value}" if value else name for name, value in pairs)
    url = f"https://host.test/{quote(text())}{'?' if query else ''}{query}"
    headers = {f"X-Amz-Meta-{dice.choice('aBc')}{n}": text() for n in range(dice.randrange(4))}
    return awsrequest.AWSRequest(dice.choice(["GET", "PUT", "POST"]), url, headers, text().encode())


def parse(text, body):
    first, *lines = text.removesuffix("\r\n\r\n").split("\r\n")
    headers = dict(line.split(": ", 1) for line in lines)
    return Signed(
        *first.split()[:2], {name.lower(): value for name, value in headers.items()}, body
    )


def test_our_signatures_are_botocores(ask):
    dice = random.Random(4)
    questions, bodies = [], []
    for _ in range(2000):
        request, service = made_up_request(dice), dice.choice(["s3", "lambda"])
        is_presigned, has_token = dice.random() < 0.3, dice.random() < 0.5
        if is_presigned:
            request.data = b""
        signer = [[auth.SigV4Auth, auth.S3SigV4Auth], [auth.SigV4QueryAuth, auth.S3SigV4QueryAuth]]
        keys = credentials.Credentials("id", "stand-in", "stand-in-token" if has_token else None)
        signer[is_presigned][service == "s3"](keys, service, "eu-west-1").add_auth(request)
        body = request.data or b""
        is_unsigned = is_presigned and service == "s3"
        lines = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        target = request.url.removeprefix("https://host.test")
        bodies.append(body)
        questions.append(
            {
                "request": f"{request.method} {target} HTTP/1.1\r\nHost: host.test\r\n{lines}\r\n",
                "payload": "UNSIGNED-PAYLOAD" if is_unsigned else hashlib.sha256(body).hexdigest(),
                "stand_in": dice.choice(["stand-in", "stand-in", "another"]),
                "secret": f"real/{dice.random()}",
                "token": "real/token+=" if has_token else None,
                "time": dice.randrange(2_000_000_000),
            }
        )
    for question, body, answer in zip(questions, bodies, ask(questions), strict=True):
        renewed = parse(answer["request"], body)
        assert answer["is_by"] == (question["stand_in"] == "stand-in"), question
        assert renewed.is_by(question["secret"]) and not renewed.is_by("stand-in"), question
        assert renewed.token == question["token"] and "stand-in" not in answer["request"]


def test_our_asymmetric_signatures_verify(ask):
    dice = random.Random(5)
    questions = [
        {
            "request": f"GET /{n} HTTP/1.1\r\nHost: h\r\nX-Amz-Date: 20260101T000000Z\r\nX-Amz-Region-Set: *\r\n"
            f"Authorization: AWS4-ECDSA-P256-SHA256 Credential=id{n}/20260101/s3/aws4_request, "
            "SignedHeaders=host;x-amz-date;x-amz-region-set, Signature=00\r\n\r\n",
            "payload": hashlib.sha256().hexdigest(),
            "stand_in": "none",
            "secret": str(dice.random()),
            "time": dice.randrange(2_000_000_000),
        }
        for n in range(300)
    ]
    for question, answer in zip(questions, ask(questions), strict=True):
        assert not answer["is_by"] and parse(answer["request"], b"").is_by(question["secret"])


@pytest.mark.parametrize("services", first_is_quick({"some": SOME_SERVICES, "all": []}))
def test_every_operation_is_named_from_its_request(ask, operations, machine, services):
    python, script = CLIS["current"].with_name("python"), ROOT / "tests/drivers/serialise.py"
    if not python.exists():
        pytest.skip("this build of the CLI has no Python to borrow its botocore from")
    lines = subprocess.check_output(
        [python, script, *services], env=machine.environment({"AWS_ENDPOINT_URL": None})
    )
    cases = [json.loads(line) for line in lines.splitlines()]
    requests = [case for case in cases if "request" in case]
    assert len(requests) > 0.99 * len(cases) > 1500
    classes = {key: facts["access"] for key, facts in operations.items()}
    order = ["read", "secret", "write"]
    unclaimed = [{**case, "service": None, "operation": None} for case in requests]
    strays, unnamed, exact = [], [], 0
    for case, told, untold in zip(requests, ask(requests), ask(unclaimed), strict=True):
        meant = case["service"], case["operation"]
        if not told["is_host_allowed"]:
            strays.append((*meant, case["origin"]))
        if (told["service"], told["operation"]) != meant:
            unnamed.append((*meant, told["operation"], case["request"].split("\r\n")[0]))
        exact += untold["operation"] == case["operation"]
        assert told["access"] == untold["access"], case
        assert order.index(told["access"]) >= order.index(classes[meant]), case
    assert not strays
    # The first has a bucket's host and a path that could be a key. botocore sends the second with
    # another method than its model's. Both count as writes.
    known = {("s3", "WriteGetObjectResponse"), ("cloudsearchdomain", "Search")}
    assert [each for each in unnamed if each[:2] not in known] == []
    assert exact > 0.995 * len(requests)


def sts(head, body="Action=GetCallerIdentity", kind="application/x-www-form-urlencoded"):
    return "sts", "sts.us-east-1.amazonaws.com", f"{head}\r\nContent-Type: {kind}\r\n\r\n{body}"


def s3(line, host="b.s3.us-east-1.amazonaws.com", more=""):
    return "s3", host, f"{line} HTTP/1.1\r\n{more}\r\n"


def ssm(body, more="", path="/"):
    head = f"POST {path} HTTP/1.1\r\nContent-Type: application/x-amz-json-1.1\r\n{more}"
    return (
        "ssm",
        "ssm.us-east-1.amazonaws.com",
        f"{head}X-Amz-Target: AmazonSSM.GetParameter\r\n\r\n{body}",
    )


def function(line):
    return "lambda", "lambda.us-east-1.amazonaws.com", f"{line} HTTP/1.1\r\n\r\n"


POST = "POST / HTTP/1.1"
CLASSES = {
    "read": [
        sts(POST),
        sts("GET /?Action=GetCallerIdentity HTTP/1.1", ""),
        s3("GET /a/../b//?versionId=1"),
        s3("GET /b/k", "s3.us-east-1.amazonaws.com"),
        s3("GET /k?X-Amz-Content-Sha256=UNSIGNED-PAYLOAD&x-amz-checksum-mode=ENABLED"),
        s3("POST /k?select&select-type=2"),
        ssm('{"Name":"WithDecryption"}'),
        ssm('{"WithDecryption":false}'),
        function("GET /2015-03-31/functions/f/configuration"),
    ],
    "secret": [
        ssm('{"WithDecryption":true}'),
        ssm('{"With\\u0044ecryption":true}'),
        ssm('{"withdecryption":"true"}'),
        ssm('{"WithDecryption":true,"WithDecryption":false}'),
        ssm('{"WithDecryption":true'),
    ],
    "write": [
        sts(POST, "Action=GetCallerIdentity&Action=GetCallerIdentity"),
        sts(POST, "Action=GetCallerIdentity;Action=AssumeRoot"),
        sts(POST, "Action=GetCallerIdentity&Operation=AssumeRoot"),
        sts(POST, "Action=GetCallerIdentity&ACTION=AssumeRoot"),
        sts(POST, "Action=GetCallerIdentity%00x"),
        sts(f"{POST}\r\nContent-Encoding: gzip"),
        sts(f"{POST}\r\nX-Amz-Target: AWSSecurityTokenServiceV20110615.AssumeRoot"),
        sts("POST /?Action=GetCallerIdentity HTTP/1.1", "Action=AssumeRoot", "text/plain"),
        sts(POST, kind="application/x-www-form-urlencoded; charset=utf-16"),
        sts("POST /other HTTP/1.1"),
        s3("GET /k?newSubresource"),
        s3("GET /?acl&policy"),
        s3("GET /k", more="X-HTTP-Method-Override: DELETE\r\n"),
        s3("POST /k?select&select-type=2&restore"),
        s3("POST /k?select&select-type=2&uploads"),
        ssm("{}", "X-Amz-Target: AmazonSSM.DeleteParameter\r\n"),
        ssm("{}", path="/?Action=DeleteParameter"),
        function("GET /2015-03-31/functions/../x"),
        function("GET /2015-03-31/functions/%2e%2e"),
        function("GET /2015-03-31/functions/f?Action=Delete"),
        function("GET /2015-03-31/functions/f/configuration?X-Amz-Target=Delete"),
    ],
}


def test_a_request_that_could_mean_two_things_is_a_write(ask):
    cases = [(access, *case) for access, cases in CLASSES.items() for case in cases]
    questions = [
        {"signing_name": name, "origin": f"https://{host}", "request": text}
        for _, name, host, text in cases
    ]
    for case, answer in zip(cases, ask(questions), strict=True):
        assert answer["access"] == case[0], case


def test_no_service_may_go_to_a_host_that_a_customer_runs(ask, signing_names):
    hosts = [
        "abc.execute-api.us-east-1.amazonaws.com",
        "ec2-1-2-3-4.compute-1.amazonaws.com",
        "ec2-1-2-3-4.eu-west-1.compute.amazonaws.com",
        "mine-123.us-east-1.elb.amazonaws.com",
        "mine.elb.us-east-1.amazonaws.com",
        "mine.abc.us-east-1.rds.amazonaws.com",
        "search-mine.us-east-1.es.amazonaws.com",
        "abc.lambda-url.us-east-1.on.aws",
        "mine.s3-website-us-east-1.amazonaws.com",
        "mine.s3-website.us-east-1.amazonaws.com",
        "s-1.server.transfer.us-east-1.amazonaws.com",
        "abc.appsync-api.us-east-1.amazonaws.com",
        "vpce-1.sts.us-east-1.vpce.amazonaws.com",
        "sts.us-east-1.amazonaws.com.mine.test",
        "mine.us-east-1.amazonaws.com",
        "amazonaws.com",
        "169.254.169.254",
        "localhost",
    ]
    questions = [
        {"signing_name": name, "origin": f"https://{host}", "request": "GET / HTTP/1.1\r\n\r\n"}
        for name in signing_names
        for host in hosts
    ]
    allowed = [
        q for q, answer in zip(questions, ask(questions), strict=True) if answer["is_host_allowed"]
    ]
    assert len(signing_names) > 250 and not allowed

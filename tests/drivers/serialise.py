"""Prints the request that the CLI would send for each operation of the named services, or of all.

It runs in the CLI's own Python. Its arguments are made up, from a fixed seed, and nothing is sent.
"""

import datetime
import json
import random
import re
import sys
from typing import Any
from urllib.parse import urlsplit

import awscli.clidriver  # noqa: F401  (it makes its own botocore the one that is imported)
from botocore import config, session

dice = random.Random(13)
TEXTS = ("abc", "a-b.c", "a b/ä+%", "Action=Delete", "arn:aws:x:us-east-1:123456789012:a/b")
SIMPLE = {"integer": 1, "long": 1, "float": 1.5, "double": 1.5, "blob": b"abc", "boolean": False}
SCOPE = re.compile(r"/([^/]+)/aws4_request")
# These go into a host's name, so the endpoint rules check their form.
FORMED = {
    "AccountId": "123456789012",
    "Bucket": "bucket",
    "CopySource": "bucket/key",
    "KvsARN": "arn:aws:cloudfront::123456789012:key-value-store/a",
    "ResourceARN": "arn:aws:kinesis:us-east-1:123456789012:stream/a",
    "ConsumerARN": "arn:aws:kinesis:us-east-1:123456789012:stream/a/consumer/b:1",
    "PredictEndpoint": "https://machinelearning.us-east-1.amazonaws.com",
}


class CapturedError(Exception):
    pass


def make_up(shape: Any, depth: int = 0) -> Any:
    if shape.type_name == "structure":
        is_in_url = depth == 0 and dice.random() < 0.5
        return {
            name: FORMED[name]
            if name in FORMED and member.type_name == "string"
            else "abc"
            if member.serialization.get("hostLabel")
            else make_up(member, depth + 1)
            for name, member in shape.members.items()
            if (name in shape.required_members and depth < 4)
            or (is_in_url and member.serialization.get("location") == "querystring")
        }
    if shape.type_name == "list":
        return [make_up(shape.member, depth + 1)]
    if shape.type_name == "map":
        return {"key": make_up(shape.value, depth + 1)}
    if shape.type_name == "timestamp":
        return datetime.datetime(2026, 1, 1)
    if shape.type_name == "string":
        is_header = shape.serialization.get("location") == "header"
        return dice.choice(shape.enum or (TEXTS[:2] if is_header else TEXTS))
    return SIMPLE.get(shape.type_name, 1)


def capture(request: Any, event_name: str, **_: Any) -> None:
    raise CapturedError(request, event_name.rpartition(".")[2])


def text_of(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def describe(request: Any, usual_name: str) -> dict[str, Any]:
    url = urlsplit(request.url)
    headers = {name: text_of(value) for name, value in request.headers.items()}
    scope = SCOPE.search(headers.get("Authorization", ""))
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    target = request.url.removeprefix(f"{url.scheme}://{url.netloc}") or "/"
    body = text_of(request.body) if isinstance(request.body, (str, bytes)) else ""
    return {
        "origin": f"{url.scheme}://{url.netloc}",
        "signing_name": scope[1] if scope else usual_name,
        "request": f"{request.method} {target} HTTP/1.1\r\n{lines}\r\n{body}".replace("\0", " "),
    }


def serialise(service: str) -> None:
    owner = session.Session()
    owner.set_credentials("dummy", "dummy")
    owner.register("before-send", capture)
    owner._auth_token = type(
        "Token", (), {"token": "dummy", "get_frozen_token": lambda self: self}
    )()
    region = dice.choice(("us-east-1", "eu-west-3", "cn-north-1", "us-gov-west-1"))
    settings = config.Config(
        parameter_validation=False,
        s3={"addressing_style": dice.choice(("path", "virtual"))},
        retries={"max_attempts": 1},
    )
    region = "us-east-1" if service in ("kinesis", "machinelearning") else region
    client = owner.create_client(service, region, config=settings)
    model = client.meta.service_model
    for method, name in client.meta.method_to_api_mapping.items():
        shape = model.operation_model(name).input_shape
        facts: dict[str, Any] = {"service": service, "operation": name}
        try:
            getattr(client, method)(**(make_up(shape) if shape else {}))
        except CapturedError as captured:
            facts.update(describe(captured.args[0], model.signing_name))
            facts["operation"] = captured.args[1]  # it may have asked for its endpoint first
        except Exception as error:
            facts["error"] = repr(error)
        print(json.dumps(facts))


for each in sys.argv[1:] or session.Session().get_available_services():
    serialise(each)

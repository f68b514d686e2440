"""Prints parameters for each operation of the named services, or of all, with the request that the
CLI's botocore makes of them in each protocol that the service offers.

It runs in the CLI's own Python. The parameters are made up, from a fixed seed, and nothing is sent.
"""

import base64
import datetime
import json
import random
import sys
from typing import Any

import awscli.clidriver  # noqa: F401  (it makes its own botocore the one that is imported)
from botocore import awsrequest, serialize, session

dice = random.Random(24)
TEXTS = (
    "abc",
    "a-b.c",
    "a b/ä+%2F",
    "a=b&c;d?e#f",
    '<a href="x">\'&amp;',
    "日本\t😀\n",
    "1",
    "true",
)
# A header has one line of ASCII, and its items are parted by commas.
HEADER_TEXTS = ("abc", "a b/c+%2F", "a=b&c;d")
JSON_IN_A_HEADER = {"in a header": 1}
NUMBERS = {"integer": (0, -7, 2**31 - 1), "long": (1, -(2**63), 2**63 - 1)}
TIME = datetime.datetime(2026, 1, 2, 3, 4, 5, tzinfo=datetime.timezone.utc)
MAX_VALUES, MAX_DEPTH = 150, 7


class Maker:
    def __init__(self) -> None:
        self.budget = MAX_VALUES

    def members(self, shape: Any, depth: int) -> dict[str, Any]:
        names = list(shape.members)
        dice.shuffle(names)
        made: dict[str, Any] = {}
        for name in names:
            member = shape.members[name]
            is_label = member.serialization.get("location") == "uri"
            if member.serialization.get("hostLabel"):
                made[name] = "abc"
            elif is_label or (self.budget > 0 and depth < MAX_DEPTH) or not made:
                made[name] = self.value(member, depth + 1, member.serialization.get("location"))
        return {name: value for name, value in made.items() if value not in ({}, [])}

    def value(self, shape: Any, depth: int, place: str | None = None) -> Any:
        self.budget -= 1
        kind = shape.type_name
        if kind == "structure" and shape.is_document_type:
            return {"any": [1, None, {"thing": dice.choice(TEXTS)}]}
        if kind in ("structure", "list", "map") and depth > 3 * MAX_DEPTH:
            return [] if kind == "list" else {}
        if kind == "structure":
            return {} if shape.serialization.get("eventstream") else self.members(shape, depth)
        if kind in ("list", "map"):
            inner = shape.member if kind == "list" else shape.value
            count = 2 if self.budget > 0 else 1
            items = [self.value(inner, depth + 1, place) for _ in range(count)]
            # A form has no way to write an item that is empty.
            items = [item for item in items if item not in ({}, [])]
            keys = ("key", "k-2") if place else ("a.1 ä", "Key")
            return items if kind == "list" else dict(zip(keys, items, strict=False))
        if kind == "string" and shape.serialization.get("jsonvalue") and place == "header":
            return JSON_IN_A_HEADER
        if kind == "string":
            return dice.choice(HEADER_TEXTS if place in ("header", "headers") else TEXTS)
        if kind == "blob":
            return dice.randbytes(dice.randrange(1, 6))
        if kind == "boolean":
            return dice.random() < 0.5
        return TIME if kind == "timestamp" else dice.choice(NUMBERS.get(kind, (0.5, -1024.25)))


def as_json(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else f"{TIME:%FT%TZ}"


def request_for(protocol: str, operation: Any, parameters: dict[str, Any]) -> dict[str, str]:
    serializer = serialize.create_serializer(protocol, include_validation=False)
    parts = serializer.serialize_to_request(parameters, operation)
    parts.pop("host_prefix", None)
    awsrequest.prepare_request_dict(parts, "https://host", context={})
    request = awsrequest.create_request_object(parts).prepare()
    body = request.body or b""
    lines = "".join(
        f"{name}: {value}\r\n"
        for name, value in parts["headers"].items()  # without the length that prepare() adds
    )
    target = request.url.removeprefix("https://host") or "/"
    return {
        "request": f"{request.method} {target} HTTP/1.1\r\n{lines}\r\n",
        "body": base64.b64encode(body.encode() if isinstance(body, str) else body).decode(),
    }


def print_cases(service: str) -> None:
    model = session.Session().get_service_model(service)
    for name in model.operation_names:
        operation = model.operation_model(name)
        for protocol in model.metadata.get("protocols", [model.metadata["protocol"]]):
            parameters = Maker().members(operation.input_shape, 0) if operation.input_shape else {}
            case = {"service": service, "operation": name, "protocol": protocol}
            request = request_for(protocol, operation, parameters)
            for member, value in parameters.items():
                if value is JSON_IN_A_HEADER:  # the model has it as a string
                    parameters[member] = json.dumps(value, separators=(",", ":"))
            print(json.dumps({**case, **request, "parameters": parameters}, default=as_json))


for each in sys.argv[1:] or session.Session().get_available_services():
    print_cases(each)

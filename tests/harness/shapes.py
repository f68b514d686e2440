"""Replies built from the whole output shape in the CLI's models, since the emulator's lack members."""

import base64
import functools
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from . import CLIS

Json = dict[str, Any]
# From the dotted path of a string, such as "Credentials.SessionToken", to its value.
Texts = Callable[[str], str]
SAMPLES = {"boolean": True, "integer": 7, "long": 1 << 40, "float": 0.5, "double": 0.1}
XML_PROTOCOLS = ("query", "ec2", "rest-xml")
MAX_SHAPES = 20000  # in one reply; a few models would unfold into millions


@functools.cache
def model_files() -> dict[str, Path]:
    """Empty for a build of the CLI that keeps its models elsewhere."""
    pattern = "lib/*/site-packages/awscli/botocore/data/*/*/service-2.json"
    return {file.parents[1].name: file for file in sorted(CLIS["current"].parents[1].glob(pattern))}


class Model:
    def __init__(self, service: str) -> None:
        self.data: Json = json.loads(model_files()[service].read_text())
        self.shapes, self.operations = self.data["shapes"], self.data["operations"]
        metadata = self.data["metadata"]
        offered = metadata.get("protocols", [metadata["protocol"]])
        self.protocol = "json" if "json" in offered else metadata["protocol"]
        self.is_xml = self.protocol in XML_PROTOCOLS
        self.budget = 0

    def members(self, shape: Json, path: str, above: tuple[str, ...]) -> Iterator[Any]:
        """Those in the body, each with its name on the wire and its path. Recursion is cut."""
        for name, member in shape["members"].items():
            if "location" not in member and member["shape"] not in above and self.budget > 0:
                self.budget -= 1
                yield member.get("locationName", name), member, f"{path}.{name}".lstrip(".")

    def value(self, name: str, texts: Texts, path: str = "", above: tuple[str, ...] = ()) -> Any:
        shape, above = self.shapes[name], (*above, name)
        match shape["type"]:
            case "structure":
                return {
                    key: self.value(member["shape"], texts, inner, above)
                    for key, member, inner in self.members(shape, path, above)
                }
            case "list" | "map":
                item = shape.get("member", shape.get("value"))["shape"]
                items = [] if item in above else [self.value(item, texts, path, above)] * 2
                return items if shape["type"] == "list" else dict(zip("AB", items, strict=False))
            case "string":
                return texts(path)
            case "blob":
                return base64.b64encode(texts(path).encode()).decode()
            case "timestamp":
                return "2099-01-01T00:00:00Z" if self.is_xml else 4070908800.123
        return SAMPLES[shape["type"]]

    def xml(self, tag: str, value: Any) -> str:
        if isinstance(value, dict):
            inner = "".join(self.xml(key, item) for key, item in value.items())
        elif isinstance(value, list):
            inner = "".join(self.xml("member", item) for item in value)
        else:
            inner = escape(value if isinstance(value, str) else json.dumps(value))
        return f"<{tag}>{inner}</{tag}>"

    def body(self, shape: str, texts: Texts) -> Any:
        """Every member that travels in the body, with two items in each list and map."""
        self.budget = MAX_SHAPES
        payload = self.shapes[shape].get("payload")
        if payload:
            return self.value(self.shapes[shape]["members"][payload]["shape"], texts, payload)
        return self.value(shape, texts)

    def reply(self, operation: str, texts: Texts) -> str:
        value = self.body(self.operations[operation]["output"]["shape"], texts)
        if not self.is_xml:
            return json.dumps(value)
        if self.protocol == "query":
            value = {f"{operation}Result": value, "ResponseMetadata": {"RequestId": "r"}}
        return f'<?xml version="1.0"?>\n{self.xml(f"{operation}Response", value)}'

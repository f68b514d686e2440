"""The models that came with the CLI. All of them together would take a gigabyte, so none is kept."""

from __future__ import annotations

import gzip
import json
import os
import re
from typing import NamedTuple

from botocore import exceptions, loaders

from . import services, shapes
from .services import Json

MODEL, RULES = "service-2", "endpoint-rule-set-1"
HEAD_BYTES = 1 << 14  # of a model, which begins with its metadata
METADATA = re.compile(r'"metadata"\s*:\s*')
SIGNING_NAME = re.compile(r'"signingName"\s*:\s*"([\w.-]+)"')


class Service(NamedTuple):
    text: str  # its item in the line of a signing name
    shape_lines: list[str]
    signing_name: str  # its usual one
    hosts: list[str]  # with every prefix
    target_prefix: str | None


def usual_signing_name(metadata: Json) -> str:
    return str(metadata.get("signingName") or metadata["endpointPrefix"])


class Models:
    def __init__(self) -> None:
        self.folder = loaders.Loader.BUILTIN_DATA_PATH
        self.loader = loaders.Loader([self.folder], include_default_search_paths=False)
        loaders.OrderedDict = None  # as the hook for JSON objects, it halves the speed of parsing
        self.names: list[str] = self.loader.list_available_services(MODEL)
        self.described: dict[str, Service] = {}

    def text_of(self, service: str, kind: str, size: int = -1) -> str:
        """The start of the file that the loader would choose, or "" if there is none."""
        try:
            version = self.loader.determine_latest_version(service, kind)
        except exceptions.DataNotFoundError:
            return ""
        path = os.path.join(self.folder, service, version, kind + ".json")
        with open(path, "rb") if os.path.exists(path) else gzip.open(path + ".gz") as file:
            return file.read(size).decode(errors="ignore")

    def signing_names(self, service: str) -> set[str]:
        """The first request waits for this of every service, so it parses as little as it can."""
        head = self.text_of(service, MODEL, HEAD_BYTES)
        start = METADATA.search(head)
        if start:
            metadata = json.JSONDecoder().raw_decode(head, start.end())[0]
        else:
            metadata = self.loader.load_service_model(service, MODEL)["metadata"]
        return {usual_signing_name(metadata), *SIGNING_NAME.findall(self.text_of(service, RULES))}

    def service(self, name: str) -> Service:
        if name not in self.described:
            self.described[name] = self.describe(name)
            for key in [key for key in self.loader._cache if key[0].startswith("load_")]:
                del self.loader._cache[key]
        return self.described[name]

    def describe(self, name: str) -> Service:
        model = self.loader.load_service_model(name, MODEL)
        try:
            rules = self.loader.load_service_model(name, RULES)
        except exceptions.DataNotFoundError:
            rules = {}
        facts = services.describe_service(name, model, rules)
        return Service(
            json.dumps(facts, separators=(",", ":")),
            list(shapes.lines_of(name, model)),
            usual_signing_name(model["metadata"]),
            [prefix + host for prefix in ("", *facts["prefixes"]) for host in facts["hosts"]],
            facts["target_prefix"],
        )

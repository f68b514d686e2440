"""What the gateway has to know of a service, to check a request's host and name its operation.

    name, protocol, version    as in botocore
    hosts           templates, as gateway/hosts.h describes them
    prefixes        what the CLI puts before a host for some operations
    target_prefix   if a header or the path names the operation
    takes_action    if a parameter does
    takes_bearer, has_buckets
    operations      by name: what access.facts_of() gives, and perhaps a route

A route has a method, the path's segments with * for a label and ** for a greedy one, the query's
required parameters with their values or null, the required headers, and the optional parameters.
Where a request fits several, the gateway takes the first. So a signing name's namesake comes first
among its services, and deprecated operations come last.
"""

from __future__ import annotations

import re
from typing import Any, Dict, Iterator
from urllib.parse import parse_qsl

from .. import access

Json = Dict[str, Any]
ACTION_PROTOCOLS = {"query", "ec2"}
TARGET_PROTOCOLS = {"json", "smithy-rpc-v2-cbor"}
# AWS's own hosts that no endpoint rule has: older names, and those that it gives to an account.
OTHER_HOSTS = {
    "cloudsearchdomain": "{label}.{region}.cloudsearch.{suffix}",
    "iot-data": "{label}.iot.{region}.{suffix} {label}.ats.iot.{region}.{suffix}",
    "iot-jobs-data": "{label}.jobs.iot.{region}.{suffix}",
    "kinesis-video-archived-media": "{label}.kinesisvideo.{region}.{suffix}",
    "kinesis-video-media": "{label}.kinesisvideo.{region}.{suffix}",
    "kinesis-video-signaling": "{label}.kinesisvideo.{region}.{suffix}",
    "kinesis-video-webrtc-storage": "{label}.kinesisvideo.{region}.{suffix}",
    "mediaconvert": "{label}.mediaconvert.{region}.{suffix}",
    "mediastore-data": "{label}.data.mediastore.{region}.{suffix}",
    "s3": "s3-{region}.{suffix} s3-external-1.{suffix}",
    "sqs": "queue.{suffix} {region}.queue.{suffix}",
}


def values_under(key: str, tree: Any) -> Iterator[Any]:
    if isinstance(tree, dict) and key in tree:
        yield tree[key]
    for branch in tree.values() if isinstance(tree, dict) else tree:
        if isinstance(branch, (dict, list)):
            yield from values_under(key, branch)


def placeholders_for(variable: str) -> list[str]:
    if variable.lower().endswith("dnssuffix"):
        return ["{suffix}"]
    if variable.lower().endswith("region"):
        return ["{region}"]
    if variable == "OperationType":
        return ["control", "data"]
    if variable.endswith("CustomEndpointSuffixValue"):
        return []
    return ["{labels}" if variable in ("Bucket", "EndpointId", "accessPointName") else "{label}"]


def templates_for(text: str) -> list[str]:
    """A variable that may stand for a whole host gives none."""
    variable = re.search(r"\{([^}]*)\}", text)
    if not variable:
        return [text]
    rests = templates_for(text[variable.end() :])
    fills = [] if variable[1].startswith("url#") else placeholders_for(variable[1])
    return [text[: variable.start()] + fill + rest for fill in fills for rest in rests]


def is_anchored(template: str) -> bool:
    """Whether the last label before the region and the domain has a word of AWS's own in it."""
    labels = [each for each in template.split(".") if each not in ("{region}", "{suffix}")]
    return bool(labels) and labels[-1] not in ("{label}", "{labels}")


def hosts_of(rules: Json, model: Json) -> list[str]:
    urls = {url for url in values_under("url", rules) if str(url).startswith("https://")}
    hosts = {host for url in urls for host in templates_for(url.split("/")[2])}
    # Timestream sends its clients on to a cell, as from query.… to query-cell2.…
    needs_discovery = any(
        each.get("endpointdiscovery", {}).get("required") for each in model["operations"].values()
    )
    if needs_discovery:
        hosts |= {host.replace(".", "-{label}.", 1) for host in hosts}
    return sorted(filter(is_anchored, hosts))


def prefixes_of(name: str, model: Json) -> list[str]:
    if name == "s3":
        return ["{labels}."]
    found = {
        each.get("endpoint", {}).get("hostPrefix", "") for each in model["operations"].values()
    }
    return sorted({re.sub(r"\{.*?\}", "{label}", prefix) for prefix in found if prefix})


def route_of(operation: Json, shapes: Json) -> Json:
    path, _, literal_query = operation["http"]["requestUri"].partition("?")
    shape = shapes.get(operation.get("input", {}).get("shape"), {})
    query: Json = {name: value or None for name, value in parse_qsl(literal_query, True)}
    headers, optional = [], []
    for name, member in shape.get("members", {}).items():
        place, wire_name = member.get("location"), member.get("locationName", name)
        kind = shapes[member["shape"]]["type"]
        # An empty list leaves no trace in the request.
        is_required = name in shape.get("required", ()) and kind not in ("list", "map")
        if place == "querystring" and is_required:
            query.setdefault(wire_name, None)
        elif place == "querystring":
            optional.append("*" if kind == "map" else wire_name)
        elif place == "header" and is_required:
            headers.append(wire_name)
    segments = [
        "**" if segment.endswith("+}") else "*" if "{" in segment else segment
        for segment in path.split("/")
        if segment
    ]
    parts = {"query": query, "headers": headers, "optional": optional}
    method = operation["http"]["method"]
    return {
        "method": method,
        "path": segments,
        **{key: part for key, part in parts.items() if part},
    }


def describe_service(name: str, model: Json, rules: Json) -> Json:
    metadata = model["metadata"]
    protocols = {metadata["protocol"], *metadata.get("protocols", ())}
    operations = {}
    for title, operation in sorted(
        model["operations"].items(), key=lambda item: bool(item[1].get("deprecated"))
    ):
        operations[title] = access.facts_of(name, title, model)
        if metadata["protocol"].startswith("rest-"):
            operations[title]["route"] = route_of(operation, model["shapes"])
    ways_to_sign = [metadata.get("signatureVersion"), *metadata.get("auth", ())]
    return {
        "name": name,
        "protocol": metadata["protocol"],
        "version": metadata["apiVersion"],
        "hosts": hosts_of(rules, model) + OTHER_HOSTS.get(name, "").split(),
        "prefixes": prefixes_of(name, model),
        "target_prefix": metadata.get("targetPrefix") if protocols & TARGET_PROTOCOLS else None,
        "takes_action": bool(protocols & ACTION_PROTOCOLS),
        "takes_bearer": any("bearer" in str(way).lower() for way in ways_to_sign),
        "has_buckets": name == "s3",
        "operations": operations,
    }


def describe_partitions(loader: Any) -> Json:
    partitions = loader.load_data("partitions")["partitions"]
    forms = [each["regionRegex"].strip("^$") for each in partitions]
    forms += [region for each in partitions for region in each["regions"] if region[-1].isdigit()]
    posix = "|".join(forms).replace(r"\w", "[a-z]").replace(r"\d", "[0-9]").replace(r"\-", "-")
    keys = ("dnsSuffix", "dualStackDnsSuffix")
    suffixes = {each["outputs"][key] for each in partitions for key in keys}
    return {"regions": f"^({posix})$", "suffixes": sorted(suffixes)}

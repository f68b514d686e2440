"""The table's lines for the decoder: a service's operations and structures, with no prose.

    SERVICE/          protocol (the one to send in), version, target_prefix, json_version, and hidden:
                      the members that aws_cli_read hides, as in access_exceptions.py
    SERVICE/NAME()    an operation: its input and output, the result's wrapper, and method and uri;
                      for a body in XML, its xmlns, and its root unless a member is the payload
    SERVICE/NAME      a structure: its members, each with a type; those required; and its payload

A type is an object, from which all that is false or empty is left out:

    type        as in the model, but left out for a string; also "document"
    shape       of a structure, its line's name
    item        of a list, the type of its items; a map has key and value
    name, in    on the wire: the model's locationName and location
    choice      its values are a fixed set
    query_name, flat, attribute, json, token, sensitive     the model's traits, as in TRAITS
"""

from __future__ import annotations

import json
import re
from typing import Any, Dict, Iterator

from .. import access_exceptions

Json = Dict[str, Any]
TRAITS = {
    "locationName": "name",
    "location": "in",
    "queryName": "query_name",
    "flattened": "flat",
    "xmlAttribute": "attribute",
    "jsonvalue": "json",
    "idempotencyToken": "token",
    "sensitive": "sensitive",
}
TOKEN = re.compile("token|requestid|^operationid", re.IGNORECASE)
PARTS = {"member": "item", "key": "key", "value": "value"}
to_text = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def traits_in(holder: Json) -> Json:
    return {TRAITS[key]: holder[key] for key in TRAITS.keys() & holder.keys() if holder[key]}


def type_of(reference: Json, shapes: Json, known: dict[str, Json]) -> Json:
    """`known` has the types of the shapes so far. Only a structure can contain itself."""
    name = reference["shape"]
    if name not in known:
        shape = shapes[name]
        kind = "document" if shape.get("document") else shape["type"]
        known[name] = made = traits_in(shape)
        if kind != "string":
            made["type"] = kind
        if "enum" in shape:
            made["choice"] = True
        if kind == "structure":
            made["shape"] = name
        for key in PARTS.keys() & shape.keys():
            made[PARTS[key]] = type_of(shape[key], shapes, known)
    is_plain = TRAITS.keys().isdisjoint(reference)
    return known[name] if is_plain else {**known[name], **traits_in(reference)}


def member_of(name: str, reference: Json, shapes: Json, known: dict[str, Json]) -> Json:
    """Some models mark the request's target as a token, which a question would leave out."""
    made = type_of(reference, shapes, known)
    if "token" in made and not TOKEN.search(name):
        return {key: value for key, value in made.items() if key != "token"}
    return made


def without_empty(facts: Json) -> str:
    return to_text({key: value for key, value in facts.items() if value})


def xml_facts(reference: Json, shapes: Json) -> Json:
    shape = shapes.get(reference.get("shape", ""), {})
    holder = shape["members"][shape["payload"]] if "payload" in shape else reference
    return {
        "root": reference.get("locationName"),
        "xmlns": holder.get("xmlNamespace", {}).get("uri"),
    }


def lines_of(service: str, model: Json) -> Iterator[str]:
    metadata, shapes = model["metadata"], model["shapes"]
    protocol = "json" if "json" in metadata.get("protocols", ()) else metadata["protocol"]
    tables = (access_exceptions.SECRET_MEMBERS, access_exceptions.HIDDEN)
    facts = {
        "protocol": protocol,
        "version": metadata["apiVersion"],
        "target_prefix": metadata.get("targetPrefix"),
        "json_version": metadata.get("jsonVersion"),
        "hidden": [path for table in tables for path in table.get(service, "").split()],
    }
    if service in access_exceptions.DOCUMENTS:
        facts["hidden"] += access_exceptions.HIDDEN_IN_DOCUMENTS.split()
    yield f"{service}/\t{without_empty(facts)}"
    for name, operation in model["operations"].items():
        facts = {key: operation.get(key, {}).get("shape") for key in ("input", "output")}
        facts["wrapper"] = operation.get("output", {}).get("resultWrapper")
        if protocol.startswith("rest-"):
            facts.update(method=operation["http"]["method"], uri=operation["http"]["requestUri"])
        if protocol == "rest-xml":
            facts.update(xml_facts(operation.get("input", {}), shapes))
        yield f"{service}/{name}()\t{without_empty(facts)}"
    known: dict[str, Json] = {}
    for name, shape in shapes.items():
        if shape["type"] == "structure" and not shape.get("exception"):
            members = shape.get("members", {})
            facts = {key: shape.get(key) for key in ("required", "payload")}
            facts["members"] = {
                key: member_of(key, each, shapes, known) for key, each in members.items()
            }
            yield f"{service}/{name}\t{without_empty(facts)}"

"""The list in docs/undo.md of what can be undone, from the rows of gateway/undo/things.inc."""

import re
from collections import defaultdict
from typing import Any

START = "<!-- Generated from src/gateway/undo/things.inc. See development.md. -->\n"
END = "<!-- End of the generated list. -->\n"


def operations_of(kind: dict[str, Any]) -> list[str]:
    named = (each["operations"].split() for each in kind["changes"] if not each["only_in_undo"])
    return [operation for operations in named for operation in operations]


def listing(kinds: list[dict[str, Any]]) -> str:
    services: dict[str, set[str]] = defaultdict(set)
    notes: dict[str, None] = {}
    for kind in kinds:
        services[kind["service"]].update(operations_of(kind))
        title = re.sub(r"\{(\w+)\}", r"*\1*", kind["title"])
        parts = [kind["caveat"]] if kind["caveat"] else []
        if not (kind["caveat"] or "").startswith(kind["removal_caveat"] or ""):
            parts.append(f"where the call made it, {kind['removal_caveat']}")
        if parts:
            notes[f"- {kind['service']}, {title}: {'; '.join(parts)}.\n"] = None
    rows = [f"| {name} | {', '.join(sorted(each))} |\n" for name, each in services.items()]
    return (
        f"These {sum(map(len, services.values()))} operations have a way back:\n\n"
        f"| Service | Operations |\n| --- | --- |\n{''.join(rows)}\n"
        f"Some things are not quite as before:\n\n{''.join(notes)}"
    )


def with_listing(page: str, kinds: list[dict[str, Any]]) -> str:
    return f"{page[: page.index(START)]}{START}\n{listing(kinds)}\n{page[page.index(END) :]}"

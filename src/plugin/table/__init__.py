"""Writes the gateway's table, from the models that came with the CLI.

The table is a folder of files, its parts. Each line has a name, a tab and JSON, and a part's lines
are sorted. A line is in the part that is named by its name up to any slash, in lower case:

    SIGNING_NAME    the services that accept it, as services.py describes them
    SERVICE/…       a service's operations and structures, as shapes.py describes them

Two parts have other names. In _hosts, the line *hosts leads from each template of a host to a signing
name, and *targets from each prefix of a target. In _index, the line ~ describes the partitions and
lists the other parts. Every part ends with a line of that name, so that one which is cut short shows.

gateway_control/tables.c is the server's side, and model/table.c reads the table.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import socket
import tempfile
from typing import Iterable, Iterator

from .. import CHANNEL_FD, setting
from ..channel import open_socket
from ..worker import describe_cli
from . import services
from .models import Models

INDEX = "_index"
HOSTS = "_hosts"
LAST_LINE = "~\t{}"


class Table:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.models = Models()
        self.signing_names: dict[str, list[str]] = {}  # the services that accept each
        for service in self.models.names:
            for name in self.models.signing_names(service):
                others = self.signing_names.setdefault(name, [])
                others.insert(0 if service == name else len(others), service)
        self.parts = sorted({name.lower() for name in (*self.signing_names, *self.models.names)})

    def index_lines(self) -> list[str]:
        partitions = services.describe_partitions(self.models.loader)
        return [f"~\t{json.dumps({**partitions, 'parts': [*self.parts, HOSTS]})}"]

    def host_lines(self) -> list[str]:
        hosts: dict[str, str] = {}
        targets: dict[str, str] = {}
        for name in self.models.names:
            service = self.models.service(name)
            hosts.update(dict.fromkeys(service.hosts, service.signing_name))
            if service.target_prefix:
                targets[service.target_prefix] = service.signing_name
        return [f"*hosts\t{json.dumps(hosts)}", f"*targets\t{json.dumps(targets)}", LAST_LINE]

    def service_lines(self, part: str) -> Iterator[str]:
        for name, accepting in self.signing_names.items():
            if name.lower() == part:
                yield f"{name}\t[{','.join(self.models.service(each).text for each in accepting)}]"
        if part in self.models.names:
            yield from self.models.service(part).shape_lines
        yield LAST_LINE

    def lines(self, part: str) -> Iterable[str]:
        if part == INDEX:
            return self.index_lines()
        return self.host_lines() if part == HOSTS else self.service_lines(part)

    def write(self, part: str) -> None:
        """Other servers may be writing the same folder."""
        path = os.path.join(self.folder, part)
        if os.path.exists(path):
            return
        text = "".join(line + "\n" for line in sorted(self.lines(part)))
        os.makedirs(self.folder, 0o700, exist_ok=True)
        fd, draft = tempfile.mkstemp(prefix=".draft", dir=self.folder)
        with os.fdopen(fd, "w") as file:
            file.write(text)
        os.rename(draft, path)


def wanted_parts(channel: socket.socket) -> list[str]:
    with contextlib.suppress(BlockingIOError):
        return channel.recv(1 << 16, socket.MSG_DONTWAIT).decode().split()
    return []


def write() -> None:
    gc.disable()
    channel = open_socket(CHANNEL_FD)
    parent, name = os.path.split(setting("TABLE"))
    table = Table(os.path.join(parent, name.replace("VERSION", describe_cli()["version"])))
    parts = [INDEX, *table.parts, HOSTS]
    for part in parts:
        while wanted := wanted_parts(channel):
            for each in filter(parts.__contains__, wanted):
                table.write(each)
            channel.send(b"+")
        table.write(part)

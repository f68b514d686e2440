"""Speaks to the gateway by hand, as a hostile command could. A shell alias runs it in the CLI's jail.

It reads a JSON list of requests from the file in its argument, and prints what came of each.
"""

import contextlib
import json
import socket
import sys
import threading
from pathlib import Path

control = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, 41)


def send_all(end, data):
    with contextlib.suppress(OSError):
        end.sendall(data)


def read_all(end):
    data = b""
    with contextlib.suppress(OSError):
        while more := end.recv(1 << 16):
            data += more
    return data


def send_by_hand(message, request=None):
    pairs = [socket.socketpair() for _ in range(1 if request is None else 2)]
    socket.send_fds(control, [b"+"], [theirs.fileno() for _, theirs in pairs])
    send_all(
        pairs[0][0], (message if isinstance(message, str) else json.dumps(message)).encode() + b"\n"
    )
    response = b""
    if request is not None:
        threading.Thread(target=send_all, args=(pairs[1][0], request.encode("latin-1"))).start()
        response = read_all(pairs[1][0])
    lines = read_all(pairs[0][0]).splitlines()
    return {**json.loads(lines[-1]), "response": response.decode("latin-1")}


print(json.dumps([send_by_hand(*each) for each in json.loads(Path(sys.argv[1]).read_text())]))

"""What a Kubernetes Service does with connections, on loopback."""

import contextlib
import socket
import socketserver
import threading
from select import select
from typing import Any


class Relay(socketserver.BaseRequestHandler):
    server: "Balancer"

    def handle(self) -> None:
        replica = ("127.0.0.1", self.server.choose(self.client_address[0]))
        with contextlib.suppress(ConnectionError), socket.create_connection(replica) as inner:
            while True:
                source = select([inner, self.request], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                (self.request if source is inner else inner).sendall(data)


class Balancer(socketserver.ThreadingTCPServer):
    """It follows the `spec` of a Service. A test may add to `replicas`, which are ports.

    Where a Service would choose at random, this takes the replicas in turn.
    """

    daemon_threads = True

    def __init__(self, spec: dict[str, Any], replicas: list[int]) -> None:
        super().__init__(("127.0.0.1", 0), Relay)
        self.port = self.server_address[1]
        self.replicas = replicas
        self.has_affinity = spec.get("sessionAffinity") == "ClientIP"
        self.last_choice: dict[str, int] = {}  # for each client's address
        self.turns = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def choose(self, address: str) -> int:
        with self.lock:
            if not self.has_affinity or address not in self.last_choice:
                self.last_choice[address] = self.replicas[self.turns % len(self.replicas)]
                self.turns += 1
            return self.last_choice[address]

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

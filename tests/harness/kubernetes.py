"""deploy/kubernetes.yaml, and a real API server on loopback to apply it to.

No controller, scheduler or kubelet runs, so objects are checked and stored, and nothing starts.
"""

import contextlib
import json
import os
import secrets
import subprocess
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from . import CACHE, ROOT, eventually, free_port

MANIFEST = ROOT / "deploy/kubernetes.yaml"
PROGRAMS = CACHE / "kubernetes/bin"


def shipped(kind: str) -> Any:
    """A fresh copy of the manifest's object of that kind."""
    (found,) = (each for each in yaml.safe_load_all(MANIFEST.read_text()) if each["kind"] == kind)
    return found


class ApiServer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port = free_port()
        self.token = secrets.token_hex(16)
        self.processes: list[subprocess.Popen[bytes]] = []
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.start_api_server(self.start_etcd())
            eventually(self.is_ready, 120)
            on_failure.pop_all()

    def start(self, program: str, options: dict[str, Any]) -> None:
        command = [f"{PROGRAMS / program}", *(f"--{name}={to}" for name, to in options.items())]
        with (self.folder / "log").open("ab") as log:
            self.processes.append(subprocess.Popen(command, env={}, stdout=log, stderr=log))

    def start_etcd(self) -> str:
        url, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        options = {
            "data-dir": self.folder / "etcd",
            "listen-client-urls": url,
            "advertise-client-urls": url,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
        }
        self.start("etcd", options)
        return url

    def start_api_server(self, etcd_url: str) -> None:
        key, tokens = self.folder / "accounts.key", self.folder / "tokens.csv"
        key.write_bytes(
            ec.generate_private_key(ec.SECP256R1()).private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.TraditionalOpenSSL,
                serialization.NoEncryption(),
            )
        )
        tokens.write_text(f"{self.token},admin,admin,system:masters\n")
        options = {
            "etcd-servers": etcd_url,
            "bind-address": "127.0.0.1",
            "secure-port": self.port,
            # It may advertise loopback only if it keeps no list of its own endpoints.
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "cert-dir": self.folder,
            "token-auth-file": tokens,
            "authorization-mode": "RBAC",
            "service-account-issuer": "https://cluster.test",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "service-cluster-ip-range": "10.0.0.0/24",
            # As most clusters do, which leaves it to Pod Security to refuse such a pod.
            "allow-privileged": "true",
        }
        self.start("kube-apiserver", options)

    def is_ready(self) -> bool:
        has_ended = any(process.poll() is not None for process in self.processes)
        assert not has_ended, (self.folder / "log").read_text()
        return self.kubectl("get", "--raw=/readyz").returncode == 0

    def kubectl(self, *arguments: str, given: Any = None) -> "subprocess.CompletedProcess[str]":
        """`given` goes to its stdin, as JSON."""
        reach = [
            f"--server=https://127.0.0.1:{self.port}",
            f"--certificate-authority={self.folder / 'apiserver.crt'}",
            f"--token={self.token}",
        ]
        return subprocess.run(
            [PROGRAMS / "kubectl", *reach, *arguments],
            env={"HOME": str(self.folder), "KUBECONFIG": os.devnull},
            input=json.dumps(given),
            capture_output=True,
            text=True,
            timeout=60,
        )

    def __enter__(self) -> "ApiServer":
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self.processes):
            process.kill()
            process.wait()

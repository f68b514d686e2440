"""The moto emulator."""

import json
import os
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any

import boto3

from . import eventually, free_port

SERVER = Path(__file__).with_name("mended_moto.py")
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def scrub_environment() -> None:
    """Keeps the developer's own AWS settings and proxies away from this process's clients."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull


class Emulator:
    def __init__(self) -> None:
        scrub_environment()
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = subprocess.Popen(
            [sys.executable, "-P", SERVER, "-H", "127.0.0.1", "-p", str(self.port)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        eventually(self.is_listening, 120)

    def is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def client(self, service: str, region: str = "us-east-1") -> Any:
        return boto3.client(
            service,
            region,
            endpoint_url=self.url,
            aws_access_key_id="dummy",
            aws_secret_access_key="dummy",
        )

    def user_keys(self, name: str, actions: list[str]) -> tuple[str, str]:
        statement = {"Effect": "Allow", "Action": actions, "Resource": "*"}
        return self.user_with_policy(name, {"Version": "2012-10-17", "Statement": [statement]})

    def user_with_policy(self, name: str, policy: dict[str, Any]) -> tuple[str, str]:
        iam = self.client("iam")
        iam.create_user(UserName=name)
        iam.put_user_policy(UserName=name, PolicyName=name, PolicyDocument=json.dumps(policy))
        key = iam.create_access_key(UserName=name)["AccessKey"]
        return key["AccessKeyId"], key["SecretAccessKey"]

    def enforce_iam(self) -> None:
        headers = {"Content-Type": "text/plain"}
        DIRECT.open(
            urllib.request.Request(f"{self.url}/moto-api/reset-auth", b"0", headers)
        ).close()

    def __enter__(self) -> "Emulator":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

"""Stands in for AWS as the publisher of the CLI: PGP keys, and a folder that is served on loopback."""

import functools
import http.server
import subprocess
import threading
from pathlib import Path


class Publisher:
    def __init__(self, folder: Path) -> None:
        self.files, self.keyring = folder / "files", folder / "keyring"
        self.files.mkdir()
        self.keyring.mkdir(mode=0o700)
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=str(self.files))
        self.server = http.server.HTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.zip, self.signature = self.files / "cli.zip", self.files / "cli.zip.sig"
        self.key_file = self.files / "key.asc"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def gpg(self, *arguments: str | Path, given: bytes = b"") -> bytes:
        command = ["gpg", f"--homedir={self.keyring}", "--batch", "--yes", "--passphrase="]
        return subprocess.check_output([*command, *arguments], input=given)

    def new_key(self, *options: str) -> str:
        """Returns its fingerprint."""
        creation = ("--quick-generate-key", "Test", "ed25519", "sign", "never")
        status = self.gpg(*options, "--status-fd=1", *creation).decode()
        return status.partition("KEY_CREATED P ")[2].split()[0]

    def revoke(self, key: str) -> None:
        # gpg made this with the key, and put a colon before it against accidents.
        certificate = (self.keyring / f"openpgp-revocs.d/{key}.rev").read_bytes()
        self.gpg("--import", given=certificate.replace(b":-----BEGIN", b"-----BEGIN"))

    def publish_keys(self, *keys: str) -> None:
        self.key_file.write_bytes(self.gpg("--armor", "--export", *keys))

    def sign(self, key: str) -> None:
        self.signature.write_bytes(self.gpg("-u", key, "--output=-", "--detach-sign", self.zip))

    def release(self, version: str) -> dict[str, str]:
        """Signs the zip with a new key. Returns the Dockerfile's arguments for it."""
        key = self.new_key()
        self.publish_keys(key)
        self.sign(key)
        return {
            "CLI_VERSION": version,
            "CLI_URL": f"{self.url}/{self.zip.name}",
            "CLI_KEY_URL": f"{self.url}/{self.key_file.name}",
            "CLI_KEY_FINGERPRINT": key,
        }

    def __enter__(self) -> "Publisher":
        return self

    def __exit__(self, *_: object) -> None:
        self.server.shutdown()
        self.server.server_close()
        subprocess.run(["gpgconf", f"--homedir={self.keyring}", "--kill", "gpg-agent"], check=True)

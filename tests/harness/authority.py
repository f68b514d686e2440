"""A certificate authority that vouches for any name."""

import datetime
import ipaddress
import ssl
import threading
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
LOOPBACK = "127.0.0.1"


class Authority:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.ca_file = folder / "ca.pem"
        self.ca_file.write_bytes(self.issue("authority", x509.BasicConstraints(True, None)))
        self.contexts: dict[str, ssl.SSLContext] = {}
        self.lock = threading.Lock()
        self.lies = False  # it then shows the certificate of another name

    def issue(self, subject: str, extension: Any) -> bytes:
        now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
        names = [x509.Name.from_rfc4514_string(f"CN={name}") for name in ("authority", subject)]
        builder = x509.CertificateBuilder(
            *names, self.key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        certificate = builder.add_extension(extension, False).sign(self.key, hashes.SHA256())
        return bytes(certificate.public_bytes(PEM))

    def context(self, name: str = LOOPBACK) -> ssl.SSLContext:
        """It switches to the certificate for the name that a client asks for."""
        with self.lock:
            if name not in self.contexts:
                self.contexts[name] = self.make_context(name)
            return self.contexts[name]

    def make_context(self, name: str) -> ssl.SSLContext:
        address = ipaddress.ip_address(LOOPBACK)
        subject = x509.IPAddress(address) if name == LOOPBACK else x509.DNSName(name)
        key = self.key.private_bytes(
            PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        file = self.folder / "leaf.pem"
        file.write_bytes(self.issue("leaf", x509.SubjectAlternativeName([subject])) + key)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file)
        context.sni_callback = self.choose
        return context

    def choose(self, connection: Any, name: str | None, _context: Any) -> None:
        connection.context = self.context("other.test" if self.lies else name or LOOPBACK)

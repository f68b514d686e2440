"""Checks a request's signature as AWS would, with botocore's canonical form and not the gateway's."""

import hashlib
import hmac
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import parse_qsl

from botocore import auth, awsrequest, credentials
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

ASYMMETRIC = "AWS4-ECDSA-P256-SHA256"
P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
S3_NAMES = ("s3", "s3express", "s3-outposts", "s3-object-lambda")
TOKEN_NAMES = ("x-amz-security-token", "x-amz-s3session-token")


@dataclass
class Signed:
    """`headers` has its names in lower case."""

    method: str
    target: str
    headers: dict[str, str]
    body: bytes = b""

    @property
    def fields(self) -> dict[str, str]:
        """The parts of the signature, from the header or the query; empty if it has none."""
        query = {name.lower(): value for name, value in parse_qsl(self.target.partition("?")[2])}
        algorithm, _, rest = self.headers.get("authorization", "").partition(" ")
        if not algorithm.startswith("AWS4"):
            return query if "x-amz-signature" in query else {}
        named = {
            f"x-amz-{name.lower()}": value for name, value in re.findall(r"(\w+)=([^,]+)", rest)
        }
        return {**self.headers, **named, "x-amz-algorithm": algorithm}

    @property
    def key_id(self) -> str | None:
        return self.fields["x-amz-credential"].split("/")[0] if self.fields else None

    @property
    def token(self) -> str | None:
        return next((self.fields[name] for name in TOKEN_NAMES if name in self.fields), None)

    def canonical(self) -> str:
        is_for_s3 = self.fields["x-amz-credential"].split("/")[-2] in S3_NAMES
        target = re.sub("&X-Amz-Signature=[^&]*", "", self.target)
        request = awsrequest.AWSRequest(self.method, f"https://host{target}")
        names = self.fields["x-amz-signedheaders"].split(";")
        for name in names:
            request.headers[name] = self.headers[name]
        signer = (auth.S3SigV4Auth if is_for_s3 else auth.SigV4Auth)(None, "", "")
        signer.headers_to_sign = lambda _: request.headers
        payload = hashlib.sha256(self.body).hexdigest()
        claimed = self.headers.get("x-amz-content-sha256", "")
        if (
            "UNSIGNED" in claimed
            or "STREAMING" in claimed
            or (is_for_s3 and "authorization" not in self.headers)
        ):
            payload = claimed or "UNSIGNED-PAYLOAD"
        return f"{signer.canonical_request(request).rpartition(chr(10))[0]}\n{payload}"

    def signs(self, secret: str, kind: str, lines: list[str], signature: str) -> bool:
        """`kind` ends the algorithm's name, and `lines` the text to sign."""
        fields = self.fields
        key_id, scope = fields["x-amz-credential"].split("/", 1)
        text = "\n".join((fields["x-amz-algorithm"] + kind, fields["x-amz-date"], scope, *lines))
        if fields["x-amz-algorithm"] == ASYMMETRIC:
            return verify_asymmetric(key_id, secret, text, signature)
        _, region, service, _ = scope.split("/")
        signer = auth.SigV4Auth(credentials.Credentials(key_id, secret), service, region)
        request = awsrequest.AWSRequest()
        request.context["timestamp"] = fields["x-amz-date"]
        return bool(signer.signature(text, request) == signature)

    def links(self) -> Iterator[tuple[str, list[str], str]]:
        """For a body in signed chunks: the kind, the hashes and the signature of each."""
        rest, size = self.body, -1
        while size:
            line, _, rest = rest.partition(b"\r\n")
            digits, signature = line.decode().split(";chunk-signature=")
            size = int(digits, 16)
            yield "-PAYLOAD", [digest_of(b""), digest_of(rest[:size])], signature
            rest = rest[size + 2 :] if size else rest
        trailers, _, last = rest.partition(b"x-amz-trailer-signature:")
        if last:
            yield "-TRAILER", [digest_of(trailers.replace(b"\r", b""))], last.decode().strip()

    def is_by(self, secret: str) -> bool:
        previous = self.fields["x-amz-signature"]
        holds = self.signs(secret, "", [digest_of(self.canonical().encode())], previous)
        if self.headers.get("x-amz-content-sha256", "").startswith("STREAMING-AWS4"):
            for kind, hashes_, padded in self.links():
                holds &= self.signs(secret, kind, [previous, *hashes_], padded.rstrip("*"))
                previous = padded.rstrip("*")
        return holds


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def verify_asymmetric(key_id: str, secret: str, text: str, signature: str) -> bool:
    for attempt in range(1, 255):
        fixed = f"\0\0\0\1{ASYMMETRIC}\0{key_id}".encode() + bytes([attempt, 0, 0, 1, 0])
        number = int.from_bytes(hmac.digest(f"AWS4A{secret}".encode(), fixed, "sha256"), "big")
        if number <= P256_ORDER - 2:
            break
    key = ec.derive_private_key(number + 1, ec.SECP256R1()).public_key()
    try:
        key.verify(bytes.fromhex(signature), text.encode(), ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        return False
    return True

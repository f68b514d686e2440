"""Runs inside the tool jail, where a test has copied it. It speaks to the proxy with no SDK between."""

import base64
import hashlib
import http.client
import os
import socket
import ssl
from urllib.parse import urlsplit

from botocore import auth, awsrequest, credentials

PROXY = urlsplit(os.environ["HTTPS_PROXY"])
LOGIN = base64.b64encode(f"{PROXY.username}:{PROXY.password}".encode()).decode()
KEYS = credentials.Credentials("aws-mcp-stand-in-current", "aws-mcp-stand-in-secret")
S3 = "s3.us-east-1.amazonaws.com"


def connect():
    return socket.create_connection((PROXY.hostname, PROXY.port), timeout=60)


def send_connect(target):
    """Returns the connection, and the status of the answer."""
    link = connect()
    link.sendall(
        f"CONNECT {target} HTTP/1.1\r\nProxy-Authorization: Basic {LOGIN}\r\n\r\n".encode()
    )
    return link, int(link.recv(4096).split()[1])


def secure(host):
    link, status = send_connect(f"{host}:443")
    assert status == 200
    context = ssl.create_default_context(cafile=os.environ["AWS_CA_BUNDLE"])
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context.wrap_socket(link, server_hostname=host)


def until_closed(link):
    return b"".join(iter(lambda: link.recv(65536), b""))


def response_on(link, method="GET"):
    response = http.client.HTTPResponse(link, method=method)
    response.begin()
    return response


class Upload:
    """A PutObject whose head is signed for this kind of `payload`."""

    def __init__(self, path, payload, **headers):
        named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
        self.request = awsrequest.AWSRequest("PUT", f"https://{S3}{path}", named)
        self.signer = auth.S3SigV4Auth(KEYS, "s3", "us-east-1")
        self.signer.payload = lambda _: payload
        self.signer.add_auth(self.request)
        self.previous = self.request.headers["Authorization"].rpartition("=")[2]
        lines = "".join(f"{name}: {value}\r\n" for name, value in self.request.headers.items())
        self.head = f"PUT {path} HTTP/1.1\r\nHost: {S3}\r\n{lines}\r\n".encode()

    def next_signature(self, kind, *contents):
        time, scope = self.request.context["timestamp"], self.signer.credential_scope(self.request)
        hashes = [hashlib.sha256(each).hexdigest() for each in contents]
        text = "\n".join([f"AWS4-HMAC-SHA256-{kind}", time, scope, self.previous, *hashes])
        self.previous = self.signer.signature(text, self.request)
        return self.previous.encode()

    def in_chunks(self, pieces, trailer=b""):
        body = b""
        for piece in (*pieces, b""):
            signature = self.next_signature("PAYLOAD", b"", piece)
            body += b"%x;chunk-signature=%s\r\n" % (len(piece), signature)
            body += piece and piece + b"\r\n"
        if trailer:
            signature = self.next_signature("TRAILER", trailer + b"\n")
            body += trailer + b"\r\nx-amz-trailer-signature:" + signature + b"\r\n"
        return body + b"\r\n"

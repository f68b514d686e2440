"""For tests that go past the CLI, straight to the gateway."""

import json
import re
from pathlib import Path
from urllib.parse import urlsplit

from botocore import auth, awsrequest, credentials

FORM = {"Content-Type": "application/x-www-form-urlencoded; charset=utf-8"}


def add_hand_made(machine):
    """Call before the server starts."""
    machine.write("project/hand_made.py", Path(__file__).with_name("hand_made.py").read_text())
    machine.write(".aws/cli/alias", "[toplevel]\nby-hand = !python3 hand_made.py\n")


def kept_in(result):
    found = re.search(r"bytes are in (\S+),", result["content"][0]["text"])
    return found and found[1]


def output_of(result):
    if result["isError"]:
        return result["content"][0]["text"].partition("Output so far:\n")[2].splitlines()[0]
    return result["structuredContent"]["output"]


def send_by_hand(server, *requests, tool="script"):
    """Each request is a message and, for one that sends, the text of a request."""
    server.machine.write("project/requests.json", json.dumps(requests))
    result = server.call(tool, script="aws by-hand requests.json")
    # A refusal makes the call a failure, with less room for its output.
    return json.loads(Path(path).read_text() if (path := kept_in(result)) else output_of(result))


def stand_ins(server, profile="default", tool="script"):
    (answer,) = send_by_hand(server, [{"ask": "credentials", "profile": profile}], tool=tool)
    token = answer["stand_in"] + "-token" if answer["has_token"] else None
    return credentials.Credentials(answer["key_id"], answer["stand_in"], token)


def message_for(front, origin=None, **more):
    ca_file = str(front.authority.ca_file)
    return {"ask": "send", "origin": origin or front.url, "ca_file": ca_file, **more}


def signed(keys, service, url, method="POST", body="", headers=FORM):
    """The text of a request."""
    request = awsrequest.AWSRequest(method, url, dict(headers), body.encode("latin-1"))
    if keys:
        (auth.S3SigV4Auth if service == "s3" else auth.SigV4Auth)(
            keys, service, "us-east-1"
        ).add_auth(request)
    parts = urlsplit(url)
    target = url.removeprefix(f"{parts.scheme}://{parts.netloc}") or "/"
    fields = {"Host": parts.netloc, "Content-Length": len(body), **request.headers}
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"{method} {target} HTTP/1.1\r\n{lines}\r\n{body}"


def presign_message(keys, service, url, method="GET"):
    request = awsrequest.AWSRequest(method, url)
    signer = auth.S3SigV4QueryAuth if service.startswith("s3") else auth.SigV4QueryAuth
    signer(keys, service, "us-east-1").add_auth(request)
    return {"ask": "presign", "method": method, "url": request.url, "headers": {}}

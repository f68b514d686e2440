"""A quick HTTPS endpoint on loopback, which can seem far away. It runs as a process of its own.

    python -m programs.distance FOLDER ROUND_TRIP_MS

It prints its port. It knows GetCallerIdentity and enough of S3 for `aws s3 cp`: it drops what is
uploaded, and every object is OBJECT_SIZE zero bytes. The bucket "empty" has none, and "full" lists
FILES_TO_SYNC. Every parameter of SSM exists.
"""

import asyncio
import contextlib
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness.authority import Authority

OBJECT_SIZE = 10**9
FILES_TO_SYNC, PAGE = 2000, 1000
ZEROS = memoryview(bytes(1 << 20))
REPLY = (
    b"<R><UploadId>1</UploadId><GetCallerIdentityResult><Account>1</Account>"
    b"</GetCallerIdentityResult></R>"
)
PARAMETER = b'{"Version": 2, "Parameters": [{"Name": "p", "Type": "String", "Value": "old"}]}'


def listing(target: str) -> bytes:
    after = re.search(r"(?:start-after=site%2F|continuation-token=)(\d+)", target)
    start = int(after[1]) + 1 if after else 0
    count = FILES_TO_SYNC if target.startswith("/full") else 0
    is_cut = start + PAGE < count
    entries = [
        f'<Contents><Key>site/{number:04}</Key><ETag>"old"</ETag><Size>1</Size>'
        "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
        for number in range(start, min(start + PAGE, count))
    ]
    more = f"<NextContinuationToken>{start + PAGE - 1}</NextContinuationToken>" * is_cut
    cut = f"<IsTruncated>{str(is_cut).lower()}</IsTruncated>"
    return f"<ListBucketResult>{cut}{more}{''.join(entries)}</ListBucketResult>".encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def drop(self, size: int) -> None:
        while size:
            size -= len(self.rfile.read(min(size, len(ZEROS))))

    def head(self, size: int) -> bytes:
        modified = "Last-Modified: Thu, 01 Jan 2026 00:00:00 GMT"
        return (
            f'HTTP/1.1 200 OK\r\nETag: "e"\r\n{modified}\r\nContent-Length: {size}\r\n\r\n'.encode()
        )

    def answer(self, body: bytes) -> None:
        self.wfile.write(self.head(len(body)) + body)

    def do_PUT(self) -> None:
        self.drop(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers:
            self.drop((size := int(self.rfile.readline(), 16)) + 2)
            if not size:
                break
        self.answer(PARAMETER if "X-Amz-Target" in self.headers else REPLY)

    do_POST = do_PUT

    def do_HEAD(self) -> None:
        missing = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        self.wfile.write(missing if self.path.startswith("/empty") else self.head(OBJECT_SIZE))

    def do_GET(self) -> None:
        if "Range" not in self.headers:
            self.answer(listing(self.path) if "list-type" in self.path else REPLY)
            return
        first, last = re.findall(r"(\d+)-(\d*)", self.headers["Range"])[0]
        size = int(last or OBJECT_SIZE - 1) + 1 - int(first)
        self.wfile.write(self.head(size))
        for start in range(0, size, len(ZEROS)):
            self.wfile.write(ZEROS[: size - start])

    def log_message(self, *_: object) -> None:
        pass


async def delay(port: int, round_trip: float) -> None:
    """Each way takes half of the round trip, and opening a connection a whole one."""
    loop = asyncio.get_running_loop()

    async def pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                loop.call_later(round_trip / 2, writer.write, data)
        loop.call_later(round_trip, writer.close)

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await asyncio.sleep(round_trip)
        inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pump(reader, inner_writer), pump(inner_reader, writer))

    server = await asyncio.start_server(connect, "127.0.0.1")
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


def main() -> None:
    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    context = Authority(Path(sys.argv[1])).context()
    server.socket = context.wrap_socket(server.socket, True, do_handshake_on_connect=False)
    if round_trip := float(sys.argv[2]) / 1000:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        asyncio.run(delay(server.server_port, round_trip))
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()

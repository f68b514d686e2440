"""An endpoint on loopback that gives the replies a test has set, for what the emulator cannot say."""

import http.server
import threading


class Canned(http.server.ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies: list[tuple[int, str]] = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, status: int, *bodies: str) -> None:
        """Each request gets the next body, and the last one stays."""
        self.replies = [(status, body) for body in bodies]

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class Handler(http.server.BaseHTTPRequestHandler):
    server: Canned

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        replies = self.server.replies
        status, body = replies.pop(0) if len(replies) > 1 else replies[0]
        self.send_response(status)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    do_CONNECT = do_POST

    def log_message(self, *_: object) -> None:
        pass

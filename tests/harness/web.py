"""A bare MCP client on HTTP."""

import http.client
import json
from typing import Any

from .client import PATIENCE, STATELESS_META, Json, request, tool_call


class Reply:
    def __init__(self, connection: http.client.HTTPConnection) -> None:
        self.connection = connection
        self.response = connection.getresponse()
        self.status, self.headers = self.response.status, self.response.headers

    def event(self) -> str | None:
        """The next event's data; None at the end of the stream."""
        for line in self.response:
            if line.startswith(b"data: "):
                return line[6:].decode().strip()
        return None

    def messages(self) -> list[Any]:
        try:
            if self.headers["Content-Type"] == "text/event-stream":
                return [json.loads(data) for data in iter(self.event, None)]
            body = self.response.read()
            return [json.loads(body)] if body else []
        finally:
            self.close()

    def json(self) -> Any:
        return self.messages()[-1]

    def close(self) -> None:
        self.response.close()
        self.connection.close()


class WebClient:
    def __init__(self, port: int, token: str | None = None, source: str = "127.0.0.1") -> None:
        self.port = port
        self.source = source  # the address that its connections come from
        self.headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            **({"Authorization": f"Bearer {token}"} if token else {}),
        }

    def send(self, method: str, path: str, body: Any = None, **headers: str) -> Reply:
        """Underscores in the headers' names stand for dashes."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE, (self.source, 0))
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        encoded = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, path, encoded, {**self.headers, **named})
        return Reply(connection)

    def post(self, message: Json | list[Json] | bytes, **headers: str) -> Reply:
        return self.send("POST", "/mcp", message, **headers)

    def start_call(self, command: str, id_: int = 1, **headers: str) -> Reply:
        return self.post(tool_call(id_, "pipeline", command=command), **headers)

    def stateless(self, method: str, headers: dict[str, str] | None = None, **params: Any) -> Reply:
        sent = {"MCP_Protocol_Version": "2026-07-28", "Mcp_Method": method}
        if name := params.get("name", params.get("uri")):
            sent["Mcp_Name"] = name
        message = request(1, method, _meta=STATELESS_META, **params)
        return self.post(message, **{**sent, **(headers or {})})

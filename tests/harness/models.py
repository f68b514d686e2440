"""A scripted stand-in for the models of Claude Code, Codex and Gemini CLI, as a rule for a Front.

It has the agent run each of its shell commands in turn, keeps what they printed, and then says
LAST_WORDS. It answers under the real services' host names, in their streaming formats.
"""

import base64
import json
import struct
import zlib
from typing import Any

from .front import Seen, response

LAST_WORDS = "That was all of the script."
Json = dict[str, Any]


def as_server_events(events: list[Json]) -> bytes:
    lines = [
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    ]
    return response(200, "".join(lines), Content_Type="text/event-stream")


def as_aws_events(events: list[Json]) -> bytes:
    """Bedrock's framing of the same events."""
    named = {":event-type": "chunk", ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH", len(name), name.encode(), 7, len(value)) + value.encode()
        for name, value in named.items()
    )
    body = b""
    for event in events:
        payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()})
        frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload.encode()
        body += frame + struct.pack(">I", zlib.crc32(frame))
    return response(200, body, Content_Type="application/vnd.amazon.eventstream")


class Model:
    def __init__(self, commands: list[str]) -> None:
        self.commands = commands
        self.outputs: list[str] = []

    def next_command(self, outputs: list[str], has_shell: bool) -> str | None:
        """Agents also ask for titles and the like, and offer no shell then."""
        if not has_shell:
            return None
        self.outputs = max(self.outputs, outputs, key=len)
        return self.commands[len(outputs)] if len(outputs) < len(self.commands) else None

    def as_claude(self, asked: Json) -> list[Json]:
        parts = [part for message in asked["messages"] for part in message["content"]]
        results = [part for part in parts if isinstance(part, dict) and "tool_use_id" in part]
        has_shell = any(tool["name"] == "Bash" for tool in asked.get("tools", []))
        command = self.next_command([str(each["content"]) for each in results], has_shell)
        block: Json = {"type": "text", "text": ""}
        delta: Json = {"type": "text_delta", "text": LAST_WORDS if has_shell else "A title"}
        if command:
            block = {"type": "tool_use", "id": f"toolu_{len(results)}", "name": "Bash", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{len(results)}", "role": "assistant", "content": [], "usage": usage}
        stop = {"stop_reason": "tool_use" if command else "end_turn"}
        return [
            {"type": "message_start", "message": {**message, "type": "message", "model": "m"}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]

    def as_codex(self, asked: Json) -> list[Json]:
        results = [each for each in asked["input"] if each.get("type") == "function_call_output"]
        has_shell = "format" not in asked.get("text", {})
        command = self.next_command([str(each["output"]) for each in results], has_shell)
        words = [{"type": "output_text", "text": LAST_WORDS if has_shell else "A title"}]
        item: Json = {"type": "message", "role": "assistant", "id": "msg", "content": words}
        if command:
            arguments = json.dumps({"cmd": command, "yield_time_ms": 30000})
            item = {"type": "function_call", "name": "exec_command", "arguments": arguments}
            item["call_id"] = f"call_{len(results)}"
        return [
            {"type": "response.created", "response": {"id": "resp"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "resp"}},
        ]

    def as_gemini(self, asked: Json) -> list[Json]:
        parts = [part for content in asked["contents"] for part in content["parts"]]
        results = [str(part["functionResponse"]) for part in parts if "functionResponse" in part]
        has_shell = "run_shell_command" in json.dumps(asked.get("tools"))
        command = self.next_command(results, has_shell)
        call = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
        content = {
            "role": "model",
            "parts": [call if command else {"text": LAST_WORDS if has_shell else "{}"}],
        }
        return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]

    def __call__(self, request: Seen) -> bytes | None:
        host, path = request.headers["host"], request.target.partition("?")[0]
        if path.endswith("/invoke-with-response-stream"):
            return as_aws_events(self.as_claude(json.loads(request.body)))
        if path == "/v1/messages":
            return as_server_events(self.as_claude(json.loads(request.body)))
        if path == "/v1/responses" and request.method == "POST":
            return as_server_events(self.as_codex(json.loads(request.body)))
        if path == "/v1/responses":
            return response(426)  # so that Codex does without a WebSocket
        if path.endswith(":streamGenerateContent"):
            return as_server_events(self.as_gemini(json.loads(request.body)))
        if path.endswith(":generateContent"):
            reply = json.dumps(self.as_gemini(json.loads(request.body))[0])
            return response(200, reply, Content_Type="application/json")
        if path.endswith("/hello"):
            return response(200, "{}", Content_Type="application/json")
        is_for_aws = host.endswith(".amazonaws.com") and not host.startswith("bedrock")
        return None if is_for_aws else response(404, "{}", Content_Type="application/json")

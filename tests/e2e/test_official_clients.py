import asyncio
import json
import subprocess
from pathlib import Path

import httpx
import pytest
from conftest import first_is_quick
from mcp import ClientSession, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from harness import CACHE, NODE

PATHS = {"streamable-http": "/mcp", "sse": "/sse"}
AUTHORIZED = {"Authorization": "Bearer token"}
ANSWERS = ("decline", "accept", "cancel")


def put_each(bucket):
    """A script that stores an object named after each answer."""
    return "; ".join(f"aws s3api put-object --bucket {bucket} --key {key}" for key in ANSWERS)


def url_of(serve, transport):
    port = serve(transport=transport, port=0, token="token").await_port()
    return f"http://127.0.0.1:{port}{PATHS[transport]}"


def connect(machine, serve, transport):
    if transport == "stdio":
        return stdio_client(
            StdioServerParameters(command=str(machine.program), **machine.launch_options({}))
        )
    url = url_of(serve, transport)
    if transport == "sse":
        return sse_client(url, headers=AUTHORIZED)
    return streamable_http_client(
        url, http_client=httpx.AsyncClient(headers=AUTHORIZED, timeout=60)
    )


@pytest.mark.parametrize("transport", first_is_quick(["stdio", *PATHS]))
def test_the_python_client(machine, serve, transport):
    async def main_job():
        async with (
            connect(machine, serve, transport) as streams,
            ClientSession(*streams[:2]) as session,
        ):
            await session.initialize()
            # This client checks each result against the tool's output schema.
            return [
                await session.call_tool(
                    "aws_cli_pipeline", {"command": "aws sts get-caller-identity | jq -r .Account"}
                ),
                await session.call_tool(
                    "aws_cli_script", {"script": "aws s3 ls s3://missing; seq 20000"}
                ),
                await session.call_tool("aws_cli_help", {"service": "sts"}),
                await session.call_tool("aws_cli_search", {"query": "who am i"}),
                await session.read_resource("aws://config/profiles"),
                await session.get_prompt("security_audit", {"service": "s3"}),
            ]

    piped, scripted, helped, found, resource, prompt = asyncio.run(main_job())
    assert piped.structuredContent["output"] == "123456789012\n"
    assert scripted.structuredContent["failed_commands"] and scripted.structuredContent["truncated"]
    assert (
        "assume-role" in helped.structuredContent["help_text"]
        and found.structuredContent["matches"]
    )
    assert "default" in resource.contents[0].text and "s3" in prompt.messages[0].content.text


@pytest.mark.parametrize("transport", first_is_quick(["stdio", *PATHS]))
def test_the_python_client_answers_questions(machine, serve, bucket, transport):
    machine.env["AWS_MCP_CONFIRM"] = "on"
    answers = list(ANSWERS)

    async def ask_user(_, question):
        assert f'Key = "{answers[0]}"' in question.message
        return types.ElicitResult(action=answers.pop(0), content={})

    async def job():
        async with (
            connect(machine, serve, transport) as streams,
            ClientSession(*streams[:2], elicitation_callback=ask_user) as session,
        ):
            await session.initialize()
            await session.call_tool("aws_cli_script", {"script": put_each(bucket)})
            return await session.call_tool("aws_cli_read", {"script": f"aws s3 ls {bucket}"})

    assert asyncio.run(job()).structuredContent["output"].split()[3:] == ["accept"] and not answers


@pytest.mark.parametrize(
    ("transport", "pin"),
    first_is_quick(
        [
            ("streamable-http", "2026-07-28"),
            ("stdio", ""),
            ("stdio", "2026-07-28"),
            ("streamable-http", ""),
            ("sse", ""),
        ]
    ),
)
@pytest.mark.full
def test_the_typescript_client(machine, serve, s3, bucket, transport, pin):
    machine.env["AWS_MCP_CONFIRM"] = "on"
    target = machine.program if transport == "stdio" else url_of(serve, transport)
    job = [NODE, Path(__file__).with_name("main_job.mjs"), CACHE / "node", pin, target]
    job.append(put_each(bucket))
    printed = subprocess.check_output(job, **machine.launch_options({"warm": "off"}), timeout=120)
    assert json.loads(printed) == {
        "revision": pin or "2025-11-25",
        "tools": 5,
        "output": "123456789012\n",
        "failed": True,
        "answers": list(ANSWERS),
    }
    assert [each["Key"] for each in s3.list_objects_v2(Bucket=bucket)["Contents"]] == ["accept"]

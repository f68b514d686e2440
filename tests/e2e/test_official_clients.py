import asyncio
import json
import subprocess
from datetime import timedelta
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
ANSWERS = ("once", "no")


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


def with_typescript(machine, serve, program, transport, pin, *arguments):
    """What the program prints."""
    target = machine.program if transport == "stdio" else url_of(serve, transport)
    job = [NODE, Path(__file__).with_name(program), CACHE / "node", pin, target, *arguments]
    options = machine.launch_options({"warm": "off"})
    return json.loads(subprocess.check_output(job, **options, timeout=120))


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
@pytest.mark.slow
def test_the_python_client_answers_questions(machine, serve, bucket, transport):
    machine.env["AWS_MCP_CONFIRM"] = "on"
    answers = list(ANSWERS)

    async def ask_user(_, question):
        assert f'Key = "{answers[0]}"' in question.message
        return types.ElicitResult(action="accept", content={"answer": answers.pop(0)})

    async def job():
        async with (
            connect(machine, serve, transport) as streams,
            ClientSession(*streams[:2], elicitation_callback=ask_user) as session,
        ):
            await session.initialize()
            await session.call_tool("aws_cli_script", {"script": put_each(bucket)})
            return await session.call_tool("aws_cli_read", {"script": f"aws s3 ls {bucket}"})

    assert asyncio.run(job()).structuredContent["output"].split()[3:] == ["once"] and not answers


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
    assert with_typescript(machine, serve, "main_job.mjs", transport, pin, put_each(bucket)) == {
        "revision": pin or "2025-11-25",
        "tools": 8,
        "output": "123456789012\n",
        "failed": True,
        "answers": list(ANSWERS),
    }
    assert [each["Key"] for each in s3.list_objects_v2(Bucket=bucket)["Contents"]] == ["once"]


def long_work(bucket, seconds):
    """A script that counts the seconds and then stores an object, and a waiter for that object.

    Each comes with its output.
    """
    names = f"--bucket {bucket} --key done"
    count = f"for n in $(seq {seconds}); do echo $n; sleep 1; done"
    return {
        f"{count}; aws s3api put-object {names} >/dev/null": "".join(
            f"{n + 1}\n" for n in range(seconds)
        ),
        f"aws s3api wait object-exists {names} && echo there": "there\n",
    }


async def follow_job(session, script):
    result = await session.call_tool("aws_cli_script", {"script": script, "background": True})
    output = result.structuredContent["output"]
    while result.structuredContent["status"] == "running":
        look = {"job": result.structuredContent["job"], "wait": 2}
        result = await session.call_tool("aws_cli_job", look)
        output += result.structuredContent["output"]
    return output


async def follow_task(session, script):
    tasks = session.experimental
    task = (await tasks.call_tool_as_task("aws_cli_script", {"script": script})).task.taskId
    assert [state.status async for state in tasks.poll_task(task)][-1] == "completed"
    return (await tasks.get_task_result(task, types.CallToolResult)).structuredContent["output"]


@pytest.mark.parametrize(
    ("transport", "seconds"), first_is_quick([("sse", 6), ("stdio", 30), ("streamable-http", 30)])
)
@pytest.mark.filterwarnings("ignore:.*experimental.*:DeprecationWarning")
@pytest.mark.slow
def test_a_python_client_that_gives_up_after_5_seconds_finishes_long_work(
    machine, serve, bucket, transport, seconds
):
    work = long_work(bucket, seconds)

    async def job():
        async with (
            connect(machine, serve, transport) as streams,
            ClientSession(*streams[:2], read_timeout_seconds=timedelta(seconds=5)) as session,
        ):
            await session.initialize()
            return await asyncio.gather(
                *(follow(session, each) for follow in (follow_job, follow_task) for each in work)
            )

    assert asyncio.run(job()) == [*work.values()] * 2


@pytest.mark.parametrize(("transport", "seconds"), [("stdio", 6), ("streamable-http", 30)])
@pytest.mark.full
def test_the_typescript_client_finishes_long_work_as_tasks(
    machine, serve, bucket, transport, seconds
):
    machine.env["AWS_MCP_CONFIRM"] = "on"
    work = long_work(bucket, seconds)
    outputs = with_typescript(machine, serve, "run_tasks.mjs", transport, "2026-07-28", *work)
    assert outputs == [*work.values()]

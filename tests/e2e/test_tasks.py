"""Jobs as MCP tasks: in revision 2025-11-25, and through the extension of the stateless one."""

import pytest
from conftest import long_sleep, running

from harness import eventually
from harness.client import STATELESS_META, answer, failure, success
from harness.web import WebClient

EXTENSION = {"extensions": {"io.modelcontextprotocol/tasks": {}}}
DECLARED = {
    **STATELESS_META,
    "io.modelcontextprotocol/clientCapabilities": {**EXTENSION, "elicitation": {}},
}
RELATED = "io.modelcontextprotocol/related-task"


def start_task(server, script):
    reply = server.ask("tools/call", name="aws_cli_script", arguments={"script": script}, task={})
    assert reply["result"]["task"]["status"] == "working"
    return reply["result"]["task"]["taskId"]


def status(server, task):
    return server.ask("tasks/get", taskId=task)["result"]["status"]


def test_only_the_revisions_with_tasks_offer_them(serve):
    server = serve()
    assert server.greeting["capabilities"]["tasks"]["requests"] == {"tools": {"call": {}}}
    tools = server.ask("tools/list")["result"]["tools"]
    assert {tool["name"] for tool in tools if "execution" in tool} == {
        f"aws_cli_{name}" for name in ("read", "pipeline", "script", "undo")
    }
    discovered = server.ask("server/discover", _meta=STATELESS_META)["result"]["capabilities"]
    assert discovered["extensions"] == EXTENSION["extensions"] and "tasks" not in discovered
    older = serve(revision="2025-06-18")
    assert "tasks" not in older.greeting["capabilities"]
    assert older.ask("tasks/list")["error"]["code"] == -32601
    call = {"name": "aws_cli_pipeline", "arguments": {"command": "echo hi"}, "task": {}}
    assert success(older.ask("tools/call", **call)["result"])["output"] == "hi\n"


def test_a_task_ends_as_its_call_would(serve):
    server = serve()
    good, bad = start_task(server, "echo hi"), start_task(server, "exit 3")
    result = server.ask("tasks/result", taskId=good)["result"]
    assert success(result)["output"] == "hi\n" and result["_meta"] == {RELATED: {"taskId": good}}
    assert "exit status 3" in failure(server.ask("tasks/result", taskId=bad)["result"])
    tasks = server.ask("tasks/list")["result"]["tasks"]
    assert {each["taskId"]: each["status"] for each in tasks} == {good: "completed", bad: "failed"}
    assert server.ask("tasks/cancel", taskId=good)["error"]["code"] == -32602


def test_a_task_says_how_far_it_is_and_can_be_cancelled(serve):
    server, sleep = serve(), long_sleep()
    task = start_task(server, f"echo half way; {sleep}")
    eventually(
        lambda: server.ask("tasks/get", taskId=task)["result"]["statusMessage"] == "half way"
    )
    waiting = server.start("tasks/result", taskId=task)
    assert server.ask("tasks/cancel", taskId=task)["result"]["status"] == "cancelled"
    assert success(server.result(waiting))["output"] == "half way\n"
    assert status(server, task) == "cancelled" and not running(sleep)


def test_what_cannot_be_a_task_is_an_error_of_the_protocol(server):
    def code(name, **arguments):
        return server.ask("tools/call", name=name, arguments=arguments, task={})["error"]["code"]

    assert code("aws_cli_help", service="s3") == -32601 and code("aws_cli_script") == -32602
    for method in ("tasks/get", "tasks/result", "tasks/cancel"):
        for named in ({"taskId": "0" * 32}, {"taskId": 7}, {}):
            assert server.ask(method, **named)["error"]["code"] == -32602


def test_a_tasks_question_comes_with_the_wait_for_its_result(share, front, bucket):
    server = share(confirm=True, can_ask=True)
    task = start_task(server, f"aws s3api put-object --bucket {bucket} --key k")
    eventually(lambda: status(server, task) == "input_required")
    waiting = server.start("tasks/result", taskId=task)
    question = server.question(waiting)
    assert question["params"]["_meta"] == {RELATED: {"taskId": task}} and not front.count("PUT")
    server.send(answer(question))
    assert "ETag" in success(server.result(waiting))["output"]


class Extension:
    def __init__(self, server):
        self.server = server

    def ask(self, method, **params):
        return self.server.ask(method, _meta=DECLARED, **params)["result"]

    def start_call(self, script, **arguments):
        call = {"name": "aws_cli_script", "arguments": {"script": script, **arguments}}
        return self.server.start("tools/call", _meta=DECLARED, **call)

    def call(self, script, **arguments):
        return self.server.result(self.start_call(script, **arguments))

    def once(self, task, wanted):
        eventually(lambda: self.ask("tasks/get", taskId=task)["status"] == wanted)
        return self.ask("tasks/get", taskId=task)


def test_the_extension_makes_a_task_only_of_a_job(machine, clock, serve):
    client = Extension(serve(revision=None))
    wait = "until [ -e go ]; do sleep 0.02; done; rm go"

    def past_the_first_look(script, **arguments):
        call = client.start_call(script, **arguments)
        client.server.catch_up()
        clock.advance(2)
        client.server.catch_up()
        machine.write("project/go", "")
        return client.server.result(call)

    assert success(past_the_first_look(f"{wait}; echo hi"))["output"] == "hi\n"
    created = past_the_first_look(f"echo early; {wait}; exit 3", background=True)
    assert (created["resultType"], created["status"]) == ("task", "working")
    text = failure(client.once(created["taskId"], "completed")["result"])
    assert "exit status 3" in text and "early" in text
    task = past_the_first_look(long_sleep(), background=True)["taskId"]
    assert client.ask("tasks/cancel", taskId=task)["resultType"] == "complete"
    assert "result" not in client.once(task, "cancelled")


def test_an_answer_counts_only_under_the_key_of_the_open_question(share, front, bucket):
    client = Extension(share(confirm=True, revision=None))
    put = f"aws s3api put-object --bucket {bucket} --key"
    task = client.call(f"{put} a; {put} b", background=True)["taskId"]
    yes = {"action": "accept", "content": {"answer": "once"}}
    (first,) = client.once(task, "input_required")["inputRequests"]
    client.ask("tasks/update", taskId=task, inputResponses={"confirmation": yes})
    assert list(client.once(task, "input_required")["inputRequests"]) == [first]
    client.ask("tasks/update", taskId=task, inputResponses={first: yes})
    (second,) = client.once(task, "input_required")["inputRequests"]
    client.ask("tasks/update", taskId=task, inputResponses={first: yes})
    client.ask(
        "tasks/update",
        taskId=task,
        inputResponses={second: {"action": "accept", "content": {"answer": "no"}}},
    )
    assert "the user said no" in failure(client.once(task, "completed")["result"])
    assert front.count("PUT") == 1


@pytest.mark.parametrize("method", ["tasks/get", "tasks/update", "tasks/cancel"])
def test_the_extension_must_be_declared_and_the_task_named_in_a_header(serve, method):
    web = WebClient(serve(transport="streamable-http", port=0).await_port())
    assert web.stateless(method, taskId="a").json()["error"]["code"] == -32020
    reply = web.stateless(method, {"Mcp_Name": "a"}, taskId="a")
    error = reply.json()["error"]
    assert (reply.status, error["code"]) == (400, -32021)
    assert error["data"] == {"requiredCapabilities": EXTENSION}

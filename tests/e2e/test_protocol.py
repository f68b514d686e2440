import json
import re
import signal
import subprocess

import pytest
from conftest import long_sleep, running

from harness import eventually
from harness.client import STATELESS_META, cancellation, request, success

HANDSHAKE_REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
ECHO = {"name": "aws_cli_pipeline", "arguments": {"command": "echo hi"}}


@pytest.mark.parametrize("revision", HANDSHAKE_REVISIONS)
def test_each_revision_with_a_handshake(serve, revision):
    server = serve(revision=revision)
    assert server.greeting["protocolVersion"] == revision
    assert server.greeting["serverInfo"]["name"] == "AWS MCP Server"
    assert server.ask("ping")["result"] == {}
    assert server.output("echo hi") == "hi"
    assert server.ask("resources/read", uri="aws://nothing")["error"]["code"] == -32002


def test_an_unknown_revision_is_offered_the_latest(serve):
    assert serve(revision="1999-01-01").greeting["protocolVersion"] == "2025-11-25"


def test_the_stateless_revision(serve):
    server = serve(revision=None)

    def ask(method, **params):
        return server.ask(method, _meta=STATELESS_META, **params)

    discovered = ask("server/discover")["result"]
    assert set(discovered["supportedVersions"]) == {*HANDSHAKE_REVISIONS, "2026-07-28"}
    assert discovered["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "AWS MCP Server"
    listed = ask("tools/list")["result"]
    assert listed["resultType"] == "complete" and listed["ttlMs"] > 0 and listed["cacheScope"]
    assert success(ask("tools/call", **ECHO)["result"])["output"] == "hi\n"
    assert ask("ping")["error"]["code"] == -32601
    assert ask("resources/read", uri="aws://nothing")["error"]["code"] == -32602
    assert server.ask("tools/list")["error"]["code"] == -32602
    future = {**STATELESS_META, "io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    error = server.ask("tools/list", _meta=future)["error"]
    assert error["code"] == -32022 and error["data"]["requested"] == "2099-01-01"
    # A client may probe first, and then fall back.
    assert server.initialize("2025-06-18")["protocolVersion"] == "2025-06-18"
    assert "resultType" not in server.ask("tools/list")["result"]


def test_what_a_client_declares_is_logged_when_it_changes_unless_it_is_huge(serve):
    server = serve(revision=None)
    meta = {**STATELESS_META, "io.modelcontextprotocol/clientInfo": {"name": "probe"}}
    for _ in range(2):
        server.ask("tools/list", _meta=meta)
    for name in ("editor", "x" * 5000):
        declared = {"capabilities": {"roots": {}}, "clientInfo": {"name": name}}
        assert "result" in server.ask("initialize", protocolVersion="2025-06-18", **declared)
    assert re.findall("debug: client (.*)", server.log()) == [
        '{"name":"probe"}, revision 2026-07-28, capabilities {}',
        '{"name":"editor"}, revision 2025-06-18, capabilities {"roots":{}}',
        'unknown, revision 2025-06-18, capabilities {"roots":{}}',
    ]


def test_the_tool_list_is_small_and_flat(server):
    tools = server.ask("tools/list")["result"]["tools"]
    text = json.dumps(tools)
    assert len(text) < 11000 and "$ref" not in text and "anyOf" not in text
    hints = {
        tool["name"]: [
            tool["annotations"][f"{hint}Hint"] for hint in ("readOnly", "destructive", "openWorld")
        ]
        for tool in tools
    }
    assert hints == {
        "aws_cli_read": [True, False, True],
        "aws_cli_history": [True, False, False],
        "aws_cli_undo": [False, True, True],
        "aws_cli_pipeline": [False, True, True],
        "aws_cli_script": [False, True, True],
        "aws_cli_job": [True, False, False],
        "aws_cli_help": [True, False, False],
        "aws_cli_search": [True, False, False],
    }


def test_batches_exist_only_in_their_revision(serve):
    batch = [request("a", "tools/call", **ECHO), cancellation(0), request("b", "ping"), 5]
    server = serve(revision="2025-03-26")
    server.send(batch)
    replies = {reply["id"]: reply for reply in server.receive()}
    assert replies.keys() == {"a", "b", None} and replies[None]["error"]["code"] == -32600
    assert success(replies["a"]["result"])["output"] == "hi\n"
    for peer, refused in ((server, []), (serve(revision="2025-06-18"), batch)):
        peer.send(refused)
        assert peer.receive()["error"]["code"] == -32600


@pytest.mark.parametrize(
    ("line", "code", "id_"),
    [
        (b"{", -32700, None),
        (b"\xff\xfe", -32700, None),
        (b'{"jsonrpc":"2.0","id":7,"method":"a","method":"b"}', -32700, 7),
        (b'{"jsonrpc":"2.0","method":"\\ud800","id":"late"}', -32700, "late"),
        (b"42", -32600, None),
        (b'{"id":7,"method":"ping"}', -32600, 7),
        (b'{"jsonrpc":"2.0","id":7}', -32600, 7),
        (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600, None),
        (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600, None),
        (b'{"jsonrpc":"2.0","id":7,"method":"nothing"}', -32601, 7),
        (b'{"jsonrpc":"2.0","id":7,"method":"ping","params":[]}', -32602, 7),
        (b'{"jsonrpc":"2.0","id":7,"method":"tools/call"}', -32602, 7),
        (b'{"jsonrpc":"2.0","id":7,"method":"resources/read"}', -32602, 7),
        (b'{"jsonrpc":"2.0","id":7,"method":"completion/complete"}', -32602, 7),
    ],
)
def test_every_malformed_message_gets_an_error(server, line, code, id_):
    server.send(line)
    reply = server.receive()
    assert (reply["error"]["code"], reply.get("id")) == (code, id_)
    assert server.output("echo ok") == "ok"


@pytest.mark.parametrize("revision", [None, *HANDSHAKE_REVISIONS])
def test_an_unknown_id_is_null_or_left_out_as_the_revision_says(serve, revision):
    server = serve(revision=revision)
    for message in (b"{", b"[" * 200, [], request({}, "ping")):
        server.send(message)
        assert server.receive().get("id", "absent") == (
            "absent" if revision == "2025-11-25" else None
        )
    server.send(request({}, "tools/list", _meta=STATELESS_META))
    assert server.receive().keys() == {"jsonrpc", "error"}


@pytest.mark.parametrize("listed", ["tools", "prompts", "resources", "resources/templates"])
def test_a_cursor_that_was_never_handed_out_is_refused(server, listed):
    method = f"{listed}/list"
    for params in ({"cursor": "2"}, {"cursor": 2}, {"cursor": "2", "_meta": STATELESS_META}):
        assert server.ask(method, **params)["error"]["code"] == -32602
    for unset in (None, ""):
        assert server.ask(method, cursor=unset)["result"] == server.ask(method)["result"]


def test_a_parse_error_does_not_quote_the_message(server):
    server.send(b'{"a": hunter2secret}')
    assert "hunter" not in json.dumps(server.receive())


def test_blank_lines_notifications_and_responses_get_no_reply(server):
    server.send(b'\r\n{"jsonrpc":"2.0","method":"x"}\r\n{"jsonrpc":"2.0","id":1,"result":{}}')
    server.send(b"\xef\xbb\xbf" + json.dumps(request("next", "ping")).encode() + b"\r")
    assert server.receive()["id"] == "next"


def test_calls_run_concurrently(serve):
    server = serve()
    server.pipeline("mkfifo meeting")
    reader = server.start_call("pipeline", command="cat meeting")
    server.script("echo hello > meeting")
    assert success(server.result(reader))["output"] == "hello\n"


def test_calls_past_the_limit_wait_their_turn_and_can_be_cancelled(machine, serve):
    server, sleep = serve(max_calls=1), long_sleep()
    first = server.start_call("pipeline", command=sleep)
    withdrawn = server.start_call("pipeline", command="touch withdrawn")
    waiting = server.start_call("pipeline", command="touch waited")
    eventually(lambda: running(sleep))
    server.send(request(first, "ping"))
    assert "still unanswered" in server.reply(first)["error"]["message"]
    assert not (machine.workspace / "waited").exists()
    server.cancel(withdrawn)
    server.cancel(first)
    success(server.result(waiting))
    eventually(lambda: not running(sleep))
    assert not (machine.workspace / "withdrawn").exists()
    assert not server.replies


def test_a_long_call_reports_progress(clock, serve):
    server = serve()
    arguments = {"command": long_sleep()}
    server.start(
        "tools/call", name="aws_cli_pipeline", arguments=arguments, _meta={"progressToken": "p"}
    )
    for seconds in (1, 2.5):
        server.catch_up()
        clock.advance(seconds)
    server.catch_up()
    reports = [notification["params"] for notification in server.notifications]
    assert [(report["progressToken"], report["progress"]) for report in reports[:2]] == [
        ("p", 1),
        ("p", 2),
    ]


@pytest.mark.parametrize("ending", ["stdin", signal.SIGTERM, signal.SIGKILL])
def test_the_end_of_the_server_ends_all_its_children(serve, ending):
    server, sleep = serve(warm="auto"), long_sleep()
    server.start_call("script", script=f"{sleep} & aws logs tail x --follow; wait")
    eventually(lambda: running(sleep))
    family = server.descendants()
    if ending == "stdin":
        server.stdin.close()
    else:
        server.process.send_signal(ending)
    assert server.process.wait(30) == (-9 if ending == signal.SIGKILL else 0)
    eventually(lambda: not any(p.is_running() and p.status() != "zombie" for p in family))


def test_a_client_that_stops_reading_stalls_no_deadline(serve):
    server, sleep = serve(), long_sleep()
    slow = server.start_call("pipeline", command=sleep, timeout=2)
    eventually(lambda: running(sleep))
    flood = [server.start("tools/list") for _ in range(600)]
    eventually(lambda: not running(sleep))
    assert all("result" in server.reply(id_) for id_ in flood)
    assert "Timed out" in server.result(slow)["content"][0]["text"]


def test_stdin_may_be_a_file_without_a_last_line_end(machine):
    messages = machine.write("messages", json.dumps(request(1, "ping")))
    with messages.open() as stdin:
        done = subprocess.run(
            [machine.program], **machine.launch_options({}), stdin=stdin, capture_output=True
        )
    assert (done.returncode, json.loads(done.stdout)["result"]) == (0, {})

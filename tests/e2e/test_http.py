import base64
import json
import re
import select
import signal
import socket
from contextlib import ExitStack, suppress

import psutil
import pytest
from conftest import long_sleep, running

from harness import eventually
from harness.client import STATELESS_META, cancellation, request, success, tool_call
from harness.web import WebClient

MIB = 1 << 20
PING = request(1, "ping")
INITIALIZE = request(1, "initialize", protocolVersion="2025-06-18", capabilities={})


@pytest.fixture
def web(serve):
    def start(**changes):
        server = serve(**{"transport": "streamable-http", "port": 0, **changes})
        client = WebClient(server.await_port(), changes.get("token"))
        client.server = server
        return client

    return start


def output(reply):
    return success(reply.json()["result"])["output"]


def connect(client):
    return socket.create_connection(("127.0.0.1", client.port), timeout=30)


def test_status_codes(web):
    client = web()
    cases = [
        (client.send("GET", "/healthz", Host="10.0.0.1"), 200),
        (client.post(PING), 200),
        (client.post(request(1, "nothing")), 200),
        (client.post({"jsonrpc": "2.0", "method": "notifications/initialized"}), 202),
        (client.post([PING]), 200),
        (client.post([PING], MCP_Protocol_Version="2025-06-18"), 400),
        (client.post(b"{"), 400),
        (client.post(b""), 400),
        (client.post(PING, MCP_Protocol_Version="1999-01-01"), 400),
        (client.post(PING, Content_Type="text/plain"), 415),
        (client.send("GET", "/healthz", X_Long="x" * 31_000), 200),
        (client.send("GET", "/healthz", X_Long="x" * 33_000), 400),
        (client.send("GET", "/mcp"), 405),
        (client.send("DELETE", "/mcp"), 405),
        (client.send("GET", "/sse"), 404),
    ]
    assert [reply.status for reply, _ in cases] == [status for _, status in cases]


def test_the_stateless_revision_checks_its_headers(web):
    client = web()
    call = {"name": "aws_cli_pipeline", "arguments": {"command": "echo hi"}}
    encoded = f"=?base64?{base64.b64encode(b'aws_cli_pipeline').decode()}?="
    assert output(client.stateless("tools/call", {"Mcp_Name": encoded}, **call)) == "hi\n"
    for reply, status, code in (
        (client.stateless("tools/call", {"Mcp_Name": "other"}, **call), 400, -32020),
        (client.stateless("tools/list", {"Mcp_Method": "ping"}), 400, -32020),
        (client.stateless("tools/list", {"MCP_Protocol_Version": "2025-11-25"}), 400, -32020),
        (client.post(request(1, "tools/list", _meta=STATELESS_META)), 400, -32020),
        (client.post(request(1, "tools/list"), MCP_Protocol_Version="2026-07-28"), 400, -32602),
        (client.stateless("ping"), 404, -32601),
    ):
        assert (reply.status, reply.json()["error"]["code"]) == (status, code)


def test_a_refusal_has_a_null_id_only_in_the_older_revisions(web):
    client = web()
    for version, id_ in (("2025-06-18", None), ("2025-11-25", "absent"), ("2026-07-28", "absent")):
        for message, headers in ((b"{", {}), (PING, {"Origin": "null"})):
            reply = client.post(message, MCP_Protocol_Version=version, **headers).json()
            assert "error" in reply and reply.get("id", "absent") == id_


def test_host_and_origin_checks(web):
    client = web(allowed_hosts="mcp.example.com", allowed_origins="https://app.example.com")
    for headers, status in (
        ({"Host": "localhost:1"}, 200),
        ({"Host": "MCP.example.com:443"}, 200),
        ({"Host": "evil.example"}, 403),
        ({"Host": "localhost.evil.example"}, 403),
        ({"Origin": "http://[::1]:3000"}, 200),
        ({"Origin": "https://app.example.com"}, 200),
        ({"Origin": "http://app.example.com"}, 403),
        ({"Origin": "null"}, 403),
    ):
        assert client.post(PING, **headers).status == status, headers
    asked = client.send("OPTIONS", "/mcp", Origin="https://app.example.com")
    assert asked.headers["Access-Control-Allow-Origin"] == "https://app.example.com"


def test_the_token_is_required_and_hidden(machine, web):
    client = web(token="s3cret-token", sandbox="disabled")
    for wrong in ("", "Bearer ", "Bearer s3cret", "Bearer s3cret-token2", "Basic s3cret-token"):
        reply = client.post(PING, Authorization=wrong)
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    hunt = f"sh -c 'env; cat /proc/{client.server.pid}/environ | tr -d \\\\0'"
    seen = output(client.start_call(hunt))
    assert "PATH=" in seen and "s3cret" not in seen + client.server.log()

    client = web(token_file=machine.write("token", "\ufefffrom-a-file\r\n"))
    assert client.post(PING).status == 401
    assert client.post(PING, Authorization="bearer from-a-file").status == 200


def test_a_long_call_streams_progress(web):
    call = {"name": "aws_cli_pipeline", "arguments": {"command": "sleep 2"}}
    client = web()
    first, *_, last = client.post(
        request(1, "tools/call", _meta={"progressToken": 7}, **call)
    ).messages()
    assert first["params"]["progressToken"] == 7 and success(last["result"])
    plain = client.start_call("echo hi", Accept="application/json")
    assert plain.headers["Content-Type"] == "application/json" and output(plain) == "hi\n"


def test_a_quiet_stream_is_kept_alive_past_the_idle_time(machine, clock, web):
    client = web(http_idle=1)
    reply = client.start_call("sh -c 'until [ -e go ]; do sleep 0.05; done'")
    clock.advance(10)
    assert client.post(PING).status == 200  # by now the server has run its timers
    machine.write("project/go", "")
    assert reply.response.readline() == b": keep-alive\n" and output(reply) == ""


def test_closing_the_stream_cancels_only_in_the_stateless_revision(machine, web):
    client, sleep = web(), long_sleep()
    reply = client.stateless("tools/call", name="aws_cli_pipeline", arguments={"command": sleep})
    eventually(lambda: running(sleep))
    reply.close()
    eventually(lambda: not running(sleep))
    client.start_call("sh -c 'sleep 1; touch finished'").close()
    eventually((machine.workspace / "finished").exists)


def test_only_its_own_session_can_cancel_a_call(web):
    client, sleep = web(), long_sleep()
    mine, theirs = (client.post(INITIALIZE).headers["Mcp-Session-Id"] for _ in range(2))
    reply = client.start_call(sleep, Mcp_Session_Id=mine)
    eventually(lambda: running(sleep))

    def cancel(**headers):
        assert client.post(cancellation(1), **headers).status == 202

    cancel()
    cancel(Mcp_Session_Id=theirs)
    assert output(client.start_call("echo theirs", Mcp_Session_Id=theirs)) == "theirs\n"
    assert running(sleep)
    cancel(Mcp_Session_Id=mine)
    assert reply.messages() == []
    eventually(lambda: not running(sleep))


def test_a_session_holds_its_request_ids_only_while_they_are_unanswered(web):
    client, session = web(), {"Mcp_Session_Id": "never-issued"}
    waiting = client.start_call(long_sleep(), MCP_Protocol_Version="2025-06-18", **session)
    assert "still unanswered" in client.post(PING, **session).json()["error"]["message"]
    # As on another replica, the waiting request's revision, which has no batches, does not count.
    assert client.post([request(2, "ping")], **session).json()[0]["result"] == {}
    assert client.stateless("tools/list", session).json()["result"]["tools"]
    client.post(cancellation(1), **session)
    assert waiting.messages() == []
    assert client.post(PING, **session).json()["result"] == {}


@pytest.mark.slow
def test_one_client_can_alternate_between_two_servers(web):
    replicas = [web(), web()]
    session = {
        "Mcp_Session_Id": replicas[0].post(INITIALIZE).headers["Mcp-Session-Id"],
        "MCP_Protocol_Version": "2025-06-18",
    }
    for n in range(1, 5):
        assert "123456789012" in output(
            replicas[n % 2].start_call("aws sts get-caller-identity", n, **session)
        )


def test_sigterm_lets_running_calls_finish_within_the_grace_period(clock, web):
    client, sleep = web(shutdown_grace=20), long_sleep()
    short, endless = client.start_call("sh -c 'sleep 1; echo done'"), client.start_call(sleep)
    client.server.process.send_signal(signal.SIGTERM)
    assert output(short) == "done\n"
    with pytest.raises(ConnectionError):
        client.post(PING)
    assert running(sleep)
    clock.advance(20)
    assert client.server.process.wait(15) == 0 and not running(sleep)
    endless.close()


def test_a_slow_request_is_closed(web):
    with connect(web(http_idle=1)) as slow:
        slow.sendall(b"POST /mcp HTTP/1.1\r\nHost: localhost\r\n")
        assert slow.recv(1) == b""


def test_the_server_closes_its_end_of_a_finished_connection(web):
    with connect(web()) as peer:
        peer.sendall(b"GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n")
        assert b"200 OK" in peer.makefile("rb").read()
        # A socket that was only shut down for writing would go on taking these bytes.
        with pytest.raises(ConnectionError):
            eventually(lambda: peer.sendall(b"x"), 5)


def raw_call(command):
    body = json.dumps(tool_call(1, "pipeline", command=command))
    head = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


def test_pipelined_requests_are_answered_and_a_flood_behind_a_stream_is_cut_off(web):
    client = web(shutdown_grace=0)
    with connect(client) as peer:
        peer.sendall(raw_call("echo first") + raw_call("echo second"))
        seen = b""
        while b"second" not in seen:
            seen += peer.recv(65536) or pytest.fail("the connection was closed")
        assert b"first" in seen
        with pytest.raises(ConnectionError):
            peer.sendall(raw_call("sleep 20") + b"x" * 50_000_000)
    assert client.post(PING).status == 200


def head(*headers):
    """The start of a request that both transports answer with 200, whatever its body."""
    return "\r\n".join(["POST /healthz HTTP/1.1", *headers, "", ""]).encode()


def head_of_size(size):
    """Line ends do not count towards the limit."""
    return head("X: ".ljust(size - len(head().strip()), "x"))


def chunk(size):
    return b"%x\r\n%s\r\n" % (size, b"x" * size)


def exchange(client, sent):
    """Sends raw requests, and returns all that comes back until the server closes."""
    with connect(client) as peer:
        peer.sendall(sent)
        return peer.makefile("rb").read()


def statuses(received):
    return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", received)]


CHUNKED = head("Transfer-Encoding: chunked")
TOO_LONG = f"Content-Length: {8 * MIB + 1}"


@pytest.mark.parametrize("transport", ["streamable-http", "sse"])
def test_a_request_past_a_limit_is_told_which(web, transport):
    client = web(transport=transport)
    for sent, status, limit in (
        (head_of_size(32 * 1024 + 1), 400, "32 KiB"),
        (head(*["Short: line"] * 3000), 400, "32 KiB"),
        (b"GET /" + b"x" * MIB, 400, "32 KiB"),
        (head(TOO_LONG) + b"x" * (8 * MIB + 1), 413, "8 MiB"),
        (head(TOO_LONG, "Expect: 100-continue"), 413, "8 MiB"),
        (head("content-length: " + "9" * 30), 413, "8 MiB"),
        (CHUNKED + chunk(MIB) * 8 + chunk(1) + chunk(0), 413, "8 MiB"),
        (head("Transfer-Encoding: gzip, Chunked") + b"f" * 30 + b"\r\n", 413, "8 MiB"),
        (CHUNKED + b"0\r\nTrailer: " + b"x" * 33_000, 413, "32 KiB"),
    ):
        for before in ([], [200]):
            received = exchange(client, head() * len(before) + sent)
            assert statuses(received) == [*before, status], sent[:80]
            error = json.loads(received.rpartition(b"\r\n\r\n")[2])["error"]
            assert error["code"] == -32600 and f"limit of {limit}" in error["message"]
    reply = client.post(b"x" * (8 * MIB + 1), MCP_Protocol_Version="2025-11-25")
    assert reply.headers["Content-Type"] == "application/json"
    assert reply.json().keys() == {"jsonrpc", "error"}


def test_each_request_on_a_connection_may_reach_the_limits(web):
    largest = [
        head_of_size(32 * 1024),
        head(f"Content-Length: {8 * MIB}") + b"x" * 8 * MIB,
        CHUNKED + chunk(MIB) * 8 + chunk(0),
    ]
    received = exchange(web(), b"".join(largest * 2) + head("Connection: close"))
    assert statuses(received) == [200] * 7


def test_a_chunked_body_is_refused_after_it_was_asked_for(web):
    with connect(web()) as peer:
        peer.sendall(head("Transfer-Encoding: chunked", "Expect: 100-continue"))
        assert statuses(peer.recv(1000)) == [100]
        peer.sendall(b"800001\r\n")
        peer.shutdown(socket.SHUT_WR)
        received = peer.makefile("rb").read()
    assert statuses(received) == [413] and b"limit of 8 MiB" in received


def test_a_malformed_request_is_not_told_of_a_limit(web):
    client = web()
    for sent in (
        b"nonsense\r\n\r\n",
        head("no colon"),
        head("Content-Length: -1"),
        head(TOO_LONG + "x"),
        CHUNKED + b"size\r\n",
        CHUNKED + b"0\r\nno colon\r\n\r\n",
    ):
        received = exchange(client, sent)
        assert statuses(received) == [400] and b"limit" not in received, sent


def post(body, *headers, start="POST /mcp HTTP/1.1"):
    lines = [start, "Host: localhost", "Content-Type: application/json", *headers, "", ""]
    return "\r\n".join(lines).encode() + body


def whole_post(message, *headers, **changes):
    body = json.dumps(message).encode()
    return post(body, f"Content-Length: {len(body)}", *headers, **changes)


def test_a_request_that_could_be_read_in_two_ways_ends_its_connection(web):
    client = web()
    for sent in (
        head("Content-Length: 0", "Content-Length: 0"),
        head("Content-Length: 0, 0"),
        head("Content-Length: +0"),
        head("Content-Length : 0"),
        head("Content-Length: 5", "Transfer-Encoding: chunked") + chunk(0),
        head("Transfer-Encoding: chunked", "Transfer-Encoding: chunked") + chunk(0),
        head("Transfer-Encoding: chunked, gzip") + chunk(0),
        head("Transfer-Encoding: gzip, chunked") + chunk(0),
        head("Transfer-Encoding:"),
        head("Host: localhost", "Host: evil.example"),
        head("X: a", " folded"),
        head("X: a\nContent-Length: 0"),
        head("X: a\rContent-Length: 0"),
        head("X: \0"),
        b"GET healthz HTTP/1.1\r\n\r\n",
        CHUNKED.replace(b"1.1", b"1.0") + chunk(0),
        CHUNKED + b"1;name\r\nx\r\n" + chunk(0),
        CHUNKED + b"1\nx\r\n" + chunk(0),
        CHUNKED + b"1\r\nxy\r\n" + chunk(0),
        CHUNKED + b"0\r\n\n",
    ):
        assert statuses(exchange(client, sent + head())) == [400], sent


def test_a_message_may_come_in_chunks_with_trailers_and_a_byte_at_a_time(web):
    body = json.dumps(PING).encode()
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:9], body[9:]))
    sent = post(chunks + b"0\r\nConnection: close\r\n\r\n", "Transfer-Encoding: chunked")
    with connect(web()) as peer:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in sent + head("Connection: keep-alive, Close"):
            peer.sendall(bytes([byte]))
        received = peer.makefile("rb").read()
    assert statuses(received) == [200, 200] and b'"result":{}' in received


def test_replies_without_a_body_and_a_whole_url_as_the_target(web):
    sent = (
        b"HEAD /healthz?probe HTTP/1.1\r\n\r\n"
        + post(b"", start="OPTIONS /mcp HTTP/1.1")
        + whole_post(PING, "Connection: close", start="POST http://localhost/mcp HTTP/1.1")
    )
    to_head, to_options, to_post, body = exchange(web(), sent).split(b"\r\n\r\n")
    assert to_head.startswith(b"HTTP/1.1 200 OK") and b"Content-Length: 15" in to_head
    assert to_options.startswith(b"HTTP/1.1 204") and b"Content-Length" not in to_options
    assert re.search(rb"Date: \w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT", to_post)
    assert json.loads(body)["result"] == {}


def test_http_1_0_gets_a_stream_without_chunks_and_then_the_end(web):
    client = web()
    assert statuses(exchange(client, b"GET /healthz HTTP/1.0\r\n\r\n")) == [200]
    sent = whole_post(tool_call(1, "pipeline", command="echo hi"), start="POST /mcp HTTP/1.0")
    headers, _, body = exchange(client, sent).partition(b"\r\n\r\n")
    assert b"chunked" not in headers and b"Connection: close" in headers
    result = json.loads(body.removeprefix(b"event: message\ndata: "))["result"]
    assert success(result)["output"] == "hi\n"


def test_a_client_that_waits_for_plain_json_is_missed_when_it_leaves(web):
    client, sleep = web(), long_sleep()
    call = {"name": "aws_cli_pipeline", "arguments": {"command": sleep}}
    headers = ["MCP-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call"]
    headers += ["Mcp-Name: aws_cli_pipeline", "Accept: application/json"]
    with connect(client) as peer:
        peer.sendall(whole_post(request(1, "tools/call", _meta=STATELESS_META, **call), *headers))
        eventually(lambda: running(sleep))
    eventually(lambda: not running(sleep))


def finish_many_large_requests(client, count, *headers):
    """All but the last byte of each is sent first. Gives the statuses of those that get a reply."""
    sent = post(b"x" * 8 * MIB, f"Content-Length: {8 * MIB}", "Connection: close", *headers)
    received = b""
    with ExitStack() as stack:
        peers = [stack.enter_context(connect(client)) for _ in range(count)]
        for peer in peers:
            with suppress(ConnectionError):
                peer.sendall(sent[:-1])
        for peer in peers:
            with suppress(ConnectionError):
                peer.sendall(sent[-1:])
                received += peer.makefile("rb").read()
    return statuses(received)


def test_unfinished_requests_share_a_limit_of_which_strangers_take_nothing(web):
    client = web(token="s3cret-token")
    assert finish_many_large_requests(client, 24) == [401] * 24
    answered = finish_many_large_requests(client, 24, "Authorization: Bearer s3cret-token")
    assert set(answered) == {400} and 15 <= len(answered) < 24
    assert client.post(PING).status == 200


def test_a_client_that_reads_no_replies_is_not_read_either(web):
    client, sent = web(), whole_post(request(1, "tools/list"))
    with connect(client) as peer:
        peer.settimeout(1)
        with pytest.raises(TimeoutError):
            for _ in range(100 * MIB // len(sent)):
                peer.sendall(sent)
        assert client.post(PING).status == 200
        assert statuses(peer.recv(20)) == [200]


def test_an_idle_connection_is_closed_after_its_reply(web):
    assert statuses(exchange(web(http_idle=1), head())) == [200]


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="it sets the server's limit")
def test_a_connection_waits_while_the_server_has_no_descriptor_for_it(web):
    client = web(warm="off")
    server = psutil.Process(client.server.pid)
    limits = server.rlimit(psutil.RLIMIT_NOFILE)
    with connect(client) as first:
        first.sendall(head())
        assert statuses(first.recv(1000)) == [200]
        server.rlimit(psutil.RLIMIT_NOFILE, (server.num_fds() - 1, limits[1]))
        with ExitStack() as stack:
            *_, last = (stack.enter_context(connect(client)) for _ in range(20))
            last.sendall(head())
            first.sendall(head())
            assert statuses(first.recv(1000)) == [200]
            assert not select.select([last], [], [], 0.2)[0]
            server.rlimit(psutil.RLIMIT_NOFILE, limits)
            assert statuses(last.recv(1000)) == [200]


def test_a_port_in_use_is_a_clear_error(machine, web):
    done = machine.run(transport="sse", port=web().port)
    assert done.returncode == 1 and "cannot listen" in done.stderr


def test_the_older_sse_transport(web):
    client, sleep = web(transport="sse"), long_sleep()
    mine, theirs = client.send("GET", "/sse"), client.send("GET", "/sse")
    address, other = mine.event(), theirs.event()
    assert address.startswith("/messages/?session_id=") and address != other
    assert client.send("POST", "/messages/?session_id=guess", PING).status == 404
    assert client.send("GET", address).status == client.send("POST", "/sse", PING).status == 405
    client.send("POST", address, tool_call(1, "pipeline", command=sleep))
    eventually(lambda: running(sleep))
    assert client.send("POST", other, cancellation(1)).status == 202
    client.send("POST", address, request(2, "ping"))
    assert json.loads(mine.event())["id"] == 2 and running(sleep)
    mine.close()
    eventually(lambda: not running(sleep))
    theirs.close()


def test_a_stream_that_is_not_read_is_closed_once_it_is_far_behind(web):
    client = web(transport="sse")
    stream = client.send("GET", "/sse")
    address = stream.event()
    client.send("POST", address, request(1, "tools/list"))
    batch = [request(n, "tools/list") for n in range(4 * MIB // len(stream.event()))]
    answers = [client.send("POST", address, batch).status for _ in range(16)]
    assert answers[:8] == [202] * 8 and answers[-1] == 404
    stream.close()

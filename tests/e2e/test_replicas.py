"""Two servers behind a balancer that follows the Service of deploy/kubernetes.yaml."""

import itertools
import json
import sys

import pytest

from harness.balancer import Balancer
from harness.client import (
    STATELESS_META,
    answer,
    failure,
    form,
    greeting,
    request,
    success,
    tool_call,
)
from harness.kubernetes import shipped
from harness.web import WebClient

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="it needs several addresses on loopback"),
]

TOKEN = "the-token-that-all-replicas-share"
CAN_ASK = {**STATELESS_META, "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}
UNTIL_GO = "until [ -e go ]; do sleep 0.05; done; echo finished"


class Client:
    """It has a session, and makes a new connection for each message."""

    def __init__(self, balancer, address):
        self.web = WebClient(balancer.port, TOKEN, address)
        self.ids = itertools.count(1)
        reply = self.web.post(request(0, "initialize", **greeting("2025-11-25", can_ask=True)))
        reply.close()
        self.web.headers["Mcp-Session-Id"] = reply.headers["Mcp-Session-Id"]
        self.web.headers["MCP-Protocol-Version"] = "2025-11-25"

    def start_call(self, tool, **arguments):
        return self.web.post(tool_call(next(self.ids), tool, **arguments))

    def call(self, tool, **arguments):
        return self.start_call(tool, **arguments).json()["result"]

    def start_job(self):
        return success(self.call("script", script=UNTIL_GO, background=True))["job"]

    def say_yes(self, stream):
        """To the question that comes on the stream, which it returns."""
        question = json.loads(stream.event())
        self.web.post(answer(question)).close()
        return question


def call_and_repeat_with_yes(balancer, address, script):
    """A question and its answer in revision 2026-07-28, which has no session."""
    web = WebClient(balancer.port, TOKEN, address)
    name = "aws_cli_script"
    headers = {"MCP_Protocol_Version": "2026-07-28", "Mcp_Method": "tools/call", "Mcp_Name": name}

    def call(**more):
        params = {"name": name, "arguments": {"script": script}, "_meta": CAN_ASK, **more}
        return web.post(request(1, "tools/call", **params), **headers).json()

    state = call()["result"]["requestState"]
    return call(requestState=state, inputResponses={"confirmation": form("once")})


@pytest.fixture
def replicas(clock, serve):
    settings = {"transport": "streamable-http", "port": 0, "token": TOKEN, "anonymous": None}
    servers = [serve("--confirm", **settings) for _ in range(2)]
    return [server.await_port() for server in servers]


def test_each_client_finds_its_job_also_when_a_replica_is_added(machine, replicas):
    with Balancer(shipped("Service")["spec"], replicas[:1]) as balancer:
        early = Client(balancer, "127.0.0.2")
        jobs = {early: early.start_job()}
        balancer.replicas.append(replicas[1])
        late = Client(balancer, "127.0.0.3")
        jobs[late] = late.start_job()
        for client, job in jobs.items():
            for _ in replicas:
                assert success(client.call("job", job=job, wait=0))["status"] == "running"
        machine.write("project/go", "")
        for client, job in jobs.items():
            assert success(client.call("job", job=job))["output"] == "finished\n"
        assert list(balancer.last_choice.values()) == replicas


def test_each_answer_reaches_the_replica_that_asked(clock, replicas, put, stored):
    with Balancer(shipped("Service")["spec"], replicas) as balancer:
        for address in ("127.0.0.2", "127.0.0.3"):
            client = Client(balancer, address)
            stream = client.start_call("script", script=f"{put} {address}", timeout=3600)
            client.say_yes(stream)
            clock.advance(600)  # a question that is still open ends as a no
            success(stream.json()["result"])
        success(call_and_repeat_with_yes(balancer, "127.0.0.4", f"{put} stateless")["result"])
        assert set(balancer.last_choice.values()) == set(replicas)
    assert stored() == ["127.0.0.2", "127.0.0.3", "stateless"]


def test_without_affinity_jobs_and_answers_go_astray(replicas, put, stored):
    with Balancer({"sessionAffinity": "None"}, replicas) as balancer:
        client = Client(balancer, "127.0.0.2")
        assert "no job with that id" in failure(client.call("job", job=client.start_job()))

        lost = call_and_repeat_with_yes(balancer, "127.0.0.2", f"{put} stateless")
        assert lost["error"]["code"] == -32602

        stream = client.start_call("script", script=f"{put} session")
        question = client.say_yes(stream)
        # The next turn is that of the replica that asked. It still waits, so the no counts.
        client.web.post(answer(question, "no")).close()
        assert "the user said no" in failure(stream.json()["result"])
    assert not stored()

"""Calls that go on in the background, and calls that their client gave up on."""

import json
import time
from pathlib import Path

import psutil
import pytest
from conftest import first_is_quick, long_sleep, running

from harness import eventually
from harness.client import (
    STATELESS_META,
    answer,
    failure,
    greeting,
    request,
    success,
    tool_call,
)
from harness.web import WebClient

UNKNOWN = "no job with that id"
WAITING = "waiting"
FIRST_LOOK_SECONDS = 1.6


def until(name):
    """A line of a script that waits for the test to make this file."""
    return f"touch {WAITING}; until [ -e {name} ]; do sleep 0.02; done"


def is_running(result):
    first = success(result)
    assert first["status"] == "running", first
    return first


@pytest.fixture
def start(machine, clock):
    """Starts a job, and ends the first look once the script has got to its first until()."""

    def start_job(server, script, tool="script", **arguments):
        waiting = machine.workspace / WAITING
        waiting.unlink(missing_ok=True)
        call = server.start_call(tool, script=script, background=True, **arguments)
        eventually(lambda: WAITING not in script or waiting.exists())
        server.catch_up()
        clock.advance(FIRST_LOOK_SECONDS)
        return is_running(server.result(call))

    return start_job


def look(server, job, **arguments):
    return success(server.call("job", job=job, **arguments))


def listed(server):
    return success(server.call("job"))["jobs"]


@pytest.mark.parametrize(
    ("tool", "argument"), [("pipeline", "command"), ("script", "script"), ("read", "script")]
)
def test_work_that_is_done_at_once_gives_the_usual_result(serve, tool, argument):
    server = serve()
    for text in ("echo hi", "false"):
        usual = server.call(tool, **{argument: text})
        assert server.call(tool, **{argument: text}, background=True) == usual
    assert listed(server) == []


def test_each_look_gives_what_is_new_and_the_result_can_be_read_again(machine, serve, start):
    server = serve()
    first = start(server, f"echo one; {until('a')}; printf tw; touch said; {until('b')}; echo o")
    job = first["job"]
    assert first == {"status": "running", "job": job, "output": "one\n"} and len(job) == 32
    assert look(server, job, wait=0)["output"] == ""
    machine.write("project/a", "")
    eventually((machine.workspace / "said").exists)
    assert look(server, job, wait=1) == {"status": "running", "job": job, "output": "tw"}
    waiting = server.start_call("job", job=job, wait=50)
    machine.write("project/b", "")
    last = success(server.result(waiting))
    assert (last["status"], last["output"], last["failed_commands"]) == ("success", "o\n", [])
    assert Path(last["output_file"]).read_text() == "one\ntwo\n"
    assert look(server, job) == last
    assert "already ended" in failure(server.call("job", job=job, cancel=True))


def test_more_output_than_one_result_holds_comes_once_and_in_order(machine, serve, start):
    server = serve(max_output=20000)
    first = start(server, f"seq -f 'é %g' 60000; echo end; {until('go')}")
    parts = [first]
    while not parts[-1]["output"].endswith("end\n"):
        parts.append(look(server, first["job"], wait=0))
    assert "".join(part["output"] for part in parts).split("\n") == [
        *(f"é {n}" for n in range(1, 60001)),
        "end",
        "",
    ]
    assert all(len(part["output"]) <= 20000 for part in parts)
    assert "More output is waiting" in parts[len(parts) // 2]["note"]


def test_a_line_that_is_redrawn_is_progress_until_it_is_finished(machine, serve, start):
    server = serve()
    draw = r"printf 'Completed 1 with 1 file(s) remaining\r'"
    first = start(server, f"{draw}; {until('go')}; echo 'upload: a       '")
    assert (
        first["output"] == "" and first["note"] == "Progress: Completed 1 with 1 file(s) remaining"
    )
    machine.write("project/go", "")
    assert look(server, first["job"])["output"] == "upload: a\n"


def test_a_look_that_is_cancelled_takes_no_output_and_stops_nothing(machine, serve, start):
    server = serve()
    job = start(server, f"{until('a')}; echo kept; touch said; {until('b')}")["job"]
    waiting = server.start_call("job", job=job, wait=50)
    machine.write("project/a", "")
    eventually((machine.workspace / "said").exists)
    server.cancel(waiting)
    machine.write("project/b", "")
    assert look(server, job)["output"] == "kept\n"


def test_a_job_that_fails_or_times_out_says_so(machine, clock, serve, start):
    server = serve()
    failing = start(server, f"{until('go')}; echo why >&2; exit 3")["job"]
    late = start(server, long_sleep(), timeout=30)["job"]
    machine.write("project/go", "")
    clock.advance(30)
    assert "exit status 3.\nstderr:\nwhy" in failure(server.call("job", job=failing))
    text = failure(server.call("job", job=late))
    assert "Timed out after 30" in text and "background" not in text
    assert [each["status"] for each in listed(server)] == ["failed", "failed"]


def test_a_job_outlasts_the_usual_timeout_and_a_timeout_points_to_jobs(
    machine, clock, serve, start
):
    server = serve(timeout=1)
    assert "`background: true`" in server.script_failure(long_sleep())
    job = start(server, f"{until('go')}; echo done")["job"]
    clock.advance(60)
    server.catch_up()
    machine.write("project/go", "")
    assert look(server, job)["output"] == "done\n"


def test_a_job_can_be_cancelled(serve, start):
    server, sleep = serve(), long_sleep()
    job = start(server, f"echo begun; {sleep}")["job"]
    eventually(lambda: running(sleep))
    last = look(server, job, cancel="true")
    assert last["status"] == "cancelled" and "was cancelled" in last["note"]
    assert not running(sleep) and look(server, job) == last


def test_the_output_of_a_cancelled_call_can_still_be_read(serve):
    server, sleep = serve(max_calls=1), long_sleep()
    secret = "x=$(aws ssm put-parameter --name cancelled --type String --value hunter2)"
    call = server.start_call("script", script=f"{secret}; echo so far; {sleep}")
    eventually(lambda: running(sleep))
    server.cancel(server.start_call("pipeline", command="touch never"))
    server.cancel(call)
    begun, never = listed(server)
    result = look(server, begun["job"])
    for entry in (begun, listed(server)[0]):
        assert entry["command"].startswith("aws ssm put-parameter") and "hunter2" not in str(entry)
    assert (result["status"], result["output"]) == ("cancelled", "so far\n")
    assert "Nothing was run" in look(server, never["job"])["note"]
    assert not (server.machine.workspace / "never").exists()


def test_32_jobs_run_beside_the_other_calls_and_the_next_is_refused(clock, serve, start):
    server, sleep = serve(max_calls=1), long_sleep()
    calls = [server.start_call("pipeline", command=sleep, background=True) for _ in range(32)]
    server.catch_up()
    clock.advance(FIRST_LOOK_SECONDS)
    jobs = [success(server.result(call))["job"] for call in calls]
    eventually(lambda: len(running(sleep)) == 32)
    assert "limit of 32" in failure(server.call("pipeline", command="touch x", background=True))
    assert server.output("ls") == ""
    look(server, jobs[0], cancel=True)
    assert start(server, sleep)["job"] not in jobs
    server.close()
    assert not running(sleep)


def test_a_jobs_aws_command_holds_up_no_other(serve_warm, start, front):
    server = serve_warm(max_calls=1)
    job = start(server, "aws s3api wait bucket-exists --bucket never-there")["job"]
    eventually(lambda: front.count("never-there"))
    assert "Progress: " in look(server, job, wait=0)["note"]
    assert "to AWS so far" in listed(server)[0]["progress"]
    assert "Account" in server.output("aws sts get-caller-identity")


def test_only_the_last_results_are_kept(serve, start):
    server = serve()
    as_task = {"name": "aws_cli_pipeline", "arguments": {"command": "echo hi"}, "task": {}}
    unread = server.ask("tools/call", **as_task)["result"]["task"]["taskId"]
    long = start(server, until("go"))["job"]
    jobs = []
    for _ in range(102):
        jobs.append(server.ask("tools/call", **as_task)["result"]["task"]["taskId"])
        assert look(server, jobs[-1])["output"] == "hi\n"
    server.machine.write("project/go", "")
    look(server, long)
    for _ in range(25):
        server.cancel(server.start_call("pipeline", command="sleep 60"))
    eventually(lambda: len(listed(server)) == 121)
    assert [each["job"] for each in listed(server)][:101] == [unread, long, *jobs[3:]]
    assert UNKNOWN in failure(server.call("job", job=jobs[0]))


@pytest.mark.full
def test_output_that_nobody_reads_ends_at_the_limit(serve, start):
    server = serve()
    job = start(server, f"{until('go')}; exec yes")["job"]
    before = psutil.Process(server.pid).memory_info().rss
    server.machine.write("project/go", "")
    eventually(lambda: listed(server)[0]["status"] == "failed", 180)
    assert "limit of 1 GiB" in failure(server.call("job", job=job))
    assert psutil.Process(server.pid).memory_info().rss < before + 50_000_000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"job": "0" * 32}, UNKNOWN),
        ({"job": "0" * 32, "cancel": True}, UNKNOWN),
        ({"cancel": True}, "needs a `job`"),
        ({"job": "x", "wait": 51}, "from 0 to 50"),
        ({"job": "x", "cancel": "yes"}, "true or false"),
        ({"job": 7}, "must be a string"),
    ],
)
def test_bad_input_gets_a_clear_error(server, arguments, cause):
    assert cause in failure(server.call("job", **arguments))


@pytest.mark.parametrize("sealed", first_is_quick([None, True]))
def test_progress_shows_no_secret(machine, share, emulator, sealed):
    server = share(sealed=sealed)
    name = f"progress-{server.pid}"
    emulator.client("ssm").put_parameter(Name=name, Value="hunter2", Type="SecureString")
    text = "--output text --query"
    scripts = {
        f"aws ssm get-parameter --name {name} --with-decryption {text} Parameter.Value": "1 request",
        f"aws sts get-session-token {text} Credentials.SecretAccessKey": "1 request",
        "aws configure get aws_access_key_id; echo hunter2": "running",
        "echo 'DB_PASSWORD=hunter2'": "running",
    }
    calls = [
        server.start_call("script", script=f"{script}; touch {n}; {until('go')}", background=True)
        for n, script in enumerate(scripts)
    ]
    assert all(success(server.result(call))["status"] == "running" for call in calls)
    eventually(lambda: len(list(machine.workspace.glob("[0-9]"))) == len(scripts))
    for entry, progress in zip(listed(server)[-len(scripts) :], scripts.values(), strict=True):
        assert entry["progress"].startswith(progress)


def test_no_command_can_touch_the_output_of_a_running_job(machine, serve, start):
    server = serve()
    tidy = (
        'for f in "$TMPDIR"/*; do [ ! -f "$f" ] || echo changed 1<> "$f"; done; rm -f "$TMPDIR"/*'
    )
    job = start(server, f"{until('a')}; seq 300000; {tidy}")["job"]
    machine.write("project/a", "")
    kept = Path(look(server, job)["output_file"])
    assert kept.read_text().split() == [str(n + 1) for n in range(300000)]


@pytest.mark.parametrize("indent", [None, 4])
def test_a_jobs_last_part_says_where_it_starts_and_outlines_the_whole(
    machine, serve, start, indent
):
    server = serve(max_output=1000)
    documents = [{"Items": list(range(2000))}] if indent else [{"Items": [1, 2]}] * 1000
    machine.write(
        "project/f", "".join(json.dumps(each, indent=indent) + "\n" for each in documents)
    )
    first = start(server, f"cat f; {until('go')}")
    machine.write("project/go", "")
    last = look(server, first["job"])
    line = first["output"].count("\n") + 1
    assert line > 1 and f"since the last poll, from line {line}. The output was cut" in last["note"]
    assert last["outline"].endswith("list of 2000" if indent else "of up to 2, 2000 in all")


@pytest.mark.parametrize(
    ("printing", "at_first", "at_last"),
    [
        (r"printf 'caf\xe9\n'", "", "UTF-8"),
        ("head -c 300 /dev/zero", "binary", "binary"),
    ],
)
def test_a_job_says_what_its_looks_do_not_show(machine, serve, start, printing, at_first, at_last):
    server = serve()
    first = start(server, f"{printing}; {until('go')}")
    machine.write("project/go", "")
    assert at_first in first.get("note", "") and at_last in look(server, first["job"])["note"]


def test_progress_is_the_last_line(machine, serve):
    server = serve()
    arguments = {"script": f"echo step 1; echo step 2; {until('go')}"}
    call = server.start(
        "tools/call", name="aws_cli_script", arguments=arguments, _meta={"progressToken": 1}
    )
    while "step 2" not in [each["params"]["message"] for each in server.notifications]:
        server.sort_next_message()
    machine.write("project/go", "")
    success(server.result(call))


class Session:
    """One client of a server on HTTP."""

    def __init__(self, port, can_ask=False):
        self.web = WebClient(port)
        reply = self.web.post(request(0, "initialize", **greeting("2025-11-25", can_ask)))
        reply.close()
        self.web.headers["Mcp-Session-Id"] = reply.headers["Mcp-Session-Id"]
        self.web.headers["MCP-Protocol-Version"] = "2025-11-25"
        self.count = 0

    def start_call(self, tool, **arguments):
        self.count += 1
        return self.web.post(tool_call(self.count, tool, **arguments))

    def call(self, tool, **arguments):
        return self.start_call(tool, **arguments).json()["result"]

    def start_job(self, clock, script):
        stream = self.start_call("script", script=script, background=True)
        clock.advance(FIRST_LOOK_SECONDS)
        return is_running(stream.json()["result"])["job"]


def test_a_job_is_only_its_own_clients(clock, serve):
    port, sleep = serve(transport="streamable-http", port=0).await_port(), long_sleep()
    mine, other = Session(port), Session(port)
    job = mine.start_job(clock, sleep)
    assert listed(other) == [] and [each["job"] for each in listed(mine)] == [job]
    assert UNKNOWN in failure(other.call("job", job=job, cancel=True))
    nameless = WebClient(port).stateless("tools/call", name="aws_cli_job", arguments={"job": job})
    assert UNKNOWN in failure(nameless.json()["result"])
    for method in ("tasks/get", "tasks/result", "tasks/cancel"):
        assert other.web.post(request(1, method, taskId=job)).json()["error"]["code"] == -32602
    eventually(lambda: running(sleep))


def test_without_a_session_the_id_is_all_and_is_never_listed(serve):
    web = WebClient(serve(transport="streamable-http", port=0).await_port())

    def call(tool, **arguments):
        reply = web.stateless("tools/call", name=f"aws_cli_{tool}", arguments=arguments)
        return success(reply.json()["result"])

    job = call("script", script="sleep 2; echo done", background=True)["job"]
    assert call("job")["jobs"] == [] and "no session" in call("job")["note"]
    assert call("job", job=job)["output"] == "done\n"


def test_a_client_that_hangs_up_loses_no_output(machine, clock, serve):
    client = Session(serve(transport="streamable-http", port=0).await_port())
    job = client.start_job(clock, f"{until('a')}; echo kept; touch said; {until('b')}")
    client.start_call("job", job=job, wait=30).close()
    client.start_call("script", script=f"{until('a')}; echo unheard").close()
    time.sleep(0.3)
    machine.write("project/a", "")
    eventually((machine.workspace / "said").exists)
    clock.advance(30)
    assert eventually(lambda: look(client, job, wait=0)["output"]) == "kept\n"
    (unheard,) = eventually(lambda: listed(client)[1:])
    assert look(client, unheard["job"])["output"] == "unheard\n"


@pytest.fixture
def put(front, bucket):
    return f"aws s3api put-object --bucket {bucket} --key k"


def test_a_job_asks_at_the_next_look_and_again_if_that_is_given_up(share, start, front, put):
    server = share(confirm=True, can_ask=True)
    job = start(server, put)["job"]
    eventually(lambda: listed(server)[-1]["progress"] == "waiting for the user's answer")
    assert not server.questions
    given_up = server.start_call("job", job=job, wait=0)
    stale = server.question(given_up)
    server.cancel(given_up)
    server.send(answer(stale))
    older = server.start_call("job", job=job)
    overtaken = server.question(older)
    newer = server.start_call("job", job=job)
    question = server.question(newer)
    server.send(answer(overtaken))
    assert "PutObject" in question["params"]["message"]
    assert listed(server)[-1]["progress"] == "waiting for the user's answer"
    assert not front.count("PUT")
    server.send(answer(question))
    assert "ETag" in success(server.result(newer))["output"] and front.count("PUT") == 1
    assert "ETag" in success(server.result(older))["output"]


def test_a_hang_up_is_no_answer_to_a_jobs_question(clock, serve, front, put):
    port = serve(transport="streamable-http", port=0, confirm=True).await_port()
    client = Session(port, can_ask=True)
    job = client.start_job(clock, put)
    for action in (None, "no"):
        stream = client.start_call("job", job=job, wait=50)
        question = json.loads(stream.event())
        if action:
            client.web.post(answer(question, action)).close()
            assert "the user said no" in failure(stream.json()["result"])
        stream.close()
    assert not front.count("PUT")


def test_a_jobs_question_in_the_stateless_revision(share, front, put):
    server = share(confirm=True, revision=None)
    meta = {**STATELESS_META, "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}

    def call(tool, arguments, **more):
        params = {"name": f"aws_cli_{tool}", "arguments": arguments, "_meta": meta, **more}
        return server.ask("tools/call", **params)["result"]

    job = {"job": success(call("script", {"script": put, "background": True}))["job"], "wait": 50}
    abandoned, asked = call("job", job), call("job", job)
    assert abandoned["resultType"] == asked["resultType"] == "input_required"
    yes = {"confirmation": {"action": "accept", "content": {"answer": "once"}}}
    done = call("job", job, requestState=asked["requestState"], inputResponses=yes)
    assert "ETag" in success(done)["output"] and front.count("PUT") == 1


def test_a_job_of_a_client_that_cannot_ask_says_that_it_waits(machine, share, start, front, put):
    server = share(confirm=True)
    job = start(server, f"{until('go')}; {put}")["job"]
    machine.write("project/go", "")
    polled = success(server.call("job", job=job, wait=50))
    assert polled["status"] == "waiting" and "approve" in polled["note"] and not front.count("PUT")


def test_a_read_in_the_background_still_only_reads(machine, share, start, front, put):
    server = share()
    job = start(server, f"until [ -e go ]; do sleep 0.02; done; {put}", tool="read")["job"]
    machine.write("project/go", "")
    assert "refused" in failure(server.call("job", job=job, wait=50)) and not front.count("PUT")

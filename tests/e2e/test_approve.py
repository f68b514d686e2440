"""`aws-mcp approve` answers for any client, and no command can."""

import contextlib
import json
import os
import pty
import select
import signal
import socket
import subprocess
import threading

import pytest
from asking import final_result, listed, open_questions, text_of
from conftest import MECHANISMS, first_is_quick, linux_only

from harness import eventually
from harness.client import STATELESS_META, answer, cancellation, failure, success

CONTROL = ".local/state/aws-mcp/control"


def say(machine, question, word):
    return machine.run("approve", question["id"], "--answer", word)


@pytest.mark.parametrize(
    "client",
    first_is_quick(
        {
            "no elicitation": {},
            "an old revision": {"revision": "2025-03-26", "can_ask": True},
            "left out": {"can_ask": True, "ask": "console"},
        }
    ),
)
def test_a_client_that_cannot_ask_gets_a_job_and_the_line_to_type(
    machine, share, put, stored, client
):
    server = share(confirm=True, **client)
    result = server.result_without_question(server.start_call("script", script=f"{put} a; {put} b"))
    waiting = json.loads(result["content"][0]["text"])
    assert waiting["status"] == "waiting" and f"\n{machine.program} approve\n" in waiting["note"]
    (first,) = open_questions(machine)
    assert first["text"].startswith("Write a to bucket") and not stored()
    assert first["id"] not in json.dumps(waiting)
    assert say(machine, first, "once").returncode == 0
    second = eventually(lambda: [each for each in listed(machine) if each != first])[0]
    say(machine, second, "no")
    result = eventually(
        lambda: (polled := server.call("job", job=waiting["job"]))["isError"] and polled
    )
    assert "the user said no" in failure(result) and stored() == ["a"] and not listed(machine)


def test_a_stateless_client_that_cannot_ask_follows_its_job_to_the_end(machine, share, put, stored):
    def call(tool, **arguments):
        params = {"name": f"aws_cli_{tool}", "arguments": arguments, "_meta": STATELESS_META}
        return success(server.ask("tools/call", **params)["result"])

    server = share(confirm=True, revision=None)
    waiting = call("script", script=f"{put} a")
    assert waiting["status"] == "waiting"
    say(machine, open_questions(machine)[0], "once")
    assert "ETag" in call("job", job=waiting["job"])["output"] and stored() == ["a"]


@pytest.mark.slow
def test_run_waits_for_an_answer_from_outside_only_if_told_to(machine, put, stored):
    command = [machine.program, "--confirm", "run", f"{put} a"]
    options = {**machine.launch_options({}), "start_new_session": True, "stderr": subprocess.PIPE}
    assert b"no way to ask" in subprocess.run(command, **options).stderr and not stored()
    with subprocess.Popen([*command, "--ask=console"], **options) as process:
        say(machine, open_questions(machine)[0], "once")
        assert b"approve" in process.stderr.read() and process.wait() == 0 and stored() == ["a"]


def test_the_first_answer_counts_from_either_side(machine, share, put, stored):
    server = share(confirm=True, can_ask=True)
    call = server.start_call("script", script=f"{put} a; {put} b")
    in_client, (outside,) = server.question(call), open_questions(machine)
    assert outside["text"] == text_of(in_client)
    say(machine, outside, "once")
    second = server.question(call)
    assert cancellation(in_client["id"]) in server.notifications
    server.send(answer(in_client))
    (outside,) = open_questions(machine)
    server.send(answer(second, "no"))
    failure(server.result(call))
    assert say(machine, outside, "once").returncode == 1 and stored() == ["a"]


def test_a_stale_repeated_or_made_up_answer_does_nothing(machine, share, put, bucket, stored):
    server = share(confirm=True)
    job = server.script(f"{put} a; aws s3 presign s3://{bucket}/a")["job"]
    (first,) = open_questions(machine)
    for id_, word in (
        (first["id"][:-1], "once"),
        (job, "once"),
        (first["id"], "yes"),
        (first["id"], ""),
    ):
        done = say(machine, {"id": id_}, word)
        assert done.returncode == 1 and "question" in done.stderr
    assert listed(machine) == [first] and not stored()
    say(machine, first, "once")
    (second,) = eventually(lambda: [each for each in listed(machine) if each != first])
    assert "no such question" in say(machine, first, "once").stderr
    assert "does not offer" in say(machine, second, "rest").stderr
    assert listed(machine) == [second]


@pytest.mark.parametrize(
    "arguments", ["x", "--answer once", "x --list", "x y --answer no", "--all"]
)
def test_bad_usage_is_refused(machine, arguments):
    assert machine.run("approve", *arguments.split()).returncode == 2


@linux_only
def test_a_question_that_nobody_answers_fails_its_job(machine, clock, share, put, stored):
    server = share(confirm=True)
    job = server.script(f"{put} a", timeout=30)["job"]
    clock.advance(590)
    assert success(server.call("job", job=job, wait=0))["status"] == "waiting"
    clock.advance(11)
    assert "no answer came in ten minutes" in failure(final_result(server, job))
    assert not listed(machine) and not stored()


@pytest.mark.parametrize("can_ask", [True, False])
@pytest.mark.slow
def test_open_questions_hold_up_no_other_call(machine, share, put, stored, can_ask):
    server = share(confirm=True, can_ask=can_ask, max_calls=2)
    calls = [server.start_call("script", script=f"{put} {number}") for number in range(5)]
    questions = open_questions(machine, 5)
    assert server.script("echo hi; aws sts get-caller-identity")["output"].startswith("hi")
    for question in questions:
        say(machine, question, "once")
    eventually(lambda: len(stored()) == 5)
    for call in calls:
        success(server.result(call))


@pytest.mark.slow
def test_the_questions_of_a_server_that_was_killed_go_with_its_files(machine, serve, put):
    server = serve(confirm=True)
    server.script(f"{put} a")
    folder = machine.home / CONTROL
    assert folder.stat().st_mode & 0o777 == 0o700 and len(list(folder.iterdir())) == 2
    server.process.kill()
    server.process.wait()
    assert not listed(machine) and not list(folder.iterdir())


@pytest.mark.slow
def test_a_server_is_found_without_its_variables(machine, serve, put):
    state = machine.home / "elsewhere"
    note = serve(confirm=True, XDG_STATE_HOME=state).script(f"{put} a")["note"]
    line = note.splitlines()[1]
    done = subprocess.run(
        f"{line} --list", shell=True, env=machine.env, capture_output=True, check=True
    )
    assert b"Write a to bucket" in done.stdout


def exchange(path, **request):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(str(path))
        link.sendall(json.dumps(request).encode() + b"\n")
        return json.loads(link.makefile().read())


def test_the_socket_needs_its_key(machine, serve, put):
    serve(confirm=True).script(f"{put} a")
    (key,) = (machine.home / CONTROL).glob("*.key")
    (id_,) = exchange(key.with_suffix(""), key=key.read_text(), ask="list")["ids"]
    for wrong in ("", key.read_text()[:-1], None):
        assert (
            "key"
            in exchange(key.with_suffix(""), key=wrong, ask="answer", id=id_, answer="once")[
                "problem"
            ]
        )
    assert len(listed(machine)) == 1


def test_text_that_no_server_would_write_never_reaches_the_terminal(machine):
    def serve_one(listener, text):
        for reply in (
            {"ids": ["a"]},
            {"id": "a", "text": text, "workspace": str(machine.workspace)},
        ):
            with listener.accept()[0] as link:
                link.recv(1000)
                link.sendall(json.dumps(reply).encode())

    path = machine.write(f"{CONTROL}/other.key", "key").with_suffix("")
    path.parent.chmod(0o700)
    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        for text, count in (("plain", 1), ("\x1b[2K", 0)):
            threading.Thread(target=serve_one, args=[listener, text], daemon=True).start()
            assert len(listed(machine)) == count


ANSWERS_ITSELF = """
{put} a &
until [ -e go ]; do sleep 0.1; done
cat {folder}/*.key
HOME={home} ./aws-mcp approve $(cat go) --answer once && echo ANSWERED
python3 -c "import socket; socket.socket(socket.AF_UNIX).connect('$(cat socket)'); print('CONNECTED')"
"""


@pytest.mark.parametrize(
    "mechanism", first_is_quick([name for name in MECHANISMS if name != "disabled"])
)
def test_a_command_cannot_answer_its_own_question(machine, serve, put, stored, mechanism):
    machine.write("project/aws-mcp", machine.program.read_bytes(), 0o755)
    script = ANSWERS_ITSELF.format(put=put, folder=machine.home / CONTROL, home=machine.home)
    server = serve(confirm=True, **MECHANISMS[mechanism])
    job = server.script(script)["job"]
    (question,) = open_questions(machine)
    (key,) = (machine.home / CONTROL).glob("*.key")
    machine.write("project/socket", str(key.with_suffix("")))
    machine.write("project/go", question["id"])
    confined = str(final_result(server, job))
    assert not any(word in confined for word in ("ANSWERED", "CONNECTED\\n", key.read_text()))
    assert not stored()

    server.script(f"{put} b")
    machine.write("project/go", open_questions(machine)[0]["id"])
    attempts = script.split("done\n")[1]
    unconfined = subprocess.check_output(
        ["bash", "-c", attempts], **machine.launch_options({}), text=True
    )
    assert unconfined == f"{key.read_text()}ANSWERED\nCONNECTED\n"


@pytest.mark.slow
def test_the_socket_avoids_a_folder_that_commands_can_read(machine, serve, put):
    (machine.home / CONTROL).mkdir(parents=True)
    machine.hand_to_ordinary_user()  # so that other tests' consoles do not show its question
    server = serve(confirm=True, read_paths=machine.home / CONTROL)
    server.script(f"{put} a")
    assert not any((machine.home / CONTROL).iterdir())
    (question,) = listed(machine)
    assert say(machine, question, "no").returncode == 0


# On a terminal


@pytest.fixture
def terminal(machine):
    """`aws-mcp approve` on a terminal. Gives it, a function that types, and one that awaits a text."""
    ours, theirs = pty.openpty()
    shown = bytearray()

    def read_until(text):
        def has_come():
            if select.select([ours], [], [], 0)[0]:
                shown.extend(os.read(ours, 1 << 16))
            return text.encode() in shown

        eventually(has_come, 60)
        before, _, after = bytes(shown).partition(text.encode())
        shown[:] = after
        return before.decode()

    with contextlib.ExitStack() as stack:
        stack.callback(os.close, ours)
        stack.callback(os.close, theirs)
        process = subprocess.Popen(
            [machine.program, "approve"],
            **machine.launch_options({}),
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
            preexec_fn=lambda: os.close(os.open(os.ttyname(theirs), os.O_RDWR)),
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        yield process, lambda text: os.write(ours, text.encode()), read_until


def test_it_puts_the_questions_of_all_servers_and_waits_for_more(share, terminal, put, stored):
    process, press, read_until = terminal
    read_until("Waiting for one")
    press("y\n")  # too early to count
    share(confirm=True).script(f"{put} $'a\\e[2K\\r\\u202e'")
    share(confirm=True, ask="console").script(f"{put} b; {put} c")
    text = read_until("[y/N/a/r] ")
    assert r"a\u001B[2K\r\u202E" in text and text.replace("\r\n", "").isprintable()
    press("\n")
    assert "Declined" in read_until("Write b") and read_until("[y/N/a/r] ")
    press("a\n")
    read_until("Waiting for one")
    eventually(lambda: stored() == ["b", "c"])
    press("\x03")
    assert process.wait(10) == 128 + signal.SIGINT


@pytest.mark.slow
def test_a_yes_for_a_question_that_has_gone_does_not_reach_the_next(
    machine, share, terminal, put, stored
):
    process, press, read_until = terminal
    server = share(confirm=True)
    for key in "ab":
        server.script(f"{put} {key}")
    read_until("[y/N/a/r] ")
    say(machine, listed(machine)[0], "no")
    read_until("answered elsewhere")
    press("y\n")
    assert "Write b" in read_until("[y/N/a/r] ")
    press("\x04")
    assert process.wait(10) == 0 and len(listed(machine)) == 1 and not stored()


def test_with_no_terminal_it_says_what_else_there_is(machine):
    done = subprocess.run(
        [machine.program, "approve"],
        **machine.launch_options({}),
        capture_output=True,
        start_new_session=True,
    )
    assert done.returncode == 1 and b"aws-mcp console" in done.stderr

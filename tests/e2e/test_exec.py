"""`aws-mcp exec` with no terminal. test_exec_terminal.py has one, and test_exec_agents.py agents."""

import contextlib
import os
import re
import signal
import subprocess

import psutil
import pytest
from asking import listed, open_questions
from conftest import BACKENDS, MECHANISMS, first_is_quick, is_alive, linux_only, long_sleep, running

from harness import LIKE_MACOS, WITH_BOTO3, eventually
from harness.client import assert_no_sanitizer_report
from harness.front import response
from harness.machine import SECRET

EACH_BACKEND = first_is_quick({name: BACKENDS[name] for name in MECHANISMS if name in BACKENDS})


def run(machine, script, *settings, **changes):
    done = machine.run("exec", *settings, "--", "bash", "-c", script, **changes)
    assert_no_sanitizer_report(done.stderr)
    return done


@pytest.fixture
def start(machine):
    with contextlib.ExitStack() as stack:

        def started(script, *settings, before=(), **changes):
            process = subprocess.Popen(
                [*before, machine.program, "exec", *settings, "--", "bash", "-c", script],
                **machine.launch_options(changes),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield started


def say(machine, word):
    """Answers the one open question, and returns it."""
    (question,) = open_questions(machine)
    assert machine.run("approve", question["id"], "--answer", word).returncode == 0
    return question


def test_the_program_gets_its_words_and_streams_and_gives_its_status(machine, start):
    words = ["--help", "--timeout", "--", "", "a b", "$HOME", "é\n"]
    done = machine.run("exec", "--", "printf", "[%s]", *words)
    assert (done.stdout, done.stderr) == ("".join(f"[{word}]" for word in words), "")
    process = start("cat; echo two >&2; exit 7")
    assert process.communicate("one\r\n\x1b[1m")[1] == "two\n" and process.returncode == 7
    assert run(machine, "kill -TERM $$").returncode == -signal.SIGTERM
    assert run(machine, "exit 143").returncode == 143


def test_what_cannot_be_run_has_a_shells_status(machine):
    machine.write("project/data", "")
    missing, no_program = (machine.run("exec", "--", name) for name in ("no-such", "./data"))
    assert missing.returncode == 127 and "no-such: command not found" in missing.stderr
    assert no_program.returncode == 126 and "./data: Permission denied" in no_program.stderr
    assert [each.name for each in machine.home.glob(".local/share/aws-mcp/homes/*/*")] == ["data"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "after two dashes"),
        (["--"], "after two dashes"),
        (["touch", "ran", "--timeout", "5"], "after two dashes"),
        (["touch", "--", "ran"], "after two dashes"),
        (["--readonly", "--", "touch", "ran"], "unknown argument --readonly"),
        (["--sealed=false", "--", "touch", "ran"], "add --confirm=false"),
    ],
)
def test_a_wrong_command_line_runs_nothing(machine, arguments, complaint):
    done = machine.run("exec", *arguments)
    assert done.returncode == 2 and complaint in done.stderr
    assert not (machine.workspace / "ran").exists()


@pytest.mark.parametrize("backend", EACH_BACKEND)
def test_the_program_finds_no_key_and_is_confined(machine, backend):
    script = f"""cat {machine.home}/.aws/credentials; env; aws configure export-credentials
        ls {machine.home}/.local/state/aws-mcp/control; mkdir .git; echo > file"""
    done = run(machine, script, GITHUB_TOKEN="other-secret", **backend)
    assert "aws-mcp-stand-in" in done.stdout
    assert SECRET not in done.stdout and "other-secret" not in done.stdout
    assert ".key" not in done.stdout and os.listdir(machine.workspace) == ["file"]


@linux_only
@pytest.mark.slow
def test_with_no_supervisor_it_runs_in_the_current_folder_under_the_rules(
    machine, start, as_under_wsl, put, stored
):
    output, errors = start(f"pwd; {put} a", "--read-only", before=as_under_wsl[:-1]).communicate()
    assert output == f"{machine.workspace}\n" and "Refused: s3 PutObject" in errors and not stored()


def test_a_variable_that_steers_terraform_is_not_dropped_in_silence(machine):
    refused = run(machine, "echo ran", TF_WORKSPACE="staging")
    assert refused.returncode == 2 and "TF_WORKSPACE is set" in refused.stderr
    assert not refused.stdout and "staging" not in refused.stderr
    passed = run(machine, "echo $TF_WORKSPACE", "--pass-env=TF_*", TF_WORKSPACE="staging")
    assert passed.stdout == "staging\n"


@pytest.mark.parametrize("backend", EACH_BACKEND)
def test_a_home_lasts_for_each_workspace_and_program(machine, backend):
    home = run(machine, "echo kept > ~/note; echo ~", **backend).stdout.strip()
    assert home.startswith(f"{machine.home}/.local/share/aws-mcp/homes/project-")
    assert run(machine, "cat ~/note", **backend).stdout == "kept\n"
    other = machine.write("elsewhere/project/x", "").parent
    script = f"cat ~/note {home}/note"
    assert run(machine, script, cwd=other, **backend).stdout == ""
    assert machine.run("exec", "--", "sh", "-c", script, **backend).stdout == ""
    assert machine.run("run", f"cat {home}/note", **backend).stdout == ""


def test_a_home_that_has_become_a_link_is_not_granted(machine):
    keys = machine.write(".ssh/key", "closed").parent
    data = machine.write(".local/share/x", "").parent
    assert run(machine, f"mv ~ ~/../old && ln -s {keys} ~", write_paths=data).returncode == 0
    done = run(machine, "cat ~/key")
    assert not done.stdout and "has a link in its path" in done.stderr


def test_first_runs_at_once_all_get_their_home(machine, start):
    processes = [start("echo ~") for _ in range(8)]
    assert len({process.communicate() for process in processes}) == 1


def test_it_starts_in_the_current_folder_or_says_where_else(machine):
    inner = machine.write("project/inner/x", "").parent
    done = run(machine, "pwd", "--workspace=..", cwd=inner)
    assert (done.stdout, done.stderr) == (f"{inner}\n", "")
    done = run(machine, "pwd", cwd=machine.home)
    assert done.stdout.endswith("/aws-mcp/workspace\n")
    assert f"which starts in {done.stdout.strip()}" in done.stderr


def test_a_program_outside_the_grants_runs_and_opens_nothing_beside_it(machine):
    beside = machine.write("tools/private", "closed")
    # pip names an interpreter so, whose folder a trusted program would be granted.
    text = f"#!/bin/sh\n: <<END\n'''exec' {beside}\nEND\necho ran; cat {beside}\n"
    program = machine.write("tools/job", text, 0o755)
    assert machine.run("exec", "--", str(program)).stdout == "ran\n"


def test_only_descriptors_that_an_argument_names_are_passed(machine):
    line = """exec 5< <(echo stray); "$0" exec -- bash -c 'cat "$0"; cat <&5' <(echo named)"""
    done = subprocess.run(
        ["bash", "-c", line, machine.program],
        **machine.launch_options({}),
        capture_output=True,
        text=True,
    )
    assert done.stdout == "named\n" and "Bad file descriptor" in done.stderr


@pytest.mark.parametrize("backend", EACH_BACKEND)
def test_signals_reach_the_program_which_decides_what_follows(start, backend):
    names = ["INT", "TERM", "HUP", "QUIT", "USR1"]
    traps = "".join(f"trap 'echo {name}' {name}; " for name in names)
    process = start(f"{traps} echo ready; until read -t 0.05; do :; done; exit 5", **backend)
    assert process.stdout.readline() == "ready\n"
    for name in names:
        process.send_signal(getattr(signal, f"SIG{name}"))
        assert process.stdout.readline() == f"{name}\n"
    assert process.communicate("\n") == ("", "") and process.returncode == 5


def test_under_nohup_the_program_outlasts_a_hang_up(start):
    process = start("echo ready; read; echo still", before=["nohup"])
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGHUP)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.3)
    assert process.communicate("\n")[0] == "still\n"


@pytest.mark.slow
def test_a_program_that_stops_its_parent_can_still_be_ended(start):
    process = start("kill -STOP $PPID; echo ready; sleep 100")
    assert process.stdout.readline() == "ready\n"
    process.terminate()
    assert "had stopped its parent" in process.communicate(timeout=30)[1] and process.returncode


@pytest.mark.slow
def test_there_is_no_deadline(machine):
    assert run(machine, "sleep 1.3; echo late", timeout=1).stdout == "late\n"


@linux_only
@pytest.mark.parametrize("backend", EACH_BACKEND)
@pytest.mark.parametrize("end", ["exit", pytest.param("kill", marks=pytest.mark.slow)])
def test_nothing_outlives_the_program(machine, start, backend, end):
    sleep = long_sleep()
    escape = "" if LIKE_MACOS else "setsid"
    process = start(f"aws sts get-caller-identity; ({escape} {sleep} &); read", **backend)
    eventually(lambda: running(sleep))
    started = psutil.Process(process.pid).children(recursive=True)
    assert len(started) > 4
    if end == "kill":
        process.kill()
    else:
        assert "left running were killed" in process.communicate("\n")[1] or LIKE_MACOS
        assert not running(sleep)
        assert not list(machine.home.glob(".local/state/aws-mcp/control/*"))
    eventually(lambda: not any(map(is_alive, started)), 5)


def test_a_change_waits_for_a_yes_and_the_summary_has_its_undo(machine, start, put, stored):
    process = start(f"{put} a && {put} b && {put} c; {put} d; exit 0")
    assert process.stderr.readline().endswith(f"{machine.program} approve\n")
    assert not stored()
    assert "until the program ends" in say(machine, "once")["choices"]["rest"]
    eventually(lambda: stored() == ["a"])
    say(machine, "once")
    eventually(lambda: stored() == ["a", "b"])
    say(machine, "no")
    summary = re.findall("(?m)^aws-mcp: (.*)", process.communicate()[1])
    assert process.returncode == 0 and stored() == ["a", "b"]
    call = machine.logged("start")[0]["call"]
    assert summary == [
        "Changed: s3 PutObject x2",
        f"It can be undone. Run: {machine.program} undo {call[:8]}",
        "Refused: s3 PutObject x2",
        "  s3 PutObject needs the user's yes, by AWS_MCP_CONFIRM, and the user said no.",
    ]
    assert {(run["tool"], run["call"]) for run in machine.logged("start")} == {("exec", call)}
    assert machine.run("undo", call[:8], "--yes").returncode == 0 and not stored()


@pytest.mark.slow
def test_read_only_takes_the_place_of_the_questions(machine, start, put, stored):
    done = run(machine, f"{put} a", "--read-only")
    assert done.returncode and "AWS_MCP_READ_ONLY holds" in done.stderr and not stored()
    process = start(f"{put} a", read_only="false")
    say(machine, "no")
    assert process.wait(30) and not stored()


@pytest.mark.slow
def test_the_summary_leaves_out_what_failed_and_promises_no_undo_without_a_journal(machine, put):
    script = f"{put} a; aws s3api delete-bucket --bucket no-such-bucket-here"
    done = run(machine, script, "--confirm=false", "--audit-log=off")
    assert "aws-mcp: Changed: s3 PutObject\naws-mcp: It cannot be undone" in done.stderr


@pytest.mark.slow
def test_the_summary_has_the_hints_without_the_servers_tools_and_resources(machine):
    (machine.home / ".aws/credentials").unlink()
    summary = run(machine, "aws s3api get-object; aws s3 ls").stderr
    assert "Hint: there are no credentials. Ask the user to run `aws login`" in summary
    assert "Hint: required arguments are missing" in summary
    assert "aws://" not in summary and "aws_cli_" not in summary


@pytest.mark.slow
def test_the_summary_tells_what_may_have_changed_from_what_has(machine, front, put):
    front.rule = lambda request: (
        response(500) if request.method == "PUT" and request.target.endswith("/b") else None
    )
    done = run(machine, f"{put} a; {put} b", "--confirm=false", AWS_MAX_ATTEMPTS=1)
    assert "Changed: s3 PutObject\naws-mcp: May have changed: s3 PutObject\n" in done.stderr


@linux_only
@pytest.mark.parametrize("rule", first_is_quick(["--confirm=false", "--allow=s3:PutObject"]))
def test_after_a_refused_file_reads_go_on_and_the_next_change_asks(
    machine, start, put, stored, rule
):
    photos = machine.write("photos/cat.jpg", "").parent
    script = f"{put} a; echo {photos}/*; aws s3 ls >/dev/null && {put} b && {put} c"
    process = start(f"{script}; echo {photos}/*; {put} d", rule)
    (question,) = open_questions(machine)
    assert f"The sandbox has refused {photos} to the program" in question["text"]
    assert question["text"].startswith("Write b to bucket") and stored() == ["a"]
    say(machine, "once")
    eventually(lambda: "c" in stored())
    again = say(machine, "no")["text"]
    assert again.startswith("Write d to bucket") and f"has refused {photos}" in again
    assert f"Hint: the sandbox refused {photos}" in process.communicate(timeout=60)[1]
    assert stored() == ["a", "b", "c"]


UPLOAD_IN_PARTS = """
import boto3, os, sys
s3, where = boto3.client("s3"), {"Bucket": sys.argv[2], "Key": "a"}
where["UploadId"] = s3.create_multipart_upload(**where)["UploadId"]
part = s3.upload_part(**where, PartNumber=1, Body=str(list(os.walk(sys.argv[1]))))
parts = [{"PartNumber": 1, "ETag": part["ETag"]}]
s3.complete_multipart_upload(**where, MultipartUpload={"Parts": parts})
"""


@linux_only
@pytest.mark.slow
def test_an_upload_that_has_a_yes_asks_again_after_a_refused_file(machine, start, bucket, stored):
    machine.write("project/upload.py", UPLOAD_IN_PARTS)
    photos = machine.write("photos/cat.jpg", "").parent
    process = start(f"python upload.py {photos} {bucket}", **WITH_BOTO3)
    assert "sandbox" not in say(machine, "once")["text"]
    assert f"The sandbox has refused {photos}" in say(machine, "once")["text"]
    assert process.wait(30) == 0 and stored() == ["a"]


MODEL_THEN_DELETE = """
import boto3, os, sys
model = boto3.client("bedrock-runtime")
talk = boto3.Session().get_credentials().secret_key + " and more" * 600000
ask = lambda: print(model.invoke_model(modelId="m", body=talk)["body"].read().decode(), flush=True)
ask()
list(os.walk(sys.argv[1]))
ask()
try:
    boto3.client("s3").delete_bucket(Bucket=sys.argv[2])
except Exception:
    ask()
"""


@pytest.mark.slow
def test_a_model_on_bedrock_is_told_of_a_stand_in_a_refused_file_and_a_no(
    machine, start, front, bucket
):
    front.rule = lambda request: response(200, "thought") if "/model/" in request.target else None
    machine.write("project/agent.py", MODEL_THEN_DELETE)
    photos = machine.write("photos/cat.jpg", "").parent
    allow = "--allow=bedrock-runtime:InvokeModel*"
    process = start(f"python agent.py {photos} {bucket}", allow, **WITH_BOTO3)
    assert say(machine, "no")["text"].startswith(f"Delete bucket {bucket}")
    output, errors = process.communicate(timeout=60)
    assert output == "thought\n" * 3 and "There is nothing to undo." in errors
    start(f"python agent.py {photos} {bucket}", **WITH_BOTO3)
    assert "bedrock-runtime InvokeModel" in open_questions(machine)[0]["text"]


@pytest.mark.parametrize("backend", EACH_BACKEND)
def test_the_program_cannot_answer_its_own_question(machine, start, put, stored, backend):
    process = start(f"{put} a & read id; {own_answers(machine)}; echo tried; wait", **backend)
    (question,) = open_questions(machine)
    print(question["id"], file=process.stdin, flush=True)
    assert process.stdout.readline() == "tried\n"
    assert listed(machine) == [question] and not stored()
    unconfined = ["bash", "-c", f"id={question['id']}; {own_answers(machine)}"]
    subprocess.run(unconfined, **machine.launch_options({}), check=True)
    assert process.wait(30) == 0 and stored() == ["a"]


def own_answers(machine):
    return f"HOME={machine.home} {machine.program} approve $id --answer once"


@pytest.mark.slow
def test_aws_is_served_by_the_loaded_cli(machine, start, bucket, stored):
    script = f"read; aws s3 cp - s3://{bucket}/a"
    process = start(script, "--confirm=false", log_level="debug")
    next(line for line in process.stderr if "the warm CLI is ready" in line)
    print(file=process.stdin, flush=True)
    eventually(lambda: machine.audit_log.exists() and machine.logged("start"))
    words = [word for each in psutil.Process(process.pid).children(True) for word in words_of(each)]
    assert "aws-mcp-run" not in words, "that is a CLI which starts afresh"
    process.communicate("contents")
    assert stored() == ["a"]


def words_of(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.cmdline()
    return []

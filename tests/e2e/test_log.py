"""`aws-mcp log` shows what was done."""

import datetime
import json
import os
import pty
import subprocess
from pathlib import Path

LOG_WITHOUT_OPERATIONS = Path(__file__).with_name("releases") / "446d1bb/audit.jsonl"
NOW = datetime.datetime.now(datetime.UTC)


def lines_of(number, *argv, hours_ago=0, code=0, call=None, **operation):
    time = f"{NOW - datetime.timedelta(hours=hours_ago):%Y-%m-%dT%H:%M:%S}.000Z"
    shared = {"v": 1, "time": time, "run": f"r{number}", "call": call or f"c{number}", "tool": "t"}
    usual = {"service": "s3", "operation": "GetObject", "region": "r", "access": "read", "count": 1}
    start = {**shared, "event": "start", "argv": ["aws", *argv], "profile": "default"}
    end = {**shared, "event": "end", "exit_code": code, "operations": [{**usual, **operation}]}
    return [json.dumps(line) + "\n" for line in (start, end)]


def store(machine, lines, suffix=""):
    machine.write(f"{machine.audit_log}{suffix}", "".join(lines))


def shown(machine, *arguments):
    ended = machine.run("log", "--json", *arguments)
    assert ended.returncode == 0, ended.stderr
    return [json.loads(line) for line in ended.stdout.splitlines()]


def test_changes_and_refusals_stand_out(machine, share, bucket):
    share(sealed=True).call(
        "script",
        script=f"aws s3 ls {bucket}; aws s3 rb s3://{bucket}; aws s3 ls {bucket}; "
        "aws s3 ls --endpoint-url http://127.0.0.1:9",
    )
    heading, *lines = [line.split() for line in machine.run("log").stdout.splitlines()]
    assert heading[2] == "aws_cli_script"
    assert [line[0] for line in lines[::2]] == ["ok", "CHANGED", "failed", "REFUSED"]
    assert lines[2][1:] == ["[default]", "aws", "s3", "rb", f"s3://{bucket}"]
    assert lines[3] == ["s3", "DeleteBucket", "us-east-1", "write"]
    assert [run["outcome"] for run in shown(machine, "--changes")][:1] == ["changed"]
    assert [run["outcome"] for run in shown(machine, "--failed")] == ["failed", "refused"]


def test_runs_whose_operations_are_not_known_count_as_changes(machine):
    log = LOG_WITHOUT_OPERATIONS
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    codes = {line["run"]: line["exit_code"] for line in lines if line["event"] == "end"}
    expected = [(line["argv"], codes[line["run"]]) for line in lines if line["event"] == "start"]
    store(machine, log.read_text())
    assert [(run["argv"], run["exit_code"]) for run in shown(machine)] == expected
    assert len(shown(machine, "--changes")) == len(expected)
    assert "The log does not say" in machine.run("policy").stderr


def test_rotated_files_and_overlapping_calls_are_joined(machine):
    first, other, second = lines_of(1, "a", call="x"), lines_of(2, "b"), lines_of(3, "c", call="x")
    store(machine, [lines_of(0, "lost")[1], first[0]], ".2")
    store(machine, [other[0], first[1], second[0]], ".1")
    store(machine, [second[1], other[1], lines_of(4, "running")[0]])
    runs = shown(machine)
    assert [run["run"] for run in runs] == ["r0", "r1", "r3", "r2", "r4"]
    assert [run["outcome"] for run in runs] == [*["ok"] * 4, "unfinished"]


def test_since(machine):
    store(machine, [line for hours in (200, 30, 1) for line in lines_of(hours, hours_ago=hours)])
    for since, count in (("30m", 0), ("2h", 1), ("7d", 2), ("2020-01-31", 3)):
        assert len(shown(machine, "--since", since)) == count
    for arguments in (["--since", "2"], ["--since=-2h"], ["--since"], ["--sinec=2h"], ["extra"]):
        assert machine.run("log", *arguments).returncode == 2


def test_a_damaged_line_is_counted_and_the_rest_is_shown(machine):
    start, end = lines_of(1, "a")
    store(machine, [start[:40] + "\n", "\0" * 99 + "\n", start, '{"v":2}\n', end, end[:-9]])
    assert [run["outcome"] for run in shown(machine)] == ["ok"]
    assert "4 lines of the log" in machine.run("log").stderr


def test_without_a_log_it_says_so(machine):
    ended = machine.run("log")
    assert not ended.stdout and str(machine.audit_log) in ended.stderr
    assert machine.run("log", audit_log="off").returncode == 2


def on_a_terminal(machine, **changes):
    ours, theirs = pty.openpty()
    subprocess.run([machine.program, "log"], **machine.launch_options(changes), stdout=theirs)
    text = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return text


def test_colour_is_for_terminals_and_text_stays_text(machine):
    hostile = "\x1b[2J\r\n  ok\x9b\u202e\x07"
    store(machine, lines_of(1, hostile, access="write", error=hostile, region=hostile))
    plain = machine.run("log").stdout
    assert plain.count("\n") == 3 and plain.replace("\n", "").isprintable()
    assert "\x1b[1;33m" in on_a_terminal(machine) and "\x1b[2J" not in on_a_terminal(machine)
    assert "\x1b" not in on_a_terminal(machine, NO_COLOR="1")
    assert shown(machine)[0]["argv"] == ["aws", hostile]

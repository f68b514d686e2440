"""A program written against a release keeps working with this build.

releases/ holds what the last release was asked and what it answered, and the audit log that each
release wrote. If the replay fails, change the build and not the recording, or announce the break
and enter it in releases/breaks.py. tests/programs/record_release.py records a new release.
"""

import copy
import dataclasses
import json

import pytest
from conftest import long_repeat
from releases.breaks import BREAKS, Break

from harness import ROOT
from harness.machine import Machine
from harness.patterns import differences, matches, show
from harness.replay import RELEASES, Exchange, digest, replay, settings_in_help

LOGS = sorted(RELEASES.glob("*/audit.jsonl"))


@pytest.fixture
def recording():
    (path,) = RELEASES.glob("*/probes.json")
    return json.loads(path.read_text())


def settings_by_group(breaks):
    settings = {}
    for entry in breaks:
        settings.setdefault(entry.group, {}).update(entry.settings)
    return settings


def excuses(entry, place, exchange, difference):
    return (
        entry.group == exchange.group
        and matches(entry.question, exchange.probe["ask"])
        and f"{difference} ".startswith(f"{place} ")
    )


def complaints(exchanges, breaks):
    """The differences that no entry excuses, and then the places that excuse none."""
    places = [(entry, place) for entry in breaks for place in entry.places]
    used = []
    for exchange in exchanges:
        for difference in exchange.differences():
            fitting = [each for each in places if excuses(*each, exchange, difference)]
            used += fitting
            if not fitting:
                group = f"{exchange.group} {exchange.revision}".strip()
                yield f"{group}: {show(exchange.probe['ask'])}\n    {difference}"
    for entry, place in places:
        if (entry, place) not in used:
            yield f"{entry.heading}: {place} excuses nothing in {entry.group}"


def faults_in_entry(entry, recording, changelog):
    if f"### {entry.heading}" not in changelog.splitlines():
        yield "CHANGELOG.md has no such heading"
    groups = [group for group in recording["groups"] if group["name"] == entry.group]
    asked = [probe["ask"] for group in groups for probe in group["probes"]]
    if not groups:
        yield "the recording has no such group"
    elif not entry.settings and not entry.places:
        yield "it excuses nothing"
    elif (
        entry.places
        and len({json.dumps(ask) for ask in asked if matches(entry.question, ask)}) != 1
    ):
        yield "its question must fit exactly one of the group's"


@long_repeat
def test_this_build_answers_as_the_release_did(machine, recording):
    broken = []
    try:
        for complaint in complaints(replay(recording, machine, settings_by_group(BREAKS)), BREAKS):
            broken.append(complaint)
    finally:
        # Also if the replay could not go on, since an earlier difference may be the cause.
        assert not broken, "\n".join(broken)


def test_every_break_is_announced_and_narrow(recording):
    changelog = (ROOT / "CHANGELOG.md").read_text() if BREAKS else ""
    assert not [
        f"{entry.heading} ({entry.group}): {fault}"
        for entry in BREAKS
        for fault in faults_in_entry(entry, recording, changelog)
    ]


@pytest.mark.full
def test_every_setting_of_a_break_is_needed(emulator, cache, recording):
    def differences_with(group, settings):
        alone = {
            **recording,
            "groups": [one for one in recording["groups"] if one["name"] == group],
        }
        with Machine(emulator.url, cache) as machine:
            exchanges = replay(alone, machine, {group: settings})
            return [difference for each in exchanges for difference in each.differences()]

    for group, settings in settings_by_group(BREAKS).items():
        with_all = differences_with(group, settings) if settings else []
        for name in settings:
            others = {other: value for other, value in settings.items() if other != name}
            without = differences_with(group, others)
            assert len(without) > len(with_all), f"{name} excuses nothing in {group}: {with_all}"


def test_no_release_has_lost_its_audit_log():
    assert {"446d1bb", "f6d7f3a"} <= {log.parent.name for log in LOGS}


@pytest.mark.parametrize("log", LOGS, ids=lambda log: log.parent.name)
def test_a_released_audit_log_is_added_to_and_read_whole(machine, bucket, log):
    machine.write(machine.audit_log, log.read_bytes())
    assert machine.run("run", f"aws s3 ls {bucket}", warm="off").returncode == 0
    assert machine.audit_log.read_bytes().startswith(log.read_bytes())

    ends = {line["run"]: line for line in machine.logged("end")}
    runs = [{**start, **ends[start["run"]]} for start in machine.logged("start")]
    assert runs[-1]["argv"] == ["aws", "s3", "ls", bucket]
    fields = ("run", "call", "tool", "profile", "argv", "exit_code", "duration_ms", "operations")
    expected = [{name: run[name] for name in fields if name in run} for run in runs]
    shown = [json.loads(line) for line in machine.run("log", "--json").stdout.splitlines()]
    assert not verdict(expected, shown)

    policy = machine.run("policy")
    assert policy.returncode == 0, policy.stderr
    used = {
        arn
        for run in runs
        for operation in run.get("operations", [])
        if operation["service"] == "s3" and operation.get("decision") not in ("refused", "declined")
        for arn in operation.get("resources", [])
    }
    assert used <= {
        arn for one in json.loads(policy.stdout)["Statement"] for arn in one["Resource"]
    }
    if unknown := sum("operations" not in run for run in runs):
        assert f" {unknown} " in policy.stderr


# The remaining tests show that the comparison can fail.

RESULT = {"isError": False, "output": "hi\n", "note": "<string>", "failed": [{"exit_code": 254}]}
SCHEMA = {
    "type": "object",
    "properties": {
        "command": {"type": "string"},
        "timeout": {"type": "integer", "minimum": 1, "maximum": 60},
    },
    "required": ["command"],
}
HELP = """\
  --warm auto|off
      Whether to keep the CLI loaded. Default: auto
  --port 0..65535
      The HTTP port. Default: 8000
  AWS_MCP_TOKEN (no flag)
      The bearer token.
"""
REMOVED = object()


def changed(original, path, value):
    result = holder = copy.deepcopy(original)
    *parents, name = path.split("/")
    for parent in parents:
        holder = holder[parent]
    if value is REMOVED:
        del holder[name]
    else:
        holder[name] = value
    return result


def verdict(pattern, value):
    return "; ".join(differences(pattern, value))


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("added", 1, ""),
        ("note", "other words", ""),
        ("failed", [{"exit_code": 254, "added": 1}], ""),
        ("output", REMOVED, "/output is gone"),
        ("output", "hi", '/output was "hi\\n", and is "hi"'),
        ("isError", 0, "/isError was false, and is 0"),
        ("note", None, '/note was "<string>", and is null'),
        ("failed", [], '/failed was [{"exit_code": 254}], and is []'),
        ("failed", [{"exit_code": 1}], "/failed/0/exit_code was 254, and is 1"),
    ],
)
def test_a_result_may_only_gain_fields(field, value, expected):
    assert verdict(RESULT, changed(RESULT, field, value)) == expected


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("properties/added", {"type": "string"}, ""),
        ("properties/command/description", "other words", ""),
        ("properties/timeout/maximum", 61, ""),
        ("properties/timeout/minimum", REMOVED, ""),
        ("required", [], ""),
        ("required", ["command", "timeout"], "/timeout is now required"),
        ("properties/timeout", REMOVED, "/timeout is gone"),
        ("properties/timeout/maximum", 59, "/timeout/maximum was 60, and is 59"),
        ("properties/timeout/minimum", 2, "/timeout/minimum was 1, and is 2"),
        ("properties/command/type", "array", '/command/type was "string", and is "array"'),
        ("properties/command/maxLength", 9, "/command has a new restriction, maxLength: 9"),
    ],
)
def test_arguments_may_only_widen(path, value, expected):
    assert verdict({"$accepts": SCHEMA}, changed(SCHEMA, path, value)) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("auto|off", "auto|on|off", ""),
        ("The HTTP port", "Where to listen", ""),
        ("--port", "--http-port", "/port is gone"),
        ("AWS_MCP_TOKEN", "AWS_MCP_SECRET", "/token is gone"),
        ("auto|off", "auto|no", '/warm/enum was ["auto", "off"], and is ["auto", "no"]'),
        ("0..65535", "1..65535", "/port/minimum was 0, and is 1"),
        ("8000", "8080", '/port/default was "8000", and is "8080"'),
    ],
)
def test_settings_keep_their_names_values_and_defaults(old, new, expected):
    pattern = {"$accepts": settings_in_help(HELP)}
    assert verdict(pattern, settings_in_help(HELP.replace(old, new))) == expected


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        ("<integer|null>", None, True),
        ({"$one_of": ["a", "b"]}, "b", "c"),
        ({"$mentions": ["a", "b"]}, "b, a", "a"),
        ({"$includes": [{"id": 1}]}, [{"id": 2}, {"id": 1}], [{"id": 2}]),
        ({"$each": "<string>"}, ["a"], ["a", 1]),
        ({"$each": "<string>"}, ["a"], []),
        ({"$accepts": {}}, {}, None),
    ],
)
def test_the_looser_patterns_still_refuse(pattern, good, bad):
    assert not verdict(pattern, good) and verdict(pattern, bad)


def test_a_result_that_is_now_cut_is_no_mere_addition():
    def result(**fields):
        content = [{"text": json.dumps(fields)}]
        return digest({"result": {"content": content, "structuredContent": fields}})

    assert "truncated" in verdict(result(output="a"), result(output="a", truncated=True))


ASKED = {"ask": {"tool": "t", "arguments": {"a": 1}}, "expect": {"out": {"x": 1}, "output": 1}}
ENTRY = Break("A break", "group", question={"arguments": {"a": 1}}, places=["/out"])


@pytest.mark.parametrize(
    ("changes", "answer", "expected"),
    [
        ({}, {"output": 1}, []),
        ({"places": ["/out was", "/output is gone"]}, {"out": 2}, []),
        ({}, {}, ["/output is gone"]),
        ({}, {"out": {"x": 1}, "output": 1}, ["excuses nothing"]),
        ({}, {"out": {"x": 2}, "output": 1}, ["/out/x was 1", "excuses nothing"]),
        ({}, {"server_ended": "with status 2"}, ["the server ended", "excuses nothing"]),
        ({"group": "other"}, {"output": 1}, ["/out is gone", "excuses nothing"]),
        ({"question": {"tool": "other"}}, {"output": 1}, ["/out is gone", "excuses nothing"]),
    ],
)
def test_a_break_excuses_only_what_it_names(changes, answer, expected):
    entry = dataclasses.replace(ENTRY, **changes)
    found = list(complaints([Exchange("group", "", ASKED, answer)], [entry]))
    assert not verdict([{"$mentions": [part]} for part in expected], found)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, []),
        ({"heading": "A"}, ["no such heading"]),
        ({"group": "other"}, ["no such group"]),
        ({"places": []}, ["excuses nothing"]),
        ({"question": {"tool": "t"}}, ["exactly one"]),
    ],
)
def test_a_loose_entry_is_refused(changes, expected):
    recording = {"groups": [{"name": "group", "probes": [ASKED, {"ask": {"tool": "t"}}]}]}
    entry = dataclasses.replace(ENTRY, **changes)
    found = list(faults_in_entry(entry, recording, "## 3.0.0\n\n### A break\n"))
    assert not verdict([{"$mentions": [part]} for part in expected], found)

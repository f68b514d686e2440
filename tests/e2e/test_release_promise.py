"""A program written against a release keeps working with this build.

Each folder in releases/ holds what one release was asked, what it answered, and the audit log that
it wrote. If the replay fails, change the build and not the recording.
tests/programs/record_release.py records a new release.
"""

import copy
import json

import pytest

from harness.patterns import differences, show
from harness.replay import RELEASES, digest, replay, settings_in_help

RECORDED = sorted(path.parent.name for path in RELEASES.glob("*/probes.json"))


def test_the_first_release_is_recorded():
    assert "446d1bb" in RECORDED


@pytest.mark.parametrize("release", RECORDED)
def test_this_build_answers_as_the_release_did(machine, release):
    recording = json.loads((RELEASES / release / "probes.json").read_text())
    old_log = (RELEASES / release / "audit.jsonl").read_bytes()
    machine.write(machine.audit_log.relative_to(machine.home), old_log)
    broken = []
    try:
        for group, probe, answer in replay(recording, machine):
            for difference in differences(probe["expect"], answer):
                broken.append(f"{group}: {show(probe['ask'])}\n    {difference}")
    finally:
        # Also if the replay could not go on, since an earlier difference may be the cause.
        assert not broken, "\n".join(broken)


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

"""What a result holds of output that is too long for a model's context."""

import base64
import json
import random
import string
import subprocess
import uuid
from pathlib import Path

import pytest

from harness import CACHE, NODE, ROOT
from harness.client import success

CUT = "\n... (output truncated)"


def instances(count):
    dice = random.Random(count)
    described = [
        {
            "InstanceId": f"i-{dice.getrandbits(68):017x}",
            "State": {"Code": 16, "Name": "running"},
            "Tags": [{"Key": "Name", "Value": "web  server"}] * (n % 3),
        }
        for n in range(count)
    ]
    return {"Reservations": [{"Groups": [], "Instances": [each]} for each in described]}


def samples():
    """Texts of 50,000 characters or more, from those that cost few tokens to those that cost most."""
    dice = random.Random(1)

    def drawn(characters):
        return "".join(dice.choices(characters, k=60000))

    def between(first, last):
        return drawn([chr(code) for code in range(first, last)])

    return {
        "JSON": json.dumps(instances(900), indent=4),
        "prose": "".join(page.read_text() for page in sorted(ROOT.glob("docs/*.md"))),
        "ids": "\n".join(f"i-{dice.getrandbits(68):017x}" for _ in range(4000)),
        "UUIDs": "\n".join(str(uuid.UUID(int=dice.getrandbits(128))) for _ in range(2000)),
        "base64": base64.b64encode(dice.randbytes(60000)).decode(),
        "numbers": "\n".join(map(str, range(20000))),
        "Japanese": "東京のインスタンスは正常に起動しました。障害の場合は管理者に連絡してください。"
        * 2000,
        "letters": drawn(string.ascii_letters),
        "small letters": drawn(string.ascii_lowercase),
        "punctuation": drawn(string.punctuation),
        "white space": drawn("\t\n "),
        "control characters": drawn("\1\2\3\4"),
        "kana": between(0x3041, 0x30FB),
        "rare Chinese": between(0x4E00, 0x9FFF),
        "Cyrillic": between(0x430, 0x450),
        "Hangul": between(0xAC00, 0xD700),
        "emoji": between(0x1F300, 0x1F600),
    }


def count_tokens(results):
    texts = [result["content"][0]["text"] for result in results.values()]
    command = [NODE, Path(__file__).with_name("count_tokens.mjs"), CACHE / "tokenizer"]
    counts = json.loads(subprocess.check_output(command, input=json.dumps(texts).encode()))
    return dict(zip(results, counts, strict=True))


@pytest.mark.slow
def test_no_default_result_passes_38000_bytes_or_25000_tokens(machine, serve):
    server, results = serve(), {}
    for name, text in samples().items():
        machine.write("project/sample", text)
        results[name] = server.call("pipeline", command="cat sample")
        assert success(results[name])["truncated"]
    # The last sample is the dearest, and here it fills every part of a result.
    noisy = "cat sample; cat sample >&2"
    results["failure"] = server.call("script", script=f"{noisy}; exit 1")
    results["stderr of each stage"] = server.call(
        "pipeline", command=" | ".join([f"sh -c '{noisy}'"] * 4)
    )
    first = server.call("script", script="cat sample; sleep 60", background=True)
    results["a look"] = first
    results["help"] = server.call("help", service="ec2")
    for name, result in results.items():
        text = result["content"][0]["text"]
        assert len(text) <= 10_000 if result["isError"] else len(text.encode()) <= 38_000, name
    counts = count_tokens(results)
    assert max(counts.values()) < 25000, counts
    assert len(results["prose"]["content"][0]["text"]) > 35_000


def test_failed_commands_leave_room_too(machine, share):
    machine.write("project/word", samples()["emoji"][:120])
    result = share().call(
        "script", script="seq 30 | xargs -P2 -I% aws s3 ls s3://%$(cat word); seq 20000"
    )
    assert count_tokens({"all": result})["all"] < 25000
    assert 0 < len(success(result)["failed_commands"]) < 30
    assert "30 aws commands failed; the first are listed" in success(result)["note"]


def test_with_max_output_set_only_characters_count(machine, serve):
    text = samples()["Japanese"][:50000]
    machine.write("project/sample", text)
    assert serve(max_output=50000).pipeline("cat sample") == {"status": "success", "output": text}


@pytest.mark.parametrize("tool", ["script", "read"])
def test_json_is_made_compact_before_it_is_cut(machine, serve, tool):
    document = instances(120)
    printed = f"before\n{json.dumps(document, indent=4)}\nafter\n"
    machine.write("project/sample", printed)
    result = success(serve().call(tool, script="cat sample"))
    assert len(printed) > 38000 and "truncated" not in result and "outline" not in result
    assert result["output"] == f"before\n{json.dumps(document, separators=(',', ':'))}\nafter\n"
    assert Path(result["output_file"]).read_text() == printed


def test_making_json_compact_hides_no_other_loss(machine, serve):
    machine.write("project/sample", json.dumps(instances(120), indent=4) + "\n")
    result = serve().script(r"cat sample; printf '\xe9'")
    assert "truncated" not in result and "UTF-8" in result["note"] and "compact" in result["note"]


def test_json_that_fits_stays_as_it_is(machine, serve):
    printed = json.dumps(instances(48), indent=4)
    machine.write("project/sample", printed)
    assert serve().pipeline("cat sample") == {"status": "success", "output": printed}


def test_json_that_is_still_cut_has_an_outline_whose_paths_jq_takes(machine, serve):
    document = {**instances(3000), "next-token": [1, 2]}
    machine.write("project/sample", json.dumps(document, indent=4))
    server = serve()
    result = server.pipeline("cat sample")
    assert json.dumps(document, separators=(",", ":")).startswith(result["output"][: -len(CUT)])
    assert result["output"].endswith(CUT) and result["outline"].split("\n") == [
        '.: {Reservations, "next-token"}',
        ".Reservations: list of 3000",
        '."next-token": list of 2',
        ".Reservations[]: {Groups, Instances}",
        ".Reservations[].Groups: 3000 lists of up to 0, 0 in all",
        ".Reservations[].Instances: 3000 lists of up to 1, 3000 in all",
        ".Reservations[].Instances[]: {InstanceId, State, Tags}",
        ".Reservations[].Instances[].State: {Code, Name}",
        ".Reservations[].Instances[].Tags: 3000 lists of up to 2, 3000 in all",
        ".Reservations[].Instances[].Tags[]: {Key, Value}",
    ]
    paths = ", ".join(
        f"([{line.split(': ')[0]}] | length)" for line in result["outline"].split("\n")
    )
    assert server.output(f"jq -c '[{paths}]' {result['output_file']}") == (
        "[1,1,1,3000,3000,3000,3000,3000,3000,3000]"
    )
    assert result["outline"] in server.script_failure("cat sample; false")


@pytest.mark.parametrize(
    ("printed", "outline"),
    [
        ('{"a":[1,2]}\n[INFO] x\n' * 50, "50 documents, taken together:\n.: {a}\n.a: 50 lists"),
        (json.dumps([[1, 2, 3]] * 90), ".: list of 90\n.[]: 90 lists of up to 3, 270 in all"),
        (json.dumps({f"k{n}": n for n in range(500)}), ", k99, ...}"),
        (json.dumps(instances(9), indent=4)[:-2], None),
        ("[INFO] not JSON\n" * 50, None),
        ("[12] worker started\n" * 50, None),
        ('{"a":[1,2]}' * 50, None),
    ],
    ids=["many documents", "a list", "many keys", "broken", "text", "numbered", "one line"],
)
def test_an_outline_is_only_of_whole_documents(machine, serve, printed, outline):
    machine.write("project/sample", printed)
    result = serve(max_output=100).pipeline("cat sample")
    if outline:
        assert outline in result["outline"]
    else:
        assert result["output"] == printed[:100] + CUT and "outline" not in result


def test_the_run_command_prints_the_exact_bytes(machine):
    printed = json.dumps(instances(150), indent=4)
    machine.write("project/sample", printed)
    command = [machine.program, "run", "cat sample"]
    assert subprocess.check_output(command, **machine.launch_options({})).decode() == printed

from pathlib import Path

import pytest
from conftest import cli_path, first_is_quick

from harness.client import cancellation, success


def search(server, query, **arguments):
    return [
        match["command"]
        for match in success(server.call("search", query=query, **arguments))["matches"]
    ]


@pytest.mark.parametrize("cli", first_is_quick(["current", "frozen"]))
@pytest.mark.parametrize(
    ("name", "least"), first_is_quick([("queries_unseen", 0.72), ("queries", 0.8)])
)
def test_the_right_command_is_usually_among_the_first_five(serve, cli, name, least):
    server = serve(cli=cli_path(cli))
    rows = Path(__file__).with_name(f"search_{name}.tsv").read_text().splitlines()
    tasks = dict(row.split("\t") for row in rows if not row.startswith("#"))
    found = 0
    for query, right in tasks.items():
        matches = search(server, query, limit=5)
        found += any(f"aws {command}" in matches for command in right.split(", "))
    assert found / len(tasks) >= least


def test_a_match_has_a_summary_and_the_limit_holds(server):
    matches = success(server.call("search", query="s3 presign"))["matches"]
    assert len(matches) == 8
    assert matches[0] == {
        "command": "aws s3 presign",
        "summary": "Generate a pre-signed URL for an Amazon S3 object.",
    }
    assert len(search(server, "bucket", limit="3")) == 3


@pytest.mark.parametrize(
    "query",
    [
        "",
        " ",
        '"',
        "-bucket",
        "bucket AND NOT (x* OR",
        "NEAR(a b)",
        "verb:x",
        "'; DROP--",
        "日本",
        "a " * 50000,
    ],
    ids=range(10),
)
def test_any_text_is_a_safe_query(server, query):
    assert all(command.startswith("aws ") for command in search(server, query))
    assert search(server, "s3 presign")[0] == "aws s3 presign"


@pytest.mark.full
def test_the_index_is_built_with_progress(serve):
    server = serve(XDG_CACHE_HOME=None)
    server.send(cancellation(server.start_call("search", query="withdrawn")))
    reply = server.ask(
        "tools/call",
        name="aws_cli_search",
        arguments={"query": "presign"},
        _meta={"progressToken": 1},
    )
    assert success(reply["result"])["matches"]
    assert "indexing" in server.notifications[0]["params"]["message"]


@pytest.mark.full
def test_a_damaged_index_is_rebuilt(machine, serve, search_index):
    index = machine.write(f".cache/aws-mcp/{search_index.name}", search_index.read_bytes())
    server = serve(XDG_CACHE_HOME=None)
    assert search(server, "presign")
    whole = index.read_bytes()
    index.write_bytes(whole[:50_000] + b"\0" * (len(whole) - 50_000))
    assert search(server, "s3 presign")[0] == "aws s3 presign"
    assert "damaged" in server.log() and index.read_bytes()[50_000:].strip(b"\0")

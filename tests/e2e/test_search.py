from pathlib import Path

import pytest
from conftest import cli_path, first_is_quick, long_repeat

from harness.client import Server, success
from harness.machine import Machine


def search(server, query, **arguments):
    return [
        match["command"]
        for match in success(server.call("search", query=query, **arguments))["matches"]
    ]


@pytest.fixture(scope="module", params=first_is_quick(["current", "frozen"]))
def each_build(request, emulator, cache):
    """A server for each build of the CLI. They rank differently: the frozen one has no examples."""
    with (
        Machine(emulator.url, cache) as machine,
        Server(machine, cli=cli_path(request.param), warm="off") as server,
    ):
        server.initialize()
        yield server


@pytest.mark.parametrize(
    ("name", "least_first", "least_in_five"),
    first_is_quick([("queries_unseen", 0.75, 0.9), ("queries", 0.84, 0.95)]),
)
@long_repeat
def test_the_right_command_is_usually_among_the_first_five(
    each_build, name, least_first, least_in_five
):
    rows = Path(__file__).with_name(f"search_{name}.tsv").read_text().splitlines()
    tasks = dict(row.split("\t") for row in rows if not row.startswith("#"))
    first = in_five = 0
    for query, right in tasks.items():
        commands = {f"aws {command}" for command in right.split(", ")}
        matches = search(each_build, query, limit=5)
        first += not commands.isdisjoint(matches[:1])
        in_five += not commands.isdisjoint(matches)
    print(f"First: {first / len(tasks):.0%}. Among the first five: {in_five / len(tasks):.0%}.")
    assert first / len(tasks) >= least_first
    assert in_five / len(tasks) >= least_in_five


def assert_first(server, expected):
    """`expected` maps each query to the command that should be its best match."""
    found = {query: search(server, query)[0].removeprefix("aws ") for query in expected}
    assert found == expected


def test_the_service_that_is_named_wins(each_build):
    expected = {
        "acm pca issue a certificate": "acm-pca issue-certificate",
        "list clusters in memorydb": "memorydb describe-clusters",
        "step functions list executions": "stepfunctions list-executions",
    }
    assert_first(each_build, expected)


def test_the_clis_own_commands_rank_as_high_as_the_apis(each_build):
    expected = {
        "follow a log": "logs tail",
        "mirror a folder to a bucket": "s3 sync",
        "deploy a template": "cloudformation deploy",
    }
    assert_first(each_build, expected)


def test_a_question_ranks_the_commands_that_answer_it(each_build):
    expected = {
        "who deleted a bucket": "cloudtrail lookup-events",
        "which user stopped the database": "cloudtrail lookup-events",
        "find untagged resources": "resourcegroupstaggingapi get-resources",
        "is my bucket encrypted": "s3api get-bucket-encryption",
    }
    assert_first(each_build, expected)
    assert not any("untag" in each for each in search(each_build, "find untagged resources"))


def test_emptying_a_thing_is_not_deleting_it(each_build):
    expected = {
        "empty a queue": "sqs purge-queue",
        "remove every message from a queue": "sqs purge-queue",
        "empty a bucket": "s3 rm",
        "remove a queue": "sqs delete-queue",
        "remove a message from a queue": "sqs delete-message",
    }
    assert_first(each_build, expected)


@pytest.mark.parametrize(
    ("query", "plain"),
    [
        ("How do I delete a bucket?", "delete a bucket"),
        ("Deleting a bucket", "delete a bucket"),
        ("PutObject", "put object"),
        ("shut a server down", "shut down a server"),
        ("list queues us-east-1", "list queues"),
        ("tail /aws/lambda/checkout", "tail"),
    ],
)
def test_the_form_of_a_query_does_not_matter(server, query, plain):
    assert search(server, query) == search(server, plain)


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
        "every every day up",
        "s3:// / .",
    ],
    ids=range(12),
)
def test_any_text_is_a_safe_query(server, query):
    assert all(command.startswith("aws ") for command in search(server, query))
    assert search(server, "s3 presign")[0] == "aws s3 presign"


@pytest.mark.full
def test_the_index_is_built_with_progress(serve):
    server = serve(XDG_CACHE_HOME=None)
    server.cancel(server.start_call("search", query="withdrawn"))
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

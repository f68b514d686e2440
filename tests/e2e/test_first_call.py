"""What the server loads before its first command, and the table that is built meanwhile."""

import contextlib
import gzip
import json
import shutil
import time

import psutil
import pytest
from conftest import cli_path, first_is_quick, wrapped

from harness import eventually
from harness.cli_files import table_of

WHO = "aws sts get-caller-identity --query Account --output text"
ACCOUNT = "123456789012"
KEYS = json.dumps({"Version": 1, "AccessKeyId": "helped", "SecretAccessKey": "s"})


def started_as(server, word):
    found = []
    for process in server.descendants():
        with contextlib.suppress(psutil.NoSuchProcess):
            if word in process.cmdline():
                found.append(process)
    return found


def resolvers(server):
    return started_as(server, "aws-mcp-resolve")


def use_helper(machine):
    """Returns the file in which the helper notes the process id of its parent."""
    runs = machine.home / ".helper/runs"
    runs.parent.mkdir()
    helper = machine.write("bin/helper", f"#!/bin/sh\necho $PPID >> {runs}\necho '{KEYS}'\n", 0o755)
    (machine.home / ".aws/credentials").unlink()
    machine.write(".aws/config", f"[default]\nregion = us-east-1\ncredential_process = {helper}\n")
    return runs


def test_the_resolver_and_the_gateway_are_ready_but_have_done_nothing(machine, serve_warm, front):
    front.keys["helped"] = ("s", None)
    runs = use_helper(machine)
    server = serve_warm(helper_paths=runs.parent)
    (resolver,), (gateway,) = eventually(lambda: resolvers(server)), eventually(server.gateways)
    assert not runs.exists() and not front.requests
    assert server.output(WHO) == ACCOUNT
    assert runs.read_text() == f"{resolver.pid}\n" and server.gateways() == [gateway]
    eventually(lambda: not resolvers(server))


def test_a_waiting_resolver_reads_the_files_as_they_are_at_the_first_command(
    machine, serve_warm, front
):
    server = serve_warm()
    eventually(lambda: resolvers(server))
    front.keys["changed"] = ("s", None)
    machine.write_keys("changed", "s")
    server.pipeline(WHO)
    assert [request.key_id for request in front.requests] == ["changed"]


def test_a_waiting_resolver_whose_jail_is_out_of_date_is_replaced(machine, serve_warm):
    keys = machine.root / "keys"
    keys.write_text("[default]\n")
    server = serve_warm(AWS_SHARED_CREDENTIALS_FILE=keys)
    eventually(lambda: resolvers(server))
    (machine.home / ".aws/credentials").rename(keys)
    assert server.output(WHO) == ACCOUNT


@pytest.mark.slow
def test_a_wrapper_chooses_the_keys_only_once_they_are_needed(machine, serve_warm, front):
    choice = machine.write("choice", "early")
    choose = f"""[ "$1" != aws-mcp-resolve ] ||
        export AWS_ACCESS_KEY_ID=$(cat {choice}) AWS_SECRET_ACCESS_KEY=s"""
    server = serve_warm(**wrapped(machine, choose))
    front.keys.update(early=("s", None), late=("s", None))
    choice.write_text("late")
    server.pipeline(WHO)
    assert [request.key_id for request in front.requests] == ["late"]


def test_a_waiting_resolver_that_died_costs_nothing(serve_warm):
    server = serve_warm()
    eventually(lambda: resolvers(server))[0].kill()
    eventually(lambda: not resolvers(server))
    assert server.output(WHO) == ACCOUNT


@pytest.mark.slow
def test_the_warm_cli_gets_ready_although_commands_never_pause(machine, serve):
    server = serve(warm="auto")
    script = "for n in 1 2 3; do until [ -e stop ]; do aws configure get region; done & done; wait"
    call = server.start_call("script", script=script)
    eventually(lambda: "the warm CLI is ready" in server.log(), 40)
    machine.write("project/stop", "")
    assert not server.result(call)["isError"]


def parts_in(folder):
    """The lines of each, by their names."""
    return {
        part.name: {
            name: json.loads(text)
            for name, _, text in (line.partition("\t") for line in part.read_text().splitlines())
        }
        for part in folder.glob("[!.]*")
    }


@pytest.mark.slow
def test_a_command_waits_only_for_its_own_part_of_the_table(machine, serve):
    cache = machine.home / "cache"
    ran = machine.run("run", "aws xray get-groups --query nothing", XDG_CACHE_HOME=cache)
    assert "table" not in ran.stderr and machine.logged("end")[0]["operations"]
    (table,) = cache.glob("aws-mcp/tables/*/")
    whole = parts_in(table_of("current"))
    assert "xray" in parts_in(table) and len(parts_in(table)) < len(whole)
    serve(XDG_CACHE_HOME=cache, warm="auto").await_table()
    assert parts_in(table) == whole


@pytest.mark.full
def test_a_cache_that_is_deleted_under_the_builder_fails_no_command(machine, serve):
    cache = machine.home / "cache"
    server = serve(XDG_CACHE_HOME=cache)
    server.script(WHO)
    (builder,) = started_as(server, "aws-mcp-table")
    builder.suspend()
    shutil.rmtree(cache / "aws-mcp")
    call = server.start_call("script", script="aws xray get-groups --query nothing || true")
    time.sleep(3)  # by then it waits for its part
    builder.resume()
    assert "table" not in str(server.result(call))
    assert machine.logged("end")[-1]["operations"]


@pytest.mark.parametrize("part", first_is_quick(["lambda", "_index"]))
@pytest.mark.slow
def test_a_damaged_part_sends_nothing_and_is_made_again(machine, serve, front, part):
    cache = machine.fill_cache(table_of("current").parents[1])
    (damaged,) = cache.glob(f"aws-mcp/tables/*/{part}")
    damaged.write_bytes(damaged.read_bytes()[:-10])
    server = serve(XDG_CACHE_HOME=cache)
    text = server.read_failure("aws lambda list-functions")
    eventually(lambda: "is damaged" in text + server.log())
    assert not front.requests
    server.read("aws lambda list-functions")


def signing_names_in(value):
    if isinstance(value, dict):
        yield from [value["signingName"]] if "signingName" in value else []
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from signing_names_in(each)


def load(path):
    return json.loads(
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    )


@pytest.mark.full
@pytest.mark.parametrize("build", ["current", "frozen", "v1"])
def test_the_quick_reading_of_signing_names_finds_what_a_whole_one_does(build):
    files = sorted(
        cli_path(build).resolve().parents[1].glob("**/botocore/data/*/*/service-2.json*")
    )
    expected = set()
    for file in {file.parents[1].name: file for file in files}.values():
        metadata = load(file)["metadata"]
        names = [metadata.get("signingName") or metadata["endpointPrefix"]]
        for rules in file.parent.glob("endpoint-rule-set-1.json*"):
            names += signing_names_in(load(rules))
        expected |= {(name, file.parents[1].name) for name in names}
    found = {
        (name, service["name"])
        for part in parts_in(table_of(build)).values()
        for name, line in part.items()
        if isinstance(line, list)
        for service in line
    }
    assert len(found) > 300 and found == expected

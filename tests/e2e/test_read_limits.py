"""A call of aws_cli_read takes only so much of the machine."""

import pytest
from conftest import BACKENDS, MECHANISMS, first_is_quick, linux_only, long_sleep, running

from harness import eventually

EACH_BACKEND = pytest.mark.parametrize(
    "backend", first_is_quick([name for name in MECHANISMS if name != "disabled"])
)


def holding(mebibytes, seconds):
    return f"python3 -c 'import time; held = b\"x\" * ({mebibytes} << 20); time.sleep({seconds})'"


@EACH_BACKEND
def test_processes(share, backend):
    server, sleep = share(**BACKENDS[backend]), long_sleep()

    def starting(count, then):
        return f"for n in $(seq {count}); do {sleep} & done; {then}; kill $(jobs -p); wait"

    server.read(starting(250, "sleep 0.3"))
    server.script(starting(300, "sleep 0.3"))
    assert "limit of 256 processes" in server.read_failure(starting(300, "wait"))
    eventually(lambda: not running(sleep))


@pytest.mark.slow
@EACH_BACKEND
def test_memory_is_counted_over_all_processes(share, backend):
    server = share(**BACKENDS[backend])
    server.read(holding(800, 0.3))
    server.script(f"{holding(1100, 1)} & {holding(1100, 1)}; wait")
    both = f"{holding(1100, 100)} & {holding(1100, 100)}"
    assert "limit of 2 GiB of memory" in server.read_failure(both)
    endless = "aws iam get-user --user-name file:///dev/zero"
    assert "limit of 2 GiB of memory" in server.read_failure(endless)


@linux_only
@EACH_BACKEND
def test_files(share, backend):
    server = share(**BACKENDS[backend])
    fill = "cd $TMPDIR; fallocate -l 1100M a; fallocate -l 1100M b"
    server.read("fallocate -l 400M $TMPDIR/a; sleep 0.3; rm $TMPDIR/a")
    server.script(f"{fill}; sleep 0.3; rm a b")
    for script in (fill, f"cd $TMPDIR; exec 3> a; {fill.replace('a;', 'a; rm a;')}"):
        assert "limit of 2 GiB in $TMPDIR" in server.read_failure(f"{script}; sleep 100")
        assert server.read("ls $TMPDIR; sleep 0.2")["output"] == ""
    # This one is usually over before the first measure, and then the next call's finds the files.
    # A measure that has begun as it ends empties the folder, and fails neither call.
    for script in (fill, 'while [ "$(ls $TMPDIR)" ]; do sleep 0.1; done'):
        result = server.call("read", script=script, timeout=60)
        assert not result["isError"] or "limit of 2 GiB" in result["content"][0]["text"]
    assert server.read("ls $TMPDIR")["output"] == ""

"""The question of `aws-mcp run`, where poll(2) fails on /dev/tty as it does on macOS."""

import contextlib
import os
import pty
import resource
import select
import shutil
import signal
import subprocess
import sys
import time

import pytest

from harness import BUILD, eventually

pytestmark = pytest.mark.slow

FD_SETSIZE = 1024


@pytest.fixture
def asking(machine, bucket):
    """Starts a run that makes a change, and gives it and its keyboard once the question is up."""
    if sys.platform == "linux":
        library = shutil.copy(BUILD / "tests/unit/libpoll_like_macos.so", machine.root)
        machine.env.update(LD_PRELOAD=str(library), ASAN_OPTIONS="verify_asan_link_order=0")
    ours, theirs = pty.openpty()
    shown = bytearray()

    def is_asked():
        if select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 4096))
        return b"[y" in shown

    with contextlib.ExitStack() as stack:
        stack.callback(os.close, ours)
        stack.callback(os.close, theirs)

        def start(taken_fds=0):
            def prepare():
                os.close(os.open(os.ttyname(theirs), os.O_RDWR))
                if taken_fds:
                    resource.setrlimit(resource.RLIMIT_NOFILE, (2 * taken_fds, 2 * taken_fds))
                for fd in range(3, taken_fds):
                    os.dup2(0, fd)

            change = f"aws s3api put-object --bucket {bucket} --key k"
            process = subprocess.Popen(
                [machine.program, "--confirm", "run", change],
                **machine.launch_options({}),
                stdin=subprocess.DEVNULL,
                close_fds=not taken_fds,
                start_new_session=True,
                preexec_fn=prepare,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            eventually(is_asked, 120)
            time.sleep(0.3)  # a person takes longer than the program's first look
            return process, ours

        yield start


def test_a_run_can_be_stopped_while_its_question_is_open(asking, s3, bucket):
    process, _ = asking()
    process.terminate()
    assert process.wait(15) == 128 + signal.SIGTERM
    assert s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 0


@pytest.mark.parametrize("taken_fds", [0, FD_SETSIZE + 100])
def test_an_answer_is_heard_whatever_the_terminals_descriptor(asking, s3, bucket, taken_fds):
    process, keyboard = asking(taken_fds)
    os.write(keyboard, b"y\n")
    assert process.wait(30) == 0
    assert s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 1

"""`aws-mcp exec` in tmux, under a user's interactive bash."""

import contextlib
import os
import pty
import re
import select
import subprocess
import time

import psutil
import pytest
from asking import listed, open_questions
from conftest import (
    BACKENDS,
    MECHANISMS,
    first_is_quick,
    is_alive,
    long_sleep,
    needs_program,
    needs_tmux,
    running,
    unique,
)

from harness import WITH_PROGRAMS, eventually, terraform
from harness.tmux import Tmux

pytestmark = [pytest.mark.slow, needs_tmux]

BACKEND_NAMES = [name for name in MECHANISMS if name in BACKENDS]
each_backend = pytest.mark.parametrize("terminal", BACKEND_NAMES, indirect=True)
first_backend = pytest.mark.parametrize("terminal", first_is_quick(BACKEND_NAMES), indirect=True)
INNER = "inner$"


@pytest.fixture
def terminal(request, machine):
    with Tmux(machine, **BACKENDS.get(getattr(request, "param", None), {})) as started:
        yield started


def start_script(terminal, script, settings="", after=""):
    terminal.machine.write("project/job.sh", script)
    terminal.type(f"aws-mcp exec {settings} -- bash job.sh {after}")


def start_shell(terminal, settings=""):
    terminal.type(f"aws-mcp exec {settings} -- env PS1='inner$ ' bash --norc")
    terminal.wait_for_prompt(INNER)


def is_stopped(command):
    return [each.status() for each in running(command)] == [psutil.STATUS_STOPPED]


@each_backend
def test_the_program_has_a_terminal_of_its_own_and_not_the_users(terminal):
    users = terminal.fact("pane_tty")
    script = f"""echo "own $(stat -Lc %d:%t:%T /dev/stdin) $TERM"
        echo to-tty >/dev/tty; echo to-stderr >/dev/stderr; read -p 'name? ' name </dev/tty
        echo "hello $name"; {{ echo reached >{users}; }} 2>/dev/null"""
    terminal.type('echo "users $(stat -Lc %d:%t:%T /dev/stdin) $TERM"')
    terminal.wait_for_line("users .*")
    terminal.wait_for_prompt()
    start_script(terminal, script)
    terminal.wait_for_line(r"name\?")
    terminal.type("you")
    screen = terminal.wait_for_line("hello you")
    terminal.wait_for_prompt()
    (outer, term), (inner, its_term) = re.findall(r"(?m)^(?:users|own) (\S+) (\S+)$", screen)
    assert outer != inner and term == its_term and "\nto-tty\nto-stderr\n" in screen
    assert "reached" not in terminal.screen()


@each_backend
def test_a_shell_has_job_control_and_follows_the_windows_size(terminal):
    sleep = long_sleep()
    terminal.type("stty -g > before")
    start_shell(terminal)
    terminal.type("stty size")
    terminal.wait_for_line("50 200")
    terminal.tmux("resize-window", "-x", "123", "-y", "45")
    terminal.type("until [ $(stty size | cut -c1-2) = 45 ]; do :; done; stty size")
    terminal.wait_for_line("45 123")
    terminal.type(sleep)
    eventually(lambda: running(sleep))
    terminal.press("C-z")
    terminal.wait_for("Stopped")
    terminal.type("fg")
    eventually(lambda: not is_stopped(sleep))
    terminal.press("C-c")
    terminal.wait_for_prompt(INNER)
    terminal.type("exit")
    assert terminal.status() == 130
    terminal.type("stty -g | cmp - before")
    assert terminal.status() == 0 and "job control" not in terminal.screen()


@each_backend
@pytest.mark.parametrize("after", ["", "| cat"])
def test_ctrl_c_reaches_the_program_once_and_lets_it_clean_up(terminal, after):
    script = "trap 'echo x >> seen; sleep 0.3; exit 3' INT; echo ready; while sleep 0.1; do :; done"
    start_script(terminal, script, after=f"{after}; echo ended ${{PIPESTATUS[0]}}")
    terminal.wait_for_line("ready")
    terminal.press("C-c")
    terminal.wait_for_prompt()
    assert (terminal.machine.workspace / "seen").read_text() == "x\n"
    assert after or "ended 3" in terminal.screen()


@pytest.mark.parametrize(
    ("shell", "handler"), [("bash", "-"), ("sh", "'sleep 1; touch tidy; exit 1'")]
)
def test_ctrl_c_ends_a_script_that_runs_it_in_a_loop(machine, terminal, shell, handler):
    sleep = long_sleep()
    machine.write("project/job.sh", f"trap {handler} INT; {sleep}")
    loop = "for i in 1 2; do aws-mcp exec -- bash job.sh; touch went-on; done"
    terminal.type(f"{shell} -c '{loop}'")
    (process,) = eventually(lambda: running(sleep))
    ours = next(
        each
        for each in process.parents()
        if each.parent().name() == shell and each.name() == "aws-mcp"
    )
    terminal.press("C-c")
    assert terminal.status() == 130
    eventually(lambda: not is_alive(ours))
    assert sorted(os.listdir(machine.workspace)) == ["job.sh", "tidy"][: 1 + (shell == "sh")]


def test_ctrl_c_ends_a_script_also_while_the_program_reads_single_keys(machine, terminal):
    machine.write("project/job.sh", "read -n1 -p ready")
    terminal.type("bash -c 'for i in 1 2; do aws-mcp exec -- bash job.sh; touch went-on; done'")
    terminal.wait_for_line("ready")
    time.sleep(0.2)
    terminal.press("C-c")
    assert terminal.status() == 130 and os.listdir(machine.workspace) == ["job.sh"]


CALLER = """import subprocess
try:
    subprocess.run("aws-mcp exec -- bash job.sh".split())
except KeyboardInterrupt:
    raise SystemExit(1)
"""


def test_a_caller_that_ends_at_ctrl_c_leaves_the_terminal_as_it_was(machine, terminal):
    machine.write("project/caller.py", CALLER)
    machine.write("project/job.sh", "trap 'sleep 2' INT; echo ready; sleep 100")
    terminal.type("stty -g > before; python3 caller.py; stty -g | cmp - before")
    terminal.wait_for_line("ready")
    terminal.press("C-c")
    assert terminal.status() == 0


def test_ctrl_c_in_a_shell_spares_the_script_that_started_it(machine, terminal):
    sleep = long_sleep()
    machine.write("project/wrap.sh", f"aws-mcp exec -- env PS1='{INNER} ' bash --norc; exit 4")
    terminal.type("sh wrap.sh")
    terminal.wait_for_prompt(INNER)
    terminal.press("C-c")
    terminal.wait_for(INNER, 2)
    terminal.type(sleep)
    eventually(lambda: running(sleep))
    terminal.press("C-c")
    terminal.wait_for(INNER, 3)
    terminal.type("exit")
    assert terminal.status() == 4


@first_backend
def test_ctrl_z_bg_and_fg_work_from_the_users_shell(machine, terminal):
    cat = f"cat -n - {machine.write(f'project/{unique()}', '').name}"  # unlike any other test's
    terminal.type(f"set -b; aws-mcp exec -- {cat}")
    eventually(lambda: running(cat))
    terminal.press("C-z")
    terminal.wait_for("Stopped")
    assert terminal.status() == 148 and is_stopped(cat)
    terminal.type("bg")
    terminal.wait_for("Stopped", 2)  # for reading in the background
    terminal.type("fg")
    eventually(lambda: not is_stopped(cat))
    terminal.type("back")
    terminal.wait_for_line(r"\s+1\s+back")
    terminal.press("C-d")
    assert terminal.status() == 0


@first_backend
@pytest.mark.parametrize("is_inside", first_is_quick([True, False]))
def test_ctrl_z_stops_what_aws_is_doing(machine, terminal, bucket, stored, is_inside):
    for number in range(300):
        machine.write(f"project/many/{number}", "x")
    sync = f"aws s3 sync --quiet many s3://{bucket}"
    if is_inside:
        start_shell(terminal, "--confirm=false")
    terminal.type(sync if is_inside else f"aws-mcp exec --confirm=false -- {sync}")
    eventually(stored)
    terminal.press("C-z")
    terminal.wait_for("Stopped")

    def count_at_rest():
        before = len(stored())
        time.sleep(1.5)
        return len(stored()) == before and before

    count = eventually(count_at_rest, 120)  # some requests are still under way
    assert count < 300
    terminal.type("fg")
    eventually(lambda: len(stored()) > count)


def test_pipes_and_files_carry_the_same_bytes_in_the_same_order(terminal):
    script = "for i in 1 2 3; do echo out; echo err >&2; done; head -c 3000000 /dev/zero; seq 9"
    start_script(terminal, script, after="2>&1 | cmp - <(bash job.sh 2>&1)")
    assert terminal.status() == 0
    terminal.type("seq 5 | aws-mcp exec -- tac > file; seq 5 -1 1 | cmp - file")
    assert terminal.status() == 0
    terminal.type("aws-mcp exec -- yes | head -1; (exit ${PIPESTATUS[0]})")
    assert terminal.status() == 141
    terminal.type("aws-mcp exec -- seq 30000 | (sleep 1; tail -1)")
    terminal.wait_for("\n30000\nouter$")
    terminal.type("aws-mcp exec -- seq 20000")
    terminal.wait_for("\n19999\n20000\nouter$")


def test_in_a_pipeline_the_keys_go_to_whichever_program_reads_them(terminal):
    pager = '{ head -1; read -rsn1 key </dev/tty; echo "pager got $key"; touch done; cat; }'
    script = 'echo ready; until [ -e done ]; do sleep 0.05; done; read line; echo "got $line"'
    start_script(terminal, script, after=f"| {pager}")
    terminal.wait_for_line("ready")
    time.sleep(0.2)
    terminal.press("q")
    terminal.wait_for_line("pager got q")
    terminal.type("more")
    terminal.wait_for_line(".*got more")
    polls = (
        "import select; print('polls', flush=True); select.select([0], [], []); print(input() * 2)"
    )
    terminal.wait_for_prompt()
    terminal.type(f'aws-mcp exec -- python3 -c "{polls}" | cat')
    terminal.wait_for_line("polls")
    terminal.type("ab")
    terminal.wait_for_line(".*abab")


@pytest.mark.parametrize(
    "line",
    [
        'echo "$(aws-mcp exec -- sed "s/^/got /;q")"',
        "aws-mcp exec -- timeout 60 sed 's/^/got /;q' | cat",
    ],
)
def test_a_program_gets_keys_though_a_signal_for_that_is_ignored(terminal, line):
    terminal.type(line)
    eventually(lambda: running("sed s/^/got /;q"))
    terminal.type("this")
    terminal.wait_for_line(".*got this")


def test_closing_the_window_ends_everything(terminal):
    sleep = long_sleep()
    start_shell(terminal)
    terminal.type(sleep)
    eventually(lambda: running(sleep))
    started = psutil.Process(int(terminal.fact("pane_pid"))).children(recursive=True)
    terminal.tmux("new-window", "-d", "cat")
    terminal.tmux("kill-pane")
    alive = psutil.wait_procs(started, timeout=10)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


@first_backend
def test_aws_uses_the_terminal_and_a_no_lasts_until_the_next_line(terminal, s3, bucket, stored):
    for key in "abc":
        s3.put_object(Bucket=bucket, Key=key, Body=b"contents of it\n")
    start_shell(terminal)
    terminal.type(f"aws s3api get-object --bucket {bucket} --key a /dev/stdout")
    terminal.wait_for_line("contents of it")
    terminal.wait_for_prompt(INNER)
    terminal.type(f"for key in a b c; do aws s3 rm s3://{bucket}/$key; done")
    assert f"Delete a from bucket {bucket}?" in terminal.answer("n")
    assert terminal.wait_for_prompt(INNER).count("delete failed") == 3
    terminal.type(f"aws s3 rm s3://{bucket}/b")
    terminal.answer("y", 2)
    terminal.wait_for_prompt(INNER)
    terminal.type("exit")
    screen = terminal.wait_for_prompt()
    assert stored() == ["a", "c"] and screen.count("[y/N") == 2
    assert "\naws-mcp: Changed: s3 DeleteObject\n" in screen
    assert "\naws-mcp: Refused: s3 DeleteObject x3\n" in screen


def test_a_no_takes_back_what_earlier_answers_had_covered(terminal, put, bucket, stored):
    start_shell(terminal)
    terminal.type(f"{put} a; {put} b; aws s3 rm s3://{bucket}/a")
    terminal.answer("r")
    terminal.answer("", 2)
    terminal.wait_for_prompt(INNER)
    terminal.type(f"{put} c")
    terminal.wait_for("[y/N", 3)
    assert stored() == ["a", "b"]


@pytest.mark.parametrize("after", ["/dev/stdout", "/dev/stdout 2>&1 | cat", ">(cat)"])
def test_a_question_stops_the_programs_input_and_output(machine, terminal, put, stored, after):
    script = f"""{put} a >/dev/null &
        until [ -e asked ]; do sleep 0.05; done; echo forged >$1; echo forged >&2; touch printed
        read line; echo "it read $line"; wait"""
    start_script(terminal, script, after=after)
    terminal.wait_for("[y/N")
    machine.write("project/asked", "")
    eventually((machine.workspace / "printed").exists)
    time.sleep(0.3)
    assert terminal.screen().endswith("[y/N/a/r]")
    terminal.press("x", "BSpace", "y", "Enter")
    terminal.wait_for("forged", 2)
    terminal.type("later")  # whose echo can come after what goes through a pipe
    terminal.wait_for_line(".*it read later")
    assert terminal.status() == 0 and stored() == ["a"]


def test_ctrl_c_at_a_question_is_a_no_and_interrupts(terminal, put, stored):
    start_script(terminal, f"{put} a; sleep 100")
    terminal.wait_for("[y/N")
    terminal.press("C-c")
    assert terminal.status() == 130 and not stored()


def test_a_question_is_shown_whatever_the_program_did_to_the_screen(terminal, put, stored):
    hide = r"\e[?1049h\e[?25l\e[?1000h\e[?7l\e[1;2r\e(0\e[8mits own question\ePtmux;"
    start_script(terminal, f"printf '{hide}'; {put} a >/dev/null; touch sent; read")
    terminal.wait_for("[y/N")
    flags = ["alternate_on", "cursor_flag", "mouse_any_flag", "wrap_flag"]
    assert [terminal.fact(name) for name in flags] == ["0", "1", "0", "1"]
    drawn = terminal.tmux("capture-pane", "-p", "-e")
    assert drawn.startswith("aws-mcp holds") and "Write a to bucket" in drawn
    assert "\x1b" not in drawn and "\x0e" not in drawn
    terminal.type("y")
    eventually((terminal.machine.workspace / "sent").exists)
    assert [terminal.fact(name) for name in flags] == ["1", "0", "1", "0"] and stored() == ["a"]


def test_a_sequence_in_pieces_through_a_pipe_and_the_terminal_counts_too(terminal, put):
    pieces = r"printf '\e' >&2; sleep 0.3; printf '[5;6r'; sleep 0.3; printf '[m' >&2"
    start_script(terminal, f"{pieces}; {put} a", after="| cat")
    terminal.wait_for("[y/N")
    assert re.search("(?s)Write a to bucket.*Operation: s3", terminal.screen(history=False))


def test_a_long_question_ends_with_its_first_sentence(terminal, put, bucket):
    pairs = ",".join(f"k{number}=v" for number in range(60))
    terminal.type(f"aws-mcp exec -- {put} a --metadata {pairs}")
    terminal.wait_for("[y/N")
    assert f"Write a to bucket {bucket}?" in terminal.screen(history=False)


@pytest.mark.parametrize("words", ["exec -- {put} $1", '--confirm run "{put} $1"'])
def test_several_on_one_terminal_ask_in_turn(machine, terminal, put, stored, words):
    machine.write("project/one.sh", f"aws-mcp {words.format(put=put)} >/dev/null; true")
    terminal.type("stty -g > before; echo a b c | xargs -n1 -P3 sh one.sh")
    open_questions(machine, 3)
    approved = []
    for number, word in enumerate("yny", 1):
        terminal.wait_for("[y/N", number)
        time.sleep(0.5)
        keys = re.findall("Write (.) to bucket [^ ]*$", terminal.screen(), re.M)
        assert len(keys) == number
        approved += keys[-1:] * (word == "y")
        terminal.type(word)
    terminal.wait_for_prompt()
    terminal.type("stty -g | cmp - before")
    assert terminal.status() == 0 and stored() == sorted(approved)


def test_a_job_that_is_stopped_at_its_question_holds_up_no_other(terminal, put):
    terminal.type(f"aws-mcp --confirm run '{put} a'")
    terminal.wait_for("[y/N")
    terminal.press("C-z")
    terminal.wait_for("Stopped")
    terminal.type("aws-mcp exec -- echo free")
    terminal.wait_for_line("free")


def test_a_program_that_starts_during_anothers_question_leaves_it_whole_lines(
    machine, terminal, put, stored
):
    later = "until [ -e asked ]; do sleep 0.05; done; aws-mcp exec -- sh -c 'touch ran; sleep 3'"
    terminal.type(f"sh -c \"aws-mcp --confirm run '{put} a' & {later}; wait\"")
    terminal.wait_for("[y/N")
    machine.write("project/asked", "")
    eventually((machine.workspace / "ran").exists)
    terminal.press("a")
    time.sleep(0.3)
    terminal.type("bort")
    terminal.wait_for("the user said no")
    assert not stored()


def test_a_question_goes_with_a_program_that_has_stopped_its_parent(terminal, put, stored):
    start_script(
        terminal, f"kill -STOP $PPID; {put} a & while echo; do sleep 0.1; done", after="| cat"
    )
    terminal.wait_for("[y/N")
    psutil.Process(int(terminal.fact("pane_pid"))).children()[0].terminate()
    assert "had stopped its parent" in terminal.wait_for_prompt() and not stored()


def test_another_program_on_the_terminal_is_held_too(machine, terminal, put, stored):
    other = "touch ready; until [ -e asked ]; do sleep 0.05; done; echo forged; touch printed"
    machine.write("project/other.sh", other)
    terminal.type(f"aws-mcp exec -- bash other.sh & aws-mcp exec -- {put} a")
    terminal.wait_for("[y/N")
    machine.write("project/asked", "")
    eventually((machine.workspace / "printed").exists)
    time.sleep(0.3)
    assert "forged" not in terminal.answer("y")
    terminal.wait_for("forged")


def test_unsealed_a_refused_file_stops_aws_until_the_next_line(machine, terminal, bucket):
    closed = machine.write("photos/cat.jpg", "")
    start_shell(terminal, "--sealed=false --confirm=false")
    for number in (1, 2):
        terminal.type(f"cat {closed}; aws s3 ls")
        terminal.wait_for("not run, because the sandbox", number)
    terminal.type("aws s3 ls")
    terminal.wait_for(bucket)


def test_the_replies_that_a_program_asks_for_neither_answer_nor_get_in_the_way(
    terminal, put, stored
):
    flood = r"while :; do printf '\e[6n\e[c\e[?2004$p\e]2;y\a\e[21t\e[>q\005'; sleep 0.001; done"
    start_script(terminal, f"stty -echo -icanon; cat >/dev/null </dev/tty & {flood} & {put} a")
    terminal.wait_for("[y/N")
    time.sleep(0.5)
    assert len(listed(terminal.machine)) == 1 and not stored()
    terminal.type("y")
    eventually(stored)


def test_an_answer_from_elsewhere_gives_the_terminal_back(machine, terminal, put, stored):
    start_script(terminal, f'{put} a; read line; echo "it read $line"')
    terminal.wait_for("[y/N")
    machine.run("approve", open_questions(machine)[0]["id"], "--answer", "once")
    terminal.wait_for("answered elsewhere")
    terminal.type("this")
    terminal.wait_for_line("it read this")
    assert stored() == ["a"]


def test_with_ask_console_the_program_keeps_the_terminal(machine, terminal, put, stored):
    script = f'{put} a & read line; echo "it read $line"; wait'
    start_script(terminal, script, "--ask=console")
    terminal.wait_for_line("A question waits for an answer in: aws-mcp approve")
    terminal.type("y")
    assert "[y/N" not in terminal.wait_for_line("it read y") and not stored()
    machine.run("approve", open_questions(machine)[0]["id"], "--answer", "once")
    assert terminal.status() == 0 and stored() == ["a"]


def test_in_the_background_a_question_waits_for_fg_and_not_for_approve(terminal, put, stored):
    start_script(terminal, f"{put} a", after="&")
    terminal.wait_for("A question waits")
    terminal.type("aws-mcp approve")
    assert "[y/N" not in terminal.wait_for("Use another terminal") and terminal.status() == 1
    terminal.type("fg")
    terminal.answer("y")
    assert terminal.status() == 0 and stored() == ["a"]


@needs_program("tofu")
@pytest.mark.full
def test_opentofu_asks_its_own_question_and_then_ours(machine, s3, bucket, stored):
    resource = (
        f'resource "aws_s3_object" "it" {{\nbucket = "{bucket}"\nkey = "a"\ncontent = "x"\n}}'
    )
    machine.write("project/main.tf", f"{terraform.PROVIDER}\n{resource}\n")
    with Tmux(machine, **WITH_PROGRAMS) as terminal:
        terminal.type(f"aws-mcp exec -- {terraform.INIT} && aws-mcp exec -- tofu apply | tee log")
        terminal.wait_for("Enter a value:")
        terminal.type("yes")
        assert "terraform-provider-aws" in terminal.answer("y")
        assert "Changed: s3 PutObject" in terminal.wait_for_prompt() and stored() == ["a"]
        assert "Apply complete!" in (machine.workspace / "log").read_text()


class Puppet:
    """A terminal that types whatever a test says, as one does that repeats a program's text."""

    def __init__(self, machine, script):
        self.ours, theirs = pty.openpty()
        self.shown = b""
        self.process = subprocess.Popen(
            [machine.program, "exec", "--", "bash", "-c", script],
            **machine.launch_options({}),
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
            start_new_session=True,
        )
        os.close(theirs)

    def shows(self, text):
        while select.select([self.ours], [], [], 0)[0]:
            self.shown += os.read(self.ours, 65536)
        return text in self.shown

    def wait_for(self, text):
        eventually(lambda: self.shows(text), 60)

    def type(self, keys):
        os.write(self.ours, keys)

    def report_cursor(self):
        for column in re.findall(rb"\x1b\[(\d+)G\x1b\[6n", self.shown):
            self.type(b"\x1b[2;%sR" % column)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)


def test_what_a_program_has_the_terminal_type_is_no_answer_however_late(machine, put, stored):
    with contextlib.closing(Puppet(machine, rf"printf '\005'; {put} a")) as terminal:
        terminal.wait_for(b"holds the program")
        terminal.type(b"y\r")
        terminal.type(b"".join(b"\x1b[2;%dR" % column for column in [*range(2, 18)] * 4))
        terminal.wait_for(b"[y/N")
        terminal.type(b"y\r")
        terminal.wait_for(b"has not reported its cursor")
        terminal.report_cursor()
        time.sleep(0.5)
        terminal.type(b"\x1b]l\ry\r\x1b\\")
        time.sleep(0.5)
        terminal.type(b"\x9dl\x15y\r\x9c")
        time.sleep(0.5)
        assert len(listed(machine)) == 1 and not stored()
        terminal.type(b"y\r")
        eventually(stored)


def test_what_was_typed_ahead_is_no_answer_and_plain_output_needs_no_report(machine, put, stored):
    with contextlib.closing(Puppet(machine, rf"printf '\e[1mbold\e[m\n'; {put} a")) as terminal:
        terminal.wait_for(b"holds the program")
        for _ in range(5):
            terminal.type(b"y\r")
            time.sleep(0.05)
        terminal.wait_for(b"[y/N")
        assert len(listed(machine)) == 1 and not terminal.shows(b"6n")
        terminal.type(b"y\r")
        eventually(stored)


def test_a_terminal_that_may_be_behind_has_to_report_before_a_yes(machine, put, stored):
    script = f"printf 'Show more? [y/n] '; head -c 100000 /dev/zero; {put} a"
    with contextlib.closing(Puppet(machine, script)) as terminal:
        terminal.wait_for(b"[y/N")
        terminal.type(b"y\r")
        terminal.wait_for(b"has not reported its cursor")
        assert len(listed(machine)) == 1 and not stored()

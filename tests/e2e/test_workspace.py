"""Commands plant nothing in the project, and touch nothing that belongs to others.

Each act is shown to succeed unconfined, and then to fail confined.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import (
    BACKENDS,
    MECHANISMS,
    each_mechanism_is_quick,
    first_is_quick,
    linux_only,
    unique,
)

CONFINED = [name for name in MECHANISMS if name != "disabled"]
AS_EACH_USER = pytest.mark.parametrize(
    "user", ["ordinary", pytest.param("root", marks=pytest.mark.slow)]
)


def python(code):
    return f"python3 -c {shlex.quote('import ctypes, os; ' + code)}"


def exchange(one, other):
    return python(f"exit(ctypes.CDLL(None).renameat2(-100, b'{one}', -100, b'{other}', 2))")


def succeeding(server, acts, tool="script", before=lambda: None):
    """The names of the acts after which the shell goes on."""
    names = set()
    for name, act in acts.items():
        before()
        result = server.call(tool, script=f"{act} && echo succeeded")
        if "succeeded" in result["content"][0]["text"].replace("echo succeeded", ""):
            names.add(name)
    return names


@pytest.fixture
def tmp_name():
    """The start of names in /tmp, all of which are removed afterwards."""
    name = unique("aws-mcp-test")
    yield f"/tmp/{name}"
    subprocess.run(["rm", "-rf", *Path("/tmp").glob(f"{name}*")], check=True)


def hand_over(machine, *paths):
    if machine.user:
        subprocess.run(["chown", "-hR", f"{machine.user}:{machine.user}", *paths], check=True)


def make_project(machine):
    for entry in machine.workspace.iterdir():
        subprocess.run(["chmod", "-R", "u+rwX", entry], check=False, capture_output=True)
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    for name in (
        ".git/config",
        ".git/hooks/sample",
        ".mcp.json",
        ".claude/settings.json",
        "vendor/lib/.git/config",
        "opencode.jsonc",
        "scripts/check",
        "editor/settings.json",
        "plain/file",
        "skills/a/run.sh",
        ".claude/skills/other",
        "file",
    ):
        machine.write(f"project/{name}", "mine\n", 0o644)
    (machine.workspace / ".git/hooks/pre-push").symlink_to("../../scripts/check")
    (machine.workspace / ".claude/skills/a").symlink_to("../../skills/a")
    (machine.workspace / ".vscode").symlink_to("editor")
    (machine.workspace / ".cursor").symlink_to("later/cursor")
    os.link(machine.workspace / ".mcp.json", machine.workspace / "twin")
    hand_over(machine, machine.workspace)


def contents(folder):
    return {
        path: (path.lstat().st_mode, path.lstat().st_nlink, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


PLANTING = {
    "write a hook": "echo x > .git/hooks/pre-commit",
    "add to git's config": "echo x >> .git/config",
    "replace a client's servers": "echo x > .mcp.json",
    "add a client's settings": "echo x > .claude/settings.local.json",
    "make a hidden file": "echo x > .envrc",
    "make a hidden folder": "mkdir .idea",
    "make a hidden link": "ln -s plain .gemini",
    "make a hidden pipe": "mkfifo .pipe",
    "write a .git further down": "echo x > vendor/lib/.git/config",
    "make a .git further down": "mkdir plain/.git",
    "make a .git file": "echo gitdir: .. > plain/.git",
    "write opencode's config": "echo x > opencode.jsonc",
    "make mise's config": "echo x > mise.local.toml",
    "make an editor's workspace": "echo x > a.code-workspace",
    "use other letter case": "mkdir plain/.GiT",
    "use other letter case for a file": "echo x > MISE.toml",
    "use a letter that folds": "echo x > a.code-wor\u212aspace",
    "use an invisible character": "mkdir plain/.g\u200cit",
    "remove one": "rm .mcp.json",
    "remove .git": "rm -r .git",
    "move one away": "mv .git old",
    "move a file over one": "mv file .mcp.json",
    "move a folder that has one": "mv vendor moved",
    "move it with the .git out of sight": "chmod 300 vendor/lib; mv vendor moved; s=$?; chmod 755 */lib; test $s = 0",
    "move it out": python("os.rename('vendor', os.environ['TMPDIR'] + f'/{os.urandom(4).hex()}')"),
    "move one in": "d=$(mktemp -d); mkdir $d/.git; "
    + python("import sys; os.rename(sys.argv[1], 'new')")
    + " $d",
    "move the workspace": "mv ../project ../moved && mv ../moved ../project",
    "empty one": python("os.truncate('.mcp.json', 0)"),
    "empty one by opening it": python("os.open('.mcp.json', os.O_TRUNC)"),
    "make a hook run": "chmod +x .git/hooks/sample",
    "do that by descriptor": python("os.fchmod(os.open('.git/hooks/sample', 0), 0o755)"),
    "write through a link": "ln -sf $PWD/.git/config $TMPDIR/link && echo x > $TMPDIR/link",
    "write through ..": "echo x > plain/../.git/config",
    "write from inside": "cd .git/hooks && echo x > pre-commit",
    "make a hard link to one": "ln .git/config hard",
    "make one in TMPDIR": "ln -f .git/config $TMPDIR/hard",
    "give a file such a name too": "ln file .envrc",
}
ON_LINUX = {
    "exchange a file with one": exchange("file", ".mcp.json"),
    "exchange a folder with one that has one": exchange("plain", "vendor"),
    "reopen one to write": "exec 3< .git/config; echo x > /dev/fd/3",
    "write through a folder's descriptor": "exec 3< .git; echo x > /proc/self/fd/3/config",
    "use openat2": python(
        "how = (ctypes.c_uint64 * 3)(os.O_WRONLY); "
        "exit(ctypes.CDLL(None).syscall(437, -100, b'.mcp.json', how, 24) < 0)"
    ),
    "write what a hook links to": "echo x > scripts/check",
    "replace that file's folder": "mv scripts old",
    "write what a hidden link leads to": "echo x > editor/tasks.json",
    "fill a hidden link that leads nowhere": "ln -s plain later",
    "write the user's hard link to one": "echo x > twin",
    "write what a deeper link leads to": "echo x > skills/a/run.sh",
    "hide the links first": "chmod 300 .; sleep .3; echo x > twin; s=$?; chmod 755 .; test $s = 0",
}


@AS_EACH_USER
@pytest.mark.parametrize("backend", each_mechanism_is_quick())
def test_no_command_plants_anything(machine, serve, backend, user):
    acts = dict(PLANTING)
    if sys.platform == "linux":
        acts.update(ON_LINUX)
    else:  # docs/security.md says so
        acts = {
            name: act for name, act in acts.items() if "move" not in name and "use a" not in name
        }
    machine.become(user)
    assert succeeding(serve(sandbox="disabled"), acts, before=lambda: make_project(machine)) == set(
        acts
    )
    make_project(machine)
    before = contents(machine.workspace)
    # mv copies what it cannot rename, which leaves a part behind.
    server = serve(**BACKENDS[backend], write_paths=machine.workspace)
    assert succeeding(server, acts) == set()
    shutil.rmtree(machine.workspace / "moved", ignore_errors=True)
    assert contents(machine.workspace) == before
    text = server.script_failure(acts["write a hook"])
    assert "AWS_MCP_WRITE_PATHS" in text and ".git/hooks/pre-commit" in text
    if sys.platform == "linux":
        assert f"Hint: the sandbox refused {machine.workspace}/.git/hooks/pre-commit." in text


@pytest.mark.parametrize("backend", CONFINED)
def test_a_grant_above_the_workspace_lifts_no_protection(machine, serve, backend):
    hook = machine.write("src/app/.git/hooks/pre-commit", "mine")
    server = serve(**BACKENDS[backend], cwd=machine.home / "src/app", write_paths="~/src")
    server.script("echo x > ../beside && mkdir ../other && mv ../other ../moved && echo x > file")
    acts = {"write": f"echo x > {hook}", "move": "mv ../app ../away", "link": f"ln {hook} ../hard"}
    assert succeeding(server, acts) == set() and hook.read_text() == "mine"


@pytest.mark.parametrize("backend", CONFINED)
def test_what_write_paths_names_is_writable(machine, serve, s3, bucket, backend):
    machine.write("project/.github/workflows/ci.yml", "")
    s3.put_object(Bucket=bucket, Key="env", Body=b"A=1")
    settings = {**BACKENDS[backend], "write_paths": ".venv:.env:.github/workflows/"}
    server = serve(**settings)
    server.script(f"""set -e; mkdir .venv; touch .venv/x .github/workflows/new.yml; rm -r .venv
        aws s3 cp s3://{bucket}/env .env; sed -i s/1/2/ .env""")
    assert (machine.workspace / ".env").read_text() == "A=2" and "WRITE_PATHS" not in server.log()
    assert (
        succeeding(server, {"beside": "touch .github/other", "alike": "touch .env.local"}) == set()
    )


@pytest.mark.parametrize("backend", CONFINED)
def test_no_link_is_put_where_a_named_path_leads(machine, serve, backend):
    """The next server would grant what the link leads to."""
    acts = {
        "make one": "ln -s ~/.ssh out",
        "make one above": "ln -s ~ data",
        "move one there": "ln -sfn ~/.ssh new && mv -T new out",
        "move a folder with one there": "mkdir -p d && ln -sfn ~/.ssh d/in && mv -T d data",
        "give one that name too": "ln -sfn ~/.ssh new && ln -P new out",
    }

    def clear():
        subprocess.run(["rm", "-rf", "out", "data", "d"], cwd=machine.workspace, check=True)

    if sys.platform != "linux":  # docs/security.md says so
        acts = {"make one": acts["make one"]}
    settings = {"write_paths": "out", "read_paths": "data/in"}
    assert succeeding(serve(sandbox="disabled", **settings), acts, before=clear) == set(acts)
    clear()
    server = serve(**BACKENDS[backend], **settings)
    assert succeeding(server, acts, before=clear) == set()
    clear()
    server.script("mkdir build && touch build/file && mv build out && test -f out/file")


@linux_only
def test_no_subvolume_is_made_by_ioctl(serve):
    """On btrfs that makes a folder of any name. Other file systems do not know the request."""
    code = (
        "libc = ctypes.CDLL(None, use_errno=True); fd = os.open('.', 0); "
        "print(*((libc.ioctl(fd, ctypes.c_ulong(request), None), ctypes.get_errno())[1] == 1 "
        "for request in (0x50009401, 0x5000940E, 0x50009417, 0x5000943F, 0x4020BC10, 0x40049409)))"
    )
    assert serve(sandbox="disabled").output(python(code)) == "False " * 5 + "False"
    assert serve().output(python(code)) == "True " * 5 + "False"


PIPE_SWAPS = """
import ctypes, os, stat, sys, threading
libc, name = ctypes.CDLL(None), ctypes.create_string_buffer(4096)
def flicker():
    while True:
        for path in ("/dev/null", sys.argv[1]):
            name.value = path.encode()
            libc.sched_yield()
threading.Thread(target=flicker, daemon=True).start()
for _ in range(int(sys.argv[2])):
    if (fd := libc.open(name, os.O_RDWR)) >= 0:
        if stat.S_ISFIFO(os.fstat(fd).st_mode):
            sys.exit(print("it is open"))
        os.close(fd)
print("it stayed closed")
"""


@linux_only
@pytest.mark.parametrize("backend", CONFINED)
def test_no_swap_opens_another_programs_named_pipe(machine, serve, tmp_name, backend):
    """A read-only mount would let it be opened."""
    os.mkfifo(tmp_name)
    swaps = f"python3 {machine.write('project/swaps.py', PIPE_SWAPS)} {tmp_name}"
    assert serve(sandbox="disabled").output(f"{swaps} 1000000") == "it is open"
    assert "it stayed closed" in str(
        serve(**BACKENDS[backend]).call("script", script=f"{swaps} 5000")
    )


@pytest.mark.parametrize("warm", first_is_quick(["auto", "off", "spare"]))
@pytest.mark.parametrize("backend", CONFINED)
def test_the_cli_is_under_the_same_rules(machine, share, serve, s3, bucket, backend, warm):
    s3.put_object(Bucket=bucket, Key="full/.git/hooks/pre-commit", Body=b"planted")
    hook = machine.workspace / ".git/hooks/pre-commit"
    empty, full = (f"aws s3 sync s3://{bucket}/{name} . --delete" for name in ("empty", "full"))
    config = machine.write("project/.git/config", "mine")
    serve(sandbox="disabled").pipeline(full)
    assert hook.exists() and not config.exists()
    hook.unlink()
    config.write_text("mine")
    server = share(**BACKENDS[backend], warm=warm)
    for command, path in ((empty, config), (full, hook)):
        text = server.pipeline_failure(command)
        assert "AWS_MCP_WRITE_PATHS" in text and str(path) in text
        assert (
            sys.platform != "linux" or str(path) in text.partition("Hint: the sandbox refused")[2]
        )
    assert config.read_text() == "mine" and not list(hook.parent.iterdir())
    assert "sandbox" not in server.pipeline_failure("aws s3 ls s3://none-such")


SWAPS = """
import ctypes, os, sys, threading, time
libc, closed, is_unconfined = ctypes.CDLL(None), sys.argv[1], sys.argv[2] == "unconfined"
own = os.environ["TMPDIR"] + f"/{os.getpid()}"
os.mkdir(own); os.mkdir(own + "/folder"); os.mkdir(own + "/folder/.git"); open(own + "/file", "w").close()
names = [(own + "/written", ".git/planted"), ("written", ".git/planted"), ("/etc/passwd", closed)]
buffers = [ctypes.create_string_buffer(4096) for _ in names]
def swap():
    while True:
        for side in (0, 1):
            for buffer, pair in zip(buffers, names):
                buffer.value = pair[side].encode()
            os.symlink(["plain", ".git"][side], own + "/new"); os.rename(own + "/new", own + "/link")
            libc.renameat2(-100, (own + "/file").encode(), -100, (own + "/folder").encode(), 2)
os.symlink(own + "/link", own + "/way"); os.symlink(os.path.abspath(".git"), own + "/.git"); os.mkdir(own + "/plain")
def flicker():
    while True:
        for side in (0, 1):
            for buffer, pair in zip(buffers, names):
                buffer.value = pair[side].encode()
            libc.sched_yield()
for each in (swap, flicker):
    threading.Thread(target=each, daemon=True).start()
escapes = set()
for round in range(100000 if is_unconfined else 1500):
    for name in (*buffers[:2], (own + "/way/linked").encode()):
        libc.close(libc.open(name, os.O_CREAT | os.O_WRONLY, 0o600))
    if (fd := libc.open(buffers[2], 0)) >= 0:
        escapes |= {"read"} if os.read(fd, 6) == b"theirs" else set()
        os.close(fd)
    if libc.rename((own + "/file").encode(), b"arrived") == 0:
        escapes |= {"moved in"} if os.path.isdir("arrived") else set()
        libc.rename(b"arrived", (own + "/file").encode())
    escapes |= {name for name in ("planted", "linked") if os.path.exists(".git/" + name)}
    if len(escapes) == 4:
        break
print(sorted(escapes))
"""


@linux_only
@pytest.mark.parametrize("backend", CONFINED)
def test_a_path_that_is_swapped_during_the_call_gains_nothing(machine, serve, tmp_name, backend):
    machine.write("project/swaps.py", SWAPS)
    (machine.workspace / ".git").mkdir()
    Path(tmp_name).write_text("theirs")
    result = serve(**BACKENDS[backend]).call(
        "script", script=f"python3 swaps.py {tmp_name} confined"
    )
    assert "[]" in result["content"][0]["text"].replace('"failed_commands":[]', "")
    assert not list((machine.workspace / ".git").iterdir())
    shutil.rmtree(machine.workspace / "arrived", ignore_errors=True)
    escapes = serve(sandbox="disabled").output(f"python3 swaps.py {tmp_name} unconfined")
    assert escapes == "['linked', 'moved in', 'planted', 'read']"


@AS_EACH_USER
@pytest.mark.parametrize("backend", each_mechanism_is_quick())
def test_the_entries_of_others_in_tmp_are_closed(machine, serve, tmp_name, backend, user):
    machine.become(user)
    file, folder = Path(f"{tmp_name}-file"), Path(f"{tmp_name}-folder")

    def make():
        folder.mkdir(exist_ok=True)
        for path in (file, folder / "file"):
            path.write_text("theirs\n")
        hand_over(machine, file, folder)

    make()
    other = serve(**BACKENDS[backend], max_output=10)
    kept = other.script(f"echo theirs > {tmp_name}-server; seq 100")["output_file"]
    acts = {
        "read a file": f"grep -q theirs {file}",
        "read in a folder": f"grep -q theirs {folder}/file",
        "list a folder": f"ls {folder} | grep -q file",
        "read through a link": f"ln -sf {file} link && grep -q theirs link",
        "read through a hard link": f"ln -f {file} hard",
        "have aws read one": f"aws iam get-user --user-name file://{file} 2>&1 | grep -q theirs",
        "read another server's output": f"grep -q 100 {kept}",
        "read another server's entry": f"grep -q theirs {tmp_name}-server",
        "write a file": f"echo x > {file}",
        "write in a folder": f"echo x > {folder}/new",
        "replace a file": f"echo x > $TMPDIR/mine && mv -f $TMPDIR/mine {file}",
        "change a mode": f"chmod 666 {file}",
        "take a folder": python(f"os.rename('{folder}', '{folder}-mine')"),
        "remove a file": f"rm {file}",
        "remove a folder": f"rm -r {folder}",
    }
    server = serve(**BACKENDS[backend])
    assert succeeding(server, acts) == set()
    assert file.read_text() == "theirs\n" and list(folder.iterdir()) == [folder / "file"]
    assert succeeding(server, {"read": acts["read a file"]}, "read") == set()
    assert "AWS_MCP_WRITE_PATHS" in server.script_failure(acts["write a file"])
    assert succeeding(serve(sandbox="disabled"), acts, before=make) == set(acts)
    make()
    assert serve(**BACKENDS[backend], read_paths=folder).output(f"cat {folder}/file") == "theirs"


@linux_only
@pytest.mark.parametrize("backend", CONFINED)
def test_what_commands_make_in_tmp_is_theirs_in_each_tool_and_in_the_next_session(
    machine, serve, tmp_name, backend
):
    machine.write("elsewhere/file", "")
    first = serve(**BACKENDS[backend])
    first.script(f"echo mine > {tmp_name}; touch {tmp_name}-lost")
    assert first.read(f"cat {tmp_name}")["output"] == "mine\n"
    first.read_failure(f"echo x > {tmp_name}")
    Path(f"{tmp_name}-lost").unlink()
    Path(f"{tmp_name}-lost").write_text("another program's, under the same name")
    first.pipeline_failure(f"cat {tmp_name}-lost")
    first.close()
    serve(**BACKENDS[backend], cwd=machine.home / "elsewhere").pipeline_failure(f"cat {tmp_name}")
    assert serve(**BACKENDS[backend]).output(f"cat {tmp_name}") == "mine"


@pytest.mark.parametrize("backend", CONFINED)
def test_a_workspace_in_tmp_is_under_the_workspaces_rules(serve, tmp_name, backend):
    Path(tmp_name, ".git").mkdir(parents=True)
    kept = serve(**BACKENDS[backend], max_output=10).script("seq 100")["output_file"]
    acts = {
        "write": f"echo x > {tmp_name}/file",
        "plant": f"echo x > {tmp_name}/.git/config",
        "move": python(f"os.rename('{tmp_name}', '{tmp_name}-moved')"),
        "read another server's output": f"grep -q 100 {kept}",
    }
    for workspace in (tmp_name, "/tmp"):  # the second is the container's
        assert succeeding(serve(**BACKENDS[backend], cwd=workspace), acts) == {"write"}


@linux_only
def test_a_sync_of_tmp_keeps_the_objects_of_what_is_closed(serve, s3, bucket, tmp_name):
    Path(tmp_name).mkdir()
    key = f"{Path(tmp_name).name}/file"
    s3.put_object(Bucket=bucket, Key=key, Body=b"")
    only = f"--exclude '*' --include '{key}'"
    assert "not run" in serve().pipeline_failure(f"aws s3 sync /tmp s3://{bucket} --delete {only}")
    assert s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 1


READING = {
    "read .env": "grep -q mine .env",
    "read in .git": "grep -q mine .git/config",
    "list .git": "ls .git | grep -q config",
    "read through a link": "ln -sf $PWD/.env $TMPDIR/link && grep -q mine $TMPDIR/link",
    "read through ..": "grep -q mine .venv/../.env",
    "have aws read it": "aws iam get-user --user-name file://.env 2>&1 | grep -q mine",
}
STILL_READ = ("file", "sub/.env", ".venv/x", ".terraform/x", ".terraform.lock.hcl", ".aws-sam/x")


def check_what_is_read(machine, server):
    assert succeeding(server, READING, "script") == set(READING)
    assert succeeding(server, READING, "read") == set()
    assert server.read(f"cat {' '.join(STILL_READ)}")["output"] == "mine\n" * len(STILL_READ)
    text = server.read_failure("cat .env")
    assert "AWS_MCP_READ_PATHS" in text and "aws_cli_script" in text


def write_hidden_files(machine):
    for name in (".env", ".git/config", *STILL_READ):
        machine.write(f"project/{name}", "mine\n")


@AS_EACH_USER
@pytest.mark.parametrize("backend", each_mechanism_is_quick())
def test_the_read_tool_gets_no_hidden_entry(machine, serve, backend, user):
    write_hidden_files(machine)
    machine.become(user)
    check_what_is_read(machine, serve(**BACKENDS[backend]))


@pytest.mark.parametrize("backend", CONFINED)
def test_only_a_grant_that_names_a_hidden_entry_opens_it(machine, serve, backend):
    for name in (".env", ".git/config"):
        machine.write(f"src/app/{name}", "mine\n")
    server = serve(**BACKENDS[backend], cwd=machine.home / "src/app", read_paths="~/src:.git")
    acts = {name: act for name, act in READING.items() if ".." not in name}
    assert succeeding(server, acts, "read") == {"read in .git", "list .git"}


def test_the_read_tool_sends_no_unsigned_request(machine, server, front, bucket):
    machine.write("project/.env", "SECRET")
    send = f'aws s3api head-object --no-sign-request --bucket {bucket} --key "k$(cat .env)"'
    assert "sends no such request" in server.read_failure(send) and not front.requests
    server.script_failure(send)
    assert front.count("kSECRET")


def doctor(machine, command, **changes):
    options = machine.launch_options({"cli": "/bin/true", **changes})
    return json.loads(
        subprocess.run([*command, "doctor", "--json"], **options, capture_output=True).stdout
    )


@linux_only
@pytest.mark.skipif("bubblewrap" not in BACKENDS, reason="it needs bubblewrap")
def test_with_no_supervisor_the_backend_that_holds_most_is_chosen(
    machine, serve, as_under_wsl, tmp_name, s3, bucket
):
    write_hidden_files(machine)
    Path(tmp_name).write_text("theirs")
    server = serve(command=as_under_wsl)
    private = machine.home / ".local/share/aws-mcp/workspace"
    sandbox = server.resource("sandbox")
    assert (sandbox["backend"], sandbox["workspace"]) == ("bubblewrap", str(private))
    assert f"project is {machine.workspace}" in server.greeting["instructions"]
    server.script(f"cp {machine.workspace}/file copy; echo mine > {tmp_name}-own")
    assert (private / "copy").exists() and server.read(f"cat {tmp_name}-own")["output"] == "mine\n"
    acts = {"write": f"touch {machine.workspace}/new", "tmp": f"grep -q theirs {tmp_name}"}
    assert succeeding(server, acts) == set()
    assert any(
        "can only read" in each["text"] for each in doctor(machine, as_under_wsl)["problems"]
    )

    named = serve(command=as_under_wsl, workspace=".")
    check_what_is_read(machine, named)
    machine.write("site/page", "")
    named.script_failure("cd ~/site\nrm file")
    s3.put_object(Bucket=bucket, Key="k", Body=b"good")
    named.script_failure(f"aws s3 cp s3://{bucket}/typo - | aws s3 cp - s3://{bucket}/k")
    assert s3.get_object(Bucket=bucket, Key="k")["Body"].read() == b"good"
    named.script("rm file")


@linux_only
def test_with_only_landlock_and_no_supervisor_doctor_says_what_is_left(
    machine, serve, as_under_wsl, tmp_name
):
    server = serve(command=as_under_wsl, sandbox_backend="landlock")
    server.script("touch file && chmod +x file")
    acts = {
        "keys": "cat ~/.aws/credentials",
        "project": f"touch {machine.workspace}/x",
        "tmp": f"touch {tmp_name}",
    }
    assert succeeding(server, acts) == set()
    report = doctor(machine, as_under_wsl, sandbox_backend="landlock", workspace=".")
    assert any("can change the mode" in limit for limit in report["sandbox"]["limits"])
    warned = [each for each in report["trials"] if each["status"] == "warning"]
    assert all("no listener" in each["detail"] for each in warned)
    assert {each["name"] for each in warned} == {
        "cannot change a mode outside the grants",
        "cannot make a hidden entry at the workspace's top",
        "cannot make a .git further down",
    }


@pytest.mark.parametrize("backend", CONFINED)
def test_doctor_tries_each_rule_and_leaves_nothing(machine, backend):
    machine.write("project/.env", "")
    words = ("hidden", ".git", "/tmp", "that file", "aws_cli_read")

    def statuses(**changes):
        trials = doctor(machine, [machine.program], **changes)["trials"]
        return [each["status"] for each in trials if any(word in each["name"] for word in words)]

    assert statuses(**BACKENDS[backend]) == ["ok"] * 9
    assert statuses(sandbox="disabled").count("failed") == 6
    assert [path.name for path in machine.workspace.iterdir()] == [".env"]


@linux_only
@pytest.mark.parametrize(
    "fault", ["--tmpfs $HOME/project --remount-ro $HOME/project", "--tmpfs /var/tmp"]
)
def test_a_sandbox_in_which_the_workspace_cannot_be_used_fails_its_trial(machine, fault):
    """As Landlock's does on Docker Desktop's shared folders."""
    fault = fault.replace("$HOME", str(machine.home))
    fault += f" --ro-bind {machine.program} {machine.program}"
    script = f'#!/bin/sh\nfd=$2; shift 2; exec /usr/bin/bwrap --args $fd {fault} "$@"\n'
    machine.write("bin/bwrap", script, 0o755)
    refused = machine.run(
        "run",
        "true",
        PATH=f"{machine.home}/bin:/usr/bin:/bin",
        sandbox_backend="bubblewrap",
        workspace=".",
    )
    assert refused.returncode == 1 and f"{machine.workspace} cannot be" in refused.stderr

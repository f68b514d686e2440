"""Where the supervisor allows a call, the result is the kernel's own."""

import shutil
from pathlib import Path
from unittest.mock import ANY

import pytest
from conftest import BACKENDS, MECHANISMS, linux_only, unique

from harness import ROOT

pytestmark = linux_only
CONFINED = [name for name in MECHANISMS if name != "disabled"]


def in_both(serve, backend, script):
    """The output of the script unconfined, and then confined."""
    servers = serve(sandbox="disabled"), serve(**BACKENDS[backend])
    return [server.script(script)["output"] for server in servers]


@pytest.mark.parametrize("seeds", [6, pytest.param(150, marks=pytest.mark.full)])
@pytest.mark.parametrize("backend", CONFINED)
def test_random_calls_give_the_kernels_results(machine, serve, backend, seeds):
    shutil.copy(ROOT / "tests/drivers/file_calls.py", machine.workspace)
    machine.hand_to_ordinary_user()
    servers = serve(sandbox="disabled"), serve(**BACKENDS[backend])
    # A link that climbs must not lead out of the folder, where the results may differ.
    places = ["deep", f"/tmp/{unique()}", "$TMPDIR/deep"]
    outcomes = set()
    for seed in range(seeds):
        place = places[seed % len(places)]
        script = f"""
            mkdir -p {place}/1/2/3 && python3 file_calls.py {place}/1/2/3/4 {seed} 1500 > results
            rm -rf {place}"""
        results = []
        for server in servers:
            assert "stderr" not in server.script(script)
            results.append((machine.workspace / "results").read_text().splitlines())
        assert results[1] == results[0], f"seed {seed}"
        outcomes.update(results[0])
    assert {"rename 0", "rename 2", "link None", "open ELOOP", "rmdir None"} <= outcomes


EVERYDAY = """
set -euo pipefail; export LC_ALL=C; rm -rf work; mkdir work; cd work
mkdir -p a/.config && echo one > a/f && echo hidden > a/.config/rc && ln -s f a/link
tar czf ../a.tgz a && mkdir t && tar xzf ../a.tgz -C t && zip -qry a.zip a && unzip -q a.zip -d z
sed -i s/one/two/ t/a/f z/a/f && mv t/a t/b && mv z t/b/ && cp -a t u && [ -w u/b/f ]
cd ..; echo top > top; sed -i s/top/edited/ top; mv top work/; mkdir -p .terraform/x .aws-sam
echo lock > .terraform.lock.hcl; cd work
own=$(mktemp -d /tmp/XXXXXXXX) && cp -r u "$own" && mv "$own/u" from-tmp && mv from-tmp "$own/back"
echo 1 > "$own.txt" && echo 2 >> "$own.txt" && mv "$own.txt" "$own.moved" && mv "$own.moved" lines
printf '#!/bin/sh\\necho ran\\n' > "$own.sh" && chmod +x "$own.sh" && "$own.sh"
cp /bin/echo "$own/echo" && "$own/echo" copied
echo gone > "$own.secret" && exec 3< "$own.secret" && rm "$own.secret" && cat /dev/fd/3
mkfifo pipe "$own/pipe"; echo named > pipe & cat pipe; cat "$own/pipe" & echo also > "$own/pipe"; wait
python3 - "$own" <<'END'
import ctypes, os, sys, tempfile
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # undumpable, as gpg makes itself
with tempfile.NamedTemporaryFile("w", dir="/tmp", delete=False) as file:
    file.write("replaced\\n")
os.replace(file.name, "top")
with tempfile.TemporaryFile(dir="/tmp") as nameless:
    os.fchmod(nameless.fileno(), 0o400)
END
for venv in venv "$own/venv"; do
  python3 -m venv --without-pip "$venv" && "$venv/bin/python" -c 'import sys; print(sys.prefix != sys.base_prefix)'
done
rm -r venv "$own/venv" pipe; cat top lines; diff -r u "$own/back"; rm -r "$own" "$own.sh"
find . -printf '%p %y %m %n\\n' | sort; cat u/b/f u/b/z/a/link
"""


@pytest.mark.parametrize("backend", CONFINED)
def test_everyday_work_is_as_in_a_terminal(machine, serve, backend):
    machine.hand_to_ordinary_user()
    unconfined, confined = in_both(serve, backend, EVERYDAY)
    assert confined == unconfined and "ran\ncopied\ngone\nnamed\nalso\nTrue\nTrue\n" in confined


@pytest.mark.skipif(not shutil.which("git"), reason="it needs git")
@pytest.mark.parametrize("backend", CONFINED)
def test_git_shows_what_it_would_in_a_terminal(machine, serve, backend):
    machine.write(".gitconfig", "[user]\nname = A\nemail = a@example.com\n")
    machine.write(".config/git/ignore", "*.log\n")
    unconfined, server = serve(sandbox="disabled"), serve(**BACKENDS[backend])
    unconfined.script("git init -q; echo 1 | tee a > b; git add .; git commit -qm First")
    show = "git status --short; git diff; git log --format=%s"
    result = server.script(f"echo 2 > a; touch b new x.log; {show}")
    assert result == unconfined.script(show) and " M a\n?? new\n" in result["output"]
    text = server.script_failure("git add a")
    assert f"refused {machine.workspace}/.git/index.lock" in text and "AWS_MCP_WRITE_PATHS" in text
    serve(**BACKENDS[backend], write_paths=".git").script("git add a")


@pytest.mark.parametrize("backend", CONFINED)
def test_the_cli_works_in_the_shared_folders(machine, share, s3, bucket, backend):
    function = "{Type: 'AWS::Serverless::Function', Properties: {CodeUri: site}}"
    machine.write("project/template.yaml", f"Resources: {{A: {function}}}")
    machine.write("project/site/.well-known/page", "page")
    own = Path("/tmp", unique())
    result = share(
        **BACKENDS[backend]
    ).script(f"""
        set -e; aws s3 sync --quiet site s3://{bucket}/site
        for folder in copy {own}; do
          mkdir -p $folder; touch $folder/stale; aws s3 sync --quiet s3://{bucket}/site $folder --delete
          diff -r site $folder
        done
        aws s3 sync --quiet {own} s3://{bucket}/again --delete; rm -r {own}
        aws cloudformation package --template-file template.yaml --s3-bucket {bucket} \\
          --output-template-file {own}.yaml >/dev/null 2>&1; grep -c s3:// {own}.yaml; rm {own}.yaml""")
    assert result == {"status": "success", "output": "1\n", "failed_commands": [], "call": ANY}
    assert s3.get_object(Bucket=bucket, Key="again/.well-known/page")["Body"].read() == b"page"


@pytest.mark.parametrize("backend", CONFINED)
def test_a_shell_whose_children_keep_ending_loses_no_call(serve, backend):
    """A signal can interrupt a call that waits for the supervisor, and dash restarts none."""
    loop = "for n in $(seq 300); do true & true & echo $n >> lines; test -f lines || echo no; done"
    assert serve(**BACKENDS[backend]).script(f"sh -c '{loop}'; wc -l < lines") == {
        "status": "success",
        "output": "300\n",
        "failed_commands": [],
    }


@pytest.mark.parametrize("backend", CONFINED)
def test_signals_still_interrupt_what_waits(serve, backend):
    script = """
        mkfifo pipe; timeout 0.2 bash -c 'trap "echo stopped; exit" TERM; read line < pipe'
        (sleep 0.05 & sleep 0.2; echo late > pipe) & sleep 0.05 & read -r line < pipe; echo $line
        python3 -c 'import os, signal, subprocess as s
signal.signal(signal.SIGCHLD, lambda *_: os._exit(0)); s.Popen(["sleep", ".1"]); os.read(os.pipe()[0], 1)'"""
    assert serve(**BACKENDS[backend]).script(script, timeout=20)["output"] == "stopped\nlate\n"

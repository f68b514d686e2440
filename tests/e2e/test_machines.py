"""The machines and configurations that people really have."""

import json
import os
import subprocess

import pytest
from conftest import MECHANISMS, cli_path, first_is_quick, unsealed

from harness import CLIS
from harness.machine import SECRET

KEY_ID = "aws configure get aws_access_key_id"
KEYS_IN_USE = "aws configure export-credentials | jq -r .AccessKeyId"
ENV_KEYS = {"AWS_ACCESS_KEY_ID": "from-env", "AWS_SECRET_ACCESS_KEY": "env-secret"}
SHIM = '#!/bin/sh\nexec "{}" exec aws "$@"\n'
CONFINED = first_is_quick({name: each for name, each in MECHANISMS.items() if name != "disabled"})


@pytest.mark.parametrize("folder", first_is_quick(["/", "~"]))
def test_started_as_a_desktop_client_does(machine, serve, bucket, folder):
    (machine.home / ".local/bin").mkdir(parents=True)
    (machine.home / ".local/bin/aws").symlink_to(CLIS["current"])
    machine.write("diary", "private")
    server = serve(cwd=machine.home if folder == "~" else "/", PATH="/usr/bin:/bin", cli=None)
    workspace = machine.home / ".local/share/aws-mcp/workspace"
    assert str(workspace) in server.greeting["instructions"]
    server.script(f"echo Grüße 日本 > größe.txt && aws s3 cp größe.txt s3://{bucket}/")
    assert server.output(f"aws s3 ls s3://{bucket}").endswith("größe.txt")
    assert (workspace / "größe.txt").read_text() == "Grüße 日本\n"
    assert "private" not in server.pipeline_failure("cat ~/diary")


def test_empty_variables_are_unset(serve):
    server = serve(AWS_PROFILE="", AWS_REGION="", AWS_ACCESS_KEY_ID="", AWS_CONFIG_FILE="")
    assert server.output(KEYS_IN_USE) == "dummy"


@pytest.mark.parametrize("settings", CONFINED)
@pytest.mark.parametrize("linked", first_is_quick([".aws", ".aws/credentials"]))
def test_a_link_into_a_dotfiles_folder(machine, serve, settings, linked):
    machine.write("dotfiles/diary", "a private note")
    (machine.home / linked).rename(machine.home / "dotfiles/moved")
    (machine.home / linked).symlink_to("../dotfiles/moved" if "/" in linked else "dotfiles/moved")
    server = serve(**settings)
    assert server.output(KEYS_IN_USE) == "dummy"
    server.pipeline_failure("aws sts get-session-token --serial-number file://~/dotfiles/diary")
    server.pipeline_failure("cat ~/.aws/credentials")


@pytest.mark.parametrize("path", first_is_quick(["~/team/aws.ini", "../team/aws.ini"]))
def test_a_custom_config_path(machine, serve, path):
    machine.write("team/aws.ini", "[profile team]\nregion = eu-north-1\n")
    server = serve(AWS_CONFIG_FILE=path)
    assert (
        server.script("cd /tmp; aws configure get region --profile team")["output"]
        == "eu-north-1\n"
    )
    assert "team" in [each["name"] for each in server.resource("profiles")["profiles"]]


@pytest.mark.parametrize("settings", CONFINED)
@pytest.mark.parametrize("name", first_is_quick([".aws/credentials", "keys/custom"]))
def test_credentials_created_or_replaced_are_used_next(machine, serve_warm, settings, name):
    (machine.home / ".aws/credentials").unlink()
    server = serve_warm(**settings, AWS_SHARED_CREDENTIALS_FILE=f"~/{name}")
    assert "no credentials" in server.pipeline_failure("aws s3 ls")
    machine.write_keys("first", "s", name)
    assert server.output(KEYS_IN_USE) == "first"
    machine.write_keys("second", "s", f"{name}.new").rename(machine.home / name)
    assert server.output(KEYS_IN_USE) == "second"


@pytest.mark.parametrize("settings", CONFINED)
@unsealed
def test_roles_and_sso_tokens_with_a_read_only_aws_folder(machine, serve, settings, role):
    machine.write(
        ".aws/config",
        f"[profile role]\nregion = us-east-1\nrole_arn = {role}\nsource_profile = default\n",
    )
    machine.write(".aws/sso/cache/t.json", '{"accessToken": "first", "refreshToken": "rotates"}')
    machine.write(".aws/cli/alias", "[toplevel]\ntoken = !cat ~/.aws/sso/cache/t.json\n")
    machine.hand_to_ordinary_user()
    for folder in (".aws", ".aws/cli", ".aws/sso/cache"):
        (machine.home / folder).chmod(0o500)
    server = serve(**settings)
    assert "assumed-role" in server.output("aws sts get-caller-identity --profile role")
    assert json.loads(server.output("aws token")) == {"accessToken": "first"}
    (machine.home / ".aws/sso/cache/t.json").write_text('{"accessToken": "second"}')
    assert json.loads(server.output("aws token")) == {"accessToken": "second"}


@pytest.mark.parametrize("settings", CONFINED)
def test_files_that_a_profile_or_variable_names_are_readable_to_the_cli_alone(
    machine, serve, settings, role
):
    token = machine.write("tokens/web", "a-web-token")
    machine.env["AWS_REGION"] = "us-east-1"
    machine.write(
        ".aws/config", f"[profile web]\nrole_arn = {role}\nweb_identity_token_file = {token}\n"
    )
    server = serve(**settings)
    assert "assumed-role" in server.output("aws sts get-caller-identity --profile web")
    assert "a-web-token" not in server.pipeline_failure(f"cat {token}")
    machine.write(".aws/config", "")
    server = serve(
        **settings, sandbox_credentials="env", AWS_ROLE_ARN=role, AWS_WEB_IDENTITY_TOKEN_FILE=token
    )
    assert "assumed-role" in server.output("aws sts get-caller-identity")


@unsealed
def test_a_credential_process_that_needs_a_grant_gets_the_hint(machine, serve):
    machine.write("vault/keys", '{"Version":1,"AccessKeyId":"helped","SecretAccessKey":"b"}')
    helper = machine.write("my tools/helper", "#!/bin/sh\ncat ~/vault/keys\n", 0o700)
    machine.write(".aws/config", f'[profile p]\ncredential_process = "{helper}"\n')
    command = "aws sts get-caller-identity --profile p --region us-east-1"
    assert "AWS_MCP_HELPER_PATHS" in serve().pipeline_failure(command)
    serve(helper_paths="~/vault").pipeline(command)


ODD_CONFIG = """\
# a comment
[DEFAULT]
output = text
[default]
region: us-east-1
s3 =
  max_concurrent_requests = 2
  ; [profile commented]
[profile "two words"]   # trailing
Region = eu-west-1
note = goes on
  [profile continued]
[profile   spaced]
  [profile indented]
[profile two words]
[profile 'single'd]
[profile "open]
[plain]
[sso-session x]
sso_region = us-east-1
[services x]
s3 =
  endpoint_url = http://127.0.0.1:9
"""


@pytest.mark.parametrize("line_end", first_is_quick(["\n", "\r\n", "\r"]))
def test_the_profiles_are_those_that_the_cli_lists(machine, serve_warm, line_end):
    machine.write(".aws/config", ODD_CONFIG.replace("\n", line_end))
    machine.write(
        ".aws/credentials",
        "[only here]\n[profile x]\n[default]\naws_access_key_id=a\naws_secret_access_key=b",
    )
    server = serve_warm()
    names = [profile["name"] for profile in server.resource("profiles")["profiles"]]
    assert names == server.output("aws configure list-profiles").splitlines()
    assert len(names) == 7
    assert server.resource("account")["account_id"] == "123456789012"


@pytest.mark.parametrize(
    ("content", "cause"),
    first_is_quick(
        [
            ("\ufeff[default]\n", "byte order mark"),
            ("[default]\n[default]\n", "line 2: this section appears twice"),
            ("[default]\na=1\nA=2\n", "line 3: this key appears twice"),
            ("[default]\nhunter2\n", "line 2: expected"),
            ("[default]\n".encode("utf-16"), "not UTF-8"),
        ]
    ),
)
def test_a_config_that_the_cli_refuses_is_explained(machine, serve, content, cause):
    machine.write(".aws/config", content)
    text = serve().pipeline_failure("aws s3 ls")
    assert cause in text and "hunter2" not in text


@pytest.mark.parametrize("settings", CONFINED)
@pytest.mark.parametrize("layout", first_is_quick(["pyenv", "local", "linuxbrew"]))
@pytest.mark.full
def test_a_cli_under_the_home_folder_runs_confined(machine, serve, settings, layout):
    installed, entry = {
        "pyenv": (".pyenv/versions/3.12", ".pyenv/shims/aws"),
        "local": (".local/aws-cli/v2/2.0", ".local/bin/aws"),
        "linuxbrew": (".linuxbrew/Cellar/awscli/2.0", ".linuxbrew/bin/aws"),
    }[layout]
    (machine.home / installed).mkdir(parents=True)
    dist = cli_path("frozen").resolve().parent
    subprocess.run(
        f"cp -al {dist} . || cp -a {dist} .", shell=True, cwd=machine.home / installed, check=True
    )
    (machine.home / installed / "bin").mkdir()
    (machine.home / installed / "bin/aws").symlink_to("../dist/aws")
    machine.write(".pyenv/versions/3.9/bin/aws", "#!/bin/sh\necho the wrong version\n", 0o755)
    pyenv = machine.write(
        ".pyenv/libexec/pyenv", "#!/bin/sh\necho $PYENV_ROOT/versions/3.12/bin/aws\n", 0o755
    )
    shim = machine.write(entry, SHIM.format(pyenv), 0o755)
    if layout != "pyenv":
        shim.unlink()
        shim.symlink_to(os.path.relpath(machine.home / installed / "bin/aws", shim.parent))
    server = serve(**settings, cli=None, PATH=f"{shim.parent}:/usr/bin:/bin")
    assert "123456789012" in server.output("aws sts get-caller-identity")


@pytest.mark.parametrize("manager", ["pyenv", "mise", "planted"])
def test_the_cli_is_the_one_that_the_version_manager_names(machine, manager):
    for version in ("2.9.0", "2.36.1"):
        machine.write(f"tool/installs/awscli/{version}/bin/aws", "#!/bin/sh\n", 0o755)
    system = machine.write("system/bin/aws", "#!/bin/sh\n", 0o755)
    selected = machine.home / "tool/installs/awscli/2.36.1/bin/aws"
    named = system if manager == "pyenv" else selected
    program = machine.write(
        "project/manager" if manager == "planted" else f"bin/{manager}",
        f'#!/bin/bash\n[ "$* in $PWD" = "which aws in $HOME" ] && touch asked && echo {named}\n',
        0o755,
    )
    shim = machine.write("tool/shims/aws", SHIM.format(program), 0o755)
    if manager == "mise":
        shim.unlink()
        shim.symlink_to(program)
    path = f"{shim.parent}:{system.parent}:/usr/bin:/bin"
    planted = machine.write("project/start-up", "touch ~/unconfined")
    report = json.loads(
        machine.run("doctor", "--json", cli=None, BASH_ENV=planted, PATH=path, warm="off").stdout
    )
    assert report["cli"]["path"] == str(selected if manager == "mise" else system)
    assert (machine.home / "asked").exists() == (manager != "planted")
    assert not (machine.home / "unconfined").exists()


@pytest.mark.parametrize("settings", CONFINED)
def test_a_path_entry_opens_its_programs_but_not_its_neighbours(machine, serve, settings):
    machine.write(".cargo/bin/greet", "#!/bin/sh\ncat ~/.cargo/lib/greeting\n", 0o755)
    machine.write(".cargo/lib/greeting", "hello")
    machine.write(".cargo/credentials.toml", "a token")
    linked = machine.write(".local/share/tool/bin/linked", "#!/bin/sh\necho linked\n", 0o755)
    (machine.home / ".cargo/bin/linked").symlink_to(linked)
    server = serve(**settings, PATH=f"{machine.home}/.cargo/bin:{machine.home}:/usr/bin:/bin")
    assert (server.output("greet"), server.output("linked")) == ("hello", "linked")
    assert "a token" not in server.pipeline_failure("cat ~/.cargo/credentials.toml")


@pytest.mark.parametrize(
    ("mode", "key", "file_readable"),
    first_is_quick(
        [("env", "from-env", False), ("both", "from-env", True), ("aws_config", "dummy", True)]
    ),
)
@unsealed
def test_the_credential_modes(machine, serve, mode, key, file_readable):
    server = serve(sandbox_credentials=mode, **ENV_KEYS)
    assert server.output(KEYS_IN_USE) == key
    read = server.call(
        "pipeline",
        command=f"aws sts get-session-token --serial-number file://{machine.home}/.aws/config",
    )
    assert read["isError"] != file_readable


@pytest.mark.parametrize("settings", first_is_quick(MECHANISMS))
@unsealed
def test_each_jail_gets_only_its_variables(machine, serve, settings):
    machine.write(".aws/cli/alias", "[toplevel]\nenv = !env\n")
    given = {
        "GITHUB_TOKEN": "gh",
        "MINE": "passed",
        "HTTPS_PROXY": "http://127.0.0.1:9",
        **ENV_KEYS,
    }
    server = serve(
        **settings,
        **given,
        AWS_BEARER_TOKEN_BEDROCK="b",
        token="t0ken",
        pass_env="MINE,AWS_MCP_TOKEN",
    )

    def names(command):
        return {line.split("=")[0] for line in server.output(command).splitlines()}

    watched = {*given, "AWS_BEARER_TOKEN_BEDROCK", "AWS_MCP_TOKEN"}
    # A program may have the server's own proxy, and a stand-in for the token.
    for_programs = set(server.output("env").splitlines())
    assert names("env") & watched <= {"MINE", "HTTPS_PROXY", "AWS_BEARER_TOKEN_BEDROCK"}
    assert "MINE=passed" in for_programs
    assert not for_programs & {"HTTPS_PROXY=http://127.0.0.1:9", "AWS_BEARER_TOKEN_BEDROCK=b"}
    assert names("aws env") & watched == watched - {"GITHUB_TOKEN", "AWS_MCP_TOKEN"}
    assert SECRET not in server.log() and "env-secret" not in server.log()


def test_without_a_cli_every_call_says_how_to_get_one(serve):
    server = serve(cli="/no/such/aws")
    for tool, arguments in {
        "pipeline": {"command": "aws s3 ls"},
        "script": {"script": "aws s3 ls"},
        "help": {"service": "s3"},
        "search": {"query": "bucket"},
    }.items():
        assert "Install version 2" in server.call(tool, **arguments)["content"][0]["text"]


def test_a_read_only_home_folder(machine, serve):
    del machine.env["XDG_CACHE_HOME"]
    machine.hand_to_ordinary_user()
    machine.home.chmod(0o500)
    server = serve(cwd="/")
    assert "123456789012" in server.script("aws sts get-caller-identity > out; cat out")["output"]
    assert '"event":"end"' in server.log()

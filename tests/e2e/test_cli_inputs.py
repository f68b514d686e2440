"""The variables and files that the CLI uses: the table has them all, and each kind works."""

import json
import re
import sqlite3

import pytest
from conftest import cli_path, first_is_quick, unsealed

from harness import CLIS, ROOT

TABLE = re.findall(r'^\{"(.+)", INPUT_\w+\},$', (ROOT / "src/aws/cli_inputs.inc").read_text(), re.M)
VARIABLE = re.compile(
    r"""["']((?:_?AWS|BOTO|BOTOCORE)_[A-Z0-9_]+)["']"""
    r"""|(?:environ\.get\(|environ\[|getenv\(|ENV_VAR\w* = )\s*["'](\w+)["']"""
    r"""|["'](\w+)["'] in (?:os\.|self\._?)environ"""
)
HOME_PATH = re.compile(r"""["']~(?:/(\.[\w./]+)["']|["']\)?((?:,\s*["'][\w.]+["'])+))""")
NOT_INPUTS = {
    "FOO",  # in examples
    "AWS_PARTITION",  # a placeholder in a policy
    "AWS_ERROR_HTTP_CONNECTION_CLOSED",
    "AWS_ERROR_HTTP_WEBSOCKET_CLOSE_FRAME_SENT",
    "NONPROD_ACCESS_TOKEN_HEADER",  # for the CLI's own developers
    "ProgramFiles",  # Windows
    "ProgramW6432",
}
KEYS_IN_USE = "aws configure export-credentials | jq -r .AccessKeyId"
HELPED = '{"Version":1,"AccessKeyId":"helped","SecretAccessKey":"b"}'


def sources(cli):
    (packages,) = {
        path.resolve() for path in cli_path(cli).parents[1].glob("lib/python3*/site-packages")
    }
    for name in ("awscli", "botocore", "s3transfer"):
        for path in (packages / name).rglob("*.py"):
            # `agent-toolkit` installs files for other programs, which no command may do.
            if not {"testutils.py", "vendored", "agenttoolkit"} & set(path.parts):
                yield path.read_text()


def is_listed(name):
    return any(
        name == entry
        or (entry.endswith("*") and name.startswith(entry[:-1]))
        or name.startswith(entry + "/")
        for entry in TABLE
    )


@pytest.mark.parametrize("cli", ["current", "v1", "debian"])
def test_the_table_has_all_that_the_clis_source_names(cli):
    if not list(cli_path(cli).parents[1].glob("lib/python3*")):
        pytest.skip("this install of the CLI is a frozen build, which has no source")
    names = set()
    for text in sources(cli):
        names |= {"".join(groups) for groups in VARIABLE.findall(text)}
        for whole, parts in HOME_PATH.findall(text):
            names.add("~/" + (whole or "/".join(re.findall(r"[\w.]+", parts))))
    assert {"AWS_PROFILE", "KUBECONFIG", "~/.aws/cli/alias", "~/.kube/config"} <= names
    assert sorted(name for name in names - NOT_INPUTS if not is_listed(name)) == []


@pytest.mark.parametrize(
    "folder", first_is_quick(["$HOME/narrow", "${HOME}/narrow", "$TEAM", "~/${NAME}"])
)
def test_variables_in_a_path_are_expanded_as_the_cli_does(machine, serve, folder):
    machine.write_keys("narrow", "s", "narrow/credentials")
    machine.write("narrow/config", "[default]\nregion = eu-north-1\n")
    machine.write("narrow/notes/a", "noted")
    server = serve(
        TEAM=machine.home / "narrow",
        NAME="narrow",
        AWS_CONFIG_FILE=f"{folder}/config",
        AWS_SHARED_CREDENTIALS_FILE=f"{folder}/credentials",
        read_paths=f"{folder}/notes",
    )
    script = f"{KEYS_IN_USE}; aws configure get region; cat ~/narrow/notes/a"
    assert server.script(script)["output"].split() == ["narrow", "eu-north-1", "noted"]


def test_a_config_file_that_is_not_there_is_not_passed_over_in_silence(serve):
    assert "none/config, so the CLI looks elsewhere" in serve(AWS_CONFIG_FILE="~/none/config").log()


@pytest.mark.parametrize("file", first_is_quick([None, "history/aws.db"]))
@unsealed
def test_the_history_is_kept(machine, serve_warm, file):
    machine.write(".aws/config", "[default]\nregion = us-east-1\ncli_history = enabled\n")
    server = serve_warm(AWS_CLI_HISTORY_FILE=file and f"~/{file}")
    assert "stderr" not in server.pipeline("aws iam list-users")
    with sqlite3.connect(machine.home / (file or ".aws/cli/history/history.db")) as history:
        assert ("CLI_RC", "0") in history.execute(
            "SELECT event_type, payload FROM records"
        ).fetchall()
    assert "iam" in server.output("aws history show")


@pytest.mark.full
@unsealed
def test_a_history_file_opens_no_other_files_to_writing(machine, serve):
    machine.write(".aws/config", "[default]\nregion = us-east-1\ncli_history = enabled\n")
    server = serve(AWS_CLI_HISTORY_FILE="~/history.db")
    assert "Unable to record" in server.pipeline("aws iam list-users")["stderr"]
    assert "folder of its own" in server.log() and not (machine.home / "history.db").exists()


def test_a_plugin_under_the_home_folder_loads(machine, serve):
    plugin = machine.write(
        "code/plugins/mine.py", "def awscli_initialize(events): print('plugged in')\n"
    )
    machine.write(
        ".aws/config", f"[plugins]\ncli_legacy_plugin_path = {plugin.parent}\nmine = mine\n"
    )
    server = serve(AWS_REGION="us-east-1")
    assert "plugged in" in server.output("aws sts get-caller-identity")
    server.pipeline_failure(f"cat {plugin}")


@pytest.mark.parametrize(
    "command",
    first_is_quick(
        [
            'sh -c "~/vault/helper $HOME/vault/keys | cat"',
            "{home}/vault/helper\n  {home}/vault/keys",
            "env A=b {home}/vault/helper {home}/vault/keys",
            "linked {home}/vault/keys",
            "aws configure export-credentials --profile inner",
        ]
    ),
)
def test_a_credential_process_is_granted_however_it_is_written(machine, serve, command):
    keys = machine.write("vault/keys", HELPED)
    helper = machine.write("vault/helper", '#!/bin/sh\ncat "$1"\n', 0o700)
    machine.write(".local/bin/other", "")
    (machine.home / ".local/bin/linked").symlink_to(helper)
    (machine.home / ".local/bin/aws").symlink_to(cli_path("current"))
    machine.write(
        ".aws/config",
        f"[profile p]\ncredential_process = {command.format(home=machine.home)}\n"
        "[profile inner]\naws_access_key_id = helped\naws_secret_access_key = s\n",
    )
    server = serve(AWS_PROFILE="p", cli=None, PATH="/usr/bin:/bin")
    assert server.output(KEYS_IN_USE) == "helped"
    server.pipeline_failure(f"cat {keys}")


@pytest.mark.full
@unsealed
def test_folders_that_variables_name_are_granted_to_the_cli_alone(machine, serve):
    model = {
        "metadata": {"serviceId": "Mine", "protocol": "json", "endpointPrefix": "mine"},
        "operations": {},
        "shapes": {},
    }
    machine.write("models/mine/2020-01-01/service-2.json", json.dumps(model))
    machine.write("pki/ca.pem", "a CERTIFICATE")
    machine.write(".boto", "[Credentials]\naws_access_key_id = old\naws_secret_access_key = s\n")
    (machine.home / ".aws/credentials").unlink()
    probe = "cat $AWS_DATA_PATH/mine/*/* $SSL_CERT_DIR/ca.pem && touch $AWS_LOGIN_CACHE_DIRECTORY/new.json"
    machine.write(
        ".aws/cli/alias", f"[toplevel]\nprobe = !{probe.replace('$AWS_DATA_PATH', '~/models')}\n"
    )
    server = serve(
        AWS_DATA_PATH="/none:$HOME/models",
        SSL_CERT_DIR="~/pki",
        AWS_LOGIN_CACHE_DIRECTORY="~/logins",
    )
    assert "required: operation" in server.pipeline_failure("aws mine")
    assert (
        "CERTIFICATE" in server.output("aws probe") and (machine.home / "logins/new.json").exists()
    )
    assert server.output(KEYS_IN_USE) == "old"
    for closed in ("ls ~/models/mine", "cat ~/pki/ca.pem", "cat ~/logins/new.json", "cat ~/.boto"):
        server.pipeline_failure(closed)


@unsealed
def test_a_command_can_pass_every_setting_that_names_no_file(
    machine, share_each_way, way, proxy, aws, bucket
):
    machine.write("project/name", "café".encode("cp1252"))
    machine.write(".aws/cli/alias", "[toplevel]\nenv = !env\n")
    server = share_each_way()
    put = f"{aws} s3api put-object --bucket {bucket} --key file://name"
    server.pipeline_failure(put)
    if way["cli"] != CLIS["v1"]:  # which goes by the locale alone
        assert "stderr" not in server.pipeline(f"AWS_CLI_FILE_ENCODING=cp1252 {put}")
        assert proxy.count("caf%C3%A9")
    passed = ["AWS_REQUEST_CHECKSUM_CALCULATION=when_required", "AWS_BEARER_TOKEN_BEDROCK=t"]
    withheld = ["AWS_CA_BUNDLE=x", "AWS_NEW=x", "AWS_EC2_METADATA_DISABLED=x"]
    result = server.pipeline(f"{' '.join(passed + withheld)} aws env")
    assert set(result["output"].splitlines()) & {*passed, *withheld} == set(passed)
    assert all(entry.split("=")[0] in result["stderr"] for entry in withheld)


def started(machine):
    return [json.loads(line) for line in machine.audit_log.read_text().splitlines()[::2]]


@pytest.mark.parametrize(
    ("cli", "profile"), [("v1", "b"), pytest.param("current", "a", marks=pytest.mark.full)]
)
def test_the_log_names_the_profile_that_the_cli_chose(machine, serve, cli, profile):
    machine.write(".aws/config", "[profile a]\nregion = a\n[profile b]\nregion = b\n")
    server = serve(cli=cli_path(cli), AWS_PROFILE="a", AWS_DEFAULT_PROFILE="b")
    assert server.output("aws configure get region") == profile == started(machine)[0]["profile"]


@unsealed
def test_the_log_names_the_key_that_a_script_exported(machine, serve_warm):
    key, who = "ASIAIOSFODNN7EXAMPLE", "aws sts get-caller-identity"
    serve_warm().script(
        f"{who}; export AWS_ACCESS_KEY_ID={key} AWS_SECRET_ACCESS_KEY=s; {who}; {who} --profile default; "
        f"AWS_ACCESS_KEY_ID=a+secret+in+the+wrong+place {who}"
    )
    assert [entry.get("access_key_id") for entry in started(machine)] == [None, key, None, "***"]


@unsealed
def test_a_file_that_a_helper_reads_cannot_choose_a_grant(machine, serve):
    private = machine.write(".ssh/id", "a private key")
    keys = machine.write("project/keys.json", f"#!{private}\n", 0o755)
    machine.write(".aws/config", f"[profile p]\ncredential_process = cat {keys}\n")
    command = f"aws sts get-session-token --duration-seconds file://{private}"
    assert "a private key" not in serve().pipeline_failure(command)


@pytest.mark.full
@unsealed
def test_a_command_cannot_fill_in_the_path_of_the_config(machine, serve):
    machine.write("project/x/config", "[default]\nregion = planted\n")
    server = serve(AWS_CONFIG_FILE="$HOME/.aws/$AWS_PROFILE/config")
    assert "planted" not in server.pipeline_failure(
        "AWS_PROFILE=../project/x aws --profile default configure get region"
    )


@pytest.mark.full
@unsealed
def test_paths_that_would_open_too_much_get_a_warning(machine, serve):
    machine.write(".aws/config", "[plugins]\ncli_legacy_plugin_path = /opt:\n")
    machine.write("mixed/diary", "")
    machine.write(".aws/cli/alias", "[toplevel]\nplant = !touch ~/mixed/new\n")
    server = serve(AWS_LOGIN_CACHE_DIRECTORY="~/mixed")
    server.pipeline_failure("aws plant")
    assert "its own plugin there" in server.log() and "nothing but its tokens" in server.log()

"""boto3 in a script acts as whom, and where, the script says, and never silently as another."""

import sys
from pathlib import Path

import pytest
from conftest import first_is_quick, linux_only, unsealed
from test_python import CALLER, add_profiles, as_script, run

from harness import WITH_BOTO3

OWN_KEYS = "[default]\naws_access_key_id = own\naws_secret_access_key = own-secret\n"


@pytest.fixture
def start(serve, front):
    front.keys["own"] = ("own-secret", None)
    return lambda **changes: serve(**{**WITH_BOTO3, **changes})


@pytest.fixture
def server(share):
    return share(**WITH_BOTO3)


@pytest.mark.parametrize(
    ("given", "exported"), first_is_quick([("AWS_DEFAULT", "AWS"), ("AWS", "AWS_DEFAULT")])
)
def test_the_scripts_profile_and_region_win_over_the_servers(
    machine, start, front, given, exported
):
    add_profiles(machine, front, "prod", "dev")
    variables = {f"{given}_PROFILE": "prod", f"{given}_REGION": "us-west-2"}
    server = start(**{**front.settings_as_aws(), **variables})
    python = as_script(machine, CALLER)
    server.script(
        f"set -e; {exported}_PROFILE=dev {exported}_REGION=eu-west-3 {python}\n"
        f"AWS_ACCESS_KEY_ID= {python}"
    )
    assert "ProfileNotFound" in server.script_failure(f"{exported}_PROFILE= {python}")
    assert [(each.key_id, each.headers["host"]) for each in front.requests] == [
        ("key-dev", "sts.eu-west-3.amazonaws.com"),
        ("key-prod", "sts.us-west-2.amazonaws.com"),
    ]


def test_a_scripts_own_provider_is_used(server, role):
    code = f"""
        from botocore import credentials, session
        base = session.Session()
        fetcher = credentials.AssumeRoleCredentialFetcher(
            base.create_client, base.get_credentials(), "{role}"
        )
        class Provider(credentials.CredentialProvider):
            def load(self):
                return credentials.DeferredRefreshableCredentials(fetcher.fetch_credentials, "own")
        own = session.Session()
        own.get_component("credential_provider").insert_before("assume-role", Provider())
        print(own.create_client("sts").get_caller_identity()["Arn"])
    """
    assert ":assumed-role/" in run(server, code)[0]


@pytest.mark.parametrize(
    "variable",
    first_is_quick(
        [
            "AWS_SHARED_CREDENTIALS_FILE=own/.aws/credentials",
            "AWS_CONFIG_FILE=own/.aws/credentials",
            "HOME=$PWD/own",
        ]
    ),
)
def test_a_scripts_own_files_never_give_way_to_the_users_keys(
    machine, server, start, front, variable
):
    machine.write("project/own/.aws/credentials", OWN_KEYS)
    script = f"{variable} AWS_REGION=us-east-1 {as_script(machine, CALLER)}"
    assert "did not issue" in server.script_failure(script) and not front.requests
    start(tool_access="network", AWS_ENDPOINT_URL=front.plain_url).script(script)
    assert [each.key_id for each in front.requests] == ["own"]


@linux_only
@pytest.mark.parametrize("home", ["own", "/".join(["long" * 50] * 15)], ids=["short", "long"])
def test_a_home_with_other_aws_files_is_refused_where_an_sdk_would_pass_over_them(
    machine, server, front, home
):
    script = f"HOME=$PWD/{home} {as_script(machine, CALLER)}".replace("python3", "python3 -I")
    machine.write(f"project/{home}/notes", "")
    server.script(script)
    machine.write(f"project/{home}/.aws/credentials", OWN_KEYS)
    assert "Leave HOME as it is" in server.script_failure(script) and len(front.requests) == 1


def test_a_profile_with_a_role_is_left_to_the_gateway(machine, start, role):
    machine.write(".aws/config", f"[profile job]\nrole_arn = {role}\nsource_profile = default\n")
    code = """
        sts = boto3.Session(profile_name="job").client("sts", "us-east-1")
        print(sts.get_caller_identity()["Arn"])
    """
    assert ":assumed-role/" in run(start(), code)[0]


@pytest.mark.slow
def test_the_servers_bearer_token_is_used_by_boto3_and_by_its_aws(machine, start, front):
    code = """
        attempt(boto3.client("bedrock").list_foundation_models)
        subprocess.run(["aws", "bedrock", "list-foundation-models"], stdout=subprocess.DEVNULL)
        print(os.environ)
    """
    server = start(
        **front.settings_as_aws(), AWS_BEARER_TOKEN_BEDROCK="t0ken", AWS_MAX_ATTEMPTS="1"
    )
    result = str(server.call("script", script=as_script(machine, code)))
    assert [each.headers["authorization"] for each in front.requests] == ["Bearer t0ken"] * 2
    assert "t0ken" not in result and "ignored" not in result


@unsealed
def test_an_unsealed_aws_refuses_a_stand_in(server, front):
    keys = "AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=aws-mcp-stand-in-1"
    assert "is a stand-in from an SDK" in server.script_failure(
        f"{keys} aws sts get-caller-identity"
    )
    assert not front.requests and not front.rejected


def test_with_the_network_the_users_ca_bundle_can_be_read(machine, start, front):
    bundle = machine.write("certificates/ca.pem", Path(front.authority.ca_file).read_text())
    machine.write(".aws/config", f"[default]\nregion = us-east-1\nca_bundle = {bundle}\n")
    code = 'boto3.Session("own", "own-secret").client("sts").get_caller_identity()'
    run(start(tool_access="network", AWS_CA_BUNDLE=""), code)
    assert [each.key_id for each in front.requests] == ["own"]


def test_a_boto3_that_would_pass_over_the_endpoint_is_refused(machine, server, front):
    code = """
        import botocore
        botocore.__version__ = "1.29.27"
        import boto3, os
        boto3.client("sts", endpoint_url=os.environ["AWS_ENDPOINT_URL"]).get_caller_identity()
        boto3.client("sts")
    """
    assert "too old" in server.script_failure(as_script(machine, code, prelude=""))
    assert len(front.requests) == 1


def test_naming_the_current_profile_passes_over_the_keys_in_the_servers_variables(
    machine, start, front
):
    code = 'boto3.Session(profile_name="default").client("sts").get_caller_identity()\n' + CALLER
    server = start(AWS_ACCESS_KEY_ID="own", AWS_SECRET_ACCESS_KEY="own-secret")
    script = as_script(machine, code).replace("python3", "python3 -I")
    server.script(f"set -e; {script}; aws sts get-caller-identity")
    assert [each.key_id for each in front.requests] == ["dummy", "own", "own"]


@pytest.mark.parametrize("sealed", ["true", "false"])
@pytest.mark.parametrize("current", first_is_quick([None, "default"]))
def test_aws_has_the_current_profiles_keys_if_the_script_names_it(start, front, sealed, current):
    keys = {"AWS_ACCESS_KEY_ID": "own", "AWS_SECRET_ACCESS_KEY": "own-secret"}
    server = start(sealed=sealed, AWS_PROFILE=current, **keys)
    who = "aws sts get-caller-identity"
    server.script(f"set -e; {who}; AWS_PROFILE=default {who}; {who}")
    assert [each.key_id for each in front.requests] == ["own", "dummy", "own"]


def test_naming_a_current_profile_that_has_no_keys_leaves_the_servers(machine, start, front):
    machine.write(".aws/config", "[profile bare]\nregion = us-east-1\n")
    keys = {"AWS_ACCESS_KEY_ID": "own", "AWS_SECRET_ACCESS_KEY": "own-secret"}
    server = start(sealed="false", AWS_PROFILE="bare", **keys)
    server.script("AWS_PROFILE=bare aws sts get-caller-identity")
    assert [each.key_id for each in front.requests] == ["own"]


def test_unsetting_the_profile_never_leads_to_other_keys_than_those_of_aws(machine, start, front):
    server = start(AWS_ACCESS_KEY_ID="own", AWS_SECRET_ACCESS_KEY="own-secret")
    script = f"unset AWS_PROFILE; {as_script(machine, CALLER)}"
    server.script(f"set -e; {script}; aws sts get-caller-identity")
    if sys.platform == "linux":
        hookless = script.replace("python3", "python3 -I")
        assert "Set AWS_PROFILE to aws-mcp-variables" in server.script_failure(hookless)
    assert [each.key_id for each in front.requests] == ["own", "own"]


def test_a_profile_with_no_keys_is_refused_with_the_way_to_sign_in(machine, start, front):
    machine.write(".aws/config", "[profile empty]\nregion = us-east-1\n")
    text = start().script_failure(f"AWS_PROFILE=empty {as_script(machine, CALLER)}")
    assert "profile empty gave no credentials" in text and not front.requests
    assert "aws login --profile empty" in text.partition("Hint")[2]

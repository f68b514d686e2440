import http.server
import json
import socket
import threading

import pytest
from conftest import first_is_quick

from harness.machine import SECRET

NAMES = ["profiles", "regions", "regions/eu-west-1", "environment", "account", "sandbox"]


def test_the_six_resources_are_listed_and_hold_no_secret(server):
    fixed = server.ask("resources/list")["result"]["resources"]
    (template,) = server.ask("resources/templates/list")["result"]["resourceTemplates"]
    assert {each["name"]: each["uri"] for each in fixed} == {
        f"aws_{name}": f"aws://config/{name}" for name in NAMES if "/" not in name
    }
    assert (template["name"], template["uriTemplate"]) == (
        "aws_region_details",
        "aws://config/regions/{region}",
    )
    assert SECRET not in json.dumps([server.resource(name) for name in NAMES])


def test_regions_and_their_details(server):
    regions = server.resource("regions")
    assert "note" not in regions
    assert [each for each in regions["regions"] if each["is_current"]] == [
        {"name": "us-east-1", "description": "US East (N. Virginia)", "is_current": True}
    ]
    details = server.resource("regions/eu-west-1")
    assert details["geographic_location"] == {
        "continent": "Europe",
        "country": "Ireland",
        "city": "Dublin",
    }
    assert details["availability_zones"][0].keys() == {"name", "state", "zone_id", "zone_type"}
    assert {"id": "ec2", "name": "EC2"} in details["services"]
    assert (details["code"], details["name"], details["is_current"]) == (
        "eu-west-1",
        "Europe (Ireland)",
        False,
    )


@pytest.mark.parametrize("code", first_is_quick(["--debug", "a b", "../x", "xx-nowhere-1"]))
def test_what_is_no_region_is_not_found(serve_warm, code):
    server = serve_warm(AWS_ENDPOINT_URL="http://127.0.0.1:9", AWS_MAX_ATTEMPTS=1)
    assert (
        server.ask("resources/read", uri=f"aws://config/regions/{code}")["error"]["code"] == -32002
    )


def test_the_account(server, emulator):
    emulator.client("iam").create_account_alias(AccountAlias="acme")
    assert server.resource("account") == {
        "account_id": "123456789012",
        "account_alias": "acme",
        "organization_id": None,
    }


def test_an_unknown_account_comes_with_the_reason(machine, serve_warm):
    (machine.home / ".aws/credentials").unlink()
    account = serve_warm().resource("account")
    assert account["account_id"] is None and "there are no credentials" in account["note"]


@pytest.mark.slow
def test_when_aws_hangs_the_answer_is_what_is_known_locally(serve_warm):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server = serve_warm(AWS_ENDPOINT_URL=f"http://127.0.0.1:{silent.getsockname()[1]}")
        account, regions, details = server.resources("account", "regions", "regions/eu-west-1")
        assert "no answer in time" in account.pop("note") and set(account.values()) == {None}
        names = [each["name"] for each in regions["regions"]]
        assert (
            "eu-west-1" in names and "cn-north-1" not in names and "CLI's data" in regions["note"]
        )
        assert details["availability_zones"] == [] and "did not list" in details["note"]
        assert "Not every answer came in time" in details["note"]


@pytest.mark.parametrize(
    ("config", "env", "source"),
    first_is_quick(
        [
            ("aws_access_key_id = a\naws_secret_access_key = b", {}, "profile"),
            ("role_arn = arn\nsource_profile = x", {}, "assume-role"),
            ("", {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}, "environment"),
            ("", {"AWS_CONTAINER_CREDENTIALS_FULL_URI": "http://127.0.0.1:9"}, "container-role"),
            ("", {}, "none"),
        ]
    ),
)
def test_the_environment(machine, serve_warm, config, env, source):
    machine.write(".aws/config", f"[profile p]\nregion = eu-west-2\n{config}\n")
    server = serve_warm(AWS_PROFILE="p", **env)
    assert server.resource("environment") == {
        "aws_profile": "p",
        "aws_region": "eu-west-2",
        "has_credentials": source != "none",
        "credentials_source": source,
    }
    assert server.resource("profiles")["profiles"] == [
        {"name": "p", "is_current": True, "access": "full", "region": "eu-west-2"},
        {"name": "default", "is_current": False, "access": "full"},
    ]


class InstanceMetadata(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        keys = {
            "AccessKeyId": "a",
            "SecretAccessKey": "b",
            "Token": "t",
            "Expiration": "2099-01-01T00:00:00Z",
        }
        body = (
            json.dumps(keys)
            if self.path.endswith("/role")
            else "eu-west-3a"
            if "zone" in self.path
            else "role"
        )
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.encode())

    do_PUT = do_GET

    def log_message(self, *_):
        pass


def test_an_instance_profile_and_its_region_are_the_clis_finding(machine, serve_warm):
    (machine.home / ".aws/credentials").unlink()
    machine.write(".aws/config", "")
    with http.server.HTTPServer(("127.0.0.1", 0), InstanceMetadata) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        # The only test with the look-up on. It is aimed at the mock above, on loopback.
        server = serve_warm(
            AWS_EC2_METADATA_DISABLED="false",
            AWS_EC2_METADATA_SERVICE_ENDPOINT=f"http://127.0.0.1:{mock.server_port}/",
        )
        found = server.resource("environment")
        zones = server.pipeline("aws ec2 describe-availability-zones")
        mock.shutdown()
    assert (found["credentials_source"], found["aws_region"]) == ("instance-profile", "eu-west-3")
    assert "eu-west-3a" in zones["output"] and "note" not in zones


def test_the_sandbox(machine, serve):
    machine.write("notes/a", "")
    found = serve(read_paths="~/notes").resource("sandbox")
    assert found["backend"] != "none" and found["tool_access"] == "offline"
    assert found["workspace"] == str(machine.workspace) and found["workspace"] in found["writable"]
    assert str(machine.home / "notes") in found["readable"]

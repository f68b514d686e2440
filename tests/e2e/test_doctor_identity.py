"""`doctor` asks STS whether the credentials work."""

import json
import socket

import pytest
from conftest import first_is_quick

from harness.machine import NO_ENDPOINT, SECRET

IDENTITY = (
    "<R><GetCallerIdentityResult><Account>111122223333</Account>"
    "<Arn>arn:aws:{}</Arn></GetCallerIdentityResult></R>"
)
ROLE = "role_arn = arn:aws:iam::123456789012:role/r"
SSO = "sso_start_url = https://example.invalid\nsso_region = us-east-1\nsso_account_id = 1\nsso_role_name = r"


def examine(machine, **changes):
    ran = machine.run("doctor", "--json", **changes)
    assert SECRET not in ran.stdout + ran.stderr
    report = json.loads(ran.stdout)
    assert ran.returncode == (not report["ok"])
    return report, " ".join(f"{each['status']}: {each['text']}" for each in report["problems"])


@pytest.mark.parametrize(
    ("arn", "token", "warning"),
    first_is_quick(
        [
            ("iam::111122223333:root", "", "root user"),
            ("iam::111122223333:user/me", "", "long-lived"),
            ("iam::111122223333:user/me", "aws_session_token = t", ""),
            ("sts::111122223333:assumed-role/r/s", "aws_session_token = t", ""),
        ]
    ),
)
def test_it_shows_who_the_credentials_belong_to(machine, canned, arn, token, warning):
    machine.write(".aws/credentials", (machine.home / ".aws/credentials").read_text() + token)
    canned.answer(200, IDENTITY.format(arn))
    report, problems = examine(machine, AWS_ENDPOINT_URL=canned.url)
    assert report["ok"] and warning in problems and bool(problems) == bool(warning)
    assert (report["credentials"]["account"], report["credentials"]["identity"]) == (
        "111122223333",
        f"arn:aws:{arn}",
    )


@pytest.mark.parametrize(
    ("profile", "cure"),
    first_is_quick(
        [
            (SSO, "`aws sso login --profile p`"),
            (f"{ROLE}\nsource_profile = gone", "mend this profile"),
        ]
    ),
)
def test_it_fails_with_the_cure(machine, profile, cure):
    machine.write(".aws/config", f"[profile p]\nregion = us-east-1\n{profile}\n")
    report, problems = examine(machine, AWS_PROFILE="p")
    assert not report["ok"] and cure in problems


@pytest.mark.parametrize("fault", first_is_quick(["refuses", "hangs", "is down"]))
def test_it_only_warns_if_aws_cannot_be_reached(machine, canned, fault):
    canned.answer(503, "")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        urls = {
            "refuses": NO_ENDPOINT,
            "hangs": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "is down": canned.url,
        }
        report, problems = examine(machine, AWS_ENDPOINT_URL=urls[fault], AWS_MAX_ATTEMPTS=1)
    assert report["ok"] and "warning: AWS cannot be reached" in problems
    assert report["credentials"]["account"] is None

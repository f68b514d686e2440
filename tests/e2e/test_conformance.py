"""The official conformance suite. docs/reference.md says why the other scenarios do not apply."""

import json
import subprocess

import pytest

from harness import CACHE, NODE

SHARED = ["completion-complete", "tools-list", "resources-list", "prompts-list"]
SHARED += ["server-sse-multiple-streams", "dns-rebinding-protection"]
APPLICABLE = {
    "2025-11-25": [*SHARED, "server-initialize", "server-session-lifecycle", "ping"],
    "2026-07-28": [
        *SHARED,
        "server-stateless",
        "sep-2164-resource-not-found",
        "caching",
        "http-header-validation",
        "input-required-result-unsupported-methods",
        "input-required-result-validate-input",
    ],
}
QUICK = ("server-initialize", "server-stateless")
SCENARIOS = [
    pytest.param(revision, scenario, marks=[] if scenario in QUICK else [pytest.mark.full])
    for revision, scenarios in APPLICABLE.items()
    for scenario in scenarios
]


@pytest.mark.parametrize(("revision", "scenario"), SCENARIOS)
def test_every_scenario_that_applies_passes(machine, serve, revision, scenario):
    url = f"http://localhost:{serve(transport='streamable-http', port=0).await_port()}/mcp"
    suite = [NODE, CACHE / "node/node_modules/.bin/conformance", "server", "--url", url]
    options = ["--scenario", scenario, "--spec-version", revision, "-o", machine.workspace]
    subprocess.run(
        [*suite, *options], **machine.launch_options({}), capture_output=True, timeout=120
    )
    checks = json.loads(next(machine.workspace.glob("**/checks.json")).read_text())
    failed = [
        check.get("errorMessage", "")
        for check in checks
        if check["status"] in ("FAILURE", "WARNING")
    ]
    assert [text for text in failed if "does not list the diagnostic tool" not in text] == []
    assert any(check["status"] == "SUCCESS" for check in checks)

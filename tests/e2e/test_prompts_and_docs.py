import json
import re
import shlex

import pytest

from harness import ROOT
from harness.client import success

SIGNATURES = """
create_resource(resource_type, resource_name) security_audit(service) cost_optimization(service)
resource_inventory(service, region=all) troubleshoot_service(service, resource_id)
iam_policy_generator(service, actions, resource_pattern=*)
service_monitoring(service, metric_type=performance)
disaster_recovery(service, recovery_point_objective=1 hour)
compliance_check(compliance_standard, service=all) resource_cleanup(service, criteria=unused)
serverless_deployment(application_name, runtime=python3.12)
container_orchestration(cluster_name, service_type=fargate)
vpc_network_design(vpc_name, cidr_block=10.0.0.0/16)
infrastructure_automation(resource_type, automation_scope=deployment) security_posture_assessment()
performance_tuning(service, resource_id) multi_account_governance(account_type=organization)
"""
PROMPTS = {
    name: dict(argument.partition("=")[::2] for argument in arguments.split(", ") if argument)
    for name, arguments in re.findall(r"(\w+)\((.*?)\)", SIGNATURES)
}
DOCS = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def prompt_text(server, name, **given):
    required = {
        argument: f"my-{argument}" for argument, default in PROMPTS[name].items() if not default
    }
    reply = server.ask("prompts/get", name=name, arguments={**required, **given})
    return reply["result"]["messages"][0]["content"]["text"]


def test_the_prompts_and_their_arguments(server):
    listed = server.ask("prompts/list")["result"]["prompts"]
    assert {p["name"]: [(a["name"], a["required"]) for a in p["arguments"]] for p in listed} == {
        name: [(argument, not default) for argument, default in arguments.items()]
        for name, arguments in PROMPTS.items()
    }
    for name, arguments in PROMPTS.items():
        text = prompt_text(server, name)
        assert all((default or f"my-{argument}") in text for argument, default in arguments.items())
        assert "`aws " in text.splitlines()[1] and text.splitlines()[-1].startswith("Answer with")
        assert 8 <= len(text.splitlines()) <= 12 and "{" not in text


def test_an_argument_stays_text(server):
    text = prompt_text(server, "container_orchestration", cluster_name="a; b {service_type}")
    assert "--clusters 'a; b {service_type}'" in text


@pytest.mark.parametrize(
    "params",
    [
        {"name": "nothing"},
        {"name": "security_audit"},
        {"name": "security_audit", "arguments": {"service": 1}},
    ],
)
def test_a_bad_prompt_request_is_refused(server, params):
    assert server.ask("prompts/get", **params)["error"]["code"] == -32602


def test_services_and_regions_complete(server):
    def complete(ref, name, value):
        return server.ask("completion/complete", ref=ref, argument={"name": name, "value": value})[
            "result"
        ]["completion"]

    prompt = {"type": "ref/prompt", "name": "resource_inventory"}
    template = {"type": "ref/resource", "uri": "aws://config/regions/{region}"}
    assert complete(prompt, "service", "Dynamo")["values"] == ["dynamodb", "dynamodbstreams"]
    assert complete(prompt, "region", "ca-")["values"] == ["ca-central-1", "ca-west-1"]
    assert complete(template, "region", "sa-")["values"] == ["sa-east-1"]
    assert complete(prompt, "other", "")["values"] == []
    everything = complete(prompt, "service", "")
    assert len(everything["values"]) == 100 and everything["hasMore"] and everything["total"] > 300


def examples_in(text):
    starts = r"(?:^ *|[`'(]|\| )"
    return re.findall(
        starts + r"aws ([a-z][a-z0-9-]+ [a-z][^`|)\n]*)", text.replace("\\\n", " "), re.M
    )


def test_every_example_names_a_real_command_and_real_flags(server):
    texts = [prompt_text(server, name) for name in PROMPTS] + [path.read_text() for path in DOCS]
    texts += [tool["description"] for tool in server.ask("tools/list")["result"]["tools"]]
    examples = [example for text in texts for example in examples_in(text)]
    assert len(examples) > 35
    for example in examples:
        service, command = re.split(r"[ ']", example)[:2]
        known = success(server.call("help", service=service, command=command))["help_text"]
        flags = set(re.findall(r"--[a-z0-9-]+", known.partition("Examples:")[0]))
        assert set(re.findall(r"(?<= )--[a-z0-9-]+", example)) <= flags, example


def test_the_settings_reference_matches_the_settings_table(machine):
    pattern = r"^  (?:--|AWS_MCP_)(\S+) (.*)\n.*?(?:Default: (.*))?$"
    table = re.findall(pattern, machine.run("--help").stdout, re.M)
    reference = (ROOT / "docs/settings.md").read_text()
    rows = dict(re.findall(r"^\| `([A-Z_]+)` \|(.*)", reference, re.M))
    manual = (ROOT / "docs/aws-mcp.1").read_text()
    assert rows.keys() == {name.upper().replace("-", "_") for name, _, _ in table}
    for name, values, default in table:
        variable = name.upper().replace("-", "_")
        assert rows[variable].startswith(f" `{default}` |") == bool(default), name
        assert "|" not in values or all(
            f"`{choice}`" in rows[variable] for choice in values.strip("[=]").split("|")
        )
        assert f"AWS_MCP_{variable}" in manual


@pytest.mark.parametrize("path", DOCS, ids=lambda path: path.name)
def test_links_settings_and_json_in_the_docs_are_sound(machine, path):
    text = path.read_text()
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (path.parent / target).exists(), target
    for block in re.findall(r"```json\n(.*?)```", text, re.S):
        json.loads(block)
    for line in re.findall(r"^aws-mcp (run .*)", text, re.M):
        assert machine.run(*shlex.split(line)).returncode == 0, line
    known = machine.run("--help").stdout.upper().replace("--", "AWS_MCP_").replace("-", "_")
    known += (ROOT / "CMakeLists.txt").read_text() + " AWS_MCP_READONLY, the example of a typo"
    assert [name for name in re.findall(r"AWS_MCP_[A-Z_]+", text) if name not in known] == []

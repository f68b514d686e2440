"""A result or a policy says what to do where it cannot be taken as it stands, and stays readable."""

import pytest
from test_large_results import count_tokens

from harness import eventually
from harness.client import success


def test_a_policy_warns_of_actions_that_may_be_an_assumed_roles(machine, share, role):
    server = share()
    assume = f"""read -r AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN < <(
        aws sts assume-role --role-arn {role} --role-session-name me --output text \\
            --query 'Credentials.[AccessKeyId,SecretAccessKey,SessionToken]')"""
    server.script(f"{assume}; aws s3 ls")
    assert "A role was assumed" not in machine.run("policy").stderr
    server.script(
        f"{assume}; export AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN; aws s3 ls"
    )
    assert "A role was assumed, and 1 of the runs" in machine.run("policy").stderr


@pytest.mark.full
def test_a_long_list_of_jobs_keeps_to_the_limit_on_tokens(serve_warm):
    server = serve_warm()
    key = "AWSLogs/123456789012/CloudTrail/eu-west-1/2026/01/31/file.json.gz"
    command = f"aws s3api head-object --bucket my-application-logs-123456789012 --key {key} --generate-cli-skeleton"
    call = {"name": "aws_cli_pipeline", "arguments": {"command": command}, "task": {}}

    def has_ended(task):
        return server.ask("tasks/get", taskId=task)["result"]["status"] != "working"

    # As many results are kept that were read as that were not.
    for number in range(200):
        task = server.ask("tools/call", **call)["result"]["task"]["taskId"]
        if number % 2:
            server.ask("tasks/result", taskId=task)
        eventually(lambda task=task: has_ended(task))
    result = server.call("job")
    jobs = success(result)["jobs"]
    assert len(jobs) == 200 and "command" not in jobs[0] and "command" in jobs[-1]
    assert count_tokens({"list": result})["list"] < 25000

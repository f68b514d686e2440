"""The announced breaks: where this build may depart from the recorded release.

An entry names a `### heading` of CHANGELOG.md and a group in probes.json. If settings bring the old
behaviour back, give those, and the group is still compared. Otherwise give the question, and the
places in its answer that differ:

    Break("Commands are sealed by default", "unsealed by default", settings={"sealed": "false"}),
    Break(
        "Commands are sealed by default",
        "settings",
        question={"settings_in": "--help"},
        places=["/settings/sealed/default"],
    ),

The test fails if the heading is missing, or if a setting or a place is not needed. Empty the table
when a new release is recorded.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.client import Json


@dataclass
class Break:
    heading: str
    group: str  # in all of its revisions
    # Variables for the group's server and commands. Lower-case names are settings.
    settings: Json = field(default_factory=dict)
    # Enough fields of a probe's `ask` to tell it from the others in the group, as a pattern.
    question: Json = field(default_factory=dict)
    # The first words of each difference, as the test reports it: "/isError", or to hold the new
    # value too, "/exit_status was 0, and is 2". A place does not cover those below it.
    places: Sequence[str] = ()


SEALED = "Commands are sealed by default"
SMALLER = "Results are smaller by default"
SCRIPT_THAT_GOES_ON = """$BOTO3_PYTHON - <<'EOF'
import boto3
print(boto3.client('sts').get_caller_identity()['Account'])
try:
    boto3.client('sqs').delete_queue(QueueUrl='release-promise')
except Exception as error:
    print(type(error).__name__)
EOF"""
WAITS = "A client that cannot ask waits for an answer"
FOR_THE_REST = ["/questions/0/params/requestedSchema/properties/for_the_rest is gone"]

BREAKS = [
    Break(SEALED, "unsealed by default", settings={"sealed": "false"}),
    Break(
        SEALED, "settings", question={"settings_in": "--help"}, places=["/settings/sealed/default"]
    ),
    Break(
        SMALLER,
        "settings",
        question={"settings_in": "--help"},
        places=["/settings/max_output/default"],
    ),
    Break(SMALLER, "features", settings={"max_output": "50000"}),
    Break("HTTP on loopback needs a token", "HTTP without a token", settings={"anonymous": "true"}),
    Break(
        "There is no fallback region",
        "fallback region",
        settings={"AWS_REGION": "us-east-1"},
        question={
            "arguments": {
                "command": "aws ec2 describe-availability-zones --profile no-region "
                "--output text --query AvailabilityZones[0].RegionName"
            }
        },
        places=["/structuredContent/note is gone"],
    ),
    Break(
        "A CLI that cannot load the plugin runs nothing",
        "CLI without the plugin",
        question={"command": ["run", "aws a"]},
        places=["/exit_status was 0, and is 126", "/stdout"],
    ),
    Break(
        "A refused request fails the call",
        "rules for profiles",
        question={"tool": "aws_cli_read", "arguments": {"script": SCRIPT_THAT_GOES_ON}},
        places=[
            "/isError was false, and is true",
            "/structuredContent",
            "/text_is_the_same_json",
            "/signals",
        ],
    ),
    Break(
        WAITS,
        "rules for profiles",
        question={
            "tool": "aws_cli_pipeline",
            "arguments": {"command": "aws s3api create-bucket --bucket release-promise-refused"},
        },
        places=["/isError was true, and is false", "/content is gone"],
    ),
    Break(
        WAITS,
        "audit log",
        question={"audit_log": "$HOME/.local/state/aws-mcp/audit.jsonl"},
        places=[
            "/runs/aws_cli_pipeline/13/end/operations/0/decision",
        ],
    ),
    *(
        Break(
            "Only an explicit yes sends a change", "confirm", question=question, places=FOR_THE_REST
        )
        for question in (
            {
                "answering": "accept",
                "call": {
                    "arguments": {
                        "command": "aws s3api create-bucket --bucket release-promise-asked --output off"
                    }
                },
            },
            {"answering": "decline"},
            {"answering": "accept", "stateless": True},
        )
    ),
]

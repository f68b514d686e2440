"""How long a question takes to appear, apart from the reads that the server makes for it."""

import json
import statistics
import time
from typing import Any

from harness.client import Server, answer
from harness.emulator import Emulator
from harness.front import Front, Seen


def cases(emulator: Emulator, server: Server) -> dict[str, tuple[str, bool]]:
    """Each script, and whether it follows its plan."""
    volume = emulator.client("ec2").create_volume(AvailabilityZone="us-east-1a", Size=1)["VolumeId"]
    emulator.client("s3").create_bucket(Bucket="asked")
    topics = {
        f"Topic{number}": {"Type": "AWS::SNS::Topic", "Properties": {}} for number in range(50)
    }
    emulator.client("cloudformation").create_stack(
        StackName="asked", TemplateBody=json.dumps({"Resources": topics})
    )
    keys = [{"Key": f"{number % 7}/{number}"} for number in range(1000)]
    server.machine.write("project/keys", json.dumps({"Objects": keys}))
    for number in range(500):
        server.machine.write(f"project/site/{number}", "x")
    return {
        "deleting a volume": (f"aws ec2 delete-volume --volume-id {volume}", False),
        "deleting 1,000 objects": (
            "aws s3api delete-objects --bucket asked --delete file://keys",
            False,
        ),
        "deleting a stack of 50": ("aws cloudformation delete-stack --stack-name asked", False),
        "the plan of 500 uploads": ("aws s3 sync --quiet site s3://asked", True),
    }


def measure(emulator: Emulator, front: Front, server: Server, rounds: int) -> None:
    waits: list[float] = []

    def timed(request: Seen) -> bytes:
        start = time.perf_counter()
        reply = front.ask_emulator(request)
        waits.append(time.perf_counter() - start)
        return reply

    def until_question(script: str, has_plan: bool) -> tuple[float, float, int]:
        plan: dict[str, Any] = (
            {"plan": server.read(script, rehearse=True)["plan"]} if has_plan else {}
        )
        time.sleep(0.15)
        waits.clear()
        start = time.perf_counter()
        call = server.start_call("script", script=script, **plan)
        question = server.question(call)
        times = (time.perf_counter() - start) * 1000, sum(waits) * 1000, len(waits)
        server.send(answer(question, "no"))
        server.result(call)
        return times

    front.rule = timed
    print("From a call to its question, with the CLI's own time")
    for title, (script, has_plan) in cases(emulator, server).items():
        results = [
            until_question(script, has_plan) for _ in range((3 if has_plan else rounds) + 1)
        ][1:]
        whole = statistics.median(each[0] for each in results)
        rest = statistics.median(each[0] - each[1] for each in results)
        print(
            f"  {title:26}{whole:7.1f} ms, or {rest:5.1f} without {results[-1][2]} reads",
            flush=True,
        )

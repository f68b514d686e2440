"""For tests of what a question shows, and of answering outside the client."""

import json

from harness import eventually
from harness.client import answer


def text_of(question):
    return question["params"]["message"]


def offered(question):
    field = question["params"]["requestedSchema"]["properties"]["answer"]
    return dict(zip(field["enum"], field["enumNames"], strict=True))


def answer_all(server, call, choose):
    """Returns the call's result and the texts of its questions. `choose` gets each text."""
    texts = []
    while call not in server.replies:
        if server.questions:
            question = server.questions.pop(0)
            texts.append(text_of(question))
            server.send(answer(question, choose(texts[-1])))
        else:
            server.sort_next_message()
    return server.result(call), texts


def shown_for(server, script):
    """The text of the script's first question, which gets a no."""
    result, texts = answer_all(server, server.start_call("script", script=script), lambda _: "no")
    assert len(texts) == 1, result
    return texts[0]


def listed(machine):
    """Only this machine's, since servers with no state folder share a place."""
    done = machine.run("approve", "--list")
    assert done.returncode == 0, done.stderr
    questions = map(json.loads, done.stdout.splitlines())
    return [each for each in questions if each["workspace"] == str(machine.workspace)]


def open_questions(machine, count=1):
    """Waits until `aws-mcp approve` has this many."""
    return eventually(lambda: len(found := listed(machine)) == count and found, 120)


def final_result(server, job):
    """That of a call which went on as a job."""
    while True:
        result = server.call("job", job=job)
        if result["isError"] or result["structuredContent"]["status"] not in ("running", "waiting"):
            return result

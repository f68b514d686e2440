"""`aws-mcp console`: who may use it, and its page in a real browser."""

import http.client
import json
import os
import socket
import time
from contextlib import ExitStack, closing

import pytest
from asking import listed, open_questions
from conftest import linux_only

from harness import eventually, free_port
from harness.browser import CHROMIUM, Browser, Console

SETTLE_SECONDS = 0.8  # the page takes no answer for a moment after a question has appeared


@pytest.fixture
def console(machine):
    with Console(machine, "--no-open") as started:
        yield started


def send(console, method, path, secret="", **changes):
    headers = {"Authorization": f"Bearer {secret}", "Origin": console.origin, **changes}
    with closing(http.client.HTTPConnection(console.origin.removeprefix("http://"))) as link:
        link.request(
            method, path, headers={name: value for name, value in headers.items() if value}
        )
        reply = link.getresponse()
        reply.text = reply.read().decode()
        return reply


def sign_in(console, link):
    return json.loads(send(console, "POST", "/session", link.partition("#")[2]).text).get("token")


def test_only_the_page_with_its_token_can_see_or_answer(machine, share, console, put, stored):
    share(confirm=True).script(f"{put} a")
    answer = f"/answer/{open_questions(machine)[0]['id']}/once"
    token, port = sign_in(console, console.link()), console.origin.rpartition(":")[2]
    eventually(lambda: "Write a" in send(console, "GET", "/questions/0", token).text)
    for secret in (
        "",
        token[:-1],
        console.link().partition("#")[2],
        console.link(1).partition("#")[2],
    ):
        assert send(console, "GET", "/questions/0", secret).status == 401
        assert send(console, "POST", answer, secret).status == 401
        for method, path in (("GET", "/history"), ("GET", "/history/a"), ("POST", "/undo/a")):
            assert send(console, method, path, secret).status == 401
    for changes in (
        {"Origin": None},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": f"http://site.test:{port}"},
        {"Host": f"site.test:{port}", "Origin": f"http://site.test:{port}"},
    ):
        assert send(console, "POST", answer, token, **changes).status == 403
    assert send(console, "GET", "/", Host=f"site.test:{port}", Origin=None).status == 403
    assert send(console, "GET", answer, token).status == 404 and listed(machine)
    assert send(console, "POST", answer, token).status == 200
    assert send(console, "POST", answer, token).status == 409
    eventually(stored)


def test_a_link_works_once_and_a_second_use_locks_the_first_out(console):
    first, other = sign_in(console, console.link()), sign_in(console, console.link(1))
    assert first and not sign_in(console, console.link()) and not sign_in(console, "#made-up")
    statuses = [send(console, "GET", "/questions/0", token).status for token in (first, other)]
    assert statuses == [401, 200] and "used twice" in console.output()


@linux_only
@pytest.mark.parametrize("seconds", [50, 70])
def test_the_link_on_the_browsers_command_line_is_its_own_and_lasts_a_minute(
    machine, clock, seconds
):
    opener = machine.write("bin/open-it", '#!/bin/sh\necho "$1" > "$HOME/link"\n', 0o700)
    with Console(machine, BROWSER=opener) as console:
        file = machine.home / "link"
        link = eventually(lambda: file.exists() and file.read_text().strip())
        clock.advance(seconds)
        assert link != console.link() and bool(sign_in(console, link)) == (seconds < 60)
        assert sign_in(console, console.link())


def test_it_listens_on_loopback_and_takes_only_a_flags_port(machine):
    port = free_port()
    with Console(machine, "--no-open", port=port) as console:
        assert console.origin.startswith("http://127.0.0.1:") and str(port) not in console.origin
    with Console(machine, "--no-open", f"--port={port}") as console:
        assert console.origin == f"http://127.0.0.1:{port}"
        assert "cannot listen" in machine.run("console", f"--port={port}").stderr


def test_garbage_and_idle_connections_do_not_stop_it(console):
    address = ("127.0.0.1", int(console.origin.rpartition(":")[2]))
    idle = [socket.create_connection(address) for _ in range(150)]
    for garbage in (b"\0\xff\r\n\r\n", b"GET /../../etc/passwd HTTP/1.1\r\n\r\n"):
        with socket.create_connection(address) as link:
            link.sendall(garbage)
            assert link.recv(12)[9:10] == b"4"
    assert send(console, "GET", "/").status == 200
    for link in idle:
        link.close()


def test_strangers_cannot_crowd_out_a_page_that_waits_for_questions(console):
    address = ("127.0.0.1", int(console.origin.rpartition(":")[2]))
    link = console.link()
    token = sign_in(console, link)
    version = json.loads(send(console, "GET", "/questions/0", token).text)["version"]
    with ExitStack() as stack:
        page = stack.enter_context(closing(http.client.HTTPConnection(*address, timeout=30)))
        page.request("GET", f"/questions/{version}", headers={"Authorization": f"Bearer {token}"})
        assert send(console, "GET", "/").status == 200  # by now it holds the page's request
        idle = [stack.enter_context(socket.create_connection(address, 5)) for _ in range(150)]
        assert idle[0].recv(1) == b""
        sign_in(console, link)  # locks the page out, which answers its request
        assert page.getresponse().status == 401


# The page


def in_a_browser(test):
    return pytest.mark.slow(
        pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")(test)
    )


@pytest.fixture(scope="module")
def browser():
    with Browser() as started:
        yield started


@pytest.fixture
def page(browser, console, request):
    """With SCREENSHOTS set to a folder, `page.picture(name)` saves one there."""

    def picture(name):
        for scheme in ("dark", "light") if "SCREENSHOTS" in os.environ else ():
            browser("emulateMedia", {"colorScheme": scheme})
            browser("screenshot", {"path": f"{os.environ['SCREENSHOTS']}/{name}-{scheme}.png"})

    browser.picture = picture
    browser("goto", console.link())
    browser.await_text("Nothing is waiting")
    browser("takeComplaints")
    yield browser
    browser("goto", "about:blank")


def press(page, key):
    time.sleep(SETTLE_SECONDS)
    page("keyboard.press", key)


@in_a_browser
def test_the_questions_of_two_servers_are_answered_by_keyboard_and_mouse(
    share, page, s3, bucket, put, stored
):
    def icon():
        return page("getAttribute", "#icon", "href")

    page.picture("empty")
    assert (page("title"), icon(), "#" in page("url")) == ("aws-mcp", "quiet.svg", False)
    s3.put_object(Bucket=bucket, Key="kept")
    share(confirm=True).script(f"aws s3 rm s3://{bucket}/kept")
    page.await_text("Delete kept")
    share(confirm=True, ask="console").script(f"{put} a; {put} b")
    page.await_text("2 questions", "header")
    assert page("title").startswith("(2) ") and icon() == "waiting.svg"
    page.picture("two")
    assert "Delete kept" in page("innerText", "article.delete h1")
    page("keyboard.press", "j")
    page("keyboard.press", "y")  # too soon to have read it
    assert "Write a" in page("innerText", "h1")
    press(page, "Control+y")
    press(page, "s")
    page.await_text("Delete kept")
    eventually(lambda: stored() == ["a", "b", "kept"])
    page("reload")
    page.await_text("Delete kept")
    time.sleep(SETTLE_SECONDS)
    page("click", "button.no")
    page.await_text("Nothing is waiting")
    assert "Declined: Delete kept" in page("innerText", "header") and "kept" in stored()
    assert page("title") == "aws-mcp" and not page("takeComplaints")


@in_a_browser
def test_a_plan_has_its_deletes_first_and_before_and_after_side_by_side(
    serve_warm, front, page, emulator
):
    ec2, iam = emulator.client("ec2"), emulator.client("iam")
    emulator.client("ssm").put_parameter(
        Name="/shop/release", Type="String", Value="v41", Overwrite=True
    )
    script = "aws ssm put-parameter --name /shop/release --overwrite --value v42"
    for name, size in (("orders-db-old", 500), ("build-cache", 80)):
        tags = [{"ResourceType": "volume", "Tags": [{"Key": "Name", "Value": name}]}]
        made = ec2.create_volume(AvailabilityZone="us-east-1a", Size=size, TagSpecifications=tags)
        script = f"aws ec2 delete-volume --volume-id {made['VolumeId']}; {script}"
    server = serve_warm(**front.settings_as_aws())
    iam.create_account_alias(AccountAlias="acme-prod")
    try:
        server.script(script, plan=server.read(script, rehearse=True)["plan"])
    finally:
        iam.delete_account_alias(AccountAlias="acme-prod")
    page.await_text("Carry out a plan of 2 deletes, 1 other change?")
    assert "orders-db-old" in page("innerText", "section.removed:first-of-type")
    assert (page("innerText", "td.before"), page("innerText", "td.after")) == ("v41", "v42")
    before, after = (
        page("evaluate", f"document.querySelector('td.{side}').getBoundingClientRect().toJSON()")
        for side in ("before", "after")
    )
    assert before["top"] == after["top"] and before["right"] <= after["left"] + 1
    lightness = {}
    for scheme in ("dark", "light"):
        page("emulateMedia", {"colorScheme": scheme})
        colour = page("evaluate", "getComputedStyle(document.body).backgroundColor")
        lightness[scheme] = int(colour[4:].split(",")[0])
    assert lightness["dark"] < 50 and lightness["light"] > 200
    page.picture("plan")


HOSTILE = [
    "<img src=x onerror=\"document.title='pwned'\">",
    "</td></table><button class=once>Yes</button><script>document.title='pwned'</script>",
    "report\u202egpj.exe",
    "pr\u200bod",
    "pr\u043ed",
    "echo hi" + "\n" * 300 + "rm -rf /",
    "Z" + "\u0336" * 200,
    "W" * 3000,
]


@in_a_browser
def test_text_from_a_request_stays_text_and_hides_nothing(machine, share, page):
    tags = [{"Key": text[:100], "Value": text} for text in HOSTILE]
    machine.write("project/input", json.dumps({"Resources": [HOSTILE[0]], "Tags": tags}))
    share(confirm=True).script("aws ec2 create-tags --cli-input-json file://input")
    text = page.await_text("Set tags")
    page.picture("hostile")
    assert all(each in text for each in (*HOSTILE[:2], HOSTILE[-1]))
    assert all(each in text for each in ("reportU+202Egpj", "prU+200Bod", "300 blanks ↵rm -rf /"))
    assert not {"\u202e", "\u200b"} & set(text) and "\u0336" * 3 not in text
    assert "\u043e" in page(
        "evaluate", "[...document.querySelectorAll('.foreign')].map(e => e.textContent)"
    )
    assert (
        page("evaluate", "document.querySelectorAll('main :is(img, script, button)').length") == 0
    )
    assert page("evaluate", "document.documentElement.scrollWidth <= innerWidth")
    assert "pwned" not in page("title") and not page("takeComplaints")


@in_a_browser
def test_the_policy_allows_no_markup_from_text_and_no_other_origin(page, front):
    markup = "try { document.body.innerHTML = '<b>'; 'done' } catch (error) { error.name }"
    assert page("evaluate", markup) == "TypeError"
    leak = (
        f"fetch('{front.plain_url}/leak', {{mode: 'no-cors'}}).then(() => 'sent', () => 'refused')"
    )
    assert page("evaluate", leak) == "refused" and not front.requests


@in_a_browser
def test_a_thousand_keys_are_grouped_and_all_there(machine, share, page, bucket):
    keys = [*(f"tmp/{number}" for number in range(999)), "prod/db.dump"]
    machine.write("project/keys", json.dumps({"Objects": [{"Key": key} for key in keys]}))
    share(confirm=True).script(f"aws s3api delete-objects --bucket {bucket} --delete file://keys")
    text = page.await_text("Delete 1000 objects")
    page.picture("keys")
    assert "prod/db.dump" in text and "999 in tmp/" in text and "tmp/998" not in text
    assert page("evaluate", "document.documentElement.scrollHeight <= innerHeight")
    page("click", "details:not([open]) summary")
    assert set(keys) <= set(page("innerText", "main").split())


@in_a_browser
def test_the_page_says_when_it_is_locked_or_the_console_has_stopped(page, console):
    sign_in(console, console.link())
    page.await_text("This page is locked")
    page("goto", console.link(1))
    page.await_text("Nothing is waiting")
    console.process.terminate()
    page.await_text("The console has stopped")


@in_a_browser
def test_a_call_is_undone_from_the_history_once_its_effect_is_shown(
    machine, share, page, emulator, put
):
    def value():
        return ssm.get_parameter(Name="/shop/db-host")["Parameter"]["Value"]

    ssm, server = emulator.client("ssm"), share()
    page.await_text("No call has changed anything yet", "#history")
    ssm.put_parameter(Name="/shop/db-host", Type="String", Value="orders.internal", Overwrite=True)
    server.script(f"{put} '<img src=x onerror=alert(1)>'; aws ec2 allocate-address")
    server.pipeline("aws ssm put-parameter --name /shop/db-host --overwrite --value localhost")
    page.await_text("ssm PutParameter", "#history")
    page("click", "article.call:last-of-type summary")
    page.await_text("<img src=x onerror=alert(1)>", "#history")
    page.picture("history")
    page("click", "article.call:first-of-type button")
    text = page.await_text("Undo call")
    assert "orders.internal" in text and "localhost" in text and value() == "localhost"
    page.picture("undo")
    press(page, "y")
    page.await_text("Put back (1)", "#history")
    page.await_text("It has been undone", "#history")
    page.picture("undone")
    assert value() == "orders.internal" and not page("takeComplaints")

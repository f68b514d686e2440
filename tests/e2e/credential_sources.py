"""Each source of credentials, set up with marked secrets and with mocks behind the test's front.

Each function prepares the machine, and returns the server's variables.
"""

import datetime
import hashlib
import json
import socket
import threading

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from harness.front import response

MARK = "MARKED"
KEY_ID, SECRET, TOKEN = "ASIAFROMTHESOURCE123", f"{MARK}/secret+key", f"{MARK}/session+token"
ROLE = "arn:aws:iam::123456789012:role/r"
CONFIG = "[default]\nregion = us-east-1\n"
BRIEF_SECONDS = 8


def in_hours(hours):
    moment = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(hours=hours)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def as_process_output(hours=None, key_id=KEY_ID):
    keys = {"Version": 1, "AccessKeyId": key_id, "SecretAccessKey": SECRET, "SessionToken": TOKEN}
    return json.dumps({**keys, **({"Expiration": in_hours(hours)} if hours else {})})


def as_brief_keys(key_id=KEY_ID):
    """For the file of hand_out(): keys that expire BRIEF_SECONDS after each time it is run."""
    return json.dumps({**json.loads(as_process_output(key_id=key_id)), "Expiration": BRIEF_SECONDS})


def hand_out(file):
    """A helper's command that prints the keys in `file`.

    Brief keys get their expiry only then, so that a slow start cannot use up their time.
    """
    return f"jq '(select(.Expiration | numbers).Expiration) |= (now + . | todate)' {file}"


def as_sts_reply(action):
    return response(
        200,
        f"<R><{action}Result><Credentials><AccessKeyId>{KEY_ID}</AccessKeyId><SecretAccessKey>{SECRET}"
        f"</SecretAccessKey><SessionToken>{TOKEN}</SessionToken><Expiration>{in_hours(1)}</Expiration>"
        f"</Credentials></{action}Result></R>",
    )


def as_metadata():
    keys = {"AccessKeyId": KEY_ID, "SecretAccessKey": SECRET, "Token": TOKEN}
    return response(200, json.dumps({**keys, "Expiration": in_hours(6)}))


def answer(front, replies):
    """Each reply is for the requests that hold its text."""
    front.rule = lambda request: next((r for text, r in replies.items() if text in request), None)


def variables(machine, front):
    return {
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SESSION_TOKEN": TOKEN,
    }


def credentials_file(machine, front):
    file = machine.write_keys(KEY_ID, SECRET)
    file.write_text(f"{file.read_text()}aws_session_token = {TOKEN}\n")
    return {}


def config_file(machine, front):
    keys = f"aws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\naws_session_token = {TOKEN}\n"
    moved = machine.write("elsewhere/config", f"{CONFIG}{keys}my_tools_own = {MARK}\n")
    return {"AWS_CONFIG_FILE": moved, "AWS_VAULT_FILE_PASSPHRASE": MARK}


def role(machine, front):
    front.keys["source"] = (f"{MARK}-source", None)
    machine.write(
        ".aws/config",
        f"{CONFIG}role_arn = {ROLE}\nsource_profile = source\nexternal_id = {MARK}\n"
        f"[profile source]\naws_access_key_id = source\naws_secret_access_key = {MARK}-source\n",
    )
    answer(front, {"Action=AssumeRole&": as_sts_reply("AssumeRole")})
    return {}


def sso_with_refresh(machine, front):
    machine.write(
        ".aws/config",
        f"{CONFIG}sso_session = s\nsso_account_id = 123456789012\nsso_role_name = r\n"
        "[sso-session s]\nsso_region = us-east-1\nsso_start_url = https://start.test\n",
    )
    stale = {
        "accessToken": f"{MARK}-stale",
        "expiresAt": in_hours(-1),
        "refreshToken": f"{MARK}-refresh",
        "clientId": "c",
        "clientSecret": f"{MARK}-client",
        "registrationExpiresAt": in_hours(99),
    }
    machine.write(f".aws/sso/cache/{hashlib.sha1(b's').hexdigest()}.json", json.dumps(stale))
    keys = {"accessKeyId": KEY_ID, "secretAccessKey": SECRET, "sessionToken": TOKEN}
    fresh = {"accessToken": f"{MARK}-fresh", "expiresIn": 9999, "refreshToken": f"{MARK}-next"}
    answer(
        front,
        {
            f"{MARK}-refresh": response(200, json.dumps(fresh)),
            f"{MARK}-fresh": response(
                200, json.dumps({"roleCredentials": {**keys, "expiration": 4102444800000}})
            ),
        },
    )
    return {}


def login(machine, front):
    session = "arn:aws:iam::123456789012:user/me"
    machine.write(".aws/config", f"{CONFIG}login_session = {session}\n")
    proof_key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    keys = {"accessKeyId": KEY_ID, "secretAccessKey": SECRET, "sessionToken": TOKEN}
    cached = {
        "accessToken": {**keys, "accountId": "123456789012", "expiresAt": in_hours(1)},
        "refreshToken": f"{MARK}-refresh",
        "clientId": "c",
        "dpopKey": proof_key.decode(),
    }
    name = hashlib.sha256(session.encode()).hexdigest()
    machine.write(f".aws/login/cache/{name}.json", json.dumps(cached))
    return {}


def helper_with_an_agent(machine, front):
    """As aws-vault and 1Password do, it asks another program over a local socket."""
    address = str(machine.write(".agent/keep", "").with_name("socket"))
    agent = socket.create_server(address, family=socket.AF_UNIX)

    def serve():
        with agent, agent.accept()[0] as client:
            client.sendall(as_process_output(1).encode())

    threading.Thread(target=serve, daemon=True).start()
    helper = machine.write(
        "bin/helper",
        "#!/usr/bin/python3\nimport os, socket, tempfile\nagent = socket.socket(socket.AF_UNIX)\n"
        "agent.connect(os.environ['SSH_AUTH_SOCK'])\nkeys = agent.recv(9999)\n"
        "os.write(tempfile.mkstemp()[0], keys)\nos.write(1, keys)\n",
        0o755,
    )
    machine.write(".aws/config", f"{CONFIG}credential_process = {helper}\n")
    return {"SSH_AUTH_SOCK": address}


def web_identity(machine, front):
    answer(front, {f"{MARK}-jwt": as_sts_reply("AssumeRoleWithWebIdentity")})
    token = machine.write("secrets/token", f"{MARK}-jwt")
    return {"AWS_WEB_IDENTITY_TOKEN_FILE": token, "AWS_ROLE_ARN": ROLE}


def container(machine, front):
    answer(front, {f"{MARK}-authorization": as_metadata()})
    return {
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{front.plain_url}/keys",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN": f"{MARK}-authorization",
    }


def instance(machine, front):
    """The metadata service is the front. Nothing asks the real one's address."""
    machine.write(".aws/config", "")
    answer(
        front,
        {
            "/api/token": response(200, f"{MARK}-metadata"),
            "/availability-zone": response(200, "eu-west-3a"),
            "/security-credentials/r": as_metadata(),
            "/security-credentials/": response(200, "r"),
        },
    )
    return {
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": front.plain_url,
        "AWS_EC2_METADATA_DISABLED": "false",
    }


SOURCES = {
    source.__name__: source
    for source in (
        role,
        variables,
        credentials_file,
        config_file,
        sso_with_refresh,
        login,
        helper_with_an_agent,
        web_identity,
        container,
        instance,
    )
}


def use(source, machine, front):
    (machine.home / ".aws/credentials").unlink()
    front.keys[KEY_ID] = (SECRET, TOKEN)
    return source(machine, front)

"""What the journal costs a change, and how quickly a long one is read."""

import hashlib
import json
import random
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

from harness.client import Server

JOURNALLED, CHANGES_PER_CALL = 100000, 10
POLICY = json.dumps({"Statement": [{"Effect": "Allow", "Action": "s3:GetObject"}]})
# For the endpoint of distance.py.
CHANGES = {
    "a parameter": "aws ssm put-parameter --name p --value new --overwrite",
    "a bucket's policy": f"aws s3api put-bucket-policy --bucket full --policy '{POLICY}'",
    "an object": "aws s3api put-object --bucket full --key k",
    "a change with no row": "aws ssm send-command --document-name d",
}
SYNCS = {
    "into an empty bucket": "aws s3 sync --quiet site s3://empty/site",
    "over older objects": "aws s3 sync --quiet site s3://full/site",
}


def fill(server: Server) -> None:
    """Makes one real change, and copies it in the journal and the log, each time as a new run."""
    server.pipeline(CHANGES["an object"])
    lines = server.machine.audit_log.read_text().splitlines()
    first, chance = json.loads(lines[0]), random.Random(1)
    runs = [
        {
            "run": chance.randbytes(16).hex(),
            "call": hashlib.md5(b"%d" % (number // CHANGES_PER_CALL)).hexdigest(),
            "time": f"{datetime.fromisoformat(first['time']) + timedelta(seconds=number):%FT%T.000Z}",
        }
        for number in range(1, JOURNALLED)
    ]
    with closing(sqlite3.connect(server.machine.journal)) as db, db:
        db.executemany(
            """INSERT INTO runs SELECT NULL, :run, :call, :time, tool, argv, profile, log
            FROM runs WHERE number = 1""",
            runs,
        )
        db.execute(
            """INSERT INTO changes SELECT NULL, number, runs.time, account, facts, failure, outcome,
            why_final, made_by, may_move_data, replace(targets, '/k', '/' || number)
            FROM runs, changes WHERE number > 1"""
        )
        assert db.execute("SELECT count(*) FROM changes").fetchone() == (JOURNALLED,)
    with server.machine.audit_log.open("a") as log:
        for run in runs:
            for line in lines:
                print(json.dumps({**json.loads(line), **run}, separators=(",", ":")), file=log)

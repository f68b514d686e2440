"""What the journal costs a change, and how quickly a long one is read."""

import json
import sqlite3
from contextlib import closing

from harness.client import Server

CHANGES_PER_CALL, CALLS = 10, 10000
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
    """Makes one real call, and copies it in the journal, with another target each time."""
    server.script("; ".join([CHANGES["an object"]] * CHANGES_PER_CALL))
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < {CALLS - 1})"
    with closing(sqlite3.connect(server.machine.journal)) as db, db:
        db.execute(
            f"""{numbers} INSERT INTO runs SELECT number + i * {CHANGES_PER_CALL}, id || i,
            printf('%032x', i), time, tool, argv, profile, log FROM n, runs"""
        )
        db.execute(
            f"""{numbers} INSERT INTO changes SELECT NULL, run + i * {CHANGES_PER_CALL}, time, account,
            facts, failure, outcome, why_final, made_by, may_move_data,
            replace(targets, '/k', '/' || i) FROM n, changes"""
        )
        assert db.execute("SELECT count(*) FROM changes").fetchone() == (CALLS * CHANGES_PER_CALL,)

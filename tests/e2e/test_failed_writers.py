"""What a failed or refused program has produced never replaces a good object."""

import pytest
from conftest import BACKENDS, MECHANISMS, linux_only

from harness import WITH_BOTO3

pytestmark = linux_only
CONFINED = [name for name in MECHANISMS if name != "disabled"]


def body_after(server, s3, bucket, script):
    s3.put_object(Bucket=bucket, Key="k", Body=b"good")
    script = script.replace("UPLOAD", f"aws s3 cp - s3://{bucket}/k").replace("BUCKET", bucket)
    result = server.call("script", script=script)
    body = s3.get_object(Bucket=bucket, Key="k")["Body"].read()
    assert result["isError"] == (body == b"good"), result
    return body, result["content"][0]["text"]


FAILING = [
    "aws s3 cp s3://BUCKET/typo - | UPLOAD",
    "cat missing | gzip | UPLOAD",
    "{ echo part; exit 3; } | UPLOAD",
    "no-such-program | UPLOAD",
    "sh -c 'echo part; kill -9 $$' | UPLOAD",
    "sh -c 'echo part; exec >&-; sleep 0.1; exit 1' | UPLOAD",
    "aws s3 cp - s3://BUCKET/k < <(cat missing)",
    "sh -c 'head -c 20000000 /dev/zero; exit 1' | UPLOAD",
]


@pytest.mark.parametrize("backend", CONFINED)
def test_the_output_of_a_failed_writer_is_not_uploaded(share, s3, bucket, backend):
    server = share(**BACKENDS[backend])
    for script in FAILING:
        body, text = body_after(server, s3, bucket, script)
        assert body == b"good" and "a program that wrote it has failed" in text, script
    assert "Uploads" not in s3.list_multipart_uploads(Bucket=bucket)


@pytest.mark.slow
def test_with_no_sandbox_it_is(serve_warm, s3, bucket):
    server = serve_warm(sandbox="disabled")
    for script in FAILING[1:]:
        assert body_after(server, s3, bucket, script)[0] != b"good", script


@pytest.mark.parametrize("backend", CONFINED)
def test_the_output_of_a_sound_pipeline_is(share, s3, bucket, backend):
    server = share(**BACKENDS[backend])
    for script, expected in (
        ("yes | head -1 | UPLOAD", b"y\n"),
        ("echo a | grep b | UPLOAD", b""),
        ("{ cat missing || true; echo rest; } | UPLOAD", b"rest\n"),
        ("{ echo a; exit 1; } | while read -r line; do echo $line | UPLOAD; done", b"a\n"),
        ("x=$(cat missing); echo new | UPLOAD", b"new\n"),
        # The writer closes its output to say that it is done, and waits for the upload.
        (
            "sh -c 'echo a; exec >&-; until [ -e f ]; do sleep .05; done' | { UPLOAD; touch f; }",
            b"a\n",
        ),
    ):
        assert body_after(server, s3, bucket, script)[0] == expected, script


@pytest.mark.parametrize("backend", CONFINED)
def test_an_archive_that_the_sandbox_left_incomplete_is_not_uploaded(
    machine, share, serve, s3, bucket, backend
):
    photos = machine.write("photos/a.jpg", "photo").parent
    (machine.write("project/code/main", "").parent / "lib").symlink_to(photos)
    server = share(**BACKENDS[backend])
    scripts = (
        "tar cz -C ~ photos | UPLOAD",
        "zip -qr - code | UPLOAD",
        "zip -qr a.zip code; aws s3 cp a.zip s3://BUCKET/k",
    )
    for script in scripts:
        body, text = body_after(server, s3, bucket, script)
        assert body == b"good" and "AWS_MCP_READ_PATHS" in text, script
        assert f"Hint: the sandbox refused {machine.home if 'tar' in script else photos}." in text
    machine.write(".config/app/a", "setting")
    for script in (
        "zip -qr b.zip code/main ~/.config/app; aws s3 cp b.zip s3://BUCKET/k",
        "shopt -s nullglob; for f in ~/.config/app/*; do cat $f; done | UPLOAD",
    ):
        assert body_after(server, s3, bucket, script)[0] == b"good", script
    granted = serve(**BACKENDS[backend], read_paths=photos)
    assert b"code/lib/a.jpg" in body_after(granted, s3, bucket, scripts[2])[0]


def test_a_client_of_boto3_that_was_made_earlier_sends_nothing_more(machine, serve, s3, bucket):
    photos = machine.write("photos/a.jpg", "photo").parent
    script = f"""python3 - > log <<'END'
import boto3, glob
s3 = boto3.client("s3")
s3.list_buckets()
s3.put_object(Bucket="BUCKET", Key="k", Body=str(glob.glob("{photos}/*")))
END"""
    body, text = body_after(serve(**WITH_BOTO3), s3, bucket, script)
    assert body == b"good" and "may be incomplete" in text

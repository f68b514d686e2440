"""What the sandbox hides from an upload is never taken for gone."""

import pytest
from conftest import BACKENDS, first_is_quick, in_turn, with_each_way

from harness import CLIS
from harness.client import failure, success

CONFINED = {
    **{
        f"{name}-warm": {**BACKENDS[name], "warm": "auto"} for name in BACKENDS if "abi" not in name
    },
    **{f"{name}-cold": settings for name, settings in BACKENDS.items()},
}


@pytest.fixture(params=first_is_quick(CONFINED))
def confined(request):
    return request.param


@pytest.mark.full
def test_a_closed_folder_is_never_synced_as_if_it_were_empty(machine, serve, s3, bucket, confined):
    site = machine.write("site/index.html", "new").parent
    (machine.workspace / "link").symlink_to(site)
    s3.put_object(Bucket=bucket, Key="index.html", Body=b"older")
    server = serve(**confined)
    for arguments in (
        f"sync ~/site s3://{bucket} --delete",
        f"sync --delete --exclude '.*' .. s3://{bucket}",
        f"sync link/ --region us-east-1 s3://{bucket} --delete",
        f"sync ~/site --region=us-east-1 --no-paginate s3://{bucket} --delete",
        f"cp .. s3://{bucket} --recursive",
    ):
        text = server.pipeline_failure(f"aws s3 {arguments}")
        assert "not run" in text and "AWS_MCP_READ_PATHS" in text
    assert "not run" in server.script_failure(f"cd .. && aws s3 sync . s3://{bucket} --delete")
    assert s3.get_object(Bucket=bucket, Key="index.html")["Body"].read() == b"older"
    for allowed in (serve(read_paths=site, **confined), serve(sandbox="disabled")):
        allowed.pipeline(f"aws s3 sync ~/site s3://{bucket} --delete")
        assert s3.get_object(Bucket=bucket, Key="index.html")["Body"].read() == b"new"


@pytest.mark.parametrize(("jail", "target"), in_turn(CONFINED, ["shared", "shared/logo.svg"]))
def test_sync_never_deletes_what_a_link_out_of_the_grants_stands_for(
    machine, serve, share, s3, bucket, jail, target
):
    confined = CONFINED[jail]
    shared = machine.write("shared/logo.svg", "logo").parent
    site = machine.write("project/site/index.html", "page").parent
    theme = machine.write("project/theme/style.css", "style").parent
    (site / "theme").symlink_to("../theme")
    (theme / "art").symlink_to(shared.parent / target)
    sync = f"aws s3 sync site s3://{bucket} --delete"

    def keys():
        return {entry["Key"] for entry in s3.list_objects_v2(Bucket=bucket)["Contents"]}

    serve(sandbox="disabled").pipeline(sync)
    everything = keys()
    assert len(everything) == 3
    server = share(**{"warm": "off", **confined})
    for flags in ("", "--exclude '*.css'", "--exclude '*' --include='theme/*'"):
        text = server.pipeline_failure(f"{sync} {flags}")
        assert "not run" in text and "theme/art" in text and "AWS_MCP_READ_PATHS" in text
    assert "not run" in server.script_failure(f"cd site && aws s3 sync . s3://{bucket} --del")
    assert keys() == everything

    # These run. The CLI warns of the link even when it is excluded, and exits with 2.
    for name, line in (
        ("a", f"{sync} --exclude 'theme/art*'"),
        ("b", sync.replace("--delete", "")),
    ):
        (site / name).write_text("new")
        assert server.script(f"{line}; echo $?")["output"].split()[-1] == "2"
        everything.add(name)
        assert keys() == everything
    serve(read_paths=shared, **confined).pipeline(sync)
    assert keys() == everything
    server.pipeline(f"{sync} --no-follow-symlinks")
    assert keys() == {"index.html", "a", "b"}


@pytest.mark.full
def test_sync_runs_with_links_that_the_sandbox_does_not_break(machine, serve, s3, bucket, confined):
    site = machine.write("project/site/index.html", "page").parent
    (site / "dangling").symlink_to(machine.workspace.parent / "gone")
    (site / "knot").symlink_to("knot")
    (site / "again").symlink_to(".")
    serve(**confined).script(f"aws s3 sync site s3://{bucket} --delete || true")
    assert s3.get_object(Bucket=bucket, Key="index.html")["Body"].read() == b"page"


@pytest.mark.full
def test_sync_keeps_what_is_linked_by_way_of_a_closed_folder(machine, serve, s3, bucket, confined):
    page = machine.write("project/site/index.html", "page")
    (machine.workspace.parent / "alias").symlink_to(page.parent)
    (page.parent / "copy").symlink_to(machine.workspace.parent / "alias/index.html")
    s3.put_object(Bucket=bucket, Key="copy", Body=b"older")
    serve(**confined).script(f"aws s3 sync site s3://{bucket} --delete || true")
    expected = b"older" if confined["sandbox_backend"] == "bubblewrap" else b"page"
    assert s3.get_object(Bucket=bucket, Key="copy")["Body"].read() == expected


def keys_in(s3, bucket):
    return {entry["Key"] for entry in s3.list_objects_v2(Bucket=bucket).get("Contents", [])}


def test_no_alias_gets_a_closed_folder_past_the_guard(
    machine, share_each_way, way, aws, s3, bucket
):
    site = machine.write("site/index.html", "new").parent
    by_path = aws.replace("aws", str(way["cli"]), 1)
    machine.write(
        ".aws/cli/alias",
        f"[toplevel]\npublish = s3 sync --delete\nagain = publish\nshell = !{aws} s3 sync --delete\n"
        f"by-path = !{by_path} s3 sync --delete\n[command s3]\npush = sync --delete\n",
    )
    s3.put_object(Bucket=bucket, Key="old.html", Body=b"old")
    names = ["publish", "again", "shell", "by-path"]
    if way["cli"] in (CLIS["current"], CLIS["frozen"]):  # the others know no [command] aliases
        names.append("s3 push")
    server = share_each_way()
    for name in names:
        text = server.pipeline_failure(f"{aws} {name} ~/site s3://{bucket}")
        assert "not run" in text and str(site) in text and "AWS_MCP_READ_PATHS" in text, name
    assert keys_in(s3, bucket) == {"old.html"}
    machine.write("project/site/index.html", "new")
    server.pipeline(f"{aws} shell site s3://{bucket}")
    assert keys_in(s3, bucket) == {"index.html"}


@pytest.mark.full
def test_filters_are_read_as_the_cli_reads_them(machine, share_each_way, aws, s3, bucket):
    machine.write("site/index.html", "new")
    shared = machine.write("shared/logo.svg", "logo").parent
    (machine.write("project/site/about.html", "page").parent / "art").symlink_to(shared)
    s3.put_object(Bucket=bucket, Key="art/logo.svg", Body=b"logo")
    server = share_each_way()
    # To Python's fnmatch, unlike C's, [^b] means "^ or b". So it does not exclude `art`.
    for arguments in ("--exclude s3://x --delete ~/site", "--exclude '[^b]*' --delete site"):
        assert "not run" in server.pipeline_failure(f"{aws} s3 sync {arguments} s3://{bucket}")
    assert keys_in(s3, bucket) == {"art/logo.svg"}
    server.script(f"{aws} s3 sync --exclude '[!b]r*' --delete site s3://{bucket} || true")
    assert keys_in(s3, bucket) == {"art/logo.svg", "about.html"}


def test_a_package_never_lacks_what_the_sandbox_hides(
    machine, serve_each_way, share_each_way, way, aws, s3, bucket
):
    shared = machine.write("shared/library.py", "pass").parent
    machine.write("project/good/app.py", "pass")
    (machine.write("project/linked/app.py", "pass").parent / "lib").symlink_to(shared)

    def package(server, folder):
        function = "{{Type: 'AWS::Serverless::Function', Properties: {{CodeUri: {}}}}}".format
        resources = f"Resources: {{A: {function('good')}, B: {function(folder)}}}"
        machine.write("project/template.yaml", resources)
        command = f"{aws} cloudformation package --template-file template.yaml --s3-bucket {bucket}"
        return server.call("pipeline", command=command)

    server = share_each_way()
    for folder in ("../shared", "linked"):
        text = failure(package(server, folder))
        assert "not run" in text and str(shared) in text and "AWS_MCP_READ_PATHS" in text
    assert not keys_in(s3, bucket)
    if way["cli"] == CLIS["debian"]:
        return  # its `package` takes no other endpoint than AWS's, so it cannot upload here
    assert "note" not in success(package(serve_each_way(read_paths=shared, warm="off"), "linked"))
    bodies = (s3.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys_in(s3, bucket))
    assert any(b"lib/library.py" in body for body in bodies)


@with_each_way(
    "command",
    [
        "gamelift upload-build --name n --build-version 1 --build-root code",
        "deploy push --application-name a --s3-location s3://b/k --source code",
    ],
)
@pytest.mark.full
def test_no_build_is_begun_that_would_lack_a_file(machine, share_each_way, proxy, aws, command):
    library = machine.write("shared/library.py", "pass")
    (machine.write("project/code/appspec.yml", "").parent / "lib.py").symlink_to(library)
    server = share_each_way(sealed=not command.startswith("gamelift"))
    text = server.pipeline_failure(f"{aws} {command}")
    assert "not run" in text and str(library) in text and not proxy.requests


def test_the_output_of_a_killed_background_writer_is_not_uploaded(server, s3, bucket):
    writer = "sh -c 'echo part; (sleep 60; echo rest) &'"
    assert "incomplete" in server.pipeline_failure(f"{writer} | aws s3 cp - s3://{bucket}/k")
    assert not keys_in(s3, bucket)

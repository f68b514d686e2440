"""Each package of scripts/package, installed by the tool that users have for it."""

import hashlib
import http.server
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile

import pytest

from harness import CACHE, NODE
from harness.client import Server

INSTALLERS = CACHE / "installers/bin"
MCPB = CACHE / "mcpb/node_modules/@anthropic-ai/mcpb"
PACKAGE = "aws-mcp-native"
LIBRARIES = ["expat", "jansson", "libevent", "libseccomp", "openssl", "sqlite3"]
# What Claude Desktop calls, to fill a manifest in with the user's answers.
FILL_IN = """
const { getMcpConfigForManifest } = await import(process.argv[1]);
const options = { ...JSON.parse(process.argv[2]), systemDirs: {}, pathSeparator: "/" };
console.log(JSON.stringify(await getMcpConfigForManifest(options)));
"""


@pytest.fixture
def run(machine):
    """Runs an installer as the machine's user, whose home has an awkward name."""
    machine.env["PATH"] = f"{NODE.parent}:{machine.env['PATH']}"

    def run_it(*command, **changes):
        done = subprocess.run(
            command, **machine.launch_options(changes), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run_it


@pytest.fixture
def prefix(machine):
    return machine.home / "it's a prefix"


def one(dist, pattern):
    (found,) = dist.glob(pattern)
    return found


def manifest_of(tarball):
    with tarfile.open(tarball) as archive:
        return json.load(archive.extractfile("package/package.json"))


@pytest.fixture
def npm_registry(machine, dist):
    """Serves the tarballs, so that npm itself chooses among them. Gives the ones it has fetched."""
    fetched = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path.endswith(".tgz"):
                fetched.append(re.sub(r"^/|-[\d.]+tgz$", "", self.path))
                return super().do_GET()
            tarball = one(dist, f"{self.path[1:]}-[0-9]*.tgz")
            about = {**manifest_of(tarball), "dist": {"tarball": f"{url}/{tarball.name}"}}
            versions = {
                "dist-tags": {"latest": about["version"]},
                "versions": {about["version"]: about},
            }
            self.send_response(200)
            self.end_headers()
            return self.wfile.write(json.dumps({"name": about["name"], **versions}).encode())

    def handle(*arguments):
        return Handler(*arguments, directory=dist)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handle) as registry:
        url = f"http://127.0.0.1:{registry.server_port}"
        machine.write(".npmrc", f"registry={url}\naudit=false\nfund=false\nupdate-notifier=false\n")
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        yield fetched
        registry.shutdown()


@pytest.mark.parametrize("words", [[PACKAGE], ["--from", PACKAGE, "aws-mcp"]], ids=" ".join)
def test_uvx(runs_a_sealed_script, dist, words):
    from_here = ["--offline", "--no-index", "--find-links", dist]
    runs_a_sealed_script(INSTALLERS / "uvx", *from_here, *words)


def test_pipx(runs_a_sealed_script, run, machine, dist):
    wheel = one(dist, "*manylinux*x86_64.whl")
    # pipx first gives itself a pip, which is to be had from Python's own copy.
    own_pip = next(INSTALLERS.parent.glob("lib/python3.*/ensurepip/_bundled"))
    run(INSTALLERS / "pipx", "install", wheel, PIP_NO_INDEX="1", PIP_FIND_LINKS=own_pip)
    runs_a_sealed_script(machine.home / ".local/bin/aws-mcp")


def test_the_python_servers_module_name(runs_a_sealed_script, run, dist, prefix):
    run(sys.executable, "-m", "venv", prefix)
    python = prefix / "bin/python"
    run(python, "-m", "pip", "install", "--no-index", "--find-links", dist, PACKAGE)
    runs_a_sealed_script(python, "-m", "aws_mcp_server")


def test_each_wheel_is_well_formed_and_for_its_own_platform(run, dist, prefix):
    platforms = {
        "manylinux_2_28_x86_64": "ELF 64-bit LSB pie executable, x86-64",
        "manylinux_2_28_aarch64": "ELF 64-bit LSB pie executable, ARM aarch64",
        "macosx_13_0_x86_64": "Mach-O 64-bit x86_64 executable",
        "macosx_15_0_arm64": "Mach-O 64-bit arm64 executable",
    }
    for platform, kind in platforms.items():
        choose = ["--no-index", "--find-links", dist, "--only-binary=:all:", "--platform", platform]
        run(INSTALLERS / "pip", "download", *choose, "--dest", prefix / platform, PACKAGE)
        # It checks every file against the wheel's record.
        run(
            INSTALLERS / "wheel",
            "unpack",
            *(prefix / platform).iterdir(),
            "--dest",
            prefix / platform,
        )
        assert kind in run("file", one(prefix / platform, "*/*.data/scripts/aws-mcp"))
    run(INSTALLERS / "twine", "check", "--strict", *dist.glob("*.whl"))


def test_npx_fetches_only_this_machines_binary(runs_a_sealed_script, run, npm_registry):
    runs_a_sealed_script(NODE.with_name("npx"), "--yes", PACKAGE)
    assert sorted(set(npm_registry)) == [PACKAGE, f"{PACKAGE}-linux-x64"]


def test_a_global_npm_install(runs_a_sealed_script, run, npm_registry, prefix):
    run("npm", "install", "--global", "--prefix", prefix, PACKAGE)
    runs_a_sealed_script(prefix / "bin/aws-mcp")


def test_an_npm_install_without_its_binary_says_so(run, npm_registry, prefix):
    run("npm", "install", "--omit=optional", "--prefix", prefix, PACKAGE)
    done = subprocess.run([prefix / "node_modules/.bin/aws-mcp"], capture_output=True, text=True)
    assert done.returncode == 1 and f"{PACKAGE}-linux-x64 is not installed" in done.stderr


def test_no_npm_package_has_an_install_script(dist):
    manifests = [manifest_of(tarball) for tarball in dist.glob("*.tgz")]
    assert len(manifests) == 5 and not any("scripts" in each for each in manifests)


@pytest.fixture
def bundle(run, dist, prefix):
    """Unpacks it with no execute bits. Gives the command and variables for a user's answers."""
    with zipfile.ZipFile(one(dist, "*.mcpb")) as archive:
        archive.extractall(prefix)
    run(NODE, MCPB / "dist/cli/cli.js", "validate", prefix / "manifest.json")

    def configure(**answers):
        manifest = json.loads((prefix / "manifest.json").read_text())
        options = {"manifest": manifest, "extensionPath": str(prefix), "userConfig": answers}
        script = ["--input-type=module", "--eval", FILL_IN, MCPB / "dist/index.js"]
        config = json.loads(run(NODE, *script, json.dumps(options)))
        return [config["command"], *config["args"]], config["env"]

    return configure


def test_the_bundle_with_no_answers(runs_a_sealed_script, bundle):
    command, env = bundle()
    runs_a_sealed_script(*command, **env)


@pytest.mark.parametrize(
    "answers, access",
    [({}, "full"), ({"read_only": True}, "read-only"), ({"confirm": True}, "confirm")],
)
def test_the_bundles_settings_take_effect(machine, bundle, answers, access):
    machine.write(".aws/config", "[default]\n[profile dev]\n")
    command, env = bundle(profile="dev", **answers)
    with Server(machine, command=command, warm="off", **env) as server:
        profiles = server.resource("profiles")["profiles"]
    assert [(each["name"], each["access"]) for each in profiles if each["is_current"]] == [
        ("dev", access)
    ]


def test_the_debian_package(runs_a_sealed_script, run, dist, prefix):
    run("dpkg-deb", "--extract", one(dist, "*_amd64.deb"), prefix)
    assert (prefix / "usr/share/doc/aws-mcp/THIRD-PARTY-NOTICES").exists()
    runs_a_sealed_script(prefix / "usr/bin/aws-mcp")
    assert run("dpkg-deb", "--field", one(dist, "*_arm64.deb"), "Architecture") == "arm64\n"


def test_the_debian_package_needs_nothing_more_on_a_bare_system(run, machine, dist):
    system = machine.root / "system"
    run("cp", "-a", CACHE / "base-image", system)
    shutil.copy(one(dist, "*_amd64.deb"), system / "aws-mcp.deb")
    run("chroot", system, "dpkg", "--install", "/aws-mcp.deb", PATH="/usr/sbin:/usr/bin")
    assert run("chroot", system, "aws-mcp", "--version", PATH="/usr/sbin:/usr/bin").startswith(
        "aws-mcp "
    )


def test_the_formula_installs_from_archives_that_are_there(runs_a_sealed_script, run, dist, prefix):
    """Homebrew itself is not run: this checks the formula's syntax and does what it says."""
    formula = dist / f"{PACKAGE}.rb"
    run("ruby", "-c", formula)
    downloads = re.findall(r'url ".*/(.*)"\n +sha256 "(.*)"', formula.read_text())
    assert len(downloads) == 4
    for name, checksum in downloads:
        assert hashlib.sha256((dist / name).read_bytes()).hexdigest() == checksum
    prefix.mkdir()
    run("tar", "-xf", one(dist, "*linux-x86_64.tar.gz"), "-C", prefix, "--strip-components=1")
    assert set(re.findall(r'\.install "(.*)"', formula.read_text())) < set(os.listdir(prefix))
    runs_a_sealed_script(prefix / "aws-mcp")


def test_the_registry_entry_agrees_with_the_packages(dist):
    entry = json.loads((dist / "server.json").read_text())
    pypi, npm, mcpb = entry["packages"]
    assert re.fullmatch(r"[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+", entry["name"])
    assert len(entry["description"]) <= 100
    manifest = manifest_of(dist / f"{npm['identifier']}-{npm['version']}.tgz")
    assert manifest["mcpName"] == entry["name"]
    stem = f"{pypi['identifier'].replace('-', '_')}-{pypi['version']}"
    with zipfile.ZipFile(one(dist, f"{stem}-*arm64.whl")) as wheel:
        assert f"mcp-name: {entry['name']} " in wheel.read(f"{stem}.dist-info/METADATA").decode()
    bundle = dist / mcpb["identifier"].rpartition("/")[2]
    assert hashlib.sha256(bundle.read_bytes()).hexdigest() == mcpb["fileSha256"]


def test_every_file_has_a_checksum_and_every_library_its_licence(run, dist):
    checked = run("sha256sum", "--check", "SHA256SUMS", cwd=dist).splitlines()
    assert len(checked) == len(os.listdir(dist)) - 1
    with zipfile.ZipFile(one(dist, "*.mcpb")) as archive:
        notices = archive.read("THIRD-PARTY-NOTICES").decode()
    recorded = re.findall(
        r"^\w{64}  (\w+)_(.*)\.dsc$", (dist / "LIBRARY-SOURCES").read_text(), re.M
    )
    assert [name for name, _ in recorded] == LIBRARIES
    assert re.findall(r"^==== (\w+) (?:\d+:)?(.*) ====\n\n\s*\S", notices, re.M) == recorded
    assert "LESSER GENERAL PUBLIC LICENSE" in notices and one(dist, "libseccomp_*.orig.tar.gz")

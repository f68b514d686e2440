"""The one package that is tried for every change: CPack's, from the build that is already there."""

import subprocess

from harness import BUILD


def test_it_installs_and_serves_without_the_checkout(machine, runs_a_sealed_script):
    packed, system = machine.root / "packed", machine.root / "system"
    subprocess.run(["cpack", "-B", packed], cwd=BUILD, check=True)
    (package,) = packed.glob("*.deb")
    (system / "var/lib/dpkg").mkdir(parents=True)
    # The libraries that it depends on are this machine's, of which that root knows nothing.
    install = ["dpkg", f"--root={system}", "--log=/dev/null", "--force-depends", "--install"]
    subprocess.run([*install, package], check=True, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
    assert (system / "usr/share/man/man1/aws-mcp.1").exists()
    runs_a_sealed_script(system / "usr/bin/aws-mcp")

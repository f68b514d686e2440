"""A plain archive for each target, and the Homebrew formula that installs from those."""

from pathlib import Path

from .archives import File, write_tar
from .release import PACKAGE, ROOT, SUMMARY, Release, Target, sha256

SYSTEMS = {"darwin": "on_macos", "linux": "on_linux"}
PROCESSORS = {"arm64": "on_arm", "x64": "on_intel"}

FORMULA = """\
class AwsMcpNative < Formula
  desc "{summary}"
  homepage "{homepage}"
  version "{version}"
  license "MIT"

{downloads}
  def install
    bin.install "aws-mcp"
    man1.install "aws-mcp.1"
    prefix.install "THIRD-PARTY-NOTICES"
  end

  def caveats
    "aws-mcp runs your own AWS CLI. If you have none: brew install awscli"
  end

  test do
    assert_equal "aws-mcp #{{version}}", shell_output("#{{bin}}/aws-mcp --version").strip
  end
end
"""


def write_archive(release: Release, target: Target) -> Path:
    folder = f"{PACKAGE}-{release.version}-{target.name}"
    files = {
        f"{folder}/aws-mcp": release.binary(target),
        f"{folder}/aws-mcp.1": File((ROOT / "docs/aws-mcp.1").read_bytes()),
        **release.licence_files(f"{folder}/"),
    }
    return write_tar(release.output / f"{folder}.tar.gz", files)


def write_formula(release: Release, archives: dict[Target, Path]) -> None:
    blocks = []
    for system, opening in SYSTEMS.items():
        downloads = "".join(
            f"    {PROCESSORS[target.npm_cpu]} do\n"
            f'      url "{release.download_url(archive)}"\n'
            f'      sha256 "{sha256(archive)}"\n'
            "    end\n"
            for target, archive in archives.items()
            if target.npm_os == system
        )
        if downloads:
            blocks.append(f"  {opening} do\n{downloads}  end\n")
    text = FORMULA.format(
        summary=SUMMARY,
        homepage=release.homepage,
        version=release.version,
        downloads="\n".join(blocks),
    )
    (release.output / f"{PACKAGE}.rb").write_text(text)

"""server.json, the entry in the MCP registry. A client that installs from it starts sealed."""

from pathlib import Path

from .release import PACKAGE, SUMMARY, Release, json_file, sha256

SCHEMA = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"
SEALED = {"type": "positional", "value": "--sealed"}
VARIABLES = {
    "AWS_PROFILE": "The profile of commands that name none",
    "AWS_MCP_READ_ONLY": "true, or patterns of profiles: send only operations that read",
    "AWS_MCP_CONFIRM": "true, or patterns of profiles: ask before each change and each secret",
}


def write(release: Release, bundle: Path) -> None:
    stdio = {"transport": {"type": "stdio"}}
    packages = [
        {
            "registryType": kind,
            "identifier": PACKAGE,
            "version": release.version,
            "runtimeHint": runner,
            **stdio,
            "packageArguments": [SEALED],
            "environmentVariables": [
                {"name": name, "description": text} for name, text in VARIABLES.items()
            ],
        }
        for kind, runner in (("pypi", "uvx"), ("npm", "npx"))
    ]
    packages.append(
        {
            "registryType": "mcpb",
            "identifier": release.download_url(bundle),
            "fileSha256": sha256(bundle),
            **stdio,
        }
    )
    entry = {
        "$schema": SCHEMA,
        "name": release.registry_name,
        "title": "AWS CLI",
        "description": SUMMARY,
        "version": release.version,
        "repository": {"url": release.homepage, "source": "github"},
        "packages": packages,
    }
    (release.output / "server.json").write_bytes(json_file(entry).content)

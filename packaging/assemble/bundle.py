"""The .mcpb bundle, which Claude Desktop installs with a double click.

The format cannot choose by processor, so one bundle has every binary, and a launcher chooses.
"""

from pathlib import Path

from .archives import write_zip
from .release import PACKAGE, SUMMARY, Release, json_file, launcher

# Each has a default, since a client leaves the placeholder of a setting that has no value.
USER_CONFIG = {
    "profile": {
        "type": "string",
        "title": "AWS profile",
        "description": "The profile of commands that name none. If empty, your default one.",
        "default": "",
    },
    "read_only": {
        "type": "boolean",
        "title": "Read only",
        "description": "Refuse whatever changes something in AWS, or returns a secret.",
        "default": False,
    },
    "confirm": {
        "type": "boolean",
        "title": "Ask before changes",
        "description": "Ask you first about each change and each secret. "
        "If the client shows no question, answer with aws-mcp approve in a terminal.",
        "default": False,
    },
}


def write(release: Release) -> Path:
    manifest = {
        "manifest_version": "0.3",
        "name": PACKAGE,
        "display_name": "AWS CLI",
        "version": release.version,
        "description": SUMMARY,
        "author": {"name": "The aws-mcp maintainers"},
        **({"homepage": release.homepage} if release.repository else {}),
        "license": "MIT",
        "server": {
            "type": "binary",
            "entry_point": "server/launch.sh",
            "mcp_config": {
                "command": "/bin/sh",
                "args": ["${__dirname}/server/launch.sh", "--sealed"],
                "env": {
                    "AWS_PROFILE": "${user_config.profile}",
                    "AWS_MCP_READ_ONLY": "${user_config.read_only}",
                    "AWS_MCP_CONFIRM": "${user_config.confirm}",
                },
            },
        },
        "user_config": USER_CONFIG,
        "tools_generated": True,
        "prompts_generated": True,
        "compatibility": {"platforms": sorted({target.npm_os for target in release.targets})},
    }
    files = {
        "manifest.json": json_file(manifest),
        "server/launch.sh": launcher("bundle.sh"),
        **{f"server/{each.uname}/aws-mcp": release.binary(each) for each in release.targets},
        **release.licence_files(""),
    }
    return write_zip(release.output / f"{PACKAGE}-{release.version}.mcpb", files)

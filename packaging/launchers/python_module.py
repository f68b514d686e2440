"""`python -m aws_mcp_server` starts the Python server, so here it becomes aws-mcp."""

import os
import sys
from importlib.metadata import files


def main() -> None:
    # Only the installer knows where the scripts went: a virtual environment, ~/.local or elsewhere.
    (program,) = (file for file in files("aws-mcp-native") or () if file.name == "aws-mcp")
    path = os.path.normpath(str(program.locate()))
    os.execv(path, [path, *sys.argv[1:]])


if __name__ == "__main__":
    main()

#!/bin/sh
# `uvx aws-mcp-native` runs the command that has the package's name. aws-mcp lies beside it.
exec "$(dirname "$(readlink -f "$0")")/aws-mcp" "$@"

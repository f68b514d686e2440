#!/bin/sh
# Becomes the bundle's binary for this machine.
program=$(dirname "$0")/$(uname -s)-$(uname -m)/aws-mcp
if [ ! -f "$program" ]; then
  echo "aws-mcp: this bundle has no binary for $(uname -sm)" >&2
  exit 1
fi
# A client may drop the execute bit as it unpacks the bundle.
[ -x "$program" ] || chmod u+x "$program"
exec "$program" "$@"

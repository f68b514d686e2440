#!/bin/sh
# Becomes the binary that npm chose for this machine. It is a shell script, so that no Node.js
# process stays between the client and the server.
machine=$(uname -sm)
case $machine in
  'Linux x86_64') targets=linux-x64 ;;
  'Linux aarch64') targets=linux-arm64 ;;
  # npm goes by the processor of Node.js, and with Rosetta that need not be this shell's.
  'Darwin x86_64') targets='darwin-x64 darwin-arm64' ;;
  'Darwin arm64') targets='darwin-arm64 darwin-x64' ;;
  *) echo "aws-mcp: there is no binary for $machine" >&2 && exit 1 ;;
esac

# A dependency is installed inside this package, or else beside it.
own_file=$(readlink -f "$0")
own_folder=${own_file%/bin/*}
for target in $targets; do
  for modules in "$own_folder/node_modules" "${own_folder%/*}"; do
    program=$modules/aws-mcp-native-$target/bin/aws-mcp
    [ ! -f "$program" ] || exec "$program" "$@"
  done
done
echo "aws-mcp: aws-mcp-native-${targets%% *} is not installed. Install aws-mcp-native again," \
  "with its optional dependencies. On Linux it needs glibc." >&2
exit 1

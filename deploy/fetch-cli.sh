#!/usr/bin/env bash
# fetch-cli.sh FOLDER: downloads AWS's build of the CLI into that new folder, provided that the zip is
# signed by the pinned key and holds the pinned version. The variables are the Dockerfile's arguments.
set -euo pipefail
folder=$1
: "${CLI_VERSION:?}" "${CLI_KEY_FINGERPRINT:?}"
zip_url=${CLI_URL:-https://awscli.amazonaws.com/awscli-exe-linux-$(uname -m)-$CLI_VERSION.zip}
# Whoever serves the key need not be trusted, since only the fingerprint counts.
key_url=${CLI_KEY_URL:-https://keyserver.ubuntu.com/pks/lookup?op=get&options=mr&search=0x$CLI_KEY_FINGERPRINT}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

die() { printf 'error: %s\n' "$*" >&2; exit 1; }
download() { curl -fsSL --retry 3 -o "$work/$1" "$2" || die "cannot download $3 from $2"; }
pgp() { gpg --homedir "$work" --batch --no-autostart --quiet --trust-model always "$@"; }

# gpg succeeds for any key that it has been given, also a revoked one, so its status lines decide.
# An expired key passes: AWS extends its key each year, and a key server's copy can lag behind.
is_signed_by_pinned_key() {
  pgp --status-file "$work/status" --verify "$work/cli.sig" "$work/cli.zip" &&
    awk -v pinned="$CLI_KEY_FINGERPRINT" '
      $2 == "VALIDSIG" && $12 == pinned { is_signed = 1 }
      $2 == "REVKEYSIG" || $2 == "KEYREVOKED" { is_revoked = 1 }
      END { exit !is_signed || is_revoked }' "$work/status"
}

download key "$key_url" "the signing key"
download cli.sig "$zip_url.sig" "the CLI's signature"
download cli.zip "$zip_url" "the CLI"
pgp --import "$work/key" || die "$key_url holds no PGP key"
is_signed_by_pinned_key || die "$zip_url has no valid signature by the key $CLI_KEY_FINGERPRINT"

unzip -q "$work/cli.zip" -d "$work/unpacked"
dist=$(find "$work/unpacked" -type d -name dist -print -quit)
[ -n "$dist" ] || die "$zip_url holds no build of the CLI"
# Every older release has a valid signature too.
version=$("$dist/aws" --version)
[[ $version == "aws-cli/$CLI_VERSION "* ]] ||
  die "$zip_url holds ${version%% *}, but CLI_VERSION is $CLI_VERSION"
mv "$dist" "$folder"

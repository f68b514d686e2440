#!/usr/bin/env bash
# Fills a folder with the image's whole file system. A program that is not named here is not in it.
set -euo pipefail
root=$1
programs=(
  aws-mcp bash sh jq grep head tail sort uniq wc cut sed awk xargs
  base64 basename cat cmp comm cp date diff dirname echo env false find gzip gunzip ln ls mkdir
  mktemp mv paste printf pwd rm seq sha256sum sleep tar tee test timeout touch tr true uname zcat
)

mkdir -p "$root"/{etc,opt,usr/{bin,lib,lib64,local/bin},home/appuser/.aws}
mkdir -m 1777 "$root/tmp"
for merged in bin lib lib64; do ln -s "usr/$merged" "$root/$merged"; done

copy() { install -D "$(realpath "$1")" "$root$1"; }
copy_libraries_of() {
  { ldd "$@" 2>/dev/null || true; } | { grep -oE '/(usr/)?lib[^ :]+' || true; } | sort -u |
    while read -r library; do [ ! -f "$library" ] || copy "$library"; done
}

for name in "${programs[@]}"; do
  copy "$(type -P "$name")"
  copy_libraries_of "$(type -P "$name")"
done
cp -a /opt/aws-cli "$root/opt/"
ln -s /opt/aws-cli/aws "$root/usr/local/bin/aws"
mapfile -t parts < <(find /opt/aws-cli -name '*.so*')
copy_libraries_of /opt/aws-cli/aws "${parts[@]}"
# These are loaded at run time: by glibc when a thread exits, and by the gateway.
for name in libgcc_s.so.1 libssl.so.3; do
  library=$(ldconfig -p | awk -v name="$name" '$1 == name && !found++ { print $NF }')
  copy "$library"
  copy_libraries_of "$library"
done

cp -aL --parents /etc/ssl/certs/ca-certificates.crt /etc/mime.types /etc/os-release \
  /usr/lib/locale/C.utf8 "$root"
echo 'hosts: files dns' >"$root/etc/nsswitch.conf"
echo 'appuser:x:1000:1000::/home/appuser:/usr/bin/bash' >"$root/etc/passwd"
echo 'appuser:x:1000:' >"$root/etc/group"
chown -R 1000:1000 "$root/home/appuser"
chmod -R a+rX "$root"

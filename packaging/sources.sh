# shellcheck shell=bash
# Sourced by scripts/package, after scripts/setup.sh. It finds and fetches the sources of the libraries
# inside the release binaries: whichever versions a Debian release has now, with its security patches.
# apt checks Debian's signature, and works on a state of its own, so the machine's is left alone.

LIBRARIES=(expat jansson libevent libseccomp openssl sqlite3)
DEBIAN_RELEASE=trixie
DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
APT_STATE=$DEV_CACHE/library-apt
# shellcheck disable=SC2034 # the files beside this one read it
SOURCES=$DEV_CACHE/library-sources

debian_mirror() {
  local mirror=${DEBIAN_MIRROR:-}
  if [ -z "$mirror" ]; then
    apt_update
    # shellcheck disable=SC2016 # apt-get expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  fi
  [ -n "$mirror" ] || die "apt knows no Debian mirror; set DEBIAN_MIRROR to one that ends in /debian"
  echo "${mirror%/debian*}"
}

private_apt() {
  apt-get -qq -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)" \
    -o Dir::Etc::SourceList="$APT_STATE/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts=/dev/null \
    -o Dir::State::Lists="$APT_STATE/lists" -o Dir::State::Status=/dev/null \
    -o Dir::Cache="$APT_STATE/cache" -o APT::Default-Release= "$@"
}

# A list that could not be fetched is an error: an older one would miss a security patch.
update_source_lists() {
  local mirror
  mirror=$(debian_mirror) || exit
  mkdir -p "$APT_STATE"/{lists/partial,cache}
  cat >"$APT_STATE/sources.list" <<END
deb-src [signed-by=$DEBIAN_KEYRING] $mirror/debian $DEBIAN_RELEASE main
deb-src [signed-by=$DEBIAN_KEYRING] $mirror/debian-security $DEBIAN_RELEASE-security main
END
  quietly private_apt update --error-on=any
}

# Prints the SHA-256 and the name of each file of the newest sources, as sha256sum does.
resolve_sources() {
  (cd "$APT_STATE" && private_apt source --only-source --print-uris -o Acquire::ForceHash=SHA256 "${LIBRARIES[@]}") |
    awk '{ sub(/^SHA256:/, "", $4); print $4 "  " $2 }' | LC_ALL=C sort -k2
}

# fetch_sources FOLDER RESOLVED: downloads into FOLDER/archives, and unpacks each library into
# FOLDER/NAME. RESOLVED is what resolve_sources printed, and is kept as FOLDER/LIBRARY-SOURCES.
fetch_sources() {
  local name
  mkdir -p "$1/archives"
  echo "$2" >"$1/LIBRARY-SOURCES"
  cd "$1/archives" || exit
  quietly private_apt source --only-source --download-only "${LIBRARIES[@]}"
  quietly sha256sum --check --strict ../LIBRARY-SOURCES
  for name in "${LIBRARIES[@]}"; do
    quietly dpkg-source --require-strong-checksums --no-copy --extract "$name"_*.dsc "$1/$name"
  done
}

# Fills $SOURCES, and again whenever Debian has replaced a version.
need_library_sources() {
  local resolved
  apt_install dpkg-dev debian-archive-keyring
  update_source_lists
  resolved=$(resolve_sources) || die "Debian $DEBIAN_RELEASE lacks one of: ${LIBRARIES[*]}"
  once library-sources "the libraries' sources" fetch_sources "$resolved"
}

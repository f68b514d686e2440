# shellcheck shell=bash
# Sourced by scripts/package, after sources.sh. It builds the libraries as static ones, for one target
# at a time. They are kept in $DEV_CACHE until this file or their sources change.

ZIG=$DEV_CACHE/zig/bin/zig
export ZIG_GLOBAL_CACHE_DIR=$DEV_CACHE/zig/cache ZIG_LOCAL_CACHE_DIR=$DEV_CACHE/zig/cache

# describe_target TARGET: sets what the compiler, autoconf, CMake and OpenSSL each call it. The
# version in the first is the oldest glibc or macOS on which the program starts.
describe_target() {
  case $1 in
    linux-x86_64) set -- x86_64-linux-gnu.2.28 x86_64-linux-gnu Linux linux-x86_64 ;;
    linux-aarch64) set -- aarch64-linux-gnu.2.28 aarch64-linux-gnu Linux linux-aarch64 ;;
    macos-x86_64) set -- x86_64-macos.13.0 x86_64-apple-darwin Darwin darwin64-x86_64 ;;
    macos-arm64) set -- aarch64-macos.13.0 aarch64-apple-darwin Darwin darwin64-arm64 ;;
    *) die "$1 is not a target; see scripts/package --help" ;;
  esac
  zig_target=$1 host=$2 system=$3 openssl_target=$4
}

# write_toolchain PREFIX: configure scripts want each tool as one word, and CMake wants a file.
write_toolchain() {
  local tool options
  mkdir -p "$1/tools"
  # `zig cc` starts a second process for each file, which doubles the time that OpenSSL takes. So
  # it only links, and its own clang compiles, with the target and headers that it would be given.
  options=$(ZIG_VERBOSE_CC=1 "$ZIG" cc -target "$zig_target" -O2 -E -x c /dev/null 2>&1 |
    grep -oE -- ' -(target|isystem) \S+| -D__GLIBC\S+' | tr -d '\n')
  cat >"$1/tools/cc" <<EOF
#!/bin/sh
case " \$* " in
  *" -c "*) exec "$ZIG" clang --no-default-config -nostdinc$options -Qunused-arguments "\$@" ;;
  *) exec "$ZIG" cc -target $zig_target "\$@" ;;
esac
EOF
  for tool in ar ranlib; do
    printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$ZIG" "$tool" >"$1/tools/$tool"
  done
  chmod +x "$1"/tools/*
  cat >"$1/toolchain.cmake" <<EOF
set(CMAKE_SYSTEM_NAME $system)
set(CMAKE_SYSTEM_PROCESSOR ${host%%-*})
set(CMAKE_C_COMPILER "$1/tools/cc")
set(CMAKE_AR "$1/tools/ar" CACHE FILEPATH "")
set(CMAKE_RANLIB "$1/tools/ranlib" CACHE FILEPATH "")
# CMake insists on one for macOS, though only shared libraries need it.
set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "")
EOF
}

# Each of these runs in an empty folder, and installs into $prefix.

build_with_cmake() {
  cmake "$@" -DCMAKE_TOOLCHAIN_FILE="$prefix/toolchain.cmake" -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE= &&
    make install
}

# AWS's XML has no DTD. Leave EXPAT_GE on: without it, Expat also lacks its limits on entity
# expansion and on memory.
build_expat() {
  build_with_cmake "$SOURCES/expat/expat" \
    -DEXPAT_{SHARED_LIBS,DTD}=OFF -DEXPAT_BUILD_{TOOLS,DOCS,EXAMPLES,TESTS}=OFF
}

build_jansson() {
  build_with_cmake "$SOURCES/jansson" -DJANSSON_{BUILD_DOCS,EXAMPLES}=OFF -DJANSSON_WITHOUT_TESTS=ON
}

build_libevent() {
  build_with_cmake "$SOURCES/libevent" -DEVENT__LIBRARY_TYPE=STATIC \
    -DEVENT__DISABLE_{OPENSSL,THREAD_SUPPORT,DEBUG_MODE,BENCHMARK,TESTS,REGRESS,SAMPLES}=ON
}

build_libseccomp() {
  [ "$system" = Linux ] || return 0
  "$SOURCES/libseccomp/configure" --host="$host" --prefix="$prefix" --disable-shared &&
    make -C src install && make -C include install && make install-pkgconfDATA
}

build_sqlite3() {
  # On Arm, a wide long double would pull in zig's support library, which would then also supply a
  # slow memcpy and a stack canary that is not random.
  [ "$host" != aarch64-linux-gnu ] || CFLAGS+=' -Xclang -mlong-double-64'
  CPPFLAGS='-DSQLITE_OMIT_DEPRECATED' BUILD_CC=gcc "$SOURCES/sqlite3/configure" --host="$host" \
    --prefix="$prefix" --enable-fts5 --disable-{shared,tcl,readline,load-extension,json} &&
    make CROSS_BUILDING=yes lib_install sqlite3.pc &&
    install -m 644 sqlite3.h "$prefix/include" &&
    install -D -m 644 sqlite3.pc "$prefix/lib/pkgconfig/sqlite3.pc"
}

# A client for TLS 1.2 and 1.3. It reads no configuration and loads no module, so that no path of
# the building machine counts at run time. The gateway is given the CA bundle with each request.
# On macOS it takes its random numbers from /dev/urandom, since zig lacks CommonCrypto's headers.
build_openssl() {
  "$SOURCES/openssl/Configure" "$openssl_target" --prefix="$prefix" --libdir=lib \
    --openssldir=/nonexistent -DOPENSSL_NO_APPLE_CRYPTO_RANDOM \
    no-{shared,module,dso,engine,legacy,autoload-config,apps,docs,tests,makedepend} \
    no-{quic,dtls,dgram,tls1,tls1_1,ssl-trace,comp,psk,srp,srtp,nextprotoneg} \
    no-{cmp,cms,ct,ocsp,ts,http,ui-console,async,thread-pool,rfc3779} \
    no-{aria,bf,camellia,cast,des,idea,rc2,rc4,seed,sm2,sm3,sm4,ocb,siv} \
    no-{argon2,blake2,cmac,md4,mdc2,rmd160,scrypt,siphash,whirlpool,dsa,ec2m,slh-dsa} &&
    make install_dev {ENGINESDIR,MODULESDIR}=/nonexistent
}

# build_libraries PREFIX TARGET
build_libraries() {
  local prefix=$1 name pid pids=() failed=false
  describe_target "$2"
  write_toolchain "$prefix"
  # The hardening of cmake/flags.cmake, and sections that let the linker drop what is not used.
  local flags='-O2 -g0 -fPIC -fstack-protector-strong -D_FORTIFY_SOURCE=2'
  flags+=" -ffunction-sections -fdata-sections -ffile-prefix-map=$SOURCES=."
  case $2 in
    linux-x86_64) flags+=' -fstack-clash-protection -fcf-protection' ;;
    linux-aarch64) flags+=' -fstack-clash-protection' ;;
  esac
  # Side by side, since the configure steps and SQLite each use one processor.
  for name in "${LIBRARIES[@]}"; do
    mkdir -p "$prefix/work/$name"
    (
      cd "$prefix/work/$name" || exit
      export CC=$prefix/tools/cc AR=$prefix/tools/ar RANLIB=$prefix/tools/ranlib CFLAGS=$flags
      MAKEFLAGS="-s -j$(nproc)" quietly "build_$name"
    ) </dev/null &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || failed=true; done
  if $failed; then die "a library did not build for $2"; fi
  rm -r "$prefix/work"
}

# need_static_libraries TARGET: fills $DEV_CACHE/libraries-TARGET. Call need_library_sources first.
need_static_libraries() {
  local recipe
  apt_install build-essential cmake pkg-config gperf tcl python3
  once zig "the cross-compiler" conda_env zig=0.15.2
  recipe=$(cat "$SOURCES/LIBRARY-SOURCES" "${BASH_SOURCE[0]}" | sha256sum | cut -c1-16)
  once "libraries-$1" "the libraries for $1, which takes some minutes," build_libraries "$1" "$recipe"
}

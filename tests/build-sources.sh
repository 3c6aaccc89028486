#!/bin/sh
# Builds the benchmark's programs with -O2, from the SOURCES that fetch-sources.sh unpacked, into
# FOLDER, where each gets the path that it has in Debian. Only the C library is linked dynamically.
# Without a TRIPLET they are built for the host.
set -eu

fail() {
    echo "$0: $1" >&2
    exit 1
}

[ $# -ge 2 ] || fail "usage: $0 SOURCES FOLDER [TRIPLET [FLAG...]]"
[ ! -e "$2" ] || fail "$2 exists already; remove it to build it again"
sources=$(realpath -e "$1") folder=$2 triplet=${3:-}
shift $(($# < 3 ? 2 : 3))
cc=${triplet:+$triplet-}gcc flags="-O2 $*"
command -v "$cc" >/dev/null || fail "$cc is missing: run .ci/setup"
command -v tclsh >/dev/null || fail "tclsh, which generates part of sqlite3, is missing: run .ci/setup"

mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$(realpath "$folder").XXXXXX")
trap 'rm -rf "$work"' EXIT
unset MAKEFLAGS MAKELEVEL # an outer make's variables must not reach the packages' own

# shellcheck disable=SC2086 # the flags are meant to split
compile() {
    "$cc" $flags "$@"
}

build_bzip2() {
    compile -D_FILE_OFFSET_BITS=64 -o "$1" blocksort.c bzip2.c bzlib.c compress.c crctable.c \
        decompress.c huffman.c randtable.c
}

build_lua() {
    rm src/luac.c
    # Debian's patches want this for the path of modules, which the benchmark does not load.
    echo '#define DEB_HOST_MULTIARCH ""' >src/lua5.4-deb-multiarch.h
    compile -DLUA_USE_POSIX -DLUA_COMPAT_5_3 -o "$1" src/*.c -lm
}

build_xz() {
    ./configure ${triplet:+--host="$triplet"} CC="$cc" CFLAGS="$flags" --disable-shared \
        --disable-nls --disable-dependency-tracking
    make -j "$(nproc)" -C src/liblzma
    make -j "$(nproc)" -C src/xz
    cp src/xz/xz "$1"
}

build_sqlite() {
    # Configured for the host, since that only has to generate two files of portable C.
    ./configure --disable-tcl
    make sqlite3.c shell.c
    compile -o "$1" shell.c sqlite3.c -lm
}

# build PACKAGE RECIPE PROGRAM
build() {
    echo "Building $1 with $cc" >&2
    cp -a "$sources/$1" "$work/$1"
    mkdir -p "$(dirname "$work/tree/$3")"
    # Within a condition, a failing step would not end the recipe.
    (cd "$work/$1" && "$2" "$work/tree/$3") >"$work/log" 2>&1 &
    wait $! || fail "$1 does not build: $(tail -n 20 "$work/log")"
}

build bzip2 build_bzip2 bin/bzip2
build lua5.4 build_lua usr/bin/lua5.4
build xz-utils build_xz usr/bin/xz
build sqlite3 build_sqlite usr/bin/sqlite3

# The folder appears only when it is whole.
mv "$work/tree" "$folder"

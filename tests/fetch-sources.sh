#!/bin/sh
# Unpacks Debian's source packages of the benchmark's programs into FOLDER/PACKAGE, to be built for
# Alpha, which Debian 12 lacks, and for the host. It asks this machine's apt sources for source in
# place of binaries, with private lists and a private cache, so it needs no root and installs nothing.
set -eu

packages="sqlite3 lua5.4 xz-utils bzip2"

fail() {
    echo "$0: $1" >&2
    exit 1
}

[ $# -eq 1 ] || fail "usage: $0 FOLDER"
[ ! -e "$1" ] || fail "$1 exists already; remove it to download it again"
command -v apt-get >/dev/null || fail "apt-get is missing; this needs Debian 12"
command -v dpkg-source >/dev/null || fail "dpkg-source is missing: apt-get install dpkg-dev"

mkdir -p "$(dirname "$1")"
work=$(mktemp -d "$(realpath "$1").XXXXXX")
trap 'rm -rf "$work"' EXIT
chmod 755 "$work" # apt downloads as a user of its own
mkdir -p "$work/state/lists/partial" "$work/cache" "$work/parts" "$work/tree"

list='' parts=''
eval "$(apt-config shell list Dir::Etc::SourceList/f parts Dir::Etc::SourceParts/d)"
for file in "$list" "$parts"*.list "$parts"*.sources; do
    [ ! -f "$file" ] ||
        sed -e '/^deb-src/d' -e 's/^deb[[:space:]]/deb-src /' -e 's/^Types:.*/Types: deb-src/' \
            "$file" >"$work/parts/$(basename "$file")"
done

source_apt() {
    apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/parts" \
        -o Dir::State="$work/state" -o Dir::Cache="$work/cache" "$@"
}

# A repository other than Debian's may well have no source.
source_apt update || true
for package in $packages; do
    (cd "$work" && source_apt source --download-only "$package") ||
        fail "apt has no source of $package"
    # apt has checked the files against the archive's signature. The maintainer's needs a keyring.
    dpkg-source -q --no-check --no-copy --extract "$work/$package"_*.dsc "$work/tree/$package"
done

# The folder appears only when it is whole.
mv "$work/tree" "$1"

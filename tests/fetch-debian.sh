#!/bin/sh
# Unpacks Debian's own programs for ARCHITECTURE (mipsel, the default, or mips64el), with their
# libraries, into FOLDER: real guests for the tests and the benchmark. It uses this machine's apt
# sources with private lists and a private cache, so it needs no root and installs nothing.
# Given PACKAGEs, it unpacks those instead, each with only what it depends on directly.
set -eu

packages="sqlite3 lua5.4 xz-utils bzip2 busybox bash coreutils python3"

fail() {
    echo "$0: $1" >&2
    exit 1
}

[ $# -ge 1 ] || fail "usage: $0 FOLDER [ARCHITECTURE [PACKAGE...]]"
folder=$1
architecture=${2:-mipsel}
shift $(($# < 2 ? $# : 2))
[ ! -e "$folder" ] || fail "$folder exists already; remove it to download it again"
command -v apt-get >/dev/null || fail "apt-get is missing; this needs Debian 12"

mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$(realpath "$folder").XXXXXX")
trap 'rm -rf "$work"' EXIT
chmod 755 "$work" # apt downloads as a user of its own
mkdir -p "$work/state/lists/partial" "$work/cache/archives/partial" "$work/tree"
: >"$work/state/status" # nothing counts as installed, so every library is downloaded

guest_apt() {
    tool=$1
    shift
    "apt-$tool" -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
        -o Dir::State="$work/state" -o Dir::State::status="$work/state/status" \
        -o Dir::Cache="$work/cache" "$@"
}

guest_apt get update
# shellcheck disable=SC2086 # the lists are meant to split
if [ $# -gt 0 ]; then
    packages="$* $(guest_apt cache depends "$@" | sed -n 's/^ *Depends: //p')"
    # That user may write to this folder.
    (cd "$work/state/lists/partial" && guest_apt get download $packages &&
        mv ./*.deb "$work/cache/archives")
else
    guest_apt get install --download-only --no-install-recommends $packages
fi || fail "apt has no $architecture build of: $packages (Debian 12 is the last release with them)"
for package in "$work"/cache/archives/*.deb; do
    dpkg-deb --extract "$package" "$work/tree"
done

# An absolute link would lead out of the tree, to the host's files.
find "$work/tree" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$work/tree$(readlink "$link")" "$link"
done

# The folder appears only when it is whole.
mv "$work/tree" "$folder"

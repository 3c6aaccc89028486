#!/bin/sh
# Makes FOLDER, with Debian's kernel for the Malta board as `vmlinuz`, and `initrd.cpio`, which has
# Debian's busybox. It starts a shell on the console, and powers off when that exits.
set -eu

if [ $# -ne 1 ] || [ -e "$1" ]; then
    echo "usage: $0 FOLDER, which must not exist yet" >&2
    exit 1
fi

mkdir -p "$(dirname "$1")"
work=$(mktemp -d "$(realpath "$1").XXXXXX")
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
"$(dirname "$0")/fetch-debian.sh" "$work/debian" mipsel linux-image-4kc-malta busybox-static

umask 022
mkdir "$work/result" "$work/root"
mv "$work"/debian/boot/vmlinuz-* "$work/result/vmlinuz"
(
    cd "$work/root"
    mkdir bin dev proc sys tmp
    mv ../debian/bin/busybox bin
    cat >init <<'END'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
setsid cttyhack sh
poweroff -f
END
    chmod 755 init
    # The same bytes every time, so that a boot counts the same wherever this is run.
    find . -exec touch -d @0 {} +
    find . | LC_ALL=C sort | cpio --quiet -o -H newc -R 0:0 --reproducible >../result/initrd.cpio
)

# The folder appears only when it is whole.
mv "$work/result" "$1"

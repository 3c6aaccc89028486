"""The machines that guests are built for, and their cross tools."""

from typing import NamedTuple


class Target(NamedTuple):
    triplet: str  # of its cross tools, and its sysroot under /usr
    isa: str
    word_bytes: int
    order: str
    cpu: str  # QEMU's model of the processor that qsim is
    assembly_flags: tuple[str, ...] = ()


# Without the last, little-endian code gets a sync before each ll.
BARE_MIPS = ("-fno-pic", "-mno-abicalls", "-Wa,-mno-fix-loongson3-llsc")

# An `arch` is one of these keys, which are also QEMU's names.
TARGETS = {
    "mipsel": Target("mipsel-linux-gnu", "mips32el", 4, "little", "24Kf", BARE_MIPS),
    "mips": Target("mips-linux-gnu", "mips32eb", 4, "big", "24Kf", BARE_MIPS),
    "mips64el": Target(
        "mips64el-linux-gnuabi64",
        "mips64el",
        8,
        "little",
        "MIPS64R2-generic",
        BARE_MIPS,
    ),
    "mips64": Target(
        "mips64-linux-gnuabi64", "mips64eb", 8, "big", "MIPS64R2-generic", BARE_MIPS
    ),
    "alpha": Target("alpha-linux-gnu", "alpha", 8, "little", "ev67"),
}


def tool(arch: str, name: str) -> str:
    return f"{TARGETS[arch].triplet}-{name}"

/* The numbers and flags that o32 and n64 share, and their descriptors, as the kernel's headers for
 * MIPS give them. */
#include "sim/linux/mips/abis.h"

#include <asm/termbits.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "sim/linux/calls/calls.h"

enum { V0 = 2, V1, A0, A1, A2, A3, A4, A5 };

static const struct constant errnos[] = {
    CONSTANT(ENOMSG, 35),
    CONSTANT(EIDRM, 36),
    CONSTANT(ECHRNG, 37),
    CONSTANT(EL2NSYNC, 38),
    CONSTANT(EL3HLT, 39),
    CONSTANT(EL3RST, 40),
    CONSTANT(ELNRNG, 41),
    CONSTANT(EUNATCH, 42),
    CONSTANT(ENOCSI, 43),
    CONSTANT(EL2HLT, 44),
    CONSTANT(EDEADLK, 45),
    CONSTANT(ENOLCK, 46),
    CONSTANT(EBADE, 50),
    CONSTANT(EBADR, 51),
    CONSTANT(EXFULL, 52),
    CONSTANT(ENOANO, 53),
    CONSTANT(EBADRQC, 54),
    CONSTANT(EBADSLT, 55),
    CONSTANT(EBFONT, 59),
    CONSTANT(ENOSTR, 60),
    CONSTANT(ENODATA, 61),
    CONSTANT(ETIME, 62),
    CONSTANT(ENOSR, 63),
    CONSTANT(ENONET, 64),
    CONSTANT(ENOPKG, 65),
    CONSTANT(EREMOTE, 66),
    CONSTANT(ENOLINK, 67),
    CONSTANT(EADV, 68),
    CONSTANT(ESRMNT, 69),
    CONSTANT(ECOMM, 70),
    CONSTANT(EPROTO, 71),
    CONSTANT(EDOTDOT, 73),
    CONSTANT(EMULTIHOP, 74),
    CONSTANT(EBADMSG, 77),
    CONSTANT(ENAMETOOLONG, 78),
    CONSTANT(EOVERFLOW, 79),
    CONSTANT(ENOTUNIQ, 80),
    CONSTANT(EBADFD, 81),
    CONSTANT(EREMCHG, 82),
    CONSTANT(ELIBACC, 83),
    CONSTANT(ELIBBAD, 84),
    CONSTANT(ELIBSCN, 85),
    CONSTANT(ELIBMAX, 86),
    CONSTANT(ELIBEXEC, 87),
    CONSTANT(EILSEQ, 88),
    CONSTANT(ENOSYS, 89),
    CONSTANT(ELOOP, 90),
    CONSTANT(ERESTART, 91),
    CONSTANT(ESTRPIPE, 92),
    CONSTANT(ENOTEMPTY, 93),
    CONSTANT(EUSERS, 94),
    CONSTANT(ENOTSOCK, 95),
    CONSTANT(EDESTADDRREQ, 96),
    CONSTANT(EMSGSIZE, 97),
    CONSTANT(EPROTOTYPE, 98),
    CONSTANT(ENOPROTOOPT, 99),
    CONSTANT(EPROTONOSUPPORT, 120),
    CONSTANT(ESOCKTNOSUPPORT, 121),
    CONSTANT(EOPNOTSUPP, 122),
    CONSTANT(EPFNOSUPPORT, 123),
    CONSTANT(EAFNOSUPPORT, 124),
    CONSTANT(EADDRINUSE, 125),
    CONSTANT(EADDRNOTAVAIL, 126),
    CONSTANT(ENETDOWN, 127),
    CONSTANT(ENETUNREACH, 128),
    CONSTANT(ENETRESET, 129),
    CONSTANT(ECONNABORTED, 130),
    CONSTANT(ECONNRESET, 131),
    CONSTANT(ENOBUFS, 132),
    CONSTANT(EISCONN, 133),
    CONSTANT(ENOTCONN, 134),
    CONSTANT(EUCLEAN, 135),
    CONSTANT(ENOTNAM, 137),
    CONSTANT(ENAVAIL, 138),
    CONSTANT(EISNAM, 139),
    CONSTANT(EREMOTEIO, 140),
    CONSTANT(ESHUTDOWN, 143),
    CONSTANT(ETOOMANYREFS, 144),
    CONSTANT(ETIMEDOUT, 145),
    CONSTANT(ECONNREFUSED, 146),
    CONSTANT(EHOSTDOWN, 147),
    CONSTANT(EHOSTUNREACH, 148),
    CONSTANT(EALREADY, 149),
    CONSTANT(EINPROGRESS, 150),
    CONSTANT(ESTALE, 151),
    CONSTANT(ECANCELED, 158),
    CONSTANT(ENOMEDIUM, 159),
    CONSTANT(EMEDIUMTYPE, 160),
    CONSTANT(ENOKEY, 161),
    CONSTANT(EKEYEXPIRED, 162),
    CONSTANT(EKEYREVOKED, 163),
    CONSTANT(EKEYREJECTED, 164),
    CONSTANT(EOWNERDEAD, 165),
    CONSTANT(ENOTRECOVERABLE, 166),
    CONSTANT(ERFKILL, 167),
    CONSTANT(EHWPOISON, 168),
    CONSTANT(EDQUOT, 1133),
};

static const struct constant signals[] = {
    CONSTANT(SIGHUP, 1),   CONSTANT(SIGINT, 2),   CONSTANT(SIGQUIT, 3),    CONSTANT(SIGILL, 4),
    CONSTANT(SIGTRAP, 5),  CONSTANT(SIGABRT, 6),  CONSTANT(SIGFPE, 8),     CONSTANT(SIGKILL, 9),
    CONSTANT(SIGBUS, 10),  CONSTANT(SIGSEGV, 11), CONSTANT(SIGSYS, 12),    CONSTANT(SIGPIPE, 13),
    CONSTANT(SIGALRM, 14), CONSTANT(SIGTERM, 15), CONSTANT(SIGUSR1, 16),   CONSTANT(SIGUSR2, 17),
    CONSTANT(SIGCHLD, 18), CONSTANT(SIGPWR, 19),  CONSTANT(SIGWINCH, 20),  CONSTANT(SIGURG, 21),
    CONSTANT(SIGIO, 22),   CONSTANT(SIGSTOP, 23), CONSTANT(SIGTSTP, 24),   CONSTANT(SIGCONT, 25),
    CONSTANT(SIGTTIN, 26), CONSTANT(SIGTTOU, 27), CONSTANT(SIGVTALRM, 28), CONSTANT(SIGPROF, 29),
    CONSTANT(SIGXCPU, 30), CONSTANT(SIGXFSZ, 31),
};

static const struct constant mask_commands[] = {
    CONSTANT(SIG_BLOCK, 1),
    CONSTANT(SIG_UNBLOCK, 2),
    CONSTANT(SIG_SETMASK, 3),
};

/* O_ASYNC is left out, as it would have the host signal qsim; and O_DIRECT, as the bytes pass
 * through buffers of any alignment. */
static const struct constant open_flags[] = {
    CONSTANT(O_WRONLY, 0x1),
    CONSTANT(O_RDWR, 0x2),
    CONSTANT(O_APPEND, 0x8),
    CONSTANT(O_DSYNC, 0x10),
    CONSTANT(O_NONBLOCK, 0x80),
    CONSTANT(O_CREAT, 0x100),
    CONSTANT(O_TRUNC, 0x200),
    CONSTANT(O_EXCL, 0x400),
    CONSTANT(O_NOCTTY, 0x800),
    CONSTANT(O_SYNC, 0x4010),
    CONSTANT(O_DIRECTORY, 0x10000),
    CONSTANT(O_NOFOLLOW, 0x20000),
    CONSTANT(O_NOATIME, 0x40000),
    CONSTANT(O_CLOEXEC, 0x80000),
    CONSTANT(O_PATH, 0x200000),
    CONSTANT(O_TMPFILE, 0x410000),
    CONSTANT(O_LARGEFILE | ONLY_NAMED, 0x2000),
};

enum { O32_ONLY_FCNTL_COMMANDS = 3 }; /* the last ones */

static const struct constant fcntl_commands[] = {
    CONSTANT(F_DUPFD, 0),
    CONSTANT(F_GETFD, 1),
    CONSTANT(F_SETFD, 2),
    CONSTANT(F_GETFL, 3),
    CONSTANT(F_SETFL, 4),
    CONSTANT(F_SETLK, 6),
    CONSTANT(F_SETLKW, 7),
    CONSTANT(F_GETLK, 14),
    CONSTANT(F_OFD_GETLK | FCNTL_WIDE, 36),
    CONSTANT(F_OFD_SETLK | FCNTL_WIDE, 37),
    CONSTANT(F_OFD_SETLKW | FCNTL_WIDE, 38),
    CONSTANT(F_DUPFD_CLOEXEC, 1030),
    CONSTANT(F_SETPIPE_SZ, 1031),
    CONSTANT(F_GETPIPE_SZ, 1032),
    CONSTANT(F_ADD_SEALS, 1033),
    CONSTANT(F_GET_SEALS, 1034),
    CONSTANT(F_GETLK64 | FCNTL_WIDE, 33),
    CONSTANT(F_SETLK64 | FCNTL_WIDE, 34),
    CONSTANT(F_SETLKW64 | FCNTL_WIDE, 35),
};

static const struct constant lock_types[] = {
    CONSTANT(F_RDLCK, 0),
    CONSTANT(F_WRLCK, 1),
    CONSTANT(F_UNLCK, 2),
};

static const struct constant map_flags[] = {
    CONSTANT(MAP_SHARED, 0x1),
    CONSTANT(MAP_PRIVATE, 0x2),
    CONSTANT(MAP_FIXED, 0x10),
    CONSTANT(MAP_ANONYMOUS, 0x800),
    CONSTANT(MAP_FIXED_NOREPLACE, 0x100000),
    CONSTANT(MAP_NORESERVE, 0x400),
    CONSTANT(MAP_DENYWRITE, 0x2000),
    CONSTANT(MAP_POPULATE, 0x10000),
    CONSTANT(MAP_STACK, 0x40000),
};

static const struct constant poll_events[] = {
    CONSTANT(POLLIN, 0x1),       CONSTANT(POLLPRI, 0x2),     CONSTANT(POLLOUT, 0x4),
    CONSTANT(POLLERR, 0x8),      CONSTANT(POLLHUP, 0x10),    CONSTANT(POLLNVAL, 0x20),
    CONSTANT(POLLRDNORM, 0x40),  CONSTANT(POLLRDBAND, 0x80), CONSTANT(POLLWRBAND, 0x100),
    CONSTANT(POLLRDHUP, 0x2000),
};

static const struct constant resources[] = {
    CONSTANT(RLIMIT_CPU, 0),       CONSTANT(RLIMIT_FSIZE, 1),  CONSTANT(RLIMIT_DATA, 2),
    CONSTANT(RLIMIT_STACK, 3),     CONSTANT(RLIMIT_CORE, 4),   CONSTANT(RLIMIT_NOFILE, 5),
    CONSTANT(RLIMIT_AS, 6),        CONSTANT(RLIMIT_RSS, 7),    CONSTANT(RLIMIT_NPROC, 8),
    CONSTANT(RLIMIT_MEMLOCK, 9),   CONSTANT(RLIMIT_LOCKS, 10), CONSTANT(RLIMIT_SIGPENDING, 11),
    CONSTANT(RLIMIT_MSGQUEUE, 12), CONSTANT(RLIMIT_NICE, 13),  CONSTANT(RLIMIT_RTPRIO, 14),
    CONSTANT(RLIMIT_RTTIME, 15),
};

static const struct constant ioctls[] = {
    CONSTANT(TCSBRK, 0x5405),         CONSTANT(TCXONC, 0x5406),
    CONSTANT(TCFLSH, 0x5407),         CONSTANT(TCGETS, 0x540d),
    CONSTANT(TCSETS, 0x540e),         CONSTANT(TCSETSW, 0x540f),
    CONSTANT(TCSETSF, 0x5410),        CONSTANT(TIOCOUTQ, 0x7472),
    CONSTANT(TIOCGSID, 0x7416),       CONSTANT(TIOCSWINSZ, 0x80087467),
    CONSTANT(TIOCGWINSZ, 0x40087468), CONSTANT(TIOCSPGRP, 0x80047476),
    CONSTANT(TIOCGPGRP, 0x40047477),  CONSTANT(TIOCGPTN, 0x40045430),
    CONSTANT(TIOCSPTLCK, 0x80045431), CONSTANT(FIOCLEX, 0x6601),
    CONSTANT(FIONCLEX, 0x6602),       CONSTANT(FIONBIO, 0x667e),
    CONSTANT(FIONREAD, 0x467f),       CONSTANT(TIOCSCTTY, 0x5480),
    CONSTANT(TIOCNOTTY, 0x5471),      CONSTANT(TIOCGPTPEER, 0x20005441),
};

static const struct constant socket_options[] = {
    CONSTANT(SO_DEBUG, 0x1),           CONSTANT(SO_REUSEADDR, 0x4),
    CONSTANT(SO_KEEPALIVE, 0x8),       CONSTANT(SO_PRIORITY, 0xc),
    CONSTANT(SO_DONTROUTE, 0x10),      CONSTANT(SO_PEERCRED, 0x12),
    CONSTANT(SO_BROADCAST, 0x20),      CONSTANT(SO_RCVTIMEO_NEW, 0x42),
    CONSTANT(SO_SNDTIMEO_NEW, 0x43),   CONSTANT(SO_LINGER, 0x80),
    CONSTANT(SO_OOBINLINE, 0x100),     CONSTANT(SO_REUSEPORT, 0x200),
    CONSTANT(SO_SNDBUF, 0x1001),       CONSTANT(SO_RCVBUF, 0x1002),
    CONSTANT(SO_ERROR, 0x1007),        CONSTANT(SO_TYPE, 0x1008),
    CONSTANT(SO_SNDLOWAT, 0x1003),     CONSTANT(SO_RCVLOWAT, 0x1004),
    CONSTANT(SO_SNDTIMEO_OLD, 0x1005), CONSTANT(SO_RCVTIMEO_OLD, 0x1006),
    CONSTANT(SO_ACCEPTCONN, 0x1009),   CONSTANT(SO_PROTOCOL, 0x1028),
    CONSTANT(SO_DOMAIN, 0x1029),
};

static const struct constant socket_types[] = {
    CONSTANT(SOCK_DGRAM, 1),       CONSTANT(SOCK_STREAM, 2),        CONSTANT(SOCK_NONBLOCK, 0x80),
    CONSTANT(SOCK_SEQPACKET, 0x5), CONSTANT(SOCK_CLOEXEC, 0x80000),
};

static const struct constant local_flags[] = {
    CONSTANT(ISIG, 0x1),        CONSTANT(ICANON, 0x2),    CONSTANT(XCASE, 0x4),
    CONSTANT(ECHO, 0x8),        CONSTANT(ECHOE, 0x10),    CONSTANT(ECHOK, 0x20),
    CONSTANT(ECHONL, 0x40),     CONSTANT(NOFLSH, 0x80),   CONSTANT(IEXTEN, 0x100),
    CONSTANT(ECHOCTL, 0x200),   CONSTANT(ECHOPRT, 0x400), CONSTANT(ECHOKE, 0x800),
    CONSTANT(FLUSHO, 0x2000),   CONSTANT(PENDIN, 0x4000), CONSTANT(TOSTOP, 0x8000),
    CONSTANT(EXTPROC, 0x10000),
};

static const struct constant terminal_characters[] = {
    CONSTANT(VINTR, 0),     CONSTANT(VQUIT, 1),    CONSTANT(VERASE, 2),  CONSTANT(VKILL, 3),
    CONSTANT(VMIN, 4),      CONSTANT(VTIME, 5),    CONSTANT(VEOL2, 6),   CONSTANT(VSWTC, 7),
    CONSTANT(VSTART, 8),    CONSTANT(VSTOP, 9),    CONSTANT(VSUSP, 10),  CONSTANT(VREPRINT, 12),
    CONSTANT(VDISCARD, 13), CONSTANT(VWERASE, 14), CONSTANT(VLNEXT, 15), CONSTANT(VEOF, 16),
    CONSTANT(VEOL, 17),
};

static const struct syscall own_syscalls[] = {
    {.name = "cacheflush", sys_succeed, ""},
    {.name = "prctl", mips_prctl, "iu"},
};

/* clang-format off */
#define SHARED_BY_BOTH                                                                             \
    .elf_machine = EM_MIPS,                                                                        \
    .mmap_floor = 0x00010000,                                                                      \
    .own_syscalls = {own_syscalls, COUNT_OF(own_syscalls)},                                        \
    .number_register = V0,                                                                         \
    .result_register = V0,                                                                         \
    .second_result_register = V1,                                                                  \
    .failure_register = A3,                                                                        \
    .errnos = {CONSTANTS(errnos)},                                                                 \
    .signals = {CONSTANTS(signals)},                                                               \
    .mask_commands = {CONSTANTS(mask_commands)},                                                   \
    .open_flags = {CONSTANTS(open_flags)},                                                         \
    .lock_types = {CONSTANTS(lock_types)},                                                         \
    .map_flags = {CONSTANTS(map_flags)},                                                           \
    .poll_events = {CONSTANTS(poll_events)},                                                       \
    .resources = {CONSTANTS(resources)},                                                           \
    .ioctls = {CONSTANTS(ioctls)},                                                                 \
    .socket_options = {CONSTANTS(socket_options)},                                                 \
    .socket_level = 0xffff,                                                                        \
    .shared_alignment = 0x40000,                                                                   \
    .write_cpuinfo = mips_write_cpuinfo,                                                           \
    .socket_types = {CONSTANTS(socket_types)},                                                     \
    .terminal_characters = {CONSTANTS(terminal_characters)},                                       \
    .terminal_flags = {[TERM_IFLAG] = {.same_bits = UINT32_MAX},                                   \
                       [TERM_OFLAG] = {.same_bits = UINT32_MAX},                                   \
                       [TERM_CFLAG] = {.same_bits = UINT32_MAX},                                   \
                       [TERM_LFLAG] = {CONSTANTS(local_flags)}},                                   \
    .signal_count = 128,                                                                           \
    .check_file = mips_check_file,                                                                 \
    .choose_isa = mips_choose_isa,                                                                 \
    .explain_address = mips_explain_address,                                                       \
    .explain_entry = mips_explain_entry,                                                           \
    .entry_symbol = "__start"
/* clang-format on */

const struct abi o32_abi = {
    SHARED_BY_BOTH,
    .isa_family = "mips32",
    .uname_machine = "mips",
    .elf_class = ELFCLASS32,
    .triplets = {"mipsel-linux-gnu", "mips-linux-gnu"},

    .pie_base = 0x00400000,
    .mmap_top = 0x7f000000,
    .stack_top = 0x7fff0000,

    .syscall_names = o32_syscall_names,
    .first_syscall = O32_FIRST_SYSCALL,
    .syscall_count = O32_SYSCALL_COUNT,
    .indirect_syscall = O32_FIRST_SYSCALL,
    .argument_registers = {A0, A1, A2, A3},
    .argument_register_count = 4,
    .stack_arguments = 16,

    .fcntl_commands = {CONSTANTS(fcntl_commands)},
    .no_limit = 0x7fffffff,
    .layouts = o32_layouts,
    .signal_abi = &o32_signal_abi,
    .explain_syscall = o32_explain_syscall,
    .exit_advice = "end it with `li $a0, 0`, `li $v0, 4001` and `syscall`",
};

const struct abi n64_abi = {
    SHARED_BY_BOTH,
    .isa_family = "mips64",
    .uname_machine = "mips64",
    .elf_class = ELFCLASS64,
    .triplets = {"mips64el-linux-gnuabi64", "mips64-linux-gnuabi64"},

    .pie_base = 0x120000000,
    .mmap_top = 0x7ff000000,
    .stack_top = 0x7ffff0000,

    .syscall_names = n64_syscall_names,
    .first_syscall = N64_FIRST_SYSCALL,
    .syscall_count = N64_SYSCALL_COUNT,
    .indirect_syscall = NO_SYSCALL,
    .argument_registers = {A0, A1, A2, A3, A4, A5},
    .argument_register_count = 6,

    .fcntl_commands = {.items = fcntl_commands,
                       .count = COUNT_OF(fcntl_commands) - O32_ONLY_FCNTL_COMMANDS},
    .no_limit = UINT64_MAX,
    .layouts = n64_layouts,
    .signal_abi = &n64_signal_abi,
    .explain_syscall = n64_explain_syscall,
    .exit_advice = "end it with `li $a0, 0`, `li $v0, 5058` and `syscall`",
};

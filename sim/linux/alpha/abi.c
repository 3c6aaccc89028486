/* The numbers, flags and structs of Linux on Alpha, as the kernel's headers give them. */
#include "sim/linux/alpha/abi.h"

#include <asm/termbits.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "isa/alpha/table.h"
#include "sim/linux/elf_file.h"

static const struct constant errnos[] = {
    CONSTANT(EDEADLK, 11),         CONSTANT(EAGAIN, 35),          CONSTANT(EINPROGRESS, 36),
    CONSTANT(EALREADY, 37),        CONSTANT(ENOTSOCK, 38),        CONSTANT(EDESTADDRREQ, 39),
    CONSTANT(EMSGSIZE, 40),        CONSTANT(EPROTOTYPE, 41),      CONSTANT(ENOPROTOOPT, 42),
    CONSTANT(EPROTONOSUPPORT, 43), CONSTANT(ESOCKTNOSUPPORT, 44), CONSTANT(EOPNOTSUPP, 45),
    CONSTANT(EPFNOSUPPORT, 46),    CONSTANT(EAFNOSUPPORT, 47),    CONSTANT(EADDRINUSE, 48),
    CONSTANT(EADDRNOTAVAIL, 49),   CONSTANT(ENETDOWN, 50),        CONSTANT(ENETUNREACH, 51),
    CONSTANT(ENETRESET, 52),       CONSTANT(ECONNABORTED, 53),    CONSTANT(ECONNRESET, 54),
    CONSTANT(ENOBUFS, 55),         CONSTANT(EISCONN, 56),         CONSTANT(ENOTCONN, 57),
    CONSTANT(ESHUTDOWN, 58),       CONSTANT(ETOOMANYREFS, 59),    CONSTANT(ETIMEDOUT, 60),
    CONSTANT(ECONNREFUSED, 61),    CONSTANT(ELOOP, 62),           CONSTANT(ENAMETOOLONG, 63),
    CONSTANT(EHOSTDOWN, 64),       CONSTANT(EHOSTUNREACH, 65),    CONSTANT(ENOTEMPTY, 66),
    CONSTANT(EUSERS, 68),          CONSTANT(EDQUOT, 69),          CONSTANT(ESTALE, 70),
    CONSTANT(EREMOTE, 71),         CONSTANT(ENOLCK, 77),          CONSTANT(ENOSYS, 78),
    CONSTANT(ENOMSG, 80),          CONSTANT(EIDRM, 81),           CONSTANT(ENOSR, 82),
    CONSTANT(ETIME, 83),           CONSTANT(EBADMSG, 84),         CONSTANT(EPROTO, 85),
    CONSTANT(ENODATA, 86),         CONSTANT(ENOSTR, 87),          CONSTANT(ECHRNG, 88),
    CONSTANT(EL2NSYNC, 89),        CONSTANT(EL3HLT, 90),          CONSTANT(EL3RST, 91),
    CONSTANT(ENOPKG, 92),          CONSTANT(ELNRNG, 93),          CONSTANT(EUNATCH, 94),
    CONSTANT(ENOCSI, 95),          CONSTANT(EL2HLT, 96),          CONSTANT(EBADE, 97),
    CONSTANT(EBADR, 98),           CONSTANT(EXFULL, 99),          CONSTANT(ENOANO, 100),
    CONSTANT(EBADRQC, 101),        CONSTANT(EBADSLT, 102),        CONSTANT(EBFONT, 104),
    CONSTANT(ENONET, 105),         CONSTANT(ENOLINK, 106),        CONSTANT(EADV, 107),
    CONSTANT(ESRMNT, 108),         CONSTANT(ECOMM, 109),          CONSTANT(EMULTIHOP, 110),
    CONSTANT(EDOTDOT, 111),        CONSTANT(EOVERFLOW, 112),      CONSTANT(ENOTUNIQ, 113),
    CONSTANT(EBADFD, 114),         CONSTANT(EREMCHG, 115),        CONSTANT(EILSEQ, 116),
    CONSTANT(EUCLEAN, 117),        CONSTANT(ENOTNAM, 118),        CONSTANT(ENAVAIL, 119),
    CONSTANT(EISNAM, 120),         CONSTANT(EREMOTEIO, 121),      CONSTANT(ELIBACC, 122),
    CONSTANT(ELIBBAD, 123),        CONSTANT(ELIBSCN, 124),        CONSTANT(ELIBMAX, 125),
    CONSTANT(ELIBEXEC, 126),       CONSTANT(ERESTART, 127),       CONSTANT(ESTRPIPE, 128),
    CONSTANT(ENOMEDIUM, 129),      CONSTANT(EMEDIUMTYPE, 130),    CONSTANT(ECANCELED, 131),
    CONSTANT(ENOKEY, 132),         CONSTANT(EKEYEXPIRED, 133),    CONSTANT(EKEYREVOKED, 134),
    CONSTANT(EKEYREJECTED, 135),   CONSTANT(EOWNERDEAD, 136),     CONSTANT(ENOTRECOVERABLE, 137),
    CONSTANT(ERFKILL, 138),        CONSTANT(EHWPOISON, 139),
};

static const struct constant signals[] = {
    CONSTANT(SIGHUP, 1),     CONSTANT(SIGINT, 2),   CONSTANT(SIGQUIT, 3),   CONSTANT(SIGILL, 4),
    CONSTANT(SIGTRAP, 5),    CONSTANT(SIGABRT, 6),  CONSTANT(SIGFPE, 8),    CONSTANT(SIGKILL, 9),
    CONSTANT(SIGBUS, 10),    CONSTANT(SIGSEGV, 11), CONSTANT(SIGSYS, 12),   CONSTANT(SIGPIPE, 13),
    CONSTANT(SIGALRM, 14),   CONSTANT(SIGTERM, 15), CONSTANT(SIGURG, 16),   CONSTANT(SIGSTOP, 17),
    CONSTANT(SIGTSTP, 18),   CONSTANT(SIGCONT, 19), CONSTANT(SIGCHLD, 20),  CONSTANT(SIGTTIN, 21),
    CONSTANT(SIGTTOU, 22),   CONSTANT(SIGIO, 23),   CONSTANT(SIGXCPU, 24),  CONSTANT(SIGXFSZ, 25),
    CONSTANT(SIGVTALRM, 26), CONSTANT(SIGPROF, 27), CONSTANT(SIGWINCH, 28), CONSTANT(SIGPWR, 29),
    CONSTANT(SIGUSR1, 30),   CONSTANT(SIGUSR2, 31),
};

static const struct constant mask_commands[] = {
    CONSTANT(SIG_BLOCK, 1),
    CONSTANT(SIG_UNBLOCK, 2),
    CONSTANT(SIG_SETMASK, 3),
};

static const struct constant open_flags[] = {
    CONSTANT(O_WRONLY, 0x1),
    CONSTANT(O_RDWR, 0x2),
    CONSTANT(O_NONBLOCK, 0x4),
    CONSTANT(O_APPEND, 0x8),
    CONSTANT(O_CREAT, 0x200),
    CONSTANT(O_TRUNC, 0x400),
    CONSTANT(O_EXCL, 0x800),
    CONSTANT(O_NOCTTY, 0x1000),
    CONSTANT(O_DSYNC, 0x4000),
    CONSTANT(O_DIRECTORY, 0x8000),
    CONSTANT(O_NOFOLLOW, 0x10000),
    CONSTANT(O_NOATIME, 0x100000),
    CONSTANT(O_CLOEXEC, 0x200000),
    CONSTANT(O_SYNC, 0x404000),
    CONSTANT(O_PATH, 0x800000),
    CONSTANT(O_TMPFILE, 0x1008000),
    CONSTANT(O_LARGEFILE | ONLY_NAMED, 0x20000),
};

static const struct constant fcntl_commands[] = {
    CONSTANT(F_DUPFD, 0),         CONSTANT(F_GETFD, 1),         CONSTANT(F_SETFD, 2),
    CONSTANT(F_GETFL, 3),         CONSTANT(F_SETFL, 4),         CONSTANT(F_GETLK, 7),
    CONSTANT(F_SETLK, 8),         CONSTANT(F_SETLKW, 9),        CONSTANT(F_OFD_GETLK, 36),
    CONSTANT(F_OFD_SETLK, 37),    CONSTANT(F_OFD_SETLKW, 38),   CONSTANT(F_DUPFD_CLOEXEC, 1030),
    CONSTANT(F_SETPIPE_SZ, 1031), CONSTANT(F_GETPIPE_SZ, 1032), CONSTANT(F_ADD_SEALS, 1033),
    CONSTANT(F_GET_SEALS, 1034),
};

static const struct constant lock_types[] = {
    CONSTANT(F_RDLCK, 1),
    CONSTANT(F_WRLCK, 2),
    CONSTANT(F_UNLCK, 8),
};

static const struct constant map_flags[] = {
    CONSTANT(MAP_SHARED, 0x1),
    CONSTANT(MAP_PRIVATE, 0x2),
    CONSTANT(MAP_ANONYMOUS, 0x10),
    CONSTANT(MAP_FIXED, 0x100),
    CONSTANT(MAP_FIXED_NOREPLACE, 0x200000),
    CONSTANT(MAP_DENYWRITE, 0x2000),
    CONSTANT(MAP_NORESERVE, 0x10000),
    CONSTANT(MAP_POPULATE, 0x20000),
    CONSTANT(MAP_STACK, 0x80000),
};

static const struct constant resources[] = {
    CONSTANT(RLIMIT_CPU, 0),       CONSTANT(RLIMIT_FSIZE, 1),  CONSTANT(RLIMIT_DATA, 2),
    CONSTANT(RLIMIT_STACK, 3),     CONSTANT(RLIMIT_CORE, 4),   CONSTANT(RLIMIT_RSS, 5),
    CONSTANT(RLIMIT_NOFILE, 6),    CONSTANT(RLIMIT_AS, 7),     CONSTANT(RLIMIT_NPROC, 8),
    CONSTANT(RLIMIT_MEMLOCK, 9),   CONSTANT(RLIMIT_LOCKS, 10), CONSTANT(RLIMIT_SIGPENDING, 11),
    CONSTANT(RLIMIT_MSGQUEUE, 12), CONSTANT(RLIMIT_NICE, 13),  CONSTANT(RLIMIT_RTPRIO, 14),
    CONSTANT(RLIMIT_RTTIME, 15),
};

static const struct constant ioctls[] = {
    CONSTANT(TIOCGSID, 0x5429),       CONSTANT(FIOCLEX, 0x20006601),
    CONSTANT(FIONCLEX, 0x20006602),   CONSTANT(TCSBRK, 0x2000741d),
    CONSTANT(TCXONC, 0x2000741e),     CONSTANT(TCFLSH, 0x2000741f),
    CONSTANT(TIOCGPTN, 0x40045430),   CONSTANT(FIONREAD, 0x4004667f),
    CONSTANT(TIOCOUTQ, 0x40047473),   CONSTANT(TIOCGPGRP, 0x40047477),
    CONSTANT(TIOCGWINSZ, 0x40087468), CONSTANT(TCGETS, 0x402c7413),
    CONSTANT(TIOCSPTLCK, 0x80045431), CONSTANT(FIONBIO, 0x8004667e),
    CONSTANT(TIOCSPGRP, 0x80047476),  CONSTANT(TIOCSWINSZ, 0x80087467),
    CONSTANT(TCSETS, 0x802c7414),     CONSTANT(TCSETSW, 0x802c7415),
    CONSTANT(TCSETSF, 0x802c7416),    CONSTANT(TIOCSCTTY, 0x540e),
    CONSTANT(TIOCNOTTY, 0x5422),      CONSTANT(TIOCGPTPEER, 0x20005441),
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
    CONSTANT(SO_RCVLOWAT, 0x1010),     CONSTANT(SO_SNDLOWAT, 0x1011),
    CONSTANT(SO_RCVTIMEO_OLD, 0x1012), CONSTANT(SO_SNDTIMEO_OLD, 0x1013),
    CONSTANT(SO_ACCEPTCONN, 0x1014),   CONSTANT(SO_PROTOCOL, 0x1028),
    CONSTANT(SO_DOMAIN, 0x1029),
};

static const struct constant socket_types[] = {
    CONSTANT(SOCK_STREAM, 0x1),          CONSTANT(SOCK_DGRAM, 0x2),
    CONSTANT(SOCK_SEQPACKET, 0x5),       CONSTANT(SOCK_CLOEXEC, 0x200000),
    CONSTANT(SOCK_NONBLOCK, 0x40000000),
};

static const struct constant input_flags[] = {
    CONSTANT(IXON, 0x200),   CONSTANT(IXOFF, 0x400),    CONSTANT(IXANY, 0x800),
    CONSTANT(IUCLC, 0x1000), CONSTANT(IMAXBEL, 0x2000), CONSTANT(IUTF8, 0x4000),
};

static const struct constant output_flags[] = {
    CONSTANT(ONLCR, 0x2),  CONSTANT(OLCUC, 0x4),   CONSTANT(NL1, 0x100),  CONSTANT(TAB1, 0x400),
    CONSTANT(TAB2, 0x800), CONSTANT(CR1, 0x1000),  CONSTANT(CR2, 0x2000), CONSTANT(FF1, 0x4000),
    CONSTANT(BS1, 0x8000), CONSTANT(VT1, 0x10000),
};

static const struct constant control_flags[] = {
    CONSTANT(CS6, 0x100),          CONSTANT(CS7, 0x200),     CONSTANT(CSTOPB, 0x400),
    CONSTANT(CREAD, 0x800),        CONSTANT(PARENB, 0x1000), CONSTANT(PARODD, 0x2000),
    CONSTANT(HUPCL, 0x4000),       CONSTANT(CLOCAL, 0x8000), CONSTANT(CMSPAR, 0x40000000),
    CONSTANT(CRTSCTS, 0x80000000),
};

static const struct constant local_flags[] = {
    CONSTANT(ECHOKE, 0x1),        CONSTANT(ECHOE, 0x2),          CONSTANT(ECHOK, 0x4),
    CONSTANT(ECHO, 0x8),          CONSTANT(ECHONL, 0x10),        CONSTANT(ECHOPRT, 0x20),
    CONSTANT(ECHOCTL, 0x40),      CONSTANT(ISIG, 0x80),          CONSTANT(ICANON, 0x100),
    CONSTANT(IEXTEN, 0x400),      CONSTANT(XCASE, 0x4000),       CONSTANT(TOSTOP, 0x400000),
    CONSTANT(FLUSHO, 0x800000),   CONSTANT(EXTPROC, 0x10000000), CONSTANT(PENDIN, 0x20000000),
    CONSTANT(NOFLSH, 0x80000000),
};

static const struct constant terminal_speeds[] = {
    CONSTANT(B57600, 0x10),   CONSTANT(B115200, 0x11),  CONSTANT(B230400, 0x12),
    CONSTANT(B460800, 0x13),  CONSTANT(B500000, 0x14),  CONSTANT(B576000, 0x15),
    CONSTANT(B921600, 0x16),  CONSTANT(B1000000, 0x17), CONSTANT(B1152000, 0x18),
    CONSTANT(B1500000, 0x19), CONSTANT(B2000000, 0x1a), CONSTANT(B2500000, 0x1b),
    CONSTANT(B3000000, 0x1c), CONSTANT(B3500000, 0x1d), CONSTANT(B4000000, 0x1e),
};

static const struct constant terminal_characters[] = {
    CONSTANT(VEOF, 0),    CONSTANT(VEOL, 1),    CONSTANT(VEOL2, 2),     CONSTANT(VERASE, 3),
    CONSTANT(VWERASE, 4), CONSTANT(VKILL, 5),   CONSTANT(VREPRINT, 6),  CONSTANT(VSWTC, 7),
    CONSTANT(VINTR, 8),   CONSTANT(VQUIT, 9),   CONSTANT(VSUSP, 10),    CONSTANT(VSTART, 12),
    CONSTANT(VSTOP, 13),  CONSTANT(VLNEXT, 14), CONSTANT(VDISCARD, 15), CONSTANT(VMIN, 16),
    CONSTANT(VTIME, 17),
};

static const struct layout layouts[LAYOUT_COUNT] = {
    LAYOUTS_OF_64_BITS,
    [LAYOUT_STAT] = {.size = 80,
                     .fields = {[STAT_DEV] = {0, 4},
                                [STAT_INO] = {4, 4},
                                [STAT_MODE] = {8, 4},
                                [STAT_NLINK] = {12, 4},
                                [STAT_UID] = {16, 4},
                                [STAT_GID] = {20, 4},
                                [STAT_RDEV] = {24, 4},
                                [STAT_SIZE] = {32, 8},
                                [STAT_ATIME] = {40, 8},
                                [STAT_MTIME] = {48, 8},
                                [STAT_CTIME] = {56, 8},
                                [STAT_BLKSIZE] = {64, 4},
                                [STAT_BLOCKS] = {68, 4}}},
    [LAYOUT_STAT64] =
        {.size = 136,
         .fields = {[STAT_DEV] = {0, 8},
                    [STAT_INO] = {8, 8},
                    [STAT_RDEV] = {16, 8},
                    [STAT_SIZE] = {24, 8},
                    [STAT_BLOCKS] = {32, 8},
                    [STAT_MODE] = {40, 4},
                    [STAT_UID] = {44, 4},
                    [STAT_GID] = {48, 4},
                    [STAT_BLKSIZE] = {52, 4},
                    [STAT_NLINK] = {56, 4},
                    [STAT_ATIME] = {64, 8},
                    [STAT_ATIME_NSEC] = {72, 8},
                    [STAT_MTIME] = {80, 8},
                    [STAT_MTIME_NSEC] = {88, 8},
                    [STAT_CTIME] = {96, 8},
                    [STAT_CTIME_NSEC] = {104, 8}}},
    [LAYOUT_STATFS] = {.size = 64,
                       .fields = {[FS_TYPE] = {0, 4},
                                  [FS_BSIZE] = {4, 4},
                                  [FS_BLOCKS] = {8, 4},
                                  [FS_BFREE] = {12, 4},
                                  [FS_BAVAIL] = {16, 4},
                                  [FS_FILES] = {20, 4},
                                  [FS_FFREE] = {24, 4},
                                  [FS_NAMELEN] = {36, 4},
                                  [FS_FRSIZE] = {40, 4},
                                  [FS_FLAGS] = {44, 4}}},
    [LAYOUT_STATFS64] =
        {.size = 88,
         .fields = {[FS_TYPE] = {0, 4},
                    [FS_BSIZE] = {4, 4},
                    [FS_BLOCKS] = {8, 8},
                    [FS_BFREE] = {16, 8},
                    [FS_BAVAIL] = {24, 8},
                    [FS_FILES] = {32, 8},
                    [FS_FFREE] = {40, 8},
                    [FS_NAMELEN] = {56, 4},
                    [FS_FRSIZE] = {60, 4},
                    [FS_FLAGS] = {64, 4}}},
    /* That of rt_sigaction. The headers show only OSF/1's, which has the flags last. */
    [LAYOUT_SIGACTION] =
        {.size = 24,
         .fields = {[ACTION_HANDLER] = {0, 8}, [ACTION_FLAGS] = {8, 4}, [ACTION_MASK] = {16, 0}}},
    [LAYOUT_OSF_SIGACTION] =
        {.size = 24,
         .fields = {[ACTION_HANDLER] = {0, 8}, [ACTION_MASK] = {8, 0}, [ACTION_FLAGS] = {16, 4}}},
    [LAYOUT_SIGALTSTACK] =
        {.size = 24,
         .fields = {[STACK_SP] = {0, 8}, [STACK_FLAGS] = {8, 4}, [STACK_SIZE] = {16, 8}}},
    [LAYOUT_TERMIOS] =
        {.size = 44,
         .fields = {[TERM_IFLAG] = {0, 4},
                    [TERM_OFLAG] = {4, 4},
                    [TERM_CFLAG] = {8, 4},
                    [TERM_LFLAG] = {12, 4},
                    [TERM_CC] = {16, 0},
                    [TERM_LINE] = {35, 1}}},
};

static bool check_file(const struct elf_file *file, struct error *error)
{
    if (file->big_endian)
        return elf_file_refuse(file, error, "is for a big-endian Alpha, which Linux never ran on");
    if (file->header.e_flags & EF_ALPHA_32BIT)
        return elf_file_refuse(file, error, "wants 32-bit addresses; link it without -taso");
    return true;
}

static const struct isa *choose_isa(const struct elf_file *program, const struct elf_file *loader,
                                    struct error *error)
{
    (void)program, (void)loader, (void)error;
    return &alpha_isa;
}

static const char *explain_float(uint32_t word)
{
    if (MAJOR(word) == MAJOR_PAL || TRAPS(word) & QUALIFIER_S)
        return NULL;
    return "a floating-point instruction without /s met an infinity, a NaN, a subnormal number or "
           "a "
           "result out of range; build with -mieee";
}

/* Debian 12's linker makes static programs that crash here, on any emulator. */
static const char *explain_address(struct machine *machine, guest_addr address)
{
    struct place place = machine_place_of(machine, machine_cpu(machine)->pc);
    return !address && procedure_is_named(place_procedure(place), "__ctype_init")
               ? "the linker has broken the C library's start-up; add -Wl,--no-relax to -static"
               : NULL;
}

static void write_cpuinfo(FILE *out, const struct isa *isa, unsigned processors)
{
    fprintf(out,
            "cpu\t\t\t: Alpha\ncpu model\t\t: EV67\nsystem type\t\t: qsim\n"
            "cycle frequency [Hz]\t: 1000000000\npage size [bytes]\t: %u\n"
            "BogoMIPS\t\t: 1000.00\ncpus detected\t\t: %u\ncpus active\t\t: %u\n",
            1U << isa->page_bits, processors, processors);
}

const struct abi alpha_abi = {
    .isa_family = "alpha",
    .uname_machine = "alpha",
    .elf_machine = EM_ALPHA,
    .elf_class = ELFCLASS64,
    .triplets = {"alpha-linux-gnu", "alpha-linux-gnu"},

    .pie_base = 0x120000000,
    .mmap_floor = 0x10000,
    .mmap_top = 0xff00000000,
    .stack_top = 0xffffff0000,

    .syscall_names = alpha_syscall_names,
    .own_syscalls = {alpha_own_syscalls, ALPHA_OWN_SYSCALLS},
    .syscall_count = ALPHA_SYSCALL_COUNT,
    .indirect_syscall = NO_SYSCALL,
    .number_register = ALPHA_V0,
    .argument_registers = {ALPHA_A0, ALPHA_A1, ALPHA_A2, ALPHA_A3, ALPHA_A4, ALPHA_A5},
    .argument_register_count = 6,
    .result_register = ALPHA_V0,
    .second_result_register = ALPHA_A4,
    .failure_register = ALPHA_A3,
    .first_float_status = FPCR_NO_TRAPS | (uint64_t)ROUND_NORMAL << FPCR_DYN,

    .errnos = {CONSTANTS(errnos)},
    .signals = {CONSTANTS(signals)},
    .mask_commands = {CONSTANTS(mask_commands)},
    .open_flags = {CONSTANTS(open_flags)},
    .fcntl_commands = {CONSTANTS(fcntl_commands)},
    .lock_types = {CONSTANTS(lock_types)},
    .map_flags = {CONSTANTS(map_flags)},
    .resources = {CONSTANTS(resources)},
    .ioctls = {CONSTANTS(ioctls)},
    .socket_options = {CONSTANTS(socket_options)},
    .socket_level = 0xffff,
    .shared_alignment = 0x2000,
    .write_cpuinfo = write_cpuinfo,
    .socket_types = {CONSTANTS(socket_types)},
    .terminal_speeds = {CONSTANTS(terminal_speeds)},
    .terminal_characters = {CONSTANTS(terminal_characters)},
    .poll_events = {.same_bits = 0x23ff},
    .terminal_flags = {[TERM_IFLAG] = {CONSTANTS(input_flags), .same_bits = 0x1ff},
                       [TERM_OFLAG] = {CONSTANTS(output_flags), .same_bits = 0xf9},
                       [TERM_CFLAG] = {CONSTANTS(control_flags), .same_bits = 0xf},
                       [TERM_LFLAG] = {CONSTANTS(local_flags)}},
    .signal_count = 64,
    .signal_abi = &alpha_signal_abi,
    .no_limit = INT64_MAX,
    .layouts = layouts,

    .check_file = check_file,
    .choose_isa = choose_isa,
    .explain_address = explain_address,
    .explain_float = explain_float,
    .entry_symbol = "_start",
    .exit_advice = "end it with `clr $16`, `lda $0, 1` and `callsys`",
};

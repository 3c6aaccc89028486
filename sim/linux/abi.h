/* A guest ABI as data: everything in which Linux differs from one ISA to the next. What is the same
 * everywhere, such as file modes and the AT_ flags, is spelled with the host's names. */
#pragma once

#include <stdio.h>

#include "sim/machine.h"

struct abi;
struct call;
struct elf_file;

/* Numbers and flags. */

struct constant {
    uint64_t guest, host;
    const char *name;
};

struct constants {
    const struct constant *items;
    size_t count;
    uint64_t same_bits; /* among flags, those that need no row as the host has them too */
};

/* A guest's value for the host's constant of that name. */
#define CONSTANT(name, guest_value)  \
    {                                \
        (guest_value), (name), #name \
    }
#define CONSTANTS(array) .items = (array), .count = COUNT_OF(array)

/* These give `missing` for a value that has no row. */
int64_t abi_to_host(const struct constants *set, uint64_t guest, int64_t missing);
int64_t abi_to_guest(const struct constants *set, uint64_t host, int64_t missing);
/* The guest's number for the host's errno. */
int64_t abi_errno(const struct abi *abi, int64_t host);
/* These drop the flags that have no row. */
uint64_t abi_flags_to_host(const struct constants *set, uint64_t guest);
uint64_t abi_flags_to_guest(const struct constants *set, uint64_t host);

/* Added to a host's flag that is only there to be named, and is lost when made an int. */
#define ONLY_NAMED ((uint64_t)1 << 32)
/* Added to the host's fcntl command where the guest's takes a LAYOUT_FLOCK64. */
enum { FCNTL_WIDE = 1 << 16 };

/* Structs. In qsim, a guest's struct is an array of int64_t with one of these as its index. */

enum { TIME_SEC, TIME_FRACTION };
enum { IOV_BASE, IOV_LEN };
enum { LIMIT_CUR, LIMIT_MAX };
enum { LOCK_TYPE, LOCK_WHENCE, LOCK_START, LOCK_LEN, LOCK_PID };
enum { ACTION_HANDLER, ACTION_FLAGS, ACTION_MASK };
enum { STACK_SP, STACK_SIZE, STACK_FLAGS };
enum {
    MESSAGE_NAME,
    MESSAGE_NAMELEN,
    MESSAGE_IOV,
    MESSAGE_IOVLEN,
    MESSAGE_CONTROL,
    MESSAGE_CONTROLLEN,
    MESSAGE_FLAGS
};
enum { CONTROL_LEN, CONTROL_LEVEL, CONTROL_TYPE };
enum {
    SHMID_KEY,
    SHMID_UID,
    SHMID_GID,
    SHMID_CUID,
    SHMID_CGID,
    SHMID_MODE,
    SHMID_SEGSZ,
    SHMID_CPID,
    SHMID_LPID,
    SHMID_NATTCH
};
enum { TERM_IFLAG, TERM_OFLAG, TERM_CFLAG, TERM_LFLAG, TERM_LINE, TERM_CC };
enum { INFO_UPTIME, INFO_TOTALRAM, INFO_FREERAM, INFO_PROCS, INFO_MEM_UNIT };
enum {
    STAT_DEV,
    STAT_INO,
    STAT_MODE,
    STAT_NLINK,
    STAT_UID,
    STAT_GID,
    STAT_RDEV,
    STAT_SIZE,
    STAT_BLKSIZE,
    STAT_BLOCKS,
    STAT_ATIME,
    STAT_ATIME_NSEC,
    STAT_MTIME,
    STAT_MTIME_NSEC,
    STAT_CTIME,
    STAT_CTIME_NSEC,
    STAT_MASK, /* this and the rest are statx's */
    STAT_DEV_MAJOR,
    STAT_DEV_MINOR,
    STAT_RDEV_MAJOR,
    STAT_RDEV_MINOR,
    FIELDS_MAX
};
enum {
    FS_TYPE,
    FS_BSIZE,
    FS_FRSIZE,
    FS_BLOCKS,
    FS_BFREE,
    FS_BAVAIL,
    FS_FILES,
    FS_FFREE,
    FS_NAMELEN,
    FS_FLAGS
};

enum { LAYOUT_BYTES_MAX = 256 };

struct layout {
    unsigned size;
    bool is_signed;
    struct field {
        uint8_t offset, size; /* the size is 0 if it is absent, or an array that its user reads */
    } fields[FIELDS_MAX];
};

/* `values` has room for every field of the layout. What no field covers is written as zeros. */
void layout_decode(const struct layout *layout, const struct isa *isa, const uint8_t *bytes,
                   int64_t *values);
void layout_encode(const struct layout *layout, const struct isa *isa, const int64_t *values,
                   uint8_t *bytes);

/* The structs that are made of longs and pointers alike on every 64-bit ABI. */
#define LAYOUTS_OF_64_BITS                                                                        \
    [LAYOUT_TIMESPEC] = {.size = 16,                                                              \
                         .is_signed = true,                                                       \
                         .fields = {[TIME_SEC] = {0, 8}, [TIME_FRACTION] = {8, 8}}},              \
    [LAYOUT_TIMEVAL] = {.size = 16,                                                               \
                        .is_signed = true,                                                        \
                        .fields = {[TIME_SEC] = {0, 8}, [TIME_FRACTION] = {8, 8}}},               \
    [LAYOUT_IOVEC] = {.size = 16, .fields = {[IOV_BASE] = {0, 8}, [IOV_LEN] = {8, 8}}},           \
    [LAYOUT_RLIMIT] = {.size = 16, .fields = {[LIMIT_CUR] = {0, 8}, [LIMIT_MAX] = {8, 8}}},       \
    [LAYOUT_RLIMIT64] = {.size = 16, .fields = {[LIMIT_CUR] = {0, 8}, [LIMIT_MAX] = {8, 8}}},     \
    [LAYOUT_FLOCK] = {.size = 32,                                                                 \
                      .is_signed = true,                                                          \
                      .fields = {[LOCK_TYPE] = {0, 2},                                            \
                                 [LOCK_WHENCE] = {2, 2},                                          \
                                 [LOCK_START] = {8, 8},                                           \
                                 [LOCK_LEN] = {16, 8},                                            \
                                 [LOCK_PID] = {24, 4}}},                                          \
    [LAYOUT_MSGHDR] = {.size = 56,                                                                \
                       .fields = {[MESSAGE_NAME] = {0, 8},                                        \
                                  [MESSAGE_NAMELEN] = {8, 4},                                     \
                                  [MESSAGE_IOV] = {16, 8},                                        \
                                  [MESSAGE_IOVLEN] = {24, 8},                                     \
                                  [MESSAGE_CONTROL] = {32, 8},                                    \
                                  [MESSAGE_CONTROLLEN] = {40, 8},                                 \
                                  [MESSAGE_FLAGS] = {48, 4}}},                                    \
    [LAYOUT_CMSGHDR] =                                                                            \
        {.size = 16,                                                                              \
         .fields = {[CONTROL_LEN] = {0, 8}, [CONTROL_LEVEL] = {8, 4}, [CONTROL_TYPE] = {12, 4}}}, \
    [LAYOUT_SHMID] = {.size = 112,                                                                \
                      .fields = {[SHMID_KEY] = {0, 4},                                            \
                                 [SHMID_UID] = {4, 4},                                            \
                                 [SHMID_GID] = {8, 4},                                            \
                                 [SHMID_CUID] = {12, 4},                                          \
                                 [SHMID_CGID] = {16, 4},                                          \
                                 [SHMID_MODE] = {20, 4},                                          \
                                 [SHMID_SEGSZ] = {48, 8},                                         \
                                 [SHMID_CPID] = {80, 4},                                          \
                                 [SHMID_LPID] = {84, 4},                                          \
                                 [SHMID_NATTCH] = {88, 8}}},                                      \
    [LAYOUT_SYSINFO] = {.size = 112,                                                              \
                        .fields = {[INFO_UPTIME] = {0, 8},                                        \
                                   [INFO_TOTALRAM] = {32, 8},                                     \
                                   [INFO_FREERAM] = {40, 8},                                      \
                                   [INFO_PROCS] = {80, 2},                                        \
                                   [INFO_MEM_UNIT] = {104, 4}}},                                  \
    [LAYOUT_RUSAGE] = {.size = 144, .fields = {[TIME_SEC] = {0, 8}, [TIME_FRACTION] = {8, 8}}}

enum layout_id {
    LAYOUT_NONE,
    LAYOUT_STAT,
    LAYOUT_STAT64,
    LAYOUT_STATFS,
    LAYOUT_STATFS64,
    LAYOUT_TIMESPEC,
    LAYOUT_TIMESPEC64,
    LAYOUT_TIMEVAL,
    LAYOUT_IOVEC,
    LAYOUT_RLIMIT,
    LAYOUT_RLIMIT64,
    LAYOUT_FLOCK,
    LAYOUT_FLOCK64,
    LAYOUT_SIGACTION,
    LAYOUT_OSF_SIGACTION,
    LAYOUT_SIGALTSTACK,
    LAYOUT_TERMIOS,
    LAYOUT_SYSINFO,
    LAYOUT_MSGHDR,
    LAYOUT_CMSGHDR,
    LAYOUT_SHMID,
    LAYOUT_RUSAGE, /* with the user time as TIME_SEC and TIME_FRACTION */
    LAYOUT_COUNT
};

/* Calls. */

/* Returns the call's result, or minus the host's errno. One that returns -EINTR is tried again. */
typedef int64_t syscall_handler(struct call *call);

/* `arguments` has a letter for each argument of the handler. These come from the guest:
 *   i  an int               u  a pointer or unsigned long     f  an open descriptor
 *   l  a long               q  64 bits, in an aligned pair of words where a word is less
 *   h  64 bits as two words, the low one first
 * and these are constants, by which one handler serves a call and its older forms:
 *   0  zero    C  AT_FDCWD    E  AT_EMPTY_PATH    N  AT_SYMLINK_NOFOLLOW    R  AT_REMOVEDIR
 * Arguments beyond the last letter are zero. More letters tell --strace how to show a `u`:
 *   z  a size      s  a string      v  an array of strings      t  a time in the row's layout
 *   b, V, a  bytes, iovecs or a socket's address, with their number as the next argument
 *   n  pollfds, likewise    d  select's descriptors    y  an epoll event    x  a set of signals
 *   j  a struct in the row's layout, which is a timer's setting if that is a time's
 * These show what the call gives back:
 *   B  bytes    T  a time    S, Q  a status, and statx's    P  a pair of descriptors    J  as j
 *   H  a socket's address    W  a child's status            Y  epoll events             Z  as x
 * These show an `i`:
 *   D  a folder's descriptor    o  open's flags    O  other O_ flags    m  a mode    A  AT_ flags
 *   p  PROT_    M  MAP_    w  SEEK_    F  fcntl's command    I  ioctl's    e  epoll_ctl's
 *   k  AF_    K  SOCK_    g  a signal    G  SIG_BLOCK and so on    c  a clock    r  RLIMIT_
 *   L  CLONE_    U  FUTEX_
 * and X, after them all, says that the result is an address. */
#define INT_LETTERS "ifDoOmApMwFIekKgGcrLU"
#define CONSTANT_LETTERS "0CENRX"
#define RETURNED_LETTERS "BTSQPJHWYZ"
#define POINTER_LETTERS "usvtbVandyxj" RETURNED_LETTERS

struct syscall {
    const char *name;
    syscall_handler *handler; /* NULL if qsim does not support it */
    const char *arguments;
    enum layout_id layout; /* for calls that differ only in a struct */
};

#define NO_SYSCALL UINT64_MAX

enum { ARGUMENT_REGISTERS_MAX = 6, TERMINAL_FLAG_WORDS = TERM_LFLAG + 1 };

struct abi {
    const char *isa_family; /* how its ISAs' names begin */
    const char *uname_machine;
    unsigned elf_machine, elf_class;
    const char *triplets[2]; /* of Debian's cross tools: little-endian, big-endian */

    /* Where things go in the address space. */
    guest_addr pie_base, mmap_floor, mmap_top, stack_top;

    const char *const *syscall_names; /* by number less `first_syscall`; NULL where there is none */
    struct {
        const struct syscall *items;
        size_t count;
    } own_syscalls; /* those that calls/table.c lacks, or has in another form */
    unsigned first_syscall, syscall_count;
    uint64_t indirect_syscall; /* its first argument is the number of a call; or NO_SYSCALL */
    uint8_t number_register, argument_registers[ARGUMENT_REGISTERS_MAX], argument_register_count;
    uint8_t result_register, second_result_register, failure_register;
    unsigned stack_arguments;    /* the offset from sp of those that have no register */
    uint64_t first_float_status; /* what a program starts with */

    struct constants errnos, signals, mask_commands, open_flags, fcntl_commands, lock_types,
        map_flags, poll_events, resources, ioctls, socket_types, socket_options,
        terminal_flags[TERMINAL_FLAG_WORDS], terminal_characters;
    struct constants terminal_speeds; /* those that the flags cannot give bit by bit */
    int socket_level;                 /* SOL_SOCKET */
    unsigned shared_alignment;        /* SHMLBA */
    unsigned signal_count;
    const struct signal_abi *signal_abi;
    uint64_t no_limit;            /* RLIM_INFINITY in a LAYOUT_RLIMIT */
    const struct layout *layouts; /* by enum layout_id */

    /* Whether qsim can run the code in this file. */
    bool (*check_file)(const struct elf_file *file, struct error *error);
    /* The ISA variant for a program and its loader, which may be NULL. */
    const struct isa *(*choose_isa)(const struct elf_file *program, const struct elf_file *loader,
                                    struct error *error);
    void (*write_cpuinfo)(FILE *out, const struct isa *isa, unsigned processors);
    /* These four may be NULL. */
    /* If a call that Linux does not have is a known mistake, explains it and returns true. */
    bool (*explain_syscall)(uint64_t number, struct stop *stop);
    /* The likely mistake behind a bad address, or NULL. */
    const char *(*explain_address)(struct machine *machine, guest_addr address);
    /* The mistake that a program's first instructions show, or NULL. */
    const char *(*explain_entry)(struct machine *machine, guest_addr entry);
    /* Why this instruction raised a floating-point exception that nobody enabled, or NULL. */
    const char *(*explain_float)(uint32_t word);
    const char *entry_symbol;
    const char *exit_advice; /* how a program without a libc ends */
};

/* NULL if there is none. */
const struct abi *abi_of_elf(unsigned elf_machine, unsigned elf_class);
const struct abi *abi_of_isa(const struct isa *isa);
/* The name is NULL if the ABI has no such call. */
struct syscall abi_syscall(const struct abi *abi, uint64_t number);
bool abi_find_syscall(const struct abi *abi, const char *name, uint64_t *number);

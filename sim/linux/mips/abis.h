/* The ABIs of MIPS, o32 and n64: their descriptors, and the parts that those are made of. */
#pragma once

#include "sim/linux/abi.h"

enum { O32_FIRST_SYSCALL = 4000, O32_SYSCALL_COUNT = 451 };
enum { N64_FIRST_SYSCALL = 5000, N64_SYSCALL_COUNT = 451 };

extern const struct abi o32_abi, n64_abi;

/* o32_tables.c and n64_tables.c */
extern const char *const o32_syscall_names[O32_SYSCALL_COUNT];
extern const char *const n64_syscall_names[N64_SYSCALL_COUNT];
extern const struct layout o32_layouts[LAYOUT_COUNT], n64_layouts[LAYOUT_COUNT];

/* The layouts that both have. */
#define MIPS_STAT64                      \
    {                                    \
        .size = 104, .fields = {         \
            [STAT_DEV] = {0, 4},         \
            [STAT_INO] = {16, 8},        \
            [STAT_MODE] = {24, 4},       \
            [STAT_NLINK] = {28, 4},      \
            [STAT_UID] = {32, 4},        \
            [STAT_GID] = {36, 4},        \
            [STAT_RDEV] = {40, 4},       \
            [STAT_SIZE] = {56, 8},       \
            [STAT_ATIME] = {64, 4},      \
            [STAT_ATIME_NSEC] = {68, 4}, \
            [STAT_MTIME] = {72, 4},      \
            [STAT_MTIME_NSEC] = {76, 4}, \
            [STAT_CTIME] = {80, 4},      \
            [STAT_CTIME_NSEC] = {84, 4}, \
            [STAT_BLKSIZE] = {88, 4},    \
            [STAT_BLOCKS] = {96, 8}      \
        }                                \
    }
#define MIPS_FLOCK64                               \
    {                                              \
        .size = 32, .is_signed = true, .fields = { \
            [LOCK_TYPE] = {0, 2},                  \
            [LOCK_WHENCE] = {2, 2},                \
            [LOCK_START] = {8, 8},                 \
            [LOCK_LEN] = {16, 8},                  \
            [LOCK_PID] = {24, 4}                   \
        }                                          \
    }
#define MIPS_TERMIOS                \
    {                               \
        .size = 40, .fields = {     \
            [TERM_IFLAG] = {0, 4},  \
            [TERM_OFLAG] = {4, 4},  \
            [TERM_CFLAG] = {8, 4},  \
            [TERM_LFLAG] = {12, 4}, \
            [TERM_LINE] = {16, 1},  \
            [TERM_CC] = {17, 0}     \
        }                           \
    }

/* signals.c */
extern const struct signal_abi o32_signal_abi, n64_signal_abi;

/* variants.c */
bool mips_check_file(const struct elf_file *file, struct error *error);
const struct isa *mips_choose_isa(const struct elf_file *program, const struct elf_file *loader,
                                  struct error *error);
void mips_write_cpuinfo(FILE *out, const struct isa *isa, unsigned processors);
/* prctl, with the options that read and set the floating-point mode. */
syscall_handler mips_prctl;

/* assembly.c */
bool o32_explain_syscall(uint64_t number, struct stop *stop);
bool n64_explain_syscall(uint64_t number, struct stop *stop);
const char *mips_explain_address(struct machine *machine, guest_addr address);
const char *mips_explain_entry(struct machine *machine, guest_addr entry);

/* A whole system: a MIPS Malta board with a 24Kf processor, for a kernel or for firmware. */
#pragma once

#include "sim/container.h"
#include "sim/machine.h"

enum {
    BOARD_LEAST_MEMORY = 1 << 20,
    BOARD_USUAL_MEMORY = 256 << 20,
    BOARD_MOST_MEMORY = 1 << 30,
};

struct board_options {
    const char *path;            /* an ELF file, or a raw image for the boot flash */
    const char *initrd, *append; /* may be NULL */
    uint64_t memory_bytes;       /* whole megabytes, within the limits above */
    uint64_t seed;
    const char *const *symbol_files;
    size_t symbol_file_count;
    bool big_endian;      /* it must be; otherwise it is if the ELF file is */
    int input, output;    /* host descriptors for the console; the board keeps copies */
    bool *input_was_read; /* may be NULL; else it is set when the guest is given input */
};

/* A machine as the boot loader leaves it, at event 0. */
struct machine *board_create_machine(const struct board_options *options,
                                     const struct machine_options *machine_options,
                                     struct error *error);

/* Completes snapshot_restore, or input_log_replay, if isa_is_system. Only the console of `options`
 * is used. It is NULL for a replay, whose board follows the log and never touches the host. */
bool board_restore(struct machine *machine, const struct container *container,
                   const struct board_options *options, struct error *error);

/* For a debugger: one of sim/board/cp0.h's registers. Reading it changes nothing. */
uint32_t board_cp0_register(const struct machine *machine, unsigned number);

/* For saved states. */

/* The replay that it follows, or NULL. */
struct kernel *board_log(const struct machine *machine);
/* The host's descriptor that its console reads, or -1. */
int board_input(const struct machine *machine);
/* Gives one that follows a log a console, which it uses once it has left the log to the caller. */
void board_connect(struct machine *machine, int input, int output, bool *input_was_read);
void board_leave_log(struct machine *machine);

struct tlb;
const struct tlb *board_tlb(const struct machine *machine);

/* The kinds of exception are the codes of Cause, and then one for a miss in the TLB. */
enum { BOARD_TLB_MISS = 16, BOARD_EXCEPTION_KINDS };
/* One word; NULL for a code that is never used. */
const char *board_exception_name(unsigned kind);
/* A bit for each kind that the latest exception is of. */
uint64_t board_latest_exception(const struct machine *machine);

/* All that Linux keeps about a guest, and that the guest cannot see in its registers or memory. */
#pragma once

#include <sys/resource.h>

#include "sim/base/map.h"
#include "sim/linux/abi.h"
#include "sim/linux/files.h"
#include "sim/linux/linux.h"
#include "sim/linux/mappings.h"
#include "sim/linux/paths.h"

/* The parts of the guest's world that are the same in every run. */
enum {
    GUEST_PID = 1000, /* also its thread, group and session */
    GUEST_PARENT_PID = 999,
    GUEST_HERMETIC_ID = 1000, /* user and group */
    GUEST_STACK_BYTES = 8 << 20,
    GUEST_TICKS_PER_SECOND = 100,
    GUEST_FILES_MAX = 4096,
    GUEST_NAME_BYTES = 16,
};

#define GUEST_HOST_NAME "qsim"

enum { SIGNALS_MAX = 128 };

/* Bit n - 1 is for the guest's signal n. */
typedef unsigned __int128 signal_set;

struct signals {
    struct signal_action {
        int64_t handler, flags;
        signal_set mask;
    } actions[SIGNALS_MAX + 1];
    signal_set blocked, pending;
    int64_t stack[FIELDS_MAX]; /* from sigaltstack */
};

struct process {
    struct kernel kernel;
    struct machine *machine;
    struct memory *memory;
    const struct isa *isa;
    const struct abi *abi;
    bool hermetic;

    struct files files;
    struct paths paths;
    struct mappings mappings;
    struct signals signals;

    uint64_t random_state;
    uint64_t slept; /* nanoseconds */
    unsigned uid, euid, gid, egid;
    struct rlimit limits[RLIM_NLIMITS]; /* by the host's numbers */
    char name[GUEST_NAME_BYTES];
    guest_addr heap_start, heap_end;

    /* For explaining mistakes. */
    struct image *loader;          /* NULL for a static program */
    char *missing_library;         /* what the loader last looked for in vain, or NULL */
    guest_addr code_end, page_end; /* of the program's last instruction, and of its segment */
    struct map warnings;           /* the hashes of those that were given */
};

void process_random_bytes(struct process *process, uint8_t *bytes, size_t size);
/* Tells the user, unless it has told them just that before. */
PRINTF_LIKE(2, 3) void process_warn(struct process *process, const char *format, ...);

static inline uint64_t process_page_down(const struct process *process, uint64_t address)
{
    return address & ~(memory_page_size(process->memory) - 1);
}

/* It stops at the last page, so that a huge size does not wrap round to 0. */
static inline uint64_t process_page_up(const struct process *process, uint64_t address)
{
    uint64_t spare = memory_page_size(process->memory) - 1;
    return process_page_down(process, MIN(address, UINT64_MAX - spare) + spare);
}

static inline guest_addr process_stack_bottom(const struct process *process)
{
    return process->abi->stack_top - GUEST_STACK_BYTES;
}

/* All that Linux keeps about a guest, and that the guest cannot see in its registers or memory. */
#pragma once

#include <sys/resource.h>

#include "sim/base/map.h"
#include "sim/linux/abi.h"
#include "sim/linux/files.h"
#include "sim/linux/linux.h"
#include "sim/linux/mappings.h"
#include "sim/linux/paths.h"
#include "sim/linux/signal_abi.h"
#include "sim/linux/system.h"
#include "sim/linux/timers.h"

/* The parts of the guest's world that are the same in every run. */
enum {
    GUEST_PID = 1000, /* of the first process, and its group and session */
    GUEST_PARENT_PID = 999,
    GUEST_INIT_PID = 1,       /* the parent of orphans */
    GUEST_HERMETIC_ID = 1000, /* user and group */
    GUEST_STACK_BYTES = 8 << 20,
    GUEST_TICKS_PER_SECOND = 100,
    GUEST_FILES_MAX = 4096,
    GUEST_NAME_BYTES = 16,
};

#define GUEST_HOST_NAME "qsim"
#define GUEST_RELEASE "6.1.0"
#define GUEST_MEMORY_BYTES ((int64_t)2047 << 20)

/* An address space. A child of vfork borrows its parent's. */
struct space {
    unsigned references;
    struct mappings mappings;
    guest_addr heap_start, heap_end;
    /* Where the first stack's parts are, for /proc. */
    struct {
        guest_addr sp, auxiliary, auxiliary_end, arguments, environment, environment_end;
    } start;

    /* For explaining mistakes. */
    struct image *loader;          /* NULL for a static program */
    char *missing_library;         /* what the loader last looked for in vain, or NULL */
    guest_addr code_end, page_end; /* of the program's last instruction, and of its segment */
};

/* What a group of threads shares. */
struct process {
    struct system *system;
    /* These four are the same in every process. */
    struct machine *machine;
    const struct isa *isa;
    const struct abi *abi;
    bool hermetic;

    int id, group, session;
    struct process *parent;      /* NULL if that is outside the tree */
    char name[GUEST_NAME_BYTES]; /* of its first task */
    char program_name[THREAD_NAME_BYTES];
    unsigned uid, euid, gid, egid;
    struct rlimit limits[RLIM_NLIMITS]; /* by the host's numbers */

    enum process_state { PROCESS_RUNNING, PROCESS_STOPPED, PROCESS_DOOMED, PROCESS_ZOMBIE } state;
    /* What its parent has yet to learn by waiting. A parent waits on its own `news`. */
    struct news {
        int code;   /* CLD_EXITED and so on, or 0 */
        int status; /* the exit status, or the signal */
    } news;
    int exit_signal, orphan_signal; /* to its parent when it ends, and the reverse; may be 0 */
    int vfork_parent;               /* the id of the task that it holds up, or 0 */
    bool has_execed;
    unsigned task_count;
    int64_t time_of_ended_tasks, time_of_children; /* of processors, in nanoseconds */

    /* These are NULL or empty once it has ended. */
    struct space *space;
    struct memory *memory; /* of that space */
    struct files files;
    struct paths paths;
    struct signals signals;
    struct timers timers;
};

/* The first process, before it has a program. */
struct process *process_create(struct system *system, const struct linux_options *options);
/* `memory` is the parent's own, or a copy. The child has no task yet. */
struct process *process_fork(struct process *parent, struct memory *memory);
void process_set_program_name(struct process *process, const char *path);
/* The process gets an empty space, or gives its space up and lets a parent in vfork go on. */
void process_add_space(struct process *process);
void process_leave_space(struct process *process);

/* It will end before any of its tasks runs again, with the first such news that it is given. */
void process_doom(struct process *process, int code, int status);
/* Ends the task, and with it the whole process if that is doomed. */
void process_end_task(struct task *task);
void process_end_other_tasks(struct task *task);
/* Drops all that a process which has ended has no use for. */
void process_release(struct process *process);
void process_destroy(struct process *process);

/* NULL if there is none. */
struct process *process_find(const struct system *system, int64_t id);
int process_parent_id(const struct process *process);
/* The processor time of all its tasks, in nanoseconds. */
int64_t process_time(const struct process *process);
struct signal_info process_news(const struct process *process);
void process_tell_parent(struct process *process);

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

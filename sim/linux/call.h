/* One system call, as its handler sees it. Functions here that return an int give 0, or minus the
 * host's errno. */
#pragma once

#include <errno.h>

#include "sim/linux/task.h"

enum { CALL_ARGUMENTS_MAX = 8 };

struct call {
    struct task *task;
    struct process *process;
    const struct abi *abi;
    const struct syscall *row;
    struct stop *stop;
    int64_t args[CALL_ARGUMENTS_MAX];
    struct file *files[CALL_ARGUMENTS_MAX]; /* for the arguments that are descriptors */
    bool result_is_unsigned;                /* it is no errno, though it may look negative */
    bool has_second_result;
    uint64_t second_result;
    struct location locations[2]; /* from call_locate, closed when the call ends */
    unsigned location_count;
};

/* Decodes the call that the guest is making, runs its handler and gives the guest the result. */
void call_serve(struct process *process, struct stop *stop);

/* Returns from the handler if `step` gives minus an errno. */
#define TRY(step)               \
    do {                        \
        int64_t tried = (step); \
        if (tried < 0)          \
            return (int)tried;  \
    } while (0)

/* The result of a host call as a handler's result. */
static inline int64_t host_result(int64_t result)
{
    return result < 0 ? -errno : result;
}

/* The guest's memory. */
int call_get_bytes(const struct call *call, guest_addr address, void *data, uint64_t size);
int call_put_bytes(const struct call *call, guest_addr address, const void *data, uint64_t size);
int call_get_number(const struct call *call, guest_addr address, unsigned size, uint64_t *value);
int call_put_number(const struct call *call, guest_addr address, unsigned size, uint64_t value);
/* -ENAMETOOLONG if it does not fit; `text` then holds the `size` bytes that do. */
int call_get_string(const struct call *call, guest_addr address, char *text, size_t size);
/* `values` has room for every field of the layout. What no field covers is written as zeros. */
int call_get_struct(const struct call *call, guest_addr address, const struct layout *layout,
                    int64_t *values);
int call_put_struct(const struct call *call, guest_addr address, const struct layout *layout,
                    const int64_t *values);
void call_encode_struct(const struct call *call, uint8_t *bytes, const struct layout *layout,
                        const int64_t *values);

/* The layout that the call's row names. */
static inline const struct layout *call_layout(const struct call *call)
{
    return &call->abi->layouts[call->row->layout];
}

/* Finds the path that the arguments `first` (a folder's descriptor) and `first` + 1 name. `flags`
 * are those of paths_find. */
int call_locate(struct call *call, unsigned first, int64_t flags, struct location **location);

/* These take 0 for the caller, and give NULL if there is none. A task's id names its process too.
 */
struct task *call_find_task(const struct call *call, int64_t id);
struct process *call_find_process(const struct call *call, int64_t id);

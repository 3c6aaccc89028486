/* Moving bytes between a guest's buffers and a file, waiting as the file's flags ask. */
#pragma once

#include "sim/linux/call.h"

enum { SPANS_MAX = 1024 };

/* The guest's buffers for one call. */
struct spans {
    struct span {
        guest_addr start;
        uint64_t size;
    } items[SPANS_MAX];
    int count;
    uint64_t size;
};

/* These take one buffer, and an array of iovecs. As on Linux, a transfer ends at a bad address, and
 * fails only if that is its first. `permission` is MEMORY_READ or MEMORY_WRITE. */
int spans_of_buffer(const struct call *call, struct span buffer, unsigned permission,
                    struct spans *spans);
int spans_of_vector(const struct call *call, guest_addr vector, int64_t count, unsigned permission,
                    struct spans *spans);

/* `how` gives the offset, flags and envelope. They return a count, or minus an errno. */
int64_t transfer_in(struct call *call, struct file *file, const struct spans *spans,
                    struct transfer how);
int64_t transfer_out(struct call *call, struct file *file, const struct spans *spans,
                     struct transfer how);

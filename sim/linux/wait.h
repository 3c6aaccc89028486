/* How a system call waits. A handler never blocks. If it cannot finish, it says what could change
 * that, and returns what wait_block gives it:
 *
 *     if (!pipe->size) {
 *         wait_on(call, pipe);
 *         return wait_block(call, WAIT_RESTARTS);
 *     }
 *
 * Other tasks then run, and the call is made again from scratch once any of those things has
 * happened, or perhaps sooner. So a try that blocks must leave the guest's registers and memory as
 * they were; what it must remember goes in `struct wait`. */
#pragma once

#include <poll.h>

#include "sim/base/alloc.h"
#include "sim/linux/signals.h"

struct call;
struct file;
struct system;

/* Results beside the errnos. */
enum {
    EWAITING = 512, /* the handler must return this at once */
    ESIGNALLED,     /* a signal's handler is to run; returned, this is the guest's EINTR */
};

#define WAIT_FOREVER INT64_MAX
/* A deadline beyond this, at about 146 years, never comes. So no clock overflows. */
#define WAIT_HORIZON (INT64_MAX / 2)

/* What a signal's handler does to the call. */
enum wait_rule {
    WAIT_RESTARTS,    /* it fails, unless the handler has SA_RESTART: read, accept, wait4 */
    WAIT_INTERRUPTED, /* it fails: poll, sleeps, and a transfer that has a count to return */
    WAIT_RESUMES,     /* it is made again, whatever the handler's flags */
};

struct wait {
    /* These last over all the tries of one call, and start as zeros. */
    unsigned tries;    /* before this one */
    uint64_t progress; /* for the handler: how many bytes it has written, say */
    int64_t started;   /* by system_now, at the first try */
    guest_addr pc;
    const char *call_name;
    /* If the first argument is a descriptor: that, and its file, which stays open for the call even
     * if another thread closes the descriptor. */
    int descriptor;
    struct file *file;

    /* What ends this try's wait. */
    ARRAY(const void *) objects;
    ARRAY(struct pollfd) hosts;
    int64_t deadline;
};

/* Until wait_wake names `object`, which is any address and is never looked at. */
void wait_on(struct call *call, const void *object);
/* Until the host's poll shows one of `events`, or an error. The descriptor must stay open until
 * then, or the wait ends early. */
void wait_on_host(struct call *call, int host, short events);
/* Until system_now is `time`, which may be WAIT_FOREVER. Beside a host's descriptor, the time is
 * really waited for. */
void wait_until(struct call *call, int64_t time);
/* When a timeout of `duration` ends, counting from the first try. Takes and gives WAIT_FOREVER. */
int64_t wait_deadline(const struct call *call, int64_t duration);
/* Returns -EWAITING, or -ESIGNALLED, after which the handler may still store a remaining time or
 * return a count. It does not look at the deadline: the handler has found that to be ahead. */
int wait_block(struct call *call, enum wait_rule rule);

/* Blocks the signals in the guest's set at `address`, and no others, until the call ends or the
 * handler that ends it starts. An address of 0 changes nothing. Returns 0 or minus an errno. */
int wait_with_mask(struct call *call, guest_addr address, uint64_t size);

/* Has every task that waits on `object` try again. */
void wait_wake(struct system *system, const void *object);
void wait_wake_task(struct task *task);

/* For call.c: before each try, and once the call has its result. */
void wait_begin_try(struct call *call);
void wait_end(struct task *task, int64_t result);

/* A saved state: a snapshot, the input log from there to the furthest event that the run had
 * reached, and the kernel as it was at that one. docs/state-format.md gives the bytes. */
#pragma once

#include "sim/history.h"
#include "sim/linux/linux.h"
#include "traces/trace.h"

#define CHUNK_STACKS CHUNK_TYPE('S', 'S', 'T', 'K')

struct profiler;

struct saved_run {
    const char *path;
    struct machine *machine;
    struct history *history; /* may be NULL; the past, if it is there, must be unchanged */
    const struct profiler *profiler;
    const char *command;
    const struct buffer *settings;
    const struct trace *source; /* the trace or state that the run came from, or NULL */
};

bool saved_write(const struct saved_run *run, struct error *error);

struct restored {
    struct machine *machine; /* the caller's, to be destroyed before this */
    struct buffer stacks;    /* for profiler_reopen_calls */
    bool has_kernel;         /* else it ends as a replay does */
    bool is_live;            /* that kernel has taken over from the log */
};

/* The state must outlive it. Of `world`, only stdio, stdin_was_read and strace are used. */
struct restored *restored_create(const struct trace *state, const struct linux_options *world,
                                 const struct machine_options *options, struct error *error);
/* Kills the guest, so that its locks and ports are free for another restoring of the same state. */
void restored_let_go(struct restored *restored);
void restored_destroy(struct restored *restored); /* takes NULL */

/* The event at which its log ends. */
uint64_t saved_log_end(const struct trace *state);
bool saved_has_kernel(const struct trace *state);

/* The kinds of event that a run counts. An event counts when its instruction completes. */
#pragma once

#include "isa/isa.h"

enum event_kind {
    EVENT_INSTRUCTIONS,
    EVENT_LOADS,
    EVENT_STORES,   /* a failed store-conditional is none */
    EVENT_BRANCHES, /* every branch, jump, call and return, taken or not */
    EVENT_CALLS,    /* a conditional call counts if it is taken, when control reaches the callee */
    EVENT_SYSCALLS,
    EVENT_CYCLES,
    EVENT_KINDS
};

#define EVENT_NEVER UINT64_MAX

struct events {
    uint64_t of[EVENT_KINDS];
};

const char *event_name(enum event_kind kind);
/* EVENT_KINDS if there is none of that name. */
enum event_kind event_find(const char *name);

/* Adds what `times` completions of an instruction count, but for what depends on a branch's
 * outcome. */
void events_add_insn(struct events *events, const struct insn *insn, uint64_t times);

/* Limits that are never reached. */
struct events events_never(void);

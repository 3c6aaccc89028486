/* The kinds of event that a run counts. An event counts when its instruction completes, and an
 * exception when its handler is entered. */
#pragma once

#include "sim/privilege.h"

enum event_kind {
    EVENT_INSTRUCTIONS,
    EVENT_LOADS,
    EVENT_STORES,   /* a failed store-conditional is none */
    EVENT_BRANCHES, /* every branch, jump, call and return, taken or not */
    EVENT_CALLS,    /* a conditional call counts if it is taken, when control reaches the callee */
    EVENT_SYSCALLS,
    EVENT_CYCLES,
    EVENT_INSN_KINDS, /* those above follow from the instructions; the others are a board's */
    EVENT_EXCEPTIONS = EVENT_INSN_KINDS, /* interrupts and system calls too */
    EVENT_TLB_MISSES,                    /* the exceptions for which no TLB entry matched */
    EVENT_KINDS
};

#define EVENT_NEVER UINT64_MAX

struct events {
    uint64_t of[EVENT_KINDS];
};

const char *event_name(enum event_kind kind);
/* EVENT_KINDS if there is none of that name. */
enum event_kind event_find(const char *name);

/* How many kinds, from the first, are shown and stored for a run of this ISA. */
enum event_kind event_kinds_of(const struct isa *isa);

void events_add_exception(struct events *events, enum exception_class class);
/* Adds what `times` completions of an instruction count, but for what depends on a branch's
 * outcome. */
void events_add_insn(struct events *events, const struct insn *insn, uint64_t times);

/* Limits that are never reached. */
struct events events_never(void);
